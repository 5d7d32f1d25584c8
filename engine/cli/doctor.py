"""``doctor``."""

from pathlib import Path
from typing import Annotated

import typer

from ..server import DEFAULT_PORT
from .options import ModelPath
from .serve import Port

app = typer.Typer()


@app.command()
def doctor(
    path: Annotated[
        Path | None,
        typer.Argument(metavar="[PATH]", help="A file or folder. By default, the game's folders."),
    ] = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Log the growing files once a second, until Ctrl-C.")
    ] = False,
    port: Port = DEFAULT_PORT,
    model: ModelPath = None,
) -> None:
    """Check the folders, recordings, port and model. Prints no player's name and no chat."""
    from . import doctor_checks

    if watch:
        doctor_checks.watch(path)
    else:
        doctor_checks.check(path, port, model)
