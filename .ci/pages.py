"""Finish the pages that Quarto has rendered: python .ci/pages.py NOTEBOOKS SITE."""

import os
import re
import sys
from pathlib import Path

from bs4 import BeautifulSoup, Tag
from downloads import for_readers, write_download
from links import broken_links
from search import API, add_search_box, api_sections, write_index

# What the variables in our examples stand for, as the start of an anchor on the API page.
OWNERS = {"cl": "", "clf": "CorruptedLabelClassifier.", "plan": "AuditPlan."}


def without_widget_scripts(html: str) -> str:
    """Quarto loads jQuery and RequireJS from the network for widgets, and we have none."""
    return re.sub(
        r"<script[^>]*(/npm/(jquery|requirejs)@[^>]*>|>define\('jquery'[^<]*)</script>", "", html
    )


def link_names(page: BeautifulSoup, names: set[str], api: str) -> None:
    """Link each public name in the prose, bare or in a call, to its entry on the page `api`."""
    anchors = {name.removeprefix("datasets."): name for name in names} | {k: k for k in names}
    for code in page.select("main :is(p, li, td) > code, main :is(strong, em) > code"):
        name = re.match(r"(?:\w+ ?= ?)?(?:cl\.)?([\w.]+)(?:\(|$)", code.get_text())
        if name and name[1] in anchors and not code.find_parent("a"):
            code.wrap(page.new_tag("a", href=f"{api}#{anchors[name[1]]}"))


def link_code(page: BeautifulSoup, names: set[str], api: str) -> None:
    """Link each `cl.name` in the code, and each method of a variable with a customary name."""
    for text in [
        k for block in page.select("main pre.python") for k in block.find_all(string=True)
    ]:
        pieces: list[Tag | str] = []
        for k, piece in enumerate(
            re.split(rf"\b((?:{'|'.join(OWNERS)})\.(?:datasets\.)?\w+)", text)
        ):
            variable, _, rest = piece.partition(".")
            if k % 2 and (name := OWNERS[variable] + rest) in names:
                attributes = {"href": f"{api}#{name}", "class": "api"}
                pieces.append(page.new_tag("a", attrs=attributes, string=piece))
            else:
                pieces.append(piece)
        if len(pieces) > 1:
            text.replace_with(*pieces)


def add_explorer(page: BeautifulSoup) -> None:
    if place := page.find(id="phi-explorer"):
        place.insert_after(page.new_tag("script", src="explorer.js"))


def link_figures(page: BeautifulSoup) -> None:
    """Link each figure to its own file, which a phone can then enlarge."""
    for image in page.select("main img:not(a img)"):
        image.wrap(page.new_tag("a", href=image["src"], title="Open this figure at full size"))


def frame_tables(page: BeautifulSoup, root: str) -> None:
    """Give each table a frame to scroll in, and the script that fits it to a narrow page."""
    for table in page.select("main table"):
        table.wrap(page.new_tag("div", attrs={"class": "table-frame"}))
    page.select("body")[0].append(page.new_tag("script", src=f"{root}/tables.js"))


def page_of(download: Path) -> Path:
    """nbdev leaves a chapter's number out of the name of its page."""
    return download.with_name(re.sub(r"^\d+_", "", download.stem) + ".html")


def offer(page: BeautifulSoup, download: Path) -> None:
    link = page.new_tag("a", href=download.name, download="")
    link.string = "Download this notebook" + (" and its data" if download.suffix == ".zip" else "")
    (title,) = page.select("#title-block-header")
    title.append(link)
    link.wrap(page.new_tag("p", attrs={"class": "download"}))


def main(notebooks: Path, site: Path) -> None:
    downloads = [write_download(source, notebooks, site) for source in for_readers(notebooks)]
    offered = {page_of(download): download for download in downloads}
    names = {str(section["id"]) for section in api_sections(site)}
    for path in site.rglob("*.html"):
        page = BeautifulSoup(without_widget_scripts(path.read_text("utf-8")), "html.parser")
        root, api = (os.path.relpath(place, path.parent) for place in (site, site / API))
        link_names(page, names, api)
        link_code(page, names, api)
        add_explorer(page)
        add_search_box(page, root)
        link_figures(page)
        frame_tables(page, root)
        if path in offered:
            offer(page, offered[path])
        path.write_text(str(page), "utf-8")
    write_index(site)
    if broken := list(broken_links(site)):
        sys.exit("Broken links:\n" + "\n".join(broken))
    print(f"The site is in {site}/, and its links are sound.")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
