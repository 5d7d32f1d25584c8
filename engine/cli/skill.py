"""``initiative skill``."""

from typing import TYPE_CHECKING

import typer

from ...errors import InitiativeError
from .corpora import Paths
from .options import Json, Spectating
from .terminal import complain, print_table, printable

if TYPE_CHECKING:
    from ..skill.profile import PlayerProfile, Profile

app = typer.Typer()


@app.command()
def skill(paths: Paths, as_json: Json = False, spectating: Spectating = False) -> None:
    """Show each player's skill variables, such as APM and action latency."""
    import json

    import msgspec

    from ...adapters.sources import find_recordings
    from ..recordings.pool import Workers, every_core
    from ..skill.profile import read_profile

    recordings, failed, objects = find_recordings(paths), False, []
    calls = [(recording, spectating) for recording in recordings]
    profiles = Workers(every_core()).read(read_profile, calls)
    for recording, profile in zip(recordings, profiles, strict=True):
        if isinstance(profile, InitiativeError):
            complain(str(profile))
            failed = True
            continue
        if as_json:
            objects.append({"file": str(recording), **msgspec.to_builtins(profile)})
        else:
            _print_profile(profile, recording.label if len(recordings) > 1 else "")
        if profile.damage:
            complain(f"{recording}: {profile.damage}; the figures stop there")
            failed = True
    if as_json and (objects or len(recordings) > 1):
        print(json.dumps(objects if len(recordings) > 1 else objects[0], indent=2))
    raise typer.Exit(int(failed))


def _print_profile(profile: "Profile", title: str) -> None:
    if title:
        print(f"== {printable(title)} ==")
    for player in profile.players:
        _print_player(player)
    print(*map(printable, profile.caveats), sep="\n", end="\n\n" if title else "\n")


def _print_player(player: "PlayerProfile") -> None:
    readings = player.variables.values()
    ranked = any(reading.percentile is not None for reading in readings)
    header = ["Variable", "Value", "Unit", "Percentile"][: 3 + ranked]
    rows = (
        [one.label, f"{one.value:7.2f}", one.unit, f"{one.percentile or 0:3.0f}"][: len(header)]
        for one in readings
    )
    faction = f" ({player.faction})" if player.faction else ""
    print_table(header, rows, f"Player {player.number}: {player.name}{faction}")
    if player.unavailable:
        print(f"Not available: {', '.join(player.unavailable)}.")
    if like := player.league:
        names = list(like.probabilities)
        span = names[names.index(like.lowest) : names.index(like.highest) + 1]
        chance = sum(like.probabilities[name] for name in span)
        spread = f"; {like.lowest} to {like.highest}: {chance:.0%}" if len(span) > 1 else ""
        print(f"Resembles {like.league} ({like.probabilities[like.league]:.0%}{spread}).")
    print()
