"""Fits a model: the linear prior, then one forest per window on what the prior leaves.

The prior's restraint, the weights of prior and forests and the fading of the pre-game chance are
all chosen on matches that were held out of a trial fit. The forests get no more weight than they
earn there, which with few matches can be none.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import starmap
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, logit
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from threadpoolctl import threadpool_limits

from .examples import Example, Input, Stack
from .forest import export
from .model import HALF_LIFE_MS, Card, Floats, Forests, Model
from .prior import HORIZON, Restraint, fit_prior, prior_log_odds
from .scorer import LEAD, Scorer

# Tightest first. The tightest suits a hundred matches, and the loosest thousands.
RESTRAINTS = (
    Restraint(0.18, 0.06),
    Restraint(0.45, 0.18),
    Restraint(1.2, 0.5),
    Restraint(1.8, 1.2, free=True),
    Restraint(6, 3, free=True),
)

_FOLDS, _MOST_FOLDED, _ENOUGH_HELD_OUT = 4, 4000, 800

Spread = Callable[[Callable[..., Any], Sequence[tuple[Any, ...]]], Iterable[Any]]


@dataclass(frozen=True)
class Settings:
    trees: int = 32
    stages: int = 4  # each fits its share of the trees to the error that the earlier ones leave
    depth: int = 5
    sharpens_at: float = 1000  # matches
    rows_per_match: int = 10  # drawn for each stage; a match's rows are near copies of each other
    most_rows: int = 40_000  # for one stage
    leaf_matches: float = 8  # the least that a leaf rests on
    max_features: float = 0.8
    random_thresholds: bool = True  # extremely randomised trees, which are smoother and cheaper
    borrowed_windows: float = 0.75  # on each side of a forest's own
    use_prior: bool = True
    use_forests: bool = True
    calibrate: bool = True

    def sharper(self) -> "Settings":
        """With many matches, trees go a level deeper and keep closer to their own window."""
        return replace(self, depth=self.depth + 1, max_features=1.0, borrowed_windows=0.3)


def fit_model(
    card: Card,
    inputs: Sequence[Input],
    examples: Sequence[Example],
    forests: int,
    settings: Settings,
    seed: int = 0,
    spread: Spread = starmap,
) -> Model:
    """The same examples, in the same order, and seed give the same model.

    ``spread`` makes the calls that can run side by side, and gives their results in order.
    """
    inputs = [column._replace(linear=column.linear and settings.use_prior) for column in inputs]
    if len(examples) >= settings.sharpens_at:
        settings = settings.sharper()
    job = _Job(card, inputs, forests, settings, seed, RESTRAINTS[0])
    folds = _folds(examples, seed) if settings.calibrate else []
    if folds and settings.use_prior:
        job = replace(job, restraint=_choose_restraint(job, folds))
    (model, _), *trials = spread(job.try_out, [(examples, []), *folds])
    if not folds:
        return model
    held_out = [each for _, some in folds for each in some]
    parts = np.concatenate([log_odds for _, log_odds in trials])
    stack = Stack.of(held_out, card.window_ms)
    weights = _calibrate(stack, parts)
    pregame = np.array([example.pregame for example in held_out])[stack.match]
    half_life_ms = _half_life_ms(stack, parts @ weights, pregame, card.window_ms)
    return replace(
        model,
        card=msgspec.structs.replace(card, pregame_half_life_ms=half_life_ms),
        prior_weight=float(weights[0]),
        forest_weight=float(weights[1]) * model.forest_weight,
    )


@dataclass(frozen=True)
class _Job:
    card: Card
    inputs: Sequence[Input]
    forests: int
    settings: Settings
    seed: int
    restraint: Restraint

    def fit(self, examples: Sequence[Example]) -> Model:
        """An uncalibrated model. A forest is the mean of its trees, and their stages add up."""
        stack, settings = Stack.of(examples, self.card.window_ms), self.settings
        prior = fit_prior(stack, self.inputs, self.forests + 1, self.restraint)
        return Model(
            self.card,
            prior,
            self._forests(stack, prior_log_odds(prior, stack.features, stack.position)),
            prior_weight=1.0,
            forest_weight=float(settings.stages * settings.use_forests),
            correction=np.zeros((len(prior), len(self.inputs) + 1)),
            bounds=_bounds(stack, self.forests),
        )

    def try_out(
        self, training: Sequence[Example], held_out: Sequence[Example]
    ) -> tuple[Model, Floats]:
        """A model, and for each row of the unseen matches its prior's log-odds and its forests'."""
        with threadpool_limits(1):  # threads change the order of sums
            model = self.fit(training)
        card, parts = msgspec.structs.replace(self.card, smoothing_ms=0), []
        for alone in ({"forest_weight": 0.0}, {"prior_weight": 0.0}):
            part, names = replace(model, card=card, **alone), ["game_ms", *card.features]
            leads = [Scorer(part, names).score(example.rows)[:, LEAD] for example in held_out]
            parts.append(logit(0.5 + np.concatenate([np.empty(0), *leads])))
        return model, np.column_stack(parts)

    def _forests(self, stack: Stack, log_odds: Floats) -> Forests:
        """Each forest learns from both sides' view of its window and the neighbouring ones."""
        last, has_prior = self.forests - 1, bool(log_odds.any())
        targets = stack.targets(expit(log_odds), HORIZON) if has_prior else stack.won
        first_windows = [*(column.window for column in self.inputs), 0 if has_prior else last + 1]
        grown, columns = [], []
        for forest in range(self.forests):
            reads = [index for index, window in enumerate(first_windows) if window <= forest]
            position = np.minimum(stack.position, last + 0.5) if forest == last else stack.position
            distance = np.abs(position - forest - 0.5)
            near = distance <= max(0.5 + self.settings.borrowed_windows, distance.min())
            rows = np.column_stack([stack.features[near], log_odds[near].astype(np.float32)])
            matches = len(np.unique(stack.match[near]))
            data = np.ascontiguousarray(rows[:, reads]), log_odds[near], targets[near]
            grown.append(self._grow(*data, stack.weight[near], matches, self.seed + forest))
            columns.append(reads)
        forests = export(grown, columns)
        return replace(forests, value=forests.value.clip(0, 1))

    def _grow(
        self,
        rows: NDArray[np.float32],
        log_odds: Floats,
        targets: Floats,
        weight: Floats,
        matches: int,
        seed: int,
    ) -> Any:
        """Each stage takes a Newton step on the log loss, as gradient boosting does.

        A tree gives its step as the chance that it would make of an even position. With no prior
        and one stage, that is the share of wins in its leaf, as in an ordinary random forest.
        """
        settings, random = self.settings, np.random.default_rng(seed)
        drawn = min(matches * settings.rows_per_match, settings.most_rows)
        kind = ExtraTreesRegressor if settings.random_thresholds else RandomForestRegressor
        forest: Any = kind(
            max_depth=settings.depth,
            max_features=settings.max_features,
            min_samples_leaf=max(round(settings.leaf_matches * settings.rows_per_match), 1),
            bootstrap=True,
            max_samples=drawn,
            warm_start=True,
            random_state=seed,
        )
        mirrored, each_stage = -rows, settings.trees // settings.stages
        for stage in range(1, settings.stages + 1):
            chance = expit(log_odds)
            curvature = np.maximum(chance * (1 - chance), 0.03)
            picked = random.choice(len(rows), drawn, p=weight * curvature / (weight @ curvature))
            step = ((targets - chance) / curvature / 4)[picked]
            forest.set_params(n_estimators=stage * each_stage).fit(
                np.concatenate([rows[picked], mirrored[picked]]), 0.5 + np.append(step, -step)
            )
            for tree in forest.estimators_[-each_stage:] if stage < settings.stages else ():
                lead = tree.predict(rows, False) - tree.predict(mirrored, False)
                log_odds = log_odds + 2 * lead / each_stage
        return forest


