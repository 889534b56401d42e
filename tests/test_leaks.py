"""A saved default classifier gives back no training row and no identifier."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import corruptlabels as cl

N = 600
RNG = np.random.default_rng(0)
X = RNG.normal(size=(N, 4))
TRUTH = (X[:, :2] ** 2).sum(axis=1) > 1.4  # a circle, so that the flexible members are kept
Y = cl.flip_labels(TRUTH * 1, rho_pos=0.1, rho_neg=0.1, random_state=0)
PHONES = RNG.integers(10**10, 10**11, N // 3).repeat(3)
FITS = {"plain": {}, "audited": {"audit": np.where(np.arange(N) % 4, np.nan, TRUTH)}}


def fitted(features, y=Y, **how):
    return cl.CorruptedLabelClassifier(cv=2, random_state=0).fit(features, y, **how)


def arrays_in(model):
    """Every array of floats in its pickle."""
    found = []

    class Collector(pickle.Pickler):
        def persistent_id(self, value):
            if isinstance(value, np.ndarray):
                parts = [value[name] for name in value.dtype.names or ()] or [value]
                found.extend(part for part in parts if part.dtype.kind == "f")

    Collector(io.BytesIO()).dump(model)
    return found


@pytest.mark.parametrize("how", FITS.values(), ids=FITS)
def test_no_row_is_kept_in_any_view(how):
    clf = fitted(X, **how)
    assert np.mean(clf.predict(X) == TRUTH) > 0.85
    tables = [each for each in arrays_in(clf) if each.ndim == 2]
    tables += [each.T for each in tables]
    for rows in (X, clf.estimator_.views(X)["standardised"]):
        alike = [each for each in tables if each.shape[1] == rows.shape[1]]
        assert alike and min(cdist(rows, each).min() for each in alike) > 1e-3


@pytest.mark.parametrize("how", FITS.values(), ids=FITS)
@pytest.mark.parametrize("copies", [2, 100])
def test_no_string_from_a_cell_an_index_or_a_group_is_kept(copies, how):
    names = [f"zyx{k // copies}" for k in range(N)]
    table = pd.DataFrame(X, [f"zyx row {k}" for k in range(N)], list("abcd")).assign(
        email=[f"{name}@example.org" for name in names],
        category=pd.Categorical(names),
        note=[f"please ring {name} about order {k}" for k, name in enumerate(names)],
    )
    groups = [f"zyx group {k // 2}" for k in range(N)]
    saved = pickle.dumps(fitted(table, pd.Series(Y, table.index), groups=groups, **how))
    assert b"email" in saved and b"zyx" not in saved and b"please" not in saved


@pytest.mark.parametrize("kind", [int, str])
def test_no_long_number_is_kept(kind):
    table = pd.DataFrame(X, columns=list("abcd")).assign(
        phone=PHONES.astype(kind), gaps=np.r_[np.nan, PHONES[1:]], same=PHONES[0]
    )
    clf = fitted(table)
    assert "boosting" in repr(clf.estimator_)
    assert not any(np.isin(each, PHONES).any() for each in arrays_in(clf))


def test_no_sparse_matrix_is_kept():
    assert b"scipy.sparse" not in pickle.dumps(fitted(sparse.csr_array(X)))


def test_half_an_emoji_is_learnt_from_like_any_text():
    notes = [f"cut {'short' if label else 'off'} at \ud83d {k % 20}" for k, label in enumerate(Y)]
    table = pd.DataFrame({"note": notes, "kind": ["\ud83d", "b"] * (N // 2)}, dtype=object)
    assert (fitted(table).predict(table) == Y).all()
