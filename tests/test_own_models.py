"""The models that people bring: boosters, fitted models, searches, and rows in time order."""

from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import pytest
from conftest import booster_library
from sklearn import config_context
from sklearn.ensemble import RandomForestClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    HalvingGridSearchCV,
    RandomizedSearchCV,
    ShuffleSplit,
    TimeSeriesSplit,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from threadpoolctl import threadpool_info, threadpool_limits

import corruptlabels as cl

RNG = np.random.default_rng(0)
TRUTH = (RNG.random(3000) < 0.4).astype(int)
X = pd.DataFrame(
    RNG.normal(size=(3000, 3)) + np.outer(TRUTH, [4, 0, 0]), columns=["a b", "c d", "e"]
)
Y = cl.flip_labels(TRUTH, rho_pos=0.2, rho_neg=0.1, random_state=0)
ANSWERS = np.where(np.arange(3000) % 20 == 0, TRUTH, np.nan)
BOOSTERS = {
    "xgboost": lambda lib: lib.XGBClassifier(n_estimators=20, max_depth=2, n_jobs=1),
    "lightgbm": lambda lib: lib.LGBMClassifier(n_estimators=20, max_depth=2, n_jobs=1, verbose=-1),
}


def wrap(model=None, **options):
    return cl.CorruptedLabelClassifier(model, random_state=0, **options)


def is_right(clf, truth=TRUTH):
    rates = clf.noise_.rho_pos, clf.noise_.rho_neg
    return rates == pytest.approx((0.2, 0.1), abs=0.05) and np.mean(clf.predict(X) == truth) > 0.96


@pytest.mark.parametrize("names", [(-1, 1), ("fine", "fraud"), ("ok", "bad"), (2, 0), (1, 0)])
@pytest.mark.parametrize("booster", BOOSTERS)
def test_boosters_take_any_labels_and_columns_in_any_order(booster, names):
    names = np.array(names)
    model = BOOSTERS[booster](booster_library(booster))
    clf = wrap(model, pos_label=names[1]).fit(X, names[Y])
    assert is_right(clf, names[TRUTH])
    shuffled = X.iloc[:, ::-1].assign(note="new")
    np.testing.assert_array_equal(clf.predict_proba(shuffled), clf.predict_proba(X))


@pytest.mark.parametrize("taught", [False, True])
def test_early_stopping_with_named_labels(taught):
    names = np.array(["ok", "bad"])
    xgboost = booster_library("xgboost")
    model = xgboost.XGBClassifier(n_estimators=500, max_depth=2, early_stopping_rounds=3, n_jobs=1)
    more = {"eval_set": [(X[:500], names[Y[:500]])], "verbose": False}
    if taught:
        more["verified"] = np.where(np.isnan(ANSWERS), None, names[TRUTH])[500:]
    clf = wrap(model, pos_label="bad").fit(X[500:], names[Y[500:]], **more)
    assert is_right(clf, names[TRUTH]) and 1 < clf.estimator_.best_iteration < 100


@pytest.mark.filterwarnings("ignore:.*'eval_set' is deprecated")
def test_early_stopping_at_the_end_of_a_pipeline():
    lightgbm = booster_library("lightgbm")
    model = make_pipeline("passthrough", lightgbm.LGBMClassifier(max_depth=2, n_jobs=1, verbose=-1))
    more = {
        "eval_set": [(X[:500], Y[:500])],
        "callbacks": [lightgbm.early_stopping(3, verbose=False)],
    }
    clf = wrap(model).fit(X[500:], Y[500:], **{f"lgbmclassifier__{k}": more[k] for k in more})
    assert is_right(clf) and clf.estimator_[-1].best_iteration_ < 100


def test_a_mistake_in_the_class_weights_is_not_hidden():
    model = make_pipeline(StandardScaler(), LogisticRegression(class_weight={0: 1, 1: 5}))
    with pytest.raises(ValueError, match="class_weight"):
        wrap(model, pos_label=3).fit(X, Y + 2)


class ZeroOrOne(LogisticRegression):
    def fit(self, X, y):
        if set(y) != {0, 1}:
            raise ValueError("No such labels.")
        return super().fit(X, y)


def test_any_model_that_takes_only_0_and_1_gets_them():
    names = np.array(["ok", "bad"])
    clf = wrap(make_pipeline(StandardScaler(), ZeroOrOne()), pos_label="bad").fit(X, names[Y])
    assert is_right(clf, names[TRUTH])


class Watched(LogisticRegression):
    def fit(self, X, y, sample_weight=None, first=None, whole=None):
        assert first is None or np.array_equal(first, X.iloc[:, 0])
        self.got_ = {"sample_weight": sample_weight, "first": first, "whole": whole}
        return super().fit(X, y, sample_weight)


@pytest.mark.parametrize("verified", [None, ANSWERS], ids=["plain", "taught"])
def test_arguments_for_each_row_follow_their_rows(verified):
    clf = wrap(Watched()).fit(X, Y, verified=verified, first=X.iloc[:, 0], whole=[1, 2])
    assert clf.estimator_.got_["whole"] == [1, 2] and len(clf.estimator_.got_["first"]) >= len(X)


