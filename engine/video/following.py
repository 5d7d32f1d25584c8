"""Reading the game's clock off a whole video. Importing this needs the extra ``video``.

The clock is searched for in a few frames. Then the video is decoded once, and only the clock's box
is kept of each frame. Reading a box costs as much as decoding several frames, so it is read four
times a second, and between two readings only where more than a tick has happened. A video
with many frames is only skimmed, and then its cuts are decoded once more, in full.
"""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...errors import InitiativeError
from ..picture.finding import SEARCH_SIZES, Clock, in_table, search, search_box, seconds_in, whole
from ..picture.ocr import Area, Image, Ocr
from ..picture.protocol import Box
from ..picture.tracker import Tracker
from ..text import clock
from .ahead import ahead
from .clock_map import ClockMap, Game
from .footage import Footage, frames, frames_from, opened
from .pack import clock_map, last_shown
from .stretches import STEP_MS, Reading, stretches

if TYPE_CHECKING:
    from av.video.frame import VideoFrame

_PROBES = (8, 4, 12, 6, 10, 2, 14, 15, 0)  # where the clock is searched for, in sixteenths
_SECOND_OPINIONS = 3  # probes after which a doubtful clock will do
_WATCH_MS = 4000  # how long a clock that was found has to show that it runs
_SKIMMED_FPS = 40  # above this rate, half the frames are enough wherever there is no cut
_SEEK_MS = 3000  # to go less far ahead, decoding on is cheaper than to seek
_NOISE = 12  # grey levels by which compression changes a box that shows the same
_LUMA_FIRST = re.compile(r"yuvj?a?4\d\dp|nv12|nv21|gray")  # formats whose first plane is 8-bit grey
_ADVICE = "give the clock's place with --box, or the time at which the game starts with --start"


class _Crop(NamedTuple):
    video_ms: int
    until_ms: int
    pixels: np.ndarray


def parse_box(text: str, footage: Footage) -> Box:
    """A typed ``LEFT,TOP,RIGHT,BOTTOM``, in pixels."""
    numbers = re.findall(r"-?\d+(?:\.\d+)?", text)
    width, height = footage.width, footage.height
    if len(numbers) == 4:
        left, top, right, bottom = map(float, numbers)
        inside = left >= 0 and top >= 0 and right <= width and bottom <= height
        if inside and right - left >= 8 and bottom - top >= 4:
            return left / width, top / height, right / width, bottom / height
    raise InitiativeError(
        f"--box takes LEFT,TOP,RIGHT,BOTTOM in pixels, inside the video's {width} by {height}"
    )


def follow(
    footage: Footage,
    games: Sequence[Game],
    box: Box | None = None,
    progress: Callable[[int], object] | None = None,
) -> ClockMap:
    """``progress`` is told how many of the video's milliseconds have been read."""
    readings = _read(footage, games, box, progress or (lambda video_ms: None))
    if not (found := stretches(readings)):
        raise InitiativeError(f"{footage.path}: no clock can be read in that box; {_ADVICE}")
    mapped = clock_map(found, games)
    if all(row.game_ms is None for row in mapped.rows):
        highest = clock(1000 * max(stretch.highest for stretch in found))
        raise InitiativeError(
            f"{footage.path}: its clock runs to {highest}, which fits none of the recordings"
        )
    return mapped


def _read(
    footage: Footage, games: Sequence[Game], box: Box | None, progress: Callable[[int], object]
) -> list[Reading]:
    ocr = Ocr()
    box = _fit(ocr, footage, box) if box else _find(ocr, footage, games)
    read, skims = _BoxReader(ocr).read, footage.fps > _SKIMMED_FPS
    readings: dict[int, Reading] = {}  # by their time
    with opened(footage.path) as (container, stream):
        timed = frames(container, stream, math.inf if skims else 0)
        with ahead(_steps(_crops(timed, box, footage.duration_ms))) as steps:
            for reading in _readings(read, steps):  # while later frames are being decoded
                readings[reading.video_ms] = reading
                progress(reading.until_ms)
    if skims:
        for crop in _left_out(footage, box, list(readings.values())):
            readings[crop.video_ms] = read(crop)
    return sorted(readings.values())


