"""From the readings of a video's clock, some of them wrong, to lines that are never ahead of it.

A *stretch* is a part of the video in which the clock is in view and does not jump. Where a second
is first seen, the game has surely reached it. The lines pass through or just under such points, so
they cannot be early. They are as few as will do, so that the user can correct them.

There is no I/O here.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

STEP_MS = 250  # the clock is read at least this often

_FASTEST = 30  # clock seconds per second of video: Age of Empires II at 16 times its speed
_USUAL = 2  # and the fastest at which a game is played
_FRAME_MS = 100  # a frame that lasts longer is a held picture, in a video whose rate varies
_DROPPED_MS = 500  # and one that lasts longer than this is not of fast-forward
_ILLEGIBLE_MS = 3000  # a clock that cannot be read for longer is taken to be out of view
_CUTAWAY_MS = 400  # and so is one of which not a digit is seen for this long
_MISREAD_MS = 70_000  # a wrong digit can last for the whole of a minute
_STILL_MS = 1100  # longer than a running clock shows one value
_SLACK_MS = 450  # of the clock, by which a line may pass under a sure point; over a step's worth


class Reading(NamedTuple):
    """Of one frame."""

    video_ms: int
    until_ms: int  # the frame's last millisecond
    seconds: int | None
    has_digits: bool  # even if they make no time


class Second(NamedTuple):
    """One value of the clock, and when it was first and last seen."""

    first_ms: int
    last_ms: int
    value: int


class Point(NamedTuple):
    video_ms: int
    shown_ms: int


class Stretch:
    def __init__(self, reading: Reading) -> None:
        self.seconds: list[Second] = []
        self.until_ms = 0
        self.add(reading)

    def add(self, reading: Reading) -> None:
        assert reading.seconds is not None
        first_ms = last_ms = reading.video_ms
        if reading.until_ms - reading.video_ms > _FRAME_MS:
            last_ms = reading.until_ms
        if self.seconds and self.seconds[-1].value == reading.seconds:
            first_ms = self.seconds.pop().first_ms
        self.seconds.append(Second(first_ms, last_ms, reading.seconds))
        self.until_ms = reading.until_ms

    @property
    def start_ms(self) -> int:
        return self.seconds[0].first_ms

    @property
    def first(self) -> int:
        return self.seconds[0].value

    @property
    def last(self) -> int:
        return self.seconds[-1].value

    @property
    def highest(self) -> int:
        return max(second.value for second in self.seconds)

    @property
    def runs(self) -> bool:
        return self.highest - self.first >= 2

    def rate(self) -> float:
        """Clock seconds per second of video, towards its end."""
        recent = self.seconds[-30:]
        span_ms = max(recent[-1].last_ms - recent[0].first_ms, STEP_MS)
        return (recent[-1].value - recent[0].value) * 1000 / span_ms


def stretches(readings: Iterable[Reading]) -> list[Stretch]:
    """The readings must show every second of the clock, or else the two frames of its jump."""
    found = _without_leaps(list(_joined(readings)))
    for stretch in found:
        del stretch.seconds[: _countdown(stretch.seconds)]
    return _of_a_game([one for one in found if one.runs or _lasts(one)])


def _countdown(seconds: list[Second]) -> int:
    """How many of the first seconds are a countdown, which may stand where the game's clock will.

    A clock that pauses at each of them was set back by hand.
    """
    falls = (later.value < second.value for second, later in pairwise(seconds))
    count = next((n for n, fall in enumerate(falls) if not fall), len(seconds) - 1)
    ticks = any(second.last_ms - second.first_ms < _STILL_MS for second in seconds[:count])
    return count if ticks else 0


def _joined(readings: Iterable[Reading]) -> Iterator[Stretch]:
    """A reading joins the newest stretch that it goes on from. What came between was misread."""
    recent: list[Stretch] = []  # those that may still go on
    before = None
    blank_since_ms = 0
    for reading in readings:
        if reading.has_digits:
            blank_since_ms = reading.until_ms
        elif reading.until_ms - blank_since_ms >= _CUTAWAY_MS:
            yield from recent
            recent = []
        while len(recent) > 1 and reading.video_ms - recent[0].until_ms > _ILLEGIBLE_MS:
            yield recent.pop(0)
        if reading.seconds is not None:
            if recent and before and _is_step(before, reading):
                recent[-1].add(reading)
            elif (resumed := _resumed(recent, reading)) is not None:
                del recent[resumed + 1 :]
                recent[-1].add(reading)
            else:
                recent.append(Stretch(reading))
        before = reading
    yield from recent


def _is_step(before: Reading, reading: Reading) -> bool:
    """Whether the clock has moved on from one reading to the next, as opposed to jumped."""
    if before.seconds is None or reading.seconds is None:
        return False
    gap_ms = reading.video_ms - before.video_ms
    most = math.ceil(max(_FASTEST * min(gap_ms, _DROPPED_MS), _USUAL * gap_ms) / 1000)
    return abs(reading.seconds - before.seconds) <= most


def _resumed(recent: list[Stretch], reading: Reading) -> int | None:
    """The stretch that could have come to this reading, behind frames that were not legible."""
    assert reading.seconds is not None
    for number, stretch in reversed(list(enumerate(recent))):
        gap_ms = reading.video_ms - stretch.until_ms
        most = 1 + max(stretch.rate(), _USUAL) * gap_ms / 1000
        if gap_ms <= _ILLEGIBLE_MS and 0 <= reading.seconds - stretch.last <= most:
            return number
        if stretch.runs and _lasts(stretch):  # this was no misreading
            break
    return None


def _without_leaps(found: list[Stretch]) -> list[Stretch]:
    """No cast leaps ahead and then comes back to a game that ran on. A 3 was read as an 8."""
    kept: list[Stretch] = []
    for stretch in found:
        if len(kept) >= 2 and _is_leap(kept[-2], kept[-1], stretch):
            kept.pop()
            kept[-1].seconds += stretch.seconds
            kept[-1].until_ms = stretch.until_ms
        else:
            kept.append(stretch)
    return kept


def _is_leap(before: Stretch, stretch: Stretch, after: Stretch) -> bool:
    ahead, back = stretch.first - before.last, stretch.last - after.first
    unbroken = _touch(before, stretch) and _touch(stretch, after)
    brief = stretch.until_ms - stretch.start_ms <= _MISREAD_MS
    same_speed = math.isclose(stretch.rate(), before.rate(), rel_tol=0.3)
    same_error = ahead >= 10 and abs(ahead - back) <= 2
    return unbroken and brief and same_speed and same_error


def _lasts(stretch: Stretch) -> bool:
    return stretch.until_ms - stretch.start_ms >= _STILL_MS


def _touch(stretch: Stretch, later: Stretch) -> bool:
    return later.start_ms - stretch.until_ms < _CUTAWAY_MS


def _of_a_game(found: list[Stretch]) -> list[Stretch]:
    """A time that stands still could be any. It must lead to or from a clock that runs."""
    scenes: list[list[Stretch]] = []
    for number, stretch in enumerate(found):
        before = found[number - 1]
        if number and (_touch(before, stretch) or abs(stretch.first - before.last) <= 2):
            scenes[-1].append(stretch)
        else:
            scenes.append([stretch])
    running = [stretch for scene in scenes if any(one.runs for one in scene) for stretch in scene]
    return running or found


def lines(stretch: Stretch, last_second: int) -> list[Point]:
    """The corners of the stretch's lines. A clock that passes ``last_second`` stays there."""
    seconds = []
    for value, run in groupby(stretch.seconds, lambda second: min(second.value, last_second)):
        same = list(run)
        seconds.append(Second(same[0].first_ms, same[-1].last_ms, value))
    seconds[-1] = seconds[-1]._replace(last_ms=stretch.until_ms)
    corners: list[Point] = []
    moving: list[Second] = []
    for number, second in enumerate(seconds):
        moving.append(second)
        if _stands(seconds, number):
            corners += _straightened(moving)
            moving = [second]
    return sorted(set(corners) | _ends(seconds))


