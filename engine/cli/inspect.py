"""``initiative inspect``."""

import json
from datetime import UTC, datetime
from typing import Any

import typer

from ...errors import InitiativeError
from ..text import clock, listed
from .options import Json, RecordingPath, Spectating
from .terminal import complain, print_table

app = typer.Typer()

_COUNTS = ("action_records", "unknown_actions", "malformed_actions", "snapshots")


@app.command()
def inspect(path: RecordingPath, as_json: Json = False, spectating: Spectating = False) -> None:
    """Show what is in a recording, or in each of a zip or folder (as JSON, one a line)."""
    from ...adapters.sources import find_recordings
    from ..recordings.contents import describe

    failed = False
    for recording in find_recordings([path]):
        try:
            facts = describe(recording, spectating)
        except InitiativeError as error:
            complain(str(error))
            failed = True
            continue
        if as_json:
            print(json.dumps(facts))
        else:
            _print_facts(facts)
    raise typer.Exit(int(failed))


def _print_facts(facts: dict[str, Any]) -> None:
    played_at, winner, start_ms = facts["played_at"], facts["winner"], facts["start_ms"]
    start = clock(start_ms, facts["clock_scale"])
    end = clock(start_ms + facts["clock_ms"], facts["clock_scale"])
    if winner is None:
        winners = f"Not known. {facts['ending']}" if facts["ending"] else "Not known"
    else:
        winners = f"{listed(facts['winner_names'])} (side {winner})"
    rows = {
        "Game": f"{facts['game']} ({facts['version']})",
        "Map": "{}, {:g} x {:g}".format(facts["map"], *facts["map_size"]),
        "Played": played_at and f"{datetime.fromtimestamp(played_at, UTC):%Y-%m-%d %H:%M} UTC",
        "Game time": f"{start} to {end}",
        "Winner": winners,
        "Resigned": listed(facts["resigned_names"]),
        **{
            name.replace("_", " ").capitalize(): f"{facts[name]:,}"
            for name in _COUNTS
            if facts.get(name)
        },
        "Caveats": " ".join(facts["caveats"]),
        "Not for training": ", ".join(facts["irregular"]),
        "No win probability": facts["unsupported"],
    }
    print_table(("File", facts["file"]), (row for row in rows.items() if row[1]))
    print()
    columns = ("Player", "Side", "Name", "Faction", "Origin", "Rating")
    print_table(columns, (_player_row(p, facts.get("ratings", {})) for p in facts["players"]))
    print()


def _player_row(player: dict[str, Any], ratings: dict[int, int]) -> tuple[object, ...]:
    return (
        player["number"],
        "" if player["side"] is None else player["side"],
        player["name"] + ("" if player["human"] else " (AI)"),
        player["faction"],
        "{:g}, {:g}".format(*player["origin"]) if player["origin"] else "",
        ratings.get(player["number"], ""),
    )
