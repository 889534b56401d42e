"""The audit sheet as .xlsx."""

import io
import shutil
import subprocess
import textwrap
import time
import zipfile
from fractions import Fraction
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from openpyxl.utils.escape import unescape

import corruptlabels as cl
from corruptlabels._core._storage import MEGABYTES

Y = np.arange(60) % 3 == 0
TEXTS = ["00123", "1-2", "=1+1", "#N/A", " two\nlines, é ", "1234567890123456789"]
DATA = pd.DataFrame({"=text": TEXTS * 10, "id": 10**18 + np.arange(60), "amount": -1.5})


def filled(folder, names=("ham", "spam")):
    """A sheet's path, its workbook with the answers in, and the answers."""
    labels = np.array(names)[Y * 1]
    plan = cl.plan_audit(labels, n=30, pos_label=names[1], random_state=0)
    plan.to_excel(path := folder / "audit.xlsx", DATA, index=True)
    book = openpyxl.load_workbook(path)
    for answer, index, *_ in book.active.iter_rows(min_row=2):
        answer.value = labels[index.value].item()
    return path, book, labels[plan.rows].tolist()


def check_cells(book):
    heading, *rows = book.active.values
    assert heading == ("answer (ham or spam)", "index", *DATA.columns, "audit_id")
    assert [row[2:5] for row in rows] == [
        (TEXTS[k % 6], str(10**18 + k), -1.5) for _, k, *_ in rows
    ]
    assert {cell.data_type for cell in book.active["C"]} == {"s"}
    (rule,) = book.active.data_validations.dataValidation
    tab, cells = rule.formula1.split("!")
    assert [cell.value for (cell,) in book[tab][cells]] == ["ham", "spam"] and "A31" in rule.sqref


def test_text_and_long_ids_stay_as_written_beside_a_drop_down(tmp_path):
    check_cells(filled(tmp_path)[1])


def test_fractions_are_written_exactly(tmp_path):
    thirds = [Fraction(k - 9, 3) for k in range(60)]
    plan = cl.plan_audit(Y, n=30, random_state=0)
    plan.to_excel(path := tmp_path / "a.xlsx", pd.DataFrame({"share": thirds}, thirds), index=True)
    _, *rows = openpyxl.load_workbook(path).active.values
    assert [row[1:3] for row in rows] == [(str(thirds[k]),) * 2 for k in plan.rows]


def retitle(book):
    book.active.insert_rows(1, 2)
    book.active["A1"] = "Tuesday's audit"
    book.active.merge_cells("A1:C1")


def split_over_tabs(book):
    heading, *rows = book.active.values
    book.active.delete_rows(12, 20)
    second = book.create_sheet("second half", 0)
    for row in [heading, *sorted(rows[10:])]:
        second.append(row[::-1])


CHANGES = {
    "as it is": lambda book: None,
    "a title": retitle,
    "notes in front": lambda book: book.create_sheet("notes", 0).append(["answer", 3]),
    "a copy of the tab": lambda book: book.copy_worksheet(book.active),
    "two tabs": split_over_tabs,
    "empty rows and columns": lambda book: (book.active.insert_rows(5), book.active.insert_cols(1)),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("names", [("no, fine", "é"), (-1, 1), (0.0, 1.0), (False, True)], ids=str)
def test_the_answers_survive(tmp_path, change, names):
    path, book, answers = filled(tmp_path, names)
    CHANGES[change](book)
    book.save(path)
    assert cl.read_audit(path).labels.tolist() == answers


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_a_round_trip_through_libreoffice(tmp_path):
    path, book, answers = filled(tmp_path)
    book.save(path)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"

    def saved_as(kind):
        convert = ["--headless", "--convert-to", kind, "--outdir", tmp_path / "out", path]
        subprocess.run(["soffice", profile, *convert], check=True, capture_output=True)
        return tmp_path / "out" / f"audit.{kind[:4].rstrip(':')}"

    plan = tmp_path / "audit.plan.json"
    for kind in ("csv:Text - txt - csv (StarCalc):59,34,76", "xlsx"):  # semicolons and UTF-8
        assert cl.read_audit(saved_as(kind), plan=plan).labels.tolist() == answers
    check_cells(openpyxl.load_workbook(tmp_path / "out/audit.xlsx"))
    for kind in ("ods", "xls"):
        with pytest.raises(ValueError, match=r"save it as \.xlsx"):
            cl.read_audit(saved_as(kind), plan=plan)


def test_a_wrong_answer_is_named_by_its_row(tmp_path):
    path, book, _ = filled(tmp_path)
    book.active["A7"] = "maybe"
    book.save(path)
    with pytest.raises(ValueError, match=r"Row 7 of sheet 'audit'.*'maybe'"):
        cl.read_audit(path)


def test_a_workbook_that_is_cut_short_or_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    path, *_ = filled(tmp_path)
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(ValueError, match="damaged"):
        cl.read_audit(path)
    monkeypatch.setitem(MEGABYTES, "sheet", 1)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(2 * 10**6))
    with pytest.raises(ValueError, match=r"Unpacked.* 2 MB, and the limit"):
        cl.read_audit(path)


