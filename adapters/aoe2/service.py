"""The calls of the game's public service, as the LibreMatch wiki and other clients describe them.

Its lists of matches hold winners and lengths. Those fields are not declared here, so they are never
read, and nothing that uses this module can reveal them.
"""

import math
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from random import Random
from typing import Annotated, Any, TypeGuard, TypeVar

import msgspec

from ...errors import InitiativeError, RecordingError
from ..downloads import MAX_RATING, Listing, Person
from ..sources import one_recording
from ..web import Call, NotFound, OnWait, ServiceError, shared_client
from .settings import PLAUSIBLE_DATES

_LADDERS = "https://aoe-api.worldsedgelink.com/community/leaderboard"
_SEARCH = "https://api.ageofempires.com/api/v2/ageii/Leaderboard"
_RECORDINGS = "https://aoe.ms/replay/"

KEPT_DAYS = 31  # after which a recording is gone
RECORDING_GAP_S = 5.0  # what other clients leave between downloads
MAX_ZIP_BYTES = 64 << 20  # a duel takes about 1 MB

_DUELS, _TEAMS = 3, 4  # the Random Map ladders
_RANKED_DUEL = 6
_RANKED = (_RANKED_DUEL, 7, 8, 9, 26, 27)  # types of match; others carry another ladder's ratings
_PAGE = 200  # players of the ladder
_UNKNOWN_PLAYER = 3  # a result's code
_ANY_VIEW = 1  # a profile id for when the players are unknown
# A player is drawn with a chance that rises with their rating along a logistic curve.
_EVEN_CHANCE_AT, _CHANCE_SCALE = 1800, 250

_ID = r"0*([1-9]\d{0,14})(?!\d)"
_MATCH = re.compile(
    rf"(?:^#?(?=\d+$)|[?&](?:game|match)_?id=|/match(?:es)?/|aoe2de://\d/|AgeIIDE_Replay_){_ID}",
    re.IGNORECASE | re.ASCII,
)
_PROFILE = re.compile(
    rf"(?:^(?=\d+$)|[?&]profile_?id=|://.*/(?:user|players?|profile)/){_ID}",
    re.IGNORECASE | re.ASCII,
)

Id = Annotated[int, msgspec.Meta(gt=0, lt=10**15)]
Shape = TypeVar("Shape")


class _Refused(ServiceError):
    pass


class _Outcome(msgspec.Struct):
    code: int


class _Profile(msgspec.Struct):
    profile_id: Id
    alias: str | None = None


class _Group(msgspec.Struct):
    id: int
    members: list[_Profile] = []


class _Standing(msgspec.Struct):
    statgroup_id: int
    leaderboard_id: int = _DUELS
    rating: int | None = None


class _Member(msgspec.Struct):
    profile_id: int
    teamid: int | None = None
    oldrating: int | None = None


class _Match(msgspec.Struct):
    id: Id
    matchtype_id: int | None = None
    startgametime: int | None = None
    matchhistorymember: Annotated[list[_Member], msgspec.Meta(max_length=16)] = []


class _Reply(msgspec.Struct, rename="camel"):
    """That of any call to the ladders. Items are read one by one, so an odd one spoils no other."""

    result: _Outcome
    stat_groups: list[Any] | None = None
    leaderboard_stats: list[Any] | None = None
    rank_total: Annotated[int, msgspec.Meta(ge=0, le=5_000_000)] = 0
    profiles: list[Any] | None = None
    match_history_stats: list[Any] | None = None
    match_history: list[Any] | None = None


class _Found(msgspec.Struct, rename="camel"):
    rl_user_id: Id
    user_name: str
    elo: int | None = None


class _Search(msgspec.Struct):
    count: int
    items: list[Any] | None = None


