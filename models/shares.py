"""Splits a lead among its causes, as Shapley values.

The causes add up in log-odds, which have no bound. A cause's share is what it adds to the
probability, averaged over every order in which the causes could be counted. So each share is a real
change of a probability, the shares add up to the lead, a cause that adds nothing gets exactly
nothing, and negating all causes negates all shares exactly.

A set of causes is a number whose bit ``i`` stands for cause ``i``.
"""

import math
from typing import Any

import numpy as np

from ..kernel import inlined
from .model import CAUSES, MAX_LEAD, Floats

_CAUSES, _SETS = len(CAUSES), 1 << len(CAUSES)
_LAST = _CAUSES - 1  # as a constant, it gets a copy of ``_split`` with unrolled loops
_LARGEST_LOG_ODDS = 100.0  # so that no product of odds underflows

# For each set, the odds as a ratio of two numbers, and the lead that they give.
SPACE = np.dtype([(name, "f8", (_SETS,)) for name in ("ours", "theirs", "lead")], align=True)


def _order_shares(causes: int) -> list[float]:
    """For each set, the share of all orders in which just that set comes before a given cause."""
    sizes = [min(members.bit_count(), causes - 1) for members in range(_SETS)]
    return [1 / (causes * math.comb(causes - 1, size)) for size in sizes]


_WITHOUT_LAST, _WITH_LAST = np.array(_order_shares(_LAST)), np.array(_order_shares(_CAUSES))


@inlined
def split_lead(space: Any, log_odds: Floats, shares: Floats) -> float:
    """Write each cause's share to ``shares``, and return the lead.

    The last cause is zero in every duel, and leaving it out halves the work.
    """
    if log_odds[_LAST]:
        return _split(space, log_odds, shares, _CAUSES, _WITH_LAST)
    shares[_LAST] = 0.0
    return _split(space, log_odds, shares, _LAST, _WITHOUT_LAST)


@inlined
def _split(space: Any, log_odds: Floats, shares: Floats, causes: int, weights: Floats) -> float:
    ours, theirs, lead, sets = space["ours"], space["theirs"], space["lead"], 1 << causes
    ours[0] = theirs[0] = 1.0
    for cause in range(causes):
        smaller = math.exp(-min(abs(log_odds[cause]), _LARGEST_LOG_ODDS))
        for_us, for_them = (1.0, smaller) if log_odds[cause] > 0 else (smaller, 1.0)
        bit = 1 << cause
        for members in range(bit):
            ours[bit + members] = ours[members] * for_us
            theirs[bit + members] = theirs[members] * for_them
    for members in range(sets):
        unlimited = 0.5 * (ours[members] - theirs[members]) / (ours[members] + theirs[members])
        lead[members] = min(max(unlimited, -MAX_LEAD), MAX_LEAD)
    for cause in range(causes):
        bit, share = 1 << cause, 0.0
        for index in range(sets // 2):
            others = index + (index & -bit)  # the index-th set without this cause
            share += weights[others] * (lead[others + bit] - lead[others])
        shares[cause] = share
    return lead[sets - 1]
