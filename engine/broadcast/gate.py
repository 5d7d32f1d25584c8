"""The one gate for results.

A match's ending is its last 15 game seconds and its result. It goes on air only when the clock has
played into it at 8x or less, when the picture has, or after ``confirm``. Every command passes
``check``, whichever interface it came from.
"""

from ...errors import InitiativeError
from . import commands as c
from .clock import MAX_SPEED
from .source import Source

ENDING_MS = 15_000
FASTEST_PLAY = 8.0


class Unconfirmed(InitiativeError):
    """The command may put a result on air, and may be a slip of the hand."""


def races(speed: float) -> bool:
    return speed == MAX_SPEED or speed > FASTEST_PLAY


def short_of_ending(source: Source, game_ms: int) -> int:
    """That time, or the start of the match's ending if that is earlier."""
    return min(game_ms, max(source.head_ms - ENDING_MS, 0)) if source.over else game_ms


def check(command: c.Command, leap: tuple[Source, int] | None) -> None:
    """``leap`` is the match that the command would put on air at a time not played into."""
    if command.confirm:
        return
    if isinstance(command, c.Speed) and races(command.times):
        raise Unconfirmed(f"above {FASTEST_PLAY:.0f}× the clock may run straight to the result")
    if leap and not leap[0].blank:
        source, game_ms = leap
        if short_of_ending(source, game_ms) < game_ms:
            raise Unconfirmed("that would put the end of the match on air")
