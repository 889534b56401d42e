"""`audit_size` allows for the sampling of the rows, and says when no number of labels would do."""

import re

import numpy as np
import pytest
from scipy.stats import norm

import corruptlabels as cl

N = 1200
RNG = np.random.default_rng(0)
TRUTH = RNG.random(N) < 0.4
Y, CALLED = (TRUTH ^ (RNG.random(N) < rate) for rate in (0.05, 0.15))
METRICS = {
    "prior": lambda t, c: t.mean(),
    "accuracy": lambda t, c: np.mean(t == c),
    "recall": lambda t, c: c[t].mean(),
    "f1": lambda t, c: 2 * np.sum(t & c) / (t.sum() + c.sum()),
}


def audited(y, truth, n, **how):
    plan = cl.plan_audit(y, n=n, random_state=0, **how)
    return plan.with_labels(truth[plan.rows])


def best(y, **how):
    with pytest.raises(ValueError, match=r"No number of true labels.*More rows") as refusal:
        cl.audit_size(y, **how)
    return float(re.search(r"about ([\d.]+),", str(refusal.value))[1])


@pytest.mark.parametrize("weight", [None, RNG.integers(1, 6, N)], ids=["plain", "weighted"])
@pytest.mark.parametrize("metric", METRICS)
def test_the_best_width_is_that_of_a_bootstrap_of_the_true_labels(metric, weight):
    how = {"y_pred": CALLED, "sample_weight": weight}
    samples = np.random.default_rng(1).integers(N, size=(1000, N))
    samples = samples if weight is None else [rows.repeat(weight[rows]) for rows in samples]
    expected = 2 * 1.96 * np.std([METRICS[metric](TRUTH[rows], CALLED[rows]) for rows in samples])
    how |= {"after": audited(Y, TRUTH, 150, **how), "metric": metric}
    assert best(Y, width=0.01, **how) == pytest.approx(expected, rel=0.12)
    assert 0 < cl.audit_size(Y, width=1.12 * expected, **how) < N - 150


def test_a_plain_share_can_have_any_width():
    assert 0.9 * N < cl.audit_size(Y, width=0.005) <= N
    assert 0.9 * N < cl.audit_size(Y, width=0.005, by=np.arange(N) % 2) <= N


def test_the_least_difference_is_the_textbook_one_and_pairing_lessens_it():
    by, question = np.arange(N) % 2, np.arange(N) // 2
    textbook = (1.96 + norm.ppf(0.8)) * np.sqrt(2 * Y.var() / (N / 2))
    assert best(Y, by=by, difference=0.01) == pytest.approx(textbook, rel=0.05)

    truth = TRUTH[question] ^ (np.random.default_rng(1).random(N) < 0.1)
    paired = (1.96 + norm.ppf(0.8)) * np.std(truth[::2] * 1 - truth[1::2]) / np.sqrt(N / 2)
    how = {"by": by, "groups": question}
    found = best(truth, difference=0.01, after=audited(truth, truth, 200, **how), **how)
    assert found == pytest.approx(paired, rel=0.1)


def test_the_size_for_a_rare_class_does_not_count_on_missed_positives():
    rng = np.random.default_rng(1)
    truth = rng.random(4000) < 0.03
    called = truth ^ (rng.random(4000) < np.where(truth, 0.3, 0.01))
    n = cl.audit_size(truth, y_pred=called, metric="recall", width=0.3)
    found = cl.evaluate(truth, called, audit=audited(truth, truth, n, y_pred=called)).loc["recall"]
    assert 0.15 < found["high"] - found["low"] < 0.33
