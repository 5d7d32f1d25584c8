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
Force = Annotated[
    bool, typer.Option("--force", help="Replace whatever is at --out, except an input.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def _checked_ratings(text: str) -> str:
    if text != "auto":
        from ...errors import InitiativeError
        from ..players.ratings import parse_ratings

        try:
            parse_ratings(text)
        except InitiativeError as error:
            raise typer.BadParameter(str(error)) from None
    return text


RatingsOption = Annotated[
    str,
    typer.Option(
        "--ratings",
        metavar="auto|off|A,B",
        callback=_checked_ratings,
        help="What is known of the players: the best source, nothing, or the two sides' ratings. "
        "A percentage for the first side, such as 65%, also serves.",
    ),
]
