"""Read the built site in Chromium, as on a phone and on a laptop: python .ci/browser.py SITE."""

import re
import shutil
import sys
from collections.abc import Iterator
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

from explorer import explorer_faults
from playwright.sync_api import Page, sync_playwright
from search import API

WIDTHS = 390, 1280
HEIGHT = 800
FIRST_HITS = 3
# What a search must find first.
SEARCHES = {
    "rank models": "guides/leaderboard.html",
    "models rank": "guides/leaderboard.html",
    "find label errors": f"{API}#find_label_errors",
    "positive unlabeled": "guides/positive_unlabelled.html",
    "cl.plan_audit": f"{API}#plan_audit",
    "p_wrong": f"{API}#find_label_errors",
    "LLM judge": "guides/judge.html",
    "mislabeled": "guides/noisy_labels.html",
    "PyTorch": "guides/neural_networks.html",
}
# What a search must find among its first hits.
BROAD_SEARCHES = {
    "prevalence": "book/truth/prevalence.html",
    "class prior": "book/paper/identification.html",
    "confidence interval": "book/rates/intervals.html",
    "label noise": "guides/noisy_labels.html",
    "ground truth": "guides/rule_labels.html",
    "odds ratio": "guides/odds_ratios.html",
}

# Each is a script that lists what is wrong on the open page. A diagram in text may scroll.
FAULTS = {
    "the page is too wide": "[document.documentElement].filter(spills).map(e => e.scrollWidth)",
    "a formula is cut off": "all('.katex-display').filter(spills).map(start)",
    "a formula is not set": "all('.katex-error, .math:not(:has(.katex))').map(start)",
    "code scrolls sideways": "all('div.sourceCode, pre:not(.text)').filter(spills).map(start)",
    "a figure has no alt text": "all('img').filter(e => !e.alt).map(e => e.src)",
    "a table is cut off": "all('table').filter(overhangs).map(start)",
    "a table scrolls unannounced": "all('.table-frame:not(.scrolls)').filter(spills).map(start)",
    "a formula in a table is cut": "all('table .katex').filter(sticksOut).map(start)",
    "a figure cannot be enlarged": "all('img').filter(e => e.parentNode.href != e.src).map(start)",
    "a directive shows": "all('pre').filter(e => /^#\\|/m.test(e.innerText)).map(start)",
    "code has prompts": "all('pre.python').filter(e => /^>>> /m.test(e.innerText)).map(start)",
}
HELPERS = """
    const all = selector => [...document.querySelector('main').querySelectorAll(selector)];
    const spills = e => e.scrollWidth > e.clientWidth + 1;
    const scrolls = e => e && (getComputedStyle(e).overflowX == 'auto' || scrolls(e.parentElement));
    const overhangs = e => e.getBoundingClientRect().right > innerWidth && !scrolls(e);
    const sticksOut = e => e.getBoundingClientRect().right > innerWidth;
    const start = e => e.textContent.slice(0, 60);
"""


def layout_faults(page: Page) -> Iterator[str]:
    page.evaluate("document.querySelectorAll('details').forEach(e => e.open = true)")
    page.evaluate("document.fonts.ready")
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": HEIGHT})
        page.evaluate("new Promise(requestAnimationFrame)")  # by which the tables have been fitted
        for fault, script in FAULTS.items():
            for where in page.evaluate(f"() => {{ {HELPERS} return {script} }}"):
                yield f"at {width} px {fault}: {where}"


def reader_faults(page: Page, name: str) -> Iterator[str]:
    """A chapter or guide with code shows its imports, folds its answers and offers its notebook."""
    if not name.startswith(("book/", "guides/")) or not page.locator("pre.python").count():
        return
    if not page.locator("pre.python", has_text="import ").count():
        yield "the imports are missing"
    answers = page.locator("details", has=page.get_by_text("Answer", exact=True))
    if name.startswith("book/paper/") and answers.locator("pre.python").count() < 2:
        yield "there are not two folded answers with code"
    if not page.get_by_text("Download this notebook").count():
        yield "there is no download"
    elif not page.request.get(page.locator(".download a").evaluate("e => e.href")).ok:
        yield "the download fails"


def guide_faults(page: Page, name: str) -> Iterator[str]:
    if name.startswith("guides/"):
        used = re.findall(r"\bcl\.\w", "\n".join(page.locator("pre.python").all_text_contents()))
        if len(used) != page.locator("pre.python a.api", has_text="cl.").count():
            yield "a public name in the code has no link"
        if "cl." not in "".join(page.locator("div.sourceCode:not(details *)").all_text_contents()):
            yield "no call is in view"


