"""Nothing is graded by labels that it helped to make."""

import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from conftest import assert_honest
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.pipeline import make_pipeline

import corruptlabels as cl

REFUSED = "made with this audit's answers"


def forest(*steps):
    model = RandomForestClassifier(30, random_state=0)
    model = make_pipeline(*steps, model) if steps else model
    return cl.CorruptedLabelClassifier(model, cv=3, random_state=0)


def audited(seed, by_rule=True):
    X, truth, _ = cl.datasets.make_gaussians(1500, n_features=6, separation=2, random_state=seed)
    flipped = cl.flip_labels(truth, rho_pos=0.05, rho_neg=0.05, random_state=seed)
    y = (X[:, 0] + X[:, 1] > 0.5) * 1 if by_rule else flipped
    plan = cl.plan_audit(y, n=250, random_state=seed)
    column = np.where(np.isin(np.arange(1500), plan.rows), truth, np.nan)
    audit = plan.with_labels(truth[plan.rows])
    return SimpleNamespace(X=X, truth=truth, y=y, audit=audit, column=column)


@pytest.fixture(scope="module")
def t():
    return audited(0)


@pytest.fixture(scope="module")
def clf(t):
    return forest().fit(t.X, t.y, audit=t.audit)


@pytest.mark.slow
@pytest.mark.parametrize("by_rule", [False, True])
def test_a_memorising_model_is_graded_rightly_by_the_answers_that_it_learnt(by_rule):
    runs = []
    for seed in range(20):
        t = audited(seed, by_rule)
        predicted = forest().fit(t.X, t.y, audit=t.audit).predict(t.X)
        report = cl.evaluate(t.y, predicted, audit=t.audit).loc[["accuracy"]]
        runs.append(report.assign(true=np.mean(predicted == t.truth)))
    runs = pd.concat(runs)
    assert_honest(runs, covers=0.85, width=0.13, error=0.025)
    assert abs((runs["estimate"] - runs["true"]).mean()) < 0.012


def test_training_rows_get_their_held_out_chances_however_they_come(t, clf, tmp_path):
    reopened = pickle.loads(pickle.dumps(clf))
    pd.DataFrame(t.X).to_csv(tmp_path / "X.csv", index=False)
    for X in (t.X, t.X.astype("f4"), sparse.csr_array(t.X), pd.read_csv(tmp_path / "X.csv").values):
        np.testing.assert_allclose(reopened.predict_proba(X)[:, 1], clf.oof_scores_)
    np.testing.assert_allclose(clf.predict_proba(t.X[::-7])[:, 1], clf.oof_scores_[::-7])


def test_new_rows_get_the_final_models(t, clf):
    new = t.X + 0.001
    order = np.argsort(clf.estimator_.predict_proba(new)[:, 1])
    assert (np.diff(clf.predict_proba(new)[order, 1]) >= 0).all()


@pytest.mark.filterwarnings("ignore:.*cannot be read as a table")
@pytest.mark.parametrize("how", ["verified", "corrected", "combined", "table", "objects"])
def test_so_they_do_however_the_answers_were_learnt(t, how):
    X, y, answers, model = t.X, t.y, {"verified": t.column}, forest()
    if how == "corrected":
        y, answers = cl.find_label_errors(t.y, t.X[:, 0], audit=t.audit)["label"], {}
    elif how == "combined":
        y, answers = (
            cl.combine_labels(np.c_[t.y, t.X[:, :2] > 0], audit=t.audit, random_state=0),
            {},
        )
    elif how == "table":
        X = pd.DataFrame(t.X, columns=[*"abcdef"]).assign(f=np.where(t.X[:, 5] > 0, "up", None))
        model = cl.CorruptedLabelClassifier(cv=2, random_state=0)
    elif how == "objects":
        X, model = [{"row": k, "x": x} for k, x in enumerate(t.X[:, 0])], forest(DictVectorizer())
    model.fit(X, y, **answers)
    chances = model.predict_proba(X[[*"fedcba"]] if how == "table" else X)[:, 1]
    assert (np.diff(chances[np.argsort(model.oof_scores_)]) >= -1e-12).all()


def test_a_fit_without_answers_keeps_no_rows(t, clf):
    refitted = pickle.loads(pickle.dumps(clf)).fit(t.X, t.y)
    assert refitted._training_rows is None and clf._training_rows is not None


def test_a_model_that_matches_every_answer_is_graded(t):
    for audit in (t.audit, t.column):
        assert cl.evaluate(t.y, t.truth, audit=audit).loc["accuracy", "estimate"] > 0.97


GRADES = {
    "labels": lambda t, k: cl.evaluate(t.y, k["label"], audit=t.audit),
    "scores": lambda t, k: cl.evaluate(t.y, t.y, scores=k["p_wrong"], audit=t.column),
    "comparison": lambda t, k: cl.compare_models(t.y, t.y, k["label"] == 1, audit=t.audit),
    "share": lambda t, k: cl.estimate_prevalence(k["label"], audit=t.column),
    "rates": lambda t, k: cl.estimate_noise(k["label"], audit=t.column),
}


@pytest.mark.parametrize("grade", GRADES)
def test_corrected_labels_are_not_graded_by_the_answers_that_corrected_them(t, grade):
    mended = pickle.loads(pickle.dumps(cl.find_label_errors(t.y, t.X[:, 0], audit=t.audit)))
    with pytest.raises(ValueError, match=REFUSED):
        GRADES[grade](t, mended)


def test_nor_once_they_are_a_plain_array_or_stand_in_for_keyed_verdicts(t):
    mended = cl.find_label_errors(t.y, t.X[:, 0], audit=t.audit)["label"].to_numpy()
    with pytest.raises(ValueError, match="fitted to"):
        cl.evaluate(t.y, mended, audit=t.audit)
    ids = pd.RangeIndex(1500, name="id")
    plan = cl.plan_audit(pd.Series(t.y, ids), n=250, random_state=0)
    with pytest.raises(ValueError, match="y treats the audited rows unlike"):
        cl.estimate_noise(pd.Series(mended, ids), audit=plan.with_labels(t.truth[plan.rows]))


def test_a_fresh_audit_or_a_census_grades_them_and_other_columns_are_free(t):
    mended = cl.find_label_errors(t.y, t.X[:, 0], audit=t.audit).assign(rule=t.X[:, 0] > 0)
    fresh = cl.plan_audit(t.y, n=250, random_state=1)
    for name, audit in [
        ("label", fresh.with_labels(t.truth[fresh.rows])),
        ("label", t.truth),
        ("rule", t.audit),
    ]:
        found = cl.evaluate(t.y, mended[name], audit=audit).loc["accuracy"]
        assert found["low"] <= np.mean(mended[name] == t.truth) <= found["high"]
