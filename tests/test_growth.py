"""Rows, or a whole system, are added to a table after its audit."""

import pickle

import numpy as np
import pandas as pd
import pytest

import corruptlabels as cl


def batch(systems, questions, lenient=0.1, seed=0):
    rng = np.random.default_rng([seed, questions[0]])
    df = pd.MultiIndex.from_product([systems, questions]).to_frame(False, ["system", "question"])
    df["truth"] = rng.random(len(df)) < df["system"].map(systems)
    df["y"] = df["truth"] ^ (rng.random(len(df)) < np.where(df["truth"], 0.05, lenient))
    return df


RATES = {"A": 0.2, "B": 0.5, "C": 0.8}
OLD = batch(RATES, range(600))
NEW = {
    "questions": batch(RATES, range(600, 900), lenient=0.6),
    "system": batch({"D": 0.3}, range(600), lenient=0.8, seed=1),
}
NEW["both"] = pd.concat([NEW["questions"], batch({"D": 0.3}, range(900), lenient=0.8, seed=1)])


def grown(kind):
    return pd.concat([OLD, NEW[kind]], ignore_index=True)


def columns(df, paired=False):
    return {"y": df["y"], "by": df["system"]} | ({"groups": df["question"]} if paired else {})


def audited(df, n, paired=False, seed=0, **how):
    plan = cl.plan_audit(**columns(df, paired), n=n, random_state=seed, **how)
    return plan.with_labels(df["truth"].iloc[plan.rows])


def count(df, audit):
    return cl.estimate_prevalence(df["y"], audit=audit, counts=True).loc["all"]


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("kind", NEW)
def test_new_rows_may_be_anything_and_the_old_keep_their_interval(kind, paired):
    audit = audited(OLD, 300, paired)
    before, after = count(OLD, audit), count(grown(kind), audit)
    expected = [before["low"], before["high"] + len(NEW[kind])]
    np.testing.assert_allclose(after[["low", "high"]], expected, atol=5)


def test_a_new_system_may_have_any_rank_and_the_others_keep_their_order():
    board = cl.leaderboard(**columns(grown("system")), audit=audited(OLD, 300))
    assert board.loc["D"].tolist()[2:] == [0, 1, 1, 4]
    assert board.loc[[*"CBA"], ["rank_low", "rank_high"]].values.tolist() == [
        [1, 2],
        [2, 3],
        [3, 4],
    ]
    assert "600 of the rows" in board.attrs["cautions"][0]


def test_new_rows_are_guessed_at_as_the_old_ones_were_corrected():
    old, new = (batch(RATES, range(k, k + 1000), lenient=0.6) for k in (0, 1000))
    whole = pd.concat([old, new], ignore_index=True)
    found = cl.estimate_prevalence(whole["y"], audit=audited(old, 1500)).loc["all"]
    assert abs(found["estimate"] - whole["truth"].mean()) < 0.03 < 0.2 < found["observed"] - 0.5


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("kind", NEW)
def test_a_further_round_tops_up_the_new_part(kind, paired):
    df, first = grown(kind), audited(OLD, 300, paired)
    audit = audited(df, 90, paired, after=first)
    added = np.setdiff1d(audit.rows, first.rows)
    assert set(first.rows) < set(audit.rows) and abs(len(added) - 90) <= 3
    assert np.mean(added >= len(OLD)) > 0.95
    board = cl.leaderboard(**columns(df, paired), audit=audit)
    assert (board["high"] - board["low"]).max() < 0.45 and not board.attrs["cautions"]


def test_a_new_system_is_checked_on_the_same_questions_in_every_later_round():
    df, audit = grown("system"), audited(OLD, 300, paired=True)
    for seed, n in enumerate([60, 40, 200]):
        audit = audited(df, n, paired=True, after=audit, seed=seed)
        asked = df.iloc[audit.rows].groupby("system")["question"].agg(set)
        assert asked["D"] <= asked["A"] == asked["B"]
    assert asked["D"] == asked["A"] and len(asked["A"]) == 150


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_it_works_through_files_days_apart(tmp_path, suffix, paired):
    audit = in_memory = None
    more = pd.concat(
        [grown("system"), batch(RATES | {"D": 0.3}, range(600, 900))], ignore_index=True
    )
    for day, df in enumerate([OLD, grown("system"), more, more]):
        path = tmp_path / f"{day}.{suffix}"
        plan = cl.plan_audit(**columns(df, paired), n=120, after=audit, random_state=day)
        (plan.to_csv if suffix == "csv" else plan.to_excel)(path, df[["truth"]])
        read, write = (pd.read_csv, "to_csv") if suffix == "csv" else (pd.read_excel, "to_excel")
        sheet = read(path)
        getattr(sheet.assign(**{sheet.columns[0]: sheet["truth"]}), write)(path, index=False)
        audit = pickle.loads(pickle.dumps(cl.read_audit(path)))
        in_memory = audited(df, 120, paired, day, after=in_memory)
    boards = [cl.leaderboard(**columns(more, paired), audit=each) for each in (audit, in_memory)]
    pd.testing.assert_frame_equal(*boards)
    assert abs(len(audit.rows) - 480) < 10


