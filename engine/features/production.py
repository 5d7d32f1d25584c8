"""What each side orders: workers, economy, army and technology. An order is not an outcome.

An age counts bit by bit from its click. The click empties the bank and stops the making of workers,
and would otherwise read as a collapse of the economy. This module also keeps who is left to give
orders, since a team plays on after a resignation.
"""

import numpy as np
from numpy.typing import NDArray

from ...adapters.events import MAX_PLAYERS, Capability, Category, Kind, Record
from ...kernel import inlined, inner, wide
from ...models.model import REMAINING
from .columns import RECENT, Column, lead

_SIGNED = frozenset({Capability.HISTORY, Capability.PRODUCTION})
COLUMNS = (
    Column("worker_production", "economy", 1, _SIGNED),  # time not idle, where workers are made
    Column("economy_upgrades", "economy", 1),
    Column("bases", "economy", 1),
    Column("research", "technology", 1),  # by cost, ages included
    Column("milestones", "technology", 1),
    Column("recent_spending", "economy", 1, _SIGNED),
    Column("recent_army", "army", 1, _SIGNED, firm=True),
    Column("recent_upgrades", "technology", 1),
    Column("age", "technology", 1),  # milestones reached, and the share done of an age under way
    Column(REMAINING, "players", 1, frozenset(), fitted=False),  # the share that has not resigned
)
MILESTONE_COLUMNS = ("milestones", "age")  # each game says under which cause these go
_BUSY, _UPGRADES, _BASES, _RESEARCH, _MILESTONES, _SPENDING, _ARMY, _MILITARY, _SUMS = range(9)
_FLOORS = (250.0, 4.0, 3.0, 1000.0, 4.0, 600.0, 600.0, 600.0)
_QUEUES = 32  # worker-making buildings per side; a new one replaces the longest idle

STATE = np.dtype(
    [
        ("sums", "f8", (2, _SUMS)),
        ("age_due_ms", "i4", (MAX_PLAYERS + 1,)),
        ("age_work_ms", "i4", (MAX_PLAYERS + 1,)),  # 0 while no age is under way
        ("ageing", "f8", (2,)),
        ("resigned", "u1", (MAX_PLAYERS + 1,)),
        ("gone", "f8", (2,)),
        ("building", "i4", (2, _QUEUES)),
        ("busy_until_ms", "i4", (2, _QUEUES)),
    ],
    align=True,
)


@inlined
def update(state: Record, event: Record, subjects: NDArray[np.int32], side: int) -> None:
    own, kind, category = state["production"], event["kind"], event["category"]
    share = 1 / state["sides"]["size"][side]
    sums, cost = own["sums"][side], share * event["value"]
    if kind == Kind.MILESTONE:
        sums[_MILESTONES] += share
        own["age_work_ms"][event["player"]] = 0
        _age(state, wide(event["game_ms"]) // 1000 * 1000)
    elif kind == Kind.RESIGN and not own["resigned"][event["player"]]:
        own["resigned"][event["player"]] = 1
        own["gone"][side] += share
    if not Kind.BUILD <= kind <= Kind.RESEARCH:
        return
    sums[_SPENDING] += cost
    if kind == Kind.RESEARCH:
        sums[_RESEARCH] += cost
        sums[_UPGRADES] += share * event["amount"] * (category == Category.ECONOMY)
        sums[_MILITARY] += cost * (category == Category.TECHNOLOGY)
        if category == Category.AGE and event["amount"]:
            own["age_due_ms"][event["player"]] = event["game_ms"] + event["work_ms"]
            own["age_work_ms"][event["player"]] = event["work_ms"]
    elif kind == Kind.BUILD:
        sums[_BASES] += share * (category == Category.BASE)
    elif category == Category.ARMY or category == Category.COMPLEX:
        sums[_ARMY] += cost
    elif category == Category.WORKER and event["count"]:
        for index in range(min(event["amount"], _QUEUES)):  # shared out among the selected
            _queue(own, side, wide(subjects[event["first"] + index % event["count"]]), event)


@inner
def _queue(own: Record, side: int, building: int, event: Record) -> None:
    until, slot = own["busy_until_ms"], 0
    for other in range(_QUEUES):
        if own["building"][side, other] == building:
            slot = other
            break
        if until[side, other] < until[side, slot]:
            slot = other
    own["building"][side, slot] = building
    until[side, slot] = max(until[side, slot], event["game_ms"]) + event["work_ms"]


@inner
def _age(state: Record, game_ms: int) -> None:
    own, sides = state["production"], state["sides"]
    for side in range(2):
        own["ageing"][side] = 0
    for player in range(1, sides["last_player"] + 1):
        work_ms, side = own["age_work_ms"][player], sides["of"][player]
        if work_ms:
            done = 1 - max(own["age_due_ms"][player] - game_ms, 0) / work_ms
            own["ageing"][side] += max(done, 0) / sides["size"][side]


@inner
def next_second(state: Record, game_ms: int) -> None:
    own = state["production"]
    _age(state, game_ms)
    for side in range(2):
        busy = 0
        for slot in range(_QUEUES):
            busy += own["busy_until_ms"][side, slot] >= game_ms
        own["sums"][side, _BUSY] += busy / state["sides"]["size"][side]
        for index in range(_SPENDING, _SUMS):
            own["sums"][side, index] *= RECENT


@inlined
def read(state: Record, row: NDArray[np.float32]) -> None:
    own = state["production"]
    sums, ageing = own["sums"], own["ageing"]
    for index in range(_SUMS):
        row[index] = lead(sums[0, index], sums[1, index], _FLOORS[index])
    row[_SUMS] = (sums[0, _MILESTONES] + ageing[0]) - (sums[1, _MILESTONES] + ageing[1])
    row[_SUMS + 1] = own["gone"][1] - own["gone"][0]
