"""The counterparts of the initiative paper's figures that describe its data."""

from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from ....models.intervals import means
from ....models.measures import SEGMENTS
from ....models.model import Floats
from ...features.table import FeatureTable
from ...features.tally import SUBJECTS
from ...reports.document import COLOURS, GREY
from ...text import clock
from ...training.plots import band
from .games import DELTAS, Games

TIMES = range(1, SEGMENTS + 1)
SEGMENT_AXIS: Any = {"xticks": TIMES, "xlabel": "Segment"}
_VIEWS = (("Winner", 1, COLOURS[0]), ("Loser", -1, COLOURS[1]))
_RATING_GROUPS = 4
_MOST_DOTS = 2000  # more would only make a blot


def action_map(figure: Figure, table: FeatureTable, edges: list[int]) -> None:
    assert table.result and table.result.winner is not None
    sides = (table.result.winner, 1 - table.result.winner)
    origins = np.array([next(p.origin for p in table.info.players if p.side == s) for s in sides])
    (width, height), scale = table.info.map_size, table.info.clock_scale
    east, south = np.meshgrid(np.linspace(0, width, 600), np.linspace(0, height, 600))
    nearest = np.argmin([np.hypot(east - x, south - y) for x, y in origins], 0)
    spans = {
        "Before the first escalation": (0, edges[0]),
        "T2": (edges[1], edges[2]),
        "T10": (edges[-2], edges[-1]),
    }
    moments, shades = table.moments, ListedColormap(COLOURS[:2])
    for axes, (title, (start, end)) in zip(figure.subplots(1, 3), spans.items(), strict=True):
        axes.imshow(nearest, cmap=shades, alpha=0.1, extent=(0, width, height, 0))
        during = moments[(start <= moments["game_ms"]) & (moments["game_ms"] < end)]
        for side, origin, (name, _, colour) in zip(sides, origins, _VIEWS, strict=True):
            own = during[during["side"] == side]
            axes.scatter(own["x"], own["y"], 9, colour, alpha=0.5, linewidths=0)
            axes.scatter(*origin, 170, colour, marker="*", edgecolors="black", label=name, zorder=3)
        axes.set(xticks=[], yticks=[], xlim=(0, width), ylim=(height, 0))
        axes.set(title=title, xlabel=f"{clock(start, scale)} to {clock(end, scale)}")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)


def lengths(figure: Figure, games: Games) -> None:
    length, *by_rating, lead = figure.subplots(1, 2 + games.has_ratings)
    length.hist(games.end_s, 20, color=GREY)
    length.set(title="Match length", xlabel="Game seconds", ylabel="Matches")
    for axes in by_rating:
        series = {"End": games.end_s, "First escalation": games.escalation_s}
        _boxes(axes, games.ratings.mean(1), series, COLOURS[2:4])
        axes.set(title="Times by rating", xlabel="Mean rating", ylabel="Game seconds")
    winners = games.initiative.mean(1)
    bins = np.linspace(-1, 1, 15) * (np.abs(winners).max() or 1)
    for name, sign, colour in _VIEWS:
        lead.hist(sign * winners, bins, color=colour, alpha=0.55, label=name)
    lead.set(title="Initiative", xlabel="Δ', mean of the segments", ylabel="Matches")
    lead.margins(y=0.18)
    lead.legend(loc="upper center", ncols=2)


def initiative_by_rating(figure: Figure, games: Games) -> None:
    winners, gap = games.initiative.mean(1), games.ratings[:, 0] - games.ratings[:, 1]
    level, difference = figure.subplots(1, 2, sharey=True)
    _boxes(
        level, games.ratings.mean(1), {name: sign * winners for name, sign, _ in _VIEWS}, COLOURS
    )
    level.set(title="By rating", xlabel="Mean rating", ylabel="Δ', mean of the segments")
    blank = np.full_like(winners, np.nan)
    views = {"Winner": np.append(winners, blank), "Loser": np.append(blank, -winners)}
    _boxes(difference, np.append(gap, -gap), views, COLOURS)
    difference.set(title="By rating difference", xlabel="Own rating less the opponent's")


def initiative_through_time(figure: Figure, games: Games) -> None:
    axes, spread = figure.subplots(), games.initiative.std(0)
    for name, sign, colour in _VIEWS:
        values = sign * games.initiative
        band(axes, TIMES, means(values), color=colour, label=name)
        for edge in (spread, -spread):
            axes.plot(TIMES, values.mean(0) + edge, color=colour, linestyle=":", linewidth=1)
    axes.set(ylabel="Δ'", **SEGMENT_AXIS)
    axes.legend()


def correlations(figure: Figure, games: Games) -> None:
    deltas = games.deltas.mean(1)
    for axes, (x, y) in zip(figure.subplots(1, 3), combinations(range(3), 2), strict=True):
        _scatter(axes, deltas[:, x], deltas[:, y])
        axes.set(xlabel=DELTAS[x], ylabel=DELTAS[y])
    figure.axes[0].legend()


def appendix(figure: Figure, games: Games) -> None:
    *by_rating, raw = figure.subplots(1, 1 + games.has_ratings, squeeze=False)[0]
    for axes in by_rating:
        _boxes(axes, games.ratings.mean(1), {"": games.escalation_s / games.end_s}, COLOURS[3:])
        axes.set(
            title="First escalation", xlabel="Mean rating", ylabel="Share of the match before it"
        )
    subjects = games.forward[..., SUBJECTS].mean(1)
    _scatter(raw, games.deltas[..., SUBJECTS].mean(1), subjects[:, 0] - subjects[:, 1])
    raw.set(xlabel="ΔS", ylabel="Lead in forward subjects, per segment")
    raw.legend()


def _scatter(axes: Axes, across: Floats, up: Floats) -> None:
    every = -(-len(across) // _MOST_DOTS)
    for name, sign, colour in _VIEWS:
        dots = sign * across[::every], sign * up[::every]
        axes.scatter(*dots, 12, colour, alpha=0.6, linewidths=0, label=name)
    if size := np.linalg.norm(across) * np.linalg.norm(up):
        axes.set_title(f"r = {across @ up / size:.2f}")


def _boxes(axes: Axes, key: Floats, series: dict[str, Floats], colours: tuple[str, ...]) -> None:
    """Box plots in groups of about equal size, so that any game's rating scale works."""
    edges = np.nanquantile(key, np.linspace(0, 1, _RATING_GROUPS + 1))
    group = np.where(np.isfinite(key), np.searchsorted(edges[1:-1], key), -1)
    width, places = 0.7 / len(series), np.arange(_RATING_GROUPS)
    for at, (name, values) in enumerate(series.items()):
        axes.boxplot(
            [values[(group == each) & np.isfinite(values)] for each in places],
            positions=places + width * (at - (len(series) - 1) / 2),
            widths=0.85 * width,
            patch_artist=True,
            boxprops={"facecolor": colours[at], "alpha": 0.7},
            medianprops={"color": "black"},
            flierprops={"markersize": 2.5},
            label=name,
        )
    axes.set_xticks(places, [f"{edges[at]:z.0f} to\n{edges[at + 1]:z.0f}" for at in places])
    if len(series) > 1:
        axes.margins(y=0.15)
        axes.legend(loc="upper center", ncols=2, columnspacing=1)
