"""Regression on the true label: against statsmodels, closed forms and simulated coverage."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit, logit

import corruptlabels as cl

RATES = cl.Noise("flip", rho_pos=0.2, rho_neg=0.1)
COUNTS = {"true_positives": 80, "false_negatives": 20, "false_positives": 20, "true_negatives": 180}
ENDS = ["estimate", "low", "high"]


def make_study(rows=4000, seed=0, lean=0.0, rates=(0.2, 0.1)):
    """The exposure doubles the odds of illness, which adds 3 to the cost."""
    rng = np.random.default_rng(seed)
    df = pd.DataFrame({"exposed": rng.integers(2, size=rows), "age": rng.normal(size=rows)})
    truth = rng.random(rows) < expit(-1 + np.log(2) * df["exposed"] + 0.5 * df["age"])
    shift = lean * (2 * df["exposed"] - 1)
    wrong = rng.random(rows) < np.where(truth, rates[0] - shift, rates[1] + shift)
    return df.assign(
        ill=1 * (truth ^ wrong),
        truth=1 * truth,
        cost=rng.normal(3 * truth + df["age"], 2),
        died=1 * (rng.random(rows) < expit(truth - 1.0)),
        region=rng.choice(["north", "south", "west"], rows),
        town=rng.integers(200, size=rows),
        weight=rng.gamma(4, size=rows),
    )


def sample_answers(df, n=400, seed=0):
    return df["truth"].sample(n, random_state=seed).reindex(df.index)


@pytest.fixture(scope="module")
def df():
    return make_study()


@pytest.mark.parametrize("design", ["plain", "weights", "groups"])
@pytest.mark.parametrize(
    "formula", ["ill ~ exposed + age + region", "cost ~ ill * exposed + age", "died ~ C(ill) + age"]
)
def test_a_full_audit_gives_the_robust_fit_of_statsmodels(df, formula, design):
    sm = pytest.importorskip("statsmodels.api")
    weight = df["weight"] if design == "weights" else None
    groups = df["town"] if design == "groups" else None
    found = cl.estimate_coefficients(
        formula, df, label="ill", audit=df["truth"], sample_weight=weight, groups=groups
    )
    family = sm.families.Gaussian() if formula.startswith("cost") else sm.families.Binomial()
    how = {"cov_type": "HC0"}
    if groups is not None:
        how = {"cov_type": "cluster", "cov_kwds": {"groups": groups}, "use_t": True}
    true, observed = (
        sm.GLM.from_formula(formula, df.assign(ill=label), family=family, var_weights=weight).fit(
            **how
        )
        for label in (df["truth"], df["ill"])
    )
    found = found.loc[true.params.index]
    assert_allclose(found["estimate"], true.params, atol=1e-6)
    assert_allclose(found["observed"], observed.params, atol=1e-6)
    assert_allclose(found["high"] - found["low"], true.conf_int().diff(axis=1)[1], rtol=0.01)


def test_known_rates_give_the_corrected_two_by_two_table(df):
    found = cl.estimate_coefficients("ill ~ exposed", df, noise=RATES)
    by_exposure = df.groupby("exposed")["ill"]
    share = (by_exposure.mean() - 0.1) / 0.7
    error = np.hypot(*(by_exposure.sem() / 0.7 / (share * (1 - share))))
    expected = logit(share).diff()[1] + np.array([0, -1.96, 1.96]) * error
    assert_allclose(found.loc["exposed", ENDS], expected, atol=0.001)


def test_an_intercept_is_the_prevalence(df):
    audit = sample_answers(df)
    found = expit(cl.estimate_coefficients("ill ~ 1", df, audit=audit)[ENDS].to_numpy())
    share = cl.estimate_prevalence(df["ill"], audit=audit, population=True)[ENDS]
    assert_allclose(found, share, atol=0.006)


def test_units_and_the_names_of_the_classes_change_nothing(df):
    audit = sample_answers(df)
    plain = cl.estimate_coefficients("cost ~ ill + age", df, label="ill", audit=audit)
    words = {1: "ailing", 0: "well"}
    other = df.assign(ill=df["ill"].map(words), age=1e9 * df["age"], cost=df["cost"] / 1e6)
    how = {"label": "ill", "audit": audit.map(words), "pos_label": "ailing"}
    found = cl.estimate_coefficients("cost ~ ill + age", other, **how)
    assert_allclose(found.mul([1e6, 1e6, 1e15], axis=0), plain, rtol=1e-4)


def test_polars_and_moved_rows_give_the_same(df):
    polars = pytest.importorskip("polars")
    df = df.rename_axis("id")
    plan = cl.plan_audit(df["ill"], n=300, random_state=0)
    audit = plan.with_labels(df["truth"].iloc[plan.rows])
    plain = cl.estimate_coefficients("ill ~ age + region", df, audit=audit)
    for other in (df[::-1], polars.DataFrame(df.to_dict("list"))):
        found = cl.estimate_coefficients("ill ~ age + region", other, audit=audit)
        assert_allclose(found, plain, atol=1e-4)


@pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")
@pytest.mark.parametrize(
    ("formula", "term", "true"),
    [("ill ~ exposed + age", "exposed", np.log(2)), ("cost ~ ill + age", "ill", 3)],
)
@pytest.mark.parametrize(
    ("source", "width"),
    [("300 answers", 1.4), ("40 answers", 4.5), ("40 answers, clean", 2.5), ("study", 2.2)],
)
@pytest.mark.slow
def test_intervals_cover(formula, term, true, source, width):
    runs = []
    for seed in range(300):
        rng = np.random.default_rng(seed)
        if source == "study":
            df, (missed, added) = make_study(5000, seed), rng.binomial([100, 200], [0.2, 0.1])
            counts = dict(zip(COUNTS, [100 - missed, missed, added, 200 - added], strict=True))
            how = {"noise": cl.NoiseEstimate.from_counts(**counts)}
        else:
            errors = {"rates": (0.06, 0.01)} if "clean" in source else {"lean": 0.08}
            df = make_study(5000, seed, **errors)
            how = {"audit": sample_answers(df, int(source.split()[0]), seed)}
        runs.append(cl.estimate_coefficients(formula, df, label="ill", **how).loc[term])
    runs = pd.DataFrame(runs)
    assert ((runs["low"] < true) & (true < runs["high"])).mean() >= 0.925
    assert (runs["high"] - runs["low"]).median() < width
    assert abs(runs["estimate"].median() - true) < width / 15


def test_an_audit_sees_through_errors_that_go_with_the_exposure():
    df = make_study(50_000, lean=0.08)
    found = cl.estimate_coefficients("ill ~ exposed + age", df, audit=sample_answers(df, 3000))
    row = found.loc["exposed"]
    assert row["high"] - 0.35 < row["low"] < np.log(2) < row["high"] < row["observed"]


def test_an_audit_that_was_drawn_by_a_predictor_must_say_so(df):
    rows = pd.concat(
        part.sample(n, random_state=0)
        for n, (_, part) in zip([50, 350], df.groupby("exposed"), strict=True)
    ).index
    with pytest.raises(ValueError, match="in exposed they lie otherwise"):
        cl.estimate_coefficients("ill ~ exposed", df, audit=df["truth"][rows].reindex(df.index))
    stated = cl.Audit(rows, df["truth"][rows], strata=df["exposed"])
    row = cl.estimate_coefficients("ill ~ exposed", df, audit=stated).loc["exposed"]
    assert row["low"] < np.log(2) < row["high"] < row["low"] + 2


def test_a_category_without_answers_or_with_one_row_is_open(df):
    audit = sample_answers(df)
    rare = df.assign(region=df["region"].mask(audit.isna() & (df.index < 25), "yonder"))
    found = cl.estimate_coefficients("ill ~ region", rare, audit=audit)
    assert np.isinf(found[["low", "high"]]).all(axis=1).tolist() == [False, False, False, True]
    assert "region[T.yonder]" in found.attrs["cautions"][0]

    alone = df.assign(region=df["region"].mask(df.index == 0, "yonder"))
    found = cl.estimate_coefficients("cost ~ ill + region", alone, label="ill", audit=df["truth"])
    assert np.isinf(found["high"]).tolist() == [False, False, False, False, True]


def test_an_exposure_in_one_cluster_is_open(df):
    town = df["town"] % 20
    found = cl.estimate_coefficients(
        "ill ~ there", df.assign(there=town == 0), noise=RATES, groups=town
    )
    assert np.isinf(found["high"]).tolist() == [False, True]


def test_blanks_and_new_rows_may_be_either_class(df):
    df = df.rename_axis("id")
    plan = cl.plan_audit(df["ill"], n=1500, random_state=0)
    answers, exposed = (df[name].iloc[plan.rows] for name in ("truth", "exposed"))
    hidden = answers.mask((answers == 1) & (exposed == 1) & (np.arange(1500) % 3 == 0))
    row = cl.estimate_coefficients("ill ~ exposed", df, audit=plan.with_labels(hidden)).loc[
        "exposed"
    ]
    whole = cl.estimate_coefficients("ill ~ exposed", df, audit=plan.with_labels(answers))
    assert row["estimate"] < whole.loc["exposed", "estimate"] - 0.1
    assert (
        row["low"] < whole.loc["exposed", "low"]
        and whole.loc["exposed", "high"] - 0.02 < row["high"] < 2
    )

    plan = cl.plan_audit(df["ill"][:3000], n=1500, random_state=0)
    grown = cl.estimate_coefficients(
        "ill ~ exposed", df, audit=plan.with_labels(df["truth"].iloc[plan.rows])
    )
    assert grown.loc["exposed", "low"] < -0.3 and grown.loc["exposed", "high"] > 1.5


def test_an_equation_without_a_solution_is_open(df):
    with pytest.warns(cl.CorruptedLabelsWarning, match="no solution"):
        found = cl.estimate_coefficients(
            "ill ~ exposed", df, noise=cl.Noise("flip", rho_pos=0.1, rho_neg=0.33)
        )
    assert np.isinf(found[["low", "high"]]).all(axis=None) and found["estimate"].notna().all()


def test_rates_that_may_leave_no_positives_open_one_end(df):
    few = cl.NoiseEstimate.from_counts(**COUNTS | {"false_positives": 3, "true_negatives": 15})
    row = cl.estimate_coefficients("ill ~ exposed", df, noise=few).loc["exposed"]
    assert row["high"] == np.inf and np.isfinite(row["estimate"])


def test_rates_that_are_only_bounds_leave_the_intervals_open(df):
    scores = df["truth"] * 4 + np.random.default_rng(0).normal(size=len(df))
    bounded, stated = (cl.estimate_noise(df["ill"], scores, assume_random=k) for k in (False, True))
    assert np.isinf(cl.estimate_coefficients("ill ~ exposed", df, noise=bounded)["high"]).all()
    row = cl.estimate_coefficients("ill ~ exposed", df, noise=stated).loc["exposed"]
    assert row["low"] < np.log(2) < row["high"] < row["low"] + 0.6


@pytest.mark.parametrize(
    ("formula", "change", "cause"),
    [
        (
            "ill ~ age + twice",
            {"twice": lambda t: 2 * t["age"]},
            r"\['age', 'twice'\] are collinear",
        ),
        ("ill ~ age + none", {"none": 0}, r"\['none'\] are collinear, or never vary"),
        ("ill ~ age + sure", {"sure": lambda t: t["truth"] * t["exposed"]}, "separated.*'sure'"),
        ("ill ~ sure", {"sure": lambda t: t["truth"]}, "separated"),
        ("ill ~ age", {"age": lambda t: t["age"].mask(t.index < 7)}, "missing values: {'age': 7}"),
        ("ill ~ region", {"region": lambda t: t["region"].mask(t.index < 2)}, "{'region': 2}"),
        ("ill ~ np.exp(age)", {"age": lambda t: t["age"].mask(t.index < 1)}, "{'age': 1}"),
        ("ill ~ age", {"age": np.inf}, "infinite"),
        ("ill ~ agee", {}, "agee"),
        ("ill + age", {}, "is no formula"),
        ("ill ~ (age", {}, "is no formula"),
        ("cost ~ age", {}, "No term depends on ill"),
        ("I(ill == 'yes') ~ age", {}, "No term depends on ill"),
        ("ill ~ day", {"day": lambda t: pd.to_datetime(t["town"], unit="D")}, "must give numbers"),
        ("ill ~ center(age)", {"age": lambda t: t["age"].mask(t.index < 1)}, "{'age': 1}"),
        ("region ~ ill", {}, "left side must be one number"),
        ("cost ~ I(ill - ill.mean())", {}, "own row"),
    ],
)
def test_a_model_that_cannot_be_fitted_is_refused(df, formula, change, cause):
    with pytest.raises(ValueError, match=cause):
        cl.estimate_coefficients(formula, df.assign(**change), label="ill", audit=df["truth"])


def test_a_call_without_a_source_or_with_the_wrong_label_is_refused(df):
    with pytest.raises(ValueError, match="Pass audit="):
        cl.estimate_coefficients("ill ~ age", df)
    with pytest.raises(ValueError, match="label="):
        cl.estimate_coefficients("cost ~ ill", df, noise=RATES)
    with pytest.raises(ValueError, match="ill has missing values"):
        cl.estimate_coefficients("ill ~ age", df.assign(ill=df["ill"][1:]), noise=RATES)
    with pytest.raises(ValueError, match="one population"):
        cl.estimate_coefficients("ill ~ age", df, noise="pu_case_control", audit=df["truth"])


def test_rows_with_gaps_can_be_left_out_as_the_message_says(df):
    data = df.assign(age=df["age"].mask(df.index % 9 == 0))
    with pytest.raises(ValueError) as refusal:
        cl.estimate_coefficients("ill ~ age", data, audit=df["truth"])
    weight = eval(str(refusal.value).partition("sample_weight=")[2].rstrip("."), {"data": data})
    found = cl.estimate_coefficients("ill ~ age", data, audit=df["truth"], sample_weight=weight)
    dropped = cl.estimate_coefficients("ill ~ age", data[weight], audit=df["truth"][weight])
    assert_allclose(found, dropped)


def test_an_audit_covers_rows_without_a_label(df):
    gaps = df.assign(ill=df["ill"].mask((df["truth"] == 1) & (df.index % 3 == 0)))
    found = cl.estimate_coefficients("ill ~ exposed + age", gaps, audit=sample_answers(df, 800))
    rest = cl.estimate_coefficients("ill ~ exposed + age", gaps.dropna(), noise=RATES)
    assert_allclose(found["observed"], rest["observed"])
    assert found.loc["Intercept", "low"] < -1 < found.loc["Intercept", "high"]


def test_odds_ratios_keep_their_notes_and_an_open_end_is_drawn(df):
    found = cl.estimate_coefficients("ill ~ exposed + age", df, audit=sample_answers(df))
    ratios = np.exp(found)
    assert "with ill corrected" in repr(found) and "Assumes: The 400 audited rows" in repr(ratios)
    ratios.loc["age", "high"] = np.inf
    ax = cl.plot_prevalence(ratios)
    bars, arrows = ax.collections
    assert np.isfinite(bars.get_segments()).all() and arrows.get_offsets()[:, 1].tolist() == [2]
    plt.close(ax.figure)


def test_a_validation_study_gives_jeffreys_intervals():
    test = cl.NoiseEstimate.from_counts(**COUNTS)
    assert_allclose([test.rho_pos, test.rho_neg, test.prior], [0.2, 0.1, 1 / 3])
    for name, (wrong, right) in {"rho_pos": (20, 80), "rho_neg": (20, 180)}.items():
        expected = stats.beta.interval(0.95, wrong + 0.5, right + 0.5)
        assert_allclose(test.interval(name), expected, atol=0.003)
    assert "sensitivity" in repr(test) and "specificity" in test._repr_html_()
    assert cl.NoiseEstimate.from_json(test.to_json()).interval("kappa") == test.interval("kappa")

    perfect = cl.NoiseEstimate.from_counts(**COUNTS | {"false_positives": 0})
    assert perfect.interval("rho_neg") == (0, pytest.approx(0.014, abs=0.002))


def test_a_study_carries_its_rates_and_not_its_prior(df):
    test = cl.NoiseEstimate.from_counts(**COUNTS, pos_label="yes")
    y = df["ill"].map({1: "yes", 0: "no"})[df["exposed"] == 1]
    found, exact = (
        cl.estimate_prevalence(y, noise=k, pos_label="yes").loc["all"] for k in (test, RATES)
    )
    assert found["estimate"] == pytest.approx(exact["estimate"])
    assert found["low"] < exact["low"] - 0.02 and found["high"] > exact["high"] + 0.02


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"true_positives": 0.8}, "whole number"),
        ({"true_negatives": -1}, "whole number"),
        ({"false_positives": "20"}, "whole number"),
        ({"false_positives": np.nan}, "whole number"),
        ({"false_negatives": 900}, "no better than chance"),
        ({"true_positives": 0, "false_negatives": 0}, "lack a true class"),
    ],
)
def test_bad_counts_are_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        cl.NoiseEstimate.from_counts(**COUNTS | change)


@pytest.mark.parametrize("backend", ["numpy_nullable", "pyarrow", "categories"])
def test_any_type_of_column_gives_the_same(df, backend):
    other = df.assign(region=pd.Categorical(df["region"], ["east", "north", "south", "west"]))
    if backend != "categories":
        other = df.convert_dtypes(dtype_backend=backend)
    found, plain = (
        cl.estimate_coefficients("ill ~ age + region", k, audit=sample_answers(df))
        for k in (other, df)
    )
    assert_allclose(found, plain)


def test_a_centred_label_changes_only_the_intercept(df):
    found, plain = (
        cl.estimate_coefficients(formula, df, label="ill", noise=RATES)
        for formula in ("cost ~ center(ill)", "cost ~ ill")
    )
    assert_allclose(found.iloc[1], plain.iloc[1])


def test_answers_for_a_predictor_need_its_name(df):
    with pytest.raises(ValueError, match=r"go with ill far more.*label="):
        cl.estimate_coefficients("died ~ ill + age", df, audit=sample_answers(df))


@pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")
@pytest.mark.parametrize(("rate", "answers"), [(0.15, 200), (0.15, 600), (0.3, 300)])
@pytest.mark.slow
def test_a_small_category_with_errors_of_its_own_is_covered(rate, answers):
    covered = []
    for rng in map(np.random.default_rng, range(200)):
        rare, truth = rng.random((2, 10_000)) < [[0.05], [0.12]]
        wrong = rng.random(10_000) < np.where(truth, 0.02, np.where(rare, rate, 0.01))
        df = pd.DataFrame({"rare": rare, "ill": truth ^ wrong, "truth": truth}) * 1
        found = cl.estimate_coefficients("ill ~ rare", df, audit=sample_answers(df, answers, rng))
        covered.append(found.loc["rare", "low"] < 0 < found.loc["rare", "high"])
    assert np.mean(covered) >= 0.92
