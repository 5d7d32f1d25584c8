"""The caster's choices on disk, in a file that people edit and that several servers may share.

The file holds the choices of the server that saved last, and a new port starts from those. Before
another server saves, it puts them aside under their port, where that port finds them again. The
series and the names, which servers do share, are in ``broadcast/store.py``.
"""

import json
import logging
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, Any

import msgspec
from filelock import FileLock
from msgspec import Meta, field

from ...errors import InitiativeError
from ...storage import data_folder, write_atomically
from ..broadcast.scene import AiredGame, Choices
from ..broadcast.store import Store
from .old_settings import OldSettings, migrated

VERSION = 3

# These are mended entry by entry.
_TABLES = {(), ("scene",), ("ports",), ("scene", "names"), ("series",), ("renamed",)}
_MAX_PORTS = 16
_LOCK_SECONDS = 3.0

log = logging.getLogger(__name__)

Document = dict[str, Any]


class _Stored(Choices):
    version: int = VERSION
    token: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]{16,}$")] = ""
    port: str = ""  # whose choices these are
    ports: dict[str, Choices] = field(default_factory=dict)  # those that were put aside


class SettingsFile:
    def __init__(self, port: int) -> None:
        self._path = data_folder() / "settings.json"
        self._port = str(port)
        self._token = secrets.token_urlsafe(18)

    def load(self, store: Store, aired: dict[str, list[AiredGame]]) -> tuple[str, Choices]:
        """The token, and this port's choices. Whatever is valid in the file is kept.

        An older format's series and names go to ``store``, with the games in ``aired``.
        """
        stored = None
        with suppress(OSError), self._locked():  # so that two new servers agree on a token
            stored = self._read(store, aired)
            self._write(stored)
        stored = stored or self._read(store, aired)  # a broadcast must be able to start
        self._token = stored["token"]
        own = stored.get("ports", {}).get(self._port, stored)
        return self._token, msgspec.convert(own, Choices, strict=False)

    def save(self, choices: Document) -> None:
        """``choices`` is a snapshot from ``msgspec.to_builtins``."""
        with self._locked():
            stored = self._read(Store(), {})
            ports = stored.get("ports", {})
            if last := stored.get("port"):
                ports[last] = {name: stored[name] for name in choices if name in stored}
            ports.pop(self._port, None)
            latest = dict(list(ports.items())[-_MAX_PORTS:])
            self._write(stored | choices | {"port": self._port, "ports": latest})

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._path.with_suffix(".lock"), _LOCK_SECONDS):
            yield

    def _read(self, store: Store, aired: dict[str, list[AiredGame]]) -> Document:
        """The valid part of the file, in today's format."""
        try:
            content = self._path.read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            content = b"{}"
        faults: list[str] = []
        stored = _parsed(content, faults)
        version = stored.get("version")
        if isinstance(version, int) and version > VERSION:
            raise InitiativeError(
                f"{self._path} is from a newer release: update, or delete that file"
            )
        if version in (1, 2):
            stored = migrated(_valid(stored, OldSettings, faults), store, aired)
            if store.failing:
                faults.append("its series and names could not be moved")
        stored = _valid(stored, _Stored, faults)
        if faults:
            self._report(content, faults)
        return {"version": VERSION, "token": self._token} | stored | {"version": VERSION}

    def _report(self, content: bytes, faults: list[str]) -> None:
        kept = self._path.with_name(f"settings-{secrets.token_hex(3)}.unreadable")
        log.warning("%s: %s. The rest is kept.", self._path, "; ".join(faults[:10]))
        with suppress(OSError):
            write_atomically(kept, content, mode=0o600)
            log.warning("The file as it was is in %s", kept)

    def _write(self, stored: Document) -> None:
        content = msgspec.json.format(msgspec.json.encode(stored))
        with suppress(FileNotFoundError):
            if content == self._path.read_bytes():
                return
        write_atomically(self._path, content, mode=0o600)  # it holds the token


def _parsed(content: bytes, faults: list[str]) -> Document:
    text = content.decode(json.detect_encoding(content), "replace")
    try:
        found = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        from json_repair import loads

        faults.append(f"it is not quite JSON ({error})")
        with suppress(ValueError, RecursionError):
            found = loads(text)
            return found if isinstance(found, dict) else {}
        return {}
    if not isinstance(found, dict):
        faults.append("it is not a JSON object")
    return found if isinstance(found, dict) else {}


def _valid(table: Document, kind: type, faults: list[str], path: tuple[str, ...] = ()) -> Document:
    """The entries that fit their types. The others are named in ``faults``."""
    kept = {}
    for key, value in table.items():
        alone = value
        for name in reversed(here := (*path, key)):
            alone = {name: alone}
        try:
            msgspec.convert(alone, kind, strict=False)
            kept[key] = value
        except msgspec.ValidationError as error:
            if here in _TABLES and isinstance(value, dict):
                kept[key] = _valid(value, kind, faults, here)
            else:
                faults.append(f"{'.'.join(here)} is left out ({str(error).split(' - at ')[0]})")
    return kept
