"""95% intervals by the percentile bootstrap over matches."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from .model import Floats

DRAWS = 1000
_BLOCK = 64  # draws that are summed together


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
    with np.errstate(divide="ignore", invalid="ignore"):
        return estimates(np.array([np.ravel(statistic(drawn)) for drawn in _draws(matches)]))


def resampled_sums(by_match: Floats) -> Floats:
    """The sum over the first axis, and then that of each draw: for statistics done all at once."""
    flat = by_match.reshape(len(by_match), -1)
    draws, sums = _draws(len(flat)), []
    while block := list(islice(draws, _BLOCK)):
        sums.append(np.array(block, float) @ flat)
    return np.concatenate(sums).reshape(-1, *by_match.shape[1:])


def estimates(values: Floats) -> list[Estimate]:
    """One for each column, whose first value is the sample's and the others those of the draws."""
    found = []
    for column in values.reshape(len(values), -1).T:
        known = column[1:][np.isfinite(column[1:])]
        low, high = np.quantile(known, (0.025, 0.975)) if len(known) else (np.nan, np.nan)
        found.append(Estimate(float(column[0]), float(low), float(high)))
    return found


def _draws(matches: int) -> Iterator[Any]:
    random = np.random.default_rng(0)
    yield np.ones(matches)
    for _ in range(DRAWS if matches > 1 else 0):
        yield np.bincount(random.integers(matches, size=matches), minlength=matches)


def means(by_match: ArrayLike) -> list[Estimate]:
    """The mean of each column, over the matches (rows) in which it is not NaN."""
    values = np.asarray(by_match, float)
    sums = resampled_sums(np.stack([np.nan_to_num(values), np.isfinite(values)], axis=1))
    with np.errstate(invalid="ignore"):
        found = estimates(sums[:, 0] / sums[:, 1])
    return [
        each if count > 1 else Estimate(each.value, np.nan, np.nan)
        for each, count in zip(found, np.ravel(sums[0, 1]), strict=True)
    ]


def mean(by_match: ArrayLike) -> Estimate:
    return means(by_match)[0]
