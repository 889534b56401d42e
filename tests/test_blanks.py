"""Rows that the checker skipped widen the intervals, and rows that were never reached do not."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import corruptlabels as cl

N = 2000
RNG = np.random.default_rng(0)
TRUTH = RNG.random(N) < 0.4
Y = TRUTH ^ (RNG.random(N) < 0.15)
A, B = 2 * TRUTH + RNG.normal(size=N), 1.5 * TRUTH + RNG.normal(size=N)
LEVEL, HARD = RNG.integers(2, size=N), RNG.random(N) < 0.15


def ends(table, row, prefix=""):
    return table.loc[row, [f"{prefix}low", f"{prefix}high"]].to_numpy(float)


def width(audit):
    return np.ptp(ends(cl.estimate_prevalence(Y, audit=audit), "all"))


def recall_at_the_median(audit):
    curves = cl.corrected_curves(Y, A, audit=audit)
    return ends(curves, abs(curves["threshold"] - np.median(A)).idxmin(), "recall_")


# An interval, the value for some true labels, and the truth of the blanks that raises it most.
QUANTITIES = {
    "share": (lambda k: ends(cl.estimate_prevalence(Y, audit=k), "all"), np.mean, True),
    "levels": (
        lambda k: ends(cl.estimate_prevalence(Y, audit=k, by=LEVEL, baseline=0), 1),
        lambda t: t[LEVEL == 1].mean() - t[LEVEL == 0].mean(),
        LEVEL == 1,
    ),
    "accuracy": (
        lambda k: ends(cl.evaluate(Y, A > 1, audit=k), "accuracy"),
        lambda t: np.mean(t == (A > 1)),
        A > 1,
    ),
    "lead": (
        lambda k: ends(cl.compare_models(Y, A > 1, B > 1, audit=k), "accuracy"),
        lambda t: np.mean(t == (A > 1)) - np.mean(t == (B > 1)),
        A > 1,
    ),
    "auc": (
        lambda k: ends(cl.evaluate(Y, A > 1, scores=A, audit=k), "auc"),
        lambda t: roc_auc_score(t, A),
        A > 1,
    ),
    "curve": (
        recall_at_the_median,
        lambda t: np.mean(A[t] >= np.median(A)),
        np.greater(A, np.median(A)),
    ),
    "rate": (
        lambda k: cl.estimate_noise(Y, audit=k).interval("rho_pos"),
        lambda t: np.mean(~Y[t]),
        ~Y,
    ),
    "group's rate": (
        lambda k: ends(cl.noise_by_group(Y, groups=LEVEL, audit=k), 0, "rho_neg_"),
        lambda t: np.mean(Y[~t & (LEVEL == 0)]),
        ~Y,
    ),
}


@pytest.mark.parametrize("name", QUANTITIES)
def test_a_census_with_blanks_gives_the_worst_cases_and_little_more(name):
    interval, value, raises = QUANTITIES[name]
    low, high = interval(cl.Audit(np.arange(N), np.where(HARD, np.nan, TRUTH)))
    least, most = (value(np.where(HARD, k, TRUTH)) for k in (np.logical_not(raises), raises))
    assert least - 0.05 < low < least + 0.003 and most - 0.003 < high < most + 0.05


@pytest.mark.slow
def test_accuracy_is_covered_when_the_models_mistakes_are_the_hard_rows():
    answers, found = np.where((A > 1) != TRUTH, np.nan, TRUTH), []
    for seed in range(200):
        plan = cl.plan_audit(Y, n=200, random_state=seed)
        found.append(QUANTITIES["accuracy"][0](plan.with_labels(answers[plan.rows])))
    low, high = np.transpose(found)
    accuracy = np.mean((A > 1) == TRUTH)
    assert np.mean((low <= accuracy) & (accuracy <= high)) >= 0.92 and np.mean(high - low) < 0.25


def test_blanks_leave_the_estimate_as_it_was():
    rows = np.arange(300)
    kept, dropped = (
        cl.estimate_prevalence(Y, by=LEVEL, audit=cl.Audit(k, np.where(HARD, np.nan, TRUTH)[k]))
        for k in (rows, rows[~HARD[rows]])
    )
    np.testing.assert_allclose(kept["estimate"], dropped["estimate"])


def through_a_sheet(plan, answers, path):
    plan.to_csv(path, pd.DataFrame({"row": np.arange(N)}))
    sheet = pd.read_csv(path)
    sheet[sheet.columns[0]] = answers
    sheet.to_csv(path, index=False)
    return cl.read_audit(path)


def test_stopping_early_in_every_round_leaves_no_blanks(tmp_path):
    audit = None
    for k in range(3):
        plan = cl.plan_audit(Y, n=100, after=audit, random_state=k)
        answers = np.where(np.arange(100) < 60, TRUTH[plan.rows], np.nan)
        audit = through_a_sheet(plan, answers, tmp_path / f"{k}.csv")
    known = ~pd.isna(audit.labels)
    assert (len(audit.rows), audit.unanswered) == (220, 40)  # unreached rows go back in the pool
    assert width(audit) == width(
        cl.Audit(audit.rows[known], audit.labels[known], strata=audit.strata)
    )


@pytest.mark.parametrize("by_hand", [False, True])
def test_the_blanks_of_one_round_still_count_after_the_next(by_hand):
    first = cl.plan_audit(Y, n=100, random_state=0)
    answers = np.where(np.arange(100) < 20, np.nan, TRUTH[first.rows])
    audit = cl.Audit(first.rows[::-1], answers[::-1]) if by_hand else first.with_labels(answers)
    second = cl.plan_audit(Y, n=100, after=audit, random_state=1)
    found = cl.estimate_prevalence(Y, audit=second.with_labels(TRUTH[second.rows]))
    assert "the 20 left blank" in found.attrs["assumes"][0]


def test_the_size_allows_for_blanks():
    answers = np.where(HARD, np.nan, TRUTH)
    first = cl.plan_audit(Y, n=100, random_state=0)
    audit = first.with_labels(answers[first.rows])
    with pytest.raises(ValueError, match="left blank add"):
        cl.audit_size(Y, width=0.05, after=audit)
    more = cl.plan_audit(
        Y, n=cl.audit_size(Y, width=0.22, after=audit), after=audit, random_state=1
    )
    assert width(more.with_labels(answers[more.rows])) == pytest.approx(0.22, abs=0.05)


def test_a_review_offers_again_only_the_rows_that_were_not_reached(tmp_path):
    answers, looked_at, left = None, set(), set()
    for k in range(4):
        plan = cl.plan_review(Y, A, n=20, verified=answers)
        assert not looked_at & set(plan.rows) and (not k or left & set(plan.rows))
        line = np.arange(20)
        given = np.where((line % 2 == 0) | (line >= 10), np.nan, TRUTH[plan.rows])
        answers = through_a_sheet(plan, given, tmp_path / f"{k}.csv")
        looked_at, left = looked_at | set(plan.rows[:10]), set(plan.rows[10:])


@pytest.mark.parametrize("decided", [[], [0], [1]], ids=str)
def test_a_review_moves_on_from_a_round_in_which_nothing_could_be_decided(decided):
    answers, offered = None, []
    for k in range(4):
        plan = cl.plan_review(Y, A, n=2, verified=answers)
        answers = plan.with_labels(TRUTH[plan.rows] if k in decided else [None, None])
        offered += plan.rows.tolist()
    assert len(set(offered)) == 8


@pytest.mark.parametrize("unseen", [1, 3, 30])
@pytest.mark.parametrize("label", [False, True])
def test_a_level_that_is_nearly_all_audited_and_all_alike_is_still_not_known(label, unseen):
    y, by = np.r_[np.full(300, label), TRUTH[:300]], np.repeat(["alike", "rest"], 300)
    rows = np.arange(unseen, 500)
    found = cl.estimate_prevalence(y, by=by, audit=cl.Audit(rows, y[rows], strata=by))
    assert (found["low"] < found["high"]).all()


def test_an_estimate_beyond_what_is_possible_still_has_an_interval():
    """A model that is right on every audited row, in cells too small to split."""
    sizes = [5, 11, 3, 4, 4, 8, 5]
    y, truth = np.repeat([0, 0, 0, 1, 1, 1, 1], sizes), np.repeat([0, 0, 1, 0, 0, 1, 1], sizes)
    audit = np.where(np.repeat([1, 0, 1, 1, 0, 1, 0], sizes), truth, np.nan)
    found = cl.evaluate(y, truth, audit=audit)
    assert (found["low"] < found["high"]).all()
