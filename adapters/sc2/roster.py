"""Who plays, and what is known of the match before its first event.

A replay names people in three ways: the lobby by slot, the game events by user, and the tracker
events by owner. Here each player gets one number, by which all three can be looked up.
"""

import hashlib
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from sc2reader.constants import LOCALIZED_RACES

from ...errors import RecordingError
from ..events import MAX_GAME_MS, MAX_PLAYERS, Capability, Gauge, MatchInfo, Player
from . import layouts
from .archive import Archive
from .streams import BORN, SETUP, GameEvents, TrackerEvents
from .units import TOWN_HALLS, UNITS

WON, DREW = 1, 3  # results
RATING_SCALE = 850.0

Loops = TypeVar("Loops", int, NDArray[Any])

_CLOCK_RATES = (0.6, 0.8, 1.0, 1.2, 1.4)  # from Slower to Faster
_HUMAN, _COMPUTER = 2, 3  # who controls a slot
_SLOT_ID = 9  # the field of a player's details that names their slot
_FIRST_BUILD_WITH_FINE_PLACES = 27950
_WINDOWS_TICKS_A_SECOND, _WINDOWS_TICKS_BEFORE_1970 = 10**7, 116_444_736 * 10**9
_ALWAYS_OFFERED = (
    Capability.HISTORY,
    Capability.PRODUCTION,
    Capability.SELECTIONS,
    Capability.SKILLCRAFT,
)


@dataclass(frozen=True)
class Seat:
    """A player's place in the lobby."""

    slot: int
    user: int | None  # None for a computer
    team: int
    name: str
    profile: str
    race: str
    colour: str
    result: int
    rating: int  # not above 0 if there is none
    league: int  # the best ever, from 1 for Bronze to 7 for Grandmaster
    partner: int | None = None  # in Archon mode, a second user who commands the same army

    @property
    def users(self) -> list[int]:
        return [user for user in (self.user, self.partner) if user is not None]


class _Hall(NamedTuple):
    loop: int
    race: str
    x: int
    y: int


