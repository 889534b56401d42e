"""Corrected metrics against scikit-learn's on the true labels."""

import numpy as np
import pandas as pd
import pytest
from conftest import assert_honest
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score, cross_validate

import corruptlabels as cl

KNOWN = cl.Noise("flip", rho_pos=0.3, rho_neg=0.1)
NONE = cl.Noise("flip", rho_pos=0.0, rho_neg=0.0)


def true_metrics(y, scores, weights=None):
    called, how = scores > 0, {"sample_weight": weights}
    names = ["accuracy", "balanced_accuracy", "precision", "recall", "f1"]
    return pd.Series(
        {name: getattr(metrics, f"{name}_score")(y, called, **how) for name in names}
        | {
            "prior": np.average(y, weights=weights),
            "specificity": metrics.recall_score(y, called, pos_label=0, **how),
            "auc": metrics.roc_auc_score(y, scores, **how),
            "average_precision": metrics.average_precision_score(y, scores, **how),
        }
    )


@pytest.mark.parametrize("how", ["no noise", "a census"])
@pytest.mark.parametrize("decimals", [0, 9])
def test_with_no_label_in_doubt_the_estimates_are_exact(factory, how, decimals):
    scores, weights = factory.X.sum(axis=1).round(decimals), np.arange(8000) % 3
    y, told = (
        (factory.y, {"noise": NONE}) if how == "no noise" else (factory.noisy, {"audit": factory.y})
    )
    found = cl.evaluate(y, scores > 0, scores=scores, sample_weight=weights, **told)
    true = true_metrics(factory.y, scores, weights)
    np.testing.assert_allclose(found.loc[true.index, "estimate"], true)
    np.testing.assert_allclose(found.loc[true.index, "observed"], true_metrics(y, scores, weights))


def corrupt(setting, seed):
    """Features, labels, what is known, the true labels, and each row's weight in the population."""
    X, y, _ = cl.datasets.make_gaussians(6000, random_state=seed)
    if setting == "mutual":
        rates = {"alpha": 0.1, "beta": 0.25}
        rows, noisy = cl.sample_mutual(y, **rates, n_pos=1000, n_neg=1000, random_state=seed)
        weights = np.where(y[rows], 0.2 / y[rows].mean(), 0.8 / (1 - y[rows].mean()))
        return X[rows], noisy, cl.Noise(setting, prior=0.2, **rates), y[rows], weights
    if setting == "pu_case_control":
        rows, noisy = cl.sample_case_control(
            y, n_labelled=500, n_unlabelled=1500, prior=0.3, random_state=seed
        )
        return X[rows], noisy, cl.Noise(setting, prior=0.3), y[rows], 1 - noisy
    flips = {"rho_pos": 0.3, "rho_neg": {"flip": 0.1, "symmetric": 0.3, "pu": 0.0}[setting]}
    noisy = cl.flip_labels(y[:2000], **flips, random_state=seed)
    return X[:2000], noisy, cl.Noise(setting, **flips), y[:2000], None


@pytest.mark.parametrize("source", ["known", "estimated", "audit"])
@pytest.mark.parametrize("setting", ["flip", "symmetric", "pu", "pu_case_control", "mutual"])
@pytest.mark.slow
def test_intervals_cover_in_every_setting(setting, source):
    runs = []
    for seed in range(120):
        X, noisy, known, y, weights = corrupt(setting, seed)
        unknown = cl.Noise(setting, prior=0.2) if setting == "mutual" else setting
        told = {
            "noise": known
            if source == "known"
            else cl.estimate_noise(noisy, X[:, 0], noise=unknown, assume_random=True)
        }
        if source == "audit":
            plan = cl.plan_audit(noisy, X[:, 0], n=300, noise=setting, random_state=seed)
            told = {"noise": unknown, "audit": plan.with_labels(y[plan.rows])}
        scores = X.sum(axis=1)
        found = cl.evaluate(noisy, scores > 0, scores=scores, **told)
        runs.append(found.assign(true=true_metrics(y, scores, weights)).dropna(subset="true"))
    runs = pd.concat(runs)
    assert runs["true"].between(runs["low"] - 1e-9, runs["high"] + 1e-9).mean() >= 0.935
    assert_honest(runs, covers=0.89, width=0.4, error=0.07)  # three standard errors below 95%
    assert runs["low"].min() >= 0 and runs["high"].max() <= 1


