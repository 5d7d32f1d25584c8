from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import DATA, needs_data

from initiative.engine.features.fold import RECORD
from initiative.engine.match.swings import (
    HOLD_MS,
    LONGEST_MS,
    SMALLEST_SWING,
    STEP_MS,
    Swing,
    SwingFinder,
)
from initiative.engine.recordings.one import score
from initiative.models.scorer import LEAD, SCORE_WIDTH

HOLD, LONGEST = HOLD_MS // STEP_MS, LONGEST_MS // STEP_MS


def ramp(start, end, steps):
    return np.linspace(start, end, steps + 1)[1:].tolist()


def swings(leads, over=False, cut=0):
    """Each prediction is a sample, which the next one completes."""
    records, scores = np.zeros(len(leads), RECORD), np.zeros((len(leads), SCORE_WIDTH))
    records["game_ms"], scores[:, LEAD] = 1 + STEP_MS * np.arange(len(leads)), leads
    finder = SwingFinder()
    found = []
    whole = (len(leads), over)
    for size, ended in ((cut, False), whole, whole):  # the last time, nothing is new
        while swing := finder.next(records, scores, size, ended):
            found.append(swing)
    return found


@pytest.mark.parametrize("way", [1, -1])
def test_a_swing_is_announced_once_when_its_peak_has_held(way):
    leads = [0.0] * 5 + ramp(0, 0.4 * way, 5) + [0.4 * way] * 80
    assert swings(leads) == [Swing(4, 9, 10 + HOLD)]


def test_a_blip_is_not_announced():
    assert swings([0.0] * 5 + ramp(0, 0.3, 4) + ramp(0.3, 0.15, 4) + [0.15] * 80) == []


def test_a_swing_with_a_stumble_in_it_is_told_from_its_start():
    leads = [0.0] * 5 + ramp(0, 0.24, 4) + [0.15] + ramp(0.15, 0.45, 5) + [0.45] * 80
    assert swings(leads) == [Swing(4, 14, 15 + HOLD)]


def test_a_small_or_slow_change_is_no_swing():
    assert swings([0.0] * 5 + [0.9 * SMALLEST_SWING] * 80) == []
    assert swings(ramp(0, 1.5 * SMALLEST_SWING, 2 * LONGEST) + [0.3] * 3) == []


def test_a_slow_change_of_lead_is_a_swing():
    leads = [0.2] * 20 + ramp(0.2, -0.16, 4 * LONGEST) + [-0.16] * 20
    (swing,) = swings(leads)
    assert leads[swing.since] > 0.15 and leads[swing.peak] < -0.14


def test_a_change_of_lead_is_told_as_it_starts_to_rebound():
    leads = [0.2] * 5 + ramp(0.2, -0.28, 4) + ramp(-0.28, -0.05, 4) + [-0.05] * 80
    assert swings(leads)[0] == Swing(4, 8, 11)


def test_a_change_of_lead_that_a_swing_has_told_is_not_told_again():
    leads = [0.2] * 5 + ramp(0.2, -0.05, 4) + [-0.05] * 20 + ramp(-0.05, -0.2, 90)
    assert swings(leads, over=True) == [Swing(4, 8, 9 + HOLD)]


def test_a_swing_that_is_given_back_just_as_it_would_be_announced_is_dropped():
    leads = [0.0] * 5 + [0.4] * (HOLD + 1)
    assert len(swings([*leads, 0.4])) == 1
    assert swings([*leads, 0.2]) == []


def test_the_end_of_the_match_announces_the_swing_under_way():
    leads = [0.0] * 5 + ramp(0, -0.4, 4) + [-0.4]
    assert swings(leads) == []
    assert swings(leads, over=True) == [Swing(4, 8, 10)]


@given(st.integers(0, 1000), st.integers(0, 400))
def test_swings_never_overlap_ignore_chunking_and_hold_every_change_of_lead(seed, cut):
    leads = np.sin(np.random.default_rng(seed).normal(0, 0.05, 400).cumsum()) / 2
    found = swings([*leads, leads[-1]], over=True)
    assert swings([*leads, leads[-1]], over=True, cut=cut) == found
    last_peak = 0
    for since, peak, known in found:
        assert last_peak <= since < peak < known
        if leads[since] * leads[peak] > 0:  # the lead did not change hands
            assert abs(leads[peak] - leads[since]) >= SMALLEST_SWING and peak - since <= LONGEST
        last_peak = peak
    clear = np.flatnonzero(abs(leads) >= 0.15)
    for old, new in pairwise(clear):
        if leads[old] * leads[new] < 0:
            assert any(
                s.since < new and s.peak > old and leads[s.peak] * leads[new] > 0 for s in found
            )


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
            assert "{" not in swing.template.format(s0="", s1="")
            assert "no event" not in swing.text and "nan" not in swing.template
            soon = [later for later in found[at + 1 :] if later.game_ms <= swing.game_ms + 180_000]
            reversed_soon += any(later.side != swing.side for later in soon)
    assert 1 <= np.median(counts) <= 3 and reversed_soon <= sum(counts) / 5
