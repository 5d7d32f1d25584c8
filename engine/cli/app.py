"""The ``initiative`` command."""

import atexit
import gc
import io
import logging
import os
import sys
from typing import Annotated

import typer

from ... import __version__
from ...errors import InitiativeError
from . import (
    bench,
    doctor,
    download,
    evaluate,
    export,
    inspect,
    learn,
    predict,
    render,
    report,
    review,
    serve,
    skill,
    study,
    train,
)
from .terminal import complain

app = typer.Typer(
    help="Live win probability for real-time strategy games.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
_ON_MATCHES = (serve, predict, inspect, report, render, review, export, skill)
for module in (*_ON_MATCHES, download, train, evaluate, learn, bench, doctor):
    app.add_typer(module.app)
app.add_typer(study.app, name="study")


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    from ...storage import cache_folder

    # Otherwise matplotlib makes two folders of its own in the user's home.
    os.environ.setdefault("MPLCONFIGDIR", str(cache_folder() / "matplotlib"))


def main() -> None:
    """Run a command, and turn a user's mistake into one line and a non-zero exit."""
    # Imports create some 100,000 lasting objects. Searching them for garbage again and again, and
    # once more on exit, would take a quarter of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # On Windows a pipe would get the ANSI code page, which lacks the curve and many names.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    log = logging.getLogger("initiative")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    try:
        app(prog_name="initiative")
    except InitiativeError as error:
        complain(str(error))
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        complain(f"{where}{error.strerror or error}")
    sys.exit(1)  # on success the app itself exits
