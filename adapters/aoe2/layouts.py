"""Where each action keeps its fields, in four generations of the format.

Offsets count from the action's id byte, and 0 means that there is no such field. Patches lengthen
the fixed part of an action but leave its leading fields in place, so fields are read from the
front and subject ids from the back.
"""

from enum import IntEnum
from functools import cache
from typing import NamedTuple

import numpy as np

from ..events import Kind, Records

ORDER, MOVE, RESIGN, CHAPTER, DELETE, QUEUE, POSTGAME = 0, 3, 11, 32, 106, 129, 255
UNQUEUE = 4  # the special order that takes an item out of a production queue
SHORT_WALL = 16  # the fixed part of a wall before HD, which has one byte per coordinate


class Operation(IntEnum):
    """The word that starts a record."""

    CHECKSUM = 0  # not the game's own: the block trails a tick, and starts with a zero word
    ACTION = 1
    TICK = 2
    CAMERA = 3
    CHAT = 4
    TRIGGER = 5
    POSTGAME = 6


class Generation(IntEnum):
    CLASSIC = 0  # The Conquerors and UserPatch
    HD = 1
    EARLY = 2  # Definitive Edition before build 71094
    SIZED = 3  # from then on, every action starts with id, lobby slot and length


class Style(IntEnum):
    """How an action departs from the plain reading of its layout."""

    UNKNOWN = 0  # counted and skipped
    SILENT = 1  # known, but nobody's command: AI bookkeeping, settings, chapters
    PLAIN = 2
    RECALLING = 3  # a count of 255 repeats the subjects of the player's last move or order
    PADDED = 4  # zero words may follow the subjects
    WALL = 5  # two corners in whole tiles
    SPECIAL = 6  # ``item`` holds the order
    AUTOMATIC = 7  # a command if an AI gives it; for a human it is the auto-scout


class Layout(NamedTuple):
    style: int = Style.PLAIN
    kind: int = Kind.OTHER
    player: int = 0
    size: int = 0  # a byte: the number of subjects
    subjects: int = 0  # set where they are not last; without a size there is one
    x: int = 0
    y: int = 0
    target: int = 0
    item: int = 0
    amount: int = 0
    maker: int = 0  # the type of the building in which a unit is queued
    position: int = 0  # a byte: the place in a queue that a special order cancels
    martial: bool = False  # only soldiers are given it


LAYOUT = np.dtype([(name, "i8") for name in Layout._fields])
_SILENT = dict.fromkeys(
    (4, 5, 6, RESIGN, 15, 27, CHAPTER, 37, 39, 53, 103, 130, POSTGAME), Layout(Style.SILENT)
)

_SIZED = {
    ORDER: Layout(Style.RECALLING, Kind.ORDER, size=16, x=8, y=12, target=4),
    1: Layout(size=4),  # stop
    2: Layout(Style.AUTOMATIC, Kind.ORDER, size=16, x=8, y=12, target=4),  # work
    MOVE: Layout(Style.RECALLING, Kind.MOVE, size=16, x=8, y=12),
    10: Layout(Style.AUTOMATIC, Kind.MOVE, subjects=8, x=24, y=28, target=12),
    18: Layout(size=4, martial=True),  # stance
    19: Layout(size=4, target=8, martial=True),  # guard
    20: Layout(size=4, target=8, martial=True),  # follow
    21: Layout(Style.PADDED, Kind.ATTACK, size=4, x=12, y=52, martial=True),  # patrol
    23: Layout(size=4, martial=True),  # formation
    33: Layout(Style.PADDED, Kind.ATTACK, size=4, x=12, y=52, martial=True),  # attack-move
    38: Layout(size=4),  # auto-scout
    41: Layout(),  # a unit or building changes form
    43: Layout(kind=Kind.ABILITY, size=4),
    44: Layout(size=4),
    45: Layout(kind=Kind.RALLY, size=20, x=8, y=12, target=4),  # one of several gather points
    100: Layout(kind=Kind.TRAIN, subjects=4, item=12),  # by an AI
    101: Layout(kind=Kind.RESEARCH, subjects=4, item=10),
    102: Layout(kind=Kind.BUILD, size=4, x=8, y=12, item=16),
    105: Layout(Style.WALL, Kind.BUILD, size=4, x=8, item=16),
    DELETE: Layout(subjects=4),
    107: Layout(kind=Kind.ATTACK, size=4, x=8, y=12, martial=True),  # attack ground
    110: Layout(size=4, target=8),  # repair
    111: Layout(size=4, x=8, y=12),  # ungarrison
    114: Layout(subjects=4),  # gate
    115: Layout(),  # flare
    117: Layout(Style.SPECIAL, size=4, x=12, y=16, target=8, item=28, position=24),
    120: Layout(kind=Kind.RALLY, size=4, x=8, y=12, target=16),
    122: Layout(kind=Kind.TRADE, subjects=8, amount=6),  # sell
    123: Layout(kind=Kind.TRADE, subjects=8, amount=6),  # buy
    126: Layout(subjects=4),  # drop a relic
    127: Layout(subjects=4),  # town bell
    128: Layout(subjects=4),  # back to work
    QUEUE: Layout(kind=Kind.TRAIN, size=4, item=12, amount=14, maker=10),
    140: Layout(subjects=4),
    196: Layout(),  # tribute
}

