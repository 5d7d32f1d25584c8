"""Unpacks a replay's two long streams into tables of numbers.

*Game events* are what the users did. They are packed to the bit, in layouts that change with the
build, which ``layouts.py`` describes. *Tracker events* are what came of it. That stream describes
itself: every value starts with a byte that gives its type.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...kernel import inner, kernel, wide
from . import layouts
from .layouts import AGAIN, BITMAP, CHOOSE, DONE, JUMP, KEEP, LIST, REPEAT, SKIP, TEXT

# The kinds of tracker event.
STATS, BORN, DIED, CAPTURED, MORPHED, UPGRADED, STARTED, FINISHED, POSITIONS, SETUP = range(10)

ID_BITS = 0x7FFFFFFF  # of the 32 that a unit's id has

_ARRAY, _BITS, _BLOB, _CHOICE, _OPTIONAL, _STRUCT, _U8, _U32, _U64, _NUMBER = range(10)
_SHORTEST_GAME_EVENT, _SHORTEST_TRACKER_EVENT = 3, 6  # in bytes
_DEEPEST = 16
_MOST_FIELDS = 40  # statistics have 40 with the player's id, and no other event has over 10
_ABSENT = -1
_LONGEST_NAME = 0xFF


class GameEvents(NamedTuple):
    """The events of ``layouts.Id``, with the columns named there."""

    table: NDArray[np.int32]
    numbers: NDArray[np.uint32]
    data: bytes

    def users(self, resumption: NDArray[np.int32]) -> dict[int, str]:
        """The names, by user id, of those who take over to play in a RESUME event."""
        listed = self.numbers[resumption[layouts.FIRST] :][: 4 * resumption[layouts.LISTED]]
        return {
            user: self.data[start : start + length].decode()
            for user, observes, start, length in listed.reshape(-1, 4).tolist()
            if not observes
        }


class TrackerEvents(NamedTuple):
    """Every event's fields in the order of the stream, with -1 for an absent one."""

    heads: NDArray[np.int64]  # each event's loop, its kind, and where its fields start and end
    fields: NDArray[np.int64]
    data: bytes

    def rows(self, width: int, *kinds: int) -> NDArray[np.int64]:
        """The loop, the kind and the first ``width`` fields of the events of these kinds."""
        heads = self.heads[np.isin(self.heads[:, 1], kinds)]
        places = heads[:, 2:3] + np.arange(width)
        fields = np.where(places < heads[:, 3:], self.fields[places], _ABSENT)
        return np.hstack([heads[:, :2], fields])

    def name(self, field: int) -> str:
        """The text that a field stands for, which is empty if the field is absent."""
        return self.data[field >> 8 : (field >> 8) + (field & _LONGEST_NAME)].decode()


