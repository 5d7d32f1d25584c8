"""The Definitive Edition's checksum block, read as game state.

Every 500 ticks the game writes eleven sums for each of eight lobby slots, to detect a desync.
Their meanings are those reported by SpiRaL-network/aoe2kit.
"""

from ...kernel import inner, wide
from ..events import MAX_PLAYERS, Gauge, Kind, Record, Records
from .catalogue import IDS
from .state import emit
from .words import i32

_SLOT_BYTES = 44
_BANK = 4  # unspent resources
_TYPES = 8  # type ids: they grow with the number of objects, and with their age
_STATES = 12  # 0 for a foundation, 2 for a living object, more for a corpse
_TIMERS = 16  # carried resources, and the decay timers of corpses
_OBJECTS = 24
_PLAYER = 32

_INCOME_MEMORY_S, _LOSS_MEMORY_S = 60, 200
_WALL_SHARE = 0.7  # of the tiles in a wall order; the rest overlap or are blocked

GAUGES = (
    Gauge("bank", "economy", 1, 1000, trend=False),
    Gauge("holdings", "economy", 1, 10_000),
    Gauge("income", "economy", 1, 5, cumulative=True, trend=False),  # resources a second
    Gauge("living", "army", 1, 40, trend=False),  # units and buildings
    Gauge("units", "army", 1, 40, cumulative=True),
    Gauge("corpses", "army", -1, 30, trend=False),
    Gauge("losses", "army", -1, 1500, cumulative=True, trend=False),  # recent rises of the timers
)


@inner
def book(state: Record, event: Record) -> None:
    """Note what a command does to the bank and the object count."""
    ledger = state["ledgers"][event["player"]]
    ledger["spent"] += event["value"]
    ledger["muddled"] |= event["kind"] == Kind.TRADE or event["kind"] == Kind.CANCEL
    if event["kind"] == Kind.BUILD:
        ledger["placed"] += event["amount"] * (_WALL_SHARE if event["amount"] > 1 else 1)


@inner
def read_snapshot(state: Record, data: bytes, at: int, events: Records) -> None:
    """Emit each player's gauges from the block at ``at``, while the blocks make sense."""
    state["snapshots"] += 1
    if state["gauges_lost"]:
        return
    if not _is_plausible(state, data, at):
        state["gauges_lost"] = True
        emit(state, events, Kind.GAUGES_LOST.value, wide(0))
        return
    for slot in range(at, at + MAX_PLAYERS * _SLOT_BYTES, _SLOT_BYTES):
        player = i32(data, slot + _PLAYER)
        if player:
            ledger = state["ledgers"][player]
            bank, objects = float(i32(data, slot + _BANK)), i32(data, slot + _OBJECTS)
            _settle(ledger, state["clock_ms"], bank, float(i32(data, slot + _TIMERS)))
            excess = float(i32(data, slot + _STATES) - 2 * objects)  # corpses less foundations
            living = objects - abs(excess) / 2
            readings = (
                bank,
                float(i32(data, slot + _TYPES)),
                ledger["income"],
                living,
                max(living - ledger["placed"], 0.0),
                max(excess, 0.0),
                ledger["losses"],
            )
            for gauge in range(len(readings)):
                event = emit(state, events, Kind.GAUGE.value, player)
                event["item"], event["value"] = gauge, readings[gauge]
    emit(state, events, Kind.SNAPSHOT.value, wide(0))


@inner
def _settle(ledger: Record, now_ms: int, bank: float, timers: float) -> None:
    """Income is the change of the bank plus what was spent."""
    seconds = (now_ms - ledger["read_ms"]) / 1000
    if ledger["read_ms"] and seconds:
        if not ledger["muddled"]:
            # An order that the player cannot pay for is recorded too, so cap what it can add.
            gathered = bank - ledger["bank"] + ledger["spent"]
            gathered = min(max(gathered, 0.0), 2 * ledger["income"] * seconds + 40)
            weight = seconds / (seconds + _INCOME_MEMORY_S)
            ledger["income"] += weight * (gathered / seconds - ledger["income"])
        ledger["losses"] *= _LOSS_MEMORY_S / (seconds + _LOSS_MEMORY_S)
        ledger["losses"] += max(timers - ledger["timers"], 0.0)
    ledger["read_ms"], ledger["bank"], ledger["timers"] = now_ms, bank, timers
    ledger["spent"], ledger["muddled"] = 0, False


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
