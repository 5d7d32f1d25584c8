"""Every prediction of a match, and the view of them and of its story as of any game time."""

import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import overload

import numpy as np
from numpy.typing import NDArray

from ...adapters.events import (
    MAX_GAME_MS,
    Capability,
    Decoder,
    Figure,
    Kind,
    MatchInfo,
    Record,
    Records,
    Step,
)
from ...models.model import CAUSES, Floats
from ...models.pregame import Blend
from ...models.scorer import LEAD, SCORE_WIDTH, SPREAD, WHY
from ..features.fold import RECORD
from ..features.log import Log
from ..messages import (
    MAJOR,
    Activity,
    Facts,
    History,
    Marker,
    Moment,
    PlayerSkill,
    Prediction,
    Standing,
    Why,
)
from ..text import clock, fill
from .changes import Stretch
from .facts import facts_at
from .reasons import explain
from .standing import Sampled, Standings
from .story import Story
from .swings import Swing, SwingFinder

Picks = slice | np.ndarray  # of predictions, by their ``seq``

HISTORY_POINTS = 1500
_FACTS_MS = 10_000  # between facts, where no standing comes sooner
_RECENT_MS, _RECENT_POINTS = 60_000, 60
_read_record = struct.Struct("=iid").unpack_from  # game_ms, window, initiative
_read_score = struct.Struct(f"={SCORE_WIDTH}d").unpack_from
_RECORD_BYTES, _SCORE_BYTES = RECORD.itemsize, 8 * SCORE_WIDTH
_when = attrgetter("game_ms")


