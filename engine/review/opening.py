"""What a review opens with, on its page and in the terminal: lessons, and what to expect."""

from collections.abc import Callable, Iterator, Sequence

from markupsafe import Markup

from ...adapters.coaching import coaching_of
from ..match.lessons import Lesson
from ..reports.document import Cell, Document
from ..reports.markup import Content, tag, user_text
from ..text import clock, counted
from . import scouting
from .game import Game
from .practice import Theme
from .season import Season
from .tables import GROUPS_SHOWN

Link = Callable[[Game], Content]  # to a game's report, if there is one

_GROUPS_PRINTED = 3  # of factions, and of maps
_TRENDS = {"better": "Getting better", "worse": "Getting worse", "unclear": "No clear change"}


def lesson_lines(season: Season, themes: Sequence[Theme]) -> Iterator[str]:
    if not themes:
        yield _no_lessons(season)
    for number, theme in enumerate(themes, 1):
        game, worst = theme.examples[0]
        yield f"{number}. {theme.title}: {' '.join(_record(season, theme))}"
        yield f"   {theme.advice}"
        yield f"   Worst, at {_when(game, worst)} in {game.recording.label}: {worst.text}"


def scouting_lines(season: Season) -> Iterator[str]:
    everything, *groups = scouting.tendencies(season)
    yield from scouting.sentences(everything)
    for by, word in (("faction", "As"), ("map", "On")):
        telling = [one for one in groups if one.by == by and 1 < one.games < everything.games]
        for one in telling[:_GROUPS_PRINTED]:
            if told := scouting.sentences(one):
                yield f"{word} {one.name}, in {counted(one.games, 'game')}. {' '.join(told)}"


def add_lessons(page: Document, season: Season, themes: Sequence[Theme], link: Link) -> None:
    if not coaching_of(season.info.game):
        return
    page.section("Costliest mistakes" if season.scouted else "What to practise")
    if not themes:
        page.paragraph(_no_lessons(season))
        return
    page.add(tag("ol", "themes", (_theme(season, theme, link) for theme in themes)))
    fields = Lesson.__struct_fields__
    rows: list[list[Cell]] = [
        [str(game.recording), *(getattr(lesson, field) for field in fields)]
        for game in season.games
        for lesson in game.lessons
    ]
    every = tag("span", "download", "Every lesson: ", page.data("lessons", ["file", *fields], rows))
    page.add(tag("p", "muted", "Each game has up to three lessons. Their costs are rough. ", every))


def add_scouting(page: Document, season: Season) -> None:
    everything, *groups = scouting.tendencies(season)
    if not (told := scouting.sentences(everything)):
        return
    page.section("What to expect" if season.scouted else "What opponents can expect")
    page.add(tag("p", "", user_text(sentence)) for sentence in told)
    caption = "Brackets hold numbers of games, and times are medians. "
    for by, title in (("faction", season.info.faction_word), ("map", "map")):
        if found := [one for one in groups if one.by == by]:
            table = scouting.table(title.capitalize(), found)
            page.table(f"habits-by-{by}", *table, caption, most=GROUPS_SHOWN)
            caption = ""


def _no_lessons(season: Season) -> str:
    if not coaching_of(season.info.game):
        return ""
    return "Nothing in this play is clearly worse than what winners do."


def _record(season: Season, theme: Theme) -> Iterator[str]:
    each = round(theme.cost / theme.games, -1)
    yield (
        f"In {theme.games:,} of {counted(len(season.games), 'game')}, at roughly {each:,.0f} "
        f"resources{' each time' * (theme.games > 1)}."
    )
    if change := theme.change:
        yield (
            f"{_TRENDS[change.trend]}: {change.later:,} of the last {change.games:,} games, and "
            f"{change.earlier:,} of the first {change.games:,}."
        )
    elif len(season.games) > 1:
        yield "Too few games have a date to show a trend."


def _theme(season: Season, theme: Theme, link: Link) -> Markup:
    examples = (
        tag(
            "li",
            "",
            tag("p", "", tag("b", "", _when(game, lesson)), " ", lesson.text),
            tag("p", "muted", game.setting, f". From {lesson.yardstick}. ", link(game)),
        )
        for game, lesson in theme.examples
    )
    about = tag("h3", "", theme.title), tag("p", "", " ".join(_record(season, theme)))
    advice = tag("p", "advice", theme.advice)
    return tag("li", "", tag("div", "", about, advice), tag("ol", "examples", examples))


def _when(game: Game, lesson: Lesson) -> str:
    scale = game.info.clock_scale
    return f"{clock(lesson.since_ms, scale)} to {clock(lesson.until_ms, scale)}"