def _bounds(stack: Stack, windows: int) -> Floats:
    """The largest size of each feature up to the end of the next window, and a little more.

    A feature that was hardly seen so early still gets four times its usual size.
    """
    sizes = np.abs(stack.features)
    usual = np.sqrt(np.einsum("ij,ij->j", sizes, sizes, dtype=float) / len(sizes))
    ends = [*range(2, windows + 1), math.inf]
    largest = [sizes[stack.position < end].max(0, initial=0) for end in ends]
    return np.where(usual > 0, np.maximum(1.1 * np.array(largest), 4 * usual), np.inf)


Fold = tuple[list[Example], list[Example]]  # training and held-out matches


def _folds(examples: Sequence[Example], seed: int) -> list[Fold]:
    sample = np.random.default_rng(seed).permutation(len(examples))[:_MOST_FOLDED]
    needed = math.ceil(_FOLDS * _ENOUGH_HELD_OUT / len(sample))
    parts = [sample[fold::_FOLDS] for fold in range(min(_FOLDS, len(sample), needed))]
    return [
        ([examples[i] for i in np.setdiff1d(sample, held)], [examples[i] for i in held])
        for held in parts
    ]


def _choose_restraint(job: _Job, folds: list[Fold]) -> Restraint:
    """The first that the best does not beat by a standard error, match by match."""
    briers: list[list[float]] = [[] for _ in RESTRAINTS]
    for fold in folds:
        training, held_out = (Stack.of(part, job.card.window_ms) for part in fold)
        for restraint, found in zip(RESTRAINTS, briers, strict=True):
            prior = fit_prior(training, job.inputs, job.forests + 1, restraint)
            chance = expit(prior_log_odds(prior, held_out.features, held_out.position))
            errors = np.bincount(held_out.match, (chance - held_out.won) ** 2)
            found += (errors / np.bincount(held_out.match)).tolist()
    gaps = np.array(briers) - min(briers, key=sum)
    return RESTRAINTS[np.argmax(gaps.mean(1) <= gaps.std(1) / math.sqrt(gaps.shape[1]))]


def _log_loss(stack: Stack, log_odds: Floats) -> float:
    return float(stack.weight @ np.logaddexp(0, (1 - 2 * stack.won) * log_odds))


def _calibrate(stack: Stack, parts: Floats) -> Floats:
    """The factors on the prior's and the forests' log-odds.

    Factors are the only calibration that keeps the model symmetric and its explanation a sum. The
    prior's is drawn toward 1 and the forests' toward 0, which matters only with few matches.
    """

    def loss(weights: Floats) -> float:
        return _log_loss(stack, parts @ weights) + 10 * (weights[0] - 1) ** 2 + weights[1] ** 2 / 2

    return minimize(loss, (1.0, 0.5), bounds=((0.1, 3), (0, 3))).x


def _half_life_ms(stack: Stack, position: Floats, pregame: Floats, window_ms: int) -> int:
    """How fast the pre-game log-odds fade. With few rated matches, it stays near the default."""
    lives = stack.position * window_ms / HALF_LIFE_MS

    def loss(doublings: float) -> float:
        return _log_loss(stack, position + pregame * 0.5 ** (lives / 2**doublings)) + doublings**2

    best: Any = minimize_scalar(loss, bounds=(-4, 4))
    return 1000 * round(HALF_LIFE_MS * 2**best.x / 1000)
