"""Tables as people have them, copied rows, and weights."""

import datetime as dt
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, KFold, RepeatedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import corruptlabels as cl
from corruptlabels._learn._default_model import fit_trees, predict_member

N = 2000
Y = np.arange(N) % 2
NOISY = cl.flip_labels(Y, rho_pos=0.3, rho_neg=0.1, random_state=0)
CODE = 2 * np.random.default_rng(0).integers(0, 30, N) + Y  # odd for the positives
TEXT = [f"we saw item{k} near row{i} today" for i, k in enumerate(CODE)]
DAYS = pd.Timestamp("2020-01-01") + pd.to_timedelta(CODE + 100 * Y, "D")
SIGNALS = {
    "strings": np.where(Y, "a", None),
    "many categories": pd.Categorical(CODE),
    "text": TEXT,
    "timestamps": DAYS.tz_localize("Europe/Paris").where(CODE > 0),
    "dates": DAYS.date,
    "months": DAYS.to_period("M"),
    "durations": DAYS - DAYS[0],
    "missingness": np.where(Y, np.nan, 1.0),
    "nullable": pd.array(np.where(Y, True, None), dtype="boolean"),
    "decimals": [Decimal(int(k)) for k in Y],
    "numbers as text": ["?", *map(str, Y[1:] + np.arange(1, N) / 3000)],
    "mixed": [1 if k else "none" for k in Y],
}


def learns(X, y=NOISY, model=None):
    clf = cl.CorruptedLabelClassifier(model, cv=3, random_state=0).fit(X[:1500], y[:1500])
    assert np.mean(clf.predict(X[1500:]) == Y[1500:]) > 0.93
    assert (clf.noise_.rho_pos, clf.noise_.rho_neg) == pytest.approx((0.3, 0.1), abs=0.06)
    return clf


@pytest.mark.parametrize("kind", SIGNALS)
def test_the_default_model_finds_a_signal_in_any_kind_of_column(kind):
    junk = {"id": [f"u{i}" for i in range(N)], "same": "x", "empty": np.nan, "one": 1}
    X = pd.DataFrame({"signal": SIGNALS[kind], **junk, "noise": np.random.default_rng(1).random(N)})
    before = X.copy(deep=True)
    clf = learns(X)
    pd.testing.assert_frame_equal(X, before)
    assert list(clf.feature_names_in_) == list(X.columns)
    assert np.isfinite(clf.predict_proba(X[:1].assign(signal=None, same="new", noise=np.nan))).all()


def test_polars():
    when = [dt.date(2020, 1, 1 + k % 7) if k else None for k in CODE]
    X = pl.DataFrame({"kind": np.where(Y, "a", "b"), "when": when, "n": [None, 1, 2, 3, 4] * 400})
    clf = learns(X.with_columns(pl.col("kind").cast(pl.Categorical)))
    assert list(clf.feature_names_in_) == X.columns


def test_a_wide_sparse_matrix_is_never_made_dense(monkeypatch):
    rng = np.random.default_rng(0)
    columns = np.c_[
        1000 * CODE, 7 + 2 * rng.integers(0, 200, N) + Y, rng.integers(0, 100_000, (N, 10))
    ]
    X = sparse.csr_matrix(
        (np.ones(12 * N), (np.repeat(np.arange(N), 12), columns.ravel())), (N, 100_000)
    )
    before = X.copy()
    for kind in (sparse.csr_matrix, sparse.csc_matrix, sparse.coo_matrix):
        monkeypatch.setattr(kind, "toarray", lambda *_: pytest.fail("made dense"))
    learns(X)
    assert (before != X).nnz == 0


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("column", [np.where(Y, np.inf, 0), [[1, 2]] * N, [{"a": 1}] * N])
def test_unusable_columns_are_refused_by_name(frame, column):
    with pytest.raises(ValueError, match="Column 'x'"):
        cl.CorruptedLabelClassifier().fit(frame({"x": column}), NOISY)


@pytest.mark.parametrize(
    "model", [None, make_pipeline(CountVectorizer(min_df=2), LogisticRegression())]
)
def test_raw_text(model):
    learns(TEXT, model=model)


FOREST = RandomForestClassifier(30, min_samples_leaf=2)


@pytest.mark.parametrize("model", [None, FOREST], ids=["default", "forest"])
def test_copies_do_not_hide_the_noise(factory, model):
    rows = np.repeat(np.arange(1200), 3)
    X, y = factory.X[rows], factory.noisy[rows]
    clf = cl.CorruptedLabelClassifier(model, assume_random=True, cv=3, random_state=0)
    for groups in (None, rows):
        low, high = clf.fit(X, y, groups=groups).noise_.interval("rho_pos")
        assert low < 0.3 < high < low + 0.4


