"""The map of video time to game time, and its file as users edit it."""

import pytest

from initiative.engine.video.clock_map import (
    ClockMap,
    Game,
    Row,
    at_own_speed,
    read_clock_map,
)
from initiative.errors import InitiativeError

GAMES = [Game(0, 1_700_000, 1.0, 1.7), Game(60_000, 200_000, 1 / 1.4, 1.4)]
# An intro, play, a pause, a cut forward, a rewind, a cutaway and the next game.
MAP = ClockMap(
    [
        Row(0),
        Row(5000, 0, 1),
        Row(15_000, 17_000, 1),
        Row(19_999, 17_000, 1),
        Row(20_000, 1_200_000, 1),
        Row(29_999, 1_209_999, 1),
        Row(30_000, 10_000, 1),
        Row(40_000, 30_000, 1),
        Row(40_001),
        Row(50_000, 60_000, 2),
        Row(60_000, 74_000, 2),
    ]
)
TEXT = MAP.csv().decode()


@pytest.mark.parametrize(
    ("video_ms", "place"),
    [
        (4999.9, None),
        (10_000, (1, 8500, 1.7)),
        (16_000, (1, 17_000, 0)),
        (19_999.9, (1, 17_000, 0)),
        (20_000, (1, 1_200_000, 1)),
        (45_000, None),
        (55_000, (2, 67_000, 1.4)),
        (99_000, (2, 74_000, 0)),
    ],
)
def test_what_is_in_view(video_ms, place):
    assert MAP.at(video_ms) == place


def test_a_moment_is_placed_where_it_is_first_seen_and_never_before():
    moments = [(1, 12_000), (1, 20_000), (1, 600_000), (2, 60_000), (2, 12_000), (2, 74_000)]
    found = [MAP.first_showing(*moment) for moment in moments]
    assert found == [12_059, 35_000, None, 50_000, None, 60_000]
    assert MAP.at(12_058).game_ms < 12_000 <= MAP.at(12_059).game_ms


def test_with_no_picture_the_games_play_in_turn_and_each_result_stays():
    own = at_own_speed(GAMES, 5000)
    places = [own.at(ms) for ms in (0, 15_000, 1_014_999, 1_015_000, 1_125_000)]
    assert places == [None, (1, 17_000, 1.7), (1, 1_700_000, 0), (2, 60_000, 1.4), None]
    assert own.end_ms == 1_125_000


def read(tmp_path, text, games=GAMES):
    (tmp_path / "cast.clock.csv").write_bytes(text.encode())
    return read_clock_map(tmp_path / "cast.clock.csv", games)


@pytest.mark.parametrize(
    "resaved",
    [
        TEXT,
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        "Final, day 2\n\n" + TEXT.replace("\n2", "\n,,\n\n2").replace(",", ", "),
        TEXT.replace(",", ";").replace("1200000", "1.200.000").replace("17000", "17000,0"),
        TEXT.replace("1200000", '"1,200,000.00"').replace("\n5000,", '\n"5,000",'),
        TEXT.replace("video_ms,game_ms,game", "Video (ms),GAME MS,Game,Note").replace(",", "\t"),
        TEXT.replace("17000,1", "17000").replace(",,", ""),
    ],
)
def test_the_file_reads_back_as_editors_and_spreadsheets_save_it(tmp_path, resaved):
    assert read(tmp_path, resaved) == MAP


def test_one_game_needs_no_number(tmp_path):
    typed = read(tmp_path, "game_ms,video_ms\n0,1000\n1700,2000", GAMES[:1])
    assert typed.at(1500) == (1, 850, 1.7)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TEXT.replace("15000,", "1500,"), "line 4: video_ms goes back from 5000 to 1500"),
        (TEXT.replace("74000", "1:14"), "line 12: game_ms is '1:14', but must be a number of mil"),
        (TEXT.replace("74000", "-5"), "line 12: game_ms is '-5'"),
        (TEXT.replace("74000,2", "74000,3"), "line 12: game must be the number of one"),
        (TEXT.replace("60000,2", "60000,"), "line 11: game must be the number of one"),
        (TEXT.replace("74000", "74,000"), "line 12 has more cells"),
        (TEXT.replace("video_ms", "time"), "it needs the columns"),
        ("video_ms,game_ms,game\n0,,\n", "no row has a game_ms"),
    ],
)
def test_a_slip_is_named_with_its_line(tmp_path, text, cause):
    with pytest.raises(InitiativeError, match=cause):
        read(tmp_path, text)
