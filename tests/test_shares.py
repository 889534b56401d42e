"""Ties, grades and raters' means: verdicts and answers between 0 and 1."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import corruptlabels as cl

ENDS = ["estimate", "low", "high"]


def make_grades(rows=2000, seed=0, centre=0.0, steps=4):
    """A judge's grades and people's, with a judge that is kinder to system B."""
    rng = np.random.default_rng(seed)
    system = np.array(["A", "B"])[np.arange(rows) % 2]
    quality = rng.normal(centre + 0.4 * (system == "B"))
    opinion = rng.normal(quality + 0.3 + 0.6 * (system == "B"), 0.6)
    judge, truth = (np.round(steps * expit(1.5 * each)) / steps for each in (opinion, quality))
    return pd.DataFrame({"judge": judge, "truth": truth, "system": system})


def answer(df, n=100, seed=0, **how):
    plan = cl.plan_audit(df["judge"], n=n, random_state=seed, **how)
    return plan.with_labels(df["truth"].iloc[plan.rows])


@pytest.fixture(scope="module")
def df():
    return make_grades()


def test_a_full_audit_gives_the_means_of_the_grades(df):
    weight = np.random.default_rng(0).gamma(2, size=len(df))
    how = {"audit": df["truth"], "by": df["system"], "sample_weight": weight}
    found = cl.estimate_prevalence(df["judge"], **how)
    for name, rows in {"all": df.index, **df.groupby("system").groups}.items():
        observed, true = np.average(df.loc[rows, ["judge", "truth"]], 0, weight[rows])
        np.testing.assert_allclose(found.loc[name], [observed, true, true, true], atol=1e-9)
    assert found.attrs["title"] == "True mean label" and "kappa" not in found.attrs


@pytest.mark.parametrize("centre", [0, 2.5])
def test_a_full_audit_of_new_rows_gives_the_usual_interval_of_a_mean(centre):
    df = make_grades(centre=centre)
    found = cl.estimate_prevalence(df["judge"], audit=df["truth"], population=True).loc["all"]
    np.testing.assert_allclose(found["high"] - found["low"], 3.92 * df["truth"].sem(), rtol=0.1)


def test_a_full_audit_of_paired_rows_gives_the_paired_interval(df):
    question = np.arange(len(df)) // 2
    truth = (df["truth"] + df["truth"].groupby(question).transform("first")) / 2
    how = {"by": df["system"], "baseline": "A", "groups": question}
    found = cl.estimate_prevalence(df["judge"], audit=truth, **how).loc["B"]
    leads = pd.Series(np.diff(truth.to_numpy().reshape(-1, 2))[:, 0])
    assert found["estimate"] == pytest.approx(leads.mean())
    np.testing.assert_allclose(found["high"] - found["low"], 3.92 * leads.sem(), rtol=0.2)


@pytest.mark.parametrize(
    ("centre", "steps", "answers", "width"),
    [(0, 2, 100, 0.11), (0, 4, 100, 0.08), (3, 4, 30, 0.14), (0, 4, 20, 0.22)],
    ids=["ties", "grades", "lopsided", "few"],
)
def test_intervals_cover_and_are_narrow(centre, steps, answers, width):
    df = make_grades(1000, centre=centre, steps=steps)
    audits = (answer(df, answers, seed) for seed in range(100))
    runs = pd.concat(cl.estimate_prevalence(df["judge"], audit=audit) for audit in audits)
    true = df["truth"].mean()
    assert ((runs["low"] <= true) & (true <= runs["high"])).mean() >= 0.9
    assert (runs["high"] - runs["low"]).mean() < width
    assert abs(runs["estimate"].mean() - true) < width / 8


def test_equal_answers_do_not_rule_out_a_rare_low_grade():
    found = cl.estimate_prevalence(
        np.full(1000, 0.75), audit=cl.Audit(range(0, 1000, 50), [0.75] * 20)
    )
    assert found.loc["all", "low"] < 0.75 * (1 - 0.1) and found.loc["all", "high"] > 0.76


def test_either_side_alone_may_hold_shares(df):
    passed, checked = df["judge"] > 0.5, np.random.default_rng(0).random(len(df)) < 0.2
    for y, truth in [(passed, df["truth"]), (df["judge"], 1.0 * (df["truth"] > 0.5))]:
        found = cl.estimate_prevalence(y, audit=truth.where(checked)).loc["all"]
        assert found["observed"] == pytest.approx(y.mean())
        assert found["low"] < truth.mean() < found["high"] < found["low"] + 0.08


def test_a_tie_is_no_abstention(df):
    y = df["judge"].mask(df.index % 7 == 0)
    found = cl.estimate_prevalence(y, audit=df["truth"])
    assert found.loc["all", "observed"] == pytest.approx(y.mean())


def test_the_other_class_gives_the_complement(df):
    audit = answer(df)
    good, bad = (cl.estimate_prevalence(df["judge"], audit=audit, pos_label=k) for k in (1, 0))
    np.testing.assert_allclose(1 - bad[["estimate", "high", "low"]], good[ENDS], atol=0.005)


def test_blanks_may_be_any_grade(df):
    plan = cl.plan_audit(df["judge"], n=200, random_state=0)
    answers = df["truth"].iloc[plan.rows]
    hidden = answers.mask((answers < 0.5) & (np.arange(200) < 100))
    found = cl.estimate_prevalence(df["judge"], audit=plan.with_labels(hidden)).loc["all"]
    assert found["low"] < df["truth"].mean() < found["high"]


def test_rounds_reach_the_width_that_was_asked(df):
    first = cl.audit_size(df["judge"], width=0.05)
    assert first < cl.audit_size(df["judge"] > 0.5, width=0.05)
    audit = answer(df, 50)
    while more := cl.audit_size(df["judge"], width=0.05, after=audit):
        audit = answer(df, more, after=audit)
    found = cl.estimate_prevalence(df["judge"], audit=audit).loc["all"]
    assert 0.04 < found["high"] - found["low"] <= 0.05
    np.testing.assert_array_equal(audit.labels.astype(float), df["truth"].iloc[audit.rows])
    assert 1 < first / len(audit.rows) < 2.5  # a first forecast supposes a poor judge


def test_a_leaderboard_ranks_mean_grades(df):
    judges = np.c_[df["judge"], df["judge"] > 0.5]
    audit = answer(df, 600, by=df["system"])
    board = cl.leaderboard(df["judge"], by=df["system"], audit=audit)
    true = df.groupby("system")["truth"].mean()
    assert board["rank_high"].to_dict() == {"B": 1, "A": 2}
    assert true[board.index].between(board["low"], board["high"]).all()
    both = cl.leaderboard(judges, by=df["system"], audit=df["truth"], population=False)
    np.testing.assert_allclose(both["estimate"], true[both.index])


def test_so_many_rows_for_each_grade_must_be_stated(df):
    df = make_grades(centre=1, steps=2)
    rows = df.groupby("judge").sample(30, random_state=0).index
    with pytest.raises(ValueError, match="strata="):
        cl.estimate_prevalence(df["judge"], audit=df["truth"][rows].reindex(df.index))
    stated = cl.Audit(rows, df["truth"][rows], strata=df["judge"])
    found = cl.estimate_prevalence(df["judge"], audit=stated).loc["all"]
    assert found["low"] < df["truth"].mean() < found["high"]


def test_other_scales_are_refused_with_the_line_to_write(df):
    stars = 4 * df[["judge", "truth"]] + 1
    for call in (
        lambda: cl.plan_audit(stars["judge"], n=50),
        lambda: cl.audit_size(stars["judge"], width=0.1),
        lambda: cl.estimate_prevalence(stars["judge"], audit=stars["truth"]),
        lambda: cl.estimate_prevalence(df["judge"], audit=stars["truth"]),
        lambda: cl.leaderboard(stars["judge"], audit=df["truth"], by=df["system"]),
    ):
        with pytest.raises(ValueError, match=r"- 1\) / 4"):
            call()


def test_calls_that_need_two_classes_refuse_shares(df):
    y, passed, X = df["judge"], 1 * (df["judge"] > 0.5), df[["judge"]]
    rates = cl.Noise("flip", rho_pos=0.1, rho_neg=0.1)
    for call in (
        lambda: cl.estimate_prevalence(y, noise=rates),
        lambda: cl.estimate_noise(y, audit=passed),
        lambda: cl.evaluate(y, passed, audit=passed),
        lambda: cl.evaluate(passed, passed, audit=df["truth"]),
        lambda: cl.estimate_noise(passed, audit=df["truth"]),
        lambda: cl.find_label_errors(passed, y, audit=df["truth"]),
        lambda: cl.plan_audit(y, n=50, y_pred=passed),
        lambda: cl.CorruptedLabelClassifier().fit(X, passed, verified=df["truth"]),
    ):
        with pytest.raises(ValueError, match=r"> 0\.5"):
            call()


def make_raters(truth, seed=0):
    """Three raters' yes or no, each as likely as the true grade says, with gaps."""
    rng = np.random.default_rng(seed)
    votes = pd.DataFrame(1.0 * (rng.random((len(truth), 3)) < truth.to_numpy()[:, None]))
    return votes.set_axis(truth.index).mask((rng.random(votes.shape) < 0.3) & [False, True, True])


