"""The default model drops the members that add nothing, and only those."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

import corruptlabels as cl
from corruptlabels._lab._timings import make_embeddings
from corruptlabels._learn._default_model import Screened, choose_useful_members
from corruptlabels._learn._features import Encoder


def kept(rows, share, seed=0):
    """Trees explain this share of what the members do together, and boosting explains nothing."""
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=(rows, 3))
    y = scores @ np.sqrt([1 - share, share, 0]) + rng.normal(size=rows)
    return choose_useful_members(["linear", "trees", "boosting"], scores, y, None)


def test_a_member_goes_only_on_good_evidence():
    assert kept(20_000, 0.02) == ["linear", "trees"] and kept(20_000, 0) == ["linear"]
    assert len(kept(4, 0)) == 3
    lost = np.mean(["trees" not in kept(1000, 0.005, seed) for seed in range(400)])
    assert lost < 0.045  # 2.5% is promised, at the edge of what is negligible


def test_of_two_equal_members_the_quicker_stays():
    score, noise = np.random.default_rng(0).normal(size=(2, 5000))
    assert choose_useful_members(["linear", "trees"], np.c_[score, score], score + noise, None) == [
        "linear"
    ]


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame])
def test_single_precision_stays_single(container):
    X = np.random.default_rng(0).normal(size=(300, 3)).astype(np.float32)
    X[0, 0] = np.nan
    assert Encoder(0)(container(X)).dense.dtype == np.float32


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_tied_values_predict_alike_in_either_precision(kind):
    X = np.random.default_rng(0).integers(10, size=(1500, 4)) / 10
    y = cl.flip_labels(X[:, 0] + X[:, 1] > 0.95, rho_pos=0.2, rho_neg=0.1, random_state=0)
    clf = cl.CorruptedLabelClassifier(random_state=0).fit(X.astype(kind), y)
    assert_allclose(clf.predict_proba(X.astype(np.float32)), clf.predict_proba(X), atol=0.01)


@pytest.mark.slow
def test_embeddings_need_little_memory_and_no_slow_member_on_every_column():
    X, y = make_embeddings(40_000)
    noisy = cl.flip_labels(y[:30_000], rho_pos=0.3, rho_neg=0.1, random_state=0)
    tracemalloc.start()
    clf = cl.CorruptedLabelClassifier(random_state=0).fit(X[:30_000], noisy)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * X[:30_000].nbytes
    # At this size the first look may keep the trees, but only on the leading directions.
    members = clf.estimator_.committees[0]
    assert "boosting" not in members
    assert "trees" not in members or isinstance(members["trees"], Screened)
    plain = cl.CorruptedLabelClassifier(LogisticRegression(), random_state=0).fit(X[:30_000], noisy)
    ours, theirs = (np.mean(each.predict(X[30_000:]) != y[30_000:]) for each in (clf, plain))
    assert ours < theirs


@pytest.mark.slow
def test_a_wide_table_keeps_the_member_that_it_needs():
    X = np.random.default_rng(0).normal(size=(14_000, 400)).astype(np.float32)
    y = (abs(X[:, 0]) > 0.7) * 1
    noisy = cl.flip_labels(y, rho_pos=0.3, rho_neg=0.1, random_state=0)
    clf = cl.CorruptedLabelClassifier(random_state=0).fit(X[:12_000], noisy[:12_000])
    assert np.mean(clf.predict(X[12_000:]) != y[12_000:]) < 0.02
