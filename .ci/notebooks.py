"""A pytest plugin that runs each notebook top to bottom, in a process of its own."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from pathlib import Path

import pytest
from joblib.externals.loky import get_reusable_executor

# Each process is forked from one that has imported these, which saves three seconds a notebook.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["corruptlabels", "execnb.shell", "pytest", "seaborn"])
CELL_SECONDS = 600  # ten times the slowest cell, so that only a hang reaches it


def first_failure(path: Path) -> str:
    """The cell that fails, with its traceback. Empty if all of them run."""
    from execnb.shell import CaptureShell  # nbdev's own runner, which patches IPython on import

    shell = CaptureShell(mpl_format="png")
    with chdir(path.parent):
        try:
            shell.execute(path, exc_stop=True, cell_timeout=CELL_SECONDS)
        except BaseException as error:
            return shell.prettytb() or repr(error)
        finally:  # or this process would wait five minutes for joblib's idle workers
            get_reusable_executor(reuse=True).shutdown()
    return ""


class Run(pytest.Item):
    def runtest(self) -> None:
        with ProcessPoolExecutor(1, PROCESSES) as process:
            failure = process.submit(first_failure, self.path).result()
        if failure:
            pytest.fail(failure, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.path.name


class Notebook(pytest.File):
    def collect(self) -> list[Run]:
        return [Run.from_parent(self, name="run")]


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> Notebook | None:
    return Notebook.from_parent(parent, path=file_path) if file_path.suffix == ".ipynb" else None
