"""The story's figures on all the real games, or random swings for somebody to judge.

``python bench/story.py`` prints the figures. ``python bench/story.py --judge 100 --seed 1`` prints
that many swings, each with the standings and the plain events of its span.
"""

import argparse
import random
import re
import time
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from pathlib import Path
from statistics import median

import numpy as np
from common import DATA, Row, limit_row, print_rows, recording

from initiative import Match
from initiative.engine.match.changes import MOVED
from initiative.engine.match.swings import CLEAR_LEAD, LONGEST_MS, STEP_MS
from initiative.engine.match.timeline import Timeline
from initiative.engine.messages import Marker
from initiative.engine.recordings.one import score
from initiative.engine.text import CAUSES, clock, fill

_GAMES = {
    "AoE2 duels": "aoe2/*duels/*.zip",
    "AoE2 teams": "aoe2/teams/*.zip",
    "SC2": "sc2/*/*.SC2Replay",
}
_SOON_MS = 180_000
_NAMES = {"s0": "A", "s1": "B"} | {f"p{number}": f"P{number}" for number in range(1, 9)}
_LEVELS = re.compile(r"(workers|villagers|army units|army supply) \((?:about )?(\d+) to (\d+)")
_FIGURES = {
    "workers": "workers",
    "villagers": "workers",
    "army units": "army",
    "army supply": "army_supply",
}


def swings_of(timeline: Timeline) -> list[Marker]:
    return [marker for marker in timeline.markers() if marker.kind == "swing"]


def lead_changes(timeline: Timeline, lead: float = 0.15) -> Iterator[tuple[int, int, int]]:
    """Each move from 65% to 35%: who took the lead, when the old one ended and the new began."""
    position, times = timeline.position, timeline.game_ms
    clear = np.flatnonzero(abs(position - 0.5) >= lead)
    sides = position[clear] < 0.5
    for at in np.flatnonzero(np.diff(sides)):
        yield int(sides[at + 1]), int(times[clear[at]]), int(times[clear[at + 1]])


def total(match: Match, game_ms: int, figure: str, side: int) -> int:
    standing, info = match.timeline.standing(game_ms), match.info
    assert standing and info
    team = {player.number for player in info.players if player.side == side}
    return sum(getattr(own, figure) for own in standing.players if own.number in team)


def count_swings(match: Match, counts: Counter[str]) -> None:
    timeline, swings = match.timeline, swings_of(match.timeline)
    for at, swing in enumerate(swings):
        since, peak = (
            timeline[timeline.count_until(t) - 1].why for t in (swing.since_ms, swing.peak_ms)
        )
        gains = {c: (getattr(peak, c) - getattr(since, c)) * (1 - 2 * swing.side) for c in CAUSES}
        soon = [one for one in swings[at + 1 :] if one.game_ms <= swing.game_ms + _SOON_MS]
        changes_lead = any(
            side == swing.side and swing.since_ms < new and swing.peak_ms > old
            for side, old, new in lead_changes(timeline, CLEAR_LEAD)
        )
        long = swing.peak_ms - swing.since_ms > LONGEST_MS + STEP_MS
        counts["swings"] += 1
        counts["opposed"] += any(one.side != swing.side for one in soon)
        counts["long"] += long
        counts["long, no change"] += long and not changes_lead
        counts["other cause"] += gains[swing.label] < max(gains.values())
        counts["still cause"] += gains[swing.label] < MOVED
        counts["no fact"] += "no event" in swing.text
        for late_ms in (0, 10_000):
            detail = timeline.caption(swing, swing.game_ms + late_ms)[1]
            for noun, *said in _LEVELS.findall(detail):
                sides = swing.side, 1 - swing.side
                shown = [total(match, swing.game_ms + late_ms, _FIGURES[noun], s) for s in sides]
                counts["quoted"] += 1
                counts["misquoted"] += shown != [int(number) for number in said]
    for side, old, new in lead_changes(timeline):
        counts["lead changes"] += 1
        counts["untold"] += not any(
            s.side == side and s.since_ms < new and s.peak_ms > old for s in swings
        )


