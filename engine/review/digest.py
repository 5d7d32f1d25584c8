"""The few kilobytes of a match that a review needs, whoever it is about.

All of it comes from the position, which is the chance from the match alone. So a digest does not
depend on the player book, and can be cached.
"""

from typing import Literal

import msgspec
import numpy as np

from ...adapters.sources import Recording
from ...errors import DamagedRecording, UnreadableBuild, UnsupportedMatch
from ...models.model import GROUPS, Floats, Model
from ..match.habits import Habit
from ..match.lessons import Pupil
from ..match.match import Match
from ..players.entry import Entry, date_of, entry_of
from ..recordings.one import score
from ..recordings.views import View

STEP_S = 30  # between the samples of a course, on the players' clock
LEAD = 0.75  # a chance that counts as a lead, if it is held for a whole step
IDLE_UNTIL_S = 900  # later, a player with enough workers lets a base stand idle on purpose
_LOST = 0.4  # a lead is gone once the chance has fallen to this
_MOST_STEPS = 360


class Play(msgspec.Struct, array_like=True):
    """What one player did. Times are seconds on the players' clock."""

    milestones: dict[str, float]
    opening: str | None
    idle: float | None
    army: list[str]  # the two units that were made most
    habits: list[Habit]
    exemplary: bool  # as in ``Pupil``


class Turn(msgspec.Struct, array_like=True):
    """The loser's best lead, and how it went."""

    peak: float
    peak_ms: int
    lost_ms: int
    text: str


class Digest(msgspec.Struct, array_like=True):
    entry: Entry
    recorder: int | None
    date: int
    dated_by: Literal["header", "name", "file"]
    end_ms: int
    resigned: list[int]
    plays: dict[int, Play]  # by player number
    samples: bytes  # of ``course``
    led: tuple[bool, bool]  # whether each side ever had a lead
    turn: Turn | None

    @property
    def course(self) -> Floats:
        """Side 0's lead and its causes, from 0:00 at every step. The last row is the match's end.

        A restored game has none.
        """
        return np.frombuffer(self.samples, np.float32).reshape(-1, 1 + len(GROUPS)).astype(float)

    @property
    def view(self) -> View:
        entry = self.entry
        return View.until(entry.info, self.end_ms, entry.winner, len(entry.ratings))

    def pupil(self, number: int) -> Pupil:
        play = self.plays[number]
        return Pupil(self.entry.info, self.entry.ratings.get(number), play.habits, play.exemplary)


class Reading(msgspec.Struct, array_like=True):
    """A recording's digest, or why it will never have one."""

    digest: Digest | None
    problem: str = ""


def read(model: Model | None, spectating: bool, recording: Recording) -> Reading:
    try:
        match = score(recording, model, spectating)
    except (DamagedRecording, UnreadableBuild, UnsupportedMatch) as error:
        return Reading(None, str(error))
    return Reading(_digest(match, recording))


def _digest(match: Match, recording: Recording) -> Digest:
    entry, timeline, end_ms = entry_of(match), match.timeline, match.clock_ms
    info, scale = entry.info, entry.info.clock_scale
    plays = {player.number: _play(match, player.number) for player in entry.players}
    step_ms, course = STEP_S * 1000 / scale, np.empty((0, 1 + len(GROUPS)))
    peaks: list[int | None] = [None, None]
    if len(timeline):
        times, lead, why = timeline.game_ms, timeline.position - 0.5, timeline.why
        grid = np.append(np.arange(0, min(end_ms, _MOST_STEPS * step_ms), step_ms), end_ms)
        picks = np.searchsorted(times, grid, "right") - 1
        course = np.column_stack([lead[picks], *(why[group][picks] for group in GROUPS)])
        course[picks < 0] = course[0] = 0
        peaks = [_peak(times, sign * lead, step_ms) for sign in (1, -1)]
    resigned = match.referee.resigned if match.referee else []
    winner, quitters = entry.winner, {p.side for p in entry.players if p.number in resigned}
    if winner is None and len(quitters) == 1:  # those who resigned count it as a loss
        winner = int(quitters == {0})
    peak = None if winner is None else peaks[1 - winner]
    return Digest(
        msgspec.structs.replace(entry, info=msgspec.structs.replace(info, gauges=())),
        match.transcript.recorder,
        *date_of(info, recording),
        end_ms,
        resigned,
        plays,
        b"" if info.start_ms else course.astype(np.float32).tobytes(),
        (peaks[0] is not None, peaks[1] is not None),
        None if peak is None or winner is None else _turn(match, winner, peak),
    )


def _play(match: Match, number: int) -> Play:
    timeline, pupil = match.timeline, match.pupil(number)
    scale = pupil.info.clock_scale
    idle_ms = round(IDLE_UNTIL_S * 1000 / scale)
    return Play(
        {name: ms * scale / 1000 for name, ms in timeline.milestones(number).items()},
        timeline.opening(number),
        timeline.idle_seconds(number, idle_ms) if match.clock_ms >= idle_ms else None,
        list(timeline.unit_mix(number))[:2],
        pupil.habits,
        pupil.exemplary,
    )


def _peak(times: np.ndarray, lead: Floats, held_ms: float) -> int | None:
    """The prediction with the largest lead, among the spells above LEAD that lasted."""
    edges = np.flatnonzero(np.diff(lead >= LEAD - 0.5, prepend=False, append=False))
    firsts, ends = edges[::2], edges[1::2]
    lasted = times[np.minimum(ends, len(times) - 1)] - times[firsts] >= held_ms
    spells = zip(firsts[lasted].tolist(), ends[lasted].tolist(), strict=True)
    tops = (first + int(lead[first:end].argmax()) for first, end in spells)
    return max(tops, key=lead.__getitem__, default=None)


def _turn(match: Match, winner: int, peak: int) -> Turn:
    timeline = match.timeline
    times, chance = timeline.game_ms[peak:], timeline.position[peak:]
    chance = chance if winner else 1 - chance
    fallen = np.flatnonzero(chance <= _LOST)
    peak_ms, lost_ms = int(times[0]), int(times[fallen[0]]) if len(fallen) else match.clock_ms
    if chance[-1] >= LEAD and not len(fallen):  # nothing in the position explains this result
        result = match.result
        ending = result.text if result and result.winner is not None else ""
        text = f"{ending or 'The match ended'} while still ahead"
    else:
        text = timeline.sentence(peak_ms, lost_ms, winner)
    return Turn(float(chance[0]), peak_ms, lost_ms, text)
