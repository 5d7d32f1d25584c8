"""Notices which recordings change, among thousands that do not."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from .games import SUFFIXES
from .sources import STILL_WRITTEN_S
from .tail import Listed, Stamp, list_folder, newest, stamp_of

_NEWEST = 8  # how many files get a look of their own in each scan
_DEPTH = 3  # from the game's own folder down to <profile>/savegame/multi
_MAX_FOLDERS = 200
_RELIST_SECONDS = 8.0  # finds an old file that starts to grow, which leaves its folder unchanged
_COARSE_SECONDS = 2.0  # the coarsest file system clock, FAT's
Places = Callable[[], Sequence[Path]]


class Sighting(NamedTuple):
    path: Path
    appeared: bool  # it began while we watched
    named: bool  # the user gave this very file


class _Listing(NamedTuple):
    made_at: float
    changed_at: float
    files: list[Listed]
    folders: list[Path]


def _is_recording(path: str) -> bool:
    return path.lower().endswith(SUFFIXES) or not Path(path).suffix


def _continues(before: Stamp | None, now: Stamp) -> bool:
    return before is not None and 0 < before.size <= now.size and before.inode == now.inode


class Watcher:
    """Watches files and folders, which need not exist yet. ``places`` is asked again and again."""

    def __init__(self, places: Places) -> None:
        self.places: Sequence[Path] = ()
        self._find_places = places
        self._places_at = 0.0
        self._listings: dict[Path, _Listing] = {}
        self._stamps: dict[Path, Stamp] | None = None

    def scan(self) -> list[Sighting]:
        """The files that changed since the last scan (in the first, lately), newest first."""
        now = time.time()
        if abs(now - self._places_at) > _RELIST_SECONDS:
            self.places, self._places_at = self._find_places(), now
        earlier, self._stamps = self._stamps, {}
        sightings = []
        for path in self.candidates():
            with contextlib.suppress(OSError):
                self._stamps[path] = stamp = stamp_of(path)
                before = earlier.get(path) if earlier else None
                named = path in self.places
                if stamp != before and (named or now - stamp.changed_at < STILL_WRITTEN_S):
                    appeared = earlier is not None and not _continues(before, stamp)
                    sightings.append(Sighting(path, appeared, named))
        return sightings

    def candidates(self) -> list[Path]:
        """The named files, and the newest recordings of the folders."""
        self._listings = dict(self._walk())
        files = [file for listing in self._listings.values() for file in listing.files]
        named = [place for place in self.places if place not in self._listings and place.is_file()]
        return named + [Path(file.path) for file in newest(files, _NEWEST)]

    def _walk(self) -> Iterator[tuple[Path, _Listing]]:
        level, room = list(self.places), _MAX_FOLDERS
        for _ in range(_DEPTH + 1):
            folders, level = [folder for folder in level[:room] if folder.is_dir()], []
            room -= len(folders)
            for folder in folders:
                with contextlib.suppress(OSError):
                    listing = self._list(folder)
                    level += listing.folders
                    yield folder, listing

    def _list(self, folder: Path) -> _Listing:
        now, changed_at = time.time(), folder.stat().st_mtime
        known = self._listings.get(folder)
        if known and known.changed_at == changed_at:
            # A second change within one tick of the file system's clock leaves the time as it was.
            doubtful = abs(known.made_at - changed_at) < _COARSE_SECONDS
            if 0 <= now - known.made_at < (_COARSE_SECONDS / 2 if doubtful else _RELIST_SECONDS):
                return known
        files, folders = list_folder(folder)
        recordings = [file for file in files if _is_recording(file.path)]
        return _Listing(now, changed_at, newest(recordings, _NEWEST), folders)
