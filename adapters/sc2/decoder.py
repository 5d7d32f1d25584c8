"""The decoder for ``.SC2Replay`` files, which can only be read whole."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import DamagedRecording, RecordingError
from ..events import Batch, Kind, MatchInfo
from ..rows import Row, batch_of, in_order
from . import layouts, streams
from .abilities import explain
from .archive import Archive
from .commands import read_commands
from .roster import DREW, WON, Roster
from .story import VOCABULARY
from .tracker import GAUGES, MILESTONES, Census

MAX_BYTES = 16 << 20  # a 50-minute professional duel takes under 1 MB

_BUILD_THAT_UNDERSTATES_LENGTHS = 23925
_LAST_BUILD_THAT_BREAKS_ON_RESUMING = 26490  # it appends a second tracker stream to the first


class ReplayDecoder:
    """Keeps what it is fed, and returns every event from ``finish``."""

    first_person = False  # the file exists only once its match is over
    vocabulary = VOCABULARY
    notes = ()

    def __init__(self, cameras: bool) -> None:
        self.info: MatchInfo | None = None
        self.error: RecordingError | None = None
        self.recorder: int | None = None
        self.clock_ms = 0
        self._cameras = cameras
        self._content = bytearray()
        self._ordered: dict[tuple[int, int], str] = {}
        self._made: list[str] = []
        self._facts: dict[str, Any] = {"action_records": 0, "snapshots": 0, "resigned": []}

    def feed(self, chunk: bytes) -> Batch:
        if len(self._content) + len(chunk) > MAX_BYTES:
            self.error = RecordingError(f"a StarCraft II replay is at most {MAX_BYTES >> 20} MB")
        if not self.error:
            self._content += chunk
        return batch_of()

    def finish(self) -> Batch:
        if self.error or self.info:
            return batch_of()
        content, self._content = bytes(self._content), bytearray()
        try:
            return self._read(Archive(content))
        except RecordingError as error:
            self.error = error.detached()
        except Exception:  # on bad bytes, sc2reader and mpyq raise errors of every type
            self.error = DamagedRecording(
                "the StarCraft II replay is damaged, or from a newer game than this release reads"
            )
        return batch_of()

    def name_of(self, kind: int, item: int) -> str | None:
        if Kind.PLACED <= kind <= Kind.RESEARCHED and 0 <= item < len(self._made):
            return self._made[item]
        return self._ordered.get((kind, item))

    def facts(self) -> dict[str, Any]:
        return self._facts

    def _read(self, archive: Archive) -> Batch:
        build = archive.base_build
        played = streams.game_events(archive.read("replay.game.events"), build, archive.major)
        if build == _BUILD_THAT_UNDERSTATES_LENGTHS:
            archive.loops = int(played.table[:, layouts.LOOP].max(initial=archive.loops))
        resumed = layouts.Id.RESUME in played.table[:, layouts.ID]
        broken = resumed and build <= _LAST_BUILD_THAT_BREAKS_ON_RESUMING
        tracked = streams.tracker_events(archive.read("replay.tracker.events"))
        roster = Roster(archive, tracked, played)
        if broken:
            roster.tracked = streams.tracker_events(b"")
        actors = roster.actors()
        commands = read_commands(played, actors, roster, self._cameras)
        census = Census(roster)
        self._ordered, self._made = explain(commands.events, archive), list(census.names)
        snapshots = census.snapshots()
        info = roster.info(GAUGES if len(snapshots) else (), MILESTONES)

        left = _departures(played, actors, roster)
        ending = _ending(roster, left, max(roster.game_ms(archive.loops), 0))
        parts = [commands.events, census.outcomes(), snapshots]
        events = in_order(parts, ending[-1].game_ms, batch_of(ending).events)
        seats = roster.seats.items()
        self._facts = {
            "action_records": int((events["kind"] <= Kind.OTHER).sum()),
            "snapshots": int((events["kind"] == Kind.SNAPSHOT).sum()),
            "resigned": [row.player for row in ending[:-1]],
            "ratings": {number: seat.rating for number, seat in seats if seat.rating > 0},
            "leagues": {number: seat.league for number, seat in seats if 1 <= seat.league <= 7},
        }
        self.info, self.clock_ms = info, ending[-1].game_ms
        self.recorder = _recorder(played, actors)
        return Batch(events, commands.subjects, len(events))


def new_decoder(*, cameras: bool = False) -> ReplayDecoder:
    return ReplayDecoder(cameras)


def _departures(
    played: streams.GameEvents, actors: NDArray[np.int8], roster: Roster
) -> dict[int, int]:
    """When each player left, in the order of leaving. Of two partners, the second counts."""
    left: dict[int, int] = {}
    leavers = Counter[int]()
    for at in np.flatnonzero((played.table[:, layouts.ID] == layouts.Id.LEAVE) & (actors > 0)):
        number = int(actors[at])
        leavers[number] += 1
        if leavers[number] == len(roster.seats[number].users):
            left[number] = max(roster.game_ms(int(played.table[at, layouts.LOOP])), 0)
    return left


def _recorder(played: streams.GameEvents, actors: NDArray[np.int8]) -> int | None:
    """A replay stops when the one who saves it leaves. That may be an observer."""
    leaving = np.flatnonzero(played.table[:, layouts.ID] == layouts.Id.LEAVE)
    return int(actors[leaving[-1]]) or None if len(leaving) else None


def _ending(roster: Roster, left: dict[int, int], length_ms: int) -> list[Row]:
    """The resignations, then the END. The match is over once only one team has anyone left."""
    seats = roster.seats
    end_ms, present = length_ms, dict(seats)
    for number, game_ms in left.items():
        del present[number]
        if len({seat.team for seat in present.values()}) < 2:
            end_ms = min(game_ms, length_ms)
            break
    winner = next((number for number, seat in seats.items() if seat.result == WON), 0)
    drawn = any(seat.result == DREW for seat in seats.values())
    resignations = [
        Row(game_ms, Kind.RESIGN, player=number)
        for number, game_ms in left.items()
        if number not in present and game_ms <= end_ms and seats[number].result != WON
    ]
    return [*([] if drawn else resignations), Row(end_ms, Kind.END, player=winner)]
