"""``initiative study initiative``."""

from pathlib import Path
from typing import Annotated

import typer

from .corpora import Jobs, Paths, Seed, check_writable, list_skipped, working
from .terminal import print_table, printable

app = typer.Typer()


@app.command("initiative")
def study_initiative(
    paths: Paths,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Write the report here.")],
    trees: Annotated[int, typer.Option(min=20, max=1000, help="Trees per forest.")] = 150,
    repeats: Annotated[int, typer.Option(min=1, max=100, help="Repeat the 10 folds.")] = 2,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """Repeat the analysis of the attention-based initiative paper on finished duels."""
    check_writable(out)

    from ..studies.initiative import VERDICT_HEADER, read_games, run_study
    from ..studies.initiative_forests import Effort

    with working(jobs) as workers:
        corpus = read_games(paths, workers)
        list_skipped(corpus.skipped)
        page, verdicts = run_study(corpus, out, workers, Effort(trees, repeats, seed))
    print_table(VERDICT_HEADER, verdicts)
    print(printable(f"Wrote {page}"))
