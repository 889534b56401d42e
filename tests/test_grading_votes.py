"""Combined labels grade nothing that helped to make them, and take answers only for their rows."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import corruptlabels as cl

ROWS = 1200
RNG = np.random.default_rng(0)
TRUTH = RNG.random(ROWS) < 0.4
X = RNG.normal(1.5 * TRUTH)[:, None]
WITH_X = {"X": X, "estimator": LogisticRegression()}


def table_of(labellers, each_row, error=0.25):
    rng = np.random.default_rng(1)
    votes = pd.DataFrame(1.0 * (TRUTH[:, None] ^ (rng.random((ROWS, labellers)) < error)))
    return votes.where(rng.random(votes.shape).argsort(axis=1) < each_row)


def combine(votes, seed=0, **how):
    return cl.combine_labels(votes, random_state=seed, **how)


def answered(plan):
    return plan.with_labels(1.0 * TRUTH[plan.rows])


def holds(report, column):
    row = report.loc["accuracy"]
    return row["low"] - 0.02 <= np.mean(column == TRUTH) <= row["high"] + 0.02


TABLES = {
    "three": (table_of(3, 3), {}),
    "gaps": (table_of(5, 4), {"assume_random": True}),
    "crowd": (table_of(60, 4), {}),
    "features": (table_of(3, 3), WITH_X),
}


@pytest.fixture(scope="module", params=TABLES)
def combined(request):
    votes, how = TABLES[request.param]
    return votes, cl.CombinedLabels.from_json(combine(votes, **how).to_json())


def test_predictions_made_from_the_votes_are_refused(combined):
    votes, found = combined
    share = votes.mean(axis=1)
    voters = [votes[0].fillna(0), votes[1].fillna(1)]
    for column in *voters, share > 0.5, share >= 0.5, found.label, found.probability > 0.8:
        for call in cl.evaluate, cl.corrected_confusion_matrix:
            with pytest.raises(ValueError, match="y_pred is one of the voters"):
                call(found, column)
        with pytest.raises(ValueError, match="y_pred_b is one of the voters"):
            cl.compare_models(found, TRUTH, column)


def test_a_voter_in_a_dask_array_is_refused(combined):
    da = pytest.importorskip("dask.array")
    votes, found = combined
    with pytest.raises(ValueError, match="y_pred is one of the voters"):
        cl.evaluate(found, da.from_array(votes[0].fillna(0).to_numpy(), chunks=500))


def test_shares_by_a_voter_or_by_the_label_are_refused(combined):
    votes, found = combined
    for column in votes[0].fillna(0), found.probability > 0.5:
        for call in cl.estimate_prevalence, cl.leaderboard:
            with pytest.raises(ValueError, match="by is one of the voters"):
                call(found, by=column)


def test_scores_made_from_the_votes_are_refused(combined):
    votes, found = combined
    for column in votes.mean(axis=1), votes.sum(axis=1), found.probability, votes[0].fillna(0.5):
        with pytest.raises(ValueError, match="scores is one of the voters"):
            cl.corrected_curves(found, column)


def test_any_function_of_a_few_voters_is_refused():
    votes = table_of(4, 4)
    with pytest.raises(ValueError, match="made from their votes"):
        cl.evaluate(combine(votes), votes[0] * votes[1].combine(votes[2], max))


@pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")
def test_independent_models_are_graded(combined):
    found = combined[1]
    for column in TRUTH, X[:, 0] > 0.7, X[:, 0] > 4, np.zeros(ROWS, bool), np.ones(ROWS, bool):
        assert holds(cl.evaluate(found, column), column)
    for column in X[:, 0], X[:, 0].round(), 1.0 * TRUTH:
        cl.corrected_curves(found, column)


def test_a_perfect_model_is_graded_though_the_combined_label_is_perfect_too():
    found = combine(table_of(15, 15, error=0.08))
    assert (found.label == TRUTH).all()
    assert cl.evaluate(found, TRUTH).loc["accuracy", "estimate"] > 0.99


def test_a_result_without_checksums_still_knows_its_voters():
    votes = table_of(3, 3)
    found = combine(votes)
    vars(found._posterior)["digests"] = ()
    with pytest.raises(ValueError, match="one of the voters"):
        cl.evaluate(found, votes[0])


def test_a_function_of_voters_who_err_together_is_refused():
    rng = np.random.default_rng(2)
    votes = (2 * TRUTH - 1 + rng.normal(size=ROWS))[:, None] + rng.normal(size=(ROWS, 6)) > 0
    found = combine(votes)
    assert found.dependence_p < 0.001
    with pytest.raises(ValueError, match="made from their votes"):
        cl.evaluate(found, votes[:, 0] & (votes[:, 1] | votes[:, 2]))


def test_rows_that_different_teams_labelled_are_not_graded_by_one_pair_of_rates():
    careful = np.arange(ROWS) % 2 == 0
    first, second = table_of(3, 3, 0.05)[careful], table_of(3, 3, 0.25)[~careful]
    found = combine(
        pd.concat([first, second], axis=1, ignore_index=True).sort_index(), assume_random=True
    )
    for each in found, cl.CombinedLabels.from_json(found.to_json()):
        with pytest.warns(cl.CorruptedLabelsWarning, match="Who labelled a row varies with by"):
            shares = cl.estimate_prevalence(each, by=careful).drop("all")
        assert (shares["low"] == 0).all() and (shares["high"] == 1).all()
    with pytest.warns(cl.CorruptedLabelsWarning, match="varies with y_pred"):
        assert holds(cl.evaluate(found, TRUTH & careful), TRUTH & careful)
    mixed = cl.estimate_prevalence(found, by=np.arange(ROWS) < ROWS // 2)
    assert (mixed["high"] - mixed["low"] < 0.15).all()


@pytest.mark.parametrize("given_as", ["audit", "verified"])
def test_answers_grade_voters_but_not_what_they_settled(given_as):
    votes = table_of(3, 3)
    first = combine(votes)
    audit = answered(cl.plan_audit(first.label, first.probability, n=200, random_state=0))
    found = cl.CombinedLabels.from_json(combine(votes, **{given_as: audit}).to_json())
    how = {} if given_as == "audit" else {"audit": audit}
    with pytest.raises(ValueError, match="this audit's answers"):
        cl.evaluate(found, found.label.to_numpy(), **how)
    with pytest.raises(ValueError, match="this audit's answers"):
        cl.corrected_curves(found, found.probability, **how)
    with pytest.raises(ValueError, match="answers"):
        cl.evaluate(votes[0], found.label, audit=cl.Audit(audit.rows, audit.labels))
    for column in votes[0], first.label, TRUTH:
        assert holds(cl.evaluate(found, column, **how), column)
    fresh = [answered(cl.plan_audit(found.label, n=200, random_state=k)) for k in range(1, 21)]
    accuracy = [cl.evaluate(found, found.label, audit=each).loc["accuracy"] for each in fresh]
    mean = pd.DataFrame(accuracy)["estimate"].mean()
    assert mean == pytest.approx(np.mean(found.label == TRUTH), abs=0.015)


@pytest.mark.filterwarnings("ignore:The scores separate the labels", "ignore:.*that speak for")
@pytest.mark.parametrize(
    "planned_for", ["votes", "voter", "features", "arrays", "fewer votes", "review"]
)
@pytest.mark.slow
def test_answers_are_taken_only_in_the_order_of_their_plan(planned_for):
    votes = table_of(5, 5).to_numpy()
    earlier = combine(votes[:, :4], 1) if planned_for == "fewer votes" else combine(votes, **WITH_X)
    arrays = [earlier.label.to_numpy(), earlier.probability.to_numpy()]
    columns = {"votes": [votes], "voter": [votes[:, 0]], "arrays": arrays}.get(
        planned_for, [earlier.label, earlier.probability]
    )
    how = WITH_X if planned_for == "arrays" else {}  # which say nothing of the votes behind them
    if planned_for == "review":
        name, plan = "verified", cl.plan_review(*columns, n=100)
    else:
        name, plan = "audit", cl.plan_audit(*columns, n=100, random_state=0)
    answers = answered(plan)
    assert (combine(votes, **how, **{name: answers}).label == TRUTH)[plan.rows].all()
    with pytest.raises(ValueError, match="in the same order") as refusal:
        combine(votes[::-1], **{name: answers})
    advice = re.search(r"Audit\(.*\)", str(refusal.value))[0]
    known_positive = eval(advice, {"Audit": cl.Audit, "a": answers})
    assert (combine(votes, **{name: known_positive}).label == TRUTH)[plan.rows].all()


def test_a_plan_for_a_shuffled_label_does_not_fit_the_votes_as_they_were():
    votes = table_of(3, 3).to_numpy()
    label = combine(votes).label.sample(frac=1, random_state=0)
    plan = cl.plan_audit(label, n=100, random_state=0)
    answers = plan.with_labels(1.0 * TRUTH[label.index[plan.rows]])
    with pytest.raises(ValueError, match="in the same order"):
        combine(votes, verified=answers)


def test_rows_where_no_rule_fires_ask_for_an_audit_only_without_one():
    says = np.array([1, 1, 0, 0])
    fires = np.random.default_rng(2).random((ROWS, 4)) < np.where(TRUTH[:, None] == says, 0.5, 0.05)
    rules, answers = np.where(fires, says, np.nan), np.where(np.arange(ROWS) % 6, np.nan, TRUTH)
    alone, audited = combine(rules), combine(rules, audit=answers)
    assert alone.label.isna().any() and "need X= or audit=" in " ".join(alone.cautions)
    assert audited.label.notna().all() and "audit=" not in " ".join(audited.cautions)
