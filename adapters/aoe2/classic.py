"""The settings of HD, UserPatch and The Conquerors recordings.

The map's name comes from mgz's reader of the scenario block. That reader has no loop whose length
the file decides, so damage cannot keep it busy.
"""

import re
import struct
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from mgz.common.map import extract_from_instructions
from mgz.header.scenario import scenario
from mgz.util import Version

from ..events import MAX_PLAYERS
from .settings import COLOURS, CONQUERORS, HD, WOLOLO_KINGDOMS, Names, Settings, Slot, names
from .world import FAR, World

# Eight fixed bytes, then the version: from 1.22 in The Conquerors to 1.26 in HD.
_SCENARIO = re.compile(rb"\xff{4}(?=\x00{4}..[\x9a-\xa6]\x3f)", re.DOTALL)
_MAX_SCENARIO_BYTES = 4 << 20
_CUSTOM_MAP = 44

_SEAT = struct.Struct("<iII")  # player number, who sits there, and the length of their name
_TAKEN_SEAT = re.compile(rb"[\x01-\x08]\0\0\0[\x02\x04]\0\0\0[^\0]\0\0\0[^\0]")
_HUMAN, _COMPUTER, _LAST_SITTER, _MAX_NAME, _MAX_TRIES = 2, 4, 6, 255, 1000

_MODS = (WOLOLO_KINGDOMS, 2, 7)  # aocref's data sets, whose numbers are those of the mods
_MOD_RESOURCE = 198  # UserPatch 1.5 keeps a thousand times the mod's number here
_MAX_VIEWS = 100


class _Choices(NamedTuple):
    civilisation: int
    colour: int


def read_classic(header: bytes, world: World, *, hd: bool) -> Settings:
    chosen = {number: _choices(header, state.at) for number, state in world.players.items()}
    dataset = HD if hd else _dataset(header, world.players[1].at, chosen.values())
    known = names(dataset)
    slots = {number: _slot(choices, known) for number, choices in chosen.items()}
    last_state = world.players[len(world.players)].at
    mark = _SCENARIO.search(header, last_state, last_state + FAR)
    rest = header[mark.end() : mark.end() + _MAX_SCENARIO_BYTES] if mark else b""
    seats = _seats(rest, set(slots))
    numbers = tuple(number for number, _ in seats)
    slots |= {number: slots[number]._replace(human=human) for number, human in reversed(seats)}
    block = _scenario_block(rest, hd)
    if block is None:
        return Settings(slots, dataset, encoding="utf-8" if hd else "cp1252", numbers=numbers)
    encoding, map_name = "cp1252", ""
    with suppress(ValueError):  # a language that mgz does not know
        encoding, _, map_name = extract_from_instructions(block.messages.instructions)
    if block.game_settings.map_id != _CUSTOM_MAP:
        map_name = known.maps.get(block.game_settings.map_id, map_name)
    authored = bool(block.scenario_header.scenario_filename)
    return Settings(
        slots,
        dataset,
        map="Scenario" if authored else map_name,
        encoding="utf-8" if hd else encoding,
        irregular=("scenario",) if authored else (),
        numbers=numbers,
    )


def _seats(block: bytes, players: set[int]) -> list[tuple[int, bool]]:
    """The player number of each taken lobby slot, and whether a human sits there.

    They are the first row of slots that seats exactly the match's players.
    """
    for first in islice(_TAKEN_SEAT.finditer(block), _MAX_TRIES):
        at, seats = first.start(), []
        with suppress(struct.error):
            for _ in range(MAX_PLAYERS):
                number, sitter, name = _SEAT.unpack_from(block, at)
                if sitter > _LAST_SITTER or name > _MAX_NAME:
                    break
                seats += [(number, sitter == _HUMAN)] * (sitter in (_HUMAN, _COMPUTER))
                at += _SEAT.size + name
        if {number for number, _ in seats} == players:
            return seats
    return []


def _scenario_block(block: bytes, hd: bool) -> Any:
    version, save = (Version.HD, 12.36) if hd else (Version.AOC10C, 11.76)
    try:
        return scenario.parse(block, version=version, save_version=save)
    except Exception:  # mgz lets through whatever its parser or the file provokes
        return None


def _dataset(header: bytes, table: int, chosen: Iterable[_Choices | None]) -> int:
    """WololoKingdoms before 5.7.2 does not state its number, but has newer civilisations."""
    with suppress(struct.error):
        count, mod = struct.unpack_from(f"<xIx{4 * _MOD_RESOURCE}xf", header, table)
        if count > _MOD_RESOURCE and mod // 1000 in _MODS:
            return int(mod // 1000)
    original = names(CONQUERORS).civilizations
    newer = any(choices and choices.civilisation not in original for choices in chosen)
    return WOLOLO_KINGDOMS if newer else CONQUERORS


def _slot(choices: _Choices | None, known: Names) -> Slot:
    if not choices:
        return Slot()
    return Slot(known.faction(choices.civilisation), COLOURS.get(choices.colour, ""))


def _choices(header: bytes, table: int) -> _Choices | None:
    """After the resources come the camera, its saved views, the civilisation and the colour."""
    with suppress(struct.error):
        (count,) = struct.unpack_from("<xI", header, table)
        at = table + 6 + 4 * count
        opening, views = struct.unpack_from("<B8xi", header, at)
        at += 13 + 8 * min(max(views, 0), _MAX_VIEWS)
        civilisation, closing, colour = struct.unpack_from("<5xB2xBB", header, at)
        if opening == closing == 0x0B:
            return _Choices(civilisation, colour)
    return None