class Roster:
    def __init__(self, archive: Archive, tracked: TrackerEvents, played: GameEvents) -> None:
        self.build, self.tracked = archive.build, tracked
        self._archive, self._played = archive, played
        self._game = archive.lobby["game_description"]
        self.height = float(self._game["map_size_y"])  # the game's y points up, and ours down

        seats = _seats(archive)
        owners = {slot: owner for _, _, owner, _, _, slot in tracked.rows(4, SETUP).tolist()}
        owners = owners or {seat.slot: seat.slot + 1 for seat in seats}
        seats = _one_for_each_army(seats, owners)
        starts = _starts(tracked, {owners.get(seat.slot) for seat in seats})
        # Casters on a GameHeart map sit in players' slots. Someone who owns nothing is not a side.
        self.seats = {
            number: seat
            for number, seat in enumerate(seats, 1)
            if not starts or owners.get(seat.slot) in starts
        }
        if not 1 <= len(self.seats) <= MAX_PLAYERS:
            count = len(self.seats)
            raise RecordingError(f"the replay has {count} players; 1 to {MAX_PLAYERS} can be read")
        if max(self.seats) > MAX_PLAYERS:
            self.seats = dict(enumerate(self.seats.values(), 1))
        if len(self.seats) == 2 < len(seats):  # the map pairs them, whatever the lobby's teams
            self.seats = {n: replace(seat, team=n) for n, seat in self.seats.items()}
        self.by_user = {user: n for n, seat in self.seats.items() for user in seat.users}
        self.partners = [seat.partner for seat in self.seats.values() if seat.partner is not None]
        self.by_owner = {owners[s.slot]: n for n, s in self.seats.items() if s.slot in owners}
        self._halls = {self.by_owner[owner]: hall for owner, hall in starts.items() if hall}
        # Play begins at loop 0, except on maps like GameHeart's that have a lobby of their own.
        self.first_loop = min((hall.loop for hall in self._halls.values()), default=0)

    def race(self, number: int) -> str:
        """The lobby's word for it may be in any language, and GameHeart's lobby can change it."""
        hall, stated = self._halls.get(number), self.seats[number].race
        return hall.race if hall else LOCALIZED_RACES.get(stated, stated)

    def game_ms(self, loops: Loops) -> Loops:
        """Loops, at 16 a second, as the time since play began. Earlier ones are negative."""
        return (loops - self.first_loop) * 1000 // 16

    def place(self, x: int, y: int) -> tuple[float, float]:
        """A place in the tracker events, on our map."""
        unit = 1.0 if self.build >= _FIRST_BUILD_WITH_FINE_PLACES else 4.0
        return x * unit, self.height - y * unit

    def actors(self) -> NDArray[np.int8]:
        """The player behind each game event, or 0."""
        table, by_user = self._played.table, self.by_user
        actors = _looked_up(by_user, table[:, layouts.USER])
        resumptions = np.flatnonzero(table[:, layouts.ID] == layouts.Id.RESUME).tolist()
        for start, end in zip(resumptions, [*resumptions[1:], len(table)], strict=False):
            by_user = self._after_resuming(self._played.users(table[start]))
            actors[start:end] = _looked_up(by_user, table[start:end, layouts.USER])
        return actors

    def _after_resuming(self, playing: dict[int, str]) -> dict[int, int]:
        """``by_user`` once these users have taken over from a replay, in a lobby of their own."""
        by_name = {seat.name: number for number, seat in self.seats.items()}
        if set(playing.values()) <= by_name.keys():
            return {user: by_name[name] for user, name in playing.items()}
        if playing.keys() == self.by_user.keys():
            return self.by_user
        if by_name.keys() <= set(playing.values()):  # casters are in players' slots again
            return {user: by_name[name] for user, name in playing.items() if name in by_name}
        raise RecordingError("others resumed this match from a replay, so its players are unknown")

    def info(self, gauges: tuple[Gauge, ...], milestones: tuple[str, ...]) -> MatchInfo:
        archive, seats = self._archive, self.seats.values()
        if self.game_ms(archive.loops) > MAX_GAME_MS:
            raise RecordingError("the replay is longer than 24 hours")
        unsupported = self._why_not_two_sides()
        teams = [] if unsupported else list(dict.fromkeys(seat.team for seat in seats))
        names = [seat.name for seat in seats]
        capabilities = set[Capability](_ALWAYS_OFFERED)
        if self.partners:  # the study's leagues are those of people who play alone
            capabilities.remove(Capability.SKILLCRAFT)
        caveats = []
        if gauges:
            capabilities |= {Capability.SNAPSHOTS, Capability.OUTCOMES}
        else:
            caveats.append("This replay has no economy or army figures.")
        if any(seat.user is None for seat in seats):
            caveats.append("Replays do not record a computer player's commands.")
        rate = _CLOCK_RATES[self._game["game_speed"]]
        saved_at = (archive.details[5] - _WINDOWS_TICKS_BEFORE_1970) // _WINDOWS_TICKS_A_SECOND
        started_at = saved_at - round(self.game_ms(archive.loops) / 1000 / rate)
        return MatchInfo(
            game="sc2",
            id=hashlib.sha256(repr((self._game["random_value"], names)).encode()).hexdigest()[:16],
            version=archive.version,
            map=archive.details[1].decode(errors="replace"),
            map_id=self._map_id(),
            map_size=(float(self._game["map_size_x"]), self.height),
            players=tuple(self._player(number, teams) for number in self.seats),
            clock_rate=rate,
            # Since Legacy of the Void, the clock that players see runs in real time.
            clock_scale=1 / rate if archive.expansion == "LotV" else 1.0,
            faction_word="race",
            rating_scale=RATING_SCALE,
            capabilities=frozenset(capabilities),
            gauges=gauges,
            milestones=milestones,
            milestone_group="economy",  # they are bases
            played_at=started_at if 0 < started_at < 1 << 33 else None,
            caveats=tuple(caveats),
            irregular=("Archon mode",) if self.partners else (),
            unsupported=unsupported,
        )

    def _why_not_two_sides(self) -> str | None:
        seats = self.seats.values()
        if any(slot["commander"] for slot in self._archive.lobby["lobby_state"]["slots"]):
            return "it is a co-op mission, which has no two sides"
        teams = {seat.team for seat in seats}
        if len(teams) != 2:
            return f"the match has {len(teams)} sides, not two"
        if teams == {seat.team for seat in seats if seat.result == WON}:
            return "the map allies the lobby's two teams, so the match has no two sides"
        return None

    def _map_id(self) -> str:
        """The title is translated, and the file's checksum changes with each revision and region.
        Where the geysers lie does neither."""
        born = self.tracked.rows(7, BORN)
        geysers = sorted(
            (x, y)
            for _, _, _, _, name, _, _, x, y in born[born[:, 0] == 0].tolist()
            if "Geyser" in self.tracked.name(name)
        )
        return hashlib.sha256(repr(geysers).encode()).hexdigest()[:16] if geysers else ""

    def _player(self, number: int, teams: list[int]) -> Player:
        seat, hall = self.seats[number], self._halls.get(number)
        return Player(
            number=number,
            side=teams.index(seat.team) if teams else None,
            name=seat.name or f"Player {number}",
            faction=self.race(number),
            colour=seat.colour,
            origin=self.place(hall.x, hall.y) if hall else self._first_view(seat),
            human=seat.user is not None,
            profile=seat.profile,
        )

    def _first_view(self, seat: Seat) -> tuple[float, float] | None:
        user, kind, x, y = self._played.table[:, [layouts.USER, layouts.ID, layouts.X, layouts.Y]].T
        for at in np.flatnonzero((kind == layouts.Id.CAMERA) & (user == seat.user) & (x > 0)):
            return float(x[at]) / 256, self.height - float(y[at]) / 256
        return None


