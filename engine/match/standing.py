"""What each player has, as of any game time.

An adapter marks which of its gauges are the workers, army, losses and bank. At each snapshot, the
fold copies those into its log as one reading. The standing at a time is the last reading up to
then, together with the ages that had been reached, so a seek needs only a search.

A gauge also says whether it is a count or an estimate, and after how many losses its estimate grows
too rough to be a number. From then on the figure is listed in ``leads``, and pages show only who is
ahead. How Age of Empires II's figures are estimated is told in adapters/aoe2/snapshots.py.
"""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from math import inf, isnan, nan
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...adapters.events import MAX_PLAYERS, Figure, Gauge, MatchInfo, Vocabulary
from ..features.log import FIGURES, NO_COUNT, STANDING, Figures, Log
from ..messages import PlayerStanding, Standing

Arrival = tuple[int, int, str]  # a game time, a player, and the age that the player reached then

_UNKNOWN = (nan,) * len(FIGURES)
_when = itemgetter(0)


class Sampled(NamedTuple):
    """The standing at many times, as arrays by the name of a figure."""

    figures: dict[str, NDArray[np.float32]]  # by time and player number; NaN is unknown
    rough: dict[str, NDArray[np.bool_]]  # by time: whether only the lead should be shown
    estimated: list[str]
    arrivals: list[Arrival]


class Measure(NamedTuple):
    """A figure as sentences give it."""

    figure: int  # its place in ``FIGURES``
    noun: str
    floor: float  # a difference that is just worth a word
    hedge: str = ""  # what goes before an estimate
    rough_from: float = inf  # from so many losses on, it must not be given as a number

    def number(self, value: float) -> str:
        return f"{self.hedge}{value:,.0f}"

    def amount(self, value: float) -> str:
        return f"{self.number(value)} {self.noun.removesuffix('s') if value == 1 else self.noun}"


class Measures(NamedTuple):
    """Armies and losses go by supply and cost where the game tells those, and else by heads."""

    workers: Measure
    army: Measure
    losses: Measure
    workers_lost: Measure
    army_value: Measure
    gathered: Measure
    bank: Measure
    bank_is_good: bool  # in some games a full bank is only a failure to spend


def measures_of(gauges: Iterable[Gauge], words: Vocabulary) -> Measures:
    shown = {gauge.shows: gauge for gauge in gauges}

    def measure(figure: Figure, noun: str, floor: float) -> Measure:
        gauge = shown.get(figure)
        if not gauge or gauge.accuracy == "count":
            return Measure(FIGURES.index(figure), noun, floor)
        # An estimate that viewers cannot see is no number for them.
        checkable = figure in STANDING or figure == "workers_lost"
        rough_from = _rough_from(gauge) if checkable else 0
        return Measure(FIGURES.index(figure), noun, floor, "about ", rough_from)

    army, losses = measure("army", "army units", 2), measure("losses", "units", 2)
    return Measures(
        workers=measure("workers", words.workers, 2),
        army=measure("army_supply", "army supply", 3) if "army_supply" in shown else army,
        losses=measure("lost_value", "resources", 100) if "lost_value" in shown else losses,
        workers_lost=measure("workers_lost", words.workers, 2),
        army_value=measure("army_value", "army value", 150),
        gathered=measure("gathered", "resources", 150),
        bank=measure("bank", "resources", 300),
        bank_is_good="bank" in shown and shown["bank"].sign > 0,
    )


class Totals(NamedTuple):
    """A reading by side, seen from one of them. An unknown figure is NaN."""

    ours: Figures
    theirs: Figures
    most_lost: float

    def of(self, measure: Measure) -> tuple[float, float]:
        return self.ours[measure.figure], self.theirs[measure.figure]

    def since(self, before: "Totals", measure: Measure) -> tuple[float, float]:
        """The rise in a running total. An estimate may be revised downwards, which is no rise."""
        (ours, theirs), (we_had, they_had) = self.of(measure), before.of(measure)
        return max(ours - we_had, 0), max(theirs - they_had, 0)  # NaN stays

    def is_rough(self, measure: Measure) -> bool:
        return self.most_lost >= measure.rough_from


