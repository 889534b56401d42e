"""The classifier with true labels: `audit=` and `verified=`."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

import corruptlabels as cl
from corruptlabels._learn import _pseudo_labels

pytestmark = pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")
X, Y, _ = cl.datasets.make_gaussians(1500, random_state=0)
TEST, TRUE, ETA = cl.datasets.make_gaussians(5000, random_state=1)
RULE = (X.sum(axis=1) > 1) * 1
FLIPS = cl.flip_labels(Y, rho_pos=0.3, rho_neg=0.1, random_state=0)


def first(n, truth=Y):
    return np.where(np.arange(len(truth)) < n, truth, np.nan)


def fit(y, model="linear", X=X, settings=(), **how):
    model = LogisticRegression() if isinstance(model, str) else model
    return cl.CorruptedLabelClassifier(model, random_state=0, **dict(settings)).fit(X, y, **how)


def error(clf):
    return np.mean((clf.predict_proba(TEST)[:, 1] - ETA) ** 2)


@pytest.mark.parametrize("name", ["audit", "verified"])
@pytest.mark.parametrize(
    "model", [None, LogisticRegression(), LinearSVC(), KNeighborsClassifier(25)], ids=str
)
def test_answers_show_any_model_what_a_rule_gets_wrong(model, name):
    assert error(fit(RULE, model, **{name: first(200)})) < error(fit(RULE, model)) / 5


def test_a_committee_with_a_member_that_takes_no_weights():
    members = [("near", KNeighborsClassifier(25)), ("linear", LogisticRegression())]
    assert error(fit(RULE, VotingClassifier(members, voting="soft"), audit=first(200))) < 0.02


def test_a_model_that_cross_validates_gets_no_copies():
    class Spy(LogisticRegressionCV):
        def fit(self, X, y, sample_weight=None):
            assert sample_weight is None and len(np.unique(X, axis=0)) == len(X)
            self.inner_ = LogisticRegression().fit(X, y)
            self.classes_, self.predict_proba = self.inner_.classes_, self.inner_.predict_proba
            return self

    assert error(fit(RULE, Spy(), verified=first(200))) < 0.02


@pytest.mark.parametrize("n", [1, 10, 200])
def test_answers_that_agree_with_two_rates_change_little(n):
    without, changes = fit(FLIPS).predict_proba(TEST), []
    for start in range(0, 1000, 200):
        answers = np.where(np.isin(np.arange(len(Y)), start + np.arange(n)), Y, np.nan)
        changes.append(np.abs(fit(FLIPS, verified=answers).predict_proba(TEST) - without).mean())
    assert np.mean(changes) < 0.025


def test_with_every_answer_it_is_the_model_of_the_true_labels():
    clf = fit(RULE, verified=Y)
    np.testing.assert_allclose(
        clf.estimator_.coef_, LogisticRegression().fit(X, Y).coef_, atol=0.01
    )
    assert error(clf) < 0.001


def test_verified_rows_never_enter_the_rates():
    picked = np.where(np.cumsum(FLIPS != Y) * (FLIPS != Y) > 100, Y, np.nan)
    assert repr(fit(FLIPS, verified=picked).noise_) == repr(fit(FLIPS).noise_)
    both, alone = (fit(FLIPS, audit=first(300), verified=v).noise_ for v in (picked, None))
    assert repr(both) == repr(alone) and both.method == "audit"


def test_a_rows_own_answer_does_not_reach_its_score():
    # Useless features in plenty could only tell the answers by having seen them.
    rng = np.random.default_rng(0)
    noise, coins = rng.normal(size=(600, 200)), rng.integers(2, size=(2, 600))
    scores = fit(coins[0], X=noise, verified=first(150, coins[1])).oof_scores_
    assert abs(np.corrcoef(scores[:150], coins[1, :150])[0, 1]) < 0.25


def test_no_answers_are_no_answers_and_a_refit_forgets():
    clf = fit(RULE, verified=first(200)).fit(X, RULE, verified=first(0))
    np.testing.assert_array_equal(clf.predict_proba(TEST), fit(RULE).predict_proba(TEST))


@pytest.mark.parametrize("model", [None, LogisticRegression()], ids=str)
def test_the_names_of_the_classes_do_not_matter(model):
    names = np.array(["sound", "faulty"], object)
    answers = np.where(np.arange(len(Y)) < 200, names[Y], None)
    clf = fit(names[RULE], model, settings={"pos_label": "faulty"}, verified=answers)
    assert np.mean((clf.predict_proba(TEST)[:, 0] - ETA) ** 2) < 0.015
    assert np.corrcoef(clf.oof_scores_, Y)[0, 1] > 0.8
    assert (pickle.loads(pickle.dumps(clf)).predict(TEST) == clf.predict(TEST)).all()


@pytest.mark.parametrize("metric", ["balanced_accuracy", "f1", cl.FBeta(2)], ids=str)
def test_the_threshold_is_for_the_truth(metric):
    clf = fit(RULE, settings={"metric": metric}, verified=first(300))
    called = clf.predict(TEST)
    assert balanced_accuracy_score(TRUE, called) > 0.9
    assert (called == (clf.predict_proba(TEST)[:, 1] > clf.threshold_)).all()
    assert (called == (clf.decision_function(TEST) > 0)).all()


def test_an_unknown_prior_stays_unknown():
    clf = fit(
        RULE, settings={"noise": "mutual", "metric": "balanced_accuracy"}, verified=first(200)
    )
    assert not hasattr(clf, "predict_proba") and clf.score(TEST, TRUE) > 0.9


def test_probabilities_are_for_the_unlabelled_pool():
    rows, y = cl.sample_case_control(
        TRUE, n_labelled=700, n_unlabelled=1500, prior=0.15, random_state=0
    )
    answers = np.where((y == 0) & (np.arange(len(y)) % 5 == 0), TRUE[rows], np.nan)
    clf = fit(y, X=TEST[rows], settings={"noise": "pu_case_control"}, verified=answers)
    assert clf.predict_proba(TEST[rows][y == 0])[:, 1].mean() == pytest.approx(0.15, abs=0.025)


def test_an_answer_counts_as_its_row_does():
    rows = pd.DataFrame(X.round()).assign(y=X.round().sum(axis=1) > 0, answer=first(300))
    table = rows.value_counts(dropna=False).reset_index()
    counted = fit(
        table["y"],
        X=table[[0, 1]],
        sample_weight=cl.Frequencies(table["count"]),
        verified=table["answer"],
    )
    plain = fit(rows["y"], X=rows[[0, 1]], verified=rows["answer"])
    assert np.abs(counted.predict_proba(X.round()) - plain.predict_proba(X.round())).mean() < 0.07


def test_sparse_features_groups_and_weights():
    how = {"groups": np.arange(len(X)) // 3, "sample_weight": np.arange(len(X)) % 3 / 2}
    assert error(fit(RULE, X=sparse.csr_matrix(X), verified=first(300), **how)) < 0.02


def test_features_that_are_no_table_help_through_the_scores_and_say_so():
    model = make_pipeline(FunctionTransformer(lambda X: X[:, :, 0]), LogisticRegression())
    with pytest.warns(cl.CorruptedLabelsWarning, match="cannot be read as a table"):
        clf = fit(RULE, model, X=X[:, :, None], verified=first(200))
    assert clf.predict(TEST[:, :, None]).mean() == pytest.approx(0.4, abs=0.06)


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({"verified": Y[:50]}, "verified"),
        ({"verified": np.where(Y, "yes", None)}, "verified"),
        ({"verified": first(10, 1 - Y), "audit": first(200)}, "different answers for 10 rows"),
    ],
)
def test_bad_answers_are_refused(how, message):
    with pytest.raises(ValueError, match=message):
        fit(RULE, **how)


def test_a_mask_in_place_of_the_answers_is_noticed():
    with pytest.raises(ValueError, match="not a mask"):
        fit(FLIPS, verified=np.arange(len(Y)) < 200)


@pytest.mark.parametrize("kept", [FLIPS != Y, Y == 1], ids=["corrections", "positives"])
def test_rows_kept_for_their_answers_settle_only_themselves(kept):
    log = np.where(kept & (np.arange(len(Y)) < 600), Y, np.nan)
    with pytest.warns(cl.CorruptedLabelsWarning, match="log of corrections"):
        clf = fit(FLIPS, verified=log)
    assert np.mean(clf.predict(TEST) != TRUE) < np.mean(fit(FLIPS).predict(TEST) != TRUE) + 0.01
    found = cl.find_label_errors(FLIPS, X[:, 0], assume_random=True, verified=log)
    assert found.attrs["expected_wrong"] == pytest.approx((found["label"] != Y).sum(), rel=0.3)


def test_answers_in_another_order_than_the_features_are_refused():
    index = np.arange(len(X))[::-1]
    with pytest.raises(ValueError, match="index"):
        fit(RULE, X=pd.DataFrame(X, index), verified=pd.Series(first(200), index).sort_index())


def test_answers_of_no_weight_change_nothing():
    clf = fit(FLIPS, sample_weight=np.isnan(first(200)) * 1.0, verified=first(200))
    assert error(clf) < 0.01


@pytest.mark.parametrize("model", [None, LogisticRegression()], ids=str)
def test_constant_features_give_the_audits_prior(model):
    clf = fit(FLIPS, model, X=np.ones_like(X), audit=first(400))
    assert clf.predict_proba(np.ones((1, 2)))[0, 1] == pytest.approx(clf.noise_.prior, abs=0.03)


@pytest.mark.parametrize("model", [None, LogisticRegression()], ids=str)
def test_a_global_preference_for_pandas_changes_nothing(model):
    with config_context(transform_output="pandas"):
        found = error(fit(RULE, model, verified=first(200)))
    assert found == error(fit(RULE, model, verified=first(200)))


@pytest.mark.parametrize("noise", ["flip", "pu"])
def test_the_rates_are_those_of_estimate_noise_on_the_first_scores(noise):
    y = FLIPS & Y if noise == "pu" else FLIPS
    scores = fit(y, settings={"noise": noise}).oof_scores_
    plan = cl.plan_audit(y, scores, n=200, noise=noise, random_state=0)
    audit = plan.with_labels(Y[plan.rows])
    ours = fit(y, settings={"noise": noise}, audit=audit).noise_
    assert ours.to_json() == cl.estimate_noise(y, scores, noise=noise, audit=audit).to_json()


def test_bad_answers_are_refused_before_any_model_is_fitted():
    class Unfit(LogisticRegression):
        def fit(self, X, y, sample_weight=None):
            raise AssertionError("fitted")

    with pytest.raises(ValueError, match="contradicts its label"):
        fit(FLIPS, Unfit(), audit=first(200, 1 - FLIPS))


def test_an_audit_that_was_picked_by_its_scores_is_refused():
    with pytest.raises(ValueError, match="do not look drawn at random"):
        fit(FLIPS, audit=np.where(abs(X[:, 0]) < 0.3, Y, np.nan))


@pytest.mark.parametrize(
    "call", [fit, lambda y, **how: cl.find_label_errors(y, X[:, 0], **how)], ids=["fit", "find"]
)
def test_each_caution_is_warned_once(call):
    only_negatives = np.where(FLIPS == 0, first(300), np.nan)
    log = np.where((FLIPS > Y) & (np.arange(len(Y)) > 300), Y, np.nan)
    with warnings.catch_warnings(record=True, action="always") as caught:
        call(FLIPS, audit=only_negatives, verified=log)
    for phrase in ("no answers that speak for", "log of corrections"):
        assert sum(phrase in str(each.message) for each in caught) == 1


def test_each_folds_pseudo_labels_come_from_its_own_answers(monkeypatch):
    # The answers in the first fold's test rows, and no others, say that warm parts are faulty.
    seen, real = [], _pseudo_labels.make_pseudo_labels
    monkeypatch.setattr(
        _pseudo_labels, "make_pseudo_labels", lambda *args: seen.append(real(*args)) or seen[0]
    )
    fit(FLIPS, settings={"cv": KFold(5)}, verified=first(300, X[:, 1] > 0))
    with_warmth = [np.corrcoef(q[300:], X[300:, 1])[0, 1] for q in seen[0]]
    assert abs(with_warmth[0]) < 0.1 and min(with_warmth[1:]) > 0.6


def test_answers_overrule_rates_of_zero():
    clean = {"noise": cl.Noise("flip", rho_pos=0.0, rho_neg=0.0)}
    assert error(fit(RULE, settings=clean, verified=first(200))) < error(fit(RULE)) / 5


@pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")
@pytest.mark.parametrize("model", [None, LogisticRegression(C=100)], ids=str)
@pytest.mark.parametrize(("level", "likelier"), [(-5, 0), (-5, 1), (-5, 3), (5, 0)])
def test_the_probabilities_of_a_rare_class_are_learnt(model, level, likelier):
    """Only `likelier` rows, or none, are more likely to be of the rare class than not."""
    x = np.random.default_rng(0).uniform(-2, 2, (800, 2))
    x[:likelier, 0] = 5.5
    chance = 1 / (1 + np.exp(-x[:, 0] - level))
    y = pd.Series(np.where(chance > 0.5, "ill", "well"))
    clf = cl.CorruptedLabelClassifier(model, pos_label="ill", random_state=0)
    found = clf.fit(x, y, probability=chance).predict_proba(x)[:, 0]
    assert abs(found - chance).mean() < 0.4 * min(chance.mean(), 1 - chance.mean())
    assert ("fewer than two rows" in clf.to_html()) == (likelier < 2)


def test_one_class_with_probabilities_is_refused_if_it_cannot_be_named_or_disagrees():
    clf, chance = cl.CorruptedLabelClassifier(), np.full(len(X), 0.1)
    with pytest.raises(ValueError, match="pos_label"):
        clf.fit(X, ["well"] * len(X), probability=chance)
    with pytest.raises(ValueError, match="no higher where y is 1"):
        clf.fit(X, np.ones(len(X), int), probability=chance)


@pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")
def test_a_plan_for_one_class_is_refused_with_code_that_works():
    rng = np.random.default_rng(0)
    chance = 0.4 / (1 + np.exp(1 - X[:, 0]))
    truth, y = (rng.random(len(X)) < chance) * 1, np.zeros(len(X), int)
    plan = cl.plan_audit(y, chance, n=300, random_state=0)
    audit, clf = (
        plan.with_labels(truth[plan.rows]),
        cl.CorruptedLabelClassifier(LogisticRegression()),
    )
    with pytest.raises(ValueError, match="stand in") as refusal:
        clf.fit(X, y, audit=audit, probability=chance)
    stated = eval(
        str(refusal.value).partition("audit=")[2][:-1], {"Audit": cl.Audit, "audit": audit}
    )
    low, high = clf.fit(X, y, audit=stated, probability=chance).noise_.interval("prior")
    assert low < chance.mean() < high < low + 0.15
