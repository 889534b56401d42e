"""Audits without scores, aimed at levels, in rounds and by whole groups."""

import numpy as np
import pandas as pd
import pytest

import corruptlabels as cl

N = 2000
RNG = np.random.default_rng(0)
TALK = np.arange(N) // 10
TRUTH = RNG.random(N) < 0.6
VOTES = TRUTH[:, None] ^ (RNG.random((N, 3)) < 0.15)
Y = VOTES[:, 0]


def answered(plan, truth=TRUTH):
    return plan.with_labels(truth[plan.rows])


def width(found):
    return found["high"] - found["low"]


def test_a_plan_for_a_panel_serves_each_judge_and_no_other_rows():
    audit = answered(cl.plan_audit(VOTES, n=300, random_state=0))
    for judge in VOTES.T:
        low, high = cl.estimate_noise(judge, audit=audit).interval("rho_pos")
        assert 0.05 < low < 0.15 < high < 0.3
    one = answered(cl.plan_audit(Y, n=100, random_state=0))
    assert width(cl.estimate_prevalence(VOTES, audit=one)).item() < 0.13
    with pytest.raises(ValueError, match="not what this audit was planned for"):
        cl.estimate_prevalence(VOTES[::-1], audit=audit)


def test_small_levels_get_their_share_even_in_a_later_round():
    by = np.repeat(["big", "middle", "small"], [1600, 300, 100])
    aimed = cl.plan_audit(Y, n=120, by=by, random_state=0)
    first = answered(cl.plan_audit(Y, n=40, random_state=0))
    topped_up = answered(cl.plan_audit(Y, n=80, by=by, after=first, random_state=0))
    for rows in (aimed.rows, topped_up.rows):
        counts = pd.Series(by[rows]).value_counts()  # random rows would give 96, 18 and 6
        assert counts["big"] == pytest.approx(64, abs=2) and counts.min() >= 24


@pytest.mark.parametrize("groups", [None, TALK], ids=["rows", "groups"])
def test_rounds_never_repeat_a_row_and_end_in_a_census(groups):
    audit = None
    for seed, n in enumerate([100, 400, 5000]):
        audit = answered(cl.plan_audit(Y, n=n, after=audit, groups=groups, random_state=seed))
        assert len(set(audit.rows)) == len(audit.rows) == [100, 500, N][seed]
    assert cl.estimate_prevalence(Y, audit=audit).iloc[0, 1:].tolist() == pytest.approx(
        [TRUTH.mean()] * 3
    )
    assert cl.audit_size(Y, width=0.001, after=audit) == 0


@pytest.mark.slow
def test_two_rounds_give_each_row_the_chance_that_its_weight_undoes():
    y, by, weights = Y[:60], np.arange(60) < 12, []
    for seed in range(600):
        first = answered(cl.plan_audit(y, n=20, random_state=seed), y)
        audit = answered(cl.plan_audit(y, n=12, by=by, after=first, random_state=seed + 1000), y)
        drawn = np.isin(np.arange(60), audit.rows)
        weights.append(drawn / pd.Series(drawn).groupby(audit.strata).transform("mean"))
    np.testing.assert_allclose(np.mean(weights, axis=0), 1, atol=0.16)  # 3.5 standard errors


def test_a_round_may_follow_a_column_of_answers_and_skips_what_was_skipped():
    rows = RNG.choice(N, 50, replace=False)
    first = cl.Audit(rows, [None, *TRUTH[rows[1:]]])
    plan = cl.plan_audit(Y, n=N, after=first)
    assert len(plan.rows) == N - 50 and answered(plan).unanswered == 1
    column = pd.Series(TRUTH[rows] * 1.0, rows).reindex(range(N))
    assert len(answered(cl.plan_audit(Y, n=30, after=column)).rows) == 80


def test_the_last_sheet_gives_every_round(tmp_path):
    y, truth = (pd.Series(np.where(each, "ok", "bad")) for each in (Y, TRUTH))
    how, audit = {"pos_label": "bad", "groups": TALK, "n": 50}, None
    for k in range(2):
        plan = cl.plan_audit(y, after=audit, random_state=k, **how)
        plan.to_csv(path := tmp_path / f"{k}.csv", pd.DataFrame({"row": range(N)}))
        sheet = pd.read_csv(path)
        sheet.assign(**{sheet.columns[0]: truth[sheet["row"]].to_numpy()}).to_csv(path, index=False)
        audit = cl.read_audit(path)
    assert len(audit.rows) == 100 and audit.labels.tolist() == truth[audit.rows].tolist()
    np.testing.assert_array_equal(audit.groups, TALK)
    by_booleans = plan.with_labels(~TRUTH[plan.rows])
    assert by_booleans.labels.tolist() == audit.labels.tolist()


