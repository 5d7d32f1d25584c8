"""Remembers what was made of each recording, so that a second review reads only new files."""

import os
import sqlite3
import zlib
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ...adapters.sources import Recording
from ...errors import InitiativeError
from ...storage import cache_folder, data_folder, source_key
from .pool import Call, Workers

Value = TypeVar("Value")

_SOURCES = ("adapters/**/*.py", "adapters/*/assets/*.csv", "models/*.py", "models/shipped/*",
            "engine/*.py", "engine/features/*.py", "engine/match/*.py", "engine/players/*.py",
            "engine/recordings/*.py", "engine/reports/*.py", "engine/review/*.py",
            "engine/skill/*.py", "engine/pages/*/*.*s")  # fmt: skip
_TABLE = """CREATE TABLE IF NOT EXISTS made (
    kind TEXT, path BLOB, stamp TEXT, value BLOB, PRIMARY KEY (kind, path))"""
_SAVE_EVERY = 200  # recordings, so that an interrupted run keeps most of its work


class Cache:
    """An entry holds while its file, this program and the models are unchanged.

    Trouble with the cache only ever costs time.
    """

    def __init__(self, model: Path | None, workers: Workers) -> None:
        self._path, self._workers = cache_folder() / "reviews.sqlite", workers
        models = [model] if model else sorted((data_folder() / "models").glob("*.model"))
        readable = [path for path in models if path.is_file() and os.access(path, os.R_OK)]
        self._version = source_key(_SOURCES, *(path.read_bytes() for path in readable))

    def each(
        self,
        task: Callable[..., Value],
        calls: Sequence[Call],
        made: type[Value],
        *,
        lasts: Callable[[Value], bool] = lambda value: True,
        label: str,
    ) -> list[Value | InitiativeError]:
        """Like ``Workers.read``. A value, of type ``made``, is kept if it ``lasts``."""
        keys = [(made.__name__, _place(call[0]), self._key(*call)) for call in calls]
        cached = self._use(lambda cache: [_load(cache, key, made) for key in keys])
        found: list[Any] = cached or [None] * len(calls)
        missing = [at for at, value in enumerate(found) if value is None]
        results = self._workers.read(task, [calls[at] for at in missing], label)
        placed = zip(results, missing, strict=True)
        while batch := list(islice(placed, _SAVE_EVERY)):
            rows = []
            for value, at in batch:
                found[at] = value
                if not isinstance(value, InitiativeError) and lasts(value):
                    rows.append((*keys[at], zlib.compress(msgspec.msgpack.encode(value), 1)))
            self._save(rows)
        return found

    def _key(self, recording: Recording, *more: object) -> str:
        with suppress(InitiativeError, OSError):
            return f"{self._version} {recording.stamp}{recording.tag} {more!r}"
        return ""  # reading it will say what is wrong

    def _save(self, rows: list[tuple[Any, ...]]) -> None:
        self._use(lambda cache: cache.executemany("REPLACE INTO made VALUES (?, ?, ?, ?)", rows))

    def _use(self, task: Callable[[sqlite3.Connection], Any]) -> Any:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path, timeout=2)) as cache, cache:
                cache.execute("PRAGMA synchronous = OFF")
                cache.execute(_TABLE)
                return task(cache)
        except (OSError, sqlite3.OperationalError):  # busy, full or read-only
            return None
        except (sqlite3.DatabaseError, UnicodeError):  # damaged
            with suppress(OSError):
                self._path.unlink()
            return None


def _place(recording: Recording) -> bytes:
    return os.fsencode(f"{recording.path.absolute()}/{recording.member or ''}")


def _load(cache: sqlite3.Connection, key: tuple[str, bytes, str], made: type) -> Any:
    query = "SELECT value FROM made WHERE kind = ? AND path = ? AND stamp = ?"
    for (value,) in cache.execute(query, key):
        with suppress(zlib.error, ValueError, TypeError):  # zlib's checksum notices damage
            return msgspec.msgpack.decode(zlib.decompress(value), type=made)
    return None
