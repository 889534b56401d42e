"""A pytest plugin that runs each notebook top to bottom, in a process of its own.

A notebook joins the slow set by having `"slow": true` in its metadata.
"""

import json
import multiprocessing
import re
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, contextmanager
from importlib import import_module
from pathlib import Path
from shutil import copytree
from tempfile import TemporaryDirectory

import pytest

# Windows cannot fork, and macOS's system libraries may crash after a fork.
PROCESSES = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")
if sys.platform == "linux":
    # Each process is forked from one that has imported these, which saves three seconds a notebook.
    PROCESSES.set_forkserver_preload(["corruptlabels", "execnb.shell", "pytest", "seaborn"])
CELL_SECONDS = 600  # ten times the slowest cell, so that only a hang reaches it
OPTIONAL_IMPORT = re.compile(r"^(?:from|import) (xgboost|lightgbm|torch)\b", re.MULTILINE)


def why_unloadable(libraries: list[str]) -> str:
    """Empty if they all load. On macOS, XGBoost and LightGBM need a library that pip lacks."""
    for name in libraries:
        try:
            import_module(name)
        except (ImportError, OSError, ValueError) as error:  # XGBoostError is a ValueError
            cure = "pip install torch" if name == "torch" else "on macOS: brew install libomp"
            return f"{name} cannot be loaded ({cure}): {error}"
    return ""


@contextmanager
def in_working_folder(path: Path) -> Iterator[None]:
    """Work beside a notebook. A guide saves files, so it gets an empty folder, and the results."""
    with TemporaryDirectory() as scratch:
        folder = path.parent
        if folder.name == "guides":
            copytree(folder.with_name("results"), Path(scratch, "results"))
            folder = Path(scratch, "guides")
            folder.mkdir()
        with chdir(folder):
            yield


@pytest.fixture(autouse=True)
def doctests_save_elsewhere(request: pytest.FixtureRequest) -> None:
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))


def first_failure(path: Path) -> str:
    """The cell that fails, with its traceback. Empty if all of them run."""
    from execnb.shell import CaptureShell  # nbdev's own runner, which patches IPython on import
    from joblib.externals.loky import get_reusable_executor

    shell = CaptureShell(mpl_format="png")
    with in_working_folder(path):
        try:
            shell.execute(path, exc_stop=True, cell_timeout=CELL_SECONDS)
        except BaseException as error:
            return shell.prettytb() or repr(error)
        finally:  # or this process would wait five minutes for joblib's idle workers
            get_reusable_executor(reuse=True).shutdown()
    return ""


class Run(pytest.Item):
    optional: list[str]

    def runtest(self) -> None:
        with ProcessPoolExecutor(1, PROCESSES) as process:
            if reason := process.submit(why_unloadable, self.optional).result():
                pytest.skip(reason)
            failure = process.submit(first_failure, self.path).result()
        if failure:
            pytest.fail(failure, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.path.name


class Notebook(pytest.File):
    def collect(self) -> list[Run]:
        notebook = json.loads(self.path.read_bytes())
        code = (
            "".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"
        )
        run = Run.from_parent(self, name="run")
        run.optional = OPTIONAL_IMPORT.findall("\n".join(code))
        if notebook["metadata"].get("slow"):
            run.add_marker(pytest.mark.slow)
        return [run]


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> Notebook | None:
    return Notebook.from_parent(parent, path=file_path) if file_path.suffix == ".ipynb" else None