@pytest.mark.parametrize(
    "how", [{}, {"by": TALK % 2}, {"groups": TALK}], ids=lambda how: str([*how])
)
def test_the_size_learns_from_the_answers(how):
    first = answered(cl.plan_audit(Y, n=200, random_state=0, **how))
    now = width(cl.estimate_prevalence(Y, audit=first, **how)).max()
    assert cl.audit_size(Y, width=now + 1e-6, after=first, **how) == 0
    more = cl.audit_size(Y, width=now / 2, after=first, **how)
    audit = answered(cl.plan_audit(Y, n=more, after=first, random_state=1, **how))
    assert 0.35 < width(cl.estimate_prevalence(Y, audit=audit, **how)).max() / now < 0.6


def test_the_size_learns_for_a_metric_too():
    how = {"y_pred": VOTES[:, 1], "scores": VOTES.mean(axis=1) + np.arange(N) % 7}
    first = answered(cl.plan_audit(Y, n=100, random_state=0, **how))
    more = cl.audit_size(Y, width=0.06, metric="f1", after=first, **how)
    audit = answered(cl.plan_audit(Y, n=more, after=first, random_state=1, **how))
    assert 0.045 < width(cl.evaluate(Y, audit=audit, **how))["f1"] < 0.075


def test_groups_of_copies_are_worth_one_row_each():
    y, truth = Y.repeat(10), TRUTH.repeat(10)
    rows = np.random.default_rng(1).choice(N, 300, replace=False)
    single = cl.evaluate(Y, VOTES[:, 1], audit=cl.Audit(rows, TRUTH[rows]))
    groups = np.arange(10 * N) // 10
    copied = np.flatnonzero(np.isin(groups, rows))
    audit = cl.Audit(copied, truth[copied], groups=groups)
    grouped = cl.evaluate(y, VOTES[:, 1].repeat(10), audit=audit)
    np.testing.assert_allclose(grouped["estimate"], single["estimate"], atol=0.002)
    np.testing.assert_allclose(width(grouped), width(single), rtol=0.12)


def test_groups_in_the_call_are_the_clusters_of_an_audit_that_states_none():
    plan = cl.plan_audit(Y, n=200, groups=TALK, random_state=0)
    assert (np.bincount(TALK[plan.rows]) % 10 == 0).all()
    bare = cl.Audit(plan.rows, TRUTH[plan.rows])
    stated = cl.Audit(plan.rows, TRUTH[plan.rows], groups=TALK)
    rows = np.random.default_rng(1).choice(N, 200, replace=False)
    single = cl.Audit(rows, TRUTH[rows])

    def width(audit, groups):
        found = cl.estimate_prevalence(Y, audit=audit, groups=groups).loc["all"]
        return found["high"] - found["low"]

    assert width(bare, TALK) == pytest.approx(width(stated, TALK), rel=0.2)
    assert width(bare, TALK) > 1.3 * width(bare, None)
    assert width(single, TALK) == pytest.approx(width(single, None), rel=0.25)


def test_a_round_of_groups_cannot_follow_one_of_rows():
    first = answered(cl.plan_audit(Y, n=50, random_state=0))
    with pytest.raises(ValueError, match="not drawn by these whole groups"):
        cl.plan_audit(Y, after=first, groups=TALK)


def test_groups_too_large_for_the_budget_are_refused():
    with pytest.raises(ValueError, match="two whole groups, so n must be at least 1000"):
        cl.plan_audit(Y, n=50, groups=np.arange(N) % 4)


def test_a_round_for_one_judge_still_serves_the_rest_of_the_panel():
    first = answered(cl.plan_audit(VOTES, n=100, random_state=0))
    audit = answered(cl.plan_audit(Y, n=200, after=first, random_state=1))
    assert cl.estimate_noise(VOTES[:, 2], audit=audit).rho_pos == pytest.approx(0.15, abs=0.08)


def test_scores_that_are_all_missing_are_refused():
    with pytest.raises(ValueError, match="2000 NaN"):
        cl.plan_audit(Y, np.full(N, np.nan))