@pytest.mark.slow
def test_intervals_at_known_rates_are_no_wider_than_they_claim(factory):
    in_population = factory.X.sum(axis=1) > 0
    true, covered = metrics.f1_score(factory.y, in_population), []
    for seed in range(300):
        rows = np.random.default_rng(seed).choice(8000, 1000)
        y, called = factory.y[rows], in_population[rows]
        noisy = cl.flip_labels(y, rho_pos=0.3, rho_neg=0.1, random_state=seed)
        row = cl.evaluate(noisy, called, noise=KNOWN, level=0.8).loc["f1"]
        covered.append(row["low"] <= true <= row["high"])
    assert np.mean(covered) == pytest.approx(0.8, abs=0.07)


def test_doubt_about_the_rates_widens_the_intervals(factory):
    rough = cl.estimate_noise(factory.noisy[:400], factory.scores[:400], assume_random=True)
    reports = (
        cl.evaluate(factory.noisy, factory.X.sum(axis=1) > 0, noise=n) for n in (KNOWN, rough)
    )
    sure, unsure = (each["high"] - each["low"] for each in reports)
    assert (unsure > 2 * sure).all()


def test_what_needs_a_prior_is_left_out_without_one(factory):
    noise = cl.Noise("mutual", alpha=0.15, beta=0.15)
    found = cl.evaluate(factory.noisy, factory.scores > 0, scores=factory.scores, noise=noise)
    assert list(found.index) == ["balanced_accuracy", "recall", "specificity", "auc"]
    curves = cl.corrected_curves(factory.noisy, factory.scores, noise=noise)
    for call in (
        lambda: cl.corrected_scorer("f1", noise=noise),
        lambda: cl.plot_precision_recall(curves),
    ):
        with pytest.raises(ValueError, match="true share of positives"):
            call()


@pytest.mark.parametrize("noise", [None, "flip", cl.Noise("flip", rho_pos=0.3)])
def test_rates_never_come_from_the_judged_model(factory, noise):
    with pytest.raises(ValueError, match="cannot supply them"):
        cl.evaluate(factory.noisy, factory.scores > 0, scores=factory.scores, noise=noise)


def test_rates_from_the_judged_scores_are_pointed_out(factory):
    rates = cl.estimate_noise(factory.noisy, factory.scores)
    for scores, same in ((factory.scores, True), (factory.X.sum(axis=1), False)):
        found = cl.evaluate(factory.noisy, scores > 0, scores=scores, noise=rates)
        assert ("judges itself" in " ".join(found.attrs["cautions"])) == same


def test_predictions_that_are_too_good_contradict_the_rates(factory):
    with pytest.warns(cl.CorruptedLabelsWarning, match="contradict"):
        found = cl.evaluate(factory.noisy, factory.noisy, noise=KNOWN)
    assert (
        found["high"].max() <= 1
        and "contradict" in repr(found)
        and "Assumes" in found._repr_html_()
    )


@pytest.mark.parametrize("cut", [-9, 0, 2.5])
def test_the_prior_is_rogan_and_gladens_whatever_the_predictions(factory, cut):
    y, scores = factory.noisy[:80], factory.scores[:80]
    prior, alone = (cl.evaluate(y, k, noise=KNOWN).loc["prior"] for k in (scores > cut, 0 * y))
    assert prior["estimate"] == pytest.approx((y.mean() - 0.1) / 0.6) and prior.equals(alone)


