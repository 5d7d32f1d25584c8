"""``initiative report``."""

from enum import StrEnum
from functools import partial
from typing import Annotated

import typer

from ...errors import InitiativeError
from .corpora import Paths
from .options import Force, ModelPath, RatingsOption, Spectating
from .terminal import complain, printable, progress

app = typer.Typer()


class Format(StrEnum):
    HTML = "html"
    PNG = "png"
    SVG = "svg"
    JSON = "json"


Out = Annotated[
    str | None,
    typer.Option(
        metavar="PATH",
        help="The file or folder to write to, or - for standard output. [default: ./FILE.html, "
        "or ./PATH-report/ for several recordings]",
    ),
]
Kind = Annotated[
    Format | None,
    typer.Option(
        "--format",
        case_sensitive=False,
        help="The page, the curve as a picture, or a summary. [default: the ending of --out, "
        "or html]",
    ),
]
Json = Annotated[
    bool, typer.Option("--json", help="Print each match's summary on a line, and write no file.")
]
Winners = Annotated[
    list[str] | None,
    typer.Option(
        metavar="GAME=PLAYER",
        help="State who won a game of a series, such as 2=Ada. It can be repeated.",
    ),
]
Open = Annotated[bool, typer.Option("--open", help="Show the result in the browser.")]


@app.command()
def report(
    paths: Paths,
    out: Out = None,
    force: Force = False,
    kind: Kind = None,
    as_json: Json = False,
    show: Open = False,
    winner: Winners = None,
    ratings: RatingsOption = "auto",
    model: ModelPath = None,
    spectating: Spectating = False,
) -> None:
    """Write a self-contained page on each match, and a summary page on a series."""
    if as_json and (out or show or kind not in (None, Format.JSON)):
        raise InitiativeError("--json only prints; to write a file, use --format json")

    import webbrowser

    from ...adapters.sources import find_recordings
    from ...models.file import load_model
    from ..recordings.many import read_many
    from ..recordings.pool import Workers, every_core
    from ..reports.files import ReportFiles, render
    from ..reports.output import Writer
    from ..skill.profile import SkillListener

    recordings, chosen = find_recordings(paths), load_model(model) if model else None
    writer = Writer([*(recording.path for recording in recordings), *filter(None, [model])], force)
    files = None if as_json else ReportFiles(paths, recordings, out, kind and kind.value, writer)
    made = files.kind if files else "json"
    if winner and not (made == "html" and len(recordings) > 1):
        raise InitiativeError("--winner is for the page on a series, so give several recordings")
    work, listen = partial(render, made), SkillListener if made == "html" else None
    workers = Workers(every_core(), progress)
    results = read_many(
        recordings, work, chosen, spectating, ratings, workers=workers, listen=listen
    )
    errors, lines = {}, []
    for recording, done in results:
        if isinstance(done, InitiativeError):
            errors[recording.label] = done
            if files:
                files.skip(recording)
        elif files:
            files.add(recording, done)
        else:
            lines.append(done.content.decode())
    written = files.save(winner or ()) if files else []
    print(*lines, *(f"{printable(str(path))}\n" for path in written), sep="", end="")
    for error in errors.values():
        complain(str(error))
    if show and written:
        webbrowser.open(written[-1].resolve().as_uri())
    raise typer.Exit(int(bool(errors)))
