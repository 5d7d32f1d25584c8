"""A season's lessons added up: what cost the player most, and whether it is getting better."""

from collections import defaultdict
from typing import Literal, NamedTuple

from ...adapters.coaching import LessonKind, coaching_of
from ..match.lessons import MOST_LESSONS, Lesson
from . import figures
from .game import Game
from .season import Season

_EXAMPLES = 3
_FEWEST_GAMES = 3  # in each half of a season
_CLEAR = 0.1  # the p-value below which a change counts

Trend = Literal["better", "worse", "unclear"]


class Change(NamedTuple):
    """In how many of the earlier, and of the later, half of the dated games a lesson came."""

    games: int  # in each half
    earlier: int
    later: int

    @property
    def trend(self) -> Trend:
        p_value = figures.p_of_split(
            self.later, self.games, self.earlier + self.later, 2 * self.games
        )
        if p_value >= _CLEAR:
            return "unclear"
        return "better" if self.later < self.earlier else "worse"


class Theme(NamedTuple):
    """All the lessons of one kind."""

    kind: LessonKind
    title: str
    advice: str
    games: int
    cost: int  # of all of them
    change: Change | None  # None with too few dated games
    examples: list[tuple[Game, Lesson]]  # the worst first

    def as_record(self) -> dict[str, object]:
        """For ``--json``, where an example is named by its file."""
        return self._asdict() | {
            "change": self.change and {**self.change._asdict(), "trend": self.change.trend},
            "examples": [str(game.recording) for game, _ in self.examples],
        }


def themes(season: Season) -> list[Theme]:
    """The three that cost most."""
    if not (coaching := coaching_of(season.info.game)):
        return []
    by_kind: dict[LessonKind, list[tuple[Game, Lesson]]] = defaultdict(list)
    for game in season.games:
        for lesson in game.lessons:
            by_kind[lesson.kind].append((game, lesson))
    found = []
    for kind, lessons in by_kind.items():
        worst = sorted(lessons, key=lambda pair: -pair[1].cost)[:_EXAMPLES]
        cost, (title, advice) = sum(lesson.cost for _, lesson in lessons), coaching.kinds[kind]
        found.append(Theme(kind, title, advice, len(lessons), cost, _change(season, kind), worst))
    return sorted(found, key=lambda theme: -theme.cost)[:MOST_LESSONS]


def _change(season: Season, kind: LessonKind) -> Change | None:
    came = [any(one.kind == kind for one in game.lessons) for game in season.games if game.day]
    half = len(came) // 2
    return Change(half, sum(came[:half]), sum(came[-half:])) if half >= _FEWEST_GAMES else None
