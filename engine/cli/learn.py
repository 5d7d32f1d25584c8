"""``initiative learn``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...errors import InitiativeError
from .corpora import Jobs, list_skipped, working
from .options import Json
from .terminal import print_table, printable

if TYPE_CHECKING:
    from ..training.learning import Progress

app = typer.Typer()


@app.command()
def learn(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH...", help="Finished recordings, oldest first."),
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Update this model, not your copy of a shipped one."),
    ] = None,
    reset: Annotated[bool, typer.Option("--reset", help="First undo all learning.")] = False,
    as_json: Json = False,
    jobs: Jobs = None,
) -> None:
    """Update a model from finished matches, scoring each before learning from it."""
    if not (paths or reset):
        raise InitiativeError("name the recordings to learn from, or add --reset")

    import msgspec

    from ...adapters.tail import path_text
    from ...models.file import load_model
    from ..training import learning
    from ..training.corpus import UNREADABLE, Corpus, read_corpus
    from ..training.evaluation import scorable

    given = load_model(model) if model else None
    with working(jobs) as workers:
        corpus = scorable(read_corpus(paths, workers), given) if paths else Corpus([], [])
        if paths and not corpus.matches and {s.reason for s in corpus.skipped} == {UNREADABLE}:
            corpus.require(1, "learning")
        undone = learning.reset(model) if reset else []
        outcome = learning.learn_into_files(corpus.matches, model, workers)
    outcome.reset = [path_text(str(path)) for path in undone]
    outcome.skipped += corpus.skipped
    list_skipped(outcome.skipped)
    if as_json:
        typer.echo(msgspec.json.format(msgspec.json.encode(outcome)))
        return
    if reset:
        changed = ", ".join(outcome.reset)
        print(printable(f"Reset {changed}") if changed else "There was nothing to reset.")
    if paths:
        print(f"Learned from {outcome.learned} match{'' if outcome.learned == 1 else 'es'}.")
    for progress in outcome.models:
        _report(progress)


def _report(progress: "Progress") -> None:
    rows = [
        [r.matches, *(f"{x:.3f}" for x in (r.brier, r.brier_without_learning, r.accuracy))]
        for r in progress.records
    ]
    header = ("Latest matches", "Brier score", "Without learning", "Accuracy")
    print_table(header, rows, f"{progress.path}: {progress.learned} learned in all")
    if progress.drift:
        warning = (
            f"Drift: {progress.name} has lately been wrong more often than its probabilities "
            "allow, as after a patch or at another skill level. Fit one on recent matches with "
            "`initiative train`."
        )
        typer.echo(printable(warning), err=True)
