"""A win model, as plain numbers."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

GROUPS = ("initiative", "economy", "army", "technology", "fights")  # of a model's inputs
CAUSES = (*GROUPS, "players")  # of a lead
MAX_FEATURES, MAX_FORESTS, MAX_TREES = 159, 64, 512
MAX_LEAD = 0.49  # a match is never over before it is over
FAR = 1.5  # an input this many times its bound is named in the caveats
HALF_LIFE_MS = 1_800_000  # of the pre-game log-odds, for a model that was fitted without ratings
WINDOW_PREFIX = "window_"  # of the features that stand for one window each

# Models are fitted on duels, which end with a resignation. For teams, this column is side 0's lead
# in the share of its players who are still there, and the scorer gives it a fixed weight under
# the cause "players".
REMAINING = "players_remaining"
# They are also fitted on even starts. This column is the log-odds of an uneven one, and the scorer
# adds it to the economy.
HEAD_START = "head_start"

Floats = NDArray[np.float64]


class Card(msgspec.Struct, frozen=True, kw_only=True):
    """What a model is for, what it reads and what it has seen."""

    name: str
    game: str | None  # None: any game
    needs: tuple[str, ...]  # capabilities of a recording
    features: tuple[str, ...]
    groups: tuple[str, ...]  # of each feature when it was fitted; one of GROUPS
    feature_version: int  # changes when a name keeps its spelling but not its meaning
    window_ms: int
    blend_ms: int  # how long each forest takes to replace the one before
    smoothing_ms: int
    pregame_half_life_ms: int = HALF_LIFE_MS
    matches: tuple[str, ...] = ()  # digests of the ids of the training matches
    learned: tuple[str, ...] = ()  # and of those behind ``correction``
    notes: dict[str, Any] = {}  # JSON kept for the tools, such as the online learner's scores


@dataclass(frozen=True)
class Forests:
    """One forest per window, as complete binary trees: node n has children 2n and 2n + 1.

    Node 0 is unused. A row goes right where its feature exceeds the threshold. A forest reads the
    model's features and, in one more column, the prior's log-odds.
    """

    feature: NDArray[np.int32]  # forest, tree, inner node
    threshold: Floats
    value: NDArray[np.float32]  # forest, tree, any node: side 0's share of wins there


class Memory(NamedTuple):
    """What the online learner keeps of all its matches, as sums."""

    curvature: Floats  # of their log loss, by two weights
    pull: Floats  # the curvature times the weights that would suit them best
    trial: Floats  # their number, and the pull, curvature and variance of the trust in the weights


@dataclass(frozen=True, eq=False)
class Model:
    """Its fitted log-odds are ``prior_weight * prior + forest_weight * forests``.

    To those it adds the correction, which is zero until `learn` sets it.
    """

    card: Card
    prior: Floats  # window edge, feature: linear weights, interpolated in between
    forests: Forests
    prior_weight: float
    forest_weight: float
    correction: Floats  # like the prior, with one more column for the fitted log-odds
    bounds: Floats  # window, feature: the largest size that a linear term takes in
    memory: Memory | None = None

    def __repr__(self) -> str:
        fitted, learned = len(self.card.matches), len(self.card.learned)
        return f"<Model {self.card.name}: fitted on {fitted} matches, and learned from {learned}>"
