"""The review as one offline page, with its tables as CSV and the reports that it links to."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from markupsafe import Markup

from ...adapters.sources import Recording
from ...models.model import Floats, Model
from ..match.lessons import Lesson
from ..messages import Pregame
from ..recordings.cache import Cache
from ..recordings.one import score
from ..reports.charts import Curve, chance_chart
from ..reports.document import Document, shown_table, spell
from ..reports.folder import Folder
from ..reports.marks import digest
from ..reports.markup import Content, tag, user_text
from ..reports.match import report_page
from ..text import clock, counted, listed
from . import figures, opening, tables
from .digest import LEAD, STEP_S
from .findings import FEWEST_GAMES, SHOWN, Finding
from .game import Game
from .practice import Theme
from .season import Season
from .tables import GROUPS_SHOWN

TURNS_SHOWN = 12  # of each kind, since each costs a report
_FEWEST_IN_A_ROW = 2  # games; a row on one game is left to the CSV
_RUN = 20  # games in the moving average
_LEFT_OUT = {
    "unread": "could not be read or shown",
    "no result": "ended with no winner",
    "duplicate": "repeated a match",
    "other players": "had other players",
    "not chosen": "fell outside the selection",
}


class GameReport(NamedTuple):
    name: str  # its path in the review's folder
    page: bytes


def make_reports(
    season: Season,
    themes: Sequence[Theme],
    cache: Cache,
    model: Model | None,
) -> dict[str, GameReport]:
    """A report on each game that the page lists, by match id."""
    linked = [game for theme in themes for game, _ in theme.examples]
    for kind in ("thrown", "comeback"):
        linked += _turns(season, kind)[:TURNS_SHOWN]
    games = list({game.info.id: game for game in linked}.values())
    calls = [(game.recording, game.pregame, {game.player.number: game.lessons}) for game in games]
    pages = cache.each(partial(_report, model), calls, bytes, label="Reporting")
    reports = {}
    for game, page in zip(games, pages, strict=True):
        if isinstance(page, bytes):
            name = f"{game.day or 'undated'}-{digest(game.info.id.encode())[:8]}"
            reports[game.info.id] = GameReport(f"games/{name}.html", page)
    return reports


def _report(
    model: Model | None,
    recording: Recording,
    pregame: Pregame | None,
    taught: dict[int, list[Lesson]],
) -> bytes:
    match = score(recording, model)
    match.set_pregame(pregame)
    return report_page(match, Curve.of(match), recording, taught=taught)


def _turns(season: Season, kind: str) -> list[Game]:
    """The largest leads first."""
    games = [game for game in season.games if game.turn == kind]
    return sorted(games, key=lambda game: -game.digest.turn.peak if game.digest.turn else 0)


def write_page(
    season: Season,
    themes: Sequence[Theme],
    found: Sequence[Finding],
    reports: dict[str, GameReport],
    folder: Folder,
) -> Path:
    page = Document(f"Review of {season.name}")

    def link(game: Game) -> Content:
        report = reports.get(game.info.id)
        return report and page.attach(*report, "Report")

    _introduce(page, season)
    if season.scouted:
        opening.add_scouting(page, season)
    opening.add_lessons(page, season, themes, link)
    _findings(page, season, found)
    _results(page, season)
    _course(page, season)
    _leads(page, season, link)
    _habits(page, season)
    if not season.scouted:
        opening.add_scouting(page, season)
    _breakdowns(page, season)
    _sources(page, season)
    # To the opponent, the same game is another match. A selection stands for all the games, so
    # that next week's last ten may replace this week's.
    matches = (
        digest(f"{game.info.id} {game.player.number}".encode())[:16] for game in season.all_games
    )
    return page.save(folder, matches, ["review.css"])


def summary(season: Season) -> str:
    games, wins = season.games, int(season.won.sum())
    days = [game.day for game in games if game.day]
    span = ""
    if days:
        span = f" on {days[0]}" if days[0] == days[-1] else f" from {days[0]} to {days[-1]}"
        if len(days) < len(games):
            span = f", {len(days):,} of them{span} and the rest with no date"
    chosen = f" ({season.selection})" if str(season.selection) else ""
    return f"{season.name} won {wins:,} of {counted(len(games), 'game')}{span}{chosen}."


def evidence(finding: Finding) -> str:
    size = finding.size
    value, low, high = (
        tables.spelled(number, "+.1f" if abs(size.value) < 10 else "+.0f")
        for number in (size.value, size.low, size.high)
    )
    return f"{value} {finding.unit} (95% interval {low} to {high}), {finding.games:,} games"


def no_more_findings(season: Season, found: Sequence[Finding]) -> str:
    """Why there are fewer than three, if there are."""
    if len(found) >= SHOWN:
        return ""
    if len(season.games) < 2 * FEWEST_GAMES:
        return f"It takes at least {2 * FEWEST_GAMES} games to tell a pattern from luck."
    return f"No {'other ' * bool(found)}pattern behind these results stands out from luck."


def left_out(season: Season) -> str:
    kinds = Counter(file.kind for file in season.left_out)
    reasons = listed([f"{kinds[kind]:,} {text}" for kind, text in _LEFT_OUT.items() if kinds[kind]])
    return reasons and f"Of the files, {reasons}."


def _introduce(page: Document, season: Season) -> None:
    names = dict.fromkeys(name for person in season.people for name in person.names)
    others = [name for name in names if name != season.name]
    also = f" Also played as {listed(others[-8:])}." if others else ""
    page.paragraph(summary(season), also)


def _findings(page: Document, season: Season, found: Sequence[Finding]) -> None:
    page.section("Tested findings")
    items = [
        tag(
            "li",
            "good" if finding.good else "bad",
            tag("span", "verdict", "Strength" if finding.good else "Weakness"),
            tag("h3", "", finding.headline),
            tag("p", "", finding.detail),
            tag("p", "muted", evidence(finding)),
        )
        for finding in found
    ]
    page.add(tag("ol", "findings", items) if items else None)
    if reason := no_more_findings(season, found):
        page.paragraph(reason)
    page.add(
        tag(
            "p",
            "muted",
            "Only findings are tested against luck. The tables below describe the games, and "
            "some of their rows will look unusual by accident. Figures in brackets are 95% "
            "intervals: the range that the games leave open. A point is one percentage point.",
        )
    )


def _results(page: Document, season: Season) -> None:
    page.section("Results against the ratings")
    sources = Counter(game.pregame.source for game in season.games if game.pregame)
    origins = {
        "typed": "the typed ratings",
        "recording": "the recording's ratings",
        "book": "earlier games in the player book",
    }
    told = listed([f"from {origins[source]} in {count:,}" for source, count in sources.items()])
    caption = (
        f"Expected is the chance before the game, which is over {tables.FAVOURITE:.0%} for a "
        f"favourite. It comes {told} of the games. The gap is in points."
        if sources
        else "No ratings were used, so there is no expectation to compare with."
    )
    if sources:
        rated, gap = np.isfinite(season.expected), figures.surplus(season.won, season.expected)
        verdict = "Luck can explain the difference."
        if rated.sum() < 2 * FEWEST_GAMES:
            verdict = "That is too few games to judge by."
        elif gap.low > 0 or gap.high < 0:
            verdict = f"That is clearly {'more' if gap.low > 0 else 'fewer'}."
        page.paragraph(
            f"{season.name} won {season.won[rated].sum():,.0f} of "
            f"{counted(int(rated.sum()), 'rated game')}, where the ratings expected "
            f"{season.expected[rated].sum():,.1f}. ",
            verdict,
        )
    page.table("results", *tables.results(season), caption)


def _course(page: Document, season: Season) -> None:
    if not np.isfinite(season.chance).any():
        return
    page.section("Where the games are won and lost")
    page.paragraph(
        "The chance of winning is judged from the play alone, so every game starts at 50%. "
        "A game that is over counts as 100% or 0%."
    )
    means = [figures.average(column) for column in season.chance.T]
    mean, low, high = np.array([msgspec.structs.astuple(one) for one in means]).T
    end_s = STEP_S * (len(mean) - 1)
    ticks = [(at / end_s, clock(1000 * at)) for at in range(0, end_s + 1, season.phase_s)]
    about = "The average chance through the match. The band is its 95% interval."
    page.add(chance_chart(about, {season.name: mean}, ticks, (low, high)))
    page.data("chance", ["Seconds", "Chance"], [[STEP_S * at, one] for at, one in enumerate(means)])
    caption = (
        "Points of chance gained (+) or lost (\N{MINUS SIGN}) in each phase, on average over the "
        "games that reached it. The causes add up to the whole."
    )
    page.table("phases", *tables.phases(season), caption)


def _leads(page: Document, season: Season, link: opening.Link) -> None:
    lead = f"a chance of {LEAD:.0%} or more from the match alone for at least {STEP_S} seconds"
    kinds = (("thrown", "Leads thrown", 0), ("comeback", "Comebacks", 1))
    for kind, heading, theirs in kinds:
        page.section(heading)
        games = _turns(season, kind)
        led = sum(game.digest.led[game.side ^ theirs] for game in season.games)
        who, then = ("An opponent", f"{season.name} won") if theirs else (season.name, "lost")
        if not led:
            page.paragraph(f"{who} never had {lead}.")
            continue
        share = None
        if led >= tables.FEWEST_FOR_A_SHARE:
            share = ": ", spell(tables.share_of(len(games), led))
        told = f"{who} had {lead} in {counted(led, 'game')}, and {then} {len(games):,} of them"
        more = f" These are the {TURNS_SHOWN} largest." if len(games) > TURNS_SHOWN else ""
        page.paragraph(told, share, ".", more)
        if games:
            page.add(tag("ol", "turns", (_turn(g, link) for g in games[:TURNS_SHOWN])))


def _turn(game: Game, link: opening.Link) -> Markup:
    turn = game.digest.turn
    assert turn
    since, until = (clock(ms, game.info.clock_scale) for ms in (turn.peak_ms, turn.lost_ms))
    chance = 1 - turn.peak if game.won else turn.peak
    return tag(
        "li",
        "",
        tag("b", "", f"{chance:.0%} at {since}"),
        tag(
            "div",
            "",
            tag("p", "", f"By {until}: ", user_text(turn.text.rstrip(".")), "."),
            tag("p", "muted", game.setting, ". ", link(game)),
        ),
    )


def _habits(page: Document, season: Season) -> None:
    timings, openings = tables.timings(season), tables.openings(season)
    if timings.rows or openings.rows:
        page.section("Timings and openings")
    if timings.rows:
        caption = (
            "Averages over the games in which both sides got there. The gap is the player's time "
            "less the opponents', so a minus is better."
        )
        if np.isfinite(season.idle).any():
            caption += (
                " Idle time is an estimate of how long the starting base made nothing, in the "
                "games that lasted that long."
            )
        page.table("timings", *timings, caption)
    if openings.rows:
        page.table("openings", *openings, "The player's openings, and those of opponents in duels.")


def _breakdowns(page: Document, season: Season) -> None:
    games, faction = season.games, season.info.faction_word
    groupings = {
        faction: [game.player.faction for game in games],
        f"opposing {faction}": [game.rival and game.rival.faction for game in games],
        "map": [game.info.map for game in games],
        "opponent": [game.opponent_label for game in games],
    }
    if len({game.format for game in games}) > 1:
        groupings["format"] = [game.format for game in games]
    explained = False  # only the first that is shown says how to read it
    for title, labels in groupings.items():
        explained |= _breakdown(page, season, title, tables.grouped(labels), not explained)
    periods = dict(sorted(tables.grouped(season.periods).items()))
    _breakdown(page, season, "date", periods, not explained)
    if sum(bool(game.day) for game in games) >= 2 * _RUN:
        _form(page, season)


def _breakdown(
    page: Document, season: Season, title: str, groups: dict[str, list[int]], explain: bool
) -> bool:
    """Two tables on the page, which are one in the CSV. Tells whether there was a row to show."""
    if not groups:
        return False
    results = tables.by_results(season, title.capitalize(), groups)
    habits = tables.by_habits(season, title.capitalize(), groups)
    rows = [first + second[2:] for first, second in zip(results.rows, habits.rows, strict=True)]
    name = "by-" + "".join(letter if letter.isalnum() else "-" for letter in title)
    link = page.data(name, results.header + habits.header[2:], rows)
    picks = [at for at, games in enumerate(groups.values()) if len(games) >= _FEWEST_IN_A_ROW]
    picks = picks if title == "date" else picks[:GROUPS_SHOWN]
    if not picks:
        return False
    page.section("Over time" if title == "date" else f"By {title}")
    captions = [
        "Under each phase are the points of chance gained in it. The main cause is the one that "
        "moved the chance most, up (+) or down (\N{MINUS SIGN})." * explain,
        "Gaps to the opponents' times, where a minus is better. " * explain,
    ]
    cut = None
    if len(picks) < len(groups):
        cut = f"These are the commonest {len(picks)} of {len(groups):,}. "
    ending = (cut, tag("span", "download", "These tables: ", link))
    if any(cell is not None for row in habits.rows for cell in row[2:]):
        page.add(
            _figure(results, picks, captions[0]), _figure(habits, picks, (captions[1], ending))
        )
    else:
        page.add(_figure(results, picks, (captions[0], " ", ending)))
    return True


def _figure(table: tables.Table, picks: list[int], caption: Content) -> Markup:
    table_shown = shown_table(table.header, [table.rows[at] for at in picks])
    return tag("figure", "", table_shown, tag("figcaption", "", caption))


def _form(page: Document, season: Season) -> None:
    dated = [at for at, game in enumerate(season.games) if game.day]
    run = max(_RUN, len(dated) // 100 * 10)

    def moving(values: Floats) -> Floats:
        total, count = (
            np.convolve(part, np.ones(run), "valid")
            for part in (np.nan_to_num(values), np.isfinite(values))
        )
        return np.where(count >= run / 2, total / np.maximum(count, 1), np.nan)

    lines = {"Won": moving(season.won[dated]), "Expected": moving(season.expected[dated])}
    lines = {name: line for name, line in lines.items() if np.isfinite(line).any()}
    dates = [season.games[at].date for at in dated[run - 1 :]]
    ticks = [(at, f"{dates[round(at * (len(dates) - 1))]:%Y-%m-%d}") for at in (0, 0.5, 1)]
    page.add(chance_chart(f"The share of the last {run} games, game by game.", lines, ticks))


def _sources(page: Document, season: Season) -> None:
    records = tables.games(season)
    rows = [[int(v) if isinstance(v, bool) else v for v in one.values()] for one in records]
    games = page.data("games", list(records[0]), rows)
    skipped = page.data("left-out", ["file", "why", "detail"], season.left_out)
    undated = sum(game.digest.dated_by == "name" for game in season.games)
    dates = f" The date of {counted(undated, 'game')} comes from the file's name."
    page.add(
        tag(
            "footer",
            "",
            "Made by Initiative from the games' recordings. The chances are a model's estimates.",
            dates if undated else "",
            f" {left_out(season)} ",
            tag(
                "span", "download", "Every game, with every thrown lead and comeback: ", games, "."
            ),
            tag("span", "download", " Files left out: ", skipped, ".") if season.left_out else "",
        )
    )
