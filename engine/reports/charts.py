"""The charts of matches and seasons, as HTML and SVG, which need no script.

Lines are drawn in an SVG that stretches to any width. Words and dots are HTML, placed in percent
over it, so they keep their size on a phone. Side 0 is always at the top.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from markupsafe import Markup
from msgspec.structs import replace
from numpy.typing import NDArray

from ...models.model import Floats
from ..match.match import Match
from ..messages import Marker, MatchCard
from ..text import clock, names_of, percentages
from .markup import Content, tag, user_text
from .samples import predictions_at

_SPAN = 1000  # the width and height of the SVG's own coordinates
_NUMERALS = np.array([str(number) for number in range(_SPAN + 1)], object)
_MOST_STEPS = 400
_TICK_MINUTES = (1, 2, 5, 10, 20, 30, 60, 120, 240)
# How much of a plot's width one letter of a milestone's label takes, on a phone and elsewhere.
_LETTER = {"narrow": 0.024, "wide": 0.012}

Ticks = Sequence[tuple[float, str]]  # labels, and how far along the axis each is, from 0 to 1


@dataclass(frozen=True)
class Curve:
    """A match's predictions at even steps of time. It is small enough to keep many."""

    card: MatchCard
    names: tuple[str, str]  # of the sides
    tones: tuple[str, str]  # their CSS classes
    step_ms: int  # on the players' clock; only the last step is shorter
    game_ms: NDArray[np.int64]  # from the start to the end
    win: Floats  # of side 0
    position: Floats
    initiative: Floats
    markers: list[Marker]

    @classmethod
    def of(cls, match: Match) -> "Curve":
        card, timeline = match.card(), match.timeline
        assert card and match.info
        start, end = match.info.start_ms, max(match.clock_ms, match.info.start_ms)
        step = math.ceil((end - start + 1) * card.clock_scale / _MOST_STEPS / 1000) * 1000
        steps = np.arange(start, end, step / card.clock_scale)
        times = np.append(np.ceil(steps).astype(np.int64), end)
        names = names_of(match.info.players)
        sides, markers = (names["s0"], names["s1"]), timeline.markers(end)
        return cls(card, sides, _tones(card), step, times, *predictions_at(match, times), markers)

    def turned(self) -> "Curve":
        """The same curve with side 1 at the top."""
        return Curve(
            replace(self.card, sides=self.card.sides[::-1]),
            (self.names[1], self.names[0]),
            (self.tones[1], self.tones[0]),
            self.step_ms,
            self.game_ms,
            1 - self.win,
            1 - self.position,
            -self.initiative,
            [replace(marker, side=1 - marker.side) for marker in self.markers],
        )

    @cached_property
    def players(self) -> dict[int, tuple[int, str]]:
        """Each player's side and name by number, side 0 first."""
        sides = enumerate(self.card.sides)
        return {p.number: (at, p.name) for at, side in sides for p in side.players}

    @property
    def swings(self) -> list[Marker]:
        return [marker for marker in self.markers if marker.kind == "swing"]

    @property
    def milestones(self) -> list[Marker]:
        return [marker for marker in self.markers if marker.kind == "milestone"]

    def name(self, side: int) -> Markup:
        return user_text(self.names[side], self.tones[side])

    def player_name(self, number: int) -> Markup:
        side, name = self.players[number]
        return user_text(name, self.tones[side])

    def key(self, signs: str, remarks: Sequence[str] = ("", "")) -> Markup:
        """Which side each of the two ``signs`` stands for."""
        entries = (
            tag("span", "", tag("b", self.tones[at], signs[at]), self.name(at), remarks[at])
            for at in range(2)
        )
        return tag("p", "key", entries)

    def clock(self, game_ms: int) -> str:
        return clock(int(game_ms), self.card.clock_scale)

    @cached_property
    def span(self) -> tuple[int, int]:
        return int(self.game_ms[0]), int(self.game_ms[-1])

    def across(self, game_ms: int) -> float:
        """How far along the time axis that is, from 0 to 1."""
        start, end = self.span
        return min(max((game_ms - start) / max(end - start, 1), 0), 1)

    @cached_property
    def places(self) -> Floats:
        """How far along the time axis each step is."""
        start, end = self.span
        return (self.game_ms - start) / max(end - start, 1)

    def peak(self, swing: Marker) -> tuple[float, float]:
        """Where a swing is drawn. Swings are found in the position, so it lies on that line."""
        height = np.interp(swing.peak_ms, self.game_ms, self.position)
        return self.across(swing.peak_ms), float(height)

    @cached_property
    def axis(self) -> Ticks:
        """Up to six round times on the players' clock."""
        start, end = (ms * self.card.clock_scale / 60_000 for ms in self.span)
        step = next((s for s in _TICK_MINUTES if end - start < 6 * s), _TICK_MINUTES[-1])
        minutes = range(math.ceil(start / step) * step, math.floor(end) + 1, step)
        times = (math.ceil(minute * 60_000 / self.card.clock_scale) for minute in minutes)
        return [(self.across(game_ms), self.clock(game_ms)) for game_ms in times]


