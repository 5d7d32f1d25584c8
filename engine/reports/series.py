"""One page on several matches: the score and curves of each series, with links to the reports."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from markupsafe import Markup
from msgspec.structs import replace

from ...adapters.games import SUFFIXES
from ...adapters.sources import Recording
from ...errors import InitiativeError
from ..match.match import Match
from ..match.summary import ending
from ..players.people import People, bare_name, side_of_first
from ..players.series import Game, numbered, score, undecided
from ..recordings.views import View, most_complete
from ..text import listed
from . import charts, markup
from .charts import Curve
from .markup import Content, link, section, tag, user_text
from .match import setting, turn


class Unread(Game, kw_only=True):
    file: str


class Reported(Game, kw_only=True):
    """What the page needs of one recording."""

    curve: Curve
    view: View
    played_at: int | None
    setting: str
    ending: str
    report: Path = Path()

    @classmethod
    def of(cls, match: Match, recording: Recording, curve: Curve) -> "Reported":
        assert match.info
        return cls(
            id=match.info.id,
            recorded=match.result.winner if match.result else None,
            curve=curve,
            view=View.of(match),
            played_at=match.info.played_at,
            setting=setting(match, recording),
            ending=ending(match),
        )

    def like(self, first: "Reported") -> "Reported":
        """This game, with its people on the sides and in the colours that they had in ``first``."""
        curve, recorded = self.curve, self.recorded
        if side_of_first(first.curve.card.sides, curve.card.sides):
            curve, recorded = curve.turned(), None if recorded is None else 1 - recorded
        curve = dataclasses.replace(curve, tones=first.curve.tones)
        return replace(self, curve=curve, recorded=recorded)


Series = list[Reported | Unread]


def distinct(files: Series) -> list[Reported]:
    """Each match once, by its most complete recording. They go by date if all have one."""
    games = _read(files)
    found = [games[at] for at in dict.fromkeys(most_complete([game.view for game in games]))]
    dated = all(game.played_at for game in found)
    return sorted(found, key=lambda game: game.played_at or 0) if dated else found


def group(files: Series) -> list[Series]:
    """The games between the same people, with a place for each unreadable file among them."""
    games = distinct(files)
    cards = [game.curve.card for game in games]
    people = People(player for card in cards for side in card.sides for player in side.players)
    by_people: dict[object, list[Reported]] = defaultdict(list)
    for game, card in zip(games, cards, strict=True):
        teams = frozenset(people.team(side.players) for side in card.sides)
        by_people[card.game, teams].append(game)
    found: list[Series] = [[game.like(own[0]) for game in own] for own in by_people.values()]
    series_of = {game.id: series for series in found for game in series}

    before: Reported | None = None
    gap: list[Unread] = []
    for file in files:
        if isinstance(file, Unread):
            gap += [file] if file.file.lower().endswith((*SUFFIXES, ".zip")) else []
            continue
        series = series_of[file.id]
        if gap and (before is None or series_of[before.id] is series):
            at = [game.id for game in series].index(before.id) + 1 if before else 0
            series[at:at] = gap
        before, gap = file, []
    return found


def state_winner(groups: Sequence[Series], statement: str) -> None:
    """Carry out a ``--winner``, such as "2=Ada"."""
    number, _, name = (part.strip() for part in statement.partition("="))
    if not (number.isdecimal() and len(number) < 5 and name):
        raise InitiativeError(f"--winner {statement}: give a game's number and a player, as 2=Ada")
    found = [
        (game, side)
        for series in groups
        for at, game in numbered(series)
        for side, team in enumerate(_read(series)[0].curve.card.sides)
        if at == int(number) and len(series) > 1
        if any(name == p.profile or bare_name(name) == bare_name(p.name) for p in team.players)
    ]
    if not found:
        raise InitiativeError(f"--winner {statement}: no series of {name} has a game {number}")
    if len(found) > 1:
        raise InitiativeError(f"--winner {statement}: that fits several series; report on one")
    game, side = found[0]
    game.stated = side


def series_page(files: Series, winners: Iterable[str], folder: Path) -> bytes:
    """The page on these files, in the user's order, as it must be to lie in ``folder``."""
    groups = group(files)
    for statement in winners:
        state_winner(groups, statement)
    serieses = [series for series in groups if len(series) > 1]
    singles = [_read(series)[0] for series in groups if len(series) == 1]
    unread = [file.file for file in files if isinstance(file, Unread)]
    title = " v ".join(_read(serieses[0])[0].curve.names) if len(serieses) == 1 else "Matches"
    lead = "No two of these matches are between the same players."
    if serieses:
        lead = (
            "Each curve is a model's estimate of the chance of winning through one game. "
            "A dotted line is from the match alone, as if the players were equal. The numbers "
            "are the turning points."
        )
    if repeats := len(_read(files)) - len(distinct(files)):
        lead += f" Further recordings of the same matches, which are not counted: {repeats}."
    body = (
        tag("h1", "", "Series summary" if serieses else "Matches"),
        tag("p", "muted", lead),
        (tag("section", "series", _series(series, folder)) for series in serieses),
        section("Single games", "", _singles(singles, folder)) if singles else None,
        unread and section("Not read", "", tag("p", "", user_text(listed(unread)))),
        tag("footer", "", "Made by Initiative from the recordings."),
    )
    return markup.page(title, body, ["report.css"], "report.js")


