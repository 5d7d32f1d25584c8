"""A study's results as one HTML page, with its tables also as CSV and its figures as PNG."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from ...storage import write_atomically
from ..text import spreadsheet_text

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222")
GREY = "#98a0aa"

PLOT_STYLE: Any = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "grid.color": "#e9ecef",
    "font.size": 9.5,
    "legend.frameon": False,
    "lines.linewidth": 1.8,
    "text.parse_math": False,  # labels may hold users' text
}
_PAGE_STYLE = """
body { font: 16px/1.55 system-ui, sans-serif; color: #1d232a; background: #fff;
  max-width: 62rem; margin: 2.5rem auto; padding: 0 1.25rem }
h1 { line-height: 1.2 } h2 { margin-top: 2.5rem } p { max-width: 46rem }
figure { margin: 1.5rem 0; overflow-x: auto } img { max-width: 100% }
figcaption { color: #56606b; font-size: .9rem; margin-top: .5rem } a { color: #0072b2 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: .92rem }
th, td { padding: .3rem .8rem; text-align: right; border-bottom: 1px solid #e9ecef }
th { border-bottom: 2px solid #98a0aa } tr > :first-child { text-align: left; padding-left: 0 }
"""

Cell = str | int | float | None


class Document:
    """Add parts in reading order, then ``save``. All text is shown as it is, never as markup."""

    def __init__(self, folder: Path, title: str) -> None:
        self._folder = folder
        self._title = escape(title)
        self._parts: list[str] = []

    def section(self, heading: str) -> None:
        self._parts.append(f"<h2>{escape(heading)}</h2>")

    def paragraph(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def data(self, name: str, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
        """Write ``name``.csv without showing it on the page."""
        text = io.StringIO()
        csv.writer(text).writerows(
            [spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row]
            for row in (header, *rows)
        )
        write_atomically(self._folder / f"{name}.csv", text.getvalue().encode())

    def table(
        self,
        name: str,
        header: Sequence[str],
        rows: Sequence[Sequence[Cell]],
        caption: str,
        digits: int = 3,
    ) -> None:
        """Show a table, with floats rounded to ``digits``, and write it in full to ``name``.csv."""
        self.data(name, header, rows)
        lines = [_line("th", header, digits), *(_line("td", row, digits) for row in rows)]
        link = f'<a href="{escape(name)}.csv">CSV</a>'
        self._captioned(f"<table>{''.join(lines)}</table>", f"{escape(caption)} {link}")

    @contextmanager
    def figure(self, name: str, caption: str, height: float = 4.5) -> Iterator[Figure]:
        """Draw on the figure, 10 by ``height`` inches, in the block. It becomes ``name``.png."""
        image = io.BytesIO()
        with matplotlib.rc_context(PLOT_STYLE):
            figure = Figure(figsize=(10, height), dpi=150, layout="constrained")
            yield figure
            figure.savefig(image, format="png")
        write_atomically(self._folder / f"{name}.png", image.getvalue())
        self._captioned(f'<img src="{escape(name)}.png" alt="{escape(caption)}">', escape(caption))

    def save(self) -> Path:
        """Write the page, and return its path."""
        head = (
            '<!doctype html><html lang="en"><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f"<title>{self._title}</title><style>{_PAGE_STYLE}</style><h1>{self._title}</h1>"
        )
        path = self._folder / "index.html"
        write_atomically(path, "\n".join([head, *self._parts, "</html>"]).encode(errors="replace"))
        return path

    def _captioned(self, body: str, caption: str) -> None:
        self._parts.append(f"<figure>{body}<figcaption>{caption}</figcaption></figure>")


def _line(tag: str, cells: Sequence[Cell], digits: int) -> str:
    texts = (
        "" if cell is None else f"{cell:z.{digits}f}" if isinstance(cell, float) else str(cell)
        for cell in cells
    )
    return "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts) + "</tr>"
