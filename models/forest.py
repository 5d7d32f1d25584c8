"""Exports scikit-learn forests to arrays, and follows their vote from row to row.

One action barely changes a row, so nearly every tree still ends in the same leaf. The splits on
each feature are therefore chained in order of threshold, and a ``TALLY`` remembers between which
two of them the feature lies. A new row moves along the chains, and walks again only the trees whose
current path it crosses. The leaves are multiples of a power of two, so that adding and subtracting
them is exact: the sums are those of walking every tree, whichever rows came before.

Every tree is joined by its mirror image, which asks the same of the other side. Negating a row
therefore negates the vote exactly.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernel import inlined, inner
from .model import GROUPS, MAX_FEATURES, MAX_TREES, Forests

# A leaf holds what the splits above it added to the root's value, by group of the splitting
# feature, then its value above one half and that squared, all divided by the number of trees.
PRIOR, VALUE, SQUARE, LANES = range(len(GROUPS), len(GROUPS) + 4)
_GRAIN = 2.0**-40

_NODE = np.dtype(
    [
        ("threshold", "f4"),
        ("feature", "u2"),
        ("height", "u2"),  # levels down to the leaves
        ("below", "u4"),  # the neighbours in the feature's chain; 0 ends it
        ("above", "u4"),
    ]
)
_BY_INPUT = (MAX_FEATURES + 1,)
TALLY = np.dtype(
    [
        ("forest", "i8"),  # -1 before the first row
        ("sums", "f8", (LANES,)),
        ("low", "f4", _BY_INPUT),  # low < input <= high, and no threshold lies between them
        ("high", "f4", _BY_INPUT),
        ("below", "u4", _BY_INPUT),  # the nodes with those thresholds
        ("above", "u4", _BY_INPUT),
        ("leaf", "u4", (2 * MAX_TREES,)),  # as a node of its tree
    ],
    align=True,
)
Floats32 = NDArray[np.float32]


def export(estimators: Sequence[Any], inputs: Sequence[Sequence[int]]) -> Forests:
    """Forests of equal size and ``max_depth``; ``inputs`` are the row columns that each reads."""
    leaves = 1 << estimators[0].max_depth
    shape = (len(estimators), len(estimators[0].estimators_))
    feature = np.zeros((*shape, leaves), np.int32)
    threshold = np.full((*shape, leaves), np.inf)
    value = np.zeros((*shape, 2 * leaves), np.float32)
    for at in np.ndindex(shape):
        tree = estimators[at[0]].estimators_[at[1]].tree_
        left, right = tree.children_left, tree.children_right
        source = np.zeros(2 * leaves, int)  # a shallow leaf is repeated down to the last level
        for node in range(1, leaves):
            own = source[node]
            source[2 * node : 2 * node + 2] = (left[own], right[own]) if left[own] >= 0 else own
        splits = left[source[:leaves]] >= 0
        feature[at][splits] = np.take(inputs[at[0]], tree.feature[source[:leaves][splits]])
        threshold[at][splits] = tree.threshold[source[:leaves][splits]]
        value[at] = tree.value[source, 0, 0]
    return Forests(feature, threshold, value)


def tables(forests: Forests, groups: Sequence[int]) -> tuple[NDArray[Any], Floats32]:
    """Each forest's nodes, tree after tree, and its leaves. ``groups`` gives a feature's lane."""
    leaves = _leaves(forests, groups)
    mirrored = -leaves[:, :, ::-1]
    mirrored[..., SQUARE] *= -1
    return _nodes(forests), np.concatenate([leaves, mirrored], axis=1)


def round_down(thresholds: NDArray[np.float64]) -> Floats32:
    """The largest float32 not above each threshold, which splits float32 rows just the same."""
    nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)


def _nodes(forests: Forests) -> NDArray[Any]:
    count = forests.feature.shape[2]
    place = np.arange(count)
    level = np.log2(np.maximum(place, 1)).astype(int)
    opposite = place ^ ((1 << level) - 1)  # the same level, from the right
    threshold = round_down(forests.threshold)
    mirrored = np.nextafter(-threshold[..., opposite], np.float32(-np.inf))
    threshold = np.concatenate([threshold, mirrored], axis=1)
    nodes = np.zeros(threshold.shape, _NODE)
    nodes["threshold"], nodes["height"] = threshold, count.bit_length() - 1 - level
    nodes["feature"] = np.concatenate([forests.feature, forests.feature[..., opposite]], axis=1)
    nodes["threshold"][..., 0] = np.inf
    nodes = nodes.reshape(len(nodes), -1)
    for flat in nodes:
        chain = np.flatnonzero(np.isfinite(flat["threshold"]))
        chain = chain[np.lexsort((flat["threshold"][chain], flat["feature"][chain]))]
        linked = np.diff(flat["feature"][chain]) == 0
        lower, upper = chain[:-1][linked], chain[1:][linked]
        flat["above"][lower], flat["below"][upper] = upper, lower
    return nodes


def _leaves(forests: Forests, groups: Sequence[int]) -> Floats32:
    count, trees, width = forests.feature.shape
    lane, value = np.eye(LANES, dtype=np.float32)[[*groups, PRIOR]], forests.value
    leaves, level = np.zeros((count, trees, 1, LANES), np.float32), 1
    while level < width:
        gain = value[..., 2 * level : 4 * level] - value[..., level : 2 * level].repeat(2, -1)
        lanes = lane[forests.feature[..., level : 2 * level]].repeat(2, -2)
        leaves, level = leaves.repeat(2, -2) + gain[..., None] * lanes, 2 * level
    leaves[..., VALUE] = value[..., width:] - 0.5
    leaves[..., SQUARE] = leaves[..., VALUE] ** 2
    return (leaves / np.float32(2 * trees * _GRAIN)).round() * np.float32(_GRAIN)


@inlined
def follow(
    tally: Any, nodes: NDArray[Any], leaves: Floats32, forest: int, row: Floats32, width: int
) -> None:
    """Make ``tally["sums"]`` the mean of the leaves that ``row[:width]`` reaches in a forest."""
    splits, ends = nodes[forest], leaves[forest]
    if tally["forest"] != forest:
        tally["forest"] = forest
        _start(tally, splits, ends, row, width)
    low, high, below, above = tally["low"], tally["high"], tally["below"], tally["above"]
    for feature in range(width):
        value = row[feature]
        while value > high[feature]:
            node = _cross(tally, splits, ends, row, above[feature])
            below[feature], low[feature] = above[feature], high[feature]
            above[feature] = node["above"]
            high[feature] = splits[node["above"]]["threshold"]
        while value <= low[feature] and below[feature]:
            node = _cross(tally, splits, ends, row, below[feature])
            above[feature], high[feature] = below[feature], low[feature]
            below[feature] = node["below"]
            low[feature] = splits[node["below"]]["threshold"] if node["below"] else -np.inf


@inner
def _start(tally: Any, splits: NDArray[Any], ends: Floats32, row: Floats32, width: int) -> None:
    """Walk every tree, and find each input's place in its chain."""
    for feature in range(width):
        tally["low"][feature], tally["high"][feature] = -np.inf, np.inf
        tally["below"][feature] = tally["above"][feature] = 0
    for lane in range(LANES):
        tally["sums"][lane] = 0
    trees, count, _ = ends.shape
    for tree in range(trees):
        leaf = tally["leaf"][tree] = _walk(splits, np.uint64(tree * count), np.uint64(count), row)
        for lane in range(LANES):
            tally["sums"][lane] += ends[tree, leaf - np.uint64(count), lane]
    for at in range(len(splits)):  # equal thresholds are chained in this order
        feature, threshold = splits[at]["feature"], splits[at]["threshold"]
        if row[feature] <= threshold < tally["high"][feature]:
            tally["high"][feature], tally["above"][feature] = threshold, at
        elif row[feature] > threshold >= tally["low"][feature] and threshold > -np.inf:
            tally["low"][feature], tally["below"][feature] = threshold, at


@inlined
def _cross(tally: Any, splits: NDArray[Any], ends: Floats32, row: Floats32, at: Any) -> Any:
    """An input has passed the threshold of this node. Walk its tree again if that matters."""
    node, count = splits[at], np.uint64(ends.shape[1])
    tree = np.uint64(at) >> np.uint64(splits[1]["height"])
    old = np.uint64(tally["leaf"][tree])
    if tree * count + (old >> node["height"]) == at:
        new = tally["leaf"][tree] = _walk(splits, tree * count, count, row)
        for lane in range(LANES):
            change = np.float64(ends[tree, new - count, lane]) - ends[tree, old - count, lane]
            tally["sums"][lane] += change
    return node


@inlined
def _walk(splits: NDArray[Any], start: Any, count: Any, row: Floats32) -> Any:
    """The leaf that the row reaches. Unsigned indices spare the test for a negative one."""
    at = np.uint64(1)
    while at < count:
        node = splits[start + at]
        at += at + np.uint64(row[node["feature"]] > node["threshold"])
    return at
