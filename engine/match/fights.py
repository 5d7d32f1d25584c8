"""Says which of the log's spans of losses are fights and raids, and weighs and words them.

However long a fight lasts, it is one moment. It is a raid when most of what a side lost were
workers. A large raid that ends while the armies fight on is told by itself.
"""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from ...adapters.events import MatchInfo
from ..features.clashes import ARMIES
from ..features.log import ARMY, FIGURES, LOSSES, LOST_VALUE, WORKERS, WORKERS_LOST, Log
from ..text import listed
from .standing import Measure, Measures

_LONG_MS = 300_000  # the sentence says how long such a fight took
ENDING_MS = 180_000  # how far back the fight that decides a match is looked for
_FEWEST_UNITS, _FEWEST_WORKERS, _MANY_WORKERS = 5, 3, 6
_SHARE = 0.06  # of all units, below which losses in a late game are no news
_ARMY_VALUE = FIGURES.index("army_value")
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


class Fights:
    def __init__(self, log: Log, teams: list[list[int]], losses: Measure) -> None:
        """``teams`` holds each side's player numbers."""
        self._log, self._teams, self._figure = log, teams, losses.figure
        self._raided = [0.0, 0.0]  # the workers that were told of within the fight under way

    def of_span(self, place: int, first: int, last: int, game_ms: int) -> Fight | None:
        """The fight between two readings, or at a side's ``place`` the raid, if it is one."""
        fight = self._between(first, last, game_ms, None if place == ARMIES else place)
        if place == ARMIES:
            self._raided = [0.0, 0.0]
        elif fight:
            self._raided[place] += fight.workers[0]
        return fight

    def under_way(self, game_ms: int) -> Fight | None:
        first, last, is_open = self._log.latest_clash
        return self.of_span(ARMIES, first, last, game_ms) if is_open else None

    def ending(self, game_ms: int) -> Fight | None:
        """The losses of a match's last minutes, as one fight."""
        _, last, _ = self._log.latest_clash
        first = bisect_left(self._log.readings["game_ms"], game_ms - ENDING_MS)
        return self._between(first, last, game_ms, None) if first < last else None

    def _between(self, first: int, last: int, game_ms: int, raided: int | None) -> Fight | None:
        """With ``raided``, only that side's workers count."""
        readings = self._log.readings
        since_ms, _, players_before, before = readings.item(first)
        until_ms, most_lost, players, after = readings.item(last)
        had, change = before.tolist(), np.fmax(after - before, 0).tolist()  # NaN becomes 0
        workers = [own[WORKERS_LOST] for own in change]
        heads, lost = [own[LOSSES] for own in change], [own[self._figure] for own in change]
        if raided is None:
            workers = [workers[side] - self._raided[side] for side in range(2)]
            heads = [heads[side] - self._raided[side] for side in range(2)]
        side = int(workers[1] > workers[0]) if raided is None else raided
        fewest = max(
            _FEWEST_WORKERS if raided is None else _MANY_WORKERS, _SHARE * had[side][WORKERS]
        )
        raid_weight = _raid_weight(workers[side], workers[1 - side], had[side])
        if raided is None:
            raid = workers[side] >= fewest and 2 * workers[side] > heads[side]
        else:
            raid = workers[side] >= max(fewest, 2 * workers[1 - side])
        if raid:
            weight = raid_weight
        elif raided is None and self._is_worth_telling(heads, lost, had):
            many = workers[side] >= max(_MANY_WORKERS, 2 * workers[1 - side])
            side = int(lost[1] > lost[0])
            weight = self._fight_weight(lost[side], lost[1 - side], had[side])
            weight = max(weight, raid_weight) if many else weight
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
        if self._figure == LOST_VALUE:
            armies = had[0][_ARMY_VALUE] + had[1][_ARMY_VALUE]
            return sum(heads) >= 2 and sum(lost) >= max(_LEAST_VALUE, 2 * _SHARE * armies)
        units = sum(own[WORKERS] + own[ARMY] for own in had)
        return sum(heads) >= max(_FEWEST_UNITS, _SHARE * units)

    def _fight_weight(self, lost: float, paid: float, had: list[float]) -> float:
        """By the share of the side's army that it lost, and more by its net loss."""
        if self._figure == LOST_VALUE:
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
        among = [
            f" (including {count:.0f} {measures.workers.noun})"
            * (count >= _MANY_WORKERS and not fight.raid)
            for count in fight.workers
        ]
        words = f"{ours} lost {measure.amount(lost)}{among[0]} {where}"
        if not fight.raid or paid >= _FEWEST_WORKERS:
            words += f", and {theirs} {measure.number(paid) if paid else 'none'}{among[1]}"
        return words
    if fight.raid or lost >= 1.5 * paid:
        return f"{ours} lost {'' if fight.raid else 'more '}{measure.noun} {where}"
    return f"{ours} and {theirs} traded evenly {where.partition(',')[0]}"
