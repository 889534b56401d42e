"""Saving loses nothing, and a record that makes no sense is refused."""

import gzip
import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import corruptlabels as cl
from corruptlabels._audit import _sheets

SAVED = Path(__file__).with_name("saved")
Y = np.arange(60) % 3 == 0
DATA = pd.DataFrame({"row": np.arange(60)})
PLANS = [cl.plan_audit(Y, n=20, random_state=seed) for seed in range(4)]
unanswered = pytest.mark.filterwarnings("ignore:.* has no answers")


def sample(kind):
    return json.loads(gzip.decompress((SAVED / f"ffeb655/{kind}.json.gz").read_bytes()))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def estimate():
    return cl.NoiseEstimate.from_json(json.dumps(sample("estimate")))


def test_a_locked_sheet_keeps_its_plan(tmp_path, monkeypatch):
    PLANS[0].to_excel(path := tmp_path / "audit.xlsx", DATA)
    before, replace = contents(tmp_path), Path.replace

    def as_on_windows(draft, target):
        if target.name == path.name:
            raise PermissionError("in use")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    with pytest.raises(PermissionError):
        PLANS[1].to_excel(path, DATA, overwrite=True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("marker", ["~$audit.xlsx", ".~lock.audit.xlsx#"])
def test_an_open_sheet_is_not_replaced(tmp_path, marker):
    PLANS[0].to_excel(path := tmp_path / "audit.xlsx", DATA)
    (tmp_path / marker).touch()
    before = contents(tmp_path)
    with pytest.raises(PermissionError, match="open in a spreadsheet"):
        PLANS[1].to_excel(path, DATA, overwrite=True)
    assert contents(tmp_path) == before


@unanswered
def test_two_sheets_of_one_name_both_keep_a_plan(tmp_path):
    PLANS[0].to_excel(tmp_path / "audit.xlsx", DATA)
    PLANS[0].to_csv(tmp_path / "audit.csv", DATA)
    PLANS[1].to_csv(tmp_path / "audit.csv", DATA, overwrite=True)
    assert (cl.read_audit(tmp_path / "audit.xlsx").rows == PLANS[0].rows).all()
    assert (cl.read_audit(tmp_path / "audit.csv").rows == PLANS[1].rows).all()


def fill(path, lines):
    """Answer the first lines of a sheet, as another program would."""
    workbook = path.suffix == ".xlsx"
    sheet = pd.read_excel(path) if workbook else pd.read_csv(path)
    sheet[sheet.columns[0]] = pd.Series(Y[sheet["row"]][:lines]).astype(str)
    (sheet.to_excel if workbook else sheet.to_csv)(path, index=False)


@pytest.mark.parametrize(("write", "suffix"), [("to_excel", ".xlsx"), ("to_csv", ".csv")])
def test_writing_again_and_again_erases_no_answer(tmp_path, write, suffix):
    path, rounds = tmp_path / f"audit{suffix}", [(0, 20), (0, 3), (1, 7)]
    getattr(PLANS[0], write)(path, DATA)
    for (_, lines), following in zip(rounds, [0, 1, 2], strict=True):
        fill(path, lines)
        with pytest.warns(cl.CorruptedLabelsWarning, match="is kept as"):
            getattr(PLANS[following], write)(path, DATA, overwrite=True)
    getattr(PLANS[3], write)(path, DATA, overwrite=True)  # an empty sheet is not kept
    kept = sorted(map(cl.read_audit, tmp_path.glob(f"audit.*{suffix}")), key=lambda k: k.unanswered)
    for audit, (plan, lines) in zip(kept, sorted(rounds, key=lambda k: -k[1]), strict=True):
        assert audit.rows.tolist() == PLANS[plan].rows.tolist() and audit.unanswered == 20 - lines
        assert audit.labels[:lines].tolist() == Y[audit.rows[:lines]].tolist()


def test_a_copy_that_comes_back_after_its_plan_was_replaced(tmp_path):
    PLANS[0].to_csv(path := tmp_path / "audit.csv", DATA)
    (sent := tmp_path / "from the checker.csv").write_bytes(path.read_bytes())
    PLANS[1].to_csv(path, DATA, overwrite=True)
    fill(sent, 20)
    assert cl.read_audit(sent).labels.tolist() == Y[PLANS[0].rows].tolist()


@pytest.mark.parametrize("suffix", [".xlsx", ".csv"])
def test_a_sheet_that_cannot_be_read_is_kept_too(tmp_path, suffix):
    (path := tmp_path / f"audit{suffix}").write_bytes(old := "réponse\n1".encode("cp1252"))
    with pytest.warns(cl.CorruptedLabelsWarning, match="is kept as"):
        (PLANS[0].to_csv if suffix == ".csv" else PLANS[0].to_excel)(path, DATA, overwrite=True)
    assert old in contents(tmp_path).values()


@unanswered
def test_a_save_between_a_sheet_and_its_plan_leaves_a_pair(tmp_path, monkeypatch):
    path, replace = tmp_path / "audit.csv", Path.replace

    def interrupted(draft, target):
        replace(draft, target)
        monkeypatch.undo()
        PLANS[1].to_csv(path, DATA, overwrite=True)

    monkeypatch.setattr(Path, "replace", interrupted)
    PLANS[0].to_csv(path, DATA)
    assert (cl.read_audit(path).rows == PLANS[0].rows).all() and len(contents(tmp_path)) == 2


@pytest.mark.skipif(os.name == "nt", reason="Windows refuses to replace a file that is open")
def test_saves_at_the_same_moment(tmp_path, estimate):
    def save_and_open(_):
        estimate.to_json(tmp_path / "noise.json")
        return cl.NoiseEstimate.from_json(tmp_path / "noise.json").rho_pos

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(save_and_open, range(40))) == {estimate.rho_pos}
    assert len(contents(tmp_path)) == 1


