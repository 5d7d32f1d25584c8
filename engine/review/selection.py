"""Which of a player's games a review is about."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime
from typing import NamedTuple

from dateutil import parser
from dateutil.relativedelta import relativedelta

from ...errors import InitiativeError
from ..players.people import folded
from ..text import listed
from .game import Game

_UNITS = "d|days?|w|weeks?|m|months?|y|years?"
_AGO = re.compile(rf"(?:last |a |an )?(\d{{1,4}})? ?({_UNITS})(?: ago)?")
_SPANS = {"d": "days", "w": "weeks", "m": "months", "y": "years"}
_NAMED_DAYS = {"today": "0 days", "yesterday": "1 day"}


class Selection(NamedTuple):
    last: int | None = None
    since: date | None = None
    factions: Sequence[str] = ()
    maps: Sequence[str] = ()

    def __str__(self) -> str:
        """Such as "last 5 as Franks", or nothing for all games."""
        parts = (
            self.last and f"last {self.last}",
            self.factions and f"as {' or '.join(self.factions)}",
            self.maps and f"on {' or '.join(self.maps)}",
            self.since and f"since {self.since}",
        )
        return " ".join(str(part) for part in parts if part)

    def among(self, games: list[Game]) -> list[Game]:
        """``games`` are one player's, oldest first. Raises if none is left."""
        name, word = games[-1].player.name, games[-1].info.faction_word
        factions = _meant(self.factions, games, lambda game: game.player.faction, word)
        maps = _meant(self.maps, games, lambda game: game.info.map, "map")
        chosen = [g for g in games if g.player.faction in factions and g.info.map in maps]
        if self.since:
            chosen = [game for game in chosen if game.day and game.day >= self.since]
        if not chosen:
            undated = sum(not game.day for game in games) if self.since else 0
            note = f"; {undated:,} of their recordings have no date" if undated else ""
            raise InitiativeError(f"{name} has no game {self._replace(last=None)}{note}")
        return chosen[-self.last :] if self.last else chosen


def _meant(
    typed: Sequence[str], games: list[Game], label: Callable[[Game], str], word: str
) -> set[str]:
    """A whole name means itself alone, and a part of one means all that hold it."""
    known = {name: _plain(name) for name in sorted(set(map(label, games)))}
    found = set() if typed else set(known)
    for text in typed:
        wanted = _plain(text)
        names = [name for name in known if known[name] == wanted]
        names = names or [name for name in known if wanted and wanted in known[name]]
        if not names:
            choices = listed([name for name in known if name]) or "none"
            raise InitiativeError(f"no game has the {word} {text!r}; the games have {choices}")
        found.update(names)
    return found


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", folded(name))


def parse_day(text: str, today: date) -> date:
    """The first day of what was typed: a date, a month, a year, or a span before ``today``."""
    words = " ".join(text.lower().split())
    try:
        if ago := _AGO.fullmatch(_NAMED_DAYS.get(words, words)):
            span = {_SPANS[ago[2][0]]: int(ago[1] or 1)}
            return today - relativedelta(**span)  # pyright: ignore[reportArgumentType]
        days = _readings(words, today)
    except (ValueError, OverflowError):
        raise InitiativeError(
            f"--since {text!r} is not a date; type one such as 2026-03-01, 1 March or 2 weeks"
        ) from None
    if len(days) > 1:
        choices = " or ".join(f"{day.day} {day:%B %Y}" for day in sorted(days))
        raise InitiativeError(f"--since {text!r} could be {choices}; type the year first")
    return days.pop()


def _readings(words: str, today: date) -> set[date]:
    """With dots the day comes first, and after a year the month. Otherwise it can be either."""
    if not re.search(r"\d{4}|\d[-./ ]+\d|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", words):
        raise ValueError("it has neither a year nor a month")
    if re.match(r"\d{4}", words):
        orders = (False,)
    elif re.match(r"\d+\. ?\d+\.", words):
        orders = (True,)
    else:
        orders = (False, True)
    plain, days = re.sub(r"(?<=\d)\. ?", "/", words).rstrip("/"), set()
    for day_first in orders:
        # Without a year, it is the latest such day.
        for year in (today.year, today.year - 1):
            default = datetime(year, 1, 1, tzinfo=UTC)
            day = parser.parse(plain, default=default, dayfirst=day_first, ignoretz=True).date()
            if day <= today:
                break
        days.add(day)
    return days
