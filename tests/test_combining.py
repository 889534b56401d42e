"""`combine_labels` finds the truth and the labellers' rates, or says that it cannot."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression

import corruptlabels as cl

RHO_POS, RHO_NEG = np.array([0.1, 0.2, 0.3, 0.35]), np.array([0.15, 0.3, 0.1, 0.25])
CAUTION = cl.CorruptedLabelsWarning


def people(rows=2000, seed=0, rho_pos=RHO_POS, rho_neg=RHO_NEG):
    rng = np.random.default_rng(seed)
    truth = rng.random(rows) < 0.3
    says_yes = np.where(truth[:, None], 1 - rho_pos, rho_neg)
    return truth, pd.DataFrame(1.0 * (rng.random(says_yes.shape) < says_yes)).add_prefix("p")


def noisy_feature(truth):
    return np.random.default_rng(9).normal(2.0 * truth - 1)[:, None]


def combine(votes, *args, **how):
    return cl.combine_labels(votes, *args, assume_random=True, random_state=0, **how)


def brier(found, truth):
    return np.mean((found.probability - truth) ** 2)


def holds(table, name, true):
    return (table[f"{name}_low"] <= true + 1e-9) & (true <= table[f"{name}_high"] + 1e-9)


@pytest.fixture(scope="module")
def plain():
    truth, votes = people()
    return truth, votes, combine(votes)


def test_the_probabilities_are_those_of_bayes_rule_with_the_true_rates():
    _, votes = people(50_000)
    weights = np.log((1 - RHO_POS) / RHO_NEG), np.log(RHO_POS / (1 - RHO_NEG))
    exact = expit(logit(0.3) + votes @ weights[0] + (1 - votes) @ weights[1])
    np.testing.assert_allclose(combine(votes).probability, exact, atol=0.03)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*err together")
def test_each_interval_covers_and_the_test_keeps_its_size():
    rows, alarms, widths = [], 0, []
    for seed in range(80):
        truth, votes = people(1000, seed)
        found = combine(votes)
        true = {
            "rho_pos": 1 - votes[truth].mean(),
            "rho_neg": votes[~truth].mean(),
            "accuracy": votes.eq(truth, axis=0).mean(),
        }
        rows.append({name: holds(found.labellers, name, true[name]).mean() for name in true})
        alarms += found.dependence_p < 0.01
        widths.append(found.labellers.eval("rho_pos_high - rho_pos_low").max())
    assert pd.DataFrame(rows).mean().min() >= 0.92 and alarms <= 3
    assert np.count_nonzero(np.array(widths) > 0.25) == alarms  # which leave the intervals open


def test_a_crowd_who_each_saw_a_few_rows_is_calibrated():
    rng = np.random.default_rng(1)
    truth, votes = people(2000, 0, *rng.uniform(0.05, 0.35, (2, 500)))
    votes = votes.where(rng.random(votes.shape).argsort(axis=1) < 3)
    found = combine(votes)
    promised = np.mean(found.probability * (1 - found.probability))
    assert brier(found, truth) == pytest.approx(promised, rel=0.2)
    assert brier(found, truth) < np.mean((votes.mean(axis=1) - truth) ** 2)


@pytest.mark.parametrize("gaps", [0, 0.5])
def test_whoever_always_says_yes_counts_for_nothing(plain, gaps):
    _, votes, found = plain
    yes = np.where(np.random.default_rng(1).random(len(votes)) < gaps, np.nan, 1)
    more = combine(votes.assign(a=yes, b=yes[::-1], c=np.roll(yes, 7)))
    assert abs(more.probability - found.probability).mean() < 0.02


def test_whoever_swaps_the_labels_is_turned_round(plain):
    _, votes, found = plain
    swapped = combine(votes.assign(p0=1 - votes["p0"]))
    np.testing.assert_allclose(swapped.probability, found.probability, atol=0.03)
    assert swapped.labellers["note"].tolist() == ["swaps the labels", "", "", ""]
    rate = 1 - found.labellers.loc["p0", "rho_pos"]
    assert swapped.labellers.loc["p0", "rho_pos"] == pytest.approx(rate, abs=0.01)


@pytest.mark.parametrize("changed", [0, 0.03])
def test_five_copies_count_as_one(plain, changed):
    _, votes, found = plain
    flips = np.random.default_rng(1).random((4, len(votes))) < changed
    more = combine(votes.assign(**{f"c{k}": abs(votes["p3"] - flips[k]) for k in range(4)}))
    assert abs(more.probability - found.probability).mean() < 0.015
    assert more.labellers["weight"].sum() == pytest.approx(4, abs=0.2)
    assert more.labellers.loc["c2", "note"] == "copies 'p3'" and "err together" in more.cautions[0]


@pytest.mark.parametrize("others", [2, 3])
def test_five_runs_of_a_mediocre_model_do_not_outvote_better_labellers(others):
    errors = np.array([0.3, 0.12, 0.15, 0.15])[: 1 + others]
    truth, votes = people(2000, 0, errors, errors)
    flips = np.random.default_rng(1).random((5, len(votes))) < 0.04
    runs = votes.drop(columns="p0").assign(
        **{f"c{k}": abs(votes["p0"] - flips[k]) for k in range(5)}
    )
    assert np.mean(combine(runs).label != truth) < np.mean(combine(votes).label != truth) + 0.015


def test_excellent_labellers_are_not_taken_for_copies():
    rates = np.array([0.02, 0.02, 0.02, 0.3])
    assert (combine(people(3000, 0, rates, rates)[1]).labellers["weight"] == 1).all()


@pytest.mark.parametrize("sides", [[1, 0, 1, 0, 1, 0], [1] * 6])
def test_independent_rules_are_learnt(sides):
    sides = np.array(sides)
    truth, votes = people(3000, 0, np.where(sides, 0.55, 0.04), np.where(sides, 0.04, 0.55))
    found = combine(votes.where(votes == sides))
    assert brier(found, truth) == pytest.approx(brier(combine(votes), truth), abs=0.003)
    precision = votes.where(votes == sides).eq(truth, axis=0).sum() / (votes == sides).sum()
    np.testing.assert_allclose(found.labellers["accuracy"], precision, atol=0.04)


def test_shared_errors_are_reported_and_an_audit_mends_the_rates():
    rng = np.random.default_rng(0)
    truth = rng.random(3000) < 0.3
    votes = (2 * truth - 0.4 + rng.normal(size=3000))[:, None] + rng.normal(size=(3000, 6)) > 0
    with pytest.warns(CAUTION, match="Strong evidence that the labellers err together"):
        alone = combine(votes)
    audited = combine(votes, audit=np.where(rng.random(3000) < 0.1, truth, np.nan))
    assert brier(audited, truth) < 0.8 * brier(alone, truth)
    assert holds(audited.labellers, "rho_neg", votes[~truth].mean(axis=0)).sum() >= 5  # of six


def test_a_minority_of_sharp_swappers_does_not_turn_the_truth_round():
    rates = np.array([0.3, 0.3, 0.3, 0.3, 0.95, 0.95, 0.95])
    truth, votes = people(3000, 0, rates, rates)
    assert (combine(votes).label == truth).mean() > 0.97
    with pytest.warns(CAUTION, match="swappers must be a minority"):
        assert not combine(votes.drop(columns="p0")).identified


def test_runs_of_one_model_with_too_few_outsiders_bring_a_caution(plain):
    _, votes, found = plain
    flips = np.random.default_rng(1).random((5, len(votes))) < 0.04
    runs = votes[["p0"]].assign(**{f"c{k}": abs(votes["p3"] - flips[k]) for k in range(5)})
    assert "either excellent or copies" in combine(runs).cautions[0] and not found.cautions


def test_whoever_shares_no_row_is_not_rated(plain):
    votes, late = plain[1], np.arange(2000) >= 1000
    found = combine(votes[~late].reindex(votes.index).assign(lone=votes["p0"][late]))
    assert found.labellers["rho_pos"].isna().tolist() == [False] * 4 + [True]


def test_rules_for_one_class_serve_whichever_is_positive():
    truth, votes = people(2000, 0, np.full(5, 0.5), np.full(5, 0.03))
    rules = votes.map(lambda vote: "spam" if vote else None)
    spam, ham = combine(rules), combine(rules, pos_label="ham")
    np.testing.assert_allclose(ham.probability, 1 - spam.probability, atol=0.05)
    answers = pd.Series(np.where(truth, "spam", "ham"))[:100].reindex(rules.index)
    assert set(combine(rules, audit=answers).label) == {"spam", "ham"}


@pytest.mark.parametrize("third", ["none", "copy", "always", "nearly always", "guess"])
def test_two_labellers_cannot_identify_the_rates(plain, third):
    truth, votes, _ = plain
    guess = 1.0 * (np.random.default_rng(1).random(len(votes)) < 0.5)
    gappy = np.where(np.arange(len(votes)) % 20, 1, np.nan)
    extra = {"none": np.nan, "copy": votes["p0"], "always": 1.0, "nearly always": gappy}
    extra = extra.get(third, guess)
    with pytest.warns(CAUTION, match="cannot identify"):
        found = combine(votes[["p0", "p1"]].assign(third=extra))
    assert not found.identified and found.labellers["rho_pos"].isna().all()
    with pytest.raises(ValueError, match="cannot tell their own error rates"):
        cl.evaluate(found, truth)


@pytest.mark.slow
def test_features_are_a_third_labeller():
    truth, votes = people(20_000)
    found = combine(votes[["p0", "p1"]], noisy_feature(truth), estimator=LogisticRegression())
    np.testing.assert_allclose(found.labellers["rho_pos"], RHO_POS[:2], atol=0.04)
    assert found.identified and brier(found, truth) < 0.75 * brier(
        cl.combine_labels(votes[["p0", "p1"]], random_state=0), truth
    )


def test_useless_features_are_left_out(plain):
    _, votes, found = plain
    X = np.random.default_rng(1).normal(size=(len(votes), 2))
    same = combine(votes, X, estimator=LogisticRegression())
    pd.testing.assert_series_equal(same.probability, found.probability)
    assert "were not used" in same.cautions[-1]


def test_a_full_audit_gives_the_rates_with_their_binomial_intervals(plain):
    truth, votes, _ = plain
    found = combine(votes[["p0", "p1"]], audit=truth)
    assert found.probability.tolist() == truth.tolist() and found.doubtful().empty
    for name, rates in found.labellers.iterrows():
        exact = binomtest(int((votes[name][truth] == 0).sum()), int(truth.sum()))
        assert rates["rho_pos"] == pytest.approx(exact.statistic)
        ends = rates[["rho_pos_low", "rho_pos_high"]].tolist()
        assert ends == pytest.approx(exact.proportion_ci(), abs=0.005)


def in_a_fog(case, rng):
    """The first labeller is the odd one, among others who share their errors."""
    truth, size = rng.random(1000) < 0.3, 6 if case in ("expert", "rule") else 30
    impression = 2 * truth - 1 + 0.8 * rng.normal(size=1000)
    votes = 1.0 * (impression[:, None] + rng.normal(size=(1000, size)) > 0)
    votes[:, 0] = truth ^ (rng.random(1000) < (0.5 if case == "guesser in a crowd" else 0.03))
    if case == "rule":  # which is often wrong just where the others are
        votes[:, 0] = np.where(impression + 0.3 * rng.normal(size=1000) > 1, 1, np.nan)
    if size > 6:
        votes[rng.random(votes.shape).argsort(axis=1) >= 5] = np.nan
    answers = 1.0 * truth[:100]
    if case == "blanks":  # the checker gives up on the positives that look negative
        answers[(truth & (impression < 0))[:100]] = np.nan
    return truth, pd.DataFrame(votes), cl.Audit(np.arange(100), answers)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")
@pytest.mark.parametrize(
    "case", ["expert", "expert in a crowd", "guesser in a crowd", "rule", "blanks"]
)
def test_with_an_audit_the_intervals_hold_for_the_odd_labeller(case):
    covered = []
    for seed in range(60):
        truth, votes, audit = in_a_fog(case, np.random.default_rng(seed))
        table = combine(votes, audit=audit).labellers
        rated = votes.fillna({0: 0}) if case == "rule" else votes
        true = {
            "rho_pos": 1 - rated[truth].mean(),
            "rho_neg": rated[~truth].mean(),
            "accuracy": votes.eq(truth, axis=0).sum() / votes.count(),
        }
        covered.append([holds(table, name, true[name]) for name in true])
    assert np.mean(covered, axis=(0, 1))[0] >= 0.92 and np.mean(covered) >= 0.93


def test_doubtful_rows_are_often_wrong_and_are_settled_by_their_answers(plain):
    truth, votes, found = plain
    rows = found.doubtful(100).index
    assert (found.label != truth)[rows].mean() > 2 * (found.label != truth).mean()
    again = combine(votes, verified=pd.Series(truth).where(votes.index.isin(rows)))
    assert (again.label == truth)[rows].all() and rows.intersection(again.doubtful().index).empty


@pytest.fixture(scope="module")
def large():
    truth, votes = people(50_000)
    return truth, combine(votes)


def test_a_perfect_model_is_found_to_be_perfect(large):
    truth, found = large
    accuracy = cl.evaluate(found, truth).loc["accuracy"]
    assert accuracy["observed"] < 0.93 and accuracy["estimate"] > 0.98


def test_each_level_gets_its_own_share(large):
    truth, found = large
    level = noisy_feature(truth)[:, 0] > 0
    shares = cl.estimate_prevalence(found, by=level)
    true = [truth.mean(), truth[~level].mean(), truth[level].mean()]
    assert (shares["low"] <= true).all() and (true <= shares["high"]).all()
    assert (shares["high"] - shares["low"]).max() < 0.05


@pytest.mark.parametrize("planned_for", ["votes", "label"])
def test_the_reports_use_the_audit(plain, planned_for):
    truth, votes, found = plain
    given = [votes] if planned_for == "votes" else [found.label, found.probability]
    plan = cl.plan_audit(*given, n=200, random_state=0)
    audit = plan.with_labels(truth[plan.rows])
    report = cl.estimate_prevalence(combine(votes, audit=audit))
    others = [cl.estimate_prevalence(found, audit=audit)]
    if planned_for == "votes":
        others.append(cl.estimate_prevalence(votes, audit=audit))
    for other in others:
        np.testing.assert_allclose(report.iloc[:, 1:], other.iloc[:, 1:], atol=0.01)
    prior = cl.evaluate(combine(votes, audit=audit), votes["p0"]).loc["prior"]
    np.testing.assert_allclose(prior.iloc[1:], report.iloc[0, 1:], atol=0.01)
    assert "200 audited rows" in report.attrs["assumes"][0]
    assert report.loc["all", "low"] < truth.mean() < report.loc["all", "high"]


@pytest.mark.parametrize("model", [None, LogisticRegression()], ids=str)
def test_the_classifier_gives_clean_probabilities(plain, model):
    truth, _, found = plain
    X = noisy_feature(truth)
    clf = cl.CorruptedLabelClassifier(model, random_state=0).fit(X, found)
    exact = expit(logit(0.3) + 2 * X[:, 0])
    assert abs(clf.predict_proba(X)[:, 1] - exact).mean() < 0.04
    assert clf.noise_.prior == pytest.approx(found.probability.mean())


def test_arguments_that_clash_with_the_result_are_refused(plain):
    truth, _, found = plain
    with pytest.raises(ValueError, match="own error rates"):
        cl.evaluate(found, truth, noise="pu")
    with pytest.raises(ValueError, match="pos_label to combine_labels"):
        cl.estimate_prevalence(found, pos_label=0)
    with pytest.raises(ValueError, match="true labels to combine_labels"):
        cl.CorruptedLabelClassifier().fit(noisy_feature(truth), found, audit=truth)
    with pytest.raises(TypeError, match=r"Pass their \.label"):
        cl.plan_audit(found)
