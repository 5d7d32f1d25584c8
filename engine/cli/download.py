"""``initiative download``."""

import re
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...errors import InitiativeError
from .terminal import print_table, printable

if TYPE_CHECKING:
    from ..recordings.download import Downloader, Outcome

app = typer.Typer()

_RANGE = re.compile(r"\s*(\d{1,4})\s*(?:[-–—:]|\.\.|to)\s*(\d{1,4})\s*")
_USUAL_LAST = 10


@app.command()
def download(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the recordings.")],
    player: Annotated[
        str | None, typer.Option(metavar="NAME|ID", help="Get this player's recent matches.")
    ] = None,
    last: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help=f"How many of them.  [default: {_USUAL_LAST}]"),
    ] = None,
    match: Annotated[
        list[str] | None,
        typer.Option(metavar="ID|URL", help="Get this match. It may be given several times."),
    ] = None,
    rating: Annotated[
        str | None,
        typer.Option(metavar="LOW-HIGH", help="Sample duels of players with these ratings."),
    ] = None,
    count: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="How many the sample should have.")
    ] = None,
) -> None:
    """Get Age of Empires II recordings from the game's service, without showing any result."""
    if [player, match or None, rating].count(None) != 2:
        raise InitiativeError("give one of --player, --match and --rating")
    if last and player is None:
        raise InitiativeError("--last goes with --player")
    if (count is None) != (rating is None):
        raise InitiativeError("--rating and --count go together")
    if player is not None and not player.strip():
        raise InitiativeError("--player needs a name or a profile id")
    from ..recordings.download import Downloader
    from ..reports.output import check_folder

    check_folder(out)
    downloader = Downloader(out, lambda why, seconds: _say(f"Waiting {seconds:.0f} s: {why}."))
    try:
        if player:
            _of_player(downloader, player, last or _USUAL_LAST)
        elif match:
            _of_matches(downloader, match)
        elif rating is not None and count:
            _of_ratings(downloader, *_range(rating), count)
    except KeyboardInterrupt:
        _say("Stopped. The same command takes up from here.")
        raise typer.Exit(130) from None


def _range(text: str) -> tuple[int, int]:
    found = _RANGE.fullmatch(text)
    if not found or int(found[1]) > int(found[2]):
        raise InitiativeError("--rating must be a lower and a higher rating, such as 1000-1200")
    return int(found[1]), int(found[2])


def _of_player(downloader: "Downloader", text: str, last: int) -> None:
    from ..recordings.download import Ambiguous

    try:
        person = downloader.person(text)
    except Ambiguous as error:
        rows = ((one.id, one.name, one.rating or "") for one in error.candidates)
        print_table(("Id", "Name", "Rating"), rows)
        raise
    matches = downloader.service.recent_matches(person.id)[:last]
    if not matches:
        raise InitiativeError(f"the game's service lists no match of {person.name}")
    fewer = f" The service lists only {len(matches)}." if len(matches) < last else ""
    _say(f"Getting the recent matches of {person.name}, newest first.{fewer}")
    _show(downloader, map(downloader.get, matches), len(matches))


def _of_matches(downloader: "Downloader", texts: list[str]) -> None:
    for text in texts:  # a slip is told before anything is fetched
        downloader.service.match_id(text)
    _show(downloader, map(downloader.named, texts), len(texts))


def _of_ratings(downloader: "Downloader", low: int, high: int, count: int) -> None:
    held = downloader.sampled(low, high)
    _say(f"The folder has {held} of the {count} duels for ratings from {low} to {high}.")
    if held < count:
        fetched = _show(downloader, downloader.sample(low, high, count - held), count, held)
        if held + fetched < count:
            _say("The ladder has no more recordings for those ratings now.")


def _show(
    downloader: "Downloader", outcomes: Iterable["Outcome"], total: int, held: int | None = None
) -> int:
    """Tell each outcome and the sum, and return how many were fetched.

    With ``held``, only recordings count towards the total. No size is told, since that would give
    away a match's length.
    """
    fetched = there = missing = 0
    for outcome in outcomes:
        fetched += outcome.fetched
        there += bool(outcome.path) and not outcome.fetched
        missing += not outcome.path
        done = fetched + there + missing if held is None else held + fetched
        print(printable(f"[{done}/{total}] {_line(outcome)}"), flush=True)
    there += held or 0
    _say(f"{fetched} downloaded, {there} already there, {missing} missing.")
    if missing:
        _say("Recordings go after about a month, and a fifth to a third of them never appear.")
    if not fetched + there:
        raise InitiativeError("there was no recording to get")
    return fetched


def _line(outcome: "Outcome") -> str:
    match = outcome.match
    who = " against ".join(", ".join(side) for side in match.sides)
    day = time.strftime("%Y-%m-%d", time.localtime(match.started_at)) if match.started_at else ""
    about = f" ({', '.join(filter(None, (who, day)))})" if who or day else ""
    if not outcome.path:
        return f"Match {match.id}{about} is missing: {outcome.why_missing}"
    return f"{outcome.path}{about}" + ("" if outcome.fetched else " was already there")


def _say(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)
