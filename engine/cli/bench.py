"""``initiative bench``."""

import json
from pathlib import Path
from typing import Annotated

import typer

from .options import Json, ModelPath, RatingsOption, Spectating
from .terminal import print_table

app = typer.Typer()


@app.command()
def bench(
    path: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="By default, the simulated match.")
    ] = None,
    as_json: Json = False,
    model: ModelPath = None,
    ratings: RatingsOption = "auto",
    spectating: Spectating = False,
) -> None:
    """Measure the latency per action on this machine, stage by stage."""
    from ...adapters.games import SIMULATED
    from ...adapters.sources import one_recording
    from ...models.file import load_model
    from ..match.latency import measure
    from ..recordings.many import read_match
    from ..recordings.one import naming

    recording = one_recording(path or SIMULATED)
    chosen = load_model(model) if model else None
    # This checks the file and fair play, and warms up.
    pregame = read_match(recording, chosen, spectating, ratings).pregame
    with naming(recording):
        stages = measure(recording.read(), chosen, pregame)
    actions = stages["total"]["actions"]
    if as_json:
        print(json.dumps({"file": recording.name, "actions": actions, "stages": stages}, indent=2))
        return
    rows = [
        [name, *(f"{stage[key]:.2f}" for key in ("p50_us", "p99_us", "max_us"))]
        for name, stage in stages.items()
    ]
    title = f"{recording.name}: microseconds per action, over {actions} actions and snapshots"
    print_table(["stage", "p50", "p99", "max"], rows, title)
