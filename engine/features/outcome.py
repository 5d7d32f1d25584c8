"""When a match is decided."""

from ...adapters.events import Kind, MatchInfo, Record
from ..messages import Result


class Referee:
    """A side has lost when all its players have resigned. A winner is never guessed."""

    def __init__(self, info: MatchInfo) -> None:
        self._sides = {player.number: player.side for player in info.players}
        self._playing = dict(self._sides)

    def judge(self, event: Record) -> Result | None:
        """The result, if this event ends the match."""
        kind, player, game_ms = int(event["kind"]), int(event["player"]), int(event["game_ms"])
        if kind == Kind.END:
            return Result(self._sides.get(player), game_ms)
        if kind == Kind.RESIGN:
            side = self._playing.pop(player, None)
            if side is not None and side not in self._playing.values():
                return Result(1 - side, game_ms)
        return None
