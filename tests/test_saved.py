"""What an earlier release saved still opens. Add samples to tests/saved, and never change one."""

import gzip
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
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
    assert estimate.assume_random and "Errors are random" in str(estimate)


def test_estimate_version_2():
    """Of 4,000 rows flipped at (0.3, 0), with nothing stated."""
    text = gzip.decompress((SAVED / "estimate_v2.json.gz").read_bytes()).decode()
    estimate = cl.NoiseEstimate.from_json(text)
    assert 0.2 < estimate.interval("rho_pos")[0] < 0.3 and estimate.interval("rho_neg") == (0, 1)
    assert json.loads(estimate.to_json())["cloud"] == json.loads(text)["cloud"]


def test_sheet_and_plan_version_1():
    audit = cl.read_audit(SAVED / "audit_v1.csv")
    assert [audit.rows.tolist(), audit.labels.tolist()] == THEN["audit"]
    found = cl.evaluate(THEN["y"], THEN["y"], audit=audit, pos_label="spam")
    np.testing.assert_allclose(found["estimate"].drop("kappa"), THEN["audited"])


def test_plan_version_2():
    """A second round of whole groups, for two judges."""
    truth = np.arange(100) % 3 == 0
    audit = cl.read_audit(SAVED / "audit_v2.csv")
    assert len(audit.rows) == 50 and audit.labels.tolist() == truth[audit.rows].tolist()
    assert audit.groups.tolist() == (np.arange(100) // 5).tolist()
    found = cl.estimate_prevalence(truth, audit=audit)  # the first judge was right throughout
    assert found.loc["all", "estimate"] == pytest.approx(0.34, abs=0.01)


def test_plan_version_3():
    """A second round of suspects."""
    truth = np.arange(100) % 3 == 0
    answers = cl.read_audit(SAVED / "audit_v3.csv")
    assert len(answers.rows) == 15 and answers.labels.tolist() == truth[answers.rows].tolist()
    with pytest.raises(ValueError, match="picked as suspects"):
        cl.estimate_prevalence(np.arange(100) >= 60, audit=answers)


def test_a_further_round_may_follow_a_plan_of_version_1():
    first = cl.read_audit(SAVED / "audit_v1.csv")
    plan = cl.plan_audit(THEN["y"], n=10, after=first, pos_label="spam", random_state=0)
    assert plan.with_labels(["ham"] * 10).rows[:20].tolist() == THEN["audit"][0]


def test_combined_labels_version_1():
    """Four labellers who each slip on about a tenth of the rows, and an audit of twenty."""
    text = gzip.decompress((SAVED / "combined_v1.json.gz").read_bytes()).decode()
    found = cl.CombinedLabels.from_json(text)
    assert found.probability.index.tolist() == list(range(7, 107))
    assert (found.label == (np.arange(100) >= 60)).sum() == 99
    assert found.labellers["votes"].to_dict() == dict.fromkeys("abcd", 100)
    assert json.loads(found.to_json())["probability"] == json.loads(text)["probability"]
    assert "20 audited rows" in repr(cl.evaluate(found, found.label))
