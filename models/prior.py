"""The linear prior: a logistic model without intercept whose weights change with game time.

A few hundred matches cannot tell thirty weights apart, so each is held to its known sign and drawn
toward a common value. With more matches the data outweigh that pull.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from .model import Floats


def fit_prior(
    features: NDArray[np.float32],
    position: Floats,
    won: NDArray[np.bool_],
    weight: Floats,
    signs: Floats,
    edges: int,
    stiffness: float,
    pull: float,
) -> Floats:
    """Weights at each of ``edges`` window edges, for rows at ``position`` windows into a match."""
    count = features.shape[1]
    scale = np.sqrt(np.einsum("i,ij,ij->j", weight / weight.sum(), features, features)) + 1e-3
    to_raw = np.where(signs < 0, -1, 1) / scale
    knots = _time_shapes(edges)
    shapes = np.column_stack([np.interp(position, range(edges), shape) for shape in knots])
    side = np.where(won, 1.0, -1.0)
    centre = np.tile(pull * np.abs(signs), len(knots))

    def loss(flat: Floats) -> tuple[float, Floats]:
        raw = (flat.reshape(len(knots), count) * to_raw).astype(np.float32)
        margin = side * np.einsum("ij,ij->i", features @ raw.T, shapes)
        blame = ((weight * side * expit(-margin))[:, None] * shapes).astype(np.float32)
        gradient = stiffness * (flat - centre) - (blame.T @ features * to_raw).ravel()
        penalty = stiffness / 2 * ((flat - centre) ** 2).sum()
        return weight @ np.logaddexp(0, -margin) + penalty, gradient

    bounds = [(0 if sign else None, None) for sign in signs] * len(knots)
    best = minimize(loss, centre, jac=True, method="L-BFGS-B", bounds=bounds).x
    return knots.T @ (best.reshape(len(knots), count) * to_raw)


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
