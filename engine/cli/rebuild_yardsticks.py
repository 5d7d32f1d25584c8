"""``python -m initiative.engine.cli.rebuild_yardsticks PATH...`` sums up what winners do again."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
import typer

from ...adapters.sources import Recording, find_recordings
from ...errors import InitiativeError
from ...models import yardstick
from ...models.yardstick import Yardsticks
from ..match.lessons import Pupil, winners_among
from ..match.match import Match
from ..recordings.many import read_many
from ..recordings.pool import Workers, every_core
from ..skill.variables import VARIABLES
from ..studies.league.table import LEAGUES, read_table
from .corpora import Jobs, Paths
from .terminal import progress

_LADDER = LEAGUES[:-1]  # no replay says that its player is a professional


def pupils_of(recording: Recording, match: Match) -> list[Pupil]:
    assert match.info
    return [match.pupil(player.number) for player in match.info.players]


def summed_up(pupils: Sequence[Pupil]) -> Yardsticks:
    games = {pupil.info.game: pupil.info for pupil in pupils if pupil.habits}
    return Yardsticks(norms={g: winners_among(pupils, games[g]).summed_up() for g in sorted(games)})


def rebuild(
    paths: Paths,
    table: Annotated[Path, typer.Option(metavar="CSV", help="The SkillCraft table.")],
    out: Annotated[Path, typer.Option(metavar="FILE")] = yardstick.SHIPPED,
    jobs: Jobs = None,
) -> None:
    """Write the yardsticks of lessons, from the winners of these duels and the table's leagues."""
    values, leagues, _ = read_table(table)
    tenths = {}
    for league, name in enumerate(_LADDER, 1):
        edges = np.quantile(values[leagues == league], (0.1, 0.5, 0.9), axis=0).round(2).T.tolist()
        tenths[name] = {
            variable.name: tuple(own) for variable, own in zip(VARIABLES, edges, strict=True)
        }
    workers = Workers(jobs or every_core(), progress)
    read = read_many(find_recordings(paths), pupils_of, ratings="off", workers=workers)
    matches = {own[0].info.id: own for _, own in read if not isinstance(own, InitiativeError)}
    pupils = [pupil for own in matches.values() for pupil in own]
    whole = msgspec.structs.replace(summed_up(pupils), leagues=tenths)
    out.write_bytes(msgspec.json.encode(whole) + b"\n")
    print(f"Summed up {sum(pupil.exemplary for pupil in pupils)} winners: {out}")


if __name__ == "__main__":
    typer.run(rebuild)
