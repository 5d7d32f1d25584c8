"""``python -m initiative.engine.cli.rebuild DUELS REPLAYS`` fits every shipped model again."""

from pathlib import Path
from typing import Annotated

import typer

from ...models.file import SHIPPED, SUFFIX
from ..training.corpus import read_corpus
from ..training.variants import prepare
from .corpora import Jobs, Variant, working
from .train import fit_and_save


def rebuild(
    duels: Annotated[Path, typer.Argument(help="A folder of Age of Empires II duels.")],
    replays: Annotated[Path, typer.Argument(help="A folder of StarCraft II replays.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the models go.")] = SHIPPED,
    jobs: Jobs = None,
) -> None:
    """Fit every variant on the duels, and the full model on the replays."""
    with working(jobs) as workers:
        for folder, variants in ((duels, list(Variant)), (replays, [Variant.FULL])):
            everything = read_corpus([folder], workers)
            for variant in variants:
                recipe, corpus = prepare(everything, variant)
                fit_and_save(recipe, corpus, out / (recipe.name + SUFFIX), 0, workers.jobs)


if __name__ == "__main__":
    typer.run(rebuild)
