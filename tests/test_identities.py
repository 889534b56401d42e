"""Each identity that the code uses, against brute force on random discrete distributions."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit, rel_entr

import corruptlabels as cl
from corruptlabels._core._numbers import Counts, Draws
from corruptlabels._theory._corruption import sample_prior
from corruptlabels._theory._identification import (
    Range,
    range_from_rates,
    rates_from_range,
    upper_bounds,
)
from corruptlabels._theory._settings import RangeDraws, impose
from corruptlabels._theory._thresholds import clean_rates, find_best_cut

POINTS = 6
CLASSIFIERS = np.array(list(product([0.0, 1.0], repeat=POINTS)))


@dataclass
class World:
    """A joint table of (true class, label, x), from which everything is found by summing."""

    P: np.ndarray
    Q: np.ndarray
    prior: float
    joint: np.ndarray

    def __post_init__(self):
        cells = self.joint.sum(axis=2)
        self.labelled = self.joint.sum(axis=0)
        self.noisy_prior = cells[:, 1].sum()
        self.Q_bar, self.P_bar = self.labelled / self.labelled.sum(axis=1, keepdims=True)
        self.eta = self.prior * self.P / (self.prior * self.P + (1 - self.prior) * self.Q)
        self.eta_bar = self.labelled[1] / self.labelled.sum(axis=0)
        self.ends = Range(self.eta_bar.min(), self.eta_bar.max(), self.noisy_prior)
        self.rates = {
            "rho_pos": cells[1, 0] / cells[1].sum(),
            "rho_neg": cells[0, 1] / cells[0].sum(),
            "alpha": cells[0, 1] / cells[:, 1].sum(),
            "beta": cells[1, 0] / cells[:, 0].sum(),
            "prior": cells[1].sum(),
        }
        mixing = {name: self.rates[name] for name in ("alpha", "beta")}
        self.c = cl.Corruption(**mixing, prior=self.prior, noisy_prior=self.noisy_prior)
        self.fpr, self.fnr = CLASSIFIERS @ self.Q, (1 - CLASSIFIERS) @ self.P
        self.fpr_bar, self.fnr_bar = CLASSIFIERS @ self.Q_bar, (1 - CLASSIFIERS) @ self.P_bar

    def errors(self, called):
        return called @ self.Q, ~called @ self.P


def worlds(*settings, separable=False):
    rng = np.random.default_rng(0)
    for setting in 60 * (settings or ("flip", "symmetric", "pu", "pu_case_control", "mutual")):
        P, Q = rng.dirichlet(np.ones(POINTS), size=2)
        if separable:
            P[0] = Q[-1] = 0
        P, Q = P / P.sum(), Q / Q.sum()
        prior, share = rng.uniform(0.05, 0.95, 2)
        a, b, _ = 0.98 * rng.dirichlet(np.ones(3))
        if setting in ("mutual", "pu_case_control"):
            a, b = (a, b) if setting == "mutual" else (0, prior)
            cells = np.array([[1 - b, a], [b, 1 - a]]) * [1 - share, share]
        else:
            a, b = {"flip": (a, b), "symmetric": (a / 2, a / 2), "pu": (a, 0)}[setting]
            cells = np.array([[1 - b, b], [a, 1 - a]]) * [[1 - prior], [prior]]
        yield World(P, Q, prior, cells[:, :, None] * np.array([Q, P])[:, None, :])


def test_flips_are_mutual_contamination():
    for w in worlds("flip", "symmetric", "pu"):
        flips = {name: w.rates[name] for name in ("rho_pos", "rho_neg")}
        c = cl.Corruption.from_flips(**flips, prior=w.prior)
        assert_allclose(c.noisy_prior, w.noisy_prior)
        assert_allclose((1 - c.alpha) * w.P + c.alpha * w.Q, w.P_bar)
        assert_allclose(c.beta * w.P + (1 - c.beta) * w.Q, w.Q_bar)


def test_any_contamination_is_flips_at_the_sample_prior():
    for w in worlds():
        found = [w.c.rho_pos, w.c.rho_neg, sample_prior(w.c)]
        assert_allclose(found, [w.rates[name] for name in ("rho_pos", "rho_neg", "prior")])


@pytest.mark.parametrize("separable", [False, True])
def test_phi_and_its_inverse_link_the_class_probabilities(separable):
    for w in worlds(separable=separable):
        assert_allclose(cl.phi(w.eta, w.c), w.eta_bar, atol=1e-12)
        assert_allclose(cl.phi_inverse(w.eta_bar, w.c), w.eta, atol=1e-9)


def test_phi_increases_and_maps_prior_to_noisy_prior():
    for w in worlds():
        assert (np.diff(cl.phi(np.linspace(0, 1, 50), w.c)) > 0).all()
        assert_allclose(cl.phi(w.prior, w.c), w.noisy_prior)
        assert_allclose(cl.phi_inverse([0, 1], w.c), [0, 1], atol=1e-9)


def test_closed_forms_of_phi():
    for w in worlds("flip"):
        assert_allclose(w.eta_bar, (1 - w.c.rho_pos - w.c.rho_neg) * w.eta + w.c.rho_neg)
    for w in worlds("pu_case_control"):
        top = w.noisy_prior * w.eta
        assert_allclose(cl.phi(w.eta, w.c), top / (top + (1 - w.noisy_prior) * w.prior))


def test_corruption_adds_a_floor_and_ceiling_to_a_logistic_curve():
    for w in worlds():
        margin = logit(w.eta) - logit(w.prior) + logit(sample_prior(w.c))
        assert_allclose(w.c.rho_neg + (1 - w.c.rho_pos - w.c.rho_neg) * expit(margin), w.eta_bar)


@pytest.mark.parametrize(
    ("metric", "loss"),
    [
        ("accuracy", lambda fpr, fnr, p: (1 - p) * fpr + p * fnr),
        ("balanced_accuracy", lambda fpr, fnr, p: fpr + fnr),
        (cl.Costs(false_positive=2, false_negative=7), lambda a, b, p: 2 * (1 - p) * a + 7 * p * b),
    ],
)
def test_threshold_formulas_beat_every_classifier(metric, loss):
    for w in worlds():
        called = w.eta_bar > cl.phi(cl.optimal_threshold(metric, prior=w.prior), w.c)
        assert_allclose(loss(*w.errors(called), w.prior), loss(w.fpr, w.fnr, w.prior).min())


def f2(fpr, fnr, prior):
    hits, misses, false_alarms = prior * (1 - fnr), prior * fnr, (1 - prior) * fpr
    return 5 * hits / (5 * hits + 4 * misses + false_alarms)


def jaccard(fpr, fnr, prior):
    return prior * (1 - fnr) / (prior + (1 - prior) * fpr)


@pytest.mark.parametrize(
    ("metric", "value"),
    [(cl.FBeta(2), f2), (jaccard, jaccard), ("balanced_accuracy", lambda a, b, p: -a - b)],
)
def test_the_sweep_beats_every_classifier(metric, value):
    for w in worlds():
        order = np.argsort(w.eta_bar)
        counts = Counts(w.eta_bar[order], w.labelled.sum(axis=0)[order], w.labelled[1][order])
        called = w.eta_bar > find_best_cut(counts, w.c, metric)
        assert_allclose(value(*w.errors(called), w.prior), value(w.fpr, w.fnr, w.prior).max())


def test_clean_error_rates_are_recovered():
    for w in worlds():
        assert_allclose(clean_rates(w.fpr_bar, w.fnr_bar, w.c), [w.fpr, w.fnr], atol=1e-10)


def test_the_range_gives_the_rates_under_weak_separability():
    for w in worlds(separable=True):
        assert rates_from_range(w.ends) == pytest.approx(w.rates, abs=1e-10)
        assert_allclose(range_from_rates(w.c.alpha, w.c.beta, w.noisy_prior), w.ends, atol=1e-12)


def test_the_case_control_prior_is_beta():
    for w in worlds("pu_case_control", separable=True):
        assert_allclose([rates_from_range(w.ends)["beta"], upper_bounds(w.ends)["beta"]], w.prior)


def test_the_range_bounds_the_rates_without_weak_separability():
    for w in worlds():
        assert all(w.rates[name] <= bound + 1e-12 for name, bound in upper_bounds(w.ends).items())


@pytest.mark.parametrize(
    ("setting", "known", "spoilt"),
    [
        ("flip", ["rho_pos", "prior"], ["floor", "ceiling"]),
        ("flip", ["rho_neg", "prior"], ["floor", "ceiling"]),
        ("flip", ["rho_pos", "rho_neg"], ["floor", "ceiling"]),
        ("flip", ["prior"], []),
        ("symmetric", ["prior"], []),
        ("pu", ["prior"], ["floor", "ceiling"]),
        ("pu_case_control", [], ["floor"]),
        ("mutual", ["alpha"], ["floor"]),
        ("mutual", ["beta"], ["ceiling"]),
    ],
)
def test_known_values_restore_the_ends_that_they_determine(setting, known, spoilt):
    for w in worlds(setting, separable=True):
        noise = cl.Noise(setting, **{name: w.rates[name] for name in known})
        wrong = {end: (getattr(w.ends, end) + w.noisy_prior) / 2 for end in spoilt}
        ends = RangeDraws(*map(Draws.exact, w.ends._replace(**wrong)))
        assert_allclose(np.ravel(impose(ends, noise).stacked), w.ends, atol=1e-9)


def test_balanced_error_and_auc_are_immune():
    for w in worlds():
        shrink, shift = 1 - w.c.alpha - w.c.beta, (w.c.alpha + w.c.beta) / 2
        assert_allclose((w.fpr_bar + w.fnr_bar) / 2, shrink * (w.fpr + w.fnr) / 2 + shift)
        wins = (1 + np.sign(np.subtract.outer(*2 * [np.arange(POINTS) // 2]))) / 2
        assert_allclose(w.P_bar @ wins @ w.Q_bar, shrink * (w.P @ wins @ w.Q) + shift)


@pytest.mark.parametrize("loss", ["log", "squared"])
def test_the_regret_bounds_hold(loss):
    rng = np.random.default_rng(1)
    for w in worlds():
        guess = expit(logit(w.eta_bar) + rng.normal(0, rng.choice([0.1, 1]), POINTS))
        pointwise = {
            "log": rel_entr(w.eta_bar, guess) + rel_entr(1 - w.eta_bar, 1 - guess),
            "squared": (guess - w.eta_bar) ** 2,
        }
        weights = {"accuracy": [1 - w.prior, w.prior], "balanced_accuracy": [0.5, 0.5]}
        cuts = {"accuracy": cl.phi(0.5, w.c), "balanced_accuracy": w.noisy_prior}
        real = {
            metric: np.dot(weight, w.errors(guess > cuts[metric]))
            - np.dot(weight, [w.fpr, w.fnr]).min()
            for metric, weight in weights.items()
        }
        best, ours = (w.P @ np.sign(np.subtract.outer(s, s)) @ w.Q / 2 for s in (w.eta, guess))
        regret = pointwise[loss] @ w.labelled.sum(axis=0)
        for metric, value in (real | {"auc": best - ours}).items():
            assert value <= cl.regret_bound(regret, w.c, metric=metric, loss=loss) + 1e-12


def test_the_unbiased_loss_averages_to_the_clean_one_in_each_class():
    for w in worlds():
        cells = w.joint.sum(axis=2)
        flips = cl.Noise("flip", rho_pos=w.c.rho_pos, rho_neg=w.c.rho_neg)
        each = cl.corrected_loss([0.7, 0.7], [0, 1], flips, loss="unbiased", reduction="none")
        assert_allclose(cells @ each / cells.sum(axis=1), np.logaddexp(0, [0.7, -0.7]))
