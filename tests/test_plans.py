"""A plan is never much worse than random rows, and it heeds the weights."""

import numpy as np
import pandas as pd
import pytest

import corruptlabels as cl

pytestmark = pytest.mark.filterwarnings("ignore:The audit's answers look")

N = 6000
RNG = np.random.default_rng(0)
QUALITY, OTHER = RNG.normal(size=(2, N))
TRUTH, SEEN = QUALITY > -0.4, QUALITY + RNG.normal(0, 0.6, N)
JUDGES = {
    "harsh": (SEEN > 1.5, SEEN),
    "harsh, without scores": (SEEN > 1.5, None),
    "lenient": (SEEN > -2.2, SEEN),
    "useless": (OTHER > 1.3, OTHER),
    "reversed": (SEEN < -1.3, -SEEN),
    "confidently wrong": ((SEEN > -0.4) & (OTHER < 0.8), np.where(OTHER < 0.8, SEEN, OTHER - 20)),
}
AIMS = {
    "the prior": {},
    "levels": {"by": np.digitize(np.arange(N), [100, 300, 900])},
    "a model": {"y_pred": SEEN + OTHER > 2},
    "weights": {"sample_weight": RNG.lognormal(0, 1.5, N)},
}


def answered(plan, truth=TRUTH):
    return plan.with_labels(truth[plan.rows])


def chance_in(audit, rows=N):
    """Give each row's chance of being drawn: the share of its stratum that was."""
    drawn = pd.Series(np.isin(np.arange(rows), audit.rows))
    return drawn.groupby(audit.strata).transform("mean").to_numpy()


def variance(strata, chance, values):
    """Give the textbook variance of a stratified estimate of a total."""
    return np.sum((1 / chance - 1) * pd.Series(values).groupby(strata).transform("var").fillna(0))


@pytest.mark.parametrize("rounds", [[300], [100, 200]], ids=["at once", "in rounds"])
@pytest.mark.parametrize("aim", AIMS.values(), ids=AIMS)
@pytest.mark.parametrize("judge", JUDGES.values(), ids=JUDGES)
def test_the_variance_is_at_most_that_of_two_thirds_as_many_random_rows(judge, aim, rounds):
    audit = None
    for n in rounds:
        audit = answered(cl.plan_audit(*judge, n=n, after=audit, random_state=n, **aim))
    chance, values = chance_in(audit), TRUTH * aim.get("sample_weight", 1.0)
    assert np.all(chance + 1 / np.bincount(audit.strata)[audit.strata] >= 200 / N)  # for rounding
    fewer_at_random = variance(audit.strata, np.full(N, 200 / N), values)
    assert variance(audit.strata, chance, values) < 1.03 * fewer_at_random


@pytest.mark.slow
@pytest.mark.parametrize("judge", JUDGES.values(), ids=JUDGES)
def test_the_interval_is_not_much_wider_than_that_of_random_rows(judge):
    (y, scores), rng, found = judge, np.random.default_rng(1), []
    for _ in range(60):
        rows = rng.choice(N, 300, replace=False)
        planned = answered(cl.plan_audit(y, scores, n=300, random_state=rng))
        for audit in (planned, cl.Audit(rows, TRUTH[rows])):
            found.append(cl.estimate_prevalence(y, scores=scores, audit=audit).loc["all"])
    planned, random = pd.DataFrame(found[::2]), pd.DataFrame(found[1::2])
    assert (planned["high"] - planned["low"]).mean() < 1.3 * (random["high"] - random["low"]).mean()
    assert np.mean((planned["low"] <= TRUTH.mean()) & (TRUTH.mean() <= planned["high"])) > 0.87


@pytest.mark.parametrize("groups", [None, np.arange(N) // 5], ids=["rows", "groups"])
def test_the_even_share_skips_rows_without_weight(groups):
    weight = np.arange(N) < 600
    plan = cl.plan_audit(SEEN > 0, n=200, groups=groups, sample_weight=weight * 1.0, random_state=0)
    assert np.sum(~weight[plan.rows]) <= 10  # the two that every stratum gets


def test_the_even_share_skips_the_labelled_rows_of_pu_data():
    labelled = TRUTH & (OTHER > 0)
    plan = cl.plan_audit(labelled, SEEN, n=300, noise="pu", random_state=0)
    assert labelled[plan.rows].sum() <= 2


QUESTION, SYSTEM = np.arange(N) // 3, np.arange(N) % 3
TASK = np.digitize(QUESTION, [30, 90, 300])
WEIGHT = 1 / np.bincount(TASK)[TASK]  # so that the four tasks count equally


@pytest.mark.parametrize("by", [None, SYSTEM], ids=["in all", "by system"])
@pytest.mark.parametrize("n", [90, 600])
def test_a_plan_by_groups_goes_to_the_heavy_ones(n, by):
    how = {"n": n, "by": by, "groups": QUESTION, "random_state": 0}
    audit = answered(cl.plan_audit(SEEN > 0, sample_weight=WEIGHT, **how))
    assert set(np.bincount(QUESTION[audit.rows])) == {0, 3} and len(audit.rows) == n
    planned = variance(audit.strata, chance_in(audit), TRUTH * WEIGHT)
    assert planned < 0.4 * variance(TASK, np.full(N, n / N), TRUTH * WEIGHT)


@pytest.mark.slow
@pytest.mark.parametrize(
    "weight", [WEIGHT, RNG.lognormal(0, 1.5, N)[QUESTION]], ids=["tasks", "lognormal"]
)
def test_a_small_plan_by_weighted_groups_covers(weight):
    truth, y = QUALITY[QUESTION] + OTHER / 2 > 0, SEEN[QUESTION] + OTHER / 2 > 0.5
    true, how, held = np.average(truth, weights=weight), {"sample_weight": weight}, []
    for seed in range(200):
        plan = cl.plan_audit(y, n=90, groups=QUESTION, random_state=seed, **how)
        found = cl.estimate_prevalence(y, audit=answered(plan, truth), **how).loc["all"]
        held.append(found["low"] <= true <= found["high"])
    assert np.mean(held) >= 0.92