def _ends(seconds: list[Second]) -> set[Point]:
    first, last = seconds[0], seconds[-1]
    return {Point(first.first_ms, first.value * 1000), Point(last.last_ms, last.value * 1000)}


def _stands(seconds: list[Second], number: int) -> bool:
    """Whether the clock pauses, turns or ends at this second, so that the line must be level."""
    if number in (0, len(seconds) - 1):
        return True
    before, second, after = seconds[number - 1 : number + 2]
    seen_ms = second.last_ms - second.first_ms
    if (second.value > before.value) != (after.value > second.value):
        return True
    if abs(after.value - second.value) > 1 and seen_ms:
        return True
    usual_ms = min(second.first_ms - before.first_ms, after.last_ms - second.last_ms)
    return seen_ms > usual_ms + STEP_MS


def _straightened(seconds: list[Second]) -> list[Point]:
    """Lines from the end of the first second to the start of the last, all up or all down."""
    if len(seconds) < 2:
        return []
    rising = seconds[-1].value > seconds[0].value
    sure = [Point(one.first_ms if rising else one.last_ms, one.value * 1000) for one in seconds]
    sure[0] = sure[0]._replace(video_ms=seconds[0].last_ms)
    sure[-1] = sure[-1]._replace(video_ms=seconds[-1].first_ms)
    corners, at = [sure[0]], 0
    while at < len(sure) - 1:
        origin, least, most = sure[at], -math.inf, math.inf
        at += 1
        for number in range(at, len(sure)):
            point = sure[number]
            if least <= _slope(origin, *point) <= most:
                at = number
            least = max(least, _slope(origin, point.video_ms, point.shown_ms - _SLACK_MS))
            most = min(most, _slope(origin, *point))
            if least > most:
                break
        corners.append(sure[at])
    return corners


def _slope(origin: Point, video_ms: int, shown_ms: int) -> float:
    return (shown_ms - origin.shown_ms) / (video_ms - origin.video_ms)
