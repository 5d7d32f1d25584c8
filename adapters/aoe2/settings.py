"""What was chosen in the lobby, in any edition, and the names of those choices."""

import pkgutil
from functools import cache
from typing import NamedTuple

import msgspec

from ..events import MatchInfo

PLAUSIBLE_DATES = range(1_546_300_800, 4_102_444_800)  # Unix times from 2019 to 2099

# aocref's data sets.
CONQUERORS, WOLOLO_KINGDOMS, DEFINITIVE, RETURN_OF_ROME, HD = 0, 1, 100, 101, 300

DEATH_MATCH, EMPIRE_WARS = "Death Match", "Empire Wars"
_DUEL_LADDERS = {DEATH_MATCH: 1, "": 3, EMPIRE_WARS: 13}  # by mode; that of teams is the next

# The game's eight colours, in its order, lightened to be legible on a dark overlay.
COLOURS = dict(
    enumerate(
        ("#4a7dff", "#f0453a", "#3cc24a", "#f2d21f", "#2fd0d6", "#d655d6", "#a0a0a0", "#ff9224")
    )
)


class Slot(NamedTuple):
    faction: str = ""
    colour: str = ""
    human: bool = True
    team: int | None = None  # 0 for a player without one; None if the lobby does not decide it
    profile: str = ""


class Settings(NamedTuple):
    """Each part is empty where it could not be read."""

    slots: dict[int, Slot]  # by player number
    dataset: int = DEFINITIVE
    map: str = ""
    mode: str = ""  # if it has ladders of its own
    guid: bytes = b""
    encoding: str = "utf-8"  # of the players' names
    irregular: tuple[str, ...] = ()
    numbers: tuple[int, ...] = ()  # of the player in each taken slot; co-op partners share one
    played_at: int | None = None
    population_limit: int = 500  # the highest that a lobby offers


class _Civilisation(msgspec.Struct):
    name: str


class Names(msgspec.Struct):
    """The part of one of aocref's data sets that is needed."""

    civilizations: dict[int, _Civilisation]
    maps: dict[int, str]
    objects: dict[int, str | None]
    technologies: dict[int, str | None]

    def faction(self, civilisation: int) -> str:
        known = self.civilizations.get(civilisation)
        return known.name if known else f"Civilisation {civilisation}"

    def map(self, map_id: int) -> str:
        return self.maps.get(map_id, f"Map {map_id}")


@cache
def names(dataset: int) -> Names:
    text = pkgutil.get_data("aocref", f"data/datasets/{dataset}.json")
    return msgspec.json.decode(text or b"", type=Names)


def ladder_id(info: MatchInfo) -> int:
    """The ladder whose ratings count in a game of that mode and size."""
    return _DUEL_LADDERS[info.mode] + (len(info.players) > 2)


def readable(text: bytes, encoding: str = "utf-8") -> str:
    """A name as one line of text."""
    letters = text.decode(encoding, "replace")
    return "".join(
        letter for letter in letters if letter >= " " and not "\x7f" <= letter <= "\x9f"
    ).strip()
