"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

RecordingPath = Annotated[
    Path, typer.Argument(metavar="FILE", help="A recording, or a zip that holds it.")
]
ModelPath = Annotated[
    Path | None,
    typer.Option("--model", metavar="PATH", help="Use this model in place of the shipped ones."),
]
Spectating = Annotated[
    bool, typer.Option("--spectating", help="State that you are not playing in this match.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
