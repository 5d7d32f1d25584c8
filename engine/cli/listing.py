"""The ways in which ``predict`` prints a match. Each returns its text, so workers can run it."""

import csv
import io
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter, itemgetter

import msgspec
import numpy as np

from ...adapters.sources import Recording
from ...models.model import GROUPS
from ..match.match import Match
from ..match.summary import Summary, summarise
from ..messages import Marker, Moment, Standing, encode
from ..text import CAUSES, clock, listed, spreadsheet_text
from .terminal import printable

_CURVE_COLUMNS, _CURVE_ROWS = 72, 5  # rows on each side of 50%
_TABLE_ROWS = 15
_FIGURES = ("workers", "army", "losses", "bank")
_WEIGHED = ("army_supply", "lost_value")  # the table has these too, where the game tells them
_SOURCES = {
    "typed": "as given",
    "recording": "from the recording's ratings",
    "ladder": "from the ladder",
    "book": "from earlier games",
}

# Columns are only ever added, at the end.
CSV_HEADER = ",".join(
    (
        *("file", "seq", "game_ms", "window", "win_0", "win_1", "initiative"),
        *("why_initiative", "why_economy", "why_army", "why_technology"),
        *("spread", "why_players", "position_0", "position_1"),
        *(f"{field}_{side}" for side in range(2) for field in ("age", *_FIGURES)),
        *("estimated", "story", "why_fights\n"),
    )
).encode()


def as_json(every_ms: int | None, recording: Recording, match: Match) -> bytes:
    summary = msgspec.to_builtins(summarise(match))
    return encode({"file": printable(recording.label), **summary}) + b"\n"


