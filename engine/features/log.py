"""What the story needs of a match's events. No model reads it.

While the fold runs, it copies the few events that can matter to the story, each snapshot's standing
and each span of losses into two short buffers in its own state. That costs an action a comparison
or two. ``Log`` collects from the buffers when one is full or when somebody asks for the story.
"""

import math
import struct
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from ...adapters.events import (
    MAX_GAUGES,
    MAX_PLAYERS,
    Capability,
    Category,
    Figure,
    Kind,
    MatchInfo,
    Record,
    Records,
)
from ...kernel import inlined, inner, wide
from . import clashes, sides

FIGURES: tuple[Figure, ...] = get_args(Figure)
WORKERS, ARMY, LOSSES, BANK, ARMY_SUPPLY, LOST_VALUE, WORKERS_LOST, IDLE_SECONDS = range(8)
STANDING, _UNSHOWN = FIGURES[:WORKERS_LOST], len(FIGURES)
NO_COUNT, _MOST_COUNT = -1, 2**31 - 1
# The kind of an entry for a span of losses that is over. ``item`` and ``amount`` are its first and
# last reading, ``value`` is what was lost, and ``category`` is its place among the spans.
CLASH = 255
_FEWEST_LOST = 3
READINGS, ENTRIES = range(2)  # the kinds of news
PLAIN = 0  # the topic of workers, walls and economic buildings, which only build orders list

ENTRY = np.dtype(
    [
        ("topic", "i8"),  # the same for all entries of one player, kind and item; see PLAIN
        ("game_ms", "i4"),
        ("kind", "u1"),
        ("category", "u1"),
        ("player", "i1"),
        ("item", "i4"),
        ("amount", "i4"),
        ("value", "f4"),
        ("x", "f4"),
        ("y", "f4"),
        ("depth", "f4"),  # of a building, from 0 at home to 1 at an opponent's; otherwise 0
    ],
    align=True,
)
READING = np.dtype(
    [
        ("game_ms", "i4"),
        ("most_lost", "f4"),  # the losses of the player who has the most
        ("sides", "f4", (2, len(FIGURES))),  # the sums of the players' figures, as those are shown
        ("figures", "f4", (MAX_PLAYERS + 1, len(FIGURES) + 1)),
        ("counts", "i4", (MAX_PLAYERS + 1, len(STANDING))),  # the same as they are shown
    ],
    align=True,
)
# The story reads one record at a time, which takes NumPy several times as long as these.
_read_entry = struct.Struct("".join(ENTRY[name].char for name in ENTRY.names or ())).unpack_from
_read_totals = struct.Struct(f"if{2 * len(FIGURES)}f").unpack_from
_UNCOUNTED_BYTES = READING["sides"].itemsize + READING["figures"].itemsize
_read_counts = struct.Struct(
    f"if{_UNCOUNTED_BYTES}x{(MAX_PLAYERS + 1) * len(STANDING)}i"
).unpack_from

Figures = tuple[float, ...]  # in the order of FIGURES

_MOST_ENTRIES, _MOST_READINGS, _CLOSED_SLOTS = 2048, 256, 1021
STATE = np.dtype(
    [
        ("wanted", "u1", (256,)),  # by kind
        ("shows", "u1", (MAX_GAUGES,)),
        ("figures", "f4", READING["figures"].shape),  # NaN while unknown
        ("news", "i8", (2,)),  # how many readings there have been, and entries of open topics
        ("closed", "i8", (_CLOSED_SLOTS,)),  # some of the topics that the story is done with
        ("loss_figure", "i8"),  # what clashes go by
        ("clashes", clashes.STATE),
        ("entry_count", "i8"),  # in the buffers
        ("reading_count", "i8"),
        ("entries", ENTRY, (_MOST_ENTRIES,)),
        ("readings", READING, (_MOST_READINGS,)),
    ],
    align=True,
)

_FIGURES = [Kind.GAUGE, Kind.SNAPSHOT, Kind.GAUGES_LOST]
_NEWS = [Kind.MILESTONE, Kind.MOMENT, Kind.RESIGN, Kind.END]
_ORDERS = [Kind.BUILD, Kind.TRAIN, Kind.RESEARCH]
_OUTCOMES = [Kind.PLACED, Kind.TRAINED, Kind.RESEARCHED]


