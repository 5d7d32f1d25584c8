"""Joins the chance before the match to the position on the board.

The pre-game log-odds are added to the position's, and fade as the match itself shows who is the
better player. Only the stored position and the game time are read, so a new pre-game chance redraws
a whole curve without scoring anything again.
"""

from math import atanh, copysign
from typing import Any

import numpy as np

from .model import MAX_LEAD, Card, Floats

_STEP_MS, _LAST_STEP = 2000, 5400  # they fade in steps, for three hours


class Blend:
    """Turns the position's lead, which is side 0's chance above one half, into the one on air.

    What it adds is the players' part of the explanation. Negating the pre-game lead and the
    position's negates the result exactly.
    """

    def __init__(self, card: Card, chance: float, start_ms: int = 0) -> None:
        """``chance`` is side 0's before the match, which starts at ``start_ms``."""
        half_log_odds = atanh(2 * min(max(chance - 0.5, -MAX_LEAD), MAX_LEAD))
        lives = np.arange(_LAST_STEP + 1) * (_STEP_MS / card.pregame_half_life_ms)
        self._leads = np.tanh(half_log_odds * np.exp2(-lives)) / 2  # of the players alone
        self._lead_at: Any = self._leads.data
        self._start_ms = start_ms

    def __call__(self, position: Floats, game_ms: Any) -> Floats:
        """For arrays of predictions."""
        players = self._leads.take((game_ms - self._start_ms) // _STEP_MS, mode="clip")
        return np.clip((position + players) / (1 + 4 * position * players), -MAX_LEAD, MAX_LEAD)

    def one(self, position: float, game_ms: int) -> float:
        """The same to the last bit for one prediction, at a tenth of NumPy's cost."""
        step = (game_ms - self._start_ms) // _STEP_MS
        players = self._lead_at[step if 0 <= step < _LAST_STEP else _LAST_STEP * (step > 0)]
        lead = (position + players) / (1 + 4 * position * players)  # the log-odds add up
        return lead if -MAX_LEAD <= lead <= MAX_LEAD else copysign(MAX_LEAD, lead)
