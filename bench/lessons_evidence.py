"""The plain events behind a lesson, read without the code that draws lessons."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sc2reader.engine import GameEngine
from sc2reader.factories import SC2Factory

from initiative.adapters.events import Category, Kind
from initiative.adapters.games import decode_whole
from initiative.adapters.sc2.units import FACTS, UNITS, title
from initiative.engine.match.habits import Habit
from initiative.engine.match.lessons import Lesson
from initiative.engine.text import clock

AOE2_NOTE = """Age of Empires II records orders, not outcomes. An order can be cancelled, and
about a fifth of villager orders are never paid for. The bank is exact; counts marked ~ are
estimates. A town centre takes 25 s for a villager or Loom, 75 s for Wheelbarrow, 130 s for Feudal
Age and 160 s for Castle Age. It houses 5 units, as does a house. What winners do, and what is said
to be rough, cannot be checked from here."""
SC2_NOTE = """StarCraft II's events are sc2reader's tracker events, on the players' clock. A worker
takes 12 s, and statistics come every 7 s. Morphs, cancellations and free units are not losses,
and nor are hallucinations, which look like real units here."""

_LOOP_MS, _WORKER_MS, _MOST_LINES = 62.5, 17_000, 40
_WORKERS, _HALLS = ("SCV", "Probe", "Drone"), ("CommandCenter", "Nexus", "Hatchery")
_FIGHTS = ("raid", "bad_trade", "late_army_upgrade")


class Thing(NamedTuple):
    game_ms: int
    player: int
    name: str


class Tracked:
    """What sc2reader finds in a replay's tracker events. Units go by their names at birth."""

    def __init__(self, path: Path) -> None:
        replay = SC2Factory().load_replay(str(path), load_level=3, engine=GameEngine())
        self.stats: dict[int, list[tuple[int, Any]]] = defaultdict(list)
        self.made: list[Thing] = []
        self.killed: list[Thing] = []
        self.upgrades: list[Thing] = []
        self._changes: list[tuple[int, int, tuple[int, str] | None]] = []  # of each finished unit
        units: dict[int, tuple[int, str]] = {}
        for event in replay.tracker_events:
            ms = int(event.frame * _LOOP_MS)
            if event.name == "PlayerStatsEvent":
                self.stats[event.pid].append((ms, event))
            elif event.name in ("UnitBornEvent", "UnitInitEvent"):
                units[event.unit_id] = event.upkeep_pid, event.unit_type_name
            elif hasattr(event, "unit_id") and event.unit_id not in units:
                continue
            elif event.name == "UnitTypeChangeEvent" and event.unit_type_name in UNITS:
                units[event.unit_id] = units[event.unit_id][0], event.unit_type_name
            elif event.name == "UnitDiedEvent" and event.killing_player_id is not None:
                self.killed.append(Thing(ms, *units[event.unit_id]))
            elif event.name == "UpgradeCompleteEvent" and ms:
                self.upgrades.append(Thing(ms, event.pid, title(event.upgrade_type_name)))
            if event.name in ("UnitBornEvent", "UnitDoneEvent") and ms:
                self.made.append(Thing(ms, *units[event.unit_id]))
            if event.name in ("UnitBornEvent", "UnitDoneEvent", "UnitTypeChangeEvent"):
                self._changes.append((ms, event.unit_id, units[event.unit_id]))
            elif event.name == "UnitDiedEvent":
                self._changes.append((ms, event.unit_id, None))

    def army(self, player: int, game_ms: int) -> list[str]:
        latest = {unit: now for ms, unit, now in self._changes if ms <= game_ms}
        own = (now[1] for now in latest.values() if now and now[0] == player)
        return [name for name in own if UNITS.get(name) is Category.ARMY]

    def during(self, player: int, since_ms: int, until_ms: int) -> list[tuple[int, Any]]:
        return [(ms, one) for ms, one in self.stats[player] if since_ms <= ms <= until_ms]

    def dead(self, player: int, since_ms: int, until_ms: int) -> list[str]:
        own = (one for one in self.killed if one.player == player and one.name in UNITS)
        return [one.name for one in own if since_ms < one.game_ms <= until_ms]

    def births(self, player: int, names: Iterable[str]) -> list[int]:
        return [one.game_ms for one in self.made if one.player == player and one.name in names]

    def evidence(self, lesson: Lesson, player: int, scale: float) -> Iterator[str]:
        kind, since_ms, until_ms = lesson.kind, lesson.since_ms, lesson.until_ms
        stats = self.during(player, since_ms, until_ms)
        if kind == "supply_block":
            spelled = (
                f"{clock(ms, scale)} {s.food_used:g}/{s.food_made:g} ({_bank(s)})"
                for ms, s in stats
            )
            yield "supply (and bank): " + ", ".join(spelled)
        elif kind == "unspent":
            yield "unspent: " + ", ".join(f"{clock(ms, scale)} {_bank(s)}" for ms, s in stats)
        elif kind == "worker_gap":
            born = (ms for ms in self.births(player, _WORKERS) if ms <= until_ms + _WORKER_MS)
            yield "workers born: " + " ".join(clock(ms, scale) for ms in born)
        elif kind == "late_base":
            for number in self.stats:
                done = " ".join(clock(ms, scale) for ms in self.births(number, _HALLS))
                yield f"P{number} finished new town halls at: {done or 'never'}"
        elif kind == "late_army_upgrade":
            own = (one for one in self.upgrades if one.player == player)
            yield "upgrades: " + ", ".join(f"{clock(u.game_ms, scale)} {u.name}" for u in own)
            for ms in (since_ms, until_ms):
                made = (u.name for u in self.made if u.player == player and u.game_ms <= ms)
                yield f"made by {clock(ms, scale)}: {_tally(n for n in made if n in UNITS)}"
        if kind in _FIGHTS:
            for number in self.stats:
                workers = self.during(number, 0, since_ms)[-1][1].workers_active_count
                army, dead = self.army(number, since_ms), self.dead(number, since_ms, until_ms)
                yield (
                    f"P{number} began with {workers} workers, {_tally(army)}; "
                    f"and lost units worth {_worth(dead)}: {_tally(dead)}"
                )


