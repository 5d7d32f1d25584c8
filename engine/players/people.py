"""Whether two matches are between the same people, which is what makes them a series."""

import re
from collections.abc import Sequence

from ..messages import PlayerCard, Side

_CLAN_TAG = re.compile(r"^\s*(\[.*?\]|<.*?>|\(.*?\))\s*(?=\S)")


def bare_name(name: str) -> str:
    """A name without its clan tag or letter case."""
    return _CLAN_TAG.sub("", name).casefold()


def same_person(one: PlayerCard, other: PlayerCard) -> bool:
    """Profile ids decide where both have one, and names otherwise."""
    if one.profile and other.profile:
        return one.profile == other.profile
    return bare_name(one.name) == bare_name(other.name)


def same_team(one: Side, other: Side) -> bool:
    """Whether these are the same people, in any order."""

    def within(few: Side, many: Side) -> bool:
        return all(any(same_person(a, b) for b in many.players) for a in few.players)

    return len(one.players) == len(other.players) and within(one, other) and within(other, one)


def side_of_first(earlier: Sequence[Side], later: Sequence[Side]) -> int | None:
    """The side of ``later`` on which side 0 of ``earlier`` plays, or None for other people."""
    for side in range(2):
        if same_team(earlier[0], later[side]) and same_team(earlier[1], later[1 - side]):
            return side
    return None
