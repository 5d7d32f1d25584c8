"""The lines of the JSON Lines format, with the bounds that the kernels rely on."""

import hashlib
from math import nan
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from .events import (
    MAX_GAME_MS,
    MAX_GAUGES,
    MAX_PLAYERS,
    NEUTRAL,
    UNKNOWN,
    Capability,
    Gauge,
    MatchInfo,
    Player,
)

Name = Annotated[str, Meta(min_length=1, max_length=100)]
Word = Annotated[str, Meta(pattern=r"^[a-z][a-z0-9_]{0,39}\Z")]
Number = Annotated[int, Meta(ge=1, le=MAX_PLAYERS)]
Time = Annotated[int, Meta(ge=0, le=MAX_GAME_MS)]
Id = Annotated[int, Meta(ge=0, lt=2**31)]
Coordinate = Annotated[float, Meta(ge=0, le=1e6)]
Quantity = Annotated[float, Meta(ge=0, le=1e9)]
Positive = Annotated[float, Meta(ge=1e-3, le=1e6)]

_IN_THE_ID_IF_SET = {"played_at", "profile", "rating"}
_NOT_IN_THE_ID = {"recorder", "start_age", "clock_scale", "rating_scale", "shows", "accuracy"}


class _Line(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    """A misspelt field is an error, and never a silent default."""


class _Player(_Line):
    number: Number
    name: Name
    team: int | None = None
    faction: Annotated[str, Meta(max_length=100)] = ""
    colour: Annotated[str, Meta(pattern=r"^(#[0-9a-fA-F]{6})?\Z")] = ""
    origin: tuple[Coordinate, Coordinate] | None = None
    human: bool = True
    profile: Annotated[str, Meta(max_length=100)] | Annotated[int, Meta(ge=0)] = ""
    rating: Annotated[float, Meta(ge=0, le=100_000)] | None = None


class _Gauge(_Line):
    name: Word
    group: Literal["economy", "army", "technology", "fights"]
    sign: Literal[-1, 0, 1]
    floor: Positive
    trend: bool = True
    shows: Literal["workers", "army", "losses", "bank", "workers_lost"] | None = None
    accuracy: Literal["count", "estimate", "lead"] = "count"


class MatchLine(_Line):
    type: Literal["match"]
    format: Literal[1]
    game: Annotated[str, Meta(pattern=r"^[a-z0-9][a-z0-9_-]{0,39}\Z")]
    map_size: tuple[Positive, Positive]
    players: Annotated[list[_Player], Meta(min_length=1)]
    id: Name | None = None
    version: Name = "unknown"
    map: Name = "Unknown map"
    clock_rate: Annotated[float, Meta(ge=0.01, le=100)] = 1.0
    gauges: Annotated[tuple[_Gauge, ...], Meta(max_length=MAX_GAUGES)] = ()
    milestones: Annotated[tuple[Name, ...], Meta(max_length=16)] = ()
    selections: bool = False
    first_person: bool = False
    recorder: Number | None = None
    played_at: Annotated[float, Meta(gt=0, lt=2**33)] | None = None
    start_age: Name | None = None
    clock_scale: Annotated[float, Meta(ge=0.01, le=100)] = 1.0
    rating_scale: Positive = 400.0


class EventLine(_Line):
    type: str
    game_ms: Time
    player: Number | None = None
    x: Coordinate = nan
    y: Coordinate = nan
    subjects: Annotated[tuple[Id, ...], Meta(max_length=1000)] = ()
    target: Id = UNKNOWN
    target_owner: Annotated[int, Meta(ge=NEUTRAL, le=MAX_PLAYERS)] = UNKNOWN
    category: str = "none"
    item: Id = UNKNOWN
    amount: Annotated[int, Meta(ge=1, le=1000)] = 1
    cost: Quantity = 0.0
    work_ms: Time = 0
    key: Annotated[int, Meta(ge=0, le=63)] | None = None
    name: str = ""
    text: Annotated[str, Meta(max_length=300)] = ""
    kind: Name = "other"
    major: bool = False
    gauges: dict[Number, dict[str, Quantity]] | None = None


def match_info(match: MatchLine) -> MatchInfo:
    players = sorted(match.players, key=lambda player: player.number)
    if len({player.number for player in players}) < len(players):
        raise ValueError("two players have the same number")
    if match.recorder not in (None, *(player.number for player in players)):
        raise ValueError("the recorder is not one of the players")
    if len({gauge.name for gauge in match.gauges}) < len(match.gauges):
        raise ValueError("two gauges have the same name")
    shown = [gauge.shows for gauge in match.gauges if gauge.shows]
    if len(set(shown)) < len(shown):
        raise ValueError("two gauges show the same thing")
    team_of = {p.number: (p.team, p.number if p.team is None else 0) for p in players}
    teams = list(dict.fromkeys(team_of.values()))
    offered = {
        Capability.HISTORY: True,
        Capability.PRODUCTION: True,
        Capability.SNAPSHOTS: bool(match.gauges),
        Capability.SELECTIONS: match.selections,
    }
    return MatchInfo(
        game=match.game,
        id=match.id or _default_id(match),
        version=match.version,
        map=match.map,
        map_size=match.map_size,
        players=tuple(
            Player(
                number=player.number,
                side=teams.index(team_of[player.number]) if len(teams) == 2 else None,
                name=player.name,
                faction=player.faction,
                colour=player.colour.lower(),
                origin=player.origin,
                human=player.human,
                profile=str(player.profile),
            )
            for player in players
        ),
        clock_rate=match.clock_rate,
        capabilities=frozenset(name for name, present in offered.items() if present),
        gauges=tuple(Gauge(**msgspec.structs.asdict(gauge)) for gauge in match.gauges),
        milestones=match.milestones,
        start_age=match.start_age,
        clock_scale=match.clock_scale,
        rating_scale=match.rating_scale,
        played_at=int(match.played_at) if match.played_at else None,
        unsupported=None if len(teams) == 2 else f"the match has {len(teams)} sides, not two",
    )


def _default_id(match: MatchLine) -> str:
    """A hash of the line. Stored models name matches by id, so a new field must not change it."""
    line = msgspec.to_builtins(match)
    for part in (line, *line["players"], *line["gauges"]):
        for field in _NOT_IN_THE_ID & part.keys():
            del part[field]
        for field in _IN_THE_ID_IF_SET & part.keys():
            if not part[field]:
                del part[field]
    return hashlib.sha256(msgspec.json.encode(line)).hexdigest()[:16]
