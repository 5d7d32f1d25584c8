"""What the caster has chosen, and the messages that only a broadcast sends to viewers."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta, field

from ..messages import Message

MAX_TEXT = 200
MAX_CAPTION = 160  # characters; every layout has room for this many
MAX_POINTS = 99

Text = Annotated[str, Meta(max_length=MAX_TEXT)]
Css = Annotated[str, Meta(max_length=20_000)]
Points = Annotated[int, Meta(ge=0, le=MAX_POINTS)]
Layout = Literal["auto", "strip", "curve", "bar", "panel", "series", "preview"]
Position = Literal[
    "top", "top-left", "top-right", "left", "centre", "right",
    "bottom-left", "bottom", "bottom-right",
]  # fmt: skip
Theme = Literal["dark", "light"]
Scale = Annotated[float, Meta(ge=0.4, le=3)]
Offset = Annotated[float, Meta(ge=-1920, le=1920)]


class Look(msgspec.Struct):
    """What the caster has chosen for the overlay, whoever plays."""

    visible: bool = True
    show_score: bool = False
    title: Text = ""  # such as "Grand final, best of 7"
    css: Css = ""
    # The look of an overlay whose address does not set its own.
    layout: Layout = "auto"
    position: Position = "top"
    theme: Theme = "dark"
    scale: Scale = 1.0
    x: Offset = 0.0
    y: Offset = 0.0
    captions: bool = True  # swings and major moments are captioned by themselves
    position_only: bool = False  # the pre-game chance is left out of all that viewers get


class Scene(Look, Message, tag="scene", tag_field="type"):
    """How the caster wants the overlay. It is shared by all pages."""

    swapped: bool = False  # side 1 is drawn on the left
    # From a player's name, or a team's joined by ", ", to the name to show.
    names: dict[str, str] = field(default_factory=dict)
    score: tuple[int, int] = (0, 0)  # of the series up to the on-air time, by side


class Clock(Message, tag="clock"):
    """The on-air time, sent when it jumps, starts or stops, and every few seconds in any case.

    Show ``game_ms + rate * elapsed_ms``, for at most two seconds after the message.
    """

    game_ms: int
    rate: float  # game seconds per real second; 0 while the clock stands


class Caption(Message, tag="caption"):
    """One line to show, with the caster's names in it. An empty ``text`` takes it down."""

    text: str = ""
    side: int | None = None  # whom it is about
    kind: Literal["said", "moment", "swing", "result"] = "said"  # "said" is the caster's own
    since_ms: int = 0  # when a swing began
    size: float = 0.0  # the win probability that the side gained in a swing
    detail: str = ""  # a swing's ``text`` without the words on its size and start


class Spotlight(Message, tag="spotlight"):
    """Whether the caster has opened the curve of the ``auto`` layout. The server closes it."""

    on: bool = False


class AiredGame(msgspec.Struct):
    """A game whose end has been on air."""

    id: str
    map: str
    factions: tuple[str, str]
    winner: int | None
    end_ms: int
    game_ms: list[int]
    win: list[float]  # of side 0
    clock_scale: float = 1.0
    number: int = 0  # in the series, from 1; games that were not cast leave gaps


class AiredGames(Message, tag="series"):
    """The series up to the on-air time, oldest game first. Its sides are those of ``match``."""

    games: list[AiredGame] = field(default_factory=list)
    best_of: int = 0  # 0 if the caster has not said
    match_point: tuple[bool, bool] = (False, False)  # by side: one more win takes the series
    # Side 0's chance of the series if side 0 wins this game, and if side 1 does. Its chance now is
    # ``win[0] * chance_if[0] + win[1] * chance_if[1]``. The two are equal once this game counts.
    chance_if: tuple[float, float] | None = None


class Choices(msgspec.Struct):
    """The caster's settings, which a restart keeps."""

    scene: Look = field(default_factory=Look)
    wait_for_go: bool = False
    text_files: bool = False
    ladder: bool = False
