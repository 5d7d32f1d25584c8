"""The clock of a running StarCraft II, which its client tells over HTTP.

The routes are not documented by Blizzard. They are as other casting tools use them, such as
leigholiver/OBS-SC2Switcher and teampheenix/StarCraft-Casting-Tool.
"""

import contextlib
import http.client
from typing import Annotated, TypeVar

import msgspec

from ..errors import InitiativeError

NAME = "StarCraft II"
PORT = 6119

_TIMEOUT_SECONDS = 1.0
_MOST_BYTES = 1 << 16

Answer = TypeVar("Answer")


class _Screens(msgspec.Struct, rename="camel"):
    active_screens: list[str]  # none in a game or replay


class _Game(msgspec.Struct, rename="camel"):
    """The answer also holds the players' results, even while a replay plays. They stay unread."""

    display_time: Annotated[float, msgspec.Meta(ge=0, le=1e6)]


def shown_seconds(address: str) -> int | None:
    """The clock on the game's screen, or None in the menus, where the last game's time stays."""
    try:
        if _ask(address, "/ui", _Screens).active_screens:
            return None
        return int(_ask(address, "/game", _Game).display_time)
    except OSError:
        raise InitiativeError(f"{NAME} does not answer at {address}. Is it running?") from None
    except (http.client.HTTPException, msgspec.DecodeError):
        raise InitiativeError(f"What answers at {address} is not {NAME}.") from None


def _ask(address: str, route: str, kind: type[Answer]) -> Answer:
    connection = http.client.HTTPConnection(address, timeout=_TIMEOUT_SECONDS)
    with contextlib.closing(connection):
        connection.request("GET", route)
        return msgspec.json.decode(connection.getresponse().read(_MOST_BYTES), type=kind)
