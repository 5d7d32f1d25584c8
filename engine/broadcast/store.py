"""The series and the caster's names, in a SQLite file that several servers may share.

Each change is made under the file's lock, to what the file holds at that moment, so there is
nothing to merge. A file that cannot be used is left alone, and the broadcast goes on from memory.
"""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from .names import Names
from .series import Series

FORMAT = 1

_NAMES = "names"  # the key of that row; all others are series
_BUSY_SECONDS = 1.0


class Store:
    """With no ``path``, nothing is kept. Change its contents only inside ``changing``."""

    def __init__(self, path: Path | None = None) -> None:
        self.series: dict[str, Series] = {}
        self.names = Names()
        self.revision = 0  # rises with each change
        self.failing = False
        self._path = path
        self._file: sqlite3.Connection | None = None
        self._read_version: int | None = None
        self._has_read = False
        self._unsaved: set[str] = set()  # keys, also of changes made while the file was failing
        self.refresh()

    def refresh(self) -> None:
        """Take up what other servers have changed."""
        with self._trying():
            self._read()

    @contextmanager
    def changing(self) -> Iterator[set[str]]:
        """The block adds the keys of the series that it has changed or removed."""
        with self._trying():
            if file := self._open():
                file.execute("BEGIN IMMEDIATE")
                self._read()
        keys, names = set(), self.names
        try:
            yield keys
        finally:
            self.revision += 1
            self._unsaved |= keys
            if self.names != names:
                self._unsaved.add(_NAMES)
            with self._trying():
                if self._file and self._file.in_transaction:
                    self._write(self._file)

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._file = self._read_version = None

    def _open(self) -> sqlite3.Connection | None:
        if self._path and not self._file:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._file = file = sqlite3.connect(
                self._path, timeout=_BUSY_SECONDS, isolation_level=None
            )
            (version,) = file.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise sqlite3.DatabaseError("a newer release of Initiative wrote it")
            # With these two, a change does not wait for the disk, so viewers do not either.
            file.execute("PRAGMA journal_mode = WAL")
            file.execute("PRAGMA synchronous = NORMAL")
            if not version:
                file.execute("CREATE TABLE IF NOT EXISTS kept (key TEXT PRIMARY KEY, json BLOB)")
                file.execute(f"PRAGMA user_version = {FORMAT}")
        return self._file

    def _read(self) -> None:
        """After a failure, what is in memory is newer than the file."""
        if not (file := self._open()):
            return
        (version,) = file.execute("PRAGMA data_version").fetchone()
        if version == self._read_version or (self.failing and self._has_read):
            return
        rows = dict(file.execute("SELECT key, json FROM kept"))
        self.names = msgspec.json.decode(rows.pop(_NAMES, b"{}"), type=Names)
        self.series = {key: msgspec.json.decode(row, type=Series) for key, row in rows.items()}
        self._read_version, self._has_read = version, True
        self.revision += 1

    def _write(self, file: sqlite3.Connection) -> None:
        for key in self._unsaved:
            kept = self.names if key == _NAMES else self.series.get(key)
            if kept:
                file.execute("REPLACE INTO kept VALUES (?, ?)", (key, msgspec.json.encode(kept)))
            else:
                file.execute("DELETE FROM kept WHERE key = ?", (key,))
        file.execute("COMMIT")
        self.failing, self._unsaved = False, set()

    @contextmanager
    def _trying(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, msgspec.DecodeError, TypeError) as error:
            if not self.failing:
                logging.getLogger(__name__).warning(
                    "Cannot use %s, so a restart would lose the series and names: %s",
                    self._path,
                    error,
                )
            self.failing = True
            self.close()
