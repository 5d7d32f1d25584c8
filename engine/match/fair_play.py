"""The one rule that keeps a player from watching their own running match.

A recording holds both sides' commands, so anything that we show of it would help whoever is still
playing. It is withheld when all of these hold:

- a player's own game wrote it, and a human opposes that player;
- it has no result or post-game block, and that player has not resigned;
- it may still be running: it has been seen to grow, or it is under 12 hours old.

Neither silence nor ``Match.finish`` changes that. The user can state that they are spectating, and
the caller then does not ask. This stops accidents, not a determined cheat.
"""

from typing import Protocol

from ...adapters.events import Decoder, MatchInfo
from ..features.outcome import Referee

RUNNING_S = 12 * 3600


class Followed(Protocol):
    """A ``Match``, or a ``Transcript`` of one that is only decoded."""

    @property
    def decoder(self) -> Decoder | None: ...

    @property
    def referee(self) -> Referee | None: ...


def withheld(match: Followed, *, grew: bool, changed_at: float | None, now: float) -> bool:
    """Whether nothing of the match may be shown.

    ``grew`` says that its file has been seen to grow, and ``changed_at`` is the date of that file
    or zip member, if there is one. Both times are Unix times.
    """
    info = match.decoder.info if match.decoder else None
    if not (info and recorder_is_playing(match)):
        return False
    return may_be_running(info, grew=grew, changed_at=changed_at, now=now)


def recorder_is_playing(match: Followed) -> bool:
    """Whether, as far as the bytes go, whoever recorded them is still playing against a human."""
    decoder, referee = match.decoder, match.referee
    if not (decoder and decoder.info and decoder.first_person and referee) or referee.result:
        return False
    humans = [player for player in decoder.info.players if player.human]
    # Where the bytes do not say who recorded them, it can be any of the humans.
    recorders = [player for player in humans if player.number == decoder.recorder] or humans
    return any(
        own.number not in referee.resigned and (own.side is None or own.side != other.side)
        for own in recorders
        for other in humans
        if other is not own
    )


def may_be_running(info: MatchInfo, *, grew: bool, changed_at: float | None, now: float) -> bool:
    """The header dates a match better than its file does. One with no date at all counts as new."""
    started_at = info.played_at or changed_at
    return grew or started_at is None or now - started_at < RUNNING_S
