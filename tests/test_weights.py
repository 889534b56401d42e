"""Plain weights have no scale, and Frequencies are worth the rows that they stand for."""

import inspect
import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import config_context
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import corruptlabels as cl

KNOWN = cl.Noise("flip", rho_pos=0.3, rho_neg=0.1)
pytestmark = pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")


def make_rows(n=4000):
    """Rows with few distinct values, of which a random tenth have been audited."""
    X, truth, _ = cl.datasets.make_gaussians(n, random_state=0)
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": (2 * X[:, 0]).round() / 2, "z": (X[:, 1] > 0) * 1.0})
    return rows.assign(
        y=cl.flip_labels(truth, rho_pos=0.3, rho_neg=0.1, random_state=0),
        a=rows["x"] > 0,
        b=rows["x"] + rows["z"] > 0,
        town=rng.integers(3, size=n),
        street=rng.integers(40, size=n),
        true=np.where(rng.random(n) < 0.1, truth, np.nan),
    )


ROWS = make_rows()
GRID = pd.DataFrame({"x": [-2.0, -0.5, 0.5, 2.0], "z": [0.0, 1.0, 0.0, 1.0]})
MODEL = cl.CorrectedLossClassifier(noise=KNOWN).fit(ROWS[["x", "z"]], ROWS["y"])


def numbers(estimate):
    return [[getattr(estimate, k), *estimate.interval(k)] for k in ("rho_pos", "rho_neg", "prior")]


def shares(counts):
    """A total is in the weights' unit, so only its share of the whole can be compared."""
    return counts / counts["observed"].sum()


def errors(t, w, **how):
    found = cl.find_label_errors(t["y"], t["x"], sample_weight=w, **how)
    weight = np.ones(len(t)) if w is None else np.asarray(w)
    free = t["true"].isna() & t["x"].between(-2, 2)
    by_cell = found["p_wrong"][free].groupby([t["y"], t["x"]]).mean()
    return [*by_cell, found.attrs["expected_wrong"] / weight.sum()]


def fitted(model, t, w, **how):
    model.fit(t[["x", "z"]], t["y"], sample_weight=w, **how)
    found = [model.predict_proba(GRID), model.score(t[["x", "z"]], t["y"], sample_weight=w)]
    found += [numbers(model.noise_)] if hasattr(model, "noise_") else []
    found += [model.evaluation_] if "audit" in how else []
    return np.concatenate([np.ravel(each) for each in found])


def classifier(model=None, **how):
    return cl.CorruptedLabelClassifier(model, assume_random=True, random_state=0, **how)


# The calls that take either known rates or an audit.
COUNTING = {
    "evaluate": lambda t, **k: cl.evaluate(t["y"], t["a"], scores=t["x"], **k),
    "compare_models": lambda t, **k: cl.compare_models(t["y"], t["a"], t["b"], **k),
    "corrected_curves": lambda t, **k: cl.corrected_curves(t["y"], t["x"].clip(-2, 1), **k),
    "corrected_confusion_matrix": lambda t, **k: shares(
        cl.corrected_confusion_matrix(t["y"], t["a"], **k)
    ),
    "estimate_prevalence": lambda t, **k: cl.estimate_prevalence(t["y"], by=t["town"], **k),
    "estimate_prevalence counts": lambda t, **k: shares(
        cl.estimate_prevalence(t["y"], counts=True, **k)
    ),
    "estimate_prevalence population": lambda t, **k: cl.estimate_prevalence(
        t["y"], by=t["town"], baseline=0, population=True, **k
    ),
    "estimate_prevalence groups": lambda t, **k: cl.estimate_prevalence(
        t["y"], by=t["town"], groups=t["street"], population=True, **k
    ),
    "estimate_coefficients": lambda t, **k: cl.estimate_coefficients("y ~ z + C(town)", t, **k),
    "estimate_coefficients groups": lambda t, **k: cl.estimate_coefficients(
        "x ~ y * z", t, label="y", groups=t["street"], **k
    ),
    "leaderboard": lambda t, **k: cl.leaderboard(t["y"], by=t["town"], **k).sort_index(),
    "leaderboard groups": lambda t, **k: cl.leaderboard(
        t["y"], by=t["town"], groups=t["street"], pairs=True, population=True, **k
    ),
}


