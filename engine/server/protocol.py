"""What a desk and the server say to each other, beside the messages that all viewers get.

A connection to ``/ws/desk`` also gets ``Desk`` and ``PictureState``, and may send commands.
Each command gets one ``Reply``.
"""

from typing import Literal

import msgspec
from msgspec import field

from ..broadcast.commands import BroadcastCommand, Command, FilePath
from ..broadcast.scoreboard import GameRow
from ..messages import Message, Pregame, Side
from ..picture.protocol import PictureCommand

MAX_COMMAND_BYTES = 64 * 1024


class Links(msgspec.Struct):
    overlay: str
    desk: str
    feed: str  # for vMix
    action: str  # a URL to POST to, with NAME in place of the action; it holds the token
    obs_file: str  # the local page for OBS, as a path
    text_folder: str  # where the text files for OBS are written


class PrepPoint(msgspec.Struct):
    """A decisive moment, with the caster's names in its text."""

    game_ms: int
    side: int | None
    text: str
    peak_ms: int | None = None  # of a swing, which begins at ``game_ms``


class Desk(Message, tag="desk"):
    """The caster's view, sent when it changes. Without ``reveal`` it does not give away the end."""

    source: Literal["live", "replay"]
    loaded: bool  # there is a match for the clock to run on
    held: bool  # it began before we watched: offer ``head`` and ``seek``
    paused: bool
    at_head: bool  # the clock sticks to what has been read
    speed: float  # in multiples of the match's own speed; 0 is as fast as possible
    game_ms: int
    lag_ms: int | None  # read up to minus on air; live only
    length_ms: int | None  # only with ``reveal``
    queued: int  # newer live matches; 0 while that would give away that this one has been won
    pack: list[str]  # the names of the opened recordings
    pack_index: int
    folders: list[str]  # where live matches are looked for
    spectating: bool
    wait_for_go: bool
    reveal: bool
    text_files: bool
    viewers: int  # without desks and their previews
    links: Links
    clock_scale: float = 1.0
    withheld: bool = False  # offer "I am spectating"
    driver: Literal["none", "picture", "hand"] = "none"  # with "hand", offer ``follow``
    prompt: str = ""  # why the caster may want to press Next now
    undo: bool = False  # an ``end``, a ``next`` or a reset of the series can be taken back
    undoes: Literal["end", "next", "reset"] | None = None
    award: int | None = None  # the side whose win is on air, if that game does not count
    games: list[GameRow] = field(default_factory=list)  # of the series, up to this one
    best_of: int = 0
    sides: list[Side] = field(default_factory=list)  # of this match or, between two, the last
    pregame: Pregame | None = None  # also while only the position is on air
    pregame_note: str = ""  # such as why the ladder gave no ratings
    ladder: bool = False
    prep: list[PrepPoint] = field(default_factory=list)  # only with ``reveal``


class Entry(msgspec.Struct):
    name: str
    path: str
    folder: bool


class Reply(Message, tag="reply"):
    error: str = ""  # one line for the caster; empty if the command was carried out
    entries: list[Entry] | None = None  # the answer to ``browse``
    confirm: bool = False  # the same command with ``confirm`` set would be carried out


class Browse(Command):
    """List the folders and recordings in a folder; with no path, the places to start from."""

    path: FilePath = ""


Action = BroadcastCommand | Browse
AnyCommand = Action | PictureCommand  # those are not actions: a password would be in an address
