import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

import corruptlabels as cl

LOSSES = ["likelihood", "unbiased", "weighted"]


@pytest.mark.parametrize("loss", LOSSES)
def test_without_noise_every_loss_is_logistic_regression(factory, loss):
    X = (factory.X - factory.X.mean(axis=0)) / factory.X.std(axis=0)
    none = cl.Noise("flip", rho_pos=0, rho_neg=0)
    ours = cl.CorrectedLossClassifier(loss, noise=none, l2=4).fit(X, factory.y)
    theirs = LogisticRegression(C=0.25, tol=1e-8).fit(X, factory.y)
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=0.01)


def test_the_weighted_loss_is_logistic_regression_with_class_weights(factory):
    X = (factory.X - factory.X.mean(axis=0)) / factory.X.std(axis=0)
    known = cl.Noise("flip", rho_pos=0.3, rho_neg=0.1)
    ours = cl.CorrectedLossClassifier("weighted", noise=known).fit(X, factory.noisy)
    theirs = LogisticRegression(class_weight={1: 1.2, 0: 0.8}, tol=1e-8).fit(X, factory.noisy)
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-3)


@pytest.mark.parametrize("loss", ["likelihood", "unbiased"])
def test_case_control_data_give_a_classifier_for_the_pool(loss):
    X, y, eta = cl.datasets.make_gaussians(60_000, prior=0.15, random_state=0)
    labels = np.where(y, "bad", "good")
    sizes = {"n_labelled": 5000, "n_unlabelled": 15_000}
    rows, noisy = cl.sample_case_control(labels, **sizes, pos_label="bad", random_state=0)
    noise = cl.Noise("pu_case_control", prior=0.15)
    clf = cl.CorrectedLossClassifier(loss, noise=noise, pos_label="bad").fit(X[rows], noisy)
    assert np.mean(clf.predict(X) != labels) < np.mean((eta > 0.5) != y) + 0.02
    assert np.abs(clf.predict_proba(X)[:, 0] - eta).mean() < 0.015


def test_open_rates_are_estimated(factory):
    clf = cl.CorrectedLossClassifier(random_state=0).fit(factory.X, factory.noisy)
    assert [clf.noise_.rho_pos, clf.noise_.rho_neg] == pytest.approx([0.3, 0.1], abs=0.03)
    assert np.abs(clf.predict_proba(factory.X)[:, 1] - factory.eta).mean() < 0.02


def test_nothing_is_offered_that_cannot_be_had(factory):
    assert not hasattr(cl.CorrectedLossClassifier("weighted"), "predict_proba")
    with pytest.raises(ValueError, match="true share of positives"):
        cl.CorrectedLossClassifier(noise="mutual").fit(factory.X, factory.noisy)
