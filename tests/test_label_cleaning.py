"""Likely label errors, checked in rounds."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer

import corruptlabels as cl

pytestmark = pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")


def review(y, scores, truth, **how):
    plan = cl.plan_review(y, scores, **how)
    return plan, plan.with_labels(np.asarray(truth)[plan.rows])


def test_rounds_find_a_rules_errors_and_keep_their_promises(factory):
    X, truth = factory.X[:2000], factory.y[:2000]
    rule, answers, plans = X.sum(axis=1) > 1, None, []
    clf = cl.CorruptedLabelClassifier(LogisticRegression(), random_state=0)
    for _ in range(5):
        scores = clf.fit(X, rule, verified=answers).oof_scores_
        plan, answers = review(rule, scores, truth, verified=answers)
        plans.append(plan)
    found = np.array([(rule != truth)[plan.rows].sum() for plan in plans])
    assert len(set(answers.rows)) == 250 and found[2:].sum() > 120
    assert sum(plan.expected_wrong for plan in plans[2:]) == pytest.approx(found[2:].sum(), abs=20)
    assert [plan.found_wrong for plan in plans] == [0, *np.cumsum(found)[:-1]]


@pytest.mark.parametrize("name", ["verified", "audit"])
def test_answered_rows_are_settled(factory, name):
    answers = np.where(np.arange(8000) < 300, factory.y, np.nan)
    found = cl.find_label_errors(factory.noisy, factory.scores, **{name: answers})
    assert not found["p_wrong"][:300].any() and not found["flagged"][:300].any()
    assert found["label"].tolist() == [*factory.y[:300], *factory.noisy[300:]]
    left = (factory.noisy != factory.y)[300:].sum()
    assert found.attrs["expected_wrong"] == pytest.approx(left, rel=0.15)
    assert (
        cl.plan_review(factory.noisy, factory.scores, n=9000, **{name: answers}).rows.min() == 300
    )


@pytest.mark.parametrize("dtype", ["category", "string", object])
def test_corrected_labels_keep_their_type_and_index(factory, dtype):
    def named(labels):
        return pd.Series(np.where(labels, "bad", "good"), np.arange(8000)[::-1], dtype)

    y, truth = named(factory.noisy), named(factory.y)
    answers = truth.where(y.index < 300)
    found = cl.find_label_errors(y, factory.scores, verified=answers, pos_label="bad")
    assert found["label"].tolist() == answers.fillna(y).tolist() and found.index.equals(y.index)
    assert (
        found["label"].dtype
        == cl.find_label_errors(y, factory.scores, pos_label="bad")["label"].dtype
    )


def test_rates_of_zero_still_give_an_order(factory):
    clean = cl.Noise("flip", rho_pos=0.0, rho_neg=0.0)
    plan, _ = review(factory.noisy, factory.scores, factory.y, noise=clean)
    assert plan.expected_wrong == 0 and (factory.noisy != factory.y)[plan.rows].mean() > 0.9
    rule = factory.X.sum(axis=1) > 1
    p_wrong = cl.find_label_errors(rule, factory.X @ [1, 0.8])["p_wrong"]
    assert p_wrong.min() > 0 and (rule != factory.y)[p_wrong.nlargest(100).index].mean() > 0.4


def test_answers_stand_in_for_rates_that_cannot_be_told(factory):
    useless = factory.X[:, 1]
    plan, answers = review(factory.noisy, useless, factory.y, n=5)
    assert 0 < plan.expected_wrong < 3 and "expect about" in repr(plan)
    assert cl.find_label_errors(factory.noisy, useless, verified=answers)["p_wrong"].notna().all()
    answers = np.where(np.arange(8000) < 400, factory.y, np.nan)
    found = cl.find_label_errors(factory.noisy, useless, verified=answers)
    assert found["p_wrong"][400:].mean() == pytest.approx(0.18, abs=0.04)


def test_labelled_positives_are_never_offered(factory):
    y = np.where(factory.noisy & factory.y, 1, np.nan)
    plan, answers = review(y, factory.scores, factory.y, noise="pu")
    again = cl.plan_review(y, factory.scores, n=9000, noise="pu", verified=answers)
    assert np.isnan(y[again.rows]).all() and len(again.rows) == np.isnan(y).sum() - 50
    found = cl.find_label_errors(y, factory.scores, noise="pu", verified=answers)
    assert not found["p_wrong"][y == 1].any() and (found["label"][plan.rows] == 1).mean() > 0.9


def test_a_review_goes_through_a_sheet_and_blanks_stay_out(factory, tmp_path):
    _, earlier = review(factory.noisy, factory.scores, factory.y)
    plan, path = cl.plan_review(factory.noisy, factory.scores, verified=earlier), tmp_path / "r.csv"
    plan.to_csv(path, pd.DataFrame({"truth": factory.y}))
    sheet = pd.read_csv(path)
    sheet.assign(**{sheet.columns[0]: sheet["truth"][1:]}).to_csv(path, index=False)
    answers = cl.read_audit(path)
    assert len(answers.rows) == 100 and answers.unanswered == 1
    again = cl.plan_review(factory.noisy, factory.scores, verified=answers)
    assert not set(again.rows) & set(answers.rows)
    with pytest.raises(ValueError, match="picked as likely errors"):
        cl.estimate_noise(factory.noisy, audit=answers)

    record = path.with_suffix(".plan.json")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"picked": False}))
    with pytest.raises(ValueError, match="damaged"):
        cl.read_audit(path)


@pytest.mark.parametrize(
    "call",
    [
        lambda y, s, a: cl.evaluate(y, s > 0, audit=a),
        lambda y, s, a: cl.estimate_prevalence(y, audit=a),
        lambda y, s, a: cl.plan_audit(y, after=a),
        lambda y, s, a: cl.noise_by_group(y, s, s > 0, audit=a),
        lambda y, s, a: cl.error_dependence(y, s, audit=a),
        lambda y, s, a: cl.error_patterns(s[:, None], y, audit=a),
        lambda y, s, a: cl.find_label_errors(y, s, audit=a),
        lambda y, s, a: cl.CorruptedLabelClassifier().fit(s[:, None], y, audit=a),
    ],
)
def test_a_review_is_never_taken_for_a_sample(factory, call):
    _, answers = review(factory.noisy, factory.scores, factory.y)
    with pytest.raises(ValueError, match="picked as likely errors"):
        call(factory.noisy, factory.scores, answers)


def test_labels_that_were_already_corrected_are_noticed(factory):
    _, answers = review(factory.noisy, factory.scores, factory.y)
    corrected = cl.find_label_errors(factory.noisy, factory.scores, verified=answers)["label"]
    with pytest.raises(ValueError, match="not what this audit was planned for"):
        cl.find_label_errors(corrected, factory.scores, verified=answers)


def test_a_review_does_not_inflate_what_known_rates_expect():
    X, truth, _ = cl.datasets.make_gaussians(4000, separation=1, random_state=0)
    y = cl.flip_labels(truth, rho_pos=0.25, rho_neg=0.1, random_state=0)
    rates = cl.Noise("flip", rho_pos=0.25, rho_neg=0.1)
    _, answers = review(y, X[:, 0], truth, noise=rates)
    found = cl.find_label_errors(y, X[:, 0], noise=rates, verified=answers)
    assert found.attrs["expected_wrong"] == pytest.approx((found["label"] != truth).sum(), rel=0.2)


def test_categories_gain_the_class_that_they_lack(factory):
    y = pd.Series(np.where(factory.noisy & factory.y, 1, np.nan), dtype="category")
    answers = np.where(np.arange(8000) < 100, factory.y, np.nan)
    found = cl.find_label_errors(y, factory.scores, noise="pu", verified=answers)
    assert (found["label"][:100] == 1).tolist() == (factory.y[:100] == 1).tolist()


def test_there_is_an_end(factory):
    with pytest.raises(ValueError, match="nothing left"):
        cl.plan_review(factory.noisy, factory.scores, verified=factory.y)


@pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")
def test_rounds_that_find_only_errors_do_not_turn_every_label_round():
    X, spam = cl.datasets.load_spambase()
    rule = ((X["remove"] > 0) | (X["charDollar"] > 0.2)) * 1
    model = make_pipeline(QuantileTransformer(n_quantiles=50), LogisticRegression())
    clf, answers = cl.CorruptedLabelClassifier(model, cv=3, random_state=0), None
    for _ in range(5):
        scores = clf.fit(X, rule, verified=answers).oof_scores_
        assert np.mean((scores > 0.5) != spam) < np.mean(rule != spam) + 0.01
        plan = cl.plan_review(rule, scores, n=40, verified=answers)
        answers = plan.with_labels(spam.iloc[plan.rows])
    assert plan.found_wrong > 120
