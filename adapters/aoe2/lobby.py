"""The lobby block that opens a Definitive Edition header. Nothing in it is essential.

Most patches add fields to it, so each value is found from the landmark nearest to it and is
dropped unless its neighbours make sense.
"""

import re
import struct
from collections.abc import Iterator

from .settings import (
    COLOURS,
    DEATH_MATCH,
    DEFINITIVE,
    EMPIRE_WARS,
    PLAUSIBLE_DATES,
    RETURN_OF_ROME,
    Names,
    Settings,
    Slot,
    names,
    readable,
)

_MAX_BYTES = 1 << 16  # lobbies take 2 kB, and up to 40 kB with the file names of an AI
_MAX_BYTES_AFTER_GUID = 1024
_SEPARATOR = b"\xa3\x5f\x02\x00"
_STRING = b"\x60\x0a"  # then a u16 length and the text
_OPTIONS_MARK = struct.pack("<I", 1000)
_OPTIONS = struct.Struct("<12xI20xI4s")  # map, game type and a separator, after the list of DLC
_GUID = re.compile(rb"(.{7}[\x40-\x4f][\x80-\xbf].{7})" + _STRING, re.DOTALL)  # of version 4
# After two separators come the speed, the treaty's length and the limit.
_POPULATION_LIMIT = re.compile(2 * re.escape(_SEPARATOR) + rb".{8}([^\0][\0-\3])\0\0", re.DOTALL)
_FILE = re.compile(rb":([^:\x00]{1,200})\.(rms2?|aoe2scenario):")

_RETURN_OF_ROME_DLC = 11
_CUSTOM_MAPS = (59, 137, 138)
_SCENARIOS = (3, 4, 5, 15)  # game types in which the map's author sets the teams
_DEATHMATCH = 2
_MODES = {_DEATHMATCH: DEATH_MATCH, 13: EMPIRE_WARS}

# A slot has a head, a string, a byte, two or more strings, and a tail.
_HEAD = re.compile(
    rb""". \x00{3}  # DLC
    ([\x00-\x0f]) \x00{3}  # colour
    [\x00-\x0f\xff] [\x01-\x06]  # colour and team as they were chosen, perhaps at random
    ([\x00-\x05]) .{9}  # team: 1 stands for none, and 0 for one that the lobby did not set
    ([^\x00]) \x00{3}  # civilisation""",
    re.DOTALL | re.VERBOSE,
)
_TAIL = struct.Struct("<Ii4xi")  # who sits there, profile id, player number
_HUMAN, _COMPUTERS = 2, (4, 5)


def read_lobby(header: bytes, end: int) -> Settings:
    block = header[: min(end, _MAX_BYTES)]
    dlc, map_id, game_type = _options(block)
    rome = _RETURN_OF_ROME_DLC in dlc
    dataset = RETURN_OF_ROME if rome else DEFINITIVE
    known = names(dataset)
    scenario = game_type in _SCENARIOS
    taken = list(_slots(block, known))
    guid = _GUID.search(block, max(block.rfind(_SEPARATOR), 0))
    limit = _POPULATION_LIMIT.search(block, 0, 512)
    flags = {"scenario": scenario, "Deathmatch": game_type == _DEATHMATCH, "Return of Rome": rome}
    return Settings(
        slots={n: slot._replace(team=None) if scenario else slot for n, slot in reversed(taken)},
        numbers=tuple(number for number, _ in taken),
        dataset=dataset,
        map=_map_name(block, map_id, scenario, known),
        mode=_MODES.get(game_type or 0, ""),
        guid=guid[1] if guid else b"",
        irregular=tuple(reason for reason, applies in flags.items() if applies),
        played_at=_played_at(block, guid.end(1)) if guid else None,
        population_limit=int.from_bytes(limit[1], "little")
        if limit
        else Settings({}).population_limit,
    )


def _played_at(block: bytes, at: int) -> int | None:
    """From save 37 on, the block ends with a string, eight bytes and the time."""
    last = at + _MAX_BYTES_AFTER_GUID
    while (at := block.find(_STRING, at, last)) >= 0:
        at = _after_strings(block, at)
        time, high = struct.unpack("<8xII", block[at : at + 16].ljust(16, b"\0"))
        if time in PLAUSIBLE_DATES and high == 0 and not any(block[at + 4 : at + 8]):
            return time
    return None


def _options(block: bytes) -> tuple[tuple[int, ...], int | None, int | None]:
    """The DLC in use, the map and the game type, if they end just where a separator starts."""
    at = block.find(_OPTIONS_MARK, 0, 256) + 8
    try:
        (count,) = struct.unpack_from("<I", block, at)
        dlc = struct.unpack_from(f"<{count}I", block, at + 4)
        map_id, game_type, separator = _OPTIONS.unpack_from(block, at + 4 + 4 * count)
    except struct.error:
        return (), None, None
    return (dlc, map_id, game_type) if separator == _SEPARATOR else ((), None, None)


def _map_name(block: bytes, map_id: int | None, scenario: bool, known: Names) -> str:
    if map_id is None:
        return ""
    if not scenario and map_id not in _CUSTOM_MAPS:
        return known.map(map_id)  # a file name beside such an id is left from an earlier game
    files = (name for name, suffix in _FILE.findall(block) if scenario != suffix.startswith(b"rms"))
    return readable(next(files, b"Scenario" if scenario else b"Custom map"))


def _slots(block: bytes, known: Names) -> Iterator[tuple[int, Slot]]:
    """The seats that are taken, with their player numbers."""
    start = end = block.find(_SEPARATOR)
    last = block.rfind(_SEPARATOR)
    while (at := block.find(_STRING, end, last)) >= 0:
        end = _after_strings(block, at)
        if block.startswith(_STRING, end + 1):
            end = _after_strings(block, end + 1) + _TAIL.size
            if end >= last:
                return
            sitter, profile, number = _TAIL.unpack_from(block, end - _TAIL.size)
            if number > 0 and (sitter == _HUMAN or sitter in _COMPUTERS):
                slot, human = _slot(block[start:at], known), sitter == _HUMAN
                person = str(profile) if human and profile > 0 else ""
                yield number, slot._replace(human=human, profile=person)
            start = end


def _slot(before_strings: bytes, known: Names) -> Slot:
    head = _HEAD.search(before_strings)
    if not head:
        return Slot()
    colour, team, civilisation = map(ord, head.groups())
    return Slot(
        known.faction(civilisation), COLOURS.get(colour, ""), team=team - 1 if team else None
    )


def _after_strings(block: bytes, at: int) -> int:
    while block.startswith(_STRING, at):
        at += 4 + int.from_bytes(block[at + 2 : at + 4], "little")
    return at