def start(own: Record, info: MatchInfo) -> None:
    deeds = _OUTCOMES if Capability.OUTCOMES in info.capabilities else _ORDERS
    own["wanted"][_FIGURES + _NEWS + deeds] = 1
    own["figures"] = np.nan
    own["loss_figure"] = LOST_VALUE if any(g.shows == "lost_value" for g in info.gauges) else LOSSES
    own["shows"][: len(info.gauges)] = [
        FIGURES.index(gauge.shows) if gauge.shows else _UNSHOWN for gauge in info.gauges
    ]


@inlined
def update(state: Record, event: Record) -> bool:
    """Note the event if it is wanted, and tell whether a buffer is full."""
    own, kind = state["log"], event["kind"]
    if not own["wanted"][kind]:
        return False
    if kind == Kind.GAUGE:
        own["figures"][event["player"], own["shows"][event["item"]]] = event["value"]
        return False
    if _is_full(own):  # whoever calls the kernel without a ``Log`` has no use for the story
        own["entry_count"] = own["reading_count"] = 0
    if kind == Kind.SNAPSHOT or kind == Kind.GAUGES_LOST:
        _add_reading(own, state["sides"], event)
    else:
        _add_entry(own, state["sides"], event)
    return _is_full(own)


@inner
def _is_full(own: Record) -> bool:
    """A reading may add two entries."""
    return own["entry_count"] >= _MOST_ENTRIES - 1 or own["reading_count"] == _MOST_READINGS


@inner
def _add_reading(own: Record, both: Record, event: Record) -> None:
    reading = own["readings"][own["reading_count"]]
    reading["game_ms"], reading["most_lost"] = event["game_ms"], 0
    for figure in range(_UNSHOWN):
        reading["sides"][0, figure] = reading["sides"][1, figure] = 0
    for player in range(MAX_PLAYERS + 1):
        side = both["of"][player]
        for figure in range(_UNSHOWN):
            known = own["figures"][player, figure] if event["kind"] == Kind.SNAPSHOT else np.nan
            reading["figures"][player, figure] = known
            shown = 0.0 if known < 0 else np.rint(known)
            if side != sides.NO_SIDE:
                reading["sides"][side, figure] += shown
            if figure < len(STANDING):
                count = NO_COUNT if math.isnan(shown) else min(shown, _MOST_COUNT)
                reading["counts"][player, figure] = count
        if reading["figures"][player, LOSSES] > reading["most_lost"]:
            reading["most_lost"] = reading["figures"][player, LOSSES]
    _add_clashes(own, reading)
    own["reading_count"] += 1
    own["news"][READINGS] += 1


@inner
def _add_clashes(own: Record, reading: Record) -> None:
    totals, game_ms = reading["sides"], wide(reading["game_ms"])
    for place in range(clashes.ARMIES, -1, -1):
        if place == clashes.ARMIES:
            total = totals[0, own["loss_figure"]] + totals[1, own["loss_figure"]]
        else:
            total = totals[place, WORKERS_LOST]
        span = own["clashes"]["spans"][place]
        over = clashes.update(own["clashes"], place, own["news"][READINGS], game_ms, total)
        if over and span["lost"] >= _FEWEST_LOST:
            entry = own["entries"][own["entry_count"]]
            entry["topic"], entry["kind"], entry["category"] = CLASH << 8, CLASH, place
            entry["game_ms"], entry["player"], entry["value"] = game_ms, 0, span["lost"]
            entry["item"], entry["amount"] = span["first"], span["last"]
            entry["x"] = entry["y"] = entry["depth"] = 0
            own["entry_count"] += 1
            own["news"][ENTRIES] += 1


@inner
def _add_entry(own: Record, both: Record, event: Record) -> None:
    entry, side = own["entries"][own["entry_count"]], both["of"][event["player"]]
    entry["topic"] = wide(event["item"]) << 16 | wide(event["kind"]) << 8 | wide(event["player"])
    entry["kind"], entry["category"] = event["kind"], event["category"]
    entry["player"], entry["item"] = event["player"], event["item"]
    entry["amount"], entry["x"], entry["y"] = event["amount"], event["x"], event["y"]
    if _is_plain(event):
        entry["topic"] = PLAIN
    entry["game_ms"], entry["value"] = event["game_ms"], event["value"]
    placed = side != sides.NO_SIDE and not math.isnan(event["x"])
    entry["depth"] = sides.depth(both, side, event) if placed else 0.0
    own["entry_count"] += 1
    closed = own["closed"][entry["topic"] % _CLOSED_SLOTS] == entry["topic"]
    own["news"][ENTRIES] += entry["topic"] != PLAIN and not closed


