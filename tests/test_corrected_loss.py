"""`corrected_loss` against closed forms. Those that need PyTorch are in test_torch.py."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import corruptlabels as cl

FLIPS = cl.Noise("flip", rho_pos=0.3, rho_neg=0.1)
MUTUAL = cl.Corruption(alpha=0.1, beta=0.3, prior=0.25, noisy_prior=0.6)
LOGITS, Y = np.linspace(-4, 4, 40), np.arange(40) % 3 == 0
POSITIVE, NEGATIVE = np.logaddexp(0, -LOGITS), np.logaddexp(0, LOGITS)


@pytest.mark.parametrize("noise", [FLIPS, MUTUAL, cl.Noise("pu", rho_pos=0.6)], ids=repr)
def test_the_default_is_the_mean_log_loss_through_phi(noise):
    rate = cl.phi(expit(LOGITS), noise)
    assert_allclose(
        cl.corrected_loss(LOGITS, Y, noise), -np.log(np.where(Y, rate, 1 - rate)).mean()
    )


def test_the_unbiased_loss_averages_to_the_clean_risk_of_the_population():
    P, Q = np.random.default_rng(0).dirichlet(np.ones(40), size=2)
    one, zero = (
        cl.corrected_loss(LOGITS, np.full(40, k), MUTUAL, loss="unbiased", reduction="none")
        for k in (1, 0)
    )
    risk = 0.6 * (0.9 * P + 0.1 * Q) @ one + 0.4 * (0.3 * P + 0.7 * Q) @ zero
    assert_allclose(risk, 0.25 * P @ POSITIVE + 0.75 * Q @ NEGATIVE)


@pytest.mark.parametrize(("setting", "unlabelled"), [("pu_case_control", ~Y), ("pu", Y | ~Y)])
@pytest.mark.parametrize("memorised", [False, True])
def test_nnpu_is_the_formula_of_kiryo_et_al(setting, unlabelled, memorised):
    logits, noise = (
        np.where(Y, 5.0, -5.0) if memorised else LOGITS + 1,
        cl.Noise(setting, prior=0.5),
    )
    losses = {
        "nnpu": (lambda m: expit(-m), 0),
        "unbiased": (lambda m: np.logaddexp(0, -m), -np.inf),
    }
    for loss, (of_margin, least) in losses.items():
        on_negatives = of_margin(-logits[unlabelled]).mean() - 0.5 * of_margin(-logits[Y]).mean()
        assert (on_negatives < 0) == memorised
        wanted = 0.5 * of_margin(logits[Y]).mean() + max(on_negatives, least)
        assert_allclose(cl.corrected_loss(logits, Y, noise, loss=loss), wanted)


@pytest.mark.parametrize("loss", ["likelihood", "unbiased", "weighted", "nnpu"])
def test_the_classifier_minimises_the_same_loss(factory, loss):
    noise, X = cl.Noise("pu", rho_pos=0.5), factory.X[:2000]
    y = cl.flip_labels(factory.y[:2000], rho_pos=0.5, rho_neg=0, random_state=0)
    clf = cl.CorrectedLossClassifier(loss, noise=noise).fit(X, y)

    def penalised(theta):
        total = cl.corrected_loss(X @ theta[:-1] + theta[-1], y, noise, loss=loss, reduction="sum")
        return total + np.sum((theta[:-1] * X.std(axis=0)) ** 2) / 2

    best = np.r_[clf.coef_[0], clf.intercept_]
    for step in 0.05 * np.eye(len(best)):
        assert min(penalised(best + step), penalised(best - step)) > penalised(best)


def test_the_classifiers_probabilities_are_calibrated_after_nnpu(factory):
    y = cl.flip_labels(factory.y, rho_pos=0.5, rho_neg=0, random_state=0)
    clf = cl.CorrectedLossClassifier("nnpu", noise=cl.Noise("pu", rho_pos=0.5)).fit(factory.X, y)
    positive = clf.predict_proba(factory.X)[:, 1]
    unscaled = expit(clf.decision_function(factory.X))
    assert np.abs(positive - factory.eta).mean() < 0.02 < np.abs(unscaled - factory.eta).mean()
    assert np.array_equal(positive > 0.5, clf.predict(factory.X))


@pytest.mark.parametrize(("shape", "unreduced"), [((40, 1), (40, 1)), ((20, 2), (20,))])
def test_an_unreduced_loss_has_one_value_for_each_margin(shape, unreduced):
    found = cl.corrected_loss(LOGITS.reshape(shape), Y[: shape[0]], FLIPS, reduction="none")
    assert found.shape == unreduced


@pytest.mark.parametrize("loss", ["likelihood", "unbiased", "weighted", "nnpu"])
@pytest.mark.parametrize("y", [[0, 1, 0, 1], [0, 0, 0, 0], [1, 1, 1, 1]])
@pytest.mark.parametrize(
    "noise", [cl.Noise("pu", rho_pos=0.5), cl.Noise("pu_case_control", prior=0.3)], ids=repr
)
def test_extreme_logits_and_batches_of_one_label_are_finite(loss, y, noise):
    found = cl.corrected_loss(np.float32([-np.inf, -1e4, 1e4, np.inf]), y, noise, loss=loss)
    assert np.isfinite(found) and found.dtype == np.float32


@pytest.mark.parametrize(
    ("logits", "y"),
    [
        (LOGITS[:, None], Y),
        (LOGITS, Y[:, None]),
        (np.c_[1 - LOGITS / 2, 1 + LOGITS / 2], Y),
        (LOGITS.tolist(), 2 * Y - 1),
        (pd.Series(LOGITS), pd.Series(Y)),
    ],
)
def test_every_usual_shape_gives_the_same_loss(logits, y):
    total = cl.corrected_loss(logits, y, FLIPS, reduction="sum")
    assert_allclose(total, 40 * cl.corrected_loss(LOGITS, Y, FLIPS))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": Y + 1}, "1 for the positive label"),
        ({"y": np.where(Y, 1, np.nan)}, "missing values"),
        ({"y": np.where(Y, "spam", "ham")}, "1 for the positive label"),
        ({"y": np.ma.masked_equal(Y * 1, 1)}, "missing values"),
        ({"logits": pd.Series(LOGITS), "y": pd.Series(Y)[::-1]}, "index"),
        ({"y": Y[:5]}, r"\(5,\) .* \(40,\)"),
        ({"logits": np.zeros((40, 3))}, r"\(40, 3\)"),
        ({"noise": cl.Noise("flip", rho_pos=0.3)}, "needs rho_neg"),
        ({"noise": cl.Noise("mutual", alpha=0.1, beta=0.1)}, "true share of positives"),
        ({"loss": "nnpu"}, "positive and unlabelled"),
        ({"loss": "hinge"}, "Unknown loss"),
        ({"reduction": "max"}, "reduction"),
    ],
)
def test_bad_input_names_its_cause(change, message):
    with pytest.raises(ValueError, match=message):
        cl.corrected_loss(**{"logits": LOGITS, "y": Y, "noise": FLIPS} | change)


@pytest.mark.parametrize("loss", ["unbiased", "nnpu"])
def test_a_batch_without_a_labelled_positive_does_not_count_as_all_negative(loss):
    noise = cl.Noise("pu_case_control", prior=0.4)
    assert cl.corrected_loss(LOGITS, 0 * Y, noise, loss=loss) == 0


def test_a_linear_fit_that_stops_at_the_limit_of_nnpu_says_so(factory):
    y = cl.flip_labels(factory.y, rho_pos=0.7, rho_neg=0, random_state=0)
    with pytest.warns(cl.CorruptedLabelsWarning, match="rates may be too high"):
        cl.CorrectedLossClassifier("nnpu", noise=cl.Noise("pu", prior=0.6)).fit(factory.X, y)


def test_a_prior_that_the_labels_refute_is_a_warning():
    with pytest.warns(cl.CorruptedLabelsWarning, match="of y is positive"):
        cl.corrected_loss(LOGITS, ~Y, cl.Noise("pu", prior=0.1))


def test_an_estimate_corrects_only_evident_noise_and_only_for_the_label_one(factory):
    noisy, clean = (cl.estimate_noise(y, factory.scores) for y in (factory.noisy, factory.y))
    assert cl.corrected_loss(LOGITS, Y, noisy) == cl.corrected_loss(LOGITS, Y, noisy.corruption)
    assert_allclose(cl.corrected_loss(LOGITS, Y, clean), np.where(Y, POSITIVE, NEGATIVE).mean())
    with pytest.raises(ValueError, match="Recode"):
        cl.corrected_loss(LOGITS, Y, cl.estimate_noise(factory.noisy, -factory.scores, pos_label=0))