def by_streets(t, w):
    """An audit of whole streets, in which every label is confirmed but the low-scored positives."""
    rows = np.flatnonzero(t["street"] < 12)
    answers = (t["y"] * (t["x"] > -1)).to_numpy()[rows]
    audit = cl.Audit(rows, answers, groups=t["street"])
    return cl.leaderboard(t["y"], by=t["town"], audit=audit, sample_weight=w).sort_index()


# For each call, how far Frequencies may lie from the listed rows: by rounding, by the luck of
# the bootstrap's draws, or by that of the folds.
EXACT, DRAWS, FOLDS = 1e-6, 0.012, 0.04
CALLS = {
    **{
        f"{name} with rates": (EXACT, lambda t, w, f=call: f(t, noise=KNOWN, sample_weight=w))
        for name, call in COUNTING.items()
    },
    **{
        f"{name} with audit": (DRAWS, lambda t, w, f=call: f(t, audit=t["true"], sample_weight=w))
        for name, call in COUNTING.items()
    },
    "leaderboard with an audit of groups": (DRAWS, by_streets),
    "estimate_noise": (
        EXACT,
        lambda t, w: numbers(
            cl.estimate_noise(t["y"], t["x"], sample_weight=w, assume_random=True)
        ),
    ),
    "estimate_noise with audit": (
        DRAWS,
        lambda t, w: numbers(cl.estimate_noise(t["y"], t["x"], audit=t["true"], sample_weight=w)),
    ),
    "estimate_prevalence from scores": (
        EXACT,
        lambda t, w: cl.estimate_prevalence(t["y"], scores=t["x"], noise="flip", sample_weight=w),
    ),
    "noise_by_group": (
        EXACT,
        lambda t, w: cl.noise_by_group(
            t["y"], t["x"], t["town"], sample_weight=w, assume_random=True
        ),
    ),
    "noise_by_group with audit": (
        2 * DRAWS,
        lambda t, w: cl.noise_by_group(t["y"], groups=t["town"], audit=t["true"], sample_weight=w),
    ),
    "error_dependence": (
        FOLDS,
        lambda t, w: cl.error_dependence(t["y"], t["x"], audit=t["true"], sample_weight=w),
    ),
    "error_patterns": (
        EXACT,
        lambda t, w: cl.error_patterns(
            t[["a"]], t["y"] * t["a"], audit=t["true"], sample_weight=w
        ).pipe(lambda found: found.assign(p_value=np.log(found["p_value"]))),
    ),
    "find_label_errors": (EXACT, errors),
    "find_label_errors with audit": (DRAWS, lambda t, w: errors(t, w, audit=t["true"])),
    "find_label_errors with verified": (DRAWS, lambda t, w: errors(t, w, verified=t["true"])),
    "tune_threshold": (
        EXACT,
        lambda t, w: cl.tune_threshold(t["y"], t["x"], KNOWN, sample_weight=w),
    ),
    "corrected_scorer": (
        EXACT,
        lambda t, w: [
            cl.corrected_scorer(k, noise=KNOWN)(MODEL, t[["x", "z"]], t["y"], sample_weight=w)
            for k in ("f1", "auc")
        ],
    ),
    "CorruptedLabelClassifier": (FOLDS, lambda t, w: fitted(classifier(cv=3), t, w)),
    "CorruptedLabelClassifier with a model": (
        FOLDS,
        lambda t, w: fitted(classifier(LogisticRegression()), t, w),
    ),
    "CorruptedLabelClassifier with groups": (
        FOLDS,
        lambda t, w: fitted(classifier(LogisticRegression()), t, w, groups=t["street"]),
    ),
    "CorruptedLabelClassifier with audit": (
        FOLDS,
        lambda t, w: fitted(classifier(LogisticRegression()), t, w, audit=t["true"]),
    ),
    "CorrectedLossClassifier": (
        1e-4,
        lambda t, w: fitted(cl.CorrectedLossClassifier(noise=KNOWN), t, w),
    ),
    "KernelLogisticRegression": (
        FOLDS,
        lambda t, w: fitted(
            cl.KernelLogisticRegression(n_components=40, cv=2, random_state=0), t, w
        ),
    ),
    "SigmoidNetworkClassifier": (
        FOLDS,
        lambda t, w: fitted(cl.SigmoidNetworkClassifier(l2=1.0, random_state=0), t, w),
    ),
}
PLANS = {
    "plan_audit": lambda t, w: cl.plan_audit(t["y"], t["x"], sample_weight=w, random_state=0).rows,
    "plan_review": lambda t, w: cl.plan_review(t["y"], t["x"], sample_weight=w).rows,
    "audit_size": lambda t, w: cl.audit_size(t["y"], t["x"], width=0.1, sample_weight=w),
}


