import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import corruptlabels as cl
from corruptlabels._lab._commands import main
from corruptlabels._lab._experiments import run_jobs

DATA = {"gaussians": cl.datasets.make_gaussians(600, random_state=0)[:2]}
FLIP = [cl.Noise("flip", rho_pos=0.3, rho_neg=0.1)]
SAMPLE = Path(__file__).parent / "saved" / "results_v1.jsonl"


class Counting(LogisticRegression):
    fits, limit = 0, None

    def fit(self, X, y):
        if Counting.fits == Counting.limit:
            raise KeyboardInterrupt
        Counting.fits += 1
        return super().fit(X, y)


def run(data=DATA, noises=FLIP, **options):
    defaults = {"estimator": LogisticRegression(), "trials": 4, "progress": False}
    return cl.run_experiment(data, noises, **defaults | options)


@pytest.mark.parametrize(
    "noise",
    [
        *FLIP,
        cl.Noise("symmetric", rho_pos=0.2),
        cl.Noise("pu", rho_pos=0.5),
        cl.Noise("pu_case_control", prior=0.2),
        cl.Noise("mutual", alpha=0.1, beta=0.3),
    ],
    ids=repr,
)
def test_the_right_model_recovers_every_setting(noise):
    data = {"gaussians": cl.datasets.make_gaussians(20_000, random_state=0)[:2]}
    results = run(data, [noise], estimator=cl.SigmoidNetworkClassifier(l2=0.1), trials=3)
    assert results.filter(like="_error").mean().abs().max() < 0.03
    assert results["error"].mean() < 0.075


@pytest.mark.slow
def test_results_do_not_depend_on_workers_or_on_the_other_conditions():
    alone = run()
    assert_frame_equal(run(n_jobs=2), alone, check_exact=True)
    together = run(noises=[cl.Noise("pu", rho_pos=0.5), *FLIP]).query("setting == 'flip'")
    assert_frame_equal(together.reset_index(drop=True), alone, check_exact=True)


def test_an_interrupted_run_resumes(tmp_path, monkeypatch):
    path = tmp_path / "results.jsonl"
    monkeypatch.setattr(Counting, "limit", 12)  # a trial makes four fits
    with pytest.raises(KeyboardInterrupt):
        run(estimator=Counting(), path=path)
    path.write_bytes(path.read_bytes()[:-20])  # the third trial was half written
    assert cl.load_results(path)["trial"].max() == 1
    Counting.fits, Counting.limit = 0, None
    resumed = run(estimator=Counting(), path=path)
    assert Counting.fits == 8
    assert_frame_equal(resumed, run(), check_exact=True)
    assert_frame_equal(resumed, cl.load_results(path), check_exact=True)


@pytest.mark.parametrize(
    "change",
    [
        {"random_state": 1},
        {"estimator": LogisticRegression(C=2)},
        {"data": {"gaussians": cl.datasets.make_gaussians(600, random_state=1)[:2]}},
    ],
)
def test_another_experiment_leaves_the_file_alone(tmp_path, change):
    path = tmp_path / "results.jsonl"
    run(path=path)
    before = path.read_bytes()
    with pytest.raises(ValueError, match="another experiment"):
        run(path=path, **change)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: "a,b\n1,2\n", "not a corruptlabels results file"),
        (lambda text: text.replace('"version":1', '"version":99'), "Upgrade"),
        (lambda text: text.replace('{"key"', "{key", 1), "Line 2"),
        (lambda text: text.replace('"rows"', '"rose"', 1), "Line 2"),
        (lambda text: text.replace('["steps","flip"', '["flip"', 1), "Line 2"),
        (lambda text: text.replace('"columns"', '"colons"'), "lacks 'columns'"),
    ],
)
def test_a_foreign_or_damaged_file_is_refused_and_kept(tmp_path, spoil, message):
    path = tmp_path / "results.jsonl"
    path.write_text(text := spoil(SAMPLE.read_text()))
    with pytest.raises(ValueError, match=message):
        run(path=path)
    assert path.read_text() == text


