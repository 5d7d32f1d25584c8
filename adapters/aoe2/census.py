"""Checks the births and deaths that are inferred against the objects that are shown to exist.

- A snapshot counts each player's objects, and a birth adds one. If a doubtful order falls due and
  the count does not rise, it made nobody. The count also holds sheep, corpses and the flares of a
  fight, so it is heard only in calm times.
- Ids are given out in order. A worker who gets a first command must be one of those who were born
  before that id was given out. If all of those have had one already, a birth was missed.
- The sum of ids tells three sheep that were found from a death, which raises the timers as much.

The settings here and in accounts.py were chosen against hindsight, on two thirds of the games
(tests/helpers/hindsight.py).
"""

from math import ceil

from ...kernel import inner, wide
from ..events import Record
from .state import CORPSE_EXCESS, MAX_UNNAMED, SHEEP_FOOD

_CALM_CORPSES = 5  # with more, the error in their number drowns a birth
_DOUBT_MEMORY_S = 300  # an order that made nobody shows only once its queue has run dry
_SLAUGHTER_RISE = -80  # of the timers, as a sheep's food leaves them
_HERDING_MS = 900_000
_ID_SLACK = 40  # a birth may be dated a few seconds late, while so many ids are given out


@inner
def count_newcomers(player: Record, objects: int, timers: int) -> int:
    """At the first snapshot, the objects that neither the header, orders nor sheep explain."""
    found = max((timers - player["timers"] + SHEEP_FOOD // 2) // SHEEP_FOOD, 0)
    return objects - _expected(player) - found


@inner
def are_newborn(state: Record, player: Record, objects: int, ids: int) -> bool:
    """Whether all that has joined a player by the first snapshot was made after the header."""
    return ids - player["ids"] >= (objects - player["objects"]) * state["first_new_id"]


@inner
def take_gift(player: Record, gift: int) -> None:
    """Count the villagers whom a map's script has added, unless their commands have done so."""
    proven = int(player["workers"]) - player["first_workers"] - player["new_workers"]
    _add_unnamed(player, max(gift - proven, 0), wide(0))
    player["lasting"] += gift


@inner
def found_herd(state: Record, objects: int, ids: int) -> bool:
    """Whether old objects have joined a player, given the rises of their count and their ids.

    Whatever is made, a corpse too, has an id above all before it. An arrow has none, which leaves
    the sum short by a whole id or so.
    """
    newest = max(state["highest_id"], state["first_new_id"])
    shortfall = objects * newest - ids
    return state["clock_ms"] < _HERDING_MS and objects > 0 and 0 < shortfall < newest / 2


@inner
def count_objects(
    player: Record, seconds: float, objects: int, excess: int, deaths: int, rise: float
) -> tuple[int, int]:
    """How many of the expected objects are absent, and how many births are taken back."""
    flares = max(excess - CORPSE_EXCESS * player["corpses"], 0)
    lasting = objects - player["corpses"] - flares
    absent = _expected(player) - deaths - lasting
    overdue = unborn = 0
    if flares == 0 and player["corpses"] <= _CALM_CORPSES and not player["walled"]:
        # A birth that is merely late has come by the next snapshot, as one object too many.
        still_absent = player["overdue"] + min(absent, 0)
        unborn = min(still_absent, int(player["doubtful"] + 0.5), player["unnamed_count"])
        unborn = max(unborn, 0)
        player["workers"] = max(player["workers"] - unborn, 0.0)
        player["doubtful"] -= unborn
        player["unnamed_count"] -= unborn
        if absent <= player["new_workers"]:  # or else something other than births is afoot
            slaughtered = player["age"] == 0 and rise < _SLAUGHTER_RISE
            overdue = absent - slaughtered
    player["doubtful"] *= _DOUBT_MEMORY_S / (_DOUBT_MEMORY_S + seconds)
    player["lasting"], player["overdue"], player["walled"] = lasting, overdue, False
    player["new_workers"] = player["new_soldiers"] = 0
    player["most_units"] = max(objects - max(excess, 0) // CORPSE_EXCESS, 0)
    return absent, unborn


@inner
def add_workers(state: Record, player: Record, count: int) -> None:
    """Count new workers, whose ids are above all that have been seen so far."""
    player["new_workers"] += count
    _add_unnamed(player, count, state["highest_id"])


@inner
def _add_unnamed(player: Record, count: int, above_id: int) -> None:
    player["workers"] += count
    for _ in range(min(count, MAX_UNNAMED - player["unnamed_count"])):
        player["unnamed"][player["unnamed_count"]] = above_id
        player["unnamed_count"] += 1


@inner
def name_worker(player: Record, subject: int) -> None:
    """Match a worker's id with the latest birth that can have had it, or count a missed one."""
    unnamed, count = player["unnamed"], player["unnamed_count"]
    if count == 0 or unnamed[0] >= subject + _ID_SLACK:
        units = player["workers"] + player["army"] + 1
        if units <= player["population_limit"]:  # or else a death was missed as well
            player["workers"] += 1
            player["room"] = max(player["room"], ceil(units))
        return
    match = count - 1
    while match > 0 and unnamed[match] >= subject:
        match -= 1
    for index in range(match, count - 1):
        unnamed[index] = unnamed[index + 1]
    player["unnamed_count"] -= 1


@inner
def _expected(player: Record) -> int:
    return player["lasting"] + player["new_workers"] + player["new_soldiers"] + player["placed"]
