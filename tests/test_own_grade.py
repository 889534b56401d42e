"""A classifier grades itself with the audit that trained it."""

import pickle

import numpy as np
import pandas as pd
import pytest
from conftest import assert_honest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score
from sklearn.model_selection import RepeatedStratifiedKFold, TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import corruptlabels as cl

X, TRUTH, _ = cl.datasets.make_gaussians(1500, random_state=0)
Y = cl.flip_labels(TRUTH, rho_pos=0.3, rho_neg=0.2, random_state=0)
X_NEW, TRUTH_NEW, _ = cl.datasets.make_gaussians(20_000, random_state=1)


def audit_of(y, truth=TRUTH, seed=0, n=200, **how):
    plan = cl.plan_audit(y, n=n, random_state=seed, **how)
    return plan.with_labels(truth[plan.rows])


def model(estimator=None, **how):
    estimator = LogisticRegression() if estimator is None else estimator
    return cl.CorruptedLabelClassifier(estimator, random_state=0, **how)


def holds(clf, metric="accuracy", score=accuracy_score):
    low, high = clf.evaluation_.loc[metric, ["low", "high"]]
    return low <= score(TRUTH_NEW, clf.predict(X_NEW)) <= high


def test_it_is_the_table_of_evaluate_with_the_lead_over_the_labels():
    audit = audit_of(Y)
    clf = model().fit(X, Y, audit=audit)
    found = clf.evaluation_
    here = cl.evaluate(Y, clf.oof_scores_ > 0.5, scores=clf.oof_scores_, audit=audit)
    assert list(found) == list(here) and list(found.index[:-3]) == list(here.index)
    assert here["estimate"].between(found["low"][:-3], found["high"][:-3]).all()
    lead = accuracy_score(TRUTH_NEW, clf.predict(X_NEW)) - accuracy_score(TRUTH, Y)
    assert (
        0 < found.loc["accuracy_vs_labels", "low"] < lead < found.loc["accuracy_vs_labels", "high"]
    )
    assert "better than the given labels" in found.attrs["subtitle"] and holds(clf)
    assert found.loc["rho_pos"].tolist()[1:] == [
        clf.noise_.rho_pos,
        *clf.noise_.interval("rho_pos"),
    ]
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(clf)).evaluation_, found)


def test_a_model_that_is_worse_than_its_labels_says_so():
    nearly_clean = cl.flip_labels(TRUTH, rho_pos=0.01, rho_neg=0.01, random_state=0)
    blurred = X + np.random.default_rng(5).normal(0, 2, X.shape)
    clf = model().fit(blurred, nearly_clean, audit=audit_of(nearly_clean))
    assert "model is worse than the given labels" in clf.evaluation_.attrs["subtitle"]


def test_only_an_audit_gives_a_grade_and_a_refit_forgets_it():
    clf = model().fit(X, Y, audit=audit_of(Y))
    assert not hasattr(clone(clf), "evaluation_")
    for how in ({}, {"verified": audit_of(Y)}):
        with pytest.raises(AttributeError, match="audit="):
            _ = clf.fit(X, Y, **how).evaluation_


def test_after_a_census_the_interval_is_the_corrected_binomial_one():
    accuracy = model().fit(X, Y, audit=TRUTH).evaluation_.loc["accuracy"]
    p = accuracy["estimate"]
    expected = 2 * 1.96 * np.sqrt(p * (1 - p) / len(Y) * (1 + 5 / 4))
    np.testing.assert_allclose(accuracy["high"] - accuracy["low"], expected, rtol=0.08)


@pytest.mark.filterwarnings("ignore:The scores carry no")
def test_memorising_noise_earns_no_grade():
    """The features are useless, so no model can have a balanced accuracy above a half."""
    noise = np.random.default_rng(1).normal(size=(len(Y), 5))
    clf = model(KNeighborsClassifier(1), metric="balanced_accuracy")
    found = clf.fit(noise, Y, audit=audit_of(Y, n=1000)).evaluation_
    for name in ("balanced_accuracy", "auc"):
        assert 0.42 < found.loc[name, "low"] < 0.5 < found.loc[name, "high"] < 0.58


