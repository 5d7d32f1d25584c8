"""The on-air clock: the game time that viewers see, which never passes what has been read.

A broadcast never asks what time it is. Whoever drives it passes a ``Now``, so that a test can play
an evening's show in a few milliseconds, and a video can be rendered faster than it plays.
"""

import re
import time
from typing import NamedTuple

from ...errors import InitiativeError

MAX_SPEED = 0.0  # stands for "as fast as possible"

_STEP_MS = 5000  # the most game time that one tick should cover, so that curves stay smooth
_SHORTEST_TICK, _LONGEST_TICK = 0.002, 0.1  # seconds
_WRITE_SECONDS = 3.0  # the game writes about this often
_GUESS_SECONDS = 1.5  # how long the picture is assumed to run on after a reading
_WOBBLE_SECONDS = 0.3  # a running picture that is behind by less than this is waited for
_TYPED = re.compile(r"\s*(?:(\d{1,2})[:.,; ])?(\d{1,3})[:.,; ]([0-5]\d)\s*")


class Now(NamedTuple):
    steady: float  # seconds on a clock that never jumps
    wall: float  # Unix time

    @classmethod
    def real(cls) -> "Now":
        return cls(time.monotonic(), time.time())


class PictureTime(NamedTuple):
    """The clock in the picture, confirmed by more than one look."""

    shown_ms: float  # as players see it, which is ``game_ms`` times the match's ``clock_scale``
    rate: float  # shown seconds per real second; 0 while it is paused
    at: float  # the steady time at which this was true


def parse_clock(text: str) -> int:
    """The milliseconds of a typed ``m:ss`` or ``h:mm:ss``."""
    if not (found := _TYPED.fullmatch(text)):
        raise InitiativeError(f"{text!r} is not a time: type minutes and seconds, such as 12:30")
    hours, minutes, seconds = (int(part or 0) for part in found.groups())
    return ((hours * 60 + minutes) * 60 + seconds) * 1000


class OnAirClock:
    """A game time. On each tick its owner calls one of ``stand``, ``run`` and ``follow``.

    Each takes the span of game time that has been read, and keeps the clock inside it.
    """

    def __init__(self, speed: float = 1.0) -> None:
        self.speed = speed  # in multiples of the match's own
        self.game_ms = 0
        self.rate = 0.0  # game seconds per real second at this moment
        self.seeks = 0
        self._due_ms = 0.0  # where the clock would be if the file had kept up with it
        self._then: float | None = None

    @property
    def tick_seconds(self) -> float:
        """How soon a clock that runs should be moved again."""
        if not self.rate:
            return _LONGEST_TICK
        return min(max(_STEP_MS / 1000 / self.rate, _SHORTEST_TICK), _LONGEST_TICK)

    def seek(self, game_ms: int) -> None:
        self.game_ms = self._due_ms = max(game_ms, 0)
        self._then = None
        self.seeks += 1

    def stand(self, now: float, first_ms: int, last_ms: int) -> None:
        self._due_ms = min(max(self.game_ms, first_ms), last_ms)
        self._settle(now, 0.0, last_ms)

    def stand_at_end(self, now: float, last_ms: int) -> None:
        self.stand(now, last_ms, last_ms)

    def run(self, now: float, first_ms: int, last_ms: int, match_rate: float) -> None:
        """Move on at the match's speed.

        The game writes in bursts, after the picture has shown what they hold. So a clock that has
        waited for the next burst makes up that wait at once, as far as one burst can explain it.
        """
        rate = match_rate * self.speed or _STEP_MS / 1000 / _SHORTEST_TICK
        if self._then is None:
            self._due_ms = min(max(self._due_ms, first_ms), last_ms)
        else:
            step_ms = (now - self._then) * 1000 * rate
            self._due_ms += min(step_ms, _STEP_MS) if self.speed == MAX_SPEED else step_ms
            self._due_ms = min(self._due_ms, last_ms + _WRITE_SECONDS * 1000 * match_rate)
        self._settle(now, rate, last_ms)

    def follow(
        self, now: float, first_ms: int, last_ms: int, picture: PictureTime, scale: float
    ) -> None:
        """Take the picture's time, which runs on for a moment after each reading."""
        age = min(max(now - picture.at, 0), _GUESS_SECONDS)
        rate = picture.rate / scale
        target_ms = picture.shown_ms / scale + age * 1000 * rate
        if 0 < self.game_ms - target_ms < _WOBBLE_SECONDS * 1000 * rate:
            target_ms = self.game_ms  # going back would redraw every viewer's curve
        self._due_ms = min(max(target_ms, first_ms), last_ms)
        self._settle(now, rate if age < _GUESS_SECONDS else 0.0, last_ms)

    def _settle(self, now: float, rate: float, last_ms: int) -> None:
        self.game_ms, self._then = int(min(self._due_ms, last_ms)), now
        self.rate = rate if self.game_ms < last_ms else 0.0
