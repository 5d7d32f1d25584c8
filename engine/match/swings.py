"""Finds the swings that are worth saying, using only what was known at the time.

The position is sampled every few seconds. A swing opens when it has moved far enough within a few
minutes, and from then on is the largest such move so far. It is announced once that has stood for a
while. If the curve gives back too much before then, it was a blip, and nothing is said.

A change of lead is never a blip. It is announced at the latest when it starts to rebound, and if no
swing holds it, it becomes one however long it took.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...adapters.events import MAX_GAME_MS, Record, Records
from ...kernel import direct, inner, kernel
from ...models.model import Floats
from ...models.scorer import LEAD

STEP_MS = 5000
SMALLEST_SWING = 0.22
LONGEST_MS = 240_000  # of any swing but a slow change of lead
HOLD_MS = 30_000
MOST_GIVEN_BACK = 0.25
CLEAR_LEAD = 0.14  # a little under 65%, since the curve may pass that between two samples
_CREEP = 0.02  # a swing that grows by less does not put off the announcement
_LONGEST, _HOLD = LONGEST_MS // STEP_MS, HOLD_MS // STEP_MS
_RUN_UP = 12  # how many samples before the old lead was last clear a change of lead may start
_MOST_SAMPLES = MAX_GAME_MS // STEP_MS + 1

# A way is 1 for side 0, -1 for side 1, and 0 for neither. Times are the numbers of samples.
_STATE = np.dtype(
    [
        ("seen", "i8"),  # predictions
        ("next_ms", "i8"),  # of a sample
        ("count", "i8"),
        ("floor", "i8"),  # the next swing starts no earlier
        ("leader", "i8"),  # the way of the last clear lead
        ("led", "i8"),  # and when it was last clear
        # The swing that is under way, if it has a way.
        ("way", "i8"),
        ("since", "i8"),
        ("peak", "i8"),
        ("size", "f8"),
        ("grown", "i8"),  # when it last really grew
        ("grown_size", "f8"),
        ("slow", "?"),
        ("changes_lead", "?"),
        ("samples", [("lead", "f8"), ("seq", "i8")], (_MOST_SAMPLES,)),
    ],
    align=True,
)


class Swing(NamedTuple):
    """Each of these is a prediction's number."""

    since: int
    peak: int
    known: int  # the one that showed the peak to have stood


class SwingFinder:
    """Its methods take a timeline's records and scores, and how many of those are filled."""

    def __init__(self) -> None:
        self._states = np.zeros(1, _STATE)
        self._next: Callable[..., tuple[int, int, int]] | None = None

    def next(self, records: Records, scores: Floats, size: int, over: bool) -> Swing | None:
        """A swing that is new. Once the match is ``over``, the one under way is known too."""
        self._next = self._next or direct(_next_swing, self._states, records, scores, size, over)
        since, peak, known = self._next(self._states, records, scores, size, over)
        return Swing(since, peak, known) if peak else None


@kernel
def _next_swing(
    states: Records, records: Records, scores: Floats, size: int, over: bool
) -> tuple[int, int, int]:
    """A sample is the last prediction up to its time, so a later prediction completes it.

    Returns zeros when there is no more. A swing that the end makes known is known at ``size``.
    """
    state, samples = states[0], states[0]["samples"]
    while state["seen"] < size:
        seq = state["seen"]
        if not seq:
            state["next_ms"] = (records[0]["game_ms"] // STEP_MS + 1) * STEP_MS
        if records[seq]["game_ms"] <= state["next_ms"] or state["count"] == _MOST_SAMPLES:
            state["seen"] += 1
            continue
        at = state["count"]
        samples[at]["lead"], samples[at]["seq"] = scores[seq - 1, LEAD], seq - 1
        state["count"] += 1
        state["next_ms"] += STEP_MS
        since = peak = 0
        if state["way"] and _follow(state, at, scores[seq, LEAD]):
            since, peak = samples[state["since"]]["seq"], samples[state["peak"]]["seq"]
        _look_for_start(state, at)
        if peak:
            return since, peak, seq
    if over and state["way"]:
        told = state["changes_lead"] or _holds(state, scores[size - 1, LEAD])
        state["way"] = 0
        if told:
            return samples[state["since"]]["seq"], samples[state["peak"]]["seq"], size
    return 0, 0, 0


@inner
def _follow(state: Record, at: int, newest: float) -> bool:
    """Follow the swing under way, and tell whether it is to be announced now."""
    samples, way = state["samples"], state["way"]
    since = state["since"]
    if not state["slow"]:
        since = _lowest(state, max(state["floor"], at - _LONGEST), at, way)
    size = way * (samples[at]["lead"] - samples[since]["lead"])
    if size > state["size"]:
        state["since"], state["peak"], state["size"] = since, at, size
        if size - state["grown_size"] >= _CREEP:
            state["grown"], state["grown_size"] = at, size
    holds = _holds(state, samples[at]["lead"]) and _holds(state, newest)
    if holds and at - state["grown"] < _HOLD:
        return False
    state["way"] = 0
    if holds or state["changes_lead"]:
        state["floor"] = state["peak"]
        return True
    return False


@inner
def _look_for_start(state: Record, at: int) -> None:
    samples, floor = state["samples"], state["floor"]
    lead = samples[at]["lead"]
    for way in range(-1, 2, 2):
        if not state["way"]:
            since = _lowest(state, max(floor, at - _LONGEST), at, way)
            far = way * (lead - samples[since]["lead"]) >= SMALLEST_SWING
            if far and _lowest(state, since, at, -way) == at:
                _begin(state, since, at, way)
    if abs(lead) < CLEAR_LEAD:
        return
    way = 1 if lead > 0 else -1
    # The last swing told of this change if the side has been ahead ever since.
    if way == -state["leader"] and way * samples[_lowest(state, floor, at, way)]["lead"] <= 0:
        if state["way"] != way:
            _begin(state, _lowest(state, max(floor, state["led"] - _RUN_UP), at, way), at, way)
            state["slow"] = True
        state["changes_lead"] = True
    state["leader"], state["led"] = way, at


@inner
def _begin(state: Record, since: int, at: int, way: int) -> None:
    size = way * (state["samples"][at]["lead"] - state["samples"][since]["lead"])
    state["way"], state["since"], state["peak"], state["grown"] = way, since, at, at
    state["size"] = state["grown_size"] = size
    state["slow"] = state["changes_lead"] = False


@inner
def _holds(state: Record, lead: float) -> bool:
    given_back = state["way"] * (state["samples"][state["peak"]]["lead"] - lead)
    return given_back <= MOST_GIVEN_BACK * state["size"]


@inner
def _lowest(state: Record, first: int, last: int, way: int) -> int:
    """The latest of the samples at which that way's side stood worst."""
    samples, lowest = state["samples"], first
    for at in range(first + 1, last + 1):
        if way * samples[at]["lead"] <= way * samples[lowest]["lead"]:
            lowest = at
    return lowest
