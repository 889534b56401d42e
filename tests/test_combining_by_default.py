"""With nothing stated, combined labels keep up with a plain vote, and their intervals are open."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

import corruptlabels as cl

ROWS = 1500


def classes(prior=0.3):
    rng = np.random.default_rng(0)
    return rng.random(ROWS) < prior, rng


def people(truth, rng, *errors):
    return pd.DataFrame(1.0 * (truth[:, None] ^ (rng.random((ROWS, len(errors))) < errors)))


def rules(truth, rng, *habits, shared=0):
    """Each habit is a vote, and its chances on a positive and on a negative."""
    vote, on_positives, on_negatives = np.transpose(habits)
    log_odds = logit(np.where(truth[:, None], on_positives, on_negatives))
    fires = rng.random(log_odds.shape) < expit(log_odds + shared * rng.normal(size=(ROWS, 1)))
    return pd.DataFrame(np.where(fires, vote, np.nan))


def in_batches(truth, rng):
    """Teams of three each get a batch, and half of the batches hold one class."""
    batch = np.where(rng.random(ROWS) < 0.5, rng.integers(2, size=ROWS), 2 + truth)
    teams = [people(truth, rng, 0.1, 0.1, 0.1)[batch == k] for k in range(4)]
    return pd.concat(teams, axis=1, ignore_index=True).sort_index()


def combine(votes, *args, **how):
    return cl.combine_labels(votes, *args, random_state=0, **how)


WORLDS = {
    "two who nearly agree": (0.3, lambda *given: people(*given, 0.002, 0.002)),
    "five who nearly agree": (0.9, lambda *given: people(*given, *[0.001] * 5)),
    "two who agree and a poor one": (0.3, lambda *given: people(*given, 0.002, 0.002, 0.3)),
    "three who agree and a guesser": (0.3, lambda *given: people(*given, 0, 0.001, 0.001, 0.5)),
    "one labeller of a rare class": (0.04, lambda *given: people(*given, 0.005)),
    "one rule": (0.1, lambda *given: rules(*given, (1, 0.7, 0.005))),
    "batches": (0.3, in_batches),
}


@pytest.mark.parametrize("with_features", [False, True])
@pytest.mark.parametrize("world", WORLDS)
@pytest.mark.slow
def test_the_labels_keep_up_with_a_majority(world, with_features):
    prior, make = WORLDS[world]
    truth, rng = classes(prior)
    votes, X = make(truth, rng), rng.normal(truth)[:, None]
    found = combine(votes, X, estimator=LogisticRegression()) if with_features else combine(votes)
    share = votes.mean(axis=1)
    wrong, by_majority = found.label != truth, ((share > 0.5) != truth) | (share == 0.5)
    assert wrong[share.notna()].mean() <= by_majority[share.notna()].mean() + 0.015


@pytest.mark.parametrize("named", [0, 0.5])
def test_votes_with_an_id_each_get_the_probabilities_of_bayes_rule(named):
    truth, rng = classes()
    votes = people(truth, rng, 0.15, 0.15, 0.15)
    lines = votes.rename_axis("item").reset_index().melt("item", None, "labeller", "label")
    own_ids = lines.index.to_numpy() + 3
    lines["labeller"] = lines["labeller"].where(rng.random(len(lines)) < named, own_ids)
    exact = expit(logit(0.3) + logit(0.85) * (2 * votes.sum(axis=1) - 3))
    assert abs(combine(lines).probability - exact).mean() < 0.03


@pytest.mark.parametrize(
    "habits",
    [
        [(1, 0.6, 0.1), (1, 0.1, 0.03), (1, 0.1, 0.02), (0, 0.05, 0.08), (0, 0.02, 0.03)],
        [(1, 0.4, 0.01), (0, 0.02, 0.4), (0, 0.02, 0.3), (0, 0.02, 0.3)],
    ],
)
@pytest.mark.parametrize("pos_label", [0, 1])
def test_rows_that_no_rule_covers_get_no_label_on_a_guess(habits, pos_label):
    truth, rng = classes(0.08)
    votes = rules(truth, rng, *habits, shared=1)
    found, unvoted = combine(votes, pos_label=pos_label), votes.isna().all(axis=1)
    for each in (found, cl.CombinedLabels.from_json(found.to_json())):
        assert each.label.isna().equals(unvoted) and (each.probability[unvoted] == 0.5).all()


@pytest.mark.parametrize("pos_label", [0, 1])
def test_a_classifier_learns_nothing_from_rows_that_no_rule_covers(pos_label):
    truth, rng = classes(0.08)
    votes = rules(truth, rng, (1, 0.4, 0.01), *[(0, 0.02, 0.3)] * 3, shared=1)
    found, unvoted = combine(votes, pos_label=pos_label), votes.isna().all(axis=1)
    X = (3 * truth + rng.normal(size=ROWS))[:, None]
    clf = cl.CorruptedLabelClassifier(LogisticRegression(), random_state=0).fit(X, found)
    assert np.mean(clf.predict(X)[unvoted] != truth[unvoted]) < 0.2


def test_a_rule_that_never_errs_is_not_bounded_by_rules_that_err_together():
    truth, rng = classes()
    votes = rules(truth, rng, *[(0, 0.2, 0.4)] * 2, shared=2)
    votes["sure"] = np.where(truth & (rng.random(ROWS) < 0.5), 1, np.nan)
    sure = combine(votes).labellers.loc["sure"]
    assert sure["rho_neg_low"] == 0 and sure["accuracy_high"] == 1 > sure["accuracy"]
    assert sure["rho_pos_low"] == 0  # since they do not say how many positives there are


def test_the_silence_of_rules_that_are_said_to_be_independent_is_evidence():
    truth, rng = classes(0.4)
    votes = rules(truth, rng, *[(0, 0.02, 0.6)] * 3, *[(1, 0.15, 0.02)] * 2)
    unvoted = votes.isna().all(axis=1)
    found = combine(votes, assume_random=True).probability[unvoted]
    assert found.mean() == pytest.approx(truth[unvoted].mean(), abs=0.06)


@pytest.mark.parametrize("answer", [0, 1])
def test_a_person_with_one_answer_is_rated_on_the_rows_seen_and_a_rule_on_all(answer):
    truth, rng = classes()
    votes = people(truth, rng, 0.1, 0.1, 0.1)
    votes["lazy"] = np.where(rng.random(ROWS) < 0.3, answer, np.nan)
    votes["rule"] = rules(truth, rng, (1, 0.4, 0.02))
    lazy, rule = (combine(votes).labellers.loc[name] for name in ("lazy", "rule"))
    assert [lazy["rho_pos"], lazy["rho_neg"]] == pytest.approx([1 - answer, answer])
    assert rule["rho_pos"] == pytest.approx(votes["rule"][truth].isna().mean(), abs=0.04)
    assert lazy["note"].startswith("always") and rule["note"].startswith("only")


def test_copied_rows_do_not_let_the_features_repeat_the_votes():
    truth, rng = classes()
    rows = np.tile(np.arange(ROWS // 3), 3)
    votes, X = people(truth, rng, 0.2, 0.2).iloc[rows], rng.normal(size=(ROWS, 3))[rows]
    found = combine(votes.to_numpy(), X, estimator=KNeighborsClassifier(2))
    assert not found.identified


@pytest.fixture(scope="module")
def shared_errors():
    """Four labellers see the truth through one fog, and the last swaps the labels."""
    truth, rng = classes()
    votes = people(truth ^ (rng.random(ROWS) < 0.15), rng, 0.1, 0.1, 0.15, 0.9)
    return truth, votes, combine(votes)


def test_the_bounds_hold_where_errors_are_shared(shared_errors):
    truth, votes, found = shared_errors
    true = {
        "rho_pos": 1 - votes[truth].mean(),
        "rho_neg": votes[~truth].mean(),
        "accuracy": votes.eq(truth, axis=0).mean(),
    }
    for name, values in true.items():
        assert values.between(found.labellers[f"{name}_low"], found.labellers[f"{name}_high"]).all()
    assert (found.labellers["rho_pos_low"] > 0.04).all()
    assert (found.labellers["accuracy_high"] < 0.95).all()
    share = cl.estimate_prevalence(found).loc["all"]
    assert share["low"] <= truth.mean() <= share["high"]
    assert cl.evaluate(found, truth).loc["accuracy", "high"] == pytest.approx(1)


def test_stating_the_assumption_closes_the_intervals_and_moves_no_estimate(shared_errors):
    _, votes, found = shared_errors
    stated, estimates = combine(votes, assume_random=True), ["rho_pos", "rho_neg", "accuracy"]
    pd.testing.assert_series_equal(stated.probability, found.probability)
    pd.testing.assert_frame_equal(stated.labellers[estimates], found.labellers[estimates])
    assert (stated.labellers.eval("rho_pos_high - rho_pos_low") < 0.1).all()
    assert "at least" in repr(found) and "assume_random=True" in repr(found)
    assert "at least" not in repr(stated)
    assert "at least" in found.plot().get_xlabel()
    with pytest.raises(TypeError, match="True or False"):
        combine(votes, assume_random="no")


@pytest.mark.parametrize("stated", [False, True])
def test_a_saved_result_keeps_its_assumption(shared_errors, stated):
    found = combine(shared_errors[1], assume_random=stated)
    for again in cl.CombinedLabels.from_json(found.to_json()), pickle.loads(pickle.dumps(found)):
        assert repr(again) == repr(found)
        np.testing.assert_allclose(
            cl.estimate_prevalence(again), cl.estimate_prevalence(found), atol=0.005
        )


def test_intervals_stay_open_if_the_votes_refute_the_assumption():
    truth, rng = classes()
    votes = (2 * truth - 1 + rng.normal(size=ROWS))[:, None] + rng.normal(size=(ROWS, 6)) > 0
    with pytest.warns(cl.CorruptedLabelsWarning, match="left open in spite of assume_random"):
        found = combine(votes, assume_random=True)
    true = 1 - votes[truth].mean(axis=0)
    assert (found.labellers["rho_pos_low"] <= true).all()
    assert (found.labellers["rho_pos_high"] == 1).all()
    assert cl.evaluate(found, truth).loc["accuracy", "high"] == pytest.approx(1)


@pytest.mark.parametrize("judges", [5, 9])
def test_features_that_show_the_judges_bias_do_no_harm(judges):
    truth, rng = classes()
    length = rng.normal(size=(ROWS, 1))
    votes = 2 * truth[:, None] - 1 + length + rng.normal(size=(ROWS, judges)) > 0
    alone, helped = combine(votes), combine(votes, length, estimator=LogisticRegression())
    assert not any("not used" in caution for caution in helped.cautions)
    assert np.mean(helped.label != truth) <= np.mean(alone.label != truth) + 0.01


def test_features_that_show_the_truth_help():
    truth, rng = classes()
    votes, X = people(truth, rng, 0.2, 0.2, 0.2), rng.normal(2 * truth)[:, None]
    alone, helped = combine(votes), combine(votes, X, estimator=LogisticRegression())
    assert np.mean(helped.label != truth) < 0.75 * np.mean(alone.label != truth)


def generous(labellers):
    """Votes on a blurred quality, by people who all say yes too readily."""
    rng = np.random.default_rng(7)
    quality = rng.normal(-0.3, 1, ROWS)
    seen = quality + rng.normal(0, 0.3, ROWS)
    votes = seen[:, None] + rng.normal(0.7, 0.8, (ROWS, labellers)) > 0
    return quality > 0, pd.DataFrame(1 * votes)


@pytest.mark.parametrize("pos_label", [0, 1])
@pytest.mark.parametrize("labellers", [4, 8])
def test_an_even_split_goes_against_the_overused_answer(labellers, pos_label):
    truth, votes = generous(labellers)
    split = votes.mean(axis=1) == 0.5
    assert votes.mean(axis=None) > 0.5 > truth[split].mean()
    assert np.mean(combine(votes, pos_label=pos_label).label[split] != truth[split]) < 0.25


def test_features_break_the_splits_of_two_against_the_overused_answer():
    truth, rng = classes(0.4)
    votes = pd.DataFrame(1 * (rng.random((ROWS, 2)) < np.where(truth, 0.97, 0.45)[:, None]))
    found = combine(votes, rng.normal(truth)[:, None], estimator=LogisticRegression())
    split = votes[0] != votes[1]
    assert np.mean(found.label[split] != truth[split]) < 0.25


@pytest.fixture(scope="module")
def two_people():
    truth, rng = classes(0.7)
    votes = people(truth, rng, 0.15, 0.15)
    return truth, votes, votes[0] != votes[1]


@pytest.mark.parametrize("names", [(0, 1), (False, True), ("no", "yes")])
def test_the_splits_of_two_have_no_label_and_are_asked_about_first(two_people, names):
    _, votes, split = two_people
    votes = votes.map(lambda vote: names[int(vote)])
    found = combine(votes)
    saved = cl.CombinedLabels.from_json(found.to_json()), pickle.loads(pickle.dumps(found))
    for each in (found, *saved):
        assert each.label.isna().equals(split) and (each.probability[split] == 0.5).all()
        assert (each.label == votes[0])[~split].all()
        assert split[each.doubtful(split.sum()).index].all()
        assert f"split evenly on {split.sum()} rows" in repr(each)


def test_the_splits_of_two_are_blanks_in_an_audit(two_people):
    truth, votes, split = two_people
    judge = truth ^ (np.random.default_rng(1).random(ROWS) < 0.2)
    plan = cl.plan_audit(1 * judge, n=500, random_state=0)
    audit = plan.with_labels(combine(votes.iloc[plan.rows]).label)
    share = cl.estimate_prevalence(1 * judge, audit=audit).loc["all"]
    assert audit.unanswered == split[plan.rows].sum()
    assert share["low"] < truth.mean() < share["high"]


def test_an_audit_planned_on_labels_with_gaps_decides_the_splits(two_people):
    truth, votes, split = two_people
    found = combine(votes)
    plan = cl.plan_audit(found.label, found.probability, n=300, random_state=0)
    audit = plan.with_labels(1 * truth[plan.rows])
    checked = combine(votes, audit=audit)
    assert split[plan.rows].any() and checked.label.notna().all()
    for share in cl.estimate_prevalence(found, audit=audit), cl.estimate_prevalence(checked):
        assert share.loc["all", "estimate"] == pytest.approx(truth.mean(), abs=0.05)


def test_a_classifier_learns_from_two_who_split(two_people):
    truth, votes, split = two_people
    X = np.random.default_rng(1).normal(3 * truth)[:, None]
    clf = cl.CorruptedLabelClassifier(LogisticRegression(), random_state=0).fit(X, combine(votes))
    assert np.mean(clf.predict(X)[split] != truth[split]) < 0.1
