"""Intervals rest only on what the caller stated."""

import pickle

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score

import corruptlabels as cl

KNOWN = cl.Noise("flip", rho_pos=0.3, rho_neg=0.1)


@pytest.fixture
def lenient(factory):
    """Random flips, and on top of them every slight fault is passed."""
    return factory.noisy * (factory.scores > 1)


def holds(row, true):
    return row["low"] <= true <= row["high"]


ESTIMATES = {
    "estimate_noise": lambda y, s, **how: cl.estimate_noise(y, s, **how),
    "classifier": lambda y, s, **how: (
        cl.CorruptedLabelClassifier(LogisticRegression(), random_state=0, **how)
        .fit(s[:, None], y)
        .noise_
    ),
    "loss": lambda y, s, **how: (
        cl.CorrectedLossClassifier(random_state=0, **how).fit(s[:3000, None], y[:3000]).noise_
    ),
}


@pytest.mark.parametrize("call", ESTIMATES)
def test_a_rate_keeps_its_estimate_and_lower_end_and_loses_its_upper_end(factory, call):
    plain = ESTIMATES[call](factory.noisy, factory.scores)
    stated = ESTIMATES[call](factory.noisy, factory.scores, assume_random=True)
    assert (plain.assume_random, stated.assume_random) == (False, True)
    assert (plain.rho_pos, plain.prior) == (stated.rho_pos, stated.prior)
    low, high = stated.interval("rho_pos")
    assert 0.15 < low < 0.3 < high < 0.4
    assert plain.interval("rho_pos") == (low, 1) and plain.upper_bound("rho_pos") == 1
    assert plain.interval("prior") == plain.interval("prior", level=0.5) == (0, 1)


def test_the_summary_says_at_least_and_how_to_close_it(factory):
    estimate = cl.estimate_noise(factory.noisy, factory.scores)
    low = estimate.interval("rho_pos")[0]
    report = cl.evaluate(factory.noisy, factory.scores > 0, noise=estimate)
    assert f"at least {low:.3f}  {estimate.rho_pos:.3f} if errors are random" in str(estimate)
    assert all("assume_random=True" in str(each) for each in (estimate, report))


@pytest.mark.parametrize("setting", ["pu", "pu_case_control"])
def test_the_share_of_positives_in_pu_data_is_open_above_only(factory, setting):
    labelled = cl.flip_labels(factory.y, rho_pos=0.5, rho_neg=0, random_state=0)
    labelled *= factory.X[:, 1] > 0  # and none that look tidy
    scores = factory.scores - 100 * (factory.X[:, 1] <= 0)
    inside = (labelled == 0) | (setting == "pu")
    true, observed = factory.y[inside].mean(), labelled[inside].mean()

    estimate = cl.estimate_noise(labelled, scores, noise=setting)
    share = cl.estimate_prevalence(labelled, noise=setting, scores=scores).loc["all"]
    for low, high in (estimate.interval("prior"), share[["low", "high"]]):
        assert observed + 0.05 < low < estimate.prior < true - 0.1 and high == pytest.approx(1)


def test_every_report_holds_the_truth_when_errors_follow_the_features(factory, lenient):
    y, x = factory.y, factory.scores
    how, called, other = {"noise": cl.estimate_noise(lenient, x)}, x > 1, x > 0
    report = cl.evaluate(lenient, called, scores=factory.X @ [1, 1], **how)
    assert holds(report.loc["f1"], f1_score(y, called))
    assert holds(report.loc["auc"], roc_auc_score(y, factory.X @ [1, 1]))
    assert abs(report.loc["f1", "estimate"] - f1_score(y, called)) > 0.1

    lead = cl.compare_models(lenient, called, other, **how).loc["accuracy"]
    assert holds(lead, np.mean(called == y) - np.mean(other == y))
    assert [-lead["low"], lead["high"]] == pytest.approx([np.mean(called != other)] * 2, abs=0.01)

    matrix = cl.corrected_confusion_matrix(lenient, called, **how)
    assert holds(matrix.loc["false_negatives"], y[~called].sum())
    assert holds(cl.estimate_prevalence(lenient, by=called * 1, **how).loc[0], y[~called].mean())
    curves = cl.corrected_curves(lenient, x, **how)
    recall = [np.mean(x[y == 1] >= threshold) for threshold in curves["threshold"]]
    assert ((curves["recall_low"] <= recall) & (recall <= curves["recall_high"] + 1e-9)).all()


