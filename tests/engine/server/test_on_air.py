"""The on-air clock: nothing later than it leaves the server."""

import json
import zipfile
from pathlib import Path

import pytest
from builder import build
from jsonschema import Draft202012Validator
from serving import append, eventually, predictions_of, serving, times_in

from initiative.engine.text import clock as clock_text

MATCH = build(seed=1, seconds=900, names=("Ada", "Bo"))
RETURN_MATCH = build(seed=2, seconds=200, names=("Bo", "Ada"))
MOST = len(MATCH) - 9000


def record_everything(folder, content):
    """All that each kind of viewer gets while the caster pauses, seeks and rewinds."""
    folder.mkdir()
    path, seen = folder / "rec.aoe2record", []
    with serving("live", folder) as server:
        desk = server.desk()
        texts = Path(desk.command("set", text_files=True, wait_for_go=True)["links"]["text_folder"])
        viewer = server.viewer()
        viewer.until("status", reason="Waiting for a match.")
        path.write_bytes(content[: len(MATCH) // 2])
        viewer.until("status", state="paused")
        viewer.until("preview")
        viewer.until("clock")
        append(path, content[len(MATCH) // 2 :])
        eventually(lambda: desk.command("pause")["lag_ms"] > 650_000)
        for on_air in (600_000, 250_000, 0):
            start = len(viewer.messages)
            state = desk.command("seek", to=on_air)
            assert state["length_ms"] is None
            viewer.until("clock", game_ms=on_air)
            late = server.viewer()
            late.until("scene")
            files = {file.stem: file.read_text("utf-8") for file in texts.iterdir()}
            assert files == server.feed() and files["clock"] == clock_text(on_air)
            sent = [m for m in viewer.messages[start:] + late.messages if m["type"] != "clock"]
            assert max(times_in(sent)) <= on_air
            seen += [*sent, files]
        assert not viewer.all("result") and "finished" not in server.log
    return seen


def test_no_feed_depends_on_anything_later_than_on_air(tmp_path):
    """Two files that differ only after the on-air time give the same bytes on every feed."""
    whole = record_everything(tmp_path / "whole", MATCH + bytes(999) + b"DUMMYREC")
    assert whole == record_everything(tmp_path / "damaged", MATCH[:MOST] + b"\xff" * 99)
    assert sum(message.get("type") == "prediction" for message in whole) >= 4


def test_a_running_clock_is_never_overtaken(tmp_path):
    (tmp_path / "game.aoe2record").write_bytes(MATCH)
    with serving("replay", tmp_path, "--paused", "--speed=300", "--ratings=off") as server:
        viewer = server.viewer()
        viewer.until("status", state="paused")
        desk = server.desk()
        desk.command("play")
        viewer.until("prediction", lambda message: message["game_ms"] > 100_000)
        on_air = desk.command("pause")["game_ms"]
        viewer.until("status", state="paused")
        viewer.catch_up()
        assert max(times_in(viewer.messages)) == on_air
        due = [one for one in predictions_of(MATCH) if one["game_ms"] <= on_air]
        assert viewer.last("prediction") == due[-1]
        desk.command("speed", times=0, confirm=True)
        desk.command("play")
        viewer.until("result")
        late = server.viewer()
        assert viewer.all("marker") == late.until("history")["markers"] != []


def test_a_match_under_way_is_held_and_a_restart_reopens_it_paused(tmp_path):
    path = tmp_path / "rec.aoe2record"
    path.write_bytes(MATCH[:MOST])
    with serving("live", tmp_path) as server:
        desk = server.viewer("/ws/desk")
        desk.until("desk", held=True)
        assert desk.last("status")["state"] == "waiting" and not desk.all("match")
        state = desk.command("seek", to="5:00")
        assert not state["held"] and not state["paused"] and state["lag_ms"] > 400_000
        desk.command("pause")
        desk.command("seek", to="5:00")
        before = desk.last("history"), desk.last("prediction")
    append(path, MATCH[MOST:])
    path.rename(tmp_path / "MP Replay.aoe2record")
    path.write_bytes(RETURN_MATCH[:-3000])
    with serving("live", tmp_path) as server:
        desk = server.viewer("/ws/desk")
        assert desk.until("desk", loaded=True)["game_ms"] == 300_000
        assert desk.last("status")["state"] == "paused"
        assert (desk.last("history"), desk.last("prediction")) == before
        eventually(lambda: not desk.ask("next")["error"])
        assert desk.last("desk")["held"]


def test_a_newer_match_waits_for_the_end_on_air_and_the_score_follows_the_players(tmp_path):
    with serving("live", tmp_path) as server:
        desk = server.viewer("/ws/desk")
        desk.until("status", reason="Waiting for a match.")
        (tmp_path / "1.aoe2record").write_bytes(MATCH[:MOST])
        desk.until("status", state="playing")
        append(tmp_path / "1.aoe2record", MATCH[MOST:])
        (tmp_path / "2.aoe2record").write_bytes(RETURN_MATCH[:-3000])
        eventually(lambda: desk.command("set", reveal=True)["queued"])
        assert desk.command("set", reveal=False)["queued"] == 0
        assert len(desk.all("match")) == 1 and not desk.all("result")
        desk.command("head", confirm=True)
        assert desk.last("result")["winner"] == 0
        desk.until("match")
        assert desk.until("clock")["game_ms"] < 1000
        row = server.feed()
        assert (row["left_name"], row["left_score"], row["right_score"]) == ("Ada", "1", "0")


@pytest.fixture
def pack(tmp_path):
    with zipfile.ZipFile(tmp_path / "pack.zip", "w") as archive:
        archive.writestr("game 10.aoe2record", MATCH + bytes(999) + b"DUMMYREC")
        archive.writestr("game 2.aoe2record", RETURN_MATCH)
        archive.writestr("game 1.aoe2record", MATCH)
    return tmp_path / "pack.zip"


def test_a_pack_is_stepped_through_from_the_desk(pack, tmp_path):
    with serving("live", tmp_path / "nothing yet") as server:
        desk = server.desk()
        assert "no such file" in desk.ask("open", path=str(tmp_path / "absent"))["error"]
        listed = desk.ask("browse", path=str(tmp_path))["entries"]
        assert [entry["name"] for entry in listed] == ["..", "pack.zip"]
        state = desk.command("open", path=f'"{pack}"')
        assert [name[5:-11] for name in state["pack"]] == ["1", "2", "10"]
        assert state["paused"] and state["lag_ms"] is state["length_ms"] is None
        first = desk.last("match")
        assert desk.ask("seek", to="99:00")["confirm"] and not desk.all("result")
        desk.command("seek", to="99:00", confirm=True)
        assert desk.last("status")["state"] == "finished"
        start = len(desk.messages)
        desk.command("nudge", seconds=-5)
        kinds = [message["type"] for message in desk.messages[start:]]
        assert "history" in kinds and "result" not in kinds and server.feed()["winner"] == ""
        assert desk.command("next")["pack_index"] == 1 and desk.last("match") != first
        eventually(lambda: not desk.ask("next")["error"])
        assert desk.last("match") == first  # a decoy
        assert desk.ask("next")["error"]
        assert desk.command("set", reveal=True)["length_ms"] == 900_000
        assert desk.command("live")["source"] == "live"
        assert desk.last("status")["state"] == "waiting"
        desk.command("pick", index=1)
        desk.command("seek", to=60_000)
    with serving("live", tmp_path / "nothing yet") as server:
        state = server.viewer("/ws/desk").until("desk", loaded=True)
        assert (state["source"], state["pack_index"], state["game_ms"]) == ("replay", 1, 60_000)


def test_replay_at_max_speed_plays_on_and_keeps_serving(tmp_path):
    (tmp_path / "1.aoe2record").write_bytes(RETURN_MATCH)
    (tmp_path / "2.aoe2record").write_bytes(MATCH)
    with serving("replay", tmp_path, "--speed=max", "--ratings=off") as server:
        viewer = server.viewer()
        viewer.until("result", game_ms=900_000)
        assert viewer.last("prediction") == predictions_of(MATCH)[-1]
        assert len(viewer.all("prediction")) > 100
        assert server.feed()["winner"] == "Ada"
        validator = Draft202012Validator(json.loads(server.request("/schema.json").text))
        desk = server.desk()
        desk.ask("browse")
        for message in {m["type"]: m for m in viewer.messages + desk.messages}.values():
            validator.validate(message)
        assert not validator.is_valid(viewer.last("prediction") | {"win": "most"})
