"""Opens a replay with sc2reader, within limits and without its plugins."""

import bz2
import struct
import zlib
from collections.abc import Iterator
from io import BytesIO
from itertools import pairwise
from typing import Any

import mpyq
from sc2reader.resources import Replay

from ...errors import RecordingError
from .skimming import read_tracker_events

MAX_UNPACKED_BYTES = 16 << 20  # a 50-minute professional duel unpacks to about 2 MB
_INFLATERS = {b"\x02": zlib.decompressobj, b"\x10": bz2.BZ2Decompressor}  # by a piece's first byte


class _SkimmedReplay(Replay):
    def _get_reader(self, data_file: str) -> Any:
        skimmed = data_file == "replay.tracker.events"
        return read_tracker_events if skimmed else super()._get_reader(data_file)


def load(content: bytes) -> Any:
    """The replay with its players, game events and tracker events."""
    room = MAX_UNPACKED_BYTES
    for piece in _pieces(content):
        room -= _unpacked_size(piece, room + 1)
        if room < 0:
            raise RecordingError(f"the replay unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB")
    options: dict[str, Any] = {"engine": None, "debug": False}
    return _SkimmedReplay(BytesIO(content), **options)


def _pieces(content: bytes) -> Iterator[bytes]:
    """Everything that the archive library would inflate, which it does without a limit."""
    archive: Any = mpyq.MPQArchive(BytesIO(content), listfile=False)
    for block in archive.block_table:
        start = archive.header["offset"] + block.offset
        stored = content[start : start + block.archived_size]
        if block.flags & mpyq.MPQ_FILE_SINGLE_UNIT or not stored:
            yield stored
        else:
            sectors = block.size // (512 << archive.header["sector_size_shift"]) + 1
            edges = struct.unpack_from(f"<{sectors + 1}I", stored)
            yield from (stored[left:right] for left, right in pairwise(edges))


def _unpacked_size(piece: bytes, limit: int) -> int:
    try:
        return max(len(piece), len(_INFLATERS[piece[:1]]().decompress(piece[1:], limit)))
    except (KeyError, OSError, zlib.error):
        return len(piece)  # stored as it is
