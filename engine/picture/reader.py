"""Reading the clock of one picture, look after look, within a budget of processor time.

With no box, the reader searches the whole picture, which takes a second or two. A clock that has a
game's speed beside it is taken at once. Otherwise the reader watches the times that it found, and
settles on the likeliest one that counts up, so neither the time of day nor a countdown is followed.
It can afford to watch only a few, so it glances at all in turn, and prefers those that have risen.
From then on it reads that box alone. It does not search again by itself when the clock goes out of
view, because whatever runs during a break is not the game's clock.
"""

import time
from dataclasses import dataclass
from typing import Protocol

import mss
import numpy as np

from ...errors import InitiativeError
from ..broadcast.clock import PictureTime
from . import ocr
from .finding import SEARCH_SIZES, read_clock, search, search_box, whole
from .obs import Obs
from .ocr import Area, Image, Ocr
from .protocol import Box, Status
from .tracker import Tracker

_CANDIDATE_LOOK_SECONDS = 0.7
_MOST_WATCHED = 3
_GRACE_SECONDS = 3.0  # how long a clock that runs waits for a likelier one to run too
# Shares of one core for repeating a search. Each is what the looks between them leave.
_SEARCH_SHARE, _SHARE_BESIDE_CANDIDATES, _SHARE_BESIDE_BOX = 0.08, 0.03, 0.01
_SHARP_PIXELS = 28  # a line of this height reads as well as a larger one
_NARROWEST, _WIDEST = 1280, 4096  # of a shrunken screenshot; OBS allows no more
_OUR_CLOCK = "That was Initiative's own clock. Drag a box around the game's."


class Camera(Protocol):
    def take(self, box: Box | None) -> tuple[Image, Area]:
        """An image and the box's area in it. With no box it is the whole picture, at full size."""
        ...


class ObsCamera:
    """OBS cannot crop a screenshot, but it can shrink one, which saves both of us time."""

    def __init__(self, obs: Obs, source: str) -> None:
        self._obs, self._source = obs, source
        self._size: tuple[int, int] | None = None

    def take(self, box: Box | None) -> tuple[Image, Area]:
        smaller = None
        if box and self._size:
            enough = round(self._size[0] * _SHARP_PIXELS / Area.of(box, *self._size).height)
            if (width := max(enough, _NARROWEST)) < self._size[0]:
                smaller = min(width, _WIDEST)
        image = ocr.decode(self._obs.screenshot(self._source, smaller))
        size = image.shape[1], image.shape[0]
        self._size = self._size if smaller else size
        return image, Area.of(box, *size) if box else whole(image)


class ScreenCamera:
    def __init__(self, number: int) -> None:
        self._number = number
        self.screens = 1

    def take(self, box: Box | None) -> tuple[Image, Area]:
        try:
            with mss.MSS() as desktop:  # anew each time, since screens come, go and change size
                self.screens = len(desktop.monitors) - 1  # the first is all of them together
                if self._number > self.screens:
                    raise InitiativeError(f"There is no screen {self._number}.")
                screen = desktop.monitors[self._number]
                area = Area.of(box or (0, 0, 1, 1), screen["width"], screen["height"])
                x, y = screen["left"] + int(area.left), screen["top"] + int(area.top)
                corners = x, y, x + max(int(area.width), 1), y + max(int(area.height), 1)
                image = np.asarray(desktop.grab(corners))[:, :, :3]
        except mss.ScreenShotError as error:
            raise InitiativeError(f"The screen cannot be captured: {error}") from error
        return image, whole(image)


@dataclass
class _Candidate:
    box: Box
    tracker: Tracker
    seconds: int  # at the last glance
    rose: bool = False  # since the glance before


