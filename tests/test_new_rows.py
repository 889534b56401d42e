"""Grades and comparisons allow for the sampling of the rows, and groups cost what they share."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.special import ndtr
from scipy.stats import binom
from sklearn.metrics import average_precision_score, roc_auc_score

import corruptlabels as cl

pytestmark = pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")
KNOWN = cl.Noise("flip", rho_pos=0.1, rho_neg=0.1)


def uniform(groups, shared, rng):
    """Uniform numbers, with a part `shared` of the variance behind them common to a group."""
    common, own = rng.normal(size=groups.max() + 1)[groups], rng.normal(size=len(groups))
    return ndtr(np.sqrt(shared) * common + np.sqrt(1 - shared) * own)


def world(rows, size=1, truth_shared=0.0, errors_shared=0.0, seed=0):
    rng, groups = np.random.default_rng(seed), np.arange(rows) // size
    truth = uniform(groups, truth_shared, rng) < 0.3
    return truth, truth ^ (uniform(groups, errors_shared, rng) < 0.1), groups


def mid_p(ones, rows, tail):
    return brentq(lambda p: binom.sf(ones, rows, p) + binom.pmf(ones, rows, p) / 2 - tail, 0, 1)


def ends(row):
    return row[["low", "high"]].tolist()


def width(row):
    return row["high"] - row["low"]


@pytest.mark.parametrize("rows", [60, 600, 60_000])
@pytest.mark.parametrize("how", ["a gold set", "no noise"])
def test_a_share_gets_the_mid_p_interval(rows, how):
    truth, called, _ = world(rows)
    clean = cl.Noise("flip", rho_pos=0.0, rho_neg=0.0)
    source = {"audit": truth} if how == "a gold set" else {"noise": clean}
    found = cl.evaluate(truth, called, **source)
    right = {"accuracy": called == truth, "recall": called[truth], "precision": truth[called]}
    for name, each in right.items():
        low, high = (mid_p(each.sum(), len(each), tail) for tail in (0.025, 0.975))
        assert ends(found.loc[name]) == pytest.approx([low, high], abs=(high - low) / 8)


def test_a_gold_set_without_an_error_or_a_disagreement_leaves_room_for_some():
    """By the rule of three, what 100 rows never showed may happen in 3% of new ones."""
    truth, called, _ = world(100)
    scores = truth + np.linspace(0, 0.5, 100)
    perfect = cl.evaluate(truth, truth, scores=scores, audit=truth)
    assert 0.94 < perfect.loc["accuracy", "low"] < 0.971 and perfect.loc["accuracy", "high"] == 1
    assert 0.9 < perfect.loc["auc", "low"] < 0.995 and perfect.loc["kappa", "low"] < 0.95
    lead = cl.compare_models(truth, called, called, audit=truth).loc["accuracy"]
    assert -0.06 < lead["low"] < -0.029 and 0.029 < lead["high"] < 0.06
    votes = pd.DataFrame({"careful": truth * 1, "other": called * 1})
    assert 0.94 < cl.combine_labels(votes, audit=truth).labellers["accuracy_low"]["careful"] < 0.975


def test_a_difference_on_a_gold_set_is_paired():
    truth, a, _ = world(4000)
    b = a ^ (np.arange(4000) % 20 == 0)
    error = np.std(1.0 * (a == truth) - (b == truth)) / np.sqrt(4000)
    lead = cl.compare_models(a, a, b, audit=truth).loc["accuracy"]
    assert width(lead) == pytest.approx(2 * 1.96 * error, rel=0.08)


@pytest.mark.parametrize("source", ["audit", "noise"])
def test_systems_on_the_same_questions_are_paired(source):
    truth, y, question = world(4000, 2, truth_shared=0.95)
    seen, gap, how = (truth, 1, truth) if source == "audit" else (y, 0.8, KNOWN)
    call = {"by": np.arange(4000) % 2, "groups": question, "baseline": 0, source: how}
    error = np.std(1.0 * seen[1::2] - seen[::2]) / np.sqrt(2000) / gap
    found = cl.estimate_prevalence(y, **call).iloc[0]
    assert width(found) == pytest.approx(2 * 1.96 * error, rel=0.1)


def test_ranking_metrics_on_a_gold_set_vary_as_a_bootstrap_of_the_rows_does():
    truth, _, _ = world(500)
    rng = np.random.default_rng(1)
    scores = rng.normal(1.5 * truth)
    found = cl.evaluate(truth, scores > 0, scores=scores, audit=truth)
    for name, metric in {
        "auc": roc_auc_score,
        "average_precision": average_precision_score,
    }.items():
        values = [metric(truth[k], scores[k]) for k in rng.integers(500, size=(300, 500))]
        assert ends(found.loc[name]) == pytest.approx(np.quantile(values, [0.025, 0.975]), abs=0.02)


def test_only_counts_are_about_these_rows():
    truth, y, _ = world(400)
    by = np.arange(400) % 2
    assert (width(cl.estimate_prevalence(y, audit=truth, by=by)) == 0).all()
    assert (width(cl.corrected_confusion_matrix(y, y, audit=truth)) < 1e-9).all()
    for call, how in ((cl.estimate_prevalence, {"baseline": 0}), (cl.leaderboard, {})):
        assert (width(call(y, audit=truth, by=by, **how)) > 0.1).all()
        assert (width(call(y, audit=truth, by=by, population=False, **how)) < 1e-9).all()
    curves = cl.corrected_curves(y, np.arange(400.0), audit=truth)
    assert (curves["recall_high"] - curves["recall_low"]).iloc[128] > 0.15


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_the_scale_of_the_weights_does_not_matter(scale):
    truth, y, groups = world(1000, 5, 0.5, 0.5)
    weight = np.random.default_rng(0).lognormal(size=1000)
    for source in ({"noise": KNOWN}, {"audit": cl.Audit(np.arange(1000), truth, groups=groups)}):
        found = (
            cl.estimate_prevalence(y, groups=groups, population=True, sample_weight=k, **source)
            for k in (weight, scale * weight)
        )
        np.testing.assert_allclose(*found, atol=0.003)


def sources(truth, groups, seed):
    """The rates, an audit of a third of the groups, and one of single rows."""
    rng, count = np.random.default_rng(seed), groups.max() + 1
    whole = np.flatnonzero(np.isin(groups, rng.choice(count, count // 3, replace=False)))
    single = rng.choice(len(truth), 150, replace=False)
    audits = (cl.Audit(rows, truth[rows], groups=groups) for rows in (whole, single))
    return [{"noise": KNOWN}, *({"audit": audit} for audit in audits)]


@pytest.mark.parametrize("population", [False, True])
def test_groups_that_share_nothing_cost_little(population):
    ratios = []
    for seed in range(5):
        truth, y, groups = world(3000, 50, seed=seed)
        for source in sources(truth, groups, seed):
            grouped = cl.estimate_prevalence(y, groups=groups, population=population, **source)
            plain = {
                k: cl.Audit(v.rows, v.labels, strata=y) if k == "audit" else v
                for k, v in source.items()
            }
            alone = cl.estimate_prevalence(y, population=population, **plain)
            ratios.append(width(grouped.iloc[0]) / width(alone.iloc[0]))
    assert np.reshape(ratios, (5, 3)).mean(axis=0).max() < 1.7


@pytest.mark.slow
@pytest.mark.parametrize("shared", [(1.0, 0.0), (0.0, 1.0), (0.5, 0.5)])
def test_a_few_groups_that_share_their_truth_or_errors_are_covered(shared):
    covers = []
    for seed in range(100):
        truth, y, groups = world(600, 50, *shared, seed=seed)
        for source in sources(truth, groups, seed):
            for population, true in ((False, truth.mean()), (True, 0.3)):
                found = cl.estimate_prevalence(y, groups=groups, population=population, **source)
                covers.append(found["low"].iloc[0] <= true <= found["high"].iloc[0])
    assert np.reshape(covers, (100, 6)).mean(axis=0).min() >= 0.9


def test_a_seldom_audited_labeller_with_harder_rows_is_not_flattered():
    """Three people share their mistakes on a few hard rows, which nobody else saw."""
    rng = np.random.default_rng(0)
    truth = rng.random(3000) < 0.5
    hard = rng.random(3000) < 0.03
    easy_votes = np.where(hard[:, None], np.nan, truth[:, None] ^ (rng.random((3000, 3)) < 0.05))
    misled = (truth ^ (rng.random(3000) < 0.4))[:, None] ^ (rng.random((3000, 3)) < 0.05)
    votes = pd.DataFrame(np.hstack([easy_votes, np.where(hard[:, None], misled, np.nan)]))
    rows = rng.choice(3000, 100, replace=False)
    found = cl.combine_labels(votes, audit=cl.Audit(rows, truth[rows]), random_state=0).labellers
    assert (found["accuracy_low"][3:] < 0.59).all() and (found["accuracy_low"][:3] > 0.8).all()


@pytest.mark.parametrize("seed", range(4))
def test_draws_for_weighted_groups_are_rates_and_can_be_saved(seed):
    truth, y, groups = world(400, size=4, seed=seed)
    rng = np.random.default_rng([seed, 1])
    drawn = np.flatnonzero(np.isin(groups, rng.choice(100, 25, replace=False)))
    audit = cl.Audit(drawn, truth[drawn], groups=groups)
    found = cl.estimate_noise(y, audit=audit, sample_weight=rng.gamma(2, size=400))
    reopened = cl.NoiseEstimate.from_json(found.to_json())  # which refuses a rate outside [0, 1]
    assert reopened.interval("alpha") == pytest.approx(found.interval("alpha"))


@pytest.mark.parametrize("heavier", [True, False])
@pytest.mark.parametrize("grouped", [False, True])
def test_weights_that_go_with_the_truth_give_the_width_of_a_weighted_mean(heavier, grouped):
    """The heavier class's error rate is a ratio, whose variance the delta method gives."""
    truth, y, groups = world(20_000, size=2)
    heavy = truth == heavier
    weight = np.random.default_rng(1).lognormal(size=len(y)) * np.where(heavy, 5, 1)
    audit = cl.Audit(np.arange(len(y)), truth, groups=groups if grouped else None)
    found = cl.estimate_noise(y, audit=audit, sample_weight=weight)
    wrong, weight = (y != truth)[heavy], weight[heavy]
    error = np.linalg.norm(weight * (wrong - np.average(wrong, weights=weight))) / weight.sum()
    low, high = found.interval("rho_pos" if heavier else "rho_neg")
    assert 0.95 < (high - low) / (2 * 1.96 * error) < 1.2


@pytest.mark.parametrize("how", ["a gold set", "no noise"])
def test_a_false_positive_that_never_came_up_weighs_as_the_other_negatives_do(how):
    """One negative in 100 was kept. If two should pass, then none does in 14% of samples."""
    truth = np.arange(2000) < 1000
    source = {"audit": truth} if how == "a gold set" else {"noise": cl.Noise("pu", rho_pos=0.0)}
    source["sample_weight"] = np.where(truth, 1, 100)
    precision = cl.evaluate(truth, truth, **source).loc["precision"]
    assert 0.7 < precision["low"] < 1000 / 1200
    point = cl.corrected_curves(truth, 1.0 * truth, **source).set_index("threshold").loc[1]
    assert point["precision_low"] == pytest.approx(precision["low"], abs=0.03)
    assert (
        cl.estimate_noise(truth, audit=truth, sample_weight=source["sample_weight"]).interval(
            "alpha"
        )[1]
        < 0.01
    )
