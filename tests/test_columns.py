"""Labels, scores and weights in every form give the same answer."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer

import corruptlabels as cl

WORDS = np.array(["no", "yes"])
LABELS = {
    "±1": (lambda y: 2 * y - 1, None),
    "1/2": (lambda y: y + 1, 2),
    "2/1": (lambda y: 2 - y, 1),
    "booleans": (lambda y: y == 1, None),
    "floats": (lambda y: y.astype("float32"), None),
    "a list": (lambda y: WORDS[y].tolist(), "yes"),
    "a column": (lambda y: y[:, None], None),
    "a frame": (lambda y: pd.DataFrame({"y": WORDS[y]}), "yes"),
    "categorical": (lambda y: pd.Series(pd.Categorical(WORDS[y], ["yes", "unused", "no"])), "yes"),
    "Int64": (lambda y: pd.Series(y, dtype="Int64"), None),
    "boolean": (lambda y: pd.Series(y == 1, dtype="boolean"), None),
    "string": (lambda y: pd.Series(WORDS[y], dtype="string"), "yes"),
    "objects": (lambda y: y.astype(object), None),
    "polars": (lambda y: pl.Series(WORDS[y].tolist()), "yes"),
}


def rates(*args, **options):
    found = cl.estimate_noise(*args, **options)
    return found.rho_pos, found.rho_neg, *found.interval("prior")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.DataConversionWarning")
@pytest.mark.parametrize("form", LABELS)
def test_labels(factory, form):
    make, pos_label = LABELS[form]
    y, called = make(factory.noisy), (factory.scores > 1) * 1
    assert rates(y, factory.scores, pos_label=pos_label) == rates(factory.noisy, factory.scores)
    found = cl.find_label_errors(y, factory.scores, pos_label=pos_label)
    assert found["label"].tolist() == np.ravel(np.asarray(y)).tolist()
    known = cl.Noise("flip", rho_pos=0.2, rho_neg=0.1)
    report = cl.evaluate(y, make(called), noise=known, pos_label=pos_label)
    assert report.equals(cl.evaluate(factory.noisy, called, noise=known))
    clf = cl.CorruptedLabelClassifier(LogisticRegression(), pos_label=pos_label).fit(factory.X, y)
    assert np.mean(clf.predict(factory.X) == np.ravel(np.asarray(make(factory.y)))) > 0.92


GAPS = {
    "NaN": lambda y: np.where(y, 1, np.nan),
    "None": lambda y: ["fraud" if k else None for k in y],
    "NaN among words": lambda y: ["spam" if k else np.nan for k in y],
    "NA": lambda y: pd.Series(y, dtype="Int64").where(y == 1),
    "some zeros": lambda y: np.where((y == 0) & (np.arange(len(y)) % 2 == 0), np.nan, y),
    "masked": lambda y: np.ma.masked_equal(y, 0),
    "categorical": lambda y: pd.Series(pd.Categorical.from_codes(y - 1, ["spam"])),
}


@pytest.mark.parametrize("form", GAPS)
def test_missing_labels_mean_unlabelled_only_in_pu_settings(factory, form):
    y = cl.flip_labels(factory.y, rho_pos=0.5, rho_neg=0.0, random_state=0)
    gaps = GAPS[form](y)
    assert rates(gaps, factory.scores, noise="pu") == rates(y, factory.scores, noise="pu")
    clf = cl.CorruptedLabelClassifier(LogisticRegression(), noise="pu").fit(factory.X, gaps)
    assert np.mean((clf.predict(factory.X) == clf.noise_.pos_label) == factory.y) > 0.92
    named = np.where(y, clf.noise_.pos_label, clf.classes_[clf.classes_ != clf.noise_.pos_label])
    assert clf.score(factory.X, gaps) == clf.score(factory.X, named)
    assert get_scorer("roc_auc")(clf, factory.X, named) > 0.8
    with pytest.raises(ValueError, match=r"y has \d{4} missing"):
        cl.estimate_noise(gaps, factory.scores)


@pytest.mark.parametrize("words", [["Yes", "yes", "yes ", "no"], ["Yes", "yes"]])
def test_spellings_are_shown(words):
    with pytest.raises(ValueError, match=r"spells one label .* 'Yes', 'yes'"):
        cl.estimate_noise(words * 5, np.arange(5 * len(words)), pos_label="yes")


def test_indexes_are_kept_and_never_silently_crossed(factory):
    df = pd.DataFrame({"y": factory.noisy, "s": factory.scores}, index=np.arange(8000) * 7)
    other, known = df[::-1], cl.Noise("flip", rho_pos=0.3, rho_neg=0.1)
    assert cl.find_label_errors(df["y"], factory.scores).index.equals(df.index)
    for call in [
        lambda: cl.estimate_noise(df["y"], other["s"]),
        lambda: cl.evaluate(df["y"], other["y"], noise=known),
        lambda: cl.evaluate(df["y"], df["y"], audit=other["y"].rename(lambda key: key + 1)),
        lambda: cl.noise_by_group(df["y"], df["s"], other["y"]),
        lambda: cl.CorruptedLabelClassifier().fit(other[["s"]], df["y"]),
        lambda: cl.CorruptedLabelClassifier().fit(df[["s"]], df["y"], groups=other["y"]),
        lambda: cl.KernelLogisticRegression().fit(df[["s"]], df["y"], sample_weight=other["y"]),
    ]:
        with pytest.raises(ValueError, match="indexes"):
            call()


SCORES = {
    "probabilities": expit,
    "two columns": lambda x: np.c_[expit(-x), expit(x)],
    "float32": lambda x: x.astype("float32"),
    "integers": lambda x: (x * 1e6).astype(int),
    "nullable": lambda x: pd.Series(x, dtype="Float64"),
    "tiny": lambda x: x * 1e-200,
    "skewed": lambda x: -np.exp(-30 * x),
}


@pytest.fixture(scope="module", params=[5000, 300_000], ids=["exact", "binned"])
def scored(request):
    X, y, _ = cl.datasets.make_gaussians(request.param, random_state=0)
    return cl.flip_labels(y, rho_pos=0.3, rho_neg=0.1, random_state=0), X[:, 0]


@pytest.mark.parametrize("form", SCORES)
def test_the_scale_of_the_scores_does_not_matter(scored, form):
    y, x = scored
    assert rates(y, SCORES[form](x)) == pytest.approx(rates(y, x), abs=0.002)


@pytest.mark.parametrize("decimals", [0, 9])
def test_the_order_of_the_rows_does_not_matter(scored, decimals):
    y, x = scored[0], scored[1].round(decimals)
    order = np.argsort(y, kind="stable")
    assert rates(y[order], x[order]) == rates(y, x)
    assert rates(y, x)[:2] == pytest.approx((0.3, 0.1), abs=0.03)
    a, b = cl.find_label_errors(y, x), cl.find_label_errors(y[order], x[order])
    np.testing.assert_array_equal(a["p_wrong"].to_numpy()[order], b["p_wrong"])
    assert a["p_wrong"].sum() == pytest.approx(a.attrs["expected_wrong"], rel=0.002)


def test_the_positive_column_of_predict_proba_follows_pos_label(factory):
    marks, p = np.where(factory.noisy, "faulty", "sound"), expit(factory.scores)
    assert rates(marks, np.c_[p, 1 - p], pos_label="faulty") == rates(factory.noisy, p)
    with pytest.raises(ValueError, match="order is unknown"):
        cl.estimate_noise(np.where(factory.noisy, "a", None), np.c_[p, 1 - p], noise="pu")
    with pytest.raises(ValueError, match="do not sum to 1"):
        cl.estimate_noise(factory.noisy, expit(factory.X))


@pytest.mark.parametrize("call", [cl.estimate_noise, cl.find_label_errors])
def test_plainly_in_sample_scores_are_pointed_out(factory, call):
    X, y = factory.X[:1000], factory.noisy[:1000]
    with pytest.warns(cl.CorruptedLabelsWarning, match="in-sample|next to no noise"):
        call(y, RandomForestClassifier(50, random_state=0).fit(X, y).predict_proba(X))


def test_the_rates_need_less_memory_than_their_input():
    rng = np.random.default_rng(0)
    scores = rng.random(8_000_000, dtype="float32")
    y = rng.random(len(scores), dtype="float32") < np.where(scores > 0.5, 0.7, 0.1)
    tracemalloc.start()
    found = cl.estimate_noise(y, scores)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < y.nbytes + scores.nbytes and found.rho_pos == pytest.approx(0.3, abs=0.002)
