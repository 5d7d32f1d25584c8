"""Estimates who is still alive: how a player's deaths divide between workers and soldiers.

Snapshots count deaths but do not say whose they are. Commands do, in two ways.

- Before: an opponent who clicks on known workers, or sends soldiers to where they work, is raiding.
  One who clicks on soldiers, or meets a player who is busy moving them, is fighting. The deaths are
  shared out in proportion to those signs.
- After: a soldier who is given another order is alive. Each has a chance of being alive, which
  deaths lower. An order puts it back to 1, and it falls further while the others get orders and
  this one does not. If more or fewer soldiers turn up than expected, the recent deaths were shared
  out wrongly, and the workers' part is corrected.

The army is the sum of those chances, plus the soldiers who have had no order yet. Ships leave no
corpse, so warships that stop turning up are added to the losses.

The weights were chosen on duels without chapters, against hindsight: a unit lived at least from
when its id was given out until its last order.
"""

import numpy as np
from numpy.typing import NDArray

from ...kernel import inner, wide
from ..events import NEUTRAL, Kind, Record
from .catalogue import DONJON
from .census import name_worker
from .state import CELL_TILES, MAX_SOLDIERS, OBJECT_SLOTS

# What an object is known to be. -1 and 1 are guesses, which a later order may change.
_WORKER, _NO_ROLE, _SOLDIER = -2, 0, 2

# The weights of signs, where a click on an enemy unit is 1.
_FLEEING, _TRESPASSING, _MANOEUVRING = 0.1, 0.05, 0.25
_USUAL_RAIDED, _USUAL_ENGAGED = 0.04, 2.0
_SIGN_MEMORY_S = 7

_CALL = 0.6  # how far orders to some soldiers suggest orders to the others
_UNSEEN_RISK, _IDLE_RISK, _RISK_MEMORY_S = 1.5, 0.25, 60  # against a soldier who just had an order
_DOUBT_MEMORY_S = 250
_DRIFT, _DRIFT_AT_SEA = 1e-4, 1.2e-3  # the chance in a second of going without leaving a corpse
_UNSEEN_DRIFT = 0.01  # and that a soldier who is never called upon was never made
_GONE = 0.02  # a soldier with a smaller chance leaves the roster
_BEST_RATE = 0.5  # the most that workers keep gathering in a second, each


@inner
def observe(state: Record, event: Record, subjects: NDArray[np.int32], martial: bool) -> None:
    """Learn from a command to units. A ``martial`` one is of a kind that only soldiers get."""
    number, objects = event["player"], state["objects"]
    player, first, end = state["players"][number], event["first"], event["first"] + event["count"]
    victim = state["players"][max(event["target_owner"], 0)]
    hostile = event["target_owner"] > NEUTRAL and victim["side"] != player["side"]
    builds = event["kind"] == Kind.BUILD and event["item"] != DONJON  # soldiers build those
    works = builds or (event["kind"] == Kind.ORDER and not hostile)
    role = _SOLDIER if martial else _WORKER if builds else _NO_ROLE
    if role == _NO_ROLE:  # the selection votes, and so does what it was sent to
        votes = hostile + _WORKER * (event["target_owner"] == NEUTRAL)
        for index in range(first, end):
            votes += wide(objects[subjects[index] % OBJECT_SLOTS]["role"])
        if votes == 0 and event["kind"] == Kind.MOVE:
            votes = wide(player["unseen"] > 0.5)
        role = min(max(votes, -1), 1)

    first_new_id, has_recruits = state["first_new_id"], player["recruits"] > 0
    for index in range(first, end):
        slot = subjects[index] % OBJECT_SLOTS
        unit = objects[slot]
        # The sheep of the start are moved about just as soldiers are.
        new = subjects[index] >= first_new_id
        recruit = new and has_recruits
        could_be = role < 0 or (role > 0 and recruit)
        if could_be and _WORKER < unit["role"] < _SOLDIER:
            player["unseen"] += wide(unit["role"] > 0) - wide(role > 0)
            unit["role"] = role
        if works and new and unit["role"] < 0 and not unit["named"]:
            unit["named"] = True
            name_worker(player, wide(subjects[index]))
        place = wide(unit["place"]) - 1
        listed = 0 <= place < player["soldier_count"] and player["soldiers"][place]["id"] == slot
        if unit["role"] > 0 and not listed and player["soldier_count"] < MAX_SOLDIERS:
            place, listed = player["soldier_count"], True
            unit["place"] = player["soldier_count"] = place + 1
        if listed:
            soldier = player["soldiers"][place]
            soldier["id"], soldier["seen_ms"] = slot, state["clock_ms"]
            soldier["alive"] = unit["role"] > 0

    if hostile:
        target = objects[event["target"] % OBJECT_SLOTS]["role"]
        victim["raided"] += target < 0
        victim["engaged"] += target > 0
    if event["x"] >= 0:
        x, y = int(event["x"]) // CELL_TILES, int(event["y"]) // CELL_TILES
        if role > 0:
            player["engaged"] += _MANOEUVRING
            host = state["players"][state["worked"][x, y]]
            host["raided"] += _TRESPASSING * (host["side"] != player["side"])
        elif role < 0 and event["kind"] == Kind.MOVE:
            player["raided"] += _FLEEING
        elif role < 0:
            state["worked"][x, y] = number


