"""What the caster can ask for, from the desk, a Stream Deck or the terminal."""

import os
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import UNSET, Meta, UnsetType

from ...adapters.events import MAX_GAME_MS
from ...errors import InitiativeError
from .scene import MAX_TEXT, Css, Layout, Offset, Points, Position, Scale, Text, Theme

SideIndex = Annotated[int, Meta(ge=0, le=1)]
FilePath = Annotated[str, Meta(max_length=4096, pattern=r"^[^\x00]*$")]


def typed_path(text: str) -> Path:
    """Windows puts quotation marks around a copied path."""
    if not (text := text.strip().strip('"')):
        raise InitiativeError("give the path of a recording, a folder or a zip")
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path.expanduser raises on "~nobody")


class Command(
    msgspec.Struct, tag_field="type", tag=str.lower, forbid_unknown_fields=True, kw_only=True
):
    """Base of all commands. The ``type`` is the class's name in lower case."""

    confirm: bool = False  # carry it out even if that puts a result on air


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


class Follow(Command):
    """Hand the clock back to the picture."""


class Next(Command):
    """Put the queued match, or the pack's next recording, on air."""


class End(Command):
    """End the match by hand at the on-air time, with no winner."""


class Undo(Command):
    """Take back ``end``, a ``next`` in the middle of a match, or ``newseries``."""


class Open(Command):
    """Switch to a recording, a folder or zip of them, or a match's id or link, paused at 0:00.

    A pack that has been open keeps its place in each game.
    """

    path: FilePath


class Pick(Command):
    """Switch to one recording of the opened pack, counted from 0."""

    index: Annotated[int, Meta(ge=0)]


class Live(Command):
    """Switch to live matches."""


class Recordings(Command):
    """Switch back to the opened pack, where it stood."""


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
    """Give a side a point by hand, or take one, and show the score."""

    side: SideIndex
    by: Annotated[int, Meta(ge=-99, le=99)] = 1


class Award(Command):
    """Make sure that the result on air counts, and show the score."""


class Earlier(Command):
    """Enter a game from before the one on air, which that side won."""

    side: SideIndex


class Winner(Command):
    """Set the winner of one of the desk's ``games``. With no ``side``, its result decides."""

    index: Annotated[int, Meta(ge=0)]
    side: SideIndex | None = None


class Strike(Command):
    """Strike out one of the desk's ``games``, or restore it; with no value, change over."""

    index: Annotated[int, Meta(ge=0)]
    on: bool | None = None


class NewSeries(Command):
    """Forget these players' games, and start again from 0-0."""


class Ratings(Command):
    """Set the pre-game chance of this series: ``"2100, 1900"`` or ``"65%"``. Empty clears it."""

    text: Text = ""
    side: SideIndex = 0  # whose rating comes first, or whose percentage it is


class Say(Command):
    """Put a caption on air for a few seconds. An empty ``text`` takes it down."""

    text: Annotated[str, Meta(max_length=2 * MAX_TEXT)] = ""
    side: SideIndex | None = None


class Curve(Command):
    """Open the ``auto`` layout's curve for a while, or close it; with no value, change over."""

    on: bool | None = None


class Set(Command):
    """Change the fields that are given."""

    score: tuple[Points, Points] | UnsetType = UNSET
    best_of: Points | UnsetType = UNSET
    show_score: bool | UnsetType = UNSET
    title: Text | UnsetType = UNSET
    css: Css | UnsetType = UNSET
    layout: Layout | UnsetType = UNSET
    position: Position | UnsetType = UNSET
    theme: Theme | UnsetType = UNSET
    scale: Scale | UnsetType = UNSET
    x: Offset | UnsetType = UNSET
    y: Offset | UnsetType = UNSET
    captions: bool | UnsetType = UNSET
    position_only: bool | UnsetType = UNSET
    ladder: bool | UnsetType = UNSET
    spectating: bool | UnsetType = UNSET
    wait_for_go: bool | UnsetType = UNSET
    reveal: bool | UnsetType = UNSET
    text_files: bool | UnsetType = UNSET


ClockCommand = Play | Pause | Toggle | Nudge | Seek | Speed | Head | End
SourceCommand = Next | Undo | Open | Pick | Live | Recordings
SeriesCommand = Swap | Point | Award | Earlier | Winner | Strike | NewSeries
SceneCommand = Show | Rename | Ratings | Say | Curve | Set
BroadcastCommand = ClockCommand | Follow | SourceCommand | SeriesCommand | SceneCommand
