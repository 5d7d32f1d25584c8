"""The caster's choices on disk, in a file that people edit and that several servers may share.

A server never writes back all that it holds. It reads the file again under a lock and applies only
what it has changed itself, so that another server's changes survive. Where two servers set the same
thing, such as the title, the earlier value is put aside under its server's port, and a server that
starts on that port gets it back.
"""

import json
import logging
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, Any

import msgspec
from filelock import FileLock

from ...errors import InitiativeError
from ...storage import data_folder, write_atomically
from ..broadcast.scene import Choices, Series
from ..broadcast.series import series_key
from ..messages import PlayerCard, Side

VERSION = 3

_TABLES = {(), ("scene",), ("scene", "names"), ("series",), ("renamed",)}  # mended entry by entry
_LOOK = ("position", "theme", "scale", "x", "y", "css")
_MAX_PORTS = 16
_LOCK_SECONDS = 3.0

log = logging.getLogger(__name__)

Document = dict[str, Any]


def _new_token() -> str:
    return secrets.token_urlsafe(18)


class Settings(Choices):
    version: int = VERSION
    token: Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9_-]{16,}$")] = msgspec.field(
        default_factory=_new_token
    )


class _Stored(Settings):
    # From a field of the scene to the port of the server that set it.
    set_by: dict[str, str] = msgspec.field(default_factory=dict)
    # By port, the fields of the scene that were put aside.
    ports: dict[str, dict[str, Any]] = msgspec.field(default_factory=dict)
    # Format 1 only: the names by side in the last match on air.
    players: list[list[str]] = msgspec.field(default_factory=list)


class SettingsFile:
    def __init__(self, port: int) -> None:
        self._path = data_folder() / "settings.json"
        self._port = str(port)
        self._base: Document = {}  # what this server held when it last read or wrote the file

    def load(self) -> Settings:
        """Whatever is valid in the file is kept, since a broadcast must be able to start."""
        with suppress(OSError), self._locked():  # so that two new servers agree on a token
            self._write(self._read())
        stored = self._read()
        own = stored.get("ports", {}).get(self._port, {})
        stored = _valid(stored | {"scene": stored.get("scene", {}) | own}, [])
        settings = msgspec.convert(stored, Settings, strict=False)
        self._base = msgspec.to_builtins(settings)
        return settings

    def save(self, settings: Document) -> None:
        """``settings`` is a snapshot from ``msgspec.to_builtins``."""
        with self._locked():
            stored = self._read() if self._path.exists() else dict(settings)
            self._put_aside(stored, settings["scene"])
            self._write(_merged(stored, self._base, settings))
        self._base = settings

    def _put_aside(self, stored: Document, scene: Document) -> None:
        set_by, ports = stored.setdefault("set_by", {}), stored.setdefault("ports", {})
        for field, value in scene.items():
            if field != "names" and value != self._base["scene"][field]:
                other = set_by.get(field, self._port)
                if other != self._port and field in stored.get("scene", {}):
                    ports[other] = ports.pop(other, {}) | {field: stored["scene"][field]}
                ports.get(self._port, {}).pop(field, None)
                set_by[field] = self._port
        stored["ports"] = dict([pair for pair in ports.items() if pair[1]][-_MAX_PORTS:])

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._path.with_suffix(".lock"), _LOCK_SECONDS):
            yield

    def _read(self) -> Document:
        """The valid part of the file, in today's format."""
        try:
            content = self._path.read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            content = b"{}"
        faults: list[str] = []
        stored = _parsed(content, faults)
        if isinstance(version := stored.get("version"), int) and version > VERSION:
            raise InitiativeError(
                f"{self._path} is from a newer release: update, or delete that file"
            )
        stored = _migrated(_valid(stored, faults))
        if faults:
            self._report(content, faults)
        return {"version": VERSION, "token": _new_token()} | stored | {"version": VERSION}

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


def _valid(table: Document, faults: list[str], path: tuple[str, ...] = ()) -> Document:
    """The entries that fit their types. The others are named in ``faults``."""
    kept = {}
    for key, value in table.items():
        alone = value
        for name in reversed(here := (*path, key)):
            alone = {name: alone}
        try:
            msgspec.convert(alone, _Stored, strict=False)
            kept[key] = value
        except msgspec.ValidationError as error:
            if here in _TABLES and isinstance(value, dict):
                kept[key] = _valid(value, faults, here)
            else:
                faults.append(f"{'.'.join(here)} is left out ({str(error).split(' - at ')[0]})")
    return kept


def _migrated(stored: Document) -> Document:
    """Format 1 had one score, for whoever played last. It becomes their series."""
    scene = stored.get("scene", {})
    if stored.get("version", VERSION) < 3 and any(scene.get(field) for field in _LOOK):
        scene.setdefault("layout", "curve")  # the default that this look was chosen for
    names = stored.pop("players", [])
    if len(names) == 2 and all(names):
        scene = msgspec.convert(stored, _Stored, strict=False).scene
        sides = [Side([PlayerCard(0, name, "", "") for name in side]) for side in names]
        series = Series(sides, scene.score, scene.swapped, aired_at=time.time())
        stored["current"] = key = series_key(sides)
        stored["series"] = {key: msgspec.to_builtins(series)}
    return stored


def _merged(
    stored: Document, base: Document, ours: Document, path: tuple[str, ...] = ()
) -> Document:
    """``stored``, with the changes that lead from ``base`` to ``ours``."""
    merged = {key: value for key, value in stored.items() if key in ours or key not in base}
    for key, value in ours.items():
        if value != base.get(key):
            # Two servers can change one series field by field, while they agree on its sides.
            shared = path == ("series",) and key in base and _same_sides(stored.get(key), value)
            if shared or (*path, key) in _TABLES:
                value = _merged(stored.get(key, {}), base[key], value, (*path, key))
            merged[key] = value
    return merged


def _same_sides(stored: Document | None, ours: Document) -> bool:
    return stored is not None and stored["sides"] == ours["sides"]
