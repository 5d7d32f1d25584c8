"""Fits a model: the prior, one forest per window, and how the two are mixed and calibrated.

Every choice is made on folds of the training matches, split by match.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np
from joblib import Parallel, delayed
from scipy.optimize import minimize_scalar
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier

from .examples import Example, Input, Stack
from .forest import export
from .model import Card, Floats, Forests, Model
from .prior import Restraint, fit_prior, prior_log_odds
from .scorer import LEAD, Scorer

_FOLDS, _MOST_FOLDED = 4, 2000

# Tightest first. The tightest suits a hundred matches, and the loosest many hundreds.
RESTRAINTS = (
    Restraint(80, 0.08, signed=True),
    Restraint(15, 0.05, signed=True),
    Restraint(5, 0, signed=False),
)
FOREST_SHARES = (0.3, 0.5, 0.75, 1.0)  # the forests always have a say


@dataclass(frozen=True)
class Settings:
    trees: int = 32
    depth: int = 4
    rows_per_match: int = 4  # drawn for each tree; a match's rows are near copies of each other
    leaf_share: float = 0.04
    max_features: float = 0.5
    borrowed_windows: float = 1.5  # on each side of a forest's own
    monotone: bool = True
    use_prior: bool = True
    forest_share: float | None = None  # None chooses among FOREST_SHARES
    calibrate: bool = True


def fit_model(
    card: Card,
    inputs: Sequence[Input],
    examples: Sequence[Example],
    forests: int,
    settings: Settings,
    seed: int = 0,
    jobs: int = 1,
) -> Model:
    """The same examples, in the same order, and seed give the same model."""
    inputs = [column._replace(linear=column.linear and settings.use_prior) for column in inputs]
    job = _Job(card, inputs, forests, settings, seed, RESTRAINTS[0])
    folds = _folds(examples, seed)
    shares = FOREST_SHARES if settings.forest_share is None else (settings.forest_share,)
    if any(column.linear for column in inputs):
        job = replace(job, restraint=_choose_restraint(job, folds))
    else:
        shares = (1.0,)
    work = [
        delayed(job.fit)(examples),
        *(delayed(job.try_out)(*fold) for fold in folds if settings.calibrate),
    ]
    results: Any = Parallel(n_jobs=jobs)(work)
    model, trials = results[0], [match for fold in results[1:] for match in fold]
    share, slope = _calibrate(trials, shares) if trials else (shares[0], 1.0)
    return replace(model, prior_weight=slope * (1 - share), forest_weight=slope * share)


@dataclass(frozen=True)
class _Job:
    card: Card
    inputs: Sequence[Input]
    forests: int
    settings: Settings
    seed: int
    restraint: Restraint

    def fit(self, examples: Sequence[Example]) -> Model:
        """An uncalibrated model in which only the forests count."""
        stack = Stack.of(examples, self.card.window_ms)
        prior = fit_prior(stack, self.inputs, self.forests + 1, self.restraint)
        return Model(
            self.card, prior, self._grow(stack, prior), 0.0, 1.0, np.zeros(len(self.inputs))
        )

    def try_out(self, training: Sequence[Example], held_out: Sequence[Example]) -> list[Floats]:
        """For each unseen match, the winner's log-odds by row: the prior's and the forests'."""
        model = replace(self.fit(training), card=msgspec.structs.replace(self.card, smoothing_ms=0))
        trials = []
        for rows, won in held_out:
            prior = prior_log_odds(model.prior, rows[:, 1:], rows[:, 0] / self.card.window_ms)
            lead = Scorer(model, ["game_ms", *self.card.features]).score(rows)[:, LEAD]
            trials.append(np.column_stack([prior, 2 * np.arctanh(2 * lead)]) * (1 if won else -1))
        return trials

    def _grow(self, stack: Stack, prior: Floats) -> Forests:
        """Each forest learns from both sides' view of its window and the neighbouring ones."""
        settings, last = self.settings, self.forests - 1
        log_odds = prior_log_odds(prior, stack.features, stack.position).astype(np.float32)
        inputs = [*self.inputs, Input(sign=1, linear=False, window=0 if prior.any() else last + 1)]
        classifiers, columns = [], []
        for forest in range(self.forests):
            reads = [index for index, column in enumerate(inputs) if column.window <= forest]
            position = np.minimum(stack.position, last + 0.5) if forest == last else stack.position
            distance = np.abs(position - forest - 0.5)
            near = distance <= max(0.5 + settings.borrowed_windows, distance.min())
            matches = len(np.unique(stack.match[near]))
            classifier = RandomForestClassifier(
                n_estimators=settings.trees,
                max_depth=settings.depth,
                max_features=settings.max_features,  # pyright: ignore[reportArgumentType]
                max_samples=min(matches * settings.rows_per_match, 2 * int(near.sum()), 50_000),
                min_weight_fraction_leaf=settings.leaf_share,
                monotonic_cst=[inputs[index].sign for index in reads]
                if settings.monotone
                else None,
                random_state=self.seed + forest,
            )
            rows, won = (
                np.column_stack([stack.features[near], log_odds[near]])[:, reads],
                stack.won[near],
            )
            classifiers.append(
                classifier.fit(np.concatenate([rows, -rows]), np.concatenate([won, ~won]))
            )
            columns.append(reads)
        return export(classifiers, columns)


