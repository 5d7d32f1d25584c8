"""``live``, from a growing file to a real websocket client."""

import asyncio
import json
import os
import random
import subprocess
import time
import weakref
import zipfile

from builder import build
from serving import PATIENCE, append, eventually, predictions_of, serving
from support import DATA, needs_data, recording, run, table

from initiative.engine.broadcast.bookmark import Marks
from initiative.engine.broadcast.broadcast import Launch
from initiative.engine.broadcast.scene import Choices
from initiative.engine.match.choice import learned_path
from initiative.engine.messages import MatchCard, Result
from initiative.engine.server.runner import Runner
from initiative.models.file import load_model
from initiative.storage import cache_folder

HEAD = ("--spectating", "--clock", "head", "--ratings", "off")
MATCH, OTHER = build(seed=1, seconds=300), build(seed=2, seconds=200, winner=1)
HALF = len(MATCH) * 2 // 3


def pieces(data, rng, largest):
    start = 0
    while start < len(data):
        end = start + rng.choice([1, 7, rng.randrange(1, 4000), rng.randrange(1, largest)])
        yield data[start:end]
        start = end


def duels(count):
    rows = sorted(table("aoe2/duels.csv"), key=lambda row: int(row["clock_ms"]))
    return [row for row in rows if int(row["clock_ms"]) > 600_000][:count]


def by_match(messages):
    """Each match's predictions and result."""
    matches = {}
    for message in messages:
        if message["type"] == "match":
            current = matches.setdefault(message["id"], [])
        elif message["type"] in ("prediction", "result"):
            current.append(message)
    return matches


def side_of(card, number):
    return next(n for n, side in enumerate(card["sides"]) if side["players"][0]["number"] == number)


@needs_data
def test_a_real_recording_is_followed_and_a_late_viewer_gets_it_all(tmp_path):
    (row,) = duels(1)
    data, path = recording(f"aoe2/duels/{row['file']}"), tmp_path / "rec.aoe2record"
    expected = predictions_of(data)
    with serving("live", path, *HEAD) as server:
        viewer = server.viewer()
        assert viewer.receive()["state"] == "waiting"
        start = len(data) * 2 // 3
        append(path, data[:start])
        card = viewer.until("match")
        for offset in range(start, len(data), 8000):
            append(path, data[offset : offset + 8000])
            time.sleep(0.01)
        result = viewer.until("result")
        assert result["winner"] == side_of(card, int(row["winner"]))
        received = viewer.all("prediction")
        assert len(received) > 5 and received[-1] == expected[-1]
        assert all(one == expected[one["seq"]] for one in received)

        late = server.viewer()
        late.until("scene")
        kinds = ["status", "match", "history", "prediction", "result"]
        assert [message["type"] for message in late.messages[:5]] == kinds
        assert late.messages[0]["state"] == "finished" and late.last("result") == result
        times = late.last("history")["game_ms"]
        assert times[0] < 10_000 and times[-1] == expected[-1]["game_ms"] and len(times) > 50


@needs_data
def test_a_series_of_real_matches_with_every_fault(tmp_path):
    folder, away, rng = tmp_path / "Spiele 游戏" / "savegame", tmp_path / "away", random.Random(5)
    rec = folder / "rec.aoe2record"

    def replace(path, written):
        away.write_bytes(written)
        away.replace(path)

    def shrink(path, written):
        path.write_bytes(written[:-50_000])
        time.sleep(0.4)
        append(path, written[-50_000:])

    def vanish(path, _):
        path.rename(away)
        time.sleep(0.4)
        away.rename(path)

    def lock(path, _):
        path.chmod(0)
        time.sleep(0.2)
        path.chmod(0o644)

    def download(*_):
        for content in (b"", OTHER):  # some browsers first reserve the name
            (folder / "downloaded.aoe2record").write_bytes(content)
            time.sleep(0.8)

    faults = [replace, shrink, vanish, lock, download]
    with serving("live", folder, *HEAD) as server:
        viewer = server.viewer()
        viewer.until("status", reason="Waiting for a match.")
        folder.mkdir(parents=True)
        for number, (row, fault) in enumerate(zip(duels(5), faults, strict=True)):
            data, final = (
                recording(f"aoe2/duels/{row['file']}"),
                folder / f"MP Replay v1 ({number}).aoe2record",
            )
            path = final if number % 2 else rec
            body = int.from_bytes(data[:4], "little") + 60_000
            append(path, data[:3000])  # the header is not complete
            time.sleep(0.6)
            append(path, data[3000:body])
            viewer.until("match")
            middle = (body + len(data)) // 2
            for part in (data[body:middle], data[middle:]):
                for piece in pieces(part, rng, 100_000):
                    append(path, piece)
                    time.sleep(0.002)
                if path.stat().st_size == middle:
                    fault(path, data[:middle])
            path.rename(final)
            viewer.until("result")
    lines = run(
        "predict", *sorted(folder.glob("MP *")), "--format=jsonl", "--ratings=off"
    ).stdout.splitlines()
    printed, received = by_match(map(json.loads, lines)), by_match(viewer.messages)
    assert list(received) == list(printed) and len(printed) == 5
    for (*some, result), (*every, final) in zip(received.values(), printed.values(), strict=True):
        assert result == final and some[-1] == every[-1]
        assert all(one == every[one["seq"]] for one in some)


