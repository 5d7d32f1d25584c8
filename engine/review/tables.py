"""A season's tables. Each cell has a spelling for the page and a plain number for the CSV."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...models.intervals import Estimate
from ...models.model import GROUPS, Floats
from ..reports.document import Cell, Shown
from ..reports.markup import tag, user_text
from ..text import CAUSES, clock
from . import figures
from .digest import IDLE_UNTIL_S
from .season import Season

FAVOURITE = 0.6
GROUPS_SHOWN = 12
FEWEST_FOR_A_SHARE = 5  # games; of fewer, a percentage and its interval are noise
IDLE = f"Idle time to {clock(1000 * IDLE_UNTIL_S)}"


class Table(NamedTuple):
    header: list[str]
    rows: list[list[Cell]]


def percent(share: float | Estimate) -> Cell:
    return _cell(share, 100, "z.0f", "%")


def share_of(hits: float, games: int) -> Cell:
    """A percentage, or for a few games the plain count."""
    share = figures.share(hits, games)
    if 0 < games < FEWEST_FOR_A_SHARE:
        return Shown(f"{hits:.0f} of {games}", share)
    return percent(share)


def points(share: float | Estimate, digits: int = 0) -> Cell:
    """Percentage points on the page, and a share in the CSV."""
    return _cell(share, 100, f"+z.{digits}f", "")


def seconds(gap: float | Estimate) -> Cell:
    return _cell(gap, 1, "+z.0f", "\N{NO-BREAK SPACE}s")


def time(at_s: float) -> Cell:
    """A clock's reading on the page, and seconds in the CSV."""
    return None if math.isnan(at_s) else Shown(clock(round(1000 * at_s)), round(at_s, 1))


def spelled(number: float, spec: str) -> str:
    text = format(number, spec)
    return text.replace("-", "\N{MINUS SIGN}") if float(text) else text.lstrip("+-")


def _cell(figure: float | Estimate, factor: float, spec: str, unit: str) -> Cell:
    value = figure.value if isinstance(figure, Estimate) else float(figure)
    if math.isnan(value):
        return None
    text = [spelled(factor * value, spec) + unit]
    if isinstance(figure, Estimate) and not math.isnan(figure.low):
        low, high = (spelled(factor * end, spec) for end in (figure.low, figure.high))
        text += [" ", tag("small", "", f"({low} to {high})")]
    return Shown(text, figure if isinstance(figure, Estimate) else round(value, 4))


def _mean(values: Floats) -> float:
    values = figures.known(values)
    return float(values.sum()) / len(values) if len(values) else math.nan


def grouped(labels: Sequence[str | None]) -> dict[str, list[int]]:
    """The games that have each label, the largest group first."""
    groups: dict[str, list[int]] = defaultdict(list)
    for at, label in enumerate(labels):
        if label:
            groups[label].append(at)
    return dict(sorted(groups.items(), key=lambda group: (-len(group[1]), group[0])))


def results(season: Season) -> Table:
    expected = season.expected
    kinds = {
        "As favourite": expected > FAVOURITE,
        "Evenly matched": (expected >= 1 - FAVOURITE) & (expected <= FAVOURITE),
        "As underdog": expected < 1 - FAVOURITE,
        "Unrated": np.isnan(expected),
    }
    kinds = {kind: games for kind, games in kinds.items() if games.any()}
    if len(kinds.keys() - {"Unrated"}) > 1:
        kinds = {"All rated": np.isfinite(expected), **kinds}

    def gap(games: np.ndarray) -> Cell:
        surplus = figures.surplus(season.won[games], expected[games])
        return points(surplus) if games.sum() >= FEWEST_FOR_A_SHARE else Shown("", surplus)

    rows: list[list[Cell]] = [
        [
            kind,
            int(games.sum()),
            share_of(season.won[games].sum(), int(games.sum())),
            percent(_mean(expected[games])),
            gap(games),
        ]
        for kind, games in kinds.items()
    ]
    return Table(["Kind", "Games", "Won", "Expected", "Gap"], rows)


def phases(season: Season) -> Table:
    rows: list[list[Cell]] = [
        [phase, count, *(points(figures.average(column), 1) for column in season.gains[:, at].T)]
        for at, phase in enumerate(season.phases)
        if (count := len(figures.known(season.gains[:, at, 0])))
    ]
    return Table(["Phase", "Games", "In all", *(CAUSES[cause] for cause in GROUPS)], rows)


def timings(season: Season) -> Table:
    rows: list[list[Cell]] = []
    for name, pairs in _paired(season).items():
        gap, wins = pairs[:, 0] - pairs[:, 1], season.won == 1
        own, theirs = (time(_mean(column)) for column in pairs.T)
        by_result = (seconds(_mean(gap[games])) for games in (wins, ~wins))
        count = len(figures.known(gap))
        rows.append([name, count, own, theirs, seconds(figures.average(gap)), *by_result])
    return Table(["Timing", "Games", "Player", "Opponents", "Gap", "In wins", "In losses"], rows)


