"""``train`` and ``evaluate`` for Python. They print nothing, and write only to the cache."""

import logging
from collections.abc import Iterable
from pathlib import Path

from ...errors import InitiativeError
from ...models.file import load_model
from ...models.model import Model
from ..players.ratings import Ratings, parse_ratings
from ..recordings.pool import Workers
from .corpus import RULES, WITH_TEAMS, read_corpus
from .evaluation import Evaluation, evaluate_model, evaluate_recipe
from .recipes import prepare

Paths = Path | str | Iterable[Path | str]


def train(paths: Paths, *, variant: str | None = None, seed: int = 0, jobs: int = 1) -> Model:
    """The model that ``initiative train`` fits. Each recording that it skips is logged."""
    recipe, corpus = prepare(read_corpus(_listed(paths), Workers(jobs)), variant)
    for skip in corpus.skipped:
        logging.getLogger(__name__).warning("Skipped %s", skip)
    return recipe.customised().fit(corpus.matches, seed, jobs)


def evaluate(
    paths: Paths,
    model: Model | Path | str | None = None,
    *,
    folds: int | None = None,
    repeats: int = 1,
    variant: str | None = None,
    teams: bool = False,
    ratings: Ratings | str = "auto",
    seed: int = 0,
    jobs: int = 1,
) -> Evaluation:
    """What ``initiative evaluate --json`` prints, as a struct."""
    if folds is None and (variant or repeats != 1):
        raise InitiativeError("variant and repeats belong to cross-validation; give folds")
    if folds is not None and (model or teams):
        raise InitiativeError("folds fits new models on duels, so it takes no model or teams")
    if folds is not None and (folds < 2 or repeats < 1):
        raise InitiativeError("cross-validation needs at least 2 folds and 1 repeat")
    given = model if model is None or isinstance(model, Model) else load_model(model)
    known, workers = parse_ratings(ratings), Workers(jobs)
    corpus = read_corpus(_listed(paths), workers, WITH_TEAMS if teams else RULES)
    if folds:
        return evaluate_recipe(corpus, variant, folds, repeats, seed, workers, known)
    return evaluate_model(corpus, given, seed, workers, known)


def _listed(paths: Paths) -> Iterable[Path | str]:
    return [paths] if isinstance(paths, str | Path) else paths
