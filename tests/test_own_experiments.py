"""`run_experiment` with a researcher's own noise process and estimator."""

import importlib
import sys

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from scipy import stats
from sklearn.tree import DecisionTreeClassifier
from test_experiments import DATA, FLIP, run

import corruptlabels as cl

PAPER = ["minmax", "quantile", "bootstrap"]


def every_fourth_positive(X, y, rng):
    y[np.flatnonzero(y)[::4]] = 0
    X[:] = 0  # which must not reach the model
    return y


def guess(y, scores):
    return 0.2, 0.05


def test_own_functions_get_rows_beside_the_papers_and_ours():
    results = run(noises=[*FLIP, every_fourth_positive], methods=[guess], trials=1)
    assert results["method"].tolist() == 2 * [*PAPER, "auto", "guess"]
    flip, own = (row for _, row in results.query("method == 'guess'").iterrows())
    assert [flip["rho_pos_error"], flip["rho_neg_error"]] == pytest.approx([-0.1, -0.05])
    assert own["setting"] == "every_fourth_positive" and own["rho_neg"] == 0 and own["auc"] > 0.9
    assert own["rho_pos"] == pytest.approx(0.25, abs=0.005)
    assert own["rho_pos"] + own["rho_pos_error"] == pytest.approx(0.2, abs=1e-5)


def test_the_papers_rows_do_not_depend_on_the_other_methods():
    assert_frame_equal(run(methods=PAPER), run().query("method != 'auto'").reset_index(drop=True))


def test_a_method_gets_noisy_labels_with_scores_that_never_saw_them():
    seen = []

    def spy(y, scores):
        seen.append((len(y), np.mean(y == scores)))
        return cl.estimate_noise(y, scores)

    results = run(methods=["auto", spy], estimator=DecisionTreeClassifier(), trials=1)
    assert seen[0][0] == 480 and seen[0][1] < 0.8
    assert results["rho_pos_error"].nunique() == 1


def test_a_saved_run_takes_more_methods_noises_and_trials(tmp_path):
    run(path=(path := tmp_path / "a.jsonl"), methods=PAPER, trials=2)
    more = {"noises": [*FLIP, every_fourth_positive], "methods": [guess], "trials": 3}
    resumed, keys = run(path=path, **more), ["setting", "trial", "method"]
    assert_frame_equal(
        resumed.set_index(keys).sort_index(), run(**more).set_index(keys).sort_index()
    )
    before = path.read_bytes()
    assert len(run(path=path, methods=["auto"], trials=3)) == 3
    assert len(run(path=path, **more)) == len(cl.load_results(path)) == 30
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "source",
    [
        "def mine(y, scores): return RATE, 0",
        "class Settings: rate = RATE\ndef mine(y, scores): return Settings.rate, 0",
        "import my_method as me\nrate = RATE\ndef mine(y, scores): return me.rate, 0",
        "from functools import cache\n@cache\ndef f(): return RATE\ndef mine(y, s): return f(), 0",
        "from scipy.stats import norm\nd = norm(RATE)\ndef mine(y, s): return d.mean(), 0",
    ],
)
def test_an_edited_function_is_not_mixed_with_its_saved_results(tmp_path, monkeypatch, source):
    monkeypatch.syspath_prepend(tmp_path)

    def run_version(rate):
        (tmp_path / "my_method.py").write_text(source.replace("RATE", str(rate)))
        monkeypatch.delitem(sys.modules, "my_method", raising=False)
        importlib.invalidate_caches()
        mine = importlib.import_module("my_method").mine
        return run(path=tmp_path / "a.jsonl", methods=[mine], trials=1)

    first = run_version(0.1)
    stats.norm.rvs()  # which moves the generator that every distribution holds
    assert_frame_equal(run_version(0.1), first)
    with pytest.raises(ValueError, match="another version of the method mine"):
        run_version(0.25)


def test_a_function_that_failed_can_be_fixed_under_its_name(tmp_path):
    how = {"data": {1: DATA["gaussians"]}, "path": tmp_path / "a.jsonl", "trials": 1}
    run(**how, random_state=np.int64(0))
    with pytest.raises(ZeroDivisionError):
        run(**how, methods={"mine": lambda y, scores: 1 / 0})
    assert len(run(**how, methods={"mine": guess})) == 5


@pytest.mark.slow
def test_lambdas_run_in_workers():
    how = {
        "noises": {"coin": lambda X, y, rng: y ^ (rng.random(len(y)) < 0.2)},
        "methods": {"ends": lambda y, scores: (1 - scores.max(), scores.min())},
    }
    assert_frame_equal(run(DATA, n_jobs=2, **how), run(DATA, **how))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": [lambda y, scores: (0, 0)]}, "its own name"),
        ({"methods": {"auto": guess}}, "keep their names"),
        ({"methods": ["plateau"]}, "Unknown method"),
        ({"methods": {"one": lambda y, scores: 0.1}}, "'one' must return"),
        ({"methods": {"lost": lambda y, scores: (None, 0)}}, "'lost' must return"),
        ({"noises": {"short": lambda X, y, rng: y[1:]}}, "'short' must return"),
        ({"noises": {"reversed": lambda X, y, rng: 1 - y}}, "flipped 100%"),
    ],
)
def test_a_bad_function_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        run(**options)


@pytest.mark.parametrize("said", [(0.2, -0.9), (-0.3, 0.2), (0.9, 0.8), (30, 10)])
@pytest.mark.parametrize("noise", [*FLIP, cl.Noise("pu", rho_pos=0.3), cl.Noise("pu_case_control")])
def test_an_impossible_estimate_is_scored_as_it_stands(noise, said):
    row = run(
        noises=[noise], methods={"minmax": "minmax", "wild": lambda y, scores: said}, trials=1
    ).iloc[-1]
    found = [row[name] + row[f"{name}_error"] for name in ("rho_pos", "rho_neg")]
    assert found == pytest.approx(said, abs=1e-5) and 0 < row["error"] < 1


@pytest.mark.parametrize(
    "noise", [*FLIP, cl.Noise("pu_case_control"), cl.Noise("mutual", alpha=0.1, beta=0.2)]
)
def test_an_own_copy_of_a_method_has_all_of_its_errors(noise):
    def copy(y, scores):
        return cl.estimate_noise(y, scores, noise=noise.setting)

    ours, own = (
        run(noises=[noise], methods=["auto", copy], trials=1).filter(like="error").to_numpy()
    )
    np.testing.assert_allclose(own, ours, atol=1e-5)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_failed_estimate_is_kept_as_missing_and_pointed_out(tmp_path, bad):
    how = {"methods": {"minmax": "minmax", "lost": lambda y, scores: (0.2, bad)}}
    path = tmp_path / "a.jsonl"
    with pytest.warns(cl.CorruptedLabelsWarning, match="'lost' in 1 of 1 trials"):
        run(**how, path=path, trials=1)
    tables = []
    for call in (
        lambda: run(**how, trials=2),
        lambda: run(**how, path=path, trials=2),
        lambda: cl.load_results(path),
    ):
        with pytest.warns(cl.CorruptedLabelsWarning, match="rates: 'lost' in 2 of 2 trials"):
            tables.append(call())
        assert_frame_equal(tables[-1], tables[0])
    lost = tables[0].query("method == 'lost'")
    assert lost[["rho_neg_error", "prior_error", "error"]].isna().all(axis=None)
    assert lost["rho_pos_error"].tolist() == pytest.approx([-0.1, -0.1])
