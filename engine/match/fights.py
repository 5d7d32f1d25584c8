"""Says which of the log's spans of losses are fights and raids, and weighs and words them.

However long a fight lasts, it is one moment. It is a raid when most of what a side lost were
workers. A large raid that ends while the armies fight on is told by itself.
"""

from collections.abc import Callable
from math import inf
from typing import NamedTuple

from ...adapters.events import Capability, MatchInfo
from ..features.clashes import ARMIES
from ..features.log import ARMY, FIGURES, LOSSES, LOST_VALUE, WORKERS, WORKERS_LOST, Figures, Log
from ..messages import DECIDING, MAJOR, Moment
from ..text import fill, listed, names_of
from .standing import Measures

_LONG_MS = 300_000  # the sentence says how long such a fight took
_ENDING_MS = 180_000  # how far back the fight that decides a match is looked for
_FEWEST_UNITS, _FEWEST_WORKERS, _MANY_WORKERS = 5, 3, 6
_SHARE = 0.06  # of all units, below which losses in a late game are no news
_ARMY_VALUE = FIGURES.index("army_value")
_SMALL_ARMY, _SMALL_ARMY_VALUE = 20, 2000  # these steady the shares of what early armies lose
_LEAST_VALUE = 400
_PER_POINT, _MOST_POINTS = 1.2, 0.3  # what a weight gains from the curve's move to the winner

