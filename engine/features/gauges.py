"""Game state from snapshots: each gauge's lead, and the lead in how it has changed lately."""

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
        ("snapshots", "i8"),
        ("read_ms", "i8"),
        ("reading", "f8", (MAX_PLAYERS + 1, MAX_GAUGES)),
        ("level", "f8", (2, MAX_GAUGES)),  # the mean of a side's players
        ("usual", "f8", (2, MAX_GAUGES)),  # and its moving average
    ],
    align=True,
)
WIDTH = 2 * MAX_GAUGES


def columns(gauges: Sequence[Gauge]) -> list[Column]:
    now, past = (
        frozenset({Capability.SNAPSHOTS}),
        frozenset({Capability.SNAPSHOTS, Capability.HISTORY}),
    )
    found = []
    for gauge in gauges:
        found.append(
            Column(
                f"gauge_{gauge.name}", gauge.group, gauge.sign, past if gauge.cumulative else now
            )
        )
        if gauge.trend:
            found.append(Column(f"trend_{gauge.name}", gauge.group, gauge.sign, past))
    return found


def start(own: Record, gauges: Sequence[Gauge]) -> None:
    own["count"] = len(gauges)
    own["floor"][: len(gauges)] = [gauge.floor for gauge in gauges]
    own["has_trend"][: len(gauges)] = [gauge.trend for gauge in gauges]


@inner
def update(state: Record, event: Record) -> None:
    state["gauges"]["reading"][event["player"], event["item"]] = event["value"]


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
        row[column] = lead(level[0, gauge], level[1, gauge], floor)
        if own["has_trend"][gauge]:
            row[column + 1] = trend
        column += 1 + own["has_trend"][gauge]