@pytest.mark.parametrize("pos_label", ["pass", "fail"])
def test_raters_give_their_mean_in_any_words(df, pos_label):
    words, y = {1: "pass", 0: "fail"}, 1 * (df["judge"] > 0.5)
    plan = cl.plan_audit(y.map(words), n=100, pos_label="pass", random_state=0)
    raters = make_raters(df["truth"].iloc[plan.rows])
    audit = plan.with_labels(raters.map(words.get).sort_index())
    audit = pickle.loads(pickle.dumps(audit))
    found = cl.estimate_prevalence(y.map(words), audit=audit, pos_label=pos_label)
    means = cl.plan_audit(y, n=100, random_state=0).with_labels(raters.mean(axis=1))
    expected = cl.estimate_prevalence(y, audit=means, pos_label=int(pos_label == "pass"))
    np.testing.assert_allclose(found, expected)


def test_raters_who_agree_serve_every_call(df):
    y, truth = df["judge"] > 0.5, df["truth"] > 0.5
    plan = cl.plan_audit(y, n=100, random_state=0)
    answers = truth.iloc[plan.rows]
    raters = pd.concat([answers[:70], answers[30:]], axis=1)
    found, expected = (cl.evaluate(y, y, audit=plan.with_labels(k)) for k in (raters, answers))
    pd.testing.assert_frame_equal(found, expected)


def test_the_advice_for_raters_who_differ_runs(df):
    y = 1 * (df["judge"] > 0.5)
    plan = cl.plan_audit(y, n=100, random_state=0)
    raters = make_raters(df["truth"].iloc[plan.rows])
    with pytest.raises(ValueError, match="raters differ") as refusal:
        cl.estimate_noise(y, audit=plan.with_labels(raters))
    line = str(refusal.value).rpartition("blank with ")[2].rstrip(".")
    audit = eval(line, {"plan": plan, "raters": raters})
    assert pd.isna(audit.labels).sum() == (raters.nunique(axis=1) > 1).sum() > 0


def test_nullable_columns_with_gaps_are_read_like_plain_ones(df):
    y, raters = df["judge"].mask(df.index % 9 == 0), make_raters(df["truth"]) / 2
    found = []
    for dtype in (float, "Float64"):
        plan = cl.plan_audit(y.astype(dtype), n=100, random_state=0)
        audit = plan.with_labels(raters.iloc[plan.rows].astype(dtype))
        found.append(cl.estimate_prevalence(y.astype(dtype), audit=audit))
    pd.testing.assert_frame_equal(*found)
