"""Pickles from earlier releases still open, wherever our classes have since moved."""

import gzip
import io
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

import corruptlabels as cl

SAVED = Path(__file__).with_name("saved")
THEN = json.loads((SAVED / "values_v1.json").read_text())  # what the saving release computed
Y = pd.Series(np.arange(100) >= 60, index=np.arange(100) + 7)  # the samples were made for these


def saved_model(name):
    return gzip.decompress((SAVED / f"{name}_v1.pickle.gz").read_bytes())


@pytest.fixture(params=sorted(SAVED.glob("objects_v*.pickle")), ids=lambda path: path.stem)
def kept(request):
    return pickle.loads(request.param.read_bytes())


def test_a_plan_and_its_audit(kept):
    plan = kept["plan"]
    assert type(plan) is cl.AuditPlan and len(plan.rows) == 20
    for audit in (kept["audit"], plan.with_labels(Y.iloc[plan.rows])):
        assert cl.evaluate(Y, Y, audit=audit).loc["prior", "estimate"] == pytest.approx(0.4)


def test_a_further_round_of_groups_from_version_4():
    plan = pickle.loads((SAVED / "objects_v4.pickle").read_bytes())["second round"]
    audit = plan.with_labels(Y.iloc[plan.rows])
    assert len(audit.rows) == 50 and audit.groups.max() == 19


def test_a_review_from_version_5():
    plan = pickle.loads((SAVED / "objects_v5.pickle").read_bytes())["review"]
    assert plan.found_wrong == 0 and plan.expected_wrong > 0
    with pytest.raises(ValueError, match="picked as suspects"):
        cl.evaluate(Y, Y, audit=plan.with_labels(Y.iloc[plan.rows]))


def test_combined_labels_from_version_6():
    found = pickle.loads((SAVED / "objects_v6.pickle").read_bytes())["combined"]
    assert (found.label == Y).sum() == 99 and list(found.labellers.index) == list("abcd")
    assert cl.evaluate(found, Y).loc["prior", "estimate"] == pytest.approx(0.4, abs=0.01)


def test_a_corruption(kept):
    assert kept["corruption"] == cl.Corruption(alpha=0.1, beta=0.2, prior=0.4, noisy_prior=0.5)


def test_a_report(kept):
    # Of the 70 rows called positive, 40 were labelled so, at flip rates of 0.2 and 0.1.
    precision = (40 / 70 - 0.1) / 0.7
    assert kept["report"].loc["precision", "estimate"] == pytest.approx(precision)
    assert "Assumes: The given rates are right." in repr(kept["report"])


def test_a_scorer(kept):
    always = DummyClassifier(strategy="constant", constant=1).fit(Y, Y * 1)
    assert kept["scorer"](always, Y, Y * 1) == pytest.approx((0.4 - 0.1) / 0.7)


def test_references_to_public_names(kept):
    assert len(kept["names"]) >= 36
    assert all(thing is getattr(cl, name) for name, thing in kept["names"].items())


@pytest.mark.parametrize("version", [1, 2])
def test_an_audit_of_an_early_version(version):
    audit = pickle.loads((SAVED / f"audit_v{version}.pickle").read_bytes())
    assert cl.evaluate(Y, Y, audit=audit).loc["prior", "estimate"] == pytest.approx(0.4)


def test_version_7_keeps_its_keys_and_what_was_stated():
    kept = pickle.loads((SAVED / "objects_v7.pickle").read_bytes())
    backwards = Y.iloc[::-1]
    found = cl.evaluate(backwards, backwards, audit=kept["audit"])
    assert found.loc["prior", "estimate"] == pytest.approx(0.4)
    assert not kept["loss"].assume_random and kept["loss"].noise_.interval("rho_pos")[1] == 1
    assert (kept["combined"].labellers["rho_pos_high"] == 1).all()


