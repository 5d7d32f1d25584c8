"""The main fact behind each cause at one time, for each side: "about 52 villagers to 40".

Each function yields what speaks for a side, the most telling first. All of it is in the standing,
the build orders or the commands, so a viewer can check it.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from math import isnan
from typing import NamedTuple

from ...adapters.events import Records
from ...kernel import kernel
from ..messages import Facts
from ..text import clock, counted
from .recruits import count_recruits
from .standing import Measure, Totals, totals_at
from .story import DeedKind, Story

RECENT_MS = 120_000
CLOSE_MS = 20_000  # a race closer than this is level
_NEW_AGE_MS = 300_000  # for how long an earlier age is the main fact
_CLEAR = 1.05  # the ratio from which a figure is a lead


class Play(NamedTuple):
    """One side's commands over some time."""

    orders: int
    forward: float  # the share of those with coordinates that were in the opponent's half
    attacks: int


def play_between(records: Records, since_ms: int, until_ms: int, side: int) -> tuple[Play, Play]:
    """The side's and its opponent's, from ``since_ms`` on and before ``until_ms``."""
    times = records["game_ms"].data
    some = records[bisect_left(times, since_ms) : bisect_left(times, until_ms)]
    return Play(*_play(some, side)), Play(*_play(some, 1 - side))


@kernel
def _play(records: Records, side: int) -> tuple[int, float, int]:
    orders = placed = forward = attacks = 0
    for at in range(len(records)):
        record, own = records[at], records[at]["side"] == side
        orders += own
        placed += own & (not isnan(record["x"]))
        forward += own & record["forward"]
        attacks += own & record["hostile"]
    return orders, forward / max(placed, 1), attacks


def race(
    times: dict[tuple[int, str], int], name: str, side: int, until_ms: int
) -> list[int | None]:
    """The side's time and then its opponent's, as far as they came before ``until_ms``."""
    both = times.get((side, name)), times.get((1 - side, name))
    return [time if time is not None and time < until_ms else None for time in both]


class View(NamedTuple):
    """The match at one time, seen from one side. In each pair, that side comes first."""

    story: Story
    side: int
    until_ms: int  # just after that time
    now: Totals
    plays: tuple[Play, Play]  # the recent ones


def facts_at(story: Story, records: Records, game_ms: int) -> Facts:
    first, second = play_between(records, game_ms - RECENT_MS, game_ms, 0)
    views = [
        View(story, side, game_ms + 1, totals_at(story.log, game_ms, side), plays)
        for side, plays in enumerate(((first, second), (second, first)))
    ]
    causes = {cause: (main_fact(views[0], cause), main_fact(views[1], cause)) for cause in _FINDERS}
    return Facts(game_ms, {cause: facts for cause, facts in causes.items() if any(facts)})


def main_fact(view: View, cause: str) -> str:
    return next(_FINDERS[cause](view), "")


def _economy(view: View) -> Iterator[str]:
    measures = view.story.measures
    yield from _more(view, measures.workers)
    ours, theirs = view.now.of(measures.gathered)
    if ours - theirs >= measures.gathered.floor and ours >= 1.02 * theirs > 0:
        yield f"{measures.gathered.hedge}{ours / theirs - 1:.0%} more gathered"
    yield from _more_deeds(view, "base", "expansion")
    yield from _more_deeds(view, "economy", "economy upgrade")
    ours, theirs = view.now.of(measures.workers)
    if ours > theirs and not view.now.is_rough(measures.workers):
        yield f"{measures.workers.amount(ours)} to {theirs:.0f}"
    ours, theirs = view.now.of(measures.bank)
    if (ours - theirs if measures.bank_is_good else theirs - ours) >= measures.bank.floor:
        yield f"{'' if measures.bank_is_good else 'only '}{ours:,.0f} unspent to {theirs:,.0f}"


def _army(view: View) -> Iterator[str]:
    measures = view.story.measures
    yield from _more(view, measures.army)
    ours, theirs = view.now.of(measures.army_value)
    if ours - theirs >= measures.army_value.floor and ours >= _CLEAR * theirs:
        counted = not measures.army_value.hedge
        yield f"army worth {ours:,.0f} to {theirs:,.0f}" if counted else "the costlier army"
    ours, theirs = view.now.of(measures.army)
    if ours > theirs and not view.now.is_rough(measures.army):
        yield f"{measures.army.amount(ours)} to {theirs:.0f}"
    if not ours + theirs >= 0 or ours <= theirs:
        ours, theirs = count_recruits(
            view.story, view.side, view.until_ms - RECENT_MS, view.until_ms
        )
        if ours >= theirs + 2:
            yield f"{ours} new army units to {theirs}"


