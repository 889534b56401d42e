"""The steps that finish the site's pages."""

from pathlib import Path
from runpy import run_path

PAGES = run_path(Path(__file__).parents[2] / ".ci/pages.py")


def test_a_listing_keeps_the_first_line_of_a_docstring():
    cell = {"cell_type": "code", "source": 'def f():\n    """One.\n\n    More.\n    """\n    pass'}
    PAGES["trim_docstrings"](cell)
    assert cell["source"] == 'def f():\n    """One."""\n    pass'


def test_only_widget_scripts_are_removed():
    ours, theirs = '<script src="nav.js"></script>', '<script src="/npm/jquery@3/j.js"></script>'
    assert PAGES["without_widget_scripts"](theirs + ours) == ours


def test_missing_pages_missing_anchors_and_remote_images_are_found(tmp_path):
    good = '<h2 id="top"></h2><a href="#top"><a href="a.html"><a href="https://example.org">'
    bad = ["b.html", "a.html#end", "https://example.org/a.png"]
    (tmp_path / "a.html").write_text(good + '<a href="{}"><a href="{}"><img src="{}">'.format(*bad))
    assert list(PAGES["broken_links"](tmp_path)) == [f"a.html: {link}" for link in bad]