class Reader:
    """Call ``look`` every ``interval`` seconds. It raises what the camera raises."""

    def __init__(self, engine: Ocr, box: Box | None) -> None:
        self.box = box  # once it is settled
        self.note = ""
        self.search_seconds = 0.0  # of processor time so far, which the reader budgets itself
        self._ocr = engine
        self._fitted = False  # the box is known to fit a clock
        self._tracker = Tracker()
        self._candidates: list[_Candidate] = []
        self._searches = self._glances = 0
        self._search_at = 0.0
        self._running_since: float | None = None

    @property
    def time(self) -> PictureTime | None:
        return self._tracker.time

    @property
    def interval(self) -> float:
        return self._tracker.interval if self.box else _CANDIDATE_LOOK_SECONDS

    def showing(self) -> tuple[Status, Box | None, PictureTime | None]:
        """What to tell the caster."""
        if self.box:
            return "following" if self.time else "lost", self.box, self.time
        for one in self._watched():
            if one.tracker.time:
                return "found", one.box, one.tracker.time
        return "searching", None, None

    def lose(self) -> None:
        """There is no picture at all."""
        for tracker in (self._tracker, *(one.tracker for one in self._candidates)):
            tracker.lose()

    def look(self, camera: Camera) -> None:
        before = time.monotonic()
        if not self._fitted and self._running_since is None and before >= self._search_at:
            image, started = camera.take(None)[0], time.process_time()
            share = self._fit(image, self.box) if self.box else self._search(image)
            self.search_seconds += (spent := time.process_time() - started)
            self._search_at = time.monotonic() + spent / share if share else 0.0
        elif self.box or self._candidates:
            image, area = camera.take(self.box)
            at = (before + time.monotonic()) / 2
            if self.box:
                self._tracker.see(at, read_clock(self._ocr, image, area))
                self._fitted |= bool(self.time)
            else:
                self._watch_candidates(image, at)

    def _fit(self, image: Image, box: Box) -> float | None:
        """Fit a box that was dragged or saved to the clock in it, unless that is our own.

        Like ``_search``, it returns the share for trying again, or None to go on at once.
        """
        others, ours = search_box(self._ocr, image, box)
        if others:
            self._settle(others[0].room.box(image), self._tracker)
        elif ours:
            self.box, self.note = None, _OUR_CLOCK
            return None
        return _SHARE_BESIDE_BOX

    def _search(self, image: Image) -> float | None:
        size = SEARCH_SIZES[self._searches % len(SEARCH_SIZES)]
        clocks = search(self._ocr, image, whole(image), size)[0]
        self._candidates = [
            _Candidate(clock.room.box(image), Tracker(), clock.seconds) for clock in clocks
        ]
        self._searches += 1
        if clocks and clocks[0].has_speed:
            self._settle(self._candidates[0].box, Tracker())
        if not clocks and self._searches == 1 and size < max(image.shape):
            return None  # the caster is waiting, and the larger size may find it
        return _SHARE_BESIDE_CANDIDATES if clocks else _SEARCH_SHARE

    def _settle(self, box: Box, tracker: Tracker) -> None:
        self.box, self._tracker = box, tracker
        self._fitted, self.note = True, ""

    def _watched(self) -> list[_Candidate]:
        others = sorted(self._candidates[1:], key=lambda one: not one.rose)
        return (self._candidates[:1] + others)[:_MOST_WATCHED]

    def _watch_candidates(self, image: Image, at: float) -> None:
        def read(one: _Candidate) -> int | None:
            return read_clock(self._ocr, image, Area.of(one.box, image.shape[1], image.shape[0]))

        if len(self._candidates) > _MOST_WATCHED:
            self._glances += 1
            glanced = self._candidates[self._glances % len(self._candidates)]
            seconds = read(glanced) or glanced.seconds
            glanced.rose, glanced.seconds = seconds > glanced.seconds, seconds
        for one in self._watched():
            one.tracker.see(at, read(one))
        running = [one for one in self._candidates if one.tracker.has_run]
        if not running:
            self._running_since = None
            return
        self._running_since = self._running_since or at
        if running[0] is self._candidates[0] or at - self._running_since >= _GRACE_SECONDS:
            self._settle(running[0].box, running[0].tracker)
