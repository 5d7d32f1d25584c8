"""One match's turn on air: its phase, its clock, and the state in which they leave it."""

from ...adapters.tail import path_text
from ...errors import InitiativeError, UnsupportedMatch
from ..messages import Result, Status
from . import commands as c
from . import gate
from .clock import MAX_SPEED, OnAirClock, PictureTime, parse_clock
from .lifecycle import TRANSITIONS, Event, Phase
from .source import Source

RESULT_SECONDS = 3.0  # how long a result stays before the next match takes over by itself

_CAST_SPEED = 4.0  # above this nobody is following a picture
_CAST_MS = 300_000  # a match has been cast once this much of it, or half, has been played
_STEP_MS = 10_000  # a longer step of the clock is a leap
_OVERRUN_MS = 30_000  # the game's clock can run on for a little after its recording ends
_REASONS = {
    Phase.HELD: "This match began before Initiative was watching. Go to live, or type a time.",
    Phase.CUED: "Ready at the start. Press Play when the picture starts.",
    Phase.REOPENED: "Reopened where it stopped. Press Play, type a time, or go to the next match.",
    Phase.FOLLOWING: "The picture is paused.",
}
_NO_PICTURE = "There is no clock of this match in the picture, so the overlay holds."
_STALLED = "The recording has stopped growing. The game may be paused."
_BY_HAND = "The caster ended this match."


def too_fast_to_cast(speed: float) -> bool:
    return speed == MAX_SPEED or speed > _CAST_SPEED


