"""What is worth saying of the players before a match, where there are enough games to say it."""

from collections import Counter
from collections.abc import Sequence

import msgspec

from ...adapters.events import Player
from ..messages import Message
from .entry import Entry
from .history import Appearance, History

LEAST_GAMES = 3  # behind any figure but the head-to-head, in which each game is news
FORM_GAMES = 5
_OPENING_GAMES = 20  # the latest, since habits change
_USUAL = 0.4  # the share of those from which an opening is a habit


class Record(msgspec.Struct):
    won: int
    games: int


class UsualOpening(msgspec.Struct):
    name: str
    times: int
    games: int


class PlayerPreview(msgspec.Struct):
    """What is None or empty has too few games behind it."""

    number: int
    games: int  # all that the book has of this player
    rating: int | None = None
    form: list[bool] = []  # whether the latest games were won, oldest first
    on_map: Record | None = None
    with_faction: Record | None = None
    opening: UsualOpening | None = None


class Preview(Message, tag="preview"):
    """From the player book's earlier games. The pre-game chance is in ``match``."""

    id: str  # the match's
    players: list[PlayerPreview]
    head_to_head: tuple[int, int] | None = None  # each side's wins against the other


def preview_of(entry: Entry, history: History) -> Preview:
    players = [_player(player, entry, history) for player in entry.players]
    return Preview(entry.info.id, players, _head_to_head(entry, history))


def _decided(player: Player, entry: Entry, history: History) -> list[Appearance]:
    return [one for one in history.career(player, entry) if one.match.winner is not None]


def _player(player: Player, entry: Entry, history: History) -> PlayerPreview:
    """Team games say little about a duel, and duels little about a team game."""
    in_teams = len(entry.players) > 2
    games = [g for g in _decided(player, entry, history) if (len(g.match.seats) > 2) == in_teams]
    return PlayerPreview(
        player.number,
        len(games),
        entry.ratings.get(player.number) or history.rating(player, entry),
        [game.won for game in games[-FORM_GAMES:]] if len(games) >= LEAST_GAMES else [],
        _record([g for g in games if g.match.map and g.match.map == entry.info.map]),
        _record([g for g in games if g.seat.faction and g.seat.faction == player.faction]),
        _usual_opening(games),
    )


def _record(games: Sequence[Appearance]) -> Record | None:
    if len(games) < LEAST_GAMES:
        return None
    return Record(sum(game.won for game in games), len(games))


def _usual_opening(games: Sequence[Appearance]) -> UsualOpening | None:
    known = [game.seat.opening for game in games if game.seat.opening][-_OPENING_GAMES:]
    for name, times in Counter(known).most_common(1):
        if times >= max(LEAST_GAMES, _USUAL * len(known)):
            return UsualOpening(name, times, len(known))
    return None


def _head_to_head(entry: Entry, history: History) -> tuple[int, int] | None:
    team = history.people.team
    teams = [team(side.players) for side in entry.sides]
    wins = [0, 0]
    games = _decided(entry.players[0], entry, history) if entry.players else []
    for match in (game.match for game in games):
        winners = team(seat for seat in match.seats if seat.side == match.winner)
        losers = team(seat for seat in match.seats if seat.side != match.winner)
        if sorted((winners, losers)) == sorted(teams):
            wins[teams.index(winners)] += 1
    return (wins[0], wins[1]) if any(wins) else None
