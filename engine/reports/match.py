"""The report on one match: a single page that explains itself, with or without scripts."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from markupsafe import Markup

from ...adapters.sources import Recording
from ..match.lessons import Lesson
from ..match.match import Match
from ..match.summary import ending, last_causes
from ..messages import Marker, PlayerCard
from ..players.entry import date_of
from ..text import CAUSES, percentages
from . import charts, lessons, markup, play
from .charts import Curve
from .maps import period_maps
from .markup import Content, section, tag, user_text

if TYPE_CHECKING:
    from ..skill.profile import Profile

_MOST_MOMENTS = 30  # with more, only the major ones show at first
_SOURCES = {
    "typed": "the ratings that were typed in",
    "recording": "the ratings in the recording",
    "ladder": "the ladder's ratings",
    "book": "earlier games in the player book",
}


def report_page(
    match: Match,
    curve: Curve,
    recording: Recording | None = None,
    profile: "Profile | None" = None,
    taught: Mapping[int, Sequence[Lesson]] | None = None,
) -> bytes:
    """The page. ``recording`` can date the match, and ``profile`` adds the skill variables.

    ``taught`` replaces the lessons of the players with those numbers.
    """
    card, orders = curve.card, {n: match.timeline.build_order(n) for n in curve.players}
    body = (
        _heading(match, curve, setting(match, recording)),
        tag("p", "outcome", ending(match), "."),
        tag("p", "", _pregame(curve)),
        (tag("p", "muted", caveat) for caveat in card.caveats),
        _chance(curve),
        _turning_points(curve),
        lessons.lessons(match, curve, profile, taught or {}),
        _initiative(curve),
        _causes(match, curve),
        play.standing(match, curve),
        _moments(match, curve),
        play.build_orders(match, curve, orders),
        play.unit_mixes(match, curve),
        play.upgrade_times(curve, orders),
        _maps(match, curve),
        profile and play.skills(profile, curve),
        tag("footer", "", f"Made by Initiative from the recording, with the model {card.model}."),
    )
    return markup.page(" v ".join(curve.names), body, ["report.css"], "report.js")


def setting(match: Match, recording: Recording | None) -> str:
    """The map and the day, as far as they are known."""
    info = match.info
    assert info
    when, source = date_of(info, recording) if recording else (info.played_at, "header")
    if not when:
        return info.map
    day = datetime.fromtimestamp(when, UTC)
    date = f"{'file dated ' * (source == 'file')}{day.day} {day:%B %Y}"
    return ", ".join(filter(None, (info.map, date)))


def _heading(match: Match, curve: Curve, where: str) -> Markup:
    card, ratings = curve.card, match.ratings
    winner = match.result.winner if match.result else None

    def player(own: PlayerCard) -> Markup:
        swatch = own.colour and tag("i", "swatch", style=f"background:{own.colour}")
        rating = ratings.get(own.number)
        facts = ", ".join(filter(None, (own.faction, f"rated {rating}" * bool(rating))))
        return tag("div", "", user_text(own.name), " ", tag("span", "muted", swatch, " ", facts))

    first, second = (
        tag(
            "div",
            f"entrant {tone}{' alone' * (len(side.players) == 1)}",
            tag("b", "winner", "Winner") if at == winner else None,
            map(player, side.players),
        )
        for at, (side, tone) in enumerate(zip(card.sides, curve.tones, strict=True))
    )
    title = tag("h1", "", ": ".join(filter(None, ("Match report", where))))
    length = tag("div", "length", tag("span", "muted", "Length "), curve.clock(match.clock_ms))
    return tag("header", "heading", title, first, length, second)


def _pregame(curve: Curve) -> Content:
    if not (pregame := curve.card.pregame):
        return "The match opens at 50%, since no ratings of the players were used."
    first, second = percentages(pregame.win[0])
    ratings = " ({:.0f} against {:.0f})".format(*pregame.ratings) if pregame.ratings else ""
    source = _SOURCES[pregame.source]
    if pregame.source == "typed" and not ratings:
        source = "a percentage that was typed in"
    return [
        *("Before the match, ", curve.name(0), f" had a chance of {first}% and ", curve.name(1)),
        f" of {second}%, from {source}{ratings}.",
    ]


def _chance(curve: Curve) -> Content:
    note = [
        "A model's estimate at each time, from what had happened until then.",
        " The dotted line is from the match alone, as if the players were equal."
        * bool(curve.card.pregame),
        " The numbers are the turning points." * bool(curve.swings),
        tag("span", "hint", " Point at the curve, tap it, or use the arrow keys.", hidden=""),
    ]
    content = charts.win_chart(curve), tag("p", "muted", note)
    return section("Chance of winning", "", content, together=True)


def turn(curve: Curve, number: int, swing: Marker) -> Markup:
    """A swing as an item of a list, under the number that it has on the curve."""
    facts = (
        f"{curve.clock(swing.since_ms)} to {curve.clock(swing.peak_ms)}: ",
        user_text(curve.names[swing.side]),
        f" gained {round(100 * swing.size)} points. Main cause: {CAUSES[swing.label]}.",
    )
    words = tag("div", "", user_text(swing.text), tag("span", "muted", facts))
    return tag("li", curve.tones[swing.side], tag("span", "turn", number), words)


def _turning_points(curve: Curve) -> Content:
    items = [turn(curve, number, swing) for number, swing in enumerate(curve.swings, 1)]
    if not items:
        return section("Turning points", "The chance never moved sharply.", "")
    note = "Where the chance from the match alone moved sharply, in percentage points."
    return section("Turning points", note, tag("ol", "turns", items))


def _initiative(curve: Curve) -> Content:
    note = (
        "Who is attacking. It compares how much of each side's recent play was on the opponent's "
        "half of the map. At 100, all of one side's was and none of the other's."
    )
    return section("Initiative", note, charts.initiative_chart(curve), together=True)


def _causes(match: Match, curve: Curve) -> Content:
    rows = [
        (CAUSES[cause.name], f"+{100 * cause.size:.0f}", curve.name(cause.side), cause.fact)
        for cause in last_causes(match)
    ]
    header = ("Cause", "Points", "For", "Main fact")
    table = markup.table(header, rows, (False, True, False, False), "causes")
    note = "What each cause added to the last estimate, in percentage points above 50%."
    return rows and section("At the end", note, table, together=True)


def _moments(match: Match, curve: Curve) -> Content:
    tones = {number: curve.tones[side] for number, (side, _) in curve.players.items()}
    moments = match.timeline.moments()
    lines = [
        play.step(
            curve,
            moment.game_ms,
            user_text(moment.text),
            tones.get(moment.player, "") + " major" * moment.major,
        )
        for moment in moments
    ]
    switch = None
    if len(lines) > _MOST_MOMENTS and any(moment.major for moment in moments):
        label = tag("label", "", f" Show all {len(lines)} moments", **{"for": "all"})
        switch = tag("input", type="checkbox", id="all"), label  # the style sheet reads it
    return lines and section("What happened", "", (switch, tag("ol", "steps moments", lines)))


def _maps(match: Match, curve: Curve) -> Content:
    maps = list(period_maps(match, curve))
    note = (
        "Each small mark is a command, and each large one is where a player started. The shading "
        "shows whose start is nearer."
    )
    content = (curve.key("●■"), tag("div", "maps", maps))
    return maps and section("Where they acted", note, content, together=True)
