"""The Definitive Edition's checksum block, read as game state.

Every 500 ticks the game writes eleven sums for each of eight lobby slots, to detect a desync.
Their meanings are those reported by SpiRaL-network/aoe2kit. Only the bank is a quantity that a
player would know. The other gauges are estimates: accounts.py finds deaths and payments in the
sums, production.py follows the queues, census.py checks the births, and roster.py decides who died.

No gauge is a raw sum. Those grow with the size of a civilisation's type ids, with the number of
parts in its buildings, and with the arrows and flares of a fight.
"""

from functools import partial
from math import floor

from ...kernel import inner, wide
from ..events import (
    MAX_PLAYERS,
    UNKNOWN,
    Capability,
    Category,
    Gauge,
    Kind,
    MatchInfo,
    Record,
    Records,
)
from .accounts import count_deaths, settle
from .catalogue import IDS
from .census import are_newborn, count_newcomers, count_objects, found_herd, take_gift
from .production import give_back_time
from .roster import share_deaths
from .state import CORPSE_EXCESS, CORPSE_SECONDS, NEVER, emit
from .words import i32

_SLOT_BYTES = 44
_BANK = 4  # unspent resources
_TYPES = 8  # type ids
_STATES = 12  # 0 for a foundation, 2 for a living object, 3 for a flare and 5 for a corpse
_TIMERS = 16  # carried resources, and the decay timers of corpses
_OBJECTS = 24
_PLAYER = 32
_IDS = 40

_MOST_DEBT = 100_000  # some maps start a player below zero
_LEAST_GIFT, _MOST_GIFT = 4, 30  # a civilisation's own extras, such as bushes, are fewer
_LOSS_MEMORY_S = 200
_USUAL_SPARE_ROOM = 17  # the median in real duels
_HOLDINGS_PER_UNIT, _USUAL_UNIT_COST = 800, 75
_SURE_LOSSES = 120  # each death adds doubt about who died; past so many, only the lead is shown

_estimate = partial(Gauge, cumulative=True, trend=False, accuracy="estimate")
_spare = partial(_estimate, spare=True, cumulative=False)

GAUGES = (
    # Stored models name these seven, and expect this scale.
    Gauge("bank", "economy", 1, 1000, trend=False, shows="bank"),
    _spare("holdings", "economy", 1, 10_000, trend=True),  # units, scaled
    _estimate("income", "economy", 1, 5),  # resources a second
    _spare("living", "economy", 1, 40),  # units and buildings, less walls
    _estimate("units", "economy", 1, 40, trend=True, spare=True, shows="supply"),
    _spare("corpses", "fights", -1, 30),  # 3 for each death in the last 300 s
    _estimate("losses", "fights", -1, 1500),  # 300 for each recent death, fading
    _estimate("workers", "economy", 1, 20, shows="workers", trend=True, lead_after=_SURE_LOSSES),
    _estimate("army", "army", 1, 10, shows="army", trend=True, lead_after=_SURE_LOSSES),
    _estimate("army_value", "army", 1, 1000, shows="army_value"),
    _estimate("dead", "fights", -1, 15, shows="losses"),
    _estimate("dead_workers", "fights", -1, 10, unarmed=True, shows="workers_lost"),
    _estimate("gathered", "economy", 1, 2000, shows="gathered"),
    _estimate("steady_income", "economy", 1, 5, shows="income"),
    _estimate("productivity", "economy", 1, 0.3),  # for each worker; it shows idle ones
    _estimate("worth", "economy", 1, 3000, spare=True),  # gathered, less the cost of the dead
    _estimate("age", "technology", 1, 2),  # from 0 to 3, with the part of the next that is done
    _estimate("ageing", "technology", 1, 1000),  # the price of an age that is under way
    _estimate("housing", "economy", 1, 50, shows="supply_cap"),
    _estimate("castles", "initiative", 1, 3),
    _estimate("idle", "economy", -1, 200, spare=True, shows="idle_seconds"),  # of the first centre
    _estimate("housed", "economy", -1, 200, scored=False, shows="housed_seconds"),
)


def gauges_of(info: MatchInfo) -> tuple[Gauge, ...]:
    return GAUGES if Capability.SNAPSHOTS in info.capabilities else ()


