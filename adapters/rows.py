"""Builds batches in plain Python, for the adapters that have no compiled decoder."""

from collections.abc import Sequence
from math import nan
from typing import NamedTuple

import numpy as np

from .events import EVENT, UNKNOWN, Batch, Category, Kind


class Row(NamedTuple):
    """One event, field for field as in ``EVENT``."""

    game_ms: int
    kind: Kind
    category: Category = Category.NONE
    player: int = 0
    target_owner: int = UNKNOWN
    x: float = nan
    y: float = nan
    target: int = UNKNOWN
    item: int = UNKNOWN
    amount: int = 0
    value: float = 0.0
    work_ms: int = 0
    first: int = 0
    subjects: int = 0  # EVENT's ``count``, a name that tuples have taken


def batch_of(rows: Sequence[Row] = (), subjects: Sequence[int] = ()) -> Batch:
    return Batch(np.fromiter(rows, EVENT, len(rows)), np.array(subjects, np.int32), len(rows))