@pytest.mark.parametrize(
    "table", [pl.DataFrame, pa.table, lambda d: pd.DataFrame(d, dtype="Int64")]
)
@pytest.mark.parametrize(("write", "read"), [("to_excel", pd.read_excel), ("to_csv", pd.read_csv)])
def test_long_ids_with_gaps_are_whole_in_any_table(tmp_path, table, write, read):
    plan, ids = cl.plan_audit(Y, n=30, random_state=0), [10**18 + k for k in range(60)]
    ids[plan.rows[0]] = None
    getattr(plan, write)(path := tmp_path / "audit.xlsx", table({"id": ids}), index=True)
    sheet = read(io.BytesIO(path.read_bytes()), dtype=str, keep_default_na=False)
    assert sheet["id"].tolist() == [str(ids[k] or "") for k in plan.rows]
    assert sheet["index"].tolist() == [str(k) for k in plan.rows]


AWKWARD = [
    "a\r\nb\x1b[0m\x00",
    "_x000D_ _x005F_ _x0041_x0042_",
    "_x000D\x1b",
    "half \ud83d of an emoji",
    "x" * 32_767,
    "x" * 32_766 + "🙂",
    "🙂" * 40_000,
    "\r" * 5_000,
]


def test_any_text_is_kept_whole_within_the_limit_of_a_cell(tmp_path):
    plan = cl.plan_audit(Y[:24], n=24, random_state=0)
    data = pd.DataFrame({"log": pd.Series(AWKWARD * 3, dtype=object), "ratio": np.inf})
    plan.to_excel(tmp_path / "audit.xlsx", data)
    heading, *rows = openpyxl.load_workbook(tmp_path / "audit.xlsx").active.values
    assert heading[1:-1] == ("log", *["log (continued)"] * (len(heading) - 4), "ratio")
    for row, (_, *parts, ratio, _) in zip(plan.rows, rows, strict=True):
        assert "".join(unescape(part or "") for part in parts) == data["log"][row]
        assert max(len((part or "").encode("utf-16-le")) for part in parts) <= 2 * 32_767
        assert ratio == "inf"
    plan.to_csv(tmp_path / "same.csv", data)
    assert r"half \ud83d of" in (tmp_path / "same.csv").read_text("utf-8-sig")
    with pytest.raises(ValueError, match=r"ends in \.xlsx"):
        plan.to_excel(tmp_path / "audit.csv", data)


LONG = {
    "prose": "the parcel came late and nobody answered my letters " * 100,
    "short lines": "\n".join(f"step {k}" for k in range(100)),
    "capitals": "WARNING MEMORY LOW " * 150,
    "no spaces": "0123456789" * 400,
    "long words": ("x" * 31 + " ") * 100,
}


def test_long_text_goes_on_in_cells_that_their_row_shows_whole(tmp_path):
    plan, texts = cl.plan_audit(Y[:5], n=5, random_state=0), [*LONG.values()]
    plan.to_excel(tmp_path / "audit.xlsx", pd.DataFrame({"text": texts}))
    sheet = openpyxl.load_workbook(tmp_path / "audit.xlsx").active
    for line, row in enumerate(plan.rows, 2):
        parts = [cell.value for cell in sheet[line][1:-1] if cell.value]
        assert "".join(parts) == texts[row]
        needed = max(sum(len(textwrap.wrap(k, 60)) for k in part.splitlines()) for part in parts)
        assert 15 * needed <= sheet.row_dimensions[line].height <= 409  # points


def test_an_answer_that_looks_like_an_escape(tmp_path):
    path, book, answers = filled(tmp_path, ("a_x0041_", "b"))
    for (cell,) in book.active.iter_rows(min_row=2, max_col=1):
        cell.value = book["choices"]["A1" if cell.value != "b" else "A2"].value
    book.save(path)
    assert cl.read_audit(path).labels.tolist() == answers


def test_cells_in_far_corners_cost_little(tmp_path):
    path, book, answers = filled(tmp_path)
    for sheet in [book.active, *(book.create_sheet() for _ in range(5))]:
        sheet.cell(1_048_576, 16_384, "the end")
        for row in range(1, 200):
            sheet.cell(row, 16_384, row)
    book.save(path)
    start = time.process_time()
    assert cl.read_audit(path).labels.tolist() == answers
    assert time.process_time() - start < 5  # reading every empty cell takes minutes


def test_version_1():
    """The sheet of a first round, filled in and saved by LibreOffice."""
    audit = cl.read_audit(Path(__file__).with_name("saved") / "workbook_v1.xlsx")
    assert (
        len(audit.rows) == 30
        and audit.labels.tolist() == np.where(Y, "spam", "ham")[audit.rows].tolist()
    )