def test_every_public_call_with_weights_is_tried():
    public = {name: getattr(cl, name) for name in cl.__all__}
    entries = {name: getattr(k, "fit", k) for name, k in public.items()}
    functions = {name: k for name, k in entries.items() if inspect.isfunction(k)}
    weighted = {k for k in functions if "sample_weight" in inspect.signature(entries[k]).parameters}
    assert weighted <= {name.split()[0] for name in [*CALLS, *PLANS]}


@pytest.mark.parametrize("name", [*CALLS, *PLANS])
def test_the_scale_of_plain_weights_changes_nothing(name):
    call, rows = PLANS.get(name) or CALLS[name][1], ROWS[:1500]
    weights = np.random.default_rng(0).integers(0, 8, len(rows))
    plain = np.asarray(call(rows, weights), float)
    for scale in (0.37, 1e-120, 1e120):
        np.testing.assert_allclose(np.asarray(call(rows, weights * scale), float), plain, atol=1e-6)


@pytest.mark.parametrize("name", CALLS)
def test_frequencies_are_worth_their_rows(name):
    tolerance, call = CALLS[name]
    rows = ROWS if "groups" in name else ROWS.assign(street=0)
    table = rows.value_counts(dropna=False).reset_index()
    empty = table[:40].assign(count=0, y=1 - table["y"])
    table = pd.concat([table, empty]).sample(frac=1, random_state=0, ignore_index=True)
    counted, listed = call(table, cl.Frequencies(table["count"])), call(rows, None)
    assert np.size(listed)
    np.testing.assert_allclose(
        np.asarray(counted, float), np.asarray(listed, float), atol=tolerance
    )


@pytest.mark.parametrize("name", [name for name in CALLS if name.endswith("rates")])
def test_a_plain_row_is_one_label_whatever_its_weight(name):
    heavy, plain = (CALLS[name][1](ROWS, w) for w in (np.full(len(ROWS), 4096), None))
    np.testing.assert_allclose(np.asarray(heavy, float), np.asarray(plain, float), atol=1e-6)


def test_totals_are_in_the_unit_of_the_weights_and_headings_count_rows():
    y, called, how = [0, 0, 1, 1], [0, 1, 1, 1], {"sample_weight": [5e-6, 2e-6, 3e-6, 0]}
    matrix = cl.corrected_confusion_matrix(y, called, noise=KNOWN, **how)
    np.testing.assert_allclose(matrix["observed"], [5e-6, 2e-6, 0, 3e-6])
    found = cl.estimate_prevalence(y, noise=KNOWN, counts=True, **how)
    assert found.loc["all", "estimate"] == pytest.approx((0.3 - 0.1) / 0.6 * 1e-5)
    assert "3 rows" in matrix.attrs["subtitle"] and "3 rows" in found.attrs["subtitle"]
    for answers in (None, ROWS["true"]):
        weights = 1 + 9 * ROWS["z"]
        wrong = cl.find_label_errors(ROWS["y"], ROWS["x"], sample_weight=weights, verified=answers)
        assert wrong.attrs["expected_wrong"] == pytest.approx(wrong["p_wrong"] @ weights)


@pytest.mark.slow
def test_the_rates_of_a_fit_to_an_audited_table_of_counts_are_covered():
    held = []
    for seed in range(100):
        rng = np.random.default_rng(seed)
        truth = (rng.random(20_000) < 0.3) * 1
        rows = pd.DataFrame({"x": np.clip(np.round(rng.normal(3 * truth)), -1, 4)})
        rows["y"] = cl.flip_labels(truth, rho_pos=0.15, rho_neg=0.15, random_state=seed)
        rows["true"] = np.where(rng.random(20_000) < 0.015, truth, np.nan)
        table = rows.value_counts(dropna=False).reset_index()
        table = table.sample(frac=1, random_state=seed, ignore_index=True)
        counts, clf = cl.Frequencies(table["count"]), classifier(LogisticRegression())
        _, low, high = np.transpose(
            numbers(clf.fit(table[["x"]], table["y"], counts, audit=table["true"]).noise_)
        )
        held.append((low < [0.15, 0.15, 0.3]) & (high > [0.15, 0.15, 0.3]))
        assert (high - low).max() < 0.15
    assert np.mean(held, axis=0).min() >= 0.92


