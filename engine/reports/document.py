"""Results as one offline HTML page, with its tables also as CSV and its figures as PNG."""

import csv
import io
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote

from markupsafe import Markup

from ...models.intervals import Estimate
from ..text import spreadsheet_text
from . import markup
from .folder import Folder
from .markup import Content, tag

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222")
GREY = "#98a0aa"

PLOT_STYLE: Any = {
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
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
    "svg.fonttype": "none",
    "svg.hashsalt": "initiative",  # so that the same figure gives the same bytes
    "text.parse_math": False,  # labels may hold users' text
}


class Shown(NamedTuple):
    """A cell that reads as ``text`` on the page, and is ``value`` in the CSV."""

    text: Content
    value: str | int | float | Estimate | None


# An Estimate reads as "0.600 (0.523 to 0.677)", and takes three columns of the CSV.
Cell = str | int | float | Estimate | Shown | None


class Document:
    """Add parts in reading order, then ``save``. A ``str`` is shown as text, never as markup."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._files: dict[str, bytes] = {}
        self._parts: list[Content] = [tag("h1", "", title)]

    def add(self, *parts: Content) -> None:
        """Add what ``markup.tag`` built, such as a list or an SVG chart."""
        self._parts += parts

    def section(self, heading: str) -> None:
        self.add(tag("h2", "", heading))

    def paragraph(self, *text: Content) -> None:
        self.add(tag("p", "", text))

    def attach(self, name: str, content: bytes, text: Content = None) -> Markup:
        """Add a file to go beside the page. Returns a link that reads ``text``, or its name."""
        self._files[name] = content
        return tag("a", "", text or name, href=quote(name))

    def data(self, name: str, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> Markup:
        """Attach ``name``.csv without showing it on the page. Returns a link to it."""
        return self.attach(f"{name}.csv", _as_csv(header, list(rows)))

    def table(
        self,
        name: str,
        header: Sequence[str],
        rows: Sequence[Sequence[Cell]],
        caption: Content = "",
        digits: int = 3,
        most: int | None = None,
    ) -> None:
        """Show the first ``most`` rows, with floats to ``digits``. ``name``.csv has it in full."""
        shown = shown_table(header, rows[:most], digits)
        if most and len(rows) > most:
            caption = caption, f" These are the first {most} of {len(rows):,}."
        link = tag("span", "download", "This table: ", self.data(name, header, rows))
        self.add(tag("figure", "", shown, tag("figcaption", "", caption, " ", link)))

    @contextmanager
    def figure(self, name: str, caption: str, height: float = 4.5) -> Iterator["Figure"]:
        """Draw on the figure, 10 by ``height`` inches, in the block. It becomes ``name``.png."""
        image = io.BytesIO()
        with plotting(image, "png", height) as figure:
            yield figure
        shown = tag("img", src=quote(f"{name}.png"), alt=caption)
        picture = self.attach(f"{name}.png", image.getvalue(), shown)
        self.add(tag("figure", "together", picture, tag("figcaption", "", caption)))

    def save(self, folder: Folder, matches: Iterable[str] = (), styles: Sequence[str] = ()) -> Path:
        """Write the page on those ``matches``, with further style sheets. Returns its path."""
        return folder.save(markup.page(self._title, self._parts, styles), self._files, matches)


@contextmanager
def plotting(file: io.BytesIO, kind: str, height: float) -> Iterator["Figure"]:
    """A matplotlib figure in the project's style, which is saved to ``file`` after the block."""
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(PLOT_STYLE):
        figure = Figure(figsize=(10, height), dpi=150, layout="constrained")
        yield figure
        figure.savefig(file, format=kind, metadata={"Date": None})


def shown_table(header: Sequence[str], rows: Sequence[Sequence[Cell]], digits: int = 3) -> Markup:
    """A table for the page alone, with its columns of numbers set to the right."""
    numeric = [
        not any(isinstance(_value(row[at]), str) for row in rows) for at in range(len(header))
    ]
    return markup.table(header, ([spell(cell, digits) for cell in row] for row in rows), numeric)


def spell(cell: Cell, digits: int = 3) -> Content:
    """A cell as a person reads it."""
    if isinstance(cell, Shown):
        return cell.text
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    return f"{cell:z.{digits}f}" if isinstance(cell, float | Estimate) else cell


def _value(cell: Cell) -> str | int | float | Estimate | None:
    return cell.value if isinstance(cell, Shown) else cell


def _as_csv(header: Sequence[str], rows: Sequence[Sequence[Cell]]) -> bytes:
    columns: list[list[Any]] = []
    for at, name in enumerate(header):
        values = [_value(row[at]) for row in rows]
        columns.append([name, *(v.value if isinstance(v, Estimate) else v for v in values)])
        if any(isinstance(value, Estimate) for value in values):
            for end in ("low", "high"):
                columns.append([f"{name} {end}", *(getattr(value, end, None) for value in values)])
    text = io.StringIO()
    csv.writer(text).writerows(map(_field, line) for line in zip(*columns, strict=True))
    return text.getvalue().encode(errors="replace")


def _field(value: str | float | None) -> str | float | None:
    if isinstance(value, float):
        return None if math.isnan(value) else float(value)
    return spreadsheet_text(value) if isinstance(value, str) else value