def totals_at(log: Log, game_ms: int, side: int) -> Totals:
    """The last reading up to then."""
    at = log.readings_until(game_ms) - 1
    if at < 0:
        return Totals(_UNKNOWN, _UNKNOWN, 0)
    _, most_lost, sides = log.totals(at)
    return Totals(sides[side], sides[1 - side], most_lost)


def _rough_from(gauge: Gauge) -> float:
    return 0 if gauge.accuracy == "lead" else gauge.lead_after


class Standings:
    """Joins the snapshots' figures, which the fold logs, to the ages, which the story follows."""

    def __init__(self, info: MatchInfo, log: Log, arrivals: list[Arrival]) -> None:
        self._info, self._log, self._arrivals = info, log, arrivals
        self._shown = [gauge for gauge in info.gauges if gauge.shows in STANDING]
        self._estimated = [str(gauge.shows) for gauge in self._shown if gauge.accuracy != "count"]
        self._rough_from = {str(gauge.shows): _rough_from(gauge) for gauge in self._shown}
        self._width = max((STANDING.index(name) + 1 for name in self._rough_from), default=0)
        self._latest: tuple[object, Standing | None] = None, None  # a server asks on every tick

    def at(self, game_ms: int) -> Standing | None:
        """The standing, dated by its last snapshot or age. None while nothing is known."""
        count = self._log.readings_until(game_ms) if self._shown else 0
        arrived = bisect_right(self._arrivals, game_ms, key=_when)
        if not (count or arrived or self._info.start_age):
            return None
        if self._latest[0] != (count, arrived):
            self._latest = (count, arrived), self._joined(count, self._arrivals[:arrived])
        return self._latest[1]

    def _joined(self, count: int, arrivals: list[Arrival]) -> Standing:
        """After so many readings."""
        info = self._info
        ages = {number: age for _, number, age in arrivals}
        since_ms = arrivals[-1][0] if arrivals else info.start_ms
        counts, leads = (), []
        if count:
            read_ms, most_lost, counts = self._log.counts(count - 1)
            since_ms = max(since_ms, read_ms)
            leads = [name for name, lost in self._rough_from.items() if most_lost >= lost]
        players = []
        for player in info.players:
            first = player.number * len(STANDING)
            own: Sequence[int | None] = counts[first : first + self._width]
            if NO_COUNT in own:
                own = [None if figure == NO_COUNT else figure for figure in own]
            age = ages.get(player.number, info.start_age)
            players.append(PlayerStanding(player.number, age, *own))
        return Standing(since_ms, players, self._estimated, leads)

    def sampled(self, game_ms: NDArray[np.int64]) -> Sampled:
        readings = self._log.readings
        counts = np.searchsorted(readings["game_ms"], game_ms, "right")
        known, last = counts > 0, counts[counts > 0] - 1
        lost, figures = np.zeros(len(counts)), {}
        lost[known] = readings["most_lost"][last]
        for name in self._rough_from:
            figures[name] = np.full((len(counts), MAX_PLAYERS + 1), np.nan, np.float32)
            shown = readings["counts"][last, :, STANDING.index(name)]
            figures[name][known] = np.where(shown == NO_COUNT, np.nan, shown)
        rough = {name: lost >= rough_from for name, rough_from in self._rough_from.items()}
        return Sampled(figures, rough, self._estimated, self._arrivals.copy())

    def figure(self, name: Figure, player: int, game_ms: int) -> float | None:
        readings, count = self._log.readings, self._log.readings_until(game_ms)
        value = float(readings["figures"][count - 1, player, FIGURES.index(name)]) if count else nan
        return None if isnan(value) else value

    def until(self, game_ms: int) -> list[Standing]:
        """The standing at each snapshot and each arrival in an age."""
        times = {arrival[0] for arrival in self._arrivals}
        if self._shown:
            times.update(self._log.readings["game_ms"].tolist())
        return [now for time in sorted(times) if time <= game_ms and (now := self.at(time))]
