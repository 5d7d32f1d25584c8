"""Measures what a player could have done better: idle time, unspent resources, delays and losses.

A habit is only a figure, in which more is worse. Whether it is bad enough to be a lesson depends on
what winners do, and lessons.py decides that. All of it is read from the story after the event.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from math import inf
from statistics import median_low
from typing import Literal

import msgspec
import numpy as np
from msgspec.structs import replace

from ...adapters.coaching import Coaching, LessonKind, Upgrade
from ...adapters.events import Category, Kind, Player
from .performance import GIVING_UP_MS, Performance
from .standing import totals_at
from .timeline import Timeline

_LONGEST_WAIT_S = 600  # for an upgrade; a longer wait counts as this
_LATE_SHARE = 0.08  # of a milestone's time, the least margin
_CLEARLY_WORSE = 1.5  # times the opponent's losses in a fight
_WON = 0.9  # a chance above which hoarding costs nothing
_HOUSED_S = 15  # a wait for a house that is worth a word


class Habit(msgspec.Struct, frozen=True, kw_only=True, array_like=True):
    """``value`` is what is compared with winners. Times ``scale``, it is the figure in ``unit``."""

    kind: LessonKind
    subject: str = ""  # such as the age or the upgrade
    peers: str = ""  # the winners that it is compared with, such as "as Zerg"
    value: float
    scale: float = 1.0
    unit: Literal["seconds", "resources", "workers"] = "seconds"  # of game time
    whole: bool = True  # False if the match ended first, so that the figure is only a floor
    since_ms: int = 0
    until_ms: int = 0
    margin: float = inf  # by how much the figure must exceed the winners' to be clear
    price: float = 0.0  # in resources, of each unit of that excess
    text: str = ""


def habits_of(timeline: Timeline, coaching: Coaching, player: Player, end_ms: int) -> list[Habit]:
    play = Performance(timeline, coaching, player, end_ms)
    return [habit for kind in coaching.kinds for habit in _MEASURES[kind](play, kind)]


def _idle(play: Performance, kind: LessonKind) -> Iterator[Habit]:
    """Time for which the first base made nothing."""
    if not np.isfinite(idle := play.figure("idle_seconds")[play.growth]).any():
        return
    since_ms, until_ms = play.times[play.growth][[0, -1]].tolist()
    coaching = play.coaching
    has_grown = play.reached(coaching.grown_at) - until_ms < 30_000
    when = f"before {coaching.grown_at}" if has_grown else f"by {play.clock(until_ms)}"
    housed = np.nan_to_num(play.figure("housed_seconds")[play.growth])
    sure = play.figure("losses")[play.growth] <= coaching.housed_sure_losses
    sure_s = housed[sure].max(initial=0)
    seconds = idle[-1] - idle[0] - (housed[-1] - sure_s)
    text = f"The {coaching.base} stood idle for about {play.clock(1000 * seconds)} {when}"
    habit = _lost_time(play, kind, seconds, since_ms, until_ms, text)
    if sure_s >= _HOUSED_S:
        housing = (
            f"For at least {play.clock(1000 * sure_s)} of that, it waited for a {coaching.house}"
        )
        habit = replace(habit, text=f"{habit.text}. {housing}")
    yield habit


def _worker_gap(play: Performance, kind: LessonKind) -> Iterator[Habit]:
    """Time in which no worker was on its way, told from the workers that came out."""
    if (peers := play.peers("workers")) is None or not len(times := play.times[play.growth]):
        return
    since_ms, until_ms, born = 0, int(times[-1]), play.times_of(Kind.TRAINED, Category.WORKER)
    free_ms = np.append(since_ms, born).clip(max=until_ms)
    busy_ms = np.append(born - play.coaching.worker_ms, until_ms).clip(max=until_ms)
    seconds = float((busy_ms - free_ms).clip(0).sum()) / 1000
    text = (
        f"No worker was in production for {play.clock(1000 * seconds)} of the first "
        f"{play.clock(until_ms)}"
    )
    habit = _lost_time(play, kind, seconds, since_ms, until_ms, text)
    yield replace(habit, peers=peers)


def _lost_time(
    play: Performance, kind: LessonKind, seconds: float, since_ms: int, until_ms: int, text: str
) -> Habit:
    """Time in which workers could have been made, as a share of the span."""
    span_s, worker_s = max(until_ms - since_ms, 1) / 1000, play.coaching.worker_ms / 1000
    return Habit(
        kind=kind,
        value=float(seconds) / span_s,
        scale=span_s,
        since_ms=since_ms,
        until_ms=until_ms,
        margin=play.coaching.margins[kind] * worker_s,
        price=play.missing_worker((since_ms + until_ms) / 2) / worker_s,
        text=f"{text}, which is {play.in_workers(seconds)}",
    )


def _supply_block(play: Performance, kind: LessonKind) -> Iterator[Habit]:
    """The time between readings that show no free supply, while there was money to spend."""
    coaching = play.coaching
    early = play.times <= min(coaching.blocks_ms, play.end_ms - GIVING_UP_MS)
    times, cap = play.times[early], play.figure("supply_cap")[early]
    if not play.is_usual or np.isfinite(cap).sum() < 2:
        return
    full = (cap - play.figure("supply")[early] < 1) & (cap < coaching.full_supply)
    rich = play.figure("bank")[early] >= coaching.spendable
    blocked = np.flatnonzero(full[:-1] & full[1:] & (cap[:-1] == cap[1:]) & rich[1:])
    if not len(blocked):
        yield Habit(kind=kind, value=0)
        return
    lengths = np.diff(times)[blocked] / 1000
    seconds, income = float(lengths.sum()), play.income(float(times[blocked].mean()))
    worst = max(np.unique(cap[blocked]), key=lambda at: lengths[cap[blocked] == at].sum())
    yield Habit(
        kind=kind,
        value=seconds,
        since_ms=int(times[blocked[0]]),
        until_ms=int(times[blocked[-1] + 1]),
        margin=coaching.margins[kind],
        price=income / 2,
        text=f"Supply was blocked for about {play.clock(1000 * seconds)} with "
        f"{coaching.spendable} or more in the bank, the longest at {worst:.0f}, which held up "
        f"roughly {_round(income * seconds)} resources",
    )


def _unspent(play: Performance, kind: LessonKind) -> Iterator[Habit]:
    """The most that lay in the bank for a whole spell, for each worker, less what was saved up."""
    coaching, times, bank = play.coaching, play.times, play.figure("bank")
    if not (play.is_usual and np.isfinite(bank).any()):
        return
    saved = np.zeros(len(times))
    for name, saving in coaching.savings.items():
        for game_ms in play.deeds(name):
            span = (game_ms - saving.before_ms, game_ms + saving.after_ms)
            first, last = np.searchsorted(times, span, "right")
            saved[first:last] = saved[first:last].clip(saving.amount)
    free = np.nan_to_num(bank) - saved
    free[np.maximum.accumulate(play.figure("supply") >= coaching.full_supply)] = 0
    free[play.chances > _WON] = 0
    workers = np.fmax.accumulate(np.fmax(play.workers, coaching.fewest_workers))
    # The spell that begins at each reading, and the least that was free in it.
    lasts = np.searchsorted(times, times + coaching.spell_ms)
    if not (count := np.count_nonzero(lasts < len(times))):
        return
    edges = np.column_stack([np.arange(count), lasts[:count] + 1]).ravel()
    held = np.minimum.reduceat(np.append(free, 0), edges)[::2]
    first = int((held - coaching.usual_bank * workers[lasts[:count]]).argmax())
    last, scale, amount = int(lasts[first]), float(workers[lasts[first]]), float(held[first])
    while last + 1 < len(times) and free[last + 1] >= amount:
        last += 1
    spell = bank[first : last + 1]
    text = (
        f"At least {spell.min():,.0f} resources lay unspent for "
        f"{play.clock(times[last] - times[first])}, and {spell.max():,.0f} at the most. That "
        f"would have bought about {round(amount / coaching.soldier_cost)} soldiers"
    )
    if free[-1] >= amount and play.end_ms - times[-1] < GIVING_UP_MS:
        text += f". There were {bank[-1]:,.0f} at the end"
    yield Habit(
        kind=kind,
        value=amount / scale,
        scale=scale,
        unit="resources",
        since_ms=int(times[first]),
        until_ms=int(times[last]),
        margin=max(coaching.margins[kind], coaching.usual_bank * scale),
        price=1,
        text=text,
    )


def _late_milestone(play: Performance, kind: LessonKind) -> Iterator[Habit]:
    """It is clear only if the opponents were well ahead, since a long war delays both sides."""
    if not play.is_usual:
        return
    margin_s = play.coaching.margins[kind]
    for name in play.story.info.milestones:
        if (peers := play.peers(name)) is None:
            continue
        reached_ms = play.reached(name)
        whole, until_ms = reached_ms <= play.end_ms, int(min(reached_ms, play.end_ms))
        rival_ms = median_low(play.reached(name, number) for number in play.opponents)
        habit = Habit(kind=kind, subject=name, peers=peers, value=until_ms / 1000, whole=whole)
        if until_ms - rival_ms >= 1000 * margin_s:
            if play.story.words.ages:
                late = f"{name} came at" if whole else f"{name} had not come by"
            else:
                finished = "was finished at" if whole else "had not been finished by"
                late = f"The {name.lower()} {finished}"
            behind = play.clock(until_ms - rival_ms)
            whose = "the opponent's" if len(play.opponents) == 1 else "half of the opponents'"
            habit = replace(
                habit,
                since_ms=int(rival_ms),
                until_ms=until_ms,
                margin=max(margin_s, _LATE_SHARE * habit.value),
                price=play.coaching.milestone_gain * play.income(rival_ms),
                text=f"{late} {play.clock(until_ms)}, {behind} after {whose}",
            )
        yield habit
        if not whole:
            return


def _late_economy_upgrade(play: Performance, kind: LessonKind) -> Iterator[Habit]:
    """It is clear only if an opponent was well ahead with it, since some maps call for others."""
    for upgrade in play.upgrades(army=False):
        enough = play.times[play.workers >= upgrade.due_from].tolist() if upgrade.due_from else [0]
        enough_text = f"there were about {upgrade.due_from} {play.story.words.workers}"
        if not (habit := _wait_for(play, kind, upgrade, min(enough, default=inf), enough_text)):
            continue
        since_ms, until_ms = habit.since_ms, habit.until_ms
        rival_ms = min(play.researched(upgrade.name, number) for number in play.opponents)
        price = upgrade.gain * play.income((since_ms + until_ms) / 2)
        cost = _round(price * (until_ms - since_ms) / 1000)
        text = f"{habit.text}, which cost roughly {cost} resources"
        clear = until_ms - rival_ms >= 1000 * habit.margin
        yield replace(habit, price=price, text=text if clear else "")


def _late_army_upgrade(play: Performance, kind: LessonKind) -> Iterator[Habit]:
    """It is clear only if there was an army to improve, which lost more than the opponent's."""
    story, side = play.story, play.player.side or 0
    for upgrade in play.upgrades(army=True):
        made = play.deeds(*upgrade.units)
        enough_ms = made[upgrade.due_from - 1] if len(made) >= upgrade.due_from else inf
        verb = "made" if story.outcomes else "queued"
        enough_text = f"{upgrade.due_from} {upgrade.noun} had been {verb}"
        if not (habit := _wait_for(play, kind, upgrade, enough_ms, enough_text)):
            continue
        losses = story.measures.losses
        before, after = (totals_at(story.log, ms, side) for ms in (habit.since_ms, habit.until_ms))
        lost, paid = np.subtract(after.of(losses), before.of(losses))
        during = (habit.since_ms <= play.times) & (play.times <= habit.until_ms)
        army = np.nan_to_num(play.figure("army")[during]).max(initial=0)
        count = min(bisect_right(made, habit.until_ms), float(army))  # some will have died
        clear = count >= upgrade.due_from and lost - paid >= 2 * losses.floor
        text = f"{habit.text}, and meanwhile the opponent won the trades"
        price = upgrade.gain * count * play.coaching.soldier_cost / habit.margin / 2
        yield replace(habit, price=price, text=text if clear else "")


