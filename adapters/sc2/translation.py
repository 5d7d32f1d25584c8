"""A whole replay in, its events out."""

import gc
from operator import itemgetter
from typing import Any

from ...errors import DamagedRecording, RecordingError
from ..events import MAX_GAME_MS, Batch, Kind, MatchInfo
from ..rows import Row, batch_of

Translation = tuple[MatchInfo, Batch, dict[str, Any]]

_LAST_BUILD_THAT_BREAKS_ON_RESUMING = 26490  # it appends a second tracker stream to the first
_TIE = 3


def translate(content: bytes, cameras: bool) -> Translation:
    """The match, its events and the facts for ``inspect``."""
    collecting = gc.isenabled()
    gc.disable()  # sc2reader makes many objects and frees none, so collections only cost time
    try:
        return _translate(content, cameras)
    except RecordingError:
        raise
    except Exception as error:  # on bad bytes, sc2reader and mpyq raise errors of every type
        raise DamagedRecording(
            "the StarCraft II replay is damaged, or too new for the installed sc2reader"
        ) from error
    finally:
        if collecting:
            gc.enable()


def _translate(content: bytes, cameras: bool) -> Translation:
    from . import archive, tracker
    from .commands import Commands
    from .roster import Roster, game_ms

    replay = archive.load(content)
    if game_ms(replay.frames) > MAX_GAME_MS:
        raise RecordingError("the replay is longer than 24 hours")
    roster = Roster(replay)
    commands = Commands(replay, roster, cameras)
    resumed = commands.resumed and replay.base_build <= _LAST_BUILD_THAT_BREAKS_ON_RESUMING
    tracked = [] if resumed else replay.tracker_events
    snapshots = list(tracker.snapshots(tracked, roster))
    ending = _ending(roster.players, commands.left, game_ms(replay.frames))
    end_ms = ending[-1].game_ms
    rows = [*commands.rows, *snapshots, *tracker.milestones(tracked, roster)]
    rows = sorted([row for row in rows if row.game_ms < end_ms] + ending, key=itemgetter(0))
    batch = batch_of(rows, commands.subjects)
    kinds = batch.events["kind"]
    facts = {
        "action_records": int((kinds <= Kind.OTHER).sum()),
        "snapshots": int((kinds == Kind.SNAPSHOT).sum()),
        "resigned": [row.player for row in ending[:-1]],
        "ratings": roster.ratings(),
        "leagues": roster.leagues(),
    }
    return roster.info(tracker.GAUGES if snapshots else (), tracker.MILESTONES), batch, facts


def _ending(players: dict[int, Any], left: dict[int, int], length_ms: int) -> list[Row]:
    """The resignations, then the END. The match is over once only one team has anyone left."""
    end_ms, present = length_ms, dict(players)
    for number, game_ms in left.items():
        del present[number]
        if len({player.team_id for player in present.values()}) < 2:
            end_ms = min(game_ms, length_ms)
            break
    winner = next((number for number, player in players.items() if player.result == "Win"), 0)
    drawn = any(player.detail_data["result"] == _TIE for player in players.values())
    resignations = [
        Row(game_ms, Kind.RESIGN, player=number)
        for number, game_ms in left.items()
        if number not in present and game_ms <= end_ms and players[number].result != "Win"
    ]
    return [*([] if drawn else resignations), Row(end_ms, Kind.END, player=winner)]
