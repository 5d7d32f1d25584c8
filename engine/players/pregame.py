"""The chance before a match, from the best source that has one.

The sources are, best first: what the user typed, the ratings in a finished recording, the game's
ladder service, and earlier matches. Trouble with the ladder or the book never stops a match.
"""

import logging
from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

from ...adapters import games
from ...errors import InitiativeError
from ..messages import Pregame
from ..text import listed
from .book import Book, BookError
from .entry import Entry
from .history import History, Played
from .people import side_of_first
from .preview import Preview, preview_of
from .ratings import Ratings, is_even, parse_ratings, rated_pregame, typed_pregame

_log = logging.getLogger(__name__)


class Finding(NamedTuple):
    pregame: Pregame | None
    note: str = ""  # why a better source was of no use, in sentences for the desk
    preview: Preview | None = None


def known_pregame(
    entry: Entry, ratings: Ratings | str = "auto", first: Entry | None = None
) -> Pregame | None:
    """What was typed, or else what the recording holds. It does no I/O.

    What was typed is for the players of ``first``, which by default is this match.
    """
    ratings = parse_ratings(ratings)
    if ratings == "off":
        return None
    typed = None
    if not isinstance(ratings, str):
        side = side_of_first(first.sides, entry.sides) if first else 0
        typed = None if side is None else typed_pregame(ratings, entry.info.rating_scale, side)
    return typed or rated_pregame(entry.info, entry.ratings)


def pregames(entries: Sequence[Entry], ratings: Ratings) -> list[Pregame | None]:
    """The chance before each of a command's matches, off air.

    Only with "book" does anything count but these matches, and they are then entered in it.
    """
    if ratings == "off":
        return [None] * len(entries)
    booked = _through_book(entries) if ratings == "book" else {}

    @cache
    def history(game: str) -> History:
        dated = [
            Played.of(entry, entry.info.played_at)
            for entry in entries
            if entry.info.game == game and entry.counts and entry.info.played_at
        ]
        return History([*booked.get(game, []), *dated])

    return [
        known_pregame(entry, ratings, entries[0]) or history(entry.info.game).pregame(entry)
        for entry in entries
    ]


def find_pregame(
    entry: Entry,
    ratings: Ratings | str = "auto",
    *,
    ladder: bool = False,
    unaired: Collection[str] = (),
) -> Finding:
    """Ask every source for a match on air, the ladder only if ``ladder``. It blocks.

    The matches with the ids in ``unaired`` are not used, even if they are in the book.
    """
    if parse_ratings(ratings) == "off":
        return Finding(None)
    found = Finding(known_pregame(entry, ratings))
    if ladder and not found.pregame:
        found = _from_ladder(entry)
    try:
        earlier = Book().matches(entry.info.game)
    except BookError as error:
        return Finding(found.pregame, f"{found.note} {error}".strip())
    history = History(match for match in earlier if match.id not in unaired)
    return Finding(found.pregame or history.pregame(entry), found.note, preview_of(entry, history))


def _from_ladder(entry: Entry) -> Finding:
    look_up, players = games.ladder_of(entry.info.game), entry.players
    known = any(player.profile for player in players)
    if not (look_up and known and is_even(entry.info)) or entry.info.simulated:
        return Finding(None)
    try:
        ratings = look_up(entry.info)
    except InitiativeError as error:
        return Finding(None, str(error))
    if pregame := rated_pregame(entry.info, ratings, "ladder"):
        return Finding(pregame)
    unrated = listed([player.name for player in players if player.number not in ratings])
    return Finding(None, f"The ladder has no rating for {unrated}.")


def enter_match(*entries: Entry) -> None:
    """Put finished matches in the book. It blocks, and is thread-safe."""
    try:
        Book().enter(entries)
    except BookError as error:
        _log.warning("%s", error)


def _through_book(entries: Sequence[Entry]) -> dict[str, list[Played]]:
    """By game, what the book held before these were entered. A read-only one still answers."""
    book, held = Book(), {}
    try:
        held = {game: book.matches(game) for game in {entry.info.game for entry in entries}}
        book.enter(entries)
    except BookError as error:
        _log.warning("%s", error)
    return held
