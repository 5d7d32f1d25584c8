"""What came of the play: units and buildings, the gauges, and each player's new bases.

The game stores every birth, change and death, and each player's statistics every ten game seconds.
Resources and workers come from the statistics. The army and the losses are counted here.
"""

from dataclasses import dataclass
from math import dist, nan

import numpy as np

from ..events import MAX_PLAYERS, Category, Gauge, Kind, Records
from ..rows import Row, batch_of, blank_events
from .roster import Roster
from .streams import BORN, CAPTURED, DIED, FINISHED, MORPHED, STARTED, STATS, UPGRADED
from .units import (
    BUILDING_MORPH_SECONDS,
    BUILDINGS,
    COSMETIC,
    MORPHS,
    TOWN_HALLS,
    UNITS,
    title,
    worth,
)

# Values are minerals plus gas.
GAUGES = (
    Gauge("workers", "economy", 1, 10, shows="workers"),
    Gauge("income", "economy", 1, 500, shows="income"),
    Gauge("mined", "economy", 1, 3000, cumulative=True, shows="gathered"),
    Gauge("mean_unspent", "economy", -1, 500, cumulative=True),
    Gauge("economy_value", "economy", 1, 1000),
    Gauge("in_production", "economy", 1, 800),
    Gauge("economy_lost", "fights", -1, 500, unarmed=True),
    Gauge("army_value", "army", 1, 1000, shows="army_value"),
    Gauge("army_lost", "fights", -1, 1000),
    Gauge("supply", "army", 1, 20, shows="supply"),
    Gauge("technology_value", "technology", 1, 1000),
    Gauge("upgrades", "technology", 1, 3, cumulative=True),
    Gauge("unspent", "economy", 0, 500, trend=False, shows="bank"),
    Gauge("army_units", "army", 1, 10, shows="army"),
    Gauge("units_lost", "fights", -1, 15, cumulative=True, shows="losses"),
    Gauge("workers_lost", "fights", -1, 5, cumulative=True, shows="workers_lost", unarmed=True),
    # Unlike the values lost, those killed leave out morphs and cancellations.
    Gauge("army_killed", "fights", 1, 1000),
    Gauge("economy_killed", "fights", 1, 500, unarmed=True),
    Gauge("technology_killed", "fights", 1, 500, unarmed=True),
    Gauge("army_gas", "army", 1, 400),
    # 1 for the player's own race, since the races' economies do not compare one for one.
    *(Gauge(race.lower(), "economy", 0, 1, trend=False) for race in TOWN_HALLS.values()),
    Gauge("army_supply", "army", 1, 10, scored=False, shows="army_supply"),
    Gauge("lost_value", "fights", -1, 1000, cumulative=True, scored=False, shows="lost_value"),
    Gauge("supply_cap", "economy", 1, 20, scored=False, shows="supply_cap"),
)
MILESTONES = ("Second base", "Third base")

# The places in a player's statistics of the figures that add up to a gauge.
_STATISTICS = {
    "unspent": (0, 1),
    "income": (2, 3),
    "workers": (4,),
    "in_production": (5, 6, 7, 8, 9, 10),
    "economy_value": (12, 15),
    "technology_value": (13, 16),
    "army_lost": (17, 20),
    "economy_lost": (18, 21),
    "army_killed": (23, 26),
    "economy_killed": (24, 27),
    "technology_killed": (25, 28),
    "supply": (29,),
    "supply_cap": (30,),
    "army_gas": (32,),
    "army_value": (31, 32),
}
_STATISTICS_USED, _SUPPLY_UNIT, _READINGS_PER_MINUTE = 33, 4096, 6
_MOST_SUPPLY = 200  # the statistics count the depots beyond it too
_COUNTED = ("upgrades", "army_units", "army_supply", "units_lost", "workers_lost", "lost_value")
_SAME_BASE = 14  # a hatchery or nexus this near another of the player's is only for production


@dataclass(slots=True)
class _Thing:
    """A unit, a building or an upgrade."""

    name: str
    player: int
    at: tuple[float, float] = (nan, nan)
    ready: bool = False


