"""A folder that holds one page, ``index.html``, and the tables and pictures that belong to it.

The page's mark lists those files with their digests. So a later run knows which of them it may
replace, and removes those that the new page no longer has.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from ...errors import InitiativeError
from .marks import Mark, digest, marked, not_ours, read_mark
from .output import OTHER_MATCHES, STDOUT, Writer, write


class Folder:
    """It is checked at once, before the long work, and again before anything is written.

    ``named`` says whether the user chose it. If so, a page gives way to one that shares a match
    with it, as when the oldest games have been deleted. Otherwise the new page must have them all.
    """

    def __init__(self, out: str | Path, kind: str, writer: Writer, named: bool = True) -> None:
        if named and writer.named(str(out), ()) == STDOUT:
            raise InitiativeError("this command writes several files, so --out must be a folder")
        self.path, self._index = Path(out), Path(out, "index.html")
        self._kind, self._writer, self._named = kind, writer, named
        writer.check(self._index, lambda path: not_ours(read_mark(path), kind))

    def save(self, page: bytes, files: dict[str, bytes], matches: Iterable[str] = ()) -> Path:
        """Write the page and its ``files``, given by their paths in the folder."""
        digests = {name: digest(content) for name, content in files.items()}
        mark = Mark(self._kind, tuple(sorted(set(matches))), files=digests)
        self._writer.check(self._index, partial(self._objection, mark))
        found = read_mark(self._index) if os.access(self._index, os.R_OK) else None
        earlier = found.mark.files if found else {}
        for name in files:
            self._writer.check(self.path / name, partial(_other, digests[name], earlier.get(name)))
        for name, content in files.items():
            write(self.path / name, content, durable=False)
        for name in earlier.keys() - files.keys():
            self._remove(self.path / name, earlier[name])
        write(self._index, marked(page, mark))  # last, so that an interrupted run can be repeated
        return self._index

    def _objection(self, new: Mark, path: Path) -> str | None:
        found = read_mark(path)
        if reason := not_ours(found, self._kind):
            return reason
        held = set(found.mark.matches if found else ())
        shared = held.intersection(new.matches)
        return None if shared == held or (shared and self._named) else OTHER_MATCHES

    def _remove(self, path: Path, written: str) -> None:
        """Only if it is as it was written, and in this folder, whatever the mark says."""
        with suppress(OSError):
            inside = path.resolve().is_relative_to(self.path.resolve())
            ours = inside and path.is_file() and digest(path.read_bytes()) == written
            if ours and not self._writer.is_input(path):
                path.unlink()


def _other(new: str, earlier: str | None, path: Path) -> str | None:
    if digest(path.read_bytes()) in (new, earlier):
        return None
    return "has been edited" if earlier else "does not belong to the page in its folder"
