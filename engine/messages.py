"""What viewers receive, as JSON tagged by ``type``. Fields are only ever added, with defaults."""

from typing import Literal

import msgspec

State = Literal[
    "waiting", "playing", "paused", "stalled", "withheld", "unsupported", "failed", "finished"
]
MAJOR = 0.5  # the weight from which a moment is worth a caption
DECIDING = 0.9  # and from which that caption must not be dropped


class Message(msgspec.Struct, tag_field="type", gc=False):
    """Base of all messages."""


class PlayerCard(msgspec.Struct):
    number: int
    name: str
    faction: str
    colour: str
    profile: str = ""  # the game's id of the person, where the recording has one


class Side(msgspec.Struct):
    players: list[PlayerCard]


class Pregame(msgspec.Struct, frozen=True):
    """The chance before the first action, from what is known of the players."""

    win: tuple[float, float]
    ratings: tuple[float, float] | None  # by side; a team's is the mean of its players'
    source: Literal["typed", "recording", "ladder", "book"]


class MatchCard(Message, tag="match"):
    """Who plays. Sent again with the same ``id`` if the model, caveats or ``pregame`` change."""

    id: str
    game: str
    map: str
    model: str
    caveats: list[str]
    sides: list[Side]
    clock_rate: float = 1.0
    map_size: tuple[float, float] = (0.0, 0.0)
    map_rotation: float = 0.0
    clock_scale: float = 1.0  # times ``game_ms`` gives the clock that players see
    pregame: Pregame | None = None  # with None, the match opens at 50%
    simulated: bool = False


class Why(msgspec.Struct, gc=False):
    """Side 0's lead by cause. The parts add up to ``win[0] - 0.5``."""

    initiative: float
    economy: float
    army: float
    technology: float
    fights: float = 0.0  # from losses
    players: float = 0.0  # what is left of the pre-game chance, and a team's resignations


class Prediction(Message, tag="prediction"):
    """One per player action and state snapshot."""

    seq: int
    game_ms: int
    window: int
    win: tuple[float, float]
    initiative: float
    why: Why
    spread: float  # how far the forest's trees disagree, as a probability; small means sure
    position: tuple[float, float] = (0.5, 0.5)  # like ``win``, but from the match alone


class Marker(Message, tag="marker"):
    """A moment to mark on the curve. It is known, and sent, at ``game_ms``."""

    kind: Literal["milestone", "escalation", "swing"]
    game_ms: int
    side: int  # who reached the milestone, attacked first, or gained from the swing
    label: str  # the milestone's name, or the swing's main cause: a field of ``Why``
    since_ms: int = 0  # when the swing began
    size: float = 0.0  # the win probability that the side gained in the swing
    text: str = ""  # one sentence on what was behind the swing
    peak_ms: int = 0  # when the swing peaked
    template: str = ""  # like a moment's
    weight: float = 0.0  # of a swing, on the scale of a moment's


class Moment(Message, tag="moment"):
    """Something that happened. It is known, and sent, at ``game_ms``."""

    game_ms: int
    player: int  # a player's number
    kind: str
    text: str
    major: bool = False  # worth a caption on air
    # ``text`` with {s0} for the name of side 0, {p3} for that of player 3, and so on, for whoever
    # shows other names than the recording's. If it is empty, ``text`` holds no such name.
    template: str = ""
    weight: float = 0.0  # how much it matters to the match, from 0 to 1
    since_ms: int = 0  # when a fight or a raid began
    until_ms: int = 0  # and its last loss


class PlayerStanding(msgspec.Struct):
    """None is unknown."""

    number: int
    age: str | None = None
    workers: int | None = None
    army: int | None = None
    losses: int | None = None
    bank: int | None = None
    army_supply: int | None = None  # where a game has these two, they say more than the counts
    lost_value: int | None = None  # what the lost units cost


class Standing(Message, tag="standing"):
    """What each player has."""

    game_ms: int
    players: list[PlayerStanding]
    estimated: list[str] = []  # the fields that are estimates, not counts
    leads: list[str] = []  # the fields of which only who is ahead should be shown


class Facts(Message, tag="facts"):
    """What backs each cause. Its figures are those of the standing at the same time."""

    game_ms: int
    # By the field of ``Why``: the main fact in favour of side 0, and of side 1, such as
    # "52 villagers to 40". Show that of the side which the cause favours. It may be empty.
    causes: dict[str, tuple[str, str]]


class History(Message, tag="history"):
    """The curve so far, thinned to a bounded size. It replaces the curve and clears the result."""

    game_ms: list[int]
    win: list[float]  # of side 0
    initiative: list[float]
    markers: list[Marker]
    position: list[float] = []  # of side 0, from the match alone
    moments: list[Moment] = []


class PlayerSkill(msgspec.Struct):
    number: int
    variables: dict[str, float]  # by display name, such as "APM"; unavailable ones are absent


class Activity(Message, tag="activity"):
    """Where each side acts and how fast each player is. Lists of two are by side."""

    game_ms: int
    origins: list[list[tuple[float, float]]]
    points: list[list[tuple[float, float]]]  # recent actions, oldest first
    skills: list[PlayerSkill]


class Status(Message, tag="status"):
    state: State
    reason: str = ""


class Result(Message, tag="result"):
    winner: int | None
    game_ms: int
    resigned: list[int] = []  # players' numbers, in the order in which they resigned
    text: str = ""  # one or two sentences on how the match ended, or why the recording stops
    template: str = ""  # like a moment's


encode = msgspec.json.Encoder().encode
