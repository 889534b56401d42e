"""The comparison on real errors, tried on files and data that the tests make."""

import shutil
import socket
import subprocess
from functools import partial
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import numpy as np
import pandas as pd
import pytest

import corruptlabels as cl
from corruptlabels._lab import _real_boards
from corruptlabels._lab._commands import main
from corruptlabels._lab._real_boards import Contest, Labelled, Voted, read_file


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_clone_is_read_at_the_pinned_commit(tmp_path, monkeypatch):
    clone = tmp_path / "labels"
    git = ["git", "-C", clone, "-c", "user.name=CI", "-c", "user.email=ci@example.invalid"]
    git += ["-c", "commit.gpgsign=false"]
    subprocess.run(["git", "init", "--quiet", clone], check=True)
    for text in ("pinned", "later"):
        (clone / "a.csv").write_text(text)
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "--quiet", "--message", text], check=True)
    pinned = subprocess.check_output([*git, "rev-parse", "HEAD~"], text=True).strip()
    monkeypatch.setattr(_real_boards, "COMMITS", {"owner/labels": pinned, "owner/absent": pinned})
    assert read_file(tmp_path, "owner/labels", "a.csv").read() == b"pinned"
    with pytest.raises(OSError, match="must be a clone of owner/absent"):
        read_file(tmp_path, "owner/absent", "a.csv")


CONTENT = b"item,label\n1,0\n"


class Files(BaseHTTPRequestHandler):
    """Serves one file, with the fault that the server is set to have."""

    def do_GET(self):
        fault = self.server.fault
        self.server.asked.append(self.path)
        if isinstance(fault, int):
            return self.send_error(fault)
        if fault not in ("silent", "hung up"):
            self.send_response(200)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.wfile.write({None: CONTENT, "changed": CONTENT.upper()}.get(fault, CONTENT[:5]))
        if fault in ("silent", "stalled"):
            self.server.finished.wait()

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Stands in for GitHub, with the cache in tmp_path."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Files) as server:
        server.fault, server.asked, server.finished = None, [], Event()
        monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(_real_boards, "RAW_FILES", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setitem(_real_boards.COMMITS, "owner/labels", "abc")
        listed = _real_boards.read_checksums() | {"owner/labels/a.csv": sha256(CONTENT).hexdigest()}
        monkeypatch.setattr(_real_boards, "read_checksums", lambda: listed)
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.finished.set()
        server.shutdown()


def download():
    return read_file(None, "owner/labels", "a.csv").read()


def test_a_file_is_downloaded_once_at_its_commit(server):
    assert download() == CONTENT
    server.fault = 503
    assert download() == CONTENT
    assert server.asked == ["/owner/labels/abc/a.csv"]


def test_a_damaged_copy_is_downloaded_again(server, tmp_path):
    download()
    (copy,) = tmp_path.glob("corruptlabels/*")
    copy.write_bytes(CONTENT[:5])
    assert download() == CONTENT == copy.read_bytes()


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (404, "answered 404, Not Found"),
        (429, "answered 429, Too Many Requests"),
        ("silent", "silent for 0.2 seconds"),
        ("stalled", "silent for 0.2 seconds"),
        ("hung up", "cut short"),
        ("truncated", "cut short"),
        ("changed", "wrong checksum"),
    ],
)
def test_a_failure_is_explained_and_leaves_nothing(server, tmp_path, monkeypatch, fault, cause):
    server.fault = fault
    with monkeypatch.context() as patch:
        if "silent" in cause:
            patch.setattr(_real_boards, "PATIENCE", 0.2)
        with pytest.raises(OSError, match=rf"^http://\S+/labels/abc/a\.csv .*{cause}.*--clones"):
            download()
    assert not list(tmp_path.glob("corruptlabels/*"))
    server.fault = None
    assert download() == CONTENT


def test_a_cache_that_cannot_be_written_is_named(server, tmp_path):
    (tmp_path / "corruptlabels").touch()
    with pytest.raises(OSError, match=r"corruptlabels'.*set SCIKIT_LEARN_DATA"):
        download()


