"""Game state from snapshots: each gauge's lead, its margin, and the lead in its recent change.

A lead is relative, so 20 against 10 reads much like 200 against 100. A margin has so high a floor
that it follows the plain difference instead.

The gauges of army and fights also move with animals hunted and workers made, in a game whose
adapter has to estimate them. So their columns stay at zero until some player has more than a
starting scout.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...adapters.events import MAX_GAUGES, MAX_PLAYERS, Capability, Gauge, Record
from ...kernel import inner
from ...models.model import HEAD_START
from .columns import Column, lead
from .tally import WINDOW_MS

STATE = np.dtype(
    [
        ("count", "i8"),
        ("floor", "f8", (MAX_GAUGES,)),
        ("has_trend", "u1", (MAX_GAUGES,)),
        ("needs_army", "u1", (MAX_GAUGES,)),
        ("soldiers", "i8"),  # the gauge that counts them while there is no army yet, or -1
        ("workers", "i8"),  # the gauge that counts them, or -1
        ("head_start", "f8"),
        ("snapshots", "i8"),
        ("read_ms", "i8"),
        ("reading", "f8", (MAX_PLAYERS + 1, MAX_GAUGES)),
        ("level", "f8", (2, MAX_GAUGES)),  # the mean of a side's players
        ("usual", "f8", (2, MAX_GAUGES)),  # and its moving average
    ],
    align=True,
)
WIDTH = 1 + 3 * MAX_GAUGES
_HEAD_START = Column(HEAD_START, "economy", 1, frozenset(), fitted=False)
_START_MS = 30_000  # a first snapshot that comes later does not show the start
_HEAD_START_HALF_LIFE_MS = 600_000  # the fitted inputs take over, as their bounds widen
_FAIR_FLOORS = 0.25  # 5 villagers in Age of Empires II
_MARGIN_FLOORS = 20
_LOSSES = ("losses", "workers_lost")  # older JSON Lines files put these under army and economy


def columns(gauges: Sequence[Gauge]) -> list[Column]:
    now = frozenset({Capability.SNAPSHOTS})
    past = now | {Capability.HISTORY}
    found = [_HEAD_START]
    for gauge in _scored(gauges):
        own = past if gauge.cumulative else now
        kinds = {"gauge": own} | ({"margin": own, "trend": past} if gauge.trend else {})
        group = "fights" if gauge.shows in _LOSSES else gauge.group
        found += (
            Column(
                f"{kind}_{gauge.name}",
                group,
                gauge.sign,
                needs,
                linear=gauge.sign != 0,
                spare=gauge.spare,
                firm=group == "army" or (group == "fights" and kind != "trend"),
            )
            for kind, needs in kinds.items()
        )
    return found


def _scored(gauges: Sequence[Gauge]) -> list[Gauge]:
    return [gauge for gauge in gauges if gauge.scored]


def start(own: Record, gauges: Sequence[Gauge]) -> None:
    gauges = _scored(gauges)
    own["count"] = len(gauges)
    own["floor"][: len(gauges)] = [gauge.floor for gauge in gauges]
    own["has_trend"][: len(gauges)] = [gauge.trend for gauge in gauges]
    own["needs_army"][: len(gauges)] = [
        gauge.group in ("army", "fights") and not gauge.unarmed for gauge in gauges
    ]
    places = {gauge.shows: at for at, gauge in enumerate(gauges)}
    own["soldiers"], own["workers"] = places.get("army", -1), places.get("workers", -1)


@inner
def update(state: Record, event: Record) -> None:
    own = state["gauges"]
    own["reading"][event["player"], event["item"]] = event["value"]
    if event["item"] == own["soldiers"] and event["value"] >= 2:
        own["soldiers"] = -1


@inner
def read(state: Record, row: NDArray[np.float32], game_ms: int) -> None:
    """Close a snapshot. Its columns stand until the next."""
    own, sides = state["gauges"], state["sides"]
    level, usual, elapsed = own["level"], own["usual"], game_ms - own["read_ms"]
    step = elapsed / (elapsed + WINDOW_MS) if own["snapshots"] else 1.0
    own["snapshots"], own["read_ms"] = own["snapshots"] + 1, game_ms
    column = 1
    for gauge in range(own["count"]):
        floor, trend = own["floor"][gauge], 0.0
        for side in range(2):
            total = 0.0
            for player in range(1, MAX_PLAYERS + 1):
                total += own["reading"][player, gauge] * (sides["of"][player] == side)
            mean = level[side, gauge] = total / sides["size"][side]
            usual[side, gauge] += step * (mean - usual[side, gauge])
            trend += (1 - 2 * side) * lead(mean, usual[side, gauge], floor)
        if own["soldiers"] < 0 or not own["needs_army"][gauge]:
            row[column] = lead(level[0, gauge], level[1, gauge], floor)
            if own["has_trend"][gauge]:
                row[column + 1] = lead(level[0, gauge], level[1, gauge], _MARGIN_FLOORS * floor)
                row[column + 2] = trend
        column += 1 + 2 * own["has_trend"][gauge]
    if own["snapshots"] == 1 and state["has_history"] and game_ms <= _START_MS:
        own["head_start"] = _head_start(own)
    row[0] = own["head_start"] * 0.5 ** (game_ms / _HEAD_START_HALF_LIFE_MS)


@inner
def _head_start(own: Record) -> float:
    """The log of the ratio of starting workers, without the few that a faction's bonus gives."""
    gauge = own["workers"]
    if gauge < 0:
        return 0.0
    ours, theirs = own["level"][0, gauge], own["level"][1, gauge]
    fair = _FAIR_FLOORS * own["floor"][gauge]
    unfair = max(abs(ours - theirs) - fair, 0.0)
    return math.copysign(math.log1p(unfair / (min(ours, theirs) + fair)), ours - theirs)
