"""The report's section on what each player should practise."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from markupsafe import Markup

from ...models import yardstick
from ..match.lessons import Lesson
from ..match.match import Match
from .charts import Curve
from .markup import Content, tag
from .play import by_player, spelled

if TYPE_CHECKING:
    from ..skill.profile import Profile

# The skill variables that tell how a player keeps up, with the kinds of lesson that they can be
# behind. Of a delay, in ms, less is better.
_UPKEEP = ("worker_gap", "supply_block", "unspent")
_SKILLS = {
    "WorkersMade": ("worker_gap",),
    "SelectByHotkeys": _UPKEEP,
    "ActionLatency": ("raid", "bad_trade"),
    "APM": _UPKEEP,
}


def lessons(
    match: Match, curve: Curve, profile: "Profile | None", taught: Mapping[int, Sequence[Lesson]]
) -> Content:
    def part(player: int) -> Content:
        found = taught[player] if player in taught else match.lessons(player)
        weak = dict(_weak_skills(profile, player)) if profile else {}
        items = []
        for lesson in found:
            behind = [name for name in weak if lesson.kind in _SKILLS[name]]
            items.append(_item(curve, lesson, [weak.pop(name) for name in behind]))
        return (items or weak) and (tag("ol", "", items), (tag("p", "", w) for w in weak.values()))

    note = "What each player clearly did worse than winners do, the costliest first."
    return by_player(curve, "Lessons", note, part, "lessons")


def _item(curve: Curve, lesson: Lesson, skills: Sequence[str]) -> Markup:
    span = f"{curve.clock(lesson.since_ms)} to {curve.clock(lesson.until_ms)}"
    worth = f"Worth roughly {round(lesson.cost, -1):,} resources. From {lesson.yardstick}."
    return tag(
        "li",
        "",
        tag("p", "", tag("b", "", lesson.title), " ", tag("span", "muted", span)),
        tag("p", "", " ".join([lesson.text, *skills])),
        tag("p", "muted", worth),
    )


def _weak_skills(profile: "Profile", player: int) -> Iterator[tuple[str, str]]:
    """Each variable in which nine in ten of the player's best league are better, in words."""
    own = next(one for one in profile.players if one.number == player)
    if not (own.league and player in profile.leagues):  # else the variables are not the table's
        return
    league, percentiles = list(yardstick.shipped().leagues.items())[profile.leagues[player] - 1]
    for name in _SKILLS:
        reading, (low, usual, high) = own.variables[name], percentiles[name]
        if reading.value > high if reading.unit == "ms" else reading.value < low:
            weak = f"{reading.label}: {spelled(reading.value)} {reading.unit}"
            yield (
                name,
                f"{weak}, in the weakest tenth of {league} players (usually {spelled(usual)}).",
            )
