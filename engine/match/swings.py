"""Finds the swings that are worth saying, using only what was known at the time.

The position is sampled every few seconds. A swing opens when it has moved far enough within a few
minutes, and from then on is the largest such move so far. It is announced once that has stood for a
while. If the curve gives back too much before then, it was a blip, and nothing is said.

A change of lead is never a blip. It is announced at the latest when it starts to rebound, and if no
swing holds it, it becomes one however long it took.
"""

from dataclasses import dataclass
from typing import NamedTuple

STEP_MS = 5000
SMALLEST_SWING = 0.22
LONGEST_MS = 240_000  # of any swing but a slow change of lead
HOLD_MS = 30_000
MOST_GIVEN_BACK = 0.25
CLEAR_LEAD = 0.14  # a little under 65%, since the curve may pass that between two samples
_CREEP = 0.02  # a swing that grows by less does not put off the announcement
_LONGEST, _HOLD = LONGEST_MS // STEP_MS, HOLD_MS // STEP_MS
_RUN_UP = 12  # how many samples before the old lead was last clear a change of lead may start


class Swing(NamedTuple):
    """Each of these is a sample's number."""

    since: int
    peak: int
    known: int


@dataclass(slots=True)
class _Open:
    since: int
    peak: int
    way: int  # 1 if side 0 gains, and else -1
    size: float
    grown: int  # the sample at which it last really grew
    grown_size: float
    slow: bool = False
    changes_lead: bool = False


class SwingFinder:
    def __init__(self) -> None:
        self._leads: list[float] = []
        self._floor = 0  # the next swing starts no earlier than this sample
        self._low = self._high = 0  # the extremes since then, within the longest swing
        self._open: _Open | None = None
        self._leader = self._led = 0  # the way of the last clear lead, and its last sample

    def update(self, samples: list[float], newest: list[float]) -> list[Swing]:
        """Take more samples of side 0's lead, each with the lead when it became known."""
        leads, found, first = self._leads, [], len(self._leads)
        leads += samples
        for at, lead in enumerate(samples, first):
            if lead <= leads[self._low]:
                self._low = at
            if lead >= leads[self._high]:
                self._high = at
            if at - self._low > _LONGEST or at - self._high > _LONGEST:
                self._forget_before(at - _LONGEST, at)
            if self._open and (swing := self._follow(self._open, at, newest[at - first])):
                found.append(swing)
            if not self._open:
                if lead - leads[self._low] >= SMALLEST_SWING and self._is_peak(self._low, at, 1):
                    self._begin(self._low, at, 1)
                elif leads[self._high] - lead >= SMALLEST_SWING and self._is_peak(
                    self._high, at, -1
                ):
                    self._begin(self._high, at, -1)
            if not -CLEAR_LEAD < lead < CLEAR_LEAD:
                way = 1 if lead > 0 else -1
                if way == -self._leader:
                    self._change_lead(at, way)
                self._leader, self._led = way, at
        return found

    def close(self, lead: float) -> Swing | None:
        """The swing that is under way when the match ends with ``lead``."""
        last = len(self._leads) - 1
        swing, self._open = self._open, None
        if swing and (swing.changes_lead or self._holds(swing, lead)):
            return Swing(swing.since, swing.peak, last + 1)
        return None

    def _is_peak(self, since: int, at: int, way: int) -> bool:
        """Whether the curve has been no further that way since then."""
        furthest = max if way > 0 else min
        return self._leads[at] == furthest(self._leads[since : at + 1])

    def _begin(self, since: int, at: int, way: int, slow: bool = False) -> _Open:
        size = way * (self._leads[at] - self._leads[since])
        self._open = _Open(since, at, way, size, at, size, slow)
        return self._open

    def _change_lead(self, at: int, way: int) -> None:
        leads, swing = self._leads, self._open
        if all(way * lead > 0 for lead in leads[self._floor : at]):
            return  # the last swing told of it
        if not swing or swing.way != way:
            starts = range(at - 1, max(self._floor, self._led - _RUN_UP) - 1, -1)
            swing = self._begin(min(starts, key=lambda n: way * leads[n]), at, way, slow=True)
        swing.changes_lead = True

    def _follow(self, swing: _Open, at: int, newest: float) -> Swing | None:
        leads = self._leads
        since = swing.since if swing.slow else self._low if swing.way > 0 else self._high
        if (size := swing.way * (leads[at] - leads[since])) > swing.size:
            swing.since, swing.peak, swing.size = since, at, size
            if size - swing.grown_size >= _CREEP:
                swing.grown, swing.grown_size = at, size
        holds = self._holds(swing, leads[at]) and self._holds(swing, newest)
        if holds and at - swing.grown < _HOLD:
            return None
        self._open = None
        if not (holds or swing.changes_lead):
            return None
        self._floor = swing.peak
        self._forget_before(swing.peak, at)
        return Swing(swing.since, swing.peak, at)

    def _holds(self, swing: _Open, lead: float) -> bool:
        return swing.way * (self._leads[swing.peak] - lead) <= MOST_GIVEN_BACK * swing.size

    def _forget_before(self, first: int, last: int) -> None:
        """Find the extremes anew, where they are older than ``first``."""
        latest_first = self._leads[first : last + 1][::-1]
        if self._low < first:
            self._low = last - latest_first.index(min(latest_first))
        if self._high < first:
            self._high = last - latest_first.index(max(latest_first))
