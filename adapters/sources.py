"""Finds recordings in the files, folders and zips that a user names, and reads them.

A zip's index is read once, when it is listed. Each of its recordings then carries its own entry of
that index, so reading one costs the same however many others the zip holds.
"""

import os
import re
import time
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from io import BytesIO
from itertools import count
from pathlib import Path, PurePath, PurePosixPath
from typing import BinaryIO

import deflate

from ..errors import RecordingError
from .downloads import Receipt, read_receipt
from .games import SUFFIXES, UNPACK
from .tail import open_shared
from .zips import ZIP_ERRORS, ZIP_STARTS, allowed_size, open_zip, reading_a_zip, unzip

Source = Path | str | bytes

# Only zips are opened. The others are listed so that the user is told to unpack them.
_TARS = (".tar", ".tgz", ".tar.gz", ".tar.xz", ".tar.bz2")
_ARCHIVES = (".zip", ".7z", ".rar", *_TARS)
# The game's own names are full of dots, so only a short word counts as an extension.
_EXTENSION = re.compile(r"\.[^\W\d]\w{0,15}$|\.7z$")
_IN_MEMORY = Path("recording")


@dataclass(frozen=True)
class Recording:
    """A file, or a member of a zip, that should hold one match.

    ``str(recording)`` is a path that ``find_recordings`` turns back into this recording.
    """

    path: Path
    member: str | None = None  # empty for a zip that cannot be listed
    content: bytes | None = field(default=None, repr=False)  # the file's bytes, if not on disk
    # Added to the match's id, where that alone does not tell it from the others found with it.
    tag: str = field(default="", repr=False, compare=False)
    _entry: zipfile.ZipInfo | None = field(default=None, repr=False, compare=False)
    _label: str = field(default="", repr=False, compare=False)

    @property
    def name(self) -> str:
        return self._parts[-1]

    @property
    def label(self) -> str:
        """The name, behind as many folders as tell it from the recordings found with it."""
        return self._label or self.name

    def __str__(self) -> str:
        return f"{self.path}/{self.member}" if self.member else str(self.path)

    @property
    def changed_at(self) -> float:
        """The Unix time of the file or the zip member. Bytes have none, and count as new."""
        if self.member:
            with reading_a_zip():
                return time.mktime((*self._listed().date_time, 0, 0, -1))  # a zip keeps local time
        return self.path.stat().st_mtime if self.content is None else time.time()

    @property
    def stamp(self) -> tuple[int, int]:
        """A key for caches, found without reading: the size, and the checksum or the time."""
        if self.member:
            with reading_a_zip():
                entry = self._listed()
                return entry.file_size, deflate.crc32(entry.comment, entry.CRC)
        if self.content is not None:
            return len(self.content), deflate.crc32(self.content)
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns

    @property
    def receipt(self) -> Receipt:
        """What ``download`` noted in the zip. Any other recording has an empty one."""
        if not self.member:
            return Receipt()
        with reading_a_zip():
            return read_receipt(self._listed().comment)

    def read(self) -> bytes:
        with self.reading() as (file, size):
            return file.read(size)

    @contextmanager
    def reading(self) -> Iterator[tuple[BinaryIO, int]]:
        """Its bytes as an open file, and their number. A zip's member is unpacked in memory."""
        if self.name.lower().endswith(_TARS):  # 7z and rar are told by their first bytes
            raise RecordingError(UNPACK.format("tar"))
        with self._open() if self.member is None else BytesIO(self._unzipped(self.member)) as file:
            size = allowed_size(file.seek(0, os.SEEK_END))
            file.seek(0)
            yield file, size

    def _unzipped(self, member: str) -> bytes:
        with self._open() as file:
            if self._entry:
                with suppress(*ZIP_ERRORS):  # the zip may have been replaced since it was listed
                    return unzip(file, self._entry)
            with reading_a_zip():
                return unzip(file, open_zip(file).getinfo(member))

    @property
    def _parts(self) -> tuple[str, ...]:
        return (*self.path.parts, *PurePosixPath(self.member or "").parts)

    def _listed(self) -> zipfile.ZipInfo:
        if self._entry:
            return self._entry
        with self._open() as file:
            return open_zip(file).getinfo(self.member or "")

    def _open(self) -> BinaryIO:
        return open_shared(self.path) if self.content is None else BytesIO(self.content)


def looks_like_recording(path: PurePath | str, *, archives: bool = True) -> bool:
    """Whether a file that nobody named is worth opening, judged by its own name alone.

    It is if it is not hidden, and has a game's extension, an archive's, or none.
    """
    name = PurePath(path).name.lower()
    known = name.endswith(SUFFIXES) or (archives and name.endswith(_ARCHIVES))
    return not _is_hidden(name) and (known or not _EXTENSION.search(name))