def disagreement(habit: Habit, tracked: Tracked, player: int) -> str:
    """How a StarCraft II figure differs from the tracker's by more than 2%, if it does."""
    since_ms, until_ms, ours = habit.since_ms, habit.until_ms, habit.value * habit.scale
    stats = tracked.during(player, since_ms, until_ms)
    if habit.kind == "supply_block":
        theirs = sum(
            (until - since) / 1000
            for (since, a), (until, b) in pairwise(stats)
            if a.food_made == b.food_made and a.food_made - min(a.food_used, b.food_used) < 1
            if _bank(b) >= 400
        )
    elif habit.kind == "worker_gap":
        born = tracked.births(player, _WORKERS)
        ticks = range(since_ms, until_ms, 100)
        theirs = sum(not any(0 < ms - at <= _WORKER_MS for ms in born) for at in ticks) / 10
    elif habit.kind == "unspent":
        ours = int(re.sub(r"\D", "", habit.text.split()[2]))
        theirs = min(_bank(s) for _, s in stats)
    elif habit.kind == "raid":
        theirs = sum(name in _WORKERS for name in tracked.dead(player, since_ms, until_ms))
    elif habit.kind == "bad_trade":
        lost, paid = (_worth(tracked.dead(n, since_ms, until_ms)) for n in (player, 3 - player))
        theirs = lost - paid
    else:
        if not (habit.whole and " was " in habit.text):  # the game ended first
            times = [u.game_ms for u in tracked.upgrades if u[1:] == (player, habit.subject)]
            return "the tracker has it" if times and min(times) <= until_ms else ""
        times = [u.game_ms for u in tracked.upgrades if u[1:] == (player, habit.subject)]
        times = tracked.births(player, _HALLS) if habit.kind == "late_base" else times[:1]
        ours, theirs = until_ms, min(times, key=lambda ms: abs(ms - until_ms), default=0)
    return f"the tracker has {theirs:g}" if abs(ours - theirs) > max(0.02 * theirs, 0.9) else ""