class Service:
    """Every method blocks, and raises ServiceError. With ``on_wait``, faults are waited out."""

    kept_days = KEPT_DAYS

    def __init__(self, on_wait: OnWait | None = None) -> None:
        self._client, self._on_wait = shared_client(), on_wait

    @staticmethod
    def match_in(text: str) -> int | None:
        """The match that an id, a link or the name of a downloaded file stands for."""
        found = _MATCH.search(text.strip())
        return int(found[1]) if found else None

    def match_id(self, text: str) -> int:
        if number := self.match_in(text):
            return number
        raise InitiativeError(f"{text[:200]!r} is neither a match's id nor a link to one")

    @staticmethod
    def file_name(match: int) -> str:
        """The name under which the game's own site serves it."""
        return f"AgeIIDE_Replay_{match}.zip"

    def people(self, text: str) -> list[Person]:
        """Whom a name, a part of one, a profile id or a link to a profile may stand for."""
        if found := _PROFILE.search(text.strip()):
            return [Person(int(found[1]), f"player {found[1]}")]
        people: dict[int, Person] = {}
        for ladder in (_DUELS, _TEAMS):
            body = {"region": 7, "matchType": ladder, "searchPlayer": text.strip(), "page": 1}
            body |= {"count": 100, "sortColumn": "rank", "sortDirection": "ASC"}
            for one in _each(self._ask(Call(_SEARCH, body=body), _Search).items, _Found):
                people.setdefault(one.rl_user_id, Person(one.rl_user_id, one.user_name, one.elo))
        return list(people.values())

    def ratings(self, profiles: Sequence[int]) -> dict[tuple[int, int], int]:
        """Today's ratings, by profile id and ladder."""
        return _ratings(self._ladders("getPersonalStat", profile_ids=_array(profiles)))

    def recent_matches(self, profile: int) -> list[Listing]:
        """A player's last hundred or so, newest first."""
        reply = self._ladders("getRecentMatchHistory", profile_ids=_array([profile]))
        own = (match for match in _listings(reply, profile) if profile in match.views)
        return sorted(own, key=lambda match: (match.started_at or 0, match.id), reverse=True)

    def match(self, text: str) -> Listing:
        """The match of an id or a link. One that is not listed may still have a recording."""
        number = self.match_id(text)
        hint = None if text.strip().isdigit() else _PROFILE.search(text)
        view = int(hint[1]) if hint else _ANY_VIEW
        with suppress(NotFound, _Refused):
            reply = self._ladders("getMatchHistory", matchIDs=_array([number]))
            for listing in _listings(reply, view):
                if listing.id == number and listing.views:
                    return listing
        return Listing(number, (view,))

    def recording(self, match: Listing) -> tuple[str, bytes]:
        """The name and the bytes of the recording, from the first view that has one."""
        problem: ServiceError = NotFound("has no recording of it")
        for view in match.views:
            query = {"gameId": match.id, "profileId": view}
            call = Call(_RECORDINGS, query, most_bytes=MAX_ZIP_BYTES, gap_s=RECORDING_GAP_S)
            try:
                content = _unzipped(self._client.fetch(call, self._on_wait))
            except NotFound:
                continue
            except RecordingError as error:
                problem = ServiceError(f"sent something that is no recording ({error})")
            else:
                return f"AgeIIDE_Replay_{match.id}.aoe2record", content
        raise problem

    def draw_players(self, low: int, high: int, chance: Random) -> Iterator[int]:
        """The profile ids of the duel ladder within these ratings, each once, in a random order.

        Strong players are few, so they come sooner, as in the initiative paper. The ladder has
        hundreds of pages, and only those are fetched that the draws fall on.
        """

        @cache
        def page(number: int) -> tuple[list[tuple[int, int]], int]:
            query = {"leaderboard_id": _DUELS, "sortBy": 1, "start": 1 + number * _PAGE}
            reply = self._ladders("getLeaderBoard2", **query, count=_PAGE)
            rows = [(rating, profile) for (profile, _), rating in _ratings(reply).items()]
            return sorted(rows, reverse=True), reply.rank_total

        def best(number: int) -> int:
            return max((rating for rating, _ in page(number)[0]), default=0)

        pages = range(max(math.ceil(page(0)[1] / _PAGE), 1))
        first = max(bisect_left(pages, -high, key=lambda number: -best(number)) - 1, 0)
        end = bisect_right(pages, -low, key=lambda number: -best(number))
        top = _chance_of_drawing(min(high, best(first)))
        waiting = list(range(first * _PAGE, end * _PAGE))  # places on the ladder
        while waiting:
            at = chance.randrange(len(waiting))
            number, row = divmod(waiting[at], _PAGE)
            rating, profile = page(number)[0][row] if row < len(page(number)[0]) else (-1, 0)
            if low <= rating <= high:
                if chance.random() * top > _chance_of_drawing(rating):
                    continue
                yield profile
            waiting[at] = waiting[-1]
            waiting.pop()

    def _ladders(self, name: str, **query: object) -> _Reply:
        reply = self._ask(Call(f"{_LADDERS}/{name}", {"title": "age2", **query}), _Reply)
        if reply.result.code == _UNKNOWN_PLAYER:
            raise NotFound("does not know that player")
        if reply.result.code:
            raise _Refused(f"refused the request, with code {reply.result.code}")
        return reply

    def _ask(self, call: Call, shape: type[Shape]) -> Shape:
        try:
            body = self._client.fetch(call, self._on_wait)
            return msgspec.json.decode(body, type=shape, strict=False)
        except (ValueError, RecursionError):
            raise ServiceError("sent a reply that cannot be read") from None


