"""Learns a correction on top of a fitted model, one finished match at a time.

The correction is linear in the model's inputs and in its own log-odds, with weights that vary with
game time. It has no intercept, so the model stays symmetric. Each match is predicted before it is
learned from, and those predictions decide how much of the correction goes on air: none, until it
has done better than luck would. All of the learner's state is plain numbers in the model.

The step is Newton's. River's AdaGrad and its online Newton step, which knows only gradients, each
reach under three quarters of a refit's gain.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec
import numpy as np
from river import base, drift, evaluate, metrics, stats
from scipy.linalg import cho_factor, cho_solve
from scipy.special import expit
from threadpoolctl import threadpool_limits

from ..errors import ModelError
from .calibration import credit
from .examples import Example, Stack
from .model import MAX_LEAD, WINDOW_PREFIX, Floats, Memory, Model
from .prior import HORIZON

RECENT = 30  # matches in the recent figures, and for which a drift warning stands
KEPT = 1000  # matches whose scores are kept
_NOTE = "online"

_KNOTS = 4  # times at which each input has a weight of its own, beside one for the whole match
_MOST_ROWS = 60  # of one match; its rows are near copies of each other
_VARIANCE_PER_MATCH = 0.02  # of a weight beforehand, for an input at its bound
_LOG_ODDS_BOUND = 4.0
_CAUTION = 0.5  # curvature that draws the trust toward 0; a match adds about 0.02

# A match's excess error has a mean of zero if the model is true, and a deviation of about 0.08.
_TOLERATED_EXCESS, _ALARM, _REFERENCE_MATCHES = 0.025, 1.0, 500


class Lesson(NamedTuple):
    """A match from side 0's view, at even steps of game time."""

    digest: str
    rows: Any  # the game time and the card's features
    log_odds: Floats  # of the model without its correction


class Forecast(NamedTuple):
    """Side 0's chance at each of a lesson's rows."""

    corrected: Floats
    fitted: Floats


class Score(NamedTuple):
    """How a match was predicted before it was learned from."""

    brier: float
    base_brier: float  # without the correction
    accuracy: float
    excess: float


def learn(model: Model, lessons: Iterable[tuple[Lesson, bool]]) -> Model:
    """The model after these matches, each with whether side 0 won. Every one weighs the same."""
    record = _Record(scores(model))
    with threadpool_limits(1):  # threads change the order of sums
        learner = Learner(model)
        dataset: Any = lessons
        evaluate.progressive_val_score(dataset, learner, record)
    kept = [list(score) for score in record.history[-KEPT:]]
    card = msgspec.structs.replace(
        model.card, learned=tuple(learner.learned), notes=model.card.notes | {_NOTE: kept}
    )
    return replace(model, card=card, correction=learner.correction(), memory=learner.memory)