@pytest.mark.parametrize(
    "cv", [TimeSeriesSplit(3), RepeatedStratifiedKFold(n_repeats=2, random_state=0)]
)
def test_any_splitter_serves(cv):
    assert holds(model(cv=cv).fit(X, Y, audit=audit_of(Y)))


def test_words_are_graded_for_the_class_that_is_positive():
    names = np.array(["sound", "faulty"])
    audit = audit_of(names[Y], names[TRUTH], pos_label="faulty")
    words = model(pos_label="faulty").fit(X, names[Y], audit=audit).evaluation_
    np.testing.assert_allclose(words, model().fit(X, Y, audit=audit_of(Y)).evaluation_, atol=0.01)


def test_what_a_setting_cannot_identify_is_left_out():
    found = (
        model(noise="mutual", metric="balanced_accuracy").fit(X, Y, audit=audit_of(Y)).evaluation_
    )
    assert list(found.filter(like="_vs_", axis=0).index) == ["balanced_accuracy_vs_labels"]
    assert "accuracy" not in found.index and found.notna().all(axis=None)


@pytest.mark.parametrize("scale", [100, 300])
def test_a_heavily_penalised_model_is_trained_and_graded_as_well_as_any(scale):
    clf = model().fit(X / scale, Y, audit=audit_of(Y))
    true, (low, high) = (
        accuracy_score(TRUTH_NEW, clf.predict(X_NEW / scale)),
        clf.evaluation_.loc["accuracy"][2:],
    )
    assert 0.85 < low < true < high and true > 0.92


@pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")
def test_the_folds_intercepts_do_not_drown_the_faintest_scores():
    clf = model().fit(X / 1e5, Y, audit=TRUTH)
    low, high = clf.evaluation_.loc["accuracy", ["low", "high"]]
    assert 0.9 < low < accuracy_score(TRUTH_NEW, clf.predict(X_NEW / 1e5)) < high


def test_a_pool_has_no_labels_to_compare_with():
    how = {"noise": "pu_case_control"}
    found = model(**how).fit(X, Y & TRUTH, audit=audit_of(Y & TRUTH, **how)).evaluation_
    assert "f1" in found.index and found.filter(like="_vs_", axis=0).empty


def test_copies_count_once():
    rows = np.arange(300).repeat(5)
    found = model().fit(X[rows], Y[rows], audit=TRUTH[rows]).evaluation_
    once = model().fit(X[:300], Y[:300], audit=TRUTH[:300]).evaluation_
    widths = [(k["high"] - k["low"])["accuracy"] for k in (found, once)]
    np.testing.assert_allclose(*widths, rtol=0.25)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")
@pytest.mark.parametrize("estimator", [LogisticRegression(), DecisionTreeClassifier()])
def test_the_grade_holds_when_the_model_must_learn_from_the_answers(estimator):
    """The rule looks at one of twenty weak features."""
    runs = []
    for seed in range(80):
        rng = np.random.default_rng(seed)
        truth = rng.random(12_000) < 0.4
        rows = rng.normal(size=(12_000, 20)) + 0.4 * truth[:, None]
        rule = (rows[:2000, 0] > 0.2) * 1
        try:
            clf = model(estimator).fit(rows[:2000], rule, audit=audit_of(rule, truth * 1, seed))
        except ValueError:  # the audit finds the rule no better than chance
            continue
        called = clf.predict(rows[2000:])
        true = [score(truth[2000:], called) for score in (accuracy_score, f1_score)]
        runs.append(clf.evaluation_.loc[["accuracy", "f1"]].assign(true=true))
    assert len(runs) > 70
    assert_honest(pd.concat(runs), covers=0.92, width=0.27, error=0.05)
