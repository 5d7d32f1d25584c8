"""Game state from snapshots: each gauge's lead, its margin, and the lead in its recent change.

A lead is relative, so 20 against 10 reads much like 200 against 100. A margin has so high a floor
that it follows the plain difference instead.

The gauges of army and fights also move with animals hunted and workers made, in a game whose
adapter has to estimate them. So their columns stay at zero until some player has more than a
starting scout.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...adapters.events import MAX_GAUGES, MAX_PLAYERS, Capability, Gauge, Record
from ...kernel import inner
from .columns import Column, lead
from .tally import WINDOW_MS

STATE = np.dtype(
    [
        ("count", "i8"),
        ("floor", "f8", (MAX_GAUGES,)),
        ("has_trend", "u1", (MAX_GAUGES,)),
        ("needs_army", "u1", (MAX_GAUGES,)),
        ("soldiers", "i8"),  # the gauge that counts them while there is no army yet, or -1
        ("snapshots", "i8"),
        ("read_ms", "i8"),
        ("reading", "f8", (MAX_PLAYERS + 1, MAX_GAUGES)),
        ("level", "f8", (2, MAX_GAUGES)),  # the mean of a side's players
        ("usual", "f8", (2, MAX_GAUGES)),  # and its moving average
    ],
    align=True,
)
WIDTH = 3 * MAX_GAUGES
_MARGIN_FLOORS = 20
_LOSSES = ("losses", "workers_lost")  # older JSON Lines files put these under army and economy


def columns(gauges: Sequence[Gauge]) -> list[Column]:
    now, past = (
        frozenset({Capability.SNAPSHOTS}),
        frozenset({Capability.SNAPSHOTS, Capability.HISTORY}),
    )
    found = []
    for gauge in _scored(gauges):
        own = past if gauge.cumulative else now
        kinds = {"gauge": own} | ({"margin": own, "trend": past} if gauge.trend else {})
        found += (
            Column(
                f"{kind}_{gauge.name}",
                "fights" if gauge.shows in _LOSSES else gauge.group,
                gauge.sign,
                needs,
                linear=gauge.sign != 0,
                spare=gauge.spare,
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
    own["soldiers"] = next((at for at, gauge in enumerate(gauges) if gauge.shows == "army"), -1)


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
    column = 0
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
