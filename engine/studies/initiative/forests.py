"""The initiative paper's forest experiments, split by match."""

from collections.abc import Iterator
from dataclasses import dataclass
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

DEPTH, FOLDS = 5, 10
WINDOW_S = WINDOW_MS // 1000
PADDED, FILLED, LEFT_OUT = "zero-padded", "filled", "ended left out"
_SHUFFLES = 5
_MOST_WINDOWS, _THIN_SHARE = 15, 0.2


class Effort(NamedTuple):
    trees: int
    repeats: int  # of the folds, dealt anew
    seed: int


class Experiment(NamedTuple):
    name: str
    time: int  # the segment or window, from 0
    inputs: Inputs  # a match with NaN in any of them takes no part
    explained: bool = False  # whether importances are wanted too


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
    folds = np.array([random.permutation(len(games)) % FOLDS for _ in range(effort.repeats)])
    planned = [
        each
        for each in (*_by_segment(games), *_by_window(games))
        if np.isfinite(_table(each.inputs)).all((1, 2)).sum() >= MIN_GAMES
    ]
    calls = [(each.inputs, each.explained, folds, effort.trees, effort.seed) for each in planned]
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
                yield Experiment(name, at, inputs, explained=name in PUBLISHED)
        so_far = feature_sets(
            weighted(games.ratios, at), weighted(games.forward, at), games.ratings
        )
        if at:
            yield from (Experiment(f"{name} weighted", at, so_far[name]) for name in PUBLISHED)


def _by_window(games: Games) -> Iterator[Experiment]:
    """Set iii with the weighting, in evenly spaced windows, until few matches are left."""
    last_played = (games.end_s // WINDOW_S).astype(np.int64)
    left = max(MIN_GAMES, round(_THIN_SHARE * len(games)))
    count = min(int(np.sort(last_played)[-left]), WINDOWS - 1)  # the last window rolls
    filled, step = carried_on(games.window_ratios, last_played), -(-count // _MOST_WINDOWS) or 1
    for at in range(step - 1, count, step):
        padded = weighted(games.window_ratios, at)
        running = np.where((last_played > at)[:, None, None], padded, np.nan)
        for name, ratios in ((PADDED, padded), (FILLED, weighted(filled, at)), (LEFT_OUT, running)):
            yield Experiment(name, at, both_players(ratios))


def run(
    inputs: Inputs, explained: bool, folds: NDArray[np.int64], trees: int, seed: int
) -> Outcome:
    """Cross-validate one forest. ``folds`` is by repeat and match, so its views stay together."""
    table, random = _table(inputs), np.random.default_rng(seed)
    used = np.asarray(np.isfinite(table).all((1, 2)))
    right = np.where(used[:, None], np.zeros(1 + explained * len(inputs)), np.nan)
    for dealt in folds:
        for fold in np.unique(dealt[used]):
            test = used & (dealt == fold)
            asked = _shuffled_copies(table[test], right.shape[1] - 1, random)
            rows, own_seed = asked.reshape(-1, len(inputs)), int(random.integers(1 << 31))
            wins = forest_votes(*_rows(table[used & ~test]), rows, trees, own_seed)
            called = credit(wins).reshape(*asked.shape[:2], -1, 2)
            right[test] += ((called[..., 0] + 1 - called[..., 1]) / 2).mean(1).T / len(folds)
    if not explained:
        return Outcome(right[:, 0], list(inputs))
    whole: Any = RandomForestClassifier(trees, max_depth=DEPTH, oob_score=True, random_state=seed)
    whole.fit(*_rows(table[used]))
    return Outcome(
        right[:, 0],
        list(inputs),
        right[:, :1] - right[:, 1:],
        whole.feature_importances_,
        float(whole.oob_score_),
        whole.estimators_[0],
    )


def forest_votes(rows: Floats32, won: Floats, asked: Floats32, trees: int, seed: int) -> Floats:
    """What a RandomForestClassifier with this seed answers for ``asked``, up to tied splits.

    On a few hundred rows that class spends most of its time cloning and checking its trees, and
    the study grows over half a million. So one tree object is fitted again and again. On labels
    of 0 and 1, a regression tree's squared error is half the Gini impurity, and it checks nothing.
    """
    seeds = np.random.RandomState(seed).randint(np.iinfo(np.int32).max, size=trees)
    random, votes = np.random.RandomState(), np.zeros(len(asked))
    tree: Any = DecisionTreeRegressor(max_depth=DEPTH, max_features="sqrt", random_state=random)
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        for own in seeds:
            random.seed(own)
            drawn = random.randint(len(rows), size=len(rows))
            random.seed(own)
            tree.fit(rows[drawn], won[drawn], check_input=False)
            votes += tree.tree_.predict(asked)[:, 0]
    return votes / trees


def _table(inputs: Inputs) -> Floats32:
    """By match, view and input."""
    return np.stack(list(inputs.values()), -1).astype(np.float32)


def _rows(table: Floats32) -> tuple[Floats32, Floats]:
    return table.reshape(-1, table.shape[-1]), np.tile([1, 0], len(table))


def _shuffled_copies(table: Floats32, shuffled: int, random: np.random.Generator) -> Floats32:
    """The rows as they are, then several times with each of ``shuffled`` inputs shuffled."""
    copies = np.tile(_rows(table)[0], (1 + shuffled, _SHUFFLES if shuffled else 1, 1, 1))
    for column in range(shuffled):
        copies[1 + column, ..., column] = random.permuted(copies[0, ..., column], axis=-1)
    return copies
