"""`by=` with several columns gives what one column of their combinations gives."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest

import corruptlabels as cl

RATES = cl.Noise("flip", rho_pos=0.1, rho_neg=0.1)


@pytest.fixture(scope="module")
def df():
    rng = np.random.default_rng(0)
    df = pd.DataFrame({"model": rng.choice(["a", "b"], 3000), "shots": rng.choice([0, 5], 3000)})
    df["truth"] = rng.random(3000) < 0.3 + 0.3 * df["model"].eq("b") + 0.03 * df["shots"]
    df["y"] = df["truth"] ^ (rng.random(3000) < 0.1)
    df["checked"] = df["truth"].where(rng.random(3000) < 0.2)
    return df.assign(both=df["model"] + df["shots"].astype(str))


@pytest.mark.parametrize("container", [pd.DataFrame, lambda by: pl.DataFrame(by.to_dict("list"))])
@pytest.mark.parametrize("source", ["audit", "noise"])
def test_each_combination_is_a_group(df, container, source):
    how = {"y": df["y"], source: df["checked"] if source == "audit" else RATES}
    by = container(df[["model", "shots"]])
    found = cl.estimate_prevalence(by=by, **how)
    np.testing.assert_allclose(found, cl.estimate_prevalence(by=df["both"], **how))
    assert found.index.tolist() == [("all", "all"), ("a", 0), ("a", 5), ("b", 0), ("b", 5)]
    assert found.index.names == ["model", "shots"] and found.loc["b"].index.tolist() == [0, 5]

    leads = cl.estimate_prevalence(by=by, baseline=("a", 5), **how)
    np.testing.assert_allclose(leads, cl.estimate_prevalence(by=df["both"], baseline="a5", **how))
    assert leads.index.tolist() == [("a", 0), ("b", 0), ("b", 5)]
    for pairs in (False, True):
        board = cl.leaderboard(by=by, pairs=pairs, **how)
        np.testing.assert_array_equal(board, cl.leaderboard(by=df["both"], pairs=pairs, **how))
    assert board.index[0] == (("b", 5), ("b", 0))


def test_plans_and_their_focus_take_the_combinations(df):
    by = df[["model", "shots"]]
    plan = cl.plan_audit(df["y"], by=by, n=80, random_state=0)
    assert (plan.rows == cl.plan_audit(df["y"], by=df["both"], n=80, random_state=0).rows).all()
    how = {"y": df["y"], "after": plan.with_labels(df["truth"].iloc[plan.rows])}
    board = cl.leaderboard(df["y"], by=by, audit=how["after"])
    for focus in (("a", 5), [("a", 5)], board.loc[[("a", 5)]]):
        more = cl.plan_audit(by=by, focus=focus, n=50, random_state=0, **how)
        assert df["both"].iloc[more.rows].eq("a5").mean() > 0.8
    with pytest.raises(ValueError, match="not a system"):
        cl.plan_audit(by=by, focus="a", n=50, **how)
    assert cl.audit_size(by=by, width=0.2, **how) > 0
    assert len(cl.estimate_prevalence(df["y"], by=df["model"], audit=how["after"])) == 3


def test_strata_may_be_several_columns(df):
    rows = df.groupby("both").sample(25, random_state=0).index
    found = (
        cl.estimate_prevalence(df["y"], audit=cl.Audit(rows, df["truth"][rows], strata=strata))
        for strata in (df[["model", "shots"]], df["both"])
    )
    np.testing.assert_allclose(*found, atol=0.01)


def test_the_results_print_plot_and_save(df, tmp_path):
    how = {"y": df["y"], "by": df[["model", "shots"]], "audit": df["checked"]}
    found, board = cl.estimate_prevalence(**how), cl.leaderboard(**how)
    pairs = cl.leaderboard(**how, pairs=True)
    for ax in (cl.plot_prevalence(found), cl.plot_leaderboard(board), cl.plot_prevalence(pairs)):
        assert any("b, 5" in label.get_text() for label in ax.get_yticklabels())
        plt.close(ax.figure)
    for table in (found, board, pairs):
        assert "Assumes" in repr(table) and "<table" in table._repr_html_()
        table.to_parquet(tmp_path / "table.parquet")
        saved = pd.read_parquet(tmp_path / "table.parquet")
        np.testing.assert_allclose(saved["estimate"], table["estimate"])


def test_a_gap_in_any_column_is_refused(df):
    by = df[["model", "shots"]].assign(shots=df["shots"].mask(df.index == 3))
    with pytest.raises(ValueError, match="by has 1 missing"):
        cl.estimate_prevalence(df["y"], by=by, noise=RATES)
