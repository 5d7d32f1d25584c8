"""Which game a video shows at each moment, and at what time. It is saved as ``NAME.clock.csv``.

Two rows of one game are joined by a straight line. Any other row holds until the next, so a row
with no game time empties the overlay, and rows at most a millisecond apart make a cut.
"""

import bisect
import csv
import math
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...adapters.sources import one_recording
from ...errors import InitiativeError, RecordingError

if TYPE_CHECKING:
    from ..match.match import Match

RESULT_MS = 10_000  # how long a result stays where no picture says when to go on

_COLUMNS = ("video_ms", "game_ms", "game")
_HEADER = ",".join(_COLUMNS) + "\n"
_MOST_ROWS = 1_000_000  # a row for each frame of four hours
_LATEST_MS = 100 * 3_600_000
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.'’\s])\d{3}(\1\d{3})*(?=([.,]\d*)?$)")  # as in 1,250,000


class Game(NamedTuple):
    """What a map needs to know of a match. A pack's games are counted from 1."""

    start_ms: int
    end_ms: int
    scale: float  # seconds on the clock that players see, per game second
    rate: float  # game seconds per real second

    @classmethod
    def of(cls, match: "Match") -> "Game":
        assert match.info
        info = match.info
        return cls(info.start_ms, match.clock_ms, info.clock_scale, info.clock_rate)


class Row(NamedTuple):
    video_ms: int
    game_ms: int | None = None  # None where no game is in view
    game: int | None = None


class Place(NamedTuple):
    game: int
    game_ms: int
    rate: float  # game seconds per second of video


class ClockMap(NamedTuple):
    rows: list[Row]  # in the order of the video

    @property
    def end_ms(self) -> int:
        return self.rows[-1].video_ms

    def at(self, video_ms: float) -> Place | None:
        """What is in view. Before the first row nothing is."""
        now = int(video_ms)
        after = bisect.bisect(self.rows, now, key=lambda row: row.video_ms)
        if not after:
            return None
        row = self.rows[after - 1]
        if row.game_ms is None or row.game is None:
            return None
        gain, span = _line(row, self.rows[after]) if after < len(self.rows) else (0, 1)
        return Place(row.game, row.game_ms + gain * (now - row.video_ms) // span, gain / span)

    def first_showing(self, game: int, game_ms: int) -> int | None:
        """When the video first shows that moment, or None if it was cut out."""
        for row, following in pairwise([*self.rows, self.rows[-1]]):
            if row.game != game or row.game_ms is None:
                continue
            gain, span = _line(row, following)
            if row.game_ms == game_ms:
                return row.video_ms
            if row.game_ms < game_ms <= row.game_ms + gain:
                return row.video_ms + math.ceil((game_ms - row.game_ms) * span / gain)
        return None

    def csv(self) -> bytes:
        lines = (",".join("" if cell is None else str(cell) for cell in row) for row in self.rows)
        return (_HEADER + "".join(f"{line}\n" for line in lines)).encode()


def _line(row: Row, following: Row) -> tuple[int, int]:
    """The game time that passes between two rows, and the video time that it takes."""
    span = following.video_ms - row.video_ms
    if row.game_ms is None or following.game_ms is None or row.game != following.game or span <= 1:
        return 0, 1
    return following.game_ms - row.game_ms, span


def at_own_speed(games: Sequence[Game], start_ms: int = 0) -> ClockMap:
    """The games one after another, the first from that time of the video."""
    rows = [Row(0)] if start_ms else []
    for number, game in enumerate(games, 1):
        over_ms = start_ms + math.ceil((game.end_ms - game.start_ms) / game.rate)
        rows += [Row(start_ms, game.start_ms, number), Row(over_ms, game.end_ms, number)]
        start_ms = over_ms + RESULT_MS
    return ClockMap([*rows, Row(start_ms)])


def read_clock_map(path: Path, games: Sequence[Game]) -> ClockMap:
    """A map that the user may have corrected, in an editor or a spreadsheet."""
    try:
        text = one_recording(path).read().decode("utf-8-sig", "replace")
    except RecordingError:
        cause = "not a CSV file, or a zip of one" if path.exists() else "no such file"
        raise InitiativeError(f"{path}: {cause}") from None
    rows: list[Row] = []
    try:
        for line, cells in _table(text):
            try:
                rows.append(_row(cells, rows[-1] if rows else Row(0), len(games)))
            except ValueError as error:
                raise ValueError(f"line {line}: {error}") from None
    except (ValueError, csv.Error) as error:
        raise InitiativeError(f"{path}: {error}") from None
    if all(row.game_ms is None for row in rows):
        raise InitiativeError(f"{path}: no row has a game_ms")
    return ClockMap(rows)


def _table(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """The numbered lines under the header that are not empty, with their cells by column."""
    lines = text.splitlines()
    if len(lines) > _MOST_ROWS:
        raise ValueError(f"more than the limit of {_MOST_ROWS:,} rows")
    top, delimiter, header = _header(lines)
    if doubled := [name for name in _COLUMNS if header.count(name) > 1]:
        raise ValueError(f"there is more than one column {doubled[0]}")
    reader = csv.reader(lines[top:], delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        line = top + reader.line_num
        if "".join(cells[len(header) :]).strip():
            raise ValueError(f"line {line} has more cells than the header")
        named = {name: cell.strip() for name, cell in zip(header, cells, strict=False)}
        if any(named.get(name) for name in _COLUMNS) and list(map(_key, cells)) != header:
            yield line, named


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The header's line number, its delimiter and its names. A title may stand above it."""
    for number, line in enumerate(lines[:100], 1):
        for delimiter in ",;\t|":
            names = [_key(name) for name in line.split(delimiter)]
            if "video_ms" in names and "game_ms" in names:
                return number, delimiter, names
    raise ValueError("it needs the columns video_ms, game_ms and game, saved as CSV in UTF-8")


def _key(name: str) -> str:
    return "_".join(re.findall(r"[a-z]+", name.lower()))


def _row(cells: dict[str, str], before: Row, games: int) -> Row:
    video_ms, game_ms, game = (_number(name, cells.get(name, "")) for name in _COLUMNS)
    if video_ms is None:
        raise ValueError("video_ms is empty")
    if video_ms < before.video_ms:
        raise ValueError(f"video_ms goes back from {before.video_ms} to {video_ms}")
    if game_ms is None:
        return Row(video_ms)
    if game is None:
        game = 1 if games == 1 else before.game
    if game is None or not 1 <= game <= games:
        raise ValueError("game must be the number of one of the recordings, counted from 1")
    return Row(video_ms, game_ms, game)


def _number(name: str, cell: str) -> int | None:
    if not cell:
        return None
    plain = cell
    if grouped := _GROUPED.match(cell):
        plain = cell.replace(grouped[1], "")
    try:
        number = float(plain.replace(",", "."))
    except ValueError:
        number = math.nan
    if not 0 <= number <= _LATEST_MS:
        example = "" if name == "game" else " of milliseconds, such as 750000 for 12:30"
        raise ValueError(f"{name} is {cell[:20]!r}, but must be a number{example}")
    return round(number)
