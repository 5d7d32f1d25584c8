"""Which game of a pack each stretch of a video shows, and the map that follows from that.

A clock that goes back may be a replay or the next game, and a video may hold games that the pack
lacks. So every way to share the stretches out among the games, in their order, is given a cost
for what is odd about it, and the cheapest is taken. The best evidence is a clock that stops where
a recording does.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from .clock_map import ClockMap, Game, Row
from .stretches import STEP_MS, Point, Stretch, lines

_EARLY, _OVERRUN = 10, 30  # seconds by which a cast may stop before or after its recording
_OPENING = 20  # a clock that goes back to less than these seconds has started again
_FAR = 300  # seconds before a game is joined, or past its recording, that count as wholly odd
_LONG = 1500  # the more of these seconds have been shown, the odder it is to start again
_SLOWEST_SECOND_MS = 3000

# The costs.
_ENDS_WITH_RECORDING = -3.0
_NEXT_GAME = 0.25
_SKIPPED_GAME = 0.75
_REWIND = _LATE_START = _LEFT_UNFINISHED = _PAST_THE_RECORDING = 1.0
_STRANGE_GAME = 1.5
_RESTART = 1.3


class _Turn(NamedTuple):
    """A game of the pack, or a strange one that is shown before it."""

    game: int  # counted from 0
    strange: bool = False
    finished: bool = False


class _Way(NamedTuple):
    cost: float
    turn: _Turn
    before: "_Way | None"


def clock_map(stretches: Sequence[Stretch], games: Sequence[Game]) -> ClockMap:
    rows = [Row(0)]
    for stretch, turn in zip(stretches, _turns(stretches, games), strict=True):
        if turn.strange or stretch.first > last_shown(games[turn.game]):
            continue
        if rows[-1].video_ms == stretch.start_ms:
            rows.pop()
        rows += _rows(stretch, games[turn.game], turn.game + 1)
        rows.append(Row(stretch.until_ms + 1))
    return ClockMap(rows)


def last_shown(game: Game) -> int:
    """The highest second that a cast of the game is expected to show."""
    return _last_second(game) + _OVERRUN


def _last_second(game: Game) -> int:
    return int(game.end_ms * game.scale / 1000)


def _rows(stretch: Stretch, game: Game, number: int) -> Iterator[Row]:
    """The last second is shown a little before the end, so the end comes once it has lasted."""

    def row(point: Point) -> Row:
        return Row(point.video_ms, max(int(point.shown_ms / game.scale), game.start_ms), number)

    points = lines(stretch, _last_second(game))
    yield row(points[0])
    for point, following in pairwise(points):
        is_last = point.shown_ms == following.shown_ms == _last_second(game) * 1000
        end_at = point.video_ms + _wait_for_end(stretch, point, game) if is_last else math.inf
        if point.video_ms < end_at < following.video_ms:
            yield Row(int(end_at), game.end_ms, number)
        if end_at <= following.video_ms:
            yield Row(following.video_ms, game.end_ms, number)
        else:
            yield row(following)


def _wait_for_end(stretch: Stretch, last: Point, game: Game) -> int:
    """The video's milliseconds from the start of the game's last second to its end."""
    second_ms = 1000 / (game.rate * game.scale)
    starts = [second.first_ms for second in stretch.seconds if second.first_ms < last.video_ms]
    if starts and (before_ms := last.video_ms - starts[-1]) > second_ms + STEP_MS:
        second_ms = min(before_ms + STEP_MS, _SLOWEST_SECOND_MS)  # in slow motion
    return math.ceil((game.end_ms * game.scale - last.shown_ms) / 1000 * second_ms)


def _turns(stretches: Sequence[Stretch], games: Sequence[Game]) -> list[_Turn]:
    choices = sorted(
        [_Turn(index) for index in range(len(games))]
        + [_Turn(index, strange=True) for index in range(len(games) + 1)],
        key=_place,
    )
    ways = [_Way(0.0, _Turn(-1, finished=True), None)]
    last = 0
    for stretch in stretches:
        best: dict[_Turn, _Way] = {}
        highest = stretch.highest
        for way in ways:
            staying = _Way(way.cost + _going_back(last, stretch.first), way.turn, way)
            options = [staying] if way.before else []
            for turn in choices:
                if _place(turn) > _place(way.turn) or (turn.strange and turn == way.turn):
                    cost = _moving_on(way.turn, turn, stretch.first, games)
                    options.append(_Way(way.cost + cost, turn, way))
            for option in options:
                option = _reaching(option, highest, games)
                if option.turn not in best or option.cost < best[option.turn].cost:
                    best[option.turn] = option
        ways, last = list(best.values()), stretch.last
    way, turns = min(ways, key=lambda way: way.cost), []
    while way.before:
        turns.append(way.turn)
        way = way.before
    return turns[::-1]


def _place(turn: _Turn) -> float:
    return turn.game - 0.5 * turn.strange


def _going_back(last: int, first: int) -> float:
    if first < _OPENING < last - first:
        return _RESTART + min(last / _LONG, 1)
    return _REWIND if first < last - 2 else 0.0


def _moving_on(turn: _Turn, to: _Turn, first: int, games: Sequence[Game]) -> float:
    skipped = to.game - turn.game - (not turn.strange)
    cost = _NEXT_GAME + _SKIPPED_GAME * skipped
    if not (turn.finished or turn.strange):
        cost += _LEFT_UNFINISHED
    start = 0 if to.strange else games[to.game].start_ms * games[to.game].scale / 1000
    cost += _LATE_START * min(abs(first - start) / _FAR, 1)
    return cost + _STRANGE_GAME * to.strange


def _reaching(way: _Way, highest: int, games: Sequence[Game]) -> _Way:
    """The way, once its newest stretch has shown that second."""
    if way.turn.strange:
        return way
    game = games[way.turn.game]
    if highest < _last_second(game) - _EARLY:
        return way
    if (beyond := highest - last_shown(game)) > 0:
        cost = _PAST_THE_RECORDING * (1 + min(beyond / _FAR, 2))
    else:
        cost = 0.0 if way.turn.finished else _ENDS_WITH_RECORDING
    return _Way(way.cost + cost, way.turn._replace(finished=True), way.before)
