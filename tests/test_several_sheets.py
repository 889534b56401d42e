"""`read_audit` on several sheets: rounds, corrections, raters' copies and grades."""

import shutil

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook

import corruptlabels as cl


@pytest.fixture
def df():
    rng = np.random.default_rng(0)
    truth = rng.random(600) < 0.5
    columns = {"y": 1 * (truth ^ (rng.random(600) < 0.15)), "truth": 1 * truth}
    return pd.DataFrame(columns, pd.Index([f"id{k}" for k in range(600)], name="id"))


def fill(path, answers):
    """Type answers into the first lines of a workbook."""
    book = load_workbook(path)
    for line, answer in enumerate(answers, 2):
        book.worksheets[0].cell(line, 1).value = answer
    book.save(path)


def do_round(df, path, after=None, reached=30, y="y"):
    plan = cl.plan_audit(df[y], n=30, after=after, random_state=0)
    plan.to_excel(path, df[[]].assign(text="a reply"))
    fill(path, df["truth"].iloc[plan.rows[:reached]].tolist())
    return plan


def answers_of(audit, df):
    return pd.Series(audit.labels, df.index[audit.rows]).dropna().astype(float).to_dict()


def test_a_correction_to_an_earlier_sheet_counts(df, tmp_path):
    paths, plans = [tmp_path / f"round_{k}.xlsx" for k in range(3)], []
    for k, path in enumerate(paths):
        plans.append(do_round(df, path, cl.read_audit(paths[k - 1]) if k else None))
    expected = df["truth"].iloc[np.concatenate([plan.rows for plan in plans])].to_dict()
    latest, together = cl.read_audit(paths[2]), cl.read_audit(paths[::-1])
    pd.testing.assert_frame_equal(
        *(cl.estimate_prevalence(df["y"], audit=k) for k in (latest, together))
    )

    for path, plan in zip(paths[:2], plans, strict=False):
        changed = df.index[plan.rows[0]]
        expected[changed] = 1 - expected[changed]
        fill(path, [expected[changed]])
    assert answers_of(cl.read_audit(paths), df) == expected
    assert answers_of(cl.read_audit([paths[0], paths[2]]), df) != expected


def test_an_answer_that_is_taken_back_is_a_blank(df, tmp_path):
    first, second = tmp_path / "1.xlsx", tmp_path / "2.xlsx"
    plan = do_round(df, first)
    do_round(df, second, cl.read_audit(first))
    fill(first, [None])
    audit = cl.read_audit([first, second])
    assert audit.rows[pd.isna(audit.labels)].tolist() == [plan.rows[0]] and len(audit.rows) == 60


def test_rows_that_were_reached_late_count(df, tmp_path):
    first, second = tmp_path / "1.xlsx", tmp_path / "2.xlsx"
    plan = do_round(df, first, reached=20)
    later = do_round(df, second, cl.read_audit(first))
    fill(first, df["truth"].iloc[plan.rows].tolist())
    audit = cl.read_audit([first, second])
    assert answers_of(audit, df) == df["truth"].iloc[np.r_[plan.rows, later.rows]].to_dict()
    found = cl.estimate_prevalence(df["y"], audit=audit).loc["all"]
    assert found["low"] < df["truth"].mean() < found["high"] < found["low"] + 0.3


def test_a_table_with_ids_may_change_between_the_rounds(df, tmp_path):
    first, second = tmp_path / "1.xlsx", tmp_path / "2.xlsx"
    plan = do_round(df, first)
    moved = df.drop(df.index[plan.rows[5]]).sample(frac=1, random_state=0)
    later = do_round(moved, second, cl.read_audit(first))
    expected = df["truth"].iloc[np.delete(plan.rows, 5)].to_dict()
    expected |= moved["truth"].iloc[later.rows].to_dict()
    changed = df.index[plan.rows[0]]
    expected[changed] = 1 - expected[changed]
    fill(first, [expected[changed]])
    assert answers_of(cl.read_audit([second, first]), moved) == expected


