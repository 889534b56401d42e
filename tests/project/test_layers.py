"""Who may import whom, and what each module may know of the others."""

import ast
import json
import re
import sys
from collections import Counter
from dataclasses import fields
from pathlib import Path

import pytest

import corruptlabels as cl
from corruptlabels._theory._settings import SETTINGS

ROOT = Path(__file__).parents[2]
LAYERS = [
    "_core",
    "_theory",
    "_inputs",
    "_rates",
    "_audit",
    "_crowd",
    "_evaluate",
    "_learn",
    "_lab",
]
MAY_IMPORT = {package: set(LAYERS[:k]) for k, package in enumerate(LAYERS)}
MAY_IMPORT["_lab"] |= {"datasets"}
MODULES = {
    f"corruptlabels.{path.parent.name}.{path.stem}": ast.parse(path.read_text("utf-8"))
    for path in sorted(ROOT.glob("corruptlabels/_*/_*.py"))
    if path.stem != "__init__"
}
HOMES = {  # of the public names
    node.name: module
    for module, tree in MODULES.items()
    for node in tree.body
    if getattr(node, "name", "") in cl.__all__
}


def package_of(module):
    return module.split(".")[1]


def imports(tree, package=""):
    """The modules that some code imports. A public name counts as the module that defines it."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module == "corruptlabels":
            yield from (HOMES[alias.name] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield ["", f"corruptlabels.{package}.", "corruptlabels."][node.level] + node.module
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "cl":
            yield HOMES.get(node.attr, "corruptlabels.datasets")


IMPORTS = {name: set(imports(tree, package_of(name))) for name, tree in MODULES.items()}


def imported_by(package):
    return set().union(*(IMPORTS[name] for name in MODULES if package_of(name) == package))


def test_every_package_is_in_the_table():
    assert {package_of(name) for name in MODULES} == set(MAY_IMPORT)


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_a_package_imports_only_from_those_below_it(package):
    ours = {package_of(name) for name in imported_by(package) if name.startswith("corruptlabels.")}
    assert package in ours and ours - {package} <= MAY_IMPORT[package]


def reachable(modules):
    reached = set(modules)
    while new := {name for each in reached for name in IMPORTS.get(each, ())} - reached:
        reached |= new
    return reached


def test_the_maths_needs_only_array_libraries():
    maths = reachable(name for name in MODULES if package_of(name) == "_theory")
    libraries = {name.partition(".")[0] for name in maths}
    allowed = {"numpy", "scipy", "array_api_compat", "corruptlabels"}
    assert {"numpy"} <= libraries - sys.stdlib_module_names <= allowed


def code_of(notebook):
    cells = json.loads(notebook.read_text("utf-8"))["cells"]
    return "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")


def module_of(notebook):
    found = re.search(r"^#\| default_exp (\S+)", code_of(notebook), re.MULTILINE)
    return found and f"corruptlabels.{found[1]}"


CHAPTERS = sorted(ROOT.glob("nbs/book/*/[0-9]*.ipynb"), key=lambda path: path.name)
EXPORTED_BY = {module_of(path): path for path in CHAPTERS if module_of(path)}


def test_the_chapters_are_numbered_straight_through_and_all_in_the_sidebar():
    assert [int(path.name[:2]) for path in CHAPTERS] == list(range(len(CHAPTERS)))
    listed = re.findall(r"- (book/\w+/\d\S+)", (ROOT / "nbs/sidebar.yml").read_text("utf-8"))
    assert listed == [path.relative_to(ROOT / "nbs").as_posix() for path in CHAPTERS]


def test_a_notebook_has_the_name_of_its_module():
    for module, path in EXPORTED_BY.items():
        assert module.endswith(f"._{path.stem[3:]}")
    for path in ROOT.glob("nbs/internals/*/*.ipynb"):
        assert module_of(path) == f"corruptlabels._{path.parent.name}._{path.stem}"


@pytest.mark.parametrize("module", EXPORTED_BY)
def test_a_chapter_builds_only_on_earlier_ones(module):
    used = [EXPORTED_BY[name].name for name in IMPORTS[module] if name in EXPORTED_BY]
    assert max(used, default="") < EXPORTED_BY[module].name


def test_part_one_needs_nothing_from_the_later_parts():
    part_one = {name for name, path in EXPORTED_BY.items() if path.parent.name == "paper"}
    reached = reachable(part_one)
    for chapter in ROOT.glob("nbs/book/paper/*.ipynb"):  # and what its examples call
        reached |= set(imports(ast.parse(code_of(chapter))))
    assert reached & set(EXPORTED_BY) == part_one


def test_no_two_modules_define_the_same_name():
    def names_in(tree):
        assigned = [node for node in tree.body if isinstance(node, ast.Assign | ast.AnnAssign)]
        parts = [
            part for node in assigned for part in getattr(node, "targets", None) or [node.target]
        ]
        constants = {getattr(node, "id", None) for part in parts for node in ast.walk(part)}
        return constants | {getattr(node, "name", None) for node in tree.body}

    times = Counter(name for tree in MODULES.values() for name in names_in(tree))
    assert {name for name, count in times.items() if count > 1} == {None, "__all__", "T"}


def test_whatever_has_more_than_three_lines_has_a_docstring():
    bodies = [tree.body for tree in MODULES.values()]
    bodies += [node.body for body in bodies for node in body if isinstance(node, ast.ClassDef)]
    defined = [n for body in bodies for n in body if isinstance(n, ast.FunctionDef | ast.ClassDef)]
    long = [n for n in defined if n.end_lineno - n.body[0].lineno >= 3 and n.name[:2] != "__"]
    assert len(long) > 500 and not [node.name for node in long if not ast.get_docstring(node)]


def modules_with(found):
    return {name for name, tree in MODULES.items() if any(map(found, ast.walk(tree)))}


def test_no_code_compares_the_names_of_settings():
    def compares_a_name(node):
        parts = ast.walk(node) if isinstance(node, ast.Compare) else []
        return any(isinstance(part, ast.Constant) and part.value in SETTINGS for part in parts)

    assert compares_a_name(ast.parse("setting in ('pu', 'flip')", mode="eval").body)
    assert not modules_with(compares_a_name)


def test_only_its_own_module_reads_the_private_fields_of_an_estimate():
    private = {field.name for field in fields(cl.NoiseEstimate) if field.name.startswith("_")}

    def reads_one(node):
        return getattr(node, "attr", "") in private and getattr(node.value, "id", "") != "self"

    assert modules_with(reads_one) == {HOMES["NoiseEstimate"]}
