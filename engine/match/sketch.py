"""A match's curve as one small SVG that needs no style sheet, which is how a notebook shows it."""

from html import escape

import numpy as np

from ...adapters.events import MatchInfo
from ..text import clock, names_of
from .timeline import Timeline

_WIDTH, _HEIGHT, _MARGIN = 640, 200, 24
_COLOURS = ("#2f7de1", "#e0591f")  # these read on light and on dark


def sketch(info: MatchInfo, timeline: Timeline, end_ms: int) -> str:
    """Side 0 is at the top."""
    history, names = timeline.history(), names_of(info.players)
    times, win = np.array([*history.game_ms, end_ms]), np.array([*history.win, history.win[-1]])
    across = _WIDTH * (times - times[0]) / max(end_ms - times[0], 1)

    def points(chances: np.ndarray) -> str:
        heights = _HEIGHT * (1 - chances)
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across, heights, strict=True))

    def words(text: str, x: float, y: float, anchor: str, colour: str = "#888") -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{escape(text)}</text>'

    middle, below = _HEIGHT / 2, _HEIGHT + 17
    parts = [f'<rect width="{_WIDTH}" height="{_HEIGHT}" fill="none" stroke="#8885"/>']
    for side, (bound, y) in enumerate(((np.maximum, -7), (np.minimum, below))):
        outline = f"0,{middle} {points(bound(win, 0.5))} {_WIDTH},{middle}"
        parts.append(f'<polygon points="{outline}" fill="{_COLOURS[side]}" opacity="0.4"/>')
        parts.append(
            words(f"{names[f's{side}']} favoured", _WIDTH / 2, y, "middle", _COLOURS[side])
        )
    parts.append(f'<polyline points="{points(win)}" fill="none" stroke="#777" stroke-width="1.5"/>')
    for text, y in (("100%", 0), ("50%", middle), ("100%", _HEIGHT)):
        parts.append(words(text, -5, y + 4, "end"))
    parts.append(words(clock(int(times[0]), info.clock_scale), 0, below, "start"))
    parts.append(words(clock(end_ms, info.clock_scale), _WIDTH, below, "end"))
    width, height = _WIDTH + 3 * _MARGIN, _HEIGHT + 2 * _MARGIN
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="{-2 * _MARGIN} {-_MARGIN} {width} {height}" font-family="sans-serif" '
        f'font-size="13" role="img" aria-label="Chance of winning">{"".join(parts)}</svg>'
    )
