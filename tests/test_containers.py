"""Whatever holds a column, and however it marks a gap, every call reads the same values."""

from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.special import expit, log_softmax, softmax
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import corruptlabels as cl
from corruptlabels._learn._features import Encoder

RNG = np.random.default_rng(0)
N = 600
TRUTH = RNG.random(N) < 0.4
X = np.round(8 * RNG.normal(2.5 * TRUTH[:, None] - 1.25, size=(N, 2))) / 8  # exact in bfloat16
SAID = TRUTH[:, None] ^ (RNG.random((N, 3)) < 0.15)
KNOWN = cl.Noise("flip", rho_pos=0.15, rho_neg=0.15)
WORDS = np.array(["sound", "faulty"], object)  # the positive class sorts first
Y = WORDS[SAID[:, 0] * 1]
CHECKED = np.where(np.arange(N) < 150, WORDS[TRUTH * 1], None)
VOTES = np.where(RNG.random((N, 3)) < 0.9, WORDS[SAID * 1], None)
LEVEL = np.array(["a", "b", "c"], object)[np.arange(N) % 3]
FAULTY = {"pos_label": "faulty"}


def blank(values):
    return [["", " ", "\t\n"][k % 3] if v is None else v for k, v in enumerate(values)]


def listed(values):
    return [[] if value is None else [value] for value in values]


def coded(values, **how):
    return pa.array(list(values)).dictionary_encode(**how)


def data_array(values):
    return pytest.importorskip("xarray").DataArray(np.array(values, object), dims="row")


COLUMNS = {
    "arrow": lambda v: pa.array(list(v)),
    "arrow dictionary": coded,
    "arrow dictionary, in chunks": lambda v: pa.chunked_array([coded(v[:200]), coded(v)[200:]]),
    "arrow dictionary with a null value": lambda v: coded(v, null_encoding="encode"),
    "arrow dictionary in pandas": lambda v: pd.Series(pd.arrays.ArrowExtensionArray(coded(v))),
    "arrow table": lambda v: pa.table({"column": coded(v)}),
    "arrow lists": lambda v: pa.array(listed(v)),
    "arrow blanks": lambda v: coded(blank(v)),
    "polars": lambda v: pl.Series(list(v)),
    "polars categories": lambda v: pl.Series(blank(v), dtype=pl.Categorical),
    "polars lists": lambda v: pl.Series(listed(v)),
    "blanks": blank,
    "blanks in numpy": lambda v: np.array(blank(v)),
    "blanks in text": lambda v: pd.Series(blank(v), dtype="string"),
    "blanks in categories": lambda v: pd.Series(blank(v), dtype="category"),
    "lists": lambda v: pd.Series(listed(v)),
    "blanks in lists": lambda v: pd.Series(listed(blank(v))),
    "xarray": data_array,
}


def fitted(model=None, X=X, **columns):
    clf = cl.CorruptedLabelClassifier(model, cv=2, random_state=0, **FAULTY)
    return clf.fit(X, **columns).predict_proba(X)


CALLS = {
    "prevalence": lambda form: cl.estimate_prevalence(
        form(VOTES[:, 0]), audit=form(CHECKED), by=form(LEVEL), **FAULTY
    ),
    "evaluate": lambda form: cl.evaluate(
        form(Y), form(WORDS[(X[:, 0] > 0) * 1]), audit=form(CHECKED), **FAULTY
    ),
    "unlabelled": lambda form: (
        cl.estimate_noise(
            form(np.where(TRUTH & SAID[:, 0], "faulty", None)), X[:, 0], noise="pu"
        ).prior
    ),
    "by group": lambda form: cl.noise_by_group(
        form(Y), groups=form(LEVEL), audit=form(CHECKED), **FAULTY
    ),
    "verified": lambda form: cl.find_label_errors(
        form(Y), X[:, 0], verified=form(CHECKED), **FAULTY
    )["p_wrong"],
    "plan": lambda form: cl.plan_audit(form(VOTES[:, 0]), n=40, random_state=0, **FAULTY).rows,
}


@pytest.fixture(scope="module")
def plainly():
    return {name: call(lambda values: values) for name, call in CALLS.items()}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("form", COLUMNS)
def test_every_column_gives_the_same(plainly, form, call):
    np.testing.assert_allclose(CALLS[call](COLUMNS[form]), plainly[call])


@pytest.mark.parametrize("form", COLUMNS)
@pytest.mark.parametrize("name", ["y", "y_pred", "by", "groups"])
def test_a_gap_is_never_a_class_or_a_level(form, name):
    gaps = COLUMNS[form](np.where(np.arange(N) < 7, None, Y))
    with pytest.raises(ValueError, match=f"{name} has 7 missing"):
        if name in ("by", "groups"):
            cl.estimate_prevalence(Y, audit=CHECKED, **FAULTY, **{name: gaps})
        else:
            cl.evaluate(**{"y": Y, "y_pred": Y, name: gaps}, noise=KNOWN, **FAULTY)


