"""Each error's advice is followed, by running its own code if it has any, to the right result."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import linear_kernel
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import corruptlabels as cl

N = 1500
RNG = np.random.default_rng(0)
TRUTH = (RNG.random(N) < 0.4) * 1
X = RNG.normal(size=(N, 2)) + np.outer(TRUTH - 0.5, [4, 0])
SCORES = X[:, 0]
SAID = TRUTH[:, None] ^ (RNG.random((N, 3)) < np.where(TRUTH, 0.2, 0.1)[:, None])
Y = SAID[:, 0]
WORDS = np.array(["Fail", "Pass"], object)
KNOWN = cl.Noise("flip", rho_pos=0.2, rho_neg=0.1)
AUDIT = np.where(np.arange(N) < 400, TRUTH, np.nan)
SIDE = np.arange(N) % 2
GAPS = np.arange(N) % 10 == 0
CODE = r"with (\S+\(.*)\.$"  # an expression that ends the message


def advice(call, pattern):
    """The part of the error that the pattern's group takes."""
    with pytest.raises((ValueError, TypeError, OSError), match=pattern) as error:
        call()
    found = re.search(pattern, str(error.value))
    return found[found.lastindex or 0]


def follow(call, pattern=CODE, **names):
    return eval(advice(call, pattern), {"np": np, "pd": pd, **vars(cl), **names})


def is_right(estimate):
    rates = estimate.rho_pos, estimate.rho_neg, estimate.prior
    return rates == pytest.approx((0.2, 0.1, 0.4), abs=0.05)


def share(y=Y, **how):
    return cl.estimate_prevalence(y, **how).loc["all", "estimate"]


def accuracy(y=Y, **how):
    return cl.evaluate(y, SCORES > 0, **how).loc["accuracy", "estimate"]


def fit(X=X, y=Y, model=None, options=None, **how):
    model = LogisticRegression() if model is None else model
    return cl.CorruptedLabelClassifier(model, random_state=0, **options or {}).fit(X, y, **how)


def combine(votes, X=None, **how):
    return cl.combine_labels(votes, X, random_state=0, **how)


PRIOR = pytest.approx(TRUTH.mean(), abs=0.05)
ACCURACY = pytest.approx(((SCORES > 0) == TRUTH).mean(), abs=0.03)
MAJORITY = SAID.sum(axis=1) >= 2

# Labels

MISSPELT = np.where(np.arange(N)[:, None] % 7, WORDS[SAID], np.array(["FAIL", " pass"])[SAID])
COLUMNS = [np.array, list, pd.Series, lambda v: pd.Series(v, dtype="category"), pl.Series, pa.array]


@pytest.mark.parametrize("form", COLUMNS)
def test_spellings_in_a_column(form):
    y = form(MISSPELT[:, 0].tolist())
    mended = follow(lambda: cl.estimate_noise(y, SCORES, pos_label="Pass"), y=y)
    assert is_right(cl.estimate_noise(mended, SCORES, pos_label="Pass"))


@pytest.mark.parametrize("form", COLUMNS[1:])
def test_mending_spellings_keeps_the_gaps(form):
    y = form(np.where(GAPS, None, MISSPELT[:, 0]).tolist())
    mended = follow(lambda: share(y, noise=KNOWN, pos_label="Pass"), y=y)
    np.testing.assert_array_equal(mended.isna(), GAPS)
    np.testing.assert_array_equal(mended[~GAPS], WORDS[Y[~GAPS]])


def long(votes):
    wide = pd.DataFrame(votes).rename_axis(index="item", columns="labeller")
    return wide.stack().rename("label").reset_index()


@pytest.mark.parametrize(
    "form",
    [
        np.array,
        pd.DataFrame,
        lambda votes: pd.DataFrame(votes, dtype="category"),
        lambda votes: pl.DataFrame(votes.tolist(), orient="row"),
        long,
        lambda votes: long(votes).set_index(["item", "labeller"])["label"],
    ],
)
def test_spellings_in_votes(form):
    votes = form(MISSPELT)
    found = combine(follow(lambda: combine(votes, pos_label="Pass"), votes=votes), pos_label="Pass")
    np.testing.assert_array_equal(found.label == "Pass", MAJORITY)


