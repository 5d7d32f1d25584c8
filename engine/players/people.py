"""The one rule for who a player is.

A profile id decides. A player without one is the person with an id who has used that name, if
there is exactly one, and otherwise is known by the name. Names match whatever their clan tag or
letter case.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Protocol

from ..messages import Side

_CLAN_TAG = re.compile(r"^(\[.*?\]|<.*?>|\(.*?\))\s*(?=\S)")


class Named(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def profile(self) -> str: ...


class People:
    """Tells who is who among these players, who are all of one game."""

    def __init__(self, players: Iterable[Named]) -> None:
        self._profiles: dict[str, set[str]] = defaultdict(set)  # by the names that they have used
        for player in players:
            if player.profile:
                self._profiles[bare_name(player.name)].add(player.profile)

    def identity(self, player: Named) -> str:
        """The same text for the same person."""
        if not player.profile:
            owners = self._profiles.get(bare_name(player.name), ())
            if len(owners) == 1:
                return next(iter(owners))
        return identity(player)

    def team(self, players: Iterable[Named]) -> tuple[str, ...]:
        """The same value for the same people, in any order."""
        return tuple(sorted(map(self.identity, players)))


def identity(player: Named) -> str:
    """Who a player is, where nothing is known of any others."""
    return player.profile or f"name:{bare_name(player.name)}"


def folded(name: str) -> str:
    """A name in one letter case, width and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


@lru_cache(maxsize=4096)
def bare_name(name: str) -> str:
    """A folded name without its clan tag."""
    return _CLAN_TAG.sub("", folded(name))


def side_of_first(earlier: Sequence[Side], later: Sequence[Side]) -> int | None:
    """The side of ``later`` on which side 0 of ``earlier`` plays, or None for other people."""
    people = People(player for side in (*earlier, *later) for player in side.players)
    before, after = ([people.team(side.players) for side in sides] for sides in (earlier, later))
    if before == after:
        return 0
    return 1 if before == after[::-1] else None