def test_lists_of_unequal_lengths_are_verdicts_with_gaps():
    found = cl.estimate_prevalence(listed(VOTES[:, 0]), noise=KNOWN, **FAULTY)
    assert found.loc["all", "observed"] == (pd.Series(VOTES[:, 0]).dropna() == "faulty").mean()
    with pytest.raises(ValueError, match="y holds lists"):
        cl.estimate_prevalence([["sound", "faulty"], *listed(Y)], noise=KNOWN, **FAULTY)


def test_numbers_in_an_arrow_dictionary_stay_numbers():
    checked = np.where(np.arange(N) < 150, TRUTH * 1, None)
    found = cl.estimate_prevalence(coded(SAID[:, 0] * 1), audit=coded(checked))
    np.testing.assert_allclose(found, cl.estimate_prevalence(SAID[:, 0], audit=checked))


@pytest.mark.parametrize("form", [lambda v: pa.chunked_array([coded(v)]), blank, listed])
def test_a_gap_in_the_scores_is_missing(form):
    scores = np.where(np.arange(N) % 9, X[:, 0], None)
    found = cl.estimate_prevalence(Y, audit=CHECKED, scores=form(scores), **FAULTY)
    assert found.equals(cl.estimate_prevalence(Y, audit=CHECKED, scores=scores, **FAULTY))
    with pytest.raises(ValueError, match="67 NaN"):
        cl.estimate_noise(Y, form(scores), **FAULTY)


TABLES = {
    "arrow": lambda: pa.table({str(k): coded(v) for k, v in enumerate(VOTES.T)}),
    "polars": lambda: pl.DataFrame({str(k): listed(v) for k, v in enumerate(VOTES.T)}),
    "blanks": lambda: np.array([*map(blank, VOTES)]),
    "lists": lambda: [*map(listed, VOTES)],
    "categories": lambda: pd.DataFrame([*map(blank, VOTES)], dtype="category"),
    "xarray": lambda: pytest.importorskip("xarray").DataArray(VOTES, dims=["row", "judge"]),
}


def combined_and_counted(votes):
    combined = cl.combine_labels(votes, random_state=0, **FAULTY).probability
    return np.r_[combined, np.ravel(cl.estimate_prevalence(votes, audit=CHECKED, **FAULTY))]


@pytest.fixture(scope="module")
def from_plain_votes():
    return combined_and_counted(VOTES)


@pytest.mark.parametrize("form", TABLES)
def test_every_table_of_votes_gives_the_same(from_plain_votes, form):
    np.testing.assert_allclose(combined_and_counted(TABLES[form]()), from_plain_votes)


LOGITS = np.c_[X[:, 0], -X[:, 1]]  # of "faulty" and of "sound"
CHANCES = softmax(LOGITS, axis=1)
MARGIN = X[:, 0] + X[:, 1]
SCORED = {
    "estimate": lambda scores: cl.estimate_noise(Y, scores, **FAULTY).rho_pos,
    "audited": lambda scores: cl.estimate_noise(Y, scores, audit=CHECKED, **FAULTY).rho_pos,
    "errors": lambda scores: cl.find_label_errors(Y, scores, **FAULTY)["p_wrong"],
    "curves": lambda scores: cl.corrected_curves(Y, scores, noise=KNOWN, **FAULTY),
    "compare": lambda scores: cl.compare_models(
        Y, MARGIN > 0, X[:, 0] > 0, scores_a=scores, scores_b=X[:, 0], noise=KNOWN, **FAULTY
    ),
    "prevalence": lambda scores: cl.estimate_prevalence(Y, audit=CHECKED, scores=scores, **FAULTY),
    "plan": lambda scores: cl.plan_audit(Y, scores, n=40, random_state=0, **FAULTY).rows,
}


def reversed_as(names, table=pd.DataFrame, values=CHANCES):
    return table(dict(zip(names, values.T[::-1], strict=True)))


PAIRS = {
    "logits": (LOGITS, "margin"),
    "named logits": (reversed_as(["sound", "faulty"], values=LOGITS), "margin"),
    "logits in lists": (pd.Series(LOGITS.tolist()), "margin"),
    "numbered": (pd.DataFrame(CHANCES), "chance"),
    "numbered backwards": (reversed_as([1, 0]), "chance"),
    "polars": (reversed_as(["p_sound", "p_faulty"], pl.DataFrame), "chance"),
    "arrow": (reversed_as(["probSound", "probFaulty"], pa.table), "chance"),
    "one name": (reversed_as(["other", "P(Faulty)"]), "chance"),
    "sides": (reversed_as(["negative", "positive"]), "chance"),
}


