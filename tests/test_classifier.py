import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, f1_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import corruptlabels as cl

METRICS = ["accuracy", "balanced_accuracy", "f1", cl.Costs(false_positive=1, false_negative=5)]


def wrap(model=None, **options):
    model = LogisticRegression() if model is None else model
    return cl.CorruptedLabelClassifier(model, random_state=0, **options)


@pytest.mark.parametrize(
    "model",
    [
        None,
        LogisticRegression(),
        make_pipeline(StandardScaler(), LinearSVC()),
        cl.SigmoidNetworkClassifier(l2=0.1),
        cl.KernelLogisticRegression(l2=1.0, n_components=50),
    ],
    ids=lambda model: type(model).__name__,
)
def test_any_model_gives_the_true_rates_and_probabilities(factory, model):
    clf = cl.CorruptedLabelClassifier(model, random_state=0).fit(factory.X, factory.noisy)
    X, y, eta = cl.datasets.make_gaussians(10_000, random_state=1)
    assert [clf.noise_.rho_pos, clf.noise_.rho_neg] == pytest.approx([0.3, 0.1], abs=0.03)
    assert np.abs(clf.predict_proba(X)[:, 1] - eta).mean() < 0.03
    assert np.mean(clf.predict(X) != y) < np.mean((eta > 0.5) != y) + 0.01


def test_probabilities_keep_the_order_far_beyond_the_training_range(factory):
    clf = wrap(LinearSVC()).fit(factory.X, factory.noisy)
    proba = clf.predict_proba(np.c_[np.linspace(-100, 100, 5001), np.zeros(5001)])
    assert (np.diff(proba[:, 1]) > 0).all() and proba.min() > 0 and proba.max() < 1
    assert_allclose(proba.sum(axis=1), 1)


def test_rates_come_from_out_of_fold_scores(factory):
    X, noisy, folds = factory.X[:3000], factory.noisy[:3000], KFold(4)
    model = KNeighborsClassifier(40, weights="distance")  # perfect on its own training rows
    clf = wrap(model, cv=folds).fit(X, noisy)
    expected = cross_val_predict(model, X, noisy, cv=folds, method="predict_proba")[:, 1]
    assert_array_equal(clf.oof_scores_, expected)
    assert clf.noise_.rho_pos == cl.estimate_noise(noisy, expected).rho_pos > 0.2


@pytest.mark.parametrize("metric", METRICS, ids=repr)
@pytest.mark.parametrize("model", [None, LinearSVC()], ids=["default", "svm"])
def test_predictions_use_the_users_labels_and_the_threshold(factory, metric, model):
    X, labels = factory.X[:1000], np.where(factory.noisy[:1000], "bad", "good")
    clf = cl.CorruptedLabelClassifier(model, metric=metric, pos_label="bad", random_state=0)
    predicted = clf.fit(X, labels).predict(X)
    assert clf.noise_.pos_label == "bad" and clf.classes_.tolist() == ["bad", "good"]
    assert_array_equal(predicted == "bad", clf.predict_proba(X)[:, 0] > clf.threshold_)
    assert_array_equal(predicted == "good", clf.decision_function(X) > 0)
    assert np.mean((predicted == "bad") == factory.y[:1000]) > 0.85


def test_f1_is_tuned_for_the_true_labels():
    X, y, eta = cl.datasets.make_gaussians(30_000, prior=0.1, random_state=0)
    noisy = cl.flip_labels(y, rho_pos=0.2, rho_neg=0.2, random_state=0)
    best = max(f1_score(y, eta > cut) for cut in np.linspace(0.1, 0.9, 17))
    assert f1_score(y, wrap(metric="f1").fit(X, noisy).predict(X)) > best - 0.02


@pytest.mark.parametrize(("sign", "label"), [(1, 1), (-1, 0)])
def test_a_metric_may_prefer_one_class_for_all(factory, sign, label):
    clf = wrap(metric=lambda fpr, fnr, prior: sign * (fpr - fnr)).fit(factory.X, factory.noisy)
    assert np.mean(clf.predict(factory.X) == label) > 0.99


@pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")
@pytest.mark.parametrize("model", [LogisticRegression(), DecisionTreeClassifier(max_depth=3)])
def test_balanced_accuracy_ignores_every_rate(factory, model):
    noises = [
        "flip",
        "symmetric",
        "pu",
        "pu_case_control",
        "mutual",
        cl.Noise("mutual", prior=0.01),
    ]
    noises += [cl.Noise("flip", rho_pos=a, rho_neg=b) for a, b in [(0, 0), (0.6, 0.3)]]
    fits = [wrap(model, noise=noise, metric="balanced_accuracy") for noise in noises]
    first, *others = (clf.fit(factory.X, factory.noisy).predict(factory.X) for clf in fits)
    assert all((first == other).all() for other in others)
    assert fits[0].threshold_ == pytest.approx(fits[0].noise_.prior)
    assert balanced_accuracy_score(factory.y, first) > 0.92


