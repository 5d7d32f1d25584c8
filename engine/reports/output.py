"""The one writer of what commands leave in the user's folders.

A command first checks every file that it will write, and only then writes them. What is there is
replaced if it is empty, or if its content shows that it is the same kind of output. Nothing is
remembered between commands, so the answer is the same on every machine.
"""

import os
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from ...errors import InitiativeError
from ...storage import drafting, naming

STDOUT = Path("-")
OTHER_MATCHES = "is about other matches"

# Reads a file that is not empty, and says why it may not be replaced, as in "is not a model".
Objection = Callable[[Path], str | None]

_ENDING = re.compile(r"\.\d?[a-z][a-z0-9]*")  # which the ".03" of "reports-2026.03" is not


class Writer:
    """With ``force``, it replaces any ordinary file but the ``inputs``."""

    def __init__(self, inputs: Iterable[Path] = (), force: bool = False) -> None:
        self._inputs, self._force = list(inputs), force

    def named(self, out: str, endings: Collection[str]) -> Path | None:
        """The file that ``--out`` names, which may be ``STDOUT``, or None if it names a folder.

        Pass it as typed, since a ``Path`` drops the slash that makes a folder of it.
        """
        path = Path(out)
        if out != "-" and (out.endswith(("/", os.sep)) or path.is_dir()):
            check_folder(path)
            return None
        self._refuse_input(path)
        if ending(path) not in ("", *endings):
            known = f"end in {' or '.join(endings)}, or " if endings else ""
            raise InitiativeError(f"{out}: --out must {known}be a folder, with a slash at its end")
        return path

    def check(self, path: Path, objection: Objection) -> None:
        """Fail unless ``path`` may be written."""
        if path == STDOUT:
            return
        check_folder(path.parent)
        if not os.path.lexists(path):
            return
        if not path.is_file():
            raise InitiativeError(f"{path} is not an ordinary file; choose another --out")
        self._refuse_input(path)
        if self._force:
            return
        if not os.access(path, os.R_OK | os.W_OK):
            reason = "is read-only"
        else:
            reason = objection(path) if path.stat().st_size else None
        if reason:
            raise InitiativeError(f"{path} {reason}; choose another --out, or add --force")

    def is_input(self, path: Path) -> bool:
        return path.is_file() and _identity(path) in self._identities

    @cached_property
    def _identities(self) -> set[tuple[int, int]]:
        return {_identity(path) for path in self._inputs if path.is_file()}

    def _refuse_input(self, path: Path) -> None:
        if self.is_input(path):
            raise InitiativeError(f"{path} is an input of this command; choose another --out")


@contextmanager
def writing(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """A file that takes the place of a checked ``path`` when the block ends without an error.

    Unless that is ``STDOUT``, it can seek, and its ``name`` is a path that ends in ".tmp".
    """
    if path == STDOUT:
        with naming(Path("standard output")):
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
    else:
        with drafting(path.resolve() if path.is_symlink() else path, durable=durable) as file:
            yield file


def write(path: Path, content: bytes, *, durable: bool = True) -> None:
    """Write a checked ``path``. Unless it must be ``durable``, do not wait for the disk."""
    with writing(path, durable=durable) as file:
        file.write(content)


def ending(path: Path) -> str:
    """The ending in lower case, or "" if the name has none that could stand for a format."""
    suffix = path.suffix.lower()
    return suffix if _ENDING.fullmatch(suffix) else ""


def check_folder(folder: Path) -> None:
    """Fail unless files can be made in ``folder``, which need not exist yet."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InitiativeError(f"{nearest}: not a folder that can be written to")


def _identity(path: Path) -> tuple[int, int]:
    """The same under each of a file's names."""
    status = path.stat()
    return status.st_dev, status.st_ino
