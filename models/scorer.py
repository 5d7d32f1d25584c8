"""Feature rows -> explained win probabilities, for serving and evaluation alike.

A row's log-odds are the linear prior's, of inputs held within their bounds, plus those of the
window's forest and of what was learned online. They are kept by cause, smoothed over game time, and
only then turned into a probability and its shares. Every step is an odd function of the row, so
swapping the sides negates the lead exactly.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernel import inlined, inner, kernel
from .forest import PRIOR, SQUARE, TALLY, VALUE, Floats32, follow, tables
from .model import (
    CAUSES,
    FAR,
    GROUPS,
    HEAD_START,
    MAX_FEATURES,
    MAX_FORESTS,
    MAX_LEAD,
    REMAINING,
    Floats,
    Model,
)
from .shares import SPACE, split_lead

# Columns of a score: side 0's probability above one half, its shares by cause, the trees' spread.
LEAD, WHY, SPREAD, SCORE_WIDTH = 0, 1, 1 + len(CAUSES), 2 + len(CAUSES)

_REMAINING_WEIGHT = 8.0  # one of four gone: 88% to 12%
_GROUPS, _SPREAD = len(GROUPS), len(CAUSES)
_ECONOMY, _PLAYERS = CAUSES.index("economy"), CAUSES.index("players")
_LONGEST_STEP_MS = 3000.0  # or the first click after a lull would carry the whole curve
_STATE = np.dtype(
    [
        ("features", "i8"),
        ("column", "u4", (MAX_FEATURES,)),
        ("remaining_column", "i8"),  # 0 if the rows have none
        ("head_start_column", "i8"),
        # The linear terms that have any weight, by group.
        ("group_ends", "u4", (_GROUPS + 1,)),
        ("term", "u4", (MAX_FEATURES,)),
        ("prior", "f8", (MAX_FORESTS + 1, MAX_FEATURES)),
        ("bounds", "f4", (MAX_FORESTS, MAX_FEATURES)),
        ("has_learned", "?"),
        ("correction", "f8", (MAX_FORESTS + 1, MAX_FEATURES)),
        ("gain", "f8", (MAX_FORESTS + 1,)),  # the correction's weight on the fitted log-odds
        ("prior_weight", "f8"),
        ("forest_weight", "f8"),
        ("window_ms", "f8"),
        ("blend_ms", "f8"),
        ("smoothing_ms", "f8"),
        ("team_factor", "f8"),
        # What carries over from row to row.
        ("last_ms", "f8"),
        ("smoothed", "f8", (_SPREAD + 1,)),  # log-odds by cause, then the spread
        ("score", "f8", (SCORE_WIDTH,)),
        ("far_ms", "i8", (_GROUPS,)),  # when an input was first far outside its bound, or 0
        ("tallies", TALLY, (2,)),  # for the even and the odd windows' forests
        # Scratch space.
        ("inputs", "f4", (MAX_FEATURES + 1,)),
        ("held", "f4", (MAX_FEATURES,)),  # by term, the inputs within their bounds
        ("raw", "f8", (_SPREAD + 1,)),
        ("sets", SPACE),
        ("prior_parts", "f8", (_GROUPS,)),
    ],
    align=True,
)


class Scorer:
    """Scores one match's rows in order of game time."""

    def __init__(
        self,
        model: Model,
        columns: Sequence[str],
        start_ms: int = 0,
        groups: tuple[str, ...] = (),
        side_size: float = 1,
    ) -> None:
        """``columns`` names what the rows hold. Column 0 is the game time in milliseconds.

        ``groups`` replace those of the model's card. A team's inputs are means over ``side_size``
        players, and so are surer than one player's by the square root of that.
        """
        states, self.nodes, self.leaves = _prepare(
            model, tuple(columns), groups or model.card.groups
        )
        self.states = states.view(np.uint8).copy().view(_STATE)
        self.states["last_ms"], self.states["team_factor"] = start_ms, math.sqrt(side_size)

    def continue_from(self, other: "Scorer") -> None:
        """Glide on from where another model left the curve."""
        for field in ("last_ms", "smoothed", "score"):
            self.states[field] = other.states[field]

    def score(self, rows: Floats32) -> Floats:
        """One score for each of the next ``rows``."""
        scores = np.empty((len(rows), SCORE_WIDTH))
        rows = np.ascontiguousarray(rows, np.float32)
        score_rows(self.states, self.nodes, self.leaves, rows, len(rows), scores, 0)
        return scores

    def far_out(self) -> list[tuple[int, str]]:
        """The groups with an input that was far outside its bound, each after the time of that."""
        found = zip(self.states[0]["far_ms"].tolist(), GROUPS, strict=True)
        return sorted((since_ms, group) for since_ms, group in found if since_ms)


