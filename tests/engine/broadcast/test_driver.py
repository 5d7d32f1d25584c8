"""The on-air clock under the picture's control."""

import pytest
from builder import build
from show import Show

from initiative.errors import InitiativeError

GAMES = [build(seed=seed, seconds=seconds) for seed, seconds in enumerate((900, 600))]


@pytest.fixture
def show(tmp_path):
    for number, game in enumerate(GAMES):
        (tmp_path / f"{number}.aoe2record").write_bytes(game)
    return Show(replay=tmp_path)


def test_the_clock_follows_speed_pauses_and_jumps_both_ways(show):
    for shown_ms, rate in ((300_000, 1.7), (500_000, 8), (200_000, 1.7), (199_000, 0)):
        show.see(shown_ms, rate)
        show.wait(0.5)
        assert show.desk.game_ms == shown_ms + rate * 500
        assert show.state == ("playing" if rate else "paused") and show.told.clock.rate == rate
    assert show.all("history")[-1].game_ms[-1] <= 199_000 and show.desk.driver == "picture"


def test_with_no_clock_in_view_it_holds_and_says_so(show):
    show.see(300_000)
    show.see(None)
    show.wait(60)
    assert show.desk.game_ms == 300_000 and "no clock" in show.told.status.reason


def test_readings_that_stop_coming_hold_it_too(show):
    show.see(300_000)
    show.wait(60)
    assert show.desk.game_ms < 303_000 and show.state == "paused"


def test_a_command_takes_over_until_the_caster_hands_back(show):
    with pytest.raises(InitiativeError, match="no picture"):
        show.do("follow")
    show.see(300_000)
    assert show.do("pause").driver == "hand"
    show.see(400_000)
    assert show.desk.game_ms == 300_000
    assert show.do("follow").game_ms == 400_000


def test_only_a_reading_airs_the_result(show):
    show.see(899_000, 8)
    show.wait(5)
    show.see(3_000_000)  # some other game's clock
    assert show.desk.game_ms < 900_000 and not show.all("result")
    show.see(900_000, 0)
    assert show.told.result.winner == 0


def test_a_clock_that_starts_again_offers_the_next_game(show):
    show.see(900_000, 0)
    assert show.desk.prompt == ""
    show.see(2000)
    assert "started again" in show.desk.prompt
    desk = show.do("next")
    assert (desk.prompt, desk.pack_index, desk.game_ms) == ("", 1, 2000)


def test_the_last_games_clock_does_not_skip_through_the_next(show):
    show.see(600_000, 0)
    show.do("next")
    for shown_ms in (600_000, None, 590_000):
        show.see(shown_ms)
        show.wait(1)
    assert show.desk.game_ms == 0 and not show.all("result") and show.desk.driver == "hand"
    show.see(5000)
    assert show.desk.game_ms == 5000


def test_the_picture_releases_a_held_match(tmp_path):
    show = Show(tmp_path)
    show.write(tmp_path / "rec.aoe2record", GAMES[0][:-9000])
    show.restart()
    show.see(None)
    assert show.desk.held
    show.see(420_000)
    assert (show.state, show.desk.game_ms) == ("playing", 420_000)


@pytest.fixture
def finished(tmp_path):
    """A live match whose result the picture has just aired."""
    show = Show(tmp_path)
    show.write_live(tmp_path / "first.aoe2record", GAMES[0], seconds=3)
    show.see(900_000, 0)
    assert show.state == "finished"
    return show


@pytest.mark.parametrize(("restarted", "shown_ms"), [(False, 1000), (True, 1000), (True, 300_000)])
def test_the_next_games_picture_does_not_rewind_a_live_result(
    finished, tmp_path, restarted, shown_ms
):
    show, first = finished, finished.told.card.id
    show.write(tmp_path / "second.aoe2record", GAMES[1][:-9000])
    if restarted:
        show.restart()
    for _ in range(15):
        show.see(shown_ms)
        assert show.told.scene.score == (1, 0)
        show.wait(1)
    assert show.broadcast.slot.source.id != first


def test_the_picture_can_go_back_into_a_live_match_that_has_finished(finished):
    finished.see(600_000)
    assert (finished.state, finished.desk.game_ms) == ("playing", 600_000)
