"""What a model is fitted on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .model import Floats


class Example(NamedTuple):
    """One match: rows of game time and the card's features, evenly spaced in time."""

    rows: NDArray[np.float32]
    won: bool  # by side 0
    pregame: float = 0.0  # side 0's log-odds before the match; 0 if nothing is known


class Input(NamedTuple):
    """What is known of a feature beforehand."""

    sign: int
    linear: bool  # whether the prior reads it
    window: int  # the first forest that reads it
    firm: bool = False  # whether its sign holds however many matches say otherwise


class Stack(NamedTuple):
    """The rows of many matches."""

    features: NDArray[np.float32]
    position: Floats  # game time, in windows
    match: NDArray[np.intp]
    won: Floats
    weight: Floats  # adds up to the number of matches

    @classmethod
    def of(cls, examples: Sequence[Example], window_ms: int) -> "Stack":
        """A row's weight lies between two rules.

        If every match counted the same, a short one's rows would count more. Those are the matches
        in which an early lead held, so the model would be too sure early on. If all rows of a
        window counted the same, a few long matches would count for much. This is their geometric
        mean.
        """
        lengths = np.array([len(example.rows) for example in examples])
        rows = np.concatenate([example.rows for example in examples])
        match = np.repeat(np.arange(len(examples)), lengths)
        won = np.array([example.won for example in examples], float)[match]
        position, share = rows[:, 0].astype(float) / window_ms, 1 / lengths[match]
        window = position.astype(int)
        weight = np.sqrt(share * np.bincount(window, share)[window] / np.bincount(window)[window])
        return cls(rows[:, 1:], position, match, won, weight * len(examples) / weight.sum())

    def targets(self, chance: Floats, horizon: float) -> Floats:
        """For each row, a mean of the later ``chance`` of its match and of the result: TD(λ).

        The weights fall by a factor of e every ``horizon`` windows, and the result takes what is
        left. A true chance has the same expectation as the result, and far less noise.
        """
        targets, at = self.won.copy(), np.flatnonzero(np.diff(self.match, append=-1))
        while len(at := at[(at > 0) & (self.match[at - 1] == self.match[at])]):
            kept = np.exp((self.position[at - 1] - self.position[at]) / horizon)
            targets[at - 1] = kept * targets[at] + (1 - kept) * chance[at]
            at = at - 1
        return targets
