"""One player's match as the story has logged it, in the terms that habits are measured in."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...adapters.coaching import Coaching, Upgrade
from ...adapters.events import Category, Figure, Kind, Player
from ...models.model import Floats
from ..features.log import FIGURES
from ..messages import Moment
from ..text import clock
from .timeline import Timeline

_DEEDS = {Kind.BUILD, Kind.TRAIN, Kind.RESEARCH, Kind.PLACED, Kind.TRAINED, Kind.RESEARCHED}
_DEED_FIELDS = ("game_ms", "kind", "player", "item", "amount")
_MOST_AT_ONCE = 15  # items of one order; no building queues more
GIVING_UP_MS = 60_000  # before the end, when a beaten player no longer keeps house
_SLOW_START_MS = 120_000
_PAYBACK_S = 600  # for how long a missing worker's gathering counts toward a cost
_USUAL_WORKERS = 30  # for a cost, where the recording does not tell
_HOPELESS = 0.1  # a chance below which losses are the result, and no longer its cause


class Bout(NamedTuple):
    moment: Moment
    first: int  # the readings before and after it
    last: int
    rough: bool  # whether the living workers and soldiers must not be given as numbers


class Performance:
    """It ends when the player resigns. What never happens has the time ``inf``."""

    def __init__(self, timeline: Timeline, coaching: Coaching, player: Player, end_ms: int) -> None:
        story = timeline.story
        assert story
        self.story, self.coaching, self.player, self._timeline = story, coaching, player, timeline
        self.opponents = [p.number for p in story.info.players if p.side == 1 - (player.side or 0)]
        self.end_ms = min([end_ms, *self.times_of(Kind.RESIGN).tolist()])
        readings = story.log.readings
        self._readings = readings[: np.searchsorted(readings["game_ms"], self.end_ms, "right")]
        self.times = self._readings["game_ms"]
        self.workers = self.figure("workers")

    def figure(self, name: Figure, number: int | None = None) -> Floats:
        """At each reading. It is NaN where the recording does not tell."""
        figures = self._readings["figures"]
        return figures[:, number or self.player.number, FIGURES.index(name)].astype(float)

    def times_of(self, kind: Kind, category: Category = Category.NONE) -> NDArray[np.int32]:
        entries = self.story.log.entries
        own = (entries["player"] == self.player.number) & (entries["kind"] == kind)
        return entries["game_ms"][own & (entries["category"] == category)]

    def deeds(self, *names: str, number: int | None = None) -> list[int]:
        """The time of each such item that a player ordered or, where the game records that, got.

        Of the other players, only the upgrades are known.
        """
        return sorted(
            ms for name in names for ms in self._deeds[number or self.player.number, name]
        )

    @cached_property
    def _deeds(self) -> defaultdict[tuple[int, str | None], list[int]]:
        entries, deeds = self.story.log.entries, defaultdict(list)
        own = (entries["player"] == self.player.number) & (entries["category"] != Category.WORKER)
        upgrades = (entries["kind"] == Kind.RESEARCH) | (entries["kind"] == Kind.RESEARCHED)
        wanted = own | upgrades
        columns = (entries[name][wanted].tolist() for name in _DEED_FIELDS)
        name_of = cache(self.story.name_of)
        for game_ms, kind, number, item, amount in zip(*columns, strict=True):
            if kind in _DEEDS:
                deeds[number, name_of(kind, item)] += [game_ms] * min(amount, _MOST_AT_ONCE)
        return deeds

    @cached_property
    def chances(self) -> Floats:
        """The player's at each reading, from the match alone."""
        timeline = self._timeline
        seqs = np.searchsorted(timeline.records["game_ms"], self.times, "right") - 1
        return abs((self.player.side or 0) - timeline.position[seqs])

    @cached_property
    def is_usual(self) -> bool:
        """Whether the match began as most do, so that its times can be compared with theirs."""
        info = self.story.info
        if not self.story.whole or info.mode or info.start_age in info.milestones:
            return False
        first = np.concatenate([self.figure("workers", p.number)[:1] for p in info.players])
        return all(round(n) in self.coaching.first_workers for n in first[np.isfinite(first)])

    @cached_property
    def growth(self) -> slice:
        """The readings of the time in which workers should come without a break."""
        coaching = self.coaching
        since_ms = _SLOW_START_MS * (self.player.faction in coaching.slow_starters)
        grown_ms = self.reached(coaching.grown_at)
        until_ms = min(coaching.growth_ms, grown_ms, self.end_ms - GIVING_UP_MS)
        first, last = np.searchsorted(self.times, (since_ms, until_ms), "right").tolist()
        enough = np.flatnonzero(~(self.workers < coaching.enough_workers))
        last = min(last, enough.min(initial=last))
        return slice(first, last) if self.is_usual and last > first + 1 else slice(0)

    def reached(self, milestone: str, number: int | None = None) -> float:
        wanted = (number or self.player.number, milestone)
        return next((ms for ms, *arrival in self.story.reached if tuple(arrival) == wanted), inf)

    def researched(self, name: str, number: int | None = None) -> float:
        """When a player first ordered an upgrade or, where the game records that, got it."""
        return min(self.deeds(name, number=number), default=inf)

    def upgrades(self, *, army: bool) -> list[Upgrade]:
        """Those that are expected of the player, for the army or for the economy."""
        expected = self.coaching.upgrades if self.is_usual and self.story.all_units else ()
        return [
            u for u in expected if bool(u.units) == army and self.player.faction not in u.spared
        ]

    def peers(self, subject: str) -> str | None:
        opening = self.story.opening(self.player.number, self.end_ms)
        return self.coaching.peers(subject, self.player.faction, opening)

    def clock(self, game_ms: float) -> str:
        return clock(round(game_ms), self.story.info.clock_scale)

    def income(self, game_ms: float) -> float:
        """Roughly, in a game second."""
        workers = np.interp(game_ms, self.times, self.workers) if len(self.times) else np.nan
        return self.coaching.gathering * float(workers if workers >= 0 else _USUAL_WORKERS)

    def missing_worker(self, game_ms: float) -> float:
        """What a worker would have gathered after that time."""
        return self.coaching.gathering * min((self.end_ms - game_ms) / 1000, _PAYBACK_S)

    def in_workers(self, seconds: float) -> str:
        count = max(round(1000 * seconds / self.coaching.worker_ms), 1)
        noun = self.story.words.workers
        return f"{count} {noun if count > 1 else noun.removesuffix('s')}"

    def bouts(self, kind: str) -> Iterator[Bout]:
        """The fights or raids that began while the match was open, and whose losses are known."""
        measures = self.story.measures
        for moment in self.story.moments:
            if moment.kind != kind or not 0 < moment.until_ms <= self.end_ms:
                continue
            first, last = np.searchsorted(self.times, (moment.since_ms, moment.until_ms)).tolist()
            most_lost = self._readings["most_lost"][last]
            if self.chances[first] >= _HOPELESS and most_lost < measures.losses.rough_from:
                yield Bout(moment, first, last, bool(most_lost >= measures.army.rough_from))

    def lost(self, name: Figure, bout: Bout, number: int | None = None) -> int:
        before, after = np.nan_to_num(self.figure(name, number)[[bout.first, bout.last]]).round()
        return int(after - before)
