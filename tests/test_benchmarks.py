import platform

import pytest

import corruptlabels as cl
from corruptlabels._lab import _benchmarks, _experiments, _timings
from corruptlabels._lab._commands import main


@pytest.mark.slow
def test_every_board_runs(tmp_path, monkeypatch):
    pytest.importorskip("cleanlab")
    data = cl.datasets.make_gaussians(1100, separation=6, random_state=0)[:2]
    names = ["spambase", "digits, odd", "moons", "overlapping"]
    monkeypatch.setattr(_benchmarks, "load_benchmark_tables", lambda: dict.fromkeys(names, data))
    for name, only in {
        "FLIPS": (0.1, 0.2),
        "TABLE_2_FLIPS": (0.1, 0.2),
        "POOLS": 0.5,
        "RULE_DEPTHS": 2,
        "VOTE_RUNS": 0,
    }.items():
        monkeypatch.setattr(_benchmarks, name, [only])
    results = _benchmarks.run_benchmarks({"one": data}, tmp_path / "results.jsonl", 1)
    ours = results.query("method == 'ours'").groupby(["board", "measure"])["value"].mean()
    assert ours["rates", "rate error"] < 0.02 and ours["rates", "F1 of flags"] > 0.92
    assert max(ours["evaluate", "metric error"], ours["audit", "metric error"]) < 0.02
    assert ours["fit", "error"] < 0.01  # the classes overlap by 0.001
    assert max(ours["paper", "error"], ours["pu", "prior error"]) < 0.1
    assert ours["taught", "Brier"] < 0.005 and ours["mend", "labels mended"] > 0
    assert ours["votes", "Brier"] < 0.1


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(_benchmarks, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r"\[bench\]"):
        _benchmarks.run_benchmarks({}, tmp_path / "results.jsonl", 1)


@pytest.mark.slow
def test_the_paper_command_writes_its_results(tmp_path, monkeypatch):
    data = cl.datasets.make_gaussians(300, separation=6, random_state=0)[:2]
    monkeypatch.setattr(_experiments, "load_shipped_tables", lambda: {"spambase": data})
    main(["paper", str(tmp_path), "--no-mnist", "--trials", "1", "--jobs", "1"])
    paper, splits, heavy = (
        cl.load_results(tmp_path / f"{name}.jsonl") for name in ("paper", "splits", "heavy")
    )
    assert len(paper.query("method == 'minmax'")) == len(_experiments.NOISES)
    assert splits["split"].nunique() == 10 and splits.query("rho_pos == 0")["error"].mean() < 0.01
    assert len(heavy) == 9  # three networks at three rates


@pytest.mark.slow
@pytest.mark.skipif(platform.system() != "Linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("job", "rows", "tasks"),
    [
        (_timings.scores_job, 5000, 5),
        (_timings.timed_fit_job, 500, 1),
        (_timings.wide_job, 100, 1),
        (_timings.leaderboard_job, 5000, 1),
        (_timings.systems_job, 2000, 1),
        (_timings.timed_votes_job, 25_000, 1),
        (_timings.dask_job, 200_000, 3),
    ],
)
def test_the_jobs_at_scale_measure_each_task(job, rows, tasks):
    pytest.importorskip("cleanlab")
    found = _timings.run_in_fresh_process(job, rows)
    assert len({(task, method) for _, _, task, method, _, _ in found}) == tasks
    assert all(row[1] == rows for row in found) and max(row[4] for row in found) > 0


def test_the_scale_command_says_that_it_needs_linux(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    with pytest.raises(SystemExit):
        main(["scale", str(tmp_path / "scale.jsonl")])
    assert "needs Linux" in capsys.readouterr().err


@pytest.mark.slow
def test_every_public_call_on_rows_is_timed():
    pytest.importorskip("polars")
    found = _timings.calls_job(500, "Polars")
    names = " ".join(name for name, *_ in found)
    without_rows = ("plot_", "phi", "optimal_threshold", "regret_bound", "load_results")
    functions = [name for name in cl.__all__ if name.islower() and name != "datasets"]
    left_out = [name for name in functions if name not in names]
    assert [name for name in left_out if not name.startswith(without_rows)] == ["run_experiment"]
    assert min(seconds for *_, seconds in found) > 0