def test_a_reused_name_ends_the_old_match_without_a_winner(tmp_path):
    path = tmp_path / "rec.aoe2record"
    path.write_bytes(MATCH[:HALF])
    with serving("live", tmp_path, *HEAD) as server:
        viewer = server.viewer()
        first = viewer.until("match")
        path.write_bytes(OTHER[:-3000])
        assert viewer.until("result")["winner"] is None
        assert viewer.until("match")["id"] != first["id"]
        append(path, OTHER[-3000:])
        assert viewer.until("result")["winner"] == 1


def test_silence_is_a_stall_and_the_match_goes_on(tmp_path):
    path = tmp_path / "rec.aoe2record"
    path.write_bytes(MATCH[:HALF])
    os.utime(path, (time.time() - 120,) * 2)
    with serving("live", tmp_path, *HEAD) as server:
        viewer = server.viewer()
        viewer.until("status", state="stalled")
        append(path, MATCH[HALF:-3000])
        viewer.until("status", state="playing")
        assert not viewer.all("result")
        desk = server.desk()
        desk.command("end")
        assert viewer.until("result")["winner"] is None
        append(path, MATCH[-3000:])
        eventually(lambda: desk.command("set", reveal=True)["length_ms"] == 300_000)
        since = {one["type"] for one in viewer.catch_up()}
        assert since <= {"clock", "activity", "series", "caption", "prediction"}
        assert server.feed()["winner"] == ""


def test_following_goes_on_after_what_cannot_be_shown(tmp_path):
    with serving("live", tmp_path, *HEAD) as server:
        viewer = server.viewer()
        (tmp_path / "a.aoe2record").write_bytes(build(teams=(0, 0, 0), seconds=30)[:-500])
        assert viewer.until("status", state="unsupported")["reason"]
        (tmp_path / "b.aoe2record").write_bytes(bytes(range(200, 256)) * 50)
        assert viewer.until("status", state="failed")["reason"]
        assert not viewer.all("match")
        path = tmp_path / "no extension"
        path.write_bytes(MATCH[:HALF])
        viewer.until("prediction")
        append(path, b"\xff" * 5000)
        assert "damaged" in viewer.until("status", state="failed")["reason"]


def test_a_chapter_offset_that_is_filled_in_later_changes_nothing(tmp_path):
    early, late = (build(seconds=200, chapters=1, chapter_offsets=known) for known in (False, True))
    path, cut = tmp_path / "rec.aoe2record", len(early) - 3000
    path.write_bytes(early[:cut])
    with serving("live", path, *HEAD) as server:
        viewer = server.viewer()
        viewer.until("prediction")
        with path.open("r+b") as file:
            file.write(late)
        viewer.until("result", winner=0)
        assert viewer.last("prediction") == predictions_of(late)[-1]
        assert len(viewer.all("match")) == 1


def test_finished_matches_leave_no_task_or_match_behind(tmp_path):
    async def scenario():
        sent, path, left = asyncio.Queue(), tmp_path / "rec.aoe2record", []
        runner = Runner(Launch(place=path, at_head=True), Choices(), Marks(), sent.put_nowait)
        running, matches = asyncio.create_task(runner.run()), weakref.WeakSet()
        for seed in range(6):
            data = build(seed=seed, seconds=20)
            for part, awaited in ((data[:-500], MatchCard), (data[-500:], Result)):
                append(path, part)
                while not any(isinstance(message, awaited) for message in await sent.get()):
                    pass
            matches.add(runner.broadcast.slot.source.match)
            path.rename(tmp_path / str(seed))
            while any(task.get_coro().__name__ == "_ask" for task in asyncio.all_tasks()):
                await asyncio.sleep(0.01)  # the players' look-up may outlast so short a match
            left.append(len(asyncio.all_tasks()))
        running.cancel()
        assert len(set(left[1:])) == 1 and len(matches) <= 2

    asyncio.run(asyncio.wait_for(scenario(), PATIENCE))


def test_a_killed_server_is_back_with_the_same_curve(tmp_path):
    (tmp_path / "rec.aoe2record").write_bytes(MATCH[:HALF])
    curves = []
    for _ in range(2):
        with serving("live", tmp_path, *HEAD) as server:
            curves.append(server.viewer().until("history"))
            log = server.log
    assert curves[0] == curves[1] and len(curves[0]["win"]) > 20
    assert "Compiling" not in log


