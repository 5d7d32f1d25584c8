"""A series on air: the list of its games, and the ways in which that list changes.

No score is kept. It is counted from the games before the point at which the cast stands, so a game
that the caster has looked at ahead of its turn gives nothing away.
"""

import secrets
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
from msgspec import field

from ..messages import Pregame, Side
from ..players.people import People, side_of_first
from ..players.series import Game, score, wins_needed
from .scene import AiredGame

_KEPT_SECONDS = 3 * 24 * 3600  # the same people start a new series after this long
_BREAK_SECONDS = 3600  # the longest between two live games, in a series of no set length
_MAX_SERIES = 200
_MAX_ENDINGS = 50  # in all series together; each holds a curve, and a break shows twelve


class Origin(NamedTuple):
    """Where a match comes from, which decides its series and its place there."""

    played_at: int | None = None
    pack: str = ""  # the path of a pack of several recordings
    pack_ids: Sequence[str] = ()  # in the pack's order
    live: bool = False
    new: bool = False  # it is being played now, though an earlier game may have had its id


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
    glimpsed: bool = False  # the caster went to its result without having cast the game

    def forget_glimpse(self) -> None:
        """The cast has gone back, so that was a look ahead, and the result is still to air."""
        if self.glimpsed:
            self.recorded, self.ending, self.glimpsed = None, None, False


class Series(msgspec.Struct, kw_only=True):
    """The same people, game after game. All that is by side follows ``sides``."""

    key: str = field(default_factory=lambda: secrets.token_hex(6))
    sides: list[Side] = []  # of its first game; empty until that comes
    games: list[CastGame] = []
    best_of: int = 0
    swapped: bool = False
    pregame: Pregame | None = None  # as the caster typed it
    pack: str = ""  # the folder or zip of several recordings that it was cast from
    aired_at: float = 0.0  # the Unix time at which a game or a result last went on air
    cleared: list[CastGame] = []  # the games before a reset, until the next result
    cleared_during: str = ""  # the id of the game at which the cast stood then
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

    @property
    def last_start(self) -> int:
        return max((game.played_at or 0 for game in self.games), default=0)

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

    def record(self, game: CastGame, winner: int, *, cast: bool) -> None:
        """A result has aired for the first time. It replaces the point that stood in for it."""
        stand_in = game if game.stated is not None else self._entered_after(game, winner)
        if stand_in:
            self._unstate(stand_in)
        game.recorded, game.glimpsed = winner, not (cast or stand_in)
        self.cleared = []

    def stand_at(self, game_id: str) -> None:
        for later in self.games[self.index(game_id) + 1 :]:
            later.forget_glimpse()

    def reset(self, game_id: str, first: CastGame | None) -> None:
        """Start again with that game, or with none. A second press keeps what the first cleared."""
        if any(game.winner is not None for game in self.games):
            self.cleared, self.cleared_during = self.games, game_id
        self.games = [first] if first else []

    def undo_reset(self, game_id: str) -> None:
        since = self.games
        self.games, self.cleared = self.cleared, []
        for game in since:
            if game.id:
                self.place(game, ())
        self.stand_at(game_id)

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
        by_hand = [game for game in won if game.recorded != side]
        if by_hand:
            self._unstate(by_hand[-1])
        elif won:
            won[-1].struck = True

    def given_since(self, game_id: str, since_ms: int) -> list[CastGame]:
        """The other games whose point was given during that one, from that time on."""
        return [
            game
            for game in self.games
            if game.id != game_id
            and game.given
            and game.given.game_id == game_id
            and game.given.game_ms >= since_ms
        ]

    def move_point(self, source: CastGame, target: CastGame) -> None:
        if target.recorded is None:
            target.stated, target.given = source.stated, source.given
        self._unstate(source)

    def _entered_after(self, game: CastGame, winner: int) -> CastGame | None:
        """A point for that side among those entered by hand between this game and the next."""
        for later in self.games[self.index(game.id) + 1 :]:
            if later.id:
                break
            if later.winner == winner:
                return later
        return None

    def _unstate(self, game: CastGame) -> None:
        game.stated = game.given = None
        if not game.id:
            self.games = [other for other in self.games if other is not game]


def series_of(
    game_id: str, sides: Sequence[Side], origin: Origin, known: Iterable[Series], wall: float
) -> Series | None:
    """The series that a match belongs to, or None if it starts one."""
    recent = [one for one in known if one.sides and wall - one.aired_at < _KEPT_SECONDS]
    recent.sort(key=lambda one: one.aired_at, reverse=True)
    theirs = [one for one in recent if side_of_first(one.sides, sides) is not None]
    for ids in ([game_id], origin.pack_ids):
        for series in theirs:
            if any(game.id and game.id in ids for game in series.games):
                return series
    if not theirs or theirs[0].decided:
        return None
    last = theirs[0]
    if origin.pack and last.pack not in ("", origin.pack):
        return None
    if origin.live and last.games and not last.best_of:
        moved_on = any(_played_since(last, other) for other in recent)
        if moved_on or wall - last.aired_at > _BREAK_SECONDS:
            return None
    return last


def forget_oldest(known: dict[str, Series]) -> set[str]:
    """Drop the oldest series, and the curves of the oldest games. Returns the keys of those."""
    newest_first = sorted(known.values(), key=lambda one: one.aired_at, reverse=True)
    changed = {known.pop(series.key).key for series in newest_first[_MAX_SERIES:]}
    endings = [
        (series, game) for series in newest_first for game in reversed(series.games) if game.ending
    ]
    for series, game in endings[_MAX_ENDINGS:]:
        game.ending = None
        changed.add(series.key)
    return changed


def _played_since(series: Series, other: Series) -> bool:
    """Whether any of its players went on to play in ``other``. An old recording is no such game."""
    if other.aired_at <= series.aired_at or other.last_start < series.last_start:
        return False
    ours = [player for side in series.sides for player in side.players]
    theirs = [player for side in other.sides for player in side.players]
    people = People(ours + theirs)
    return not set(people.team(ours)).isdisjoint(people.team(theirs))
