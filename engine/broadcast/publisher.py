"""The one door between a match and its viewers. Nothing later than on air passes through it."""

from typing import TYPE_CHECKING

from ..messages import (
    Activity,
    Facts,
    History,
    Marker,
    MatchCard,
    Message,
    Moment,
    Prediction,
    Result,
    Standing,
    Status,
)
from ..text import fill
from .captions import Captions, News
from .names import sentence_names
from .scene import AiredGames, Caption, Clock, Scene, Spotlight
from .slot import Slot

if TYPE_CHECKING:
    from ..match.match import Match
    from ..players.preview import Preview

_GAP_MS = 20_000  # a longer leap would leave a visible hole in the curve, so history is sent
_ACTIVITY_SECONDS = 1.0
_RUNNING_SECONDS, _STEPPING_SECONDS, _STANDING_SECONDS = 1.0, 0.25, 4.0  # between clock messages
_DRIFT_SECONDS = 0.15  # how far viewers' guess of the clock may be out before it is corrected
_SPOTLIGHT_SECONDS = 20.0


class Publisher:
    """What viewers have been told, and the messages that bring them up to date.

    The feeds read only its fields, so they can know no more than a viewer does.
    """

    def __init__(self, scene: Scene) -> None:
        self.status = Status("waiting", "Starting.")
        self.scene = scene
        self.clock = Clock(0, 0.0)
        self.captions = Captions()
        self.caption = Caption()
        self.games = AiredGames()
        self.spotlight = Spotlight()
        self._clock_at = self._spotlight_until = 0.0
        self._clear()

    def _clear(self) -> None:
        self.card: MatchCard | None = None
        self.prediction: Prediction | None = None
        self.result: Result | None = None
        self.activity: Activity | None = None
        self.standing: Standing | None = None
        self.facts: Facts | None = None
        self.preview: Preview | None = None
        self.story: list[Marker | Moment] = []  # swings and moments, as of the last of either
        self.game_ms = 0
        self._match: Match | None = None
        self._seeks = self._markers = self._moments = 0
        self._activity_at = 0.0
        self.captions.clear()

    def greeting(self) -> list[Message]:
        """All that a viewer who connects now must be told."""
        history = self._match.timeline.history(self.game_ms) if self._match else None
        known = [self.card, history, self.prediction, self.result, self.activity, self.standing]
        known += [self.facts, self.preview]
        blanks = (Caption(), AiredGames(), Spotlight())
        known += [one for one in (self.caption, self.games, self.spotlight) if one not in blanks]
        clock = Clock(self.game_ms, self.clock.rate)
        return [self.status, *filter(None, known), clock, self.scene]

    def open_curve(self, on: bool | None, now: float) -> None:
        opens = not self.spotlight.on if on is None else on
        self._spotlight_until = now + _SPOTLIGHT_SECONDS if opens else 0.0

    def sentence(self, told: News) -> str:
        """Its text, with the names that the caster has chosen."""
        return self._named(told.template) if told.template else told.text

    def side_of(self, told: Marker | Moment) -> int | None:
        if isinstance(told, Marker):
            return told.side
        sides = enumerate(self.card.sides if self.card else ())
        return {p.number: at for at, side in sides for p in side.players}.get(told.player)

    def update(
        self, slot: Slot | None, status: Status, scene: Scene, games: AiredGames, now: float
    ) -> list[Message]:
        """The messages that take viewers from the last update to this one.

        ``slot`` is None if there is no match, or none that may be shown.
        """
        changed: list[Message] = [status] if status != self.status else []
        new_scene = scene != self.scene
        self.status, self.scene = status, scene
        if slot and (match := slot.source.match):
            messages, settled = self._show(slot, match, changed, now)
        else:
            messages, settled = changed + ([History([], [], [], [])] if self._match else []), False
            self._clear()
        if not scene.captions:
            self.captions.clear(own_too=False)
        self.captions.advance(now, self.game_ms, self._worded)
        if self.caption != self.captions.on_air:
            self.caption = self.captions.on_air
            messages.append(self.caption)
        if games != self.games:
            self.games = games
            messages.append(games)
        if self.spotlight.on != (now < self._spotlight_until):
            self.spotlight = Spotlight(not self.spotlight.on)
            messages.append(self.spotlight)
        messages += self._tick(slot.clock.rate if slot else 0.0, now, settled)
        return [*messages, scene] if new_scene else messages

    def _show(
        self, slot: Slot, match: "Match", changed: list[Message], now: float
    ) -> tuple[list[Message], bool]:
        """Also says whether the change is one that all else should follow at once."""
        clock, result, new = slot.clock, slot.result, match is not self._match
        if new:
            self._clear()
        leapt = new or clock.seeks != self._seeks or bool(self.result and result != self.result)
        leapt |= not 0 <= clock.game_ms - self.game_ms <= _GAP_MS
        if leapt:
            self.captions.clear()
        self._match, self._seeks = match, clock.seeks
        moved, redrawn = self._move(match, clock.game_ms, leapt)
        messages = [self.status, *moved] if new else moved + changed
        if result and (redrawn or result != self.result):
            messages.append(result)
        if result and result != self.result:
            self.captions.add(result)
        self.result = result
        preview = slot.source.players.preview if slot.source.players else None
        if preview and preview is not self.preview:
            self.preview = preview
            messages.append(preview)
        settled = redrawn or bool(changed)
        return messages + self._act(match, now, settled), settled

    def _move(self, match: "Match", game_ms: int, leapt: bool) -> tuple[list[Message], bool]:
        """Also says whether the curve is sent anew."""
        timeline, card = match.timeline, match.card(game_ms)
        messages: list[Message] = [card] if card and card != self.card else []
        redrawn = leapt or bool(messages)  # a client may start afresh on any card
        markers, moments = timeline.markers(game_ms), timeline.moments(game_ms)
        news = [] if leapt else [*markers[self._markers :], *moments[self._moments :]]
        for told in news:
            self.captions.add(told)
        if redrawn or news:
            swings = (marker for marker in markers if marker.kind == "swing")
            self.story = sorted([*moments, *swings], key=lambda told: told.game_ms)
        messages += [timeline.history(game_ms)] if redrawn else news
        seq = timeline.count_until(game_ms) - 1
        if seq < 0:
            self.prediction = None
        elif redrawn or not self.prediction or seq != self.prediction.seq:
            self.prediction = timeline.prediction(seq)
            messages.append(self.prediction)
        standing, facts = timeline.standing(game_ms), timeline.facts(game_ms)
        if standing and (redrawn or standing != self.standing):
            messages.append(standing)
        if facts and (redrawn or facts != self.facts):
            messages.append(facts)
        self.card, self.game_ms, self.standing, self.facts = card, game_ms, standing, facts
        self._markers, self._moments = len(markers), len(moments)
        return messages, redrawn

    def _act(self, match: "Match", now: float, at_once: bool) -> list[Message]:
        moved = not self.activity or self.activity.game_ms != self.game_ms
        if not at_once and not (moved and now - self._activity_at >= _ACTIVITY_SECONDS):
            return []
        self.activity, self._activity_at = match.timeline.activity(self.game_ms), now
        return [self.activity]

    def _named(self, template: str) -> str:
        return fill(
            template, sentence_names(self.card.sides if self.card else (), self.scene.names)
        )

    def _worded(self, told: News) -> Caption:
        if isinstance(told, Result):
            return Caption(self.sentence(told), told.winner, "result")
        assert self._match
        text, detail = map(self._named, self._match.timeline.caption(told, self.game_ms))
        if isinstance(told, Marker):
            return Caption(text, told.side, "swing", told.since_ms, told.size, detail)
        return Caption(text, self.side_of(told), "moment")

    def _tick(self, rate: float, now: float, at_once: bool) -> list[Message]:
        if rate:
            pause = _RUNNING_SECONDS
        else:
            pause = _STANDING_SECONDS if self.game_ms == self.clock.game_ms else _STEPPING_SECONDS
        steady = rate == self.clock.rate and self.game_ms >= self.clock.game_ms
        guessed_ms = self.clock.game_ms + rate * (now - self._clock_at) * 1000  # by viewers
        steady &= not rate or abs(self.game_ms - guessed_ms) < _DRIFT_SECONDS * 1000 * rate
        if steady and not at_once and now - self._clock_at < pause:
            return []
        self.clock, self._clock_at = Clock(self.game_ms, rate), now
        return [self.clock]
