"""Attention-based initiative, as in section 3.1 of Oxenstierna, Murali and Björkman (2024).

A side's control ratios are the forward shares of its actions, subjects and objects. Their
differences between the sides are ΔA, ΔS and ΔO, and a third of their sum is Δ'.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...adapters.events import UNKNOWN, Record
from ...kernel import allocating_kernel, inlined, inner, wide
from ...models.model import WINDOW_PREFIX
from . import tally as tallies
from .columns import Column, lead
from .tally import ACTIONS, ANYWHERE, FORWARD, OBJECTS, SUBJECTS, WINDOWS

_WHATS = ("actions", "subjects", "objects")
COLUMNS = (
    *(Column(f"delta_{what}", "initiative", 1, linear=False) for what in _WHATS),  # trailing
    *(Column(f"forward_{what}", "initiative", 1, linear=False) for what in _WHATS),  # raw counts
    *(Column(f"weighted_{what}", "initiative", 1, linear=False) for what in _WHATS),
    Column("first_escalation", "initiative", 0, linear=False),
    *(
        Column(f"{WINDOW_PREFIX}{k}", "initiative", 0, linear=False, window=k)
        for k in range(WINDOWS)
    ),
)
_DELTA, _RAW, _WEIGHTED, _ESCALATION, _WINDOW = 0, 3, 6, 9, 10

STATE = np.dtype(
    [
        ("escalator", "i8"),  # 1 if side 0 escalated first, -1 if side 1 did, 0 until then
        ("escalation_ms", "i8"),
        ("closed", "i8"),  # how many buckets are over
        ("history", "f8", (3,)),  # their deltas, the i-th weighing i
        ("initiative", "f8"),  # Δ' of the trailing view
    ],
    align=True,
)


@inlined
def update(
    state: Record, event: Record, subjects: NDArray[np.int32], side: int, depth: float
) -> None:
    """Count an action that has coordinates."""
    tally, own, now = state["tally"], state["attention"], wide(event["game_ms"])
    forward, owner = depth >= 0.5, event["target_owner"]
    tallies.count(tally, side, forward, wide(ACTIONS), wide(0), now)
    for index in range(event["first"], event["first"] + event["count"]):
        tallies.count(tally, side, forward, wide(SUBJECTS), wide(subjects[index]), now)
    if event["target"] != UNKNOWN and owner > 0 and state["sides"]["of"][owner] == 1 - side:
        tallies.count(tally, side, forward, wide(OBJECTS), wide(event["target"]), now)
        if forward and event["count"] >= 2 and not own["escalator"]:
            own["escalator"], own["escalation_ms"] = 1 - 2 * side, now


@inner
def close_bucket(state: Record) -> None:
    tally, own = state["tally"], state["attention"]
    if tally["bucket"] >= 0:
        own["closed"] += 1
        for what in range(3):
            own["history"][what] += own["closed"] * _delta(tally["counts"][tally["bucket"]], what)


@inlined
def read(state: Record, row: NDArray[np.float32]) -> None:
    """Columns of past windows keep their last value, and those of later ones their zero."""
    tally, own, size = state["tally"], state["attention"], state["sides"]["size"]
    trailing, bucket = tally["trailing"], min(max(tally["bucket"], 0), tally["buckets"] - 1)
    place = own["closed"] + 1
    recent_sum = window_sum = 0.0
    for what in range(3):
        recent, window = _delta(trailing, what), _delta(tally["counts"][bucket], what)
        recent_sum, window_sum = recent_sum + recent, window_sum + window
        ours, theirs = trailing[0, FORWARD, what] / size[0], trailing[1, FORWARD, what] / size[1]
        row[_DELTA + what] = recent
        row[_RAW + what] = lead(ours, theirs, 10.0)
        row[_WEIGHTED + what] = (own["history"][what] + place * window) / (place * (place + 1) / 2)
    row[_ESCALATION] = own["escalator"]
    row[_WINDOW + bucket] = window_sum / 3
    own["initiative"] = recent_sum / 3


@allocating_kernel
def control_ratios(counts: NDArray[Any]) -> NDArray[np.float64]:
    """A tally's ``counts`` as ratios, by bucket, side and what was counted."""
    ratios = np.empty((len(counts), 2, 3))
    for bucket in range(len(counts)):
        for side in range(2):
            for what in range(3):
                ratios[bucket, side, what] = _control(counts[bucket], side, what)
    return ratios


@inner
def _control(counts: NDArray[Any], side: int, what: int) -> float:
    return counts[side, FORWARD, what] / max(counts[side, ANYWHERE, what], 1)  # 0/0 is 0


@inner
def _delta(counts: NDArray[Any], what: int) -> float:
    return _control(counts, wide(0), what) - _control(counts, wide(1), what)
