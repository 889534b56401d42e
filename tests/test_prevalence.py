"""The true share of positives, in all and by level."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score, roc_auc_score

import corruptlabels as cl

N = 3000
RNG = np.random.default_rng(0)
SYSTEM = RNG.choice(["A", "B", "C"], N)
TRUTH = RNG.random(N) < np.where(SYSTEM == "B", 0.7, 0.5)
VOTES = TRUTH[:, None] ^ (RNG.random((N, 3)) < np.where(TRUTH, 0.05, 0.3)[:, None])
VERDICT = VOTES[:, 0]
GAPS = RNG.random(N) < 0.1
KNOWN = cl.Noise("flip", rho_pos=0.05, rho_neg=0.3)


def checked(seed=0, n=150, truth=TRUTH):
    rows = np.random.default_rng([seed, 1]).choice(len(truth), n, replace=False)
    return cl.Audit(rows, truth[rows])


def width(found):
    return found["high"] - found["low"]


def mean_error(y, repeats=60, **how):
    found = [cl.estimate_prevalence(y, audit=checked(k), **how) for k in range(repeats)]
    return abs(pd.concat(found)["estimate"] - TRUTH.mean()).mean()


@pytest.mark.parametrize("y", [VERDICT, VOTES, np.where(GAPS, np.nan, VERDICT)])
def test_a_census_gives_the_weighted_truth(y):
    weight = np.linspace(0.5, 2, N)
    found = cl.estimate_prevalence(y, audit=TRUTH, by=SYSTEM, sample_weight=weight, counts=True)
    true = [weight @ TRUTH, *pd.Series(weight * TRUTH).groupby(SYSTEM).sum()]
    assert list(found) == ["observed", "estimate", "low", "high"]
    assert list(found.index) == ["all", "A", "B", "C"]
    np.testing.assert_allclose(found.iloc[:, 1:], np.repeat(np.c_[true], 3, axis=1))


def test_observed_and_kappa_leave_out_abstentions():
    found = cl.estimate_prevalence(np.where(GAPS, np.nan, VERDICT), audit=TRUTH)
    assert found.loc["all", "observed"] == pytest.approx(VERDICT[~GAPS].mean())
    kappa = cohen_kappa_score(TRUTH[~GAPS], VERDICT[~GAPS])
    estimate, low, high = found.attrs["kappa"]
    assert estimate == pytest.approx(kappa) and kappa - 0.04 < low < kappa < high < kappa + 0.04


def test_a_large_audit_gives_the_two_phase_estimate():
    audit = checked(n=1500)
    rates = pd.Series(audit.labels).groupby(VERDICT[audit.rows]).mean().to_numpy()[VERDICT * 1]
    found = cl.estimate_prevalence(VERDICT, audit=audit).loc["all"]
    assert found["estimate"] == pytest.approx(rates.mean(), abs=0.001)
    spread = np.sqrt(np.mean(rates * (1 - rates)) * (1 / 1500 - 1 / N))
    assert width(found) == pytest.approx(3.92 * spread, rel=0.1)


@pytest.mark.parametrize("side", [True, False])
def test_a_judge_that_always_says_the_same_leaves_the_binomial_interval(side):
    truth = np.arange(100_000) % 10 > 0
    audit = checked(n=100, truth=truth)
    found = cl.estimate_prevalence(np.full(100_000, side), audit=audit).loc["all"]
    exact = binomtest(audit.labels.sum(), 100).proportion_ci()
    assert found["estimate"] == pytest.approx(audit.labels.mean(), abs=0.002)
    np.testing.assert_allclose(found[["low", "high"]], exact, atol=0.012)


@pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")
@pytest.mark.parametrize(
    ("y", "most"),
    [
        (~VERDICT, 1.0),
        (RNG.random(N) < 0.35, 1.08),
        (RNG.random((N, 40)) < 0.35, 1.1),
        (np.c_[RNG.random((N, 10)) < 0.5, TRUTH], 0.4),
    ],
    ids=["contrary", "useless", "forty useless", "one perfect among ten"],
)
@pytest.mark.slow
def test_bad_judges_do_little_harm(y, most):
    alone = np.mean([abs(checked(k).labels.mean() - TRUTH.mean()) for k in range(60)])
    assert mean_error(y) < most * alone


@pytest.mark.parametrize("about", ["the class", "the verdict"])
def test_confidence_narrows_the_interval_on_any_scale(about):
    signal = TRUTH if about == "the class" else VERDICT == TRUTH
    scores = np.where(GAPS, np.nan, np.random.default_rng(1).normal(3 * signal))
    plain, helped, stretched = (
        cl.estimate_prevalence(VERDICT, audit=checked(), scores=each)
        for each in (None, scores, 100 * scores - 7)
    )
    assert width(helped).item() < 0.8 * width(plain).item()
    np.testing.assert_allclose(helped, stretched, atol=1e-6)


def test_the_votes_may_come_in_any_form():
    votes = np.where(GAPS[:, None], np.nan, VOTES)
    expected = cl.estimate_prevalence(votes, audit=checked())
    words = pd.DataFrame(votes, index=np.arange(N)[::-1]).replace({0: "fail", 1: "pass"})
    forms = [
        (votes.tolist(), None),
        (pd.DataFrame(votes).astype({0: "boolean", 1: "Int8"}), None),
        (pl.DataFrame(votes), None),
        (words, "pass"),
        (words.astype("category"), "pass"),
    ]
    for y, label in forms:
        found = cl.estimate_prevalence(y, audit=checked(), pos_label=label)
        np.testing.assert_allclose(found, expected)


def test_levels_add_up_and_keep_their_own_order():
    by = pd.Categorical(SYSTEM, ["C", "unused", "A", "B"])
    found = cl.estimate_prevalence(VOTES, audit=checked(), by=by, counts=True)
    assert list(found.index) == ["all", "C", "A", "B"]
    assert found["estimate"][1:].sum() == pytest.approx(found.loc["all", "estimate"])


def test_a_difference_is_that_of_the_levels():
    levels = cl.estimate_prevalence(VERDICT, audit=checked(), by=SYSTEM)
    leads = cl.estimate_prevalence(VERDICT, audit=checked(), by=SYSTEM, baseline="B")
    np.testing.assert_allclose(leads.iloc[:, :2], (levels - levels.loc["B"]).iloc[[1, 3], :2])
    apart = np.hypot(width(levels)[["A", "C"]], width(levels)["B"])
    np.testing.assert_allclose(width(leads), apart, rtol=0.1)


def test_a_level_without_answers_is_open():
    by = SYSTEM.copy()
    by[np.setdiff1d(np.arange(N), checked().rows)[:30]] = "D"
    found = cl.estimate_prevalence(VERDICT, audit=checked(), by=by)
    assert found.loc["D", ["low", "high"]].tolist() == pytest.approx([0, 1])
    assert width(found)["A"] < 0.25


def test_so_many_answers_for_each_level_are_weighted_as_such():
    small = np.arange(N) < 200
    truth = small | (np.arange(N) % 5 == 0)
    rng = np.random.default_rng(0)
    rows = np.r_[rng.choice(200, 60, False), 200 + rng.choice(N - 200, 60, False)]
    found = cl.estimate_prevalence(
        np.ones(N), audit=cl.Audit(rows, truth[rows], strata=small), by=small
    )
    weighted = (200 + (N - 200) * truth[rows[60:]].mean()) / N
    assert found.loc["all", "estimate"] == pytest.approx(weighted, abs=0.015)


@pytest.mark.slow
def test_a_level_in_which_the_judge_is_nearly_blind_is_covered():
    rng, by, held = np.random.default_rng(0), np.arange(N) % 10, []
    for _ in range(300):
        truth = rng.random(N) < np.where(by == 0, 0.3, 0.03)
        y = truth ^ (rng.random(N) < np.where(truth, np.where(by == 0, 0.9, 0.1), 0.02))
        plan = cl.plan_audit(y, n=200, by=by, random_state=rng)
        found = cl.estimate_prevalence(y, audit=plan.with_labels(truth[plan.rows]), by=by).loc[0]
        held.append([found["low"] <= truth[by == 0].mean() <= found["high"], width(found)])
    covers, mean_width = np.mean(held, axis=0)
    assert covers >= 0.92 and mean_width < 0.45


def test_answers_without_weight_tell_nothing():
    weight = 1.0 - np.isin(np.arange(N), checked().rows)
    with pytest.warns(cl.CorruptedLabelsWarning, match="no answers that speak"):
        found = cl.estimate_prevalence(VERDICT, audit=checked(), sample_weight=weight, by=SYSTEM)
    np.testing.assert_allclose(width(found), 1)


def test_a_judge_may_give_no_confidence():
    some = np.c_[VOTES[:, :2] + np.arange(N)[:, None] % 3, np.full(N, np.nan)]
    assert width(cl.estimate_prevalence(VOTES, audit=checked(), scores=some)).item() < 0.12


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_confidences_find_their_judges_by_name(frame):
    sure = (TRUTH[:, None] == VOTES) + np.random.default_rng(1).normal(size=VOTES.shape)
    votes, scores = (frame(dict(zip("abc", each.T, strict=True))) for each in (VOTES, sure))
    found = cl.estimate_prevalence(votes, audit=checked(), scores=scores[["c", "a", "b"]])
    np.testing.assert_allclose(found, cl.estimate_prevalence(VOTES, audit=checked(), scores=sure))


def test_known_rates_give_rogan_and_gladen():
    found = cl.estimate_prevalence(VERDICT, noise=KNOWN, by=SYSTEM)
    np.testing.assert_allclose(found["estimate"], (found["observed"] - 0.3) / 0.65)
    assert "favours one" in found.attrs["cautions"][0] and "kappa" not in found.attrs
    wider = cl.estimate_prevalence(VERDICT, noise=KNOWN, population=True).loc["all"]
    exact = np.array(binomtest(VERDICT.sum(), N).proportion_ci())
    np.testing.assert_allclose(wider[["low", "high"]], (exact - 0.3) / 0.65, atol=0.003)


@pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")
@pytest.mark.parametrize("weigh", [lambda n: None, lambda n: n / 7, cl.Frequencies])
def test_rates_from_scores_rest_on_the_judged_rows(weigh):
    scores, n = np.random.default_rng(1).normal(4 * TRUTH), 1 + np.arange(N) % 3
    y = np.where(GAPS, None, np.where(VERDICT, "pass", "fail"))
    how = {"noise": "flip", "pos_label": "pass"}
    found = cl.estimate_prevalence(y, scores=scores, sample_weight=weigh(n), **how)
    judged = {"scores": scores[~GAPS], "sample_weight": weigh(n[~GAPS])}
    alone = cl.estimate_prevalence(y[~GAPS], **judged, **how)
    assert found.loc["all", "estimate"] == pytest.approx(alone.loc["all", "estimate"])
    assert abs(found.loc["all", "estimate"] - TRUTH.mean()) < 0.05


def test_several_judges_with_a_gap_grade_a_score():
    scores = np.random.default_rng(1).normal(2 * TRUTH)
    votes = np.where(GAPS[:, None], np.nan, VOTES)
    auc = cl.evaluate(votes, scores > 1, scores=scores, audit=checked(n=400)).loc["auc"]
    assert auc["low"] < roc_auc_score(TRUTH, scores) < auc["high"]
    assert auc["observed"] == pytest.approx(roc_auc_score(VOTES[~GAPS].sum(1) > 1, scores[~GAPS]))


def test_rates_leave_abstentions_open():
    perfect = cl.Noise("flip", rho_pos=0.0, rho_neg=0.0)
    found = cl.estimate_prevalence(np.where(GAPS, np.nan, TRUTH), noise=perfect).loc["all"]
    bounds = [np.mean(TRUTH & ~GAPS), np.mean(TRUTH | GAPS)]
    assert found[["estimate", "low", "high"]].tolist() == pytest.approx(
        [TRUTH[~GAPS].mean(), *bounds]
    )


@pytest.mark.parametrize("source", ["scores", "audit"])
def test_hidden_positives_are_counted(factory, source):
    labelled = cl.flip_labels(factory.y, rho_pos=0.6, rho_neg=0.0, random_state=0) == 1
    y, hidden = np.where(labelled, 1, np.nan), factory.y.sum() - labelled.sum()
    audit = checked(n=600, truth=factory.y) if source == "audit" else None
    noise = "pu" if audit else cl.estimate_noise(y, factory.scores, noise="pu", assume_random=True)
    found = cl.estimate_prevalence(y, scores=factory.scores, noise=noise, audit=audit, counts=True)
    low, high = found.loc["all", ["hidden_low", "hidden_high"]]
    assert 0.7 * hidden < low < hidden < high < 1.3 * hidden
    assert found.loc["all", "observed"] == labelled.sum()


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({"audit": None}, "verdicts alone cannot tell"),
        ({"audit": None, "noise": "flip"}, "scores or audit="),
        ({"audit": None, "noise": KNOWN, "y": VOTES}, "describe one judge"),
        ({"noise": KNOWN}, "not both"),
        ({"noise": "mutual"}, "cannot reveal"),
        ({"y": np.full(N, np.nan)}, "no verdicts"),
        ({"y": np.zeros((N, 201))}, "201 columns"),
        ({"y": np.c_[VERDICT, 2 * VERDICT]}, "from 0 to 2.*make it missing"),
        ({"by": np.zeros(N), "baseline": 0}, "nothing to compare"),
        ({"by": np.arange(N)}, "3,000 groups"),
        ({"by": np.where(GAPS, None, SYSTEM)}, "missing values"),
        ({"by": np.where(GAPS, "all", SYSTEM)}, "named 'all'"),
        ({"by": SYSTEM[1:]}, "lengths differ"),
        ({"by": SYSTEM, "baseline": "Z"}, "not a group"),
        ({"counts": True, "population": True}, "counts these rows"),
        ({"scores": np.full(N, np.inf)}, "infinite"),
        ({"level": 95}, "between 0 and 1"),
    ],
)
def test_bad_calls_name_their_cause(how, message):
    with pytest.raises(ValueError, match=message):
        cl.estimate_prevalence(**{"y": VERDICT, "audit": checked()} | how)


def test_the_plot_shows_the_table_and_keeps_names_as_text():
    by = np.where(SYSTEM == "A", r"$\bad$", SYSTEM)
    found = cl.estimate_prevalence(VERDICT, audit=checked(), by=by)
    ax = cl.plot_prevalence(found)
    ax.figure.canvas.draw()
    assert [label.get_text() for label in ax.get_yticklabels()] == list(found.index)
    drawn = np.array([line.get_xdata() for line in ax.lines]).T
    np.testing.assert_allclose(drawn, found[["estimate", "observed"]])
    plt.close(ax.figure)