@pytest.mark.skipif(os.name != "posix", reason="POSIX permissions")
def test_a_save_keeps_permissions_and_links(tmp_path, estimate):
    file, link, usual = (tmp_path / name for name in ("file", "link", "usual"))
    usual.touch()
    estimate.to_json(file)
    assert file.stat().st_mode == usual.stat().st_mode
    file.write_text("old")
    file.chmod(0o640)
    link.symlink_to(file)
    assert estimate.to_json(link) == file.read_text()
    assert link.is_symlink() and file.stat().st_mode & 0o777 == 0o640


def test_a_missing_folder_is_named(tmp_path, estimate):
    with pytest.raises(FileNotFoundError, match=r"no folder .*absent"):
        estimate.to_json(tmp_path / "absent" / "noise.json")


def spoilt(record, keys, change):
    *outer, last = keys.split(".")
    part = record
    for key in outer:
        part = part[key]
    part[last] = change(part[last])
    return json.dumps(record)


def times(factor):
    return lambda values: [factor * value for value in values]


@pytest.mark.parametrize(
    ("kind", "keys", "change", "message"),
    [
        ("estimate", "cloud.ceiling", times(100), "ceiling must lie between 0 and 1"),
        ("estimate", "cloud.ceiling", times(0), "floor lies above"),
        ("estimate", "cloud.floor", times(np.nan), "list of numbers"),
        ("estimate", "cloud.floor", lambda v: [v], "list of numbers"),
        ("estimate", "cloud.floor", lambda v: v[:9], "differ in length"),
        ("estimate", "counts.rows", times(-1), "rows must lie"),
        ("estimate", "counts.ones", times(9), "more labels than rows"),
        ("estimate", "counts.score", times(-1), "out of order"),
        ("estimate", "rows", lambda _: -5, "positive number"),
        ("estimate", "cautions", lambda _: "none", "cautions must be a list"),
        ("estimate", "setting", lambda _: "flop", "flop"),
        ("estimate", "version", lambda _: 0, "not a corruptlabels estimate"),
        ("combined", "probability", times(2), "probability must lie"),
        ("combined", "votes", lambda v: v[1:], "votes and rows differ in length"),
        ("combined", "table.rho_pos", times(-1), "rho_pos must lie"),
        ("combined", "pos_index", lambda _: 2, "0 or 1"),
        ("combined", "rates.cloud.floor", times(-1), "floor must lie"),
    ],
)
def test_a_record_that_makes_no_sense(kind, keys, change, message):
    reader = cl.NoiseEstimate if kind == "estimate" else cl.CombinedLabels
    with pytest.raises(ValueError, match=message):
        reader.from_json(spoilt(sample(kind), keys, change))