@inner
def share_deaths(state: Record, player: Record, deaths: int) -> None:
    """Bring the standing up to a snapshot that found so many new corpses."""
    soldiers, now_ms = player["soldiers"], state["clock_ms"]
    seconds = (now_ms - state["snapshot_ms"]) / 1000

    # After: who has turned up since the last snapshot?
    listed = seen = 0.0
    for index in range(player["soldier_count"]):
        listed += soldiers[index]["alive"]
        seen += soldiers[index]["alive"] * (soldiers[index]["seen_ms"] >= state["snapshot_ms"])
    call = _CALL * seen / (listed + 1)  # the chance that a living soldier would have had an order
    army = unseen = max(player["unseen"], 0.0)
    exposed = _UNSEEN_RISK * unseen
    for index in range(player["soldier_count"]):
        soldier = soldiers[index]
        quiet = (now_ms - soldier["seen_ms"]) / 1000
        if quiet > seconds:  # Bayes' rule
            soldier["alive"] *= (1 - call) / (1 - call * soldier["alive"])
        soldier["risk"] = _IDLE_RISK + _RISK_MEMORY_S / (_RISK_MEMORY_S + quiet)
        army += soldier["alive"]
        exposed += soldier["alive"] * soldier["risk"]
    # The surprise goes to the workers as far as their share was in doubt, as in a Kalman filter.
    other_doubt = 0.2 + 0.05 * player["recent_deaths"]
    mistaken = (army - player["army"]) * player["doubt"] / (player["doubt"] + other_doubt)

    # Before: what were the signs?
    raid = (player["raided"] + _USUAL_RAIDED) * min(player["workers"], 1.0)
    share = raid / (raid + (player["engaged"] + _USUAL_ENGAGED) * min(army / 2, 1.0) + 1e-9)
    fallen = min(deaths * (1 - share), army)
    lost = min(deaths - fallen + mistaken, player["workers"] - player["income"] / _BEST_RATE)
    lost = max(lost, -player["dead_workers"])
    player["workers"] -= lost
    player["dead_workers"] += lost
    player["dead"] += deaths
    player["doubt"] *= _DOUBT_MEMORY_S / (_DOUBT_MEMORY_S + seconds)
    player["doubt"] += deaths * share * (1 - share)
    player["raided"] *= _SIGN_MEMORY_S / (_SIGN_MEMORY_S + seconds)
    player["engaged"] *= _SIGN_MEMORY_S / (_SIGN_MEMORY_S + seconds)

    # The soldiers' part of the deaths lowers each one's chance.
    danger = fallen / (exposed + 1e-9)
    drift = seconds * (_DRIFT + _DRIFT_AT_SEA * min(player["warships"] / 10, 1.0))
    player["unseen"] -= unseen * min(_UNSEEN_RISK * danger + _UNSEEN_DRIFT * seconds * call, 1.0)
    if player["unseen"] < 0:  # more turned up than were made so far; their jobs may be running late
        player["unseen"] *= 0.8
    kept, remaining = 0, max(player["unseen"], 0.0)
    for index in range(player["soldier_count"]):
        soldier = soldiers[index]
        soldier["alive"] *= 1 - danger * soldier["risk"] - drift
        if soldier["alive"] > _GONE:
            remaining += soldier["alive"]
            state["objects"][soldier["id"]]["place"] = kept + 1
            soldiers[kept] = soldier
            kept += 1
    player["missing"] += player["army"] - remaining
    player["soldier_count"], player["army"] = kept, remaining
    unexplained = player["missing"] - (player["dead"] - player["dead_workers"])
    player["sunk"] = max(player["sunk"], min(unexplained, player["warships"]))