def aoe2_evidence(content: bytes, lesson: Lesson, player: int) -> Iterator[str]:
    decoder, batch = decode_whole(content)
    info, events = decoder.info, batch.events[: batch.size]
    assert info
    kind, since_ms, until_ms = lesson.kind, lesson.since_ms, lesson.until_ms
    own = events[(events["player"] == player) & (events["game_ms"] <= until_ms + 5000)]

    def orders(wanted: Kind, *categories: Category) -> list[tuple[int, str, int]]:
        chosen = own[(own["kind"] == wanted) & np.isin(own["category"], categories)]
        rows = chosen[["game_ms", "item", "amount"]].tolist()
        return [(ms, decoder.name_of(wanted, item) or "?", amount) for ms, item, amount in rows]

    def timed(found: list[tuple[int, str, int]]) -> str:
        return ", ".join(f"{clock(ms)} {name}" for ms, name, _ in found)

    def readings(number: int, names: dict[str, str], first_ms: int, most: int) -> str:
        gauges = events[(events["kind"] == Kind.GAUGE) & (events["player"] == number)]
        gauges = gauges[(first_ms <= gauges["game_ms"]) & (gauges["game_ms"] <= until_ms)]
        cells = defaultdict(list)
        for ms, item, value in gauges[["game_ms", "item", "value"]].tolist():
            if label := names.get(info.gauges[item].shows or ""):
                cells[ms].append(f"{label}{value:.0f}")
        times = list(cells)
        picks = dict.fromkeys([*times[:: len(times) // most + 1], times[-1]])
        return f"P{number}: " + "; ".join(f"{clock(ms)} {' '.join(cells[ms])}" for ms in picks)

    for ms, number, item in events[events["kind"] == Kind.MILESTONE][
        ["game_ms", "player", "item"]
    ].tolist():
        yield f"{clock(ms)} P{number} reached {info.milestones[item]}"
    if kind == "idle":
        queued = orders(Kind.TRAIN, Category.WORKER)
        yield "villagers queued: " + " ".join(clock(ms) + f"x{n}" * (n > 1) for ms, _, n in queued)
        yield "cancels: " + " ".join(
            map(clock, own["game_ms"][own["kind"] == Kind.CANCEL].tolist())
        )
        yield "research: " + timed(
            orders(Kind.RESEARCH, Category.AGE, Category.ECONOMY, Category.TECHNOLOGY)
        )
        placed = orders(Kind.BUILD, Category.ECONOMY, Category.BASE)
        yield "placed: " + timed([one for one in placed if one[1] in ("House", "Town Center")])
        names = {"workers": "villagers~", "army": "army~", "workers_lost": "villagers_lost~"}
        yield readings(player, names, since_ms, 12)
    elif kind == "unspent":
        yield readings(player, {"bank": "bank "}, since_ms, _MOST_LINES)
    elif kind in _FIGHTS:
        names = {"workers": "villagers~", "army": "army~"}
        names |= {"losses": "all_lost~", "workers_lost": "villagers_lost~"}
        yield from (readings(p.number, names, since_ms, 4) for p in info.players)
    if kind.endswith("upgrade"):
        yield "research: " + timed(orders(Kind.RESEARCH, Category.ECONOMY, Category.TECHNOLOGY))
        for at in (since_ms, until_ms):
            queued = orders(Kind.TRAIN, Category.ARMY)
            made = (name for ms, name, n in queued if ms <= at for _ in range(n))
            yield f"queued by {clock(at)}: {_tally(made)}"
        yield readings(player, {"workers": "villagers~"}, since_ms, 3)


def _bank(stats: Any) -> int:
    return stats.minerals_current + stats.vespene_current


def _worth(names: Iterable[str]) -> int:
    known = (
        FACTS.get(name.lower()) or FACTS[title(name).replace(" ", "").lower()] for name in names
    )
    return sum(facts["minerals"] + facts["vespene"] for facts in known)


def _tally(names: Iterable[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in Counter(names).most_common()) or "nothing"
