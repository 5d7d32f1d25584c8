"""Looks up the current ratings of a match's players. The request holds only their ids."""

import re
import threading
import time

from ...errors import InitiativeError
from ..events import MatchInfo
from ..web import ServiceError
from .service import Service
from .settings import ladder_id

RATING_KEPT_S, FAILURE_KEPT_S = 600.0, 20.0

Answer = dict[tuple[int, int], int] | str  # ratings by profile id and ladder, or what went wrong

_ID = re.compile(r"[0-9]{1,15}")
_lock = threading.Lock()
_recent: dict[tuple[int, ...], tuple[float, Answer]] = {}  # by profile ids, with when it expires


def look_up(info: MatchInfo) -> dict[int, int]:
    """Ratings by player number, on the ladder of the match's mode and size. It blocks.

    An error's message is a sentence for the caster.
    """
    profiles = {p.number: int(p.profile) for p in info.players if _ID.fullmatch(p.profile)}
    answer = _answer(tuple(sorted(profiles.values()))) if profiles else {}
    if isinstance(answer, str):
        raise InitiativeError(f"The ladder {answer}.")
    ladder = ladder_id(info)
    keys = {number: (profile, ladder) for number, profile in profiles.items()}
    return {number: answer[key] for number, key in keys.items() if key in answer}


def _answer(profiles: tuple[int, ...]) -> Answer:
    with _lock:
        for key in [key for key, (until, _) in _recent.items() if until < time.monotonic()]:
            del _recent[key]
        if profiles not in _recent:
            try:
                answer, kept_s = Service().ratings(profiles), RATING_KEPT_S
            except ServiceError as error:
                answer, kept_s = error.args[0], FAILURE_KEPT_S
            _recent[profiles] = time.monotonic() + kept_s, answer
        return _recent[profiles][1]
