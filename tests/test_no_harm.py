"""The classifier acts on the noise that is proven or stated, and otherwise keeps to its model."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import corruptlabels as cl


def clean(seed, slope=0.8, intercept=-2, rows=3000):
    """One weak feature, and no wrong label."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=rows)
    return x, (rng.random(rows) < expit(slope * x + intercept)) * 1


@pytest.mark.parametrize("shape", [(0.8, -2), (0.8, 2), (0.5, 0), (1.5, -1)])
@pytest.mark.slow
def test_the_lower_ends_hold_on_clean_labels(shape):
    estimates = [cl.estimate_noise(*clean(seed, *shape)[::-1]) for seed in range(100)]
    for rate in ("rho_pos", "rho_neg"):
        assert sum(each.interval(rate)[0] > 0 for each in estimates) <= 5


MODELS = {
    "threshold": lambda **how: cl.CorruptedLabelClassifier(LogisticRegression(), **how),
    "loss": cl.CorrectedLossClassifier,
}


@pytest.mark.parametrize("noise", ["flip", "symmetric"])
@pytest.mark.parametrize("model", MODELS)
def test_clean_labels_keep_their_probabilities(model, noise):
    x, y = clean(0)
    clf = MODELS[model](noise=noise, random_state=0).fit(x[:, None], y)
    assert abs(clf.predict_proba(x[:, None])[:, 1] - expit(0.8 * x - 2)).mean() < 0.02
    assert "corrected nothing" in repr(clf.noise_)


@pytest.mark.parametrize("stated", [{"assume_random": True}, {"noise": "pu"}], ids=str)
@pytest.mark.parametrize("model", MODELS)
def test_a_stated_assumption_is_acted_on(model, stated):
    x, y = clean(0)
    clf = MODELS[model](random_state=0, **stated).fit(x[:, None], y)
    assert abs(clf.noise_.prior - y.mean()) > 0.05
    assert clf.predict_proba(x[:, None])[:, 1].mean() == pytest.approx(clf.noise_.prior, abs=0.025)
    assert "corrected nothing" not in repr(clf.noise_)


def test_the_note_of_no_correction_is_about_this_fit_alone():
    x, y = clean(0)
    first = MODELS["threshold"](random_state=0).fit(x[:, None], y)
    second = MODELS["threshold"](noise=first.noise_, assume_random=True).fit(x[:, None], y)
    assert "corrected nothing" in first.to_html() and "corrected nothing" not in second.to_html()


@pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")
@pytest.mark.parametrize("model", [LogisticRegression(), LinearSVC()], ids=str)
@pytest.mark.parametrize(
    "how",
    [{}, {"assume_random": True}, {"noise": cl.Noise("flip", rho_pos=0.4, rho_neg=0.4)}],
    ids=["default", "stated", "known"],
)
def test_a_small_table_does_not_lose_to_its_own_model(model, how):
    errors = []
    for seed in range(25):
        X, truth, _ = cl.datasets.make_gaussians(1300, n_features=4, random_state=seed)
        y = cl.flip_labels(truth[:300], rho_pos=0.4, rho_neg=0.4, random_state=seed + 1000)
        clf = cl.CorruptedLabelClassifier(model, random_state=0, **how).fit(X[:300], y)
        errors.append([np.mean(k.predict(X[300:]) != truth[300:]) for k in (clf, clf.estimator_)])
    ours, plain = np.mean(errors, axis=0)
    assert ours < plain + 0.02


@pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")
def test_with_weak_evidence_the_probabilities_are_the_models_own():
    x, y = clean(0, slope=0.3, intercept=-0.5, rows=200)
    clf = MODELS["threshold"](random_state=0).fit(x[:, None], y)
    ours, own = (each.predict_proba(x[:, None]) for each in (clf, clf.estimator_))
    assert abs(ours - own).mean() < 0.01 < own[:, 1].std() / 3
    assert "corrected nothing" in repr(clf.noise_)


def test_answers_that_confirm_the_labels_do_not_bring_the_correction_back():
    x, y = clean(0)
    checked = np.where(np.arange(3000) < 10, y, np.nan)
    clf = MODELS["threshold"](random_state=0).fit(x[:, None], y, verified=checked)
    assert clf.noise_.rho_pos > 0.1
    assert abs(clf.predict_proba(x[:, None])[:, 1].mean() - y.mean()) < 0.02


def test_clean_labels_stay_in_order():
    for seed in range(10):
        x, y = clean(seed)
        found = cl.find_label_errors(y, x)
        assert (np.diff(found["p_wrong"].to_numpy()[y == 0][np.argsort(x[y == 0])]) > 0).all()


def test_noise_at_one_end_does_not_license_a_correction_at_the_other():
    """Two labels in a hundred are false positives, and no positive is missed."""
    x, truth = clean(0, 1.2, -4, rows=40_000)
    y = cl.flip_labels(truth, rho_pos=0, rho_neg=0.02, random_state=0)
    clf = MODELS["threshold"](random_state=0).fit(x[:, None], y)
    assert clf.noise_.rho_pos > 0.1 and clf.noise_.interval("rho_neg")[0] > 0
    top = np.array([[3.0]])
    assert clf.predict_proba(top)[0, 1] == pytest.approx(expit(1.2 * 3 - 4), abs=0.08)


def test_given_rates_are_corrected_for_however_weak_the_features():
    x, truth = clean(0, intercept=0, rows=8000)
    y = cl.flip_labels(truth, rho_pos=0.4, rho_neg=0, random_state=0)
    clf = MODELS["threshold"](noise=cl.Noise("pu", rho_pos=0.4), random_state=0).fit(x[:, None], y)
    assert clf.predict_proba(x[:, None])[:, 1].mean() == pytest.approx(truth.mean(), abs=0.03)


def test_heavy_noise_on_a_small_class_is_told_from_none():
    for seed in range(20):
        X, y, _ = cl.datasets.make_gaussians(1500, prior=0.14, separation=6, random_state=seed)
        noisy = cl.flip_labels(y, rho_pos=0.2, rho_neg=0.4, random_state=seed)
        assert cl.estimate_noise(noisy, X[:, 0]).interval("rho_neg")[0] > 0.3
