"""Finds the spans of readings in which units are being lost. The story says which are fights.

A clash starts at a reading that shows a loss, and is over once the losses have stopped, or have
ebbed to a trickle. Within it, each side's losses of workers are followed apart, since a raid may
end while the armies fight on.
"""

import math

import numpy as np

from ...adapters.events import Record
from ...kernel import inner

LULL_MS = 25_000
_FADING_MS = 15_000
_EBB = 0.1  # a clash has ebbed when its fading losses are this share of the peak
_RAID_LULL_MS, _LONGEST_RAID_MS = 45_000, 180_000

ARMIES = 2  # the place of the clash among the spans; a raid's is the side that it hits
_SPAN = np.dtype(
    [
        ("open", "?"),
        ("first", "i8"),  # the last reading before it
        ("last", "i8"),  # and that of its last loss
        ("first_ms", "i8"),
        ("last_ms", "i8"),
        ("lost", "f8"),  # within it
        ("total", "f8"),  # at the latest reading
    ],
    align=True,
)
STATE = np.dtype(
    [("spans", _SPAN, (3,)), ("read_ms", "i8"), ("heat", "f8"), ("most_heat", "f8")], align=True
)


@inner
def update(own: Record, place: int, at: int, game_ms: int, total: float) -> bool:
    """Give a span the running total of reading ``at``, and tell whether that ends it."""
    span = own["spans"][place]
    rise = total - span["total"] if at else 0.0
    span["total"] = total
    if not rise > 0:  # an unknown total is NaN
        rise = 0.0
    elif span["open"]:
        span["last"], span["last_ms"] = at, game_ms
    else:
        span["open"], span["lost"] = True, 0
        span["first"], span["first_ms"] = at - 1, game_ms
        span["last"], span["last_ms"] = at, game_ms
    span["lost"] += rise
    quiet_ms = game_ms - span["last_ms"]
    if place == ARMIES:
        own["heat"] = own["heat"] * math.exp((own["read_ms"] - game_ms) / _FADING_MS) + rise
        own["most_heat"], own["read_ms"] = max(own["most_heat"], own["heat"]), game_ms
        over = quiet_ms >= LULL_MS or own["heat"] < _EBB * own["most_heat"]
    else:
        over = quiet_ms >= _RAID_LULL_MS or game_ms - span["first_ms"] >= _LONGEST_RAID_MS
    if not (span["open"] and over):
        return False
    span["open"] = False
    if place == ARMIES:  # it takes in the raids that are under way
        own["spans"][0]["open"] = own["spans"][1]["open"] = False
        own["heat"] = own["most_heat"] = 0
    return True