def test_values_that_are_no_verdict():
    y = pd.Series(np.where(GAPS, np.array(["TIMEOUT", "unsure", None])[np.arange(N) % 3], WORDS[Y]))
    how = {"noise": KNOWN, "pos_label": "Pass"}
    assert "==" not in advice(lambda: share(y, **how), ".*make it missing.*")
    assert share(y.where(y.isin(WORDS)), **how) == PRIOR
    advice(lambda: combine(pd.DataFrame({"a": y, "b": y})), "make it missing")


@pytest.mark.parametrize("gaps", [False, True])
def test_soft_labels(gaps):
    y = np.where(GAPS & gaps, np.nan, (Y + expit(X[:, 1])) / 2)
    cut = follow(lambda: share(y, noise=KNOWN), r"as with (.*)\. If", y=y)
    np.testing.assert_array_equal(cut, np.where(GAPS & gaps, np.nan, Y))


def test_probabilities_of_a_rare_class_are_still_cut_at_one_half():
    y = np.r_[expit(X[:-30, 1] - 6), np.full(30, 0.9)]
    cut = follow(lambda: cl.estimate_noise(y, SCORES), r"as with (.*)\. If", y=y)
    assert np.flatnonzero(cut).tolist() == [*range(N - 30, N)]


@pytest.mark.parametrize("least, most", [(1, 2), (0, 100), (-1, 1)])
def test_the_cut_of_a_rating_is_left_to_the_caller(least, most):
    y = least + (most - least) * (Y + expit(X[:, 1] - 3)) / 2
    middle = (least + most) / 2
    cut = follow(lambda: cl.estimate_noise(y, SCORES), r"as with (.*)\. If", y=y, cut=middle)
    np.testing.assert_array_equal(cut, Y)


def listed_export(container=list):
    """A line for each item. Some items have fewer votes than others, and one has none."""
    seen = np.r_[0, np.where(GAPS, 1, 3)[1:]]
    users = [container(["ann", "bob", "cy"][:k]) for k in seen]
    answers = [container(row[:k].tolist()) for row, k in zip(SAID, seen, strict=True)]
    return {"id": range(N), "users": users, "answers": answers}


LISTED = {
    "lists": lambda: pd.DataFrame(listed_export()),
    "tuples": lambda: pd.DataFrame(listed_export(tuple)),
    "arrays": lambda: pd.DataFrame(listed_export(np.array)),
    "indexed": lambda: pd.DataFrame(listed_export()).set_index("id"),
    "polars": lambda: pl.DataFrame(listed_export()),
    "arrow": lambda: pa.table(listed_export()),
    "arrow in pandas": lambda: pa.table(listed_export()).to_pandas(types_mapper=pd.ArrowDtype),
}


@pytest.mark.parametrize("form", LISTED)
def test_lists_of_labellers_and_answers(form):
    votes, columns = LISTED[form](), ("id", "users", "answers")
    lines = follow(lambda: combine(votes, columns=columns), votes=votes)
    label = combine(lines, columns=columns).label
    assert label.index.tolist() == [*range(1, N)]
    assert np.mean(label == np.where(GAPS, Y, MAJORITY)[1:]) > 0.99
    advice(lambda: combine(votes), r"explode\(\['users', 'answers'\]\), and then name")


def test_labels_that_are_tuples():
    y = pd.Series([("class", label) for label in Y])
    advice(lambda: cl.estimate_noise(y, SCORES), "hold tuples")


