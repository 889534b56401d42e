"""Answers stay with their items, whatever becomes of the order of the rows."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from conftest import assert_honest
from sklearn.linear_model import LogisticRegression

import corruptlabels as cl
from corruptlabels._audit._record import locate_audit
from corruptlabels._inputs._table import read_table

N = 600
INDEXES = {
    "plain": pd.RangeIndex(N),
    "shuffled numbers": pd.Index(np.random.default_rng(0).permutation(N)),
    "text": pd.Index([f"ticket {k}" for k in range(N)]),
    "dates": pd.date_range("2020", periods=N, freq="h", tz="UTC"),
    "ids": pd.Index(np.arange(N) * 7 + 1000, name="id"),
    "ids from 0": pd.RangeIndex(N, name="id"),
    "pairs": pd.MultiIndex.from_product([["a", "b"], range(N // 2)]),
}


def table(index=INDEXES["plain"]):
    X, truth, _ = cl.datasets.make_gaussians(N, random_state=0)
    y = cl.flip_labels(truth, rho_pos=0.2, rho_neg=0.1, random_state=0)
    columns = {"y": y, "truth": truth, "s": X[:, 0], "talk": np.arange(N) // 3}
    return pd.DataFrame(columns | {"desk": np.arange(N) % 2}, index)


def shuffled(df):
    return df.sample(frac=1, random_state=1)


def answered(plan, df):
    return plan.with_labels(df["truth"].iloc[plan.rows])


def metrics(df, audit):
    return cl.evaluate(df["y"], df["s"] > 0, audit=audit)["estimate"]


def mended(df, **answers):
    return cl.find_label_errors(df["y"], df["s"], **answers)["label"].sort_index()


def new_rows(df):
    """Sixty more, with keys that sort among the old ones where their type allows."""
    index = df.index[:60]
    if index.nlevels > 1:
        index = pd.MultiIndex.from_product([["aa"], range(60)])
    elif index.inferred_type == "string":
        index += "b"
    else:
        index += pd.Timedelta("1min") if index.dtype.kind == "M" else 10 * N
    return df[:60].set_axis(index).assign(truth=-1)


def through_a_file(plan, df, folder):
    plan.to_csv(path := folder / "audit.csv", df[["truth"]])
    sheet = pd.read_csv(path)
    sheet.assign(**{sheet.columns[0]: sheet["truth"]}).to_csv(path, index=False)
    return cl.read_audit(path)


KEYED = ["text", "dates", "ids", "ids from 0", "pairs"]
STORES = {
    "memory": lambda plan, df, folder: answered(plan, df),
    "pickle": lambda plan, df, folder: pickle.loads(pickle.dumps(answered(plan, df))),
    "sheet": through_a_file,
}
CHANGES = {  # and whether rows without keys may undergo it
    "permute": (shuffled, True),
    "append": (lambda df: pd.concat([df, new_rows(df)]), True),
    "append and permute": (lambda df: shuffled(pd.concat([df, new_rows(df)])), True),
    "drop": (lambda df: df[df["desk"] == 1], False),
    "judge again": (lambda df: df.assign(y=(df["s"] > 0) * 1), False),
    "everything": (
        lambda df: shuffled(pd.concat([new_rows(df), df[50:]])).assign(
            y=lambda t: (t["s"] > 0) * 1
        ),
        False,
    ),
}


@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize("index", INDEXES)
def test_each_answer_stays_with_its_row(index, store, tmp_path):
    df = table(INDEXES[index]).assign(row=np.arange(N))
    plan = cl.plan_audit(df["y"], df["s"], n=120, groups=df["talk"], random_state=0)
    audit = STORES[store](plan, df, tmp_path)
    for name, (change, always) in CHANGES.items():
        now = change(df)
        columns = read_table(cl.Noise("flip"), None, y=now["y"])
        if not (always or index in KEYED):
            with pytest.raises(ValueError, match="planned for"):
                locate_audit(audit, columns)
            continue
        found, old = locate_audit(audit, columns), (now["truth"] >= 0).to_numpy()
        was = now["row"].to_numpy()
        assert was[found.rows].tolist() == [k for k in plan.rows if k in was[old]], name
        assert found.labels.tolist() == now["truth"].iloc[found.rows].tolist(), name
        for design in ("strata", "groups"):  # the same partition, and new rows apart from it
            before = np.where(old, getattr(audit, design)[was], -1)
            pairs = pd.crosstab(getattr(found, design), before) > 0
            assert (pairs.sum(axis=1) == 1).all() and (pairs.loc[:, 0:].sum() == 1).all(), name
        again = locate_audit(found, columns)
        assert (again.rows == found.rows).all() and (again.strata == found.strata).all()


@pytest.mark.slow
def test_an_audit_of_one_prompt_covers_the_next_on_part_of_the_rows():
    df, runs = table(INDEXES["text"]), []
    later = CHANGES["judge again"][0](df)[df["desk"] == 1]
    for seed in range(200):
        audit = answered(cl.plan_audit(df["y"], n=200, random_state=seed), df)
        runs.append(cl.estimate_prevalence(later["y"], audit=audit))
    assert_honest(pd.concat(runs).assign(true=later["truth"].mean()), 0.92, 0.13, 0.025)


@pytest.mark.parametrize("column", ["by", "groups", "scores"])
@pytest.mark.parametrize("arrays", [False, True])
def test_rows_without_keys_may_not_be_sorted_again_within_their_labels(column, arrays):
    def columns(df):
        name = {"by": "desk", "groups": "talk", "scores": "s"}[column]
        return {k: df[v].to_numpy() if arrays else df[v] for k, v in [("y", "y"), (column, name)]}

    df = table().sort_values("y", ignore_index=True)
    audit = answered(cl.plan_audit(**columns(df), n=120, random_state=0), df)
    again = shuffled(df).sort_values("y", kind="stable", ignore_index=True)
    with pytest.raises(ValueError, match="planned for"):
        cl.estimate_prevalence(**columns(again), audit=audit)
    other = df.assign(desk=again["talk"] % 2, talk=df["talk"] // 2, s=again["s"] + 1)
    assert cl.estimate_prevalence(**columns(other), audit=audit).notna().all(axis=None)


def test_ids_that_were_dealt_out_again_are_refused():
    df = table(pd.RangeIndex(1, N + 1))
    audit = answered(cl.plan_audit(df["y"], n=400, random_state=0), df)
    with pytest.raises(ValueError, match="other rows"):
        metrics(shuffled(df).set_axis(df.index), audit)
    with pytest.raises(ValueError, match="numbered again"):
        metrics(df.set_axis(df.index + 1), audit)


def test_what_a_filter_leaves_of_row_numbers_may_lose_rows_or_labels_but_not_both():
    df = table()[lambda t: t["talk"] % 50 > 0]
    audit = answered(cl.plan_audit(df["y"], n=200, random_state=0), df)
    drop, judge_again = (CHANGES[name][0] for name in ("drop", "judge again"))
    for sound in (drop(df), judge_again(df), judge_again(drop(df)).rename_axis("id")):
        assert metrics(sound, audit)["accuracy"] > 0.85
    with pytest.raises(ValueError, match="rename_axis"):
        cl.estimate_prevalence(drop(df.reset_index(drop=True))["y"], audit=audit)


def test_ids_may_become_floats_but_not_other_ids_or_repeats():
    df = table(INDEXES["ids"])
    audit, now = answered(cl.plan_audit(df["y"], random_state=0), df), shuffled(df)
    np.testing.assert_allclose(metrics(now.set_axis(now.index * 1.0), audit), metrics(df, audit))
    for other in (now.set_axis(now.index.astype(str)), pd.concat([now[:1], now])):
        with pytest.raises(ValueError, match="each id once"):
            metrics(other, audit)


def test_rows_may_not_be_dropped_for_their_answers():
    df = table(INDEXES["text"])
    audit = answered(cl.plan_audit(df["y"], n=120, random_state=0), df)
    checked = df.iloc[audit.rows]
    with pytest.raises(ValueError, match="dropped for their answers"):
        metrics(df.drop(checked.index[checked["y"] != checked["truth"]]), audit)
    assert mended(df.drop(checked.index), verified=audit).equals(mended(df.drop(checked.index)))


def test_predictions_hold_a_table_that_is_sorted_by_its_labels():
    df = table().sort_values(["y", "s"], ignore_index=True)
    audit = answered(cl.plan_audit(df["y"], y_pred=df["s"] > 0, random_state=0), df)
    with pytest.raises(ValueError, match="planned for"):
        metrics(shuffled(df).sort_values("y", ignore_index=True), audit)


def test_a_further_round_follows_new_verdicts_and_dropped_rows():
    df = table(INDEXES["ids"])
    first = answered(cl.plan_audit(df["y"], n=100, random_state=0), df)
    now = CHANGES["everything"][0](df).assign(truth=lambda t: t["truth"].clip(0))
    both = answered(cl.plan_audit(now["y"], n=50, after=first, random_state=1), now)
    assert set(df.index[first.rows]) & set(now.index) < set(now.index[both.rows])
    assert both.labels.tolist() == now["truth"].iloc[both.rows].tolist()


def test_answers_with_keys_of_their_own_outlive_dropped_rows():
    df = table(INDEXES["text"])
    rows = np.random.default_rng(0).permutation(N)[:200]
    answers, rest = df["truth"].iloc[rows], df[100:]
    expected = metrics(rest, answers.reindex(rest.index))
    np.testing.assert_allclose(metrics(rest, cl.Audit(rows, answers)), expected)


CALLS = {
    "evaluate": metrics,
    "rates": lambda df, audit: cl.estimate_noise(df["y"], audit=audit).rho_pos,
    "curves": lambda df, audit: cl.corrected_curves(df["y"], df["s"], audit=audit)["recall"],
    "mending": lambda df, audit: mended(df, verified=audit),
    "fit": lambda df, audit: (
        cl.CorruptedLabelClassifier(LogisticRegression(), random_state=0)
        .fit(df[["s"]], df["y"], audit=audit)
        .noise_.rho_neg
    ),
}


@pytest.mark.parametrize(
    ("index", "call"), [*((k, "evaluate") for k in INDEXES), *(("plain", k) for k in CALLS)]
)
def test_a_shuffle_changes_no_result(index, call):
    df = table(INDEXES[index])
    audit = answered(cl.plan_audit(df["y"], df["s"], n=120, random_state=0), df)
    stored = pickle.loads(pickle.dumps(audit))
    slack = 0.002 if call == "fit" else 0  # its folds, and so its scores, depend on the order
    np.testing.assert_allclose(
        CALLS[call](shuffled(df), stored), CALLS[call](df, audit), atol=slack
    )


def test_rounds_of_groups_each_planned_in_another_order():
    df, audit, drawn = table(INDEXES["text"]), None, []
    for seed in range(3):
        df = df.sample(frac=1, random_state=seed)
        plan = cl.plan_audit(df["y"], n=60, groups=df["talk"], after=audit, random_state=seed)
        audit, drawn = answered(plan, df), [*drawn, *df.index[plan.rows]]
    assert len(set(drawn)) == 180 and df.index[audit.rows].tolist() == drawn
    assert audit.labels.tolist() == df.loc[drawn, "truth"].tolist()
    np.testing.assert_allclose(metrics(df.sort_index(), audit), metrics(df, audit))


def test_a_plan_for_several_judges_with_gaps_serves_one_in_another_order():
    df = table()
    votes = pd.DataFrame({"a": df["y"], "b": (df["s"] > 0) * 1.0}).mask(df["s"].abs() < 0.2)
    audit = answered(cl.plan_audit(votes, n=100, random_state=0), df)
    for judges in (votes, votes["b"]):
        moved = cl.estimate_prevalence(shuffled(judges), audit=audit)
        np.testing.assert_allclose(moved, cl.estimate_prevalence(judges, audit=audit), atol=0.01)


def test_a_sort_that_leaves_the_labels_as_they_were():
    df = table().sort_values("y").reset_index(drop=True)
    audit = answered(cl.plan_audit(df["y"], df["s"], random_state=0), df)
    np.testing.assert_allclose(metrics(df.sort_values(["y", "s"]), audit), metrics(df, audit))


@pytest.mark.parametrize("index", ["shuffled numbers", "text"])
def test_rows_that_were_only_renumbered_stay_where_they_are(index):
    df = table(INDEXES[index])
    audit = answered(cl.plan_audit(df["y"], random_state=0), df)
    for same in (df.reset_index(drop=True), df.sort_index()):
        np.testing.assert_allclose(metrics(same, audit), metrics(df, audit))


@pytest.mark.parametrize(
    ("index", "change", "message"),
    [
        (INDEXES["plain"], lambda df: shuffled(df).reset_index(drop=True), "planned for"),
        (INDEXES["text"], lambda df: shuffled(df).reset_index(drop=True), "planned for"),
        (INDEXES["shuffled numbers"], lambda df: df[::-1].reset_index(drop=True), "planned for"),
        (pd.Index(np.arange(N) // 2), shuffled, "planned for"),
    ],
)
def test_a_move_that_the_keys_cannot_follow_is_refused(index, change, message):
    df = table(index)
    audit = answered(cl.plan_audit(df["y"], random_state=0), df)
    assert metrics(df, audit).notna().all()
    with pytest.raises(ValueError, match=message):
        metrics(change(df), audit)


@pytest.mark.parametrize("dtype", ["int32", "Int64", object, "category"], ids=str)
def test_the_dtype_of_the_index_may_change(dtype):
    df = table()
    audit, moved = answered(cl.plan_audit(df["y"], random_state=0), df), shuffled(df)
    moved.index = moved.index.astype(dtype)
    np.testing.assert_allclose(metrics(moved, audit), metrics(df, audit))


@pytest.mark.parametrize("index", ["plain", "text"])
def test_a_series_of_answers_in_any_order(index):
    df = table(INDEXES[index])
    plan = cl.plan_audit(df["y"], n=100, random_state=0)
    answers = df["truth"].iloc[plan.rows]
    assert plan.with_labels(shuffled(answers)).labels.tolist() == answers.tolist()

    right = metrics(df, cl.Audit(plan.rows, answers.to_numpy()))
    column = answers.reindex(df.index)
    for audit in (cl.Audit(plan.rows, shuffled(answers)), column, column[::-1]):
        for rows in (df, shuffled(df)):
            np.testing.assert_allclose(metrics(rows, audit), right)


def test_strata_given_as_a_series_move_with_their_rows():
    df, rows = table(), np.r_[1:200:2, 0:40:2]
    audit = cl.Audit(rows, df["truth"].iloc[rows], strata=df["desk"])
    np.testing.assert_allclose(metrics(shuffled(df), audit), metrics(df, audit))


def test_the_lines_of_a_spreadsheet_are_not_taken_for_keys():
    df, rows = table(), np.arange(0, N, 6)
    lines = pd.Series(df["truth"].to_numpy()[rows], np.arange(100) + 2)
    with pytest.raises(ValueError, match=r"answers\.to_numpy"):
        metrics(df, cl.Audit(rows, lines))
    with pytest.raises(ValueError, match=r"answers\.to_numpy"):
        cl.plan_audit(df["y"], n=N).with_labels(df["truth"])


@pytest.mark.parametrize("argument", ["audit", "verified"])
def test_long_votes_whose_items_take_the_order_of_the_features(argument):
    df = table(INDEXES["text"])
    flips = {
        k: cl.flip_labels(df["truth"], rho_pos=0.2, rho_neg=0.2, random_state=k) for k in (1, 2, 3)
    }
    wide = pd.DataFrame(flips, df.index).rename_axis("item").reset_index()
    votes = wide.melt("item", var_name="labeller", value_name="label")
    first = cl.combine_labels(votes, random_state=0)
    plan = cl.plan_audit(first.label, n=150, random_state=0)
    items = first.label.index[plan.rows]
    answers = {argument: plan.with_labels(df.loc[items, "truth"])}
    second = cl.combine_labels(votes, df[["s"]], estimator=LogisticRegression(), **answers)
    assert second.label[items].tolist() == df.loc[items, "truth"].tolist()


def test_a_sheet_is_read_in_another_process_onto_shuffled_rows(tmp_path):
    df = table(INDEXES["text"])
    plan = cl.plan_audit(df["y"], df["s"], n=100, random_state=0)
    plan.to_excel(path := tmp_path / "audit.xlsx", df[["truth"]])
    sheet = pd.read_excel(path)
    sheet.assign(**{sheet.columns[0]: sheet["truth"]}).to_excel(path, index=False)
    shuffled(df).to_csv(tmp_path / "rows.csv")
    program = (
        "import sys, pandas as pd, corruptlabels as cl;"
        "df = pd.read_csv(sys.argv[1], index_col=0);"
        "print(cl.estimate_noise(df['y'], audit=cl.read_audit(sys.argv[2])).rho_pos)"
    )
    said = subprocess.check_output([sys.executable, "-c", program, tmp_path / "rows.csv", path])
    assert float(said) == pytest.approx(CALLS["rates"](df, answered(plan, df)))


@pytest.mark.parametrize(("text", "most"), [(False, 0.05), (True, 11)])
def test_a_plans_file_is_small_and_shows_no_key(tmp_path, text, most):
    y = pd.Series(np.arange(100_000) < 30_000)
    y.index = [f"someone{k}@example.com" for k in y.index] if text else y.index
    cl.plan_audit(y, n=20, random_state=0).to_csv(tmp_path / "a.csv", y)
    record = (tmp_path / "a.plan.json").read_text()
    assert len(record) < most * len(y) and "example.com" not in record
    assert json.loads(record)["identity"].keys() == {"hashes", "keyed", "checksums"}