def test_precision_in_pu_data_is_at_least_the_labelled_share(factory):
    labelled = cl.flip_labels(factory.y, rho_pos=0.5, rho_neg=0, random_state=0)
    noise = cl.estimate_noise(labelled, factory.scores, noise="pu")
    row = cl.evaluate(labelled, factory.scores > 0, noise=noise).loc["precision"]
    assert 0 < labelled[factory.scores > 0].mean() - row["low"] < 0.02 and row["high"] == 1


def test_each_group_is_open_and_the_test_is_the_same(factory):
    columns = factory.noisy, factory.scores, np.arange(8000) % 2
    plain, stated = (cl.noise_by_group(*columns, assume_random=k) for k in (False, True))
    assert (plain["rho_pos_high"] == 1).all() and (stated["rho_pos_high"] < 0.4).all()
    assert plain["rho_pos_low"].equals(stated["rho_pos_low"])
    assert plain.attrs["p_value"] == stated.attrs["p_value"]


@pytest.mark.parametrize("known", [{"prior": 0.4}, {"rho_neg": 0.1}])
def test_one_known_value_stays_fixed_and_leaves_the_other_open(factory, known):
    estimate = cl.estimate_noise(factory.noisy, factory.scores, noise=cl.Noise("flip", **known))
    ((name, value),) = known.items()
    assert estimate.interval(name) == (value, value)
    # At that rate the labels would say nothing.
    assert estimate.interval("rho_pos")[1] == pytest.approx(1 - factory.noisy.mean(), abs=1e-3)


def test_given_rates_and_audits_close_the_intervals(factory):
    audit = np.where(np.arange(8000) < 800, factory.y, np.nan)
    audited = cl.estimate_noise(factory.noisy, audit=audit)
    for noise in (KNOWN, cl.estimate_noise(factory.noisy, factory.scores, noise=KNOWN), audited):
        row = cl.estimate_prevalence(factory.noisy, noise=noise).loc["all"]
        assert holds(row, factory.y.mean()) and row["high"] - row["low"] < 0.2


@pytest.mark.parametrize("stated", [False, True])
def test_what_was_stated_is_saved_and_carried_over(factory, stated):
    columns = factory.noisy, factory.scores
    first = cl.estimate_noise(*columns, assume_random=stated)
    saved = cl.NoiseEstimate.from_json(first.to_json()), pickle.loads(pickle.dumps(first))
    for again in (*saved, cl.estimate_noise(*columns, noise=first)):
        assert again.interval("rho_pos") == first.interval("rho_pos")
    assert cl.estimate_noise(*columns, noise=first, assume_random=True).interval("rho_pos")[1] < 0.4


def test_only_a_boolean_states_it(factory):
    with pytest.raises(TypeError, match="True or False"):
        cl.estimate_noise(factory.noisy, factory.scores, assume_random="no")


def test_rates_that_the_labels_refute_leave_every_interval_open(factory):
    too_high = cl.Noise("flip", rho_pos=0.45, rho_neg=0.1)
    with pytest.warns(cl.CorruptedLabelsWarning, match="left open"):
        found = cl.evaluate(
            factory.noisy, factory.scores > 0, noise=too_high, scores=factory.scores
        )
    assert (found["low"] == 0).all() and (found["high"] == 1).all()


@pytest.mark.parametrize("passed", [0, 1])
def test_a_level_beyond_the_edge_keeps_its_width(passed):
    """A level of 60 rows, 2 of the other class, gets more of its label than the rates foresee."""
    verdicts = np.r_[np.ones(57), np.zeros(3), np.arange(600) % 2]
    noise = cl.Noise("flip", rho_pos=0.15, rho_neg=0.15)
    found = cl.estimate_prevalence(verdicts == passed, noise=noise, by=(np.arange(660) < 60) * 1)
    assert found.loc[1, "estimate"] == passed and holds(found.loc[1], abs(passed - 2 / 60))
    assert found.loc[1, "high"] - found.loc[1, "low"] < 0.3