def _fights(view: View) -> Iterator[str]:
    measures, now = view.story.measures, view.now
    before = totals_at(view.story.log, view.until_ms - RECENT_MS, view.side)
    for measure in (measures.losses, measures.workers_lost):
        paid, lost = now.of(measure)
        if lost - paid >= measure.floor / 2:
            if now.is_rough(measure):
                yield f"lost fewer {measure.noun}"
            yield f"lost {measure.amount(paid)} to {lost:,.0f}"
    measure = measures.losses
    paid, lost = now.since(before, measure)
    if lost - paid >= measure.floor:
        if now.is_rough(measure):
            yield f"lately lost fewer {measure.noun}"
        yield f"lately lost {measure.amount(paid)} to {lost:,.0f}"


def _technology(view: View) -> Iterator[str]:
    story, earlier = view.story, []
    for name in reversed(story.info.milestones if story.words.ages else ()):
        ours, theirs = race(story.first_reached, name, view.side, view.until_ms)
        clicked, answered = race(story.first_clicked, name, view.side, view.until_ms)
        if ours is not None and theirs is None:
            yield f"first to {name}"
        elif ours is not None and theirs is not None:
            if theirs - ours >= CLOSE_MS:
                earlier.append(f"{name} {clock(theirs - ours, story.info.clock_scale)} earlier")
            if theirs > view.until_ms - _NEW_AGE_MS:
                yield from earlier
        elif theirs is None and clicked is not None and (answered is None or clicked < answered):
            yield f"clicked up to {name} first"
    yield from _more_deeds(view, "upgrade", "upgrade")
    yield from earlier
    for kind in ("upgrade",) if story.words.ages else ("upgrade", "building"):
        ours, theirs = (story.deeds(s, kind, 0, view.until_ms) for s in (view.side, 1 - view.side))
        shared = {deed.name for deed in theirs}
        if only_ours := [deed for deed in ours if deed.name not in shared]:
            best = max(reversed(only_ours), key=lambda deed: deed.rank)
            yield best.name.removeprefix("the ")


def _map_control(view: View) -> Iterator[str]:
    ours, theirs = view.plays
    if ours.forward - theirs.forward >= 0.1:
        yield f"{ours.forward:.0%} of orders forward to {theirs.forward:.0%}"
    yield from _more_deeds(view, "forward", "forward building")
    if ours.attacks >= 1.25 * theirs.attacks + 3:
        yield f"{ours.attacks} attack orders to {theirs.attacks}"
    yield from _more_deeds(view, "landmark", "stronghold")
    if ours.forward - theirs.forward >= 0.02:
        yield f"{ours.forward:.0%} of orders forward to {theirs.forward:.0%}"
    if ours.orders >= _CLEAR * theirs.orders + 3:
        yield f"{ours.orders} recent orders to {theirs.orders}"


def _players(view: View) -> Iterator[str]:
    story, sides = view.story, (view.side, 1 - view.side)
    gone = [len(story.departures(side, 0, view.until_ms)) for side in sides]
    sizes = [sum(player.side == side for player in story.info.players) for side in sides]
    if gone[0] < gone[1] < sizes[1]:
        yield f"{counted(sizes[0] - gone[0], 'player')} to {sizes[1] - gone[1]}"


def _more(view: View, measure: Measure) -> Iterator[str]:
    ours, theirs = view.now.of(measure)
    if ours - theirs >= measure.floor:
        if view.now.is_rough(measure):
            yield f"more {measure.noun}"
        yield f"{measure.amount(ours)} to {theirs:,.0f}"


def _more_deeds(view: View, kind: DeedKind, noun: str) -> Iterator[str]:
    ours, theirs = (
        len(view.story.deeds(s, kind, 0, view.until_ms)) for s in (view.side, 1 - view.side)
    )
    if ours > theirs and view.story.whole:
        yield f"{counted(ours, noun)} to {theirs}"


_FINDERS: dict[str, Callable[[View], Iterator[str]]] = {
    "initiative": _map_control,
    "economy": _economy,
    "army": _army,
    "technology": _technology,
    "fights": _fights,
    "players": _players,
}
