"""Sets the decoder's state from a header: who plays, what they own, and their bonuses."""

from collections import defaultdict
from functools import cache
from statistics import fmean, mode
from typing import NamedTuple

import numpy as np

from ..events import UNKNOWN, Capability, Category, MatchInfo, Player, Record, Records
from .catalogue import ENTRY, IDS, UNITS, catalogue, items
from .header import Header
from .layouts import Generation, layouts, record_lengths
from .state import MAX_UNNAMED, NEVER, OBJECT_SLOTS, SHEEP_FOOD
from .world import Stock

# How long the first age that is due waits for its notice. Its coming or not settles the others.
_PATIENCE_MS = 2500

_PERSIAN_DARK_AGE_BONUS = 1_698_700_000  # the patch of October 2023 gave it back
_ENDLESS_ROOM = 1000  # a civilisation that needs no houses starts with 2,000
_USUAL_RATE = 0.33  # what a worker gathers in a second
_AT_CENTRE = (Category.WORKER, Category.AGE, Category.ECONOMY)


class _Bonuses(NamedTuple):
    """Those that change a town centre's timing, the number of villagers, or the housing."""

    hastens: tuple[Category, ...] = ()
    haste: tuple[float, ...] = (1, 1, 1, 1)  # by age
    gifts: tuple[Category, int] | None = None  # villagers for each technology of that category
    room: tuple[Category, int] | None = None  # more housing in buildings of that category
    team_room: tuple[Category, int] | None = None  # the same, for allies too
    population: int = 0  # above the lobby's limit


# As the tech tree states them in April 2026.
_BONUSES = {
    "Bengalis": _Bonuses(gifts=(Category.AGE, 2), population=20),
    "Chinese": _Bonuses(room=(Category.BASE, 10)),
    "Dravidians": _Bonuses(team_room=(Category.ECONOMY, 5)),
    "Goths": _Bonuses((Category.ECONOMY,), (25, 1, 1, 1), population=10),  # Loom is instant
    "Incas": _Bonuses(room=(Category.ECONOMY, 5)),
    "Malay": _Bonuses((Category.AGE,), (1.66,) * 4),
    "Persians": _Bonuses(_AT_CENTRE, (1.05, 1.1, 1.15, 1.2)),
    "Portuguese": _Bonuses((Category.ECONOMY, Category.TECHNOLOGY), (1.25,) * 4),
    "Slavs": _Bonuses(team_room=(Category.ARMY, 5)),
    "Tupi": _Bonuses(team_room=(Category.DEFENCE, 10)),
    "Vietnamese": _Bonuses((Category.ECONOMY,), (2,) * 4),
    "Wei": _Bonuses(gifts=(Category.ECONOMY, 1)),
}


def start(state: Record, header: Header) -> None:
    info, generation, objects = header.info, header.generation, header.objects
    _copy(layouts(generation), state["layouts"])
    state["lengths"] = record_lengths(generation)
    state["seat_at"], state["dropped_at"] = (1, 4) if generation is Generation.SIZED else (2, 3)
    _copy(catalogue(header.rules.rome), state["catalogue"])
    _copy(_average_units(header.rules.rome), state["average_units"])
    state["definitive"] = generation >= Generation.EARLY
    state["has_gauges"] = Capability.SNAPSHOTS in info.capabilities
    state["clock_ms"] = state["snapshot_ms"] = info.start_ms
    state["due_ms"] = NEVER
    state["patience_ms"] = _PATIENCE_MS * state["definitive"]
    state["objects"]["owner"][objects.ids % OBJECT_SLOTS] = objects.owners + 1
    state["first_new_id"] = objects.ids.max(initial=0) + 1
    players = state["players"]
    players["age_ms"] = players["earliest_ms"] = players["idle_since_ms"] = NEVER
    players["centre"] = players["side"] = UNKNOWN
    players["haste"] = 1
    for player in info.players:
        own = players[player.number]
        own["is_ai"] = not player.human
        own["side"] = 1 + player.number if player.side is None else player.side
        _start_stock(own, header.stocks[player.number], header.population_limit, info.start_ms)
        if not header.rules.rome:  # it has Persians too
            _start_bonuses(own, player, info)
        _start_census(own, objects.holdings[player.number])
        own["senders"] = header.slots.count(player.number)
        # Commands name the lobby slot from build 71094 on, and before it the player.
        for slot, number in enumerate(header.slots, 1):
            if number == player.number:
                state["numbers"][slot if generation is Generation.SIZED else number] = number


@cache
def _average_units(rome: bool) -> Records:
    """For each building, the mean of its usual kind of unit. An unknown one gets a soldier."""
    by_building = defaultdict(list)
    for item in items(rome).values():
        if item.table == UNITS:
            by_building[item.building].append(item.id)
    units, averages = catalogue(rome)[UNITS], np.zeros(IDS, ENTRY)
    averages[:] = _average(units[units["category"] == Category.ARMY])
    for building, ids in by_building.items():
        if building:
            averages[building] = _average(units[ids])
    return averages


def _average(units: Records) -> Records:
    usual = units[units["category"] == mode(units["category"].tolist())]
    average = usual[:1].copy()
    average["ship"] = mode(usual["ship"].tolist())
    for field in ("cost", "work_ms"):
        average[field] = round(fmean(usual[field].tolist()))
    return average[0]


def _copy(source: Records, target: Records) -> None:
    target.view(np.uint8)[:] = source.view(np.uint8)  # field by field, it takes ten times as long


def _start_stock(own: Record, stock: Stock, population_limit: int, start_ms: int) -> None:
    own["bank"], own["age"], own["room"] = stock.bank, stock.age, stock.room
    own["workers"], own["dead"] = stock.workers, stock.losses
    own["most_units"] = stock.workers + stock.army
    own["income"] = own["steady_income"] = _USUAL_RATE * stock.workers * (start_ms > 0)
    own["army"] = own["first_army"] = own["unseen"] = stock.army
    own["houseless"] = stock.room >= _ENDLESS_ROOM
    own["buildings"] = stock.room // 5 if stock.room < population_limit else 1
    own["population_limit"] = population_limit


def _start_census(own: Record, holdings: Record) -> None:
    count, ids, units, villagers = holdings.item()
    animals = units - villagers - own["army"]
    # A civilisation's extra villagers come a moment after the header, with new ids.
    late = min(max(int(own["workers"]) - villagers, 0), MAX_UNNAMED)
    own["objects"], own["ids"] = count, ids
    own["timers"], own["lasting"] = SHEEP_FOOD * max(animals, 0), count + late
    own["first_workers"], own["unnamed_count"] = own["workers"], late


def _start_bonuses(own: Record, player: Player, info: MatchInfo) -> None:
    players, played_at = info.players, info.played_at
    bonuses = _BONUSES.get(player.faction, _Bonuses())
    for category in bonuses.hastens:
        own["haste"][:, category] = bonuses.haste
    if player.faction == "Persians" and (played_at or 0) < _PERSIAN_DARK_AGE_BONUS:
        own["haste"][0] = 1
    if bonuses.gifts:
        own["gifts"][bonuses.gifts[0]] = bonuses.gifts[1]
    allies = (_BONUSES.get(ally.faction) for ally in players if ally.side == player.side)
    for room in (bonuses.room, *(ally.team_room for ally in allies if ally)):
        if room:
            own["extra_room"][room[0]] = room[1]
    own["population_limit"] += bonuses.population