def test_a_players_own_match_is_withheld_on_every_output(tmp_path):
    own, path = build(seconds=300, cameras=True), tmp_path / "rec.aoe2record"
    path.write_bytes(own[:-9000])
    with serving("live", path, "--clock", "head") as server:
        viewer, desk = server.viewer(), server.desk()
        viewer.until("status", state="withheld")
        state = desk.command("set", text_files=True, reveal=True)
        assert state["lag_ms"] is None and state["length_ms"] is None
        desk.command("open", path=str(path))  # no way round through the recordings either
        assert desk.last("status")["state"] == "withheld"
        desk.command("live")
        viewer.catch_up()
        for client in (viewer, desk):
            assert not {"match", "prediction", "activity"} & {m["type"] for m in client.messages}
        assert set(server.feed().values()) == {"withheld", ""} and "%" not in server.log

        assert desk.command("set", spectating=True)["spectating"]
        viewer.until("prediction")
        desk.command("set", spectating=False)
        viewer.until("status", state="withheld")
        assert viewer.until("history")["win"] == [] and server.feed()["left_percent"] == ""
        append(path, own[-9000:])
        viewer.until("result", winner=0)


def test_ending_a_withheld_match_by_hand_shows_nothing(tmp_path):
    (tmp_path / "rec.aoe2record").write_bytes(build(seconds=100, cameras=True)[:-3000])
    with serving("live", tmp_path) as server:
        desk = server.viewer("/ws/desk")
        desk.until("status", state="withheld")
        desk.command("end")
        desk.catch_up()
        assert desk.last("status")["state"] == "withheld" and not desk.all("match")


@needs_data
def test_a_real_capture_against_the_ai_is_not_withheld(tmp_path):
    path = tmp_path / "rec.aoe2record"
    mid, whole = (DATA / f"aoe2/live/player-{n}.aoe2record" for n in ("mid-game", "finished"))
    path.write_bytes(mid.read_bytes())
    with serving("live", tmp_path, "--clock", "head") as server:
        viewer = server.viewer()
        viewer.until("prediction")
        append(path, whole.read_bytes()[path.stat().st_size :])
        viewer.until("result")


def test_the_games_folder_is_found_with_no_arguments(tmp_path):
    folder = tmp_path / "Games/Age of Empires 2 DE/7656/savegame"
    folder.mkdir(parents=True)
    (folder / "finished.aoe2record").write_bytes(OTHER)
    home = {"HOME": str(tmp_path), "USERPROFILE": str(tmp_path)}
    cache = {"INITIATIVE_CACHE": str(cache_folder())}
    with serving("live", env=os.environ | home | cache) as server:
        viewer = server.viewer()
        viewer.until("status", reason="Waiting for a match.")
        (folder / "rec.aoe2record").write_bytes(MATCH[:HALF])
        viewer.until("status", state="playing")
        assert viewer.until("clock")["game_ms"] < 1000


def test_json_lines_on_standard_input():
    players = [{"number": n, "name": f"P{n}", "origin": [n * 30, 50]} for n in (1, 2)]
    match = {"type": "match", "format": 1, "game": "toy", "map_size": [99, 99], "players": players}
    move = {"type": "move", "player": 1, "y": 50, "subjects": [1, 2]}
    moves = [move | {"game_ms": n * 1000, "x": n} for n in range(90)]
    resign = {"type": "resign", "game_ms": 99_000, "player": 2}
    lines = [f"{json.dumps(line)}\n".encode() for line in (match, *moves, resign)]
    with serving("live", "-", *HEAD, stdin=subprocess.PIPE) as server:
        viewer = server.viewer()
        server.process.stdin.write(b"".join(lines[:-2]))
        server.process.stdin.flush()
        viewer.until("prediction")
        server.process.stdin.write(b"".join(lines[-2:]))
        server.process.stdin.close()
        viewer.until("result")
        assert viewer.last("prediction") == predictions_of(b"".join(lines))[-1]


def test_a_zip_given_to_live_is_played(tmp_path):
    with zipfile.ZipFile(tmp_path / "game.zip", "w") as archive:
        archive.writestr("game.aoe2record", OTHER)
    with serving("live", tmp_path / "game.zip", *HEAD) as server:
        server.viewer().until("result", winner=1)


def test_learning_happens_beside_the_socket_and_the_next_match_goes_on_air(tmp_path):
    path, data = tmp_path / "rec.aoe2record", build(seed=99, seconds=1500)
    path.write_bytes(data[:-50_000])
    with serving("live", path, *HEAD, "--learn") as server:
        viewer = server.viewer()
        viewer.until("match")
        append(path, data[-50_000:])
        viewer.until("result")
        path.write_bytes(MATCH)
        viewer.until("result")
        assert "Learned" not in server.log  # the next match went on air first
        eventually(lambda: "Learned from 1 match." in server.log)
        path.write_bytes(OTHER)
        viewer.until("result")
        assert viewer.last("prediction") == predictions_of(OTHER)[-1]
    assert len(load_model(learned_path("aoe2")).card.learned) == 1


def test_demo_plays_a_match_that_says_it_is_simulated():
    with serving("demo", "--speed", "600") as server:
        viewer = server.viewer()
        assert any("simulated" in caveat.lower() for caveat in viewer.until("match")["caveats"])
        viewer.until("result")
        assert len(viewer.all("prediction")) > 1
