"""The linear prior: a logistic model without intercept whose weights change with game time.

A few hundred matches cannot tell thirty weights apart, so each is held to its known sign and drawn
toward a common value. With more matches the data outweigh that pull.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from .examples import Input, Stack
from .model import Floats


class Restraint(NamedTuple):
    """How firmly the weights, of features scaled to one size, are held."""

    stiffness: float
    pull: float  # the common value
    signed: bool  # whether a weight may not cross zero


def fit_prior(stack: Stack, inputs: Sequence[Input], edges: int, restraint: Restraint) -> Floats:
    """Each feature's weight at each of ``edges`` window edges."""
    prior, linear = np.zeros((edges, len(inputs))), np.array([column.linear for column in inputs])
    if not linear.any():
        return prior
    features, weight = stack.features[:, linear], stack.weight
    signs = np.array([column.sign for column in inputs])[linear]
    scale = np.sqrt(np.einsum("i,ij,ij->j", weight / weight.sum(), features, features))
    to_raw = np.where(signs < 0, -1, 1) * (scale > 0) / (scale + 1e-3)  # unseen means no weight
    knots = _time_shapes(edges)
    shapes = np.column_stack([np.interp(stack.position, range(edges), shape) for shape in knots])
    side = np.where(stack.won, 1.0, -1.0)
    centre = np.tile(restraint.pull * np.abs(signs), len(knots))

    def loss(flat: Floats) -> tuple[float, Floats]:
        raw = (flat.reshape(len(knots), -1) * to_raw).astype(np.float32)
        margin = side * np.einsum("ij,ij->i", features @ raw.T, shapes)
        blame = ((weight * side * expit(-margin))[:, None] * shapes).astype(np.float32)
        gradient = restraint.stiffness * (flat - centre) - (blame.T @ features * to_raw).ravel()
        penalty = restraint.stiffness / 2 * ((flat - centre) ** 2).sum()
        return weight @ np.logaddexp(0, -margin) + penalty, gradient

    bounds = [(0 if sign and restraint.signed else None, None) for sign in signs] * len(knots)
    best = minimize(loss, centre, jac=True, method="L-BFGS-B", bounds=bounds).x
    prior[:, linear] = knots.T @ (best.reshape(len(knots), -1) * to_raw)
    return prior


def prior_log_odds(prior: Floats, features: NDArray[np.float32], position: Floats) -> Floats:
    """The prior's output for training rows, which the forests take as an input."""
    position = np.minimum(position, len(prior) - 1)
    edge = np.minimum(position.astype(int), len(prior) - 2)
    at_edges, rows = features @ prior.T.astype(np.float32), np.arange(len(features))
    along = position - edge
    return at_edges[rows, edge] * (1 - along) + at_edges[rows, edge + 1] * along


def _time_shapes(edges: int) -> Floats:
    """Nothing counts at 0:00. One part of each weight is soon there; the other keeps growing."""
    edge = np.arange(edges)
    return np.array([np.minimum(edge / 2, 1), np.clip((edge - 1) / max(edges - 3, 1), 0, 1)])
