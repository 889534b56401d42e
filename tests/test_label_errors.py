import numpy as np
import pandas as pd
import pytest

import corruptlabels as cl

KNOWN = cl.Noise("flip", rho_pos=0.3, rho_neg=0.1)
STATED = {
    "in words": lambda y, s: {"assume_random": True},
    "by rates": lambda y, s: {"noise": KNOWN},
    "on an estimate": lambda y, s: {"noise": cl.estimate_noise(y, s, assume_random=True)},
}


@pytest.mark.parametrize("stated", STATED.values(), ids=STATED)
def test_if_errors_are_stated_to_be_random_p_wrong_is_the_posterior(factory, stated):
    given = np.where(factory.noisy, [[0.1], [0.7]], [[0.9], [0.3]])
    joint = given * [1 - factory.eta, factory.eta]
    truth = np.where(factory.noisy, joint[0], joint[1]) / joint.sum(axis=0)
    columns = factory.noisy, factory.scores
    found = cl.find_label_errors(*columns, **stated(*columns))
    assert np.abs(found["p_wrong"] - truth).mean() < 0.015
    assert "Errors are random" in repr(found)


def test_by_default_it_is_the_mean_of_the_two_extremes(factory):
    given = np.where(factory.noisy, [[0.1], [0.7]], [[0.9], [0.3]])
    joint = given * [1 - factory.eta, factory.eta]
    posterior = np.where(factory.noisy, joint[0], joint[1]) / joint.sum(axis=0)
    odds = factory.eta / (1 - factory.eta) * np.sqrt(0.6 / 0.4)
    by_features = np.where(factory.noisy, 1, odds) / (1 + odds)
    for how in ({}, {"noise": cl.estimate_noise(factory.noisy, factory.scores)}):
        found = cl.find_label_errors(factory.noisy, factory.scores, **how)
        assert np.abs(found["p_wrong"] - (posterior + by_features) / 2).mean() < 0.01


def test_errors_at_the_boundary_are_found_and_promised(factory):
    """The labeller sees the measurement and nothing else, and guesses by it."""
    y = np.random.default_rng(1).random(len(factory.y)) < factory.eta
    wrong, found = y != factory.y, cl.find_label_errors(y, factory.scores)
    assert wrong[found["flagged"]].mean() > 0.6 and found["flagged"][wrong].mean() > 0.4
    plan = cl.plan_review(y, factory.scores, n=100)
    assert plan.expected_wrong == pytest.approx(found["p_wrong"].nlargest(100).sum())
    assert 40 < plan.expected_wrong < wrong[plan.rows].sum()


@pytest.mark.parametrize("noise", ["pu", cl.Noise("flip", rho_neg=0.0)], ids=str)
def test_a_label_that_is_stated_to_be_right_is_never_doubted(factory, noise):
    y = factory.noisy & factory.y
    found = cl.find_label_errors(y, factory.scores, noise=noise)
    assert not found["p_wrong"][y == 1].any() and found["flagged"].any()


@pytest.mark.parametrize("setting", ["flip", "mutual", "pu_case_control"])
def test_the_totals_agree_with_the_rates_and_with_the_truth(factory, setting):
    alpha = 0.0 if setting == "pu_case_control" else 0.15
    sizes = {"n_pos": 2000, "n_neg": 3000}
    rows, noisy = cl.sample_mutual(factory.y, alpha=alpha, beta=0.3, **sizes, random_state=0)
    estimate = cl.estimate_noise(noisy, factory.scores[rows], noise=setting)
    found = cl.find_label_errors(noisy, factory.scores[rows], noise=setting, assume_random=True)
    by_label = found.groupby("label")["p_wrong"].mean().tolist()
    assert by_label == pytest.approx([estimate.beta, estimate.alpha], abs=0.02)
    wrong = noisy != factory.y[rows]
    real = {"expected_wrong": wrong.sum(), "expected_right_flags": wrong[found["flagged"]].sum()}
    assert {name: found.attrs[name] for name in real} == pytest.approx(real, rel=0.08)
    assert alpha or not found["p_wrong"][noisy == 1].any()


def test_the_result_keeps_the_users_labels_and_index(factory):
    index = pd.Index(np.arange(len(factory.y))[::-1] // 2, name="part")
    y = pd.Series(np.where(factory.noisy, "bad", "good"), index=index, dtype="category")
    found = cl.find_label_errors(y, factory.scores, pos_label="bad")
    assert found["label"].equals(y)
    plain = cl.find_label_errors(factory.noisy, factory.scores)
    assert found["p_wrong"].tolist() == plain["p_wrong"].tolist()


def test_clean_labels_get_no_more_flags_than_the_model_makes_mistakes(factory):
    found = cl.find_label_errors(factory.y, factory.scores)
    mistakes = np.mean((factory.eta > 0.5) != factory.y)
    assert 0 < found["flagged"].mean() < 1.2 * mistakes and "no noise" in repr(found)
    assert not cl.find_label_errors(factory.y, factory.scores, assume_random=True)["flagged"].any()


def test_cautions_about_the_rates_are_passed_on(factory):
    found = cl.find_label_errors(factory.noisy, factory.scores, noise="pu")
    assert "Left free" in str(found.attrs["cautions"])


@pytest.mark.parametrize("assume_random", [False, True])
def test_useless_scores_warn_and_single_out_no_row(factory, assume_random):
    for useless in (factory.X[:, 1], np.random.default_rng(0).random(8000), np.zeros(8000)):
        with pytest.warns(cl.CorruptedLabelsWarning, match="cannot be told"):
            found = cl.find_label_errors(factory.noisy, useless, assume_random=assume_random)
        assert found["p_wrong"].between(0.05, 0.6).all()
        assert found.groupby("label")["p_wrong"].std().max() < 0.03
