"""A match's ending airs only when it has been played into, or after ``confirm``."""

import pytest
from builder import build
from show import Show

from initiative.engine.broadcast.gate import Unconfirmed
from initiative.errors import InitiativeError

GAMES = [build(seed=seed, seconds=300) for seed in range(2)]


@pytest.fixture
def show(tmp_path):
    for number, game in enumerate(GAMES):
        (tmp_path / f"{number}.aoe2record").write_bytes(game)
    return Show(replay=tmp_path, paused=True)


@pytest.fixture
def live(tmp_path):
    """The start of a match has been written."""
    show = Show(tmp_path / "savegame")
    (tmp_path / "savegame").mkdir()
    show.path, show.rest = tmp_path / "savegame/rec.aoe2record", GAMES[0][len(GAMES[0]) // 2 :]
    show.wait(1)
    show.write(show.path, GAMES[0][: len(GAMES[0]) // 2])
    show.wait(1)
    return show


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("head", {}),
        ("seek", {"to": "5:01"}),
        ("seek", {"to": 300_000}),
        ("seek", {"to": 285_001}),
        ("nudge", {"seconds": 6000}),
        ("speed", {"times": 0}),
        ("speed", {"times": 50}),
    ],
)
def test_a_way_into_the_ending_must_be_confirmed(show, kind, fields):
    show.do("play")
    with pytest.raises(Unconfirmed):
        show.do(kind, **fields)
    assert show.desk.game_ms == 0 and show.desk.speed == 1
    show.do(kind, confirm=True, **fields)
    show.wait(20)
    assert show.told.result.winner == 0


def test_a_held_key_stops_at_the_ending_and_play_goes_on_into_it(show):
    with pytest.raises(Unconfirmed):
        for _ in range(100):
            show.do("nudge", seconds=10)
    assert show.do("speed", times=8).game_ms == 280_000
    show.do("play")
    show.wait(2)
    assert show.told.result.winner == 0


@pytest.mark.parametrize("times", [0, 8])
def test_a_speed_does_not_carry_into_the_next_game(show, times):
    show.do("speed", times=times, confirm=True)
    assert show.do("next").speed == 1


@pytest.mark.parametrize(("kind", "fields"), [("pause", {}), ("seek", {"to": 0}), ("live", {})])
def test_a_confirmed_speed_holds_for_one_run(show, kind, fields):
    show.do("speed", times=0, confirm=True)
    show.do("play")
    show.wait(1)
    show.do(kind, **fields)
    assert show.do("recordings").speed == 1


def test_coming_back_to_a_match_that_stands_at_its_result_must_be_confirmed(show):
    show.to_the_end()
    show.do("live")
    for kind, fields in (("recordings", {}), ("pick", {"index": 0})):
        with pytest.raises(Unconfirmed):
            show.do(kind, **fields)
    show.do("recordings", confirm=True)
    assert show.state == "finished"


def test_handing_back_to_a_picture_that_shows_the_ending_must_be_confirmed(show):
    show.see(1000)
    show.do("pause")
    show.see(300_000, 0)
    with pytest.raises(Unconfirmed):
        show.do("follow")


def test_at_the_head_a_file_that_gains_all_the_rest_is_played_into_its_ending(live):
    live.do("head")
    live.append(live.path, live.rest)
    live.wait(0.5)
    assert 285_000 <= live.desk.game_ms < 287_000 and not live.all("result")
    live.wait(10)
    assert live.told.result.winner == 0


def test_pause_leaves_a_held_match_hidden(tmp_path):
    (tmp_path / "rec.aoe2record").write_bytes(GAMES[0][:-3000])
    show = Show(tmp_path)
    show.wait(1)
    assert show.do("pause").held and show.do("nudge", seconds=5).held
    assert show.state == "waiting" and not show.all("match")


@pytest.mark.parametrize(("kind", "fields"), [("seek", {"to": "2:00"}), ("nudge", {"seconds": 60})])
def test_a_seek_does_not_start_play_while_the_picture_is_paused(show, kind, fields):
    show.see(60_000, 0)
    show.do(kind, **fields)
    show.wait(5)
    assert (show.state, show.desk.game_ms) == ("paused", 120_000)


def test_the_clock_of_a_withheld_match_is_not_moved_in_silence(tmp_path):
    show = Show(tmp_path)
    show.write(tmp_path / "rec.aoe2record", build(seconds=300, cameras=True)[:-3000])
    show.wait(1)
    with pytest.raises(InitiativeError, match="withheld"):
        show.do("seek", to="2:00")
    assert show.do("set", spectating=True).game_ms < 5000


def test_a_live_match_that_has_ended_behind_a_replay_comes_back_only_if_confirmed(live, tmp_path):
    (tmp_path / "other.aoe2record").write_bytes(GAMES[1])
    live.do("open", path=str(tmp_path / "other.aoe2record"))
    live.append(live.path, live.rest)
    live.wait(200, step=1)
    with pytest.raises(Unconfirmed):
        live.do("live")
    assert not live.all("result") and not live.broadcast.done


def test_undoing_next_does_not_return_to_an_ending_unasked(show, live):
    live.append(live.path, live.rest)
    live.write(live.path.with_name("next.aoe2record"), GAMES[1][:-3000])
    live.wait(3)
    for one in (show, live):
        one.do("pause")
        one.do("seek", to="4:59", confirm=True)
        one.do("next")
    assert show.do("undo").game_ms == 285_000
    with pytest.raises(Unconfirmed):
        live.do("undo")
