"""The audit sheet reads back the same after a spreadsheet has had it."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

import corruptlabels as cl

X, Y, _ = cl.datasets.make_gaussians(60, random_state=0)
NOTES = ["=1+1", "+44 20", "-x", "@home", 'a "b", c;\nd', "naïve"] * 10
DATA = pd.DataFrame({"row": np.arange(60), "=note": NOTES, "amount": -1.5})


def filled(folder, labels, seed=0):
    """A sheet's path, its cells with the answers in, and the answers in the plan's order."""
    plan = cl.plan_audit(labels, X[:, 0], n=20, pos_label=labels[Y.argmax()], random_state=seed)
    path = folder / f"audit{seed}.csv"
    plan.to_csv(path, DATA)
    head, *rows = csv.reader(io.StringIO(path.read_text("utf-8-sig")))
    return path, [head, *([str(labels[int(row[1])]), *row[1:]] for row in rows)], labels[plan.rows]


def save(path, cells, encoding="utf-8", **how):
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **how).writerows(cells)


CHANGES = {
    "sorted": lambda c: ([c[0], *sorted(c[1:])], {}),
    "semicolons": lambda c: (c, {"delimiter": ";"}),
    "tabs": lambda c: (c, {"delimiter": "\t"}),
    "a BOM": lambda c: (c, {"encoding": "utf-8-sig"}),
    "old line ends": lambda c: (c, {"lineterminator": "\r", "quoting": csv.QUOTE_ALL}),
    "empty rows": lambda c: ([c[0], [], *c[1:5], [""] * 5, *c[5:], []], {}),
    "a title": lambda c: ([["Audit; answer, please"], [], *c], {}),
    "capitals and spaces": lambda c: ([[f" {cell.upper()} " for cell in row] for row in c], {}),
    "other columns": lambda c: ([["who", *row[::-1]] for row in c], {}),
    "a repeated row": lambda c: ([*c, c[3]], {}),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("names", [("ham", "spam"), (-1, 1), (0.0, 1.0), (False, True)], ids=str)
def test_the_answers_survive(tmp_path, change, names):
    path, cells, answers = filled(tmp_path, np.array(names)[Y])
    cells, how = CHANGES[change](cells)
    save(path, cells, **how)
    assert cl.read_audit(path).labels.tolist() == answers.tolist()


def test_letters_that_are_typed_another_way(tmp_path):
    path, (head, *rows), answers = filled(tmp_path, np.array(["ok", "défaut"])[Y])
    typed = {"ok": "ｏｋ", "défaut": "de\u0301faut"}
    save(path, [["answer（?）", *head[1:]], *([typed[row[0]], *row[1:]] for row in rows)])
    assert cl.read_audit(path).labels.tolist() == answers.tolist()


def test_semicolons_under_a_title_and_beside_decimal_commas(tmp_path):
    path, (head, *rows), answers = filled(tmp_path, Y)
    lines = [["Audit"], [head[0], "a, b", head[-1]], *([row[0], "1,5", row[-1]] for row in rows)]
    save(path, lines, delimiter=";")
    assert cl.read_audit(path).labels.tolist() == answers.tolist()


def test_the_sheet_gives_nothing_away_and_runs_no_formula(tmp_path):
    _, (head, *rows), _ = filled(tmp_path, Y)
    assert head == ["answer (0 or 1)", "row", "'=note", "amount", "audit_id"]
    assert {row[2] for row in rows} == {"'=1+1", "'+44 20", "'-x", "'@home", *NOTES[4:6]}
    assert rows[0][3] == "-1.5" and np.count_nonzero(np.diff([int(row[0]) for row in rows])) > 3


def test_unanswered_rows_are_counted_and_reported(tmp_path):
    path, cells, _ = filled(tmp_path, Y)
    cells[1][0] = " "
    save(path, cells[:-2])
    audit = cl.read_audit(path)
    assert audit.unanswered == 3
    assert "the 1 left blank" in cl.evaluate(Y, Y, audit=audit).attrs["assumes"][0]


@pytest.mark.parametrize(
    ("column", "edit", "message"),
    [
        (0, lambda _: "maybe", "Line 2 .* 'maybe'"),
        (-1, lambda _: "", "not one of ours"),
        (-1, lambda ident: ident.replace("v1", "v2"), "Upgrade"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(tmp_path, column, edit, message):
    path, cells, _ = filled(tmp_path, Y)
    cells[1][2], cells[1][column] = "", edit(cells[1][column])
    save(path, cells)
    with pytest.raises(ValueError, match=message):
        cl.read_audit(path)


def test_two_answers_for_one_row_are_refused(tmp_path):
    path, cells, _ = filled(tmp_path, Y)
    save(path, [*cells, [str(1 - int(cells[1][0])), *cells[1][1:]]])
    with pytest.raises(ValueError, match="a second time"):
        cl.read_audit(path)


def test_a_sheet_needs_its_own_plan(tmp_path):
    (path, cells, answers), (other, *_) = filled(tmp_path, Y), filled(tmp_path, Y, seed=1)
    save(other, cells)
    with pytest.raises(ValueError, match=f"{cells[1][-1]}', from another plan"):
        cl.read_audit(other, plan=tmp_path / "audit1.plan.json")
    assert cl.read_audit(other).labels.tolist() == answers.tolist()
    assert (
        cl.read_audit(other, plan=tmp_path / "audit0.plan.json").labels.tolist() == answers.tolist()
    )
    (tmp_path / "elsewhere").mkdir()
    with pytest.raises(FileNotFoundError, match="plan="):
        cl.read_audit(path.rename(tmp_path / "elsewhere" / path.name))


def test_a_sheet_is_not_overwritten(tmp_path):
    path, cells, answers = filled(tmp_path, Y)
    save(path, cells)
    with pytest.raises(FileExistsError, match="overwrite=True"):
        cl.plan_audit(Y, X[:, 0], n=30).to_csv(path, DATA)
    assert cl.read_audit(path).labels.tolist() == answers.tolist()


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_as_the_cause(tmp_path, encoding):
    path, cells, answers = filled(tmp_path, np.array(["sain", "défaut"])[Y])
    save(path, cells, encoding)
    with pytest.raises(ValueError, match="not in the encoding 'utf-8-sig'"):
        cl.read_audit(path)
    assert cl.read_audit(path, encoding=encoding).labels.tolist() == answers.tolist()


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "text", ["a;=1", 'a; "=1', "a\t+1", "a\n@b", "a\r\n-b", "＝1", " ＠a", "\t=1"]
)
def test_no_way_of_splitting_the_file_makes_a_formula(tmp_path, text, separator):
    path = tmp_path / "audit.csv"
    cl.plan_audit(Y, n=20, random_state=0).to_csv(path, pd.DataFrame({text: [text] * 60}))
    lines = csv.reader(io.StringIO(path.read_text("utf-8-sig")), delimiter=separator)
    assert not {cell.strip(' \t"')[:1] for line in lines for cell in line} & set("=+-@＝＋－＠")
