"""When a match is decided, and the words for how it ended."""

from ...adapters.events import Kind, MatchInfo, Record
from ..messages import Result
from ..text import fill, listed, names_of, subjects_of


class Referee:
    """A side has lost when all its players have resigned. A winner is never guessed."""

    def __init__(self, info: MatchInfo) -> None:
        self.result: Result | None = None  # set by the recording itself, never by its just stopping
        self.resigned: list[int] = []
        self._dropped: set[int] = set()  # those of them whose connection broke
        self._players = info.players
        self._sides = {player.number: player.side for player in info.players}

    def judge(self, event: Record) -> Result | None:
        """The result, if this event ends the match."""
        if self.result:
            return None
        kind, player, game_ms = int(event["kind"]), int(event["player"]), int(event["game_ms"])
        side = self._sides.get(player)
        if kind == Kind.RESIGN and player in self._sides and player not in self.resigned:
            self.resigned.append(player)
            if event["amount"]:
                self._dropped.add(player)
            playing = [own for number, own in self._sides.items() if number not in self.resigned]
            if side is not None and side not in playing:
                self.result = self._result(1 - side, game_ms, self._resignations())
        elif kind == Kind.END and side is not None:
            self.result = self._result(side, game_ms, f"The game names {{s{side}}} as the winner")
        elif kind == Kind.END:
            self.result = self.undecided(game_ms)
        return self.result

    def undecided(self, game_ms: int) -> Result:
        """The result of a recording that ends at ``game_ms`` and shows no winner."""
        why = "The recording stops with no resignation, so it shows no winner"
        if self.resigned:
            why = f"The recording stops after {self._resignations()}"
            why += ", with others still playing" * (len(self._players) > len(self.resigned) + 1)
        return self._result(None, game_ms, why)

    def _resignations(self) -> str:
        subjects = subjects_of(self._players)
        ways = {
            "resigned": [subjects[n] for n in self.resigned if n not in self._dropped],
            "dropped out": [subjects[n] for n in self.resigned if n in self._dropped],
        }
        return ", and ".join(f"{listed(who)} {way}" for way, who in ways.items() if who)

    def _result(self, winner: int | None, game_ms: int, template: str) -> Result:
        text = fill(template, names_of(self._players))
        return Result(winner, game_ms, self.resigned.copy(), text, template)
