"""Follows each building's queue, to tell when units, buildings and ages are finished.

A recording holds orders and not their outcome. Each order becomes a job. A building works on its
jobs one after another, a unit waits while there is no housing for it, and a cancelled job leaves
its queue. An order that the player could not pay for is recorded too: accounts.py finds those at
the next snapshot, and takes their jobs back.

An age whose job is done is announced when the game's own notice comes (notices.py), or else after
``patience_ms``.
"""

import numpy as np
from numpy.typing import NDArray

from ...kernel import inner, wide
from ..events import MAX_PLAYERS, UNKNOWN, Category, Kind, Record, Records
from .catalogue import AGES, BUILDINGS, FEUDAL_AGE, PASTURE, TECHNOLOGIES, UNITS
from .census import add_workers
from .state import MAX_JOBS, NEVER, OBJECT_SLOTS, emit

_QUEUE_LENGTH = 15  # the most that a building takes
_DOUBLE_CLICK_MS = 2000
_HASTY_MS = 1000
_WORKER_MS = 25_000
_WALK_MS = 5000  # to a building site
_HOUSED_MS = 1000  # how often a unit that has no housing tries again
_WALL_SHARE = 0.7  # of the tiles in a wall order; the rest overlap or are blocked
_IMPERIAL_AGE = FEUDAL_AGE + len(AGES) - 1
_CONSCRIPTION, _CONSCRIPTION_HASTE = 315, 1.33
_COST_MEMORY = 0.1  # the weight of one new soldier in the mean cost, at least


@inner
def order(state: Record, event: Record, subjects: NDArray[np.int32], table: int, item: int) -> None:
    """Turn a priced TRAIN, BUILD or RESEARCH event into jobs."""
    player, now_ms, objects = state["players"][event["player"]], state["clock_ms"], state["objects"]
    work_ms = int(event["work_ms"] / player["haste"][player["age"], event["category"]])
    amount = min(wide(event["amount"]), _QUEUE_LENGTH)
    if table == TECHNOLOGIES:
        amount, event["work_ms"] = 1, work_ms
        for index in range(player["job_count"]):
            job = player["jobs"][index]
            if job["table"] == table and job["item"] == item:
                if now_ms - job["ordered_ms"] < _DOUBLE_CLICK_MS:
                    return
                remove(state, player, index, now_ms)  # its button is back, so it had been cancelled
                break
        if event["category"] == Category.AGE:
            age = item - FEUDAL_AGE
            if age < player["age"]:
                return
            player["earliest_ms"][age] = min(player["earliest_ms"][age], now_ms + work_ms)
    elif not state["has_gauges"]:
        return  # without the bank, too many jobs would be ones that were never paid for
    elif table == BUILDINGS:
        player["placed"] += event["amount"]
        entry = state["catalogue"][table, item]
        player["room"] += entry["room"] + player["extra_room"][entry["category"]] * entry["roomy"]
        player["has_pastures"] |= item == PASTURE
        work_ms = _WALK_MS + 3 * work_ms // (event["count"] + 2)  # the game's rule for helpers
        if amount > 1:
            player["walled"] = True
            player["spent"] += _WALL_SHARE * event["value"]
            return
    elif event["category"] == Category.ARMY:
        player["recruits"] += amount
        if player["researched"][_CONSCRIPTION]:
            work_ms = int(work_ms / _CONSCRIPTION_HASTE)

    for _ in range(min(amount, MAX_JOBS - player["job_count"])):
        building, load = UNKNOWN, 0
        if table != BUILDINGS:  # of the selected buildings, the one with the shortest queue
            load = _QUEUE_LENGTH + (table == TECHNOLOGIES)
            for index in range(event["first"], event["first"] + event["count"]):
                if objects[subjects[index] % OBJECT_SLOTS]["load"] < load:
                    building = subjects[index] % OBJECT_SLOTS
                    load = wide(objects[building]["load"])
            if building == UNKNOWN:
                return
            objects[building]["load"] += 1
            if player["centre"] == UNKNOWN and event["category"] == Category.WORKER:
                player["centre"] = building
            if building == player["centre"] and player["idle_since_ms"] != NEVER:
                player["idle_ms"] += now_ms - player["idle_since_ms"]
                player["idle_since_ms"] = NEVER
        job = player["jobs"][player["job_count"]]
        player["job_count"] += 1
        job["building"], job["table"], job["item"] = building, table, item
        job["ordered_ms"], job["work_ms"] = now_ms, work_ms
        job["hasty"] = now_ms - player["ordered_ms"] < _HASTY_MS
        player["ordered_ms"] = now_ms
        job["due_ms"] = NEVER if load else now_ms + work_ms
        state["due_ms"] = min(state["due_ms"], job["due_ms"])
        player["spent"] += state["catalogue"][table, item]["cost"]
        player["unfinished_room"] += state["catalogue"][table, item]["room"]