@pytest.mark.parametrize("name", THEN["probabilities"])
def test_models_predict_as_they_did(name):
    # The job with the oldest dependencies has the version that saved them, and so runs them all.
    if name != "loss" and sklearn.__version__ != THEN["scikit-learn"]:
        pytest.skip("scikit-learn opens only its own version's models")
    model, X = pickle.loads(saved_model(name))
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], THEN["probabilities"][name], atol=1e-5)
    assert set(model.predict(X)) == {"ham", "spam"} and type(model).__name__ in repr(model)


class StandIn:
    def __init__(self, *args):
        pass

    def __setstate__(self, state):
        pass


class WithoutScikitModels(pickle.Unpickler):
    """Opens all that is ours, under any version of scikit-learn."""

    def find_class(self, module, name):
        # Its boosted trees keep a random generator, which NumPy 1 cannot read from NumPy 2.
        theirs = module.startswith(("sklearn.", "_loss", "numpy.random."))
        return StandIn if theirs else super().find_class(module, name)


def our_fields(thing):
    """Each class of ours within `thing`, paired with each of its attributes."""
    if isinstance(thing, dict | list):
        parts = thing.values() if isinstance(thing, dict) else thing
        return set().union(*map(our_fields, parts))
    if type(thing).__module__.startswith("corruptlabels"):
        fields = thing._asdict() if isinstance(thing, tuple) else vars(thing)
        return {(type(thing), name) for name in fields} | our_fields(fields)
    return set()


def assert_same_fields(old, new):
    """A field that was added since has a default on its class."""
    owners = {owner for owner, _ in our_fields(old)}
    added = our_fields(new) - our_fields(old)
    assert set() != our_fields(old) <= our_fields(new)
    assert all(hasattr(owner, field) for owner, field in added if owner in owners)


COSTS, F2 = cl.Costs(false_positive=1, false_negative=2), cl.FBeta(2)
FRESH = {
    "default": cl.CorruptedLabelClassifier(metric=COSTS, pos_label=1, cv=2, random_state=0),
    "wrapper": cl.CorruptedLabelClassifier(LogisticRegression(), metric=F2, random_state=0),
    "loss": cl.CorrectedLossClassifier(noise=cl.Noise("flip", rho_pos=0.1, rho_neg=0.1)),
    "network": cl.SigmoidNetworkClassifier(l2=1.0, random_state=0),
    "kernel": cl.KernelLogisticRegression(l2=1.0, random_state=0),
}


@pytest.mark.parametrize("name", FRESH)
@pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")
def test_models_open_with_the_classes_and_fields_of_today(name):
    old, X = WithoutScikitModels(io.BytesIO(saved_model(name))).load()
    rows = np.arange(100) % len(X)
    if isinstance(X, pd.DataFrame):  # with enough levels to need sparse columns
        X = X.iloc[rows].assign(text=[f"level {k % 20}" for k in range(100)])
    else:
        X = X[rows]
    new = FRESH[name].fit(X, np.arange(100) % 2)
    assert_same_fields(old, new)
    assert name in ("network", "kernel") or (old.assume_random and old.noise_.assume_random)


def test_a_taught_model_from_version_5():
    saved = gzip.decompress((SAVED / "taught_v5.pickle.gz").read_bytes())
    old, X, y, answers, then = WithoutScikitModels(io.BytesIO(saved)).load()
    new = cl.CorruptedLabelClassifier(LogisticRegression(), random_state=0).fit(X, y, audit=answers)
    assert_same_fields(old, new)
    if sklearn.__version__ == THEN["scikit-learn"]:
        np.testing.assert_allclose(pickle.loads(saved)[0].predict_proba(X), then, atol=1e-5)


@pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")
def test_a_model_of_a_wide_table_from_version_6():
    saved = gzip.decompress((SAVED / "wide_v6.pickle.gz").read_bytes())
    old, X, y = WithoutScikitModels(io.BytesIO(saved)).load()
    new = cl.CorruptedLabelClassifier(cv=2, random_state=0).fit(X, y)
    assert "Screened" in {owner.__name__ for owner, _ in our_fields(old)}
    assert_same_fields(old, new)
