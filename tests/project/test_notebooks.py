"""The runner of notebooks notices what it should, and Jupyter's own kernel agrees with it."""

import subprocess
import sys
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

ROOT = Path(__file__).parents[2]


def test_a_failing_cell_fails_its_notebook_and_no_state_reaches_the_next(tmp_path):
    books = {
        "a": ["import corruptlabels as cl", "cl.left_behind = open('a.ipynb').name"],
        "b": ["import corruptlabels as cl", "cl.left_behind", "print('too late')"],
        "c": ["raise SystemExit"],
    }
    for name, cells in books.items():
        notebook = new_notebook(cells=[new_code_cell(cell) for cell in cells])
        nbformat.write(notebook, tmp_path / f"{name}.ipynb")
    command = [sys.executable, "-m", "pytest", "-n0", "-c", ROOT / "pyproject.toml", tmp_path]
    printed = subprocess.run(command, capture_output=True, text=True).stdout
    assert "2 failed, 1 passed" in printed and "has no attribute 'left_behind'" in printed


def test_the_front_page_runs_in_a_jupyter_kernel(tmp_path):
    command = [sys.executable, "-m", "nbconvert", "--execute", "--to=notebook"]
    subprocess.run([*command, f"--output-dir={tmp_path}", ROOT / "nbs/index.ipynb"], check=True)
    cells = nbformat.read(tmp_path / "index.ipynb", 4).cells
    assert any("image/png" in out.get("data", {}) for c in cells for out in c.get("outputs", []))
