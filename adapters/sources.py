"""Finds recordings in the files, folders and zips that a user names, and reads them."""

import re
import time
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ..errors import RecordingError
from .games import SUFFIXES
from .tail import open_shared

MAX_RECORDING_BYTES = 256 << 20  # a four-hour, eight-player game is about 40 MB
MAX_ZIP_ENTRIES = 100_000
STILL_WRITTEN_S = 600  # a file changed this recently may belong to a paused match

# zipfile raises the last two for encrypted members and unknown compression methods.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, NotImplementedError)


@dataclass(frozen=True)
class Recording:
    """A file, or a member of a zip, that should hold one match."""

    path: Path
    member: str | None = None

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
                self._check_size(file.seek(0, 2))
                file.seek(0)
                return file.read()
            try:
                with zipfile.ZipFile(file) as archive, archive.open(self.member) as member:
                    size = archive.getinfo(self.member).file_size
                    self._check_size(size)
                    return member.read(size)
            except _ZIP_ERRORS as error:
                raise RecordingError(f"the zip cannot be read: {error}") from None

    def _check_size(self, size: int) -> None:
        if size > MAX_RECORDING_BYTES:
            raise RecordingError(f"larger than the limit of {MAX_RECORDING_BYTES >> 20} MB")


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
    return [folder / name for name in _likely(names, (*SUFFIXES, ".zip"))]


def _recordings_in(path: Path) -> Iterator[Recording]:
    if not path.is_file():
        raise RecordingError(f"{path}: not an ordinary file")
    try:
        with open_shared(path) as file:
            zipped = file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
            names = zipfile.ZipFile(file).namelist() if zipped else None
    except (*_ZIP_ERRORS, OSError, ValueError):
        yield Recording(path, path.name)
        return
    if names is None:
        yield Recording(path)
    elif len(names) > MAX_ZIP_ENTRIES:
        raise RecordingError(f"{path}: more than the limit of {MAX_ZIP_ENTRIES} entries")
    else:
        files = [name for name in names if not name.endswith("/")]
        for name in files if len(files) == 1 else _likely(files, SUFFIXES):
            yield Recording(path, name)


def _likely(names: Iterable[str], suffixes: tuple[str, ...]) -> list[str]:
    """The names that may be recordings, in natural order."""
    from natsort import IGNORECASE, PATH, natsorted

    def is_likely(name: str) -> bool:
        if any(part.startswith(".") or part == "__MACOSX" for part in name.split("/")):
            return False
        # The game's own names are full of dots, so only a short word counts as an extension.
        return name.lower().endswith(suffixes) or not re.search(r"\.[^\W\d]\w{0,15}$|\.7z$", name)

    return natsorted(filter(is_likely, names), alg=PATH | IGNORECASE)
