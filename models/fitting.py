"""Fits a model: the prior, one forest per window, and their calibration."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import msgspec
import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from .forest import export
from .model import MAX_FORESTS, Card, Floats, Model
from .prior import fit_prior, prior_log_odds
from .scorer import LEAD, Scorer

_THIN_SHARE = 0.35  # the last forest starts where fewer of the matches than this are left
_CALIBRATION_FOLDS, _CALIBRATION_MATCHES = 4, 2000


class Example(NamedTuple):
    """One match: rows of game time and the card's features, evenly spaced in time."""

    rows: NDArray[np.float32]
    won: bool  # by side 0


class Input(NamedTuple):
    """What is known of a feature beforehand."""

    sign: int
    linear: bool  # whether the prior reads it
    window: int  # the first forest that reads it


@dataclass(frozen=True)
class Settings:
    trees: int = 48
    depth: int = 4
    rows_per_match: int = 4  # drawn for each tree; a match's rows are near copies of each other
    leaf_share: float = 0.04
    max_features: float = 0.3
    borrowed_windows: float = 1.5  # on each side of a forest's own
    monotone: bool = True
    stiffness: float = 30.0
    pull: float = 0.05
    use_prior: bool = True
    forest_share: float = 0.5
    calibrate: bool = True


def fit_model(
    card: Card,
    inputs: Sequence[Input],
    examples: Sequence[Example],
    settings: Settings,
    seed: int = 0,
    jobs: int = 1,
) -> Model:
    """The same examples, in the same order, and seed give the same model."""
    work = [delayed(_fit_parts)(card, inputs, examples, settings, seed)]
    if settings.calibrate:
        sample = np.random.default_rng(seed).permutation(len(examples))[:_CALIBRATION_MATCHES]
        for fold in range(_CALIBRATION_FOLDS):
            held = sample[fold::_CALIBRATION_FOLDS]
            rest = [examples[index] for index in np.setdiff1d(sample, held)]
            held_out = [examples[index] for index in held]
            work.append(delayed(_held_out)(card, inputs, rest, held_out, settings, seed))
    model, *folds = Parallel(n_jobs=jobs)(work)
    assert isinstance(model, Model)
    slope = _calibration_slope(np.concatenate(folds)) if folds else 1.0  # pyright: ignore
    return replace(
        model, prior_weight=slope * model.prior_weight, forest_weight=slope * model.forest_weight
    )


def _fit_parts(
    card: Card, inputs: Sequence[Input], examples: Sequence[Example], settings: Settings, seed: int
) -> Model:
    lengths = np.array([len(example.rows) for example in examples])
    rows = np.concatenate([example.rows for example in examples])
    won = np.repeat([example.won for example in examples], lengths)
    weight = np.repeat(1 / lengths, lengths)  # every match counts the same
    position, features = rows[:, 0].astype(float) / card.window_ms, rows[:, 1:]
    ends = position[lengths.cumsum() - 1]
    count = min(int(np.quantile(ends, 1 - _THIN_SHARE)) + 1, MAX_FORESTS)

    signs = np.array([column.sign for column in inputs], float)
    linear = np.array([column.linear and settings.use_prior for column in inputs])
    prior = np.zeros((count + 1, len(inputs)))
    if linear.any():
        prior[:, linear] = fit_prior(
            features[:, linear], position, won, weight, signs[linear], count + 1,
            settings.stiffness, settings.pull,
        )  # fmt: skip
    table = np.column_stack(
        [features, prior_log_odds(prior, features, position).astype(np.float32)]
    )

    classifiers, columns = [], []
    for forest in range(count):
        reads = [index for index, column in enumerate(inputs) if column.window <= forest]
        reads += [len(inputs)] * bool(linear.any())
        ahead = position - forest if forest < count - 1 else np.minimum(position - forest, 0.5)
        distance = np.abs(ahead - 0.5)
        near = distance <= max(0.5 + settings.borrowed_windows, distance.min())
        matches = np.count_nonzero(np.add.reduceat(near, lengths.cumsum() - lengths))
        classifier = _forest(settings, np.append(signs, 1)[reads], matches, seed + forest)
        own = table[np.ix_(near, reads)]
        classifier.fit(np.concatenate([own, -own]), np.concatenate([won[near], ~won[near]]))
        classifiers.append(classifier)
        columns.append(reads)
    share = settings.forest_share if linear.any() else 1.0
    return Model(card, prior, export(classifiers, columns), 1 - share, share, np.zeros(len(inputs)))


def _forest(settings: Settings, signs: Floats, matches: int, seed: int) -> RandomForestClassifier:
    return RandomForestClassifier(
        n_estimators=settings.trees,
        max_depth=settings.depth,
        max_features=settings.max_features,  # pyright: ignore[reportArgumentType]
        max_samples=min(matches * settings.rows_per_match, 50_000),
        min_weight_fraction_leaf=settings.leaf_share,
        monotonic_cst=signs.astype(int) if settings.monotone else None,
        random_state=seed,
    )


def _held_out(
    card: Card,
    inputs: Sequence[Input],
    training: Sequence[Example],
    held_out: Sequence[Example],
    settings: Settings,
    seed: int,
) -> Floats:
    """The winner's log-odds and a weight, for each row of matches that the fit has not seen."""
    unsmoothed = msgspec.structs.replace(card, smoothing_ms=0)
    model, found = _fit_parts(unsmoothed, inputs, training, settings, seed), []
    for rows, won in held_out:
        lead = Scorer(model, ["game_ms", *card.features]).score(rows)[:, LEAD]
        log_odds = 2 * np.arctanh(2 * lead if won else -2 * lead)
        found.append(np.column_stack([log_odds, np.full(len(rows), 1 / len(rows))]))
    return np.concatenate(found)


def _calibration_slope(held_out: Floats) -> float:
    """One factor on the log-odds: the only calibration that keeps both symmetry and the sum."""
    log_odds, weight = held_out[:, :1], held_out[:, 1]
    fit = LogisticRegression(fit_intercept=False, C=10).fit(
        np.concatenate([log_odds, -log_odds]), np.repeat([1, 0], len(weight)), np.tile(weight, 2)
    )
    return float(np.clip(fit.coef_[0, 0], 0.1, 3.0))