Fold = tuple[list[Example], list[Example]]  # training and held-out matches


def _folds(examples: Sequence[Example], seed: int) -> list[Fold]:
    sample = np.random.default_rng(seed).permutation(len(examples))[:_MOST_FOLDED]
    parts = [sample[fold::_FOLDS] for fold in range(min(_FOLDS, len(sample)))]
    return [
        ([examples[i] for i in np.setdiff1d(sample, held)], [examples[i] for i in held])
        for held in parts
    ]


def _choose_restraint(job: _Job, folds: list[Fold]) -> Restraint:
    losses = []
    for restraint in RESTRAINTS:
        trials = []
        for training, held_out in folds:
            prior = fit_prior(
                Stack.of(training, job.card.window_ms), job.inputs, job.forests + 1, restraint
            )
            for rows, won in held_out:
                log_odds = prior_log_odds(prior, rows[:, 1:], rows[:, 0] / job.card.window_ms)
                trials.append(log_odds if won else -log_odds)
        losses.append(_calibrated(trials)[1])
    return RESTRAINTS[_first_as_good(losses)]


def _calibrate(trials: list[Floats], shares: Sequence[float]) -> tuple[float, float]:
    """The forests' share, and the factor on the mixed log-odds."""
    fits = [_calibrated([match @ (1 - share, share) for match in trials]) for share in shares]
    best = _first_as_good([losses for _, losses in fits])
    return shares[best], fits[best][0]


def _calibrated(trials: list[Floats]) -> tuple[float, Floats]:
    """The best factor on the winners' log-odds, and each match's Brier score with it.

    One factor is the only calibration that keeps the model symmetric and its explanation a sum.
    It is drawn toward 1, which matters only with few matches.
    """
    log_odds, lengths = np.concatenate(trials), np.array([len(match) for match in trials])
    weight = np.repeat(1 / lengths, lengths)

    def loss(slope: float) -> float:
        return float(weight @ np.logaddexp(0, -slope * log_odds)) + (slope - 1) ** 2 / 2

    slope = float(minimize_scalar(loss, bounds=(0.1, 3)).x)  # pyright: ignore[reportAttributeAccessIssue]
    return slope, np.add.reduceat(
        weight * expit(-slope * log_odds) ** 2, lengths.cumsum() - lengths
    )


def _first_as_good(losses: list[Floats]) -> int:
    """The first option that the best does not beat by a standard error, match by match."""
    best = min(losses, key=np.mean)
    gaps = [option - best for option in losses]
    return next(
        index for index, gap in enumerate(gaps) if gap.mean() <= gap.std() / np.sqrt(len(gap))
    )