@pytest.mark.parametrize("flips", [(0.3, 0.1), (0.0, 0.0)])
@pytest.mark.parametrize("bits", [2, 8])
def test_equal_rows_of_discrete_features_are_left_alone(bits, flips):
    X = np.random.default_rng(0).integers(0, 2, (3000, bits))
    y = X[:, 0] ^ X[:, 1]
    noisy = cl.flip_labels(y, rho_pos=flips[0], rho_neg=flips[1], random_state=0)
    clf = cl.CorruptedLabelClassifier(cv=3, random_state=0).fit(X, noisy)
    assert (clf.predict(X) == y).all() and clf.noise_.rho_pos == pytest.approx(flips[0], abs=0.04)


@pytest.mark.parametrize("model", [None, make_pipeline(StandardScaler(), LogisticRegression())])
def test_a_table_of_counts_is_as_good_as_its_rows(model):
    found = []
    for seed in range(6):
        X, y, _ = cl.datasets.make_gaussians(8000, random_state=seed)
        noisy = cl.flip_labels(y, rho_pos=0.3, rho_neg=0.1, random_state=seed)
        table = pd.DataFrame({"x": X[:, 0].round(), "y": noisy}).value_counts().reset_index()
        clf = cl.CorruptedLabelClassifier(model, random_state=seed)
        clf.fit(table[["x"]], table["y"], sample_weight=cl.Frequencies(table["count"]))
        found.append([clf.noise_.rho_pos, clf.noise_.rho_neg])
    assert np.abs(np.subtract(found, [0.3, 0.1])).mean() < 0.02
    assert "8,000 rows" in repr(clf.noise_) and len(clf.oof_scores_) == len(table)


@pytest.mark.parametrize(
    "model",
    [
        cl.CorruptedLabelClassifier(cv=2, random_state=0),
        cl.CorrectedLossClassifier(random_state=0),
        cl.SigmoidNetworkClassifier(l2=(0.1, 1), random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_rows_without_weight_teach_nothing(factory, model):
    keep = np.arange(3000) % 3 == 0
    X, y = factory.X[:3000], np.where(keep, factory.noisy[:3000], 1 - factory.y[:3000])
    assert np.mean(model.fit(X, y, sample_weight=keep * 1.0).predict(X) == factory.y[:3000]) > 0.88


@pytest.mark.parametrize(
    "cv", [KFold(3), RepeatedKFold(n_splits=2, n_repeats=2, random_state=0), GroupKFold(3)], ids=str
)
def test_splitters(factory, cv):
    groups = np.arange(8000) // 10 if isinstance(cv, GroupKFold) else None
    clf = cl.CorruptedLabelClassifier(LogisticRegression(), cv=cv).fit(
        factory.X, factory.noisy, groups=groups
    )
    assert clf.noise_.rho_pos == pytest.approx(0.3, abs=0.03)
    assert clf.oof_scores_.mean() == pytest.approx(factory.noisy.mean(), abs=0.01)


def test_a_splitter_that_ignores_the_groups_is_refused(factory):
    with pytest.raises(ValueError, match="splits a group"):
        cl.CorruptedLabelClassifier(cv=KFold(3)).fit(
            factory.X, factory.noisy, groups=np.arange(8000) % 99
        )


def test_a_wide_table_keeps_its_few_useful_columns_and_leaks_nothing():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, 1100))
    y = abs(X[:, 1050]) > 0.7  # with no linear trend to find it by
    clf = cl.CorruptedLabelClassifier(cv=2, random_state=0)
    with warnings.catch_warnings(action="ignore", category=cl.CorruptedLabelsWarning):
        assert clf.fit(X[:500], y[:500]).score(X[500:], y[500:]) > 0.9
        unrelated = rng.random(500) < 0.5
        assert abs(np.corrcoef(clf.fit(X[:500], unrelated).oof_scores_, unrelated)[0, 1]) < 0.15


def test_the_forest_is_averaged_as_scikit_learn_does():
    X = np.random.default_rng(0).normal(size=(200, 4)).astype(np.float32, order="F")
    forest = fit_trees(X, X[:, 0] > 0, None, 0)
    np.testing.assert_allclose(predict_member(forest, X), forest.predict(X))
