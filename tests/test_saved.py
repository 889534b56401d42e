"""What an earlier release saved still opens. Add samples to tests/saved, and never change one."""

import gzip
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.linear_model import LogisticRegression

import corruptlabels as cl

SAVED = Path(__file__).with_name("saved")
THEN = json.loads((SAVED / "values_v1.json").read_text())  # what the saving release computed


def values(estimate):
    names = ["rho_pos", "rho_neg", "alpha", "beta", "prior"]
    return [[getattr(estimate, k), *estimate.interval(k)] for k in names]


@pytest.mark.parametrize(
    "noise", ["flip", "pu_case_control", cl.Noise("mutual", prior=0.3)], ids=str
)
def test_an_estimate_goes_to_json_and_back(factory, noise, tmp_path):
    marks = np.where(factory.noisy, "défaut", "sound")
    estimate = cl.estimate_noise(marks, factory.scores, noise=noise, pos_label="défaut")
    path = tmp_path / "noise.json"
    for source in (estimate.to_json(path), path, str(path)):
        again = cl.NoiseEstimate.from_json(source)
        assert (values(again), repr(again)) == (values(estimate), repr(estimate))
        assert again.upper_bound("beta") == estimate.upper_bound("beta")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:500], "cut short"),
        (lambda text: text.replace('"version":1', '"version":99'), "Upgrade"),
        (lambda text: text.replace('"floor"', '"flor"'), "damaged"),
    ],
)
def test_a_bad_file_is_refused(spoil, message):
    with pytest.raises(ValueError, match=message):
        cl.NoiseEstimate.from_json(
            spoil(gzip.decompress((SAVED / "estimate_v1.json.gz").read_bytes()).decode())
        )


@pytest.mark.parametrize("model", [None, LogisticRegression()], ids=str)
def test_a_fitted_classifier_pickles(factory, model):
    X = factory.X[:600]
    clf = cl.CorruptedLabelClassifier(model, metric=cl.FBeta(2)).fit(X, factory.noisy[:600])
    again = pickle.loads(pickle.dumps(clf))
    np.testing.assert_array_equal(again.decision_function(X), clf.decision_function(X))
    assert values(again.noise_) == values(clf.noise_)


def test_estimate_version_1():
    estimate = cl.NoiseEstimate.from_json(
        gzip.decompress((SAVED / "estimate_v1.json.gz").read_bytes()).decode()
    )
    np.testing.assert_allclose(values(estimate), THEN["estimate"])
    assert estimate.pos_label == "spam" and len(estimate.plot().lines) == 3


def test_sheet_and_plan_version_1():
    audit = cl.read_audit(SAVED / "audit_v1.csv")
    assert [audit.rows.tolist(), audit.labels.tolist()] == THEN["audit"]
    found = cl.evaluate(THEN["y"], THEN["y"], audit=audit, pos_label="spam")
    np.testing.assert_allclose(found["estimate"], THEN["audited"])


@pytest.mark.parametrize(("version", "cautions"), [(1, 0), (2, 1)])
@pytest.mark.filterwarnings("ignore:The index shows that the rows have moved")
def test_pickled_audits(version, cautions):
    audit = pickle.loads((SAVED / f"audit_v{version}.pickle").read_bytes())
    y = pd.Series(np.arange(100) >= 60, index=np.arange(100) + 7)  # the answers agree with it
    assert cl.evaluate(y, y, audit=audit).loc["prior", "estimate"] == pytest.approx(0.4)
    moved = y.iloc[np.r_[59:-1:-1, 60:100]]
    assert len(cl.evaluate(moved, moved, audit=audit).attrs["cautions"]) == cautions


@pytest.mark.parametrize("name", THEN["probabilities"])
def test_pickles_version_1(name):
    # The job with the oldest dependencies has the version that saved them, and so runs them all.
    if name != "loss" and sklearn.__version__ != THEN["scikit-learn"]:
        pytest.skip("scikit-learn opens only its own version's models")
    model, X = pickle.loads(gzip.decompress((SAVED / f"{name}_v1.pickle.gz").read_bytes()))
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], THEN["probabilities"][name], atol=1e-5)
    assert set(model.predict(X)) == {"ham", "spam"} and type(model).__name__ in repr(model)