TABLE = ROWS[["x", "y"]].value_counts().reset_index()
COUNTS = cl.Frequencies(TABLE["count"])


def test_weights_that_are_nearly_whole_are_like_whole_ones():
    whole, nearly = (
        cl.evaluate(TABLE["y"], TABLE["x"] > 0, noise=KNOWN, sample_weight=TABLE["count"] + more)
        for more in (0, 0.001)
    )
    np.testing.assert_allclose(nearly, whole, atol=1e-3)
    assert whole.attrs["subtitle"].startswith(f"{len(TABLE):,} rows")  # each counts once


@pytest.mark.parametrize(
    "form", [list, np.array, pl.Series, pa.array, lambda k: k.astype("Int64"), pd.DataFrame]
)
def test_frequencies_come_in_any_column(form):
    y, x = (TABLE[name].set_axis(TABLE.index + 7) for name in "yx")
    counts = cl.Frequencies(form(TABLE["count"].set_axis(y.index)))
    found = cl.estimate_noise(y, x, sample_weight=counts)
    assert repr(found) == repr(cl.estimate_noise(ROWS["y"], ROWS["x"]))


@pytest.mark.parametrize("arrays", [False, True])
def test_frequencies_in_dask_are_checked_when_they_are_used(arrays):
    lazy = dd.from_pandas(TABLE, npartitions=3)
    y, x, n = (
        lazy[k].to_dask_array(lengths=True) if arrays else lazy[k] for k in ("y", "x", "count")
    )
    found = cl.evaluate(y, x > 0, noise=KNOWN, sample_weight=cl.Frequencies(n))
    np.testing.assert_allclose(found, cl.evaluate(ROWS["y"], ROWS["x"] > 0, noise=KNOWN))
    halves = cl.Frequencies(n / 2)
    with pytest.raises(ValueError, match="whole numbers"):
        cl.estimate_noise(y, x, sample_weight=halves)
    with pytest.raises(TypeError, match="sample_weight in memory"):
        classifier().fit(TABLE[["x"]], TABLE["y"], sample_weight=halves)


@pytest.mark.parametrize(
    "bad", [[1, 2.5], [1, -1], [1, np.nan], [1, None], [1, np.inf], ["a", "b"], 3, [[1, 2], [3, 4]]]
)
def test_what_is_no_count_is_refused(bad):
    with pytest.raises(ValueError, match=r"^Frequencies"):
        cl.Frequencies(bad)


@pytest.mark.parametrize(
    "name", ["evaluate with rates", "leaderboard with audit", "CorrectedLossClassifier"]
)
def test_the_index_of_frequencies_must_match(name):
    with pytest.raises(ValueError, match="sample_weight differ"):
        CALLS[name][1](ROWS, cl.Frequencies(ROWS["town"][::-1]))


def test_frequencies_are_refused_where_single_rows_are_needed():
    counts, votes = cl.Frequencies(ROWS["town"]), ROWS[["y", "a", "b"]].astype(int)
    plan, combined = cl.plan_audit(ROWS["y"], random_state=0), cl.combine_labels(votes)
    audit = plan.with_labels(ROWS["a"].to_numpy(int)[plan.rows])
    for call in [
        *PLANS.values(),
        lambda t, w: cl.estimate_prevalence(t["y"], audit=audit, sample_weight=w),
        lambda t, w: cl.estimate_prevalence(combined, sample_weight=w),
        lambda t, w: cl.evaluate(combined, t["x"] > 1, sample_weight=w),
        lambda t, w: classifier().fit(t[["x"]], combined, w),
        lambda t, w: fitted(classifier(cv=KFold(3)), t, w),
    ]:
        with pytest.raises(ValueError, match="Frequencies"):
            call(ROWS, counts)


