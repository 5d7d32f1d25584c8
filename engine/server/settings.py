"""The caster's choices, which outlast a restart."""

import logging
import secrets
from typing import Annotated

import msgspec

from ...errors import InitiativeError
from ...storage import data_folder, write_atomically
from .protocol import Scene

VERSION = 1

log = logging.getLogger(__name__)


class _Versioned(msgspec.Struct):
    version: int = VERSION


class Settings(_Versioned):
    token: Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9_-]{16,}$")] = msgspec.field(
        default_factory=lambda: secrets.token_urlsafe(18)
    )
    scene: Scene = msgspec.field(default_factory=Scene)
    players: list[list[str]] = []  # by side, in the last match on air
    wait_for_go: bool = False
    text_files: bool = False


def load_settings() -> Settings:
    """A file that cannot be understood is set aside, since a broadcast must be able to start."""
    path = data_folder() / "settings.json"
    try:
        text = path.read_text("utf-8-sig")
        version = msgspec.json.decode(text, type=_Versioned).version
        if version > VERSION:
            raise InitiativeError(f"{path} is from a newer release: update, or delete that file")
        return msgspec.json.decode(text, type=Settings)
    except FileNotFoundError:
        return Settings()
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        kept = path.replace(path.with_name(f"settings-{secrets.token_hex(3)}.unreadable"))
        log.warning("Starting with new settings (%s). The old ones are in %s", error, kept)
        return Settings()


def encode_settings(settings: Settings) -> bytes:
    return msgspec.json.format(msgspec.json.encode(settings))


def save_settings(encoded: bytes) -> None:
    write_atomically(data_folder() / "settings.json", encoded, mode=0o600)  # it holds the token