def test_format_version_1_opens_and_resumes(tmp_path):
    saved = cl.load_results(SAMPLE)
    assert saved.shape == (6, 18) and saved.attrs["test_size"] == 0.2
    data = {"steps": (np.arange(200.0)[:, None], np.arange(200) >= 120)}
    longer = run(data, path=shutil.copy(SAMPLE, tmp_path), trials=3)
    assert_frame_equal(longer[:6], saved)


def test_version_2_is_valid_json_where_a_value_is_missing(tmp_path):
    results = run(path=(path := tmp_path / "results.jsonl"), trials=1)
    lost = {"a": lambda: [[np.nan, np.inf, 1.5]]}
    run_jobs(lost, "abc", {}, path=(other := tmp_path / "other.jsonl"), progress=False)
    for line in (path.read_text() + other.read_text()).splitlines():
        json.loads(line, parse_constant=pytest.fail)
    assert_frame_equal(cl.load_results(path), results)
    for source in (other, SAMPLE.with_name("results_v2.jsonl")):
        np.testing.assert_array_equal(cl.load_results(source), [[np.nan, np.nan, 1.5]])


def after(step):
    return make_pipeline(step, LogisticRegression())


LOOKALIKES = {
    "a long list": lambda k: after(ColumnTransformer([("kept", "passthrough", [0] * 40 + [k])])),
    "a lambda": lambda k: after(FunctionTransformer(lambda X: X[:, [k]])),
    "a fitted model": lambda k: FrozenEstimator(LogisticRegression().fit(np.eye(2), [k, 1 - k])),
}


@pytest.mark.parametrize("model", LOOKALIKES.values(), ids=LOOKALIKES)
def test_a_model_with_the_same_repr_is_another_experiment(tmp_path, model):
    path = tmp_path / "results.jsonl"
    first = run(estimator=model(0), path=path, trials=1)
    assert_frame_equal(run(estimator=model(0), path=path, trials=1), first)
    with pytest.raises(ValueError, match=r"another (experiment|version)"):
        run(estimator=model(1), path=path)
    header, job = map(json.loads, path.read_text().splitlines())
    del header["design"]["parameters"]
    path.write_text(f"{json.dumps(header | {'version': 1})}\n{json.dumps(job)}\n")
    with pytest.raises(ValueError, match=r"another (experiment|version)"):
        run(estimator=model(1), path=path)


@pytest.mark.slow
def test_a_model_is_recognised_in_another_process():
    script = (
        "from sklearn.preprocessing import FunctionTransformer as F; import numpy as np;"
        "from corruptlabels._lab._experiments import digest_model;"
        "print(digest_model(F(np.log1p, kw_args={'names': {'a', 'b', 'c'}})))"
    )
    first, second = (subprocess.check_output([sys.executable, "-c", script]) for _ in range(2))
    assert first == second


def test_the_progress_bar_counts_trials(capsys):
    run(progress=True)
    assert "4/4" in capsys.readouterr().err


def test_rates_must_be_given():
    with pytest.raises(ValueError, match="needs the true rates"):
        run(noises=[cl.Noise("flip", rho_pos=0.1)])


def test_mnist_loads_from_a_file_or_from_openml(tmp_path, monkeypatch):
    pixels, digit = np.full((3, 784), 255, np.uint8), np.array([8, 5, 3])
    np.savez(tmp_path / "digits.npz", X=pixels, digit=digit)
    monkeypatch.setattr(cl.datasets, "fetch_openml", lambda *a, **k: (pixels, digit.astype(str)))
    for X, y in map(cl.datasets.load_mnist_3v8, [tmp_path / "digits.npz", None]):
        assert X.shape == (2, 784) and X.max() == 1 and y.tolist() == [1, 0]


def test_the_paper_command_reports_a_missing_file(tmp_path, capsys):
    with pytest.raises(SystemExit):
        main(["paper", str(tmp_path / "out.jsonl"), "--mnist", str(tmp_path / "absent.npz")])
    assert "absent.npz" in capsys.readouterr().err
