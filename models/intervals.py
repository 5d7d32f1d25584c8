"""95% intervals by the percentile bootstrap over matches."""

from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from .model import Floats

DRAWS = 1000


class Estimate(msgspec.Struct, frozen=True):
    """NaN stands for what the matches cannot tell, and is null in JSON."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        if np.isnan(self.value):
            return "-"
        value, low, high = (format(x, spec or "z.3f") for x in (self.value, self.low, self.high))
        return f"{value} ({low} to {high})" if self.low < self.high else value


def bootstrap(statistic: Callable[[Floats], Any], matches: int) -> list[Estimate]:
    """One estimate for each number that ``statistic`` gives from how often each match is drawn."""
    random = np.random.default_rng(0)
    with np.errstate(divide="ignore", invalid="ignore"):
        values = np.ravel(statistic(np.ones(matches)))
        draws = [
            np.ravel(statistic(np.bincount(random.integers(matches, size=matches), None, matches)))  # pyright: ignore[reportArgumentType]
            for _ in range(DRAWS if matches > 1 else 0)
        ]
    found = []
    for value, column in zip(values, np.reshape(draws, (-1, len(values))).T, strict=True):
        known = column[np.isfinite(column)]
        low, high = np.quantile(known, (0.025, 0.975)) if len(known) else (np.nan, np.nan)
        found.append(Estimate(float(value), float(low), float(high)))
    return found


def means(by_match: ArrayLike) -> list[Estimate]:
    """The mean of each column, over the matches (rows) in which it is not NaN."""
    values = np.asarray(by_match, float)
    known, filled = np.isfinite(values).astype(float), np.nan_to_num(values)
    found = bootstrap(lambda drawn: drawn @ filled / (drawn @ known), len(values))
    return [
        each if count > 1 else Estimate(each.value, np.nan, np.nan)
        for each, count in zip(found, np.ravel(known.sum(0)), strict=True)
    ]


def mean(by_match: ArrayLike) -> Estimate:
    return means(by_match)[0]
