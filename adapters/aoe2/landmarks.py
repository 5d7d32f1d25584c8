"""One fast pass over an inflated header, which finds the players' states and their objects.

Nearly every patch adds fields to the header, so a reader that walks it field by field breaks with
each one. Two things have kept their look since the first edition, and serve as landmarks instead:

- A player's resource table starts with the byte 0x16, a count, and the byte 0x21.
- An object's record starts with its class and owner, and has -1 where its garrison would be.

The scan marks every offset that looks like either. Some of those are chance, so they are checked
afterwards: world.py keeps the tables that follow Gaia's and have its length, and ``read_objects``
keeps the objects that follow their own player's table and stand on the map.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...kernel import inner, kernel
from ..events import MAX_PLAYERS, NEUTRAL, Records

_MAX_OBJECTS = 1 << 19  # the largest map has 230,400 tiles
_MAX_TABLES = 1 << 16  # there are nine at most, and others by chance

# An object record starts: class, owner, u16 type, u16 sprite, i32 garrison, f32 hit points, state,
# three flags, i32 id, facet, f32 x, f32 y. Every edition agrees on that much.
_OWNER, _TYPE, _HIT_POINTS, _FLAGS, _ID, _X, _Y, _OBJECT_BYTES = 1, 2, 10, 15, 18, 23, 27, 31
_RECORD = np.dtype(
    {
        "names": ["class", "owner", "type", "id", "x", "y"],
        "formats": ["u1", "i1", "<u2", "<i4", "<f4", "<f4"],
        "offsets": [0, _OWNER, _TYPE, _ID, _X, _Y],
    }
)
_UNIT, _BUILDING = 70, 80
_NEAR_ZERO = 0.001  # what small integers and zeros come to when they are read as floats
_TOWN_CENTRES = (109, 71, 141, 142)
_VILLAGERS = (83, 293)  # without a task
_FLEETING = (890, 1640, 1641)  # parts of a first town centre that are gone by the first snapshot

_OBJECT, _STATE = 1, 2
_BLOCK = 4096

# A player's units and buildings: how many, the sum of their ids, and the units among them.
HOLDINGS = np.dtype([(name, "i8") for name in ("count", "ids", "units", "villagers")])


class Objects(NamedTuple):
    """What stands on the map at the start."""

    ids: NDArray[np.int32]
    owners: NDArray[np.int8]
    town_centres: dict[int, list[tuple[float, float]]]  # by owner
    holdings: Records  # by owner; herd animals are units too


def find_landmarks(header: bytes) -> tuple[list[int], NDArray[np.int32]]:
    """The offsets of what may be a player's resource table, and of what may be an object."""
    states, objects = np.empty(_MAX_TABLES, np.int32), np.empty(_MAX_OBJECTS, np.int32)
    marks = np.empty(_BLOCK, np.uint8)
    data = np.frombuffer(memoryview(header).toreadonly(), np.uint8)  # one type, one compile
    state_count, object_count = _scan(data, marks, marks.view(np.uint64), states, objects)
    return states[:state_count].tolist(), objects[:object_count]


def read_objects(header: bytes, found: NDArray[np.int32], states: list[int], size: int) -> Objects:
    """Those of the ``found`` records that follow their owner's state and stand on the map."""
    data = memoryview(header).toreadonly()
    records = np.ndarray(len(header) - _OBJECT_BYTES + 1, _RECORD, data, 0, (1,))  # at every byte
    ends, holdings = np.array([*states, len(header)]), np.zeros(MAX_PLAYERS + 1, HOLDINGS)
    ids, centres_at = np.empty_like(found), np.empty_like(found)
    owners = np.empty(len(found), np.int8)
    owned, count, centre_count = _keep_placed(
        records, found, ends, size, ids, owners, centres_at, holdings
    )
    if 2 * count < owned:  # the fields have moved, and these fit by chance
        return Objects(ids[:0], owners[:0], {}, np.zeros_like(holdings))
    centres: dict[int, list[tuple[float, float]]] = {}
    for at in centres_at[:centre_count].tolist():
        _, owner, _, _, x, y = records.item(at)
        centres.setdefault(owner, []).append((x, y))
    return Objects(ids[:count], owners[:count], centres, holdings)


