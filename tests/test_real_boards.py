"""The comparison on real errors, tried on files and data that the tests make."""

import subprocess
from functools import partial

import numpy as np
import pandas as pd
import pytest

import corruptlabels as cl
from corruptlabels._lab import _real_boards, _real_sets
from corruptlabels._lab._real_sets import Labelled, Voted, read_file


def test_a_clone_is_read_at_the_pinned_commit(tmp_path, monkeypatch):
    clone = tmp_path / "labels"
    git = ["git", "-C", clone, "-c", "user.name=CI", "-c", "user.email=ci@example.invalid"]
    subprocess.run(["git", "init", "--quiet", clone], check=True)
    for text in ("pinned", "later"):
        (clone / "a.csv").write_text(text)
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "--quiet", "--message", text], check=True)
    pinned = subprocess.check_output([*git, "rev-parse", "HEAD~"], text=True).strip()
    monkeypatch.setattr(_real_sets, "COMMITS", {"owner/labels": pinned, "owner/absent": pinned})
    assert read_file(tmp_path, "owner/labels", "a.csv").read() == b"pinned"
    with pytest.raises(OSError, match="must be a clone of owner/absent"):
        read_file(tmp_path, "owner/absent", "a.csv")


def test_a_download_names_the_commit_and_a_failure_says_what_to_do(tmp_path, monkeypatch):
    (tmp_path / "owner/labels/abc").mkdir(parents=True)
    (tmp_path / "owner/labels/abc/a.csv").write_text("pinned")
    monkeypatch.setattr(_real_sets, "COMMITS", {"owner/labels": "abc"})
    monkeypatch.setattr(_real_sets, "RAW_FILES", tmp_path.as_uri())
    assert read_file(None, "owner/labels", "a.csv").read() == b"pinned"
    with pytest.raises(OSError, match=r"owner/labels could not be read.*--clones"):
        read_file(None, "owner/labels", "b.csv")


def test_our_copy_of_prediction_powered_inference_covers_and_gains():
    rng = np.random.default_rng(0)
    truth = rng.random(3000) < 0.4
    guess = (truth ^ (rng.random(3000) < 0.1)).astype(float)
    samples = (rng.permutation(3000) < 200 for _ in range(1000))
    found = [_real_boards.prediction_powered(guess, truth, answered) for answered in samples]
    estimate, low, high = np.transpose(found)
    assert 0.93 < np.mean((low <= truth.mean()) & (truth.mean() <= high)) < 0.98
    assert estimate.std() < 0.7 * np.sqrt(0.4 * 0.6 / 200)


def test_the_boards_of_rates_votes_and_shares_find_a_known_truth(tmp_path, monkeypatch):
    pytest.importorskip("cleanlab")
    tickets, truth = cl.datasets.make_tickets(900, random_state=0)
    flipped = partial(cl.flip_labels, truth, rho_pos=0.3, rho_neg=0.1)
    single = Labelled(tickets["message"], flipped(random_state=0), truth)
    votes = Voted(pd.DataFrame({k: flipped(random_state=k) for k in range(5)}, dtype=float), truth)
    monkeypatch.setattr(_real_boards, "SINGLE", {"tickets": lambda read: single})
    monkeypatch.setattr(_real_boards, "JUDGED", {"tickets": lambda read: votes})
    monkeypatch.setattr(_real_boards, "CROWDS", {})
    monkeypatch.setattr(_real_boards, "AUDITS", 3)
    # The benchmarks on simulated errors test these two, which are slow.
    monkeypatch.setattr(_real_boards, "budget_job", lambda *_: {})
    results = _real_boards.run_real(None, tmp_path / "real.jsonl", 1, None)
    value = results.set_index(["board", "method", "measure"])["value"]
    assert value["rates", "truth", "rho_pos"] == pytest.approx(0.3, abs=0.06)
    assert value["rates", "ours", "rho_neg"] == pytest.approx(0.1, abs=0.06)
    assert value["votes", "ours, no audit", "Brier"] < value["votes", "majority, no audit", "Brier"]
    assert value["share", "ours", "error"] < 0.04
