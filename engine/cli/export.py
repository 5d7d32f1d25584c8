"""``initiative export``."""

import sys
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ...errors import InitiativeError
from ..text import counted
from .corpora import Jobs, Paths
from .options import Force, ModelPath, RatingsOption, Spectating
from .terminal import printable, progress

app = typer.Typer()


class Table(StrEnum):
    PREDICTIONS = "predictions"
    EVENTS = "events"
    MOMENTS = "moments"


@app.command()
def export(
    paths: Paths,
    out: Annotated[
        str,
        typer.Option(metavar="FILE", help="A .csv or .parquet file, or - for standard output."),
    ],
    force: Force = False,
    table: Annotated[
        Table, typer.Option(case_sensitive=False, help="What a row is.")
    ] = Table.PREDICTIONS,
    every: Annotated[
        float,
        typer.Option(
            metavar="SECONDS",
            help="Keep the last prediction of each such span of game time. 0 keeps them all.",
        ),
    ] = 10,
    ratings: RatingsOption = "auto",
    model: ModelPath = None,
    spectating: Spectating = False,
    jobs: Jobs = None,
) -> None:
    """Write one table of predictions and features, or of events or moments, for analysis."""
    from ...adapters.sources import find_recordings
    from ...models.file import load_model
    from ..recordings.pool import Workers, every_core
    from ..reports import columns
    from ..reports.export import exporting, objection
    from ..reports.output import STDOUT, Writer, ending, writing

    recordings, chosen = find_recordings(paths), load_model(model) if model else None
    writer = Writer([*(recording.path for recording in recordings), *filter(None, [model])], force)
    named = writer.named(out, (".csv", ".parquet"))
    path = named or Path(out, f"{table}.csv")
    if path != STDOUT and not ending(path):
        raise InitiativeError(f"{out}: --out must end in .csv or .parquet, or in a slash")
    as_csv = ending(path) != ".parquet"
    if not as_csv:
        columns.require_parquet()
    writer.check(path, partial(objection, table.value, None))
    write = columns.write_csv if as_csv else columns.write_parquet
    with exporting(
        recordings,
        table.value,
        every,
        chosen,
        spectating,
        ratings,
        workers=Workers(jobs or every_core(), progress),
        as_csv=as_csv,
        skip=lambda why: print(printable(f"Skipped {why}"), file=sys.stderr),
    ) as found:
        writer.check(path, partial(objection, table.value, None if named else found.matches))
        with writing(path) as file:
            write(file, found.blocks, found.schema)
    if path != STDOUT:
        matches = "1 match" if len(found.matches) == 1 else f"{len(found.matches):,} matches"
        print(printable(f"Wrote {counted(found.rows, 'row')} of {matches} to {path}"))
