"""Who plays on which side, where each player is based, and so which ground is whose."""

import math

import numpy as np

from ...adapters.events import MAX_PLAYERS, Category, Kind, MatchInfo, Record
from ...kernel import inlined, inner

NO_SIDE = -1
NOT_YET = np.iinfo(np.int64).max

_BY_PLAYER = (MAX_PLAYERS + 1,)
STATE = np.dtype(
    [
        ("of", "i8", _BY_PLAYER),
        ("size", "f8", (2,)),
        ("last_player", "i8"),
        ("origin", "f8", (*_BY_PLAYER, 2)),
        ("sightings", "i8", _BY_PLAYER),  # how many positions the origin rests on
        ("settled_ms", "i8", _BY_PLAYER),  # when the origin became final
    ],
    align=True,
)


def start(sides: Record, info: MatchInfo) -> None:
    sides["of"], sides["settled_ms"] = NO_SIDE, NOT_YET
    for player in info.players:
        if player.side is None:
            continue
        sides["of"][player.number] = player.side
        sides["size"][player.side] += 1
        sides["last_player"] = max(sides["last_player"], player.number)
        if player.origin:
            sides["origin"][player.number] = player.origin
            sides["sightings"][player.number], sides["settled_ms"][player.number] = 1, 0


@inner
def locate(sides: Record, event: Record) -> None:
    """A player who starts without a base is where they act, until they place one."""
    player = event["player"]
    if sides["settled_ms"][player] != NOT_YET:
        return
    if event["kind"] == Kind.BUILD and event["category"] == Category.BASE:
        sides["sightings"][player], sides["settled_ms"][player] = 0, event["game_ms"]
    sides["sightings"][player] += 1
    origin = sides["origin"]
    origin[player, 0] += (event["x"] - origin[player, 0]) / sides["sightings"][player]
    origin[player, 1] += (event["y"] - origin[player, 1]) / sides["sightings"][player]


@inlined
def depth(sides: Record, side: int, event: Record) -> float:
    """0 at the side's nearest origin, 1 at the opponent's, and 0.5 on the Voronoi border."""
    own = other = math.inf
    for player in range(1, sides["last_player"] + 1):
        if sides["sightings"][player]:
            east = event["x"] - sides["origin"][player, 0]
            south = event["y"] - sides["origin"][player, 1]
            if sides["of"][player] == side:
                own = min(own, east * east + south * south)
            else:
                other = min(other, east * east + south * south)
    if other == math.inf:
        return 0.0
    return 0.5 if own == other else math.sqrt(own) / (math.sqrt(own) + math.sqrt(other))
