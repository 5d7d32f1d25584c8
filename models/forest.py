"""Exports scikit-learn forests to arrays, and scores them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernel import inner, kernel
from .model import GROUPS, Forests

# A leaf holds what the splits above it added to the root's value, by group of the splitting
# feature, then its value and that squared. The eighth lane fills a vector register.
PRIOR, VALUE, SQUARE = range(len(GROUPS), len(GROUPS) + 3)
LANES = 8

_NODE = np.dtype([("feature", "u4"), ("threshold", "f4")])
Floats32 = NDArray[np.float32]


def export(classifiers: Sequence[Any], inputs: Sequence[Sequence[int]]) -> Forests:
    """Forests of equal size and ``max_depth``; ``inputs`` are the row columns that each reads."""
    leaves = 1 << classifiers[0].max_depth
    shape = (len(classifiers), len(classifiers[0].estimators_))
    feature = np.zeros((*shape, leaves), np.int32)
    threshold = np.full((*shape, leaves), np.inf)
    value = np.zeros((*shape, 2 * leaves), np.float32)
    for at in np.ndindex(shape):
        tree = classifiers[at[0]].estimators_[at[1]].tree_
        left, right = tree.children_left, tree.children_right
        source = np.zeros(2 * leaves, int)  # a shallow leaf is repeated down to the last level
        for node in range(1, leaves):
            own = source[node]
            source[2 * node : 2 * node + 2] = (left[own], right[own]) if left[own] >= 0 else own
        splits = left[source[:leaves]] >= 0
        feature[at][splits] = np.take(inputs[at[0]], tree.feature[source[:leaves][splits]])
        threshold[at][splits] = tree.threshold[source[:leaves][splits]]
        value[at] = tree.value[source, 0, 1]
    return Forests(feature, threshold, value)


def tables(forests: Forests, groups: Sequence[int]) -> tuple[NDArray[Any], Floats32]:
    """Nodes and leaves for the kernels. ``groups`` gives each feature's lane."""
    nodes = np.empty(forests.feature.shape, _NODE)
    nodes["feature"] = forests.feature
    nodes["threshold"] = round_down(forests.threshold)

    count = nodes.shape[-1]
    lane = np.eye(LANES, dtype=np.float32)[[*groups, PRIOR]]
    leaves, width = np.zeros((*nodes.shape[:2], 1, LANES), np.float32), 1
    while width < count:
        gain = forests.value[..., 2 * width : 4 * width] - forests.value[
            ..., width : 2 * width
        ].repeat(2, -1)
        lanes = lane[forests.feature[..., width : 2 * width]].repeat(2, -2)
        leaves, width = leaves.repeat(2, -2) + gain[..., None] * lanes, 2 * width
    leaves[..., VALUE] = forests.value[..., count:]
    leaves[..., SQUARE] = (forests.value[..., count:] - 0.5) ** 2
    return nodes, leaves


def round_down(thresholds: NDArray[np.float64]) -> Floats32:
    """The largest float32 not above each threshold, which splits float32 rows just the same."""
    nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)


@inner
def sum_leaves(
    nodes: NDArray[Any], leaves: Floats32, forest: int, row: Floats32, sign: float
) -> tuple[Any, ...]:
    """The sum, lane by lane, of the leaves that ``sign * row`` reaches."""
    index, count, flip = np.uint64(forest), np.uint64(nodes.shape[2]), np.float32(sign)
    a = b = c = d = prior = square = np.float32(0)
    value = 0.0  # summed in double precision, to match scikit-learn
    for tree in range(np.uint64(nodes.shape[1])):
        at = np.uint64(1)
        while at < count:  # no branch on the data, so the processor overlaps several trees
            node = nodes[index, tree, at]
            at = at + at + np.uint64(flip * row[node["feature"]] > node["threshold"])
        at -= count
        a += leaves[index, tree, at, 0]
        b += leaves[index, tree, at, 1]
        c += leaves[index, tree, at, 2]
        d += leaves[index, tree, at, 3]
        prior += leaves[index, tree, at, PRIOR]
        value += np.float64(leaves[index, tree, at, VALUE])
        square += leaves[index, tree, at, SQUARE]
    wide = np.float64
    return wide(a), wide(b), wide(c), wide(d), wide(prior), value, wide(square)


@kernel
def probability(nodes: NDArray[Any], leaves: Floats32, forest: int, row: Floats32) -> float:
    """What ``predict_proba`` gives for side 0: one row, one forest."""
    return sum_leaves(nodes, leaves, forest, row, 1.0)[VALUE] / nodes.shape[1]
