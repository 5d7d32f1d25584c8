"""What the desk and the server say to each other about the picture."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from ..messages import Message

JOB = "Reading the clock from the picture"  # for the message that names the missing extra

Share = Annotated[float, Meta(ge=0, le=1)]
Name = Annotated[str, Meta(max_length=500)]
Box = tuple[Share, Share, Share, Share]  # left, top, right, bottom, as shares of the picture
# A clock that was ``found`` is followed once it has been seen to run.
Status = Literal["off", "searching", "found", "following", "lost"]


class PictureState(Message, tag="picture"):
    """For desks only, sent when it changes. It never holds the password."""

    installed: bool = True  # the extra ``picture`` is there
    obs: Literal["off", "connecting", "connected", "refused"] = "off"
    obs_note: str = ""  # why OBS is not connected
    address: str = ""  # of OBS, as host:port
    has_password: bool = False
    sources: list[str] = msgspec.field(default_factory=list)  # what OBS offers
    screens: int = 1
    source: str = ""  # the OBS source that is read
    screen: int = 0  # or the screen that is read, counted from 1
    client: str = ""  # or the game's client that is asked, as host:port
    status: Status = "off"
    note: str = ""  # why there is no picture
    box: Box | None = None
    shown_ms: int | None = None  # the clock in the box, in whole seconds
    rate: float = 0.0  # its seconds per real second
    # The answers to ``previewpicture`` and ``addtoobs``. Each is in one message only.
    preview: str = ""  # a JPEG as a data URL
    added: str = ""


class _Command(msgspec.Struct, tag_field="type", tag=str.lower, forbid_unknown_fields=True):
    pass


class ConnectObs(_Command):
    """Connect to OBS, now and after a restart. With no password, keep the one for this address."""

    address: Name = ""  # host, host:port or port; by default this computer's port 4455
    password: Name = ""

    def __repr__(self) -> str:
        return f"ConnectObs({self.address!r})"


class ForgetObs(_Command):
    """Disconnect from OBS, and delete its password."""


class ReadClock(_Command):
    """Read the clock from a source of OBS, a screen or the game's client. With none, stop."""

    source: Name = ""
    screen: Annotated[int, Meta(ge=0, le=16)] = 0
    client: Name = ""  # host, host:port or port; StarCraft II's is 6119


class FindClock(_Command):
    """Read the clock in this box. With no box, search the whole picture again."""

    box: Box | None = None


class PreviewPicture(_Command):
    """Ask for a small copy of the picture, which comes in ``PictureState.preview``."""


class AddToObs(_Command):
    """Put the overlay into the current scene of OBS. ``PictureState.added`` says how it went."""


PictureCommand = ConnectObs | ForgetObs | ReadClock | FindClock | PreviewPicture | AddToObs