@pytest.mark.usefixtures("server")
def test_the_command_without_a_network_says_so(tmp_path, monkeypatch, capsys):
    def offline(*_, **__):
        raise socket.gaierror("no such host")

    monkeypatch.setattr(socket, "getaddrinfo", offline)
    monkeypatch.setattr(_real_boards, "need_extra", lambda name: None)
    with pytest.raises(SystemExit, match="1"):
        main(["real", str(tmp_path / "real.jsonl")])
    said = capsys.readouterr().err
    assert "ground_truth_cause.csv could not be downloaded. There is no connection" in said
    assert "no such host" in said and "--clones" in said


def test_our_copy_of_prediction_powered_inference_covers_and_gains():
    rng = np.random.default_rng(0)
    truth = rng.random(3000) < 0.4
    guess = (truth ^ (rng.random(3000) < 0.1)).astype(float)
    samples = (rng.permutation(3000) < 200 for _ in range(1000))
    found = [_real_boards.estimate_share_by_ppi(guess, truth, answered) for answered in samples]
    estimate, low, high = np.transpose(found)
    assert 0.93 < np.mean((low <= truth.mean()) & (truth.mean() <= high)) < 0.98
    assert estimate.std() < 0.7 * np.sqrt(0.4 * 0.6 / 200)


@pytest.mark.slow
def test_the_boards_of_rates_votes_and_shares_find_a_known_truth(tmp_path, monkeypatch):
    pytest.importorskip("cleanlab")
    tickets, truth = cl.datasets.make_tickets(900, random_state=0)
    flipped = partial(cl.flip_labels, truth, rho_pos=0.3, rho_neg=0.1)
    single = Labelled(tickets["message"], flipped(random_state=0), truth)
    votes = Voted(pd.DataFrame({k: flipped(random_state=k) for k in range(5)}, dtype=float), truth)
    monkeypatch.setattr(_real_boards, "SINGLE", {"tickets": lambda read: single})
    monkeypatch.setattr(_real_boards, "JUDGED_SETS", {"tickets": lambda read: votes})
    monkeypatch.setattr(_real_boards, "CROWDS", {})
    monkeypatch.setattr(_real_boards, "SHARE_AUDITS", 3)
    system = np.where(np.random.default_rng(0).random(900) < 0.8, truth, 1 - truth)
    contest = Contest(votes.votes, truth, system, pd.Series(system).groupby(system).cumcount())
    monkeypatch.setattr(_real_boards, "CONTESTS", {"tickets": lambda read: contest})
    monkeypatch.setattr(_real_boards, "read_quiz_takers", lambda read: contest)
    grades = Voted(votes.votes[[0, 1]].mean(axis=1).to_frame(), votes.votes.mean(axis=1))
    monkeypatch.setattr(_real_boards, "read_story_grades", lambda *_: grades)
    monkeypatch.setattr(_real_boards, "RANK_AUDITS", 3)
    monkeypatch.setattr(_real_boards, "LABELS", 60)
    # The benchmarks on simulated errors test these two, which are slow.
    monkeypatch.setattr(_real_boards, "real_budget_job", lambda *_: {})
    results = _real_boards.run_real(None, tmp_path / "real.jsonl", 1, None)
    value = results.groupby(["board", "method", "measure"])["value"].mean()
    missed, invented = 1 - single.given[truth == 1].mean(), single.given[truth == 0].mean()
    assert value["rates", "truth", "rho_pos"] == pytest.approx(missed, abs=1e-5)
    assert value["rates", "truth", "rho_neg"] == pytest.approx(invented, abs=1e-5)
    assert value["rates", "ours", "rho_neg"] == pytest.approx(invented, abs=0.04)
    assert value["votes", "ours, no audit", "Brier"] < value["votes", "majority, no audit", "Brier"]
    assert value["share", "ours", "error"] < 0.04
    assert value["grades", "ours", "error"] < 0.03
    assert value["carried", "old rates", "error"] < 0.1  # since these flips are random
    assert (
        value["ranks", "ours", "pairs in order"] == value["ranks", "ours", "order, coverage"] == 1
    )
