"""Rates that do not belong with the labels or scores beside them are not used in silence."""

from contextlib import nullcontext

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import corruptlabels as cl

KNOWN = cl.Noise("flip", rho_pos=0.3, rho_neg=0.1)
DOORS = {
    "estimate": lambda X, y, **k: cl.estimate_noise(y, X[:, 0], **k),
    "classifier": lambda X, y, **k: (
        cl.CorruptedLabelClassifier(LogisticRegression(), **k).fit(X, y).noise_
    ),
    "loss": lambda X, y, **k: cl.CorrectedLossClassifier(**k).fit(X, y).noise_,
}


@pytest.mark.parametrize("door", DOORS)
def test_an_earlier_estimate_brings_its_positive_class(factory, door):
    marks = np.where(factory.noisy, "faulty", "sound")
    earlier = cl.estimate_noise(marks, factory.scores, pos_label="faulty")
    later = DOORS[door](factory.X, marks, noise=earlier)
    assert (later.pos_label, later.prior) == ("faulty", pytest.approx(earlier.prior))
    with pytest.raises(ValueError, match="has the positive class 'faulty'"):
        DOORS[door](factory.X, marks, noise=earlier, pos_label="sound")


@pytest.mark.parametrize("door", ["classifier", "loss"])
def test_which_pu_label_is_positive_is_not_guessed(factory, door):
    with pytest.raises(ValueError, match="whether 'P' or 'U' is positive"):
        DOORS[door](factory.X[:500], np.where(factory.y[:500], "P", "U"), noise="pu")


@pytest.mark.parametrize("door", DOORS)
def test_an_estimate_whose_positive_class_is_missing_is_not_matched_by_guess(factory, door):
    earlier = cl.estimate_noise(np.where(factory.noisy, "a", "b"), factory.scores, pos_label="a")
    with pytest.raises(ValueError, match="'a', which is not in y"):
        DOORS[door](factory.X, factory.noisy, noise=earlier)
    assert DOORS[door](factory.X, factory.noisy, noise=earlier, pos_label=1).pos_label == 1


@pytest.mark.parametrize(
    ("options", "matters"),
    [
        ({"metric": "f1"}, True),
        ({"metric": cl.FBeta(2)}, True),
        ({"metric": cl.Costs(false_positive=3, false_negative=1)}, True),
        ({"metric": lambda fpr, fnr, prior: -fnr - fpr}, True),
        ({"noise": KNOWN}, True),
        ({"noise": cl.Noise("mutual", prior=0.3)}, True),
        ({"noise": "pu_case_control"}, True),
        ({"metric": cl.Costs(false_positive=2, false_negative=2)}, False),
        ({"noise": "symmetric", "metric": "balanced_accuracy"}, False),
        ({"metric": "f1", "pos_label": "yes"}, False),
    ],
)
def test_the_alphabet_picks_a_positive_class_silently_only_if_it_is_harmless(
    factory, options, matters
):
    with pytest.raises(ValueError, match="pos_label=") if matters else nullcontext():
        DOORS["classifier"](factory.X, np.where(factory.noisy, "yes", "no"), **options)


def test_booleans_are_ambiguous_when_zero_is_the_positive_class(factory):
    y, called = 1 - factory.noisy, (factory.scores < 0).astype(int)
    with pytest.raises(ValueError, match="y_pred is boolean"):
        cl.evaluate(y, called == 1, noise=KNOWN, pos_label=0)
    with pytest.raises(ValueError, match="audit is boolean"):
        cl.evaluate(y, called, audit=factory.y == 0, pos_label=0)


def test_useless_scores_give_a_warning_even_when_the_rates_are_known(factory):
    with pytest.warns(cl.CorruptedLabelsWarning, match="reversed"):
        cl.find_label_errors(factory.noisy, -factory.scores, noise=KNOWN)
    with pytest.warns(cl.CorruptedLabelsWarning, match="the true classes cannot be told"):
        DOORS["classifier"](factory.X[:, 1:], factory.noisy, noise=KNOWN)


def test_right_rates_are_not_refused_for_a_chance_shortfall_of_positive_labels():
    with pytest.warns(cl.CorruptedLabelsWarning, match="too small to measure"):
        estimate = cl.estimate_noise(np.arange(1000) < 95, np.zeros(1000), noise=KNOWN)
    low, high = estimate.interval("prior")
    assert low < 1e-6 and estimate.corruption.prior < 0.01 < high


def test_a_threshold_is_not_tuned_with_another_samples_corruption(factory):
    other = cl.Corruption.from_flips(rho_pos=0.3, rho_neg=0.1, prior=0.8)
    with pytest.warns(cl.CorruptedLabelsWarning, match="describes these rows"):
        cl.tune_threshold(factory.noisy, factory.scores, other)


def test_the_unbiased_loss_warns_when_the_rates_are_too_high(factory):
    high = cl.Noise("flip", rho_pos=0.4, rho_neg=0.15)
    with pytest.warns(cl.CorruptedLabelsWarning, match="below zero"):
        cl.CorrectedLossClassifier("unbiased", noise=high).fit(factory.X, factory.noisy)


@pytest.mark.parametrize("setting", ["pu", "pu_case_control"])
def test_rates_that_a_setting_fixes_have_no_slack_in_their_bounds(factory, setting):
    estimate = cl.estimate_noise(factory.y, factory.scores, noise=setting)
    assert estimate.upper_bound("alpha") == estimate.upper_bound("rho_neg") == 0
