"""The league study's forests, which find the variables that tell two leagues apart."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....models.cforest import ConditionalForestClassifier
from ...recordings.pool import every_core
from .table import LEAGUES, Table

PAIRS = ((1, 3), (2, 4), (3, 5), (4, 6), (5, 8))
SAMPLE_SHARE = 0.7
MTRY = 5
CONTROL_PERCENTILE = 95

Pair = tuple[int, int]


class Settings(NamedTuple):
    runs: int = 25
    trees: int = 1000
    alpha: float = 1.0  # the p-value at which trees stop; 1 never stops, as in R
    seed: int = 0


class Run(NamedTuple):
    pair: Pair
    number: int
    rows: int
    accuracy: float  # out of bag
    importances: NDArray[np.float64]  # of VARIABLES, then the noise control


def pair_name(pair: Pair) -> str:
    return "–".join(LEAGUES[league - 1] for league in pair)


def sample(table: Table, pair: Pair, random: np.random.Generator) -> tuple[NDArray[Any], ...]:
    """The variables plus a column of noise, and the leagues, of a share of the pair's players."""
    members = np.flatnonzero(np.isin(table.leagues, pair))
    rows = random.choice(members, round(SAMPLE_SHARE * len(members)), replace=False)
    noise = random.standard_normal(len(rows))
    return np.column_stack([table.values[rows], noise]), table.leagues[rows]


def forest(settings: Settings, seed: int) -> ConditionalForestClassifier:
    """A forest with the settings of R's ``cforest_unbiased``."""
    return ConditionalForestClassifier(
        settings.trees,
        max_features=MTRY,
        min_samples_split=20,
        min_samples_leaf=7,
        alpha=settings.alpha,
        oob_score=True,
        random_state=seed,
    )


def run_all(table: Table, settings: Settings) -> Iterator[Run]:
    """Every run of every pair, in order. Results do not depend on the number of cores."""

    def run(pair: Pair, number: int) -> Run:
        random = np.random.default_rng([settings.seed, *pair, number])
        values, leagues = sample(table, pair, random)
        fitted = forest(settings, int(random.integers(2**31))).fit(values, leagues)
        return Run(pair, number, len(leagues), fitted.oob_score_, fitted.permutation_importances_)

    with ThreadPoolExecutor(every_core()) as threads:  # the forest's kernels release the GIL
        yield from threads.map(lambda job: run(*job), product(PAIRS, range(1, settings.runs + 1)))


class Finding(NamedTuple):
    """All runs of one pair."""

    pair: Pair
    accuracies: NDArray[np.float64]
    importances: NDArray[np.float64]  # a row per run

    @property
    def medians(self) -> NDArray[np.float64]:
        return np.median(self.importances, axis=0)

    @property
    def threshold(self) -> float:
        return float(np.percentile(self.importances[:, -1], CONTROL_PERCENTILE))

    @property
    def matters(self) -> NDArray[np.bool_]:
        """Per variable, whether its median beats the control's 95th percentile."""
        return self.medians[:-1] > self.threshold


def findings(runs: list[Run]) -> list[Finding]:
    return [
        Finding(
            pair,
            np.array([run.accuracy for run in runs if run.pair == pair]),
            np.array([run.importances for run in runs if run.pair == pair]),
        )
        for pair in PAIRS
    ]