def game_events(data: bytes, build: int, major: int) -> GameEvents:
    table = np.empty((len(data) // _SHORTEST_GAME_EVENT + 1, layouts.WIDTH), np.int32)
    numbers = np.empty(2 * len(data) + 4096, np.uint32)  # with room for a last, cut-off event
    count = _unpack_bits(data, layouts.program(build, major), table, numbers)
    if count < 0:
        raise ValueError(f"the game events break off at byte {-1 - count}")
    return GameEvents(table[:count], numbers, data)


def tracker_events(data: bytes) -> TrackerEvents:
    heads = np.empty((len(data) // _SHORTEST_TRACKER_EVENT + 1, 4), np.int64)
    fields = np.zeros(len(data) // 2 + 2 * _MOST_FIELDS, np.int64)
    count = _unpack_values(data, heads, fields, np.empty((_DEEPEST, 2), np.int64))
    if count < 0:
        raise ValueError(f"the tracker events break off at byte {-1 - count}")
    return TrackerEvents(heads[:count], fields, data)


@kernel
def _unpack_bits(
    data: bytes, program: NDArray[np.int32], table: NDArray[np.int32], numbers: NDArray[np.uint32]
) -> int:
    """The number of events, or -1 less the offset of one that makes no sense."""
    at = loop = count = listed = repeats = wide(0)
    while at < 8 * len(data):
        start, width = at, 6 + 8 * _bits(data, at, 2)
        loop, at = loop + _bits(data, at + 2, width), at + 2 + width
        event = table[count]
        for column in range(layouts.WIDTH):
            event[column] = 0
        event[layouts.LOOP], event[layouts.FIRST] = min(loop, 1 << 24), listed
        event[layouts.USER] = _bits(data, at, 5)
        step, at = _bits(data, at + 5, 7), at + 12
        while program[step, 0] != DONE:
            action, width = program[step, 0], wide(program[step, 1])
            column, more = program[step, 2], program[step, 3]
            value = 0 if action == SKIP else _bits(data, at, width)
            at, step = at + width, step + 1
            if action == KEEP:
                value += more
            elif action == CHOOSE:
                step += value
            elif action == JUMP:
                step += more - 1
            elif action == LIST:
                numbers[listed], listed = value, listed + 1
            elif action == REPEAT:
                repeats = value
                step += 0 if repeats else more - 1
            elif action == AGAIN:
                repeats -= 1
                step += more - 1 if repeats else 0
            elif action == TEXT:
                at = (at + 7 & ~7) + 8 * (value + more)
                if column >= 0:
                    numbers[listed], numbers[listed + 1] = at // 8 - value, value
                    listed += 2
                continue
            elif action == BITMAP:
                _bitmap(data, at, value, numbers[listed:])
                at, value = at + value, (value + 7) // 8
                listed += value
            elif action != SKIP:
                return -1 - start // 8
            if column >= 0:
                event[column] = value & ID_BITS
        at = at + 7 & ~7
        if at > 8 * len(data):
            return -1 - start // 8
        event[layouts.ID] = program[step, 3]
        count += program[step, 3] > 0
    return count


@inner
def _bits(data: bytes, at: int, width: int) -> int:
    """Each byte is used from its low end, and the earlier byte gives the higher bits."""
    value = 0
    while width > 0:
        taken = min(8 - (at & 7), width)
        byte = wide(data[at >> 3]) if at >> 3 < len(data) else 0
        value = (value << taken) | ((byte >> (at & 7)) & ((1 << taken) - 1))
        at, width = at + taken, width - taken
    return value


@inner
def _bitmap(data: bytes, at: int, width: int, out: NDArray[np.uint32]) -> None:
    """Cut a number of any width into bytes from its high end, and leave the rest in the last."""
    waiting = held = count = 0
    while width > 0:
        taken = min(8 - (at & 7), width)
        waiting, held = waiting << taken | _bits(data, at, taken), held + taken
        at, width = at + taken, width - taken
        if held >= 8:
            held -= 8
            out[count], count = waiting >> held, count + 1
            waiting &= (1 << held) - 1
    out[count] = waiting


@kernel
def _unpack_values(
    data: bytes, heads: NDArray[np.int64], fields: NDArray[np.int64], stack: NDArray[np.int64]
) -> int:
    """The number of events, or -1 less the offset of one that makes no sense.

    An event is three values: the loops since the last one, its kind, and a tree of fields.
    """
    at = loop = count = filled = wide(0)
    while at < len(data):
        start = at
        elapsed, at = _number(data, at + 3)
        kind, at = _number(data, at + 1)
        loop = loop + elapsed & 0xFFFFFFFF
        heads[count, 0], heads[count, 1], heads[count, 2] = loop, kind, filled
        depth, room = 0, filled + _MOST_FIELDS
        stack[0, 0], stack[0, 1] = 1, _ARRAY  # the values left in each open container, and its type
        while depth >= 0:
            if stack[depth, 0] <= 0:
                depth -= 1
                continue
            stack[depth, 0] -= 1
            if stack[depth, 1] == _STRUCT:
                _, at = _number(data, at)  # the field's tag
            if at + 1 >= len(data) or data[at] > _NUMBER or depth + 1 == _DEEPEST:
                return -1 - start
            sort = wide(data[at])
            value, inside, at = _value(data, at + 1, sort)
            if inside:
                depth += 1
                stack[depth, 0], stack[depth, 1] = inside, sort
            elif filled < room:
                fields[filled], filled = value, filled + 1
        if at > len(data):
            return -1 - start
        heads[count, 3], count = filled, count + 1
    return count


@inner
def _value(data: bytes, at: int, sort: int) -> tuple[int, int, int]:
    """The value, how many others it holds, and where the next starts. A text gives its place."""
    if sort == _OPTIONAL:
        return _ABSENT, min(wide(data[at]), 1), at + 1
    if _U8 <= sort <= _U64:
        return wide(data[at]), 0, at + (1 if sort == _U8 else 4 if sort == _U32 else 8)
    number, at = _number(data, at)
    if sort == _BLOB:
        return at << 8 | min(abs(number), _LONGEST_NAME), 0, at + abs(number)
    if sort == _BITS:
        return 0, 0, at + (abs(number) + 7) // 8
    if sort == _NUMBER:
        return number, 0, at
    return number, 1 if sort == _CHOICE else number, at


@inner
def _number(data: bytes, at: int) -> tuple[int, int]:
    """A signed number of seven bits a byte, and where it ends. Bits past the 49th are dropped."""
    value = shift = 0
    while at < len(data):
        byte, at = wide(data[at]), at + 1
        if shift < 49:
            value |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            return -(value >> 1) if value & 1 else value >> 1, at
    return 0, len(data) + 1