class Slot:
    """It starts QUEUED. Call ``advance`` before reading anything from it."""

    def __init__(self, source: Source, speed: float = 1.0) -> None:
        self.source = source
        self.clock = OnAirClock(speed)
        self.phase = Phase.QUEUED
        self.launch_speed = speed  # the command line's, until the caster chooses another
        self._may_leap = False  # at the head, it may go straight to a result
        self._ended_at: float | None = None  # when the clock reached the end
        self._in_picture = False
        self._played_ms = 0  # at a speed that can be watched

    def apply(self, event: Event) -> None:
        if not (phase := TRANSITIONS[self.phase].get(event)):
            if self.phase is Phase.ENDED:
                raise InitiativeError("this match was ended by hand; undo that first")
            raise InitiativeError(f"there is nothing to {event.name.lower()}")
        stops = self.phase is Phase.PLAYING and phase is not Phase.PLAYING
        if stops or phase in (Phase.AT_HEAD, Phase.FOLLOWING, Phase.ENDED):
            self._stop_racing()
        self.phase = phase

    def reopen(self, game_ms: int, *, ended: bool = False) -> None:
        """Take up where an earlier run stopped."""
        self.apply(Event.REOPEN)
        self.clock.seek(game_ms)
        if ended:
            self.apply(Event.END)

    def go_to_head(self, *, may_leap: bool) -> None:
        self.apply(Event.HEAD)
        self.clock.seek(self.clock.game_ms)
        self._may_leap = may_leap

    def target(self, command: c.BroadcastCommand, picture: PictureTime | None) -> int | None:
        """The time to which a command would move the clock at a stroke, if it does."""
        match command:
            case c.Nudge():
                to_ms = self.clock.game_ms + round(command.seconds * 1000 / self.scale)
            case c.Seek(to=str(typed)):
                to_ms = round(parse_clock(typed) / self.scale)
            case c.Seek(to=int(to_ms)):
                pass
            case c.Head():
                to_ms = self.source.head_ms
            case c.Follow() if picture:
                to_ms = round(picture.shown_ms / self.scale)
            case _:
                return None
        return min(to_ms, self.source.head_ms)

    def obey(self, command: c.ClockCommand) -> None:
        """The command must have passed the gate."""
        match command:
            case c.Play():
                self.apply(Event.PLAY)
            case c.Pause():
                self.apply(Event.PAUSE)
            case c.Toggle():
                self.apply(Event.PLAY if self.paused else Event.PAUSE)
            case c.Nudge() | c.Seek():
                to_ms = self.target(command, None) or 0
                self._leave_driver(Event.SEEK if isinstance(command, c.Seek) else Event.NUDGE)
                if to_ms < self.clock.game_ms:
                    self._stop_racing()
                self.clock.seek(to_ms)
            case c.Speed():
                self.clock.speed, self.launch_speed = command.times, 1.0
                if self.phase in (Phase.AT_HEAD, Phase.FOLLOWING):
                    self._leave_driver(Event.NUDGE)
            case c.Head():
                self.go_to_head(may_leap=command.confirm)
            case c.End():
                if self.result and self.phase is not Phase.ENDED:
                    raise InitiativeError("this match has already ended")
                self.apply(Event.END)

    def advance(self, now: float, picture: PictureTime | None = None) -> None:
        source, clock = self.source, self.clock
        if source.match and (info := source.match.info):
            span, before_ms = (info.start_ms, source.head_ms), clock.game_ms
            if self.phase is Phase.AT_HEAD and not self._may_leap:
                self._play_into_ending()
            if self.phase is Phase.PLAYING:
                clock.run(now, *span, info.clock_rate)
            elif self.phase is Phase.AT_HEAD:
                clock.stand_at_end(now, source.head_ms)
            elif self.phase is Phase.FOLLOWING:
                self._follow(now, info.start_ms, picture)
            else:
                clock.stand(now, *span)
            if not too_fast_to_cast(clock.speed) and 0 < clock.game_ms - before_ms <= _STEP_MS:
                self._played_ms += clock.game_ms - before_ms
        reached = source.over and (source.blank or (self.caught_up and not self.held))
        if not reached and self.phase is not Phase.ENDED:
            self._ended_at = None
        elif self._ended_at is None:
            self._ended_at = now

    @property
    def scale(self) -> float:
        match = self.source.match
        return match.info.clock_scale if match and match.info else 1.0

    @property
    def held(self) -> bool:
        return self.phase is Phase.HELD

    @property
    def paused(self) -> bool:
        if self.phase is Phase.FOLLOWING:
            return not self.clock.rate and not self.caught_up
        return self.phase not in (Phase.PLAYING, Phase.AT_HEAD)

    @property
    def was_cast(self) -> bool:
        """Whether the clock has played through the match, and not only been taken to its end."""
        return self._played_ms >= min(_CAST_MS, self.source.played_ms // 2)

    @property
    def caught_up(self) -> bool:
        return self.clock.game_ms >= self.source.head_ms

    @property
    def ended(self) -> bool:
        """Whether the end is on air, be it a result, an error or the caster's word."""
        return self._ended_at is not None

    def ended_for(self, seconds: float, now: float) -> bool:
        return self._ended_at is not None and now - self._ended_at >= seconds

    @property
    def end_ms(self) -> int | None:
        """When the match ends, once that is known. It is not for viewers."""
        if self.phase is Phase.ENDED:
            return self.clock.game_ms
        return self.source.head_ms if self.source.over else None

    @property
    def result(self) -> Result | None:
        """The result, once it is on air."""
        if self.phase is Phase.ENDED:
            return Result(None, self.clock.game_ms, text=_BY_HAND)
        source = self.source
        return source.match.result if self.ended and source.match and not source.blank else None

    def status(self) -> Status:
        """The state for viewers, if fair play allows any."""
        if self.result:
            return Status("finished")
        if self.ended:
            unsupported = isinstance(self.source.error, UnsupportedMatch)
            return Status(
                "unsupported" if unsupported else "failed", path_text(str(self.source.error))
            )
        if self.held:
            return Status("waiting", _REASONS[self.phase])
        if self.paused:
            blind = self.phase is Phase.FOLLOWING and not self._in_picture
            return Status("paused", _NO_PICTURE if blind else _REASONS.get(self.phase, ""))
        if self.caught_up and self.source.stalled:
            return Status("stalled", _STALLED)
        return Status("playing")

    def _stop_racing(self) -> None:
        """A confirmed speed holds for one run, or a later Play would air the result unasked."""
        if gate.races(self.clock.speed):
            self.clock.speed = self.launch_speed

    def _play_into_ending(self) -> None:
        """A file may gain all the rest of its match at once."""
        ending_ms = gate.short_of_ending(self.source, self.source.head_ms)
        if self.source.over and self.clock.game_ms < ending_ms:
            self.apply(Event.SEEK)
            self.clock.seek(ending_ms)

    def _leave_driver(self, event: Event) -> None:
        """A clock that stood still with the picture goes on standing."""
        self.apply(Event.PAUSE if self.phase is Phase.FOLLOWING and self.paused else event)

    def _follow(self, now: float, first_ms: int, picture: PictureTime | None) -> None:
        last_ms, scale = self.source.head_ms, self.scale
        if picture and self.source.over:
            beyond_ms = picture.shown_ms - last_ms * scale
            in_last_second = picture.shown_ms // 1000 == last_ms * scale // 1000
            if beyond_ms > _OVERRUN_MS:
                picture = None  # the clock of some other match
            elif beyond_ms < 0 and (picture.rate or not in_last_second):
                last_ms -= 1  # a guess may not air the result; only a reading may
            else:
                first_ms = last_ms  # the picture shows whole seconds, and has stopped in the last
        self._in_picture = picture is not None
        if picture:
            self.clock.follow(now, min(first_ms, last_ms), last_ms, picture, scale)
        else:
            self.clock.stand(now, first_ms, last_ms)
