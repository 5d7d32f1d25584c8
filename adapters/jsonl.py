"""The JSON Lines event format of docs/event-format.md, through which any game can be followed."""

import hashlib
from codecs import BOM_UTF8
from math import nan
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from ..errors import DamagedRecording, RecordingError
from .events import (
    MAX_GAME_MS,
    MAX_GAUGES,
    MAX_PLAYERS,
    NEUTRAL,
    UNKNOWN,
    Batch,
    Capability,
    Category,
    Gauge,
    Kind,
    MatchInfo,
    Player,
)
from .rows import Row, batch_of

MAX_LINE_BYTES = 64 << 10

Name = Annotated[str, Meta(min_length=1, max_length=100)]
Number = Annotated[int, Meta(ge=1, le=MAX_PLAYERS)]
Time = Annotated[int, Meta(ge=0, le=MAX_GAME_MS)]
Id = Annotated[int, Meta(ge=0, lt=2**31)]
Coordinate = Annotated[float, Meta(ge=0, le=1e6)]
Quantity = Annotated[float, Meta(ge=0, le=1e9)]
Positive = Annotated[float, Meta(ge=1e-3, le=1e6)]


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


class _Gauge(_Line):
    name: Annotated[str, Meta(pattern=r"^[a-z][a-z0-9_]{0,39}\Z")]
    group: Literal["economy", "army", "technology"]
    sign: Literal[-1, 0, 1]
    floor: Positive


class _Match(_Line):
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


class _Event(_Line):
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
    gauges: dict[Number, dict[str, Quantity]] | None = None


_read_match = msgspec.json.Decoder(_Match).decode
_read_event = msgspec.json.Decoder(_Event).decode
_KINDS = {kind.name.lower(): kind for kind in Kind if kind not in (Kind.GAUGE, Kind.GAUGES_LOST)}
_CATEGORIES = {category.name.lower(): category for category in Category}