def _tones(card: MatchCard) -> tuple[str, str]:
    """Two colours that all readers can tell apart. The redder side gets the warm one."""
    first, second = (
        int(colour[1:3] or "0", 16) - int(colour[5:7] or "0", 16)
        for colour in (side.players[0].colour for side in card.sides)
    )
    return ("warm", "cool") if first > second else ("cool", "warm")


def win_chart(curve: Curve) -> Markup:
    """The chance through the match, with a read-out that ``report.js`` moves along it."""
    names, sides = curve.names, curve.tones
    shares = _shares(curve.win)
    alone = _shares(curve.position) if curve.card.pregame else None

    def chances(classes: str, share: int) -> Iterator[Markup]:
        for name, tone, own in zip(names, sides, (share, 100 - share), strict=True):
            yield tag("span", tone, user_text(name), " ", tag("b", classes, f"{own}%"))

    time = tag("b", "time", curve.clock(curve.game_ms[-1]))
    readout = [tag("p", "readout", time, chances("chance", shares[-1]))]
    if alone is not None:
        label = tag("span", "muted", "From the match alone:")
        readout.append(tag("p", "readout alone", label, chances("chance-alone", alone[-1])))
    lines = [_halves(curve, curve.win, sides), _line(curve, curve.win, "line")]
    if curve.card.pregame:
        lines.insert(1, _line(curve, curve.position, "line position"))
    dots = (
        _placed(f"turn {sides[swing.side]}", *curve.peak(swing), number)
        for number, swing in enumerate(curve.swings, 1)
    )
    start, end = (round(ms * curve.card.clock_scale) for ms in curve.span)
    plot = _plot(
        curve.axis,
        lines,
        ("100%", "50%", "100%"),
        [*dots, tag("span", "cursor", hidden="")],
        data_times=f"{start} {end} {curve.step_ms}",  # on the players' clock
        data_shares=_spelled(shares),
        data_alone=None if alone is None else _spelled(alone),
    )
    above, below = (_milestones(curve, side, tone) for side, tone in enumerate(sides))
    return _two_sided(curve, "win", "favoured", (above, plot, below), readout)


def _shares(win: Floats) -> NDArray[np.int64]:
    return np.array([percentages(chance)[0] for chance in win.tolist()])


def initiative_chart(curve: Curve) -> Markup:
    sides = curve.tones
    areas = _halves(curve, (1 + curve.initiative) / 2, sides)
    plot = _plot(curve.axis, [areas], ("100", "0", "100"), [])
    return _two_sided(curve, "initiative", "attacks", plot)


