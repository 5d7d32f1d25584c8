"""How hard and how deep each side plays: beyond the paper's forward or not."""

import numpy as np
from numpy.typing import NDArray

from ...adapters.events import Kind, Record
from ...kernel import inlined, inner
from .columns import RECENT, Column, lead

COLUMNS = (
    Column("depth", "initiative", 1),  # of the last minute's actions, from own origin to theirs
    Column("army_depth", "initiative", 1),  # of recent moves and attacks, by units commanded
    Column("strikes", "initiative", 1),  # recent commands that target the opponent
    Column("attack_moves", "initiative", 1),
    Column("forward_buildings", "initiative", 1),  # by cost
    Column("tempo", "initiative", 1),  # recent actions
    Column("all_attack_moves", "initiative", 1),  # since the start
    Column("all_actions", "initiative", 1, linear=False),  # it takes thousands of matches to weigh
)

_PLACED, _DEPTH, _UNITS, _UNIT_DEPTH, _STRIKES, _ATTACKS, _BUILT, _ACTIONS = range(8)
_ALL_ATTACKS, _ALL_ACTIONS, _SUMS = 8, 9, 10  # these do not fade
_LAST_MINUTE = 1 - 1 / 60
_LARGEST_GROUP = 40

STATE = np.dtype([("sums", "f8", (2, _SUMS))], align=True)


@inlined
def update(state: Record, event: Record, side: int, depth: float) -> None:
    """``depth`` is negative for an action without coordinates."""
    sums, kind, owner = state["pressure"]["sums"][side], event["kind"], event["target_owner"]
    share = 1 / state["sides"]["size"][side]
    sums[_ACTIONS] += share
    sums[_ALL_ACTIONS] += share
    if depth < 0:
        return
    sums[_PLACED] += share
    sums[_DEPTH] += share * depth
    if kind <= Kind.ATTACK:
        units = share * min(event["count"], _LARGEST_GROUP)
        sums[_UNITS] += units
        sums[_UNIT_DEPTH] += units * depth
    if kind == Kind.ATTACK:
        sums[_ATTACKS] += share
        sums[_ALL_ATTACKS] += share
    if owner > 0 and state["sides"]["of"][owner] == 1 - side:
        sums[_STRIKES] += share
    if kind == Kind.BUILD and depth >= 0.5:
        sums[_BUILT] += share * event["value"]


@inner
def next_second(state: Record) -> None:
    sums = state["pressure"]["sums"]
    for side in range(2):
        for index in range(_ALL_ATTACKS):
            sums[side, index] *= _LAST_MINUTE if index <= _DEPTH else RECENT


@inner
def read(state: Record, row: NDArray[np.float32]) -> None:
    ours, theirs = state["pressure"]["sums"][0], state["pressure"]["sums"][1]
    row[0] = ours[_DEPTH] / (ours[_PLACED] + 5) - theirs[_DEPTH] / (theirs[_PLACED] + 5)
    row[1] = ours[_UNIT_DEPTH] / (ours[_UNITS] + 20) - theirs[_UNIT_DEPTH] / (theirs[_UNITS] + 20)
    row[2] = lead(ours[_STRIKES], theirs[_STRIKES], 10.0)
    row[3] = lead(ours[_ATTACKS], theirs[_ATTACKS], 10.0)
    row[4] = lead(ours[_BUILT], theirs[_BUILT], 600.0)
    row[5] = lead(ours[_ACTIONS], theirs[_ACTIONS], 30.0)
    row[6] = lead(ours[_ALL_ATTACKS], theirs[_ALL_ATTACKS], 20.0)
    row[7] = lead(ours[_ALL_ACTIONS], theirs[_ALL_ACTIONS], 100.0)
