"""HTML and SVG from plain calls, and the frame of every offline page.

A ``str`` is always shown as text. Only ``Markup``, which ``tag`` returns, is taken as it is.
"""

import base64
import hashlib
import os
from collections.abc import Iterable, Sequence
from functools import cache
from html import escape
from pathlib import Path
from urllib.parse import quote

from markupsafe import Markup

_PAGES = Path(__file__).parents[1] / "pages"
_MOST_COLUMNS = 4  # that fit a phone
_VOID = frozenset(("br", "img", "input", "meta"))

Content = str | int | float | None | Iterable["Content"]


def tag(name: str, classes: str = "", /, *children: Content, **attributes: object) -> Markup:
    """An element. ``aria_label`` is spelled ``aria-label``, and None leaves an attribute out."""
    spelled = f' class="{escape(classes)}"' if classes else ""
    for key, value in attributes.items():
        if value is not None:
            spelled += f' {key.replace("_", "-")}="{escape(str(value))}"'
    end = "" if name in _VOID else f"{_flat(children)}</{name}>"
    return Markup(f"<{name}{spelled}>{end}")


def _flat(content: Content) -> str:
    if isinstance(content, str):
        return content if isinstance(content, Markup) else escape(content)
    if content is None:
        return ""
    if isinstance(content, (int, float)):
        return str(content)
    return "".join([_flat(part) for part in content])


def user_text(text: str, classes: str = "") -> Markup:
    """A name, kept from reversing or covering the text around it."""
    return tag("bdi", classes, text)


def link(text: Content, path: Path, folder: Path) -> Markup:
    """A link to a file from a page in ``folder``. It holds as long as they move together."""
    relative = Path(os.path.relpath(path, folder)).as_posix()
    return tag("a", "", text, href=quote(os.fsencode(relative)))


def section(title: str, note: Content, content: Content, *, together: bool = False) -> Markup:
    """A heading and a note above the content. ``together`` keeps it all on one sheet of paper."""
    heading = tag("h2", "", title), tag("p", "muted note", note) if note else None
    return tag("section", "together" * together, heading, content)


def table(
    header: Sequence[Content],
    rows: Iterable[Sequence[Content]],
    numeric: Sequence[bool] = (),
    classes: str = "",
) -> Markup:
    """Its ``numeric`` columns are set to the right.

    On a phone, each row of a table with many columns becomes a block of labelled cells.
    """
    kinds = ["number" if flag else "" for flag in numeric] or [""] * len(header)

    wide = len(header) > _MOST_COLUMNS
    labels = [Markup(_flat(title)).striptags() if wide else None for title in header]

    def line(cells: Sequence[Content]) -> Markup:
        parts = zip(kinds, cells, labels, strict=True)
        return tag(
            "tr", "", (tag("td", kind, cell, data_label=label) for kind, cell, label in parts)
        )

    head = tag("tr", "", (tag("th", *pair) for pair in zip(kinds, header, strict=True)))
    classes = f"{classes} wide".strip() if wide else classes
    whole = tag("table", classes, tag("thead", "", head), tag("tbody", "", map(line, rows)))
    return tag("div", "scrolls", whole, tabindex=0)


def page(title: str, body: Content, styles: Sequence[str] = (), script: str = "") -> bytes:
    """A whole page, which can load nothing from the network.

    ``styles`` and ``script`` name files in ``pages/``. They are put into the page.
    """
    code = _asset(f"js/{script}") if script else ""
    allowed = f"'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"
    policy = (
        f"default-src 'none'; img-src 'self' file: data:; style-src 'unsafe-inline'; "
        f"script-src {allowed}"
    )
    head = (
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("title", "", title),
        tag("style", "", (_asset(f"css/{name}") for name in ("document.css", *styles))),
    )
    ending = tag("script", "", code, type="module") if script else None
    whole = tag("html", "", head, tag("main", "", body), ending, lang="en")
    return f"<!doctype html>{whole}\n".encode(errors="replace")


@cache
def _asset(name: str) -> Markup:
    """Without its indentation and empty lines."""
    lines = (_PAGES / name).read_text("utf-8").splitlines()
    return Markup("\n".join(line.strip() for line in lines if line))
