"""Which files are live matches, which of them is on air, and which are withheld."""

import zipfile

import pytest
from builder import build
from show import Show

from initiative.adapters.pace import paced
from initiative.engine.broadcast import following
from initiative.errors import InitiativeError

MATCH = build(seed=1, seconds=600, ticks_per_second=50, names=("Ada", "Bo"))
OTHER = build(seed=2, seconds=600, ticks_per_second=50, names=("Cy", "Di"), winner=1)
OWN = build(seed=3, seconds=600, ticks_per_second=50, names=("Me", "You"), cameras=True)


def seconds_of(recording):
    """The recording, as the game writes it in each real second. The first piece is the header."""
    return [piece for _, piece in paced(recording, 1.0)]


PIECES = {recording: seconds_of(recording) for recording in (MATCH, OTHER, OWN)}


def play(show, path, recording, first, last, **options):
    for piece in PIECES[recording][first:last]:
        show.append(path, piece, **options)
        show.wait(1)


def upto(recording, second):
    return b"".join(PIECES[recording][:second])


@pytest.fixture
def show(tmp_path):
    return Show(tmp_path)


def test_a_match_that_begins_while_we_watch_plays_from_its_start(show, tmp_path):
    play(show, tmp_path / "MP Replay v1.aoe2record", MATCH, 0, 20)
    assert show.state == "playing" and show.names == ["Ada", "Bo"]
    assert show.all("history")[0].game_ms[-1:] <= [2000] and show.desk.lag_ms < 6000


@pytest.mark.parametrize("others", [0, 40])
def test_a_growing_file_is_noticed_whatever_its_date(tmp_path, others):
    show, path = Show(tmp_path), tmp_path / "MP Replay.aoe2record"
    show.write(path, upto(MATCH, 100), age=7200)
    for number in range(others):
        show.write(tmp_path / f"{number}.aoe2record", b"newer", age=3600)
    show.restart()
    show.wait(2)
    assert not show.desk.loaded
    play(show, path, MATCH, 100, 103, age=7200)
    assert show.desk.held and show.do("head").lag_ms == 0 and show.names == ["Ada", "Bo"]


@pytest.mark.parametrize("at_head", [False, True])
@pytest.mark.parametrize(("parts", "seconds"), [(1, 1), (3, 3), (12, 3), (60, 15)])
def test_a_copy_never_goes_on_air_or_keeps_a_match_off(tmp_path, at_head, parts, seconds):
    show, size = Show(tmp_path, at_head=at_head), len(OTHER) // parts + 1
    for at in range(0, len(OTHER), size):
        show.append(tmp_path / "download.aoe2record", OTHER[at : at + size])
        show.wait(seconds / parts)
    show.wait(5)
    assert not show.all("match")
    play(show, tmp_path / "rec.aoe2record", MATCH, 0, 3)
    assert show.names == ["Ada", "Bo"]


def test_a_copy_that_is_made_at_full_size_and_filled_in_never_goes_on_air(show, tmp_path):
    show.write(tmp_path / "copy.aoe2record", upto(OTHER, 200).ljust(len(OTHER), b"\0"))
    show.wait(4)
    assert not show.all("match")


def test_a_download_that_stood_still_gives_way_to_a_real_match(show, tmp_path):
    show.write(path := tmp_path / "download.aoe2record", upto(OTHER, 50))
    show.wait(4)
    assert show.names == ["Cy", "Di"]  # it cannot be told from a paused match
    for second in range(50, 400, 50):
        show.append(path, b"".join(PIECES[OTHER][second : second + 50]))
        show.wait(0.25)
    play(show, tmp_path / "rec.aoe2record", MATCH, 0, 3)
    assert show.names == ["Ada", "Bo"] and not show.all("result")


def test_a_spectator_who_joins_late_is_live_once_the_game_has_caught_up(show, tmp_path):
    path = tmp_path / "MP Replay.aoe2record"
    for second in range(0, 200, 20):
        show.append(path, b"".join(PIECES[MATCH][second : second + 20]))
        show.wait(0.5)
    play(show, path, MATCH, 200, 205)
    assert show.state == "playing" and show.desk.game_ms < 10_000


def test_a_suspended_process_invents_no_result(show, tmp_path):
    first, second = tmp_path / "rec.aoe2record", tmp_path / "other.aoe2record"
    play(show, first, MATCH, 0, 5)
    play(show, second, OTHER, 0, 5)
    show.skip(700)
    show.tick()
    show.wait(1)
    play(show, first, MATCH, 5, 8)
    assert show.names == ["Ada", "Bo"] and not show.all("result")


def test_leaving_a_match_for_another_prompts_the_caster(show, tmp_path):
    show.write(tmp_path / "left.aoe2record", upto(MATCH, 200))
    show.wait(3)
    play(show, tmp_path / "joined.aoe2record", OTHER, 0, 4)
    assert (show.desk.prompt, show.desk.queued) == ("", 0)
    play(show, tmp_path / "joined.aoe2record", OTHER, 4, 12)
    assert "another match" in show.desk.prompt and show.desk.queued == 1
    assert "another match" in show.do("head").prompt and "Next" in show.told.status.reason
    assert show.do("next").prompt == "" and show.names == ["Cy", "Di"]
    assert not show.all("result")


def test_long_silence_gives_way_without_a_result_and_the_match_can_return(show, tmp_path):
    play(show, first := tmp_path / "first.aoe2record", MATCH, 0, 10)
    play(show, tmp_path / "second.aoe2record", OTHER, 0, 3)
    show.wait(610, step=1)
    assert show.names == ["Cy", "Di"] and not show.all("result")
    play(show, first, MATCH, 10, 12)
    assert show.desk.held and show.desk.sides[0].players[0].name == "Ada"


