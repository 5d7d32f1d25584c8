"""Places a player's skill variables among those of a reference table, and names a league."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import NormalDist
from typing import Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

SHIPPED = Path(__file__).parent / "shipped" / "league.json"
COVERAGE = 0.8  # the least probability that a resemblance's range of leagues holds

_PERCENTS = np.linspace(0, 100, 101)
_FOLDS = 10


class Resemblance(msgspec.Struct, frozen=True):
    league: str  # the median of ``probabilities``
    lowest: str
    highest: str
    probabilities: dict[str, float]


class Accuracy(msgspec.Struct, frozen=True):
    """Shares of the table's players, cross-validated."""

    exact: float
    within_one: float
    in_range: float


class LeagueModel(msgspec.Struct, frozen=True, kw_only=True):
    """A multinomial logistic model on the normal scores of percentiles.

    Percentiles are bounded, so play beyond the table's extremes counts as those extremes. Every
    league weighs the same, whatever its share of the table.
    """

    format: Literal[1] = 1
    source: str
    players: int
    leagues: list[str]
    quantiles: dict[str, list[float]]  # by variable, at each whole percent
    weights: list[list[float]]  # by league, then variable
    intercepts: list[float]
    accuracy: Accuracy | None = None

    def percentile(self, name: str, value: float) -> float:
        return float(_percentiles(self.quantiles[name], value))

    def resemblance(self, variables: Mapping[str, float]) -> Resemblance | None:
        """None unless every variable is given."""
        if not variables.keys() >= self.quantiles.keys():
            return None
        chances = self._chances(np.array([[variables[name] for name in self.quantiles]]))
        lowest, league, highest = (self.leagues[int(index[0])] for index in _spans(chances))
        by_league = dict(zip(self.leagues, chances[0].tolist(), strict=True))
        return Resemblance(league, lowest, highest, by_league)

    def _chances(self, table: NDArray[Any]) -> NDArray[Any]:
        logits = _scores(self.quantiles, table) @ np.transpose(self.weights) + self.intercepts
        odds = np.exp(logits)
        return odds / odds.sum(axis=1, keepdims=True)


def shipped() -> LeagueModel:
    return msgspec.json.decode(SHIPPED.read_bytes(), type=LeagueModel)


def fit(
    table: NDArray[Any], ranks: NDArray[Any], names: Sequence[str], leagues: list[str], source: str
) -> LeagueModel:
    """Fit on a column per name. ``ranks`` index ``leagues``, and hold each at least twice."""
    from sklearn.linear_model import LogisticRegression

    def fit_on(rows: NDArray[Any]) -> LeagueModel:
        edges = _rounded(np.percentile(table[rows], _PERCENTS, axis=0).T)
        quantiles = dict(zip(names, edges, strict=True))
        regression = LogisticRegression(class_weight="balanced", max_iter=1000)
        fitted = regression.fit(_scores(quantiles, table[rows]), ranks[rows])
        return LeagueModel(
            source=source,
            players=int(rows.sum()),
            leagues=leagues,
            quantiles=quantiles,
            weights=_rounded(fitted.coef_),
            intercepts=_rounded(fitted.intercept_),
        )

    folds = ranks.argsort(kind="stable").argsort() % _FOLDS  # each league is dealt out evenly
    chances = np.empty((len(ranks), len(leagues)))
    for fold in range(_FOLDS):
        chances[folds == fold] = fit_on(folds != fold)._chances(table[folds == fold])
    lowest, league, highest = _spans(chances)
    hits = league == ranks, abs(league - ranks) <= 1, (lowest <= ranks) & (ranks <= highest)
    accuracy = Accuracy(*_rounded(np.mean(hits, axis=1)))
    return msgspec.structs.replace(fit_on(folds >= 0), accuracy=accuracy)


def _percentiles(quantiles: list[float], values: Any) -> NDArray[Any]:
    """A value that many players share gets the middle of their percentiles."""
    highest = np.interp(values, quantiles, _PERCENTS)
    lowest = np.interp(np.negative(values), np.negative(quantiles[::-1]), _PERCENTS[::-1])
    return (lowest + highest) / 2


def _scores(quantiles: dict[str, list[float]], table: NDArray[Any]) -> NDArray[Any]:
    percents = [_percentiles(*pair) for pair in zip(quantiles.values(), table.T, strict=True)]
    return np.vectorize(NormalDist().inv_cdf)(np.clip(percents, 0.5, 99.5).T / 100)


def _spans(chances: NDArray[Any]) -> list[NDArray[Any]]:
    """Per row, the lowest, median and highest league."""
    below, tail = chances.cumsum(axis=1), (1 - COVERAGE) / 2
    return [(below < share).sum(axis=1) for share in (tail, 0.5, 1 - tail)]


def _rounded(values: Any) -> list[Any]:
    return np.round(values, 4).tolist()
