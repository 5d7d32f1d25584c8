"""How well the chance of a series is calibrated, on the series among tournament replays.

``python bench/series.py [FOLDER...]`` takes StarCraft II replays, by default those of the data set.

A series is a run of games between the same people, each begun within 90 minutes of the last.
Replays do not say its length, so that is taken from the winner's points. This leaves out single
games, and runs whose last game the winner lost. One that lacks a game looks shorter. The constant
in ``players/series.py`` was chosen on the earlier half.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import DATA

from initiative.adapters.sources import Recording, find_recordings
from initiative.engine.cli.terminal import print_table
from initiative.engine.messages import Pregame
from initiative.engine.players.entry import Entry, entry_of
from initiative.engine.players.people import People, side_of_first
from initiative.engine.players.pregame import pregames
from initiative.engine.players.ratings import turned
from initiative.engine.players.series import Favour, Game, chances_if, score, series_chance
from initiative.engine.recordings import one
from initiative.engine.recordings.pool import Workers, every_core
from initiative.models.model import Card, Floats
from initiative.models.pregame import Blend

_BREAK_S = 90 * 60
_BANDS = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
_SAMPLES = 10  # from each game, evenly through it


class Played(NamedTuple):
    entry: Entry
    model: Card
    game_ms: Floats
    position: Floats
    pregame: Pregame | None = None


def sampled(recording: Recording) -> Played:
    match = one.score(recording)
    assert match.model
    times = np.linspace(0, match.clock_ms, _SAMPLES, endpoint=False).astype(int)
    picks = [max(match.timeline.count_until(at) - 1, 0) for at in times]
    return Played(entry_of(match), match.model.card, times, match.timeline.position[picks])


def read(folders: list[Path]) -> list[Played]:
    """Each decided and dated match once, oldest first, with its pre-game chance."""
    calls = [(found,) for found in find_recordings(folders)]
    results = Workers(every_core()).read(sampled, calls)
    by_id = {game.entry.info.id: game for game in results if isinstance(game, Played)}
    games = [g for g in by_id.values() if g.entry.winner is not None and g.entry.info.played_at]
    games.sort(key=lambda game: game.entry.info.played_at or 0)
    chances = pregames([game.entry for game in games], "auto")
    return [game._replace(pregame=chance) for game, chance in zip(games, chances, strict=True)]


def runs(games: list[Played]) -> list[list[Played]]:
    people = People(player for game in games for player in game.entry.players)
    by_players: dict[frozenset, list[list[Played]]] = defaultdict(list)
    for game in games:
        theirs = by_players[frozenset(people.team(side.players) for side in game.entry.sides)]
        last_at = theirs[-1][-1].entry.info.played_at or 0 if theirs else 0
        if (game.entry.info.played_at or 0) - last_at > _BREAK_S:
            theirs.append([])
        theirs[-1].append(game)
    return [run for theirs in by_players.values() for run in theirs]


def forecasts(run: list[Played]) -> Iterator[tuple[float, float, bool]]:
    """The first side's chance of the series, the same from the score alone, and whether it won."""
    sides = [side_of_first(run[0].entry.sides, game.entry.sides) for game in run]
    games = [Game(recorded=int(g.entry.winner != s)) for g, s in zip(run, sides, strict=True)]
    final, winner = score(games), games[-1].winner or 0
    if None in sides or final[winner] < 2 or final[winner] <= final[1 - winner]:
        return
    best_of = 2 * final[winner] - 1
    for at, (game, side) in enumerate(zip(run, sides, strict=True)):
        points, pregame = score(games[:at]), game.pregame
        favour = Favour.of(turned(pregame) if pregame and side else pregame)
        position = 0.5 - game.position if side else game.position - 0.5
        if_won, if_lost = chances_if(points, best_of, favour)
        by_score = series_chance(points, best_of, Favour(0.5))
        for win in 0.5 + Blend(game.model, favour.chance)(position, game.game_ms):
            yield if_lost + win * (if_won - if_lost), by_score, winner == 0


def main(folders: list[Path]) -> None:
    in_order = sorted(runs(read(folders)), key=lambda run: run[0].entry.info.played_at or 0)
    serieses = [found for run in in_order if (found := list(forecasts(run)))]
    half = len(serieses) // 2
    report("The earlier half", serieses[:half])
    report("The later half", serieses[half:])


def report(title: str, serieses: list[list[tuple[float, float, bool]]]) -> None:
    chance, by_score, won = np.concatenate(serieses).T
    owner = np.repeat(np.arange(len(serieses)), [len(found) for found in serieses])
    print(f"{title}: {len(serieses)} series, {len(chance) // _SAMPLES} games")
    print(f"Brier score {np.mean((chance - won) ** 2):.3f}", end=", ")
    print(f"and from the score alone {np.mean((by_score - won) ** 2):.3f}")
    favourite, right = np.maximum(chance, 1 - chance), (chance > 0.5) == won
    rows = []
    for low, high in pairwise(_BANDS):
        if (band := (low < favourite) & (favourite <= high)).any():
            # Samples of one series share its outcome, so the error is taken over series.
            misses = np.bincount(owner[band], right[band] - right[band].mean())
            error = np.sqrt(np.sum(misses**2)) / band.sum()
            shares = (f"{one:.1%}" for one in (favourite[band].mean(), right[band].mean(), error))
            rows.append((f"{low:.0%} to {high:.0%}", len(set(owner[band])), *shares))
    print_table(("favourite", "series", "said", "won", "standard error"), rows)


if __name__ == "__main__":
    main([Path(folder) for folder in sys.argv[1:]] or [DATA / "sc2/tournament"])