@pytest.mark.parametrize("routing", [False, True])
def test_frequencies_survive_pipelines_and_searches(routing):
    X, y, folds = TABLE[["x"]], TABLE["y"], KFold(2, shuffle=True, random_state=0)
    with config_context(enable_metadata_routing=routing):
        scaler, clf = StandardScaler(), cl.CorrectedLossClassifier(noise=KNOWN)
        if routing:
            scaler.set_fit_request(sample_weight=True)
            clf.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        key = "sample_weight" if routing else "correctedlossclassifier__sample_weight"
        pipe, params = make_pipeline(scaler, clf), {key: pickle.loads(pickle.dumps(COUNTS))}
        if routing:
            pipe.set_score_request(sample_weight=True)
        found = cross_validate(pipe, X, y, cv=folds, params=params, return_estimator=True)
        search = GridSearchCV(clf, {"l2": [1, 2]}, cv=folds, error_score="raise")
        search.fit(X, y, sample_weight=COUNTS)
    for fit, (train, _) in zip(found["estimator"], folds.split(X), strict=True):
        assert f"{TABLE['count'][train].sum():,} rows, " in repr(fit[-1].noise_)
        assert "effective" not in repr(fit[-1].noise_)
    assert "4,000 rows, " in repr(search.best_estimator_.noise_)


def test_ones_own_model_gets_plain_counts():
    class Watched(LogisticRegression):
        def fit(self, X, y, sample_weight=None):
            assert type(sample_weight) is np.ndarray
            self.total_ = sample_weight.sum()
            return super().fit(X, y, sample_weight)

    clf = classifier(Watched()).fit(TABLE[["x"]], TABLE["y"], COUNTS)
    assert clf.estimator_.total_ == len(ROWS) and len(clf.oof_scores_) == len(TABLE)
    assert "likeliest label errors" in clf.to_html()


def test_frequencies_of_copied_rows_do_not_hide_the_noise(factory):
    X, y, forest = (
        factory.X[:800],
        factory.noisy[:800],
        RandomForestClassifier(30, min_samples_leaf=3),
    )
    once, counted = (
        classifier(forest).fit(X, y, w).noise_ for w in (None, cl.Frequencies(np.full(800, 6)))
    )
    assert counted.rho_pos == pytest.approx(0.3, abs=0.08)
    assert np.ptp(counted.interval("rho_neg")) > 0.7 * np.ptp(once.interval("rho_neg"))


@pytest.mark.parametrize("seed", range(8))
def test_a_label_with_a_count_of_two_reaches_both_folds(seed):
    clf = cl.CorruptedLabelClassifier(LogisticRegression(), random_state=seed)
    clf.fit([[0], [1], [1]], [0, 0, 1], cl.Frequencies([50, 50, 2]))
    assert np.isfinite(clf.oof_scores_).all()


@pytest.mark.slow
def test_negative_labels_thinned_out_and_weighted_back(factory):
    found = []
    for seed in range(200):
        noisy = cl.flip_labels(factory.y, rho_pos=0.3, rho_neg=0.1, random_state=seed)
        kept = (noisy == 1) | (np.random.default_rng(seed).random(8000) < 0.1)
        weights = np.where(noisy[kept], 1, 10)
        found.append(
            numbers(
                cl.estimate_noise(
                    noisy[kept], factory.scores[kept], sample_weight=weights, assume_random=True
                )
            )[0]
        )
    middle, low, high = np.transpose(found)
    assert np.mean((low < 0.3) & (high > 0.3)) >= 0.92 and np.mean(high - low) < 0.25
    assert abs(middle - 0.3).mean() < 0.05


def test_groups_that_share_a_class_but_not_their_errors_widen_only_the_prior(factory):
    group = np.repeat(np.arange(200), 20)
    X, y = factory.X[group] + 1e-3 * factory.X[:4000], factory.y[group]
    noisy = cl.flip_labels(y, rho_pos=0.3, rho_neg=0.1, random_state=0)
    clf = cl.CorruptedLabelClassifier(
        LogisticRegression(), noise=KNOWN, random_state=0, assume_random=True
    )
    width = np.ptp(clf.fit(X, noisy, groups=group).noise_.interval("prior"))
    assert width == pytest.approx(2 * 1.96 * np.sqrt(0.4 * 0.6 / 200), rel=0.2)
    assert (
        np.ptp(clf.set_params(noise="flip").fit(X, noisy, groups=group).noise_.interval("rho_neg"))
        < 0.12
    )
