"""On a real two-worker cluster, the answers are those that memory gives."""

import os
import time
from itertools import pairwise
from pathlib import Path

import dask.array as da
import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pytest
from dask import delayed
from dask.distributed import Client, LocalCluster, futures_of
from sklearn.linear_model import LogisticRegression

import corruptlabels as cl
from corruptlabels._inputs._table import align_partitions, condense, read_table

KNOWN = cl.Noise("flip", rho_pos=0.3, rho_neg=0.1)
pytestmark = pytest.mark.filterwarnings(
    "ignore::pytest.PytestUnraisableExceptionWarning", "ignore::ResourceWarning"
)


@pytest.fixture(scope="module", autouse=True)
def client():
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        Client(cluster) as client,
    ):
        yield client


def table(n):
    X, y, _ = cl.datasets.make_gaussians(n, random_state=0)
    noisy = cl.flip_labels(y, rho_pos=0.3, rho_neg=0.1, random_state=0)
    return pd.DataFrame(
        {"y": noisy, "s": X[:, 0], "called": X.sum(axis=1) > 0, "w": np.arange(n) % 3}
    )


@pytest.mark.parametrize("n", [3000, pytest.param(300_000, marks=pytest.mark.slow)])
def test_empty_and_one_class_partitions_are_ordinary(n, tmp_path):
    df = table(n).sort_values("y", kind="stable", ignore_index=True)
    df = df.assign(y=df["y"].map({0: "ham", 1: "spam"}), keep=~df.index.isin(range(n // 5, n // 2)))
    dd.from_pandas(df, npartitions=10).to_parquet(tmp_path)
    lazy = dd.read_parquet(tmp_path)
    lazy, df = lazy[lazy["keep"]], df[df["keep"]]
    assert 0 in lazy.map_partitions(len).compute().tolist()
    ours, theirs = (
        cl.estimate_noise(
            d["y"], d["s"], pos_label="spam", sample_weight=d["w"], assume_random=True
        )
        for d in (lazy, df)
    )
    assert ours.to_json() == theirs.to_json()
    a, b = (cl.evaluate(d["y"], d["called"], scores=d["s"], noise=ours) for d in (lazy, df))
    np.testing.assert_array_equal(a[:-2], b[:-2])
    np.testing.assert_allclose(a[["observed", "estimate"]], b[["observed", "estimate"]], atol=5e-4)
    a, b = (cl.find_label_errors(d["y"], d["s"], pos_label="spam") for d in (lazy, df))
    assert isinstance(a, dd.DataFrame)
    pd.testing.assert_frame_equal(a.compute(), pd.DataFrame(b), check_dtype=False)
    joined = lazy.assign(p=a["p_wrong"]).compute()
    np.testing.assert_array_equal(joined["p"], b["p_wrong"])


def test_two_binned_scores_with_plain_weights_compare_as_in_memory():
    df = table(120_000)
    df = df.assign(other=df["s"] + np.random.default_rng(0).normal(size=len(df)))
    a, b = (
        cl.compare_models(
            d["y"],
            d["called"],
            d["other"] > 0,
            scores_a=d["s"],
            scores_b=d["other"],
            sample_weight=d["w"],
            noise=KNOWN,
        )
        for d in (dd.from_pandas(df, npartitions=3), df)
    )
    np.testing.assert_allclose(a[:-2], b[:-2], atol=1e-9)
    np.testing.assert_allclose(a.iloc[:, :-2], b.iloc[:, :-2], atol=2e-4)
    np.testing.assert_allclose(a, b, atol=2e-3)
    assert a.attrs == b.attrs


def test_a_condensed_table_does_not_grow_with_the_rows():
    def rows_kept(n):
        y, a, b = da.random.default_rng(0).random((3, n), chunks=(1, n // 2))
        small = condense(read_table(KNOWN, None, y=y > 0.5, scores_a=a, scores_b=b))
        return sum(len(each.columns["y"]) for each in (small, *small.margins.values()))

    assert rows_kept(2_000_000) < 1.5 * rows_kept(500_000)


def test_arrays_may_be_chunked_in_any_way():
    df = table(150_000)
    y, p = df["y"].to_numpy(), 1 / (1 + np.exp(-df["s"].to_numpy()))
    lazy, frame = da.from_array(y, chunks=40_000), dd.from_pandas(df.assign(p=p), npartitions=3)
    for columns in [
        (lazy, da.from_array(np.c_[1 - p, p], chunks=(33_000, 1))),
        (lazy, p),
        (frame["y"].values, frame["p"].values),
        (frame["y"], frame["p"].values),
    ]:
        assert (
            cl.estimate_noise(*columns, assume_random=True).to_json()
            == cl.estimate_noise(y, p, assume_random=True).to_json()
        )
    found = cl.find_label_errors(lazy, da.from_array(p)).compute()
    pd.testing.assert_frame_equal(
        found, pd.DataFrame(cl.find_label_errors(y, p)), check_index_type=False
    )


@pytest.mark.parametrize(
    "spoil",
    [
        lambda df: df.assign(s=df["s"].where(df.index % 100 > 0)),
        lambda df: df.assign(y=df["y"].where(df.index % 100 > 0)),
        lambda df: df.assign(y=df["y"].where(df.index < 990, 2)),
        lambda df: df.assign(y=np.where(df.index < 990, np.where(df["y"], "yes", "no"), "Yes")),
        lambda df: df.assign(s="high"),
        lambda df: df.assign(w=df["w"] - 1),
        lambda df: df.assign(called=df["s"]),
    ],
)
def test_bad_values_get_the_same_errors(spoil):
    df, messages = spoil(table(1000)), []
    for d in (df, dd.from_pandas(df, npartitions=4)):
        with pytest.raises(ValueError) as caught:
            cl.evaluate(d["y"], d["called"], scores=d["s"], sample_weight=d["w"], noise=KNOWN)
        messages.append(str(caught.value))
    assert messages[0] == messages[1]


def test_what_cannot_be_lazy_is_refused():
    df = table(1000)
    lazy = dd.from_pandas(df, npartitions=4)
    with pytest.raises(ValueError, match="partitions differ"):
        cl.estimate_noise(lazy["y"], df["s"])
    with pytest.raises(ValueError, match="lengths differ"):
        cl.estimate_noise(lazy["y"], dd.from_pandas(df[1:], npartitions=3)["s"])
    with pytest.raises(ValueError, match="indexes of y and scores differ"):
        cl.estimate_noise(lazy["y"], dd.from_pandas(df[::-1], npartitions=3, sort=False)["s"])
    with pytest.raises(TypeError, match="in memory"):
        cl.plan_audit(lazy["y"], lazy["s"])
    with pytest.raises(TypeError, match="in memory"):
        cl.CorruptedLabelClassifier().fit(lazy[["s"]], lazy["y"])


@pytest.mark.slow
def test_folds_and_experiments_run_on_the_cluster(factory, client):
    def work():
        X, y = factory.X[:1000], factory.noisy[:1000]
        fits = [
            cl.CorruptedLabelClassifier(m, n_jobs=2, random_state=0).fit(X, y)
            for m in (None, LogisticRegression())
        ]
        data, model = {"factory": (X, factory.y[:1000])}, LogisticRegression()
        runs = cl.run_experiment(data, [KNOWN], estimator=model, trials=3, n_jobs=2, progress=False)
        return [clf.predict_proba(X) for clf in fits], runs

    def tasks_done():
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    with joblib.parallel_config(backend="sequential"):
        here = work()
    before = tasks_done()
    with joblib.parallel_config(backend="dask"):
        there = work()
    assert tasks_done() > before
    np.testing.assert_allclose(here[0], there[0], atol=1e-9)
    pd.testing.assert_frame_equal(here[1], there[1])


@pytest.mark.slow
def test_a_worker_may_stop_part_way(tmp_path, client):
    df, reads = table(200_000), str(tmp_path)

    def read(part):
        """The worker that reads one partition for the third time, to count it, exits."""
        if len(part) and part.index[0] == 100_000:
            count = len(list(Path(reads).iterdir()))
            (Path(reads) / f"{count}-{os.getpid()}").touch()
            if count == 2:
                os._exit(1)
        return part

    lazy = dd.from_pandas(df, npartitions=8).map_partitions(read, meta=df[:0])
    assert (
        cl.estimate_noise(lazy["y"], lazy["s"], assume_random=True).to_json()
        == cl.estimate_noise(df["y"], df["s"], assume_random=True).to_json()
    )
    stopped = int(next(tmp_path.glob("2-*")).name[2:])
    assert stopped not in client.run(os.getpid).values()


def model(part):
    return 2 * part["s"]


SCORES = {
    "map_partitions": lambda log: log.map_partitions(model, meta=("score", float)),
    "persist": lambda log: (2 * log["s"]).persist(),
    "a persisted model": lambda log: log.map_partitions(model, meta=("score", float)).persist(),
    "repartition": lambda log: (2 * log["s"]).repartition(npartitions=3),
    "an array": lambda log: 2 * log["s"].to_dask_array(),
}


@pytest.mark.parametrize("how", SCORES)
def test_scores_over_parquet_pair_up_with_their_labels(tmp_path, how):
    df = table(4000)
    dd.from_pandas(df.assign(a=0, b=0, c=0), npartitions=8).to_parquet(tmp_path)
    log = dd.read_parquet(tmp_path)
    found = cl.find_label_errors(log["y"], SCORES[how](log)).compute()
    pd.testing.assert_frame_equal(found, pd.DataFrame(cl.find_label_errors(df["y"], 2 * df["s"])))


def test_planning_waits_for_persisted_columns():
    def slowly(part):
        time.sleep(0.3)
        return part

    log = dd.from_pandas(table(40), npartitions=2)
    scores = log["s"].map_partitions(slowly, meta=("s", float)).persist()
    align_partitions({"y": log["y"], "scores": scores})
    assert [future.status for future in futures_of(scores)] == ["finished"] * 2


def in_parts(column, bounds):
    parts = [delayed(column.iloc[start:stop]) for start, stop in pairwise(bounds)]
    return dd.from_delayed(parts, column.iloc[:0])


CUTS = {
    "series": in_parts,
    "arrays of unknown length": lambda *cut: in_parts(*cut).values,
    "known divisions": lambda column, bounds: dd.from_pandas(column, npartitions=1).repartition(
        divisions=[*bounds[:-1], bounds[-1] - 1]
    ),
}


@pytest.mark.parametrize("how", CUTS)
def test_as_many_partitions_of_other_lengths_are_lined_up(how):
    df = table(1000)
    y, scores = CUTS[how](df["y"], [0, 100, 500, 1000]), CUTS[how](df["s"], [0, 400, 900, 1000])
    found, expected = cl.find_label_errors(y, scores), cl.find_label_errors(df["y"], df["s"])
    np.testing.assert_array_equal(found.compute(), expected)


def test_partitions_that_hold_other_rows_are_refused():
    df = table(1000)
    y = in_parts(df["y"], [0, 300, 1000])
    with pytest.raises(ValueError, match="y has 1000 rows and scores has 900 rows"):
        cl.estimate_noise(y, in_parts(df["s"], [0, 600, 900]))
    with pytest.raises(ValueError, match="indexes of y and scores differ"):
        cl.estimate_noise(y, in_parts(df["s"][::-1], [0, 600, 1000]))


def test_columns_of_one_table_are_not_read_to_line_them_up():
    def unreadable(part):
        raise AssertionError("A partition was read.")

    df = table(40)
    log = in_parts(df, [0, 10, 40]).map_partitions(unreadable, meta=df[:0])
    assert align_partitions({"y": log["y"], "scores": 2 * log["s"]})["y"].npartitions == 2
