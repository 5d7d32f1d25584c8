"""Whether stated probabilities come true as often as they say."""

from collections.abc import Sequence

import msgspec
import numpy as np
from scipy.special import expit, logit

from .intervals import DRAWS, Estimate, bootstrap
from .model import Floats

BINS = 5  # of the favourite's probability, from 50% to 100%
_STEPS = 50  # finer bins, of one point each, behind the slope and the simulation
_STEEPEST = 20.0  # the slope where the favourite always won


class Bin(msgspec.Struct, frozen=True):
    share: float  # of the weight
    stated: float
    observed: Estimate


class Calibration(msgspec.Struct, frozen=True):
    error: Estimate
    floor: float  # the mean error of a perfect model with these curves
    floor_95: float  # and the error that it exceeds one time in twenty
    slope: Estimate  # below 1, the model is too sure
    bins: list[Bin]


def calibration(curves: Sequence[Sequence[Floats]]) -> Calibration:
    """From the winner's probability on the grid, by match and repeat. Repeats are averaged."""
    tallies = np.array([[_tally(curve) for curve in repeats] for repeats in curves])
    flat = tallies.reshape(len(tallies), -1)

    weight, stated = tallies.sum((0, 3)).swapaxes(0, 1)
    gaps = _gaps(stated, tallies[:, :, 0, 0].sum(0), weight)

    def figures(drawn: Floats) -> Floats:
        weight, stated = (drawn @ flat).reshape(tallies.shape[1:]).swapaxes(0, 1)
        weight, stated, won = weight.sum(1), stated.sum(1), weight[:, 0]
        wobble = np.abs(_gaps(stated, won, weight) - gaps).sum()
        observed = _coarse(won).sum(0) / _coarse(weight).sum(0)
        return np.array([wobble, _slope(stated, won, weight), *observed])

    # Resampling inflates a sum of absolute gaps, so the interval comes from how far they move.
    wobble, slope, *observed = bootstrap(figures, len(tallies))
    size = float(np.abs(gaps).sum())
    error = Estimate(size, float(np.maximum(size - wobble.high, 0)), size + wobble.high)
    weight, stated = _coarse(weight).sum(0), _coarse(stated).sum(0)
    bins = [
        Bin(float(weight[at] / weight.sum()), float(stated[at] / weight[at]), observed[at])
        for at in np.flatnonzero(weight)
    ]
    perfect = _perfect_errors(tallies)
    return Calibration(error, float(perfect.mean()), float(np.quantile(perfect, 0.95)), slope, bins)


def step_of(win: Floats, steps: int) -> np.ndarray:
    """Which of ``steps`` equal bins, from 50% to 100%, holds the favourite's probability."""
    return np.minimum((np.abs(win - 0.5) * 2 * steps + 1e-9).astype(int), steps - 1)


def credit(win: Floats) -> Floats:
    """1 where the winner is the favourite, 0 where the loser is, and one half for a tie."""
    return (np.sign(win - 0.5) + 1) / 2


def _tally(win: Floats) -> Floats:
    """Weight, and weight times the favourite's probability; where it won and lost; by step."""
    step, right = step_of(win, _STEPS), credit(win)
    sums = [
        [np.bincount(step, what * outcome, _STEPS) for outcome in (right, 1 - right)]
        for what in (1, np.maximum(win, 1 - win))
    ]
    return np.array(sums) / len(win)


def _coarse(by_step: Floats) -> Floats:
    return by_step.reshape(*by_step.shape[:-1], BINS, -1).sum(-1)


def _gaps(stated: Floats, won: Floats, weight: Floats) -> Floats:
    """Stated less observed in each bin, times the bin's share of the weight."""
    return _coarse(stated - won) / weight.sum()


def _slope(stated: Floats, won: Floats, weight: Floats) -> float:
    """The factor on the log-odds that fits the outcomes best, by Newton's method."""
    used = weight > 0
    log_odds = logit(np.minimum(stated[used] / weight[used], 1 - 1e-9))
    won, weight, slope = won[used], weight[used], 0.0
    for _ in range(25):
        chance = expit(slope * log_odds)
        step = log_odds @ (won - weight * chance) / (log_odds**2 @ (weight * chance * (1 - chance)))
        slope += step
        if not (abs(step) > 1e-6 and abs(slope) < _STEEPEST):
            break
    return float(np.clip(slope, -_STEEPEST, _STEEPEST))


def _perfect_errors(tallies: Floats) -> Floats:
    """Errors when outcomes are drawn from the curves themselves.

    One uniform number decides all of a match: a side wins wherever its probability is above it.
    Every moment is then calibrated, and the moments of a match err together, as real ones do.
    """
    weight, stated = tallies[:, :, 0], tallies[:, :, 1]
    total_weight, total_stated = weight.sum((0, 2)), stated.sum((0, 2))
    random, errors = np.random.default_rng(0), np.empty(DRAWS)
    for draw in range(DRAWS):
        luck = random.random(len(tallies))
        needed = np.column_stack([luck, 1 - luck])[:, None, :, None]
        won = (weight * (stated > weight * needed)).sum((0, 2))
        errors[draw] = np.abs(_gaps(total_stated, won, total_weight)).sum()
    return errors