def as_jsonl(every_ms: int | None, recording: Recording, match: Match) -> bytes:
    timeline, standings = match.timeline, match.timeline.standings()
    if every_ms:
        standings = {standing.game_ms // every_ms: standing for standing in standings}.values()
    predictions = map(timeline.prediction, _kept(match, every_ms))
    facts = filter(None, (timeline.facts(standing.game_ms) for standing in standings))
    messages = (*predictions, *standings, *facts, *timeline.moments(), *timeline.markers())
    timed = [*match.cards, *((message.game_ms, message) for message in messages)]
    lines = [message for _, message in sorted(timed, key=itemgetter(0))]
    return msgspec.json.Encoder().encode_lines([*lines, match.result] if match.result else lines)


def as_csv(every_ms: int | None, recording: Recording, match: Match) -> bytes:
    """Each row has the standing by side, and what has been told since the row before."""
    timeline, text = match.timeline, io.StringIO()
    writer, name = csv.writer(text, lineterminator="\n"), _cell(recording.name)
    kept = _kept(match, every_ms)
    times, told = timeline.game_ms[kept], dict[int, list[str]]()
    for one in _told(match, major_only=False):
        row = min(int(np.searchsorted(times, one.game_ms)), len(times) - 1)
        told.setdefault(row, []).append(one.text)
    standings = timeline.standings()
    unknown = [""] * (2 * (1 + len(_FIGURES)) + 1)  # each side's age and figures, and `estimated`
    cells = [unknown, *(_standing_cells(match, one) for one in standings)]
    known = np.searchsorted([one.game_ms for one in standings], times, "right").tolist()
    for row, p in enumerate(map(timeline.prediction, kept)):
        why = p.why
        causes = (why.initiative, why.economy, why.army, why.technology)
        numbers = (*p.win, p.initiative, *causes, p.spread, why.players, *p.position)
        story = _cell(". ".join(told[row])) if row in told else ""
        writer.writerow(
            [
                *(name, p.seq, p.game_ms, p.window),
                *(f"{number:.6f}" for number in numbers),
                *cells[known[row]],
                *(story, f"{why.fights:.6f}"),
            ]
        )
    return text.getvalue().encode()


def as_overview(every_ms: int | None, recording: Recording, match: Match) -> str:
    summary, timeline = summarise(match), match.timeline
    scale = summary.clock_scale
    teams = [", ".join(p.name for p in summary.players if p.side == side) for side in range(2)]
    lines = [f"{recording.label}: {teams[0]} against {teams[1]} on {summary.map}"]
    lines += [_pregame(summary), *summary.caveats, ""]
    if timeline:
        lines += [*_curve(match, summary), "", *_chances(match, summary, every_ms), ""]
        if summary.causes:
            lines += [*_causes(summary), ""]
        if summary.standing:
            lines += [*_standing_table(summary, summary.standing), ""]
        lines += _story(match, summary)
    ending = f"{summary.ending}."
    if summary.winner is not None:
        ending = f"Winner: {teams[summary.winner]}. {ending}"
    lines.append(f"{clock(summary.game_ms, scale):>8}  {ending}")
    lines += _lessons(summary)
    return "\n".join(map(printable, lines)) + "\n\n"


def _kept(match: Match, every_ms: int | None) -> Sequence[int]:
    timeline = match.timeline
    return timeline.thinned(every_ms).tolist() if every_ms else range(len(timeline))


def _told(match: Match, *, major_only: bool) -> list[Marker | Moment]:
    swings = [marker for marker in match.timeline.markers() if marker.kind == "swing"]
    moments = [moment for moment in match.timeline.moments() if moment.major or not major_only]
    return sorted([*moments, *swings], key=attrgetter("game_ms"))


def _cell(text: str) -> str:
    return spreadsheet_text(printable(text))


def _standing_cells(match: Match, standing: Standing) -> list[object]:
    """A team has the sum of its players' figures, and each age that one of them is in."""
    assert match.info
    sides, cells = {p.number: p.side for p in match.info.players}, []
    for side in range(2):
        team = [own for own in standing.players if sides[own.number] == side]
        cells.append(_cell(", ".join(dict.fromkeys(own.age for own in team if own.age))))
        for field in _FIGURES:
            figures = [getattr(own, field) for own in team]
            cells.append("" if None in figures else sum(figures))
    return [*cells, " ".join(standing.estimated)]


def _pregame(summary: Summary) -> str:
    if not (pregame := summary.pregame):
        return "Before the match: 50%, since no ratings are in use."
    ratings = " ({:.0f} against {:.0f})".format(*pregame.ratings) if pregame.ratings else ""
    source = _SOURCES[pregame.source]
    return f"Before the match: {pregame.win[0]:.0%} for {summary.sides[0]}, {source}{ratings}."


def _curve(match: Match, summary: Summary) -> Iterator[str]:
    """Bars that grow up from 50% for side 0 and down for side 1, in half rows."""
    timeline, sides = match.timeline, summary.sides
    first_ms = timeline[0].game_ms
    times = np.linspace(first_ms, match.clock_ms, _CURVE_COLUMNS).astype(int)
    lead = timeline.win[[timeline.count_until(time) - 1 for time in times]] - 0.5
    halves = np.rint(lead * 4 * _CURVE_ROWS).astype(int)
    for row in range(_CURVE_ROWS - 1, -1, -1):
        bars = "".join(" ▄█"[filled] for filled in np.clip(halves - 2 * row, 0, 2))
        yield f"100% │{bars} {sides[0]}" if row == _CURVE_ROWS - 1 else f"     │{bars}".rstrip()
    yield " 50% ├" + "─" * _CURVE_COLUMNS
    for row in range(_CURVE_ROWS):
        bars = "".join(" ▀█"[filled] for filled in np.clip(-halves - 2 * row, 0, 2))
        yield f"100% │{bars} {sides[1]}" if row == _CURVE_ROWS - 1 else f"     │{bars}".rstrip()
    start, end = (clock(time, summary.clock_scale) for time in (first_ms, match.clock_ms))
    yield f"      {start:<10}{end:>{_CURVE_COLUMNS - 10}}"


def _chances(match: Match, summary: Summary, every_ms: int | None) -> Iterator[str]:
    timeline, scale = match.timeline, summary.clock_scale
    minutes = int((match.clock_ms - timeline[0].game_ms) * scale) // 60_000 // _TABLE_ROWS + 1
    span_ms = max(int((every_ms or 60_000 * minutes) / scale), 1)  # on the players' clock
    causes = [*GROUPS, "players"] if summary.pregame or len(summary.players) > 2 else GROUPS
    yield f"Chance of {summary.sides[0]}, and its causes in points:"
    yield f"{'time':>8}{'chance':>8}" + "".join(f"{CAUSES[cause]:>13}" for cause in causes)
    for p in map(timeline.prediction, _kept(match, span_ms)):
        parts = "".join(f"{100 * getattr(p.why, cause):>+z13.1f}" for cause in causes)
        yield f"{clock(p.game_ms, scale):>8}{p.win[0]:>8.0%}{parts}"


def _causes(summary: Summary) -> Iterator[str]:
    yield "At the end:"
    for cause in summary.causes:
        favoured = ": ".join(filter(None, (summary.sides[cause.side], cause.fact)))
        yield f"{100 * cause.size:>+8.0f}  {CAUSES[cause.name]} for {favoured}"


def _lessons(summary: Summary) -> Iterator[str]:
    for player in summary.players:
        if player.lessons:
            yield from ("", f"Lessons for {player.name}:")
        for lesson in player.lessons:
            since, until = (
                clock(ms, summary.clock_scale) for ms in (lesson.since_ms, lesson.until_ms)
            )
            yield f"  {lesson.title}, {since} to {until}"
            words = f"{lesson.text} (From {lesson.yardstick}.)"
            yield from (f"    {line}" for line in textwrap.wrap(words, _CURVE_COLUMNS))


def _standing_table(summary: Summary, standing: Standing) -> Iterator[str]:
    fields = {
        field: max(len(field) + 2, 9)  # its width
        for field in (*_FIGURES, *_WEIGHED)
        if any(getattr(own, field) is not None for own in standing.players)
    }
    if not fields:
        return
    note = f" ({listed(standing.estimated)} estimated)" if standing.estimated else ""
    yield f"Standing at {clock(standing.game_ms, summary.clock_scale)}{note}:"
    yield "".join(field.replace("_", " ").rjust(width) for field, width in fields.items())
    for player, own in zip(summary.players, standing.players, strict=True):
        cells = "".join(
            _figure(standing, field, getattr(own, field)).rjust(width)
            for field, width in fields.items()
        )
        yield f"{cells}  {', '.join(filter(None, (player.name, player.faction, own.age)))}"


def _figure(standing: Standing, field: str, figure: int | None) -> str:
    if figure is None:
        return ""
    if field in standing.leads:
        figures = [getattr(own, field) or 0 for own in standing.players]
        return "most" if figure == max(figures) > min(figures) else ""
    return f"~{figure}" if field in standing.estimated else str(figure)


def _story(match: Match, summary: Summary) -> Iterable[str]:
    """A duel's moments in full, and a team game's major ones. Each swing stands at its peak."""
    scale, lines = summary.clock_scale, []
    for one in _told(match, major_only=len(summary.players) > 2):
        if isinstance(one, Marker):
            size = f"Swing of {100 * one.size:.0f} points to {summary.sides[one.side]}"
            cause = f"since {clock(one.since_ms, scale)} ({CAUSES[one.label].lower()})"
            lines.append((one.peak_ms, f"{size} {cause}: {one.text}"))
        elif one.kind != "resignation" or one.game_ms < summary.game_ms:  # the ending tells that
            lines.append((one.game_ms, one.text))
    for marker in match.timeline.markers():
        if marker.kind == "escalation":
            lines.append((marker.game_ms, f"{summary.sides[marker.side]} made the first attack"))
    return (f"{clock(time, scale):>8}  {text}" for time, text in sorted(lines, key=itemgetter(0)))