def test_a_newer_match_is_not_mentioned_while_it_would_give_away_a_win(show, tmp_path):
    play(show, path := tmp_path / "rec.aoe2record", MATCH, 0, 3)
    show.append(path, MATCH[len(upto(MATCH, 3)) :])
    play(show, tmp_path / "second.aoe2record", OTHER, 0, 15)
    assert (show.desk.prompt, show.desk.queued, show.names) == ("", 0, ["Ada", "Bo"])
    show.do("head", confirm=True)
    assert show.told.result.winner == 0
    show.wait(3.5)
    assert show.names == ["Cy", "Di"] and len(show.broadcast.done) == 1


def test_a_rewritten_file_carries_on_with_the_same_clock(show, tmp_path):
    play(show, path := tmp_path / "MP Replay.aoe2record", MATCH, 0, 20)
    before = show.do("pause").game_ms
    show.write(path, upto(MATCH, 19)[:-7])
    show.wait(0.25)
    show.write(path, MATCH)
    show.wait(1)
    assert 0 <= before - show.desk.game_ms < 3000 and show.desk.paused
    assert show.desk.lag_ms > 500_000 and not show.all("result")


def shown(show):
    return {type(message).__struct_config__.tag for message in show.sent} - {"status", "clock"}


@pytest.mark.parametrize("at_head", [False, True])
def test_an_own_match_stays_withheld_when_a_restored_game_overwrites_it(tmp_path, at_head):
    show, path = Show(tmp_path, at_head=at_head), tmp_path / "rec.aoe2record"
    restored = build(seed=3, seconds=100, restored_seconds=30, cameras=True)
    show.write(path, upto(OWN, 20))
    play(show, path, OWN, 20, 25)
    show.write(path, restored[:-9000])
    show.wait(5)
    show.append(path, restored[-9000:-5000])
    show.wait(30)
    assert show.state == "withheld" and not shown(show)


@pytest.mark.parametrize("at_head", [False, True])
def test_an_own_match_stays_withheld_through_a_long_pause_with_another_queued(tmp_path, at_head):
    show, path = Show(tmp_path, at_head=at_head), tmp_path / "rec.aoe2record"
    show.write(path, upto(OWN, 20))
    play(show, path, OWN, 20, 25)
    play(show, tmp_path / "other.aoe2record", OTHER, 0, 3)
    show.wait(700, step=1)
    play(show, path, OWN, 25, 28)
    assert show.state == "withheld" and show.desk.sides[0].players[0].name == "Cy"
    assert {card.sides[0].players[0].name for card in show.all("match")} == {"Cy"}


def test_a_restart_does_not_end_the_withholding(tmp_path):
    show, path = Show(tmp_path, at_head=True), tmp_path / "rec.aoe2record"
    show.write(path, upto(OWN, 20))
    play(show, path, OWN, 20, 25)
    show.wait(60)
    show.restart()
    show.wait(60)
    assert show.state == "withheld" and not shown(show)


def test_a_named_file_with_an_old_date_is_withheld_while_it_grows(tmp_path):
    show = Show(path := tmp_path / "game.aoe2record", at_head=True)
    show.write(path, upto(OWN, 20), age=660)
    show.restart()
    show.wait(3)
    play(show, path, OWN, 20, 40, age=660)
    assert show.state == "withheld" and not shown(show)


def test_the_statement_of_spectating_lasts_twelve_hours(show, tmp_path):
    show.write(path := tmp_path / "rec.aoe2record", upto(OWN, 20))
    play(show, path, OWN, 20, 25)
    assert show.desk.withheld and not show.do("set", spectating=True).withheld
    assert show.names == ["Me", "You"]
    show.skip(12 * 3600)
    show.tick()
    assert show.state == "withheld" and show.all("history")[-1].win == []


def test_a_withheld_recording_offers_spectating_and_is_shown_once_it_ends(show, tmp_path):
    show.write(path := tmp_path / "rec.aoe2record", upto(OWN, 20))
    play(show, path, OWN, 20, 25)
    desk = show.do("open", path=str(path))
    assert desk.source == "replay" and desk.withheld and not shown(show)
    show.append(path, OWN[len(upto(OWN, 25)) :])
    show.wait(1)
    assert show.state == "paused" and show.to_the_end().game_ms == 600_000


def test_a_zipped_copy_of_an_own_running_match_is_withheld(show, tmp_path):
    show.write(path := tmp_path / "rec.aoe2record", upto(OWN, 20))
    play(show, path, OWN, 20, 25)
    with zipfile.ZipFile(tmp_path / "own.zip", "w") as archive:
        archive.write(path, "rec.aoe2record")
    assert show.do("open", path=str(tmp_path / "own.zip")).withheld and not shown(show)


def test_standard_input_has_a_size_limit(monkeypatch):
    monkeypatch.setattr(following, "MAX_RECORDING_BYTES", len(MATCH) // 2)
    show = Show(standard_input=True, at_head=True)
    pipe = show.broadcast.follower.pipe()
    for piece in PIECES[MATCH]:
        show.broadcast.follower.receive([(pipe, piece)], *show.now)
        show.wait(0.25)
    assert show.state == "failed" and "limit" in show.told.status.reason


def test_next_with_nothing_queued_changes_nothing(show, tmp_path):
    play(show, tmp_path / "rec.aoe2record", MATCH, 0, 3)
    with pytest.raises(InitiativeError, match="no newer match"):
        show.do("next")
    assert show.state == "playing"
