"""``initiative evaluate``."""

from typing import Annotated

import typer

from ...errors import InitiativeError
from . import corpora
from .corpora import Jobs, Paths, Scheduler, Seed, VariantName
from .options import Force, Json, ModelPath, RatingsOption
from .terminal import print_table, printable

app = typer.Typer()


@app.command()
def evaluate(
    paths: Paths,
    model: ModelPath = None,
    folds: Annotated[
        int | None,
        typer.Option(min=2, max=100, help="Cross-validate the training recipe in this many folds."),
    ] = None,
    repeats: Annotated[int, typer.Option(min=1, max=100, help="Repeat the folds, reshuffled.")] = 1,
    variant: VariantName = None,
    teams: Annotated[bool, typer.Option("--teams", help="Score team games too.")] = False,
    ratings: RatingsOption = "auto",
    as_json: Json = False,
    out: Annotated[
        str | None, typer.Option(metavar="DIR", help="Write a page with plots, CSV and JSON.")
    ] = None,
    force: Force = False,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Measure a model on finished recordings, or cross-validate training on them."""
    if folds and (model or teams):
        raise InitiativeError("--folds fits new models on duels, so it takes no --model or --teams")
    if not folds and (variant or repeats > 1):
        raise InitiativeError("--variant and --repeats belong to cross-validation; add --folds")

    import msgspec

    from ...adapters.sources import find_recordings
    from ...models.file import load_model
    from ..players.ratings import parse_ratings
    from ..reports.document import spell
    from ..reports.folder import Folder
    from ..reports.output import Writer
    from ..training.corpus import RULES, WITH_TEAMS, read_corpus
    from ..training.evaluation import evaluate_model, evaluate_recipe
    from ..training.presentation import contenders, notes, tables

    folder = None
    if out:
        inputs = [*(recording.path for recording in find_recordings(paths)), *filter(None, [model])]
        folder = Folder(out, "evaluation", Writer(inputs, force))
    given, known = load_model(model) if model else None, parse_ratings(ratings)
    with corpora.working(jobs, scheduler) as workers:
        corpus = read_corpus(paths, workers, WITH_TEAMS if teams else RULES)
        if folds:
            evaluation = evaluate_recipe(corpus, variant, folds, repeats, seed, workers, known)
        else:
            evaluation = evaluate_model(corpus, given, seed, workers, known)
    corpora.list_skipped(evaluation.skipped)
    if as_json:
        typer.echo(msgspec.json.format(msgspec.json.encode(evaluation)))
    else:
        print(*map(printable, notes(evaluation)), sep="\n")
        for table in tables(contenders(evaluation)):
            print()
            print_table(table.header, [[*map(spell, row)] for row in table.rows], table.title)
    if folder:
        from ..training.plots import write_evaluation

        matches = (match.summary.digest for match in corpus.matches)
        typer.echo(printable(f"Wrote {write_evaluation(evaluation, folder, matches)}"), err=True)
