"""Reads whichever recordings grow, and decides which of them are live matches.

The watcher reports files that change, and each gets a tail. ``look`` reads the tails and does
nothing else, so it can run in a thread. ``receive`` queues what it found, and ``work`` feeds that
to the matches in small slices, so that viewers never wait for a long catch-up.

A file's date proves little, so liveness is judged by what we see. A file that appears while we
watch is on trial for a moment. If it is complete by then, or while it gains game time faster than
the game could write it, it is a copy and is not offered.
"""

from collections import deque
from collections.abc import Callable
from pathlib import Path

from ...adapters.games import SNIFF_BYTES, grows
from ...adapters.tail import Replaced, Tail
from ...adapters.watch import Sighting
from ...adapters.zips import MAX_RECORDING_BYTES, TOO_LARGE
from ...errors import RecordingError
from .bookmark import LiveMark
from .queue import Arrival
from .source import ABANDONED_SECONDS, STALL_SECONDS, NewMatch, Source

_SLICE_BYTES = 128 * 1024  # about a millisecond of work
_LONGEST_LOOK_SECONDS = 1.0  # a longer gap means that we were suspended, not that it was silent
_UNDER_WAY_MS = 5000
_GROWN_IDS = 50
# How long a trial lasts: for a file that only the game writes, one with next to no game time in
# it, and any other.
_SETTLE_SECONDS, _SHORT_TRIAL_SECONDS, _TRIAL_SECONDS = 0.25, 0.5, 2.0
_BURST_MS = 10_000  # the game time in one write of the game's
_FASTEST_RATE = 14  # game seconds per real second: the usual 1.7, fast-forwarded eight times

Look = tuple["File", bytes | None]  # None: the file now holds something else


class File:
    """One followed file, or standard input."""

    def __init__(self, source: Source, sighting: Sighting, resumed: LiveMark | None = None) -> None:
        self.source = source
        self.sighting = sighting
        self.resumed = resumed
        self.pending: deque[tuple[float, memoryview | None]] = deque()  # read, with when, not fed
        self.size = 0
        self.watched_seconds = 0.0
        self.part_fed = False  # the first of ``pending`` is the rest of a long read
        self.admitted = False  # it has been judged a live match
        self.fresh = False  # it has changed since it was last offered
        self._gains: deque[tuple[float, int]] = deque()  # when it gained how much game time
        self._header_at: float | None = None
        self._played_ms = 0

    def note_gain(self, at: float) -> None:
        """The bytes that were read at that time have been fed."""
        gain_ms, self._played_ms = self.source.played_ms - self._played_ms, self.source.played_ms
        self.fresh = True
        if self._header_at is None:
            self._header_at = at if self.source.key or self.source.error else None
            return
        self._gains.append((at, gain_ms))
        while self._gains[0][0] < at - _TRIAL_SECONDS:
            self._gains.popleft()
        # One large gain is a game that catches up. A run of them is a copy.
        gains = sorted(gain for _, gain in self._gains)
        self.source.copied = not self.sighting.trusted and _too_fast(sum(gains[:-2]))

    def passes_trial(self, now: float) -> bool:
        if self._header_at is None:
            return False
        if self.sighting.named or not self.sighting.appeared:
            return True
        watched = now - self._header_at
        if self.sighting.trusted or self.source.error:
            return watched >= _SETTLE_SECONDS
        if self.source.played_ms <= _BURST_MS:
            return watched >= _SHORT_TRIAL_SECONDS
        recent_ms = sum(gain for at, gain in self._gains if at > now - _TRIAL_SECONDS)
        return watched >= _TRIAL_SECONDS and not _too_fast(recent_ms)


def _too_fast(gain_ms: int) -> bool:
    return gain_ms > _BURST_MS + _FASTEST_RATE * _TRIAL_SECONDS * 1000


