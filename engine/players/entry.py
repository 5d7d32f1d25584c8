"""What a match says about its players. It is small, immutable and safe to hand to a thread."""

import re
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Literal

import msgspec

from ...adapters.events import MatchInfo, Player
from ...adapters.sources import Recording
from ..match.match import Match
from ..match.transcript import sides_of
from ..messages import Side
from .ratings import is_even

# As games and people put a date in a name: 2023.05.01 201530, 20230501-201530 or 2023-05-01.
_DATE = re.compile(
    r"(?<![^\W_])(20\d\d)([-._ ]?)([01]\d)\2([0-3]\d)"
    r"(?:[-_ T]([0-2]\d)[-._: ]?([0-5]\d)[-._: ]?([0-5]\d))?(?![^\W_])"
)


class Entry(msgspec.Struct, frozen=True):
    info: MatchInfo
    finished: bool
    winner: int | None  # a side
    ratings: dict[int, int]  # by player number, from before the match
    openings: dict[int, str | None] = {}  # by player number

    @property
    def players(self) -> list[Player]:
        """Those who play, without observers."""
        return [player for player in self.info.players if player.side is not None]

    @property
    def sides(self) -> list[Side]:
        return sides_of(self.info)

    @property
    def counts(self) -> bool:
        """Whether it says anything of its players' strength."""
        told = self.winner is not None or bool(self.ratings)
        return self.finished and told and is_even(self.info) and not self.info.simulated


def entry_of(match: Match, *, live: bool = False) -> Entry:
    """The match as it stands, once its header has been read.

    Only a match that has a result gives its ratings and openings, so the end of a live match
    changes nothing for an entry that was taken earlier. ``live`` says that the file was seen to
    grow, which dates a match whose header has no date.
    """
    info, result = match.info, match.result
    assert info
    if live and info.played_at is None:
        info = msgspec.structs.replace(info, played_at=int(time.time()))
    if not result:
        return Entry(info, False, None, {})
    openings = {player.number: match.timeline.opening(player.number) for player in info.players}
    return Entry(info, True, result.winner, dict(match.ratings), openings)


def date_of(info: MatchInfo, recording: Recording) -> tuple[int, Literal["header", "name", "file"]]:
    """The Unix time of a match, and where it comes from. The book trusts only the header."""
    if info.played_at is not None:
        return info.played_at, "header"
    for name in (recording.name, recording.path.name):
        for found in _DATE.finditer(name):
            year, _, month, day, hour, minute, second = found.groups()
            parts = (year, month, day, hour or 12, minute or 0, second or 0)
            with suppress(ValueError):
                return int(datetime(*map(int, parts), tzinfo=UTC).timestamp()), "name"  # pyright: ignore[reportArgumentType]
    return int(recording.changed_at), "file"
