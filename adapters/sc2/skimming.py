"""Hands sc2reader only the tracker events that are used. The others would take a third of its time.

The stream describes itself: every value starts with a byte that gives its type. An event is three
values: the loops since the last one, its id, and its fields.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sc2reader.decoders import BitPackedDecoder
from sc2reader.readers import TrackerEventsReader

from ...kernel import inner, kernel, wide

_STATS, _BORN, _UPGRADE, _STARTED, _SETUP = 0, 1, 5, 6, 9
_ARRAY, _BITS, _BLOB, _CHOICE, _OPTIONAL, _STRUCT, _U8, _U32, _U64, _NUMBER = range(10)
_SHORTEST_EVENT, _DEEPEST = 6, 16


def read_tracker_events(data: bytes, replay: Any) -> list[Any]:
    """Statistics, upgrades, buildings started, and who and what is there at the start."""
    found = np.empty((len(data) // _SHORTEST_EVENT + 1, 4), np.int64)
    count = _skim(data, found, np.empty((_DEEPEST, 2), np.int64))
    if count < 0:
        raise ValueError("the tracker events cannot be framed")
    events = TrackerEventsReader().EVENT_DISPATCH
    return [
        events[kind](loop, BitPackedDecoder(data[start:end]).read_struct(), replay.build)
        for loop, kind, start, end in found[:count].tolist()
    ]


@kernel
def _skim(data: bytes, found: NDArray[np.int64], stack: NDArray[np.int64]) -> int:
    """Fill ``found`` with each used event's loop, id and the span of its fields. -1 if damaged."""
    at = loop = count = 0
    while at < len(data):
        elapsed, at = _number(data, at + 3)
        kind, start = _number(data, at + 1)
        loop, at = loop + elapsed, _skip_value(data, start, stack)
        if at > len(data):
            return -1
        if kind in (_STATS, _UPGRADE, _STARTED, _SETUP) or (kind == _BORN and loop == 0):
            found[count, 0], found[count, 1] = loop, kind
            found[count, 2], found[count, 3] = start, at
            count += 1
    return count


@inner
def _skip_value(data: bytes, at: int, stack: NDArray[np.int64]) -> int:
    """Where the value ends; past the end of the data if it does not."""
    depth = 0
    stack[0, 0], stack[0, 1] = 1, _ARRAY  # the values left in each open container, and its type
    while depth >= 0:
        if stack[depth, 0] <= 0:
            depth -= 1
            continue
        stack[depth, 0] -= 1
        if stack[depth, 1] == _STRUCT:
            _, at = _number(data, at)  # the field's tag
        if at + 1 >= len(data) or data[at] > _NUMBER or depth + 1 == _DEEPEST:
            return len(data) + 1
        kind, inside = wide(data[at]), 0
        if kind == _OPTIONAL:
            inside, at = min(wide(data[at + 1]), 1), at + 2
        elif _U8 <= kind <= _U64:
            at += 2 if kind == _U8 else 5 if kind == _U32 else 9
        else:
            number, at = _number(data, at + 1)
            at += abs(number) if kind == _BLOB else (abs(number) + 7) // 8 if kind == _BITS else 0
            inside = number if kind in (_ARRAY, _STRUCT) else 1 if kind == _CHOICE else 0
        depth += 1
        stack[depth, 0], stack[depth, 1] = inside, kind
    return at


@inner
def _number(data: bytes, at: int) -> tuple[int, int]:
    """A signed number of seven bits a byte, and where it ends. Bits past the 49th are dropped."""
    value = shift = 0
    while at < len(data):
        byte, at = wide(data[at]), at + 1
        value, shift = value | (byte & 0x7F) << shift if shift < 49 else value, shift + 7
        if byte < 0x80:
            return -(value >> 1) if value & 1 else value >> 1, at
    return 0, len(data) + 1
