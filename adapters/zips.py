"""Reads a zip's index and its members, within the limits on a recording and on a pack of them."""

import os
import struct
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, cast

import deflate

from ..errors import RecordingError

MAX_RECORDING_BYTES = 256 << 20  # a four-hour, eight-player game is about 40 MB
TOO_LARGE = f"larger than the limit of {MAX_RECORDING_BYTES >> 20} MB"
MAX_ZIP_ENTRIES, MAX_ZIP_BYTES = 10_000, 32 << 30  # a whole tournament has a few hundred games

ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")
_LOCAL_HEADER = struct.Struct("<26xHH")  # it ends with the lengths of the name and the extra field
_INDEX_ENTRY_BYTES = 500  # room for a long path
_TOO_MANY = f"the zip holds more than the limit of {MAX_ZIP_ENTRIES:,} files"

# zipfile believes the offsets, names and flags that it finds, so damage shows in all these ways.
ZIP_ERRORS = (
    zipfile.BadZipFile,
    deflate.DeflateError,
    struct.error,
    EOFError,
    RuntimeError,
    OSError,
    ValueError,
    KeyError,
    OverflowError,
)


def allowed_size(size: int) -> int:
    if size > MAX_RECORDING_BYTES:
        raise RecordingError(TOO_LARGE)
    return size


@contextmanager
def reading_a_zip() -> Iterator[None]:
    try:
        yield
    except ZIP_ERRORS as error:
        raise RecordingError(f"the zip cannot be read: {error}") from None


class _IndexGuard:
    """A file that refuses one long read, which is how zipfile takes in a zip's whole index."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.seek, self.tell, self.seekable = file, file.seek, file.tell, file.seekable
        self.on_guard = True

    def read(self, size: int = -1) -> bytes:
        if self.on_guard and size > MAX_ZIP_ENTRIES * _INDEX_ENTRY_BYTES:
            raise RecordingError(_TOO_MANY)
        return self._file.read(size)


def open_zip(file: BinaryIO) -> zipfile.ZipFile:
    guard = _IndexGuard(file)
    archive = zipfile.ZipFile(cast(BinaryIO, guard))
    guard.on_guard = False
    if len(archive.infolist()) > MAX_ZIP_ENTRIES:
        raise RecordingError(_TOO_MANY)
    if sum(entry.file_size for entry in archive.infolist()) > MAX_ZIP_BYTES:
        raise RecordingError(f"the zip unpacks to more than the limit of {MAX_ZIP_BYTES >> 30} GB")
    return archive


def unzip(file: BinaryIO, entry: zipfile.ZipInfo) -> bytes:
    """One member. zipfile would read the whole index again first, and inflates more slowly."""
    if entry.flag_bits & 1:
        raise RecordingError("the zip needs a password; unpack it first")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise RecordingError("the zip uses an unusual compression method; unpack it first")
    size = allowed_size(entry.file_size)
    file.seek(entry.header_offset)
    file.seek(sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))), os.SEEK_CUR)
    content = file.read(allowed_size(entry.compress_size))
    if entry.compress_type == zipfile.ZIP_DEFLATED:
        content = bytes(deflate.deflate_decompress(content, size + 1))
    if len(content) != size or deflate.crc32(content) != entry.CRC:
        raise zipfile.BadZipFile("the recording does not match its checksum")
    if content.startswith(ZIP_STARTS):
        raise RecordingError("a zip inside a zip; unpack the outer one first")
    return content
