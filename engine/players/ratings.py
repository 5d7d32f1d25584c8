"""Ratings as people type them, and the chance that they stand for."""

import math
import re
import unicodedata
from collections.abc import Mapping
from statistics import fmean
from typing import Literal

from ...adapters.events import MatchInfo
from ...errors import InitiativeError
from ..messages import Pregame

# Find the best source, also use the player book, or use none. Or else what the user typed: the
# ratings of side 0 and side 1, or side 0's chance from 0 to 1.
Ratings = Literal["auto", "book", "off"] | tuple[float, float] | float
Source = Literal["typed", "recording", "ladder", "book"]

MAX_RATING = 20_000  # the best StarCraft II players reach about 7,500
LEAST_CHANCE = 0.01

_WORDS: dict[str, Ratings] = {
    "": "auto",
    "auto": "auto",
    "book": "book",
    "off": "off",
    "none": "off",
}
_GROUPED = r"[1-9]\d?[,.' ]\d{3}"  # 2,801 or 2.801 or 2'801 or 2 801
_NUMBER = rf"(?:({_GROUPED})(?!\d| ?k)|(\d+[.,]\d+(?= ?[k%])|\d*\.\d+|\d+)) ?(k|%|percent|elo|mmr)?"
_BETWEEN = r" ?(?:[,;:/|x–—-]|v\.?|vs\.?|versus|to|and|against| ) ?"
_ONE, _TWO = re.compile(_NUMBER), re.compile(_NUMBER + _BETWEEN + _NUMBER)
_LONGEST = 60
_HELP = "give two ratings (2801,2294), a percentage for the first side (65%), auto, book or off"


def parse_ratings(given: Ratings | str) -> Ratings:
    """Check what a user gave as ``--ratings``, on the desk or from Python."""
    if isinstance(given, str):
        return _parse(given)
    if isinstance(given, int | float) and not isinstance(given, bool):
        return _chance(given)
    if isinstance(given, tuple | list) and len(given) == 2:
        try:
            return _pair(float(given[0]), float(given[1]))
        except (TypeError, ValueError):
            pass
    raise InitiativeError(f"{given!r:.{_LONGEST}} cannot be read as ratings; {_HELP}")


def _parse(given: str) -> Ratings:
    text = " ".join(unicodedata.normalize("NFKC", given).casefold().split()).strip("\"'()[] ")
    if text in _WORDS:
        return _WORDS[text]
    found = (_ONE.fullmatch(text) or _TWO.fullmatch(text)) if len(text) <= _LONGEST else None
    if not found:
        raise InitiativeError(f"{given[:_LONGEST]!r} cannot be read as ratings; {_HELP}")
    parts = found.groups()
    numbers = [_number(*parts[at : at + 3]) for at in range(0, len(parts), 3)]
    percent = any(unit in ("%", "percent") for unit in parts[2::3])
    if len(numbers) == 1:
        if numbers[0] > 100 and not percent:
            raise InitiativeError(f"{given!r} is only one rating; {_HELP}")
        if numbers[0] == 1 and not percent:
            raise InitiativeError(f"{given!r} may mean 1% or 100%; {_HELP}")
        return _chance(numbers[0] if numbers[0] < 1 and not percent else numbers[0] / 100)
    if not percent and max(numbers) > 100:
        return _pair(*numbers)
    if not math.isclose(sum(numbers), 100, abs_tol=0.11):
        raise InitiativeError(f"the two percentages in {given!r} do not add up to 100; {_HELP}")
    return _chance(numbers[0] / 100)


def _number(grouped: str | None, plain: str, unit: str | None) -> float:
    value = float(re.sub(r"\D", "", grouped) if grouped else plain.replace(",", "."))
    return round(value * 1000, 6) if unit == "k" else value


def _pair(first: float, second: float) -> tuple[float, float]:
    if not (0 <= first <= MAX_RATING and 0 <= second <= MAX_RATING):
        raise InitiativeError(f"a rating must be from 0 to {MAX_RATING:,}")
    return first, second


def _chance(chance: float) -> float:
    if not LEAST_CHANCE <= chance <= 1 - LEAST_CHANCE:
        raise InitiativeError("a chance before the match must be from 1% to 99%")
    return float(chance)


def typed_pregame(ratings: tuple[float, float] | float, scale: float, side: int = 0) -> Pregame:
    """``scale`` is the game's ``rating_scale``, and ``side`` the one that was typed first."""
    if isinstance(ratings, tuple):
        pregame = from_ratings(ratings, scale, "typed")
    else:
        pregame = Pregame((ratings, 1 - ratings), None, "typed")
    return turned(pregame) if side else pregame


def turned(pregame: Pregame) -> Pregame:
    """The same chance with the sides changed over."""
    ratings = (pregame.ratings[1], pregame.ratings[0]) if pregame.ratings else None
    return Pregame((pregame.win[1], pregame.win[0]), ratings, pregame.source)


def rated_pregame(
    info: MatchInfo, ratings: Mapping[int, float], source: Source = "recording"
) -> Pregame | None:
    """The chance from ratings by player number, if more than half of each side has one.

    A team's rating is the mean of those that are known. Ratings say nothing about a match
    between sides of different sizes, or about one in which an AI plays.
    """
    sides = [[p.number for p in info.players if p.side == side] for side in range(2)]
    known = [[ratings[n] for n in side if ratings.get(n, 0) > 0] for side in sides]
    if not (is_even(info) and all(2 * len(rated) > len(sides[0]) for rated in known)):
        return None
    return from_ratings((fmean(known[0]), fmean(known[1])), info.rating_scale, source)


def is_even(info: MatchInfo) -> bool:
    """Whether this is a match between two sides of as many humans."""
    sides = [player.side for player in info.players if player.side is not None]
    humans = all(player.human for player in info.players if player.side is not None)
    return humans and sides.count(0) == sides.count(1) > 0


def from_ratings(ratings: tuple[float, float], scale: float, source: Source) -> Pregame:
    return from_log_odds(math.log(10) * (ratings[0] - ratings[1]) / scale, source, ratings)


def from_log_odds(
    log_odds: float, source: Source, ratings: tuple[float, float] | None = None
) -> Pregame:
    """Negating ``log_odds`` swaps the two chances exactly."""
    lead = math.copysign(min(math.tanh(abs(log_odds) / 2) / 2, 0.5 - LEAST_CHANCE), log_odds)
    return Pregame((0.5 + lead, 0.5 - lead), ratings, source)
