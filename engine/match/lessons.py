"""A player's few real mistakes in a match: the habits that were clearly worse than winners'."""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from ...adapters.coaching import LessonKind, coaching_of
from ...adapters.events import MatchInfo
from ...errors import InitiativeError
from ...models import yardstick
from ...models.yardstick import Norm, Winner, Winners, Yardsticks
from ..text import clock
from .habits import Habit, habits_of
from .timeline import Timeline

MOST_LESSONS = 3
_LEAST_COST = 100
# What winners usually do, with their figure and where that is zero.
_USUAL: dict[LessonKind, tuple[str, str]] = {
    "idle": ("idle for {} in that time", "keep it busy"),
    "worker_gap": ("pause for {} in that time", "do not pause"),
    "supply_block": ("lose {} that way", "lose no time that way"),
    "unspent": ("hold up to {} in an open game, with an economy of that size", "spend it all"),
    "late_age": ("get there at {}", ""),
    "late_base": ("have theirs at {}", ""),
    "late_economy_upgrade": ("wait for {}", "have it by then"),
    "late_army_upgrade": ("wait for {}", "have it by then"),
    "raid": ("lose {} in their worst raid", "suffer no such raid"),
    "bad_trade": ("come off {} worse in their worst fight", "make no such trade"),
}


class Lesson(msgspec.Struct, frozen=True, kw_only=True):
    kind: LessonKind
    title: str
    since_ms: int
    until_ms: int
    text: str
    figure: float
    usual: float  # the winners' figure
    unit: str  # of both; seconds are game time
    cost: int  # roughly, in resources, of the difference
    yardstick: str  # who those winners are


class Pupil(NamedTuple):
    """One player in one match."""

    info: MatchInfo
    rating: int | None
    habits: list[Habit]
    exemplary: bool  # the winner of a regular duel between people


def pupil_of(
    timeline: Timeline, number: int, rating: int | None, end_ms: int, winner: int | None
) -> Pupil:
    """An AI has no habits, and nor has a player of a game whose adapter has no coaching."""
    story = timeline.story
    assert story
    info, coaching = story.info, coaching_of(story.info.game)
    player = next((player for player in info.players if player.number == number), None)
    if not player:
        raise InitiativeError(f"the match has no player {number!r}")
    if not (coaching and player.human and player.side is not None):
        return Pupil(info, rating, [], False)
    regular = all(p.human for p in info.players) and not (info.irregular or info.simulated)
    exemplary = regular and len(info.players) == 2 and winner == player.side
    return Pupil(info, rating, habits_of(timeline, coaching, player, end_ms), exemplary)


def winners_among(pupils: Iterable[Pupil], info: MatchInfo) -> Winners:
    """Those who won at the game that ``info`` is of."""
    winners = (
        Winner(pupil.rating, {_topic(habit): habit.value for habit in pupil.habits if habit.whole})
        for pupil in pupils
        if pupil.exemplary and pupil.info.game == info.game
    )
    return Winners(winners, info.rating_scale)


def lessons_of(
    pupil: Pupil, at_hand: Winners | None = None, reference: Yardsticks | None = None
) -> list[Lesson]:
    """The costliest few, with at most one of each kind.

    The winners ``at_hand`` are the yardstick where there are enough, and else the ``reference``,
    which is by default the shipped one.
    """
    found: list[Lesson] = []
    for habit in pupil.habits:
        if not habit.text:
            continue
        topic, source = _topic(habit), "these games"
        if not (norm := at_hand and at_hand.norm(topic, pupil.rating)):
            source = "Initiative's reference games"
            norm = (reference or yardstick.shipped()).norm(pupil.info.game, topic, pupil.rating)
        if norm and habit.value > norm.limit:
            excess = (habit.value - norm.usual) * habit.scale
            if excess >= habit.margin:
                found.append(_lesson(pupil.info, habit, norm, source))
    worst: dict[LessonKind, Lesson] = {}
    for lesson in sorted(found, key=lambda lesson: -lesson.cost):
        if lesson.cost >= _LEAST_COST:
            worst.setdefault(lesson.kind, lesson)
    return list(worst.values())[:MOST_LESSONS]


def _topic(habit: Habit) -> str:
    return ", ".join(filter(None, (habit.kind, habit.subject, habit.peers)))


def _lesson(info: MatchInfo, habit: Habit, norm: Norm, source: str) -> Lesson:
    coaching = coaching_of(info.game)
    assert coaching
    figure, usual = habit.value * habit.scale, norm.usual * habit.scale
    if habit.unit == "seconds":
        spelled = clock(round(1000 * usual), info.clock_scale)
    else:
        spelled = f"{round(usual, -1 if habit.unit == 'resources' else 0):,.0f}"
    excess = figure - usual
    if habit.unit == "seconds":  # a delay costs only while the opponent is ahead
        excess = min(excess, (habit.until_ms - habit.since_ms) / 1000)
    some, none = _USUAL[habit.kind]
    does = some.format(spelled) if round(usual) else none
    rated = f" rated {norm.lowest:,} to {norm.highest:,}" if norm.lowest else ""
    return Lesson(
        kind=habit.kind,
        title=coaching.kinds[habit.kind].title,
        since_ms=habit.since_ms,
        until_ms=habit.until_ms,
        text=f"{habit.text}. {' '.join(filter(None, ('Winners', habit.peers)))} usually {does}.",
        figure=round(figure, 1),
        usual=round(usual, 1),
        unit=habit.unit,
        cost=round(habit.price * excess),
        yardstick=f"{norm.winners:,} winners{rated} in {source}",
    )
