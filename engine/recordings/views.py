"""Several recordings can show one match: each player's, a spectator's, or a copy saved early."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from ...adapters.events import MatchInfo
from ..match.match import Match


class View(NamedTuple):
    """What one recording shows of its match."""

    match: Hashable  # the same for all its views
    completeness: tuple[int, ...]  # more is better

    @classmethod
    def of(cls, match: Match) -> "View":
        assert match.info
        winner = match.result.winner if match.result else None
        return cls.until(match.info, match.clock_ms, winner, len(match.ratings))

    @classmethod
    def until(cls, info: MatchInfo, end_ms: int, winner: int | None, ratings: int) -> "View":
        """A winner counts most, then the time covered, the kinds of data, and the ratings.

        All views with a winner reach the end, though each player's may stop at another second.
        """
        decided = winner is not None
        covered_ms = (0 if decided else end_ms) - info.start_ms
        return cls((info.game, info.id), (decided, covered_ms, len(info.capabilities), ratings))


def most_complete(views: Sequence[View]) -> list[int]:
    """For each view, the place of the most complete one of its match. Of equals, the first."""
    best: dict[Hashable, int] = {}
    for at, view in enumerate(views):
        if view.match not in best or view.completeness > views[best[view.match]].completeness:
            best[view.match] = at
    return [best[view.match] for view in views]