def _left_out(footage: Footage, box: Box, readings: list[Reading]) -> Iterator[_Crop]:
    """Every frame at the cuts among skimmed readings, and where the picture was held."""
    edges = {ms for one in stretches(readings) for ms in (one.start_ms - 1, one.until_ms)}
    groups: list[list[Reading]] = []
    for one in readings:
        if one.until_ms in edges or one.until_ms - one.video_ms > STEP_MS:
            if not groups or one.video_ms - groups[-1][-1].until_ms > _SEEK_MS:
                groups.append([])
            groups[-1].append(one)
    for group in groups:
        with opened(footage.path) as (container, stream):
            timed = frames_from(container, stream, group[0].video_ms)
            crops = _crops(timed, box, footage.duration_ms)
            for one in group:
                for crop in crops:
                    if crop.video_ms >= one.video_ms:
                        yield crop
                    if crop.until_ms >= one.until_ms:
                        break


def _probes(footage: Footage) -> Iterator[tuple[Image, Iterator[tuple[int, "VideoFrame"]]]]:
    """A picture from here and there in the video, each with the frames that follow it."""
    room_ms = max(footage.duration_ms - _WATCH_MS, 0)
    for second in dict.fromkeys(room_ms * sixteenths // 16_000 for sixteenths in _PROBES):
        with opened(footage.path) as (container, stream):
            later = frames_from(container, stream, second * 1000)
            if first := next(later, None):
                yield first[1].to_ndarray(format="bgr24"), chain([first], later)


def _fit(ocr: Ocr, footage: Footage, box: Box) -> Box:
    for image, _ in _probes(footage):
        if clocks := search_box(ocr, image, box)[0]:
            return clocks[0].room.box(image)
    return box


def _find(ocr: Ocr, footage: Footage, games: Sequence[Game]) -> Box:
    """The likeliest clock that runs. One in a table, or like a stream's timer, is a last resort."""
    latest = max(map(last_shown, games))
    doubtful, still = None, ""
    for number, (image, later) in enumerate(_probes(footage)):
        if doubtful and number >= _SECOND_OPINIONS:
            break
        size = SEARCH_SIZES[-1] if number % 3 == 1 else SEARCH_SIZES[0]
        found = search(ocr, image, whole(image), size)[0]
        if found and found[0].has_speed:
            return found[0].room.box(image)
        clocks = [one for one in found if one.seconds <= latest]
        boxes = [one.room.box(image) for one in clocks]
        for one, box, rate in zip(clocks, boxes, _rates(ocr, later, boxes), strict=True):
            if not rate:
                still = still or _describe(one)
            elif in_table(one, found) or _is_timer(ocr, footage, games, box, rate):
                doubtful = doubtful or box
            else:
                return box
    if not doubtful:
        raise InitiativeError(f"{footage.path}: no running game clock found{still}; {_ADVICE}")
    return doubtful


def _is_timer(ocr: Ocr, footage: Footage, games: Sequence[Game], box: Box, rate: float) -> bool:
    """Whether it keeps real time where the games do not, or from the video's start to its end."""
    if not _is_real_time(rate):
        return False
    if not any(_is_real_time(game.rate * game.scale) for game in games):
        return True
    offsets = []
    for start_ms in (0, max(footage.duration_ms - 1000, 0)):
        with opened(footage.path) as (container, stream):
            for now_ms, frame in islice(frames_from(container, stream, start_ms), 1):
                seconds = _BoxReader(ocr).read(_Crop(now_ms, now_ms, _cut(frame, box))).seconds
                if seconds is not None:
                    offsets.append(seconds - now_ms / 1000)
    return len(offsets) == 2 and abs(offsets[0] - offsets[1]) < 2


def _is_real_time(rate: float) -> bool:
    return 0.8 < rate < 1.2


def _describe(found: Clock) -> str:
    return f", only {found.text} at {','.join(str(round(edge)) for edge in found.area)}"


def _rates(
    ocr: Ocr, later: Iterable[tuple[int, "VideoFrame"]], boxes: list[Box]
) -> Iterator[float]:
    """How fast the clock in each box counts up over the next seconds, or 0."""
    looks: list[tuple[int, list[np.ndarray]]] = []
    for now_ms, frame in later if boxes else ():
        if not looks or now_ms - looks[-1][0] >= STEP_MS:
            looks.append((now_ms, [_cut(frame, box) for box in boxes]))
        if now_ms - looks[0][0] >= _WATCH_MS:
            break
    for number in range(len(boxes)):
        reader, tracker = _BoxReader(ocr), Tracker()
        crops = [_Crop(now_ms, now_ms, cuts[number]) for now_ms, cuts in looks]
        first, last = reader.read(crops[0]).seconds, reader.read(crops[-1]).seconds
        rate = 0.0
        if first is not None and first == last:  # it stands still
            crops = []
        for crop in crops:
            tracker.see(crop.video_ms / 1000, reader.read(crop).seconds)
            if tracker.has_run and tracker.time:
                rate = tracker.time.rate or rate
        yield rate


def _cut(frame: "VideoFrame", box: Box) -> np.ndarray:
    """The box in grey. To convert the whole frame would cost more than to decode it."""
    if not _LUMA_FIRST.fullmatch(frame.format.name):
        frame = frame.reformat(format="gray")
    plane = frame.planes[0]
    rows = np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)
    grey = rows[: frame.height, : frame.width]
    return Area.of(box, frame.width, frame.height).cut(grey).copy()


