"""Line charts of a chance, as SVG that needs no script and keeps its text readable at any width."""

from collections.abc import Mapping, Sequence

import numpy as np
from markupsafe import Markup

from ...models.model import Floats
from ..reports.markup import tag

_MOST_POINTS = 300


def chance_chart(
    description: str,
    lines: Mapping[str, Floats],
    ticks: Sequence[tuple[float, str]],
    band: tuple[Floats, Floats] | None = None,
) -> Markup:
    """One or two named ``lines`` of values from 0 to 1. ``ticks`` are placed from 0 to 1 too."""
    shapes = (
        [tag("polygon", "band", points=_points(band[0]) + _points(band[1], -1))] if band else []
    )
    shapes += (
        tag("polyline", f"line{at}", points=_points(y)) for at, y in enumerate(lines.values())
    )
    grid = []
    for percent in range(0, 101, 25):
        y = f"{100 - percent}%"
        grid.append(tag("line", "even" if percent == 50 else "", x1=0, x2="100%", y1=y, y2=y))
        grid.append(tag("text", "scale", f"{percent}%", x=-6, y=y, dy="0.35em"))
    for place, label in ticks:
        x = f"{100 * place:.2f}%"
        grid.append(tag("line", x1=x, x2=x, y1=0, y2="100%"))
        end = {0.0: "first", 1.0: "last"}.get(place, "")
        grid.append(tag("text", f"foot {end}", label, x=x, y="100%", dy="1.3em"))
    drawing = tag("svg", "", shapes, viewBox="0 0 1000 1000", preserveAspectRatio="none")
    key = (tag("span", f"key line{at}", name) for at, name in enumerate(lines))
    chart = tag("svg", "", grid, drawing, role="img", aria_label=description)
    return tag(
        "figure", "plot", tag("div", "chance", chart), tag("figcaption", "", key, description)
    )


def _points(values: Floats, direction: int = 1) -> str:
    across = np.linspace(0, 1000, len(values))
    picks = np.unique(np.linspace(0, len(values) - 1, _MOST_POINTS).round().astype(int))
    picks = picks[np.isfinite(values[picks])][::direction]
    down = 1000 * (1 - values[picks].clip(0, 1))
    return "".join(f"{x:.0f},{y:.0f} " for x, y in zip(across[picks], down, strict=True))
