"""From readings to the map, on scripted clocks with no picture."""

import pytest
from casts import frame_times, mark
from hypothesis import given
from hypothesis import strategies as st
from pictures import NORMAL, Shot, truth_at

from initiative.engine.video.clock_map import Game
from initiative.engine.video.following import _Crop, _readings, _steps
from initiative.engine.video.pack import clock_map
from initiative.engine.video.stretches import Reading, stretches

LONG, SHORT, THIRD = (Game(0, end_ms, 1.0, NORMAL) for end_ms in (2_400_600, 900_300, 1_500_000))
AWAY = Shot(3, 0, cutaway=True)


def followed(shots, games=(LONG,), misread=lambda ms, seconds: seconds, fps=30, **options):
    """The map, its marks, and how many frames were read."""
    times = frame_times(shots, fps, **options)
    ends = [*times[1:], times[-1] + 1000 // fps]

    def read(crop):
        truth = truth_at(shots, crop.video_ms / 1000)
        seconds = None if truth.shot.cutaway else misread(crop.video_ms, int(truth.clock))
        return Reading(crop.video_ms, crop.until_ms, seconds, not truth.shot.cutaway)

    crops = [_Crop(ms, end - 1, None) for ms, end in zip(times, ends, strict=True)]
    readings = list(_readings(read, _steps(crops)))
    mapped = clock_map(stretches(readings), games)
    return mapped, mark(mapped, shots, games, times), len(readings)


def test_steady_play_takes_few_rows_and_four_readings_a_second():
    mapped, marks, readings = followed([Shot(600, NORMAL, 0)])
    assert marks == (1, pytest.approx(0, abs=0.001), 0, 0)
    assert len(mapped.rows) < 20 and readings <= 4.5 * 600


SHOTS = st.builds(
    Shot,
    seconds=st.integers(2500, 9000).map(lambda ms: ms / 1000 + 0.0001),
    rate=st.sampled_from([0, 0.85, 1, NORMAL, NORMAL, 3.4, 8, 27.2]),
    jump_to=st.none() | st.floats(100, 600),
    game=st.just(1),
    cutaway=st.just(False),
)


def is_no_misreading(shot):
    """A time that stands for three seconds or less may be a misread one, and is passed over."""
    return shot.rate or shot.seconds > 3.2


CASTS = st.lists(SHOTS.filter(is_no_misreading), max_size=6)


@given(CASTS, st.sampled_from([10, 24, 60]), st.booleans())
def test_any_cast_is_followed_to_the_frame(shots, fps, variable):
    shots = [AWAY, Shot(4, NORMAL, 50), *shots, Shot(4, NORMAL), AWAY, Shot(4, NORMAL)]
    marks = followed(shots, fps=fps, variable=variable)[1]
    assert marks.misplaced == marks.early == 0 and marks.within > 0.97


def test_a_clock_that_is_wound_back_is_followed_down():
    shots = [Shot(5, NORMAL, 600), Shot(4, -8), Shot(5, NORMAL)]
    marks = followed(shots)[1]
    assert marks.within > 0.98 and marks.ahead < 0.1


def test_a_paused_clock_that_is_set_back_is_no_countdown():
    shots = [Shot(4, NORMAL, 50), Shot(3, 0, 101), Shot(3, 0, 100), Shot(4, NORMAL)]
    assert followed(shots)[0].at(5500) == (1, 101_000, 0)


def test_a_short_look_back_is_no_misreading():
    marks = followed([Shot(5, NORMAL, 600), Shot(2, NORMAL, 300), Shot(5, NORMAL, 611.9)])[1]
    assert marks.within == 1


def test_a_pause_is_level_and_time_never_goes_back_by_itself():
    mapped = followed([Shot(5, NORMAL, 60), Shot(4, 0), Shot(3, 8), Shot(5, NORMAL)])[0]
    times = [row.game_ms for row in mapped.rows[:-1]]
    assert times == sorted(times) and mapped.at(5100) == mapped.at(8700) == (1, 68_000, 0)


@pytest.mark.parametrize(
    "misread",
    [
        lambda ms, seconds: 2400 if seconds == 189 else seconds,
        lambda ms, seconds: None if 186 <= seconds <= 188 else seconds,
        lambda ms, seconds: seconds + 300 if 180 <= seconds < 240 else seconds,
        lambda ms, seconds: [None, 7, seconds + 600][ms % 3] if ms % 23 < 3 else seconds,
    ],
    ids=["the result's second", "illegible", "a whole minute", "one frame in eight"],
)
def test_misreadings_change_nothing(misread):
    shots = [Shot(60, NORMAL, 160), Shot(6, 0), Shot(6, NORMAL)]
    marks = followed(shots, misread=misread)[1]
    assert marks.within > 0.99 and marks.ahead < 0.1


def test_a_countdown_and_a_time_that_only_stands_are_no_game():
    shots = [Shot(30, -1, 300), AWAY, Shot(9, 0, 1185), AWAY, Shot(9, 0, 0), AWAY, Shot(5, NORMAL)]
    mapped = followed(shots)[0]
    assert [mapped.at(ms) for ms in (10_000, 29_900, 35_000)] == [None] * 3
    assert mapped.at(50_000) == (1, 0, 0)


@pytest.mark.parametrize("rate", [0.5, NORMAL, 8])
@pytest.mark.parametrize("then", [Shot(5, 0), Shot(5, NORMAL)], ids=["stops", "runs on"])
def test_the_result_comes_with_the_picture_and_never_before(rate, then):
    shots = [Shot(3, 8, 874), Shot(3, 0), Shot(2.3 / rate, rate), then]
    mapped, marks, _ = followed(shots, [SHORT])
    reached_ms = 6000 + 2300 / rate
    assert reached_ms <= mapped.first_showing(1, SHORT.end_ms) < reached_ms + 700
    assert marks.early == 0 and mapped.at(reached_ms + 4000).game_ms == SHORT.end_ms


def played(game, *seconds):
    """Five seconds of that game from each of these times."""
    return [Shot(5, NORMAL, second, game=game) for second in seconds]


def strange(*seconds):
    return [Shot(5, NORMAL, second, game=None) for second in seconds]


@pytest.mark.parametrize(
    "shots",
    [
        [*played(1, 0, 2392), AWAY, *played(2, 0, 892), *played(3, 0, 1492)],
        [*played(1, 0, 2392, 700), AWAY, *played(2, 0, 892, 500)],
        [*played(1, 0, 2392), *played(2, 400, 892), *played(3, 45)],
        [*played(1, 0, 600, 0, 2392), *played(2, 0)],
        [*played(1, 0, 180, 90, 700)],
        [*played(1, 0, 600), AWAY, *played(2, 0, 300)],
        [*played(3, 0, 700, 1492)],
        [*played(1, 0, 893), AWAY, *played(1, 1000, 2392), *played(3, 0, 1492)],
        [*strange(0, 3000), *played(2, 0, 892), *played(3, 0, 1492), *strange(0, 700)],
    ],
    ids=[
        "in turn",
        "replays after the results",
        "openings cut out",
        "started again",
        "a rewind",
        "no endings",
        "the last alone",
        "one left out",
        "among others",
    ],
)
def test_the_games_of_a_pack_are_told_apart(shots):
    assert followed(shots, [LONG, SHORT, THIRD], fps=10)[1].misplaced == 0
