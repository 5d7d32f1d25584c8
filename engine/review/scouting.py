"""What to expect of a player: their openings, timings, army and mistakes in a group of games."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import median

import msgspec

from ..reports.document import Cell, Shown
from ..reports.markup import tag, user_text
from ..text import clock, listed
from . import tables
from .game import Game
from .season import Season

_COMMONEST = 3


class Tendency(msgspec.Struct):
    """Each count is a number of games, and the commonest comes first."""

    by: str  # "all", "faction" or "map"
    name: str
    games: int
    won: int
    openings: dict[str, int]
    milestones: dict[str, float]  # the median, in seconds on the players' clock
    army: dict[str, int]  # the units that were among the two most made
    lessons: dict[str, int]  # by title


def tendencies(season: Season) -> list[Tendency]:
    """In all games, and then by faction and by map, the largest group first."""
    games = season.games
    groupings = {
        "all": ["All games"] * len(games),
        "faction": [game.player.faction for game in games],
        "map": [game.info.map for game in games],
    }
    return [
        _tendency(by, name, [games[at] for at in group])
        for by, labels in groupings.items()
        for name, group in tables.grouped(labels).items()
    ]


def _tendency(by: str, name: str, games: Sequence[Game]) -> Tendency:
    times: dict[str, list[float]] = {name: [] for game in games for name in game.info.milestones}
    for game in games:
        for milestone, seconds in game.play.milestones.items():
            times[milestone].append(seconds)
    return Tendency(
        by,
        name,
        len(games),
        sum(game.won for game in games),
        _commonest(game.play.opening for game in games),
        {milestone: round(median(own), 3) for milestone, own in times.items() if own},
        _commonest(unit for game in games for unit in game.play.army),
        _commonest(lesson.title for game in games for lesson in game.lessons),
    )


def _commonest(labels: Iterable[str | None]) -> dict[str, int]:
    return dict(Counter(filter(None, labels)).most_common(_COMMONEST))


def sentences(tendency: Tendency) -> list[str]:
    """Those that the games give."""
    times = [f"{name} at {clock(round(1000 * at))}" for name, at in tendency.milestones.items()]
    parts = {
        "Openings": ", ".join(_counts(tendency.openings, tendency.games)),
        "Usual timings": listed(times),
        "Main army": ", ".join(_counts(tendency.army, tendency.games)),
    }
    return [f"{title}: {text}." for title, text in parts.items() if text]


def table(title: str, found: Sequence[Tendency]) -> tables.Table:
    """Without the columns that no row fills."""
    milestones = dict.fromkeys(name for one in found for name in one.milestones)
    columns: dict[str, list[Cell]] = {
        title: [Shown(user_text(one.name), one.name) for one in found],
        "Games": [one.games for one in found],
        "Wins": [one.won for one in found],
        **{
            name: [tables.time(one.milestones.get(name, float("nan"))) for one in found]
            for name in milestones
        },
        "Openings": [_cell(one.openings, one.games) for one in found],
        "Main army": [_cell(one.army, one.games) for one in found],
        "Mistakes": [_cell(one.lessons, one.games) for one in found],
    }
    filled = {name: cells for name, cells in columns.items() if cells.count(None) < len(cells)}
    return tables.Table(list(filled), [list(row) for row in zip(*filled.values(), strict=True)])


def _cell(games: dict[str, int], out_of: int) -> Cell:
    """On the page, each has a line of its own."""
    counts = _counts(games, out_of)
    lines = [tag("span", "listed", count) for count in counts]
    return Shown(lines, ", ".join(counts)) if counts else None


def _counts(games: dict[str, int], out_of: int) -> list[str]:
    if out_of == 1:
        return list(games)
    return [f"{label}\N{NO-BREAK SPACE}({count})" for label, count in games.items()]
