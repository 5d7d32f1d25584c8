"""The initiative paper's claims, each as a figure and the range in which the claim puts it."""

from collections.abc import Iterator
from math import inf
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from ....models.intervals import Estimate, bootstrap, mean
from ....models.measures import SEGMENTS
from ....models.model import Floats
from .forests import Results
from .games import DELTAS, MIN_GAMES, RATING_GAP, RATING_ONLY, Games

HOLDS, FAILS, UNTOLD = "holds", "fails", "cannot be told"
_PLATEAU = 1800  # the rating above which the paper's matches stop getting shorter
_BY_TIME = "Winners, per segment"
_BY_RATING = ("Winners, per 1,000 rating points", "Losers, per 1,000 rating points")
_UNKNOWN = Estimate(np.nan, np.nan, np.nan)


class Claim(NamedTuple):
    text: str
    figure: str
    found: Estimate
    low: float = 0
    high: float = inf

    @property
    def verdict(self) -> str:
        """It holds if the whole interval is in its range, and fails if none of it is."""
        if self.low < self.found.low and self.found.high < self.high:
            return HOLDS
        return FAILS if self.found.high < self.low or self.high < self.found.low else UNTOLD

    @property
    def expected(self) -> str:
        if self.high == inf:
            return f"above {self.low:g}"
        return f"below {self.high:g}" if self.low == -inf else f"{self.low:g} to {self.high:g}"


def claims(games: Games, results: Results) -> list[Claim]:
    found = [*_on_initiative(games), *_on_accuracy(results)]
    return [*found, *_on_ratings(games, results)] if games.has_ratings else found


class Trend(NamedTuple):
    slope: Estimate
    p: float  # two-sided

    @classmethod
    def tested(cls, slope: float, error: float, freedom: int) -> "Trend":
        if not error > 0:
            return cls(Estimate(slope, np.nan, np.nan), np.nan)
        margin = float(stats.t.ppf(0.975, freedom)) * error
        p = 2 * float(stats.t.sf(abs(slope) / error, freedom))
        return cls(Estimate(slope, slope - margin, slope + margin), p)


def trends(games: Games) -> dict[str, Trend]:
    """The linear trends in Δ', by name."""
    slopes = _slopes(games.initiative)
    found = {_BY_TIME: Trend.tested(float(slopes.mean()), float(stats.sem(slopes)), len(games) - 1)}
    winners = games.initiative.mean(1)[games.rated]
    for view, name in enumerate(_BY_RATING if games.has_ratings else ()):
        if np.ptp(ratings := games.ratings[games.rated, view]):
            line: Any = stats.linregress(ratings / 1000, (1 - 2 * view) * winners)
            found[name] = Trend.tested(float(line.slope), float(line.stderr), len(ratings) - 2)
    return found


def _on_initiative(games: Games) -> Iterator[Claim]:
    lead = games.initiative
    yield Claim("Winners have more initiative", "winner's mean Δ'", mean(lead.mean(1)))
    yield Claim("They have it already in T1", "winner's Δ' in T1", mean(lead[:, 0]))
    growth = trends(games)[_BY_TIME].slope
    yield Claim("Their lead grows through the match", "change per segment", growth)
    by_match = games.deltas.mean(1)

    def weakest(drawn: Floats) -> float:
        """Over both views, in which every mean is zero."""
        products = by_match.T * drawn @ by_match
        return np.min(products / np.sqrt(np.outer(*[products.diagonal()] * 2)))

    found = bootstrap(weakest, len(games))[0]
    yield Claim("ΔA, ΔS and ΔO are correlated", "the weakest correlation", found)


def _on_accuracy(results: Results) -> Iterator[Claim]:
    right = results.right("iii")
    first, last = right[:, 0], right[:, -1]
    yield Claim("The forest beats a coin in T1", "accuracy of iii", mean(first), 0.5)
    yield Claim("Accuracy rises through the match", "iii, T10 less T1", mean(last - first))
    faster = mean(_slopes(right[:, 5:]) - _slopes(right[:, :5]))
    yield Claim("It rises ever faster", "iii, slope of T6-10 less that of T1-5", faster)
    yield Claim("It ends at about 80%", "accuracy of iii in T10", mean(last), 0.75, 0.85)
    yield Claim("It has a bump at T2", "iii, T2 less T3", mean(right[:, 1] - right[:, 2]))
    one = mean((right - results.right("v")).mean(1))
    yield Claim("One player's ratios do nearly as well", "iii less v", one, -0.05, 0.05)
    gains = [results.right(f"{name} + raw") - results.right(name) for name in ("i", "iii")]
    gain = mean(np.mean(gains, (0, 2)))
    yield Claim("Raw counts add 3 to 5 points", "gain of i and iii", gain, 0.03, 0.05)
    for name in DELTAS:
        loss = mean((results.right("i") - results.right(f"i without {name}")).mean(1))
        yield Claim(f"{name} cannot be removed", "i less i without it", loss)


def _on_ratings(games: Games, results: Results) -> Iterator[Claim]:
    level, lead = games.ratings.mean(1), games.initiative.mean(1)
    narrows = trends(games).get(_BY_RATING[0], Trend(_UNKNOWN, np.nan)).slope
    yield Claim("The winner's lead narrows with rating", "per 1,000 points", narrows, -inf, 0)
    gap = _correlation(games.ratings[:, 0] - games.ratings[:, 1], lead)
    yield Claim("It does not depend on the rating difference", "correlation", gap, -0.2, 0.2)
    lower = np.where(level <= _PLATEAU, level, np.nan)
    for what, times in (("end", games.end_s), ("escalate", games.escalation_s)):
        text = f"Matches {what} sooner as rating rises to {_PLATEAU:,}"
        yield Claim(text, "correlation", _correlation(lower, times), -inf, 0)
    alone = mean(results.right(RATING_ONLY))
    yield Claim("Ratings alone give about 58%", "accuracy", alone, 0.53, 0.63)
    rated = results.right("ii")
    yield Claim("Ratings help in T1", "ii less i", mean(rated[:, 0] - results.right("i")[:, 0]))
    drops = results.drops("ii")[..., results.outcomes["ii"][0].names.index(RATING_GAP)]
    yield Claim("Their importance fades", "its slope in ii", mean(_slopes(drops)), -inf, 0)
    late = mean((results.right("iv") - rated)[:, SEGMENTS - 3 :].mean(1))
    yield Claim("From T8 on, set iv beats set ii", "iv less ii", late)


def _slopes(by_segment: Floats) -> Floats:
    """Each match's least-squares change per segment."""
    time = np.arange(by_segment.shape[1]) - (by_segment.shape[1] - 1) / 2
    return by_segment @ time / (time @ time)


def _correlation(first: Floats, second: Floats) -> Estimate:
    pairs = np.array([first, second])[:, np.isfinite(first)]
    if pairs.shape[1] < MIN_GAMES:
        return _UNKNOWN

    def correlation(drawn: Floats) -> float:
        spread = np.cov(pairs, aweights=drawn, ddof=0)
        return spread[0, 1] / np.sqrt(spread[0, 0] * spread[1, 1])

    return bootstrap(correlation, pairs.shape[1])[0]
