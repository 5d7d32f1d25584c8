"""Real Chromium, driven by Playwright."""

import contextlib
import shutil

from playwright.sync_api import sync_playwright

from initiative.engine import text

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")

HOSTILE_NAMES = (
    "<img src=x onerror=alert(1)>",
    "</script><script>alert(1)</script>",
    "W" * 150,
    "風林火山の武田信玄と上杉謙信の川中島",
    "\u202egnp.exe ${x} $data",
    "constructor",
    "Z" + "\u0336\u0321\u035b" * 30,
    "x",
)


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


def percentages(win):
    """What the pages show for a prediction's ``win``."""
    return [str(percent) for percent in text.percentages(win[0])]


def cut(page):
    """The texts that end in an ellipsis."""
    return page.evaluate(
        """() => [...document.querySelectorAll(".clipped, .wrapped")]
          .filter((node) => node.matches(".clipped")
            ? node.scrollWidth > node.clientWidth
            : node.scrollHeight > node.clientHeight + 2)
          .map((node) => node.textContent)"""
    )


def spills(page, selector):
    """The elements that reach out of the sides of the one named, scrolling areas apart."""
    return page.locator(selector).evaluate(
        """(outer) => {
          const { left, right } = outer.getBoundingClientRect();
          return [...outer.querySelectorAll(":not(.track *, .screen *, .scrolls *, svg *)")]
            .filter((node) => {
              const box = node.getBoundingClientRect();
              return box.width && (box.left < left - 1 || box.right > right + 1);
            })
            .map((node) => node.outerHTML.slice(0, 80));
        }"""
    )
