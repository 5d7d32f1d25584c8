"""Counts actions, distinct subjects and distinct objects, by time bucket, side and zone.

The bucket edges are data: the engine's 200 s windows, or the paper's segments. Beside the buckets
it keeps a trailing 200 s view, which moves in whole seconds.
"""

from collections.abc import Sequence

import numpy as np

from ...adapters.events import Record
from ...kernel import inlined, inner

WINDOW_MS = 200_000
WINDOWS = 36
WINDOW_EDGES = tuple(range(0, (WINDOWS + 1) * WINDOW_MS, WINDOW_MS))

ANYWHERE, FORWARD = range(2)
ACTIONS, SUBJECTS, OBJECTS = range(3)

_TRAILING_S = WINDOW_MS // 1000
_COUNTS = (2, 2, 3)  # side, zone, what

# When each id was last counted, in a table of fixed size. A new id replaces the stalest in its
# set, so counts are exact unless nine ids of one set are in use within one bucket. That takes
# several thousand units on one side.
_SETS, _WAYS = 2039, 8
_SEEN = np.dtype([("id", "i4"), ("after_ms", "i4", (2,))])  # by zone: last time + 1, or 0

STATE = np.dtype(
    [
        ("edges", "i8", (WINDOWS + 1,)),
        ("buckets", "i8"),
        ("rolls", "?"),  # whether later play passes through the last bucket
        ("bucket", "i8"),  # the current one; -1 before the first and `buckets` after the last
        ("second", "i8"),
        ("trailing", "i4", _COUNTS),
        ("counts", "i4", (WINDOWS, *_COUNTS)),
        ("ring", "i4", (_TRAILING_S, *_COUNTS)),  # an id counts in the second it was last seen
        ("seen", _SEEN, (2, 2, _SETS, _WAYS)),  # side, subject or object
    ],
    align=True,
)


def start(tally: Record, edges: Sequence[int] | None) -> None:
    """Bucket ``i`` is ``edges[i] <= game_ms < edges[i + 1]``. None means the rolling windows."""
    tally["rolls"] = edges is None
    edges = WINDOW_EDGES if edges is None else edges
    tally["edges"][: len(edges)] = edges
    tally["buckets"] = len(edges) - 1
    tally["bucket"] = 0 if edges[0] == 0 else -1


@inner
def bucket_is_over(tally: Record, game_ms: int) -> bool:
    return tally["bucket"] < tally["buckets"] and game_ms >= tally["edges"][tally["bucket"] + 1]


@inner
def next_bucket(tally: Record) -> None:
    last = tally["buckets"] - 1
    if not (tally["rolls"] and tally["bucket"] == last):
        tally["bucket"] += 1
        return
    tally["edges"][last] += WINDOW_MS
    tally["edges"][last + 1] += WINDOW_MS
    for side in range(2):
        for zone in range(2):
            for what in range(3):
                tally["counts"][last, side, zone, what] = 0


@inner
def next_second(tally: Record) -> None:
    tally["second"] += 1
    slot = tally["second"] % _TRAILING_S
    for side in range(2):
        for zone in range(2):
            for what in range(3):
                tally["trailing"][side, zone, what] -= tally["ring"][slot, side, zone, what]
                tally["ring"][slot, side, zone, what] = 0


@inlined
def count(tally: Record, side: int, forward: bool, what: int, unit: int, game_ms: int) -> None:
    """Count an action, or the subject or object ``unit`` where it is not counted already."""
    seen = _find(tally, side, what, unit)
    bucket, second = tally["bucket"], tally["second"]
    for zone in range(2 if forward else 1):
        last_ms = -1
        if what != ACTIONS:
            last_ms, seen["after_ms"][zone] = seen["after_ms"][zone] - 1, game_ms + 1
        if 0 <= bucket < tally["buckets"] and last_ms < tally["edges"][bucket]:
            tally["counts"][bucket, side, zone, what] += 1
        if last_ms >= 0 and last_ms // 1000 > second - _TRAILING_S:
            tally["ring"][last_ms // 1000 % _TRAILING_S, side, zone, what] -= 1
        else:
            tally["trailing"][side, zone, what] += 1
        tally["ring"][second % _TRAILING_S, side, zone, what] += 1


@inlined
def _find(tally: Record, side: int, what: int, unit: int) -> Record:
    ways = tally["seen"][side, what // OBJECTS, unit % _SETS]
    stalest = 0
    if what == ACTIONS:
        return ways[0]  # never written
    for way in range(_WAYS):
        if ways[way]["id"] == unit:
            return ways[way]
        if ways[way]["after_ms"][ANYWHERE] < ways[stalest]["after_ms"][ANYWHERE]:
            stalest = way
    seen = ways[stalest]
    seen["id"], seen["after_ms"][ANYWHERE], seen["after_ms"][FORWARD] = unit, 0, 0
    return seen
