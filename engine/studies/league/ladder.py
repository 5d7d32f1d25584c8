"""Checks the skill variables of replays against the SkillCraft table, league by league."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import spearmanr

from ....errors import InitiativeError
from ...reports.document import COLOURS, GREY, Cell, Document
from ...reports.folder import Folder
from ...skill.profile import Profile
from ...skill.variables import VARIABLES
from .table import CREDIT, LEAGUES, MIN_PLAYERS, Table

HEADER = (
    *("Variable", "Table mean", "Replay mean", "Ratio"),
    *("Table median", "Replay median", "Table trend", "Replay trend"),
)


class Ladder(NamedTuple):
    """The players who have a league and every variable."""

    table: Table
    resembled: list[int]  # the league that each one's play resembles


def gather(profiles: Iterable[Profile]) -> Ladder:
    values, leagues, resembled = [], [], []
    for profile in profiles:
        for player in profile.players:
            if player.league and player.number in profile.leagues:
                values.append([reading.value for reading in player.variables.values()])
                leagues.append(profile.leagues[player.number])
                resembled.append(LEAGUES.index(player.league.league) + 1)
    if len(leagues) < MIN_PLAYERS or len(set(leagues)) < 2:
        raise InitiativeError(f"the replays need {MIN_PLAYERS} ranked players from two leagues")
    return Ladder(Table(np.array(values), np.array(leagues), 0), resembled)


def comparison(published: Table, ours: Table) -> list[list[Cell]]:
    """A row per variable, as in ``HEADER``. A trend is the rank correlation with the league."""
    rows: list[list[Cell]] = []
    for index, variable in enumerate(VARIABLES):
        columns = published.values[:, index], ours.values[:, index]
        means = [column.mean() for column in columns]
        trends = map(_correlation, columns, (published.leagues, ours.leagues))
        figures = *means, means[1] / means[0], *map(np.median, columns), *trends
        rows.append([variable.label, *(round(float(figure), 2) for figure in figures)])
    return rows


def write_page(
    folder: Folder, published: Table, ladder: Ladder, matches: Iterable[str] = ()
) -> Path:
    page = Document("Replays against the SkillCraft table")
    ours = ladder.table
    page.paragraph(
        f"The skill variables of {len(ours.leagues):,} players in replays, beside those of"
        f" {len(published.leagues):,} in {CREDIT}. A replay holds a player's best league ever, and"
        " the table the current one. The league that the play resembles has a rank correlation of"
        f" {_correlation(ladder.resembled, ours.leagues):.2f} with the replay's."
    )
    caption = "A trend is the rank correlation with the league."
    page.table("comparison", HEADER, comparison(published, ours), caption, digits=2)
    caption = f"Median and quartiles by league, for leagues with at least {MIN_PLAYERS} players."
    with page.figure("trends", caption, height=11) as figure:
        _plot_trends(figure, {"SkillCraft table": published, "Replays": ours})
    return page.save(folder, matches)


def _correlation(first: Any, second: Any) -> float:
    statistic: Any = spearmanr(first, second)[0]
    return float(statistic)


def _plot_trends(figure: Figure, tables: dict[str, Table]) -> None:
    panels: Any = figure.subplots(5, 3, sharex=True)
    for (label, table), colour in zip(tables.items(), (GREY, COLOURS[0]), strict=True):
        leagues = np.flatnonzero(np.bincount(table.leagues) >= MIN_PLAYERS)
        quartiles = np.reshape(
            [
                np.percentile(table.values[table.leagues == k], [25, 50, 75], axis=0)
                for k in leagues
            ],
            (len(leagues), 3, len(VARIABLES)),
        )
        for axes, (low, median, high) in zip(panels.flat, quartiles.T, strict=True):
            axes.fill_between(leagues, low, high, color=colour, alpha=0.2, linewidth=0)
            axes.plot(leagues, median, color=colour, label=label)
    for axes, variable in zip(panels.flat, VARIABLES, strict=True):
        axes.set(title=variable.label, ylabel=variable.unit)
        axes.set_xticks(range(1, len(LEAGUES) + 1), LEAGUES, rotation=45, ha="right")
    panels[0, 0].legend()
