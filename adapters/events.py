"""The vocabulary that every game is translated into."""

import re
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum, StrEnum
from math import inf
from typing import Any, Literal, Protocol

import msgspec
import numpy as np
from msgspec.structs import force_setattr
from numpy.typing import NDArray

from ..errors import RecordingError

MAX_PLAYERS = 8  # numbered from 1
MAX_GAUGES = 32
MAX_GAME_MS = 24 * 3600 * 1000
NEUTRAL = 0  # the owner of what belongs to the map
UNKNOWN = -1  # no id, or an owner that cannot be told

Records = NDArray[Any]  # a structured array
Record = Any  # one element of it

# Control characters, line separators and what XML forbids.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]+")


def printable(text: str) -> str:
    """The text on one line, with a space in place of whatever a page or a feed cannot hold."""
    return " ".join(filter(None, _UNPRINTABLE.split(text)))


class Kind(IntEnum):
    """What happened. Kinds up to ``OTHER`` are player actions, and each gets a prediction."""

    MOVE = 0
    ORDER = 1  # a right-click on a target
    ATTACK = 2  # attack, attack-move, patrol, attack ground
    ABILITY = 3
    RALLY = 4
    BUILD = 5
    TRAIN = 6
    RESEARCH = 7
    TRADE = 8
    CANCEL = 9  # takes ``amount`` items out of a production queue
    OTHER = 10

    SNAPSHOT = 11  # closes a run of GAUGE events, and gets a prediction
    GAUGE = 12  # ``item`` indexes the adapter's gauges, ``value`` is the player's reading
    MILESTONE = 13  # ``item`` indexes the adapter's milestones

    CAMERA = 14  # these four feed the skill variables, never the win model
    SELECT = 15
    HOTKEY_ASSIGN = 16  # ``item`` is the key
    HOTKEY_SELECT = 17

    RESIGN = 18  # ``amount`` is 1 if the player's connection dropped
    END = 19  # the game says that it is over; ``player`` is a winner, if it names one
    GAUGES_LOST = 20  # snapshots turned implausible, and no more will come

    # Outcomes, from a game that records them. The story reads these in place of the orders.
    PLACED = 21  # a building was really begun, at ``x`` and ``y``, or turned into another
    TRAINED = 22  # ``amount`` units came out
    RESEARCHED = 23  # an upgrade was completed

    MOMENT = 24  # the recording tells of something itself; ``item`` indexes ``Decoder.notes``
    CAVEAT = 25  # viewers should know this from now on; ``item`` indexes ``Decoder.notes``


class Category(IntEnum):
    """What a BUILD, TRAIN, RESEARCH or ABILITY is about."""

    NONE = 0
    WORKER = 1
    ARMY = 2  # units, and the buildings that train them
    ECONOMY = 3  # buildings, trade units and upgrades
    TECHNOLOGY = 4  # military and other upgrades
    AGE = 5
    BASE = 6  # a town centre or town hall; the first is the origin of a player who has none
    DEFENCE = 7  # castles and towers
    WALL = 8
    COMPLEX = 9  # a unit or ability that the SkillCraft study codes as complex


EVENT = np.dtype(
    [
        ("game_ms", "i4"),  # never decreases
        ("kind", "u1"),
        ("category", "u1"),
        ("player", "i1"),  # 1 to MAX_PLAYERS, or 0 for none
        ("target_owner", "i1"),  # a player, NEUTRAL or UNKNOWN
        ("x", "f4"),  # NaN without coordinates
        ("y", "f4"),
        ("target", "i4"),  # an object id, or UNKNOWN
        ("item", "i4"),  # the game's own id of the unit, building or technology, or UNKNOWN
        ("amount", "i4"),  # how many items
        ("value", "f4"),  # what all of them cost in resources, or a gauge's reading
        ("work_ms", "i4"),  # how long one item takes to make; 0 if unknown
        ("first", "i4"),  # the subjects are Batch.subjects[first : first + count]
        ("count", "i4"),
    ],
    align=True,
)