class Follower:
    """Calls ``offer`` with each live match, when it is first seen and whenever it has grown.

    It keeps the ids of the latest matches that were seen to grow in ``grown``.
    """

    def __init__(
        self,
        new_match: NewMatch,
        offer: Callable[[Source, Arrival], None],
        grown: list[str],
        *,
        keep: bool = False,
    ) -> None:
        self._grown = grown
        self.files: list[File] = []
        self._new_match = new_match
        self._offer = offer
        self._keep = keep  # the bytes, to learn from
        self._looked_at: float | None = None
        self._found_under_way = False

    def may_be_growing(self, match_id: str) -> bool:
        """Whether a file of that match was seen to grow, or is too new to us to rule that out."""
        new = (file for file in self.files if file.watched_seconds < STALL_SECONDS)
        return match_id in self._grown or any(file.source.id == match_id for file in new)

    def notice(self, sighting: Sighting) -> None:
        if not self._followed(sighting.path):
            self.files.append(File(Source(self._new_match, Tail(sighting.path)), sighting))

    def resume(self, mark: LiveMark, *, named: bool) -> None:
        """Follow the file that an earlier run had on air, whatever it is called by now."""
        path = Path(mark.path)
        source = Source(self._new_match, Tail(path, mark.head))
        self.files.append(File(source, Sighting(path, named=named), mark))

    def pipe(self) -> File:
        """The file to ``receive`` standard input for. None, in place of bytes, is its end."""
        self.files.append(File(Source(self._new_match), Sighting(Path("-"), True, named=True)))
        return self.files[-1]

    def look(self) -> list[Look]:
        """Read what each file has gained."""
        looks: list[Look] = []
        for file in list(self.files):
            if (tail := file.source.tail) and not file.source.lost and len(file.pending) < 1000:
                try:
                    looks.append((file, tail.read()))
                except Replaced:
                    looks.append((file, None))
        return looks

    def receive(self, looks: list[Look], now: float, wall: float) -> None:
        watched = min(now - (self._looked_at or now), _LONGEST_LOOK_SECONDS)
        self._looked_at = now
        for file in self.files:
            file.watched_seconds += watched
            file.source.silent_seconds += watched
        for file, chunk in looks:
            if file in self.files:
                self._queue(file, chunk, now, wall)

    def work(self, now: float) -> bool:
        """Feed one slice, and offer what is due. Says whether there is more to feed."""
        for file in list(self.files):
            if file.pending:
                self._judge(file, file.pending[0][0])  # as it stood until those bytes came
                if file in self.files:
                    self._feed(file)
                if file.pending or any(other.pending for other in self.files):
                    return True
            if file in self.files:
                self._judge(file, now)
        return False

    def _followed(self, path: Path, but: File | None = None) -> bool:
        sources = (file.source for file in self.files if file is not but)
        return any(one.tail and one.tail.path == path and not one.gone for one in sources)

    def _queue(self, file: File, chunk: bytes | None, now: float, wall: float) -> None:
        source, sighting, tail = file.source, file.sighting, file.source.tail
        if tail and (chunk is None or tail.path != sighting.path):
            source.lost = chunk is None
            file.sighting = sighting._replace(path=tail.path)
            # The old name may already hold the next match.
            self.notice(sighting._replace(appeared=file.size > 0, grew=False))
        if chunk is None:
            file.pending.append((now, None))
            return
        if not file.size and tail and not self._is_worth_following(file, tail, chunk):
            self.files.remove(file)  # the watcher reports it again if it changes
            return
        if not chunk:
            return
        source.changed_at = tail.changed_at if tail else wall
        source.grew |= bool(file.size) or sighting.grew or not tail
        source.silent_seconds = 0.0
        if not source.grew and not sighting.appeared:  # until we know better, go by its date
            source.silent_seconds = min(max(wall - source.changed_at, 0), ABANDONED_SECONDS / 2)
        file.size += len(chunk)
        file.pending.append((now, memoryview(chunk)))

    def _is_worth_following(self, file: File, tail: Tail, start: bytes) -> bool:
        if not start or (self._followed(tail.path, but=file) and not file.resumed):
            return False  # it is empty, locked or gone, or another tail has followed it here
        return file.sighting.named or len(start) < SNIFF_BYTES or grows(start)

    def _feed(self, file: File) -> None:
        source, (at, chunk) = file.source, file.pending.popleft()
        if chunk is None:
            if not source.tail:
                source.feed(b"")  # so that even an empty input is a match that fails
                source.finish()
                file.note_gain(at)
            return
        file.part_fed = len(chunk) > _SLICE_BYTES
        if file.part_fed:
            file.pending.appendleft((at, chunk[_SLICE_BYTES:]))
        if file.size > MAX_RECORDING_BYTES and not source.over:
            source.error = RecordingError(TOO_LARGE)
        if not source.over:
            source.feed(piece := bytes(chunk[:_SLICE_BYTES]))
            if self._keep:
                source.recorded += piece
        if not file.part_fed:
            file.note_gain(at)
        if source.grew and source.id and source.id not in self._grown:
            self._grown[:] = [*self._grown, source.id][-_GROWN_IDS:]

    def _judge(self, file: File, now: float) -> None:
        source, sighting = file.source, file.sighting
        if file.part_fed:
            return
        complete = bool(source.match and source.match.result)
        if not file.admitted and self._admits(file, now, complete):
            file.admitted = True
            under_way = not sighting.appeared and source.played_ms > _UNDER_WAY_MS
            self._found_under_way |= not sighting.appeared and not complete
            self._offer(source, Arrival(under_way, file.resumed, complete))
        elif file.admitted and file.fresh:
            self._offer(source, Arrival(under_way=True, complete=complete))
        file.fresh = False
        # A damaged file is kept for a while, or each new byte would make it look like a new match.
        unwanted = not file.admitted or source.error or source.gone
        patience = STALL_SECONDS if source.lost else ABANDONED_SECONDS
        if not file.pending and (complete or (unwanted and source.silent_seconds > patience)):
            self.files.remove(file)

    def _admits(self, file: File, now: float, complete: bool) -> bool:
        source, sighting = file.source, file.sighting
        if source.key and any(one.admitted and one.source.key == source.key for one in self.files):
            return True  # a live match whose file has been written again
        if not file.passes_trial(now):
            return False
        if sighting.named or file.resumed:
            return True
        if complete or (source.error and not source.blank and sighting.appeared):
            return False  # a copy; some are made at their full size and then filled in
        if source.error and not source.key and not sighting.path.suffix:
            return False  # nothing said that it was a recording
        # Of the files that were there at the start, only the newest is taken on its date alone.
        return sighting.appeared or source.grew or not self._found_under_way
