"""Public names are documented, and the stored pages are current and clean."""

import inspect
import json
import re
from pathlib import Path

import pytest

import corruptlabels as cl

ROOT = Path(__file__).parents[2]
PUBLIC = [getattr(cl, name) for name in cl.__all__ if name != "datasets"]
PUBLIC += [getattr(cl.datasets, name) for name in cl.datasets.__all__]


@pytest.mark.parametrize("thing", PUBLIC, ids=lambda thing: thing.__name__)
def test_public_names_document_their_parameters_and_an_example(thing):
    doc = inspect.getdoc(thing)
    assert ">>> " in doc.partition("Examples\n--------")[2]
    if thing not in (cl.CorruptedLabelsWarning, cl.NoiseEstimate, cl.AuditPlan, cl.CombinedLabels):
        heads = [line.split(" : ")[0] for line in doc.splitlines() if " : " in line]
        assert set(inspect.signature(thing).parameters) <= set(", ".join(heads).split(", "))


def test_the_api_page_is_current(monkeypatch):
    monkeypatch.chdir(ROOT / "nbs/reference")
    cells = json.loads((ROOT / "nbs/reference/api.ipynb").read_text("utf-8"))["cells"]
    names = {}
    exec("\n".join("".join(c["source"]) for c in cells if c["cell_type"] == "code"), names)
    stored = "".join(cells[-1]["outputs"][0]["data"]["text/markdown"])
    assert stored == names["page"], "Run nbdev-test --save on the API notebook."


@pytest.mark.parametrize("path", sorted(ROOT.glob("nbs/**/*.ipynb")), ids=lambda path: path.stem)
def test_stored_outputs_hold_no_warning_error_or_local_path(path):
    cells = json.loads(path.read_text("utf-8"))["cells"]
    outputs = json.dumps([cell.get("outputs") for cell in cells])
    assert not re.search(r'"stderr"|"traceback"|site-packages|/(home|Users|tmp)/\w+/', outputs)
