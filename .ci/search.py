"""The site's search, which is Pagefind's: what it reads, and the box in which readers type."""

import asyncio
from collections.abc import Iterator
from pathlib import Path

from bs4 import BeautifulSoup, Tag
from pagefind.index import IndexConfig, PagefindIndex

API = "reference/api.html"
UNSEARCHED = [".cell", "pre", ".math", ".download", "nav"]
API_SIGNPOSTS = ':-soup-contains("In the book:"), :has(> strong:first-child)'  # in every entry
# Pagefind gives plain text the weight 1, and a page's title 7.
SUMMARY_WEIGHT = "7"


def read_page(path: Path) -> BeautifulSoup:
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


def api_sections(site: Path) -> list[Tag]:
    """One for each public name and method."""
    return read_page(site / API).select("main section.level3, main section.level4")


def add_search_box(page: BeautifulSoup, root: str) -> None:
    """Put the search in the header of a page, from which `root` leads to the top of the site."""
    (head,), (body,), (header,) = map(page.select, ("head", "body", ".navbar-container"))
    files = f"{root}/pagefind/pagefind-component-ui"
    head.append(page.new_tag("link", href=f"{files}.css", rel="stylesheet"))
    # A plain script, unlike a module, finds the index beside it when the site is in a subfolder.
    head.append(page.new_tag("script", src=f"{files}.js", defer=""))
    box = page.new_tag("div", attrs={"class": "search-box"})
    box.append(page.new_tag("pagefind-modal-trigger", attrs={"hide-shortcut": ""}))
    header.append(box)
    body.append(page.new_tag("pagefind-modal"))


def searched_pages(site: Path) -> Iterator[tuple[str, Tag]]:
    """Each page's address and content, apart from the internals and the API."""
    for path in sorted(site.rglob("*.html")):
        name = path.relative_to(site).as_posix()
        if name != API and not name.startswith("internals/"):
            (main,) = read_page(path).select("main")
            for summary in main.select("#title-block-header .description"):
                summary["data-pagefind-weight"] = SUMMARY_WEIGHT
            yield name, main


def searched_entries(site: Path) -> Iterator[tuple[str, str]]:
    """Each entry of the API page as a page of its own, under its name with and without `cl.`."""
    for section in api_sections(site):
        name = str(section["id"])
        called = f"<h2>cl.{name}</h2>" if "level3" in section["class"] else ""
        text = "".join(map(str, section.select(f":scope > :is(p, ul):not({API_SIGNPOSTS})")))
        yield f"{API}#{name}", f"<h1>{name}</h1>{called}{text}"


async def index_site(site: Path) -> None:
    config = IndexConfig(exclude_selectors=UNSEARCHED, output_path=str(site / "pagefind"))
    async with PagefindIndex(config=config) as index:
        for url, content in [*searched_pages(site), *searched_entries(site)]:
            html = f'<html lang="en"><body>{content}</body></html>'
            await index.add_html_file(content=html, url=url)


def write_index(site: Path) -> None:
    asyncio.run(index_site(site))
