"""Turns what the players did into events, following each one's selection.

A command does not name its units: it goes to whatever is selected. A change of selection gives the
units that are added, and a mask of those that leave, which counts through the units in the order of
their ids. So every player's selection and hotkey groups are kept here, sorted.
"""

import numpy as np
from numpy.typing import NDArray

from ...errors import RecordingError
from ...kernel import inner, kernel, wide
from ..events import MAX_PLAYERS, NEUTRAL, UNKNOWN, Batch, Kind, Record, Records
from ..rows import blank_events
from . import layouts
from .layouts import AIM, FIRST, GROUP, ID, LISTED, MASK, MASKED, Id
from .roster import Roster
from .streams import ID_BITS, GameEvents

_ACTIVE = 10  # the selection itself, after hotkeys 0 to 9
_MAX_SELECTED = 512  # the game selects at most 500 units
_MAX_SUBJECTS = 1 << 25  # a 50-minute professional duel has under 300,000
_PLACE_BITS = 0xFFFFF
# What is done with a hotkey. The last two also take the units out of other groups, which the game
# then records as changes to those groups.
_SET, _ADD, _RECALL, _CLEAR, _STEAL, _STEAL_AND_ADD = range(6)

_GROUP = np.dtype([("size", "i8"), ("units", "u4", (_MAX_SELECTED + 1,))], align=True)
_HANDS = np.dtype(
    [
        ("groups", _GROUP, (16,)),
        ("scratch", _GROUP),
        ("first", "i8"),  # where the subjects hold the selection, or -1 if it has changed since
        ("ability", "i8"),  # of the last command, or 0 for a right-click
        ("aim", "i8"),  # the game event that holds its target, or -1
    ],
    align=True,
)


def read_commands(
    played: GameEvents, actors: NDArray[np.int8], roster: Roster, cameras: bool
) -> Batch:
    """The players' events. A command with an ability is an ABILITY whose item is the game's id."""
    table, room = played.table, 8 * len(played.table)
    owners = np.array([UNKNOWN, NEUTRAL, *(roster.by_owner.get(n, UNKNOWN) for n in range(1, 16))])
    # Partners who share an army each have a selection and hotkeys of their own.
    people = actors + MAX_PLAYERS * np.isin(table[:, layouts.USER], roster.partners)
    cameras = cameras and not roster.partners
    while True:
        hands = np.zeros(2 * MAX_PLAYERS + 1, _HANDS)
        hands["first"] = hands["aim"] = -1
        events, subjects = blank_events(len(table)), np.empty(room, np.int32)
        count, needed = _read(
            table, played.numbers, actors, people, owners, cameras, hands, events, subjects
        )
        if needed <= room:
            break
        if (room := needed) > _MAX_SUBJECTS:
            raise RecordingError(f"the replay commands more than {_MAX_SUBJECTS:,} units in all")
    events = events[:count]
    events["game_ms"] = roster.game_ms(events["game_ms"].astype(np.int64))
    events["y"] = roster.height - events["y"]
    return Batch(events, subjects[:needed], count)


@kernel
def _read(
    table: NDArray[np.int32],
    numbers: NDArray[np.uint32],
    actors: NDArray[np.int8],
    people: NDArray[np.int64],
    owners: NDArray[np.int64],
    cameras: bool,
    all_hands: Records,
    events: Records,
    subjects: NDArray[np.int32],
) -> tuple[int, int]:
    """How many events there are, and how many subjects, even if those did not all fit."""
    count = listed = 0
    for at in range(len(table)):
        if not actors[at]:
            continue
        row, hands, event, kind = table[at], all_hands[people[at]], events[count], UNKNOWN
        # Later builds store a repeated command as a new target, then a bare repetition.
        if row[ID] == Id.COMMAND or row[ID] == Id.NEW_POINT or row[ID] == Id.NEW_UNIT:
            hands["aim"] = at
        if row[ID] == Id.COMMAND:
            hands["ability"] = row[layouts.LINK] << 5 | row[layouts.INDEX]
        if (row[ID] == Id.COMMAND or row[ID] == Id.REPETITION) and hands["aim"] >= 0:
            kind = _issue(hands, table[hands["aim"]], owners, event)
            selected = hands["groups"][_ACTIVE]
            if hands["first"] < 0:
                hands["first"], listed = listed, listed + selected["size"]
                for place in range(selected["size"] if listed <= len(subjects) else 0):
                    subjects[hands["first"] + place] = selected["units"][place] & ID_BITS
            event["first"], event["count"] = hands["first"], selected["size"]
        elif row[ID] == Id.SELECTION:
            kind = _select(hands, row, numbers)
        elif row[ID] == Id.HOTKEY:
            kind = _use_hotkey(hands, row, numbers)
            event["item"] = row[GROUP] if kind != UNKNOWN else UNKNOWN
        elif row[ID] == Id.CAMERA and cameras and row[layouts.X] + row[layouts.Y] > 0:
            kind = Kind.CAMERA.value  # a zoom or a turn has no position
            event["x"], event["y"] = row[layouts.X] / 256, row[layouts.Y] / 256
        if kind != UNKNOWN:
            event["game_ms"], event["kind"], event["player"] = row[layouts.LOOP], kind, actors[at]
            count += 1
    return count, listed


