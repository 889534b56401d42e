import pytest

import corruptlabels as cl
from corruptlabels._lab import _benchmarks


def test_every_board_runs(tmp_path, monkeypatch):
    pytest.importorskip("cleanlab")
    data = cl.datasets.make_gaussians(1100, separation=6, random_state=0)[:2]
    names = ["spambase", "digits, odd", "moons", "overlapping"]
    monkeypatch.setattr(_benchmarks, "tables", lambda: dict.fromkeys(names, data))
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
    assert ours["rates", "rate error"] < 0.04 and ours["rates", "F1 of flags"] > 0.85
    assert max(ours["evaluate", "metric error"], ours["audit", "metric error"]) < 0.04
    assert max(ours["fit", "error"], ours["paper", "error"], ours["pu", "prior error"]) < 0.1
    assert ours["taught", "Brier"] < 0.02 and ours["mend", "labels mended"] > 0
    assert ours["votes", "Brier"] < 0.1


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(_benchmarks, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r"\[bench\]"):
        _benchmarks.run_benchmarks({}, tmp_path / "results.jsonl", 1)
