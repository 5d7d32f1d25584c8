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


class Input(NamedTuple):
    """What is known of a feature beforehand."""

    sign: int
    linear: bool  # whether the prior reads it
    window: int  # the first forest that reads it


class Stack(NamedTuple):
    """The rows of many matches."""

    features: NDArray[np.float32]
    position: Floats  # game time, in windows
    match: NDArray[np.intp]
    won: NDArray[np.bool_]
    weight: Floats  # every match counts the same

    @classmethod
    def of(cls, examples: Sequence[Example], window_ms: int) -> "Stack":
        lengths = np.array([len(example.rows) for example in examples])
        rows = np.concatenate([example.rows for example in examples])
        match = np.repeat(np.arange(len(examples)), lengths)
        won = np.array([example.won for example in examples])[match]
        return cls(
            rows[:, 1:], rows[:, 0].astype(float) / window_ms, match, won, 1 / lengths[match]
        )
