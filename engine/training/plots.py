"""An evaluation as a page, with its plots, CSV tables and JSON."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ...models.intervals import Estimate
from ...models.measures import SEGMENTS, SPAN_MS, Measures
from ..reports.document import GREY, Document
from ..reports.folder import Folder
from .evaluation import Evaluation
from .presentation import COIN, contenders, notes, tables

_THIN = 10  # spans with fewer matches are in the tables, but too noisy to plot


def write_evaluation(evaluation: Evaluation, folder: Folder, matches: Iterable[str]) -> Path:
    page, scored = Document("Evaluation"), contenders(evaluation)
    for note in notes(evaluation):
        page.paragraph(note)
    models = {name: measures for name, measures in scored.items() if name != COIN}
    with page.figure("accuracy", "Accuracy through time. The dashed line is a coin.") as figure:
        _accuracy(figure, models)
    with page.figure("reliability", "On the dashed diagonal, the numbers are true.") as figure:
        _reliability(figure, models)
    for table in tables(scored):
        page.section(table.title)
        page.table(table.name, table.header, table.rows)
    page.attach("evaluation.json", msgspec.json.encode(evaluation))
    return page.save(folder, matches)


def band(axes: Axes, across: Sequence[float], estimates: Sequence[Estimate], **style: Any) -> None:
    """A line with its interval shaded."""
    (line,) = axes.plot(across, [each.value for each in estimates], marker="o", ms=3.5, **style)
    low, high = [each.low for each in estimates], [each.high for each in estimates]
    axes.fill_between(across, low, high, color=line.get_color(), alpha=0.14, linewidth=0)


def accuracy_axes(axes: Axes) -> None:
    axes.axhline(0.5, color=GREY, linestyle="--", linewidth=1)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def _accuracy(figure: Figure, models: dict[str, Measures]) -> None:
    by_segment, by_time = figure.subplots(1, 2, sharey=True)
    segments = range(1, SEGMENTS + 1)
    for name, measures in models.items():
        band(by_segment, segments, measures.segment_accuracy, label=name)
        spans = [s for s in measures.by_time if s.matches >= min(_THIN, measures.matches)]
        minutes = [(span.from_ms + SPAN_MS / 2) / 60_000 for span in spans]
        band(by_time, minutes, [span.accuracy for span in spans])
    by_segment.set(title="By segment", xlabel="Tenth of the time from first escalation to the end")
    by_segment.set(xticks=segments, ylabel="The favourite went on to win")
    by_time.set(title="By game time", xlabel="Game minutes (matches still being played)")
    by_segment.legend(loc="upper left")
    accuracy_axes(by_segment)
    accuracy_axes(by_time)


def _reliability(figure: Figure, models: dict[str, Measures]) -> None:
    rates, shares = figure.subplots(1, 2)
    rates.plot((0.5, 1), (0.5, 1), color=GREY, linestyle="--", linewidth=1)
    for name, measures in models.items():
        bins = measures.calibration.bins
        stated = [each.stated for each in bins]
        band(rates, stated, [each.observed for each in bins], label=name)
        shares.plot(stated, [each.share for each in bins], marker="o", ms=3.5)
    rates.set(title="Reliability", ylabel="The favourite went on to win")
    shares.set(title="How often it is that sure", ylabel="Share of the time", ylim=(0, None))
    rates.legend(loc="upper left")
    for axes in (rates, shares):
        axes.set(xlabel="The favourite's stated probability", xlim=(0.5, 1))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1, decimals=0))
