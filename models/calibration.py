"""Whether stated probabilities come true as often as they say."""

from collections.abc import Sequence

import msgspec
import numpy as np
from scipy.special import expit, logit

from .intervals import DRAWS, Estimate, estimates, resampled_sums
from .model import Floats

BINS = 5  # of the favourite's probability, from 50% to 100%
_STEPS = 50  # finer bins, of one point each, behind the slope and the simulation
_LUCKS = 200  # levels of the number that decides a simulated match
_BLOCK = 128  # matches that are simulated together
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
    tallies = _tallies(curves)
    sums = resampled_sums(tallies.sum(1))  # draw, weight or stated, won or lost, step
    weight, stated, won = sums[:, 0].sum(1), sums[:, 1].sum(1), sums[:, 0, 0]
    with np.errstate(divide="ignore", invalid="ignore"):
        (slope,) = estimates(_slopes(stated, won, weight))
        weight, stated, won = _coarse(weight), _coarse(stated), _coarse(won)
        observed = estimates(won / weight)

    # Resampling inflates a sum of absolute gaps, so the interval comes from how far they move.
    gaps = (stated - won) / weight.sum(1, keepdims=True)
    size, wobble = float(np.abs(gaps[0]).sum()), estimates(np.abs(gaps - gaps[0]).sum(1))[0].high
    error = Estimate(size, float(np.maximum(size - wobble, 0)), size + wobble)
    weight, stated = weight[0], stated[0]
    bins = [
        Bin(float(weight[at] / weight.sum()), float(stated[at] / weight[at]), observed[at])
        for at in np.flatnonzero(weight)
    ]
    perfect = np.abs(stated - _perfect_wins(tallies)).sum(1) / weight.sum()
    return Calibration(error, float(perfect.mean()), float(np.quantile(perfect, 0.95)), slope, bins)


def step_of(win: Floats, steps: int) -> np.ndarray:
    """Which of ``steps`` equal bins, from 50% to 100%, holds the favourite's probability."""
    return np.minimum((np.abs(win - 0.5) * 2 * steps + 1e-9).astype(int), steps - 1)


def credit(win: Floats) -> Floats:
    """1 where the winner is the favourite, 0 where the loser is, and one half for a tie."""
    return (np.sign(win - 0.5) + 1) / 2


def _tallies(curves: Sequence[Sequence[Floats]]) -> Floats:
    """By match and repeat: weight, and that times the favourite's chance; won or lost; by step."""
    flat = [curve for repeats in curves for curve in repeats]
    win, lengths = np.concatenate(flat), np.array([len(curve) for curve in flat])
    curve = np.repeat(np.arange(len(flat)), lengths)
    cell, weight, right = curve * _STEPS + step_of(win, _STEPS), 1 / lengths[curve], credit(win)
    sums = [
        np.bincount(cell, what * outcome, len(flat) * _STEPS)
        for what in (weight, weight * np.maximum(win, 1 - win))
        for outcome in (right, 1 - right)
    ]
    return np.array(sums, float).reshape(2, 2, len(curves), -1, _STEPS).transpose(2, 3, 0, 1, 4)


def _coarse(by_step: Floats) -> Floats:
    return by_step.reshape(*by_step.shape[:-1], BINS, -1).sum(-1)


def _slopes(stated: Floats, won: Floats, weight: Floats) -> Floats:
    """For each draw, the factor on the log-odds that fits the outcomes best, by Newton's method."""
    log_odds = logit(np.where(weight > 0, np.minimum(stated / weight, 1 - 1e-9), 0.5))
    slopes, moving = np.zeros(len(weight)), np.arange(len(weight))
    for _ in range(25):
        odds, total = log_odds[moving], weight[moving]
        chance = expit(slopes[moving, None] * odds)
        step = (odds * (won[moving] - total * chance)).sum(1)
        step /= (odds**2 * total * chance * (1 - chance)).sum(1)
        slopes[moving] += step
        moving = moving[(np.abs(step) > 1e-6) & (np.abs(slopes[moving]) < _STEEPEST)]
    return slopes.clip(-_STEEPEST, _STEEPEST)


def _perfect_wins(tallies: Floats) -> Floats:
    """The favourites' wins in each bin, for outcomes that are drawn from the curves themselves.

    One uniform number decides all of a match: a side wins wherever its probability is above it.
    Every moment is then calibrated, and the moments of a match err together, as real ones do.
    """
    random, wins = np.random.default_rng(0), np.zeros((DRAWS, BINS))
    for first in range(0, len(tallies), _BLOCK):
        for by_luck in _wins_by_luck(tallies[first : first + _BLOCK]):
            wins += by_luck.take(random.integers(_LUCKS, size=DRAWS), axis=0)
    return wins


def _wins_by_luck(tallies: Floats) -> Floats:
    """By match, luck and bin. The luck counts up for the true winner, and down for the loser."""
    weight, stated = tallies[:, :, 0], tallies[:, :, 1]
    match, _, lost, step = cells = np.nonzero(weight)
    enough = np.ceil(stated[cells] / weight[cells] * _LUCKS - 0.5).astype(int)  # lucks that win
    from_luck = np.zeros((2, len(tallies), _LUCKS + 1, BINS))
    np.add.at(from_luck, (lost, match, _LUCKS - enough, step * BINS // _STEPS), weight[cells])
    winners, losers = from_luck[:, :, :_LUCKS].cumsum(2)
    return winners[:, ::-1] + losers
