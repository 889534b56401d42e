"""Where the labels go wrong."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import corruptlabels as cl

X, TRUTH = cl.datasets.make_tickets(2000, random_state=0)
X["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(2000) // 20, "D")
X["urgent"] = X["message"].str.contains("urgent")
SCORE = X["message"].str.contains("refund") + np.random.default_rng(0).normal(0, 0.3, 2000)


def flipped(chance, seed=0):
    return TRUTH ^ (np.random.default_rng(seed).random(2000) < chance)


def patterns(y, X=X, n=400, seed=0, **design):
    plan = cl.plan_audit(y, SCORE, n=n, random_state=seed, **design)
    return cl.error_patterns(X, y, audit=plan.with_labels(TRUTH.iloc[plan.rows]))


@pytest.mark.parametrize(
    ("where", "named"),
    [
        (X["channel"] == "form", "channel is 'form'"),
        (X["message"].str.contains("Hello"), "message has 'hello'"),
        (X["price"] > X["price"].median(), "price > "),
        (X["day"] < "2024-01-21", "day <= 2024-01-"),
    ],
)
def test_a_planted_pattern_comes_first(where, named):
    assert patterns(flipped(np.where(where, 0.45, 0.03))).index[0].startswith(named)


def test_missing_values_and_booleans():
    y = flipped(np.where(X["urgent"], 0.45, 0.03))
    table = pd.DataFrame({"urgent": X["urgent"], "price": X["price"].mask(X["urgent"])})
    assert set(patterns(y, table).index[:2]) == {"urgent is 'True'", "price is missing"}


@pytest.mark.parametrize("design", [{}, {"groups": np.arange(2000) // 4}], ids=["rows", "groups"])
@pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")
def test_random_flips_show_no_pattern(design):
    runs = [
        patterns(flipped(np.where(TRUTH, 0.4, 0.03), seed), n=200, seed=seed, **design)
        for seed in range(40)
    ]
    assert sum(len(found) > 0 for found in runs) <= 3


def test_a_census_gives_the_true_rates():
    inside, y = X["channel"] == "chat", flipped(np.where(X["channel"] == "chat", 0.3, 0.05))
    found = cl.error_patterns(X["channel"], y, audit=TRUTH).loc["channel is 'chat'"]
    rates = (y != TRUTH).groupby([TRUTH, inside]).mean()
    names = ["rho_neg_elsewhere", "rho_neg", "rho_pos_elsewhere", "rho_pos"]
    np.testing.assert_allclose(found[names], rates)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_arrays_name_their_columns_by_position(form):
    matrix = form(np.c_[X["price"], X["urgent"]])
    found = patterns(flipped(np.where(X["urgent"], 0.45, 0.03)), matrix)
    assert found.index[0] == "column 1 > 0"


def test_levels_stay_text_in_a_page():
    found = patterns(
        flipped(np.where(X["urgent"], 0.45, 0.03)), X["urgent"].map({True: "<b>", False: "<i>"})
    )
    assert "&lt;" in found._repr_html_() and "<i>" not in found._repr_html_()


def test_a_cut_has_the_digits_that_it_needs():
    seconds = pd.Series(1_700_000_000 + np.arange(2000), name="time")
    found = patterns(flipped(np.where(seconds > 1_700_001_600, 0.45, 0.03)), seconds)
    assert float(found.index[0].removeprefix("time > ")) == pytest.approx(1_700_001_600, abs=150)


def test_a_copy_of_the_label_is_no_pattern():
    y = flipped(0.2)
    found = patterns(y, X.assign(label=np.where(y, "yes", "no")))
    assert found.empty and "'label'" in found.attrs["cautions"][-1]


def test_short_texts_are_searched_by_word():
    text = np.where(X["urgent"], "hurry ", "order ") + X.index.map("x{}".format)
    found = patterns(flipped(np.where(X["urgent"], 0.45, 0.03)), pd.DataFrame({"note": text}))
    assert "note has 'hurry'" in found.index


def test_columns_that_cannot_be_tested_are_refused():
    with pytest.raises(ValueError, match="varies enough"):
        patterns(flipped(0.1), X.assign(id=X.index.map("id{}".format), one=1)[["id", "one"]])