class LineDecoder:
    """Reads each line as soon as it is complete, and stops at the first bad one."""

    def __init__(self, cameras: bool) -> None:
        self.info: MatchInfo | None = None
        self.error: RecordingError | None = None
        self.clock_ms = 0
        self.first_person = False
        self._cameras = cameras
        self._unfinished = b""
        self._line_number = self._actions = self._snapshots = 0
        self._ended = False
        self._players: list[int] = []
        self._resigned: list[int] = []

    def feed(self, chunk: bytes) -> Batch:
        rows: list[Row] = []
        subjects: list[int] = []
        if self.error or self._ended:
            return batch_of()
        *lines, self._unfinished = (self._unfinished + chunk).split(b"\n")
        if len(self._unfinished) > MAX_LINE_BYTES:
            lines.append(self._unfinished)
        for line in lines:
            self._line_number += 1
            try:
                rows += self._read(line, subjects)
            except (ValueError, RecursionError, msgspec.DecodeError) as error:
                failure = DamagedRecording if self.info else RecordingError
                self.error = failure(f"line {self._line_number}: {str(error)[:200]}")
            if self.error or self._ended:
                break
        return batch_of(rows, subjects)

    def finish(self) -> Batch:
        batch = self.feed(b"\n")
        if not self.info and not self.error:
            self.error = RecordingError('the input has no "match" line')
        return batch

    def facts(self) -> dict[str, Any]:
        return {
            "action_records": self._actions,
            "snapshots": self._snapshots,
            "resigned": self._resigned,
        }

    def _read(self, line: bytes, subjects: list[int]) -> list[Row]:
        if len(line) > MAX_LINE_BYTES:
            raise ValueError(f"longer than {MAX_LINE_BYTES >> 10} KB")
        if not (line := line.removeprefix(BOM_UTF8).strip()):
            return []
        if not self.info:
            match = _read_match(line)
            self.info, self.first_person = _info(match), match.first_person
            self._players = [player.number for player in self.info.players]
            return []
        event = _read_event(line)
        if event.game_ms < self.clock_ms:
            raise ValueError(f"game_ms goes back from {self.clock_ms} to {event.game_ms}")
        rows = [] if event.type == "tick" else self._rows(event, self.info, subjects)
        self.clock_ms = event.game_ms
        return rows

    def _rows(self, event: _Event, info: MatchInfo, subjects: list[int]) -> list[Row]:
        kind = _KINDS.get(event.type)
        if kind is None:
            raise ValueError(f"unknown type {event.type!r}")
        if kind is Kind.SNAPSHOT:
            return self._snapshot(event, info)
        if event.player not in self._players and (event.player or kind is not Kind.END):
            raise ValueError(f"player must be one of {self._players}")
        if event.target_owner > NEUTRAL and event.target_owner not in self._players:
            raise ValueError(f"target_owner must be 0 or one of {self._players}")
        if event.category not in _CATEGORIES:
            raise ValueError(f"category must be one of {', '.join(_CATEGORIES)}")
        placed = (event.x >= 0) + (event.y >= 0)  # NaN stands for absent
        if placed == 1 or (kind is Kind.CAMERA and not placed):
            raise ValueError("needs both x and y")
        player = event.player or 0
        head = event.game_ms, kind, _CATEGORIES[event.category], player, event.target_owner
        what = _item(event, kind, info), event.amount, event.cost, event.work_ms
        row = Row(*head, event.x, event.y, event.target, *what, len(subjects), len(event.subjects))
        subjects += event.subjects
        self._actions += kind <= Kind.OTHER
        self._ended = kind is Kind.END
        if kind is Kind.RESIGN and player not in self._resigned:
            self._resigned.append(player)
        return [row] if self._cameras or kind is not Kind.CAMERA else []

    def _snapshot(self, event: _Event, info: MatchInfo) -> list[Row]:
        names = [gauge.name for gauge in info.gauges]
        if not names:
            raise ValueError("a snapshot needs gauges to be declared in the match line")
        readings = event.gauges or {}
        if sorted(readings) != self._players or any({*r} != {*names} for r in readings.values()):
            raise ValueError(f"gauges must give {names} for each of the players {self._players}")
        self._snapshots += 1
        rows = [
            Row(event.game_ms, Kind.GAUGE, player=player, item=item, value=reading[name])
            for player, reading in readings.items()
            for item, name in enumerate(names)
        ]
        return [*rows, Row(event.game_ms, Kind.SNAPSHOT)]


def new_decoder(*, cameras: bool = False) -> LineDecoder:
    return LineDecoder(cameras)


def _item(event: _Event, kind: Kind, info: MatchInfo) -> int:
    if kind is Kind.MILESTONE:
        if event.name not in info.milestones:
            raise ValueError(f"name must be one of the declared milestones {list(info.milestones)}")
        return info.milestones.index(event.name)
    if kind in (Kind.HOTKEY_ASSIGN, Kind.HOTKEY_SELECT):
        if event.key is None:
            raise ValueError("needs a key")
        return event.key
    return event.item


def _info(match: _Match) -> MatchInfo:
    players = sorted(match.players, key=lambda player: player.number)
    if len({player.number for player in players}) < len(players):
        raise ValueError("two players have the same number")
    if len({gauge.name for gauge in match.gauges}) < len(match.gauges):
        raise ValueError("two gauges have the same name")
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
        id=match.id or hashlib.sha256(msgspec.json.encode(match)).hexdigest()[:16],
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
            )
            for player in players
        ),
        clock_rate=match.clock_rate,
        capabilities=frozenset(name for name, present in offered.items() if present),
        gauges=tuple(Gauge(**msgspec.structs.asdict(gauge)) for gauge in match.gauges),
        milestones=match.milestones,
        unsupported=None if len(teams) == 2 else f"the match has {len(teams)} sides, not two",
    )
