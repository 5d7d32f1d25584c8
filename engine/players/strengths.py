"""Learns each player's strength from results.

It is a logistic regression on who plays: the log-odds of side 0 are the mean strength of its
players less that of side 1. AdaGrad gives each player a step size that shrinks as their results
accumulate, so a newcomer moves fast and a regular slowly. A chance stays near 50% while little is
known of either side.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

# Chosen on the earlier half of 3,307 StarCraft II tournament games; see bench/book.py.
RATE = 1.5
PRIOR_EVIDENCE = 0.2  # keeps the first result from taking a whole step
CAUTION = 2.0  # how far doubt about the strengths pulls a chance toward 50%


class Strength(NamedTuple):
    value: float = 0.0
    evidence: float = 0.0  # the sum of the player's squared gradients


def log_odds(sides: Sequence[int], strengths: Sequence[Strength]) -> float:
    """Side 0's, for players on those ``sides`` with those strengths."""
    doubt = math.fsum(1 / (PRIOR_EVIDENCE + s.evidence) for s in strengths) / (len(sides) / 2) ** 2
    return _gap(sides, strengths) / math.sqrt(1 + CAUTION * doubt)


def _gap(sides: Sequence[int], strengths: Sequence[Strength]) -> float:
    signed = (s.value * (1 - 2 * side) for side, s in zip(sides, strengths, strict=True))
    return math.fsum(signed) / (len(sides) / 2)


def after_result(
    sides: Sequence[int], strengths: Sequence[Strength], winner: int
) -> list[Strength]:
    """The same players' strengths once they have played."""
    expected = 0.5 + math.tanh(_gap(sides, strengths) / 2) / 2
    surprise = ((winner == 0) - expected) / (len(sides) / 2)  # the share of each player of side 0
    learned = []
    for side, strength in zip(sides, strengths, strict=True):
        evidence = strength.evidence + surprise**2
        step = RATE * surprise / math.sqrt(PRIOR_EVIDENCE + evidence)
        learned.append(Strength(strength.value + step * (1 - 2 * side), evidence))
    return learned
