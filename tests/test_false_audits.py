"""Audits that cannot be what they claim are noticed, and honest ones are left in peace."""

import warnings
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import corruptlabels as cl
from corruptlabels._truth._arguments import read_source

DOORS = {
    "evaluate": lambda f, audit: cl.evaluate(
        f.noisy, f.X[:, 1] > 0, scores=f.X @ [1, 0], audit=audit
    ),
    "curves": lambda f, audit: cl.corrected_curves(f.noisy, f.scores, audit=audit),
    "dependence": lambda f, audit: cl.error_dependence(f.noisy, f.scores, audit=audit),
    "fit": lambda f, audit: cl.CorruptedLabelClassifier(LogisticRegression(), random_state=0).fit(
        f.X, f.noisy, audit=audit
    ),
}
PICKS = {
    "suspects": lambda f: np.argsort(np.where(f.noisy, f.scores, -f.scores))[:3000:10],
    "the upper half": lambda f: np.flatnonzero(f.scores > np.median(f.scores))[:300],
    "the doubtful": lambda f: np.argsort(abs(f.scores))[:300],
    "a plan's rows": lambda f: cl.plan_audit(f.noisy, f.scores, n=300, random_state=0).rows,
}


def complaints(call):
    with warnings.catch_warnings(record=True, action="always") as caught:
        call()
    return " ".join(str(each.message) for each in caught)


# A plan's spacing shows only in the scores that it was made from, and fit makes its own.
@pytest.mark.parametrize(
    ("door", "pick"), [pair for pair in product(DOORS, PICKS) if pair != ("fit", "a plan's rows")]
)
def test_rows_picked_by_their_scores(factory, door, pick):
    rows = PICKS[pick](factory)
    with (
        warnings.catch_warnings(action="error"),
        pytest.raises(cl.CorruptedLabelsWarning) as caught,
    ):
        DOORS[door](factory, cl.Audit(rows, factory.y[rows]))
    assert caught.match("do not look drawn at random|opposed")


def test_rows_picked_by_their_weights(factory):
    weights = np.random.default_rng(0).lognormal(size=8000)
    audit = np.where(weights > 5, factory.y, np.nan)
    with pytest.warns(cl.CorruptedLabelsWarning, match="in sample_weight"):
        cl.evaluate(factory.noisy, factory.scores > 0, audit=audit, sample_weight=weights)


@pytest.mark.parametrize("mistake", ["a mask", "rows moved", "answers swapped"])
def test_answers_that_say_nothing_of_these_labels(factory, mistake):
    audit = {
        "a mask": np.arange(8000) % 20 == 0,
        "rows moved": cl.Audit(np.arange(400), factory.y[400:800]),
        "answers swapped": cl.Audit(np.arange(100), 1 - factory.y[:100]),
    }[mistake]
    with pytest.warns(cl.CorruptedLabelsWarning, match="unrelated to y"):
        cl.evaluate(factory.noisy, factory.scores > 0, audit=audit)


@pytest.mark.parametrize("answer", [0, 1])
def test_one_answer_for_every_row(factory, answer):
    with pytest.warns(cl.CorruptedLabelsWarning, match="Every answer"):
        cl.evaluate(factory.noisy, factory.y, audit=cl.Audit(np.arange(200), [answer] * 200))


@pytest.mark.parametrize(
    "index",
    [
        pd.MultiIndex.from_product([range(2), range(4000)]),
        pd.IntervalIndex.from_arrays(np.arange(8000), np.arange(8000) + 5),
        pd.date_range("2020", periods=8000, freq="h"),
    ],
    ids=lambda index: type(index).__name__,
)
def test_other_kinds_of_index_give_no_clue_and_no_trouble(factory, index):
    y = pd.Series(factory.noisy, index)
    plan = cl.plan_audit(y, factory.scores, random_state=0)
    planned, own = plan.with_labels(factory.y[plan.rows]), cl.Audit(np.arange(99), factory.y[:99])
    for labels, audit in [(y.set_axis(np.arange(8000) + 1), planned), (y, own)]:
        assert not cl.evaluate(labels, factory.y, audit=audit).attrs["cautions"]


def test_index_labels_given_as_rows(factory):
    y = pd.Series(factory.noisy).sample(frac=1, random_state=0)
    with pytest.warns(cl.CorruptedLabelsWarning, match="look like index labels"):
        cl.evaluate(y, y, audit=cl.Audit(np.arange(120), factory.y[:120]))


def test_honest_audits_are_seldom_accused():
    rng, accused = np.random.default_rng(0), []
    for trial in range(400):
        prior, n = rng.choice([0.1, 0.4]), rng.choice([60, 200, 600])
        rho_pos, rho_neg = [(0.2, 0.1), (0.2, 0.4), (0.65, 0.03)][trial % 3]
        X, truth, _ = cl.datasets.make_gaussians(2400, prior=prior, random_state=rng)
        y = cl.flip_labels(truth, rho_pos=rho_pos, rho_neg=rho_neg, random_state=rng)
        every_kth = np.lexsort([X[:, 0], y * (trial % 8 == 0)])[:: 2400 // n]
        rows = every_kth if trial % 4 == 0 else rng.choice(2400, n, replace=False)
        columns = {
            "y": pd.Series(y, rng.permutation(2400)),
            "y_pred": X[:, 1] > 1,
            "scores": X[:, 0],
        }
        audit = cl.Audit(rows, truth[rows])
        accused.append(bool(complaints(partial(read_source, None, audit, None, **columns))))
    assert np.mean(accused) < 0.02
