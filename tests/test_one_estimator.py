"""Every call counts from an audit in the same way, whatever the design."""

import pickle

import numpy as np
import pandas as pd
import pytest
from conftest import assert_honest
from scipy.special import expit
from sklearn.metrics import average_precision_score

import corruptlabels as cl

pytestmark = pytest.mark.filterwarnings("ignore:The audited rows do not look drawn at random")

N = 4000
RNG = np.random.default_rng(0)
TRUTH = RNG.random(N) < 0.4
VOTES = TRUTH[:, None] ^ (RNG.random((N, 5)) < 0.2)
Y, SCORES = VOTES[:, 0], RNG.normal(2 * TRUTH)
CALLED = RNG.normal(TRUTH) > 0.5
CHANCE = 0.01 + 0.12 * expit(3 * (SCORES - 2))  # positives are drawn far more often
ENDS = ["estimate", "low", "high"]


def planned(y=Y, n=200, seed=0, truth=TRUTH, **how):
    plan = cl.plan_audit(y, n=n, random_state=seed, **how)
    return plan.with_labels(truth[plan.rows])


def by_chance(seed):
    rows = np.flatnonzero(np.random.default_rng([seed, 1]).random(N) < CHANCE)
    return cl.Audit(rows, TRUTH[rows], probability=CHANCE[rows])


def width(row):
    return row["high"] - row["low"]


@pytest.mark.parametrize("scores", [None, SCORES], ids=["labels", "scores"])
@pytest.mark.parametrize("audit", [planned(), by_chance(0)], ids=["plan", "chances"])
def test_the_same_data_give_one_prior_and_one_pair_of_rates(audit, scores):
    share = cl.estimate_prevalence(Y, scores=scores, audit=audit, population=True)
    report = cl.evaluate(Y, Y, scores=scores, audit=audit)
    rates = cl.estimate_noise(Y, scores, audit=audit)
    np.testing.assert_allclose(report.loc["prior"], share.loc["all"], atol=1e-9)
    np.testing.assert_allclose(report.loc["kappa", ENDS], share.attrs["kappa"], atol=1e-9)
    for name in ("prior", "rho_pos", "rho_neg"):
        assert getattr(rates, name) == pytest.approx(report.loc[name, "estimate"])


def test_the_cells_of_a_confusion_matrix_give_the_metrics_and_the_prior():
    audit = planned()
    tn, _, fn, tp = cl.corrected_confusion_matrix(Y, CALLED, audit=audit)["estimate"]
    report = cl.evaluate(Y, CALLED, audit=audit)["estimate"]
    assert (report["prior"], report["accuracy"]) == pytest.approx(((fn + tp) / N, (tn + tp) / N))


@pytest.mark.parametrize("more", [{"y": VOTES}, {"scores": SCORES}], ids=["judges", "scores"])
def test_evaluate_gains_from_judges_and_scores(more):
    call = {"y": Y, "y_pred": CALLED, "audit": planned(n=400)}
    plain, helped = cl.evaluate(**call), cl.evaluate(**call | more)
    true = cl.evaluate(Y, CALLED, audit=TRUTH)["estimate"]
    for name in ("prior", "accuracy", "f1"):
        assert width(helped.loc[name]) < 0.85 * width(plain.loc[name])
        assert abs(helped.loc[name, "estimate"] - true[name]) < width(helped.loc[name])


def test_abstentions_count_in_the_metrics_but_have_no_face_value():
    gaps = np.arange(N) % 4 == 0
    found = cl.evaluate(np.where(gaps, np.nan, Y), CALLED, audit=TRUTH)
    assert found.loc["accuracy", "estimate"] == pytest.approx(np.mean(CALLED == TRUTH))
    assert found.loc["accuracy", "observed"] == pytest.approx(np.mean((CALLED == Y)[~gaps]))
    assert found.loc["rho_pos", "estimate"] == pytest.approx(np.mean(~Y[TRUTH & ~gaps]))


@pytest.mark.slow
def test_unequal_chances_are_undone():
    true = cl.evaluate(Y, CALLED, audit=TRUTH)["estimate"]
    runs = pd.concat(
        cl.evaluate(Y, CALLED, audit=by_chance(k)).assign(true=true) for k in range(400)
    )
    assert_honest(runs, covers=0.92, width=0.4, error=0.08)
    assert abs(runs["estimate"] - runs["true"])["prior"].mean() < 0.035
    assert abs((runs["estimate"] - runs["true"])["prior"].mean()) < 0.005


def test_chances_give_the_weighted_mean_of_hajek():
    audit = by_chance(0)
    hajek = np.average(audit.labels, weights=1 / audit.probability)
    found = cl.estimate_prevalence(np.ones(N), audit=audit).loc["all", "estimate"]
    assert found == pytest.approx(hajek, abs=0.005) and audit.labels.mean() > hajek + 0.25


def test_chances_may_be_given_for_every_row_and_follow_their_rows():
    audit, keys = by_chance(0), pd.RangeIndex(N) + 7
    y, chance, truth = (pd.Series(each, keys) for each in (Y, CHANCE, TRUTH))
    expected = cl.estimate_prevalence(Y, audit=audit)
    keyed = cl.Audit(audit.rows, truth.iloc[audit.rows], probability=chance)
    found = cl.estimate_prevalence(y[::-1], audit=pickle.loads(pickle.dumps(keyed)))
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_answers_are_not_moved_away_from_their_chances():
    audit, keys = by_chance(0), pd.RangeIndex(N) + 7
    backwards = pd.Series(TRUTH, keys).iloc[audit.rows[::-1]]
    audit = cl.Audit(audit.rows, backwards, probability=audit.probability)
    with pytest.raises(ValueError, match="probability in the order of y"):
        cl.estimate_prevalence(pd.Series(Y, keys), audit=audit)


