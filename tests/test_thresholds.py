"""A tuned threshold splits the scores as intended, in the precision that they came in."""

import numpy as np
import pytest

import corruptlabels as cl

CLEAN = cl.Noise("flip", rho_pos=0, rho_neg=0)
Y = np.arange(200) % 2 == 1


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("score", [-3, 0.3, 0.7, 0.999])
@pytest.mark.parametrize("towards", [-np.inf, np.inf])
def test_neighbouring_scores_are_separated(dtype, score, towards):
    low, high = sorted([dtype(score), np.nextafter(dtype(score), dtype(towards))])
    scores = np.where(Y, high, low)
    np.testing.assert_array_equal(scores > cl.tune_threshold(Y, scores, CLEAN), Y)


@pytest.mark.parametrize("high", [1.0, 1e300])
def test_distant_scores_are_cut_in_the_middle(high):
    assert cl.tune_threshold(Y, Y * high, CLEAN) == high / 2


@pytest.mark.parametrize("metric", ["accuracy", "f1", lambda fpr, fnr, prior: -max(fpr, fnr)])
def test_rates_that_are_too_high_do_not_make_many_thresholds_look_perfect(metric):
    scores = np.linspace(0, 1, 20_000)
    noisy = cl.flip_labels(scores > 0.8, rho_pos=0.2, rho_neg=0.1, random_state=0)
    high = cl.Noise("flip", rho_pos=0.3, rho_neg=0.16)
    assert cl.tune_threshold(noisy, scores, high, metric=metric) == pytest.approx(0.8, abs=0.002)
