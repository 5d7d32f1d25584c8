"""Where the cast stands in its series, and all that follows from that.

A series keeps the sides of its first game. The scoreboard turns everything to the sides of the
match on air or, between matches, of the last one.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from ...errors import InitiativeError
from ..messages import MatchCard, Pregame, Result, Side
from ..players.people import side_of_first
from ..players.ratings import turned
from ..players.series import Favour, chances_if, numbered, score, series_chance, wins_needed
from . import commands as c
from .scene import MAX_POINTS, AiredGame, AiredGames
from .series import CastGame, Given, Origin, Series, forget_oldest, series_of
from .store import Store

if TYPE_CHECKING:
    from ..match.timeline import Timeline

_CLOSING_MS = 180_000  # a point that is given this near to a game's end is for that game
_CURVE_POINTS = 120


class GameRow(msgspec.Struct):
    """One line of the desk's list of games."""

    number: int | None  # None if it is struck out
    map: str  # empty if it was entered by hand
    winner: int | None
    on_air: bool = False


class Scoreboard:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._series = max(store.series.values(), key=lambda one: one.aired_at, default=Series())
        self.sides: list[Side] = self._series.sides
        self._turned = False  # the series' side 0 is side 1 of the match
        self._game_id, self._counts = self._series.stood  # and whether its own point counts
        self._unplayed = CastGame(id=self._game_id)  # that game, with nothing noted of it
        self._game_ms: int | None = None  # None while no match is on air
        self._result: Result | msgspec.UnsetType | None = msgspec.UNSET
        self._next_best_of = 0  # set between matches, so it may be meant for the next one
        self._told: tuple[object, tuple[int, int], AiredGames] | None = None

    @property
    def series(self) -> Series:
        self._series = self.store.series.get(self._series.key, self._series)
        return self._series

    @property
    def swapped(self) -> bool:
        return self.series.swapped != self._turned

    @property
    def pregame(self) -> Pregame | None:
        """What the caster has typed for this series."""
        typed = self.series.pregame
        return turned(typed) if typed and self._turned else typed

    @property
    def award(self) -> int | None:
        """The side whose win is on air, if the caster has taken that game out of the score."""
        game, result = self.series.game(self._game_id), self._result
        counted = game and not game.struck and game.winner is not None
        return result.winner if result and self._game_ms is not None and not counted else None

    @property
    def just_reset(self) -> bool:
        """Whether a reset can be undone, and the cast has not changed its game since."""
        return bool(self.series.cleared) and self.series.cleared_during == self._game_id

    def told(self, pregame: Pregame | None) -> tuple[tuple[int, int], AiredGames]:
        """The score, and the ``series`` message. ``pregame`` is that of the games to come."""
        inputs = (self.store.revision, pregame)
        if not self._told or self._told[0] != inputs:
            self._told = (inputs, self._score(), self._message(pregame))
        return self._told[1:]

    def rows(self) -> list[GameRow]:
        """The games up to the current one, whose winner is left out until it counts."""
        games, rows = self.series.games[: self.series.index(self._game_id) + 1], []
        numbers = (number for number, _ in numbered(games))
        for game in games:
            current = bool(game.id) and game.id == self._game_id
            winner = None if current and not self._counts else game.winner
            on_air = current and self._game_ms is not None
            side = None if winner is None else self._turn(winner)
            rows.append(GameRow(None if game.struck else next(numbers), game.map, side, on_air))
        return rows

    def results_aired(self) -> dict[str, bool]:
        """By id, for each game that has lately been on air."""
        games = [game for series in self.store.series.values() for game in series.games]
        aired = {game.id for game in games if game.recorded is not None}
        return {game.id: game.id in aired for game in games if game.id}

    def begin(self, card: MatchCard, origin: Origin, wall: float) -> None:
        """A match is going on air."""
        with self.store.changing() as keys:
            series = series_of(card.id, card.sides, origin, self.store.series.values(), wall)
            if not series:  # what was set before the very first match is meant for that match
                series = Series() if self.series.sides else self.series
            self._series = series
            series.sides, series.aired_at = series.sides or card.sides, wall
            series.pack = origin.pack or series.pack
            series.best_of = self._next_best_of or series.best_of
            if origin.new and (old := series.game(card.id)) and old.recorded is not None:
                old.id += f" {len(series.games)}"
            played_at = origin.played_at
            if origin.live:  # it comes last, whatever its host's clock says
                played_at = max(played_at or 0, series.last_start)
            self._unplayed = CastGame(id=card.id, map=card.map, played_at=played_at)
            reset_at_its_end = series.stood == (card.id, True) and not series.game(card.id)
            if not reset_at_its_end:  # or it comes back only if it is cast again
                series.place(replace(self._unplayed), origin.pack_ids)
            series.stand_at(card.id)
            series.stood = (card.id, False)
            self.store.series[series.key] = series
            self.store.names = self.store.names.carried_to(card.sides)
            keys |= {series.key, *forget_oldest(self.store.series)}
        self.sides, self._turned = card.sides, side_of_first(series.sides, card.sides) == 1
        self._game_id, self._counts = series.stood
        self._result, self._next_best_of = msgspec.UNSET, 0

    def leave(self) -> None:
        """No match is on air. The score stays as it was."""
        self._game_ms = None

    def follow(self, game_ms: int, end_ms: int | None, result: Result | None) -> None:
        """Keep up with the match on air. ``end_ms`` is its end, if that has been read."""
        self._game_ms, self._result = game_ms, result
        if end_ms is not None:
            since_ms = max(end_ms - _CLOSING_MS, end_ms // 2)
            if self.series.given_since(self._game_id, since_ms):
                with self._editing() as series:
                    for other in series.given_since(self._game_id, since_ms):
                        series.move_point(other, self._own_game())
        game = self.series.game(self._game_id)
        given = game.given if game else None
        given_by_now = given and given.game_id == self._game_id and given.game_ms <= game_ms
        if (counts := bool(result or given_by_now)) != self._counts:
            with self._editing() as series:
                self._counts, series.stood = counts, (self._game_id, counts)

    def note_ending(
        self, card: MatchCard, result: Result | None, timeline: "Timeline", wall: float, cast: bool
    ) -> None:
        """Call this before ``follow``. ``cast`` says that viewers have seen the game being played.

        An end with no winner, or a mere look at the result, lasts only until it is taken back.
        """
        if result == self._result:
            return
        with self._editing() as series:
            game, series.aired_at = self._own_game(), wall
            if not result:
                game.forget_glimpse()
            if result and (game.recorded is None or not game.ending):
                game.ending = self._turn_game(_ending(card, result, timeline))
                if result.winner is not None and game.recorded is None:
                    series.record(game, self._turn(result.winner), cast=cast)
            elif game.winner is None:
                game.ending = None

    def undo_reset(self) -> None:
        with self._editing() as series:
            series.undo_reset(self._game_id)
        self._result = msgspec.UNSET  # so that the game on air is noted again

    def rename(self, name: str, to: str) -> None:
        with self.store.changing():
            self.store.names = self.store.names.renamed(name, to, self.sides)

    def set_pregame(self, pregame: Pregame | None) -> None:
        with self._editing() as series:
            series.pregame = turned(pregame) if pregame and self._turned else pregame

    def set_best_of(self, games: int) -> None:
        if games and games % 2 == 0:
            raise InitiativeError("a series needs an odd number of games to have a winner")
        between_series = self._game_ms is None or (self._ended and self.series.decided)
        self._next_best_of = games if between_series else 0
        with self._editing() as series:
            series.best_of = games

    def set_score(self, points: tuple[int, int]) -> None:
        if not any(points):
            return self.obey(c.NewSeries())
        with self._editing():
            single = abs(points[0] - self._score()[0]) + abs(points[1] - self._score()[1]) == 1
            # Taking back a changed winner returns the point to the other side, so look again.
            while over := [side for side in range(2) if self._score()[side] > points[side]]:
                self._add_points(over[0], -1, as_a_point=False)
            for side in range(2):
                self._add_points(side, points[side] - self._score()[side], as_a_point=single)

    def obey(self, command: c.SeriesCommand) -> None:
        with self._editing() as series:
            match command:
                case c.Swap(on=on):
                    swapped = not self.swapped if on is None else on
                    series.swapped = swapped != self._turned
                case c.Point(side=side, by=by):
                    if by > 0 and self._ended:
                        self._state(self._own_game(), side)
                        by -= 1
                    self._add_points(side, by, as_a_point=by == 1)
                case c.Award():
                    if not (self._ended and self._result and self._result.winner is not None):
                        raise InitiativeError("no winner is on air")
                    if self.award is not None:
                        self._state(self._own_game(), self._result.winner)
                case c.Earlier(side=side):
                    self._add_earlier(side, None)
                case c.Winner(index=index, side=side):
                    self._state(self._listed(index), side)
                case c.Strike(index=index, on=on):
                    game = self._listed(index)
                    game.struck = not game.struck if on is None else on
                case c.NewSeries():
                    under_way = self._game_ms is not None and not self._ended
                    series.reset(self._game_id, replace(self._unplayed) if under_way else None)

    @property
    def _ended(self) -> bool:
        return self._game_ms is not None and bool(self._result)

    @contextmanager
    def _editing(self) -> Iterator[Series]:
        with self.store.changing() as keys:
            series = self.store.series.setdefault(self._series.key, self._series)
            yield series
            keys.add(series.key)

    def _turn(self, side: int) -> int:
        """From the match's sides to the series', or back."""
        return 1 - side if self._turned else side

    def _turn_game(self, game: AiredGame) -> AiredGame:
        if not self._turned:
            return game
        winner = None if game.winner is None else 1 - game.winner
        win = [round(1 - chance, 3) for chance in game.win]
        return replace(game, factions=game.factions[::-1], winner=winner, win=win)

    def _own_game(self) -> CastGame:
        """A reset, here or on another server, may have taken it out of the list."""
        series = self.series
        if not (game := series.game(self._game_id)):
            series.games.append(game := replace(self._unplayed))
        return game

    def _listed(self, index: int) -> CastGame:
        if index >= len(self.rows()):
            raise InitiativeError("this series has no such game")
        return self.series.games[index]

    def _counted(self) -> list[CastGame]:
        at = self.series.index(self._game_id)
        return self.series.games[: at + 1 if self._counts else at]

    def _score(self) -> tuple[int, int]:
        first, second = score(self._counted())
        return (second, first) if self._turned else (first, second)

    def _now(self) -> Given | None:
        return None if self._game_ms is None else Given(self._game_id, self._game_ms)

    def _state(self, game: CastGame, side: int | None) -> None:
        game.stated, game.struck = None if side is None else self._turn(side), False
        early = side is not None and game.id == self._game_id and not self._ended
        game.given = self._now() if early else None

    def _add_points(self, side: int, by: int, *, as_a_point: bool) -> None:
        """Only a single point may turn out to be for the game on air."""
        for _ in range(-by):
            self.series.take_point(self._counted(), self._turn(side))
        for _ in range(by):
            game = self.series.game(self._game_id)
            if self._ended and game and (game.struck or game.winner is None):
                self._state(game, side)
            else:
                self._add_earlier(side, self._now() if as_a_point and not self._ended else None)

    def _add_earlier(self, side: int, given: Given | None) -> None:
        if self._score()[side] < MAX_POINTS:
            self.series.add_earlier(self._game_id, self._turn(side), given)

    def _message(self, pregame: Pregame | None) -> AiredGames:
        games = [
            self._turn_game(replace(game.ending, winner=game.winner, number=number))
            for number, game in numbered(self._counted())
            if game.ending and (self._ended or game.id != self._game_id)
        ]
        if not (best_of := self.series.best_of):
            return AiredGames(games)
        needed = wins_needed(self._score(), best_of)
        match_point = (needed[0] == 1, needed[1] == 1) if all(needed) else (False, False)
        return AiredGames(games, best_of, match_point, self._chance_if(Favour.of(pregame)))

    def _chance_if(self, favour: Favour) -> tuple[float, float]:
        points, best_of = self._score(), self.series.best_of
        own = self.series.game(self._game_id)
        struck = own and own.struck
        if not (self._counts or struck) and all(wins_needed(points, best_of)):
            return chances_if(points, best_of, favour)
        if self._counts and not struck and own and own.winner is not None:
            favour = favour.after(self._turn(own.winner))
        chance = series_chance(points, best_of, favour)
        return chance, chance


def _ending(card: MatchCard, result: Result, timeline: "Timeline") -> AiredGame:
    count = timeline.count_until(result.game_ms)
    picks = timeline.thinned(result.game_ms // _CURVE_POINTS + 1, count)
    first, second = (", ".join(p.faction for p in side.players) for side in card.sides)
    return AiredGame(
        id=card.id,
        map=card.map,
        factions=(first, second),
        winner=result.winner,
        end_ms=result.game_ms,
        game_ms=timeline.game_ms[picks].tolist(),
        win=timeline.win[picks].round(3).tolist(),
        clock_scale=card.clock_scale,
    )
