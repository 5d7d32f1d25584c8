"""What was on air and where its clock stood, so that a restart can take it up."""

import hashlib
import os

import msgspec

from ...storage import data_folder, write_atomically
from ..messages import Side
from .scene import AiredGame

_VERSION = 2
_KEEP_SECONDS = 6 * 3600  # the next day's broadcast starts afresh


class Mark(msgspec.Struct, kw_only=True):
    path: str
    game_ms: int
    ended: bool = False  # by hand


class LiveMark(Mark):
    head: bytes  # finds the file again after a rename


class PackMark(Mark):
    name: str  # the recording's label
    on_air: bool = True  # or the caster had gone back to live matches
    places: dict[str, int] = {}  # by a pack's path and a label, where recordings were left


class Rated(msgspec.Struct):
    """The players whom ``--ratings`` was typed for."""

    ratings: str
    sides: list[Side]


class Marks(msgspec.Struct, kw_only=True):
    version: int = _VERSION
    live: LiveMark | None = None
    pack: PackMark | None = None
    rated: Rated | None = None
    grown: list[str] = []  # the ids of the latest matches whose files were seen to grow
    aired: dict[str, list[AiredGame]] = {}  # format 1 only, by the key of their series


class Bookmark:
    """One file for each ``launch``, a text that tells one way of starting from another."""

    def __init__(self, launch: str) -> None:
        name = hashlib.sha256(os.fsencode(launch)).hexdigest()[:16]
        self._path = data_folder() / "on-air" / f"{name}.json"

    def load(self, wall: float) -> Marks:
        try:
            if wall - self._path.stat().st_mtime < _KEEP_SECONDS:
                marks = msgspec.json.decode(self._path.read_bytes(), type=Marks)
                if marks.version <= _VERSION:
                    return msgspec.structs.replace(marks, version=_VERSION)
        except (OSError, msgspec.DecodeError):
            pass  # without it, a match that is under way is held, which spoils nothing
        return Marks()

    def save(self, encoded: bytes) -> None:
        """It is saved once a second and may be lost, so it does not wait for the disk."""
        write_atomically(self._path, encoded, durable=False)
