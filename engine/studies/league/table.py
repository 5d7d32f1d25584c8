"""Reads the SkillCraft table, also as a spreadsheet saves it."""

import csv
import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....adapters.sources import one_recording
from ....errors import InitiativeError, RecordingError
from ...skill.variables import VARIABLES

LEAGUES = (
    *("Bronze", "Silver", "Gold", "Platinum"),
    *("Diamond", "Masters", "Grandmasters", "Professional"),
)
CREDIT = "the SkillCraft table of Thompson, Blair, Chen and Henrey (2013), CC BY 4.0"
MAX_ROWS = 100_000  # the published table has 3,395
MIN_PLAYERS = 10  # in a league

_COLUMNS = ("LeagueIndex", *(variable.name for variable in VARIABLES))
_MISSING = ("", "?", "na", "n/a", "#n/a", "nan")
_MAX_TITLE_LINES = 100


class Table(NamedTuple):
    values: NDArray[np.float64]  # a row per player, in the order and units of VARIABLES
    leagues: NDArray[np.int64]  # from 1, as LeagueIndex
    incomplete: int  # rows that were left out for a missing value


def read_table(path: Path, needed: Iterable[int] = range(1, len(LEAGUES) + 1)) -> Table:
    """The table at ``path``, which must hold the ``needed`` leagues."""
    try:
        content = one_recording(path).read()
    except RecordingError:
        cause = "not a CSV file, or a zip of one" if path.exists() else "no such file"
        raise InitiativeError(f"{path}: {cause}") from None
    try:
        rows = np.array(list(_rows(content.decode("utf-8-sig", "replace"))))
    except (ValueError, csv.Error) as error:
        raise InitiativeError(f"{path}: {error}") from None
    rows = rows.reshape(-1, len(_COLUMNS))
    for name, column in zip(_COLUMNS, rows.T, strict=True):
        if np.isnan(column).all():
            raise InitiativeError(f"{path}: the column {name} has no values")
    whole = rows[~np.isnan(rows).any(axis=1)]
    leagues = whole[:, 0].astype(np.int64)
    scarce = [
        f"{LEAGUES[league - 1]} (LeagueIndex {league}) has {count}"
        for league in needed
        if (count := np.sum(leagues == league)) < MIN_PLAYERS
    ]
    if scarce:
        raise InitiativeError(
            f"{path}: each league needs {MIN_PLAYERS} complete rows, but {', '.join(scarce)}"
        )
    scales = [variable.scale for variable in VARIABLES]
    return Table(whole[:, 1:] * scales, leagues, len(rows) - len(whole))


def _rows(text: str) -> Iterator[list[float]]:
    reader, header = _past_header(text)
    if missing := [name for name in _COLUMNS if _key(name) not in header]:
        raise ValueError(f"there is no column {', '.join(missing)}")
    if doubled := [name for name in _COLUMNS if header.count(_key(name)) > 1]:
        raise ValueError(f"there is more than one column {', '.join(doubled)}")
    places = {name: header.index(_key(name)) for name in _COLUMNS}
    for cells in reader:
        line = reader.line_num
        if line > MAX_ROWS:
            raise ValueError(f"more than the limit of {MAX_ROWS:,} rows")
        if "".join(cells[len(header) :]).strip():
            raise ValueError(f"line {line} has more cells than the header")
        cells += [""] * (len(header) - len(cells))
        if "".join(cells).strip() and _key(cells[places["LeagueIndex"]]) != "leagueindex":
            yield [_number(cells[place], name, line) for name, place in places.items()]


def _past_header(text: str) -> tuple[Any, list[str]]:
    """A reader at the first row, and the header's keys. Title lines may come before the header."""
    wanted = set(map(_key, _COLUMNS))
    lines = text.splitlines(keepends=True)
    candidates = [
        (len(wanted.intersection(map(_key, line.split(delimiter)))), -number, delimiter)
        for number, line in enumerate(lines[:_MAX_TITLE_LINES])
        for delimiter in ",;\t|"
    ]
    matches, earliness, delimiter = max(candidates, default=(0, 0, ","))
    if not matches:
        raise ValueError("there is no header with the column LeagueIndex; save it as CSV UTF-8")
    titles = -earliness
    lines[:titles] = ["\n"] * titles  # blanked, so that errors give the file's own line numbers
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    return reader, [_key(cell) for cell in next(filter(None, reader))]


def _key(name: str) -> str:
    return re.sub("[^a-z]", "", name.lower())


def _number(cell: str, column: str, line: int) -> float:
    if cell.strip().lower() in _MISSING:
        return math.nan
    try:
        value = float(cell.replace(",", "."))  # no variable reaches 1,000, so it is a decimal comma
    except ValueError:
        value = math.nan
    if column == "LeagueIndex" and value not in range(1, len(LEAGUES) + 1):
        raise ValueError(f"line {line}: LeagueIndex is {cell[:30]!r}, and must be 1 to 8")
    if not 0 <= value < 1e9:
        raise ValueError(f"line {line}: {column} is {cell[:30]!r}, and must be a number from 0 up")
    return value
