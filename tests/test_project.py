"""The package matches the notebooks, and keeps its promises about imports and documentation."""

import ast
import inspect
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import corruptlabels as cl
from corruptlabels._site import api_markdown

ROOT = Path(__file__).parents[1]
HAND_WRITTEN = ["__init__.py", "__main__.py"]
PUBLIC = [getattr(cl, name) for name in cl.__all__ if name != "datasets"]
PUBLIC += [getattr(cl.datasets, name) for name in cl.datasets.__all__]


def modules(root):
    return {path.name: path.read_text("utf-8") for path in (root / "corruptlabels").glob("*.py")}


def test_the_package_is_what_the_notebooks_export(tmp_path):
    shutil.copytree(ROOT / "nbs", tmp_path / "nbs")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    (tmp_path / "corruptlabels").mkdir()
    for name in HAND_WRITTEN:
        shutil.copy(ROOT / "corruptlabels" / name, tmp_path / "corruptlabels")
    export = "from nbdev.doclinks import nbdev_export; nbdev_export.__wrapped__()"
    subprocess.run([sys.executable, "-c", export], cwd=tmp_path, check=True)
    fresh, stored = modules(tmp_path), modules(ROOT)
    stale = [name for name in fresh | stored if fresh.get(name) != stored.get(name)]
    assert not stale, "Run nbdev-export, and delete any module that has lost its notebook."


def test_importing_loads_no_plotting_library_and_no_nbdev():
    code = "import sys, corruptlabels; print(*{name.split('.')[0] for name in sys.modules})"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "sklearn" in loaded
    assert not {"matplotlib", "seaborn", "nbdev", "fastcore", "IPython"} & set(loaded)


@pytest.mark.parametrize("thing", PUBLIC, ids=lambda thing: thing.__name__)
def test_public_names_document_their_parameters_and_an_example(thing):
    doc = inspect.getdoc(thing)
    assert ">>> " in doc.partition("Examples\n--------")[2]
    if thing not in (cl.CorruptedLabelsWarning, cl.NoiseEstimate, cl.AuditPlan):
        heads = [line.split(" : ")[0] for line in doc.splitlines() if " : " in line]
        assert set(inspect.signature(thing).parameters) <= set(", ".join(heads).split(", "))


def test_the_api_page_is_current():
    last = json.loads((ROOT / "nbs/reference/api.ipynb").read_text("utf-8"))["cells"][-1]
    groups = ast.literal_eval(ast.parse("".join(last["source"])).body[0].value)
    stored = "".join(last["outputs"][0]["data"]["text/markdown"])
    assert stored == api_markdown(cl, groups), "Run nbdev-test --save on the API notebook."


@pytest.mark.parametrize("path", sorted(ROOT.glob("nbs/**/*.ipynb")), ids=lambda path: path.stem)
def test_stored_outputs_hold_no_warning_error_or_local_path(path):
    cells = json.loads(path.read_text("utf-8"))["cells"]
    outputs = json.dumps([cell.get("outputs") for cell in cells])
    assert not re.search(r'"stderr"|"traceback"|site-packages|/(home|Users|tmp)/\w+/', outputs)