LeadBefore = Callable[[int], float]  # side 0's lead in the position, just before a game time
_BySide = tuple[Figures, Figures]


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
    """Its methods return the moments to tell, of which there is at most one."""

    def __init__(self, info: MatchInfo, log: Log, measures: Measures) -> None:
        self.first_ms = inf  # when a fight was first told
        # Estimated losses may be hunted animals or deleted walls, so they make a fight only once
        # the other side has something to fight with. The story adds each side that has.
        doubtful = measures.losses.hedge and Capability.HISTORY in info.capabilities
        self.armed = set() if doubtful else {0, 1}
        self._info, self._log, self._measures = info, log, measures
        self._figure, self._names = measures.losses.figure, names_of(info.players)
        self._teams = [[p.number for p in info.players if p.side == side] for side in range(2)]
        self._raided = [0.0, 0.0]  # the workers that were told of within the fight under way
        self._captioned_ms: dict[int | None, int] = {}  # the last major loss, by side

    def of_span(
        self, place: int, first: int, last: int, game_ms: int, lead_before: LeadBefore
    ) -> list[Moment]:
        """The fight between two readings, or at a side's ``place`` the raid, if it is one."""
        fight = self._between(first, last, game_ms, None if place == ARMIES else place)
        if place == ARMIES:
            self._raided = [0.0, 0.0]
        elif fight:
            self._raided[place] += fight.workers[0]
        return self._told(fight, lead_before) if fight else []

    def at_the_end(self, game_ms: int, loser: int | None, lead_before: LeadBefore) -> list[Moment]:
        """The fight that decided the match gets a caption, unless it has had one."""
        since_ms, (first, last, is_open) = game_ms - _ENDING_MS, self._log.latest_clash
        captioned = self._captioned_ms.get(loser, -inf) > since_ms
        under_way = self._between(first, last, game_ms, None) if is_open else None
        self._raided = [0.0, 0.0]
        first = self._log.readings_until(since_ms - 1)
        latest = self._between(first, last, game_ms, None) if first < last else None
        if under_way and (under_way.since_ms >= since_ms or not latest):
            deciding = under_way.side == loser or not captioned
            return self._told(under_way, lead_before, DECIDING if deciding else 0)
        if under_way and latest:  # of a long fight, only the end decided the match
            return self._told(latest, lead_before, DECIDING, "in the last minutes")
        if latest and latest.side == loser and not captioned:
            return self._told(latest, lead_before, DECIDING, "in the last minutes", "ending")
        return []

    def _told(
        self, fight: Fight, lead_before: LeadBefore, least_weight: float = 0, where: str = "",
        kind: str = "",
    ) -> list[Moment]:  # fmt: skip
        if 1 - fight.side not in self.armed and (fight.raid or not self.armed):
            return []
        moved = lead_before(fight.game_ms) - lead_before(fight.since_ms)
        gained = min(max(moved if fight.side else -moved, 0), _MOST_POINTS)
        weight = round(min(max(fight.weight + _PER_POINT * gained, least_weight), 1.0), 3)
        self.first_ms = min(self.first_ms, fight.game_ms)
        if major := weight >= MAJOR:
            self._captioned_ms[fight.side] = fight.until_ms
        template = _sentence(fight, self._measures, self._info, where)
        kind, text = kind or ("raid" if fight.raid else "fight"), fill(template, self._names)
        span = fight.since_ms, fight.until_ms
        return [Moment(fight.game_ms, fight.hit[0], kind, text, major, template, weight, *span)]

    def _between(self, first: int, last: int, game_ms: int, raided: int | None) -> Fight | None:
        """With ``raided``, only that side's workers count."""
        since_ms, _, had = self._log.totals(first)
        until_ms, most_lost, has = self._log.totals(last)
        workers, heads = _rise(had, has, WORKERS_LOST), _rise(had, has, LOSSES)
        lost = _rise(had, has, self._figure)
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
        hit = self._worst_hit(side, first, last, WORKERS_LOST if raid else self._figure)
        return Fight(
            since_ms, until_ms, game_ms, side, hit, raid, (lost[side], lost[1 - side]),
            (workers[side], workers[1 - side]), weight, most_lost,
        )  # fmt: skip

    def _worst_hit(self, side: int, first: int, last: int, figure: int) -> list[int]:
        """The one player who bore most of the side's losses, or else the two worst off."""
        if len(team := self._teams[side]) == 1:
            return team
        figures = self._log.readings["figures"]
        shares = (figures[last, :, figure] - figures[first, :, figure]).tolist()
        hit = sorted(team, key=lambda number: -shares[number])
        return hit[:1] if 2 * shares[hit[0]] > sum(shares[n] for n in hit) else hit[:2]

    def _is_worth_telling(self, heads: list[float], lost: list[float], had: _BySide) -> bool:
        if self._figure == LOST_VALUE:
            armies = had[0][_ARMY_VALUE] + had[1][_ARMY_VALUE]
            return sum(heads) >= 2 and sum(lost) >= max(_LEAST_VALUE, 2 * _SHARE * armies)
        units = sum(own[WORKERS] + own[ARMY] for own in had)
        return sum(heads) >= max(_FEWEST_UNITS, _SHARE * units)

    def _fight_weight(self, lost: float, paid: float, had: Figures) -> float:
        """By the share of the side's army that it lost, and more by its net loss."""
        if self._figure == LOST_VALUE:
            stake = _SMALL_ARMY_VALUE + max(0, had[_ARMY_VALUE])
        else:
            stake = _SMALL_ARMY + max(0, had[ARMY]) + max(0, had[WORKERS]) / 4
        return 0.15 + 0.2 * min(lost / stake, 1) + 0.8 * (lost - paid) / max(stake, lost)


def _rise(before: _BySide, after: _BySide, figure: int) -> list[float]:
    """Each side's. One that is unknown counts as none."""
    return [max(0.0, after[side][figure] - before[side][figure]) for side in range(2)]


def _raid_weight(lost: float, paid: float, had: Figures) -> float:
    return 0.2 + 0.025 * lost + 1.2 * max(lost - paid, 0) / max(_SMALL_ARMY, had[WORKERS])


def _sentence(fight: Fight, measures: Measures, info: MatchInfo, where: str) -> str:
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
        among = ["", ""]
        for side, count in enumerate(fight.workers):
            if count >= _MANY_WORKERS and not fight.raid:
                among[side] = f" (including {count:.0f} {measures.workers.noun})"
        words = f"{ours} lost {measure.amount(lost)}{among[0]} {where}"
        if not fight.raid or paid >= _FEWEST_WORKERS:
            words += f", and {theirs} {measure.number(paid) if paid else 'none'}{among[1]}"
        return words
    if fight.raid or lost >= 1.5 * paid:
        return f"{ours} lost {'' if fight.raid else 'more '}{measure.noun} {where}"
    return f"{ours} and {theirs} traded evenly {where.partition(',')[0]}"