@inner
def _is_plain(event: Record) -> bool:
    kind, category = event["kind"], event["category"]
    if not (Kind.BUILD <= kind <= Kind.TRAIN or Kind.PLACED <= kind <= Kind.TRAINED):
        return False
    return category == Category.WORKER or category == Category.ECONOMY or category == Category.WALL


class Log:
    """The entries and the readings so far. After a GAUGES_LOST, a reading has only NaN."""

    def __init__(self, states: Records) -> None:
        """``states`` is an array of one ``STATE``."""
        own = self._own = states[0]
        self.news: Any = own["news"].data  # by READINGS and ENTRIES, each of which only rises
        self._closed = own["closed"].data
        self._entries = _Collected(own["entries"], states["entry_count"])
        self._readings = _Collected(own["readings"], states["reading_count"])

    @property
    def entries(self) -> Records:
        return self._entries.records()

    @property
    def readings(self) -> Records:
        return self._readings.records()

    @property
    def latest_clash(self) -> tuple[int, int, bool]:
        """Its first and last reading, and whether it is still under way."""
        span = self._own["clashes"]["spans"][clashes.ARMIES]
        return int(span["first"]), int(span["last"]), bool(span["open"])

    def topics_from(self, first: int) -> Sequence[int]:
        """The topic of each entry from that one on."""
        count = self._entries.collect()
        return self._entries.first_field[first:count]

    def entry(self, at: int) -> tuple[Any, ...]:
        """The fields of one of those entries."""
        return _read_entry(self._entries.bytes, at * ENTRY.itemsize)

    def readings_until(self, game_ms: int) -> int:
        """How many readings there are up to then."""
        count = self._readings.collect()
        return bisect_right(self._readings.first_field, game_ms, 0, count)

    def totals(self, at: int) -> tuple[int, float, tuple[Figures, Figures]]:
        """The time of a reading, its ``most_lost``, and the figures of each side."""
        self._readings.collect()
        fields = _read_totals(self._readings.bytes, at * READING.itemsize)
        middle = 2 + len(FIGURES)
        return fields[0], fields[1], (fields[2:middle], fields[middle:])

    def counts(self, at: int) -> tuple[int, float, tuple[int, ...]]:
        """The same with the standing's figures, one player number after another."""
        self._readings.collect()
        fields = _read_counts(self._readings.bytes, at * READING.itemsize)
        return fields[0], fields[1], fields[2:]

    def close(self, topic: int) -> None:
        """Entries of this topic are no news from now on. They are still logged."""
        self._closed[topic % _CLOSED_SLOTS] = topic

    def collect(self) -> None:
        self._entries.collect()
        self._readings.collect()


class _Collected:
    """All that has passed through one of the fold's buffers.

    It works through memory views, which take a fraction of NumPy's time for a single record.
    """

    def __init__(self, buffer: Records, waiting: NDArray[np.int64]) -> None:
        """``waiting[0]`` is how many records the buffer holds."""
        self._buffer, self._waiting = buffer.view(np.uint8).data, waiting.data
        self._count, self._size = 0, buffer.itemsize
        self._move_to(np.empty_like(buffer))

    def collect(self) -> int:
        """Empty the buffer, and count all records so far."""
        if waiting := self._waiting[0]:
            start, size = self._count * self._size, waiting * self._size
            self._count, self._waiting[0] = self._count + waiting, 0
            if self._count > len(self._room):
                earlier = self.bytes[:start]
                self._move_to(np.empty(2 * self._count, self._room.dtype))
                self.bytes[:start] = earlier
            self.bytes[start : start + size] = self._buffer[:size]
        return self._count

    def records(self) -> Records:
        count = self.collect()
        return self._room[:count]

    def _move_to(self, room: Records) -> None:
        assert room.dtype.names
        self._room, self.bytes = room, room.view(np.uint8).data
        self.first_field: Any = room[room.dtype.names[0]].data
