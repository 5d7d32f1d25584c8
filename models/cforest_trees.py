"""Grows and reads conditional inference trees. ``cforest.py`` is the estimator around them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernel import allocating_kernel, inner

Floats = NDArray[np.float64]
Ints = NDArray[Any]

# A row goes to ``left`` if its value is at most ``cut``, and else to ``left + 1``.
NODE = np.dtype([("variable", "i4"), ("left", "i4"), ("cut", "f8")])
LEAF = 0  # as ``left``; the root is nobody's child
_VARIABLES_TRIED = 2  # as in R's party: the runner-up is tried if the best has no admissible cut


@inner
def _shuffle_front(items: Ints, count: int) -> None:
    """Make the first ``count`` items a uniform sample of all of them."""
    for index in range(count):
        other = index + int(np.random.random() * (len(items) - index))
        items[index], items[other] = items[other], items[index]


@inner
def _association(values: Floats, labels: Ints, rows: Ints, counts: Ints, sums: Floats) -> float:
    """The quadratic permutation statistic of Strasser and Weber for a number against a class.

    It reduces to n - 1 times the share of variance between classes. Under independence it is
    chi-squared, with one degree of freedom less than there are classes, however many distinct
    values the variable has. That is why no kind of variable is favoured.
    """
    sums[:] = 0.0
    anchor, total, squares = float(values[rows[0]]), 0.0, 0.0
    for row in rows:
        value = float(values[row]) - anchor
        sums[labels[row]] += value
        total += value
        squares += value * value
    mean = total / len(rows)
    spread, between = squares - total * mean, 0.0
    for label in range(len(counts)):
        if counts[label]:
            between += (sums[label] - mean * counts[label]) ** 2 / counts[label]
    return (len(rows) - 1) * between / spread if spread > 0 else 0.0


@inner
def _best_cut(
    values: Floats, labels: Ints, rows: Ints, counts: Ints, min_leaf: int, left: Floats
) -> int:
    """How many of the sorted ``rows`` go left for the largest two-sample statistic, or 0."""
    left[:] = 0.0
    size, best, best_statistic = len(rows), 0, 0.0
    for taken in range(1, size - min_leaf + 1):
        left[labels[rows[taken - 1]]] += 1
        if taken < min_leaf or values[rows[taken - 1]] == values[rows[taken]]:
            continue
        statistic = 0.0
        for label in range(len(counts)):
            if counts[label]:
                statistic += (left[label] * size - taken * counts[label]) ** 2 / counts[label]
        statistic /= taken * (size - taken)
        if statistic > best_statistic:
            best, best_statistic = taken, statistic
    return best


@inner
def _sort(rows: Ints, order: Ints, ranks: Ints, spare: Ints, buckets: Ints) -> None:
    """Put ``rows`` in a variable's ``order``, by a radix sort of their ``ranks`` in it."""
    size, shift = len(rows), 0
    for index in range(size):
        rows[index] = ranks[rows[index]]
    while len(order) >> shift:
        buckets[:] = 0
        for index in range(size):
            spare[index] = rows[index]
            buckets[(rows[index] >> shift & 31) + 1] += 1
        for digit in range(32):
            buckets[digit + 1] += buckets[digit]
        for rank in spare[:size]:
            rows[buckets[rank >> shift & 31]] = rank
            buckets[rank >> shift & 31] += 1
        shift += 5
    for index in range(size):
        rows[index] = order[rows[index]]


