"""Which live match is on air, and which wait their turn."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple
from weakref import WeakSet

from ...adapters.tail import path_text
from ...errors import InitiativeError
from .bookmark import LiveMark, Mark
from .lifecycle import Event, Phase
from .slot import RESULT_SECONDS, Slot
from .source import ABANDONED_SECONDS, Source

_MAX_QUEUED = 50


class Arrival(NamedTuple):
    """How a match came to our notice, which decides how it is cued."""

    under_way: bool = False  # it began before we watched
    resumed: Mark | None = None  # where an earlier run left it
    complete: bool = False  # it had ended before we saw it, and the user named its file


class _Entry(NamedTuple):
    slot: Slot
    arrival: Arrival


class LiveQueue:
    """``at_head`` is ``--clock head``. ``waits`` says whether a new match should wait for Play."""

    def __init__(self, *, at_head: bool, waits: Callable[[], bool]) -> None:
        self._at_head = at_head
        self._waits = waits
        self._line: deque[_Entry] = deque()
        self._dismissed: WeakSet[Source] = WeakSet()  # never to be queued again
        self._shadows: WeakSet[Source] = WeakSet()  # second files of a match in the line
        self._cut_short: _Entry | None = None  # the match before this one, by End or by Next

    @property
    def current(self) -> Slot | None:
        return self._line[0].slot if self._line else None

    @property
    def sources(self) -> list[Source]:
        return [entry.slot.source for entry in self._line]

    @property
    def queued(self) -> int:
        return max(len(self._line) - 1, 0)

    @property
    def left_behind(self) -> bool:
        """The game has gone on to another match, and this one's file will never name a winner."""
        if not self.queued:
            return False
        source = self._line[0].slot.source
        return source.winner is None and (source.over or source.stalled or source.gone)

    @property
    def arrival(self) -> Arrival:
        """That of the current match."""
        return self._line[0].arrival

    @property
    def cut_short(self) -> Slot | None:
        """The match that ``undo`` would bring back."""
        return self._cut_short.slot if self._cut_short else None

    def mark(self) -> LiveMark | None:
        """Where the current match stands, if it comes from a file."""
        if not (slot := self.current) or not (tail := slot.source.tail):
            return None
        game_ms, ended = slot.clock.game_ms, slot.phase is Phase.ENDED
        return LiveMark(path=path_text(tail.path), head=tail.head, game_ms=game_ms, ended=ended)

    def offer(self, source: Source, arrival: Arrival) -> None:
        """Take a match that has just been seen or has grown. Offering it again does no harm."""
        if source in self._dismissed or source in self.sources:
            return
        slots = (entry.slot for entry in self._line)
        twin = next((slot for slot in slots if source.key and slot.source.key == source.key), None)
        if twin and (twin.source.lost or not twin.source.over):
            old = twin.source
            if old.gone or (old.stalled and source.head_ms > old.head_ms):
                # The same match from other bytes: the clock and the pre-game chance carry on.
                twin.source, source.players = source, old.players
                self._dismissed.add(old)
            else:
                self._shadows.add(source)
        elif source not in self._shadows and not (twin and arrival.complete):
            if self.queued >= _MAX_QUEUED:
                self._dismissed.add(self._line[1].slot.source)
                del self._line[1]
            self._line.append(_Entry(Slot(source), arrival))
            if not self.queued:
                self._cue()

    def move_on(self, now: float, *, withheld: bool, told: bool) -> bool:
        """Give way to a newer match if the current one is done. Says whether anything changed.

        ``told`` says that viewers have had time to read its last captions.
        """
        if not self.queued:
            return False
        slot = self._line[0].slot
        source = slot.source
        # Nobody is watching a picture that matches this clock, so nothing is cut short.
        unwatched = withheld or slot.held or (self._at_head and slot.phase is Phase.AT_HEAD)
        at_once = self._at_head or source.blank
        if slot.ended and not at_once and not (told and slot.ended_for(RESULT_SECONDS, now)):
            return False
        if slot.ended:
            self.next()
        elif source.gone and not source.over and not withheld:
            source.finish()
        elif (
            (source.copied and not self._at_head)
            or (unwatched and (source.over or source.stalled or source.gone))
            or (slot.caught_up and not source.over and source.silent_seconds > ABANDONED_SECONDS)
        ):
            self._step()  # with no result; if it grows again, it is offered again
        else:
            return False
        return True

    def next(self) -> None:
        """Leave the current match for good."""
        if not self.queued:
            raise InitiativeError("no newer match is waiting")
        left = self._line[0]
        self._dismissed.add(left.slot.source)
        self._step()
        if left.slot.phase is Phase.ENDED or not left.slot.ended:
            self._cut_short = left

    def undo(self) -> Slot:
        """Bring back the match that was cut short, though the next has taken over."""
        entry, self._cut_short = self._cut_short, None
        assert entry
        self._line[0].slot.apply(Event.REQUEUE)
        self._line.appendleft(entry)
        self._dismissed.discard(entry.slot.source)
        return entry.slot

    def _step(self) -> None:
        self._line.popleft()
        self._cut_short = None
        self._cue()

    def _cue(self) -> None:
        slot, arrival = self._line[0]
        if self._at_head:
            slot.go_to_head(may_leap=True)
        elif mark := arrival.resumed:
            slot.reopen(mark.game_ms, ended=mark.ended)
        else:
            slot.clock.seek(0)
            starts = Event.CUE if self._waits() else Event.PLAY
            slot.apply(Event.HOLD if arrival.under_way else starts)