def test_missing_labels():
    y = np.where(TRUTH & Y, 1, np.nan)
    setting = follow(lambda: cl.estimate_noise(y, SCORES), "use noise=('pu')")
    assert cl.estimate_noise(y, SCORES, noise=setting).prior == PRIOR
    label = follow(lambda: cl.estimate_noise(y - 1, SCORES, noise="pu"), r"pass pos_label=(.*)\.")
    assert cl.estimate_noise(y - 1, SCORES, noise="pu", pos_label=label).prior == PRIOR
    y = np.where(GAPS, np.nan, Y)
    advice(lambda: accuracy(y, noise=KNOWN), "estimate_prevalence allows for that")
    assert share(y, noise=KNOWN) == PRIOR


def test_which_class_is_positive():
    y = np.array(["sound", "faulty"])[Y]
    advice(lambda: cl.estimate_noise(y, SCORES), "with pos_label=")
    names = follow(lambda: cl.estimate_noise(y, SCORES, pos_label=1), r"one of (.*)\.")
    earlier = cl.estimate_noise(y, SCORES, pos_label=names[0])
    assert is_right(earlier)
    advice(lambda: accuracy(y, noise=earlier, pos_label="sound"), "Leave pos_label out")
    assert accuracy(y, noise=earlier) == ACCURACY
    advice(lambda: accuracy(noise=earlier), "'faulty', which is not in y.* with pos_label=")
    assert accuracy(noise=earlier, pos_label=1) == ACCURACY


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "f1"},
        {"metric": cl.FBeta(2)},
        {"metric": cl.Costs(false_positive=3, false_negative=1)},
        {"metric": lambda fpr, fnr, prior: -fnr - fpr},
        {"noise": KNOWN},
        {"noise": cl.Noise("mutual", prior=0.4)},
        {"noise": "pu"},
    ],
)
def test_the_alphabet_picks_no_positive_class_where_it_matters(options):
    y = np.array(["U", "P"])[Y & TRUTH if options.get("noise") == "pu" else Y]
    advice(lambda: fit(y=y, options=options), "whether 'P' or 'U' is positive with pos_label=")
    clf = fit(y=y, options=options | {"pos_label": "P"})
    assert ((clf.predict(X) == "P") == TRUTH).mean() > 0.93


@pytest.mark.parametrize(
    "options",
    [
        {"metric": cl.Costs(false_positive=2, false_negative=2)},
        {"noise": "flip", "metric": "balanced_accuracy"},
    ],
)
def test_no_advice_is_needed_where_it_does_not(options):
    clf = fit(y=np.array(["U", "P"])[Y], options=options)
    assert ((clf.predict(X) == "P") == TRUTH).mean() > 0.93


def test_predictions_and_answers_in_other_terms():
    def measured(y, y_pred, **how):
        return cl.evaluate(y, y_pred, **how).loc["accuracy", "estimate"]

    advice(lambda: measured(Y, SCORES, noise=KNOWN), "Threshold any scores first")
    advice(lambda: measured(WORDS[Y], Y, noise=KNOWN, pos_label="Pass"), "or booleans that are")
    assert measured(WORDS[Y], SCORES > 0, noise=KNOWN, pos_label="Pass") == ACCURACY
    called = (SCORES < 0) * 1
    advice(lambda: measured(1 - Y, called == 0, noise=KNOWN, pos_label=0), "y_pred.*0s and 1s")
    advice(lambda: measured(1 - Y, called, audit=TRUTH == 1, pos_label=0), "audit.*0s and 1s")
    assert measured(1 - Y, called, noise=KNOWN, pos_label=0) == ACCURACY


# Rows, scores and features


def test_indexes_in_another_order():
    y, scores = pd.Series(Y), pd.Series(SCORES).sample(frac=1, random_state=0)
    aligned = follow(lambda: cl.estimate_noise(y, scores), r"with (\S+)\. If", y=y, scores=scores)
    assert is_right(cl.estimate_noise(y, aligned))