def test_the_old_rows_are_found_by_their_keys():
    audit, df = audited(OLD, 300), grown("questions")
    expected = count(df, audit)
    shuffled_first = pd.concat([OLD.sample(frac=1, random_state=0), NEW["questions"]])
    for table in (
        df.sample(frac=1, random_state=0),
        pd.concat([OLD, NEW["questions"]]),
        shuffled_first,
    ):
        np.testing.assert_allclose(count(table, audit), expected, rtol=0.01)


def test_arrays_and_judges_with_gaps_may_grow():
    df = grown("questions")
    votes = np.where(np.random.default_rng(0).random((len(df), 2)) < 0.2, np.nan, df[["y", "y"]])
    for y in (votes, votes[:, 0]):
        plan = cl.plan_audit(y[: len(OLD)], random_state=0)
        audit = plan.with_labels(OLD["truth"].to_numpy()[plan.rows])
        assert cl.plan_audit(y, n=50, after=audit, random_state=0).rows.min() >= len(OLD)


def test_rows_that_are_put_first_or_changed_are_refused():
    audit, changed = audited(OLD, 300), grown("system")
    changed.loc[5, "y"] ^= True
    for df in (pd.concat([NEW["system"], OLD], ignore_index=True), changed):
        with pytest.raises(ValueError, match="Put new rows after the old ones"):
            count(df, audit)


def test_a_column_of_answers_does_not_speak_for_rows_added_since():
    checked = OLD["truth"].sample(200, random_state=0)
    df = grown("questions").assign(checked=checked)
    with pytest.raises(ValueError, match="strata=batch"):
        count(df, df["checked"])
    stated = cl.Audit(checked.index, checked.to_numpy(), strata=df.index >= len(OLD))
    assert count(df, stated)["high"] - count(df, stated)["low"] > len(NEW["questions"])
    audit = audited(df, 90, after=stated)
    assert count(df, audit)["high"] - count(df, audit)["low"] < 300


@pytest.mark.parametrize("in_order", [False, True])
@pytest.mark.parametrize("checked_since", [0, 30])
def test_a_column_shows_that_later_rows_were_checked_more_thinly(in_order, checked_since):
    new = batch(RATES | {"B": 0.05}, range(600, 2400), lenient=0.6)
    df = pd.concat([OLD, new], ignore_index=True)
    df = df.sort_values(["system", "question"]) if in_order else df
    first = OLD["truth"].sample(500, random_state=0)
    since = df["truth"].drop(OLD.index).sample(checked_since, random_state=0)
    with pytest.raises(ValueError, match="do not look drawn at random"):
        cl.leaderboard(**columns(df), audit=pd.concat([first, since]).reindex(df.index))


def test_last_weeks_board_does_not_starve_a_new_system():
    df, first = grown("system"), audited(OLD, 30)
    audit = audited(df, 200, after=first, focus=cl.leaderboard(**columns(OLD), audit=first))
    assert np.sum(audit.rows >= len(OLD)) > 50


def test_a_small_top_up_is_allowed_after_a_large_audit():
    df = pd.concat([OLD, batch(RATES, range(600, 2400))], ignore_index=True)
    assert len(audited(df, 10, after=audited(OLD, 900)).rows) == 910


def test_a_top_up_of_whole_groups_needs_them_and_a_table_may_not_shrink():
    audit = audited(OLD, 300, paired=True)
    with pytest.raises(ValueError, match="Pass groups= for the new rows"):
        audited(grown("system"), 60, after=audit)
    with pytest.raises(ValueError, match="sample_weight of 0"):
        count(OLD[OLD["system"] != "C"], audit)


def test_other_calls_take_a_grown_table():
    df, audit = grown("questions"), audited(OLD, 300)
    accuracy = cl.evaluate(df["y"], df["y"], audit=audit).loc["accuracy"]
    assert accuracy["high"] - accuracy["low"] > 1 / 3
    low, high = cl.estimate_noise(df["y"], audit=audit).interval("rho_neg")
    assert low < df["y"][~df["truth"]].mean() < high


def test_the_size_of_a_top_up_is_about_right():
    df, audit = pd.concat([OLD, batch(RATES, range(600, 900))]), audited(OLD, 300)
    more = cl.audit_size(df["y"], width=0.08, after=audit)
    plan = cl.plan_audit(df["y"], n=more, after=audit, random_state=0)
    found = cl.estimate_prevalence(df["y"], audit=plan.with_labels(df["truth"].iloc[plan.rows]))
    assert 0.05 < (found["high"] - found["low"]).item() < 0.1


@pytest.mark.slow
@pytest.mark.parametrize("paired", [False, True])
def test_after_a_top_up_each_rate_is_right_on_average_and_covered(paired):
    df, runs = grown("both"), []
    true = pd.concat([pd.Series({"all": df["truth"].mean()}), df.groupby("system")["truth"].mean()])
    for seed in range(300):
        audit = audited(df, 300, paired, 300 + seed, after=audited(OLD, 300, paired, seed))
        runs.append(cl.estimate_prevalence(**columns(df, paired), audit=audit).assign(true=true))
    runs = pd.concat(runs)
    assert runs["true"].between(runs["low"], runs["high"]).groupby(level=0).mean().min() >= 0.925
    assert (runs["high"] - runs["low"]).groupby(level=0).mean().max() < 0.18
    assert abs((runs["estimate"] - runs["true"])["all"].mean()) < 0.003
