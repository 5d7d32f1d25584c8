"""Whether the causes are possible, and agree with the standing: ``python bench/causes.py``.

The shipped models are sampled every 10 game seconds. A figure is clearly smaller if it is at most
four fifths of the other side's, and at least 3 less.
"""

from pathlib import Path

import numpy as np
from common import DATA, Row, limit_row, print_rows
from numpy.typing import NDArray

from initiative import InitiativeError, read_match
from initiative.adapters.sources import find_recordings
from initiative.engine.recordings.pool import Workers, every_core

# The folders, and the figure of the standing that says how large an army is.
GAMES = {
    "Age of Empires II duels": (["aoe2/duels", "aoe2/more-duels"], "army"),
    "Age of Empires II team games": (["aoe2/teams"], "army"),
    "StarCraft II": (["sc2"], "army_supply"),
}


def samples(recording: Path, army: str) -> NDArray[np.float64]:
    """By time: the largest cause, then for army and economy the cause and each side's figure."""
    match = read_match(str(recording), spectating=True)
    timeline, info = match.timeline, match.info
    assert info
    picks = timeline.thinned(10_000)
    why = {cause: shares[picks] for cause, shares in timeline.why.items()}
    figures = timeline.sampled_standing(timeline.game_ms[picks]).figures
    sides = [[player.number for player in info.players if player.side == side] for side in (0, 1)]
    columns = [np.abs(list(why.values())).max(0)]
    for cause, name in (("army", army), ("economy", "workers")):
        figure = figures.get(name, np.full((len(picks), 9), np.nan))
        columns += [why[cause], *(figure[:, numbers].mean(1) for numbers in sides)]
    return np.column_stack(columns)


def contradicted(columns: NDArray[np.float64], least: float) -> float:
    """The percentage of a cause's large samples in which its side's figure is clearly smaller."""
    cause, first, second = columns[(np.abs(columns[:, 0]) >= least) & ~np.isnan(columns[:, 1])].T
    own, other = np.where(cause > 0, (first, second), (second, first))
    return 100 * float(np.mean((own <= 0.8 * other) & (own <= other - 3)))


def measure(jobs: int | None = None) -> list[Row]:
    rows = []
    for game, (folders, army) in GAMES.items():
        calls = [(one, army) for one in find_recordings([DATA / folder for folder in folders])]
        read = Workers(jobs or every_core()).read(samples, calls)
        found = np.concatenate([one for one in read if not isinstance(one, InitiativeError)])
        smaller, fewer = contradicted(found[:, 1:4], 0.05), contradicted(found[:, 4:], 0.15)
        rows += [
            limit_row(f"{game}: the largest cause", 100 * found[:, 0].max(), 80, "points"),
            limit_row(f"{game}: Army of 5 or more names the smaller army", smaller, 2, "%"),
            {"work": f"{game}: Economy of 15 or more, fewer workers", "ours": f"{fewer:.2g} %"},
        ]
    return rows


if __name__ == "__main__":
    print_rows(measure())
