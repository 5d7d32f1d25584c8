"""Which caption is on air, and which wait their turn.

What the caster says goes up at once, and the result waits for nothing else. The match's other news
waits until the caption before it has been read, and the weightiest goes first. Two short ones share
a caption.
"""

import re
import textwrap
from collections.abc import Callable

from msgspec.structs import replace

from ..messages import Marker, Moment, Result
from .scene import MAX_CAPTION, Caption

News = Marker | Moment | Result

_SECONDS = {"said": 8.0, "moment": 8.0, "swing": 10.0, "result": 10.0}  # with nothing waiting
_GLANCE_SECONDS, _LETTERS_A_SECOND = 2.0, 20.0  # for how long a caption is being read
_ESSENTIAL = 0.9  # the weight from which news is told however late
_STALE_MS = 90_000  # other news is out of date by then, which happens only in fast play
_CLAUSE_END = re.compile(r"(?<=\))|(?=; |, and | \()")


class Captions:
    def __init__(self) -> None:
        self.on_air = Caption()
        self._waiting: list[Marker | Moment] = []
        self._telling: list[Marker | Moment] = []  # the news that is on air
        self._result: Result | None = None  # until it goes up
        self._said: Caption | None = None
        self._since = 0.0

    def say(self, caption: Caption) -> None:
        self._said = caption

    def add(self, news: News) -> None:
        if isinstance(news, Result):
            self._result = news if news.text else None
        elif news.kind == "swing" or (isinstance(news, Moment) and news.major):
            self._waiting.append(news)

    def clear(self, *, own_too: bool = True) -> None:
        self._waiting, self._result = [], None
        if own_too or self.on_air.kind != "said":
            self.on_air = Caption()

    def all_read(self, now: float) -> bool:
        return not (self._waiting or self._result) and self._is_read(now)

    def advance(self, now: float, game_ms: int, worded: Callable[[News], Caption]) -> None:
        """``worded`` is called as news goes up, so that its figures are those on screen."""
        is_read = self._is_read(now)
        if self._said:
            self.on_air, self._said, self._since = self._said, None, now
        elif self._result and (is_read or self.on_air.kind != "said"):
            if not is_read:  # it is cut short, and gets another turn
                self._waiting += self._telling
            self._put_in_turn(game_ms)
            self.on_air, self._since = self._with_result(worded(self._result), worded), now
            self._result, self._telling = None, []
        elif self._waiting and is_read:
            self._put_in_turn(game_ms)
            if self._waiting:
                self.on_air, self._since = self._take(worded), now
        elif self.on_air.text and now - self._since >= _SECONDS[self.on_air.kind]:
            self.on_air = Caption()

    def _is_read(self, now: float) -> bool:
        reading = _GLANCE_SECONDS + len(self.on_air.text) / _LETTERS_A_SECOND
        return not self.on_air.text or now - self._since >= min(reading, _SECONDS[self.on_air.kind])

    def _put_in_turn(self, game_ms: int) -> None:
        fresh = [
            news
            for news in self._waiting
            if news.weight >= _ESSENTIAL or game_ms - news.game_ms < _STALE_MS
        ]
        self._waiting = sorted(fresh, key=lambda news: -news.weight)

    def _with_result(self, result: Caption, worded: Callable[[News], Caption]) -> Caption:
        """The weightiest news, such as the deciding fight, leads up to it if there is room."""
        if self._waiting:
            text = _joined(worded(self._waiting[0]).text, result.text)
            if len(text) <= MAX_CAPTION:
                del self._waiting[0]
                return replace(result, text=text)
        return _fitted(result)

    def _take(self, worded: Callable[[News], Caption]) -> Caption:
        self._telling = [self._waiting.pop(0)]
        first = _fitted(worded(self._telling[0]))
        if not self._waiting:
            return first
        second = worded(self._waiting[0])
        text = _joined(first.text, second.text)
        if len(text) > MAX_CAPTION or second.kind == "swing":
            return first
        self._telling.append(self._waiting.pop(0))
        if first.kind == "swing":
            return replace(first, text=text, detail=_joined(first.detail, second.text))
        return replace(first, text=text, side=first.side if first.side == second.side else None)


def _joined(first: str, second: str) -> str:
    return f"{first.removesuffix('.')}. {second}" if first else ""


def _fitted(caption: Caption) -> Caption:
    """Long names can make a sentence too long. It then loses its last clauses or figures."""
    text = caption.text
    if len(text) <= MAX_CAPTION:
        return caption
    starts = (text[: found.start()] for found in _CLAUSE_END.finditer(text))
    fitting = [
        start
        for start in starts
        if MAX_CAPTION // 2 <= len(start) <= MAX_CAPTION and start.count("(") == start.count(")")
    ]
    short = fitting[-1] if fitting else textwrap.shorten(text, MAX_CAPTION, placeholder="…")
    detail_at = len(text) - len(caption.detail)
    return replace(caption, text=short, detail=short[detail_at:] if caption.detail else "")
