"""Which OBS to talk to, and where the clock is. Saved in ``picture.json``, for the user alone."""

import logging
import secrets
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from ...adapters import client
from ...errors import InitiativeError
from ...storage import data_folder, write_atomically
from .protocol import Box, ConnectObs, FindClock, ForgetObs, PictureCommand, ReadClock

VERSION = 1
FILE_NAME = "picture.json"

_OBS_PORT = 4455
_SMALLEST_BOX = 0.002  # of the picture: 4 by 2 pixels at 1080p, which is a click and not a drag

log = logging.getLogger(__name__)


class Choices(msgspec.Struct, frozen=True):
    version: int = VERSION
    address: str = ""  # of OBS, as host:port; empty while OBS is not used
    password: str = ""
    source: str = ""
    screen: int = 0
    client: str = ""  # the address of a game that tells its own clock
    boxes: dict[str, Box] = msgspec.field(default_factory=dict)  # by ``view``

    def __repr__(self) -> str:
        return f"Choices({self.address!r}, {self.view!r})"

    @property
    def view(self) -> str:
        """A name for the picture that is read; empty if none is."""
        if self.client:
            return f"client:{self.client}"
        return f"screen:{self.screen}" if self.screen else self.source and f"obs:{self.source}"

    @property
    def needs_ocr(self) -> bool:
        return bool(self.source or self.screen)

    @property
    def idle(self) -> bool:
        return not (self.address or self.view)

    @property
    def box(self) -> Box | None:
        return self.boxes.get(self.view)

    def with_box(self, box: Box | None) -> "Choices":
        others = {view: kept for view, kept in self.boxes.items() if view != self.view}
        return replace(self, boxes=others | {self.view: box} if box else others)

    def after(self, command: PictureCommand) -> "Choices":
        """The choices once the command is carried out. Raises if it cannot be."""
        match command:
            case ConnectObs():
                address = parse_address(command.address)
                # A password is never offered to another address than it was pasted for.
                kept = self.password if address == self.address else ""
                return replace(self, address=address, password=command.password.strip() or kept)
            case ForgetObs():
                return replace(self, address="", password="", source="")
            case ReadClock(source=source, screen=screen):
                if sum(map(bool, (source, screen, command.client))) > 1:
                    raise InitiativeError("Choose only one: a source of OBS, a screen or the game")
                if source and not self.address:
                    raise InitiativeError("Connect to OBS first")
                typed = command.client.strip().removeprefix("http://")
                game = typed and parse_address(typed, client.NAME, client.PORT)
                return replace(self, source=source, screen=screen, client=game)
            case FindClock(box=box):
                if not self.needs_ocr:
                    raise InitiativeError("First choose the source or screen that shows the game")
                if box and min(box[2] - box[0], box[3] - box[1]) < _SMALLEST_BOX:
                    raise InitiativeError("Drag a box around the whole clock")
                return self.with_box(box)
        return self


def parse_address(text: str, program: str = "OBS", usual_port: int = _OBS_PORT) -> str:
    """``host:port`` from what was typed: a host, a port, both, or a ``ws://`` address."""
    typed = text.strip()
    try:
        parts = urlsplit(f"//:{typed}" if typed.isdigit() else f"//{typed.removeprefix('ws://')}")
        host, port = parts.hostname or "127.0.0.1", parts.port or usual_port
        host.encode("idna")
        if parts.path.strip("/") or parts.query or parts.username is not None or " " in host:
            raise ValueError(typed)
    except ValueError:
        # What was typed is left out, since it may be the password in the wrong field.
        example = f"192.168.1.20:{usual_port}"
        raise InitiativeError(f"Give the address of {program} as in {example}") from None
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def load_choices() -> Choices:
    """A file that cannot be understood is set aside, since a broadcast must be able to start."""
    path = data_folder() / FILE_NAME
    try:
        choices = msgspec.json.decode(path.read_text("utf-8-sig"), type=Choices)
        if choices.version > VERSION:
            raise ValueError("it is from a newer release")
        return choices
    except FileNotFoundError:
        return Choices()
    except ValueError as error:
        kept = path.replace(path.with_name(f"picture-{secrets.token_hex(3)}.unreadable"))
        log.warning("%s could not be read (%s). It is kept as %s", path, error, kept.name)
        return Choices()


def save_changes(old: Choices, new: Choices) -> None:
    """Save only what has changed, so that a second server on this folder loses nothing."""
    saved = load_choices()
    for together in (("address", "password"), ("source", "screen", "client")):
        if any(getattr(old, name) != getattr(new, name) for name in together):
            saved = replace(saved, **{name: getattr(new, name) for name in together})
    dropped = old.boxes.keys() - new.boxes.keys()
    kept = {view: box for view, box in saved.boxes.items() if view not in dropped}
    moved = {view: box for view, box in new.boxes.items() if box != old.boxes.get(view)}
    encoded = msgspec.json.format(msgspec.json.encode(replace(saved, boxes=kept | moved)))
    write_atomically(data_folder() / FILE_NAME, encoded, mode=0o600)
