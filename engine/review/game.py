"""One game of a season, seen from the side of the player under review."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import cached_property
from statistics import fmean
from typing import Literal

from ...adapters.events import MatchInfo, Player
from ...adapters.sources import Recording
from ..match.lessons import Lesson
from ..messages import Pregame
from ..reports.markup import Content, user_text
from .digest import Digest, Play


@dataclass
class Game:
    recording: Recording
    digest: Digest
    player: Player
    opponent_label: str = ""  # by the opponents' latest names, so the same in all their games
    pregame: Pregame | None = None
    lessons: list[Lesson] = field(default_factory=list)

    @cached_property
    def info(self) -> MatchInfo:
        return self.digest.entry.info

    @property
    def side(self) -> int:
        return self.player.side or 0

    @cached_property
    def opponents(self) -> list[Player]:
        return [player for player in self.digest.entry.players if player.side != self.side]

    @property
    def opponent(self) -> str:
        return ", ".join(player.name for player in self.opponents)

    @property
    def won(self) -> bool:
        return self.digest.entry.winner == self.side

    @property
    def expected(self) -> float:
        """The player's chance before the game, or NaN."""
        return self.pregame.win[self.side] if self.pregame else math.nan

    @cached_property
    def date(self) -> datetime:
        return datetime.fromtimestamp(min(max(self.digest.date, 0), 2**33), UTC)

    @property
    def day(self) -> "date | None":
        """The day of play. A file's date may be only that of a copy, and gives none."""
        return None if self.digest.dated_by == "file" else self.date.date()

    @property
    def setting(self) -> Content:
        opening = f"{self.day}, against " if self.day else "Against "
        return opening, user_text(self.opponent), self.info.map and f" on {self.info.map}"

    @property
    def seconds(self) -> float:
        return self.digest.end_ms * self.info.clock_scale / 1000

    @property
    def format(self) -> str:
        others = len(self.opponents)
        against_ai = "" if all(player.human for player in self.opponents) else " against the AI"
        return f"{len(self.digest.entry.players) - others}v{others}{against_ai}"

    @property
    def play(self) -> Play:
        return self.digest.plays[self.player.number]

    @property
    def rival(self) -> Player | None:
        """The opponent, if there is only one."""
        return self.opponents[0] if len(self.opponents) == 1 else None

    @property
    def rival_opening(self) -> str | None:
        return self.rival and self.digest.plays[self.rival.number].opening

    @property
    def turn(self) -> Literal["thrown", "comeback"] | None:
        return self.digest.turn and ("comeback" if self.won else "thrown")

    def against(self, figure: Callable[[Play], float | None]) -> tuple[float, float]:
        """The player's figure and the mean of the opponents', or NaN unless both have one."""
        own = figure(self.play)
        theirs = [figure(self.digest.plays[player.number]) for player in self.opponents]
        known = [value for value in theirs if value is not None]
        return (own, fmean(known)) if own is not None and known else (math.nan, math.nan)
