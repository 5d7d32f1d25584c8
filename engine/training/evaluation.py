"""Evaluates a model or a recipe, beside a coin and the paper's method."""

from collections.abc import Mapping, Sequence

import msgspec
import numpy as np

from ...adapters.events import Capability
from ...errors import UnsupportedMatch
from ...models.measures import Difference, Measures, Trace, Traces, difference, measure
from ...models.model import Model
from ..match.choice import choose_model, misfit
from ..players.ratings import Ratings
from ..recordings.pool import Workers
from .corpus import Corpus, Entry, Skip, label
from .extracts import Summary
from .recipes import MIN_MATCHES, PAPER, Chances, chances_before, prepare
from .validation import (
    Scored,
    cross_validate,
    fit_panel,
    has_seen,
    random_splits,
    score,
)

FORMAT = 1
_PAPER_FOLDS = 5


class Figures(msgspec.Struct, frozen=True, kw_only=True):
    """Everything is measured on the same matches."""

    rated: int  # how many of them have a pre-game chance
    model: Measures  # what goes on air
    position: Measures  # from the match alone
    paper: Measures | None  # always cross-validated; None with too few matches
    coin: Measures


class Evaluation(Figures, frozen=True, kw_only=True):
    """Its own figures are on all the matches."""

    format: int = FORMAT
    models: list[str]
    folds: int | None = None  # None: a finished model was scored
    repeats: int | None = None
    seen: list[str] = []  # recordings of matches that the model was fitted on or learned from
    without_seen: Figures | None = None  # on the others, if some were seen and some were not
    unseen: Measures | None = None  # the ``model`` of those
    # These are paired, on the matches that were not seen.
    model_less_position: Difference | None
    model_less_paper: Difference | None
    position_less_paper: Difference | None
    skipped: list[Skip]


def evaluate_recipe(
    corpus: Corpus,
    variant: str | None,
    folds: int,
    repeats: int,
    seed: int,
    workers: Workers,
    ratings: Ratings,
) -> Evaluation:
    recipe, corpus = prepare(corpus, variant)
    least = max(folds, -(-MIN_MATCHES * folds // (folds - 1)))
    corpus.require(least, f"cross-validation in {folds} folds")
    splits = random_splits(corpus.matches, folds, repeats, seed)
    recipes = {"model": recipe} | ({"paper": PAPER} if _suits_paper(corpus.matches) else {})
    chances = chances_before(corpus.matches, ratings)
    traces = cross_validate(corpus.matches, recipes, splits, workers, seed, chances)
    found = _evaluation(
        corpus, [recipe.name], traces, [False] * len(corpus.matches), chances, workers
    )
    return msgspec.structs.replace(found, folds=folds, repeats=repeats)


def evaluate_model(
    corpus: Corpus, given: Model | None, seed: int, workers: Workers, ratings: Ratings
) -> Evaluation:
    """Without a ``given`` model, each match gets the one that would score it on air."""
    corpus = scorable(corpus, given)
    corpus.require(1, "evaluation")
    matches, by_name, models = corpus.matches, {}, []
    for match in matches:
        model = given or choose_model(match.summary.info, match.summary.capabilities)
        models.append(by_name.setdefault(model.card.name, model))
    known = {name: has_seen(model) for name, model in by_name.items()}
    seen = [
        match.summary.digest in known[model.card.name]
        for match, model in zip(matches, models, strict=True)
    ]
    panel = {"model": [[model] for model in models]}
    if _suits_paper(matches):
        splits = random_splits(matches, _PAPER_FOLDS, 1, seed)
        panel |= fit_panel(matches, {"paper": PAPER}, splits, workers, seed)
    chances = chances_before(matches, ratings)
    scored = score(matches, panel, workers, chances)
    return _evaluation(corpus, sorted(by_name), scored, seen, chances, workers)


def scorable(corpus: Corpus, given: Model | None) -> Corpus:
    """The matches that the ``given`` model can score, or else some shipped one."""

    def problem(match: Summary) -> str | None:
        if given:
            return misfit(given, match.info, match.capabilities)
        try:
            choose_model(match.info, match.capabilities, learned=False)
        except UnsupportedMatch as error:
            return str(error)

    return corpus.without({"does not fit the model": problem})


def _suits_paper(matches: Sequence[Entry]) -> bool:
    whole = sum(Capability.HISTORY in match.summary.capabilities for match in matches)
    return whole >= MIN_MATCHES


def _evaluation(
    corpus: Corpus,
    models: list[str],
    scored: Mapping[str, Scored],
    seen: list[bool],
    chances: Chances,
    workers: Workers,
) -> Evaluation:
    rated = [chance is not None for chance in chances]
    unseen = [at for at, known in enumerate(seen) if not known]
    on_air, position = scored["model"]
    paper = scored["paper"].position if "paper" in scored else None

    def figures(kept: Sequence[int]) -> Figures:
        count = sum(rated[at] for at in kept)
        coin = [[_coin(traces[0])] for traces in position]
        every = {
            "position": position,
            "coin": coin,
            "paper": paper,
            "model": on_air if count else None,
        }
        wanted = {name: [traces[at] for at in kept] for name, traces in every.items() if traces}
        calls = [(traces,) for traces in wanted.values()]
        found = dict(zip(wanted, workers.map(measure, calls, "Measuring"), strict=True))
        return Figures(
            rated=count,
            model=found.get("model", found["position"]),
            position=found["position"],
            paper=found.get("paper"),
            coin=found["coin"],
        )

    def gap(ours: Traces, theirs: Traces | None) -> Difference | None:
        if not (unseen and theirs):
            return None
        return difference([ours[at] for at in unseen], [theirs[at] for at in unseen])

    without_seen = figures(unseen) if any(seen) and unseen else None
    return Evaluation(
        **msgspec.structs.asdict(figures(range(len(seen)))),
        models=models,
        seen=[label(m.recording) for m, known in zip(corpus.matches, seen, strict=True) if known],
        without_seen=without_seen,
        unseen=without_seen and without_seen.model,
        model_less_position=gap(on_air, position),
        model_less_paper=gap(on_air, paper),
        position_less_paper=gap(position, paper),
        skipped=corpus.skipped,
    )


def _coin(like: Trace) -> Trace:
    even, segments = np.full_like(like.win, 0.5), np.full_like(like.segments, 0.5)
    return Trace(like.grid_ms, even, np.zeros_like(even), segments, np.zeros_like(like.jumps))