@lru_cache(maxsize=64)
def _prepare(
    model: Model, columns: tuple[str, ...], group_names: tuple[str, ...]
) -> tuple[NDArray[Any], NDArray[Any], Floats32]:
    """The state before the first row, and the forests' tables; built once for all matches."""
    card, count = model.card, len(model.card.features)
    states = np.zeros(1, _STATE)
    state = states[0]
    state["features"] = count
    state["column"][:count] = [columns.index(name) for name in card.features]
    state["remaining_column"] = columns.index(REMAINING) if REMAINING in columns else 0
    state["head_start_column"] = columns.index(HEAD_START) if HEAD_START in columns else 0
    groups = np.array([GROUPS.index(group) for group in group_names])
    terms = np.flatnonzero(model.prior.any(0) | model.correction[:, :-1].any(0))
    terms = terms[np.argsort(groups[terms], kind="stable")]
    state["group_ends"] = np.searchsorted(groups[terms], range(_GROUPS + 1))
    state["term"][: len(terms)] = terms
    state["prior"][: len(model.prior), : len(terms)] = model.prior[:, terms]
    state["bounds"][: len(model.prior) - 1, : len(terms)] = model.bounds[:, terms]
    state["has_learned"] = model.correction.any()
    state["correction"][: len(model.prior), : len(terms)] = model.correction[:, terms]
    state["gain"][: len(model.prior)] = model.correction[:, -1]
    state["prior_weight"], state["forest_weight"] = model.prior_weight, model.forest_weight
    state["window_ms"], state["blend_ms"] = card.window_ms, card.blend_ms
    state["smoothing_ms"], state["tallies"]["forest"] = card.smoothing_ms, -1
    return states, *tables(model.forests, groups.tolist())


@kernel
def score_rows(
    states: NDArray[Any],
    nodes: NDArray[Any],
    leaves: Floats32,
    rows: Floats32,
    count: int,
    scores: Floats,
    first: int,
) -> bool:
    """Score ``rows[:count]`` into ``scores[first:]``, and tell whether there are new caveats."""
    state, noted = states[0], False
    for index in range(count):
        row = rows[index]
        game_ms = np.float64(row[0])
        if game_ms > state["last_ms"]:  # with no time passed, smoothing gives a row no weight
            for feature in range(state["features"]):
                state["inputs"][feature] = row[state["column"][feature]]
            position = min(game_ms / state["window_ms"], nodes.shape[0])
            edge = min(int(position), nodes.shape[0] - 1)
            noted |= _apply_prior(state, game_ms, edge, position - edge)
            _apply_forests(state, nodes, leaves, game_ms)
            if state["has_learned"]:
                _apply_correction(state, edge, position - edge)
            _apply_rules(state, row)
            _smooth(state, game_ms)
            score = state["score"]
            score[LEAD] = split_lead(state["sets"], state["smoothed"], score[WHY:])
            score[SPREAD] = state["smoothed"][_SPREAD]
        for column in range(SCORE_WIDTH):
            scores[first + index, column] = state["score"][column]
    return noted


