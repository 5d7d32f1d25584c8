"""From readings of a clock, some of them wrong or missing, to a time and a speed that are sure.

A clock that shows 754 seconds is somewhere between 754 and 755. Several readings of a clock that
runs steadily leave only a few speeds possible, and narrow its place to a fraction of a second. The
tracker keeps such a *run* of readings. A reading that is not where the run predicts changes
nothing: it is kept as a *doubt*. Doubts that agree with each other become the new run, which is how
pauses, changes of speed and jumps are all followed. The further they are from the old run, the
more agreement it takes. A clock that comes back into view where it was due needs none.

There is no I/O here, and the time is an argument.
"""

from typing import NamedTuple

import numpy as np

from ..broadcast.clock import PictureTime

# Clock seconds per real second, in steps of 2%. Games play at 1 to 2, and replays at up to 16 times
# that. A clock that is slower than all of these, such as the time of day, stands still.
_RATES = np.geomspace(0.2, 40, 268)
_LOOK_SECONDS = (0.3, 0.08, 0.15, 0.2)  # by the number of doubts: the first is checked at once
_MEMORY_SECONDS = 6.0
_JITTER_SECONDS = 0.06  # how far a picture's age can be off, in real time
_LEEWAY = 0.1  # how far a reading can be from its prediction, besides that, in clock seconds
_NEAR = 2  # a step of up to this many clock seconds is a pause or its end, and no jump
_STILL_SECONDS = 1.1  # longer than a running clock shows one value, which may be misread throughout
# A value that lasts a fifth too long means a pause. The lower bound is above one second of a game
# at normal speed, so that slowing down to that is not taken for a pause.
_PAUSE_SECONDS = (0.65, 3.0)
_STRETCH_SECONDS = 1.2  # a fit that is shorter than this can straddle a change of speed
_MISSES = 2  # readings in a row without a clock, after which it is out of view
_DRIFT, _MOST_DRIFT = 0.05, 3.0  # of an unseen clock: a share of its advance, up to these seconds
_UNSURE_SECONDS = 2.5  # doubts that do not agree for this long also count as no clock


class _Reading(NamedTuple):
    at: float
    seconds: int


class _Fit(NamedTuple):
    """The newest readings that one speed explains, and where each of ``_RATES`` puts the last.

    A speed is possible where ``earliest`` is below ``latest``.
    """

    readings: list[_Reading]
    earliest: np.ndarray
    latest: np.ndarray


def _fit(readings: list[_Reading]) -> _Fit:
    recent = [one for one in readings if readings[-1].at - one.at <= _MEMORY_SECONDS]
    at, seconds = np.array(recent[::-1]).T[:, :, None]
    age = at[0] - at
    earliest = np.maximum.accumulate(seconds + _RATES * (age - _JITTER_SECONDS))
    latest = np.minimum.accumulate(seconds + 1 + _RATES * (age + _JITTER_SECONDS))
    count = int((earliest < latest).any(axis=1).sum())
    return _Fit(recent[-count:], earliest[count - 1], latest[count - 1])


def _can_follow(first: _Reading, second: _Reading) -> bool:
    return first.seconds <= second.seconds and len(_fit([first, second]).readings) == 2