@inner
def cancel(state: Record, player: Record, building: int, position: int) -> None:
    """Take the job at a position out of a building's queue."""
    ahead = 0
    for index in range(player["job_count"]):
        job = player["jobs"][index]
        if job["building"] != building % OBJECT_SLOTS:
            continue
        if ahead == position:
            entry = state["catalogue"][job["table"], job["item"]]
            if entry["category"] != Category.AGE:
                player["spent"] -= entry["cost"]
                remove(state, player, index, state["clock_ms"])
                return
            # Far more often, this clears the way for the age, of something that was not counted.
            # An age that was really cancelled starts anew when it is clicked again.
            if position == 0:
                job["due_ms"] = state["clock_ms"] + job["work_ms"]
        ahead += 1
    player["traded"] = True


@inner
def remove(state: Record, player: Record, index: int, free_ms: int) -> None:
    """Drop a job. If it was under way, its building starts on the next at ``free_ms``."""
    jobs = player["jobs"]
    building, under_way = jobs[index]["building"], jobs[index]["due_ms"] != NEVER
    entry = state["catalogue"][jobs[index]["table"], jobs[index]["item"]]
    player["unfinished_room"] -= entry["room"]
    player["job_count"] -= 1
    for later in range(index, player["job_count"]):
        jobs[later] = jobs[later + 1]
        job = jobs[later]
        if under_way and job["building"] == building and job["due_ms"] == NEVER:
            under_way, job["due_ms"] = False, max(free_ms, job["ordered_ms"]) + job["work_ms"]
            state["due_ms"] = min(state["due_ms"], job["due_ms"])
    if building != UNKNOWN:
        state["objects"][building]["load"] -= 1
        if under_way and building == player["centre"]:
            player["idle_since_ms"] = free_ms


@inner
def give_back_time(state: Record, player: Record, unborn: int) -> None:
    """Workers who were never born took no time, so the job that followed them began sooner."""
    for index in range(player["job_count"]):
        job = player["jobs"][index]
        if job["building"] == player["nursery"] and job["due_ms"] != NEVER:
            soonest_ms = job["ordered_ms"] + job["work_ms"]
            job["due_ms"] = max(job["due_ms"] - unborn * _WORKER_MS, soonest_ms)
            state["due_ms"] = min(state["due_ms"], job["due_ms"])


@inner
def finish_jobs(state: Record, events: Records) -> None:
    """Complete whatever is due, and announce the ages that have been reached."""
    now_ms, state["due_ms"] = state["clock_ms"], NEVER
    for number in range(1, MAX_PLAYERS + 1):
        player, index = state["players"][number], wide(0)
        arrived = player["age_ms"] <= now_ms
        if arrived:
            emit(state, events, Kind.MILESTONE.value, number)["item"] = player["age"]
            player["age"], player["age_ms"] = player["age"] + 1, NEVER
            add_workers(state, player, player["gifts"][Category.AGE.value])
            if state["patience_ms"] != NEVER:
                state["patience_ms"] = 0  # this recording has no notices
        while index < player["job_count"]:
            job = player["jobs"][index]
            overtaken = _is_age(job) and job["item"] < FEUDAL_AGE + player["age"]
            if overtaken or (job["due_ms"] <= now_ms and _complete(state, player, job)):
                remove(state, player, index, min(wide(job["due_ms"]), now_ms))
            else:
                state["due_ms"] = min(state["due_ms"], job["due_ms"])
                index += 1
        state["due_ms"] = min(state["due_ms"], player["age_ms"])


@inner
def _complete(state: Record, player: Record, job: Record) -> bool:
    """Count what a job has made, unless it is a unit that has no housing."""
    entry = state["catalogue"][job["table"], job["item"]]
    category, needed = entry["category"], player["workers"] + player["army"] + 0.5
    if job["table"] == BUILDINGS:
        player["buildings"] += category != Category.WALL
        player["castles"] += entry["castle"]
    elif category == Category.AGE:
        player["age"] = max(player["age"], job["item"] - FEUDAL_AGE)
        player["age_ms"] = min(wide(job["due_ms"]) + state["patience_ms"], NEVER)
    elif job["table"] != UNITS:
        add_workers(state, player, player["gifts"][category])
    elif needed > min(player["room"] - player["unfinished_room"], player["population_limit"]):
        if category == Category.WORKER and _holds_up_an_age(player, job):
            return True  # nobody lets a villager do that, so this one is a miscount
        job["due_ms"] = state["clock_ms"] + _HOUSED_MS
        if job["building"] == player["centre"]:
            player["idle_ms"] += _HOUSED_MS
            player["housed_ms"] += _HOUSED_MS * (needed <= player["population_limit"])
        return False
    elif category == Category.ARMY:
        player["army"] += 1
        player["new_soldiers"] += 1
        player["unseen"] += 1
        player["warships"] += entry["ship"]
        weight = max(1 / player["army"], _COST_MEMORY)
        player["soldier_cost"] += weight * (entry["cost"] - player["soldier_cost"])
    else:
        add_workers(state, player, wide(1))
        player["nursery"] = job["building"]
    return True


@inner
def _holds_up_an_age(player: Record, job: Record) -> bool:
    if player["earliest_ms"][player["age"]] == NEVER:  # the next has not been clicked
        return False
    for index in range(player["job_count"]):
        other = player["jobs"][index]
        if other["building"] == job["building"] and _is_age(other):
            return True
    return False


@inner
def _is_age(job: Record) -> bool:
    return job["table"] == TECHNOLOGIES and FEUDAL_AGE <= job["item"] <= _IMPERIAL_AGE
