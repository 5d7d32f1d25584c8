"""Fills the player book from the game's folders, in a process of low priority.

A process, unlike a thread, takes no time from the loop that serves viewers. The book notes each
file that has been read, so a later start reads only what is new.
"""

import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ...adapters.games import game_folders
from ...adapters.sources import Recording, find_recordings
from ...errors import InitiativeError, RecordingError, UnsupportedMatch
from ..players.book import Book
from ..players.entry import Entry, entry_of
from .one import score

_BATCH = 50  # files to a transaction, so that no other writer waits long


@contextmanager
def filling_book(folders: Iterable[Path] | None = None) -> Iterator[None]:
    """Fill the book in the background while the block runs. What is read by its end is kept."""
    paths = [str(folder.absolute()) for folder in (game_folders() if folders is None else folders)]
    child = None
    if paths:
        with suppress(OSError):
            child = _start(paths)
    try:
        yield
    finally:
        if child:
            child.kill()  # SQLite undoes a transaction that was under way
            child.wait()


def _start(paths: list[str]) -> subprocess.Popen[bytes]:
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-P", "-m", __name__, *paths]
    flags = subprocess.IDLE_PRIORITY_CLASS if sys.platform == "win32" else 0
    child = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, creationflags=flags)
    if sys.platform != "win32":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, child.pid, 19)
    return child


def fill_book(folders: Iterable[Path]) -> None:
    """Enter every finished match in ``folders`` that is new."""
    book = Book()
    known = book.files()
    new = [(one, stamp) for one, stamp in _stamped(folders) if known.get(_key(one)) != stamp]
    for first in range(0, len(new), _BATCH):
        entries, stamps = [], {}
        for recording, stamp in new[first : first + _BATCH]:
            with suppress(InitiativeError):  # withheld for now, so it is read again next time
                entries += _entries(recording)
                stamps[_key(recording)] = stamp
        book.enter(entries)
        book.note_files(stamps)


def _stamped(folders: Iterable[Path]) -> Iterator[tuple[Recording, str]]:
    for folder in folders:
        with suppress(InitiativeError, OSError):  # an empty folder
            for recording in find_recordings([folder]):
                with suppress(InitiativeError, OSError):  # a broken zip, or a file that has gone
                    yield recording, repr(recording.stamp)


def _entries(recording: Recording) -> list[Entry]:
    try:
        return [entry_of(score(recording))]
    except (RecordingError, UnsupportedMatch):
        return []


def _key(recording: Recording) -> bytes:
    return os.fsencode(str(recording))


if __name__ == "__main__":
    fill_book(map(Path, sys.argv[1:]))
