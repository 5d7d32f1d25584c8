"""A series is an ordered list of games. Its score and its chance are worked out from that list.

All that is by side follows the sides of the series, whichever slots the players took in a game.
"""

from collections.abc import Iterable, Iterator
from math import comb
from typing import NamedTuple, TypeVar

import msgspec

from ..messages import Pregame

# What a chance from earlier results is worth, chosen on the earlier series of bench/series.py.
_GUESS_GAMES = 4


class Game(msgspec.Struct, kw_only=True):
    """One that was not seen, or cannot be read, has no ``id`` and still takes its place."""

    id: str = ""
    recorded: int | None = None  # the side that won, by the recording
    stated: int | None = None  # the side that won, by the user, who has the last word
    struck: bool = False  # it does not count, and has no number

    @property
    def winner(self) -> int | None:
        return self.recorded if self.stated is None else self.stated


AnyGame = TypeVar("AnyGame", bound=Game)


def numbered(games: Iterable[AnyGame]) -> Iterator[tuple[int, AnyGame]]:
    """The games that count, from 1."""
    return enumerate((game for game in games if not game.struck), 1)


def score(games: Iterable[Game]) -> tuple[int, int]:
    winners = [game.winner for _, game in numbered(games)]
    return winners.count(0), winners.count(1)


def undecided(games: Iterable[Game]) -> list[int]:
    """The numbers of the games that have no winner."""
    return [number for number, game in numbered(games) if game.winner is None]


def wins_needed(points: tuple[int, int], best_of: int) -> tuple[int, int]:
    """By side. The series is decided once either is 0."""
    enough = best_of // 2 + 1
    return max(enough - points[0], 0), max(enough - points[1], 0)


class Favour(NamedTuple):
    """Side 0's chance of winning a game, as the mean of a beta distribution."""

    chance: float
    give: float = 0.0  # a result counts this much against all that is known; 0 if that is certain

    @classmethod
    def of(cls, pregame: Pregame | None) -> "Favour":
        """A chance from earlier results is a guess, which the series' own results will correct."""
        if not pregame:
            return cls(0.5)
        guessed = pregame.source == "book" and not pregame.ratings
        return cls(pregame.win[0], 1 / _GUESS_GAMES if guessed else 0.0)

    def after(self, winner: int) -> "Favour":
        total = 1 + self.give
        return Favour((self.chance + self.give * (winner == 0)) / total, self.give / total)


def series_chance(points: tuple[int, int], best_of: int, favour: Favour) -> float:
    """Side 0's chance of the series."""
    own, other = wins_needed(points, best_of)
    if not (own and other):
        return float(points[0] > points[1])
    # It wins the last game, after losing any number that is too few for the other side.
    # Every order of the same results is as likely, so the wins are taken first.
    likelihood, total = 1.0, 0.0
    for _ in range(own):
        likelihood, favour = likelihood * favour.chance, favour.after(0)
    for lost in range(other):
        total += comb(own - 1 + lost, lost) * likelihood
        likelihood, favour = likelihood * (1 - favour.chance), favour.after(1)
    return total


def chances_if(points: tuple[int, int], best_of: int, favour: Favour) -> tuple[float, float]:
    """Side 0's chance of the series if it wins the next game, and if side 1 does."""
    own, other = points
    return (
        series_chance((own + 1, other), best_of, favour.after(0)),
        series_chance((own, other + 1), best_of, favour.after(1)),
    )