@inner
def read_snapshot(state: Record, data: bytes, at: int, events: Records) -> None:
    """Emit each player's gauges from the block at ``at``, while the blocks make sense."""
    state["snapshots"] += 1
    if not state["has_gauges"]:
        return
    if not _is_plausible(state, data, at):
        state["has_gauges"] = False
        emit(state, events, Kind.GAUGES_LOST.value, wide(0))
        return
    since_ms, now_ms = state["snapshot_ms"], state["clock_ms"]
    seconds = (now_ms - since_ms) / 1000
    gift = _find_gift(state, data, at) if since_ms == 0 else 0
    for slot in range(at, at + MAX_PLAYERS * _SLOT_BYTES, _SLOT_BYTES):
        number = i32(data, slot + _PLAYER)
        player = state["players"][number]
        if player["side"] == UNKNOWN:  # an empty slot, or an observer
            continue
        bank, timers = i32(data, slot + _BANK), i32(data, slot + _TIMERS)
        types, objects = i32(data, slot + _TYPES), i32(data, slot + _OBJECTS)
        excess = i32(data, slot + _STATES) - 2 * objects
        ids = i32(data, slot + _IDS)
        if state["snapshots"] == 1:
            take_gift(player, gift)
            player["objects"], player["ids"] = objects, ids
            player["timers"], player["types"] = timers, types
        if now_ms > since_ms:
            herd = found_herd(state, objects - player["objects"], ids - player["ids"])
            deaths, rise = count_deaths(player, since_ms, now_ms, types, excess, timers, herd)
            absent, unborn = count_objects(player, seconds, objects, excess, deaths, rise)
            if unborn > 0:
                give_back_time(state, player, unborn)
            settle(state, player, bank - player["bank"], rise, absent)
            share_deaths(state, player, deaths)
            player["workers"] = min(player["workers"], player["most_units"])
            player["recent_deaths"] *= _LOSS_MEMORY_S / (_LOSS_MEMORY_S + seconds)
            player["recent_deaths"] += deaths
        player["bank"], player["types"] = bank, types
        player["excess"], player["timers"] = excess, timers
        player["objects"], player["ids"] = objects, ids
        _emit_gauges(state, events, number)
    state["snapshot_ms"] = now_ms
    emit(state, events, Kind.SNAPSHOT.value, wide(0))


@inner
def _find_gift(state: Record, data: bytes, at: int) -> int:
    """How many villagers a map's script gave every player just after the header.

    Tournament maps start with nine so.
    """
    gift, newborn = _MOST_GIFT + 1, False
    for slot in range(at, at + MAX_PLAYERS * _SLOT_BYTES, _SLOT_BYTES):
        player = state["players"][i32(data, slot + _PLAYER)]
        if player["senders"]:
            objects = i32(data, slot + _OBJECTS)
            gift = min(gift, count_newcomers(player, objects, i32(data, slot + _TIMERS)))
            newborn |= are_newborn(state, player, objects, i32(data, slot + _IDS))
    return gift if newborn and _LEAST_GIFT <= gift <= _MOST_GIFT else 0


@inner
def _emit_gauges(state: Record, events: Records, number: int) -> None:
    player, now_ms = state["players"][number], state["clock_ms"]
    progress, ageing = 1.0 * (player["age_ms"] != NEVER), 0.0
    for index in range(player["job_count"]):
        job = player["jobs"][index]
        entry = state["catalogue"][job["table"], job["item"]]
        if entry["category"] == Category.AGE:
            ageing = float(entry["cost"])
            progress = max(1 - (job["due_ms"] - now_ms) / job["work_ms"], progress)
    housing = min(player["room"], player["population_limit"])
    # Villagers who fight pass for soldiers, and must not make an army that could not exist.
    room = max(min(housing, player["most_units"]) - floor(player["workers"] + 0.5), 0.0)
    army = min(player["army"], room, player["first_army"] + player["recruits"])
    units = player["workers"] + army
    if player["houseless"]:  # room that cost nothing says nothing of the economy
        housing = min(housing, units + _USUAL_SPARE_ROOM)
    living = units + player["buildings"]
    readings = (
        float(max(player["bank"], 0)),
        _HOLDINGS_PER_UNIT * units,
        player["income"],
        living,
        units,
        float(CORPSE_EXCESS * player["corpses"]),
        CORPSE_SECONDS * player["recent_deaths"],
        player["workers"],
        army,
        army * player["soldier_cost"],
        player["dead"] + player["sunk"],
        player["dead_workers"],
        player["gathered"],
        player["steady_income"],
        player["steady_income"] / (player["workers"] + 3),
        player["gathered"] - _USUAL_UNIT_COST * (player["dead"] + player["sunk"]),
        player["age"] + progress,
        ageing,
        housing,
        player["castles"],
        (player["idle_ms"] + max(now_ms - player["idle_since_ms"], 0)) / 1000,
        player["housed_ms"] / 1000,
    )
    for gauge in range(len(readings)):
        event = emit(state, events, Kind.GAUGE.value, number)
        event["item"], event["value"] = gauge, readings[gauge]


@inner
def _is_plausible(state: Record, data: bytes, at: int) -> bool:
    """Whether the block names the match's players, with sums that fit their object counts."""
    named = 0
    for slot in range(at, at + MAX_PLAYERS * _SLOT_BYTES, _SLOT_BYTES):
        player, objects = i32(data, slot + _PLAYER), i32(data, slot + _OBJECTS)
        if player == 0:
            continue
        if not (
            0 < player <= MAX_PLAYERS
            and 0 <= objects <= i32(data, slot + _TYPES) <= IDS * objects
            and 0 <= i32(data, slot + _STATES) <= 8 * objects
            and i32(data, slot + _BANK) > -_MOST_DEBT
        ):
            return False
        named |= 1 << player
    for player in range(1, MAX_PLAYERS + 1):
        if state["players"][player]["senders"] and not named >> player & 1:
            return False
    return True