def _read(files: Series) -> list[Reported]:
    return [file for file in files if isinstance(file, Reported)]


def _series(series: Series, folder: Path) -> Iterator[Content]:
    curve = _read(series)[0].curve
    first, second = (
        tag("span", f"entrant alone {tone}", user_text(name))
        for name, tone in zip(curve.names, curve.tones, strict=True)
    )
    points = tag("span", "length score", "{} – {}".format(*score(series)))
    yield tag("h2", "heading", first, " ", points, " ", second)
    if numbers := undecided(series):
        which = listed([str(number) for number in numbers])
        games = f"games {which} have" if len(numbers) > 1 else f"game {which} has"
        advice = f"To state one, add --winner {numbers[0]}=NAME to the command."
        yield tag("p", "undecided", f"The score is incomplete, since {games} no winner. {advice}")
    for number, game in numbered(series):
        if isinstance(game, Reported):
            yield _game(number, game, folder)
            continue
        stated = None if game.stated is None else (curve.name(game.stated), " won, as stated. ")
        why = user_text(game.file), " could not be read"
        yield tag("div", "game", tag("h3", "", f"Game {number}: ", stated, why))


def _game(number: int, game: Reported, folder: Path) -> Markup:
    curve, sides = game.curve, []
    for at, side in enumerate(curve.card.sides):
        factions = ", ".join(player.faction for player in side.players if player.faction)
        sides.append((curve.name(at), f" ({factions})" if factions else None))
    return tag(
        "div",
        "game",
        tag("h3", "", link(f"Game {number}", game.report, folder), ": ", _verdict(game)),
        tag("p", "muted", sides[0], " v ", sides[1], game.setting and f". {game.setting}"),
        charts.win_chart(curve),
        tag("ol", "turns", (turn(curve, *each) for each in enumerate(curve.swings, 1))),
    )


def _verdict(game: Reported) -> Content:
    if game.winner is None:
        return user_text(game.ending)
    if game.winner != game.recorded:
        return game.curve.name(game.winner), " won, as stated"
    return game.curve.name(game.winner), f" won in {game.curve.clock(game.curve.game_ms[-1])}"


def _singles(games: list[Reported], folder: Path) -> Markup:
    rows = []
    for game in games:
        first, second = map(user_text, game.curve.names)
        rows.append(
            (link([first, " v ", second], game.report, folder), game.setting, _verdict(game))
        )
    return markup.table(("Match", "Map and date", "Result"), rows)