class Capability(StrEnum):
    """What a recording offers. A model lists those that it needs."""

    HISTORY = "history"  # the commands go back to 0:00
    SNAPSHOTS = "snapshots"
    PRODUCTION = "production"  # every order to train, build or research names its player
    SELECTIONS = "selections"  # selections and hotkeys are recorded
    OUTCOMES = "outcomes"  # PLACED, TRAINED and RESEARCHED events come
    SKILLCRAFT = "skillcraft"  # the screen and the complex units are those of the SkillCraft study


# What a gauge may stand for in the story. The first six make up the standing.
Figure = Literal[
    "workers",
    "army",
    "losses",  # units lost since the start, workers included
    "bank",
    "army_supply",
    "lost_value",  # what the lost units cost
    "workers_lost",  # the workers among the losses, from which raids are told
    "idle_seconds",  # for how long the player's first base has made nothing
    "housed_seconds",  # and for how long the player has had no room for more units
    "income",
    "gathered",  # resources since the start
    "army_value",  # what the living army cost
    "supply",  # in use
    "supply_cap",
]


class Gauge(msgspec.Struct, frozen=True):
    """A per-player quantity that snapshots report."""

    name: str
    group: str  # "economy", "army", "technology" or "fights"
    sign: int  # 1 if more is better, -1 if it is worse, 0 if it can be either
    floor: float  # a reading at which differences start to matter; it steadies early ratios
    cumulative: bool = False  # summed by the adapter since the first byte, so it needs HISTORY
    trend: bool = True  # whether its recent change is a feature too
    spare: bool = False  # others say it better, so a new model reads it only if it has no history
    scored: bool = True  # False if it is only for the story and the lessons; such gauges come last
    unarmed: bool = False  # it can move before anyone has an army, so it is scored from the start
    shows: Figure | None = None
    # An estimate is labelled as one. Of a "lead", only who is ahead is good enough to show.
    accuracy: Literal["count", "estimate", "lead"] = "count"
    lead_after: float = inf  # it drifts into a mere lead once a player has lost this many units


class Player(msgspec.Struct, frozen=True, kw_only=True):
    number: int
    side: int | None  # 0 has the lowest player number; None if there are not two sides
    name: str
    faction: str = ""
    colour: str = ""  # "#rrggbb"
    origin: tuple[float, float] | None = None
    human: bool = True
    profile: str = ""  # the game's id of the person, which outlasts a change of name
    # Units that start upgraded: what orders call each, and its name.
    upgraded: tuple[tuple[str, str], ...] = ()

    def __post_init__(self) -> None:
        force_setattr(self, "name", printable(self.name))
        force_setattr(self, "faction", printable(self.faction))


class MatchInfo(msgspec.Struct, frozen=True, kw_only=True):
    """What is known before the first event."""

    game: str  # "aoe2", "sc2", ...
    id: str  # the same in every recording of one match
    version: str
    map: str
    map_size: tuple[float, float]
    players: tuple[Player, ...]
    clock_rate: float  # game seconds per real second
    capabilities: frozenset[Capability]
    gauges: tuple[Gauge, ...] = ()
    milestones: tuple[str, ...] = ()
    milestone_group: str = "technology"  # the cause under which a lead in milestones is booked
    faction_word: str = "faction"  # what the game calls one
    start_age: str | None = None  # where the milestones are ages, the first, if it is known
    map_rotation: float = 0  # degrees clockwise by which the game shows x right, y down
    clock_scale: float = 1.0  # seconds on the clock that players see, per game second
    rating_scale: float = 400.0  # the gap in ratings that multiplies the odds by ten
    map_id: str = ""  # the same in every language, where the game translates the map's name
    mode: str = ""  # the kind of game, such as "Empire Wars", where it is not the usual one
    start_ms: int = 0  # above 0 in a restored game
    played_at: int | None = None  # Unix time
    simulated: bool = False
    caveats: tuple[str, ...] = ()  # for viewers, such as what could not be read
    irregular: tuple[str, ...] = ()  # why it should not be trained on, such as "cheats"
    unsupported: str | None = None  # why there are not two sides

    def __post_init__(self) -> None:
        force_setattr(self, "map", printable(self.map))


