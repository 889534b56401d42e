"""The package is what the notebooks export, and loads no more than it needs."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "corruptlabels"


def modules(package):
    return {path.relative_to(package): path.read_text("utf-8") for path in package.rglob("*.py")}


def test_the_package_is_what_the_notebooks_export(tmp_path):
    shutil.copytree(ROOT / "nbs", tmp_path / "nbs")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    for by_hand in PACKAGE.rglob("__*__.py"):
        copy = tmp_path / by_hand.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(by_hand, copy)
    export = "from nbdev.doclinks import nbdev_export; nbdev_export.__wrapped__()"
    subprocess.run([sys.executable, "-c", export], cwd=tmp_path, check=True)
    fresh, stored = modules(tmp_path / "corruptlabels"), modules(PACKAGE)
    assert Path("_rates/_plateau.py") in fresh
    stale = [name for name in fresh | stored if fresh.get(name) != stored.get(name)]
    assert not stale, "Run nbdev-export, and delete any module that has lost its notebook."


def loaded_by(code):
    listing = f"import sys; {code}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", listing], text=True).split())


def test_importing_loads_no_plotting_library_no_nbdev_and_no_lab():
    loaded = loaded_by("import corruptlabels")
    assert "sklearn" in loaded and "corruptlabels._lab" not in loaded
    assert not {"matplotlib", "seaborn", "nbdev", "fastcore", "IPython", "torch"} & loaded


def test_the_benchmarks_load_only_when_run():
    loaded = loaded_by("import corruptlabels.__main__; corruptlabels.run_experiment")
    assert "corruptlabels._lab._commands" in loaded
    assert not {f"corruptlabels._lab._{n}" for n in ("benchmarks", "coverage")} & loaded