@allocating_kernel
def grow(
    columns: Floats,
    orders: Ints,
    ranks: Ints,
    labels: Ints,
    samples: Ints,
    seed: int,
    sizes: tuple[int, int, int],
    critical: Floats,
    nodes: Ints,
    counts: Ints,
) -> None:
    """Fill ``nodes`` and their class ``counts`` with one tree per row of ``samples``.

    ``sizes`` are the variables drawn per node and the fewest rows to split and in a leaf. A node
    with k classes splits only on a statistic above ``critical[k - 1]``.
    """
    np.random.seed(seed)
    drawn, min_split, min_leaf = sizes
    variables, statistics = np.arange(len(columns)), np.empty(drawn)
    spans = np.empty((nodes.shape[1], 2), np.int64)
    sums, spare, buckets = np.empty(len(critical)), np.empty_like(labels), np.empty(33, np.int64)
    for tree in range(len(nodes)):
        spans[0, 0], spans[0, 1] = 0, samples.shape[1]
        made = 1
        for at in range(nodes.shape[1]):
            if at == made:
                break
            start, stop = spans[at, 0], spans[at, 1]
            rows, tally, classes = samples[tree, start:stop], counts[tree, at], 0
            for row in rows:
                classes += tally[labels[row]] == 0
                tally[labels[row]] += 1
            if len(rows) < min_split or classes == 1:
                continue
            _shuffle_front(variables, drawn)
            for index in range(drawn):
                values = columns[variables[index]]
                statistics[index] = _association(values, labels, rows, tally, sums)
            for _ in range(_VARIABLES_TRIED):
                best = statistics.argmax()
                if statistics[best] <= critical[classes - 1]:
                    break
                statistics[best], chosen = 0.0, variables[best]
                _sort(rows, orders[chosen], ranks[chosen], spare, buckets)
                taken = _best_cut(columns[chosen], labels, rows, tally, min_leaf, sums)
                if taken:
                    node = nodes[tree, at]
                    node["variable"], node["left"] = chosen, made
                    node["cut"] = columns[chosen, rows[taken - 1]]
                    spans[made, 0], spans[made, 1] = start, start + taken
                    spans[made + 1, 0], spans[made + 1, 1] = start + taken, stop
                    made += 2
                    break


@inner
def _leaf(tree: Ints, row: Floats, replaced: int, value: float) -> int:
    """The leaf that ``row`` reaches if its variable ``replaced`` reads ``value``."""
    at = 0
    while tree[at]["left"] != LEAF:
        node = tree[at]
        reading = value if node["variable"] == replaced else row[node["variable"]]
        at = node["left"] + (reading > node["cut"])
    return at


@allocating_kernel
def vote(nodes: Ints, shares: Floats, table: Floats, voters: Ints) -> Floats:
    """Per row, the summed class shares of its leaves in the trees that are its ``voters``."""
    votes = np.zeros((len(table), shares.shape[2]))
    for tree in range(len(nodes)):
        for row in range(len(table)):
            if voters[tree, row]:
                leaf = _leaf(nodes[tree], table[row], -1, 0.0)
                for label in range(shares.shape[2]):
                    votes[row, label] += shares[tree, leaf, label]
    return votes


@allocating_kernel
def accuracy_drops(
    nodes: Ints, majorities: Ints, table: Floats, labels: Ints, unseen: Ints, seed: int
) -> Floats:
    """Per variable, the mean accuracy that a tree loses on its ``unseen`` rows by a shuffle."""
    np.random.seed(seed)
    drops = np.zeros(table.shape[1])
    donors, leaves = np.arange(unseen.shape[1]), np.empty(unseen.shape[1], np.int64)
    asked = np.zeros((nodes.shape[1], len(drops)), np.bool_)  # the variables on the way to a node
    for index in range(len(nodes)):
        tree, majority, rows = nodes[index], majorities[index], unseen[index]
        _mark_paths(tree, asked)
        for place, row in enumerate(rows):
            leaves[place] = _leaf(tree, table[row], -1, 0.0)
        for variable in range(len(drops)):
            dealt = 0
            for place, row in enumerate(rows):
                if asked[leaves[place], variable]:  # or else no value could change its leaf
                    _shuffle_front(donors[dealt:], 1)
                    leaf = _leaf(tree, table[row], variable, table[rows[donors[dealt]], variable])
                    dealt += 1
                    drops[variable] += majority[leaves[place]] == labels[row]
                    drops[variable] -= majority[leaf] == labels[row]
    return drops / unseen.size


@inner
def _mark_paths(tree: Ints, asked: Ints) -> None:
    for at, node in enumerate(tree):
        if node["left"] != LEAF:
            for variable in range(asked.shape[1]):
                on_path = asked[at, variable] or variable == node["variable"]
                asked[node["left"], variable] = asked[node["left"] + 1, variable] = on_path