def _wait_for(
    play: Performance, kind: LessonKind, upgrade: Upgrade, enough_ms: float, enough_text: str
) -> Habit | None:
    """The wait from when an upgrade was due: once it was open, and there was enough to improve."""
    open_ms = play.reached(upgrade.after) if upgrade.after else 0
    if (due_ms := max(enough_ms, open_ms)) >= play.end_ms:
        return None
    got_ms, ordered = play.researched(upgrade.name), play.story.ordered
    until_ms = int(min(got_ms, play.end_ms))
    seconds = max(until_ms - int(due_ms), 0) / 1000
    late = f"was {ordered} at" if got_ms <= play.end_ms else f"had not been {ordered} by"
    return Habit(
        kind=kind,
        subject=upgrade.name,
        value=min(seconds, _LONGEST_WAIT_S),
        whole=got_ms <= play.end_ms or seconds >= _LONGEST_WAIT_S,
        since_ms=int(due_ms),
        until_ms=until_ms,
        margin=play.coaching.margins[kind],
        text=f"{upgrade.name} {late} {play.clock(until_ms)}, {play.clock(1000 * seconds)} after "
        f"{upgrade.after if open_ms >= enough_ms else enough_text}",
    )


def _raid(play: Performance, kind: LessonKind) -> Iterator[Habit]:
    """The most workers lost in one raid, of those in which the opponents lost far fewer."""
    if not np.isfinite(play.figure("workers_lost")).any():
        return
    measure, worst = play.story.measures.workers_lost, Habit(kind=kind, value=0, unit="workers")
    for bout in play.bouts("raid"):
        lost = play.lost("workers_lost", bout)
        paid = max(play.lost("workers_lost", bout, number) for number in play.opponents)
        if lost > max(worst.value, 2 * paid):
            had = f", of {measure.number(play.workers[bout.first])} at its start"
            worst = Habit(
                kind=kind,
                value=lost,
                unit="workers",
                since_ms=bout.moment.since_ms,
                until_ms=bout.moment.until_ms,
                margin=play.coaching.margins[kind] + bool(measure.hedge),  # one more if estimated
                price=play.coaching.worker_cost + play.missing_worker(bout.moment.until_ms),
                text=f"A raid killed {measure.amount(lost)}{'' if bout.rough else had}",
            )
    yield worst


