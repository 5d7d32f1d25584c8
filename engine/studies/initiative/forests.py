"""The initiative paper's forest experiments, split by match."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil, sqrt
from typing import Any, NamedTuple

import numpy as np
import sklearn
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeRegressor

from ....models.calibration import credit
from ....models.forest import Floats32
from ....models.measures import SEGMENTS
from ....models.model import Floats
from ...features.tally import WINDOW_MS, WINDOWS
from ...recordings.pool import Workers
from .games import (
    MIN_GAMES,
    PUBLISHED,
    RATING_ONLY,
    Games,
    Inputs,
    both_players,
    carried_on,
    feature_sets,
    weighted,
)

DEPTH = 5
WINDOW_S = WINDOW_MS // 1000
PADDED, FILLED, LEFT_OUT = "zero-padded", "filled", "ended left out"
_FEW_GAMES = 200  # up to this many, the study spares no effort
_MOST_WINDOWS, _THIN_SHARE = 15, 0.2


class Effort(NamedTuple):
    trees: int
    seed: int
    folds: int = 10
    repeats: int = 2  # of the folds, dealt anew
    shuffles: int = 5  # of each input, for its importance
    rows: int = 2 * _FEW_GAMES  # the most that a tree draws

    @classmethod
    def suited_to(cls, games: int, trees: int, seed: int, repeats: int | None = None) -> "Effort":
        """As much as the intervals can show.

        Their width falls as the square root of the number of games. What a forest loses by missing
        a fold, or by drawing fewer rows, falls as the rows that it has. So that loss keeps the
        same small share of the width if the other folds, and the share of the rows that a tree
        draws, fall as that root too.
        """
        share = min(sqrt(_FEW_GAMES / games), 1)
        most = cls(trees, seed)
        return most._replace(
            folds=1 + ceil((most.folds - 1) * share),
            repeats=repeats or ceil(most.repeats * share),
            shuffles=ceil(most.shuffles * share),
            rows=ceil(2 * games * share),
        )


class Experiment(NamedTuple):
    name: str
    time: int  # the segment or window, from 0
    names: list[str]
    table: Floats32  # by match, view and input; a match with NaN in any takes no part
    explained: bool  # whether importances are wanted too

    @classmethod
    def of(cls, name: str, time: int, inputs: Inputs, explained: bool = False) -> "Experiment":
        table = np.stack(list(inputs.values()), -1, dtype=np.float32)
        return cls(name, time, list(inputs), table, explained)

    @property
    def used(self) -> NDArray[np.bool_]:
        return np.asarray(np.isfinite(self.table).all((1, 2)))


class Outcome(NamedTuple):
    right: Floats  # by match: the share of its two views that were called right, or NaN
    names: list[str]
    drops: Floats | None = None  # by match and input: what shuffling it takes off ``right``
    impurity: Floats | None = None
    out_of_bag: float | None = None
    tree: Any = None


@dataclass(frozen=True)
class Results:
    outcomes: dict[str, dict[int, Outcome]]  # by experiment and time

    def right(self, name: str) -> Floats:
        """By match and time."""
        return np.column_stack([each.right for each in self.outcomes[name].values()])

    def drops(self, name: str) -> Floats:
        """By match, segment and input."""
        return np.array([each.drops for each in self.outcomes[name].values()]).swapaxes(0, 1)

    @property
    def sets(self) -> list[str]:
        """Those of the paper's six that could be run."""
        return [name for name in PUBLISHED if name in self.outcomes]


def run_experiments(games: Games, workers: Workers, effort: Effort) -> Results:
    random = np.random.default_rng(effort.seed)
    folds = np.array([random.permutation(len(games)) % effort.folds for _ in range(effort.repeats)])
    every = (*_by_segment(games), *_by_window(games))
    planned = [each for each in every if each.used.sum() >= MIN_GAMES]
    calls = [(each, folds, effort) for each in planned]
    outcomes: dict[str, dict[int, Outcome]] = {}
    for outcome, each in zip(workers.map(run, calls, "Forests"), planned, strict=True):
        outcomes.setdefault(each.name, {})[each.time] = outcome
    for name in PUBLISHED.keys() & outcomes.keys():  # T1 has nothing before it to weigh
        outcomes[f"{name} weighted"] = {0: outcomes[name][0]} | outcomes[f"{name} weighted"]
    return Results(outcomes)


