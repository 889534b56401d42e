"""Audits are weighted rightly, whatever made the labels."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from conftest import assert_honest
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import corruptlabels as cl


@pytest.fixture(scope="module")
def rule(factory):
    return (factory.X.sum(axis=1) > 1.5).astype(int)


@pytest.mark.filterwarnings("ignore:The audit.s answers look unrelated")  # a few of them do
def test_the_prior_is_all_but_unbiased_over_every_possible_audit():
    given, y = np.repeat([0, 1], [6, 4]), np.array([0, 0, 0, 1, 0, 1, 1, 1, 0, 1])
    audits = [
        list(a + b) for a, b in product(combinations(range(6), 2), combinations(range(6, 10), 3))
    ]
    priors = [
        cl.evaluate(given, given, audit=cl.Audit(k, y[k])).loc["prior", "estimate"] for k in audits
    ]
    assert np.mean(priors) == pytest.approx(y.mean(), abs=np.std(priors) / 50)


@pytest.mark.slow
def test_every_row_has_the_chance_that_its_weight_supposes(factory, rule):
    plans = [
        cl.plan_audit(rule[:120], factory.scores[:120], n=45, random_state=k) for k in range(300)
    ]
    strata, drawn = (
        plans[0]._strata,
        np.bincount(np.concatenate([p.rows for p in plans]), minlength=120),
    )
    chance = (np.bincount(strata[plans[0].rows]) / np.bincount(strata))[strata]
    assert chance.min() > 0 and all(len(set(p.rows)) == 45 for p in plans)
    assert abs(drawn / 300 - chance).max() < 0.12


@pytest.mark.parametrize("n", [20, 21, 199, 1000, 10**6])
@pytest.mark.parametrize("scores", ["good", "constant", "reversed"])
def test_a_plan_has_the_rows_asked_for_whatever_the_scores(factory, rule, n, scores):
    values = factory.scores * {"good": 1, "constant": 0, "reversed": -1}[scores]
    plan = cl.plan_audit(rule, values, n=n, y_pred=factory.scores > 0, random_state=0)
    assert len(set(plan.rows)) == len(plan.rows) == min(n, 8000)
    assert np.bincount(plan._strata[plan.rows]).min() >= 2


@pytest.mark.slow
def test_a_plan_can_judge_a_model_that_it_was_not_made_for(factory, rule):
    other, runs = factory.X @ [1, -1] > 2, []
    true = cl.evaluate(rule, other, audit=factory.y)["estimate"]
    assert true["rho_pos"] == pytest.approx(1 - rule[factory.y == 1].mean())
    for seed in range(300):
        plan = cl.plan_audit(rule, factory.scores, y_pred=factory.scores > 0, random_state=seed)
        runs.append(
            cl.evaluate(rule, other, audit=plan.with_labels(factory.y[plan.rows])).assign(true=true)
        )
    runs = pd.concat(runs)
    assert_honest(runs, covers=0.915, width=0.2, error=0.04)
    assert abs((runs["estimate"] - runs["true"]).groupby(level=0).mean()).max() < 0.02


@pytest.mark.slow
def test_a_large_audit_has_no_bias_for_a_model_that_came_later(factory):
    called, errors = factory.X @ [1, 2] > 0.5, []
    for seed in range(25):
        plan = cl.plan_audit(factory.noisy, factory.scores, n=1500, random_state=seed)
        found = cl.evaluate(factory.noisy, called, audit=plan.with_labels(factory.y[plan.rows]))
        errors.append(found.loc["accuracy", "estimate"] - np.mean(called == factory.y))
    assert abs(np.mean(errors)) < 3 * np.std(errors) / 5 < 0.006


def test_estimated_counts_add_up_to_the_predictions_that_were_made(factory):
    called, rows = factory.X[:, 1] > 2, np.arange(100)
    audit = cl.Audit(rows, factory.y[rows])
    counts = cl.corrected_confusion_matrix(factory.noisy, called, audit=audit)["estimate"]
    np.testing.assert_allclose(counts.to_numpy().reshape(2, 2).sum(axis=0), np.bincount(called))


def test_right_labels_are_not_made_worse_by_their_audit(factory):
    called, rows = factory.X @ [1, 2] > 0, np.arange(60)
    audit = cl.Audit(rows, factory.y[rows])
    found = cl.evaluate(factory.y, called, scores=factory.X @ [1, 2], audit=audit)
    assert (abs(found["estimate"] - found["observed"]) < (found["high"] - found["low"]) / 10).all()


def fit(X, y, **how):
    return cl.CorruptedLabelClassifier(LogisticRegression(), random_state=0).fit(X, y, **how).noise_


def test_a_census_gives_binomial_intervals_for_the_process(factory):
    X, y, noisy = factory.X[:500], factory.y[:500], factory.noisy[:500]
    found = fit(X, noisy, audit=y)
    shares = {"rho_pos": 1 - noisy[y == 1], "alpha": 1 - y[noisy == 1], "prior": y}
    for name, events in shares.items():
        exact = binomtest(events.sum(), len(events)).proportion_ci(method="wilson")
        assert found.interval(name) == pytest.approx(exact, abs=0.01)


def test_groups_widen_an_audited_estimate(factory):
    once, thrice = np.arange(500), np.repeat(np.arange(500), 3)
    single, copied = (
        np.ptp(
            fit(factory.X[k], factory.noisy[k], groups=k, audit=factory.y[k]).interval("rho_pos")
        )
        for k in (once, thrice)
    )
    assert copied == pytest.approx(single, rel=0.15)


def test_an_audited_estimate_speaks_of_the_audit_alone(factory, rule):
    found = fit(factory.X, rule, audit=cl.Audit(np.arange(400), factory.y[:400]))
    for name in ("rho_pos", "rho_neg", "alpha", "beta"):
        assert found.upper_bound(name) == pytest.approx(found.interval(name, level=0.9)[1])
    notes = " ".join(cl.evaluate(rule, factory.X[:, 1] > 0, noise=found).attrs["assumes"])
    assert "audited rows" in notes and "weak" not in notes


@pytest.mark.parametrize("stray", [0, 0.005])
def test_audit_size_does_not_believe_a_judges_own_confidence(stray):
    X, y, _ = cl.datasets.make_gaussians(6000, separation=2.5, random_state=0)
    confidence, widths = X[:, 0], []
    verdict = cl.flip_labels(confidence > 0, rho_pos=stray, rho_neg=stray, random_state=0)
    n = cl.audit_size(verdict, confidence, width=0.08)
    for seed in range(15):
        plan = cl.plan_audit(verdict, confidence, n=n, random_state=seed)
        found = cl.evaluate(verdict, verdict, audit=plan.with_labels(y[plan.rows]))
        widths.append(found.loc["prior", "high"] - found.loc["prior", "low"])
    assert 0.05 < np.mean(widths) < 0.08  # it is wrong on 11% of the rows, and 15% are supposed


def test_a_column_of_answers_is_the_same_as_an_audit(factory, rule):
    rows = np.arange(0, 8000, 40)
    column = pd.Series(factory.y, dtype="Int64").where(np.isin(np.arange(8000), rows))
    a, b = (cl.evaluate(rule, rule, audit=k) for k in (column, cl.Audit(rows, factory.y[rows])))
    pd.testing.assert_frame_equal(a, b)


def test_strata_of_the_users_own_are_weighted(factory, rule):
    high = factory.scores > 1
    rows = np.r_[np.flatnonzero(high)[:900], np.flatnonzero(~high)[:300]]
    found = cl.evaluate(rule, rule, audit=cl.Audit(rows, factory.y[rows], strata=high))
    assert found.loc["prior", "estimate"] == pytest.approx(factory.y.mean(), abs=0.03)


def test_rows_that_no_answer_speaks_for_are_left_in_doubt(factory, rule):
    rows = np.flatnonzero(rule)[:100]
    with pytest.warns(cl.CorruptedLabelsWarning, match="no answers that speak for"):
        prior = cl.evaluate(rule, rule, audit=cl.Audit(rows, factory.y[rows])).loc["prior"]
    assert prior["high"] > 0.95


def test_mismatched_audits_are_refused(factory, rule):
    given = pd.Series(rule, index=np.arange(8000) + 5)
    plan = cl.plan_audit(given, factory.scores, n=50, random_state=0)
    answers = pd.Series(factory.y, index=given.index).iloc[plan.rows]
    audit = plan.with_labels(answers)
    for call, message in [
        (lambda: cl.evaluate(rule[::-1], rule, audit=audit), "planned for"),
        (lambda: cl.evaluate(rule[1:], rule[1:], audit=audit), "planned for"),
        (lambda: cl.evaluate(rule, rule, audit=plan), "with_labels"),
        (
            lambda: cl.evaluate(rule, rule, audit=audit, noise=cl.Noise("pu", rho_pos=0.1)),
            "not both",
        ),
        (lambda: cl.evaluate(rule, rule, audit=plan.with_labels(["yes"] * 50)), "'yes'"),
        (lambda: cl.evaluate(rule, rule, audit=plan.with_labels([None] * 50)), "no answers"),
        (lambda: plan.with_labels(factory.y), "has 50 rows"),
        (lambda: plan.with_labels(answers.set_axis(plan.rows)), "indexes"),
        (lambda: cl.Audit([1, 1], [0, 1]), "repeats"),
        (lambda: cl.Audit([True, False], [0, 1]), "flatnonzero"),
        (lambda: cl.plan_audit(rule, factory.scores, n=5), "at least 20"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            call()


@pytest.mark.parametrize("metric", ["accuracy", "f1"])
def test_the_classifier_takes_its_rates_from_an_audit_and_gains(factory, rule, metric):
    X = factory.X[:, :1]
    plan = cl.plan_audit(rule, factory.scores, n=300, random_state=0)
    audit = plan.with_labels(factory.y[plan.rows])
    clf = cl.CorruptedLabelClassifier(LogisticRegression(), metric=metric, random_state=0)
    without = np.mean(clf.fit(X, rule).predict(X) != factory.y)
    clf.fit(X, rule, audit=audit)
    measured = cl.evaluate(rule, rule, audit=audit)["estimate"]
    assert (clf.noise_.rho_pos, clf.noise_.prior) == pytest.approx(
        tuple(measured[["rho_pos", "prior"]]), abs=0.01
    )
    assert np.mean(clf.predict(X) != factory.y) < min(without - 0.03, 0.08)
    assert "audited rows" in repr(clf.noise_)


def test_a_group_that_cannot_be_told_gets_no_number(factory):
    groups = np.where(np.arange(8000) < 5, "tiny", np.where(factory.X[:, 1] > 0, "a", "b"))
    found = cl.noise_by_group(factory.noisy, factory.scores, groups)
    assert found["rho_pos"].isna().to_dict() == {"a": False, "b": False, "tiny": True}
    assert found.attrs["p_value"] > 0.05 and "'tiny'" in found.attrs["cautions"][-1]


def test_a_labeller_who_swaps_the_labels_is_found_out(factory):
    who = np.array(["a", "b", "swaps"])[np.arange(8000) % 3]
    found = cl.noise_by_group(factory.noisy ^ (who == "swaps"), factory.scores, who)
    np.testing.assert_allclose(found.loc["swaps", ["rho_pos", "rho_neg"]], [0.7, 0.9], atol=0.05)
    assert found.attrs["p_value"] < 0.001 and "'swaps'" in found.attrs["cautions"][-1]


def test_reversed_scores_do_not_make_every_labeller_a_swapper(factory):
    with pytest.warns(cl.CorruptedLabelsWarning, match="nothing to compare"):
        found = cl.noise_by_group(factory.noisy, -factory.scores, np.arange(8000) % 2)
    assert found["rho_pos"].isna().all() and "reversed" in found.attrs["cautions"][0]


def test_an_audit_of_flagged_rows_does_not_speak_for_the_rest(factory):
    called = factory.scores > 0
    column = np.where(called & (np.arange(8000) % 15 == 0), factory.y, np.nan)
    with pytest.raises(ValueError, match="strata=y_pred"):
        cl.evaluate(factory.noisy, called, audit=column)
    rows = np.flatnonzero(~np.isnan(column))
    found = cl.evaluate(factory.noisy, called, audit=cl.Audit(rows, column[rows], strata=called))
    assert "no answers that speak for" in found.attrs["cautions"][0]
    assert found.loc["precision", "high"] - found.loc["precision", "low"] < 0.1
    true = cl.evaluate(factory.noisy, called, audit=factory.y)["estimate"]
    assert true.between(found["low"], found["high"])[["prior", "specificity", "precision"]].all()


def test_index_labels_are_not_taken_for_positions(factory):
    df = pd.DataFrame({"y": factory.noisy, "t": factory.y, "s": factory.scores})
    df = df.sample(frac=1, random_state=0)
    plan, some = cl.plan_audit(df["y"], df["s"], random_state=0), df.sample(300, random_state=0)
    with pytest.raises(ValueError, match="iloc"):
        plan.with_labels(df["t"][plan.rows])
    audits = cl.Audit(some.index, some["t"]), cl.Audit(df.index.get_indexer(some.index), some["t"])
    assert cl.evaluate(df["y"], df["y"], audit=audits[0]).equals(
        cl.evaluate(df["y"], df["y"], audit=audits[1])
    )


def test_a_pu_audit_needs_only_unlabelled_rows_and_skips_blanks(factory):
    labelled = cl.flip_labels(factory.y, rho_pos=0.6, rho_neg=0.0, random_state=0) == 1
    y, truth = np.where(labelled, "spam", None), np.where(factory.y, "spam", "ham")
    column = np.where(~labelled & (np.arange(8000) % 20 == 0), truth, "")
    prior = cl.evaluate(y, labelled, noise="pu", audit=column).loc["prior"]
    assert prior["low"] < factory.y.mean() < prior["high"] < prior["low"] + 0.1
    assert labelled[cl.plan_audit(y, factory.scores, noise="pu").rows].sum() == 2


def test_a_census_gives_cohens_kappa(factory):
    true = metrics.cohen_kappa_score(factory.y, factory.noisy)
    found = cl.evaluate(factory.noisy, factory.scores > 0, audit=factory.y).loc["kappa"]
    assert found.tolist()[:2] == pytest.approx([1, true])
    model = cl.CorruptedLabelClassifier(LogisticRegression())
    rates = model.fit(factory.X, factory.noisy, audit=factory.y).noise_
    low, high = rates.interval("kappa")
    assert rates.kappa == pytest.approx(true) and 0.03 < high - low < 0.04
    assert found.tolist()[2:] == pytest.approx([low, high], abs=0.002)
    assert "Cohen's kappa" in repr(rates)


def test_kappa_under_mutual_contamination_is_that_of_the_population(factory):
    weight = np.where(factory.y, 0.1 / factory.y.mean(), 0.9 / (1 - factory.y.mean()))
    true = metrics.cohen_kappa_score(factory.y, factory.noisy, sample_weight=weight)
    call = factory.noisy, factory.scores > 0
    found = cl.evaluate(*call, audit=factory.y, noise=cl.Noise("mutual", prior=0.1))
    assert found.loc["kappa", "estimate"] == pytest.approx(true)
    assert "kappa" not in cl.evaluate(*call, audit=factory.y, noise="mutual").index