def find_recordings(sources: Iterable[Source]) -> list[Recording]:
    """Every recording in ``sources``, each folder and zip in natural name order.

    A source is a file, a folder, a member or folder of a zip (``series.zip/game.aoe2record``), or
    a file's bytes. A named file counts whatever it is called. A broken zip is listed, and fails
    when it is read.
    """
    found: list[Recording] = []
    for source in sources:
        if isinstance(source, bytes | bytearray | memoryview):
            path = _IN_MEMORY
            recordings = _recordings_in(Recording(path, content=bytes(source)))
        else:
            path, recordings = source, _recordings_at(Path(source))
        if not recordings:
            raise RecordingError(f"{path}: there is no recording in it")
        found += recordings
    return _tagged(_labelled(found))


def one_recording(source: Source) -> Recording:
    """The only recording in ``source``."""
    first, *others = find_recordings([source])
    if others:
        holder = source if isinstance(source, Path | str) else _IN_MEMORY
        advice = f"name one, such as {first}" if first.content is None else "pass one of them"
        raise RecordingError(f"{holder}: it holds {1 + len(others)} recordings; {advice}")
    return first


def _recordings_at(path: Path) -> list[Recording]:
    if path.is_dir():
        return [found for file in _files_in(path) for found in _recordings_in(Recording(file))]
    if path.is_file():
        return _recordings_in(Recording(path))
    if path.exists():
        raise RecordingError(f"{path}: not an ordinary file")
    if archive := next((parent for parent in path.parents if parent.is_file()), None):
        inside = path.relative_to(archive).parts
        members = _members(Recording(archive)) or []
        depth = len(archive.parts)
        if named := [one for one in members if one._parts[depth:][: len(inside)] == inside]:
            return _likely(named)
    raise RecordingError(f"{path}: no such file or folder")


def _files_in(folder: Path) -> list[Path]:
    """The likely files below a folder. Links are followed, and each folder is entered once."""
    files: list[Path] = []
    entered, linked = set[Path](), [folder]
    for top in linked:  # links come last, so that a file keeps its real name
        for parent, folders, names in os.walk(top):
            if (real := Path(parent).resolve()) in entered:
                folders.clear()
                continue
            entered.add(real)
            folders[:] = sorted(name for name in folders if not _is_hidden(name))
            below = (Path(parent, name) for name in folders)
            # A link to a folder above would bring in everything that lies beside this one.
            linked += [p for p in below if p.is_symlink() and not real.is_relative_to(p.resolve())]
            files += [Path(parent, name) for name in names if looks_like_recording(name)]
    return sorted(filter(Path.is_file, files), key=lambda file: _natural(file.parts))


def _recordings_in(file: Recording) -> list[Recording]:
    members = _members(file)
    return [file] if members is None else _likely(members)


def _members(file: Recording) -> list[Recording] | None:
    """The files in a zip, or None if it is not one."""
    zipped = False
    try:
        with file._open() as opened:
            if not (zipped := opened.read(4) in ZIP_STARTS):
                return None
            entries = open_zip(opened).infolist()
    except (*ZIP_ERRORS, RecordingError):
        return [replace(file, member="")] if zipped else None
    files = (entry for entry in entries if not entry.filename.endswith("/"))
    return [replace(file, member=entry.filename, _entry=entry) for entry in files]


def _likely(members: list[Recording]) -> list[Recording]:
    """The members that may be recordings, in natural order. An only member always may."""
    if len(members) == 1:
        return members
    likely = [
        one
        for one in members
        if looks_like_recording(one.name) and not any(map(_is_hidden, str(one.member).split("/")))
    ]
    return sorted(likely, key=lambda one: _natural(one._parts))


def _is_hidden(name: str) -> bool:
    return (name.startswith(".") and name not in (".", "..")) or name == "__MACOSX"


def _natural(parts: tuple[str, ...]) -> tuple[object, ...]:
    return _natural_key()("/".join(parts))


@cache
def _natural_key() -> Callable[[str], tuple[object, ...]]:
    from natsort import natsort_keygen, ns

    return natsort_keygen(alg=ns.PATH | ns.IGNORECASE)


def _labelled(recordings: list[Recording]) -> list[Recording]:
    namesakes = defaultdict[str, set[tuple[str, ...]]](set)
    for recording in recordings:
        namesakes[recording.name].add(recording._parts)
    depths = {
        name: next(n for n in count(1) if len({parts[-n:] for parts in paths}) == len(paths))
        for name, paths in namesakes.items()
    }
    labels = (PurePosixPath(*one._parts[-depths[one.name] :]) for one in recordings)
    return [replace(one, _label=str(label)) for one, label in zip(recordings, labels, strict=True)]


def _tagged(recordings: list[Recording]) -> list[Recording]:
    """Only a JSON Lines match can lack an id."""
    binary = tuple(suffix for suffix in SUFFIXES if suffix != ".jsonl")
    open_to_doubt = [one for one in recordings if not one.name.lower().endswith(binary)]
    if len(open_to_doubt) < 2:
        return recordings
    from .namesakes import tags_of

    tags = tags_of(open_to_doubt, Recording.read)
    return [replace(one, tag=tags[one]) if one in tags else one for one in recordings]
