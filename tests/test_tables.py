"""Tables from any library, and what may have become of them by the time of prediction."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.linear_model import LogisticRegression

import corruptlabels as cl
from corruptlabels._inputs._containers import as_floats, in_pandas, kind_of

X, Y, _ = cl.datasets.make_gaussians(600, random_state=0)
COLUMNS = {"a": X[:, 0], "b": X[:, 1]}
MAKERS = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "arrow": pa.table}


def fit(table, model=None):
    known = cl.Noise("flip", rho_pos=0, rho_neg=0)
    return cl.CorruptedLabelClassifier(model, noise=known, cv=2, random_state=0).fit(table, Y)


@pytest.mark.parametrize("model", [None, LogisticRegression()], ids=str)
@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_columns_are_matched_by_name(make, model):
    clf = fit(make(COLUMNS), model)
    changed = make({"id": ["x"] * 600, "b": X[:, 1], "a": X[:, 0]})
    np.testing.assert_allclose(clf.predict_proba(changed), clf.predict_proba(make(COLUMNS)))
    assert clf.feature_names_in_.tolist() == ["a", "b"]


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_a_missing_column_is_named(make):
    with pytest.raises(ValueError, match="missing:\n- b"):
        fit(make(COLUMNS)).predict(make({"a": X[:, 0], "c": X[:, 1]}))


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_an_empty_name_and_a_wildcard_are_only_names(make):
    table, swapped = make({"*": X[:, 0], "": X[:, 1]}), make({"": X[:, 1], "*": X[:, 0]})
    clf = fit(table)
    np.testing.assert_array_equal(clf.predict_proba(swapped), clf.predict_proba(table))


def test_numbered_columns_are_matched_too():
    table = pd.DataFrame(X[:, :2])
    clf = fit(table)
    np.testing.assert_array_equal(clf.predict_proba(table[[1, 0]]), clf.predict_proba(table))


def test_every_library_gives_the_same_model():
    table = pd.DataFrame(COLUMNS).assign(
        town=pd.Categorical(np.where(X[:, 0] > 0, "Ayr", "Hull")),
        count=pd.array([None, *range(599)], "Int64"),
        flag=pd.array([None, True, False] * 200, "boolean"),
        seen=pd.date_range("2024-01-01", periods=600, freq="h", tz="Asia/Tokyo"),
        note=[None, "x", "y"] * 200,
    )
    expected, arrow = fit(table).oof_scores_, pa.table(table)
    for other in (arrow, pl.from_arrow(arrow), arrow.to_pandas(types_mapper=pd.ArrowDtype)):
        np.testing.assert_allclose(fit(other).oof_scores_, expected)


@pytest.mark.parametrize("make", [pl.DataFrame, pa.table])
def test_long_ids_keep_every_digit_beside_a_gap(make):
    assert in_pandas(make({"id": [None, 2**62 + 1]}))["id"][1] == 2**62 + 1


def test_a_query_is_refused():
    with pytest.raises(TypeError, match="Collect"):
        fit(pl.DataFrame(COLUMNS)).predict(pl.LazyFrame(COLUMNS))


DAYS = pd.Series(pd.date_range("2024-01-01", periods=600))
KINDS = {"numbers": pd.Series(np.arange(600)), "dates": DAYS, "durations": DAYS - DAYS[0]}


@pytest.mark.parametrize("before", KINDS)
def test_a_column_whose_type_has_changed_is_refused(before):
    table = pd.DataFrame(COLUMNS)
    clf = fit(table.assign(c=KINDS[before]))
    for now in KINDS.keys() - {before}:
        with pytest.raises(ValueError, match=f"'c' held {before} in fit, but now holds {now}"):
            clf.predict(table.assign(c=KINDS[now]))
    with pytest.raises(ValueError, match=f"'c' held {before}"):
        clf.predict(table.assign(c="soon"))
    for gap in (None, np.nan, pd.NaT):
        assert np.mean(clf.predict(table.assign(c=gap)) == Y) > 0.9


def test_levels_that_are_nearly_all_new_bring_a_warning():
    code = pd.Series(np.round(X[:, 0])).map("Ab{}".format)
    table = pd.DataFrame({"code": code, "id": [f"u{k}" for k in range(600)]})
    clf = fit(table)
    with pytest.warns(cl.CorruptedLabelsWarning, match="column 'code' are new.*'ab"):
        clf.predict(table.assign(code=code.str.lower()))
    assert len(clf.predict(table.assign(id="v", code=code.mask(code.index < 300, "new")))) == 600
    assert len(clf.predict(table[:3].assign(code="new"))) == 3


EPOCH, ENDS = dt.datetime(1970, 1, 1), [dt.datetime(1, 1, 1), dt.datetime(9999, 12, 31), None]
NEAR = [dt.datetime(1900, 3, 4), dt.datetime(2200, 5, 6), None]


@pytest.mark.parametrize(
    ("values", "make"),
    [
        (ENDS, lambda v: pd.Series(np.array(v, "M8[s]"))),
        (ENDS, lambda v: pd.Series(v, dtype=object)),
        (ENDS, lambda v: pd.Series([each and each.date() for each in v])),
        (ENDS, lambda v: pd.Series([each and each.replace(tzinfo=dt.UTC) for each in v])),
        (ENDS, lambda v: pd.Series([pd.Period(each, "D") for each in v])),
        (ENDS, lambda v: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(v).cast("date32")))),
        (ENDS, lambda v: in_pandas(pl.DataFrame({"d": v}).cast(pl.Date))["d"]),
        (ENDS, lambda v: in_pandas(pa.table({"d": pa.array(v, pa.timestamp("ms", "UTC"))}))["d"]),
        (NEAR, lambda v: pd.Series(v, dtype="timestamp[ns][pyarrow]")),
        (NEAR, lambda v: pd.Series(v, dtype="M8[ns, UTC]").dt.tz_convert("Asia/Tokyo")),
    ],
)
def test_dates_of_any_unit_and_range(values, make):
    column = make(values)
    seconds, month, weekday, _ = as_floats(column, kind_of(column))
    expected = [[(v - EPOCH).total_seconds(), v.month, v.weekday()] for v in values[:2]]
    np.testing.assert_array_equal(np.c_[seconds, month, weekday], [*expected, [np.nan] * 3])


@pytest.mark.parametrize("dtype", [object, "m8[s]", "duration[ns][pyarrow]"])
def test_durations_of_any_unit(dtype):
    column = pd.Series([dt.timedelta(days=40_000), None], dtype=dtype)
    np.testing.assert_array_equal(as_floats(column, kind_of(column)), [[3456e6, np.nan]])


@pytest.mark.parametrize(("scale", "advice"), [(1, r"y > 0\.5\. "), (10, r"y > cut")])
def test_soft_labels_get_advice_that_gives_two_classes(scale, advice):
    with pytest.raises(ValueError, match=f"continuous.*{advice}.*combine_labels"):
        cl.estimate_noise(scale * np.random.default_rng(0).random(600), X[:, 0])
