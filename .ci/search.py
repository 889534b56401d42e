"""Better entries for Quarto's search, which ranks titles and headings far above text."""

import json
import posixpath
from collections.abc import Iterator
from pathlib import Path

from bs4 import BeautifulSoup, Tag

API, NOTATION = "reference/api.html", "reference/notation.html"
Entry = dict[str, object]


def read_page(path: Path) -> BeautifulSoup:
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


def entry(href: str, title: str, section: str, text: str) -> Entry:
    found = {"href": href, "title": title, "section": section, "text": " ".join(text.split())}
    return found | {"objectID": f"{href} {section}", "crumbs": []}


def api_sections(site: Path) -> list[Tag]:
    """One for each public name and method."""
    return read_page(site / API).select("main section.level3, main section.level4")


def api_entries(site: Path) -> Iterator[Entry]:
    for section in api_sections(site):
        name, parts = str(section["id"]), section.select(":scope > :is(p, ul)")
        yield entry(f"{API}#{name}", "API", name, " ".join(part.get_text() for part in parts))


def synonym_entries(site: Path) -> Iterator[Entry]:
    """The table of other names sends each of them to the page that it links to."""
    for row in read_page(site / NOTATION).select("#other-names tbody tr"):
        names = row.select("td")[0].get_text()
        (link,) = row.select("td:last-child a")
        href = posixpath.normpath(posixpath.join(posixpath.dirname(NOTATION), str(link["href"])))
        for name in names.split(", "):
            yield entry(href, link.get_text(), name, f"Start here for {name}.")


def rewrite_index(site: Path) -> None:
    index = site / "search.json"
    pages = [each for each in json.loads(index.read_text("utf-8")) if API not in each["href"]]
    index.write_text(json.dumps([*synonym_entries(site), *api_entries(site), *pages]), "utf-8")
