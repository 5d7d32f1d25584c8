"""The player book: the user's own record of finished matches, in SQLite.

It holds facts and no conclusions: ``History`` works those out. A match with no date is filed under
the time at which it was entered, by when it was certainly over.
"""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from pathlib import Path

import msgspec

from ...errors import InitiativeError
from ...storage import data_folder
from .entry import Entry
from .history import Played, Seat

FORMAT = 2
_APPLICATION = int.from_bytes(b"Init")  # tells the book from any other SQLite file
_BUSY_S = 3.0  # how long to wait for another process
_SCHEMA = (
    "CREATE TABLE played (game TEXT, id TEXT, json BLOB NOT NULL, PRIMARY KEY (game, id))",
    "CREATE TABLE files (path BLOB PRIMARY KEY, stamp TEXT NOT NULL) WITHOUT ROWID",
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {FORMAT}",
)
# A damaged page can also show as a value of the wrong type or size.
_TROUBLE = (sqlite3.Error, OSError, ValueError, TypeError, OverflowError, msgspec.DecodeError)

_decode = msgspec.json.Decoder(Played).decode


class BookError(InitiativeError):
    """The book cannot be used. It has been left as it is."""


class Book:
    """Every call opens its own connection, so any thread or process may make it."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or data_folder() / "players.sqlite"

    def matches(self, game: str) -> list[Played]:
        if not self.path.exists():
            return []
        with self._open("BEGIN") as (book, version):
            if version == FORMAT:
                rows = book.execute("SELECT json FROM played WHERE game = ?", (game,))
                return [_decode(json) for (json,) in rows]
            return [match for match in _of_format_1(book) if match.game == game] if version else []

    def enter(self, entries: Iterable[Entry]) -> None:
        """Add the finished matches, all at once."""
        now = int(time.time()) + 1
        if new := [Played.of(one, one.info.played_at or now) for one in entries if one.counts]:
            with self._writing() as book:
                for match in new:
                    _store(book, match)

    def files(self) -> dict[bytes, str]:
        """The files of the game's folders that have been read, and how each stood then."""
        with self._writing() as book:
            return dict(book.execute("SELECT path, stamp FROM files"))

    def note_files(self, stamps: dict[bytes, str]) -> None:
        with self._writing() as book:
            book.executemany("REPLACE INTO files VALUES (?, ?)", stamps.items())

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._open("BEGIN IMMEDIATE") as (book, version):
            if version != FORMAT:
                _upgrade(book, version)
            yield book

    @contextmanager
    def _open(self, begin: str) -> Iterator[tuple[sqlite3.Connection, int]]:
        """One transaction, and the book's format, which is 0 for an empty file."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            book = sqlite3.connect(self.path, timeout=_BUSY_S, isolation_level=None)
            with closing(book), book:
                book.execute(begin)
                yield book, _format_of(book)
        except _TROUBLE as error:
            raise BookError(f"The player book {self.path} cannot be used ({error}).") from None


def _format_of(book: sqlite3.Connection) -> int:
    application, version, tables = book.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if not tables:
        return 0
    if application != _APPLICATION:
        raise ValueError("it is not a player book")
    if version > FORMAT:
        raise ValueError("a newer release of Initiative wrote it")
    return version


def _store(book: sqlite3.Connection, match: Played) -> None:
    key = match.game, match.id
    if known := book.execute("SELECT json FROM played WHERE game = ? AND id = ?", key).fetchone():
        match = _decode(known[0]).joined(match)
    book.execute("REPLACE INTO played VALUES (?, ?, ?)", (*key, msgspec.json.encode(match)))


def _upgrade(book: sqlite3.Connection, version: int) -> None:
    """Format 1's list of files goes, so they are read again for their maps and openings."""
    matches = list(_of_format_1(book)) if version else []
    for table in ("answers", "seats", "matches", "files"):
        book.execute(f"DROP TABLE IF EXISTS {table}")
    for statement in _SCHEMA:
        book.execute(statement)
    for match in matches:
        _store(book, match)


def _of_format_1(book: sqlite3.Connection) -> Iterator[Played]:
    rows = book.execute(
        """SELECT matches.game, matches.id, matches.at, winner, side, name, profile, rating
        FROM matches JOIN seats ON match = number ORDER BY number, side"""
    )
    for (game, id_, at, winner), of_match in groupby(rows, lambda row: row[:4]):
        seats = tuple(
            Seat(side, name, "" if profile.startswith("name:") else profile, rating)
            for *_, side, name, profile, rating in of_match
        )
        yield Played(game, id_, at, seats, winner)