def _by_segment(games: Games) -> Iterator[Experiment]:
    for at in range(SEGMENTS):
        alone = feature_sets(games.ratios[:, at], games.forward[:, at], games.ratings)
        for name, inputs in alone.items():
            if name != RATING_ONLY or at == 0:
                yield Experiment.of(name, at, inputs, explained=name in PUBLISHED)
        so_far = feature_sets(
            weighted(games.ratios, at), weighted(games.forward, at), games.ratings
        )
        if at:
            yield from (Experiment.of(f"{name} weighted", at, so_far[name]) for name in PUBLISHED)


def _by_window(games: Games) -> Iterator[Experiment]:
    """Set iii with the weighting, in evenly spaced windows, until few matches are left."""
    last_played = (games.end_s // WINDOW_S).astype(np.int64)
    left = max(MIN_GAMES, round(_THIN_SHARE * len(games)))
    count = min(int(np.sort(last_played)[-left]), WINDOWS - 1)  # the last window rolls
    filled = carried_on(games.window_ratios, last_played)
    step = max(ceil(count / _MOST_WINDOWS), 1)
    for at in range(step - 1, count, step):
        padded = weighted(games.window_ratios, at)
        running = np.where((last_played > at)[:, None, None], padded, np.nan)
        for name, ratios in ((PADDED, padded), (FILLED, weighted(filled, at)), (LEFT_OUT, running)):
            yield Experiment.of(name, at, both_players(ratios))


def run(experiment: Experiment, folds: NDArray[np.int64], effort: Effort) -> Outcome:
    """Cross-validate one forest. ``folds`` is by repeat and match, so its views stay together."""
    table, used, names = experiment.table, experiment.used, experiment.names
    random = np.random.default_rng(effort.seed)
    shuffled = len(names) if experiment.explained else 0
    right = np.where(used[:, None], np.zeros(1 + shuffled), np.nan)
    for dealt in folds:
        for fold in np.unique(dealt[used]):
            test = used & (dealt == fold)
            asked = _shuffled_copies(table[test], shuffled, effort.shuffles, random)
            own = effort._replace(seed=int(random.integers(1 << 31)))
            wins = forest_votes(*_rows(table[used & ~test]), asked.reshape(-1, len(names)), own)
            called = credit(wins).reshape(*asked.shape[:2], -1, 2)
            right[test] += ((called[..., 0] + 1 - called[..., 1]) / 2).mean(1).T / len(folds)
    if not experiment.explained:
        return Outcome(right[:, 0], names)
    rows, won = _rows(table[used])
    whole: Any = RandomForestClassifier(
        effort.trees,
        max_depth=DEPTH,
        max_samples=min(effort.rows, len(rows)),
        oob_score=True,
        random_state=effort.seed,
    )
    whole.fit(rows, won)
    return Outcome(
        right[:, 0].copy(),
        names,
        right[:, :1] - right[:, 1:],
        whole.feature_importances_,
        float(whole.oob_score_),
        whole.estimators_[0],
    )


def forest_votes(rows: Floats32, won: Floats, asked: Floats32, effort: Effort) -> Floats:
    """What a RandomForestClassifier with that seed answers for ``asked``, up to tied splits.

    On a few hundred rows that class spends most of its time cloning and checking its trees, and
    the study grows over half a million. So one tree object is fitted again and again. On labels
    of 0 and 1, a regression tree's squared error is half the Gini impurity, and it checks nothing.
    """
    seeds = np.random.RandomState(effort.seed).randint(np.iinfo(np.int32).max, size=effort.trees)
    random, votes = np.random.RandomState(), np.zeros(len(asked))
    tree: Any = DecisionTreeRegressor(max_depth=DEPTH, max_features="sqrt", random_state=random)
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        for own in seeds:
            random.seed(own)
            drawn = random.randint(len(rows), size=min(effort.rows, len(rows)))
            random.seed(own)
            tree.fit(rows[drawn], won[drawn], check_input=False)
            votes += tree.tree_.predict(asked)[:, 0]
    return votes / effort.trees


def _rows(table: Floats32) -> tuple[Floats32, Floats]:
    return table.reshape(-1, table.shape[-1]), np.tile([1, 0], len(table))


def _shuffled_copies(
    table: Floats32, shuffled: int, times: int, random: np.random.Generator
) -> Floats32:
    """The rows as they are, then so many ``times`` with each of ``shuffled`` inputs shuffled."""
    copies = np.tile(_rows(table)[0], (1 + shuffled, times if shuffled else 1, 1, 1))
    for column in range(shuffled):
        copies[1 + column, ..., column] = random.permuted(copies[0, ..., column], axis=-1)
    return copies
