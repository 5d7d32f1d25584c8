"""The mark by which a page or a picture shows what it is, and that nobody has edited it.

It is a comment that holds a ``Mark`` as JSON, and a digest of all the rest. It ends an HTML or SVG
file, and is a text chunk in a PNG.
"""

import hashlib
import re
import zlib
from pathlib import Path
from typing import NamedTuple

import msgspec

_COMMENT = re.compile(rb"<!-- Initiative 1 (\{[^\n]*?\}) ([0-9a-f]{32}) -->")  # format 1
_PNG = b"\x89PNG"
_PNG_HEAD = 33  # the signature and the first chunk
_LARGEST = 1 << 28  # bytes; a page on a thousand matches has a tenth of this


class Mark(msgspec.Struct, frozen=True, omit_defaults=True):
    kind: str  # such as "report" or "evaluation"
    matches: tuple[str, ...] = ()  # digests that stand for the matches that it is about
    extent: int = 0  # how much of its one match a report covers
    files: dict[str, str] = {}  # the digests of the files that belong to the page, by their paths


class Marked(NamedTuple):
    mark: Mark
    edited: bool


def digest(content: bytes) -> str:
    """It survives a change of line endings, such as git makes on Windows."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:32]


def marked(content: bytes, mark: Mark) -> bytes:
    fields = msgspec.json.encode(mark)
    comment = b"<!-- Initiative 1 %s %s -->" % (fields, _seal(content, fields))
    if content.startswith(_PNG):
        return content[:_PNG_HEAD] + _chunk(comment) + content[_PNG_HEAD:]
    return content + comment + b"\n"


def read_mark(path: Path) -> Marked | None:
    with path.open("rb") as file:
        content = file.read(_LARGEST)
    if not (found := _COMMENT.search(content)):
        return None
    try:
        mark = msgspec.json.decode(found[1], type=Mark)
    except (msgspec.DecodeError, UnicodeError):
        return None
    bare = content.replace(_chunk(found[0]) if content.startswith(_PNG) else found[0], b"")
    return Marked(mark, edited=_seal(bare, found[1]) != found[2])


def not_ours(found: Marked | None, kind: str) -> str | None:
    """Why a file is no unedited output of that kind, if it is none."""
    if not found:
        return f"is not marked as Initiative's own {kind}"
    if found.mark.kind != kind:
        return "is another command's output"
    return "has been edited" if found.edited else None


def _seal(content: bytes, fields: bytes) -> bytes:
    return digest(content.rstrip() + fields).encode()


def _chunk(comment: bytes) -> bytes:
    name, text = b"tEXt", b"Comment\0" + comment
    return len(text).to_bytes(4) + name + text + zlib.crc32(name + text).to_bytes(4)