def test_a_numpy_scalar_goes_whole_to_every_fit():
    assert wrap(Watched()).fit(X, Y, whole=np.int64(3)).estimator_.got_["whole"] == 3


def test_the_default_model_takes_no_further_arguments():
    with pytest.raises(TypeError, match="audits"):
        wrap().fit(X, Y, audits=ANSWERS)


@pytest.mark.parametrize(("asked", "gets"), [(True, True), (None, True), (False, False)])
def test_a_request_for_weights_is_honoured(asked, gets):
    with config_context(enable_metadata_routing=True):
        model = Watched().set_fit_request(sample_weight=asked)
        clf = wrap(model).fit(X, Y, sample_weight=RNG.uniform(1, 2, len(Y)))
    assert (clf.estimator_.got_["sample_weight"] is not None) == gets


def test_requests_pass_through_a_search_outside():
    with config_context(enable_metadata_routing=True):
        model = Watched().set_fit_request(first="lead")
        clf = wrap(model, cv=GroupKFold(2))
        search = GridSearchCV(clf, {"metric": ["f1"]}, cv=2, error_score="raise")
        search.fit(X, Y, lead=X.iloc[:, 0], groups=np.arange(3000) // 4)
        with pytest.raises(ValueError, match="whole"):
            clf.fit(X, Y, groups=np.arange(3000) // 4, whole=1)
    assert len(search.best_estimator_.estimator_.got_["first"]) == len(X)


def test_weights_that_the_classifier_declined_stay_out():
    with config_context(enable_metadata_routing=True):
        clf = wrap(Watched()).set_fit_request(sample_weight=False)
        scaler = StandardScaler().set_fit_request(sample_weight=True)
        make_pipeline(scaler, clf).fit(X, Y, sample_weight=np.ones(len(Y)))
    assert clf.estimator_.got_["sample_weight"] is None


@pytest.mark.parametrize("routed", [False, True])
def test_groups_reach_a_search_inside(routed):
    search = GridSearchCV(LogisticRegression(), {"C": [1]}, cv=GroupKFold(2))
    with config_context(enable_metadata_routing=routed):
        assert is_right(wrap(search).fit(X, Y, groups=np.arange(3000) // 4))


@pytest.mark.parametrize("more", [{}, {"audit": ANSWERS[500:]}, {"sample_weight": np.ones(2500)}])
def test_a_fitted_model_is_corrected_and_never_refitted(more):
    model = LogisticRegression().fit(X[:500], Y[:500])
    before = model.coef_.copy()
    clf = wrap(FrozenEstimator(model)).fit(X[500:], Y[500:], **more)
    assert np.mean(clf.predict(X) == TRUTH) > 0.96 and np.array_equal(model.coef_, before)
    if "audit" not in more:
        direct = cl.estimate_noise(Y[500:], model.predict_proba(X[500:]))
        assert clf.noise_.rho_pos == pytest.approx(direct.rho_pos)


def test_a_fitted_model_on_its_own_rows_is_noticed():
    forest = RandomForestClassifier(random_state=0).fit(X, Y)
    with pytest.warns(cl.CorruptedLabelsWarning, match="in-sample"):
        wrap(FrozenEstimator(forest)).fit(X, Y)


def test_a_fitted_model_with_other_classes_is_refused():
    model = LogisticRegression().fit(X, np.array(["a", "b"])[Y])
    with pytest.raises(ValueError, match="knows the classes"):
        wrap(FrozenEstimator(model)).fit(X, Y)


@pytest.mark.parametrize("cv", [TimeSeriesSplit(3), ShuffleSplit(1, test_size=0.6, random_state=0)])
@pytest.mark.parametrize("model", [None, LogisticRegression()], ids=str)
def test_the_rates_come_from_the_rows_that_are_tested(model, cv):
    clf = wrap(model, cv=cv).fit(X, Y)
    tested = np.sort(np.concatenate([test for _, test in cv.split(X)]))
    assert np.array_equal(np.flatnonzero(~np.isnan(clf.oof_scores_)), tested) and is_right(clf)
    direct = cl.estimate_noise(Y[tested], clf.oof_scores_[tested])
    assert clf.noise_.interval("rho_pos") == pytest.approx(direct.interval("rho_pos"))
    taught = wrap(model, cv=cv).fit(X, Y, audit=ANSWERS)
    assert np.mean((taught.oof_scores_ > 0.5) == TRUTH) > 0.96


def test_the_default_model_learns_from_the_latest_rows():
    late = np.arange(3000) >= 2400  # a new kind of row, whose class the first column does not tell
    table = X.assign(**{"a b": X["a b"].mask(late, -2), "e": late * (2 * TRUTH - 1)})
    clf = wrap(cv=TimeSeriesSplit(4), noise=cl.Noise("flip", rho_pos=0.2, rho_neg=0.1))
    rate = clf.fit(table, Y).estimator_.predict_proba(table[late])[:, 1]
    assert rate[TRUTH[late] == 1].mean() > rate[TRUTH[late] == 0].mean() + 0.4


@pytest.mark.parametrize(
    "model",
    [
        wrap(cv=2),
        cl.CorrectedLossClassifier(noise=cl.Noise("flip", rho_pos=0.2, rho_neg=0.1)),
        cl.KernelLogisticRegression(l2=(1.0, 2.0), cv=2, random_state=0),
        cl.SigmoidNetworkClassifier(l2=1.0, random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
@pytest.mark.parametrize("output", ["pandas", "polars"])
@pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")
def test_the_output_set_for_transformers_changes_nothing(model, output):
    plain = model.fit(X[:400], Y[:400]).predict_proba(X)
    with config_context(transform_output=output):
        np.testing.assert_allclose(model.predict_proba(X.iloc[:, ::-1]), plain)
        np.testing.assert_allclose(model.fit(X[:400], Y[:400]).predict_proba(X), plain)


@pytest.mark.parametrize("backend", ["threading", "multiprocessing", "sequential"])
@pytest.mark.filterwarnings("ignore:.*use of fork")
def test_every_backend_gives_the_same(backend, tmp_path):
    noises = [cl.Noise("flip", rho_pos=0.1, rho_neg=0.1)]
    how = {"estimator": LogisticRegression(), "trials": 3, "progress": False, "n_jobs": 2}
    with joblib.parallel_config(backend=backend):
        scores = wrap(cv=3, n_jobs=2).fit(X[:1000], Y[:1000]).oof_scores_
        table = cl.run_experiment({"a": (X, TRUTH)}, noises, path=tmp_path / "r.jsonl", **how)
    np.testing.assert_array_equal(scores, wrap(cv=3).fit(X[:1000], Y[:1000]).oof_scores_)
    assert table.equals(cl.load_results(tmp_path / "r.jsonl")) and table["trial"].nunique() == 3


def test_thread_limits_are_left_as_they_were_found():
    with threadpool_limits(2):
        before = threadpool_info()
        with ThreadPoolExecutor(3) as pool:
            fits = pool.map(lambda n: wrap(cv=2).fit(X[:n], Y[:n]), range(1000, 2200, 200))
            assert len(list(fits)) == 6
        assert threadpool_info() == before


def scaled_logistic():
    return make_pipeline(StandardScaler(), LogisticRegression())


def searched(search, model, **options):
    return search(model, {"logisticregression__C": [1.0]}, cv=2, **options)


NESTED = {
    "a search over a pipeline": lambda pipe: searched(GridSearchCV, pipe),
    "a randomized search": lambda pipe: searched(RandomizedSearchCV, pipe, n_iter=1),
    "a halving search": lambda pipe: searched(HalvingGridSearchCV, pipe),
    "a pipeline that ends in one": lambda pipe: make_pipeline(
        FunctionTransformer(), searched(GridSearchCV, pipe)
    ),
    "a search over a search": lambda pipe: GridSearchCV(searched(GridSearchCV, pipe), {}, cv=2),
    "a search that picks the last step": lambda pipe: GridSearchCV(
        Pipeline([pipe.steps[0], ("last", "passthrough")]),
        {"last": [pipe[-1]]},
        cv=2,
        scoring="accuracy",
    ),
}


def innermost(model):
    while not isinstance(model, LogisticRegression):
        model = model[-1] if isinstance(model, Pipeline) else model.best_estimator_
    return model


@pytest.mark.parametrize(
    ("nesting", "routing"), [(k, False) for k in NESTED] + [(k, True) for k in list(NESTED)[:-1]]
)
def test_weights_reach_the_last_step_however_deep(nesting, routing):
    rows, y = X[:400], Y[:400]
    weights = np.where(y == 1, 4.0, 1.0)
    with config_context(enable_metadata_routing=routing):
        pipe, scorer = scaled_logistic(), make_scorer(accuracy_score)
        if routing:
            pipe[0].set_fit_request(sample_weight=False)
            pipe[1].set_fit_request(sample_weight=True)
            scorer.set_score_request(sample_weight=True)
        model = NESTED[nesting](pipe)
        model.set_params(**{name: scorer for name in model.get_params() if "scoring" in name})
        clf = wrap(model).fit(rows, y, sample_weight=weights)
    in_labels = weights * weights.sum() / np.sum(weights**2)
    direct = scaled_logistic().fit(rows, y, logisticregression__sample_weight=in_labels)
    np.testing.assert_allclose(innermost(clf.estimator_).intercept_, direct[-1].intercept_)


def test_a_search_whose_last_step_takes_no_weights_is_refused():
    search = GridSearchCV(make_pipeline(StandardScaler(), KNeighborsClassifier()), {})
    with pytest.raises(TypeError, match="KNeighborsClassifier takes no sample_weight"):
        wrap(search).fit(X, Y, sample_weight=1 + Y)
