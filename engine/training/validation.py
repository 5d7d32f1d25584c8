"""Scores matches as they would be scored on air, with models that may be fitted without them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...models.measures import Course, Trace, trace
from ...models.model import Model
from ...models.pregame import Blend
from ...models.scorer import LEAD, SPREAD
from ..match.choice import scorer_for
from ..messages import Pregame
from ..players.ratings import Ratings, typed_pregame
from .corpus import Entry, all_rows
from .extracts import Summary
from .recipes import Recipe
from .workers import Workers

Panel = Mapping[str, Sequence[Sequence[Model]]]  # by name and match, the models that score it


class Scored(NamedTuple):
    """By match, a trace from each model that scored it."""

    on_air: list[list[Trace]]  # with the pre-game chance
    position: list[list[Trace]]


class Split(NamedTuple):
    """Indices of whole matches."""

    train: Sequence[int]
    test: Sequence[int]


def random_splits(
    matches: Sequence[Entry], folds: int, repeats: int = 1, seed: int = 0
) -> list[Split]:
    """Each repeat tests every match once. The files' names and order make no difference."""
    random, splits = np.random.default_rng(seed), []
    ordered = np.argsort([match.summary.digest for match in matches])
    for _ in range(repeats):
        shuffled = random.permutation(ordered)
        for fold in range(folds):
            test = shuffled[fold::folds]
            splits.append(Split(np.setdiff1d(ordered, test).tolist(), test.tolist()))
    return splits


def cross_validate(
    matches: Sequence[Entry],
    recipes: Mapping[str, Recipe],
    splits: Sequence[Split],
    workers: Workers,
    seed: int = 0,
    ratings: Ratings = "auto",
) -> dict[str, Scored]:
    """By recipe and match, a trace from each split that tests the match."""
    return score(matches, fit_panel(matches, recipes, splits, workers, seed), workers, ratings)


def fit_panel(
    matches: Sequence[Entry],
    recipes: Mapping[str, Recipe],
    splits: Sequence[Split],
    workers: Workers,
    seed: int = 0,
) -> dict[str, list[list[Model]]]:
    """Prior, forests and calibration are all fitted anew on each split's training matches."""
    trials = [(name, split) for name in recipes for split in splits]
    calls = [(recipes[name], [matches[at] for at in split.train], seed) for name, split in trials]
    panel: dict[str, list[list[Model]]] = {name: [[] for _ in matches] for name in recipes}
    for model, (name, split) in zip(
        workers.map(Recipe.fit, calls, "Fitting folds"), trials, strict=True
    ):
        for at in split.test:
            panel[name][at].append(model)
    return panel


def score(
    matches: Sequence[Entry], panel: Panel, workers: Workers, ratings: Ratings = "auto"
) -> dict[str, Scored]:
    """Each recording is read once, however many models score it, and not at all if none does."""
    scored = {name: Scored([[] for _ in matches], [[] for _ in matches]) for name in panel}
    wanted = [at for at in range(len(matches)) if any(models[at] for models in panel.values())]
    every = all_rows([matches[at] for at in wanted], workers, "Scoring every action")
    for rows, at in zip(every, wanted, strict=True):
        match = matches[at].summary
        for name, models in panel.items():
            for model in models[at]:
                on_air, position = _traces(model, match, rows, pregame_of(match, ratings))
                scored[name].on_air[at].append(on_air)
                scored[name].position[at].append(position)
    return scored


def pregame_of(match: Summary, ratings: Ratings) -> Pregame | None:
    """The player book and the ladder are left out: the figures must not depend on the user."""
    if isinstance(ratings, str):
        return match.pregame if ratings == "auto" else None
    return typed_pregame(ratings, match.info.rating_scale)


def trace_of(model: Model, match: Summary, rows: NDArray[np.float32]) -> Trace:
    """Of the position alone."""
    return _traces(model, match, rows, None)[1]


def _traces(
    model: Model, match: Summary, rows: NDArray[np.float32], pregame: Pregame | None
) -> tuple[Trace, Trace]:
    """What goes on air, and the position."""
    start_ms, times = match.info.start_ms, rows[:, 0].astype(np.int64)
    scores = scorer_for(model, match.info).score(rows)
    rest = scores[:, SPREAD], course_of(match), model.card.window_ms
    position = trace(times, scores[:, LEAD], *rest)
    if not pregame:
        return position, position
    on_air = Blend(model.card, pregame.win[0], start_ms)(scores[:, LEAD], times)
    return trace(times, on_air, *rest, opening=pregame.win[0] - 0.5), position


def course_of(match: Summary) -> Course:
    assert match.winner is not None
    return Course(match.winner, match.info.start_ms, match.escalation_ms, match.end_ms)


def has_seen(model: Model) -> frozenset[str]:
    """The digests of the matches that a model was fitted on or has learned from."""
    return frozenset((*model.card.matches, *model.card.learned))
