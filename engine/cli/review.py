"""``initiative review``."""

import json
import re
import sys
from datetime import UTC, datetime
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
    last: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Only the latest N of the chosen games.")
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="Only games from then on: 2026-03-01, March or 2 weeks."),
    ] = None,
    faction: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only games as this civilisation or race; repeatable."),
    ] = None,
    maps: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="NAME", help="Only games on this map; repeatable."),
    ] = None,
    scout: Annotated[
        bool | None,
        typer.Option(
            "--scout/--no-scout",
            help="Open with what to expect of the player as an opponent. That is the default for "
            "a --player who did not record most of the games.",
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
    """Show what a player should practise, or what to expect of them, on one page."""
    import msgspec

    from ...adapters.games import game_folders
    from ...adapters.sources import find_recordings
    from ...errors import InitiativeError, RecordingError
    from ...models.file import load_model
    from ..players.ratings import parse_ratings
    from ..recordings.cache import Cache
    from ..recordings.pool import Workers, every_core
    from ..reports.folder import Folder
    from ..reports.output import Writer
    from ..review import opening, page, practice, scouting, tables
    from ..review.findings import findings
    from ..review.season import read_season
    from ..review.selection import Selection, parse_day

    first_day = None if since is None else parse_day(since, datetime.now(UTC).date())
    selection = Selection(last, first_day, faction or (), maps or ())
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
    chosen = load_model(model) if model else None
    cache = Cache(model, Workers(every_core(), progress))
    season = read_season(
        recordings,
        player or [],
        cache,
        chosen,
        spectating,
        parse_ratings(ratings),
        selection,
        scout,
    )
    default = "-".join(["review", *re.findall(r"\w+", f"{season.name[:53]} {selection}")])[:100]
    target = named or Folder(default, "review", writer, named=False)
    themes, found = practice.themes(season), findings(season)
    reports = page.make_reports(season, themes, cache, chosen)
    path = page.write_page(season, themes, found, reports, target)

    problems = [file.detail for file in season.left_out if file.kind == "unread"]
    for problem in problems[:_PROBLEMS_SHOWN]:
        complain(problem)
    if len(problems) > _PROBLEMS_SHOWN:
        complain(f"and {len(problems) - _PROBLEMS_SHOWN:,} more, which the page lists in a CSV")
    if as_json:
        paths_of = {match: str(target.path / report.name) for match, report in reports.items()}
        games = [
            {**record, "lessons": game.lessons, "report": paths_of.get(game.info.id)}
            for game, record in zip(season.games, tables.games(season), strict=True)
        ]
        whole = {
            "player": season.name,
            "profiles": [person.profile for person in season.people if person.profile],
            "page": str(path),
            "lessons": [theme.as_record() for theme in themes],
            "tendencies": scouting.tendencies(season),
            "findings": found,
            "games": games,
            "left_out": [file._asdict() for file in season.left_out],
        }
        json.dump(msgspec.to_builtins(whole), sys.stdout, indent=2)
        print()
        return
    lessons = list(opening.lesson_lines(season, themes))
    habits = list(opening.scouting_lines(season)) if player or scout else []
    lines = [
        page.summary(season),
        *(habits + lessons if season.scouted else lessons + habits),
        *(f"Finding: {one.headline}: {page.evidence(one)}." for one in found),
        page.no_more_findings(season, found),
        page.left_out(season),
        str(path),
    ]
    for line in filter(None, lines):
        print(printable(line))
