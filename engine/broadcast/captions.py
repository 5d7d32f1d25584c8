"""Which caption is on air, and which wait their turn.

What the caster says goes up at once. The match's own news waits until the caption before it has
been read, and the weightiest goes first. Two short ones share a caption.
"""

from collections.abc import Callable

from msgspec.structs import replace

from ..messages import Marker, Moment, Result
from .scene import MAX_CAPTION, Caption

News = Marker | Moment | Result

_SECONDS = {"said": 8.0, "moment": 8.0, "swing": 10.0, "result": 10.0}  # with nothing waiting
_GLANCE_SECONDS, _LETTERS_A_SECOND = 2.0, 20.0  # for how long a caption is being read
_ESSENTIAL = 0.9  # the weight from which news is told however late
_STALE_MS = 90_000  # other news is out of date by then, which happens only in fast play


class Captions:
    def __init__(self) -> None:
        self.on_air = Caption()
        self._waiting: list[News] = []
        self._said: Caption | None = None
        self._since = 0.0

    def say(self, caption: Caption) -> None:
        self._said = caption

    def add(self, news: News) -> None:
        if isinstance(news, Result):
            if news.text:
                self._waiting.append(news)
        elif news.major if isinstance(news, Moment) else news.kind == "swing":
            self._waiting.append(news)

    def clear(self, *, own_too: bool = True) -> None:
        self._waiting = []
        if own_too or self.on_air.kind != "said":
            self.on_air = Caption()

    def all_read(self, now: float) -> bool:
        return not self._waiting and self._is_read(now)

    def advance(self, now: float, game_ms: int, worded: Callable[[News], Caption]) -> None:
        """``worded`` is called as news goes up, so that its figures are those on screen."""
        if self._said:
            self.on_air, self._said, self._since = self._said, None, now
        elif self._waiting and self._is_read(now):
            fresh = [n for n in self._waiting if _essential(n) or game_ms - n.game_ms < _STALE_MS]
            self._waiting = sorted(fresh, key=_turn)
            if self._waiting:
                self.on_air, self._since = self._take(worded), now
        elif self.on_air.text and now - self._since >= _SECONDS[self.on_air.kind]:
            self.on_air = Caption()

    def _is_read(self, now: float) -> bool:
        reading = _GLANCE_SECONDS + len(self.on_air.text) / _LETTERS_A_SECOND
        return not self.on_air.text or now - self._since >= min(reading, _SECONDS[self.on_air.kind])

    def _take(self, worded: Callable[[News], Caption]) -> Caption:
        first = worded(self._waiting.pop(0))
        if not self._waiting:
            return first
        second = worded(self._waiting[0])
        text = _joined(first.text, second.text)
        if len(text) > MAX_CAPTION or second.kind == "swing":
            return first
        del self._waiting[0]
        if second.kind == "result":
            return replace(second, text=text)
        if first.kind == "swing":
            return replace(first, text=text, detail=_joined(first.detail, second.text))
        return replace(first, text=text, side=first.side if first.side == second.side else None)


def _joined(first: str, second: str) -> str:
    return f"{first.removesuffix('.')}. {second}" if first else ""


def _essential(news: News) -> bool:
    return isinstance(news, Result) or news.weight >= _ESSENTIAL


def _turn(news: News) -> float:
    """The result is the last word."""
    return 1.0 if isinstance(news, Result) else -news.weight