@pytest.mark.parametrize("index", [np.arange(N) + 5, np.arange(N) // 2])
def test_indexes_that_cannot_be_aligned(index):
    y, scores = pd.Series(Y), pd.DataFrame({1: expit(SCORES), 0: expit(-SCORES)}, index)
    pattern = r"match\. If they are in the same order, pass (.*)\.$"
    paired = follow(lambda: cl.estimate_noise(y, scores), pattern, y=y, scores=scores)
    assert is_right(cl.estimate_noise(y, paired))


def test_two_columns_of_scores():
    y, chances = np.where(TRUTH & Y, "Pass", None), np.c_[expit(-SCORES), expit(SCORES)]
    advice(lambda: cl.estimate_noise(y, chances, noise="pu"), "Pass the positive class's column")
    assert cl.estimate_noise(y, chances[:, 1], noise="pu").prior == PRIOR
    scores = pd.DataFrame({"a": chances[:, 1], "b": chances[:, 0]})
    advice(lambda: cl.estimate_noise(Y, scores), "Name them after their classes")
    assert is_right(cl.estimate_noise(Y, scores.set_axis([1, 0], axis=1)))


def test_rows_with_no_score_or_no_level():
    advice(lambda: cl.estimate_noise(Y, np.where(GAPS, np.nan, SCORES)), "Drop those rows")
    assert is_right(cl.estimate_noise(Y[~GAPS], SCORES[~GAPS]))
    by = pd.Series(np.where(GAPS, None, "all"))
    advice(lambda: share(audit=AUDIT, by=by), "Give each such row a group")
    advice(lambda: share(audit=AUDIT, by=by.fillna("other")), "Rename it")
    assert share(audit=AUDIT, by=by.fillna("other").replace("all", "most")) == PRIOR


def test_what_is_not_in_memory():
    query = pl.LazyFrame({"x": SCORES})
    advice(lambda: cl.CorrectedLossClassifier(noise=KNOWN).fit(query, Y), "Collect it first")
    assert cl.CorrectedLossClassifier(noise=KNOWN).fit(query.collect(), Y).score(
        query.collect(), TRUTH
    ) == pytest.approx(0.97, abs=0.02)
    dd = pytest.importorskip("dask.dataframe")
    table = dd.from_pandas(pd.DataFrame({"y": Y, "scores": SCORES}), 3)
    y = eval(
        "y" + advice(lambda: share(table["y"], noise=KNOWN), r"Call (\S+),"), {"y": table["y"]}
    )
    assert share(y, noise=KNOWN) == PRIOR
    advice(lambda: cl.estimate_noise(table["y"], SCORES), "columns of one Dask DataFrame")
    assert is_right(cl.estimate_noise(table["y"], table["scores"]))


def test_features():
    def default(X):
        return cl.CorruptedLabelClassifier(cv=2, random_state=0).fit(X, Y)

    table = pd.DataFrame({"x": np.where(GAPS, np.inf, SCORES), "tags": [[0, k] for k in SIDE]})
    advice(lambda: default(table), "Spread it into columns")
    table = table.assign(tags=table["tags"].str[1])
    advice(lambda: default(table), "Replace them with NaN")
    clf = default(table := table.replace(np.inf, np.nan))
    dated = table.assign(tags=pd.to_datetime(table["tags"]))
    advice(lambda: clf.predict(dated), "Convert it as you did then")
    assert (clf.predict(table) == TRUTH)[~GAPS].mean() > 0.95


def test_folds_and_models():
    order, groups = np.argsort(Y), np.arange(N) // 3
    advice(lambda: fit(X[order], Y[order], options={"cv": KFold(2)}), "Shuffle or stratify")
    assert is_right(fit(X[order], Y[order], options={"cv": StratifiedKFold(2)}).noise_)
    shuffled = {"cv": KFold(3, shuffle=True, random_state=0)}
    advice(lambda: fit(options=shuffled, groups=groups), "Use a number, or GroupKFold")
    for cv in (3, GroupKFold(3)):
        assert is_right(fit(options={"cv": cv}, groups=groups).noise_)
    weights = 1 + SIDE
    advice(lambda: fit(model=KNeighborsClassifier(), sample_weight=weights), "another model")
    assert is_right(fit(sample_weight=weights).noise_)
    advice(lambda: fit(linear_kernel(X), model=SVC(kernel="precomputed")), "Pass the features")
    assert is_right(fit(model=SVC(kernel="linear")).noise_)


# Votes

EXPORT = long(SAID).set_axis(["ticket", "who", "said"], axis=1)
NAMES = {"item": "ticket", "labeller": "who", "label": "said"}


@pytest.mark.parametrize(
    "votes", [EXPORT[["who", "ticket", "said"]], EXPORT.set_index(["who", "ticket"])["said"]]
)
def test_long_votes_with_other_names(votes):
    columns = follow(lambda: combine(votes), r"columns=(\(.*?\))", **NAMES)
    np.testing.assert_array_equal(combine(votes, columns=columns).label, MAJORITY)


def test_levels_with_no_names():
    votes = pd.DataFrame(SAID).unstack()
    advice(lambda: combine(votes), "name the levels 'item' and 'labeller' with rename_axis")
    np.testing.assert_array_equal(combine(votes.rename_axis(["labeller", "item"])).label, MAJORITY)


@pytest.mark.parametrize(
    "form",
    [
        pd.DataFrame,
        lambda table: table.set_index("ticket"),
        lambda table: table.set_index(["who", "ticket"])["said"],
        lambda table: pl.DataFrame(table.to_dict("list")),
    ],
)
def test_votes_that_were_changed(form):
    votes = form(pd.concat([EXPORT[:90].assign(said=1 - EXPORT["said"][:90]), EXPORT]))
    columns = tuple(NAMES.values())
    latest = follow(lambda: combine(votes, columns=columns), r"as with (.*)\.$", votes=votes)
    np.testing.assert_array_equal(combine(latest, columns=columns).label, MAJORITY)


def test_features_and_answers_beside_long_votes():
    votes = long(SAID).assign(item=lambda table: table["item"] + N)
    table = pd.DataFrame({"id": np.arange(N) + N, "x": SCORES, "true": AUDIT})[::-1]
    model = {"estimator": LogisticRegression()}
    advice(lambda: combine(votes, **model), "it needs X")
    advice(lambda: combine(votes, table[["x"]], **model), r"X\.set_index.* an array in the order")
    advice(lambda: combine(votes, audit=table["true"]), "Use set_index")
    table = table.set_index("id")
    for X in (table[["x"]], SCORES[:, None]):
        found = combine(votes, X, audit=table["true"], **model)
        assert (found.label.sort_index() == TRUTH).mean() > 0.97


def test_combined_labels_in_other_calls():
    found = combine(SAID)
    advice(lambda: accuracy(found, noise=KNOWN), "Leave noise= out")
    assert accuracy(found) == ACCURACY
    advice(lambda: share(found, pos_label=0), "Give pos_label to combine_labels")
    assert 1 - share(combine(SAID, pos_label=0)) == PRIOR
    advice(lambda: fit(y=found, audit=AUDIT), "give the true labels to combine_labels")
    assert (fit(y=combine(SAID, audit=AUDIT)).predict(X) == TRUTH).mean() > 0.95
    advice(lambda: cl.flip_labels(found, rho_pos=0, rho_neg=0), r"Pass their \.label")
    np.testing.assert_array_equal(cl.flip_labels(found.label, rho_pos=0, rho_neg=0), MAJORITY)
    advice(lambda: share(SAID, noise=KNOWN), "give estimate_prevalence an audit, or use combine")
    assert share(SAID, audit=AUDIT) == PRIOR and share(found) == PRIOR


def test_too_few_labellers():
    two = combine(SAID[:, :2])
    advice(lambda: share(two), "Pass audit=, or combine them again")
    assert share(two, audit=AUDIT) == PRIOR
    assert share(combine(SAID[:, :2], X, estimator=LogisticRegression())) == PRIOR


def test_names_that_json_cannot_hold():
    votes = pd.DataFrame(SAID, pd.interval_range(0, N))
    advice(combine(votes).to_json, "names to strings")
    again = cl.CombinedLabels.from_json(combine(votes.rename(index=str)).to_json())
    assert again.label["(7, 8]"] == MAJORITY[7]


# Rates and settings


@pytest.mark.parametrize("pattern", [r"noise=(estimate_noise\(.*?\))", r"noise=(Noise\(.*?\))"])
def test_rates_that_are_not_known(pattern):
    y = 1 - Y  # so that the rates are those of the example
    noise = follow(lambda: accuracy(y), pattern, y=y, scores=-SCORES)
    assert cl.evaluate(y, SCORES < 0, noise=noise).loc["accuracy", "estimate"] == ACCURACY


def test_a_call_with_nothing_to_go_on():
    advice(lambda: share(), "Pass audit= .* or the judge's error rates as noise=")
    advice(lambda: share(audit=AUDIT, noise=KNOWN), "not both")
    assert share(audit=AUDIT) == PRIOR and share(noise=KNOWN) == PRIOR
    advice(lambda: cl.estimate_noise(Y), "Pass out-of-sample scores or audit=")
    assert is_right(cl.estimate_noise(Y, audit=TRUTH))
    advice(lambda: cl.noise_by_group(Y, groups=SIDE), "either scores= or audit=")
    found = cl.noise_by_group(Y, groups=SIDE, audit=TRUTH)
    assert found["rho_pos"].tolist() == pytest.approx([0.2, 0.2], abs=0.05)
    advice(lambda: cl.error_patterns(X, Y, audit=None), "Pass audit=")
    advice(lambda: cl.error_dependence(Y, SCORES, audit=None), "Pass audit=")
    assert cl.error_dependence(Y, X[:, 1], audit=AUDIT).attrs["p_value"] > 0.001


def test_rates_in_other_forms():
    noise = follow(lambda: share(noise=(0.1, 0.2)), r"as in (Noise.*)\.$")
    assert 1 - share(1 - Y, noise=noise) == PRIOR
    rate = follow(lambda: cl.Noise("flip", rho_pos=20), r"Write 20% as (.*)\.$")
    assert share(noise=cl.Noise("flip", rho_pos=rate, rho_neg=0.1)) == PRIOR
    advice(lambda: cl.Noise("flip", rho_pos=0.8, rho_neg=0.9), "swap the two labels")
    reversed_labels = 1 - Y
    assert share(1 - reversed_labels, noise=cl.Noise("flip", rho_pos=0.2, rho_neg=0.1)) == PRIOR
    advice(lambda: cl.Noise("pu", rho_pos=0.2, rho_neg=0.1), "or use 'flip'")
    advice(lambda: cl.Noise("flip", rho_pos=0.2, rho_neg=0.1, prior=0.4), "Leave out the prior or")
    assert is_right(cl.estimate_noise(Y, SCORES, noise=cl.Noise("flip", rho_pos=0.2, prior=0.4)))
    advice(lambda: cl.Noise("symmetric", rho_pos=0.2, rho_neg=0.1), "Give only one")
    assert cl.Noise("symmetric", rho_pos=0.2).rho_neg == 0.2
    wrong = cl.Noise("flip", rho_pos=0.7)
    advice(lambda: cl.estimate_noise(Y, SCORES, noise=wrong), "leave a value to be estimated")
    assert is_right(cl.estimate_noise(Y, SCORES, noise=cl.Noise("flip")))


def test_a_prior_that_the_labels_cannot_reveal():
    without = cl.estimate_noise(Y, SCORES, noise="mutual")
    noise = follow(lambda: cl.corrected_scorer("f1", noise=without), r"as in (Noise\(.*?\))")
    assert cl.estimate_noise(Y, SCORES, noise=noise).prior == pytest.approx(0.3)
    scorer = cl.corrected_scorer("balanced_accuracy", noise=without)
    assert scorer(LogisticRegression().fit(X, TRUTH), X, Y) == ACCURACY


ESTIMATE = cl.estimate_noise(Y, SCORES)
CHOICES = {
    "setting": lambda name: cl.Noise(name).setting == name,
    "method": lambda name: (
        0.3 < cl.estimate_noise(Y, 0.1 + 0.7 * expit(4 * SCORES), method=name).prior < 0.5
    ),
    "quantity": lambda name: np.less_equal(*ESTIMATE.interval(name)),
    "bound": lambda name: ESTIMATE.upper_bound(name) >= getattr(ESTIMATE, name),
    "scorer": lambda name: (
        cl.corrected_scorer(name, noise=KNOWN)(LogisticRegression().fit(X, TRUTH), X, Y)
        > (-0.2 if name.startswith("neg_") else 0.9)
    ),
    "loss": lambda name: (
        cl.CorrectedLossClassifier(name, noise=cl.Noise("pu", rho_pos=1 - Y[TRUTH == 1].mean()))
        .fit(X, Y * TRUTH)
        .score(X, TRUTH)
        > 0.93
    ),
    "groups": lambda name: len(cl.noise_by_group(Y, groups=SIDE, audit=TRUTH, noise=name)) == 2,
    "size": lambda name: 10 < cl.audit_size(Y, width=0.2, metric=name, y_pred=SCORES > 0) < N,
    "class": lambda name: cl.datasets.load_segment(positive=name)[1].sum() == 330,
}


@pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")  # some do not fit Y
@pytest.mark.parametrize("argument", CHOICES)
def test_every_name_that_is_offered_works(argument):
    names = follow(lambda: CHOICES[argument]("nonsense"), r"one of ([\[(].*?[\])])")
    assert [name for name in names if not CHOICES[argument](name)] == []


def test_thresholds():
    advice(lambda: cl.tune_threshold(Y, SCORES, cl.Noise("flip")), "result of estimate_noise")
    assert abs(cl.tune_threshold(Y, SCORES, ESTIMATE)) < 0.8
    advice(lambda: cl.optimal_threshold("f1"), "Use tune_threshold")
    offered = advice(lambda: cl.tune_threshold(Y, SCORES, ESTIMATE.corruption, metric="F"), "Use.*")
    for metric in re.findall(r"'(\w+)'", offered):
        assert abs(cl.tune_threshold(Y, SCORES, ESTIMATE.corruption, metric=metric)) < 0.8
    advice(lambda: cl.optimal_threshold("balanced_accuracy"), "pass prior=")
    assert cl.optimal_threshold("balanced_accuracy", prior=0.4) == 0.4
    method = follow(lambda: cl.estimate_noise(Y, SCORES, method="minmax"), r"Use method=('\w+')")
    assert is_right(cl.estimate_noise(Y, SCORES, method=method))
    advice(lambda: cl.phi(SCORES, ESTIMATE.corruption), "output of predict_proba")
    chances = LogisticRegression().fit(X, TRUTH).predict_proba(X)[:, 1]
    assert cl.phi(chances, ESTIMATE.corruption).mean() == pytest.approx(Y.mean(), abs=0.03)


def test_requests_that_do_not_go_together():
    advice(lambda: share(audit=AUDIT, counts=True, population=True), "Leave out population=")
    assert share(audit=AUDIT, counts=True) / N == PRIOR
    levels = follow(lambda: share(audit=AUDIT, by=SIDE, baseline="0"), r"groups are (.*)\.")
    found = cl.estimate_prevalence(Y, audit=AUDIT, by=SIDE, baseline=levels[0])
    assert found.loc[1, "low"] < TRUTH[1::2].mean() - TRUTH[::2].mean() < found.loc[1, "high"]
    rates = {"alpha": 0, "beta": 0, "n_pos": N, "n_neg": 1, "random_state": 0}
    advice(lambda: cl.sample_mutual(TRUTH, **rates), "pass replace=True")
    assert TRUTH[cl.sample_mutual(TRUTH, replace=True, **rates)[0]].sum() == N


# Audits and sheets

PLAN = cl.plan_audit(Y, n=300, random_state=0)


def test_rows_that_are_not_positions():
    y, mask = pd.Series(Y, [f"row {k}" for k in range(N)]), np.arange(N) % 4 == 0
    for rows, pattern in [(mask, r"use (np\S+),"), (y.index[mask], r"labels (y\S+)\.$")]:
        refused = lambda rows=rows: cl.Audit(rows, np.ones(len(rows)))  # noqa: E731
        positions = follow(refused, pattern, mask=mask, y=y, labels=rows)
        assert share(y, audit=cl.Audit(positions, TRUTH[mask])) == PRIOR


def test_answers_whose_index_means_nothing():
    y, answers = pd.Series(Y), pd.Series(TRUTH[PLAN.rows], N + np.arange(300))
    plan = cl.plan_audit(y, n=300, random_state=0)
    plain = follow(lambda: plan.with_labels(answers), r"pass (answers\S+)\.$", answers=answers)
    assert share(y, audit=plan.with_labels(plain)) == PRIOR
    advice(lambda: plan.with_labels(answers), r"\.iloc\[")
    assert share(y, audit=plan.with_labels(pd.Series(TRUTH).iloc[plan.rows])) == PRIOR


def test_a_plan_and_its_answers():
    advice(lambda: share(audit=PLAN), r"plan\.with_labels")
    advice(lambda: PLAN.with_labels(TRUTH[PLAN.rows[:-1]]), "None for any that you skipped")
    assert PLAN.with_labels([*TRUTH[PLAN.rows[:-1]], None]).unanswered == 1
    audit = PLAN.with_labels(TRUTH[PLAN.rows])
    advice(lambda: share(TRUTH, audit=audit), "rows as they were")
    assert share(audit=audit) == PRIOR
    fewest = follow(lambda: cl.plan_audit(Y, n=1), r"at least (\d+)")
    assert len(cl.plan_audit(Y, n=fewest).rows) == fewest
    groups = np.arange(N) // 100
    fewest = follow(lambda: cl.plan_audit(Y, n=fewest, groups=groups), r"at least (\d+)")
    assert len(cl.plan_audit(Y, n=fewest, groups=groups).rows) == fewest


def test_rows_that_were_picked():
    review = cl.plan_review(Y, SCORES, n=50)
    answers = review.with_labels(TRUTH[review.rows])
    advice(lambda: cl.find_label_errors(Y, SCORES, audit=answers), "Pass them as verified=")
    found = cl.find_label_errors(Y, SCORES, verified=answers)
    np.testing.assert_array_equal(found["label"][review.rows], TRUTH[review.rows])


def test_sheets(tmp_path, tmp_path_factory):
    path, data = tmp_path / "audit.csv", pd.DataFrame({"answer": "é", "true": TRUTH})
    advice(lambda: PLAN.to_csv(path, data), "Rename yours")
    data = data.rename(columns={"answer": "reply"})
    PLAN.to_csv(path, data)
    other = cl.plan_audit(Y, n=20, random_state=1)
    advice(lambda: other.to_csv(path, data), "overwrite=True")
    other.to_csv(path, data, overwrite=True)
    PLAN.to_csv(path, data, overwrite=True)
    sheet, returned = pd.read_csv(path), tmp_path_factory.mktemp("inbox") / "returned.csv"
    sheet[sheet.columns[0]] = sheet["true"]
    sheet.to_csv(returned, index=False, encoding="cp1252")
    encoding = follow(lambda: cl.read_audit(returned), r"encoding=('\w+')")
    advice(lambda: cl.read_audit(returned, encoding=encoding), r"\.plan\.json file in plan=")
    advice(lambda: cl.read_audit(returned, plan=other, encoding=encoding), "sheet's own")
    audit = cl.read_audit(returned, plan=tmp_path / "audit.plan.json", encoding=encoding)
    np.testing.assert_array_equal(audit.labels, TRUTH[PLAN.rows])
    marker = tmp_path / "~$audit.csv"
    marker.touch()
    name = advice(lambda: PLAN.to_csv(path, data, overwrite=True), r"delete (.*)\.$")
    (tmp_path / name).unlink()
    PLAN.to_csv(path, data, overwrite=True)
