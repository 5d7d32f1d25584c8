"""Exports scikit-learn forests to arrays, and scores them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernel import inner, kernel
from .model import GROUPS, Forests

# A leaf holds what the splits above it added to the root's value, by group of the splitting
# feature, then its value above one half and that squared, all divided by the number of trees.
PRIOR, VALUE, SQUARE = range(len(GROUPS), len(GROUPS) + 3)
LANES = 8
ABREAST = 4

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
    _, trees, count = forests.feature.shape
    nodes = np.empty(forests.feature.shape, _NODE)
    nodes["feature"] = forests.feature
    nodes["threshold"] = round_down(forests.threshold)

    lane = np.eye(LANES, dtype=np.float32)[[*groups, PRIOR]]
    leaves, width = np.zeros((*nodes.shape[:2], 1, LANES), np.float32), 1
    while width < count:
        gain = forests.value[..., 2 * width : 4 * width] - forests.value[
            ..., width : 2 * width
        ].repeat(2, -1)
        lanes = lane[forests.feature[..., width : 2 * width]].repeat(2, -2)
        leaves, width = leaves.repeat(2, -2) + gain[..., None] * lanes, 2 * width
    leaves[..., VALUE] = forests.value[..., count:] - 0.5
    leaves[..., SQUARE] = leaves[..., VALUE] ** 2
    padding = ((0, 0), (0, -trees % ABREAST), (0, 0))  # with trees that add nothing
    return np.pad(nodes, padding), np.pad(leaves / trees, (*padding, (0, 0)))


def round_down(thresholds: NDArray[np.float64]) -> Floats32:
    """The largest float32 not above each threshold, which splits float32 rows just the same."""
    nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)


@inner
def mean_leaf(
    nodes: NDArray[Any], leaves: Floats32, forest: int, row: Floats32, sign: float
) -> tuple[Any, ...]:
    """The mean, lane by lane, of the leaves that ``sign * row`` reaches.

    Four trees are walked at once and without a branch on the data, so that their loads overlap.
    Unsigned indices spare the test for a negative one.
    """
    splits, ends, flip = nodes[forest], leaves[forest], np.float32(sign)
    count, one = np.uint64(nodes.shape[2]), np.uint64(1)
    sums = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    for first in range(0, len(splits), ABREAST):
        tree = np.uint64(first)
        second, third, fourth = tree + one, tree + np.uint64(2), tree + np.uint64(3)
        a = b = c = d = width = one
        while width < count:
            a, b = _child(splits[tree, a], a, row, flip), _child(splits[second, b], b, row, flip)
            c, d = _child(splits[third, c], c, row, flip), _child(splits[fourth, d], d, row, flip)
            width += width
        sums = _add(
            sums,
            ends[tree, a - count],
            ends[second, b - count],
            ends[third, c - count],
            ends[fourth, d - count],
        )
    return sums


@inner
def _child(node: Any, at: Any, row: Floats32, flip: Any) -> Any:
    return at + at + np.uint64(flip * row[node["feature"]] > node["threshold"])


@inner
def _add(
    sums: tuple[Any, ...], a: Floats32, b: Floats32, c: Floats32, d: Floats32
) -> tuple[Any, ...]:
    def lane(i: int) -> float:
        return sums[i] + np.float64((a[i] + b[i]) + (c[i] + d[i]))

    return lane(0), lane(1), lane(2), lane(3), lane(PRIOR), lane(VALUE), lane(SQUARE)


@kernel
def probability(nodes: NDArray[Any], leaves: Floats32, forest: int, row: Floats32) -> float:
    """What ``predict_proba`` gives for side 0: one row, one forest."""
    return 0.5 + mean_leaf(nodes, leaves, forest, row, 1.0)[VALUE]