@inner
def _issue(hands: Record, aim: NDArray[np.int32], owners: NDArray[np.int64], event: Record) -> int:
    if aim[AIM] == layouts.AT_POINT or aim[AIM] == layouts.AT_UNIT:
        event["x"] = (aim[layouts.X] & _PLACE_BITS) / 4096
        event["y"] = (aim[layouts.Y] & _PLACE_BITS) / 4096
    if aim[AIM] == layouts.AT_UNIT:
        target = aim[layouts.TARGET]  # 0 under the fog of war
        event["target"] = target if target else UNKNOWN
        event["target_owner"] = owners[aim[layouts.OWNER]]
    if hands["ability"]:
        event["item"] = hands["ability"]
        return Kind.ABILITY.value
    return Kind.ORDER.value if aim[AIM] == layouts.AT_UNIT else Kind.MOVE.value


@inner
def _select(hands: Record, row: NDArray[np.int32], numbers: NDArray[np.uint32]) -> int:
    """The game also writes selections when units die or morph. Those bring no new unit."""
    group, start, is_new = hands["groups"][row[GROUP]], row[FIRST] + row[MASKED], False
    for unit in numbers[start : start + row[LISTED]]:
        place = _place(group, unit)
        is_new |= place == group["size"] or group["units"][place] != unit
    _mask(group, row, numbers, hands["scratch"], group)
    _join(group, numbers[start : start + row[LISTED]])
    if row[GROUP] != _ACTIVE:
        return UNKNOWN
    hands["first"] = -1
    return Kind.SELECT.value if is_new else UNKNOWN


@inner
def _use_hotkey(hands: Record, row: NDArray[np.int32], numbers: NDArray[np.uint32]) -> int:
    group, selected = hands["groups"][row[GROUP]], hands["groups"][_ACTIVE]
    use = row[layouts.UPDATE]
    if use == _RECALL:
        _mask(group, row, numbers, hands["scratch"], selected)
        hands["first"] = -1
        return Kind.HOTKEY_SELECT.value
    if use > _STEAL_AND_ADD or row[GROUP] == _ACTIVE:
        return UNKNOWN
    if use in (_ADD, _STEAL_AND_ADD):
        _mask(group, row, numbers, hands["scratch"], group)
    else:
        group["size"] = 0
    if use == _CLEAR:
        return UNKNOWN
    _join(group, selected["units"][: selected["size"]])
    return Kind.HOTKEY_ASSIGN.value


@inner
def _mask(
    group: Record, row: NDArray[np.int32], numbers: NDArray[np.uint32], stays: Record, out: Record
) -> None:
    """Put in ``out`` the units of ``group`` that the event's mask does not remove."""
    size, sort, flags = group["size"], row[MASK], stays["units"]
    for place in range(size):
        flags[place] = sort != layouts.INDICES_TO_KEEP
    for at in range(row[MASKED]):
        number = wide(numbers[row[FIRST] + at])
        if sort == layouts.BITS_TO_DROP:
            for bit in range(8):
                flags[8 * at + bit] = not number >> bit & 1
        else:
            flags[number] = sort == layouts.INDICES_TO_KEEP
    kept = 0
    for place in range(size):
        out["units"][kept] = group["units"][place]
        kept += wide(flags[place])
    out["size"] = kept


@inner
def _join(group: Record, more: NDArray[np.uint32]) -> None:
    units = group["units"]
    for unit in more:
        size, place = group["size"], _place(group, unit)
        if place == size or units[place] != unit:
            for later in range(size, place, -1):
                units[later] = units[later - 1]
            units[place], group["size"] = unit, min(size + 1, _MAX_SELECTED)


@inner
def _place(group: Record, unit: int) -> int:
    """Where the unit is in the group, or would be."""
    low, high = 0, group["size"]
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if group["units"][middle] < unit else (low, middle)
    return low