class Census:
    """Reads the tracker events. Items are places in ``names``."""

    def __init__(self, roster: Roster) -> None:
        self.names: dict[str, int] = {}
        self._roster = roster
        self._now = 0
        self._things: dict[tuple[int, int], _Thing] = {}
        self._outcomes: list[Row] = []
        self._counts = [dict.fromkeys(_COUNTED, 0.0) for _ in range(MAX_PLAYERS + 1)]
        self._halls: list[list[_Thing]] = [[] for _ in self._counts]
        self._most_bases = [1] * len(self._counts)
        self._counted: list[tuple[float, ...]] = []  # the counts at each statistics event
        self._read()

    def outcomes(self) -> Records:
        return batch_of(self._outcomes).events

    def snapshots(self) -> Records:
        """A snapshot at each loop at which every player reports. One who leaves reports alone."""
        roster, players = self._roster, list(self._roster.seats)
        stats = roster.tracked.rows(1 + _STATISTICS_USED, STATS)
        reports: dict[int, dict[int, int]] = {}  # by loop and player, the row of ``stats``
        for row, (loop, _, owner) in enumerate(stats[:, :3].tolist()):
            if owner in roster.by_owner and loop >= roster.first_loop:
                reports.setdefault(loop, {})[roster.by_owner[owner]] = row
        whole = [[at[n] for n in players] for at in reports.values() if len(at) == len(players)]
        if not whole:
            return blank_events(0)
        rows = np.array(whole)  # by snapshot and player
        figures, counted = np.maximum(stats[rows, 3:], 0), np.array(self._counted)[rows]
        gauges = {name: figures[..., places].sum(-1) for name, places in _STATISTICS.items()}
        gauges |= {name: counted[..., place] for place, name in enumerate(_COUNTED)}
        gauges["supply"] = gauges["supply"] / _SUPPLY_UNIT
        gauges["supply_cap"] = np.minimum(gauges["supply_cap"] / _SUPPLY_UNIT, _MOST_SUPPLY)
        gauges["mined"] = gauges["income"].cumsum(0) / _READINGS_PER_MINUTE
        gauges["mean_unspent"] = gauges["unspent"].cumsum(0) / np.arange(1, len(rows) + 1)[:, None]
        races = np.broadcast_to([roster.race(number) for number in players], rows.shape)
        gauges |= {race.lower(): races == race for race in TOWN_HALLS.values()}

        events = blank_events(len(rows) * (len(players) * len(GAUGES) + 1)).reshape(len(rows), -1)
        events["game_ms"] = roster.game_ms(stats[rows[:, :1], 0])
        events["kind"][:, -1], readings = Kind.SNAPSHOT, events[:, :-1]
        readings["kind"] = Kind.GAUGE
        readings["player"] = np.repeat(players, len(GAUGES))
        readings["item"] = np.tile(np.arange(len(GAUGES)), len(players))
        readings["value"] = np.stack([gauges[g.name] for g in GAUGES], -1).reshape(len(rows), -1)
        return events.ravel()

    def _read(self) -> None:
        roster, things = self._roster, self._things
        tracked, owners = roster.tracked, roster.by_owner
        rows = tracked.rows(10, STATS, BORN, DIED, CAPTURED, MORPHED, UPGRADED, STARTED, FINISHED)
        # Most events start with the two halves of an id. The third field is a name, or a killer.
        for now, (_, kind, index, reuse, third, fourth, owner, x, y, _, _, creator) in zip(
            roster.game_ms(rows[:, 0]).tolist(), rows.tolist(), strict=True
        ):
            self._now = now
            if kind in (BORN, STARTED):
                name = tracked.name(third)
                if owner not in owners or not (name in UNITS or name in BUILDINGS):
                    continue
                if not tracked.name(creator).startswith("Hallucination"):
                    thing = things[index, reuse] = _Thing(name, owners[owner], roster.place(x, y))
                    self._begin(thing, ready=kind == BORN)
            elif kind == STATS:
                self._counted.append(tuple(self._counts[owners.get(index, 0)].values()))
            elif kind == UPGRADED:
                self._upgrade(owners.get(index, 0), tracked.name(reuse))
            elif not (thing := things.get((index, reuse))):
                continue
            elif kind == FINISHED:
                self._finish(thing)
            elif kind == MORPHED:
                self._morph(thing, tracked.name(third))
            elif kind == CAPTURED:
                self._capture(thing, owners.get(fourth, 0))
            else:
                self._remove(things.pop((index, reuse)), killed=third >= 0)

    def _begin(self, thing: _Thing, ready: bool) -> None:
        """A building that is born ready was given, and not built."""
        if ready:
            self._finish(thing)
        elif thing.name in BUILDINGS:
            self._tell(thing)

    def _finish(self, thing: _Thing) -> None:
        if thing.ready:
            return
        thing.ready = True
        self._enlist(thing, 1)
        if thing.name in UNITS:
            self._tell(thing)
        elif thing.name in TOWN_HALLS:
            self._settle(thing)

    def _morph(self, thing: _Thing, name: str) -> None:
        """A change of mode, and the way back from one, leave the name as it is."""
        if name in MORPHS and name != thing.name:
            self._enlist(thing, -1)
            thing.name = name
            self._enlist(thing, 1)
            self._tell(thing, ago_ms=1000 * BUILDING_MORPH_SECONDS.get(name, 0))

    def _capture(self, thing: _Thing, player: int) -> None:
        self._enlist(thing, -1)
        thing.player = player
        self._enlist(thing, 1)

    def _remove(self, thing: _Thing, killed: bool) -> None:
        """A drone that becomes a building, or a templar that merges, dies with no killer."""
        self._enlist(thing, -1)
        thing.ready = False
        if killed and thing.name in UNITS:
            counts, (cost, _) = self._counts[thing.player], worth(thing.name)
            counts["units_lost"] += 1
            counts["workers_lost"] += UNITS[thing.name] is Category.WORKER
            counts["lost_value"] += cost

    def _enlist(self, thing: _Thing, change: int) -> None:
        if thing.ready and UNITS.get(thing.name) is Category.ARMY:
            counts, (_, supply) = self._counts[thing.player], worth(thing.name)
            counts["army_units"] += change
            counts["army_supply"] += change * supply

    def _settle(self, hall: _Thing) -> None:
        """A milestone when more bases stand finished than ever before."""
        standing = self._halls[hall.player] = [h for h in self._halls[hall.player] if h.ready]
        flies = hall.name == "CommandCenter"  # and so is often built at home
        if flies or all(dist(hall.at, other.at) > _SAME_BASE for other in standing):
            standing.append(hall)
        if self._most_bases[hall.player] < len(standing) <= len(MILESTONES) + 1:
            self._most_bases[hall.player] = len(standing)
            row = Row(self._now, Kind.MILESTONE, player=hall.player, item=len(standing) - 2)
            self._outcomes.append(row)

    def _upgrade(self, player: int, name: str) -> None:
        if player and self._now > 0 and not name.startswith(COSMETIC):
            self._counts[player]["upgrades"] += 1
            self._add(self._now, Kind.RESEARCHED, Category.TECHNOLOGY, _Thing(name, player))

    def _tell(self, thing: _Thing, ago_ms: int = 0) -> None:
        if thing.player and self._now > 0:
            kind, known = (Kind.TRAINED, UNITS) if thing.name in UNITS else (Kind.PLACED, BUILDINGS)
            self._add(max(self._now - ago_ms, 0), kind, known[thing.name], thing)

    def _add(self, game_ms: int, kind: Kind, category: Category, thing: _Thing) -> None:
        item, (x, y) = self.names.setdefault(title(thing.name), len(self.names)), thing.at
        row = Row(game_ms, kind, category, thing.player, x=x, y=y, item=item, amount=1)
        self._outcomes.append(row)
