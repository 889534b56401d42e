"""Copied rows share a fold, and rows that only look alike need not."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import KFold

import corruptlabels as cl
from corruptlabels._learn._out_of_fold import find_copied_rows

THRICE = np.tile(np.arange(800), 3)


def forest(**how):
    model = RandomForestClassifier(30, min_samples_leaf=3, random_state=0)
    return cl.CorruptedLabelClassifier(model, assume_random=True, random_state=0, **how)


FORMS = {
    "array": lambda X: X,
    "sparse": sparse.csr_array,
    "bag of words": lambda X: sparse.random(800, 300, 0.03, "csr", random_state=0)[THRICE],
    "numbered": lambda X: np.c_[np.arange(len(X)), X],
    "id and time": lambda X: pd.DataFrame(X).assign(
        id=[f"row {k}" for k in range(len(X))], at=pd.to_datetime(np.arange(len(X)), unit="s")
    ),
    "ids that start again": lambda X: np.c_[np.arange(len(X)) % 2000, X],
    "one measurement": lambda X: X[:, :1],
    "prose": lambda X: [f"the part measures {value:.9f} in all" for value in X[:, 0]],
}


@pytest.mark.parametrize("form", FORMS)
def test_copies_are_found(factory, form):
    original = find_copied_rows(FORMS[form](factory.X[THRICE]), factory.noisy[THRICE] == 1)
    assert (THRICE[original] == THRICE).all() and len(np.unique(original)) == 800


@pytest.mark.parametrize(
    "how",
    [{}, {"cv": KFold(5)}, {"groups": np.arange(2400) % 1600}],
    ids=["default", "splitter", "groups"],
)
def test_copies_do_not_hide_the_noise_or_narrow_the_interval(factory, how):
    once = forest().fit(factory.X[:800], factory.noisy[:800]).noise_
    clf = forest(cv=how.get("cv", 5))
    noise = clf.fit(factory.X[THRICE], factory.noisy[THRICE], groups=how.get("groups")).noise_
    assert noise.rho_pos > 0.15 and noise.interval("rho_pos")[1] > 0.3
    assert "2,400 rows, effective sample size 800" in repr(noise)
    assert np.ptp(noise.interval("rho_neg")) > 0.7 * np.ptp(once.interval("rho_neg"))


def test_labelled_positives_that_are_in_the_pool_too(factory):
    rows = np.r_[np.flatnonzero(factory.y[:2000])[:600], np.arange(2000)]
    clf = forest(noise="pu_case_control").fit(factory.X[rows], np.arange(2600) < 600)
    assert clf.noise_.prior == pytest.approx(factory.y[:2000].mean(), abs=0.05)


@pytest.mark.parametrize("columns", [["shop"], ["shop", "town", "region"]])
@pytest.mark.slow
def test_categories_with_labels_of_their_own_are_still_learnt(columns):
    rng = np.random.default_rng(0)
    shop = rng.integers(200, size=6000)
    truth = (rng.random(200) < 0.4)[shop] * 1
    X = pd.DataFrame({"shop": shop, "town": shop // 4, "region": shop // 20})[columns].astype(str)
    noisy = cl.flip_labels(truth, rho_pos=0.3, rho_neg=0.1, random_state=0)
    clf = cl.CorruptedLabelClassifier(random_state=0).fit(X, noisy)
    assert np.mean(clf.predict(X) == truth) > 0.95


def test_copies_that_come_with_their_scores_count_once(factory):
    once, copied = (
        cl.estimate_noise(factory.noisy[rows], factory.scores[rows], assume_random=True)
        for rows in (np.arange(1500), np.arange(1500).repeat(10))
    )
    assert copied.interval("rho_pos") == pytest.approx(once.interval("rho_pos"), abs=0.02)
