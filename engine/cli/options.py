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
        metavar="auto|book|off|A,B",
        callback=_checked_ratings,
        help="What is known of the players: what these recordings tell, that and your player book "
        "(which is then filled too), or nothing. Two ratings, or a percentage such as 65%, are "
        "for the sides of the first recording, and follow those players.",
    ),
]
