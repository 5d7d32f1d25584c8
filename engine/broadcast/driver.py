"""Who moves the on-air clock: the picture, or the caster's hand.

While a picture is being read it drives, until the caster gives a clock command, and again once they
hand back. The danger is the change of game. The picture may still show the last game's clock at
35:00 when the next one is cued, and following it would skip most of that game. So a match that
comes after another waits until the picture shows a time that can be its own. In turn, the
picture may show the next game before a finished live match has given way, and must not rewind that.
"""

from typing import Literal

from ...errors import InitiativeError
from .clock import PictureTime
from .lifecycle import Event, Phase
from .slot import Slot

_START_MS = 120_000  # a picture that shows less than this can be of any game
_RESTART_MS = 20_000
_NEAR_HEAD_MS = 30_000


class Driver:
    def __init__(self, *, by_hand: bool) -> None:
        self.on = False  # a picture is being read
        self.picture: PictureTime | None = None  # None while no clock is in view
        self.started_again = False  # its clock went back to 0:00 during this match
        self._by_hand = by_hand
        self._hand_at_launch = by_hand
        self._slot: Slot | None = None  # the match that was last steered
        self._last_ms = 0.0  # what the picture last showed
        self._doubt = False  # the picture may still be of the match before

    @property
    def drives(self) -> bool:
        return self.on and not self._by_hand

    @property
    def name(self) -> Literal["none", "picture", "hand"]:
        """For the desk, which offers to hand back while the caster has the clock."""
        if not self.on:
            return "none"
        return "picture" if self.drives and not self._doubt else "hand"

    def see(self, picture: PictureTime | None, *, on: bool) -> None:
        if on and not self.on:
            self._by_hand, self._doubt, self._last_ms = self._hand_at_launch, False, 0.0
        if picture:
            if picture.shown_ms < _RESTART_MS and self._last_ms > 2 * _RESTART_MS:
                self.started_again = True
            self._last_ms = picture.shown_ms
        self.on, self.picture = on, picture if on else None

    def take_over(self) -> None:
        self._by_hand, self.started_again = True, False

    def hand_back(self, slot: Slot | None) -> None:
        """The caster vouches that the picture is of this match."""
        if not self.on:
            raise InitiativeError("no picture is being read; choose one on the desk")
        if slot and not slot.held and not slot.source.blank:
            slot.apply(Event.FOLLOW)
        self._by_hand = self._doubt = self.started_again = False

    def picture_of(self, slot: Slot, *, live: bool, has_next: bool) -> PictureTime | None:
        """The picture, unless it is likelier to be of the match that follows this finished one."""
        finished = live and slot.source.over and slot.caught_up
        starting = self.picture is not None and self.picture.shown_ms < _RESTART_MS
        return None if finished and (has_next or starting) else self.picture

    def steer(self, slot: Slot, *, live: bool) -> None:
        """Put the match on air under the picture's control, or take it out of it."""
        if slot is not self._slot:
            self._doubt = self._slot is not None and self._last_ms > _START_MS
            self._slot, self.started_again = slot, False
            if self._doubt and self.drives and slot.phase is Phase.FOLLOWING:
                slot.apply(Event.PAUSE)
        if self.picture:
            off_head_ms = abs(self.picture.shown_ms / slot.scale - slot.source.head_ms)
            if self.picture.shown_ms < _START_MS or (live and off_head_ms < _NEAR_HEAD_MS):
                self._doubt = False
        if slot.phase is Phase.FOLLOWING:
            if not self.drives:
                slot.apply(Event.PAUSE)
        elif self.drives and not self._doubt and slot.phase is not Phase.ENDED:
            running = slot.phase in (Phase.PLAYING, Phase.AT_HEAD)
            if self.picture or running:  # with no clock in view, a running match must hold
                slot.apply(Event.FOLLOW)
