"""``initiative review``."""

import json
import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from .options import Force, Json, ModelPath, RatingsOption, Spectating
from .terminal import complain, printable, progress

app = typer.Typer()

_PROBLEMS_SHOWN = 5


@app.command()
def review(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH]...", help="Recordings, zips or folders. The default is the game's own."
        ),
    ] = None,
    player: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Any name or the profile id of the player; repeat it to join several accounts. "
            "The default is whoever recorded most of the games.",
        ),
    ] = None,
    out: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="The folder for the page. The default is review-NAME."),
    ] = None,
    force: Force = False,
    as_json: Json = False,
    ratings: RatingsOption = "auto",
    model: ModelPath = None,
    spectating: Spectating = False,
) -> None:
    """Show where a player wins and loses their games, on one page."""
    import msgspec

    from ...adapters.games import game_folders
    from ...adapters.sources import find_recordings
    from ...errors import InitiativeError, RecordingError
    from ...models.file import load_model
    from ..players.ratings import parse_ratings
    from ..recordings.cache import Cache
    from ..reports.folder import Folder
    from ..reports.output import Writer
    from ..review import page, tables
    from ..review.findings import findings
    from ..review.season import read_season

    recordings = find_recordings(paths or [])
    for folder in [] if paths else game_folders():
        try:
            recordings += find_recordings([folder])
        except RecordingError:  # a profile that has never played
            continue
    if not recordings:
        raise InitiativeError("no game's folder with recordings was found; name a folder")
    writer = Writer([*(recording.path for recording in recordings), *filter(None, [model])], force)
    named = Folder(out, "review", writer) if out else None
    chosen, cache = load_model(model) if model else None, Cache(model)
    season = read_season(
        recordings, player or [], cache, chosen, spectating, parse_ratings(ratings), progress
    )
    default = "-".join(["review", *re.findall(r"\w+", season.name)])[:60]
    target = named or Folder(default, "review", writer, named=False)
    found = findings(season)
    reports = page.make_reports(season, cache, chosen, progress)
    path = page.write_page(season, found, reports, target)

    problems = [file.detail for file in season.left_out if file.kind == "unread"]
    for problem in problems[:_PROBLEMS_SHOWN]:
        complain(problem)
    if len(problems) > _PROBLEMS_SHOWN:
        complain(f"and {len(problems) - _PROBLEMS_SHOWN:,} more, which the page lists in a CSV")
    if as_json:
        games = tables.games(season)
        for game, record in zip(season.games, games, strict=True):
            report = reports.get(game.info.id)
            record["report"] = str(target.path / report.name) if report else None
        whole = {
            "player": season.name,
            "profiles": [person.profile for person in season.people if person.profile],
            "page": str(path),
            "findings": found,
            "games": games,
            "left_out": [file._asdict() for file in season.left_out],
        }
        json.dump(msgspec.to_builtins(whole), sys.stdout, indent=2)
        print()
        return
    lines = [f"{at}. {one.headline}: {page.evidence(one)}." for at, one in enumerate(found, 1)]
    lines = [page.summary(season), *lines, page.no_more_findings(season, found)]
    for line in filter(None, [*lines, page.left_out(season), str(path)]):
        print(printable(line))