def _chance_of_drawing(rating: int) -> float:
    return 1 / (1 + math.exp((_EVEN_CHANCE_AT - rating) / _CHANCE_SCALE))


def _array(numbers: Sequence[int]) -> str:
    return f"[{','.join(map(str, numbers))}]"


def _each(items: list[Any] | None, shape: type[Shape]) -> Iterator[Shape]:
    for item in items or ():
        with suppress(msgspec.ValidationError):
            yield msgspec.convert(item, shape, strict=False)


def _is_rating(number: int | None) -> TypeGuard[int]:
    return number is not None and 0 < number <= MAX_RATING


def _ratings(reply: _Reply) -> dict[tuple[int, int], int]:
    """An arranged team is a group too, and its rating is not that of any member."""
    groups = _each(reply.stat_groups, _Group)
    alone = {group.id: group.members[0].profile_id for group in groups if len(group.members) == 1}
    return {
        (alone[row.statgroup_id], row.leaderboard_id): row.rating
        for row in _each(reply.leaderboard_stats, _Standing)
        if row.statgroup_id in alone and _is_rating(row.rating)
    }


def _listings(reply: _Reply, first_view: int) -> Iterator[Listing]:
    names = {one.profile_id: one.alias for one in _each(reply.profiles, _Profile)}
    for match in _each(reply.match_history_stats or reply.match_history, _Match):
        members = [member for member in match.matchhistorymember if member.profile_id > 0]
        teams = defaultdict[int | None, list[str]](list)
        for member in members:
            teams[member.teamid].append(names.get(member.profile_id) or str(member.profile_id))
        profiles = {member.profile_id for member in members}
        rated = members if match.matchtype_id in _RANKED else []
        started_at = match.startgametime or 0
        yield Listing(
            id=match.id,
            views=tuple(sorted(profiles, key=lambda profile: (profile != first_view, profile))),
            ratings={str(m.profile_id): m.oldrating for m in rated if _is_rating(m.oldrating)},
            sides=tuple(sorted(tuple(sorted(team)) for team in teams.values())),
            started_at=started_at if started_at in PLAUSIBLE_DATES else None,
            ranked_duel=match.matchtype_id == _RANKED_DUEL,
        )


def _unzipped(reply: bytes) -> bytes:
    try:
        recording = one_recording(reply)
    except RecordingError:
        raise RecordingError("a zip that does not hold exactly one") from None
    if recording.member is None:
        raise RecordingError("not a zip")
    content = recording.read()
    if not (content and recording.name.lower().endswith(".aoe2record")):
        raise RecordingError("a zip of another file")
    return content
