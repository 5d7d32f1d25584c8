"""``initiative predict``."""

import sys
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from .options import ModelPath, RatingsOption, Spectating
from .terminal import complain

app = typer.Typer()


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    JSONL = "jsonl"
    CSV = "csv"


@app.command()
def predict(
    paths: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Recordings, zips or folders.")
    ],
    style: Annotated[
        Format,
        typer.Option("--format", case_sensitive=False, help="json is one summary for each match."),
    ] = Format.TABLE,
    every: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS", help="Keep the last prediction of each such span of game time."
        ),
    ] = None,
    model: ModelPath = None,
    ratings: RatingsOption = "auto",
    spectating: Spectating = False,
) -> None:
    """Print the win probability through a match, and its story, without a server."""
    if every is not None and not 0.001 <= every <= 86_400:
        raise typer.BadParameter("it must be from 0.001 to 86400 seconds", param_hint="--every")

    from ...adapters.sources import find_recordings
    from ...errors import InitiativeError
    from ...models.file import load_model
    from ..recordings.many import read_many
    from ..recordings.pool import Workers, every_core
    from . import listing

    recordings = find_recordings(paths)
    chosen = load_model(model) if model else None
    render = {
        Format.TABLE: listing.as_overview,
        Format.JSON: listing.as_json,
        Format.JSONL: listing.as_jsonl,
        Format.CSV: listing.as_csv,
    }[style]
    work = partial(render, round(every * 1000) if every else None)
    header, failed = listing.CSV_HEADER if style is Format.CSV else b"", False
    workers = Workers(every_core())
    for _, text in read_many(recordings, work, chosen, spectating, ratings, workers=workers):
        if isinstance(text, InitiativeError):
            complain(str(text))
            failed = True
        elif isinstance(text, str):
            print(text, end="")
        else:
            sys.stdout.buffer.writelines((header, text))
            header = b""
    raise typer.Exit(int(failed))
