"""The linear prior: a logistic model without intercept whose weights change with game time.

Each feature has one weight at each window edge, and none at 0:00. A few hundred matches cannot tell
so many weights apart, so they get a normal distribution beforehand, on features of one size and
with their known signs. Under it a feature's weight moves little from edge to edge, and all weights
lie around a common one that grows through the match. No weight may cross zero against its sign,
which keeps the explanation sensible. Thousands of matches can speak for themselves, so the loosest
restraint keeps only the firm signs. Newton's method finds the most probable weights, first for the
results and then for TD(λ) targets.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve
from scipy.special import expit

from .examples import Input, Stack
from .model import Floats

HORIZON = 1.5  # of the targets, in windows
_STEPS_ON_RESULTS, _STEPS_ON_TARGETS = 4, 5
_COMMON_SUM, _COMMON_DEVIATION = 1.8, 1.2  # of the features' common weight, times their number


class Restraint(NamedTuple):
    """Standard deviations of a feature's own weight: overall, and of its drift through a match."""

    level: float
    drift: float
    free: bool = False  # if so, all but the later windows are read, and only firm signs hold


def fit_prior(stack: Stack, inputs: Sequence[Input], edges: int, restraint: Restraint) -> Floats:
    """Each feature's weight at each of ``edges`` window edges."""
    prior = np.zeros((edges, len(inputs)))
    weight = stack.weight
    scale = np.sqrt(np.einsum("i,ij,ij->j", weight / weight.sum(), stack.features, stack.features))
    if restraint.free:
        inputs = [_freed(column) for column in inputs]
    used = np.flatnonzero([column.linear for column in inputs] & (scale > 0))
    if not len(used):
        return prior
    signs = np.array([inputs[at].sign for at in used.tolist()])
    to_raw = np.where(signs < 0, -1, 1) / (scale[used] + 1e-3)
    windows = _windows(stack.features[:, used] * to_raw.astype(np.float32), stack.position, edges)
    centre, precision = _beliefs(np.abs(signs), edges, restraint)
    signed, flat, log_odds = np.tile(signs != 0, edges - 1), centre / 3, np.empty(len(weight))
    for step in range(_STEPS_ON_RESULTS + _STEPS_ON_TARGETS):
        for rows, design, part in windows:
            log_odds[rows] = design @ flat[part].astype(np.float32)
        chance = expit(log_odds)
        targets = stack.won if step < _STEPS_ON_RESULTS else stack.targets(chance, HORIZON)
        error = (weight * (chance - targets)).astype(np.float32)
        root = np.sqrt(weight * np.maximum(chance * (1 - chance), 0.01)).astype(np.float32)
        gradient, hessian = precision @ (flat - centre), precision.copy()
        for rows, design, part in windows:
            scaled = design * root[rows, None]
            gradient[part] += error[rows] @ design
            hessian[part, part] += scaled.T @ scaled
        flat = _newton_step(flat, gradient, hessian, signed)
    prior[1:, used] = flat.reshape(edges - 1, -1) * to_raw
    return prior


def _freed(column: Input) -> Input:
    return column._replace(sign=column.sign if column.firm else 0, linear=column.window == 0)


def prior_log_odds(prior: Floats, features: NDArray[np.float32], position: Floats) -> Floats:
    """The prior's output for training rows, which the forests take as an input."""
    edge, along = _between(position, len(prior))
    at_edges, rows = features @ prior.T.astype(np.float32), np.arange(len(features))
    return at_edges[rows, edge] * (1 - along) + at_edges[rows, edge + 1] * along


def _between(position: Floats, edges: int) -> tuple[NDArray[np.intp], Floats]:
    """The edge before each row, and how far it is toward the next."""
    position = np.minimum(position, edges - 1)
    edge = np.minimum(position.astype(int), edges - 2)
    return edge, position - edge


def _windows(
    features: NDArray[np.float32], position: Floats, edges: int
) -> list[tuple[NDArray[np.intp], NDArray[np.float32], slice]]:
    """Each window's rows, their design matrix, and the weights that it multiplies."""
    (edge, along), width, windows = _between(position, edges), features.shape[1], []
    for window in range(edges - 1):
        rows = np.flatnonzero(edge == window)
        later = features[rows] * along[rows, None].astype(np.float32)
        design = np.hstack([features[rows] - later, later]) if window else later
        windows.append((rows, design, slice(max(window - 1, 0) * width, (window + 1) * width)))
    return windows


def _beliefs(signed: Floats, edges: int, restraint: Restraint) -> tuple[Floats, Floats]:
    """The weights' mean and precision before any data, edge by edge."""
    time, count = np.arange(1, edges) / (edges - 1), max(signed.sum(), 1)
    early, late = np.minimum(4 * time, 1), time - time[0]  # soon there, and still growing
    shapes, walk = np.outer(early, early) + np.outer(late, late), np.minimum.outer(time, time)
    own = restraint.level**2 * shapes + restraint.drift**2 * walk
    common = (_COMMON_DEVIATION / count) ** 2 * (shapes + walk)
    # The common weight loosens one direction only, that of all signed weights moving together.
    apart = np.linalg.inv(own)
    together = np.linalg.inv(own + count * common) - apart
    precision = np.kron(apart, np.eye(len(signed))) + np.kron(
        together, np.outer(signed, signed) / count
    )
    return np.outer(_COMMON_SUM / count * (early + late), signed).ravel(), precision


def _newton_step(
    weights: Floats, gradient: Floats, hessian: Floats, signed: NDArray[np.bool_]
) -> Floats:
    """Weights that would go below zero are held there, and the others are solved again."""
    free, goal = ~(signed & (weights <= 0) & (gradient > 0)), hessian @ weights - gradient
    while True:
        weights = np.zeros(len(weights))
        weights[free] = solve(hessian[np.ix_(free, free)], goal[free], assume_a="pos")
        if not (crossed := signed & (weights < 0)).any():
            return weights
        free &= ~crossed
