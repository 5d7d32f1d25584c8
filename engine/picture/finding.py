"""Which text in a picture is the game's clock.

A picture can hold many times: the game's, the time of day, a countdown, the length of a replay, and
those of our own overlay and desk. Ours are told by their surroundings and left out, since following
them would make the on-air clock follow itself. The others are ranked by their looks, which is all
that one screenshot offers. ``reader`` then also watches which of them runs.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .ocr import Area, Image, Line, Ocr
from .protocol import Box

# The longest side of the copy on which text is located. The second finds smaller text, in twice
# the time.
SEARCH_SIZES = (1280, 1920)

_COLON = r"\s?[:;.]\s?"  # a small colon often loses a dot
_CLOCK = re.compile(
    rf"""
    (?<!\d) (?<!\d[^\s/)]) (?<!\b0\d\s)  # not the end of a clock whose first colon was misread
    (?:(\d\d?){_COLON}(?=[0-5]\d{_COLON}\d))? (\d{{1,3}}){_COLON}([0-5]\d)
    (?![^\s/(]?\d)  # nor the start of one
    (?!\s?[ap]\.?m\b)  # nor the time of day
    """,
    re.IGNORECASE | re.VERBOSE,
)
_SPEED = re.compile(r" ?\(.*\d[.,]\d")  # as in 00:09:56 (Normal - 1.7)
_PERCENTAGE = re.compile(r"(\d{1,3}) ?%")
_CHANCE = re.compile(r"\s*\d{1,3}[\s%]*")  # its small percent sign may be missed
# What stands under the overlay's clock, and the button under the desk's.
_OUR_LABEL = re.compile(r"win ?chance|^position$|^[-−–]10$", re.IGNORECASE)
_LEAST_CONFIDENCE = 0.5
_LONGEST = len("1:00:00")
_MOST_LETTERS = 16  # with more before it, a time is in a chat line or a caption


class Clock(NamedTuple):
    seconds: int
    text: str
    area: Area
    before: str  # the rest of its line
    after: str

    @property
    def has_speed(self) -> bool:
        """Only a game puts its speed beside a clock."""
        return bool(_SPEED.match(self.after))

    @property
    def is_padded(self) -> bool:
        """Our own clocks never start with a spare zero."""
        return self.text[0] == "0" and self.text[1].isdigit()

    @property
    def in_sentence(self) -> bool:
        return sum(map(str.isalpha, self.before)) > _MOST_LETTERS and not self.has_speed

    @property
    def room(self) -> Area:
        """Where to read it from now on. It may grow to 1:00:00, to the left or the right."""
        character = self.area.width / len(self.text)
        return self.area.grown((max(_LONGEST - len(self.text), 0) + 0.7) * character, 0)


def read_clock(ocr: Ocr, image: Image, area: Area) -> int | None:
    """The seconds on the clock in the middle of the area, or None if none is legible."""
    return seconds_in(ocr.line(image, area))


def seconds_in(line: Line) -> int | None:
    nearest = min(_clocks(line), key=lambda clock: abs(clock.area.x - line.area.x), default=None)
    return nearest.seconds if nearest else None


def search(ocr: Ocr, image: Image, area: Area, size: int) -> tuple[list[Clock], list[Clock]]:
    """The clocks in the area that may be the game's, likeliest first, and those that are ours."""
    lines = ocr.lines(image, area, size)
    clocks = [clock for line in lines for clock in _clocks(line) if ":" in clock.text]
    anchors = [clock for clock in clocks if _is_our_clock(ocr, image, clock, lines)]
    ours = [clock for clock in clocks if any(_goes_with(clock, anchor) for anchor in anchors)]
    others = [clock for clock in clocks if clock not in ours and not clock.in_sentence]
    return sorted(others, key=lambda clock: _unlikeliness(clock, others)), ours


def search_box(ocr: Ocr, image: Image, box: Box) -> tuple[list[Clock], list[Clock]]:
    """Like ``search``, in a rough box. Its surroundings tell whether a clock is ours."""
    height, width = image.shape[:2]
    area = Area.of(box, width, height)
    found = search(ocr, image, area.grown(width / 8, width / 25), SEARCH_SIZES[-1])
    others, ours = ([clock for clock in clocks if area.holds(clock.area)] for clocks in found)
    return others, ours


def find_clock(image: Image) -> Clock | None:
    """The game's clock in a screenshot."""
    ocr = Ocr()
    for size in SEARCH_SIZES:
        if clocks := search(ocr, image, whole(image), size)[0]:
            return clocks[0]
        if size >= max(image.shape):
            break
    return None


def whole(image: Image) -> Area:
    return Area(0, 0, image.shape[1], image.shape[0])


def _clocks(line: Line) -> Iterator[Clock]:
    for found in _CLOCK.finditer(line.text):
        start, end = found.span()
        digits = [at for at in range(start, end) if line.text[at].isdigit()]
        if min(line.confidences[at] for at in digits) < _LEAST_CONFIDENCE:
            continue
        hours, minutes, seconds = (int(part or 0) for part in found.groups())
        text = found[0].replace(" ", "")
        left, right = line.xs[start], line.xs[end - 1]
        half = (right - left) / (len(text) - 1) / 2
        area = line.area._replace(left=left - half, right=right + half)
        before, after = line.text[:start], line.text[end:]
        yield Clock((hours * 60 + minutes) * 60 + seconds, text, area, before, after)


def _unlikeliness(clock: Clock, clocks: list[Clock]) -> tuple[bool, bool, bool, float, float]:
    is_length = clock.before.rstrip().endswith("/")  # as in 3:10 / 24:00
    # Games put their clock at the top or above the minimap, and a taskbar has its own below those.
    place = clock.area.top, clock.area.left
    return not clock.has_speed, in_table(clock, clocks), is_length, *place


def in_table(clock: Clock, clocks: list[Clock]) -> bool:
    """Whether two more times line up with it, as in a build order or the players' statistics."""
    area = clock.area
    column, row = area.grown(0, 5 * area.height), area.grown(4 * area.width, 0)
    return sum(column.holds(one.area) or row.holds(one.area) for one in clocks) > 2


def _is_our_clock(ocr: Ocr, image: Image, clock: Clock, lines: list[Line]) -> bool:
    """Ours has a known label under it, or stands between two percentages that add up to 100."""
    if clock.is_padded or clock.in_sentence:
        return False
    area, size = clock.area, clock.area.height
    below = area.grown(size, 0)._replace(top=area.y, bottom=area.y + 2.5 * size)
    labels = [line for line in lines if below.holds(line.area) and _OUR_LABEL.search(line.text)]
    if any(not _is_strip(label, clock, lines) for label in labels):
        return True
    # Small text is not always located, so the places of the two chances are read directly.
    row = area.grown(1.7 * area.width + 2 * size, size / 2)
    sides = row._replace(right=area.left - size / 2), row._replace(left=area.right + size / 2)
    chances = (_PERCENTAGE.findall(ocr.line(image, side).text) for side in sides)
    left, right = ({int(number) for number in side} for side in chances)
    return any(100 - chance in right for chance in left)


def _is_strip(label: Line, clock: Clock, lines: list[Line]) -> bool:
    """The strip has no clock, and is put under the game's. Its chances are wholly below that."""
    if not label.text[0].isalpha():  # the desk's button
        return False
    row = label.area.grown(1.5 * label.area.width + 3 * label.area.height, label.area.height / 4)
    chances = [line for line in lines if row.holds(line.area) and _CHANCE.fullmatch(line.text)]
    return bool(chances) and all(line.area.top > clock.area.y for line in chances)


def _goes_with(clock: Clock, anchor: Clock) -> bool:
    """Whether it is the overlay's clock, a label of its time axis, or in one of its captions."""
    if clock == anchor:
        return True
    size = anchor.area.height
    near = anchor.area.grown(25 * size, 0)._replace(
        top=anchor.area.top - 3 * size, bottom=anchor.area.bottom + 25 * size
    )
    on_axis = clock.seconds % 60 == 0 and clock.area.top > anchor.area.bottom
    in_caption = len(clock.before + clock.after) > _MOST_LETTERS
    return near.holds(clock.area) and not clock.is_padded and (on_axis or in_caption)