@cache
def from_one_column(call, kind):
    return SCORED[call]({"margin": MARGIN, "chance": CHANCES[:, 0]}[kind])


@pytest.mark.parametrize("call", SCORED)
@pytest.mark.parametrize("form", PAIRS)
def test_two_columns_give_the_score_of_the_positive_class(form, call):
    pair, kind = PAIRS[form]
    np.testing.assert_allclose(SCORED[call](pair), from_one_column(call, kind))


@pytest.mark.parametrize(
    ("classes", "names"),
    [
        ((0, 1), [1, 0]),
        ((0.0, 1.0), ["p1", "p0"]),
        ((-1, 1), ["score_1", "score_-1"]),
        ((1, 2), [2, 1]),
        ((False, True), [True, False]),
        (("not spam", "spam"), ["p_spam", "p_not_spam"]),
        (("ham", "spam"), ["spam", "not_spam"]),
        (("unsafe", "safe"), ["safe", "unsafe"]),
        (("正常", "故障"), ["故障", "正常"]),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_the_names_of_the_columns_decide(classes, names, order):
    y, scores = np.array(classes)[SAID[:, 0] * 1], pd.DataFrame(CHANCES, columns=names)
    curves = cl.corrected_curves(y, scores.iloc[:, ::order], noise=KNOWN, pos_label=classes[1])
    assert curves.equals(from_one_column("curves", "chance"))


def test_log_probabilities_give_the_log_odds():
    found = SCORED["curves"](log_softmax(LOGITS, axis=1))["threshold"]
    assert found.iloc[[0, -1]].tolist() == pytest.approx([MARGIN.max(), MARGIN.min()])


def test_two_columns_that_are_not_a_pair_are_refused():
    with pytest.raises(ValueError, match="do not sum to 1"):
        SCORED["estimate"](expit(X))
    with pytest.raises(ValueError, match="do not say which"):
        SCORED["estimate"](reversed_as(["first", "second"]))


def test_every_partition_of_logits_is_read_as_logits():
    dd = pytest.importorskip("dask.dataframe")
    table = reversed_as(["sound", "faulty"], values=LOGITS).assign(y=Y)
    table.loc[:99, ["sound", "faulty"]] = CHANCES[:100, ::-1]  # these alone would sum to 1
    lazy = dd.from_pandas(table, chunksize=100)
    found = cl.corrected_curves(lazy["y"], lazy[["sound", "faulty"]], noise=KNOWN, **FAULTY)
    np.testing.assert_allclose(found, SCORED["curves"](table["faulty"] - table["sound"]))


def test_columns_in_memory_keep_their_names_and_gaps_beside_a_dask_array():
    y = pytest.importorskip("dask.array").from_array(SAID[:, 0] * 1, 250)
    found = cl.corrected_curves(y, reversed_as([0, 1]).iloc[:, ::-1], noise=KNOWN)
    np.testing.assert_allclose(found, SCORED["curves"](CHANCES[:, 0]))
    with pytest.raises(ValueError, match="y_pred has 450 missing"):
        cl.evaluate(y, pa.chunked_array([coded(CHECKED)]), noise=KNOWN)


def tensor(kind):
    def make(values):
        made = pytest.importorskip("torch").tensor(np.asarray(values, "float32"))
        return made.bfloat16() if kind == "bfloat16" else made.requires_grad_()

    return make


ARRAYS = {
    "bfloat16": tensor("bfloat16"),
    "gradients": tensor("gradients"),
    "xarray": lambda values: pytest.importorskip("xarray").DataArray(values * 1.0),
}
WEIGHT, ANSWERS = 1.0 + np.arange(N) % 2, np.where(np.arange(N) < 150, TRUTH, np.nan)


def trained(model):
    def call(form):
        model.fit(form(X), form(SAID[:, 0]), form(WEIGHT))
        return np.r_[model.predict_proba(form(X))[:, 1], model.score(form(X), TRUTH)]

    return call


NUMERIC = {
    "estimate": lambda form: (
        cl.estimate_noise(
            form(SAID[:, 0]), form(LOGITS[:, ::-1].copy()), sample_weight=form(WEIGHT)
        ).prior
    ),
    "evaluate": lambda form: cl.evaluate(form(SAID[:, 0]), form(MARGIN > 0), audit=form(ANSWERS)),
    "judges": lambda form: cl.estimate_prevalence(
        form(SAID), audit=form(ANSWERS), by=form(WEIGHT), scores=form(X)
    ),
    "combine": lambda form: (
        cl.combine_labels(
            form(SAID), form(X), estimator=LogisticRegression(), random_state=0
        ).probability
    ),
    "patterns": lambda form: cl.error_patterns(
        form(X), form(SAID[:, 0]), audit=form(ANSWERS)
    ).attrs["p_value"],
    "default model": trained(cl.CorruptedLabelClassifier(cv=2, random_state=0)),
    "own model": trained(cl.CorruptedLabelClassifier(LogisticRegression(), cv=2, random_state=0)),
    "loss": trained(cl.CorrectedLossClassifier(noise=KNOWN)),
    "kernel": trained(cl.KernelLogisticRegression(l2=1, n_components=20, random_state=0)),
}


@cache
def from_numpy(call):
    return NUMERIC[call](lambda values: values * 1.0)


@pytest.mark.parametrize("call", NUMERIC)
@pytest.mark.parametrize("form", ARRAYS)
def test_tensors_and_xarray_give_what_numpy_does(form, call):
    np.testing.assert_allclose(NUMERIC[call](ARRAYS[form]), from_numpy(call), atol=1e-3)


def test_a_list_of_a_networks_outputs():
    outputs = list(tensor("gradients")(LOGITS))
    assert SCORED["estimate"](outputs) == SCORED["estimate"](MARGIN)


@pytest.mark.parametrize("chunked", [False, True])
def test_xarray_names_its_columns(chunked):
    scores = pytest.importorskip("xarray").DataArray(
        CHANCES[:, ::-1], {"label": ["sound", "faulty"]}, ["row", "label"]
    )
    found = SCORED["estimate"](scores.chunk(row=200) if chunked else scores)
    assert found == pytest.approx(SCORED["estimate"](CHANCES[:, 0]))


def test_an_xarray_dataset_is_a_table():
    data = pytest.importorskip("xarray").Dataset({"a": ("row", X[:, 0]), "b": ("row", X[:, 1])})
    np.testing.assert_array_equal(fitted(X=data, y=Y), fitted(X=data.to_dataframe(), y=Y))


STACK = StackingClassifier([("line", LogisticRegression())], cv=2)


@pytest.mark.parametrize(
    "model",
    [STACK, make_pipeline(StandardScaler(), STACK), GridSearchCV(STACK, {"cv": [2]}, cv=2)],
)
def test_a_model_that_gives_scores_only_once_it_is_fitted(model):
    assert ((fitted(model, y=Y)[:, 0] > 0.5) == TRUTH).mean() > 0.93


def test_a_model_that_never_gives_scores_is_refused():
    with pytest.raises(TypeError, match="VotingClassifier has neither"):
        fitted(VotingClassifier([("line", LogisticRegression())]), y=Y)


def from_polars(kind, export):
    """The words of every test here as an Arrow table, and as a DataFrame of Python's strings."""
    words = {"y": Y, "level": LEVEL, "group": np.char.mod("g%d", np.arange(N) // 3)}
    words |= {f"judge {k}": column for k, column in enumerate(VOTES.T)}
    columns = {name: values.tolist() for name, values in words.items()}
    kinds = {name: kind(sorted(set(values) - {None})) for name, values in columns.items()}
    return export(pl.DataFrame(columns, kinds)), pd.DataFrame(columns, dtype=object)


def own_model_on(table, columns):
    model = make_pipeline(OneHotEncoder(), LogisticRegression())
    clf = cl.CorruptedLabelClassifier(model, noise=KNOWN, random_state=0, **FAULTY)
    return clf.fit(columns, table["y"], groups=table["group"]).predict_proba(columns)


@pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")
@pytest.mark.parametrize(
    "kind",
    [lambda _: pl.Categorical, pl.Enum, lambda _: pl.String],
    ids=["categorical", "enum", "text"],
)
@pytest.mark.parametrize("export", [pl.DataFrame.to_arrow, pa.table])
def test_polars_words_in_an_arrow_table_are_read_as_words(kind, export, tmp_path):
    if export is pa.table:
        pytest.importorskip("pyarrow", "18", "an older Arrow cannot convert string views")

    def results(table, select):
        votes = select(["judge 0", "judge 1", "judge 2"])
        options = {"by": table["level"], "groups": table["group"], "noise": KNOWN, **FAULTY}
        plan = cl.plan_audit(table["y"], n=30, random_state=0, **FAULTY)
        plan.to_csv(tmp_path / "audit.csv", table, overwrite=True)
        return [
            cl.estimate_prevalence(table["y"], **options).to_numpy(),
            cl.combine_labels(votes, random_state=0, **FAULTY).probability.to_numpy(),
            Encoder(0)(votes).dense,
            own_model_on(table, select(["level", "y"])),
            (tmp_path / "audit.csv").read_bytes(),
        ]

    arrow, frame = from_polars(kind, export)
    np.testing.assert_equal(results(arrow, arrow.select), results(frame, frame.get))
