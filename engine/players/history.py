"""What earlier matches say of their players. It is worked out from those matches alone.

A match never meets its own result or a later one, and the order in which the matches were given
changes nothing.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

import msgspec

from ..messages import Pregame
from .entry import Entry
from .people import Named, People, identity
from .ratings import from_log_odds, is_even, rated_pregame
from .strengths import Strength, after_result, log_odds

RATING_LASTS_S = 365 * 86_400


class Seat(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    side: int
    name: str
    profile: str = ""
    rating: int | None = None  # from before the match
    faction: str = ""
    opening: str | None = None


class Played(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A finished match. The player book stores these, so fields are only added, with defaults."""

    game: str
    id: str
    at: int  # the Unix time of its start
    seats: tuple[Seat, ...]
    winner: int | None = None
    map: str = ""

    @classmethod
    def of(cls, entry: Entry, at: int) -> "Played":
        seats = []
        for p in entry.players:
            rating, opening = entry.ratings.get(p.number), entry.openings.get(p.number)
            seats.append(Seat(p.side or 0, p.name, p.profile, rating, p.faction, opening))
        return cls(entry.info.game, entry.info.id, at, tuple(seats), entry.winner, entry.info.map)

    def joined(self, other: "Played") -> "Played":
        """Another view of a match may have the result or the ratings that this one lacks."""
        theirs, seats = {identity(seat): seat for seat in other.seats}, []
        for seat in self.seats:
            twin = theirs.get(identity(seat), seat)
            seats.append(
                msgspec.structs.replace(
                    seat,
                    rating=seat.rating or twin.rating,
                    faction=seat.faction or twin.faction,
                    opening=seat.opening or twin.opening,
                )
            )
        winner = other.winner if self.winner is None else self.winner
        at = min(self.at, other.at)
        return Played(self.game, self.id, at, tuple(seats), winner, self.map or other.map)


class Appearance(msgspec.Struct, frozen=True, gc=False):
    """One player in one match."""

    match: Played
    seat: Seat

    @property
    def won(self) -> bool:
        return self.match.winner == self.seat.side


class History:
    """Of one game's matches."""

    def __init__(self, matches: Iterable[Played]) -> None:
        self._by_id: dict[str, Played] = {}
        for match in matches:
            known = self._by_id.get(match.id)
            self._by_id[match.id] = known.joined(match) if known else match
        self._matches = sorted(self._by_id.values(), key=lambda match: (match.at, match.id))
        self.people = People(seat for match in self._matches for seat in match.seats)
        self._careers: dict[str, list[Appearance]] = defaultdict(list)
        for match in self._matches:
            for seat in match.seats:
                self._careers[self.people.identity(seat)].append(Appearance(match, seat))

    def career(self, player: Named, entry: Entry) -> list[Appearance]:
        """The player's matches before that of ``entry``, oldest first."""
        return self._careers[self.people.identity(player)][: self._count(player, entry)]

    def rating(self, player: Named, entry: Entry) -> int | None:
        """The latest of the year before. Duels and team games have ladders of their own."""
        since, in_teams = (entry.info.played_at or 0) - RATING_LASTS_S, len(entry.players) > 2
        for game in reversed(self.career(player, entry)):
            if game.match.at < since:
                break
            if game.seat.rating and (len(game.match.seats) > 2) == in_teams:
                return game.seat.rating
        return None

    def pregame(self, entry: Entry) -> Pregame | None:
        """From the players' latest ratings, or else from their results."""
        if not is_even(entry.info):
            return None
        ratings = {player.number: self.rating(player, entry) or 0 for player in entry.players}
        return rated_pregame(entry.info, ratings, "book") or self._from_results(entry)

    def _count(self, player: Named, entry: Entry) -> int:
        """How many of the player's matches are known to be earlier."""
        if (start := entry.info.played_at) is None:
            return 0
        if view := self._by_id.get(entry.info.id):  # another view may date it a little earlier
            start = min(start, view.at)
        career = self._careers[self.people.identity(player)]
        return bisect_left(career, start, key=lambda appearance: appearance.match.at)

    def _from_results(self, entry: Entry) -> Pregame | None:
        strengths = []
        for player in entry.players:
            count, who = self._count(player, entry), self.people.identity(player)
            strengths.append(self._strengths[who][count] if count else Strength())
        if not any(strength.evidence for strength in strengths):
            return None
        sides = [player.side or 0 for player in entry.players]
        return from_log_odds(log_odds(sides, strengths), "book")

    @cached_property
    def _strengths(self) -> dict[str, list[Strength]]:
        """Each person's strength after none of their matches, after one, and so on."""
        found: dict[str, list[Strength]] = defaultdict(lambda: [Strength()])
        for match in self._matches:
            courses = [found[self.people.identity(seat)] for seat in match.seats]
            strengths = [course[-1] for course in courses]
            if match.winner is not None:
                sides = [seat.side for seat in match.seats]
                strengths = after_result(sides, strengths, match.winner)
            for course, strength in zip(courses, strengths, strict=True):
                course.append(strength)
        return found