def navigation_faults(page: Page) -> Iterator[str]:
    """At the foot of a long page, the search and the menu are still at hand."""
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": HEIGHT})
        page.goto("/book/truth/simultaneous.html")
        page.evaluate("scrollTo(0, document.body.scrollHeight)")
        page.wait_for_function("scrollY > 1000")
        page.wait_for_timeout(500)  # for a header that slides away to do so
        box = page.locator("pagefind-modal-trigger").bounding_box()
        if box is None or not 0 <= box["y"] < HEIGHT:
            yield f"at {width} px the search is out of reach"
        if (menu := page.locator(".quarto-btn-toggle")).is_visible():
            menu.click()
        link = page.locator("#quarto-sidebar a", has_text="LLM as a judge")
        link.hover()  # which waits for the menu to open
        if menu.is_visible():
            before = page.evaluate("scrollY")
            for _ in range(5):
                page.mouse.wheel(0, -2000)
                page.wait_for_timeout(100)
            if page.evaluate("scrollY") != before:
                yield f"at {width} px the page scrolls behind the menu"
        edges = "all => Math.max(...all.map(e => e.getBoundingClientRect().right))"
        if page.locator("#quarto-sidebar .menu-text").evaluate_all(edges) > width:
            yield f"at {width} px the menu is cut off"
        link.click()
        page.wait_for_url("**/guides/judge.html")
    if page.locator("#quarto-sidebar a[href*=internals]").count():
        yield "the internals are in the menu"


def api_faults(page: Page) -> Iterator[str]:
    for section in page.locator("section.level3, section.level4").all():
        if not section.locator(":scope > p > strong", has_text="Examples").count():
            yield f"{section.get_attribute('id')} has no example"
        if not section.locator("a[href*='/book/']").count():
            yield f"{section.get_attribute('id')} has no link to a chapter"
    if page.locator("#index li a").count() != page.locator("section.level3").count():
        yield "the index of the API page does not list every name"


def first_hits(page: Page, query: str, root: str = "") -> list[str]:
    """Search as a reader does, from a page that is deep in the site."""
    page.goto(f"{root}/guides/dask.html")
    page.locator("pagefind-modal-trigger button").click()
    page.locator("pagefind-modal input").fill(query)
    links = page.locator("pagefind-results .pf-result-link")
    links.first.wait_for()
    page.wait_for_load_state("networkidle")
    return links.evaluate_all("all => all.map(e => e.pathname.slice(1) + e.hash)")[:FIRST_HITS]


def search_faults(page: Page, names: list[str]) -> Iterator[str]:
    own_entries = {f"cl.{name}": f"{API}#{name}" for name in names}
    for searches, places in ((SEARCHES, 1), (BROAD_SEARCHES | own_entries, FIRST_HITS)):
        for query, wanted in searches.items():
            if wanted not in (hits := first_hits(page, query))[:places]:
                yield f"a search for {query!r} gives {hits}, and not {wanted}"


def site_faults(page: Page, site: Path) -> Iterator[str]:
    for name in sorted(path.relative_to(site).as_posix() for path in site.rglob("*.html")):
        page.goto(f"/{name}")
        faults = [*reader_faults(page, name), *guide_faults(page, name), *layout_faults(page)]
        yield from (f"{name}: {fault}" for fault in faults)
    yield from explorer_faults(page)
    yield from navigation_faults(page)
    page.goto("/preface.html")
    archive = page.locator("main a[href$='.tar.gz']").evaluate("e => e.href")
    if not page.request.get(archive).ok:
        yield "the source archive cannot be downloaded"
    page.goto("/guides/judge.html")
    if not page.locator("main p a[href$='api.html#audit_size']").count():
        yield "names in the prose do not link to the API"
    page.goto("/reference/api.html")
    yield from api_faults(page)
    names = page.locator("section.level3").evaluate_all("all => all.map(e => e.id)")
    yield from search_faults(page, names)


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def serve(folder: Path) -> str:
    """Serve a folder to this machine alone, and give its address."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder))
    Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def subfolder_faults(page: Page, site: Path) -> Iterator[str]:
    """GitHub Pages serves the site from a subfolder, which the search must allow for."""
    site = site.resolve()
    hits = first_hits(page, "PyTorch", f"{serve(site.parent)}/{site.name}")
    if not hits[0].startswith(f"{site.name}/guides/"):
        yield f"from a subfolder, the search leads to {hits[0]}"


def main(site: Path) -> None:
    chromium = shutil.which("chromium") or sys.exit("This needs chromium on the PATH.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(base_url=serve(site))
        faults = list(site_faults(page, site))
        faults += subfolder_faults(page, site)
    if faults:
        sys.exit("\n".join(faults))
    print("The site reads well in Chromium.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