@inlined
def _apply_prior(state: Any, game_ms: float, edge: int, along: float) -> bool:
    """The time lies ``along`` the way from one window edge to the next."""
    prior, log_odds, noted = state["prior"], 0.0, False
    for group in range(_GROUPS):
        before = after = 0.0
        for term in range(state["group_ends"][group], state["group_ends"][group + 1]):
            value, bound = state["inputs"][state["term"][term]], state["bounds"][edge, term]
            if abs(value) > bound:
                if abs(value) > FAR * bound and not state["far_ms"][group]:
                    state["far_ms"][group], noted = game_ms, True
                value = bound if value > 0 else -bound
            before += value * prior[edge, term]
            after += value * prior[edge + 1, term]
            state["held"][term] = value
        part = state["prior_parts"][group] = before * (1 - along) + after * along
        state["raw"][group] = state["prior_weight"] * part
        log_odds += part
    state["inputs"][state["features"]] = log_odds
    return noted


@inlined
def _apply_forests(state: Any, nodes: NDArray[Any], leaves: Floats32, game_ms: float) -> None:
    """The forest of this window, fading in over the one before. Nothing precedes the first."""
    latest = min(int(game_ms / state["window_ms"]), nodes.shape[0] - 1)
    share = min((game_ms - latest * state["window_ms"]) / state["blend_ms"], 1.0)
    state["raw"][_SPREAD] = 0
    for forest in range(latest - (share < 1 and latest > 0), latest + 1):
        tally = state["tallies"][forest & 1]
        follow(tally, nodes, leaves, forest, state["inputs"], state["features"] + 1)
        _add_vote(state, tally["sums"], share if forest == latest else 1 - share)


@inlined
def _add_vote(state: Any, sums: Floats, share: float) -> None:
    """Book a forest's log-odds to the groups that it split on."""
    parts, lead = state["prior_parts"], sums[VALUE]
    size = min(abs(lead), MAX_LEAD)
    per_lead = math.log((0.5 + size) / (0.5 - size)) / abs(lead) if size > 1e-6 else 4.0
    scale = share * state["forest_weight"] * per_lead

    # Splits on the prior go to the groups that make it up, in proportion to their size. So do those
    # on a group in which nothing has happened yet, or "army" could lead before there is one.
    bulk, inherited = 0.0, sums[PRIOR]
    for group in range(_GROUPS):
        bulk += abs(parts[group])
        inherited += 0.0 if parts[group] else sums[group]
    for group in range(_GROUPS):
        if parts[group]:
            state["raw"][group] += scale * (sums[group] + inherited * abs(parts[group]) / bulk)
        elif not bulk:
            state["raw"][group] += scale * sums[group]
    state["raw"][_SPREAD] += share * math.sqrt(max(sums[SQUARE] - lead * lead, 0.0))


@inner
def _apply_correction(state: Any, edge: int, along: float) -> None:
    weights, gain = state["correction"], state["gain"]
    for group in range(_GROUPS):
        fitted = state["raw"][group]
        before, after = fitted * gain[edge], fitted * gain[edge + 1]
        for term in range(state["group_ends"][group], state["group_ends"][group + 1]):
            before += state["held"][term] * weights[edge, term]
            after += state["held"][term] * weights[edge + 1, term]
        state["raw"][group] += before * (1 - along) + after * along


@inner
def _apply_rules(state: Any, row: Floats32) -> None:
    """What evenly started duels cannot teach."""
    if state["head_start_column"]:
        state["raw"][_ECONOMY] += row[state["head_start_column"]]
    for group in range(_GROUPS):
        state["raw"][group] *= state["team_factor"]
    if state["remaining_column"]:
        state["raw"][_PLAYERS] = _REMAINING_WEIGHT * row[state["remaining_column"]]


@inner
def _smooth(state: Any, game_ms: float) -> None:
    elapsed, state["last_ms"] = min(game_ms - state["last_ms"], _LONGEST_STEP_MS), game_ms
    step = elapsed / (elapsed + state["smoothing_ms"])
    for lane in range(_SPREAD + 1):
        state["smoothed"][lane] += step * (state["raw"][lane] - state["smoothed"][lane])
