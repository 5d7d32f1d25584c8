"""The patterns in a season that chance would not produce, the most important first.

A review tries a few hundred comparisons, and at the usual 5% level some ten of them would pass by
luck. So one level of 3% is shared out, equally between the families of comparisons (maps, openings
and so on) and equally within each.

Two further checks keep out what is real but misleading. A group of games must also differ from the
rest after allowing for the ratings, since a map is not a weakness just because the best opponents
pick it. A habit, such as a late age-up, must also go with this player's results, and so must the
chance before its gains and losses count.

The overall record is no finding: it says nothing of where games are won, and the page gives it
anyway. Importance is the number of wins at stake, at the cautious end of the interval.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from functools import partial
from statistics import median
from typing import NamedTuple

import msgspec
import numpy as np

from ...models.intervals import Estimate
from ...models.model import GROUPS, Floats
from ..players.ratings import is_even
from ..text import CAUSES
from . import figures
from .season import Season

SHOWN = 3
FEWEST_GAMES = 6  # in a group, and outside it
_LEVEL = 0.03
_AFTER_RATINGS_Z, _WITH_RESULTS_Z = 1.645, 2.807  # 5% and 0.25%, one-sided


class Finding(msgspec.Struct):
    family: str
    headline: str
    detail: str
    games: int
    size: Estimate
    unit: str  # of ``size``
    good: bool  # for the player
    wins_at_stake: float


class _Trial(NamedTuple):
    p_value: float
    finding: Callable[[], Finding | None]  # None if one of the further checks fails


def findings(season: Season) -> list[Finding]:
    """Up to ``SHOWN``, with at most one strength and one weakness from each family.

    Only games between even sides of humans count.
    """
    fair = np.array([is_even(game.info) for game in season.games])
    families = [trials for trials in _families(season, fair) if trials]
    best = []
    for trials in families:
        level = _LEVEL / len(families) / len(trials)
        unlikely = [trial.finding() for trial in trials if trial.p_value < level]
        passed = sorted(filter(None, unlikely), key=lambda found: found.wins_at_stake)
        best += {found.good: found for found in passed}.values()  # the last of each kind stays
    return sorted(best, key=lambda found: -found.wins_at_stake)[:SHOWN]


def _families(season: Season, fair: np.ndarray) -> Iterator[list[_Trial]]:
    games = season.games
    won = np.where(fair, season.won, np.nan)
    usual_s = 60 * round(median(game.seconds for game in games) / 60)
    days = [game.day for game in games if game.day] or [date.min]
    recent = days[2 * len(days) // 3]  # the start of the last third
    groupings: dict[str, Sequence[str | None]] = {
        "faction": [g.player.faction and f"as {g.player.faction}" for g in games],
        "opposing faction": [
            g.rival and g.rival.faction and f"against {g.rival.faction}" for g in games
        ],
        "map": [g.info.map and f"on {g.info.map}" for g in games],
        "opponent": [f"against {g.opponent_label}" for g in games],
        "format": [f"in {g.format} games" for g in games],
        "opening": [g.play.opening and f"with the opening “{g.play.opening}”" for g in games],
        "opposing opening": [
            g.rival_opening and f"against the opening “{g.rival_opening}”" for g in games
        ],
        "length": [
            f"in games {'over' if g.seconds > usual_s else 'within'} {usual_s // 60} minutes"
            for g in games
        ],
        "time": [g.day and f"{'since' if g.day >= recent else 'before'} {recent}" for g in games],
    }
    for family, labels in groupings.items():
        yield list(_groups(season, won, family, labels))

    yield list(_timings(season, won))

    causes = [CAUSES[cause].lower() for cause in GROUPS]
    spans = [f"from {phase}" for phase in season.phases]
    by_cause = 100 * season.gains[:, :, 1:]  # by game, phase and cause
    yield list(_gains(season, won, "phase", by_cause, spans, [f"through {c}" for c in causes]))
    by_phase = by_cause.transpose(0, 2, 1)
    yield list(_gains(season, won, "cause", by_phase, [f"through {c}" for c in causes], spans))


def _groups(
    season: Season, won: Floats, family: str, labels: Sequence[str | None]
) -> Iterator[_Trial]:
    """Each group's results against those of the family's other groups."""
    groups: dict[str, list[int]] = defaultdict(list)
    for at, label in enumerate(labels):
        if label and np.isfinite(won[at]):
            groups[label].append(at)
    everyone = [at for group in groups.values() for at in group]
    all_wins, all_games = int(won[everyone].sum()), len(everyone)

    def finding(label: str) -> Finding | None:
        wins, games = int(won[groups[label]].sum()), len(groups[label])
        inside, rest = figures.share(wins, games), figures.share(all_wins - wins, all_games - games)
        gap = _in_points(figures.share_gap(inside, rest))
        expected = season.expected[everyone]
        usual = figures.known(expected).mean() if np.isfinite(expected).any() else 0.0
        beyond = won[everyone] - np.nan_to_num(expected, nan=usual)
        z = figures.correlation_z(np.isin(everyone, groups[label]).astype(float), beyond)
        if z * np.sign(gap.value) < _AFTER_RATINGS_Z:
            return None
        good = gap.value > 0
        headline = f"{season.name} does {'better' if good else 'worse'} {label}"
        detail = (
            f"Won {wins} of these {games} games ({inside.value:.0%}), "
            f"and {all_wins - wins} of the {all_games - games} others ({rest.value:.0%})."
        )
        at_stake = _least(gap) * min(games, all_games - games) / 100
        return Finding(family, headline, detail, games, gap, "points", good, at_stake)

    # Of two groups, each is the other's mirror image, so only the smaller is tried.
    by_size = sorted(groups, key=lambda label: len(groups[label]))
    for label in by_size[:1] if len(groups) == 2 else by_size:
        group = groups[label]
        if FEWEST_GAMES <= len(group) <= all_games - FEWEST_GAMES:
            p_value = figures.p_of_split(int(won[group].sum()), len(group), all_wins, all_games)
            yield _Trial(p_value, partial(finding, label))


def _timings(season: Season, won: Floats) -> Iterator[_Trial]:
    """Gaps to the opponents' times. Each counts only if it goes with the results."""

    def finding(gap: Floats, won: Floats, better: str, worse: str) -> Finding | None:
        ranks = np.searchsorted(np.sort(gap), gap).astype(float)  # one wild game proves nothing
        if -figures.correlation_z(ranks, won) < _WITH_RESULTS_Z:
            return None
        size, (in_losses, in_wins) = figures.average(gap), (gap[won == n].mean() for n in (0, 1))
        wins_per_second = max(-float(np.cov(gap, won)[0, 1] / gap.var(ddof=1)), 0.0)
        headline = f"{season.name} {better if size.value < 0 else worse} than the opponents"
        detail = f"The gap is {in_wins:+z.0f} seconds in wins, and {in_losses:+z.0f} in losses."
        at_stake = _least(size) * wins_per_second * len(gap)
        return Finding(
            "timing", headline, detail, len(gap), size, "seconds", size.value < 0, at_stake
        )

    habits = [
        (times, f"reaches {milestone} sooner", f"reaches {milestone} later")
        for milestone, times in season.milestones.items()
    ]
    habits.append((season.idle, "has less idle time", "has more idle time"))
    for times, better, worse in habits:
        gap = times[:, 0] - times[:, 1]
        if (told := np.isfinite(won + gap)).sum() >= 2 * FEWEST_GAMES:
            found = partial(finding, gap[told], won[told], better, worse)
            yield _Trial(figures.p_of_mean(gap[told]), found)


