"""What winners do, by rating: the figures that a player's habits are compared with."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from operator import itemgetter
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

SHIPPED = Path(__file__).parent / "shipped" / "yardsticks.json"
ENOUGH = 20  # winners, for a norm
_RARE = 0.75  # the share of winners who stay within a norm's limit


class Norm(msgspec.Struct, frozen=True, array_like=True):
    """What a group of winners did in one topic."""

    winners: int
    usual: float  # their median
    limit: float
    lowest: int | None = None  # of their ratings; None if they were not chosen by rating
    highest: int | None = None


class Winner(NamedTuple):
    rating: int | None
    values: Mapping[str, float]  # by topic


class Winners:
    """Ratings are similar if they are within ``reach`` of each other."""

    def __init__(self, winners: Iterable[Winner], reach: float) -> None:
        rows = defaultdict(list)
        for rating, values in winners:
            for topic, value in values.items():
                rows[topic].append((rating or np.nan, value))
        by_value = {topic: sorted(rows[topic], key=itemgetter(1)) for topic in sorted(rows)}
        self._rows = {topic: np.array(own, float).T.copy() for topic, own in by_value.items()}
        self._reach = reach

    def norm(self, topic: str, rating: float | None, *, widen: bool = False) -> Norm | None:
        """That of winners with a similar rating, if there are enough, or with no rating, of all.

        To ``widen`` is to take the nearest where too few are similar.
        """
        ratings, values = self._rows.get(topic, np.empty((2, 0)))
        if rating is not None:
            gaps, reach = np.abs(ratings - rating), self._reach
            if widen and len(gaps) >= ENOUGH:
                reach = max(reach, np.sort(gaps)[ENOUGH - 1])
            similar = gaps <= reach
            ratings, values = ratings[similar], values[similar]
        if len(values) < ENOUGH:
            return None
        usual, limit = _quantiles(values, 0.5, _RARE).round(4).tolist()
        span = () if rating is None else (int(ratings.min()), int(ratings.max()))
        return Norm(len(values), usual, limit, *span)

    def summed_up(self) -> dict[str, dict[int, Norm]]:
        """By topic, the norm of all winners under 0, and those at even steps of rating."""
        norms: dict[str, dict[int, Norm]] = {}
        for topic, (ratings, _) in self._rows.items():
            steps = np.unique((ratings[np.isfinite(ratings)] / self._reach).round()) * self._reach
            found = {int(at): self.norm(topic, at or None, widen=True) for at in (0, *steps)}
            if found[0]:
                norms[topic] = {at: norm for at, norm in found.items() if norm}
        return norms


def _quantiles(ascending: NDArray[np.float64], *shares: float) -> NDArray[np.float64]:
    """As ``np.quantile`` gives them, at a tenth of its cost. A review asks thousands of times."""
    last = len(ascending) - 1
    return np.interp([share * last for share in shares], np.arange(last + 1), ascending)


class Yardsticks(msgspec.Struct, frozen=True, kw_only=True):
    format: Literal[1] = 1
    norms: dict[str, dict[str, dict[int, Norm]]]  # by game, as ``Winners.summed_up`` gives them
    # By league and skill variable: the 10th, 50th and 90th percentiles in the SkillCraft table.
    leagues: dict[str, dict[str, tuple[float, float, float]]] = {}

    def norm(self, game: str, topic: str, rating: float | None) -> Norm | None:
        norms = self.norms.get(game, {}).get(topic, {})
        rated = [at for at in norms if at] if rating else []
        return norms.get(min(rated, key=lambda at: abs(at - (rating or 0)), default=0))


@cache
def shipped() -> Yardsticks:
    return msgspec.json.decode(SHIPPED.read_bytes(), type=Yardsticks)
