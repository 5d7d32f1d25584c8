"""Tells fights and raids from how the sides' losses rise between snapshots, and weighs them.

A fight starts at a snapshot that shows a loss, and is told once the losses have stopped, or have
ebbed to a trickle. However long it lasts, it is one moment. It is a raid when most of what a side
lost were workers. A raid that ends while the armies fight on is told by itself.
"""

from bisect import bisect_left
from typing import NamedTuple

from ...adapters.events import MatchInfo, Records
from ..features.log import ARMY, FIGURES, LOSSES, WORKERS, WORKERS_LOST
from ..text import listed
from .standing import Measure, Measures

_LULL_MS = 25_000
_EBB = 0.12  # of a fight's highest rate of losses, below which it is over
_RAID_LULL_MS, _LONGEST_RAID_MS = 45_000, 180_000
_LONG_MS = 300_000  # the sentence says how long such a fight took
ENDING_MS = 180_000  # how far back the fight that decides a match is looked for
_FEWEST_UNITS, _FEWEST_WORKERS = 5, 3
_SHARE = 0.06  # of all units, below which losses in a late game are no news
_LOST_VALUE, _ARMY_VALUE = FIGURES.index("lost_value"), FIGURES.index("army_value")
_SMALL_ARMY, _SMALL_ARMY_VALUE = 20, 2000  # these steady the shares of what early armies lose
_LEAST_VALUE = 400


class Fight(NamedTuple):
    since_ms: int  # the last reading before it
    until_ms: int  # its last loss
    game_ms: int  # when it is known to be over
    side: int  # who came off worse
    hit: list[int]  # that side's players who bore the losses, the worst off first
    raid: bool
    lost: tuple[float, float]  # that side's and the other's, in the measure of losses
    workers: tuple[float, float]
    weight: float  # by what was lost, before the curve's move is added
    most_lost: float  # by any player so far