def _seats(archive: Archive) -> list[Seat]:
    """The lobby's slots without its observers."""
    slots = enumerate(archive.lobby["lobby_state"]["slots"])
    taken = [(at, slot) for at, slot in slots if slot["control"] in (_HUMAN, _COMPUTER)]
    playing = [(n, *pair) for n, pair in enumerate(taken, 1) if not pair[1]["observe"]]
    listed = _details_of([slot for _, _, slot in playing], archive.details[0])
    seats = []
    for (ordinal, at, slot), details in zip(playing, listed, strict=False):
        name, account, race, colour, result = (details[field] for field in (0, 1, 2, 3, 8))
        human = slot["control"] == _HUMAN
        user = archive.lobby["user_initial_data"][slot["user_id"]] if human else {}
        user_id = slot["user_id"] if layouts.has_user_ids(archive.build) else ordinal
        seat = Seat(
            slot=at,
            user=user_id if human else None,
            team=slot["team_id"],
            name=user["name"] if human else name.decode(errors="replace"),
            profile=f"{account[0]}-S2-{account[2]}-{account[4]}" if account.get(4) else "",
            race=race.decode(errors="replace"),
            colour="#" + bytes(colour[channel] for channel in (1, 2, 3)).hex(),
            result=result,
            rating=user.get("scaled_rating") or 0,
            league=user.get("highest_league") or 0,
        )
        seats.append(seat)
    return seats


def _details_of(slots: list[Any], details: list[Any]) -> list[Any]:
    """The details in the order of the slots. Old and local games have no ids, and that order."""
    by_id = {listed.get(_SLOT_ID): listed for listed in details}
    ids = [slot["working_set_slot_id"] for slot in slots]
    if None in ids or set(ids) != by_id.keys() or len(by_id) < len(ids):
        return details
    return [by_id[slot_id] for slot_id in ids]


def _one_for_each_army(seats: list[Seat], owners: dict[int, int]) -> list[Seat]:
    """Two people who share an army are one player, who has the rating of neither."""
    armies: dict[int, Seat] = {}
    for seat in seats:
        army = owners.get(seat.slot, -seat.slot)
        if first := armies.get(army):
            name = f"{first.name} + {seat.name}"
            profile = "+".join(sorted(filter(None, (first.profile, seat.profile))))
            seat = replace(first, partner=seat.user, name=name, profile=profile, rating=0, league=0)
        armies[army] = seat
    return list(armies.values())


def _starts(tracked: TrackerEvents, seated: set[int | None]) -> dict[int, _Hall | None]:
    """Each owner who ever has a unit, with the town hall that they are given at the start."""
    starts: dict[int, _Hall | None] = {}
    for row in tracked.rows(7, BORN):
        loop, _, _, _, name, _, owner, x, y = map(int, row.tolist())
        if owner in seated and not starts.get(owner):
            if (name := tracked.name(name)) in TOWN_HALLS:
                starts[owner] = _Hall(loop, TOWN_HALLS[name], x, y)
            elif name in UNITS:
                starts[owner] = None
            if len(starts) == len(seated) and all(starts.values()):
                break
    # With one owner and no town hall, the stream is a scrap that tells nothing.
    return starts if len(starts) > 1 or any(starts.values()) else {}


def _looked_up(by_user: dict[int, int], users: NDArray[np.int32]) -> NDArray[np.int8]:
    return np.array([by_user.get(user, 0) for user in range(32)], np.int8)[users]