def _paired(season: Season) -> dict[str, Floats]:
    return season.milestones | ({IDLE: season.idle} if np.isfinite(season.idle).any() else {})


def openings(season: Season) -> Table:
    own = grouped([game.play.opening for game in season.games])
    faced = grouped([game.rival_opening for game in season.games])
    rows: list[list[Cell]] = []
    for opening in {**own, **faced}:
        row: list[Cell] = [opening[:1].upper() + opening[1:]]
        for games in (own.get(opening, []), faced.get(opening, [])):
            row += [len(games), share_of(season.won[games].sum(), len(games))]
        rows.append(row)
    return Table(["Opening", "Played", "Won with it", "Faced", "Won against it"], rows)


def by_results(season: Season, title: str, groups: dict[str, list[int]]) -> Table:
    """Each group's results, and where in the match its chance was gained."""
    reached = [at for at in range(len(season.phases)) if np.isfinite(season.gains[:, at]).any()]
    header = [title, "Games", "Won", "Expected", *(season.phases[at] for at in reached)]
    by_cause = np.nansum(season.gains[:, :, 1:], axis=1)
    rows: list[list[Cell]] = []
    for label, games in groups.items():
        causes = by_cause[games].mean(0)
        main, turns = np.abs(causes).argmax(), Counter(season.games[at].turn for at in games)
        sign = "+" if causes[main] > 0 else "\N{MINUS SIGN}"
        rows.append(
            [
                Shown(user_text(label), label),
                len(games),
                share_of(season.won[games].sum(), len(games)),
                percent(_mean(season.expected[games])),
                *(points(_mean(season.gains[games, at, 0])) for at in reached),
                f"{CAUSES[GROUPS[main]]}\N{NO-BREAK SPACE}({sign})" if causes[main] else None,
                turns["thrown"],
                turns["comeback"],
            ]
        )
    return Table([*header, "Main cause", "Thrown", "Comebacks"], rows)


def by_habits(season: Season, title: str, groups: dict[str, list[int]]) -> Table:
    """Each group's gaps to the opponents' timings, and its usual opening."""
    gaps = {name: pairs[:, 0] - pairs[:, 1] for name, pairs in _paired(season).items()}
    rows: list[list[Cell]] = []
    for label, games in groups.items():
        played = Counter(filter(None, (season.games[at].play.opening for at in games)))
        usual = next((f"{name} ({count})" for name, count in played.most_common(1)), None)
        timed = (seconds(_mean(gap[games])) for gap in gaps.values())
        rows.append([Shown(user_text(label), label), len(games), *timed, usual])
    return Table([title, "Games", *gaps, "Usual opening"], rows)


def games(season: Season) -> list[dict[str, str | float | bool | None]]:
    """A record of plain values for each game, for ``games.csv`` and for ``--json``."""
    paired = {name.lower().replace(" ", "_"): pairs for name, pairs in season.milestones.items()}
    paired |= {"idle": season.idle}
    records = []
    for at, game in enumerate(season.games):
        turn, scale = game.digest.turn, game.info.clock_scale
        ratings = (game.pregame and game.pregame.ratings) or (None, None)
        record = {
            "file": str(game.recording),
            "match": game.info.id,
            "date": f"{game.date:%Y-%m-%dT%H:%M:%SZ}",
            "dated_by": game.digest.dated_by,
            "format": game.format,
            "map": game.info.map,
            "name": game.player.name,
            "faction": game.player.faction,
            "opponent": game.opponent,
            "opponent_faction": ", ".join(player.faction for player in game.opponents),
            "won": game.won,
            "length_s": game.seconds,
            "expected": game.expected,
            "expected_by": game.pregame and game.pregame.source,
            "rating": ratings[game.side],
            "opponent_rating": ratings[1 - game.side],
            "opening": game.play.opening,
            "opponent_opening": game.rival_opening,
        }
        for name, pairs in paired.items():
            record[f"{name}_s"], record[f"opponent_{name}_s"] = pairs[at].tolist()
        for phase, gain in enumerate(season.gains[at, :, 0].tolist(), 1):
            record[f"phase_{phase}_gain"] = gain
        record |= {
            "turn": game.turn,
            "turn_peak": turn and turn.peak,
            "turn_from_s": turn and turn.peak_ms * scale / 1000,
            "turn_until_s": turn and turn.lost_ms * scale / 1000,
            "turn_text": turn and turn.text,
            "lessons": " ".join(lesson.kind for lesson in game.lessons) or None,
        }
        records.append({key: _plain(value) for key, value in record.items()})
    return records


def _plain(value: str | float | bool | None) -> str | float | bool | None:
    if isinstance(value, float):
        return None if math.isnan(value) else round(value, 4)
    return value
