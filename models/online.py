"""Learns a linear correction on top of a model's log-odds, one finished match at a time.

It has no intercept, so it stays symmetric. All of its state is plain numbers in the model.
"""

from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from river import drift, optim, stats
from scipy.special import logit

from ..errors import ModelError
from .calibration import credit
from .measures import Trace
from .model import Model

RATE = 0.03
SHRINKAGE = 0.05  # pulls the correction back toward zero, so old patches fade
RECENT = 30  # matches in the recent figures, and for which a drift warning stands
KEPT = 1000  # matches whose scores are kept
_NOTE = "online"

# A match's excess error has a mean of zero if the model is true, and a deviation of about 0.08.
_TOLERATED_EXCESS, _ALARM, _REFERENCE_MATCHES = 0.025, 1.0, 500


class Score(NamedTuple):
    """How a match was predicted before it was learned from."""

    brier: float
    base_brier: float  # without the correction
    accuracy: float
    excess: float


def learn_match(
    model: Model, digest: str, features: NDArray[np.float32], scored: Trace, base: Trace
) -> Model:
    """One gradient step on the match's mean log loss, so that every match weighs the same.

    ``features`` are the card's, from the winner's side, on the grid of the two traces: those of
    ``model`` and of ``forget(model)``.
    """
    slopes = optim.losses.Log().gradient(np.ones(len(features)), logit(scored.win))
    gradient = np.asarray(slopes) @ features / len(features) + SHRINKAGE * model.correction
    correction = np.asarray(optim.SGD(RATE).step(model.correction.copy(), gradient))
    score = (scored.brier, base.brier, credit(scored.win).mean(), scored.excess.mean())
    kept = [[float(number) for number in each] for each in (*scores(model), score)][-KEPT:]
    card = msgspec.structs.replace(
        model.card, learned=(*model.card.learned, digest), notes=model.card.notes | {_NOTE: kept}
    )
    return replace(model, card=card, correction=correction)


def forget(model: Model) -> Model:
    """The model exactly as it was fitted."""
    notes = {name: note for name, note in model.card.notes.items() if name != _NOTE}
    card = msgspec.structs.replace(model.card, learned=(), notes=notes)
    return replace(model, card=card, correction=np.zeros_like(model.correction))


def scores(model: Model) -> list[Score]:
    try:
        return msgspec.convert(model.card.notes.get(_NOTE, []), list[Score])
    except msgspec.ValidationError:
        raise ModelError(
            f"the learning record of {model.card.name} is damaged; use --reset"
        ) from None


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
