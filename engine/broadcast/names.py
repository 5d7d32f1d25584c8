"""The names that the caster has given to players and teams."""

from collections.abc import Iterator, Sequence

import msgspec

from ...adapters.events import Player
from ..messages import PlayerCard, Side
from ..players.people import identity
from ..text import names_of
from .scene import MAX_TEXT

_MAX_NAMES = 500


class Names(msgspec.Struct, frozen=True):
    # From a player's name, or a team's joined by ", ", to the name to show.
    shown: dict[str, str] = {}
    owners: dict[str, str] = {}  # from who a player or a team is to their key in ``shown``

    def renamed(self, name: str, to: str, sides: Sequence[Side]) -> "Names":
        pairs = [(key, shown) for key, shown in self.shown.items() if key != name]
        if to:
            pairs.append((name, to))
        return self._owned(dict(pairs[-_MAX_NAMES:]), sides)

    def carried_to(self, sides: Sequence[Side]) -> "Names":
        """A name follows a new clan tag, and a team's change of slots."""
        shown = dict(self.shown)
        for players in _nameables(sides):
            key, known = _key(players), self.owners.get(_who(players))
            if not known and len(players) > 1:
                members = sorted(key.split(", "))
                known = next((old for old in shown if sorted(old.split(", ")) == members), None)
            if known in shown and known != key:
                shown[key] = shown.pop(known)
        return self._owned(shown, sides)

    def _owned(self, shown: dict[str, str], sides: Sequence[Side]) -> "Names":
        owners = self.owners | {_who(players): _key(players) for players in _nameables(sides)}
        return Names(shown, {who: key for who, key in owners.items() if key in shown})


def side_name(side: Side, names: dict[str, str]) -> str:
    """What a side is called on air: by its team's name if it has one, or else by its players'."""
    own = names.get(_key(side.players))
    return own or ", ".join(names.get(player.name, player.name) for player in side.players)


def sentence_names(sides: Sequence[Side], names: dict[str, str]) -> dict[str, str]:
    """The names for a sentence's ``template``."""
    players = [
        Player(number=player.number, side=at, name=names.get(player.name, player.name))
        for at, side in enumerate(sides)
        for player in side.players
    ]
    teams = {f"s{at}": names.get(_key(side.players)) for at, side in enumerate(sides)}
    return names_of(players) | {key: name for key, name in teams.items() if name}


def _nameables(sides: Sequence[Side]) -> Iterator[list[PlayerCard]]:
    for side in sides:
        yield from ([player] for player in side.players)
        if len(side.players) > 1:
            yield side.players


def _key(players: Sequence[PlayerCard]) -> str:
    return ", ".join(player.name for player in players)[:MAX_TEXT]


def _who(players: Sequence[PlayerCard]) -> str:
    return "+".join(sorted(map(identity, players)))
