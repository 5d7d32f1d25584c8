import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import DATA, needs_data

from initiative.engine.match.swings import (
    CLEAR_LEAD,
    HOLD_MS,
    LONGEST_MS,
    SMALLEST_SWING,
    STEP_MS,
    Swing,
    SwingFinder,
)
from initiative.engine.recordings.one import score

HOLD = HOLD_MS // STEP_MS


def ramp(start, end, steps):
    return np.linspace(start, end, steps + 1)[1:].tolist()


def swings(leads):
    return SwingFinder().update(leads, leads)


@pytest.mark.parametrize("way", [1, -1])
def test_a_swing_is_announced_once_when_its_peak_has_held(way):
    leads = [0.0] * 5 + ramp(0, 0.4 * way, 5) + [0.4 * way] * 80
    assert swings(leads) == [Swing(4, 9, 9 + HOLD)]


def test_a_blip_is_not_announced():
    assert swings([0.0] * 5 + ramp(0, 0.3, 4) + ramp(0.3, 0.15, 4) + [0.15] * 80) == []


def test_a_swing_with_a_stumble_in_it_is_told_from_its_start():
    leads = [0.0] * 5 + ramp(0, 0.24, 4) + [0.15] + ramp(0.15, 0.45, 5) + [0.45] * 80
    assert swings(leads) == [Swing(4, 14, 14 + HOLD)]


def test_a_small_or_slow_change_is_no_swing():
    assert swings([0.0] * 5 + [0.9 * SMALLEST_SWING] * 80) == []
    assert swings(ramp(0, 1.5 * SMALLEST_SWING, 2 * LONGEST_MS // STEP_MS) + [0.3] * 3) == []


def test_a_swing_that_is_given_back_just_as_it_would_be_announced_is_dropped():
    leads = [0.0] * 5 + [0.4] * (HOLD + 1)
    assert len(swings(leads)) == 1
    assert SwingFinder().update(leads, [*leads[:-1], 0.2]) == []


def test_the_end_of_the_match_announces_the_swing_under_way():
    finder, leads = SwingFinder(), [0.0] * 5 + ramp(0, -0.4, 4)
    assert finder.update(leads, leads) == []
    assert finder.close(-0.4) == Swing(4, 8, 9)
    assert finder.close(-0.4) is None


@given(st.integers(0, 1000), st.integers(0, 400))
def test_swings_are_large_hold_never_overlap_and_ignore_chunking(seed, cut):
    leads = np.random.default_rng(seed).normal(0, 0.025, 400).cumsum().tolist()
    found, finder = swings(leads), SwingFinder()
    parts = leads[:cut], leads[cut:]
    assert [swing for part in parts for swing in finder.update(part, part)] == found
    last_peak = 0
    for since, peak, known in found:
        size = leads[peak] - leads[since]
        assert last_peak <= since < peak <= known
        if leads[peak] * size < 0 or min(size * lead for lead in leads[:peak]) > -CLEAR_LEAD * abs(
            size
        ):
            assert abs(size) >= SMALLEST_SWING and (peak - since) * STEP_MS <= LONGEST_MS
            assert (leads[known] - leads[since]) / size > 2 / 3
        last_peak = peak


@needs_data
def test_the_swings_of_the_real_duels_are_worth_saying():
    counts, reversed_soon = [], 0
    for path in sorted((DATA / "aoe2").glob("*duels/*.zip"))[::2]:
        timeline = score(path).timeline
        found = [marker for marker in timeline.markers() if marker.kind == "swing"]
        counts.append(len(found))
        for at, swing in enumerate(found):
            times = (swing.since_ms, swing.peak_ms, swing.game_ms)
            start, peak, told = (timeline[timeline.count_until(t) - 1].position for t in times)
            assert peak[swing.side] - start[swing.side] == pytest.approx(swing.size)
            assert told[swing.side] > start[swing.side]
            assert swing.text and "{" not in swing.template.format(s0="", s1="", p1="", p2="")
            soon = [later for later in found[at + 1 :] if later.game_ms <= swing.game_ms + 180_000]
            reversed_soon += any(later.side != swing.side for later in soon)
    assert 1 <= np.median(counts) <= 3 and reversed_soon <= sum(counts) / 5