_EARLY = {
    ORDER: Layout(Style.RECALLING, Kind.ORDER, player=1, size=8, x=12, y=16, target=4),
    1: Layout(size=1),
    2: Layout(Style.AUTOMATIC, Kind.ORDER, size=8, x=12, y=16, target=4),
    MOVE: Layout(Style.RECALLING, Kind.MOVE, player=1, size=8, x=12, y=16),
    10: Layout(Style.AUTOMATIC, Kind.MOVE, player=2, subjects=4, x=20, y=24, target=12),
    16: Layout(player=1),  # waypoint
    18: Layout(size=1, martial=True),
    19: Layout(size=1, target=4, martial=True),
    20: Layout(size=1, target=4, martial=True),
    21: Layout(Style.PADDED, Kind.ATTACK, size=1, x=4, y=44, martial=True),
    23: Layout(player=2, size=1, martial=True),
    33: Layout(Style.PADDED, Kind.ATTACK, size=1, x=4, y=44, martial=True),
    38: Layout(size=1),
    41: Layout(player=1),
    100: Layout(kind=Kind.TRAIN, player=8, subjects=4, item=10),
    101: Layout(kind=Kind.RESEARCH, player=8, subjects=4, item=12),
    102: Layout(kind=Kind.BUILD, player=2, size=1, x=4, y=8, item=12),
    105: Layout(Style.WALL, Kind.BUILD, player=2, size=1, x=4, item=12),
    DELETE: Layout(player=8, subjects=4),
    107: Layout(kind=Kind.ATTACK, size=1, x=4, y=8, martial=True),
    108: Layout(player=1),  # tribute
    110: Layout(size=1, target=4),
    111: Layout(size=1, x=4, y=8),
    112: Layout(kind=Kind.TRAIN, size=6, item=4, amount=7),  # queue at several buildings
    114: Layout(subjects=4),
    115: Layout(player=28),
    117: Layout(Style.SPECIAL, size=1, x=12, y=16, target=4, item=8, position=9),
    119: Layout(kind=Kind.TRAIN, subjects=4, item=8, amount=10),  # queue at one building
    120: Layout(kind=Kind.RALLY, size=1, x=12, y=16, target=4),
    122: Layout(kind=Kind.TRADE, player=1, subjects=4, amount=3),
    123: Layout(kind=Kind.TRADE, player=1, subjects=4, amount=3),
    126: Layout(subjects=4),
    127: Layout(subjects=4),
    128: Layout(subjects=4),
    QUEUE: Layout(kind=Kind.TRAIN, player=1, size=4, item=6, amount=8, maker=2),
    196: Layout(player=1),
}

# Before the Definitive Edition, stray bytes may follow the subjects: read them from the front.
_SUBJECTS_AT = {
    2: (1,),
    3: (18,),
    8: (19, 20, 23, 110, 112),
    10: (QUEUE,),
    12: (107,),
    20: (ORDER, 2, MOVE, 105, 111, 120),
    24: (102, 117),
    84: (21, 33),
}
_HD = _EARLY | {
    101: _EARLY[101]._replace(item=10),
    **{a: _EARLY[a]._replace(subjects=at) for at, actions in _SUBJECTS_AT.items() for a in actions},
}
_CLASSIC = _HD | {105: _HD[105]._replace(subjects=SHORT_WALL)}


def record_lengths(generation: Generation) -> tuple[int, ...]:
    """By operation, without an action's payload or a chat's text. Patches may add to them."""
    return (360 if generation >= Generation.EARLY else 28, 12, 8, 16, 12, 8, 0)


@cache
def layouts(generation: Generation) -> Records:
    """A layout for each of the 256 action ids."""
    table = np.zeros(256, LAYOUT)
    for action, layout in (_SILENT | (_CLASSIC, _HD, _EARLY, _SIZED)[generation]).items():
        table[action] = layout._replace(player=1) if generation is Generation.SIZED else layout
    return table
