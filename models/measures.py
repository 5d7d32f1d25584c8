"""How good win probabilities were. Every match weighs the same, however long it is."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from .calibration import BINS, Calibration, calibration, credit, step_of
from .intervals import Estimate, bootstrap, means
from .model import Floats

GRID_MS = 10_000
SEGMENTS = 10
SPAN_MS, SPANS = 300_000, 12  # for figures by game time; the last span has no end
LARGE_JUMP, SURE = 0.02, 0.8
JUMPS = ("next prediction", "next prediction, new window", "10 s", "10 s, new window")


class Course(NamedTuple):
    """What scoring needs to know of a finished match."""

    winner: int
    start_ms: int
    escalation_ms: int | None
    end_ms: int

    @property
    def grid(self) -> NDArray[np.int64]:
        return np.arange((self.start_ms // GRID_MS + 1) * GRID_MS, self.end_ms, GRID_MS)

    @property
    def edges(self) -> NDArray[np.int64]:
        """Of the ten segments, each half-open. The last takes in the final millisecond."""
        first = self.start_ms if self.escalation_ms is None else self.escalation_ms
        edges = np.ceil(np.linspace(first, self.end_ms, SEGMENTS + 1)).astype(np.int64)
        edges[-1] += 1
        return edges


class Trace(NamedTuple):
    """A match's curve, cut down to what the measures read. Probabilities are the winner's."""

    grid_ms: NDArray[np.int64]
    win: Floats
    spread: Floats
    segments: Floats
    jumps: Floats  # for each of JUMPS: count, sum, how many were large, the largest

    @property
    def brier(self) -> float:
        return float(np.mean((1 - self.win) ** 2))

    @property
    def spans(self) -> NDArray[np.int64]:
        return np.minimum(self.grid_ms // SPAN_MS, SPANS - 1)

    def by_span(self) -> list[Floats]:
        """The probabilities in each span."""
        edges = np.searchsorted(self.spans, np.arange(SPANS + 1)).tolist()
        return [self.win[start:end] for start, end in pairwise(edges)]

    @property
    def excess(self) -> Floats:
        """Squared error beyond what the probability itself expects: none, if it is true."""
        return (1 - self.win) * (1 - 2 * self.win)


Traces = Sequence[Sequence[Trace]]  # by match, then by repeat of the cross-validation


class Span(msgspec.Struct, frozen=True):
    from_ms: int
    matches: int
    brier: Estimate
    accuracy: Estimate
    calibration: Calibration


class Jump(msgspec.Struct, frozen=True):
    mean: float
    large_share: float
    largest: float


class Measures(msgspec.Struct, frozen=True, kw_only=True):
    matches: int
    brier: Estimate
    mean_segment_accuracy: Estimate
    last_segment_accuracy: Estimate
    segment_accuracy: list[Estimate]
    calibration: Calibration
    by_time: list[Span]
    jumps: dict[str, Jump]
    doubted_winners: Estimate  # the share of winners who were below SURE at the end
    spread_effect: Estimate  # excess squared error where the spread is high, less where it is low


class Difference(msgspec.Struct, frozen=True):
    brier: Estimate
    mean_segment_accuracy: Estimate
    last_segment_accuracy: Estimate


def trace(
    game_ms: NDArray[Any],
    lead: Floats,
    spread: Floats,
    course: Course,
    window_ms: int,
    opening: float = 0.0,
) -> Trace:
    """``lead`` is side 0's probability above one half. Before the first it is ``opening``."""
    times = np.append(course.start_ms, game_ms).astype(np.int64)
    win = 0.5 + np.append(opening, lead) * (-1 if course.winner else 1)
    grid = course.grid
    on_grid = np.searchsorted(times[1:], grid, "right")
    steps, strides = np.abs(np.diff(win)), np.abs(np.diff(win[on_grid]))
    crossing, after_edge = np.diff(times // window_ms) > 0, grid[:-1] % window_ms == 0
    jumps = [
        (len(sizes), sizes.sum(), np.count_nonzero(sizes > LARGE_JUMP), sizes.max(initial=0))
        for sizes in (steps, steps[crossing], strides, strides[after_edge])
    ]
    segments = win[np.searchsorted(times[1:], course.edges[1:], "left")]
    return Trace(grid, win[on_grid], np.append(0, spread)[on_grid], segments, np.array(jumps))


def measure(traces: Traces) -> Measures:
    brier, accuracy, last, doubted, *segments = means(_by_match(traces, _headline))
    return Measures(
        matches=len(traces),
        brier=brier,
        mean_segment_accuracy=accuracy,
        last_segment_accuracy=last,
        segment_accuracy=segments,
        calibration=calibration([[each.win for each in repeats] for repeats in traces]),
        by_time=_by_time(traces),
        jumps=_jumps(traces),
        doubted_winners=doubted,
        spread_effect=spread_effect(traces),
    )


def difference(ours: Traces, theirs: Traces) -> Difference:
    """Ours less theirs, paired by match."""
    return Difference(*means((_by_match(ours, _headline) - _by_match(theirs, _headline))[:, :3]))


def spread_effect(traces: Traces) -> Estimate:
    """Each calibration bin is halved at its median spread, so the halves are equally sure."""
    flat = [each for repeats in traces for each in repeats]
    bins = step_of(np.concatenate([each.win for each in flat]), BINS)
    spread = np.concatenate([each.spread for each in flat])
    medians = np.array([np.median(spread[bins == at]) if at in bins else 0 for at in range(BINS)])

    def halves(each: Trace) -> Floats:
        high, excess = each.spread > medians[step_of(each.win, BINS)], each.excess
        return np.array([excess @ high, excess @ ~high, high.sum(), (~high).sum()]) / len(high)

    sums = _by_match(traces, halves)
    return bootstrap(
        lambda drawn: (drawn @ sums[:, :2] / (drawn @ sums[:, 2:])) @ (1, -1), len(sums)
    )[0]


def _by_match(traces: Traces, figures: Callable[[Trace], Any]) -> Floats:
    return np.array([[figures(each) for each in repeats] for repeats in traces]).mean(1)


def _headline(each: Trace) -> list[Any]:
    right = credit(each.segments)
    return [each.brier, right.mean(), right[-1], each.segments[-1] < SURE, *right]


def _by_time(traces: Traces) -> list[Span]:
    cut = [[each.by_span() for each in repeats] for repeats in traces]
    within = [
        [[spans[at] for spans in repeats] for repeats in cut if len(repeats[0][at])]
        for at in range(SPANS)
    ]

    def sums(each: Trace) -> list[Any]:
        span, figures = each.spans, ((1 - each.win) ** 2, credit(each.win), None)  # None counts
        return [np.bincount(span, figure, SPANS) for figure in figures]

    totals = _by_match(traces, sums)
    with np.errstate(invalid="ignore"):
        found = means((totals[:, :2] / totals[:, 2:]).reshape(len(traces), -1))
    return [
        Span(at * SPAN_MS, len(curves), found[at], found[SPANS + at], calibration(curves))
        for at, curves in enumerate(within)
        if curves
    ]


def _jumps(traces: Traces) -> dict[str, Jump]:
    stacked = np.array([each.jumps for repeats in traces for each in repeats])
    totals, largest = stacked.sum(0).tolist(), stacked[:, :, 3].max(0).tolist()
    return {
        name: Jump(total / max(count, 1), large / max(count, 1), most)
        for name, (count, total, large, _), most in zip(JUMPS, totals, largest, strict=True)
    }
