"""Tells apart JSON Lines games that have the same first line and no ``id``.

Two such files are one match only if one is the start of the other.
"""

import hashlib
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

import msgspec

from ..errors import RecordingError
from .jsonl_lines import MatchLine, match_info

File = TypeVar("File", bound=Hashable)

_UNREADABLE = (RecordingError, OSError, ValueError, RecursionError, msgspec.DecodeError)


class _Events(NamedTuple):
    size: int
    digest: str


def tags_of(files: Iterable[File], read: Callable[[File], bytes]) -> dict[File, str]:
    """An ending for the id of each file that needs one. Files of one match get the same."""
    namesakes: dict[str, dict[File, _Events]] = defaultdict(dict)
    for file in files:
        with suppress(*_UNREADABLE):  # reading it for its match will say what is wrong
            header, events = _split(read(file))
            line = msgspec.json.decode(header, type=MatchLine)
            if line.id is None:
                namesakes[match_info(line).id][file] = _starts(events, [len(events)])[0]
    tags: dict[File, str] = {}
    for group in namesakes.values():
        matches = _longest_of_each(group, read) if len(group) > 1 else {}
        if len(set(matches.values())) > 1:
            tags |= {file: f"-{matches[events].digest}" for file, events in group.items()}
    return tags


def _longest_of_each(
    group: dict[File, _Events], read: Callable[[File], bytes]
) -> dict[_Events, _Events]:
    """For each file's events, the longest that begin with them."""
    known = set(group.values())
    sizes = sorted({events.size for events in known})
    longest = {events: events for events in known}
    for file, events in group.items():
        with suppress(*_UNREADABLE):
            shorter = [size for size in sizes if size < events.size]
            for start in known.intersection(_starts(_split(read(file))[1], shorter)):
                longest[start] = max(longest[start], events)
    return longest


def _split(content: bytes) -> tuple[bytes, bytes]:
    """The first line, and the rest without white space, which an editor may have changed."""
    header, _, rest = content.removeprefix(BOM_UTF8).lstrip().partition(b"\n")
    return header, rest.translate(None, b" \t\r\n")


def _starts(events: bytes, sizes: Sequence[int]) -> list[_Events]:
    """The starts of ``events`` with those sizes, which rise."""
    running, starts, at = hashlib.sha256(), [], 0
    for size in sizes:
        running.update(events[at:size])
        starts.append(_Events(size, running.hexdigest()[:8]))
        at = size
    return starts
