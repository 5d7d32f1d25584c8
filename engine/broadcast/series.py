"""A series on air: the list of its games, and the ways in which that list changes.

No score is kept. It is counted from the games before the point at which the cast stands, so a game
that the caster has looked at ahead of its turn gives nothing away.
"""

import secrets
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from msgspec import field

from ..messages import Pregame, Side
from ..players.series import Game, score, wins_needed
from .scene import AiredGame


class Given(NamedTuple):
    """Where the cast stood when the caster gave a point."""

    game_id: str
    game_ms: int


class CastGame(Game, kw_only=True):
    """``recorded`` is set once its result has aired. One that was entered by hand has no ``id``."""

    map: str = ""
    played_at: int | None = None
    given: Given | None = None  # of ``stated``
    ending: AiredGame | None = None  # what a break shows of it


class Series(msgspec.Struct, kw_only=True):
    """The same people, game after game. All that is by side follows ``sides``."""

    key: str = field(default_factory=lambda: secrets.token_hex(6))
    sides: list[Side] = []  # of its first game; empty until that comes
    games: list[CastGame] = []
    best_of: int = 0
    swapped: bool = False
    pregame: Pregame | None = None  # as the caster typed it
    pack: str = ""  # the folder or zip of several recordings that it was cast from
    aired_at: float = 0.0  # Unix time
    # Where the cast last stood, for a restart: at this game, and whether its point counted.
    stood: tuple[str, bool] = ("", False)

    def index(self, game_id: str) -> int:
        """Where that game is, or the end of the list."""
        ids = [game.id for game in self.games]
        return ids.index(game_id) if game_id and game_id in ids else len(ids)

    def game(self, game_id: str) -> CastGame | None:
        return next((game for game in self.games if game_id and game.id == game_id), None)

    @property
    def decided(self) -> bool:
        return bool(self.best_of) and not all(wins_needed(score(self.games), self.best_of))

    def place(self, game: CastGame, pack: Sequence[str]) -> None:
        """Give a game its place: by the ids in ``pack``, or else by the start times."""

        def comes_later(other: CastGame) -> bool:
            if other.id and other.id in pack and game.id in pack:
                return pack.index(other.id) > pack.index(game.id)
            return bool(game.played_at and other.played_at and other.played_at > game.played_at)

        games = self.games
        if not self.game(game.id):
            at = next((at for at, other in enumerate(games) if comes_later(other)), len(games))
            while 0 < at < len(games) and not games[at - 1].id:
                at -= 1  # games that were entered by hand stay next to the one that they came with
            games.insert(at, game)
        # The pack's order also holds for games that were first opened one by one.
        places = [at for at, one in enumerate(games) if one.id and one.id in pack]
        in_order = sorted((games[at] for at in places), key=lambda one: pack.index(one.id))
        for at, one in zip(places, in_order, strict=True):
            games[at] = one

    def record(self, game: CastGame, winner: int) -> None:
        """A result has aired for the first time. It replaces the point that stood in for it."""
        if game.stated is None:
            for later in self.games[self.index(game.id) + 1 :]:
                if later.id:
                    break
                if later.winner == winner:
                    self._unstate(later)
                    break
        game.recorded, game.stated, game.given = winner, None, None

    def add_earlier(self, game_id: str, winner: int, given: Given | None = None) -> None:
        """A point from before that game: for one that has no winner, or else for a new one."""
        at = self.index(game_id)
        open_games = [game for game in self.games[:at] if game.winner is None and not game.struck]
        if open_games:
            open_games[-1].stated, open_games[-1].given = winner, given
        else:
            self.games.insert(at, CastGame(stated=winner, given=given))

    def take_point(self, counted: Sequence[CastGame], side: int) -> None:
        """Take back the side's latest point: one given by hand, or else that of a result."""
        won = [game for game in counted if game.winner == side and not game.struck]
        by_hand = [game for game in won if game.recorded is None]
        if by_hand:
            self._unstate(by_hand[-1])
        elif won:
            won[-1].struck = True

    def given_since(self, game_id: str, since_ms: int) -> list[CastGame]:
        """The other games whose point was given during that one, from that time on."""
        return [
            game
            for game in self.games
            if game.given
            and game.id != game_id == game.given.game_id
            and game.given.game_ms >= since_ms
        ]

    def move_point(self, source: CastGame, target: CastGame) -> None:
        if target.recorded is None:
            target.stated, target.given = source.stated, source.given
        self._unstate(source)

    def _unstate(self, game: CastGame) -> None:
        game.stated = game.given = None
        if not game.id:
            self.games = [other for other in self.games if other is not game]
