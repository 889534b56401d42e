"""Check the interactive figure, as it is drawn, against the package and closed forms."""

from collections.abc import Iterator

import numpy as np
from playwright.sync_api import Page
from scipy.integrate import trapezoid
from scipy.stats import norm

import corruptlabels as cl

RATES = [(0.3, 0.1), (0.0, 0.0), (0.45, 0.0), (0.05, 0.45)]
SEPARATIONS = {"roc": 3, "weak roc": 1}


def drawn(page: Page, name: str) -> np.ndarray:
    """The x and the y of a line's points."""
    points = page.locator(f"#phi-explorer [data-name='{name}']").get_attribute("points") or ""
    return np.array([point.split(",") for point in points.split()], float).T


def explorer_faults(page: Page) -> Iterator[str]:
    page.goto("/book/paper/phi.html")
    for rho_pos, rho_neg in RATES:
        page.locator("input[name=rho_pos]").fill(f"{rho_pos:g}")
        page.locator("input[name=rho_neg]").fill(f"{rho_neg:g}")
        c = cl.Corruption.from_flips(rho_pos=rho_pos, rho_neg=rho_neg, prior=0.4)

        def corrupted(value: float, c: cl.Corruption = c) -> float:
            return (1 - c.alpha - c.beta) * value + (c.alpha + c.beta) / 2

        t, curve = drawn(page, "phi")
        pairs = {
            "the curve": (curve, cl.phi(t, c)),
            "the threshold": (drawn(page, "threshold")[1, 0], cl.phi(0.5, c)),
            "the true optimum": (drawn(page, "true best")[:, 0], [0, norm.sf(1.5)]),
            "the noisy optimum": (drawn(page, "noisy best")[:, 0], [0, corrupted(norm.sf(1.5))]),
        }
        for name, separation in SEPARATIONS.items():
            fpr, tpr = drawn(page, f"noisy {name}")
            pairs[name] = trapezoid(tpr, fpr), corrupted(norm.cdf(separation / 2**0.5))
        for name, (found, expected) in pairs.items():
            if not np.allclose(found, expected, rtol=0, atol=1e-4):
                yield f"at {rho_pos}, {rho_neg} the figure has {name} at {found}, not {expected}"
    yield from control_faults(page)


def control_faults(page: Page) -> Iterator[str]:
    """The sliders have names, each panel has a key, and Back leaves them all in agreement."""
    for name in ("Faults missed", "Sound parts rejected"):
        if not page.get_by_role("slider", name=name).count():
            yield f"no slider is named {name!r}"
    if page.locator("#phi-explorer svg:not(:has(.key))").count():
        yield "a panel has no key"
    page.goto("/index.html")
    page.go_back()
    rho_pos, rho_neg = (float(each.input_value()) for each in page.get_by_role("slider").all())
    if not np.allclose(drawn(page, "phi")[1, [0, -1]], [rho_neg, 1 - rho_pos]):
        yield "after Back, the figure does not match its sliders"
