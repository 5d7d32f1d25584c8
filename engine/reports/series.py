"""One page on several matches: the score and curves of each series, with links to the reports."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from ...adapters.sources import Recording
from ..match.match import Match
from ..match.summary import ending
from ..players.people import bare_name, side_of_first
from ..text import listed
from . import charts, markup
from .charts import Curve
from .markup import Content, link, section, tag, user_text
from .match import Coverage, setting, turn


class Game(NamedTuple):
    """What the page needs of one recording."""

    curve: Curve
    coverage: Coverage
    winner: int | None
    played_at: int | None
    setting: str
    ending: str
    report: Path = Path()

    @classmethod
    def of(cls, match: Match, recording: Recording) -> "Game":
        assert match.info
        winner = match.result.winner if match.result else None
        played_at = match.info.played_at
        return cls(
            Curve.of(match),
            Coverage.of(match),
            winner,
            played_at,
            setting(match, recording),
            ending(match),
        )

    def turned(self) -> "Game":
        """The same game with the sides exchanged."""
        winner = None if self.winner is None else 1 - self.winner
        return self._replace(curve=self.curve.turned(), winner=winner)


@dataclass
class Series:
    """Games between the same people, who have the same side and colour in all of them."""

    games: list[Game]

    def take(self, game: Game) -> bool:
        """Add the game if it belongs here."""
        first = self.games[0].curve
        side = side_of_first(first.card.sides, game.curve.card.sides)
        if side is None or first.card.game != game.curve.card.game:
            return False
        game = game.turned() if side else game
        self.games.append(game._replace(curve=replace(game.curve, tones=first.tones)))
        return True

    @property
    def score(self) -> list[int]:
        return [sum(game.winner == side for game in self.games) for side in range(2)]


def distinct(games: Iterable[Game]) -> list[Game]:
    """Each match once, by its most complete recording. They go by date if all have one."""
    best: dict[str, Game] = {}
    for game in games:
        match, extent = game.coverage
        if match not in best or extent > best[match].coverage.extent:
            best[match] = game
    found = list(best.values())
    dated = all(game.played_at for game in found)
    return sorted(found, key=lambda game: game.played_at or 0) if dated else found


def group(games: Iterable[Game]) -> list[Series]:
    found: list[Series] = []
    by_person: dict[str, list[Series]] = defaultdict(list)  # by profile id, and by name
    for game in games:
        people = [
            (player.profile, bare_name(player.name))
            for side in game.curve.card.sides
            for player in side.players
        ]
        if not any(series.take(game) for key in people[0] if key for series in by_person[key]):
            found.append(Series([game]))
            for key in (key for person in people for key in person):
                by_person[key].append(found[-1])
    return found


def series_page(games: Sequence[Game], unread: Sequence[str], folder: Path) -> bytes:
    """The page, as it must be to lie in ``folder``. ``unread`` names the recordings that failed."""
    matches = distinct(games)
    groups = group(matches)
    serieses = [series for series in groups if len(series.games) > 1]
    singles = [series.games[0] for series in groups if len(series.games) == 1]
    title = " v ".join(serieses[0].games[0].curve.names) if len(serieses) == 1 else "Matches"
    repeats = len(games) - len(matches)
    body = (
        tag("h1", "", "Series summary" if serieses else "Matches"),
        tag(
            "p",
            "muted",
            "Each curve is a model's estimate of the chance of winning through one game. "
            "A dotted line is from the match alone, as if the players were equal. The numbers "
            "are the turning points."
            if serieses
            else "No two of these matches are between the same players.",
            f" Further recordings of the same matches, which are not counted: {repeats}."
            * bool(repeats),
        ),
        (tag("section", "series", _series(series, folder)) for series in serieses),
        section("Single games", "", _singles(singles, folder)) if singles else None,
        unread and section("Not read", "", tag("p", "", user_text(listed(unread)))),
        tag("footer", "", "Made by Initiative from the recordings."),
    )
    return markup.page(title, body, ["report.css"], "report.js")


def _series(series: Series, folder: Path) -> Iterator[Content]:
    curve = series.games[0].curve
    first, second = (
        tag("span", f"entrant alone {tone}", user_text(name))
        for name, tone in zip(curve.names, curve.tones, strict=True)
    )
    score = tag("span", "length score", "{} – {}".format(*series.score))
    yield tag("h2", "heading", first, " ", score, " ", second)
    for number, game in enumerate(series.games, 1):
        curve = game.curve
        sides = [
            (curve.name(at), f" ({factions})" * bool(factions))
            for at, side in enumerate(curve.card.sides)
            for factions in [", ".join(filter(None, (player.faction for player in side.players)))]
        ]
        yield tag(
            "div",
            "game",
            tag("h3", "", link(f"Game {number}", game.report, folder), ": ", _verdict(game)),
            tag("p", "muted", sides[0], " v ", sides[1], f". {game.setting}" * bool(game.setting)),
            charts.win_chart(curve),
            tag("ol", "turns", (turn(curve, *each) for each in enumerate(curve.swings, 1))),
        )


def _verdict(game: Game) -> Content:
    if game.winner is None:
        return user_text(game.ending)
    return game.curve.name(game.winner), f" won in {game.curve.clock(game.curve.game_ms[-1])}"


def _singles(games: list[Game], folder: Path) -> Markup:
    rows = (
        (
            link([user_text(names[0]), " v ", user_text(names[1])], game.report, folder),
            game.setting,
            _verdict(game),
        )
        for game in games
        for names in [game.curve.names]
    )
    return markup.table(("Match", "Map and date", "Result"), rows)
