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


METHODS = [
    method
    for thing in PUBLIC
    if isinstance(thing, type)
    for name, method in inspect.getmembers(thing, inspect.isroutine)
    if (getattr(method, "__module__", None) or "").startswith("corruptlabels") and name[0] != "_"
]


def undocumented_parameters(thing):
    heads = re.findall(r"^(\S.*?) : |^\*\*(\w+)$", inspect.getdoc(thing), re.MULTILINE)
    listed = ", ".join(map("".join, heads)).split(", ")
    return set(inspect.signature(thing).parameters) - {"self", *listed}


@pytest.mark.parametrize("thing", PUBLIC, ids=lambda thing: thing.__name__)
def test_public_names_document_their_parameters_and_an_example(thing):
    example = inspect.getdoc(thing).partition("Examples\n--------")[2]
    assert ">>> " in example and "+SKIP" not in example
    if thing not in (cl.CorruptedLabelsWarning, cl.NoiseEstimate, cl.AuditPlan, cl.CombinedLabels):
        assert not undocumented_parameters(thing)


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.__qualname__)
def test_public_methods_list_their_arguments(method):
    assert not undocumented_parameters(method)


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


@pytest.mark.parametrize(
    ("file", "board", "measure", "ours", "peer", "form"),
    [
        ("real", "flags", "F1 of flags", "ours", "cleanlab", ".2f"),
        ("real", "taught", "Brier", "ours, same model, no audit", "plain, no audit", ".3f"),
        ("real", "taught", "Brier", "ours, same model", "recalibrated", ".3f"),
        ("real", "mend", "labels mended", "ours, same model", "cleanlab", ".0f"),
        ("real", "votes", "error", "ours, no audit", "majority, no audit", ".1%"),
        ("benchmarks", "rates", "rate error", "ours", "best bin", ".3f"),
        ("benchmarks", "fit", "error", "ours, forest", "cleanlab, forest", ".1%"),
    ],
)
def test_the_headline_figures_are_the_stored_ones(file, board, measure, ours, peer, form):
    results = cl.load_results(ROOT / f"nbs/results/{file}.jsonl")
    part = results[(results["board"] == board) & (results["measure"] == measure)]
    means = part.groupby("method")["value"].mean()
    readme = (ROOT / "README.md").read_text("utf-8")
    assert f"| {means[ours]:{form}} | {means[peer]:{form}}," in readme


def test_the_headline_error_of_the_real_rates_is_the_stored_one():
    results = cl.load_results(ROOT / "nbs/results/real.jsonl")
    rates = results.query("board == 'rates' and measure in ['rho_pos', 'rho_neg']")
    wide = rates.pivot_table("value", ["table", "repeat", "measure"], "method")
    errors = wide.sub(wide["truth"], axis=0).abs().mean()
    readme = (ROOT / "README.md").read_text("utf-8")
    assert f"| {errors['ours, no audit']:.3f} | {errors['cleanlab']:.3f}," in readme
