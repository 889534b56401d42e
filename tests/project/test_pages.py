"""The steps that make the site's pages and downloads."""

import re
import sys
from importlib.metadata import packages_distributions, requires
from pathlib import Path
from zipfile import ZipFile

import nbformat
import pytest
from bs4 import BeautifulSoup
from cells import FoldCells, trim_docstrings
from downloads import EXTRAS, code_of, for_readers, standing_alone, write_download
from examples import example_faults
from links import broken_links
from nbdev.process import NBProcessor
from pages import link_code, link_names, without_widget_scripts

NOTEBOOKS = Path(__file__).parents[2] / "nbs"
DISTRIBUTIONS = packages_distributions()


def test_a_listing_keeps_the_first_line_of_a_docstring():
    cell = {"cell_type": "code", "source": 'def f():\n    """One.\n\n    More.\n    """\n    pass'}
    trim_docstrings(cell)
    assert cell["source"] == 'def f():\n    """One."""\n    pass'


def test_only_widget_scripts_are_removed():
    ours, theirs = '<script src="nav.js"></script>', '<script src="/npm/jquery@3/j.js"></script>'
    assert without_widget_scripts(theirs + ours) == ours


def test_missing_pages_missing_anchors_and_remote_images_are_found(tmp_path):
    good = '<h2 id="top"></h2><a href="#top"><a href="a.html"><a href="https://example.org">'
    bad = ["b.html", "a.html#end", "https://example.org/a.png"]
    (tmp_path / "a.html").write_text(good + '<a href="{}"><a href="{}"><img src="{}">'.format(*bad))
    assert list(broken_links(tmp_path)) == [f"a.html: {link}" for link in bad]


def test_public_names_are_linked_in_prose_alone():
    linked = ["phi", "cl.phi(t, c)", "make_tickets"]
    html = "".join(f"<p><code>{text}</code></p>" for text in [*linked, "phi_2", "phi=1"])
    html += "<pre><code>phi</code></pre><p><a href='b'><em><code>phi</code></em></a></p>"
    page = BeautifulSoup(f"<main>{html}</main>", "html.parser")
    link_names(page, {"phi", "datasets.make_tickets"}, "api")
    links = ["api#phi", "api#phi", "api#datasets.make_tickets", "b"]
    assert [a["href"] for a in page.select("a")] == links


def test_public_names_are_linked_in_code_which_is_otherwise_unchanged():
    code = "cl.phi(t &lt; 1); plan.to_csv(); cl.datasets.make_tickets(); ocl.phi; cl.phi_2"
    page = BeautifulSoup(f"<main><pre class='python'>{code}</pre></main>", "html.parser")
    before, names = page.get_text(), ["phi", "AuditPlan.to_csv", "datasets.make_tickets"]
    link_code(page, set(names), "api")
    assert [a["href"] for a in page.select("a")] == [f"api#{name}" for name in names]
    assert page.get_text() == before


CHAPTERS = sorted(NOTEBOOKS.glob("book/*/*.ipynb"))[1:]  # after the map


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_a_chapter_has_a_figure_and_a_summary_or_exercises(path):
    notebook = nbformat.read(path, 4)
    text = "\n".join(cell.source for cell in notebook.cells)
    assert text.count("#| fig-cap:") == text.count("#| fig-alt:") > 0
    if path.parent.name == "paper":
        assert text.count("#| code-fold: true\n#| fig-cap:") == text.count("#| fig-cap:")
    ending = "Exercises" if path.parent.name == "paper" else "Summary"
    assert re.findall(r"^## (.*)", text, re.MULTILINE)[-1] == ending


def lines(code):
    return [line for line in code.splitlines() if line and not line.startswith("#|")]


@pytest.mark.parametrize("path", for_readers(NOTEBOOKS), ids=lambda path: path.stem)
def test_a_page_and_its_download_have_all_the_code_and_need_only_the_package(path):
    source = code_of(nbformat.read(path, 4))
    page = NBProcessor(path, FoldCells, rm_directives="quarto", process=True).nb
    if path.parent.name != "guides":  # whose pages .ci/examples.py runs
        assert lines(code_of(page)) == lines(source)

    download = code_of(standing_alone(nbformat.read(path, 4)))
    assert [line for line in lines(download) if not line.startswith("%pip")] == lines(source)
    needs = {re.match(r"[\w-]+", k)[0] for k in requires("corruptlabels") if "extra" not in k}
    imported = set(re.findall(r"^\s*(?:from(?= \S+ import)|import) (\w+)", download, re.MULTILINE))
    for name in imported - sys.stdlib_module_names - {"corruptlabels"}:
        if name in EXTRAS:
            assert f"%pip install --quiet {EXTRAS[name]}" in download
        else:
            assert needs & set(DISTRIBUTIONS[name])


def test_the_chapter_that_reads_results_finds_them_in_its_download(tmp_path):
    chapter = Path("book/paper/12_reproduction.ipynb")
    (tmp_path / chapter.parent).mkdir(parents=True)
    with ZipFile(write_download(NOTEBOOKS / chapter, NOTEBOOKS, tmp_path)) as archive:
        archive.extractall(tmp_path / "unzipped")
    notebook = nbformat.read(tmp_path / "unzipped" / chapter, 4)
    paths = re.findall(r'load_results\("(.*?)"', code_of(notebook))
    assert paths and all((tmp_path / "unzipped" / chapter.parent / k).exists() for k in paths)
    assert ".ipynb" not in nbformat.writes(notebook)


@pytest.mark.parametrize(
    ("folded", "shown", "fault"),
    [
        ("import os\nx = 1", "import os\nopen('kept', 'w').write(os.sep * x)", None),
        ("x = 1", "print(y)", "NameError"),
        ("import os", "print(os.sep)", "imports os only in a fold"),
        ("x = 1", "open('sheet', 'x')", "FileExistsError"),  # on the second run
    ],
)
def test_the_code_of_a_page_must_run_as_copied(folded, shown, fault, tmp_path):
    block = "<pre class='python'>{}</pre>".format
    page = tmp_path / "guide.html"
    page.write_text(f"<main><details>{block(folded)}</details>{block(shown)}</main>", "utf-8")
    found = example_faults(page)
    assert fault in found[0] if fault else not found
