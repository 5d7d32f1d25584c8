"""The one door between a match and its viewers. Nothing later than on air passes through it."""

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..messages import (
    Activity,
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
from .scene import AiredGames, Caption, Clock, Scene, Spotlight
from .series import Scoreboard, sentence_names
from .slot import Slot

if TYPE_CHECKING:
    from ..match.match import Match

_GAP_MS = 20_000  # a longer leap would leave a visible hole in the curve, so history is sent
_ACTIVITY_SECONDS = 1.0
_RUNNING_SECONDS, _STEPPING_SECONDS, _STANDING_SECONDS = 1.0, 0.25, 4.0  # between clock messages
_DRIFT_SECONDS = 0.15  # how far viewers' guess of the clock may be out before it is corrected
_CAPTION_SECONDS, _READING_SECONDS = 8.0, 4.0  # the longest and the shortest time on screen
_SPOTLIGHT_SECONDS = 20.0


class Publisher:
    """What viewers have been told, and the messages that bring them up to date.

    Feeds, the desk and the terminal read its fields, so they can know no more than a viewer does.
    """

    def __init__(self, scene: Scene, scoreboard: Scoreboard) -> None:
        self.status = Status("waiting", "Starting.")
        self.scene = copy.deepcopy(scene)
        self.clock = Clock(0, 0.0)
        self.caption = Caption()
        self.games = AiredGames()
        self.spotlight = Spotlight()
        self._spotlight_until = 0.0
        self._chosen_scene = scene
        self._scoreboard = scoreboard
        self._clock_at = self._caption_at = 0.0
        self._by_hand = False  # the caption on air is the caster's own
        self._clear()

    def _clear(self) -> None:
        self.card: MatchCard | None = None
        self.prediction: Prediction | None = None
        self.result: Result | None = None
        self.activity: Activity | None = None
        self.standing: Standing | None = None
        self.story: list[Marker | Moment] = []  # swings and moments, as of the last of either
        self.game_ms = 0
        self._match: Match | None = None
        self._seeks = self._markers = self._moments = 0
        self._activity_at = 0.0
        self._said: Caption | None = None  # by hand, and not sent yet
        self._waiting: Caption | None = None  # for the one on screen to have been read

    def greeting(self) -> list[Message]:
        """All that a viewer who connects now must be told."""
        history = self._match.timeline.history(self.game_ms) if self._match else None
        known = [self.card, history, self.prediction, self.result, self.activity, self.standing]
        known += [self.caption if self.caption.text else None]
        known += [self.games if self.games.games else None]
        known += [self.spotlight if self.spotlight.on else None]
        clock = Clock(self.game_ms, self.clock.rate)
        return [self.status, *filter(None, known), clock, self.scene]

    def say(self, caption: Caption) -> None:
        self._said = caption

    def open_curve(self, on: bool | None, now: float) -> None:
        opens = not self.spotlight.on if on is None else on
        self._spotlight_until = now + _SPOTLIGHT_SECONDS if opens else 0.0

    def sentence(self, told: Marker | Moment | Result) -> str:
        """Its text, with the names that the caster has chosen."""
        if not told.template or not self.card:
            return told.text
        return fill(told.template, sentence_names(self.card.sides, self._chosen_scene.names))

    def side_of(self, told: Marker | Moment) -> int | None:
        if isinstance(told, Marker):
            return told.side
        sides = enumerate(self.card.sides if self.card else ())
        return {p.number: at for at, side in sides for p in side.players}.get(told.player)

    def update(self, slot: Slot | None, status: Status, now: float) -> list[Message]:
        """The messages that take viewers from the last update to this one.

        ``slot`` is None if there is no match, or none that may be shown.
        """
        changed: list[Message] = [status] if status != self.status else []
        self.status = status
        if slot and (match := slot.source.match):
            messages = self._show(slot, match, changed, now)
        else:
            messages = self._hide(changed, now)
        if self.spotlight.on != (now < self._spotlight_until):
            self.spotlight = Spotlight(not self.spotlight.on)
            messages.append(self.spotlight)
        if self.scene != self._chosen_scene:
            self.scene = copy.deepcopy(self._chosen_scene)
            messages.append(self.scene)
        return messages

    def _hide(self, messages: list[Message], now: float) -> list[Message]:
        if self._match:
            messages.append(History([], [], [], []))
        self._clear()
        messages += self._put_caption(Caption(), now) + self._put_games(AiredGames())
        return messages + self._tick(0.0, now)

    def _show(
        self, slot: Slot, match: "Match", changed: list[Message], now: float
    ) -> list[Message]:
        clock, result, new = slot.clock, slot.result, match is not self._match
        jumped = new or clock.seeks != self._seeks or bool(self.result and result != self.result)
        if new:
            self._clear()
        self._match, self._seeks = match, clock.seeks
        rewound = new or clock.game_ms < self.game_ms
        moved = self._move(match, clock.game_ms, jumped)
        messages = [self.status, *moved] if new else moved + changed
        jumped = any(isinstance(message, History) for message in moved)
        if self.card and (jumped or result != self.result):
            if result:
                messages.append(result)
                self._scoreboard.add_game(self.card, result, match.timeline)
            games = self._scoreboard.games(self.card.id, finished=bool(result))
            messages += self._put_games(AiredGames(games))
        self.result = result
        settled = jumped or bool(changed)
        messages += self._act(match, now, settled)
        messages += self._caption(moved, now, rewound)
        return messages + self._tick(clock.rate, now, settled)

    def _move(self, match: "Match", game_ms: int, jumped: bool) -> list[Message]:
        timeline = match.timeline
        messages: list[Message] = []
        card = match.card(game_ms)
        if card and card != self.card:
            messages.append(card)
            jumped = True  # a client may start afresh on any card
        jumped |= not 0 <= game_ms - self.game_ms <= _GAP_MS
        markers, moments = timeline.markers(game_ms), timeline.moments(game_ms)
        news = [*markers[self._markers :], *moments[self._moments :]]
        if jumped or news:
            swings = (marker for marker in markers if marker.kind == "swing")
            self.story = sorted([*moments, *swings], key=lambda told: told.game_ms)
        messages += [timeline.history(game_ms)] if jumped else news
        seq = timeline.count_until(game_ms) - 1
        if seq < 0:
            self.prediction = None
        elif jumped or not self.prediction or seq != self.prediction.seq:
            self.prediction = timeline.prediction(seq)
            messages.append(self.prediction)
        standing = timeline.standing(game_ms)
        if standing and (jumped or standing != self.standing):
            messages.append(standing)
        self.card, self.game_ms, self.standing = card, game_ms, standing
        self._markers, self._moments = len(markers), len(moments)
        return messages

    def _act(self, match: "Match", now: float, at_once: bool) -> list[Message]:
        moved = not self.activity or self.activity.game_ms != self.game_ms
        if not at_once and not (moved and now - self._activity_at >= _ACTIVITY_SECONDS):
            return []
        self.activity, self._activity_at = match.timeline.activity(self.game_ms), now
        return [self.activity]

    def _caption(self, moved: Sequence[Message], now: float, rewound: bool) -> list[Message]:
        """What the caster says goes up at once. Other news waits until that has been read."""
        if self._said or rewound:
            caption, self._said, self._waiting = self._said or Caption(), None, None
            self._by_hand = True
            return self._put_caption(caption, now)
        for told in moved:
            match told:
                case Moment(major=True):
                    self._waiting = Caption(self.sentence(told), self.side_of(told), "moment")
                case Marker(kind="swing"):
                    text = self.sentence(told)
                    self._waiting = Caption(text, told.side, "swing", told.since_ms, told.size)
        if not self._chosen_scene.captions:
            self._waiting = None
            if not self._by_hand:
                return self._put_caption(Caption(), now)
        shown_for = now - self._caption_at if self.caption.text else _CAPTION_SECONDS
        if self._waiting and shown_for >= _READING_SECONDS:
            caption, self._waiting, self._by_hand = self._waiting, None, False
            return self._put_caption(caption, now)
        return self._put_caption(Caption(), now) if shown_for >= _CAPTION_SECONDS else []

    def _put_caption(self, caption: Caption, now: float) -> list[Message]:
        changed, self.caption, self._caption_at = caption != self.caption, caption, now
        return [caption] if changed else []

    def _put_games(self, games: AiredGames) -> list[Message]:
        changed, self.games = games != self.games, games
        return [games] if changed else []

    def _tick(self, rate: float, now: float, at_once: bool = False) -> list[Message]:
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
