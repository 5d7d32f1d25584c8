"""95% intervals and p-values in closed form. A review needs thousands, too many to bootstrap."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ...models.intervals import Estimate
from ...models.model import Floats

_Z = 1.959964
_FEWEST = 3  # games for the interval of a mean


def known(values: ArrayLike) -> Floats:
    values = np.asarray(values, float)
    return values[np.isfinite(values)]


def share(hits: float, games: int) -> Estimate:
    """Wilson's interval, which stays honest for few games and for 0% or 100%."""
    if not games:
        return Estimate(math.nan, math.nan, math.nan)
    centre = (hits + _Z**2 / 2) / (games + _Z**2)
    reach = _Z * math.sqrt(hits * (games - hits) / games + _Z**2 / 4) / (games + _Z**2)
    return Estimate(hits / games, max(centre - reach, 0.0), min(centre + reach, 1.0))


def share_gap(first: Estimate, second: Estimate) -> Estimate:
    """Newcombe's interval for the difference of two shares."""
    gap = first.value - second.value
    below = math.hypot(first.value - first.low, second.high - second.value)
    above = math.hypot(first.high - first.value, second.value - second.low)
    return Estimate(gap, gap - below, gap + above)


def average(values: ArrayLike) -> Estimate:
    """Student's interval for the mean of the values that are known."""
    from scipy.special import stdtrit

    values = known(values)
    mean = float(values.mean()) if len(values) else math.nan
    if len(values) < _FEWEST:
        return Estimate(mean, math.nan, math.nan)
    reach = float(stdtrit(len(values) - 1, 0.975) * values.std(ddof=1)) / math.sqrt(len(values))
    return Estimate(mean, mean - reach, mean + reach)


def surplus(won: Floats, expected: Floats) -> Estimate:
    """The share won less the share expected, over the games that have an expectation.

    The results are the only thing left to chance, so the interval is that of the share won.
    """
    rated = np.isfinite(expected)
    actual = share(float(won[rated].sum()), int(rated.sum()))
    due = float(expected[rated].mean()) if rated.any() else math.nan
    return Estimate(actual.value - due, actual.low - due, actual.high - due)


def p_of_mean(values: Floats) -> float:
    """Against a mean of zero. Dividing by the root sum of squares is cautious with few games."""
    size = math.sqrt(values @ values)
    return math.erfc(abs(values.sum()) / size / math.sqrt(2)) if size else 1.0


def correlation_z(first: Floats, second: Floats) -> float:
    """How many standard deviations their correlation lies from that of a random pairing."""
    first, second = first - first.mean(), second - second.mean()
    size = math.sqrt((first @ first) * (second @ second))
    return float(first @ second) / size * math.sqrt(len(first) - 1) if size > 1e-12 else 0.0


def p_of_split(wins: int, games: int, all_wins: int, all_games: int) -> float:
    """Fisher's exact test: how rarely shuffled results give a group as many wins, or as few."""
    least, most = max(0, games - (all_games - all_wins)), min(games, all_wins)
    fewer = np.arange(least, most)
    ratios = (all_wins - fewer) * (games - fewer) / (fewer + 1)
    logs = np.append(0, np.log(ratios / (all_games - all_wins - games + fewer + 1)).cumsum())
    chances = np.exp(logs - logs.max())
    tail = min(chances[: wins - least + 1].sum(), chances[wins - least :].sum()) / chances.sum()
    return min(2 * float(tail), 1.0)
