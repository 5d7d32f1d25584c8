"""The Definitive Edition's checksum block, read as game state.

Every 500 ticks the game writes eleven sums for each of eight lobby slots, to detect a desync.
Their meanings are those reported by SpiRaL-network/aoe2kit.
"""

import numpy as np

from ...kernel import inner
from ..events import MAX_PLAYERS, Gauge, Kind, Record, Records
from .catalogue import IDS
from .state import emit
from .words import i32

_SLOT_BYTES = 44
_BANK, _TYPES, _STATES, _CARRIED, _OBJECTS, _POSITIONS, _PLAYER, _IDS = 4, 8, 12, 16, 24, 28, 32, 40

GAUGES = (
    Gauge("bank", "economy", 0, 500),
    Gauge("types", "army", 1, 5000),
    Gauge("dying", "army", -1, 20),
    Gauge("carried", "army", -1, 1000),
    Gauge("objects", "economy", 1, 20),
    Gauge("positions", "economy", 1, 20),
    Gauge("ids", "economy", 1, 20),
)


@inner
def read_snapshot(state: Record, data: bytes, at: int, events: Records) -> None:
    """Emit each player's gauges from the block at ``at``, while the blocks make sense."""
    state["snapshots"] += 1
    if state["gauges_lost"]:
        return
    if not _is_plausible(state, data, at):
        state["gauges_lost"] = True
        emit(state, events, Kind.GAUGES_LOST.value, np.int64(0))
        return
    for slot in range(at, at + MAX_PLAYERS * _SLOT_BYTES, _SLOT_BYTES):
        player = i32(data, slot + _PLAYER)
        if player:
            objects = i32(data, slot + _OBJECTS)
            readings = (
                i32(data, slot + _BANK),
                i32(data, slot + _TYPES),
                i32(data, slot + _STATES) - 2 * objects,
                i32(data, slot + _CARRIED),
                objects,
                i32(data, slot + _POSITIONS),
                i32(data, slot + _IDS),
            )
            for gauge in range(len(readings)):
                event = emit(state, events, Kind.GAUGE.value, player)
                event["item"], event["value"] = gauge, readings[gauge]
    emit(state, events, Kind.SNAPSHOT.value, np.int64(0))


@inner
def _is_plausible(state: Record, data: bytes, at: int) -> bool:
    """Whether the block names the match's players, with sums that fit their object counts."""
    named = 0
    for slot in range(at, at + MAX_PLAYERS * _SLOT_BYTES, _SLOT_BYTES):
        player, objects = i32(data, slot + _PLAYER), i32(data, slot + _OBJECTS)
        if player == 0:
            continue
        if not (
            0 < player <= MAX_PLAYERS
            and 0 <= objects <= i32(data, slot + _TYPES) <= IDS * objects
            and 0 <= i32(data, slot + _STATES) <= 8 * objects
            and i32(data, slot + _BANK) >= 0
        ):
            return False
        named |= 1 << player
    for player in range(1, MAX_PLAYERS + 1):
        if state["senders"][player] and not named >> player & 1:
            return False
    return True
