"""A match's predictions and standing at many times at once, as arrays for charts and tables."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...adapters.events import MAX_PLAYERS
from ...models.model import Floats
from ..match.match import Match
from ..match.standing import Arrival

FIGURES = ("workers", "army", "losses", "bank")


def predictions_at(match: Match, game_ms: NDArray[np.int64]) -> tuple[Floats, Floats, Floats]:
    """Side 0's ``win``, ``position`` and ``initiative``, which hold until the next prediction."""
    timeline = match.timeline
    counts = np.searchsorted(timeline.game_ms, game_ms, "right")
    return (
        np.append(match.pregame.win[0] if match.pregame else 0.5, timeline.win)[counts],
        np.append(0.5, timeline.position)[counts],
        np.append(0.0, timeline.records["initiative"])[counts],
    )


class SideStandings(NamedTuple):
    """A team's figure is the sum of its players'. NaN is unknown."""

    figures: dict[str, Floats]  # by side and time; unknown while only the lead may be shown
    ahead: dict[str, Floats]  # by time: the side that has more, or NaN if neither
    ages: list[list[str | None]]  # by side and time
    estimated: list[str]
    leads: list[str]  # the figures that are at some time too rough to show as numbers

    @classmethod
    def at(
        cls, match: Match, game_ms: NDArray[np.int64], names: Iterable[str] = FIGURES
    ) -> "SideStandings":
        info, sampled = match.info, match.timeline.sampled_standing(game_ms)
        assert info
        teams = [[p.number for p in info.players if p.side == side] for side in range(2)]
        unknown = np.full((len(game_ms), MAX_PLAYERS + 1), np.nan)
        figures, ahead = {}, {}
        for name in names:
            by_player = sampled.figures.get(name, unknown)
            both = np.array([by_player[:, team].sum(1) for team in teams], float)
            figures[name] = np.where(sampled.rough.get(name, False), np.nan, both)
            differ = abs(both[0] - both[1]) > 0  # an unknown figure does not
            ahead[name] = np.where(differ, both[0] < both[1], np.nan)
        ages = [_ages(team, info.start_age, sampled.arrivals, game_ms) for team in teams]
        leads = [name for name, rough in sampled.rough.items() if rough.any()]
        return cls(figures, ahead, ages, sampled.estimated, leads)


def _ages(
    team: list[int], start_age: str | None, arrivals: list[Arrival], game_ms: NDArray[np.int64]
) -> list[str | None]:
    """The ages that a team's players are in at each of those times."""
    now = dict.fromkeys(team, start_age)
    changes_ms, cells = [], [joined(list(now.values()))]
    for arrival_ms, player, age in arrivals:
        if player in now:
            now[player] = age
            changes_ms.append(arrival_ms)
            cells.append(joined(list(now.values())))
    return [cells[at] for at in np.searchsorted(changes_ms, game_ms, "right").tolist()]


def joined(by_player: list[str | None]) -> str | None:
    """A side's values as one cell, in the order of its players."""
    return " + ".join(value or "" for value in by_player) if any(by_player) else None