def pair_chart(curve: Curve, by_side: Floats) -> Markup:
    """A count of each side at the curve's times. The second line is dashed."""
    most = max(float(np.nanmax(by_side, initial=0)), 2)
    unit = 2 * 10 ** math.floor(math.log10(most / 2))
    top = math.ceil(most / unit) * unit
    lines = [
        _line(curve, values / top, f"line count {tone}{' second' * side}")
        for side, (values, tone) in enumerate(zip(by_side, curve.tones, strict=True))
    ]
    labels = [f"{n / 1000:g}k" if top >= 2000 and n else str(n) for n in (top, top // 2, 0)]
    return tag("div", "chart pair", _plot(curve.axis, lines, labels, []), _axis(curve.axis))


def lead_chart(curve: Curve, ahead: Floats) -> Markup:
    """Which side is ahead at the curve's times, with no figure."""
    areas = _halves(curve, np.nan_to_num(0.7 - 0.4 * ahead, nan=0.5), curve.tones)
    plot = _plot(curve.axis, [areas], (), [])
    return _two_sided(curve, "lead", "had more", plot)


def chance_chart(
    description: str,
    lines: Mapping[str, Floats],
    ticks: Ticks,
    band: tuple[Floats, Floats] | None = None,
) -> Markup:
    """One or two named ``lines`` of evenly spaced values from 0 to 1, as a figure."""
    length = len(next(iter(lines.values())))
    picks = np.unique(np.linspace(0, length - 1, _MOST_STEPS).round().astype(int))
    across = picks / max(length - 1, 1)
    shapes = []
    if band:
        low, high = (edge[picks].clip(0, 1) for edge in band)
        outline = _points(np.append(across, across[::-1]), np.append(low, high[::-1]))
        shapes.append(tag("polygon", "area", points=outline))
    key = []
    for style, (name, values) in zip(("first", "second"), lines.items(), strict=False):
        shapes.append(tag("polyline", f"line {style}", points=_points(across, values[picks])))
        key.append(tag("span", f"key {style}", name))
    plot = _plot(ticks, shapes, ("100%", "75%", "50%", "25%", "0%"), [])
    chart = tag("div", "chart chance", plot, _axis(ticks), role="img", aria_label=description)
    return tag("figure", "together", chart, tag("figcaption", "", key, description))


def _plot(
    ticks: Ticks, lines: list[Markup], scale: Sequence[str], over: Content, **attributes: object
) -> Markup:
    """The frame of a chart. ``scale`` labels evenly spaced levels, from the top down."""
    count = len(scale) or 3
    levels = [at / (count - 1) for at in range(count)]
    upright = "".join(f"M{x * _SPAN:.0f} 0v{_SPAN}" for x, _ in ticks)
    level = "".join(f"M0 {y * _SPAN:.0f}h{_SPAN}" for y in levels)
    picture = tag(
        "svg",
        "",
        tag("path", "grid", d=upright + level),
        lines,
        viewBox=f"0 0 {_SPAN} {_SPAN}",
        preserveAspectRatio="none",
        aria_hidden="true",
    )
    labels = (_placed("scale", 0, 1 - y, text) for y, text in zip(levels, scale, strict=False))
    return tag("div", "plot", picture, labels, over, **attributes)


def _points(across: Floats, heights: Floats) -> str:
    """The corners of a line. Inside a level stretch there are none."""
    known = np.isfinite(heights)
    points = np.rint(_SPAN * np.array([across[known], 1 - heights[known]])).astype(np.int64)
    y, is_corner = points[1], np.ones(points.shape[1], bool)
    is_corner[1:-1] = (y[1:-1] != y[:-2]) | (y[1:-1] != y[2:])
    return _spelled(points.T[is_corner].ravel())


def _spelled(numbers: NDArray[np.int64]) -> str:
    """Numbers up to ``_SPAN``. Looking them up is several times faster than ``str``."""
    return " ".join(_NUMERALS.take(numbers, mode="clip").tolist())


def _line(curve: Curve, heights: Floats, classes: str) -> Markup:
    return tag("polyline", classes, points=_points(curve.places, heights))


def _halves(curve: Curve, heights: Floats, sides: tuple[str, str]) -> Markup:
    """The areas between a line and the middle, in the colour of the side that leads."""
    ends = f" {_SPAN} {_SPAN // 2} 0 {_SPAN // 2}"
    return Markup().join(
        tag("polygon", f"area {tone}", points=_points(curve.places, bound(heights, 0.5)) + ends)
        for tone, bound in zip(sides, (np.maximum, np.minimum), strict=True)
    )


def _placed(classes: str, x: float, y: float, content: Content) -> Markup:
    return tag("span", classes, content, style=f"left:{x:.1%};top:{1 - y:.1%}")


def _two_sided(curve: Curve, kind: str, verb: str, plot: Content, above: Content = None) -> Markup:
    """A chart with a half for each side. Their names stand outside it, and cover nothing."""
    top, bottom = (
        tag("div", f"half {tone}", f"{arrow} ", user_text(name), f" {verb}")
        for name, tone, arrow in zip(curve.names, curve.tones, "▲▼", strict=True)
    )
    return tag("div", f"chart {kind}", above, top, plot, _axis(curve.axis), bottom)


def _axis(ticks: Ticks) -> Markup:
    return tag("div", "axis", (_label(x, text) for x, text in ticks))


def _label(x: float, text: str, style: str = "") -> Markup:
    """Text that slides by its own share of the width, so it never leaves the plot."""
    return tag("span", "", text, style=f"--x:{x:.1%}{style}")


def _milestones(curve: Curve, side: int, tone: str) -> Markup:
    """A side's milestones, each in the first row in which it covers no other."""
    own = [marker for marker in curve.milestones if marker.side == side]
    ends: dict[str, list[float]] = {width: [] for width in _LETTER}
    labels = []
    for marker in own:
        x, style = curve.across(marker.game_ms), ""
        for width, rows in ends.items():
            size = _LETTER[width] * len(marker.label)
            left = x * (1 - size)
            row = next((at for at, end in enumerate(rows) if end <= left), len(rows))
            if row == len(rows):
                rows.append(0)
            rows[row] = left + size
            style += f";--{width}:{row}"
        labels += [_label(x, marker.label, style), tag("i", style=f"--x:{x:.1%}")]
    heights = ";".join(f"--{width}:{len(rows)}" for width, rows in ends.items())
    return tag("div", f"milestones {tone} {('top', 'bottom')[side]}", labels, style=heights)
