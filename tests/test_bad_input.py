"""Bad input gets an error that names the cause and the cure, at every door."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold

import corruptlabels as cl

X = np.arange(24.0)[:, None]
Y = np.arange(24) % 2
C = cl.Corruption(alpha=0.1, beta=0.2, prior=0.4, noisy_prior=0.5)
SCORED = {
    "estimate_noise": cl.estimate_noise,
    "find_label_errors": cl.find_label_errors,
    "tune_threshold": lambda y, scores: cl.tune_threshold(y, scores, C),
}
PAIRED = SCORED | {
    "classifier": lambda y, X: cl.CorruptedLabelClassifier().fit(X, y),
    "wrapper": lambda y, X: cl.CorruptedLabelClassifier(LogisticRegression()).fit(X, y),
    "loss": lambda y, X: cl.CorrectedLossClassifier().fit(X, y),
    "network": lambda y, X: cl.SigmoidNetworkClassifier().fit(X, y),
    "kernel": lambda y, X: cl.KernelLogisticRegression().fit(X, y),
}
LABELLED = PAIRED | {
    "flip_labels": lambda y, _: cl.flip_labels(y, rho_pos=0.1, rho_neg=0.1),
    "case_control": lambda y, _: cl.sample_case_control(y, n_labelled=2, n_unlabelled=2),
}


@pytest.mark.parametrize("door", LABELLED)
@pytest.mark.parametrize(
    ("y", "message"),
    [
        (np.ones(24), "only one class.*Include rows of both"),
        (np.arange(24) % 3, "3 classes.*Reduce them to two"),
        (np.linspace(0, 1, 24), "continuous.*cut them at one half"),
        (np.r_[np.nan, np.nan, Y[2:]], "2 missing.*Drop or label"),
        (np.array([1, "a"] * 12, dtype=object), "mixes types.*Convert"),
    ],
)
def test_bad_labels(door, y, message):
    with pytest.raises(ValueError, match=message):
        LABELLED[door](y, X)


@pytest.mark.parametrize("door", PAIRED)
def test_lengths_that_differ(door):
    with pytest.raises(ValueError, match=r"lengths differ.*y has 20 rows.*Pass the same rows"):
        PAIRED[door](Y[:20], X)


@pytest.mark.parametrize("door", SCORED)
@pytest.mark.parametrize("bad", [np.nan, np.inf, None])
def test_scores_that_are_not_numbers(door, bad):
    with pytest.raises(ValueError, match=r"1 NaN or infinite.*Drop those rows"):
        SCORED[door](Y, [bad, *range(23)])


def test_a_model_that_returns_nan():
    class Broken(LogisticRegression):
        def predict_proba(self, X):
            return np.full((len(X), 2), np.nan)

    with pytest.raises(ValueError, match=r"output of Broken has .* NaN"):
        cl.CorruptedLabelClassifier(Broken()).fit(X, Y)


@pytest.mark.parametrize("b", [0.5, 0.7])
@pytest.mark.parametrize(
    "door",
    [
        lambda a, b: cl.Corruption(alpha=a, beta=b, noisy_prior=0.5),
        lambda a, b: cl.Corruption.from_flips(rho_pos=a, rho_neg=b, prior=0.5),
        lambda a, b: cl.Noise("flip", rho_pos=a, rho_neg=b),
        lambda a, b: cl.Noise("symmetric", rho_pos=b),
        lambda a, b: cl.Noise("mutual", alpha=a, beta=b),
        lambda a, b: cl.flip_labels(Y, rho_pos=a, rho_neg=b),
        lambda a, b: cl.sample_mutual(Y, alpha=a, beta=b, n_pos=2, n_neg=2),
    ],
)
def test_rates_that_sum_to_one_or_more(door, b):
    with pytest.raises(ValueError, match=r"must be less than 1.*swap the two labels"):
        door(0.5, b)


def fit(estimator=None, y=Y, **options):
    return cl.CorruptedLabelClassifier(estimator, **options).fit(X, y)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cl.estimate_noise(Y + 1, X), "pos_label="),
        (lambda: cl.estimate_noise(Y, X, pos_label=2), "Choose one of"),
        (lambda: cl.estimate_noise([], []), "empty"),
        (lambda: cl.estimate_noise(Y, X, noise="PU"), "Unknown noise setting"),
        (lambda: cl.estimate_noise(Y, X, noise=(0.1, 0.2)), "Name known rates"),
        (lambda: cl.estimate_noise(Y, X, method="best"), "Unknown method"),
        (lambda: cl.estimate_noise(X > 11, X, method="minmax"), "calibrated probabilities"),
        (lambda: cl.estimate_noise(Y, X, noise=cl.Noise("pu", rho_pos=0.9)), "cannot happen"),
        (lambda: cl.estimate_noise(Y, X, noise=cl.Noise("pu", prior=0.01)), "cannot happen"),
        (lambda: cl.estimate_noise((X > 11) & (X < 23), X).interval("rho"), "Unknown quantity"),
        (
            lambda: cl.estimate_noise((X > 11) & (X < 23), X).interval("beta", level=95),
            "between 0 and 1",
        ),
        (lambda: cl.Noise("symmetric", rho_pos=0.1, rho_neg=0.2), "Give only one"),
        (lambda: cl.Noise("flip", rho_pos=0.1, rho_neg=0.2, prior=0.3), "Leave out"),
        (lambda: cl.Noise("flip", rho_pos=np.nan), "between 0 and 1"),
        (lambda: cl.phi(1.2, C), "must hold probabilities"),
        (lambda: cl.phi(0.5, cl.Corruption(alpha=0, beta=0, noisy_prior=0.5)), "Supply it"),
        (lambda: cl.optimal_threshold("f1"), "Use tune_threshold"),
        (lambda: cl.tune_threshold(Y, X, C, metric=lambda *_: np.nan), "not all NaN"),
        (lambda: cl.Costs(false_positive=0, false_negative=1), "positive number"),
        (lambda: cl.SigmoidNetworkClassifier(l2=[]).fit(X, Y), "l2 must be"),
        (lambda: cl.datasets.load_segment(positive="sea"), "Unknown class"),
        (lambda: fit(noise=0.1), "Name known rates"),
        (lambda: fit(metric=f1_score), "not of .y_true, y_pred."),
        (lambda: fit(metric="auc"), "Unknown metric"),
        (lambda: fit(LinearRegression()), "neither predict_proba nor decision_function"),
        (lambda: fit(y=X[:, 0] == 0), "at least 2 rows of each"),
        (lambda: fit(cv=1), "at least 2"),
        (lambda: fit(cv=[(range(1, 24), [0])]), "do not hold both classes"),
        (lambda: fit(cv=[(range(24), range(24))]), "Keep them apart"),
        (lambda: fit(cv=KFold(2), y=X[:, 0] > 11), "Shuffle or stratify"),
    ],
)
def test_other_mistakes(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
