"""``initiative train``."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...errors import ModelError
from . import corpora
from .corpora import Jobs, Paths, Scheduler, Seed, VariantName
from .terminal import printable, progress

if TYPE_CHECKING:
    from ..training.corpus import Corpus
    from ..training.recipes import Recipe

app = typer.Typer()


@app.command()
def train(
    paths: Paths,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the model.")],
    variant: VariantName = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Fit a model on finished recordings."""
    from ..training.corpus import read_corpus
    from ..training.variants import prepare

    _check_target(out)
    with corpora.working(jobs, scheduler) as workers:
        recipe, corpus = prepare(read_corpus(paths, workers), variant)
        fit_and_save(replace(recipe, name=f"custom-{recipe.name}"), corpus, out, seed, workers.jobs)


def fit_and_save(recipe: "Recipe", corpus: "Corpus", out: Path, seed: int, jobs: int) -> None:
    from ...models.file import save_model
    from ..training.variants import fit

    corpora.list_skipped(corpus.skipped)
    for target in progress([out.resolve()], f"Fitting {printable(recipe.name)}"):
        save_model(fit(recipe, corpus.matches, seed, jobs), target)
    print(printable(f"Fitted {recipe.name} on {len(corpus.matches)} matches: {out}"))


def _check_target(out: Path) -> None:
    """Only an earlier model, or an empty file, is ever replaced."""
    from ...models.file import load_model

    corpora.check_writable(out.parent)
    if not out.exists():
        return
    if not out.is_file():
        raise ModelError(f"{out}: not an ordinary file; give the name of the model to write")
    try:
        if out.stat().st_size:
            load_model(out)
    except ModelError as error:
        raise ModelError(f"{error}; it was left as it is, so choose another --out") from None
