"""What a game's service says of players and matches, and what a download keeps of that."""

from collections.abc import Mapping
from typing import Annotated, NamedTuple, TypeVar

import msgspec

from .events import MatchInfo

Rating = TypeVar("Rating", bound=float)

MAX_RATING = 9999


class Person(NamedTuple):
    id: int
    name: str
    rating: int | None = None


class Listing(msgspec.Struct, frozen=True):
    """A match that the service lists."""

    id: int
    views: tuple[int, ...] = ()  # the profile ids under which it may have a recording
    ratings: dict[str, int] = {}  # by profile id, from before the match
    sides: tuple[tuple[str, ...], ...] = ()  # names, in the alphabet's order
    started_at: int | None = None  # Unix time
    ranked_duel: bool = False


class Receipt(msgspec.Struct, frozen=True, kw_only=True):
    """It is stored as the comment of the recording in its zip, and so moves with the file."""

    initiative: int = 1  # the format's version; later ones only add fields
    # By profile id, from before the match.
    ratings: dict[str, Annotated[int, msgspec.Meta(gt=0, le=MAX_RATING)]] = {}
    sample: str = ""  # the range of ratings for which it was drawn, such as "1000-1200"

    def completed(self, info: MatchInfo, own: Mapping[int, Rating]) -> dict[int, Rating | int]:
        """A recording's ``own`` ratings by player number, and ours for whom it lacks."""
        rated = (player for player in info.players if player.profile in self.ratings)
        ours = {player.number: self.ratings[player.profile] for player in rated}
        return {**ours, **own}


def read_receipt(comment: bytes) -> Receipt:
    """An empty one, if the comment is somebody else's."""
    try:
        return msgspec.json.decode(comment or b"{}", type=Receipt)
    except (ValueError, RecursionError):
        return Receipt()