@pytest.mark.parametrize(
    ("key", "value"),
    [("classes", "ab"), ("positive", 2), ("rows", [10**30]), ("rows", [1]), ("strata", "AAAA")],
)
def test_a_plan_that_makes_no_sense(tmp_path, key, value):
    record = json.loads((SAVED / "ffeb655/review.plan.json").read_text())
    (plan := tmp_path / "plan.json").write_text(json.dumps(record | {key: value}))
    with pytest.raises(ValueError, match="is damaged"):
        cl.read_audit(SAVED / "ffeb655/review.csv", plan=plan)


def test_a_second_round_keeps_its_blanks_and_its_keys(tmp_path):
    truth = pd.Series(Y, [f"item {k}" for k in range(60)])
    first = cl.plan_audit(truth, n=20, random_state=0)
    answers = first.with_labels([None, *Y[first.rows[1:]]])
    cl.plan_audit(truth, n=20, after=answers, random_state=0).to_csv(
        path := tmp_path / "a.csv", DATA.to_numpy()
    )
    sheet = pd.read_csv(path)
    sheet.assign(**{sheet.columns[0]: Y[sheet["0"]]}).to_csv(path, index=False)
    audit, y = cl.read_audit(path), truth.sort_index(ascending=False)
    assert len(audit.rows) == 40 and audit.unanswered == 1
    found = cl.evaluate(y, y, audit=audit)
    assert found.loc["accuracy", "estimate"] > 0.97 and "1 left blank" in found.attrs["assumes"][0]


@pytest.mark.parametrize(
    ("version", "part", "field"),
    [("496ba77", "keys", "order"), ("unreleased", "identity", "hashes")],
)
def test_keys_that_do_not_list_each_row(tmp_path, version, part, field):
    record = json.loads((SAVED / version / "plan.plan.json").read_text())
    record[part][field] = _sheets.compress_codes(np.arange(300))
    (plan := tmp_path / "plan.json").write_text(json.dumps(record))
    with pytest.raises(ValueError, match="each row"):
        cl.read_audit(SAVED / version / "plan.csv", plan=plan)


def test_a_plan_that_unpacks_past_the_limit(monkeypatch):
    monkeypatch.setattr(_sheets, "MOST_ROWS", 99)
    with pytest.raises(ValueError, match="over 99 rows"):
        cl.read_audit(SAVED / "ffeb655/review.csv")


@pytest.mark.parametrize(
    "read",
    [
        cl.NoiseEstimate.from_json,
        cl.CombinedLabels.from_json,
        cl.load_results,
        lambda path: cl.read_audit(SAVED / "ffeb655/review.csv", plan=path),
    ],
)
def test_a_file_that_is_too_deep_or_too_large(tmp_path, read):
    (path := tmp_path / "file").write_text("[" * 100_000)
    with pytest.raises(ValueError, match="nested too deeply"):
        read(path)
    if os.name == "nt":
        pytest.skip("Windows would write out two gigabytes of zeros")
    os.truncate(path, 2 * 10**9)  # a hole, which takes no room
    with pytest.raises(ValueError, match="2,000 MB, and the limit"):
        read(path)
