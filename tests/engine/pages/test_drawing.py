"""The pages' calculations, run in Chromium."""

import colorsys
import itertools
import re

import numpy as np
import pytest
from canned import COLOURS
from support import ROOT

from initiative.engine.messages import Why
from initiative.engine.text import CAUSES, clock, percentages

PRIMARIES = ["#0000ff", "#ff0000", "#00ff00", "#ffff00", "#00ffff", "#ff00ff", "#434343", "#ff8201"]
SURFACES = {"dark": (16, 21, 29), "light": (250, 251, 253)}
# Viénot, Brettel and Mollon (1999): another simulation than the one that the page uses.
DICHROMATS = (
    [[0.112, 0.888, 0], [0.112, 0.888, 0], [0.004, -0.004, 1]],
    [[0.293, 0.707, 0], [0.293, 0.707, 0], [-0.022, 0.022, 1]],
)


@pytest.fixture
def call(visit):
    """Calls a function, given as text, with a module of the pages and one argument."""
    page, base = visit("about:blank"), "http://absolute/"
    folder = ROOT / "engine/pages"
    page.route("**/*.js", lambda it: it.fulfill(path=folder / it.request.url.removeprefix(base)))
    page.route(base, lambda it: it.fulfill(content_type="text/html", body=""))
    page.goto(base)
    return lambda module, function, argument=None: page.evaluate(
        f"async (argument) => ({function})(await import('/js/{module}.js'), argument)", argument
    )


def linear(rgb):
    values = np.array(rgb) / 255
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def contrast(*colours):
    darker, lighter = sorted(linear(rgb) @ [0.2126, 0.7152, 0.0722] + 0.05 for rgb in colours)
    return lighter / darker


@pytest.mark.parametrize("theme", SURFACES)
def test_any_two_colours_are_legible_and_distinct_for_colour_blind_viewers(call, theme):
    pairs = list(itertools.product([*PRIMARIES, "#ffffff", "#000000", "#0000fe", ""], repeat=2))
    function = f"(m, pairs) => pairs.map((pair) => m.sideColours(pair, '{theme}'))"
    for pair, chosen in zip(pairs, call("colours", function, pairs), strict=True):
        first, second = ([int(part) for part in re.findall(r"\d+", css)] for css in chosen)
        assert min(contrast(rgb, SURFACES[theme]) for rgb in (first, second)) >= 3, pair
        for vision in (np.eye(3), *DICHROMATS):
            seen = [np.clip(vision @ linear(rgb), 0, 1) ** (1 / 2.2) for rgb in (first, second)]
            assert np.linalg.norm(seen[0] - seen[1]) > 0.25, pair


def test_two_of_the_games_colours_keep_their_hues_and_never_fade_to_white(call):
    pairs = list(itertools.permutations([one for one in COLOURS if one != "#a0a0a0"], 2))
    function = "(m, pairs) => pairs.map((pair) => m.sideColours(pair, 'dark'))"
    for pair, chosen in zip(pairs, call("colours", function, pairs), strict=True):
        for own, css in zip(pair, chosen, strict=True):
            hue, saturation, _ = colorsys.rgb_to_hsv(*map(int, re.findall(r"\d+", css)))
            assert hue == pytest.approx(colorsys.rgb_to_hsv(*bytes.fromhex(own[1:]))[0], abs=0.01)
            assert saturation > 0.3, pair


def test_colours_that_already_differ_are_kept(call):
    chosen = call("colours", "(m) => m.sideColours(['#5a9aff', '#ff9224'], 'dark')")
    assert chosen == ["rgb(90 154 255)", "rgb(255 146 36)"]


def test_the_curve_stays_bounded_and_keeps_both_ends(call):
    function = """(m) => {
      const curve = new m.Curve();
      for (let ms = 0; ms <= 36e6; ms += 100) curve.add(ms, 0.5, 0);
      return curve.points.map((point) => point.gameMs);
    }"""
    times = call("broadcast", function)
    assert 500 < len(times) <= 1200 and (times[0], times[-1]) == (0, 36e6)
    assert 0 < min(np.diff(times)) <= max(np.diff(times)) < 36e6 / 500


def test_the_border_runs_between_the_nearest_origins_of_each_side(call):
    function = "(m, origins) => m.territories(origins, [[0, 0], [100, 0], [100, 100], [0, 100]])"
    assert call("map", function, [[[20, 50]], [[60, 50]]])["border"] == [[[40, 0], [40, 100]]]
    teams = call("map", function, [[[25, 25], [25, 75]], [[75, 25], [75, 75]]])
    assert sorted(map(sorted, teams["border"])) == [[[50, 0], [50, 50]], [[50, 50], [50, 100]]]


SC2 = 16 / 22.4
TIMES = {
    (0, 1): "0:00",
    (59_999, 1): "0:59",
    (60_000, 1): "1:00",
    (3_599_999, 1): "59:59",
    (3_600_000, 1): "1:00:00",
    (36_061_000, 1): "10:01:01",
    (1_399, SC2): "0:00",
    (1_400, SC2): "0:01",
    (5_040_000, SC2): "1:00:00",
}
PERCENTAGES = {
    0: (0, 100),
    0.0001: (1, 99),
    0.125: (12, 88),
    0.375: (37, 63),
    0.5: (50, 50),
    0.625: (63, 37),
    0.9999: (99, 1),
    1: (100, 0),
}


def test_python_and_the_pages_spell_times_percentages_and_causes_by_one_table(call):
    spelt = call("format", "(m, all) => all.map((time) => m.clock(...time))", list(TIMES))
    assert spelt == [clock(*time) for time in TIMES] == list(TIMES.values())
    shares = [*PERCENTAGES, *(step / 2000 for step in range(2001))]
    spelt = [tuple(pair) for pair in call("format", "(m, all) => all.map(m.percentages)", shares)]
    assert spelt == [percentages(share) for share in shares]
    assert spelt[: len(PERCENTAGES)] == list(PERCENTAGES.values())
    assert call("format", "(m) => m.CAUSES") == CAUSES
    assert set(CAUSES) == set(Why.__struct_fields__)
