"""Run the code of each guide and of the API page as it is copied: python .ci/examples.py SITE."""

import ast
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from search import API, read_page

PAGE_SECONDS = 900  # ten times the slowest page, so that only a hang reaches it


def imported_names(code: str) -> set[str]:
    aliases = (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.alias))
    return {alias.asname or alias.name.partition(".")[0] for alias in aliases}


def used_names(code: str) -> set[str]:
    return {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}


def run_script(code: str) -> str:
    """Run code in an empty folder, and again if it saved files there. Give any traceback."""
    with TemporaryDirectory() as folder:
        for _ in range(2):
            done = subprocess.run(
                [sys.executable, "-"],
                input=code,
                cwd=folder,
                env=os.environ | {"MPLBACKEND": "agg"},
                capture_output=True,
                encoding="utf-8",
                timeout=PAGE_SECONDS,
            )
            if done.returncode:
                return done.stderr or f"it ended with status {done.returncode}"
            if not os.listdir(folder):
                break
    return ""


def example_faults(path: Path) -> list[str]:
    """Run all of a page's blocks in order. Those in view must also show their own imports."""
    blocks = read_page(path).select("main pre.python")
    every = "\n".join(block.get_text() for block in blocks)
    shown = "\n".join(block.get_text() for block in blocks if not block.find_parent("details"))
    if failure := run_script(every):
        return [f"{path.name}: {failure}"]
    hidden = (imported_names(every) - imported_names(shown)) & used_names(shown)
    return [f"{path.name} imports {name} only in a fold" for name in sorted(hidden)]


def main(site: Path) -> None:
    pages = [site / API, *sorted(site.glob("guides/*.html"))]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        faults = [fault for found in pool.map(example_faults, pages) for fault in found]
    if faults:
        sys.exit("\n".join(faults))
    print(f"The code of {len(pages)} pages runs as copied.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