def test_rows_that_were_sure_to_be_drawn_stand_for_no_others():
    rows = np.r_[np.flatnonzero(TRUTH)[:500], np.arange(2000, N, 20)]
    chance = np.where(np.arange(len(rows)) < 500, 1, 100 / 3500)
    audit = cl.Audit(rows, TRUTH[rows], probability=chance)
    found = cl.estimate_prevalence(np.ones(N), audit=audit, counts=True).loc["all", "estimate"]
    assert found == pytest.approx(500 + 3500 * TRUTH[rows[500:]].mean(), abs=5)


@pytest.mark.parametrize(
    ("probability", "message"),
    [
        ([0.5, 0, 0.1], "above 0"),
        ([0.5, np.nan, 0.1], "above 0"),
        ([20, 30, 10], "1 / weight"),
        ([0.5, 0.5], "has 2 values"),
        (["a", "b", "c"], "must be numbers"),
        (pd.Series([0.1, 0.2, 0.3], [9, 5, 3]), "indexes"),
    ],
)
def test_bad_chances_are_refused(probability, message):
    with pytest.raises(ValueError, match=message):
        cl.Audit([3, 5, 9], pd.Series([0, 1, 1], [3, 5, 9]), probability=probability)


def test_chances_for_another_table_are_refused():
    audit = by_chance(0)
    with pytest.raises(ValueError, match="lengths differ"):
        cl.estimate_prevalence(
            Y, audit=cl.Audit(audit.rows, audit.labels, probability=[*CHANCE, 1])
        )


def test_no_round_follows_unequal_chances():
    with pytest.raises(ValueError, match="unequal chances"):
        cl.plan_audit(Y, after=by_chance(0))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")
def test_many_useless_covariates_bring_no_bias_and_no_false_certainty():
    junk, runs = np.random.default_rng(1).random((N, 150)) < 0.5, []
    for seed in range(300):
        rows = np.random.default_rng([seed, 2]).choice(N, 60, replace=False)
        runs.append(cl.estimate_prevalence(junk, audit=cl.Audit(rows, TRUTH[rows])))
    runs = pd.concat(runs).assign(true=TRUTH.mean())
    assert_honest(runs, covers=0.92, width=0.27, error=0.058)
    assert abs(runs["estimate"].mean() - TRUTH.mean()) < 0.011  # three standard errors


@pytest.mark.slow
@pytest.mark.parametrize("share", [0.02, 0.05])
def test_a_small_level_that_the_judge_favours_is_covered(share):
    rng, runs = np.random.default_rng(0), []
    for _ in range(300):
        by, truth = rng.random(N) < share, rng.random(N) < 0.6
        y = np.where(by, truth | (rng.random(N) < 0.7), truth ^ (rng.random(N) < 0.03))
        found = cl.estimate_prevalence(y, audit=planned(y, 200, rng, truth), by=by)
        runs.append(found.iloc[[2]].assign(true=truth[by].mean()))
    assert_honest(pd.concat(runs), covers=0.92, width=3 / (200 * share + 10) ** 0.5, error=0.2)


def test_abstentions_that_the_audit_left_out_may_be_anything():
    gaps = np.arange(N) % 10 == 0
    rows = np.flatnonzero(~gaps)
    with pytest.warns(cl.CorruptedLabelsWarning, match="no answers that speak for 400"):
        found = cl.estimate_prevalence(np.where(gaps, np.nan, Y), audit=cl.Audit(rows, TRUTH[rows]))
    bounds = np.mean(TRUTH & ~gaps), np.mean(TRUTH | gaps)
    assert found.loc["all", ["low", "high"]].tolist() == pytest.approx(bounds)


def test_a_perfect_model_may_be_perfect():
    assert cl.evaluate(Y, TRUTH, audit=planned()).loc["accuracy", "high"] == pytest.approx(1)


def test_stopping_early_needs_as_many_more_rows_as_a_plan_of_that_size():
    plan = cl.plan_audit(Y, n=400, random_state=0)
    stopped = plan.with_labels(np.where(np.arange(400) < 100, TRUTH[plan.rows], np.nan))
    more = cl.audit_size(Y, width=0.08, after=stopped)
    audit = planned(n=more, seed=1, after=stopped)
    assert len(audit.rows) == 100 + more
    assert width(cl.estimate_prevalence(Y, audit=audit).loc["all"]) == pytest.approx(0.08, rel=0.15)


@pytest.mark.parametrize("scored", [False, True])
def test_the_size_allows_for_a_rule_that_misses_most_positives(scored):
    rng = np.random.default_rng(0)
    truth = rng.random(20_000) < 0.2
    y = np.where(truth, rng.random(20_000) < 0.3, rng.random(20_000) < 0.005)
    how = {"scores": rng.normal(2 * y) if scored else None}  # which has learnt only the rule
    audit = planned(y, cl.audit_size(y, width=0.08, **how), 0, truth, **how)
    assert 0.05 < width(cl.estimate_prevalence(y, audit=audit).loc["all"]) < 0.12


@pytest.mark.slow
def test_average_precision_is_covered_when_few_answers_lie_among_the_top_scores():
    rng, runs = np.random.default_rng(0), []
    for _ in range(300):
        truth = rng.random(500) < 0.3
        reading, scores = rng.normal(2 * truth), rng.normal(2 * truth)
        audit = planned(reading > 1.75, 40, rng, truth, scores=reading)
        found = cl.evaluate(reading > 1.75, scores > 1, scores=scores, audit=audit)
        true = average_precision_score(truth, scores)
        runs.append(found.loc[["average_precision"]].assign(true=true))
    assert_honest(pd.concat(runs), covers=0.94, width=0.55, error=0.09)
