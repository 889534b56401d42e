"""What nbdev does to a notebook's cells before Quarto renders them: see doc_procs."""

import re
from typing import Any

from fastcore.nbio import mk_cell
from nbdev.process import Processor

UNSEEN = {"export", "hide"}
END_OF_ANSWER = "</details>"


def trim_docstrings(cell: Any) -> None:
    """Keep a docstring's first line. The rest would bury the code, and is on the API page."""
    if cell["cell_type"] == "code" and cell.get("source"):
        long = re.compile(r'^( +"""[^\n]+?)(?<!")\n\n.*?^ +"""$', re.DOTALL | re.MULTILINE)
        cell["source"] = long.sub(r'\1"""', cell["source"])


class FoldCells(Processor):
    """Fold the unseen code of chapters, so that all that is shown can be copied and run.

    Other pages leave it out, so a guide hides only what its readers do not need. An exercise's code
    goes inside the fold of its answer.
    """

    def begin(self) -> None:
        is_chapter = "book" in self.nb.path_.split("/")[-3:-1]
        opened = None  # the fold that the next unseen cell joins
        summary = "Imports and set-up"
        for cell in self.nb.cells:
            directives = cell.directives_.keys()
            if not directives & (UNSEEN | {"default_exp"}):
                opened = None
            elif not is_chapter or "default_exp" in directives:
                del cell["source"]
            elif opened:
                opened.source += "\n\n" + re.sub(r"^#\|.*\n", "", cell.pop("source"), flags=re.M)
            else:
                summary = summary or ("Helper functions" if "export" in directives else "A check")
                options = f'#| code-fold: true\n#| code-summary: "{summary}"\n#| output: false\n'
                cell.source = options + cell.source
                opened, summary = cell, ""

    def end(self) -> None:
        cells = self.nb.cells
        for k in reversed(range(1, len(cells))):
            answer, code = cells[k - 1], cells[k]
            if code.metadata.pop("jupyter", {}).get("source_hidden"):
                answer.source = answer.source.removesuffix(END_OF_ANSWER)
                cells.insert(k + 1, mk_cell(END_OF_ANSWER, "markdown"))
