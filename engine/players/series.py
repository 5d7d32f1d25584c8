"""A series is an ordered list of games. Its score and its chance are worked out from that list.

All that is by side follows the sides of the series, whichever slots the players took in a game.
"""

from collections.abc import Iterable, Iterator
from math import comb
from typing import TypeVar

import msgspec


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


def series_chance(points: tuple[int, int], best_of: int, game_chance: float) -> float:
    """Side 0's chance of the series, if it wins each game to come with ``game_chance``."""
    own, other = wins_needed(points, best_of)
    if not (own and other):
        return float(points[0] > points[1])
    # It wins the last game, after losing any number that is too few for the other side.
    return sum(
        comb(own - 1 + lost, lost) * game_chance**own * (1 - game_chance) ** lost
        for lost in range(other)
    )
