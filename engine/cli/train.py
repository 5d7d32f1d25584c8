"""``initiative train``."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...errors import ModelError
from . import corpora
from .corpora import Jobs, Paths, Scheduler, Seed, VariantName
from .options import Force
from .terminal import printable, progress

if TYPE_CHECKING:
    from ...models.model import Model
    from ..training.corpus import Corpus
    from ..training.recipes import Recipe

app = typer.Typer()


@app.command()
def train(
    paths: Paths,
    out: Annotated[str, typer.Option(metavar="FILE", help="Where to write the model.")],
    force: Force = False,
    variant: VariantName = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Fit a model on finished recordings."""
    from ...adapters.sources import find_recordings
    from ...models.file import SUFFIX, model_bytes
    from ..recordings.pool import every_core
    from ..reports.output import STDOUT, Writer, write
    from ..training.corpus import read_corpus
    from ..training.recipes import prepare

    writer = Writer((recording.path for recording in find_recordings(paths)), force)
    if named := writer.named(out, [SUFFIX]):
        writer.check(named, partial(_objection, None))
    with corpora.working(jobs, scheduler) as workers:
        recipe, corpus = prepare(read_corpus(paths, workers), variant)
        recipe = recipe.customised()
        path = named or Path(out, recipe.name + SUFFIX)
        writer.check(path, partial(_objection, None if named else corpus))
        model = fit(recipe, corpus, seed, jobs or every_core())
    write(path, model_bytes(model))
    done = f"Fitted {model.card.name} on {len(corpus.matches)} matches: {path}"
    typer.echo(printable(done), err=path == STDOUT)


def fit(recipe: "Recipe", corpus: "Corpus", seed: int, jobs: int) -> "Model":
    """List what was left out, and fit under a progress bar."""
    corpora.list_skipped(corpus.skipped)
    steps = progress([recipe], f"Fitting {printable(recipe.name)}")
    return [each.fit(corpus.matches, seed, jobs) for each in steps][-1]


def _objection(corpus: "Corpus | None", path: Path) -> str | None:
    """Any model gives way, unless it knows matches that are not in the given ``corpus``."""
    from ...models.file import load_model
    from ..reports.output import OTHER_MATCHES
    from ..training.validation import has_seen

    try:
        seen = has_seen(load_model(path))
    except ModelError:
        return "is not a model"
    if corpus and seen - {match.summary.digest for match in corpus.matches}:
        return OTHER_MATCHES
    return None