def count_moments(match: Match, counts: Counter[str]) -> None:
    timeline, result = match.timeline, match.result
    moments = timeline.moments()
    fights = [moment for moment in moments if moment.kind in ("fight", "raid")]
    counts["moments"] += len(moments)
    counts["routine"] += sum(moment.kind in ("unit", "upgrade") for moment in moments)
    counts["second bases"] += sum(
        m.major and " a second " in m.text for m in moments if m.kind == "base"
    )
    counts["late openings"] += sum(m.kind == "opening" and m.game_ms > 900_000 for m in moments)
    for raid in (moment for moment in fights if moment.kind == "raid"):
        lost = re.search(r"\} lost (?:about )?(\d+)", raid.template)
        counts["quiet raids"] += bool(lost and int(lost[1]) >= 12 and not raid.major)
    battles = [moment for moment in fights if moment.kind == "fight"]
    joined = [after.since_ms <= before.game_ms for before, after in pairwise(battles)]
    longest = max((len(list(run)) for same, run in groupby(joined) if same), default=0)
    counts["in a row"] = max(counts["in a row"], longest + 1)
    for attack in (marker for marker in timeline.markers() if marker.kind == "escalation"):
        counts["late attacks"] += any(fight.game_ms < attack.game_ms for fight in fights)
    if result and result.winner is not None:
        assert match.info
        losers = {player.number for player in match.info.players if player.side != result.winner}
        last = [m for m in moments if m.until_ms > max(result.game_ms - _SOON_MS, 0)]
        lost = any(fight.player in losers for fight in last)
        counts["ended in a fight"] += lost
        counts["quiet endings"] += lost and not any(fight.major for fight in last)


def count_facts(timeline: Timeline, counts: Counter[str]) -> None:
    for prediction in map(timeline.prediction, timeline.thinned(60_000)):
        facts = timeline.facts(prediction.game_ms)
        for cause in CAUSES:
            if facts and abs(part := getattr(prediction.why, cause)) >= 0.05 and cause != "players":
                counts["causes"] += 1
                counts["unbacked"] += not facts.causes.get(cause, ("", ""))[part < 0]


def measure_games(name: str, paths: list[Path]) -> list[Row]:
    counts, swings, moments, captions, costs = Counter[str](), [], [], [], []
    for path in paths:
        match = Match()
        match.feed(recording(path))
        match.finish()
        started = time.thread_time()
        match.timeline.markers()
        costs.append(1000 * (time.thread_time() - started))
        count_swings(match, counts)
        count_moments(match, counts)
        count_facts(match.timeline, counts)
        swings.append(len(swings_of(match.timeline)))
        moments.append(len(match.timeline.moments()))
        captions.append(sum(moment.major for moment in match.timeline.moments()))

    def figure(work: str, value: object) -> Row:
        return {"work": f"  {work}", "ours": value, "met": True}

    def share(work: str, part: str, whole: str, limit: float) -> Row:
        percent = 100 * counts[part] / max(counts[whole], 1)
        return limit_row(f"  {work}, of {counts[whole]}", percent, limit, "%")

    def none(work: str, key: str) -> Row:
        return limit_row(f"  {work}", counts[key], 0, "")

    return [
        limit_row(f"{name}: swings in a game, median of {len(paths)}", median(swings), 3, ""),
        share("Swings followed by the opposite in 3 minutes", "opposed", "swings", 20),
        figure("Swings named after a lesser cause", counts["other cause"]),
        share("Swings named after a cause that hardly moved", "still cause", "swings", 10),
        none("Swings with no fact", "no fact"),
        figure("Swings longer than 4 minutes", counts["long"]),
        none("Those that are no change of lead", "long, no change"),
        share("Changes of lead that are not told", "untold", "lead changes", 0),
        share("Captions' figures that differ from the standing", "misquoted", "quoted", 0),
        share("Causes of 5 points or more with no fact", "unbacked", "causes", 10),
        figure("Moments in a game, median", median(moments)),
        figure("Major ones", median(captions)),
        share("Moments that are first units or upgrades", "routine", "moments", 33),
        figure("Captions for a second base", counts["second bases"]),
        none("Raids of 12 workers or more with no caption", "quiet raids"),
        figure("The most fights in a row with no lull", counts["in a row"]),
        none("First attacks after a fight", "late attacks"),
        none("Openings after 15:00", "late openings"),
        share("Endings in a lost fight with no caption", "quiet endings", "ended in a fight", 0),
        figure("Processor time for a game's story, median", f"{median(costs):.2f} ms"),
    ]


def games(every: int = 1) -> dict[str, list[Path]]:
    return {name: sorted(DATA.glob(pattern))[::every] for name, pattern in _GAMES.items()}


def measure(every: int = 1) -> list[Row]:
    return [row for name, paths in games(every).items() for row in measure_games(name, paths)]