def test_predictions_chosen_by_their_labels_are_pointed_out(factory):
    labelled = cl.flip_labels(factory.y, rho_pos=0.5, rho_neg=0.0, random_state=0) == 1
    known, high = cl.Noise("pu", rho_pos=0.5), factory.scores > -1
    with pytest.warns(cl.CorruptedLabelsWarning, match="chosen by their label"):
        cl.corrected_confusion_matrix(labelled, high & ~labelled, noise=known)
    assert "flatter" in cl.evaluate(labelled, high | labelled, noise=known).attrs["cautions"][0]
    assert not cl.evaluate(labelled, high, noise=known).attrs["cautions"]


def test_a_point_on_a_curve_has_the_interval_of_its_predictions(factory):
    audit = cl.Audit(np.arange(400), factory.y[:400])
    for told in ({"noise": KNOWN}, {"audit": audit}):
        point = cl.corrected_curves(factory.noisy, factory.X[:, 1], **told).iloc[25]
        alone = cl.evaluate(factory.noisy, factory.X[:, 1] >= point["threshold"], **told)
        np.testing.assert_allclose(
            point[["precision_low", "precision_high"]], alone.loc["precision", "low":], atol=0.03
        )


def test_curves_say_where_an_audit_is_too_thin(factory):
    audit = cl.Audit(np.arange(400), factory.y[:400])
    notes = cl.corrected_curves(factory.noisy, factory.scores, audit=audit).attrs
    assert np.sum((factory.scores > notes["rough_above"])[:400] & (factory.y[:400] == 0)) == 19
    assert "Few audited negatives" in notes["cautions"][0]
    assert not cl.corrected_curves(factory.noisy, factory.scores, audit=factory.y).attrs["cautions"]


def test_a_perfect_model_is_clipped_without_a_warning(factory):
    assert cl.evaluate(factory.noisy, factory.y, noise=KNOWN).loc["f1", "high"] == 1


def test_unknown_rates_give_a_warning_and_wide_intervals(factory):
    with pytest.warns(cl.CorruptedLabelsWarning):
        blind = cl.estimate_noise(factory.noisy, factory.X[:, 1], assume_random=True)
    with pytest.warns(cl.CorruptedLabelsWarning, match="no detectable signal"):
        row = cl.evaluate(factory.noisy, factory.scores > 0, noise=blind).loc["precision"]
    assert row["high"] - row["low"] > 0.3


def test_precision_of_no_predictions_is_unknown(factory):
    found = cl.evaluate(factory.noisy, np.zeros(8000, int), noise=KNOWN)
    assert np.isnan(found.loc["precision", "estimate"]) and found.loc["recall", "high"] < 0.002


@pytest.mark.slow
def test_a_difference_is_covered_and_surer_than_its_parts():
    runs = []
    for seed in range(120):
        X, noisy, _, y, _ = corrupt("flip", seed)
        rates, a, b = (
            cl.estimate_noise(noisy, X[:, 0], assume_random=True),
            X @ [1, 0.8],
            X @ [1, 1.0],
        )
        lead = cl.compare_models(noisy, a > 0, b > 0, scores_a=a, scores_b=b, noise=rates)
        runs.append(lead.assign(true=true_metrics(y, a) - true_metrics(y, b)))
    alone, runs = cl.evaluate(noisy, a > 0, scores=a, noise=rates).loc[lead.index], pd.concat(runs)
    np.testing.assert_allclose(lead["a"], alone["estimate"])
    assert (lead["high"] - lead["low"] < (alone["high"] - alone["low"]) / 2).all()
    assert runs["true"].between(runs["low"], runs["high"]).mean() >= 0.935
    assert_honest(runs, covers=0.89, width=0.05, error=0.01)


@pytest.mark.parametrize("metric", ["f1", "specificity", "auc", "average_precision"])
def test_scorers_give_each_folds_estimate_for_the_right_class(factory, metric):
    marks, model, cv = np.where(factory.noisy, "faulty", "sound"), LogisticRegression(), KFold(2)
    rates, X = cl.estimate_noise(marks, factory.scores, pos_label="faulty"), factory.X @ [[1], [1]]
    found = cross_val_score(
        model, X, marks, cv=cv, scoring=cl.corrected_scorer(metric, noise=rates)
    )
    proba = cross_val_predict(model, X, marks, cv=cv, method="predict_proba")[:4000]
    report = cl.evaluate(marks[:4000], proba[:, 0] > 0.5, scores=proba, noise=rates)
    assert found[0] == pytest.approx(report.loc[metric, "estimate"])