def test_known_rates_are_used_as_given(factory):
    clf = wrap(noise=cl.Noise("flip", rho_pos=0.3, rho_neg=0.1)).fit(factory.X, factory.noisy)
    assert (clf.noise_.rho_pos, clf.noise_.rho_neg) == (0.3, 0.1)
    assert np.abs(clf.predict_proba(factory.X)[:, 1] - factory.eta).mean() < 0.015


def test_an_earlier_estimate_survives_a_grid_search(factory):
    earlier = cl.estimate_noise(factory.noisy, factory.scores)
    search = GridSearchCV(wrap(noise=earlier), {"estimator__C": [0.1, 1]}, cv=2)
    assert search.fit(factory.X, factory.noisy).best_estimator_.noise_.rho_pos == earlier.rho_pos


def test_mutual_without_a_prior_offers_only_balanced_accuracy(factory):
    with pytest.raises(ValueError, match="needs the true share of positives"):
        wrap(noise="mutual").fit(factory.X, factory.noisy)
    clf = wrap(noise="mutual", metric="balanced_accuracy")
    assert not hasattr(clf, "predict_proba")
    assert not hasattr(clf.fit(factory.X, factory.noisy), "predict_proba")


@pytest.mark.parametrize("noise", ["pu_case_control", cl.Noise("mutual", prior=0.15)], ids=repr)
def test_probabilities_describe_the_population_and_not_the_sample(noise):
    X, y, eta = cl.datasets.make_gaussians(60_000, prior=0.15, random_state=0)
    rows, noisy = cl.sample_case_control(y, n_labelled=5000, n_unlabelled=10_000, random_state=0)
    clf = wrap(noise=noise).fit(X[rows], noisy)
    assert np.abs(clf.predict_proba(X)[:, 1] - eta).mean() < 0.015


def test_a_pipeline_gets_raw_text(factory):
    texts = [f"level{round(2 * x + 20)} filler" for x in factory.scores]
    clf = wrap(make_pipeline(CountVectorizer(), LogisticRegression())).fit(texts, factory.noisy)
    assert np.mean(clf.predict(texts) == factory.y) > 0.9


@pytest.mark.parametrize("model", [None, RandomForestClassifier(10, min_samples_leaf=20)])
def test_a_seed_fixes_the_result_for_any_n_jobs_and_through_pickle(factory, model):
    X, noisy = pd.DataFrame(factory.X[:1000], columns=["a", "b"]), factory.noisy[:1000]
    one, two = (
        cl.CorruptedLabelClassifier(model, n_jobs=jobs, random_state=0).fit(X, noisy)
        for jobs in (None, 2)
    )
    assert_array_equal(one.predict_proba(X), pickle.loads(pickle.dumps(two)).predict_proba(X))
    assert one.feature_names_in_.tolist() == ["a", "b"]


def test_score_is_balanced_accuracy(factory):
    clf = wrap().fit(factory.X, factory.noisy)
    expected = balanced_accuracy_score(factory.noisy, clf.predict(factory.X))
    assert clf.score(factory.X, factory.noisy) == expected


def test_copies_in_groups_do_not_narrow_the_intervals(factory):
    once, part = np.arange(1500), np.repeat(np.arange(1500), 4)
    fits = [wrap().fit(factory.X[rows], factory.noisy[rows], groups=rows) for rows in (once, part)]
    single, copied = (np.ptp(clf.noise_.interval("rho_neg")) for clf in fits)
    assert copied == pytest.approx(single, rel=0.25)


@pytest.mark.parametrize("model", [None, LogisticRegression()])
def test_too_few_rows_give_fewer_folds_and_a_warning(factory, model):
    with pytest.warns(cl.CorruptedLabelsWarning) as caught:
        clf = cl.CorruptedLabelClassifier(model, random_state=0).fit(
            factory.X[:20], np.arange(20) < 3
        )
    assert "3 folds are used instead of 5" in str(caught[0].message)
    assert np.isfinite(clf.predict_proba(factory.X)).all()


@pytest.mark.parametrize("constant", [False, True])
def test_useless_features_give_a_warning_and_timid_probabilities(factory, constant):
    X = factory.X[:2000, 1:] * (not constant)
    with pytest.warns(cl.CorruptedLabelsWarning, match="cannot be told"):
        clf = cl.CorruptedLabelClassifier(random_state=0, assume_random=True).fit(
            X, factory.noisy[:2000]
        )
    assert np.ptp(clf.noise_.interval("prior")) > 0.95
    assert np.abs(clf.predict_proba(X)[:, 1] - factory.noisy[:2000].mean()).mean() < 0.05