def evidence(match: Match, swing: Marker) -> Iterator[str]:
    """A swing's caption, and what happened around it. The players' names are left out."""
    timeline, info = match.timeline, match.info
    assert info
    scale, first_ms = info.clock_scale, max(swing.since_ms - 60_000, 0)
    yield "Sides: " + ", ".join(
        f"{'AB'[p.side or 0]} = P{p.number} ({p.faction})" for p in info.players
    )
    yield f"Caption at {clock(swing.game_ms, scale)}, main cause {CAUSES[swing.label]}:"
    yield f'  "{fill(timeline.caption(swing, swing.game_ms)[0], _NAMES)}"'
    yield f"It peaked at {clock(swing.peak_ms, scale)}. Figures are A/B; losses are running totals."
    between = range(
        swing.since_ms, swing.game_ms - 20_000, max(45_000, (swing.game_ms - swing.since_ms) // 6)
    )
    times = [first_ms, *between, swing.game_ms]
    for before_ms, game_ms in pairwise([first_ms - 60_000, *times]):
        chance = timeline[max(timeline.count_until(game_ms) - 1, 0)].position[0]
        figures = _standing(match, game_ms) + _commands(timeline, before_ms, game_ms)
        yield f"  {clock(game_ms, scale):>7} A {chance:.0%}  {figures}"
    for player in info.players:
        steps = [
            s for s in timeline.build_order(player.number, swing.game_ms) if s.game_ms >= first_ms
        ]
        units, others = Counter[str](), Counter[str]()
        deeds = []
        for step in steps:
            if step.kind == "unit":
                units[step.name] += step.amount
            elif step.kind == "building" and not step.forward:
                others[step.name] += 1
            else:
                what = {"building": "forward ", "milestone": "reached "}.get(step.kind, "")
                deeds.append(f"{clock(step.game_ms, scale)} {what}{step.name}")
        deeds += [
            f"{clock(m.game_ms, scale)} left the game"
            for m in timeline.moments(swing.game_ms)
            if m.kind == "resignation" and m.player == player.number
        ]
        made = ", ".join(f"{count} {name}" for name, count in (units + others).most_common())
        reached = timeline.milestones(player.number, first_ms)
        had = "".join(
            f"[{name} since {clock(at, scale)}] " for name, at in list(reached.items())[-1:]
        )
        yield f"  P{player.number} {had}from {clock(first_ms, scale)}: {made}. {'; '.join(deeds)}"


def _standing(match: Match, game_ms: int) -> str:
    timeline, info, cells = match.timeline, match.info, []
    assert info
    for figure in (
        "workers",
        "army",
        "army_supply",
        "army_value",
        "losses",
        "workers_lost",
        "lost_value",
        "gathered",
        "bank",
    ):
        values = [(p.side, timeline.figure(figure, p.number, game_ms)) for p in info.players]
        if all(value is not None for _, value in values):
            sums = (
                sum(round(value or 0) for own, value in values if own == side) for side in range(2)
            )
            cells.append(f"{figure.replace('_', ' ')} {'/'.join(map(str, sums))}, ")
    return "".join(cells)


def _commands(timeline: Timeline, since_ms: int, until_ms: int) -> str:
    records = timeline.records[timeline.count_until(since_ms) : timeline.count_until(until_ms)]
    sides = [records[(records["side"] == side) & ~np.isnan(records["x"])] for side in range(2)]
    forward = "/".join(f"{own['forward'].sum() / max(len(own), 1):.0%}" for own in sides)
    attacks = "/".join(str(own["hostile"].sum()) for own in sides)
    return f"orders in the enemy's half {forward}, attack orders {attacks}"


def print_sample(paths: dict[str, list[Path]], count: int, seed: int) -> None:
    """Half are from each game. A match's swings are all equally likely."""
    chance, number = random.Random(seed), 0
    aoe2 = paths["AoE2 duels"] + paths["AoE2 teams"]
    for group, share in ((aoe2, count - count // 2), (paths["SC2"], count // 2)):
        some = chance.sample(group, min(len(group), 2 * share + 10))
        swings = [(path, swing) for path in some for swing in swings_of(score(path).timeline)]
        for path, swing in chance.sample(swings, min(share, len(swings))):
            number += 1
            print(f"\n#{number} {path.relative_to(DATA)}", *evidence(score(path), swing), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--judge", type=int, metavar="N", help="print N random swings")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="use every Nth game")
    options = parser.parse_args()
    if options.judge:
        print_sample(games(options.every), options.judge, options.seed)
    else:
        print_rows(measure(options.every))
