"""A match's curve as a picture, for a chat or a site."""

import io
import textwrap
import warnings

from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes

from ...adapters.sources import Recording
from ..match.match import Match
from ..match.summary import ending
from .charts import Curve
from .document import plotting
from .match import setting

_COLOURS = {"cool": "#1763d1", "warm": "#c8400f"}  # as in report.css
# matplotlib's own font has no Chinese, Japanese or Korean. Windows, macOS and Linux have these.
_FONTS = (
    *("DejaVu Sans", "Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS"),
    *("Noto Sans CJK JP", "WenQuanYi Zen Hei"),
)
_LONGEST_NAME = 32


def curve_image(match: Match, recording: Recording, kind: str) -> bytes:
    """``kind`` is "png", which has 1500 by 750 pixels, or "svg"."""
    curve, image = Curve.of(match), io.BytesIO()
    names = [_short(name) for name in curve.names]
    installed = {font.name for font in font_manager.fontManager.ttflist}
    fonts = [*(name for name in _FONTS if name in installed), "sans-serif"]
    with warnings.catch_warnings(), rc_context({"font.family": fonts}):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        with plotting(image, kind, 5) as figure:
            figure.suptitle(" v ".join(names), x=0.01, ha="left", size=17, weight="bold")
            axes = figure.subplots()
            about = ". ".join(filter(None, (setting(match, recording), ending(match))))
            axes.set_title(textwrap.fill(f"{about}.", 120, max_lines=2), weight="normal")
            _draw(axes, curve, names)
    return image.getvalue()


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"


def _draw(axes: Axes, curve: Curve, names: list[str]) -> None:
    across, colours = curve.places, [_COLOURS[tone] for tone in curve.tones]
    for side, (leads, y) in enumerate(((curve.win > 0.5, 0.96), (curve.win < 0.5, 0.04))):
        colour = colours[side]
        axes.fill_between(
            across, 0.5, curve.win, where=leads.tolist(), interpolate=True, fc=colour, alpha=0.28
        )
        axes.text(
            0.01,
            y,
            f"{names[side]} favoured",
            color=colour,
            weight="bold",
            va="center",
            zorder=1,  # under the curve
        )
    axes.plot(across, curve.win, color="#161c25")
    if curve.card.pregame:
        axes.plot(across, curve.position, ":", color="#525d6e", label="From the match alone")
        axes.figure.legend(loc="outside lower right")
    for swing in curve.swings:
        axes.text(
            *curve.peak(swing),
            f"+{round(100 * swing.size)}",
            color="white",
            weight="bold",
            ha="center",
            va="center",
            bbox={"boxstyle": "round", "facecolor": colours[swing.side], "edgecolor": "white"},
        )
    axes.set_xticks([place for place, _ in curve.axis], [time for _, time in curve.axis])
    axes.set_yticks((0, 0.25, 0.5, 0.75, 1), ("100%", "75%", "50%", "75%", "100%"))
    axes.set(xlim=(0, 1), ylim=(0, 1), ylabel="Chance of winning")
