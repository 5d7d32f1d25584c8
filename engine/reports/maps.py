"""Where each side acted, as SVG maps turned as the game shows them."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike, NDArray

from ..match.match import Match
from .charts import Curve
from .markup import Content, tag

Point = tuple[float, float]

_PERIODS = 4
_MOST_POINTS = 300  # of one side in one period
_SPAN = 200  # the longer side of the map, in the SVG's whole-number coordinates


def period_maps(match: Match, curve: Curve) -> Iterator[Markup]:
    """A map for each quarter of the match. A match that records no places has none."""
    card, timeline = curve.card, match.timeline
    records = timeline.records
    placed = np.isfinite(records["x"] + records["y"])
    if not (placed.any() and min(card.map_size) > 0):
        return
    edges = np.linspace(curve.game_ms[0], curve.game_ms[-1], _PERIODS + 1).astype(int).tolist()
    origins, ground, starts = None, [], []
    for since, until in pairwise(edges):
        if (latest := timeline.origins(until)) != origins:
            origins = latest
            ground, starts = _ground(curve, origins), _starts(curve, origins)
        during = slice(timeline.count_until(since), timeline.count_until(until))
        actions = []
        for side in range(2):
            (own,) = np.nonzero(placed[during] & (records["side"][during] == side))
            shown = records[during][own[:: len(own) // _MOST_POINTS + 1]]
            actions.append(_dots(curve, "actions", side, np.transpose([shown["x"], shown["y"]])))
        period = f"{curve.clock(since)} to {curve.clock(until)}"
        picture = _map(curve, (ground, actions, starts), period)
        yield tag("figure", "", picture, tag("figcaption", "", period))


def _drawn(curve: Curve, spots: ArrayLike) -> NDArray[np.int32]:
    """Spots in the SVG's coordinates, which are measured from the middle of the map."""
    size = curve.card.map_size
    from_middle = np.reshape(spots, (-1, 2)) - np.divide(size, 2)
    return np.rint(from_middle * (_SPAN / max(size))).astype(np.int32, order="C")


def _dots(curve: Curve, part: str, side: int, spots: ArrayLike) -> Markup:
    """Strokes of almost no length, which the style sheet turns into dots."""
    classes = f"{part} {curve.tones[side]} {('round', 'square')[side]}"
    pairs = _drawn(curve, spots).view(np.int64)  # each as one number, which is quick to compare
    distinct = np.unique(pairs).view(np.int32).tolist()
    return tag("path", classes, d="M%d %dh.1" * (len(distinct) // 2) % tuple(distinct))


def _polygon(curve: Curve, classes: str, corners: list[Point]) -> Markup:
    points = " ".join(f"{x} {y}" for x, y in _drawn(curve, corners).tolist())
    return tag("polygon", classes, points=points)


def _ground(curve: Curve, origins: list[list[Point]]) -> list[Markup]:
    width, height = curve.card.map_size
    bounds = [(0.0, 0.0), (width, 0.0), (width, height), (0.0, height)]
    areas = [("ground", bounds)]
    for tone, own in zip(curve.tones, origins, strict=True) if all(origins) else ():
        everyone = [*origins[0], *origins[1]]
        areas += [(f"territory {tone}", _territory(origin, everyone, bounds)) for origin in own]
    return [_polygon(curve, classes, area) for classes, area in areas]


def _starts(curve: Curve, origins: list[list[Point]]) -> list[Markup]:
    return [
        _dots(curve, part, side, origins[side]) for side in range(2) for part in ("rim", "origin")
    ]


def _map(curve: Curve, parts: Content, period: str) -> Markup:
    card = curve.card
    (width, height), zoom = card.map_size, _SPAN / max(card.map_size)
    turn = math.radians(card.map_rotation)
    cos, sin = abs(math.cos(turn)), abs(math.sin(turn))
    half = round(0.52 * zoom * max(width * cos + height * sin, width * sin + height * cos))
    return tag(
        "svg",
        "map",
        tag("g", "", parts, transform=f"rotate({card.map_rotation:g})"),
        viewBox=f"{-half} {-half} {2 * half} {2 * half}",
        role="img",
        aria_label=f"Where both sides acted from {period}",
    )


def _territory(origin: Point, origins: list[Point], polygon: list[Point]) -> list[Point]:
    """The part of ``polygon`` that is at least as near to ``origin`` as to any other."""
    for other in origins:
        corners, polygon = polygon, []
        for start, end in pairwise(corners + corners[:1]):
            a, b = (math.dist(c, other) ** 2 - math.dist(c, origin) ** 2 for c in (start, end))
            if a >= 0:
                polygon.append(start)
            if a * b < 0:
                part = a / (a - b)
                polygon.append(
                    (start[0] + (end[0] - start[0]) * part, start[1] + (end[1] - start[1]) * part)
                )
    return polygon
