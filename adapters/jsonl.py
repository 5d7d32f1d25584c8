"""The JSON Lines event format of docs/event-format.md, through which any game can be followed."""

from codecs import BOM_UTF8
from typing import Any

import msgspec

from ..errors import DamagedRecording, RecordingError
from .events import (
    NEUTRAL,
    UNKNOWN,
    Batch,
    Category,
    Kind,
    MatchInfo,
    Note,
    Vocabulary,
)
from .jsonl_lines import EventLine, MatchLine, match_info
from .rows import Row, batch_of

MAX_LINE_BYTES = 64 << 10

_read_match = msgspec.json.Decoder(MatchLine).decode
_read_event = msgspec.json.Decoder(EventLine).decode
_KINDS = {kind.name.lower(): kind for kind in Kind if Kind.GAUGE != kind <= Kind.END}
_KINDS["moment"] = Kind.MOMENT
_MAKING = (Kind.BUILD, Kind.TRAIN, Kind.RESEARCH)
_LAST_ID, _MOST_NAMES, _LONGEST_NAME = 2**31 - 1, 10_000, 100
_CATEGORIES = {category.name.lower(): category for category in Category}


class LineDecoder:
    """Reads each line as soon as it is complete, and stops at the first bad one."""

    def __init__(self, cameras: bool) -> None:
        self.info: MatchInfo | None = None
        self.error: RecordingError | None = None
        self.clock_ms = 0
        self.first_person = False
        self.recorder: int | None = None
        self.vocabulary = Vocabulary()
        self.notes: list[Note] = []
        self._cameras = cameras
        self._unfinished = b""
        self._line_number = 1
        self._actions = self._snapshots = 0
        self._ended = False
        self._players: list[int] = []
        self._resigned: list[int] = []
        self._ratings: dict[int, int] = {}
        self._names: dict[tuple[int, int], str] = {}  # by kind and item
        self._items: dict[str, int] = {}  # made up for names that come without one

    def feed(self, chunk: bytes) -> Batch:
        rows: list[Row] = []
        subjects: list[int] = []
        if self.error or self._ended:
            return batch_of()
        first = self._line_number
        *lines, self._unfinished = (self._unfinished + chunk).split(b"\n")
        self._line_number += len(lines)
        if len(self._unfinished) > MAX_LINE_BYTES or _is_whole(self._unfinished):
            lines.append(self._unfinished)
            self._unfinished = b""
        for number, line in enumerate(lines, first):
            try:
                rows += self._read(line, subjects)
            except (ValueError, RecursionError, msgspec.DecodeError) as error:
                failure = DamagedRecording if self.info else RecordingError
                self.error = failure(f"line {number}: {str(error)[:200]}")
            if self.error or self._ended:
                break
        return batch_of(rows, subjects)

    def finish(self) -> Batch:
        batch = self.feed(b"\n")
        if not self.info and not self.error:
            self.error = RecordingError('the input has no "match" line')
        return batch

    def name_of(self, kind: int, item: int) -> str | None:
        return self._names.get((kind, item))

    def facts(self) -> dict[str, Any]:
        return {
            "action_records": self._actions,
            "snapshots": self._snapshots,
            "resigned": self._resigned,
            "ratings": self._ratings,
        }

    def _read(self, line: bytes, subjects: list[int]) -> list[Row]:
        if len(line) > MAX_LINE_BYTES:
            raise ValueError(f"longer than {MAX_LINE_BYTES >> 10} KB")
        if not (line := line.removeprefix(BOM_UTF8).strip()):
            return []
        if not self.info:
            match = _read_match(line)
            self.info, self.recorder = match_info(match), match.recorder
            self.first_person = match.first_person or match.recorder is not None
            self._players = [player.number for player in self.info.players]
            self._ratings = {p.number: round(p.rating) for p in match.players if p.rating}
            self.vocabulary = Vocabulary(ages=match.start_age is not None)
            return []
        event = _read_event(line)
        if event.game_ms < self.clock_ms:
            raise ValueError(f"game_ms goes back from {self.clock_ms} to {event.game_ms}")
        rows = [] if event.type == "tick" else self._rows(event, self.info, subjects)
        self.clock_ms = event.game_ms
        return rows

    def _rows(self, event: EventLine, info: MatchInfo, subjects: list[int]) -> list[Row]:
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
        amount = 0 if kind is Kind.RESIGN else event.amount  # there, 1 would be a lost connection
        what = self._item(event, kind, info), amount, event.cost, event.work_ms
        row = Row(*head, event.x, event.y, event.target, *what, len(subjects), len(event.subjects))
        subjects += event.subjects
        self._actions += kind <= Kind.OTHER
        self._ended = kind is Kind.END
        if kind is Kind.RESIGN and player not in self._resigned:
            self._resigned.append(player)
        return [row] if self._cameras or kind is not Kind.CAMERA else []

    def _item(self, event: EventLine, kind: Kind, info: MatchInfo) -> int:
        if kind is Kind.MILESTONE:
            if event.name not in info.milestones:
                declared = list(info.milestones)
                raise ValueError(f"name must be one of the declared milestones {declared}")
            return info.milestones.index(event.name)
        if kind in (Kind.HOTKEY_ASSIGN, Kind.HOTKEY_SELECT):
            if event.key is None:
                raise ValueError("needs a key")
            return event.key
        if kind is Kind.MOMENT:
            if not event.text.strip():
                raise ValueError("needs a text")
            self.notes.append(Note(event.text, event.kind, event.major))
            return len(self.notes) - 1
        if kind not in _MAKING or not event.name or len(self._names) >= _MOST_NAMES:
            return event.item
        item, name = event.item, event.name[:_LONGEST_NAME]
        if item == UNKNOWN:
            item = self._items.setdefault(name, _LAST_ID - len(self._items))
        self._names.setdefault((kind, item), name)
        return item

    def _snapshot(self, event: EventLine, info: MatchInfo) -> list[Row]:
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


def _is_whole(line: bytes) -> bool:
    """Whether a line lacks only its newline, as a saved file's last one often does."""
    try:
        return line.rstrip().endswith(b"}") and bool(msgspec.json.decode(line))
    except (ValueError, RecursionError, msgspec.DecodeError):
        return False