class Tracker:
    """Call ``see`` with every reading, in order, and then look at ``time``."""

    def __init__(self) -> None:
        # Always within the second that was last read. None while no clock is in view.
        self.time: PictureTime | None = None
        self.has_run = False  # the clock has been seen to count up for some seconds
        self._run: list[_Reading] = []
        self._doubts: list[_Reading] = []
        self._stray: _Reading | None = None  # the last reading, if it fitted not even the doubts
        self._misses = 0
        self._last_seen: PictureTime | None = None  # before the clock went out of view
        self._likeliest = 0.0  # where the clock was at the run's last reading
        # How much each speed has been used. A caster comes back to the same few, so after a change
        # these are preferred until enough readings tell the speed by themselves.
        self._habit = np.where((_RATES >= 1) & (_RATES <= 2), 0.05, 0.01)

    @property
    def interval(self) -> float:
        """The seconds from this reading to when the next is wanted."""
        return _LOOK_SECONDS[min(len(self._doubts), len(_LOOK_SECONDS) - 1)]

    def see(self, at: float, seconds: int | None) -> None:
        """Take what the clock read at the monotonic time ``at``; None if nothing was legible."""
        self._misses = self._misses + 1 if seconds is None else 0
        if seconds is not None:
            self._weigh(_Reading(at, seconds))
        if self._misses >= _MISSES:
            self.lose()
        elif self.time and self._doubts and at - self.time.at > _UNSURE_SECONDS:
            self.time, self._run = None, []

    def lose(self) -> None:
        """The clock is out of view."""
        self._last_seen = self.time or self._last_seen
        self.time, self._run, self._doubts = None, [], []

    def _weigh(self, reading: _Reading) -> None:
        stray, self._stray = self._stray, None
        if self._expects(reading):
            self._accept([*self._run, reading])
            return
        if self._returns(reading):
            return
        if self._doubts and not _can_follow(self._doubts[-1], reading):
            if not stray and len(self._doubts) > 1:
                self._stray = reading  # one misread does not undo what several agree on
                return
            self._doubts = [stray] if stray and _can_follow(stray, reading) else []
        self._doubts = doubts = _fit([*self._doubts, reading]).readings
        first = doubts[0]
        if len(doubts) >= 2 and all(map(self._is_near, doubts)):
            # If one speed explains a good stretch, ours was merely off. Otherwise it has changed.
            both = _fit(self._run + doubts).readings
            same = [one for one in self._run if one.seconds == reading.seconds]
            self._accept(both if reading.at - both[0].at > _STRETCH_SECONDS else same + doubts)
        elif len(doubts) >= 3 and (
            first.seconds < reading.seconds or reading.at - first.at >= _STILL_SECONDS
        ):
            self._accept(doubts)

    def _returns(self, reading: _Reading) -> bool:
        """Take the reading at once, if the clock has run on or stood still while out of view."""
        if not (seen := self._last_seen):
            return False
        advance = seen.rate * (reading.at - seen.at)
        off = reading.seconds - seen.shown_ms / 1000
        ran_on = abs(off - advance) < min(1 + _DRIFT * advance, _MOST_DRIFT)
        if not ran_on and not -1 < off < 1:
            return False
        self.time = PictureTime(reading.seconds * 1000, seen.rate if ran_on else 0.0, reading.at)
        self._run, self._doubts, self._last_seen = [reading], [], None
        self._likeliest = reading.seconds + 0.5
        return True

    def _predict(self, at: float) -> float:
        assert self.time
        return self._likeliest + self.time.rate * (at - self.time.at)

    def _expects(self, reading: _Reading) -> bool:
        if not self.time or reading.seconds < self._run[-1].seconds:
            return False
        leeway = _LEEWAY + self.time.rate * _JITTER_SECONDS
        return abs(self._predict(reading.at) - reading.seconds - 0.5) < 0.5 + leeway

    def _is_near(self, reading: _Reading) -> bool:
        """Whether the clock may have stopped, slowed or started again, as opposed to jumped."""
        if not self.time:
            return False
        before = self._run[-1].seconds
        return before <= reading.seconds <= max(before + _NEAR, self._predict(reading.at))

    def _accept(self, readings: list[_Reading]) -> None:
        at, seconds = readings[-1]
        self._doubts, self._last_seen = [], None
        unchanged = at - next(one.at for one in readings if one.seconds == seconds)
        if self._stands(seconds, unchanged):
            # A short stop may turn out to be a slower speed, which the earlier readings then show.
            self._run = readings if unchanged < _STILL_SECONDS else readings[-1:]
            self._likeliest = seconds + 0.5  # it is anywhere in that second
            self.time = PictureTime(self._likeliest * 1000, 0.0, at)
            return
        self._run, earliest, latest = _fit(readings)
        likelihood = np.maximum(latest - earliest, 0)
        weights = np.cumsum(likelihood * self._habit)
        pick = np.searchsorted(weights, weights[-1] / 2)
        if at - self._run[0].at > _MEMORY_SECONDS / 2:
            self._habit += likelihood / likelihood.sum()
        self._likeliest = float(earliest[pick] + latest[pick]) / 2
        self.has_run |= len({reading.seconds for reading in self._run}) >= 3
        # Behind is harmless and ahead is not, so this is the earliest that the clock can be.
        sure = min(max(earliest[pick], seconds), seconds + 0.999)
        self.time = PictureTime(int(sure * 1000), float(_RATES[pick]), at)

    def _stands(self, seconds: int, unchanged: float) -> bool:
        """Whether a clock that has shown this value for that long has stopped."""
        if not self.time:
            return unchanged >= _STILL_SECONDS
        if not self.time.rate:
            return unchanged >= _STILL_SECONDS or seconds == self._run[-1].seconds
        shortest, longest = _PAUSE_SECONDS
        return unchanged >= min(max(1.2 / self.time.rate, shortest), longest)
