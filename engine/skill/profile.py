"""From a recording to each player's skill variables, with units, percentiles and a league."""

import msgspec

from ...adapters.events import Batch, Capability, MatchInfo
from ...adapters.sources import Recording
from ...models import league
from ..match.match import Match
from ..match.transcript import Transcript
from ..recordings.one import decode
from .state import SkillState
from .variables import VARIABLES

_AGE_CAVEAT = (
    "Percentiles and leagues compare with the SkillCraft table, which is from the first years of"
    " StarCraft II. The game, its ladder and its players have changed since."
)


class Reading(msgspec.Struct, frozen=True):
    label: str
    value: float
    unit: str
    percentile: float | None  # the share of the SkillCraft table with a lower value


class PlayerProfile(msgspec.Struct, frozen=True):
    number: int
    name: str
    faction: str
    variables: dict[str, Reading]  # by the SkillCraft table's column name
    unavailable: list[str]  # the labels of the others
    league: league.Resemblance | None


class Profile(msgspec.Struct, frozen=True):
    game: str
    players: list[PlayerProfile]
    caveats: list[str]
    damage: str | None  # why the figures stop before the recording does
    leagues: dict[int, int]  # by player, the best league that the recording credits them with


class SkillListener:
    """Follows a recording as it is read, with its cameras, so that it need not be read again."""

    def __init__(self) -> None:
        self.state: SkillState | None = None

    def __call__(self, info: MatchInfo, batch: Batch) -> None:
        self.state = self.state or SkillState(info)
        self.state.update(batch)


def read_profile(recording: Recording, spectating: bool = False) -> Profile:
    """Raises Withheld, like ``read_match``, on what may be the user's own match in progress."""
    listener = SkillListener()
    return profile_of(decode(recording, spectating, cameras=True, listener=listener), listener)


def profile_of(match: Match | Transcript, listener: SkillListener) -> Profile:
    """The profile of a match that ``listener`` has followed."""
    info, decoder = match.info, match.decoder
    assert info and decoder
    values = (listener.state or SkillState(info)).read()
    model = league.shipped() if Capability.SKILLCRAFT in info.capabilities else None
    players = []
    for player in info.players:
        own = values[player.number]
        readings = {
            name: Reading(label, own[name], unit, model and model.percentile(name, own[name]))
            for name, label, unit, _ in VARIABLES
            if name in own
        }
        absent = [variable.label for variable in VARIABLES if variable.name not in own]
        resemblance = model and model.resemblance(own)
        players.append(
            PlayerProfile(player.number, player.name, player.faction, readings, absent, resemblance)
        )
    caveats = [*info.caveats, *([_AGE_CAVEAT] if model else [])]
    if Capability.SELECTIONS not in info.capabilities:
        caveats.append("This recording has no selections, so actions are commands only.")
    damage = str(decoder.error) if decoder.error else None
    return Profile(info.game, players, caveats, damage, decoder.facts().get("leagues", {}))
