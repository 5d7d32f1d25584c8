"""Reading the clock of real video files, made from the real frames, by real OCR."""

import wave

import pytest
from casts import make_cast, mark
from pictures import NORMAL, Shot, write
from support import DATA, needs_data

from initiative.engine.video.clock_map import Game
from initiative.engine.video.following import follow, parse_box
from initiative.engine.video.footage import frames, opened, probe
from initiative.errors import InitiativeError

pytestmark = needs_data

GAMES = [Game(0, 905_300, 1.0, NORMAL), Game(0, 2_000_000, 1.0, NORMAL)]


def test_a_cast_of_two_games_at_a_variable_rate_is_exact_at_each_cut(tmp_path):
    shots = [
        Shot(1, 0, cutaway=True),
        Shot(2, NORMAL, 597),
        Shot(2, 0),
        Shot(1, 8),
        Shot(2, NORMAL, 300.6),
        Shot(3, NORMAL, 900.2),
        Shot(1, 0),
        Shot(1, 0, cutaway=True),
        Shot(2, NORMAL, 0, game=2),
    ]
    times = make_cast(tmp_path / "cast: 1.mkv", shots, variable=True)
    told = []
    mapped = follow(probe(tmp_path / "cast: 1.mkv"), GAMES, progress=told.append)
    marks = mark(mapped, shots, GAMES, times)
    assert (marks.within, marks.early) == (1, 0)
    assert 11_000 <= mapped.first_showing(1, 905_300) < 11_600
    assert told == sorted(told) and told[-1] == pytest.approx(15_000, abs=100)


def test_a_video_that_is_only_skimmed_is_exact_at_each_cut_too(tmp_path):
    shots = [Shot(0.31, 0, cutaway=True), Shot(2.02, NORMAL, 597), Shot(2.01, NORMAL, 300.6)]
    shots += [Shot(0.62, NORMAL, cutaway=True), Shot(3.52, NORMAL), Shot(0.5, 0, cutaway=True)]
    times = make_cast(tmp_path / "cast.mp4", shots, fps=50)
    footage = probe(tmp_path / "cast.mp4")
    with opened(footage.path) as (container, stream):
        assert len(list(frames(container, stream, skim_until_ms=9000))) < 0.7 * len(times)
    marks = mark(follow(footage, GAMES), shots, GAMES, times)
    assert (marks.within, marks.early) == (1, 0)


def test_starcrafts_clock_is_turned_into_game_time_and_a_cut_off_file_gives_what_it_has(tmp_path):
    shots, games = [Shot(12, 1, 111)], [Game(0, 840_000, 1 / 1.4, 1.4)]
    times = make_cast(path := tmp_path / "cast.ts", shots, "sc2", fps=10)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    mapped = follow(probe(path), games)
    assert mark(mapped, shots, games, times[:50]) == (1, pytest.approx(0, abs=0.1), 0, 0)
    assert mapped.at(4500).game_ms == pytest.approx(115_500 * 1.4, abs=500)


@pytest.mark.parametrize("rate", [NORMAL, 1])
def test_a_streams_own_timer_is_passed_over_for_the_games_clock(tmp_path, rate):
    def timer(image, seconds):
        write(image, f"5:{int(seconds):02}", 0.05, 0.6, 18)

    shots, games = [Shot(0.5, 0, cutaway=True), Shot(6, rate, 60)], [Game(0, 900_000, 1.0, rate)]
    times = make_cast(tmp_path / "cast.mp4", shots, fps=4, over=timer)
    assert mark(follow(probe(tmp_path / "cast.mp4"), games), shots, games, times).within == 1


def test_a_clock_that_never_runs_is_refused_before_reading_and_taken_in_a_box(tmp_path):
    make_cast(tmp_path / "cast.mp4", [Shot(2, 0, 798)], fps=10)
    footage, told = probe(tmp_path / "cast.mp4"), []
    with pytest.raises(InitiativeError, match=r"only 13:18 at 2\d\d,1\d\d,.*--box.*--start"):
        follow(footage, GAMES, progress=told.append)
    assert not told
    assert follow(footage, GAMES, parse_box("180, 100, 330, 180", footage)).at(900) == (1, 798e3, 0)
    with pytest.raises(InitiativeError, match="runs to 13:18, which fits none"):
        follow(footage, [Game(0, 60_000, 1.0, NORMAL)], parse_box("180 100 330 180", footage))
    with pytest.raises(InitiativeError, match="no clock can be read in that box"):
        follow(footage, GAMES, parse_box("0,150,100,190", footage))
    for slip in ("210,120,60,30", "0,0,900,30", "0.4,0.6,0.6,0.8", "1,2,3", "top"):
        with pytest.raises(InitiativeError, match=r"LEFT,TOP,RIGHT,BOTTOM .* 480 by 192"):
            parse_box(slip, footage)


def test_what_is_no_video_gets_one_line(tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    (tmp_path / "empty.mkv").touch()
    with wave.open(str(tmp_path / "sound.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16_000))
    causes = {
        tmp_path / "notes.mp4": "not a video",
        tmp_path / "empty.mkv": "not a video",
        tmp_path / "sound.wav": "holds no picture",
        tmp_path / "absent.mp4": "No such file",
        DATA / "frames" / "sc2-01-51.jpg": "not a video",
    }
    for path, cause in causes.items():
        with pytest.raises(InitiativeError, match=f"{path.name}: .*{cause}"):
            probe(path)