@kernel
def _keep_placed(
    records: Records, found: NDArray[np.int32], ends: NDArray[np.int64], size: int,
    ids: NDArray[np.int32], owners: NDArray[np.int8], centres: NDArray[np.int32], holdings: Records,
) -> tuple[int, int, int]:  # fmt: skip
    """Fill the last four arrays. The records of player ``n`` end at ``ends[n + 1]``.

    Returns how many follow their owner's state, stand on the map too, and are town centres.
    """
    owner, owned, count, centre_count = -1, 0, 0, 0
    for at in found:
        while at >= ends[owner + 1]:
            owner += 1
        record = records[at]
        if record["owner"] != owner:
            continue
        owned += 1
        if not (_NEAR_ZERO < record["x"] <= size and _NEAR_ZERO < record["y"] <= size):
            continue
        ids[count], owners[count] = record["id"], owner
        count += 1
        if owner == NEUTRAL or record["class"] < _UNIT:
            continue
        own, kind = holdings[owner], record["type"]
        if record["class"] == _BUILDING and kind in _TOWN_CENTRES:
            centres[centre_count] = at
            centre_count += 1
        if kind not in _FLEETING:
            own["count"] += 1
            own["ids"] += record["id"]
            own["units"] += record["class"] == _UNIT
            own["villagers"] += kind in _VILLAGERS
    return owned, count, centre_count


@kernel
def _scan(
    data: NDArray[np.uint8],
    marks: NDArray[np.uint8],
    words: NDArray[np.uint64],
    states: NDArray[np.int32],
    objects: NDArray[np.int32],
) -> tuple[int, int]:
    """``words`` is ``marks`` again, so that eight bytes without a mark are skipped at once."""
    state_count = object_count = 0
    for start in range(0, len(data) - _BLOCK - _OBJECT_BYTES, _BLOCK):
        block = data[start:]
        _mark(block, marks)
        if not _any(words):  # most of a header is the map's tiles and tables of unit types
            continue
        for word in range(_BLOCK // 8):
            if words[word] == 0:
                continue
            for i in range(8 * word, 8 * word + 8):
                if marks[i] == _STATE and state_count < len(states):
                    states[state_count] = start + i
                    state_count += 1
                elif marks[i] == _OBJECT and object_count < len(objects) and _is_object(block, i):
                    objects[object_count] = start + i
                    object_count += 1
    return state_count, object_count


@inner
def _mark(block: NDArray[np.uint8], marks: NDArray[np.uint8]) -> None:
    """Free of branches, so that it compiles to vector instructions."""
    for i in range(_BLOCK):
        classed = (block[i] >= 10) & (block[i] <= _BUILDING) & (block[i + _OWNER] <= MAX_PLAYERS)
        outside = (block[i + 6] & block[i + 7] & block[i + 8] & block[i + 9]) == 0xFF
        # A resource table starts 16, a u32 count, 21.
        table = (block[i] == 0x16) & (block[i + 5] == 0x21) & ((block[i + 3] | block[i + 4]) == 0)
        marks[i] = (classed & outside) * _OBJECT + table * _STATE


@inner
def _any(words: NDArray[np.uint64]) -> bool:
    """Free of branches too."""
    merged = words[0]
    for word in range(_BLOCK // 8):
        merged |= words[word]
    return merged != 0


@inner
def _is_object(block: NDArray[np.uint8], i: int) -> bool:
    kind = block[i]
    flags = block[i + _FLAGS] | block[i + _FLAGS + 1] | block[i + _FLAGS + 2]
    typed = (block[i + _TYPE] | block[i + _TYPE + 1]) > 0 and block[i + _TYPE + 1] < 0x80
    known = kind == 10 or kind == 20 or kind == 30 or kind == 70 or kind == _BUILDING
    sane = block[i + _HIT_POINTS + 3] != 0xFF and flags <= 1 and block[i + _ID + 3] == 0
    return known and typed and sane