def test_rows_may_be_appended_between_the_rounds(df, tmp_path):
    df, first, second = df.reset_index(drop=True), tmp_path / "1.xlsx", tmp_path / "2.xlsx"
    plan = do_round(df[:400], first)
    later = do_round(df, second, cl.read_audit(first))
    expected = df["truth"].iloc[np.r_[plan.rows, later.rows]].to_dict()
    assert answers_of(cl.read_audit([first, second]), df) == expected


def test_rounds_of_a_review_are_joined(df, tmp_path):
    scores, audit = df["truth"] * 0.6 + np.linspace(0.1, 0.3, 600), None
    paths, rows = [tmp_path / "1.xlsx", tmp_path / "2.xlsx"], []
    for path in paths:
        plan = cl.plan_review(df["y"], scores, n=20, verified=audit)
        plan.to_excel(path, df[[]].assign(text="a reply"))
        fill(path, df["truth"].iloc[plan.rows].tolist())
        audit, rows = cl.read_audit(path), [*rows, *plan.rows]
    expected, changed = df["truth"].iloc[rows].to_dict(), df.index[rows[0]]
    expected[changed] = 1 - expected[changed]
    fill(paths[0], [expected[changed]])
    assert answers_of(cl.read_audit(paths), df) == expected


def test_copies_of_one_sheet_are_raters(df, tmp_path):
    mine, yours = tmp_path / "audit.xlsx", tmp_path / "audit, second rater.xlsx"
    plan = do_round(df, mine)
    shutil.copy(mine, yours)
    (tmp_path / "a damaged.plan.json").write_text("{")
    true = df["truth"].iloc[plan.rows].tolist()
    fill(yours, [1 - true[0], None])
    assert cl.read_audit([mine, yours], plan=plan).labels.tolist() == [0.5, *true[1:]]
    assert cl.read_audit([mine, yours]).labels.tolist() == [0.5, *true[1:]]


def test_sheets_of_two_audits_are_refused(df, tmp_path):
    first, other = tmp_path / "1.xlsx", tmp_path / "other.xlsx"
    do_round(df, first)
    do_round(df[::-1], other)
    with pytest.raises(ValueError, match="not rounds of one audit"):
        cl.read_audit([first, other])
    with pytest.raises(ValueError, match="at least one sheet"):
        cl.read_audit([])


def test_two_rounds_after_the_same_one_are_refused(df, tmp_path):
    paths = [tmp_path / f"{k}.xlsx" for k in range(3)]
    do_round(df, paths[0])
    do_round(df, paths[1], cl.read_audit(paths[0]))
    rival = cl.plan_audit(df["y"], n=25, after=cl.read_audit(paths[0]), random_state=1)
    rival.to_excel(paths[2], df[["y"]])
    fill(paths[2], df["truth"].iloc[rival.rows].tolist())
    with pytest.raises(ValueError, match="not rounds of one audit"):
        cl.read_audit(paths)


def test_grades_go_through_sheets_and_rounds(df, tmp_path):
    df["truth"] = (df["truth"] * 3 + np.arange(600) % 2) / 4
    df["grade"] = (df["y"] + df["truth"]) / 2
    first, second = tmp_path / "1.xlsx", tmp_path / "2.xlsx"
    plan = do_round(df, first, y="grade")
    assert load_workbook(first).worksheets[0]["A1"].value == "answer (from 0 to 1)"
    later = do_round(df, second, cl.read_audit(first), y="grade")
    expected = df["truth"].iloc[np.r_[plan.rows, later.rows]].to_dict()
    assert answers_of(cl.read_audit(second), df) == expected
    fill(second, ["0,5", ".25"])
    assert cl.read_audit(second).labels[30:32].tolist() == [0.5, 0.25]
    fill(second, [4])
    with pytest.raises(ValueError, match="a number from 0 to 1"):
        cl.read_audit(second)
