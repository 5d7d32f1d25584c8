"""Gauges and milestones, from the statistics that the game stores every ten seconds."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from sc2reader.events import PlayerStatsEvent, UnitInitEvent, UpgradeCompleteEvent

from ..events import Gauge, Kind
from ..rows import Row
from .abilities import TOWN_HALLS
from .roster import Roster, game_ms

# Values are minerals plus gas.
GAUGES = (
    Gauge("workers", "economy", 1, 10),
    Gauge("income", "economy", 1, 500),
    Gauge("mined", "economy", 1, 3000, cumulative=True),
    Gauge("mean_unspent", "economy", -1, 500, cumulative=True),
    Gauge("economy_value", "economy", 1, 1000),
    Gauge("in_production", "economy", 1, 800),
    Gauge("economy_lost", "economy", -1, 500),
    Gauge("army_value", "army", 1, 1000),
    Gauge("army_lost", "army", -1, 1000),
    Gauge("supply", "army", 1, 20),
    Gauge("technology_value", "technology", 1, 1000),
    Gauge("upgrades", "technology", 1, 3, cumulative=True),
)
MILESTONES = ("Second base", "Third base")

_READINGS_PER_MINUTE = 6
_COSMETIC = ("Spray", "Reward", "GameHeart")  # stored as upgrades


class _Ledger:
    """One player's running totals."""

    def __init__(self) -> None:
        self.readings = self.mined = self.unspent = self.upgrades = 0

    def read(self, stats: Any) -> tuple[float, ...]:
        """Take in the next statistics, and return the gauges in the order of ``GAUGES``."""
        income = stats.minerals_collection_rate + stats.vespene_collection_rate
        self.readings += 1
        self.mined += income
        self.unspent += stats.minerals_current + stats.vespene_current
        return (
            stats.workers_active_count,
            income,
            self.mined / _READINGS_PER_MINUTE,
            self.unspent / self.readings,
            stats.minerals_used_current_economy + stats.vespene_used_current_economy,
            stats.resources_used_in_progress,
            stats.minerals_lost_economy + stats.vespene_lost_economy,
            stats.minerals_used_active_forces + stats.vespene_used_active_forces,
            stats.minerals_lost_army + stats.vespene_lost_army,
            stats.food_used,
            stats.minerals_used_current_technology + stats.vespene_used_current_technology,
            self.upgrades,
        )


def snapshots(events: list[Any], roster: Roster) -> Iterator[Row]:
    """A snapshot at each loop at which every player reports. One who leaves reports alone."""
    ledgers = {number: _Ledger() for number in roster.players}
    loop, reports = -1, {}
    for event in events:
        kind = type(event)
        if kind not in (PlayerStatsEvent, UpgradeCompleteEvent):
            continue
        if not (number := roster.by_owner.get(event.pid)):
            continue
        if kind is UpgradeCompleteEvent:
            earned = event.frame > 0 and not event.upgrade_type_name.startswith(_COSMETIC)
            ledgers[number].upgrades += earned
            continue
        if event.frame != loop:
            loop, reports = event.frame, {}
        reports[number] = event
        if len(reports) == len(ledgers):
            now = game_ms(loop)
            for player, stats in reports.items():
                for item, value in enumerate(ledgers[player].read(stats)):
                    yield Row(now, Kind.GAUGE, player=player, item=item, value=value)
            yield Row(now, Kind.SNAPSHOT)
            reports = {}


def milestones(events: list[Any], roster: Roster) -> Iterator[Row]:
    started = Counter[int]()
    for event in events:
        if type(event) is UnitInitEvent and event.unit_type_name in TOWN_HALLS:
            number = roster.by_owner.get(event.upkeep_pid)
            if number and started[number] < len(MILESTONES):
                yield Row(game_ms(event.frame), Kind.MILESTONE, player=number, item=started[number])
                started[number] += 1