class Learner(base.Regressor):
    """Bayesian logistic regression, with the Laplace approximation made once for each match.

    Its weights are held tightly at first, and more loosely with each match. That is possible since
    the memory holds the matches' evidence apart from what was believed beforehand.
    """

    def __init__(self, model: Model) -> None:
        self.model, self.learned = model, list(model.card.learned)
        wanted = [not name.startswith(WINDOW_PREFIX) for name in model.card.features]
        self._inputs = np.flatnonzero(wanted & np.isfinite(model.bounds[-1]))
        self._columns = np.append(self._inputs, -1)  # of the correction
        self._units = np.append(model.bounds[-1, self._inputs], _LOG_ODDS_BOUND)
        edges = np.arange(len(model.prior))
        self._knots_at_edges = _interpolation(edges, np.linspace(0, edges[-1], _KNOTS))
        self._belief = np.kron(np.linalg.inv(np.eye(_KNOTS) + 1), np.eye(len(self._units)))
        size = len(self._belief)
        self.memory = model.memory or Memory(np.zeros((size, size)), np.zeros(size), np.zeros(4))
        if len(self.memory.pull) != size:
            raise _damaged(model)
        self._weights = self._solve()
        self._inherited = model.correction - self._own_correction()  # from model format 1 or 2

    def correction(self) -> Floats:
        return self._inherited + self._own_correction()

    def predict_one(self, x: Any) -> Any:
        inputs, position = self._read(x)
        by_row = _interpolation(position, np.arange(len(self._inherited))) @ self.correction()
        added = (by_row * inputs).sum(1)
        corrected = expit(x.log_odds + added).clip(0.5 - MAX_LEAD, 0.5 + MAX_LEAD)
        return Forecast(corrected, expit(x.log_odds))

    def learn_one(self, x: Any, y: Any) -> None:
        step = -math.ceil(len(x.rows) / _MOST_ROWS)
        lesson = Lesson(x.digest, x.rows[::step][::-1], x.log_odds[::step][::-1])
        inputs, position = self._read(lesson)
        edges = _interpolation(position, np.arange(len(self._inherited)))
        offset = lesson.log_odds + (edges @ self._inherited * inputs).sum(1)
        knots, scaled = edges @ self._knots_at_edges, inputs[:, self._columns] / self._units
        design = (knots[:, :, None] * scaled[:, None, :]).reshape(len(inputs), -1)
        added = design @ self._weights
        chance = expit(offset + added)
        stack = Stack.of([Example(lesson.rows, y)], self.model.card.window_ms)
        error, spread = stack.targets(chance, HORIZON) - chance, chance * (1 - chance)
        rooted = design * np.sqrt(spread / len(design))[:, None]
        self.memory = Memory(
            self.memory.curvature + rooted.T @ rooted,
            self.memory.pull + (error + spread * added) @ design / len(design),
            self.memory.trial + self._try_out(offset, added, y),
        )
        self._weights = self._solve()
        self.learned.append(x.digest)

    @property
    def trust(self) -> float:
        """The factor on the correction that the matches bear out, less one standard error."""
        _, pull, curvature, variance = self.memory.trial.tolist()
        return min(max((pull - math.sqrt(variance)) / (curvature + _CAUTION), 0.0), 1.0)

    def _try_out(self, offset: Floats, added: Floats, won: bool) -> Floats:
        """What a match that the weights have not seen adds to the memory's trial."""
        chance = expit(offset + self.trust * added)
        slope = np.mean((won - chance) * added)
        curvature = np.mean(chance * (1 - chance) * added**2)
        return np.array([1, slope + curvature * self.trust, curvature, slope**2])

    def _read(self, lesson: Lesson) -> tuple[Floats, Floats]:
        """What the correction multiplies, as the scorer has it, and the time in windows."""
        bounds = self.model.bounds
        position = np.minimum(lesson.rows[:, 0] / self.model.card.window_ms, len(bounds))
        bound = bounds[np.minimum(position.astype(int), len(bounds) - 1)]
        return np.column_stack([lesson.rows[:, 1:].clip(-bound, bound), lesson.log_odds]), position

    def _solve(self) -> Floats:
        variance = _VARIANCE_PER_MATCH * max(self.memory.trial[0], 1)
        precision = self.memory.curvature + self._belief / variance
        try:
            factor = cho_factor(precision, overwrite_a=True, check_finite=False)
        except np.linalg.LinAlgError:
            raise _damaged(self.model) from None
        return cho_solve(factor, self.memory.pull, check_finite=False)

    def _own_correction(self) -> Floats:
        correction = np.zeros_like(self.model.correction)
        at_knots = self.trust * self._weights.reshape(_KNOTS, -1) / self._units
        correction[:, self._columns] = self._knots_at_edges @ at_knots
        return correction


def _interpolation(times: Any, knots: Any) -> Floats:
    """For each time, the share of each of the evenly spaced knots."""
    return np.maximum(1 - np.abs(times[:, None] - knots) / (knots[1] - knots[0]), 0)


class _Record(metrics.base.RegressionMetric):
    """Keeps each match's score. Its value is their mean Brier score."""

    def __init__(self, history: list[Score]) -> None:
        self.history = history

    def update(self, y_true: Any, y_pred: Any) -> None:
        win, base_win = y_pred if y_true else (1 - chance for chance in y_pred)
        figures = (1 - win) ** 2, (1 - base_win) ** 2, credit(win), (1 - win) * (1 - 2 * win)
        self.history.append(Score(*(float(figure.mean()) for figure in figures)))

    def revert(self, y_true: Any, y_pred: Any) -> None:
        del self.history[0]

    def get(self) -> float:
        return running_mean(self.history).brier


def forget(model: Model) -> Model:
    """The model exactly as it was fitted."""
    notes = {name: note for name, note in model.card.notes.items() if name != _NOTE}
    card = msgspec.structs.replace(model.card, learned=(), notes=notes)
    return replace(model, card=card, correction=np.zeros_like(model.correction), memory=None)


def scores(model: Model) -> list[Score]:
    try:
        return msgspec.convert(model.card.notes.get(_NOTE, []), list[Score])
    except msgspec.ValidationError:
        raise _damaged(model) from None


def _damaged(model: Model) -> ModelError:
    return ModelError(f"the learning record of {model.card.name} is damaged; use --reset")


def running_mean(history: list[Score]) -> Score:
    running = [stats.Mean() for _ in Score._fields]
    for score in history:
        for mean, number in zip(running, score, strict=True):
            mean.update(number)
    return Score(*(mean.get() for mean in running))


def has_drifted(history: list[Score]) -> bool:
    """Whether the model has lately been wrong more often than its own probabilities allow."""
    detector, alarmed = _detector(), False
    for at, score in enumerate(history):
        detector.update(score.excess)
        if detector.drift_detected:
            detector, alarmed = _detector(), at >= len(history) - RECENT
    return alarmed


def _detector() -> drift.PageHinkley:
    """Primed with a true model's mean, so that it also notices one that was stale all along."""
    detector = drift.PageHinkley(delta=_TOLERATED_EXCESS, threshold=_ALARM, mode="up")
    for _ in range(_REFERENCE_MATCHES):
        detector.update(0)
    return detector