def test_curves_without_noise_are_scikit_learns(factory):
    scores = factory.scores.round()
    curves = cl.corrected_curves(factory.y, scores, noise=NONE)
    fpr, recall, cuts = metrics.roc_curve(factory.y, scores, drop_intermediate=False)
    np.testing.assert_allclose(curves[["fpr", "recall", "threshold"]], np.c_[fpr, recall, cuts][1:])
    np.testing.assert_allclose(
        curves["precision"], metrics.precision_recall_curve(factory.y, scores)[0][-2::-1]
    )


def test_a_scorer_does_not_disturb_the_others(factory):
    marks = np.where(factory.noisy, "faulty", "sound")
    ours = cl.corrected_scorer("auc", noise=KNOWN, pos_label="faulty")
    found = cross_validate(
        LogisticRegression(), factory.X, marks, scoring={"a": "neg_log_loss", "b": ours}
    )
    assert found["test_b"].mean() == pytest.approx(
        metrics.roc_auc_score(factory.y, factory.scores), abs=0.02
    )


def test_reversed_scores_are_pointed_out(factory):
    with pytest.warns(cl.CorruptedLabelsWarning, match="reversed"):
        cl.evaluate(factory.noisy, factory.scores > 0, scores=-factory.scores, audit=factory.y)


class Given(ClassifierMixin, BaseEstimator):
    """A model whose one feature is its score."""

    classes_ = np.array([0, 1])

    def decision_function(self, X):
        return X

    def predict(self, X):
        return (X > 0) * 1


def two_good_models():
    """The first makes no mistake. The stated rates are too high, so both seem beyond perfect."""
    rng = np.random.default_rng(0)
    truth = rng.random(20_000) < 0.4
    noisy = cl.flip_labels(truth * 1, rho_pos=0.2, rho_neg=0.1, random_state=1)
    perfect = truth - 0.5 + rng.uniform(-0.1, 0.1, len(truth))
    good = np.where(rng.random(len(truth)) < 0.02, -perfect, perfect)
    return noisy, perfect, good, cl.Noise("flip", rho_pos=0.28, rho_neg=0.16)


@pytest.mark.filterwarnings("ignore:The labels contradict")
@pytest.mark.parametrize(
    "metric",
    [
        "accuracy",
        "balanced_accuracy",
        "precision",
        "recall",
        "specificity",
        "f1",
        "auc",
        "average_precision",
    ],
)
def test_models_that_both_reach_the_limit_are_still_told_apart(metric):
    noisy, perfect, good, noise = two_good_models()
    scorer = cl.corrected_scorer(metric, noise=noise)
    gap = scorer(Given(), perfect, noisy) - scorer(Given(), good, noisy)
    lead = cl.compare_models(
        noisy, perfect > 0, good > 0, scores_a=perfect, scores_b=good, noise=noise
    ).loc[metric]
    assert lead["a"] == lead["b"] == 1
    assert 0.01 < gap < 0.08 and lead["estimate"] == pytest.approx(gap)


def test_an_uncut_precision_does_not_blow_up_at_a_rare_prior():
    noisy, perfect, _, _ = two_good_models()
    noise = cl.Noise("mutual", alpha=0.16, beta=0.17, prior=0.05)
    with pytest.warns(cl.CorruptedLabelsWarning, match="contradict"):
        assert 1 <= cl.corrected_scorer("precision", noise=noise)(Given(), perfect, noisy) < 1.1


def test_systems_that_all_reach_the_limit_stand_in_the_order_of_their_verdicts():
    verdicts = np.concatenate([np.arange(100) < passed for passed in (81, 85, 40, 83)])
    board = cl.leaderboard(
        verdicts, by=np.repeat([*"abcd"], 100), noise=cl.Noise("flip", rho_pos=0.2, rho_neg=0.1)
    )
    assert board.index.tolist() == [*"bdac"]
