"""What the pages and the server say to each other beside the match's own messages.

Every viewer of ``/ws`` also gets ``Scene``, and the ``Clock`` of ``live.channel``. A connection to
``/ws/desk`` gets all of that and ``Desk``, and may send commands. Each gets one ``Reply``.
"""

from typing import Annotated, Literal

import msgspec
from msgspec import UNSET, Meta, UnsetType

from ...adapters.events import MAX_GAME_MS
from ..messages import Message

MAX_COMMAND_BYTES = 64 * 1024
MAX_TEXT = 200

Text = Annotated[str, Meta(max_length=MAX_TEXT)]
Css = Annotated[str, Meta(max_length=20_000)]
Points = Annotated[int, Meta(ge=0, le=99)]
SideIndex = Annotated[int, Meta(ge=0, le=1)]
FilePath = Annotated[str, Meta(max_length=4096, pattern=r"^[^\x00]*$")]
Source = Literal["live", "replay"]


class Scene(Message, tag="scene"):
    """How the caster wants the overlay. It is saved, and shared by all pages."""

    visible: bool = True
    swapped: bool = False  # side 1 is drawn on the left
    # From a player's name, or a team's joined by ", ", to the name to show.
    names: dict[str, str] = msgspec.field(default_factory=dict)
    score: tuple[Points, Points] = (0, 0)  # by side; it follows the players into the next match
    show_score: bool = False
    title: Text = ""  # such as "Grand final, best of 7"
    css: Css = ""


class Links(msgspec.Struct):
    overlay: str
    desk: str
    feed: str  # for vMix
    action: str  # a URL to POST to, with NAME in place of the action; it holds the token
    obs_file: str  # the local page for OBS, as a path
    text_folder: str  # where the text files for OBS are written


class Desk(Message, tag="desk"):
    """The caster's view, sent when it changes. Without ``reveal`` it does not give away the end."""

    source: Source
    loaded: bool  # there is a match for the clock to run on
    held: bool  # it was already under way: offer ``head`` and ``seek``
    paused: bool
    at_head: bool  # the clock sticks to what has been read
    speed: float  # in multiples of the match's own speed; 0 is as fast as possible
    game_ms: int
    lag_ms: int | None  # read up to minus on air; live only
    length_ms: int | None  # only with ``reveal``
    queued: int  # newer live matches; 0 until on air has caught up, or with ``reveal``
    pack: list[str]  # the names of the opened recordings
    pack_index: int
    folders: list[str]  # where live matches are looked for
    spectating: bool
    wait_for_go: bool
    reveal: bool
    text_files: bool
    viewers: int
    links: Links


class Entry(msgspec.Struct):
    name: str
    path: str
    folder: bool


class Reply(Message, tag="reply"):
    error: str = ""  # one line for the caster; empty if the command was carried out
    entries: list[Entry] | None = None  # the answer to ``browse``


class Command(msgspec.Struct, tag_field="type", tag=str.lower, forbid_unknown_fields=True):
    """Base of all commands. The ``type`` is the class's name in lower case."""


class Play(Command):
    """Run the clock. This is also Go."""


class Pause(Command):
    """Stop the clock."""


class Toggle(Command):
    """Play if paused, else pause."""


class Nudge(Command):
    """Move the clock, backwards if negative."""

    seconds: Annotated[float, Meta(ge=-MAX_GAME_MS // 1000, le=MAX_GAME_MS // 1000)]


class Seek(Command):
    """Set the clock to game milliseconds, or to typed text such as ``"12:30"``."""

    to: Annotated[int, Meta(ge=0, le=MAX_GAME_MS)] | Text


class Speed(Command):
    """Run at a multiple of the match's own speed; 0 is as fast as possible."""

    times: Annotated[float, Meta(ge=0, le=100_000)]


class Head(Command):
    """Go to live, and stay there until the clock is paused or moved."""


class Next(Command):
    """Put the queued match, or the pack's next recording, on air."""


class End(Command):
    """End the live match by hand, with no winner."""


class Open(Command):
    """Switch to a recording, or a folder or zip of them, paused at 0:00."""

    path: FilePath


class Pick(Command):
    """Switch to one recording of the opened pack, counted from 0."""

    index: Annotated[int, Meta(ge=0)]


class Live(Command):
    """Switch to live matches."""


class Browse(Command):
    """List the folders and recordings in a folder; with no path, the places to start from."""

    path: FilePath = ""


class Show(Command):
    """Show or hide the overlay; with no value, change over."""

    on: bool | None = None


class Swap(Command):
    """Swap the sides on screen; with no value, change over."""

    on: bool | None = None


class Rename(Command):
    """Show ``name`` as ``to`` from now on. An empty ``to`` restores it."""

    name: Text
    to: Text = ""


class Point(Command):
    """Add to one side's series score, and show the score."""

    side: SideIndex
    by: Annotated[int, Meta(ge=-99, le=99)] = 1


class Set(Command):
    """Change the fields that are given."""

    score: tuple[Points, Points] | UnsetType = UNSET
    show_score: bool | UnsetType = UNSET
    title: Text | UnsetType = UNSET
    css: Css | UnsetType = UNSET
    spectating: bool | UnsetType = UNSET
    wait_for_go: bool | UnsetType = UNSET
    reveal: bool | UnsetType = UNSET
    text_files: bool | UnsetType = UNSET


ClockCommand = Play | Pause | Toggle | Nudge | Seek | Speed | Head
SourceCommand = Next | End | Open | Pick | Live | Browse
SceneCommand = Show | Swap | Rename | Point | Set
AnyCommand = ClockCommand | SourceCommand | SceneCommand
