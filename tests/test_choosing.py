"""Choosing a model or a judge: scorers that rest on an audit, and models that abstain."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score, get_scorer, precision_score, recall_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

import corruptlabels as cl

NAMES = ["accuracy", "f1", "roc_auc", "average_precision", "neg_brier_score", "neg_log_loss"]
RATES = cl.Noise("flip", rho_pos=0.2, rho_neg=0.1)


def make_rule_labels(rows=3000):
    """A rule that heeds a feature which the truth does not."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["signal", "quirk"])
    truth = 1 * (X["signal"] + rng.normal(0, 0.5, rows) > 0)
    return X, 1 * (X["signal"] + 2 * (X["quirk"] > 1) > 0), truth


def plan_and_answer(y, truth, n=400, seed=0, **how):
    plan = cl.plan_audit(y, n=n, random_state=seed, **how)
    return plan.with_labels(truth.iloc[plan.rows])


@pytest.mark.parametrize("name", NAMES)
def test_with_every_answer_a_scorer_is_scikit_learns(name):
    X, y, truth = make_rule_labels(300)
    folds = list(KFold(3, shuffle=True, random_state=0).split(X))
    models = [LogisticRegression().fit(X.iloc[train], y.iloc[train]) for train, _ in folds]
    expected = [
        get_scorer(name)(model, X.iloc[test], truth.iloc[test])
        for model, (_, test) in zip(models, folds, strict=True)
    ]
    for audit in (truth, plan_and_answer(y, truth, n=300)):
        scorer = cl.corrected_scorer(name, audit=audit)
        found = cross_val_score(LogisticRegression(), X, y, cv=folds, scoring=scorer)
        np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize("name", NAMES)
def test_folds_of_a_planned_audit_are_scored_without_bias(name):
    X, y, truth = make_rule_labels()
    model, fold = LogisticRegression(C=0.01).fit(X, y), X.sample(1000, random_state=0).index
    scorers = (
        cl.corrected_scorer(name, audit=plan_and_answer(y, truth, seed=k)) for k in range(30)
    )
    found = pd.Series([scorer(model, X.loc[fold], y[fold]) for scorer in scorers])
    true, given = (get_scorer(name)(model, X.loc[fold], labels[fold]) for labels in (truth, y))
    assert abs(found.mean() - true) < 3 * found.sem() < abs(given - true) / 2


@pytest.mark.parametrize("pos_label", ["no", "yes"])
@pytest.mark.parametrize("name", ["roc_auc", "neg_brier_score", "neg_log_loss"])
def test_known_rates_give_the_true_losses(name, pos_label):
    X, _, truth = make_rule_labels(40_000)
    truth = truth.map({0: "no", 1: "yes"})
    y = cl.flip_labels(truth, rho_pos=0.2, rho_neg=0.1, pos_label=pos_label, random_state=0)
    model = LogisticRegression().fit(X, y)
    true = get_scorer(name)(LogisticRegression().fit(X, y == "yes"), X, truth == "yes")
    found = cl.corrected_scorer(name, noise=RATES, pos_label=pos_label)(model, X, y)
    assert found == pytest.approx(true, abs=0.01)


def test_a_search_and_importances_see_through_the_rule():
    X, y, truth = make_rule_labels()
    X, y, truth = (k.set_axis([f"id{row}" for row in k.index]) for k in (X, y, truth))
    scorer = cl.corrected_scorer("accuracy", audit=plan_and_answer(y, truth))
    tree, grid = DecisionTreeClassifier(random_state=0), {"max_depth": [1, 4]}
    plain, ours = (GridSearchCV(tree, grid, scoring=k).fit(X, y) for k in (None, scorer))
    assert (plain.best_params_["max_depth"], ours.best_params_["max_depth"]) == (4, 1)
    given, true = (
        permutation_importance(plain.best_estimator_, X, y, scoring=k, random_state=0)
        for k in (None, scorer)
    )
    assert true.importances_mean[1] < 0.03 < 0.08 < given.importances_mean[1]


def test_a_fold_that_cannot_be_found_is_refused():
    X, y, truth = make_rule_labels()
    model, fold = LogisticRegression().fit(X, y), X.sample(1000, random_state=0).index
    for audit in (
        plan_and_answer(y, truth),
        truth.where(np.random.default_rng(0).random(len(X)) < 0.4),
    ):
        scorer = cl.corrected_scorer("f1", audit=audit)
        with pytest.raises(ValueError, match="index"):
            scorer(model, X.loc[fold], y[fold].to_numpy())
        with pytest.raises(ValueError, match="index"):
            scorer(model, X.loc[fold], y[fold].reset_index(drop=True))


def make_abstaining():
    rng = np.random.default_rng(0)
    truth = rng.random(2000) < 0.4
    a, b = (1.0 * (truth ^ (rng.random(2000) < 0.1)) for _ in range(2))
    return pd.DataFrame(
        {"truth": 1 * truth, "a": np.where(rng.random(2000) < 0.2, np.nan, a), "b": b}
    )


def test_an_abstention_is_a_wrong_answer():
    df = make_abstaining()
    found = cl.compare_models(df["b"], df["a"], df["b"], audit=df["truth"])
    wrong = df["a"].fillna(1 - df["truth"])
    for score in (accuracy_score, precision_score, recall_score, f1_score):
        expected = [score(df["truth"], each) for each in (wrong, df["b"])]
        np.testing.assert_allclose(found.loc[score.__name__[:-6], ["a", "b"]], expected)
    assert any("y_pred_a on 2" in note for note in found.attrs["cautions"])
    assert found.loc["accuracy", "high"] < 0


def test_abstentions_are_counted_alike_in_dask():
    df = make_abstaining()
    df["y"] = cl.flip_labels(df["truth"], rho_pos=0.2, rho_neg=0.1, random_state=1)
    found, lazily = (
        cl.compare_models(k["y"], k["a"], k["b"], noise=RATES) for k in (df, dd.from_pandas(df, 3))
    )
    pd.testing.assert_frame_equal(found, lazily)
    true = (df["a"] == df["truth"]).mean() - (df["b"] == df["truth"]).mean()
    assert found.loc["accuracy", "low"] < true < found.loc["accuracy", "high"] < 0


def test_the_rows_that_grade_the_labels_say_so():
    df = make_abstaining()
    found = cl.evaluate(df["b"], df["a"].fillna(0), audit=df["truth"])
    for shown in (repr(found), repr(found.round(2))):
        marked = [line.split()[0] for line in shown.splitlines() if "of y, not the model" in line]
        assert marked == ["rho_pos", "rho_neg", "kappa"]
    assert found._repr_html_().count("of y, not the model") == 3
    assert found.columns.tolist() == ["observed", "estimate", "low", "high"]
