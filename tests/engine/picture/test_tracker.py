"""The tracker, on readings of a scripted clock."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import NORMAL, Shot, truth_at

from initiative.engine.picture.tracker import Tracker


def follow(script, change=lambda number, seconds: seconds, start=0.0):
    """After each look, at the reader's pace: the time, the truth and the tracker."""
    tracker, now, number = Tracker(), start, 0
    while now < sum(shot.seconds for shot in script):
        truth = truth_at(script, now)
        tracker.see(now, change(number, None if truth.shot.cutaway else int(truth.clock)))
        yield now, truth, tracker
        now, number = now + tracker.interval, number + 1


def shown(tracker, now):
    shown_ms, rate, at = tracker.time
    return shown_ms / 1000 + rate * (now - at)


@pytest.mark.parametrize("rate", [0.5, 1, NORMAL, 2, 3.4, 8, 13.6, 27.2])
def test_a_steady_clock_is_placed_within_its_second_and_never_ahead(rate):
    for now, truth, tracker in follow([Shot(15, rate, 100.4)]):
        if now > 6:
            assert tracker.time.rate == pytest.approx(rate, rel=0.12)
            assert truth.clock - 1 < shown(tracker, now) <= truth.clock + 0.1
            assert tracker.time.shown_ms // 1000 == int(100.4 + rate * tracker.time.at)


@pytest.mark.parametrize("start", [0, 0.1, 0.2])
@pytest.mark.parametrize(
    "change",
    [
        Shot(6, 0),
        Shot(6, 8),
        Shot(6, 1),
        Shot(6, NORMAL, 1500),
        Shot(6, NORMAL, 30),
        Shot(6, NORMAL, 0),
        Shot(6, NORMAL, 609),
        Shot(6, 0, 1500),
        Shot(6, 0, 0),
    ],
    ids=str,
)
def test_it_is_in_step_within_two_seconds_of_a_change_and_of_the_return(change, start):
    for now, truth, tracker in follow([Shot(8, NORMAL, 600), change, Shot(6, NORMAL)], start=start):
        if truth.elapsed > 1.7:
            assert abs(shown(tracker, now) - truth.clock) < 1
        if truth.elapsed > 4:
            assert tracker.time.rate == pytest.approx(truth.shot.rate, rel=0.25)


@settings(max_examples=150)
@given(
    rate=st.sampled_from([0, 1, NORMAL, 8]),
    look=st.integers(14, 24),
    error=st.none() | st.integers(-12, 12) | st.integers(-600, 6000),
)
def test_one_misread_never_moves_it(rate, look, error):
    def misread(number, seconds):
        return seconds if number != look else None if error is None else seconds + error

    for now, truth, tracker in follow([Shot(10, rate, 600.5)], misread):
        if now > 4:
            assert abs(shown(tracker, now) - truth.clock) < 1
            assert (tracker.time.rate == 0) == (rate == 0)


@pytest.mark.parametrize("rate", [1, NORMAL])
def test_a_value_that_is_misread_for_as_long_as_it_shows_does_not_move_it(rate):
    for now, truth, tracker in follow([Shot(14, rate, 180)], lambda _, s: 489 if s == 189 else s):
        if now > 4:
            assert abs(shown(tracker, now) - truth.clock) < 1


@pytest.mark.parametrize(
    ("away", "back"),
    [
        (Shot(3, NORMAL, cutaway=True), Shot(4, NORMAL)),
        (Shot(40, NORMAL, cutaway=True), Shot(4, NORMAL)),
        (Shot(40, 0, cutaway=True), Shot(4, 0)),
        (Shot(40, 0, cutaway=True), Shot(4, NORMAL)),
    ],
    ids=["short", "long", "paused", "resumed"],
)
def test_after_a_cutaway_it_is_in_step_from_the_first_look(away, back):
    for now, truth, tracker in follow([Shot(12, NORMAL, 60), away, back]):
        if truth.index == 1 and truth.elapsed > 0.6:
            assert tracker.time is None
        elif truth.index == 2:
            assert truth.clock - 1.6 < shown(tracker, now) <= truth.clock + 0.5


def test_a_clock_that_comes_back_elsewhere_must_be_confirmed():
    script = [Shot(5, NORMAL, 60), Shot(3, NORMAL, cutaway=True), Shot(4, NORMAL, 900)]
    for now, truth, tracker in follow(script):
        if truth.index == 2 and truth.elapsed < 0.3:
            assert tracker.time is None
        elif truth.index == 2 and truth.elapsed > 1.2:
            assert abs(shown(tracker, now) - truth.clock) < 1


def test_readings_that_never_agree_count_as_no_clock():
    *_, (_, _, tracker) = follow([Shot(9, 1, 60)], lambda n, s: s if n < 15 else n * 977 % 3000)
    assert tracker.time is None


@pytest.mark.parametrize(
    ("shot", "runs"),
    [
        (Shot(5, 1, 0), True),
        (Shot(200, 1 / 60, 19 * 60 + 45), False),
        (Shot(30, -1, 300), False),
        (Shot(30, 0, 300), False),
    ],
    ids=["game", "time of day", "countdown", "still"],
)
def test_only_a_clock_that_counts_seconds_up_has_run(shot, runs):
    *_, (_, _, tracker) = follow([shot])
    assert tracker.has_run == runs
