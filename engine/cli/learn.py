"""``initiative learn``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...errors import InitiativeError
from .corpora import Jobs, list_skipped, working
from .terminal import print_table, printable

if TYPE_CHECKING:
    from ...models.model import Model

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
    jobs: Jobs = None,
) -> None:
    """Update a model from finished matches, scoring each before learning from it."""
    if not (paths or reset):
        raise InitiativeError("name the recordings to learn from, or add --reset")

    from ...models.file import load_model
    from ..training import learning
    from ..training.corpus import UNREADABLE, Corpus, Skip, all_rows, label, read_corpus
    from ..training.evaluation import scorable

    given, updated, count = load_model(model) if model else None, {}, 0
    with working(jobs) as workers:
        corpus = scorable(read_corpus(paths, workers), given) if paths else Corpus([], [])
        if paths and not corpus.matches and {s.reason for s in corpus.skipped} == {UNREADABLE}:
            corpus.require(1, "learning")
        if reset:
            changed = ", ".join(map(str, learning.reset(model)))
            print(printable(f"Reset {changed}") if changed else "There was nothing to reset.")
        every = all_rows(corpus.matches, workers, "Learning") if corpus.matches else ()
        for rows, match in zip(every, corpus.matches, strict=True):
            lesson = learning.learn_into_file(match.summary, rows, model)
            if lesson.refusal:
                corpus.skipped.append(Skip(label(match.recording), lesson.refusal))
            else:
                updated[lesson.path], count = lesson.model, count + 1
    list_skipped(corpus.skipped)
    if paths:
        print(f"Learned from {count} match{'' if count == 1 else 'es'}.")
    for path, latest in updated.items():
        _report(path, latest)


def _report(path: Path, model: "Model") -> None:
    from ...models.online import RECENT, has_drifted, running_mean, scores

    history, rows = scores(model), []
    for count in sorted({len(history), min(len(history), RECENT)}):
        mean = running_mean(history[-count:])
        rows.append([count, *(f"{x:.3f}" for x in (mean.brier, mean.base_brier, mean.accuracy))])
    header = ("Latest matches", "Brier score", "Without learning", "Accuracy")
    print_table(header, rows, f"{path}: {len(model.card.learned)} learned in all")
    if has_drifted(history):
        warning = (
            f"Drift: {model.card.name} has lately been wrong more often than its probabilities "
            "allow, as after a patch or at another skill level. Fit one on recent matches with "
            "`initiative train`."
        )
        typer.echo(printable(warning), err=True)
