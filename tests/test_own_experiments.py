"""`run_experiment` with a researcher's own noise process and estimator."""

import json

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier
from test_experiments import DATA, FLIP, after, run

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


def saying(rate):
    return {"mine": lambda y, scores: (rate, 0.1)}


def flipping(rate):
    return {"mine": lambda X, y, rng: y ^ (rng.random(len(y)) < rate)}


def scaling(factor):
    return after(FunctionTransformer(lambda X: X * [1, factor]))


EDITS = {
    "a method": (lambda rate: {"methods": saying(rate)}, "method 'mine'"),
    "a noise": (lambda rate: {"noises": flipping(rate)}, "noise 'mine'"),
    "a named Noise": (lambda rate: {"noises": {"a": cl.Noise("pu", rho_pos=rate)}}, "noise 'a'"),
    "a model": (lambda rate: {"estimator": scaling(rate)}, "noise 'flip' or the model"),
}


@pytest.mark.parametrize(("version", "culprit"), EDITS.values(), ids=EDITS)
def test_an_edited_function_is_not_mixed_with_its_saved_results(tmp_path, version, culprit):
    run(path=(path := tmp_path / "a.jsonl"), trials=1, **version(0.1))
    assert_frame_equal(run(path=path, trials=2, **version(0.1)), run(trials=2, **version(0.1)))
    before = path.read_bytes()
    with pytest.raises(ValueError, match=f"another version of the {culprit}.*new name"):
        run(path=path, **version(0.25))
    assert path.read_bytes() == before


@pytest.mark.parametrize("noise", [cl.Noise("pu_case_control"), cl.Noise("pu", rho_pos=1e-5)])
def test_an_edit_is_noticed_in_a_call_for_another_noise(tmp_path, noise):
    run(noises=[noise], path=(path := tmp_path / "a.jsonl"), methods=saying(0.1), trials=1)
    with pytest.raises(ValueError, match="another version of the method 'mine'"):
        run(path=path, methods=saying(0.2), trials=1)
    run(path=path, methods=saying(0.1), trials=1)


def test_resuming_repeats_one_trial_only(tmp_path):
    calls = []
    how = {"path": tmp_path / "a.jsonl", "noises": [*FLIP, cl.Noise("pu", rho_pos=0.2)]}
    for _ in range(2):
        run(**how, methods={"mine": lambda y, scores: calls.append(1) or (0.1, 0.1)}, trials=3)
    assert len(calls) == 2 * 3 + 1


def test_a_random_method_resumes_with_a_warning_and_hides_no_other_edit(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "a.jsonl"
    dice = {"dice": lambda y, scores: rng.random(2) / 3}
    first = run(path=path, methods=dice | saying(0.1), trials=1)
    with pytest.warns(cl.CorruptedLabelsWarning, match="'dice' gives other figures each time"):
        assert_frame_equal(run(path=path, methods=dice | saying(0.1), trials=2)[:6], first)
        with pytest.raises(ValueError, match="another version of the method 'mine'"):
            run(path=path, methods=dice | saying(0.2))


@pytest.mark.filterwarnings("ignore:Some methods gave no usable rates")
@pytest.mark.parametrize("edited", [(0.1, 0.1), (0.2, np.nan)], ids=["mended", "changed"])
@pytest.mark.parametrize("parity", [0, 1])
def test_a_method_is_checked_where_it_failed_and_where_it_did_not(tmp_path, edited, parity):
    def version(*rates):
        methods = {"mine": lambda y, scores: (rates[(y.sum() + parity) % 2], 0.1)}
        return run(path=tmp_path / "a.jsonl", methods=methods, trials=6)

    assert_frame_equal(version(0.1, np.nan), version(0.1, np.nan))
    with pytest.raises(ValueError, match="another version"):
        version(*edited)


def test_a_file_with_digests_of_code_resumes(tmp_path):
    how = {"path": (path := tmp_path / "a.jsonl"), "methods": [guess], "estimator": scaling(2)}
    run(**how, trials=1)
    header, job = map(json.loads, path.read_text().splitlines())
    header["design"] |= {"parameters": "5a1f", "functions": {"method guess": "c07e"}}
    path.write_text(f"{json.dumps(header)}\n{json.dumps(job)}\n")
    assert len(run(**how, trials=2)) == 10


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
