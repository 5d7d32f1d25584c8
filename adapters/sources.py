"""Finds recordings in the files, folders and zips that a user names, and reads them."""

import re
import time
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import BinaryIO, cast

from ..errors import RecordingError
from .games import SUFFIXES
from .tail import open_shared

MAX_RECORDING_BYTES = 256 << 20  # a four-hour, eight-player game is about 40 MB
TOO_LARGE = f"larger than the limit of {MAX_RECORDING_BYTES >> 20} MB"
MAX_ZIP_ENTRIES, MAX_ZIP_BYTES = 10_000, 32 << 30  # a whole tournament has a few hundred games
STILL_WRITTEN_S = 600  # a file changed this recently may belong to a paused match

_SUFFIXES = (*SUFFIXES, ".zip")
_ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")
_INDEX_ENTRY_BYTES = 500  # room for a long path
_TOO_MANY = f"the zip holds more than the limit of {MAX_ZIP_ENTRIES:,} files"

# zipfile believes the offsets, names and flags that it finds, so damage shows in all these ways.
_ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    OSError,
    ValueError,
    KeyError,
    OverflowError,
)


@dataclass(frozen=True)
class Recording:
    """A file, or a member of a zip, that should hold one match."""

    path: Path
    member: str | None = None  # empty for a zip that cannot be listed

    @property
    def name(self) -> str:
        return PurePosixPath(self.member).name if self.member else self.path.name

    def __str__(self) -> str:
        return f"{self.path}/{self.member}" if self.member else str(self.path)

    @property
    def may_be_growing(self) -> bool:
        """Whether the game may still be writing it."""
        return self.member is None and time.time() - self.path.stat().st_mtime < STILL_WRITTEN_S

    def read(self) -> bytes:
        with open_shared(self.path) as file:
            if self.member is None:
                size = _allowed(file.seek(0, 2))
                file.seek(0)
                return file.read(size)
            try:
                return _unzip(_open_zip(file), self.member)
            except _ZIP_ERRORS as error:
                raise RecordingError(f"the zip cannot be read: {error}") from None


def _allowed(size: int) -> int:
    if size > MAX_RECORDING_BYTES:
        raise RecordingError(TOO_LARGE)
    return size


class _IndexGuard:
    """A file that refuses one long read, which is how zipfile takes in a zip's whole index."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.seek, self.tell, self.seekable = file, file.seek, file.tell, file.seekable
        self.on_guard = True

    def read(self, size: int = -1) -> bytes:
        if self.on_guard and size > MAX_ZIP_ENTRIES * _INDEX_ENTRY_BYTES:
            raise RecordingError(_TOO_MANY)
        return self._file.read(size)


def _open_zip(file: BinaryIO) -> zipfile.ZipFile:
    guard = _IndexGuard(file)
    archive = zipfile.ZipFile(cast(BinaryIO, guard))
    guard.on_guard = False
    if len(archive.infolist()) > MAX_ZIP_ENTRIES:
        raise RecordingError(_TOO_MANY)
    if sum(entry.file_size for entry in archive.infolist()) > MAX_ZIP_BYTES:
        raise RecordingError(f"the zip unpacks to more than the limit of {MAX_ZIP_BYTES >> 30} GB")
    return archive


def _unzip(archive: zipfile.ZipFile, name: str) -> bytes:
    entry = archive.getinfo(name)
    if entry.flag_bits & 1:
        raise RecordingError("the zip needs a password; unpack it first")
    # With any other method, zipfile puts no bound on what one read unpacks to.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise RecordingError("the zip uses an unusual compression method; unpack it first")
    with archive.open(entry) as member:
        content = member.read(_allowed(entry.file_size))
    if content.startswith(_ZIP_STARTS):
        raise RecordingError("a zip inside a zip; unpack the outer one first")
    return content


def find_recordings(paths: Iterable[Path | str]) -> list[Recording]:
    """Every recording under ``paths``, each folder and zip in natural name order.

    A named file counts whatever it is called. In folders and zips, files count if they have a
    game's extension or none. A broken zip is listed, and fails when it is read.
    """
    found: list[Recording] = []
    for path in map(Path, paths):
        if not path.exists():
            raise RecordingError(f"{path}: no such file or folder")
        files = _files_in(path) if path.is_dir() else [path]
        recordings = [recording for file in files for recording in _recordings_in(file)]
        if not recordings:
            raise RecordingError(f"{path}: there is no recording in it")
        found += recordings
    return found


def one_recording(path: Path | str) -> Recording:
    """The only recording at ``path``."""
    first, *others = find_recordings([path])
    if others:
        raise RecordingError(f"{path}: it holds {1 + len(others)} recordings; unpack or name one")
    return first


def _files_in(folder: Path) -> list[Path]:
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return [folder / name for name in _likely(names)]


def _recordings_in(path: Path) -> list[Recording]:
    if not path.is_file():
        raise RecordingError(f"{path}: not an ordinary file")
    zipped = False
    try:
        with open_shared(path) as file:
            zipped = file.read(4) in _ZIP_STARTS
            names = _open_zip(file).namelist() if zipped else None
    except (*_ZIP_ERRORS, RecordingError):
        names = None
    if names is None:
        return [Recording(path, "" if zipped else None)]
    files = [name for name in names if not name.endswith("/")]
    return [Recording(path, name) for name in (files if len(files) == 1 else _likely(files))]


def _likely(names: Iterable[str]) -> list[str]:
    """The names that may be recordings, in natural order."""
    from natsort import natsorted, ns

    def is_likely(name: str) -> bool:
        if any(part.startswith(".") or part == "__MACOSX" for part in name.split("/")):
            return False
        # The game's own names are full of dots, so only a short word counts as an extension.
        return name.lower().endswith(_SUFFIXES) or not re.search(r"\.[^\W\d]\w{0,15}$|\.7z$", name)

    return natsorted(filter(is_likely, names), alg=ns.PATH | ns.IGNORECASE)
