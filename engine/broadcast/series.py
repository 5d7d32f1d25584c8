"""Series: the score, the names and the aired games that belong to the same people.

The scene holds what is on screen, by the sides of the match on air. When another match comes on,
``begin`` puts that away with the old series and brings out that of the new players, turned round if
they have changed sides.
"""

import hashlib
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from ...adapters.events import Player
from ..messages import MatchCard, PlayerCard, Pregame, Result, Side
from ..players.people import bare_name, side_of_first
from ..text import names_of
from .scene import MAX_TEXT, AiredGame, Choices, Series

if TYPE_CHECKING:
    from ..match.timeline import Timeline

_MAX_NAMES, _MAX_SERIES, _MAX_GAMES = 500, 200, 15
_REMATCH_SECONDS = 3 * 24 * 3600  # the same people start a new series after this long
_CURVE_POINTS = 120

Value = TypeVar("Value")


def series_key(sides: Sequence[Side]) -> str:
    people = sorted(_identity(side.players) for side in sides)
    return hashlib.sha256(repr(people).encode()).hexdigest()[:12]


def side_name(side: Side, names: dict[str, str]) -> str:
    """What a side is called on air: by its team's name if it has one, or else by its players'."""
    own = names.get(_name_key(side.players))
    return own or ", ".join(names.get(player.name, player.name) for player in side.players)


def sentence_names(sides: Sequence[Side], names: dict[str, str]) -> dict[str, str]:
    """The names for a sentence's ``template``."""
    players = [
        Player(number=player.number, side=at, name=names.get(player.name, player.name))
        for at, side in enumerate(sides)
        for player in side.players
    ]
    teams = {f"s{at}": names.get(_name_key(side.players)) for at, side in enumerate(sides)}
    return names_of(players) | {key: name for key, name in teams.items() if name}


class Scoreboard:
    """Keeps ``choices.scene`` and ``choices.series`` in step."""

    def __init__(self, choices: Choices, aired: dict[str, list[AiredGame]]) -> None:
        self._choices = choices
        self.aired = aired

    @property
    def series(self) -> Series | None:
        """The one that is on air or, between matches, was last."""
        return self._choices.series.get(self._choices.current)

    def begin(self, card: MatchCard, wall: float) -> None:
        """A match is going on air."""
        choices, scene = self._choices, self._choices.scene
        key, turned = self._find(card.sides, wall)
        if not key:
            key = series_key(card.sides)
            # A score that was typed before the very first match is meant for that match.
            score = (0, 0) if self.series else scene.score
            choices.series[key] = Series(card.sides, score, scene.swapped)
            self.aired.pop(key, None)
        series = choices.series[key]
        if turned:
            series.score, series.swapped = _turn(series.score), not series.swapped
            series.pregame = turn_pregame(series.pregame)
            self.aired[key] = [_turn_game(game) for game in self.aired.get(key, [])]
        series.sides, series.aired_at, choices.current = card.sides, wall, key
        scene.score, scene.swapped = series.score, series.swapped
        for old in sorted(choices.series, key=lambda k: -choices.series[k].aired_at)[_MAX_SERIES:]:
            del choices.series[old]
            self.aired.pop(old, None)
        self._carry_names()

    def keep(self) -> None:
        """The caster has changed the scene."""
        if series := self.series:
            series.score, series.swapped = self._choices.scene.score, self._choices.scene.swapped

    def rename(self, name: str, to: str) -> None:
        scene = self._choices.scene
        others = [pair for pair in scene.names.items() if pair[0] != name]
        scene.names = dict([*others, (name, to)][-_MAX_NAMES:] if to.strip() else others)
        self._remember_names()

    def add_point(self, side: int, by: int, won_id: str | None) -> None:
        """``won_id`` is the game on air, if this side has just won it."""
        scene, score = self._choices.scene, list(self._choices.scene.score)
        score[side] = min(max(score[side] + by, 0), 99)
        scene.score, scene.show_score = (score[0], score[1]), True
        if won_id and (series := self.series):
            others = [game for game in series.counted if game != won_id]
            series.counted = [*others, won_id][-99:] if by > 0 else others

    def is_counted(self, game_id: str) -> bool:
        return bool(self.series and game_id in self.series.counted)

    def add_game(self, card: MatchCard, result: Result, timeline: "Timeline") -> None:
        """A result has gone on air."""
        count = timeline.count_until(result.game_ms)
        picks = timeline.thinned(result.game_ms // _CURVE_POINTS + 1, count)
        first, second = (", ".join(p.faction for p in side.players) for side in card.sides)
        game = AiredGame(
            card.id, card.map, (first, second), result.winner, result.game_ms,
            timeline.game_ms[picks].tolist(), timeline.win[picks].round(3).tolist(),
            card.clock_scale,
        )  # fmt: skip
        games = {one.id: one for one in self.aired.get(self._choices.current, [])} | {card.id: game}
        self.aired[self._choices.current] = list(games.values())[-_MAX_GAMES:]

    def games(self, game_id: str, *, finished: bool) -> list[AiredGame]:
        """The games before the one on air, and that one too if its result is on air."""
        games = self.aired.get(self._choices.current, [])
        at = next((at for at, game in enumerate(games) if game.id == game_id), len(games))
        return games[: at + finished]

    def _find(self, sides: Sequence[Side], wall: float) -> tuple[str, bool]:
        """The key of these people's series, if they have one, and whether they changed sides."""
        for key, series in self._choices.series.items():
            side = side_of_first(series.sides, sides)
            if side is not None and wall - series.aired_at < _REMATCH_SECONDS:
                return key, side == 1
        return "", False

    def _carry_names(self) -> None:
        """A name that the caster gave follows a new clan tag, and a team's change of slots."""
        names, renamed = self._choices.scene.names, self._choices.renamed
        for players in self._nameables():
            key, known = _name_key(players), renamed.get(_identity(players))
            if not known and len(players) > 1:
                members = sorted(key.split(", "))
                known = next((old for old in names if sorted(old.split(", ")) == members), None)
            if known in names and known != key:
                names[key] = names.pop(known)
        self._remember_names()

    def _remember_names(self) -> None:
        choices = self._choices
        known = choices.renamed | {_identity(one): _name_key(one) for one in self._nameables()}
        choices.renamed = {who: key for who, key in known.items() if key in choices.scene.names}

    def _nameables(self) -> Iterator[list[PlayerCard]]:
        for side in self.series.sides if self.series else ():
            yield from ([player] for player in side.players)
            if len(side.players) > 1:
                yield side.players


def turn_pregame(pregame: Pregame | None) -> Pregame | None:
    """The same chance with the sides changed over."""
    if not pregame:
        return None
    ratings = pregame.ratings and _turn(pregame.ratings)
    return replace(pregame, win=_turn(pregame.win), ratings=ratings)


def _turn_game(game: AiredGame) -> AiredGame:
    winner = None if game.winner is None else 1 - game.winner
    win = [round(1 - chance, 3) for chance in game.win]
    return replace(game, factions=_turn(game.factions), winner=winner, win=win)


def _turn(pair: tuple[Value, Value]) -> tuple[Value, Value]:
    return pair[1], pair[0]


def _name_key(players: Sequence[PlayerCard]) -> str:
    return ", ".join(player.name for player in players)[:MAX_TEXT]


def _identity(players: Sequence[PlayerCard]) -> str:
    return "+".join(sorted(player.profile or bare_name(player.name) for player in players))