def _crops(timed: Iterable[tuple[int, "VideoFrame"]], box: Box, end_ms: int) -> Iterator[_Crop]:
    cuts = ((now_ms, _cut(frame, box)) for now_ms, frame in timed)
    for (now_ms, pixels), (next_ms, _) in pairwise(chain(cuts, [(end_ms, np.empty(0))])):
        yield _Crop(now_ms, max(next_ms - 1, now_ms), pixels)


class _BoxReader:
    """A box that looks as it did when it was last read is not read again."""

    def __init__(self, ocr: Ocr) -> None:
        self._ocr = ocr
        self._pixels = np.empty(0, np.int16)
        self._seconds: int | None = None
        self._has_digits = False

    def read(self, crop: _Crop) -> Reading:
        pixels = crop.pixels
        if pixels.shape != self._pixels.shape or np.abs(pixels - self._pixels).max() > _NOISE:
            image = np.dstack([pixels] * 3)
            line = self._ocr.line(image, whole(image))
            self._pixels, self._seconds = pixels.astype(np.int16), seconds_in(line)
            self._has_digits = sum(map(str.isdigit, line.text)) >= 2
        return Reading(crop.video_ms, crop.until_ms, self._seconds, self._has_digits)


def _readings(read: Callable[[_Crop], Reading], steps: Iterable[list[_Crop]]) -> Iterator[Reading]:
    """In order: one for each step, each second of the clock, and each side of a cut."""
    before = None
    for step in steps:
        last = read(step[-1])
        if before:
            yield from _between(read, before, step[:-1], last)
        yield (before := last)


def _steps(crops: Iterable[_Crop]) -> Iterator[list[_Crop]]:
    """The first frame alone, and then those of each ``STEP_MS``."""
    step: list[_Crop] = []
    due_ms = 0
    for crop in crops:
        step.append(crop)
        if crop.until_ms >= due_ms:
            yield step
            step, due_ms = [], crop.video_ms + STEP_MS
    if step:
        yield step


def _between(
    read: Callable[[_Crop], Reading], first: Reading, crops: list[_Crop], last: Reading
) -> Iterator[Reading]:
    if first.seconds is None or last.seconds is None:
        explained = first.seconds == last.seconds
    else:
        explained = abs(last.seconds - first.seconds) <= 1
    if crops and not explained:
        half = len(crops) // 2
        middle = read(crops[half])
        yield from _between(read, first, crops[:half], middle)
        yield middle
        yield from _between(read, middle, crops[half + 1 :], last)