class Timeline:
    """A sequence of predictions. Its methods that take ``game_ms`` use nothing later than that.

    The match appends to ``record_room`` and ``scores``, and then raises ``size``. The scores are
    those of the position: the pre-game chance is blended in when they are read. With ``alone``, a
    method leaves it out.
    """

    def __init__(self) -> None:
        self.size = 0
        self.record_room, self.scores = np.empty(0, RECORD), np.empty((0, SCORE_WIDTH))
        self.reserve(0)
        self.info: MatchInfo | None = None
        self.blend: Blend | None = None
        self.end_ms: int | None = None
        self.news: Sequence[int] = (0, 0)  # the log's: one rises when there may be more to tell
        self._features: Records | None = None  # the fold's state, for origins and the escalation
        self._story: Story | None = None
        self._standings: Standings | None = None
        self._facts: Facts | None = None  # the last that were asked for
        self._attack: Marker | None = None
        self._finder, self._swings = SwingFinder(), list[Marker]()

    def begin(self, decoder: Decoder, info: MatchInfo, features: Records, log: Log) -> None:
        self.info, self._features, self._story = info, features, Story(decoder, info, log)
        arrivals = self._story.reached if self._story.words.ages else []
        self._standings, self.news = Standings(info, log, arrivals), log.news

    def reserve(self, count: int) -> None:
        """Make room for ``count`` more predictions."""
        room = self.room = max(2 * len(self.scores), self.size + count, 8192)
        records, scores = np.empty(room, RECORD), np.empty((room, SCORE_WIDTH))
        records.view(np.uint8)[: self.records.nbytes] = self.records.view(np.uint8)
        scores[: self.size] = self.scores[: self.size]
        self.record_room, self.scores = records, scores
        self._record_bytes, self._score_bytes = records.view(np.uint8).data, scores.data
        self._times = records["game_ms"].data  # which is searched three times as fast as an array

    def forget(self) -> None:
        """Drop the predictions so far, for a reader that has copied what it needs of them.

        The standing and the build orders stay whole. Swings and moments are then not to be used.
        """
        self.size = 0

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[Prediction]:
        return map(self.prediction, range(self.size))

    @overload
    def __getitem__(self, seq: int) -> Prediction: ...
    @overload
    def __getitem__(self, seq: slice) -> list[Prediction]: ...
    def __getitem__(self, seq: int | slice) -> Prediction | list[Prediction]:
        picked = range(self.size)[seq]
        return self.prediction(picked) if isinstance(picked, int) else [self[n] for n in picked]

    @property
    def records(self) -> Records:
        """Each prediction's time and Δ', with the side, player, kind and place of its action."""
        return self.record_room[: self.size]

    @property
    def game_ms(self) -> NDArray[np.int64]:
        return self.records["game_ms"].astype(np.int64)

    @property
    def win(self) -> Floats:
        """Side 0's chance in each prediction."""
        return 0.5 + self._on_air(slice(self.size))

    @property
    def position(self) -> Floats:
        """Side 0's chance from the match alone."""
        return 0.5 + self.scores[: self.size, LEAD]

    @property
    def why(self) -> dict[str, Floats]:
        """Each field of ``Why``, as an array."""
        return why_of(self.scores[: self.size], self._on_air(slice(self.size)))

    @property
    def story(self) -> Story | None:
        """All that has been read, once the header has. It knows of no on-air time."""
        if self._story:
            self._story.catch_up(self._lead_before)
        return self._story

    def count_until(self, game_ms: int) -> int:
        return bisect_right(self._times, game_ms, 0, self.size)

    def prediction(self, seq: int, alone: bool = False) -> Prediction:
        """A negative ``seq`` counts from the end."""
        if not 0 <= seq < self.size:
            seq = range(self.size)[seq]
        game_ms, window, initiative = _read_record(self._record_bytes, seq * _RECORD_BYTES)
        lead, control, economy, army, technology, fights, gone, spread = _read_score(
            self._score_bytes, seq * _SCORE_BYTES
        )
        on_air = lead if alone or not self.blend else self.blend.one(lead, game_ms)
        win, position = (0.5 + on_air, 0.5 - on_air), (0.5 + lead, 0.5 - lead)
        why = Why(control, economy, army, technology, fights, gone + (on_air - lead))
        return Prediction(seq, game_ms, window, win, initiative, why, spread, position)

    def thinned(self, every_ms: int, count: int | None = None) -> np.ndarray:
        """The last ``seq`` in each span of ``every_ms``, among the first ``count``."""
        spans = self.records["game_ms"][:count] // every_ms
        return np.flatnonzero(np.diff(spans, append=-1))

    def history(self, game_ms: int = MAX_GAME_MS, alone: bool = False) -> History:
        count = self.count_until(game_ms)
        times = self.records["game_ms"][:count]
        picks = np.arange(count)
        if count > HISTORY_POINTS:
            picks = np.union1d(
                0, self.thinned(int(times[-1] - times[0]) // (HISTORY_POINTS - 3) + 1, count)
            )
        position = (0.5 + self.scores[picks, LEAD]).round(4).tolist()
        win = position if alone else (0.5 + self._on_air(picks)).round(4).tolist()
        initiative = self.records["initiative"][picks].round(4).tolist()
        markers, moments = self.markers(game_ms), self.moments(game_ms)
        return History(times[picks].tolist(), win, initiative, markers, position, moments)

    def markers(self, game_ms: int = MAX_GAME_MS) -> list[Marker]:
        """Milestones, the first escalation and swings, in the order in which they were known."""
        if not (story := self.story) or self._features is None:
            return []
        over = self.end_ms is not None
        while swing := self._finder.next(self.record_room, self.scores, self.size, over):
            self._swings.append(self._marker(swing, story))
        found = [*story.milestones, *self._swings]
        self._attack = self._attack or _first_attack(self._features[0]["attention"])
        if self._attack and self._attack.game_ms <= story.fights.first_ms:
            found.append(self._attack)
        found.sort(key=_when)
        return found[: bisect_right(found, game_ms, key=_when)]

    def moments(self, game_ms: int = MAX_GAME_MS) -> list[Moment]:
        """What has happened, oldest first. A later ``game_ms`` only adds to the end."""
        moments = story.moments if (story := self.story) else []
        return moments[: bisect_right(moments, game_ms, key=_when)]

    def standing(self, game_ms: int = MAX_GAME_MS) -> Standing | None:
        """What each player has. It is dated by the last snapshot or age before ``game_ms``."""
        return self._standings.at(game_ms) if self.story and self._standings else None

    def facts(self, game_ms: int = MAX_GAME_MS) -> Facts | None:
        """What backs each cause. None before the first prediction."""
        if not ((count := self.count_until(game_ms)) and (story := self.story)):
            return None
        latest_ms, standing = self._times[count - 1], self.standing(game_ms)
        date_ms = max(latest_ms - latest_ms % _FACTS_MS, standing.game_ms if standing else 0)
        if not self._facts or self._facts.game_ms != date_ms:
            self._facts = facts_at(story, self.records, date_ms)
        return self._facts

    def caption(self, told: Marker | Moment, game_ms: int) -> tuple[str, str]:
        """The template of a caption that goes up at ``game_ms``, and a swing's sentence alone.

        A swing's figures are those of the standing at that time.
        """
        if isinstance(told, Moment) or told.kind != "swing" or not self.info:
            return told.template or told.text, ""
        _, detail = self._reasons(told.side, told.since_ms, told.peak_ms, game_ms)
        since, points = clock(told.since_ms, self.info.clock_scale), round(100 * told.size)
        return f"{points}-point swing to {{s{told.side}}} since {since}: {detail}", detail

    def standings(self, game_ms: int = MAX_GAME_MS) -> list[Standing]:
        """The standing at each snapshot and each arrival in an age."""
        return self._standings.until(game_ms) if self.story and self._standings else []

    def sampled_standing(self, game_ms: NDArray[np.int64]) -> Sampled:
        """The standing at each of many times. The header must have been read."""
        assert self.story and self._standings
        return self._standings.sampled(game_ms)

    def build_order(self, player: int, game_ms: int = MAX_GAME_MS) -> list[Step]:
        """A player's units, buildings, upgrades and milestones, oldest first."""
        return self._story.build_order(player, game_ms) if self._story else []

    def unit_mix(self, player: int, game_ms: int = MAX_GAME_MS) -> dict[str, int]:
        """How many of each army unit are in a player's build order, the commonest first."""
        return self._story.unit_mix(player, game_ms) if self._story else {}

    def milestones(self, player: int, game_ms: int = MAX_GAME_MS) -> dict[str, int]:
        """When a player reached each age, or whatever else the game's milestones are."""
        reached = story.reached if (story := self.story) else []
        return {name: at for at, number, name in reached if number == player and at <= game_ms}

    def opening(self, player: int, game_ms: int = MAX_GAME_MS) -> str | None:
        """A short name, such as "scouts", once the player's build order has settled it."""
        return story.opening(player, game_ms) if (story := self.story) else None

    def idle_seconds(self, player: int, game_ms: int = MAX_GAME_MS) -> float | None:
        """For how long a player's first base had made nothing by then, if the adapter can tell."""
        return self.figure("idle_seconds", player, game_ms)

    def figure(self, name: Figure, player: int, game_ms: int = MAX_GAME_MS) -> float | None:
        """One of a player's figures in the last snapshot by then, if the adapter can tell."""
        return self._standings and self._standings.figure(name, player, game_ms)

    def sentence(self, since_ms: int, until_ms: int, side: int) -> str:
        """What went the side's way in any span, in the words of a swing's ``text``."""
        if not (self.size and (story := self.story)):
            return ""
        return fill(self._reasons(side, since_ms, until_ms, until_ms)[1], story.names)

    def origins(self, game_ms: int) -> list[list[tuple[float, float]]]:
        """For each side, where its players are based, as far as that is settled by then."""
        origins: list[list[tuple[float, float]]] = [[], []]
        if self.info and self._features is not None:
            sides = self._features[0]["sides"]
            for player in self.info.players:
                if player.side is not None and sides["settled_ms"][player.number] <= game_ms:
                    origins[player.side].append(tuple(sides["origin"][player.number].tolist()))
        return origins

    def activity(self, game_ms: int) -> Activity:
        activity = Activity(game_ms, self.origins(game_ms), [[], []], [])
        if self.info is None:
            return activity
        recent = self.records[self.count_until(game_ms - _RECENT_MS) : self.count_until(game_ms)]
        for side, points in enumerate(activity.points):
            placed = recent[(recent["side"] == side) & ~np.isnan(recent["x"])][-_RECENT_POINTS:]
            points += [(round(x, 1), round(y, 1)) for x, y in placed[["x", "y"]].tolist()]
        activity.skills += _paces(self.info, recent, game_ms)
        return activity

    def _on_air(self, picks: Picks) -> Floats:
        lead = self.scores[picks, LEAD]
        return self.blend(lead, self.record_room["game_ms"][picks]) if self.blend else lead

    def _lead_before(self, game_ms: int) -> float:
        count = bisect_left(self._times, game_ms, 0, self.size)
        return self.scores.item(count - 1, LEAD) if count else 0.0

    def _marker(self, swing: Swing, story: Story) -> Marker:
        if swing.known < self.size:
            game_ms = self._times[swing.known]
            # A snapshot of the same millisecond may be yet to come.
            kind = self.record_room["kind"].item(swing.known)
            figures_ms = game_ms - (kind != Kind.SNAPSHOT)
        else:
            game_ms = figures_ms = self.end_ms or 0
        change = self.scores.item(swing.peak, LEAD) - self.scores.item(swing.since, LEAD)
        side, size = int(change < 0), abs(change)
        since_ms, peak_ms = self._times[swing.since], self._times[swing.peak]
        cause, template = self._reasons(side, since_ms, peak_ms, figures_ms)
        text, weight = fill(template, story.names), round(min(MAJOR + size, 1.0), 3)
        return Marker(
            "swing", game_ms, side, cause, since_ms, size, text, peak_ms, template, weight
        )

    def _reasons(self, side: int, since_ms: int, peak_ms: int, now_ms: int) -> tuple[str, str]:
        """The main cause of what the side gained up to the peak, and a sentence's template."""
        story = self.story
        assert story
        since, peak = (max(self.count_until(time) - 1, 0) for time in (since_ms, peak_ms))
        change = (self.scores[peak] - self.scores[since])[WHY:SPREAD].tolist()
        gains = {cause: -part if side else part for cause, part in zip(CAUSES, change, strict=True)}
        return explain(Stretch(story, self.records, side, gains, since_ms, peak_ms, now_ms))


def why_of(scores: Floats, lead: Floats) -> dict[str, Floats]:
    """The causes of some scores' ``lead`` on air. What it adds to their own goes to the players."""
    parts = {cause: scores[:, WHY + at].copy() for at, cause in enumerate(CAUSES)}
    parts["players"] += lead - scores[:, LEAD]
    return parts


def _first_attack(attention: Record) -> Marker | None:
    if not (escalator := attention["escalator"]):
        return None
    return Marker("escalation", int(attention["escalation_ms"]), int(escalator < 0), "First attack")


def _paces(info: MatchInfo, recent: Records, game_ms: int) -> list[PlayerSkill]:
    """Each player's commands in the last game minute, per real minute."""
    minutes = min(max(game_ms - info.start_ms, 10_000), _RECENT_MS) / 60_000 / info.clock_rate
    # Where selections are recorded, players know APM as a figure that includes them.
    pace = "Commands/min" if Capability.SELECTIONS in info.capabilities else "APM"
    counts = {p.number: np.count_nonzero(recent["player"] == p.number) for p in info.players}
    return [PlayerSkill(number, {pace: float(round(n / minutes))}) for number, n in counts.items()]