class FightFinder:
    def __init__(self, teams: list[list[int]], losses: Measure) -> None:
        """``teams`` holds each side's player numbers."""
        self.read = 0  # readings
        self._teams, self._figure = teams, losses.figure
        self._readings: Records | None = None
        self._times: list[int] = []
        self._losses: list[float] = []  # both sides', in each reading
        self._workers: list[list[float]] = []  # lost, in each reading and by side
        self._before: int | None = None  # the last reading before the fight that is under way
        self._latest = 0  # the last one that showed a loss
        self._recent = 0  # the last one that is a lull older than the newest
        self._most_recent = 0.0  # the most that the fight has cost within such a time
        self._raids: dict[int, list[int]] = {}  # the same two readings, by the side that is hit
        self._raided = [0.0, 0.0]  # the workers of this fight that were told of as raids

    def take(self, readings: Records) -> None:
        """Take all the readings so far, without looking at the new ones yet."""
        fresh, self._readings = readings[len(self._times) :], readings
        if len(fresh):
            sides = fresh["sides"]
            self._times += fresh["game_ms"].tolist()
            self._losses += (sides[:, 0, self._figure] + sides[:, 1, self._figure]).tolist()
            self._workers += sides[:, :, WORKERS_LOST].tolist()

    def advance(self, count: int) -> list[Fight]:
        """The fights that the first ``count`` readings complete, and that are not told yet."""
        found, times, losses = [], self._times, self._losses
        for at in range(max(self.read, 1), count):
            if losses[at] > losses[at - 1]:
                self._note_loss(at)
            if self._before is None:
                continue
            while times[at] - times[self._recent + 1] >= _LULL_MS:
                self._recent += 1
            recent = losses[at] - losses[self._recent]
            if recent > self._most_recent:
                self._most_recent = recent
            if not recent > _EBB * self._most_recent:
                found += self.close(times[at])
            elif self._raids:
                found += self._ended_raids(at)
        self.read = count
        return found

    def close(self, game_ms: int) -> list[Fight]:
        """The fight under way, if it is worth telling."""
        if self._before is None:
            return []
        fight = self._fight(self._before, self._latest, game_ms)
        self._before, self._most_recent, self._raids, self._raided = None, 0.0, {}, [0.0, 0.0]
        return [fight] if fight else []

    def ending(self, game_ms: int) -> Fight | None:
        """The losses of a match's last minutes, as one fight."""
        if not self._latest:
            return None
        first = min(bisect_left(self._times, game_ms - ENDING_MS), self._latest)
        while first < self._latest and not self._losses[first + 1] > self._losses[first]:
            first += 1
        return self._fight(first, self._latest, game_ms)

    def _note_loss(self, at: int) -> None:
        if self._before is None:
            self._before = self._recent = at - 1
        self._latest, before, now = at, self._workers[at - 1], self._workers[at]
        for side in range(2):
            if now[side] > before[side]:
                self._raids.setdefault(side, [at - 1, at])[1] = at

    def _ended_raids(self, at: int) -> list[Fight]:
        found, times = [], self._times
        for side, (first, last) in list(self._raids.items()):
            over = times[at] - times[last] >= _RAID_LULL_MS
            if over or times[at] - times[first] >= _LONGEST_RAID_MS:
                del self._raids[side]
                lost = self._workers[last][side] - self._workers[first][side]
                if lost >= 2 * _FEWEST_WORKERS and (
                    raid := self._fight(first, last, times[at], side)
                ):
                    self._raided[side] += lost
                    found.append(raid)
        return found

    def _fight(
        self, first: int, last: int, game_ms: int, raided: int | None = None
    ) -> Fight | None:
        """The losses between two readings. With ``raided``, only that side's workers count."""
        if (
            self._readings is None
            or not self._losses[last] - self._losses[first] >= _FEWEST_WORKERS
        ):
            return None
        since_ms, _, players_before, before = self._readings.item(first)
        until_ms, most_lost, players, after = self._readings.item(last)
        had, change = before.tolist(), (after - before).clip(0).tolist()
        workers = [own[WORKERS_LOST] if own[WORKERS_LOST] > 0 else 0 for own in change]  # or NaN
        heads, lost = [own[LOSSES] for own in change], [own[self._figure] for own in change]
        if raided is None:
            workers = [workers[side] - self._raided[side] for side in range(2)]
            heads = [heads[side] - self._raided[side] for side in range(2)]
        side = int(workers[1] > workers[0]) if raided is None else raided
        raid = raided is not None or 2 * workers[side] > heads[side]
        raid = raid and workers[side] >= max(_FEWEST_WORKERS, _SHARE * had[side][WORKERS])
        if raid:
            weight = _raid_weight(workers[side], workers[1 - side], had[side])
        elif raided is None and self._is_worth_telling(heads, lost, had):
            side = int(lost[1] > lost[0])
            weight = self._fight_weight(lost[side], lost[1 - side], had[side])
        else:
            return None
        hit = self._teams[side]
        if len(hit) > 1:
            shares = (players - players_before)[:, WORKERS_LOST if raid else self._figure].tolist()
            hit = sorted(hit, key=lambda number: -shares[number])
            hit = hit[:1] if 2 * shares[hit[0]] > sum(shares[n] for n in hit) else hit[:2]
        return Fight(
            since_ms, until_ms, game_ms, side, hit, raid, (lost[side], lost[1 - side]),
            (workers[side], workers[1 - side]), weight, most_lost,
        )  # fmt: skip

    def _is_worth_telling(
        self, heads: list[float], lost: list[float], had: list[list[float]]
    ) -> bool:
        if self._figure == _LOST_VALUE:
            armies = had[0][_ARMY_VALUE] + had[1][_ARMY_VALUE]
            return sum(heads) >= 2 and sum(lost) >= max(_LEAST_VALUE, 2 * _SHARE * armies)
        units = sum(own[WORKERS] + own[ARMY] for own in had)
        return sum(heads) >= max(_FEWEST_UNITS, _SHARE * units)

    def _fight_weight(self, lost: float, paid: float, had: list[float]) -> float:
        """By the share of the side's army that it lost, and more by its net loss."""
        if self._figure == _LOST_VALUE:
            stake = _SMALL_ARMY_VALUE + max(0, had[_ARMY_VALUE])
        else:
            stake = _SMALL_ARMY + max(0, had[ARMY]) + max(0, had[WORKERS]) / 4
        return 0.15 + 0.2 * min(lost / stake, 1) + 0.8 * (lost - paid) / max(stake, lost)


def _raid_weight(lost: float, paid: float, had: list[float]) -> float:
    return 0.2 + 0.025 * lost + 1.2 * max(lost - paid, 0) / max(_SMALL_ARMY, had[WORKERS])


def sentence(fight: Fight, measures: Measures, info: MatchInfo, where: str = "") -> str:
    """As a template. ``where`` replaces "in a fight" and its like."""
    ours, theirs = f"{{s{fight.side}}}", f"{{s{1 - fight.side}}}"
    measure = measures.workers_lost if fight.raid else measures.losses
    lost, paid = fight.workers if fight.raid else fight.lost
    if not where and (length_ms := fight.until_ms - fight.since_ms) >= _LONG_MS:
        minutes = round(length_ms * info.clock_scale / 60_000)
        where = f"in {minutes} minutes of {'raids' if fight.raid else 'fighting'}"
    where = where or ("to a raid" if fight.raid else "in a fight")
    if sum(player.side == fight.side for player in info.players) > 1:
        where += ", mostly " + listed([f"{{p{number}}}'s" for number in fight.hit])
    if fight.most_lost < measure.rough_from:
        words = f"{ours} lost {measure.amount(lost)} {where}"
        if not fight.raid or paid >= _FEWEST_WORKERS:
            words += f", and {theirs} {measure.number(paid) if paid else 'none'}"
        return words
    if fight.raid or lost >= 1.5 * paid:
        return f"{ours} lost {'' if fight.raid else 'more '}{measure.noun} {where}"
    return f"{ours} and {theirs} traded evenly {where.partition(',')[0]}"
