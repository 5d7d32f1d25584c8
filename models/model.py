"""A win model, as plain numbers."""

from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

GROUPS = ("initiative", "economy", "army", "technology", "fights")  # of a model's inputs
CAUSES = (*GROUPS, "players")  # of a lead
MAX_FEATURES, MAX_FORESTS, MAX_TREES = 159, 64, 512
MAX_LEAD = 0.49  # a match is never over before it is over
FAR = 1.5  # an input this many times its bound is named in the caveats

# Models are fitted on duels, which end with a resignation. For teams, this column is side 0's lead
# in the share of its players who are still there, and the scorer gives it a fixed weight under
# the cause "players".
REMAINING = "players_remaining"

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
    pregame_half_life_ms: int | msgspec.UnsetType = msgspec.UNSET  # format 1 has none
    matches: tuple[str, ...] = ()  # digests of the ids of the training matches
    learned: tuple[str, ...] = ()  # and of those behind ``correction``
    notes: dict[str, Any] = {}  # JSON kept for the tools, such as the online learner's state


@dataclass(frozen=True)
class Forests:
    """One forest per window, as complete binary trees: node n has children 2n and 2n + 1.

    Node 0 is unused. A row goes right where its feature exceeds the threshold. A forest reads the
    model's features and, in one more column, the prior's log-odds.
    """

    feature: NDArray[np.int32]  # forest, tree, inner node
    threshold: Floats
    value: NDArray[np.float32]  # forest, tree, any node: side 0's share of wins there


@dataclass(frozen=True, eq=False)
class Model:
    """log-odds = prior_weight * prior + forest_weight * forests + correction . features"""

    card: Card
    prior: Floats  # window edge, feature: linear weights, interpolated in between
    forests: Forests
    prior_weight: float
    forest_weight: float
    correction: Floats  # by feature; zero until `learn` sets it
    bounds: Floats | None = None  # window, feature: the largest size that a linear term takes in

    @property
    def bounds_in_use(self) -> Floats:
        """Format 1 stored no bounds, so they are estimated, and generously.

        A forest's outermost split lies at about two standard deviations of a feature. An input is
        held at four times that, unless it is still worth less than 1 in log-odds there.
        """
        if self.bounds is not None:
            return self.bounds
        splits, outermost = np.isfinite(self.forests.threshold), np.zeros(self.prior.shape[1] + 1)
        np.maximum.at(
            outermost, self.forests.feature[splits], np.abs(self.forests.threshold[splits])
        )
        harmless = 1 / np.maximum(np.abs(self.prior).max(0), 1e-9)
        return np.tile(np.maximum(4 * outermost[:-1], harmless), (len(self.prior) - 1, 1))
