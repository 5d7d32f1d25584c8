"""Where the user's files live, and how they and the cache are written.

The cache may only ever cost time. An entry carries a checksum, so one that a crash or a full disk
has left empty, zeroed or cut short counts as missing. One that cannot be written is not kept.
"""

import hashlib
import os
import re
import stat
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import BinaryIO

import platformdirs

_ROOT = Path(__file__).parent
_DAY_S = 24 * 3600
_KEPT_UNUSED_S = 30 * _DAY_S
_KEPT_DRAFT_S = 3600  # a draft that has not changed for this long was left by a killed process
_DRAFT = re.compile(r"\.[0-9a-f]{32}\.tmp")
# INITIATIVE_CACHE may name a folder with the user's own files, so only names like ours are cleared.
_CACHED = re.compile(r"[0-9a-f]{16}|[0-9a-f]{32}\.(kernel|lock)")
_CACHES = ("kernels", "features")


def data_folder() -> Path:
    """Settings and learned models. ``INITIATIVE_HOME`` moves it."""
    return Path(
        os.environ.get("INITIATIVE_HOME") or platformdirs.user_data_dir("initiative", False)
    )


def cache_folder() -> Path:
    """Compiled kernels and feature rows, all safe to delete. ``INITIATIVE_CACHE`` moves it."""
    moved = os.environ.get("INITIATIVE_CACHE")
    return Path(moved or platformdirs.user_cache_dir("initiative", False))


def source_key(patterns: Iterable[str], *more: bytes) -> str:
    """A name for cached results that changes with ``more`` and the package's matching files."""
    sources = (path.read_bytes() for pattern in patterns for path in sorted(_ROOT.glob(pattern)))
    return hashlib.sha256(b"".join((*more, *sources))).hexdigest()[:16]


@contextmanager
def drafting(path: Path, *, mode: int | None = None, durable: bool = True) -> Iterator[BinaryIO]:
    """A file that replaces ``path`` when the block ends without an error.

    A crash at any moment leaves the old or the new file, whole. So does a power cut, if
    ``durable``, which waits for the disk. Without a ``mode``, it has that of the old file.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    _clear_drafts(path.parent)
    if mode is None and path.exists():
        mode = stat.S_IMODE(path.stat().st_mode)
    draft = path.with_name(f".{os.urandom(16).hex()}.tmp")
    opener = partial(os.open, mode=0o666 if mode is None else 0o600)
    try:
        with naming(path, draft), open(draft, "x+b", opener=opener) as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if mode is not None:
            with suppress(OSError):  # some file systems have no modes
                draft.chmod(mode)
        with naming(path, draft):
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def naming(path: Path, draft: Path | None = None) -> Iterator[None]:
    """Make an error name ``path`` if it names its ``draft``, or no file, as on a full disk."""
    try:
        yield
    except OSError as error:
        if error.errno and (not error.filename or Path(error.filename) == draft):
            error.filename = str(path)
        raise


def write_atomically(
    path: Path, content: bytes, *, mode: int | None = None, durable: bool = True
) -> None:
    with drafting(path, mode=mode, durable=durable) as file:
        file.write(content)


def read_cached(path: Path) -> bytes | None:
    """What ``write_cached`` stored, or None if it is missing or damaged."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    content = stored[4:]
    if stored[:4] != _checksum(content):
        return None
    with suppress(OSError):  # an entry's date is that of its last use, to the day
        if time.time() - path.stat().st_mtime > _DAY_S:
            os.utime(path)
    return content


def write_cached(path: Path, content: bytes) -> None:
    """Store an entry if that is possible, and clear out those that have long been unused."""
    _clear_caches(cache_folder())
    with suppress(OSError), drafting(path, durable=False) as file:
        file.write(_checksum(content) + content)


def _checksum(content: bytes) -> bytes:
    """It does not start from 0, or a file of four zero bytes would pass."""
    return zlib.crc32(content, 1).to_bytes(4)


@cache
def _clear_drafts(folder: Path) -> None:
    with suppress(OSError):
        for name in filter(_DRAFT.fullmatch, os.listdir(folder)):  # noqa: PTH208
            _remove_older(folder / name, _KEPT_DRAFT_S)


@cache
def _clear_caches(root: Path) -> None:
    """Once a process. A kernel is a file, and the rows that one release made are a folder."""
    for name in _CACHES:
        with suppress(OSError):
            for entry in (root / name).iterdir():
                if _CACHED.fullmatch(entry.name) and not entry.is_symlink():
                    _clear_unused(entry)


def _clear_unused(entry: Path) -> None:
    for folder, _, names in os.walk(entry, topdown=False):
        for name in names:
            is_draft = _DRAFT.fullmatch(name)
            _remove_older(Path(folder, name), _KEPT_DRAFT_S if is_draft else _KEPT_UNUSED_S)
        with suppress(OSError):
            Path(folder).rmdir()  # only if it is empty
    if entry.is_file():
        _remove_older(entry, _KEPT_UNUSED_S)


def _remove_older(path: Path, seconds: float) -> None:
    with suppress(OSError):
        if time.time() - path.stat().st_mtime > seconds:
            path.unlink()