def _gains(
    season: Season,
    won: Floats,
    family: str,
    points: Floats,
    wholes: Sequence[str],
    parts: Sequence[str],
) -> Iterator[_Trial]:
    """Chance gained or lost. ``points`` is by game, by each of ``wholes`` and by its ``parts``."""
    scored = np.isfinite(won + season.gains[:, 0, 0])

    def finding(whole: str, split: Floats) -> Finding | None:
        ends = np.nansum(season.gains[scored, :, 0], axis=1)
        if figures.correlation_z(ends, won[scored]) < _WITH_RESULTS_Z:
            return None  # the chance says nothing of these results
        size, means = figures.average(split.sum(1)), split.mean(0)
        good = size.value > 0
        main = int(means.argmax() if good else means.argmin())
        headline = f"{season.name} {'gains' if good else 'loses'} ground {whole}"
        moves, counters = ("rises", "falls") if good else ("falls", "rises")
        total, part = (round(abs(float(points)), 1) for points in (size.value, means[main]))
        detail = f"The chance of winning {moves} by {total} points in an average game. "
        if part <= total:
            detail += f"The largest part, {part}, is {parts[main]}."
        else:
            rest = f"otherwise {counters} by {part - total:.1f}"
            detail += f"It {moves} by {part} {parts[main]}, and {rest}."
        at_stake = _least(size) * len(split) / 100
        return Finding(family, headline, detail, len(split), size, "points", good, at_stake)

    for at, whole in enumerate(wholes):
        split = np.nan_to_num(points[scored & np.isfinite(points[:, at]).any(1), at])
        if len(split) >= 2 * FEWEST_GAMES:
            yield _Trial(figures.p_of_mean(split.sum(1)), partial(finding, whole, split))


def _in_points(share: Estimate) -> Estimate:
    return Estimate(100 * share.value, 100 * share.low, 100 * share.high)


def _least(size: Estimate) -> float:
    """The smallest effect that the interval allows."""
    return max(size.low, -size.high, 0.0)
