"""Folds events into the feature state, and reads a row after each action and snapshot.

To add a feature group, write a module with its COLUMNS, STATE, ``update`` and ``read``, and name it
here.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ...adapters.events import Batch, Capability, Gauge, Kind, MatchInfo, Record, Records
from ...errors import UnsupportedMatch
from ...kernel import inlined, kernel, wide
from . import attention, gauges, log, pressure, production, sides, tally
from .columns import Column
from .outcome import Referee

# Raise this when a column keeps its name but changes its meaning: models fitted on the old
# meaning are then refused, and cached rows are computed again.
FEATURE_VERSION = 1

# Column 0 is the game time in milliseconds.
_ATTENTION = 1
_PRESSURE = _ATTENTION + len(attention.COLUMNS)
_PRODUCTION = _PRESSURE + len(pressure.COLUMNS)
_GAUGES = _PRODUCTION + len(production.COLUMNS)
ROW_WIDTH = _GAUGES + gauges.WIDTH

_STATE = np.dtype(
    [
        ("row", "f4", (ROW_WIDTH,)),
        ("has_history", "?"),
        ("depth", "f8"),  # of the latest event; negative unless it is an action with coordinates
        ("sides", sides.STATE),
        ("attention", attention.STATE),
        ("pressure", pressure.STATE),
        ("production", production.STATE),
        ("gauges", gauges.STATE),
        ("tally", tally.STATE),
        ("log", log.STATE),
    ],
    align=True,
)

# What goes with a row: its time and Δ', and the event behind it.
RECORD = np.dtype(
    [
        ("game_ms", "i4"),
        ("window", "i4"),
        ("initiative", "f8"),
        ("x", "f4"),
        ("y", "f4"),
        ("side", "i1"),  # NO_SIDE for a snapshot
        ("player", "i1"),
        ("kind", "u1"),
        ("forward", "?"),
        ("hostile", "?"),  # an attack, or any command on something of the opponent's
    ],
    align=True,
)


def columns(game_gauges: Sequence[Gauge]) -> list[Column]:
    """The columns of a row after the time. Any that remain of ROW_WIDTH are unused."""
    fixed = (*attention.COLUMNS, *pressure.COLUMNS, *production.COLUMNS)
    return [*fixed, *gauges.columns(game_gauges)]


def column_names(game_gauges: Sequence[Gauge]) -> list[str]:
    return list(_column_names(tuple(game_gauges)))


@lru_cache(maxsize=16)
def _column_names(game_gauges: tuple[Gauge, ...]) -> tuple[str, ...]:
    return "game_ms", *(column.name for column in columns(game_gauges))


def new_state(info: MatchInfo, edges: Sequence[int] | None = None) -> Records:
    """The state before the first event, in an array of one.

    ``edges``, at most 37 times in milliseconds, replace the 200 s windows.
    """
    states = np.zeros(1, _STATE)
    state = states[0]
    state["has_history"] = Capability.HISTORY in info.capabilities
    sides.start(state["sides"], info)
    tally.start(state["tally"], edges)
    gauges.start(state["gauges"], info.gauges)
    log.start(state["log"], info)
    return states


class Fold(ABC):
    """Runs a match's events through the kernel, up to its result.

    Serving scores the rows and training keeps them, and that is all that differs between the two.
    """

    def __init__(
        self, info: MatchInfo, referee: Referee, edges: Sequence[int] | None = None
    ) -> None:
        if info.unsupported:
            raise UnsupportedMatch(info.unsupported)
        self.states, self.referee = new_state(info, edges), referee
        self.log = log.Log(self.states["log"])
        self.capabilities = info.capabilities  # those that still hold

    def take(self, batch: Batch) -> None:
        at, end = 0, batch.size
        while at < end and not self.referee.result:
            at, stopped = self._step(batch, at)
            if stopped:
                self._act_on(batch.events[at - 1])

    @abstractmethod
    def _step(self, batch: Batch, at: int) -> tuple[int, bool]:
        """Call ``fold`` from event ``at``, use its rows, and return its first and last value."""

    def _act_on(self, event: Record) -> None:
        self.log.collect()
        if int(event["kind"]) == Kind.GAUGES_LOST:
            self.capabilities -= {Capability.SNAPSHOTS}
        self.referee.judge(event)


@kernel
def fold(
    states: Records,
    events: Records,
    subjects: NDArray[np.int32],
    at: int,
    end: int,
    rows: NDArray[np.float32],
    records: Records,
    first: int,
) -> tuple[int, int, bool]:
    """Fold ``events[at:end]`` into ``rows`` and ``records[first:]``, which has as much room.

    Stops early when the rows are full, or after an event that the caller must act on: one that
    filled the log, may end the match or brings a caveat. Returns the next event's index, the number
    of rows, and whether there is such an event.
    """
    state, count = states[0], 0
    while at < end and count < len(rows):
        event = events[at]
        at += 1
        if _absorb(state, event, subjects):
            _read(state, event, rows[count], records[first + count])
            count += 1
        kind = event["kind"]
        if (
            log.update(state, event)
            or kind == Kind.CAVEAT
            or Kind.RESIGN <= kind <= Kind.GAUGES_LOST
        ):
            return at, count, True
    return at, count, False


@inlined
def _absorb(state: Record, event: Record, subjects: NDArray[np.int32]) -> bool:
    """Update every group, and tell whether the event gets a row."""
    kind, side = event["kind"], state["sides"]["of"][event["player"]]
    _advance(state, wide(event["game_ms"]))
    state["depth"] = -1.0
    if kind == Kind.GAUGE:
        gauges.update(state, event)
    elif kind == Kind.SNAPSHOT:
        gauges.read(state, state["row"][_GAUGES:], wide(event["game_ms"]))
    elif side != sides.NO_SIDE:
        production.update(state, event, subjects, side)
        if kind <= Kind.OTHER:
            if not math.isnan(event["x"]):
                sides.locate(state["sides"], event)
                state["depth"] = sides.depth(state["sides"], side, event)
                attention.update(state, event, subjects, side, state["depth"])
            pressure.update(state, event, side, state["depth"])
    # A restored game has nothing to go on before its first snapshot.
    return kind <= Kind.SNAPSHOT and (state["has_history"] or state["gauges"]["snapshots"] > 0)


@inlined
def _advance(state: Record, game_ms: int) -> None:
    counts = state["tally"]
    while counts["second"] < game_ms // 1000:
        tally.next_second(counts)
        pressure.next_second(state)
        production.next_second(state, counts["second"] * 1000)
    while tally.bucket_is_over(counts, game_ms):
        attention.close_bucket(state)
        tally.next_bucket(counts)


@inlined
def _read(state: Record, event: Record, out: NDArray[np.float32], record: Record) -> None:
    row = state["row"]
    row[0] = event["game_ms"]
    attention.read(state, row[_ATTENTION:])
    pressure.read(state, row[_PRESSURE:])
    production.read(state, row[_PRODUCTION:])
    for column in range(ROW_WIDTH):
        out[column] = row[column]
    record["game_ms"], record["window"] = event["game_ms"], state["tally"]["bucket"]
    record["initiative"] = state["attention"]["initiative"]
    record["x"], record["y"], record["player"] = event["x"], event["y"], event["player"]
    record["side"] = state["sides"]["of"][event["player"]]
    record["kind"], record["forward"] = event["kind"], state["depth"] >= 0.5
    owner = event["target_owner"]
    strikes = owner > 0 and state["sides"]["of"][owner] == 1 - record["side"]
    record["hostile"] = strikes or event["kind"] == Kind.ATTACK
