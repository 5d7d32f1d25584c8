"""The player book, the ladder and downloads, with a real server and a stand-in for the service."""

import pytest
from builder import build
from service import Reply, service  # noqa: F401
from serving import append, eventually, serving
from support import DATA, needs_data, recording, run

from initiative.engine.players.book import Book
from initiative.engine.recordings.one import score

pytestmark = pytest.mark.usefixtures("service")


def test_the_picker_takes_a_match_id_and_a_mistyped_path_calls_nobody(service, tmp_path):  # noqa: F811
    service.add_player(1, "Ada", 1307)
    service.add_player(2, "Bo", 1507)
    service.add_match(500615037, [1, 2], content=build(seconds=60, names=("Ada", "Bo")))
    with serving("live", tmp_path) as server:
        desk = server.desk()
        for typo in (str(tmp_path / "AgeIIDE_Replay_500615037"), "AgeIIDE_Replay_500615037.zip"):
            assert "no such file" in desk.ask("open", path=typo)["error"]
        assert not service.requests
        state = desk.command("open", path="500615037")
        assert (state["source"], state["game_ms"], state["paused"]) == ("replay", 0, True)
        assert "500615038" in desk.ask("open", path="500615038")["error"]
        assert server.feed()["left_name"] == "Ada"


def duels():
    """Two real games between the same players. Simulated ones never count."""
    paths = [next(DATA.glob(f"aoe2/duels/{start}*")) for start in ("393eb7cb", "020c9213")]
    return [recording(f"aoe2/duels/{path.name}") for path in paths]


@needs_data
def test_a_slow_ladder_does_not_hold_up_the_next_match(service, tmp_path):  # noqa: F811
    service.odd["getPersonalStat"] = [Reply(body=b"{  }", sent=1, stalls=True)]
    with serving(
        "live", path := tmp_path / "rec.aoe2record", "--clock=head", "--spectating"
    ) as server:
        desk = server.desk()
        desk.command("set", ladder=True)
        first, second = duels()
        append(path, first[:-9000])
        desk.until("preview")
        eventually(service.stalled.is_set)
        append(path, first[-9000:])
        desk.until("result")
        path.unlink()
        append(path, second[:-9000])
        assert desk.until("preview")["head_to_head"] == [0, 1]


@needs_data
def test_an_end_by_mistake_keeps_the_result_out_of_the_book(tmp_path):
    first, second = duels()
    length_ms = score(first).clock_ms
    with serving("live", path := tmp_path / "rec.aoe2record", "--spectating") as server:
        desk = server.viewer("/ws/desk")
        desk.until("status", reason="Waiting for a match.")  # an earlier match would be held
        append(path, first[:-9000])
        desk.until("preview")
        append(path, first[-9000:])
        eventually(lambda: desk.command("set", reveal=True)["length_ms"] == length_ms)
        desk.command("end")
        path.rename(tmp_path / "first.aoe2record")
        append(path, second[:-9000])
        assert desk.until("preview")["head_to_head"] is None
    assert Book().matches("aoe2") == []


@needs_data
def test_the_book_is_not_asked_about_games_of_the_pack_that_are_still_to_air(tmp_path):
    for start in ("000a8a1e", "06fa6fd8"):
        (replay,) = (DATA / "sc2/tournament").glob(f"{start}*")
        (tmp_path / replay.name).write_bytes(replay.read_bytes())
    assert run("predict", tmp_path, "--ratings", "book").returncode == 0
    assert len(Book().matches("sc2")) == 2
    with serving("replay", tmp_path, "--paused") as server:
        viewer = server.viewer()
        assert viewer.until("preview")["head_to_head"] is None
        assert viewer.last("match")["pregame"] is None