def _bad_trade(play: Performance, kind: LessonKind) -> Iterator[Habit]:
    """The fight of a duel in which the player lost most beyond what the opponent did."""
    if len(play.story.info.players) != 2 or not np.isfinite(play.figure("lost_value")).any():
        return
    (rival,), worst = play.opponents, Habit(kind=kind, value=0, unit="resources")
    for bout in play.bouts("fight"):
        lost, paid = play.lost("lost_value", bout), play.lost("lost_value", bout, rival)
        if lost - paid > worst.value and lost >= _CLEARLY_WORSE * paid:
            ours, theirs = (play.figure("army_supply", n)[bout.first] for n in (None, rival))
            worst = Habit(
                kind=kind,
                value=lost - paid,
                unit="resources",
                since_ms=bout.moment.since_ms,
                until_ms=bout.moment.until_ms,
                margin=play.coaching.margins[kind],
                price=1,
                text=f"A fight that began with {ours:.0f} army supply against {theirs:.0f} cost "
                f"units worth {lost:,} resources, against {paid:,} of theirs",
            )
    yield worst


def _round(resources: float) -> str:
    return f"{round(resources, -2 if resources >= 500 else -1):,.0f}"


_MEASURES: dict[LessonKind, Callable[[Performance, LessonKind], Iterator[Habit]]] = {
    "idle": _idle,
    "worker_gap": _worker_gap,
    "supply_block": _supply_block,
    "unspent": _unspent,
    "late_age": _late_milestone,
    "late_base": _late_milestone,
    "late_economy_upgrade": _late_economy_upgrade,
    "late_army_upgrade": _late_army_upgrade,
    "raid": _raid,
    "bad_trade": _bad_trade,
}
