"""The default model on tables with hundreds of dense columns, through each way of fitting it."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import ShuffleSplit, TimeSeriesSplit

import corruptlabels as cl

pytestmark = pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")

ROWS, COLUMNS, APART = 1500, 320, 4.0
RNG = np.random.default_rng(0)
TRUTH = RNG.random(2 * ROWS) < 0.5
ALL = RNG.normal(size=(2 * ROWS, COLUMNS)).astype(np.float32)
ALL[TRUTH] += APART / np.sqrt(COLUMNS)
X, NEW = ALL[:ROWS], ALL[ROWS:]
Y = cl.flip_labels(TRUTH[:ROWS], rho_pos=0.3, rho_neg=0.1, random_state=0)
LEAST_ERROR = norm.cdf(-APART / 2)


def fit(X=X, y=Y, cv=5, **how):
    return cl.CorruptedLabelClassifier(cv=cv, assume_random=True, random_state=0).fit(X, y, **how)


def error(clf):
    return np.mean(clf.predict(NEW) != TRUTH[ROWS:])


@pytest.mark.parametrize("cv", [5, TimeSeriesSplit(3), ShuffleSplit(3, random_state=0)])
def test_any_folds_come_near_the_least_error(cv):
    assert error(fit(cv=cv)) < LEAST_ERROR + 0.05


def test_true_labels_are_learnt_from():
    rows = np.random.default_rng(1).permutation(ROWS)[:200]
    assert error(fit(audit=cl.Audit(rows, TRUTH[rows]))) < LEAST_ERROR + 0.05


@pytest.mark.slow
def test_rows_without_weight_teach_nothing():
    weight = 1.0 * (np.arange(ROWS) % 3 > 0)
    assert error(fit(y=Y ^ (weight == 0), sample_weight=weight)) < LEAST_ERROR + 0.06


def test_more_columns_than_rows():
    scores = fit(X[:250], Y[:250]).predict_proba(NEW)[:, 1]
    assert roc_auc_score(TRUTH[ROWS:], scores) > 0.9


def test_labels_that_are_pure_chance_get_no_out_of_fold_signal():
    chance = np.random.default_rng(1).random(ROWS) < 0.5
    assert abs(roc_auc_score(chance, fit(y=chance).oof_scores_) - 0.5) < 0.05


def test_a_data_frame_a_pickle_and_single_rows_predict_alike():
    clf = fit()
    expected = clf.predict_proba(NEW[:5])
    assert_allclose(fit(pd.DataFrame(X)).predict_proba(pd.DataFrame(NEW[:5])), expected, atol=1e-3)
    again = pickle.loads(pickle.dumps(clf))
    assert_allclose([again.predict_proba(row[None])[0] for row in NEW[:5]], expected, atol=1e-4)