class Note(msgspec.Struct, frozen=True):
    """The words of a MOMENT or CAVEAT event."""

    text: str  # a whole sentence
    kind: str = "other"  # this and ``major`` are those of the ``moment`` message
    major: bool = False

    def __post_init__(self) -> None:
        force_setattr(self, "text", printable(self.text))


class Step(msgspec.Struct, frozen=True, gc=False):
    """One line of a build order: an order, or its outcome where the game records outcomes."""

    game_ms: int
    kind: Literal["unit", "building", "upgrade", "milestone"]
    name: str
    amount: int = 1
    forward: bool = False  # a building nearer to an opponent's origin than to the side's own


class Opening(msgspec.Struct, frozen=True):
    name: str
    article: str = ""  # what a sentence needs before the name


class Vocabulary(msgspec.Struct, frozen=True, kw_only=True):
    """A game's words, and what its players find worth saying. All of it goes by items' names."""

    workers: str = "workers"
    ages: bool = False  # whether the milestones are ages, which a player is in until the next
    milestone: str = "reached {}"
    bases: frozenset[str] = frozenset()  # buildings whose second, third and so on are moments
    landmarks: frozenset[str] = frozenset()  # buildings of which each one is a moment
    first_buildings: frozenset[str] = frozenset()  # and those of which only the first is
    forward_buildings: frozenset[str] = frozenset()  # and those that are one near an opponent
    upgrades: frozenset[str] = frozenset()  # the upgrades that are a moment
    # For each upgrade that changes a unit: what orders call that unit, and its new name.
    lines: Mapping[str, tuple[str, str]] = {}
    plain_units: frozenset[str] = frozenset()  # units whose first is no moment
    small_units: Mapping[str, float] = {}  # the cheapest of those, as a share of a usual one
    plurals: Mapping[str, str] = {}  # the endings of names that have an unusual one
    major: frozenset[str] = frozenset()  # whatever deserves a caption on air
    # Names a player's opening as soon as the last step settles it. It gets the build order without
    # workers, walls and economic units and buildings, which are never moments either, and with only
    # the first of each building that is not named above.
    opening: Callable[[Sequence[Step]], Opening | None] | None = None


class Batch:
    """Events and their subject ids. A decoder reuses its batch: copy what must outlive a feed."""

    __slots__ = ("events", "size", "subjects")

    def __init__(self, events: Records, subjects: NDArray[np.int32], size: int) -> None:
        self.events = events  # of EVENT; only the first ``size`` count
        self.subjects = subjects
        self.size = size


class Decoder(Protocol):
    """Turns a recording's bytes into events, without I/O. Half a record is a normal state."""

    @property
    def info(self) -> MatchInfo | None:
        """None until the header is complete."""

    @property
    def clock_ms(self) -> int:
        """The game time that has been read."""
        ...

    @property
    def first_person(self) -> bool:
        """Whether the bytes so far show that a player's own game wrote them."""
        ...

    @property
    def recorder(self) -> int | None:
        """The number of the player whose game wrote the bytes, if they tell."""
        ...

    @property
    def vocabulary(self) -> Vocabulary: ...

    @property
    def notes(self) -> Sequence[Note]:
        """What MOMENT and CAVEAT events refer to. It only grows."""
        ...

    @property
    def error(self) -> RecordingError | None:
        """Why decoding stopped for good. The events before that point were still returned."""

    def feed(self, chunk: bytes) -> Batch:
        """Take the next bytes, and return the events that they complete."""
        ...

    def finish(self) -> Batch:
        """No more bytes will come. A format that is only read whole returns its events here."""
        ...

    def name_of(self, kind: int, item: int) -> str | None:
        """The English name of an event's unit, building or upgrade, or None if it is unknown."""
        ...

    def facts(self) -> dict[str, Any]:
        """Counts for ``inspect``, with at least ``action_records``, ``snapshots`` and ``resigned``.

        ``ratings``, where known, maps player numbers to ratings.
        """
        ...
