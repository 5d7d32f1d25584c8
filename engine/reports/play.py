"""The report's sections on what each player had, built and did. One with no data is left out."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup

from ...adapters.events import Step
from ..match.match import Match
from . import charts, markup
from .charts import Curve
from .markup import Content, section, tag
from .samples import SideStandings

if TYPE_CHECKING:
    from ..skill.profile import Profile

_LABELS = {
    "workers": "Workers",
    "army": "Army",
    "losses": "Units lost",
    "bank": "Resources in hand",
    "army_supply": "Army supply",
    "lost_value": "Cost of the units lost",
}
Orders = dict[int, list[Step]]  # each player's build order
_OPENING_LINES = 30
_TOGETHER_MS = 120_000  # orders for the same thing within this time share a line
_MOST_UNITS = 8


def standing(match: Match, curve: Curve) -> Content:
    found = SideStandings.at(match, curve.game_ms, _LABELS)
    panels = []
    for name, label in _LABELS.items():
        if parts := list(_figure_charts(curve, found, name)):
            title = f"{label}, estimated" if name in found.estimated else label
            panels.append(tag("div", "together", tag("h3", "", title), parts))
    note = "What each side had through the match. The figures in the keys are those at the end."
    if found.estimated:
        note += " Estimates are worked out, because the recording does not hold those counts."
    return panels and section("Standing", note, tag("div", "columns", panels))


def _figure_charts(curve: Curve, found: SideStandings, name: str) -> Iterator[Markup]:
    figures, about = found.figures[name], "about " * (name in found.estimated)
    if np.isfinite(figures).any():
        yield curve.key("━┅", [f": {about}{n:,.0f}" if n >= 0 else "" for n in figures[:, -1]])
        yield charts.pair_chart(curve, figures)
    if name in found.leads:
        yield tag("p", "muted", "Where there is no figure, the estimate only tells who had more.")
        yield charts.lead_chart(curve, found.ahead[name])


def step(curve: Curve, game_ms: int, text: Content, classes: str = "") -> Markup:
    """A line of a list in the order of time."""
    return tag("li", classes, tag("time", "", curve.clock(game_ms)), text)


def build_orders(match: Match, curve: Curve, orders: Orders) -> Content:
    def order(player: int) -> Content:
        lines = [_order_line(curve, first, count) for first, count in _merged(orders[player])]
        opening = match.timeline.opening(player)
        return lines and (
            opening and tag("p", "", f"Opening: {opening}"),
            tag("ol", "steps", lines),
        )

    note = "How each player began. Orders for the same thing in quick succession share a line."
    return by_player(curve, "Build orders", note, order)


def _order_line(curve: Curve, first: Step, count: int) -> Markup:
    text = f"{_name(first)} ×{count}" if count > 1 else _name(first)
    if first.forward:
        text += ", forward"
    return step(curve, first.game_ms, text, "major" if first.kind == "milestone" else "")


def _name(each: Step) -> str:
    """An age is in a build order twice: when it is ordered, and when it is reached."""
    return f"{each.name} reached" if each.kind == "milestone" else each.name


def _merged(steps: list[Step]) -> list[tuple[Step, int]]:
    """The first step of each of the opening's lines, with the line's amount."""
    firsts: dict[tuple[str, bool], Step] = {}
    amounts = Counter[Step]()
    for each in steps:
        first = firsts.get((each.name, each.forward))
        if not first or each.game_ms - first.game_ms > _TOGETHER_MS:
            if len(amounts) == _OPENING_LINES:
                continue
            first = firsts[each.name, each.forward] = each
        amounts[first] += each.amount if each.kind in ("unit", "building") else 0
    return list(amounts.items())


def unit_mixes(match: Match, curve: Curve) -> Content:
    mixes = {number: match.timeline.unit_mix(number) for number in curve.players}
    most = max((count for mix in mixes.values() for count in mix.values()), default=1)

    def mix(player: int) -> Content:
        counts = list(mixes[player].items())
        if len(counts) > _MOST_UNITS:
            named, others = counts[: _MOST_UNITS - 1], counts[_MOST_UNITS - 1 :]
            counts = [*named, ("Others", sum(n for _, n in others))]
        rows = [(name, n, tag("i", "bar", style=f"width:{n / most:.0%}")) for name, n in counts]
        return rows and markup.table(("Unit", "Number", ""), rows, (False, True, False), "mix")

    note = "The army units in each player's whole build order."
    return by_player(curve, "Unit mix", note, mix)


def upgrade_times(curve: Curve, orders: Orders) -> Content:
    firsts: dict[int, dict[str, int]] = {player: {} for player in curve.players}
    for player, own in firsts.items():
        for each in orders[player]:
            if each.kind in ("upgrade", "milestone"):
                own.setdefault(_name(each), each.game_ms)
    title, note = "Upgrade times", "When each upgrade first appears in a player's build order."
    if len(firsts) > 2:
        lines = {
            n: [step(curve, ms, name) for name, ms in own.items()] for n, own in firsts.items()
        }
        return by_player(curve, title, note, lambda n: lines[n] and tag("ol", "steps", lines[n]))
    by_time = sorted((ms, name) for own in firsts.values() for name, ms in own.items())
    rows = [
        (name, *(curve.clock(own[name]) if name in own else "–" for own in firsts.values()))
        for name in dict.fromkeys(name for _, name in by_time)
    ]
    half = len(rows) if len(rows) < _OPENING_LINES else math.ceil(len(rows) / 2)
    tables = [_duel_table(curve, "Upgrade", part) for part in (rows[:half], rows[half:]) if part]
    return rows and section(title, note, tag("div", "columns upgrades", tables))


def skills(profile: "Profile", curve: Curve) -> Content:
    """Only the variables that every player has: some are recorded for the recorder alone."""
    own = {p.number: p.variables for p in profile.players if p.number in curve.players}
    labels = {
        name: (reading.label, " ", tag("span", "muted", reading.unit))
        for name, reading in next(iter(own.values())).items()
        if all(name in variables for variables in own.values())
    }
    cells = {n: [spelled(own[n][name].value) for name in labels] for n in curve.players}
    if len(cells) == 2:
        table = _duel_table(curve, "", zip(labels.values(), *cells.values(), strict=True))
    else:
        rows = ((curve.player_name(number), *figures) for number, figures in cells.items())
        table = markup.table(("", *labels.values()), rows, (False, *[True] * len(labels)))
    return labels and section("Pace of play", "", tag("div", "skills", table), together=True)


def spelled(value: float) -> str:
    return f"{value:,.0f}" if value >= 20 else f"{value:.3g}"


def _duel_table(curve: Curve, title: str, rows: Iterable[Sequence[Content]]) -> Markup:
    return markup.table((title, curve.name(0), curve.name(1)), rows, (False, True, True), "duel")


def by_player(
    curve: Curve, title: str, note: str, part: Callable[[int], Content], classes: str = "players"
) -> Content:
    """A panel for each player. Of a team game's, the empty ones are left out."""
    parts = {number: part(number) for number in curve.players}
    panels = [
        tag(
            "div",
            f"together {curve.tones[curve.players[number][0]]}",
            tag("h3", "", curve.player_name(number)),
            content or tag("p", "muted", "None."),
        )
        for number, content in parts.items()
        if content or len(parts) == 2
    ]
    if not any(parts.values()):
        return None
    return section(title, note, tag("div", f"columns {classes}", panels))
