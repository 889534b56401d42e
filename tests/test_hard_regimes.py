"""The right behaviour where the data are least helpful. Each test runs several seeds."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import corruptlabels as cl

pytestmark = pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")


def flipped(n, rho_pos, rho_neg, seed, **shape):
    X, y, eta = cl.datasets.make_gaussians(n, random_state=seed, **shape)
    return X, y, eta, cl.flip_labels(y, rho_pos=rho_pos, rho_neg=rho_neg, random_state=seed)


def holds(estimate, name, truth):
    low, high = estimate.interval(name)
    return low <= truth <= high


@pytest.mark.parametrize("prior", [0.01, 0.05])
@pytest.mark.parametrize("flips", [(0.1, 0.2), (0.2, 0.4)])
@pytest.mark.slow
def test_rare_positives_do_not_lose_to_always_saying_no(prior, flips):
    shape = {"prior": prior, "n_features": 5, "separation": 4}
    X_test, y_test, *_ = flipped(10_000, 0, 0, 99, **shape)
    errors = []
    for seed in range(3):
        X, _, _, noisy = flipped(4000, *flips, seed, **shape)
        clf = cl.CorruptedLabelClassifier(random_state=seed).fit(X, noisy)
        errors.append(np.mean(clf.predict(X_test) != y_test))
    assert np.mean(errors) <= y_test.mean() + 0.001
    if prior == 0.05:
        assert np.mean(errors) < y_test.mean() / 2


@pytest.mark.slow
def test_a_faint_signal_of_a_rare_class_is_not_taken_for_coin_tosses():
    errors, held, widths = [], [], []
    for seed in range(100):
        X, y, _, noisy = flipped(4000, 0.2, 0.4, seed, prior=0.04, separation=1.8, n_features=1)
        clf = cl.CorruptedLabelClassifier(
            LogisticRegression(), random_state=seed, assume_random=True
        ).fit(X, noisy)
        errors.append(np.mean(clf.predict(X) != y) - y.mean())
        held.append(holds(clf.noise_, "rho_pos", 0.2))
        widths.append(np.ptp(clf.noise_.interval("rho_pos")))
    assert np.mean(widths) < 0.62  # the labels alone allow 0.58
    assert np.mean(held) >= 0.92 and np.mean(errors) < 0.01


@pytest.mark.slow
def test_overlapping_classes_widen_the_interval_and_say_why():
    runs = [flipped(4000, 0.3, 0.1, seed, separation=1.2) for seed in range(200)]
    estimates = [cl.estimate_noise(noisy, X[:, 0], assume_random=True) for X, _, _, noisy in runs]
    assert np.mean([holds(each, "rho_pos", 0.3) for each in estimates]) >= 0.93
    assert 0.15 < np.mean([np.ptp(each.interval("rho_pos")) for each in estimates]) < 0.35
    assert np.mean([abs(each.rho_pos - 0.3) for each in estimates]) < 0.08
    assert np.mean(["does not clearly level off" in str(each.cautions) for each in estimates]) > 0.6


@pytest.mark.slow
def test_a_plateau_draws_no_caution():
    runs = [flipped(4000, 0.3, 0.1, seed, separation=5) for seed in range(40)]
    assert np.mean([bool(cl.estimate_noise(z, X[:, 0]).cautions) for X, _, _, z in runs]) <= 0.05


@pytest.mark.parametrize("side", ["rho_pos", "rho_neg"])
@pytest.mark.slow
def test_a_pure_end_beyond_a_shelf_gives_the_rate(side):
    rank, found = np.linspace(0, 1, 60_000), []
    for seed in range(100):
        y = np.random.default_rng(seed).random(60_000) < np.select(
            [rank > 0.97, rank > 0.5], [0.9, 0.75], 0.2
        )
        estimate = cl.estimate_noise(
            *((y, rank) if side == "rho_pos" else (~y, -rank)), assume_random=True
        )
        found.append([getattr(estimate, side), *estimate.interval(side)])
    middle, low, high = np.transpose(found)
    assert np.mean(abs(middle - 0.1)) < 0.02 and np.mean(high - low) < 0.12
    assert np.mean((low < 0.1) & (high > 0.1)) >= 0.92


def test_a_side_that_takes_nearly_every_row_still_gives_an_estimate():
    rng = np.random.default_rng(21)  # the 35 rows at one end all have the same label
    y = rng.random(4000) < 0.01
    noisy = y ^ (rng.random(4000) < np.where(y, 0.2, 0.4))
    assert np.isfinite(cl.estimate_noise(noisy, rng.normal(4 * y)).rho_neg)


def test_a_thin_side_widens_its_interval_and_says_why():
    X, _, _, noisy = flipped(1000, 0.3, 0.02, 0, prior=0.025, separation=8)
    estimate = cl.estimate_noise(noisy, X[:, 0], assume_random=True)
    assert np.ptp(estimate.interval("rho_pos")) > 0.2 > 0.03 > np.ptp(estimate.interval("rho_neg"))
    assert "rows stand out at the highest scores" in estimate.cautions[0]


@pytest.mark.slow
def test_clean_labels_report_no_noise_and_cost_next_to_nothing():
    X, y = (part.to_numpy() for part in cl.datasets.load_spambase())
    test = np.arange(len(y)) % 3 == 0
    clf = cl.CorruptedLabelClassifier(random_state=0).fit(X[~test], y[~test])
    corrected, plain = (np.mean(m.predict(X[test]) != y[test]) for m in (clf, clf.estimator_))
    assert max(clf.noise_.rho_pos, clf.noise_.rho_neg) < 0.02 and corrected < plain + 0.005


@pytest.mark.slow
def test_a_few_hundred_rows_are_enough_to_help():
    X_test, y_test, eta, _ = flipped(5000, 0, 0, 99)
    errors, held, widths = [], [], []
    for seed in range(60):
        X, _, _, noisy = flipped(250, 0.3, 0.1, seed)
        clf = cl.CorruptedLabelClassifier(random_state=seed, assume_random=True).fit(X, noisy)
        errors.append([np.mean(m.predict(X_test) != y_test) for m in (clf, clf.estimator_)])
        held += [holds(clf.noise_, "rho_pos", 0.3), holds(clf.noise_, "rho_neg", 0.1)]
        widths.append(np.ptp(clf.noise_.interval("rho_pos")))
    assert np.mean(widths) < 0.4
    corrected, plain = np.mean(errors, axis=0)
    # In so few rows the noise cannot always be told from none, and then it is left alone.
    assert corrected < min(plain, np.mean((eta > 0.5) != y_test) + 0.04) and np.mean(held) >= 0.92


@pytest.mark.parametrize(("prior", "tolerance"), [(0.001, 0.005), (0.02, 0.01), (0.95, 0.03)])
@pytest.mark.slow
def test_nearly_empty_and_nearly_pure_pools(prior, tolerance):
    X, y, _ = cl.datasets.make_gaussians(20_000, separation=4, random_state=0)
    errors, held, widths = [], [], []
    for seed in range(200):
        sizes = {"n_labelled": 1000, "n_unlabelled": 3000}
        rows, noisy = cl.sample_case_control(y, **sizes, prior=prior, random_state=seed)
        estimate = cl.estimate_noise(noisy, X[rows, 0], noise="pu_case_control", assume_random=True)
        errors.append(abs(estimate.corruption.prior - prior))
        held.append(holds(estimate, "prior", prior))
        widths.append(np.ptp(estimate.interval("prior")))
    assert np.mean(widths) < 8 * tolerance
    assert np.mean(errors) < tolerance and np.mean(held) >= 0.92


def test_the_default_model_spends_less_on_each_row_of_a_large_table(monkeypatch):
    for name, rows in {"SAMPLE": 500, "BOOSTING": 1000}.items():
        monkeypatch.setattr(f"corruptlabels._learn._default_model.{name}_ROWS", rows)
    monkeypatch.setattr("corruptlabels._learn._default_model.BLOCK", 700)
    X, y, eta, noisy = flipped(6000, 0.3, 0.1, 0)
    clf = cl.CorruptedLabelClassifier(random_state=0).fit(X, noisy)
    assert len(clf.estimator_.committees) == 2
    assert np.mean(clf.predict(X) != y) < np.mean((eta > 0.5) != y) + 0.015
