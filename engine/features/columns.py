"""How a feature group describes its columns, and the one way to compare two sides."""

from typing import NamedTuple

from ...adapters.events import Capability
from ...kernel import inner

RECENT = 1 - 1 / 200  # what is left of a recent amount after one second


class Column(NamedTuple):
    """One number in a feature row: side 0's lead in something. Swapping sides negates it."""

    name: str
    group: str  # the cause that a prediction's explanation books it under
    sign: int  # 1 if a lead can only help, -1 if it can only hurt, 0 if the data must tell
    needs: frozenset[Capability] = frozenset({Capability.HISTORY})
    linear: bool = True  # whether the prior reads it too, or only the forests
    window: int = 0  # the first window in which it is anything but padding
    fitted: bool = True  # False if its weight is fixed, and no model's card names it
    spare: bool = False  # if so, only a model that has no history to go on reads it
    firm: bool = False  # whether viewers would see a contradiction if its weight defied its sign


@inner
def lead(ours: float, theirs: float, floor: float) -> float:
    """A relative difference between -1 and 1. ``floor`` keeps small numbers from swinging it."""
    return (ours - theirs) / (abs(ours) + abs(theirs) + floor)
