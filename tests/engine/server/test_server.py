"""The server as pages, broadcast software and other websites meet it."""

import asyncio
import contextlib
import errno
import json
import os
import re
import signal
import socket
import struct
import subprocess
import sys
from collections import Counter
from functools import partial
from pathlib import Path

import pytest
from builder import build
from serving import HANDSHAKE, PATIENCE, Client, append, eventually, serving
from support import ROOT, run
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect as connect_now

from initiative.engine.messages import Prediction, Result, Status, Why
from initiative.engine.server import feeds
from initiative.engine.server.connection import serve
from initiative.engine.server.schema import schema
from initiative.engine.server.viewers import MAX_BACKLOG_BYTES, Viewers
from initiative.storage import data_folder

HOSTILE = "<b>[red]=名"
MATCH = build(seconds=120, names=(HOSTILE, "Bo"))
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and a pseudo-terminal")


@pytest.fixture
def game(tmp_path):
    (tmp_path / "game.aoe2record").write_bytes(MATCH)
    return tmp_path / "game.aoe2record"


def refused(server, route, **options):
    with pytest.raises(InvalidStatus) as refusal:
        server.viewer(route, **options)
    return refusal.value.response.status_code == 403


def test_other_websites_can_neither_read_nor_control(game):
    with serving("replay", game, "--paused") as server:
        for origin in ("https://site.example", "null", "file://", "http://127.0.0.1:1"):
            assert refused(server, "/ws", origin=origin) and refused(
                server, "/ws/desk", origin=origin
            )
            assert server.request("/feed.json", Origin=origin).status == 403
        for host in ("site.example", f"127.0.0.1.example:{server.port}", "[", ""):
            for route in ("/", "/feed.json", "/ws"):
                assert server.request(route, Host=host, Origin=f"http://{host}").status == 403
        assert server.viewer(origin="http://absolute").receive()["type"] == "status"
        assert refused(server, "/ws/desk", origin="http://absolute")
        server.viewer("/ws/desk", origin=f"http://localhost:{server.port}").until("desk")

        for route, framed in (("/", False), ("/desk", False), ("/overlay?layout=bar", True)):
            page = server.request(route)
            assert page.status == 200 and page.headers["Content-Type"].startswith("text/html")
            assert ("frame-ancestors" not in page.headers["Content-Security-Policy"]) == framed
        for route in ("/pages/../station.py", "/pages/%2e%2e/station.py", "/pages/", "/nothing"):
            assert server.request(route).status == 404

        viewer = server.viewer()
        viewer.socket.send('{"type": "show", "on": false}')  # a viewer is not a desk
        desk = server.desk()
        for text in ("", "[]", '{"type": "fly"}', '{"type": "speed", "times": -1}', b"\xff"):
            desk.socket.send(text)
            assert desk.until("reply")["error"]
        assert desk.last("scene")["visible"]
        for flood in (["x" * 70_000], ["{}"] * 1000):
            client = server.desk()
            with pytest.raises(ConnectionClosed):
                for text in flood:
                    client.socket.send(text)
                client.until("nothing")


def test_on_the_lan_control_needs_the_token(game):
    with serving("replay", game, "--lan") as server:
        token = eventually(lambda: re.search(r"token=(\S+)", server.log))[1]
        assert refused(server, "/ws/desk") and refused(server, "/ws/desk?token=wrong")
        server.desk(f"?token={token}").command("show")
        assert server.request("/feed.json", Host=f"192.0.2.7:{server.port}").status == 200
        assert server.request("/feed.json", Host="site.example").status == 403
        viewer = server.viewer()
        viewer.until("prediction")
        assert token not in json.dumps(viewer.messages) + server.request("/desk").text


def test_actions_feeds_and_settings(game):
    with serving("replay", game, "--paused") as server:
        desk = server.viewer("/ws/desk")
        links = desk.until("desk", loaded=True)["links"]
        token = links["action"].rpartition("=")[2]

        def act(action):
            return server.request(f"/action/{action}", "POST", Authorization=f"Bearer {token}")

        assert server.request("/action/swap", "POST").status == 403
        assert server.request(f"/action/swap?token={token}").status == 405
        assert server.request(f"/action/swap?token={token}", "POST").status == 200
        for action in ("seek?to=1:00", "nudge?seconds=-5", "rename?name=Bo&to=B%C3%B6"):
            assert act(action).status == 200
        assert act("set?score=2-1&title=Final&text_files=true").status == 200
        assert [act(bad).status for bad in ("fly", "point?side=2", "next")] == [400, 400, 409]
        for slip in ("head", "speed?times=0", "seek?to=99:00"):
            answer = act(slip)
            assert answer.status == 409 and json.loads(answer.text)["confirm"]
        row = server.feed()
        assert (row["left_name"], row["right_name"], row["clock"]) == ("Bö", HOSTILE, "0:55")
        assert (row["left_score"], row["title"]) == ("1", "Final")
        win = desk.until("prediction", lambda one: 0 < one["game_ms"] <= 55_000)["win"]
        assert row["right_percent"] == f"{win[0]:.0%}"
        assert Path(links["text_folder"], "left_name.txt").read_text("utf-8") == "Bö"
        assert f"{server.url}/overlay" in Path(links["obs_file"]).read_text("utf-8")
        act("show?on=false")
        assert set(server.feed().values()) == {"paused", ""}
        act("rename?name=Bo&to=%1B[2J")
        eventually(lambda: " [2J" in server.log)
        assert "\x1b" not in server.log
        scene = server.viewer().until("scene")
    with serving("replay", game, "--paused", port=server.port) as server:
        desk = server.viewer("/ws/desk")
        state = desk.until("desk", loaded=True)
        assert (state["links"], state["game_ms"], desk.last("scene")) == (links, 55_000, scene)


def test_broken_settings_are_kept_aside_and_newer_ones_refused(game):
    path = data_folder() / "settings.json"
    path.write_text('{"version": 99}')
    assert "newer release" in run("replay", game, "--port", 0).stderr
    path.write_text('{"version": 1, "scene": 5')
    with serving("replay", game) as server:
        assert server.viewer().until("scene")["visible"]
    (kept,) = data_folder().glob("*.unreadable")
    assert kept.read_text().endswith("5")


def test_a_busy_port_says_who_has_it(game):
    with socket.create_server(("127.0.0.1", 0)) as other:
        done = run("replay", game, "--port", other.getsockname()[1])
    assert done.returncode and "another program" in done.stderr and done.stderr.count("\n") == 1
    with serving("replay", game) as server:
        done = run("live", game, "--port", server.port)
        assert done.returncode and f"already running, at {server.url}/desk" in done.stderr


@pytest.mark.parametrize("content", [None, b"", bytes(range(200, 256))], ids=range(3))
def test_replay_of_a_bad_file_is_one_line(tmp_path, content):
    path = tmp_path / "bad.aoe2record"
    if content is not None:
        path.write_bytes(content)
    done = run("replay", path, "--port", 0)
    assert done.returncode and done.stderr.count("\n") == 1 and "bad.aoe2record" in done.stderr


def test_a_slow_viewer_skips_only_predictions_and_a_stuck_one_is_dropped():
    async def scenario(listener):
        viewers, served = Viewers(), asyncio.Queue()

        async def attend(connection, _):
            connection.upgrade()
            viewers.add(connection, [])
            served.put_nowait(connection)
            async for _ in connection.messages():
                pass

        def predict(seq):
            viewers.broadcast([Prediction(seq, 0, 0, (0.5, 0.5), 0, Why(0, 0, 0, 0), 0)])

        running = asyncio.create_task(serve(listener, attend, 10))
        async with connect(f"ws://127.0.0.1:{listener.getsockname()[1]}", proxy=None) as client:
            transport = (await served.get()).transport
            for seq in range(50_000):  # the client gets no turn to read
                predict(seq)
            assert transport.get_write_buffer_size() < 1000
            viewers.broadcast([Result(0, 0)])
            received = []
            while not received or received[-1]["type"] != "result":
                received.append(json.loads(await client.recv()))
            assert len(received) < 40_000 and received[-2]["seq"] == 49_999
            for _ in range(40):
                viewers.broadcast([Status("failed", "x" * MAX_BACKLOG_BYTES)])
            assert transport.is_closing()
        running.cancel()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        asyncio.run(scenario(listener))


def test_remote_controls_need_the_token_and_nothing_else(game):
    with serving("replay", game, "--paused") as server:
        desk = server.viewer("/ws/desk")
        token = desk.until("desk", loaded=True)["links"]["action"].rpartition("=")[2]
        nudge, as_json = f"/action/nudge?token={token}", {"Content-Type": "application/json"}
        # Companion sends a body with every POST.
        assert server.request(f"{nudge}&seconds=1", "POST", "{}", **as_json).status == 200
        assert server.request(nudge, "POST", '{"seconds": 2}', **as_json).status == 200
        assert server.request(f"{nudge}&seconds=4", "POST", iter([b"{", b"}"])).status == 200
        for origin in ("file://", "null"):
            asking = {"Origin": origin, "Access-Control-Request-Headers": "authorization"}
            leave = server.request("/action/nudge", "OPTIONS", **asking)
            assert leave.status == 200
            assert leave.headers["Access-Control-Allow-Headers"] == "authorization"
            bearer = {"Origin": origin, "Authorization": f"Bearer {token}"}
            done = server.request("/action/nudge?seconds=8", "POST", **bearer)
            assert (done.status, done.headers["Access-Control-Allow-Origin"]) == (200, "*")
            stranger = server.request("/action/nudge?seconds=60&token=x", "POST", Origin=origin)
            assert stranger.status == 403 and "Access-Control-Allow-Origin" not in stranger.headers
        assert (
            server.request("/action/play", "OPTIONS", Origin="https://site.example").status == 403
        )
        assert server.request(f"/action/connectobs?token={token}", "POST").status == 400
        assert server.feed()["clock"] == "0:23"


def test_clients_that_reset_or_talk_nonsense_leave_the_port_open(game):
    with serving("replay", game) as server:
        for sent in (
            b"",
            b"GET /ws HTTP/1.1\r\n",
            b"\x16\x03\x01junk\r\n\r\n",
            b"GET /" + bytes(99_999),
        ):
            for _ in range(10):
                with socket.create_connection(("127.0.0.1", server.port)) as client:
                    reset = struct.pack("hh" if sys.platform == "win32" else "ii", 1, 0)
                    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, reset)
                    with contextlib.suppress(ConnectionError):
                        client.sendall(sent)
        assert server.request("/ws").status == 426 and server.request("/ping", "HEAD").status == 405
        server.viewer().until("prediction")


@posix
def test_viewers_are_refused_before_the_recording_cannot_be_opened(tmp_path):
    import resource

    (path := tmp_path / "rec.aoe2record").write_bytes(MATCH[:-2000])
    limit = partial(resource.setrlimit, resource.RLIMIT_NOFILE, (256, 256))
    with (
        serving("live", path, "--clock", "head", preexec_fn=limit) as server,
        contextlib.ExitStack() as crowd,
    ):
        (first := server.viewer()).until("prediction")
        answers = Counter()
        for _ in range(300):
            viewer = crowd.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            viewer.sendall(HANDSHAKE)
            answers[viewer.recv(12)[-3:]] += 1
        assert set(answers) == {b"101", b"503"} and answers[b"101"] > 100
        assert server.desk().last("desk")["viewers"] == answers[b"101"] + 1
        append(path, MATCH[-2000:])
        first.until("result")


def test_a_desks_own_preview_is_not_a_viewer(game):
    with serving("replay", game) as server:
        server.viewer("/ws?preview").until("scene")
        server.viewer().until("scene")
        assert server.desk().last("desk")["viewers"] == 1


@posix
def test_the_picker_survives_a_link_that_leads_in_a_circle(game):
    (loop := game.with_name("loop")).symlink_to(game.with_name("loop"))
    with serving("replay", game) as server:
        desk = server.desk()
        assert desk.ask("browse", path=str(loop))["error"]
        assert desk.ask("open", path=str(loop))["error"]
        assert len(desk.ask("browse", path=str(game.parent))["entries"]) == 2


@posix
@pytest.mark.parametrize("stop", ["SIGTERM", "SIGHUP"])
def test_no_stale_number_stays_in_the_text_files(game, stop):
    with serving("replay", game) as server:
        desk = server.viewer("/ws/desk")
        desk.until("prediction")
        folder = Path(desk.command("set", text_files=True)["links"]["text_folder"])
        assert (folder / "left_percent.txt").read_text().endswith("%")
        server.process.send_signal(getattr(signal, stop))
        assert server.process.wait(PATIENCE) == 0
    assert {file.read_text() for file in folder.iterdir()} == {""}


def test_a_full_disk_empties_the_text_files(tmp_path, monkeypatch):
    def full(*_, **_options):
        raise OSError(errno.ENOSPC, "No space left on device")

    files = feeds.TextFiles(tmp_path)
    files.write({"left_percent": "84%", "clock": "1:00"})
    monkeypatch.setattr(feeds, "write_atomically", full)
    with pytest.raises(OSError, match="No space"):
        files.write({"left_percent": "84%", "clock": "1:01"})
    assert [file.read_text() for file in tmp_path.iterdir()] == ["", ""]


def test_a_terminal_that_takes_no_output_does_not_stop_the_broadcast(game):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # Each line of the log is made longer than the pipe holds, and nobody reads it.
    script = "from initiative.engine.cli import app, console\n"
    script += "console.printable = lambda text: text * 9000; app.main()"
    command = [sys.executable, "-c", script, "replay", game, "--port", str(port)]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        try:
            assert process.stderr.read(7) == b"Overlay"
            with connect_now(
                f"ws://127.0.0.1:{port}/ws", proxy=None, open_timeout=PATIENCE
            ) as link:
                Client(link).until("prediction", lambda one: one["game_ms"] > 1000)
        finally:
            process.kill()


@posix
def test_keys_in_a_terminal_and_ctrl_c(tmp_path):
    keyboard, terminal = os.openpty()
    (tmp_path / "rec.aoe2record").write_bytes(MATCH[:-2000])
    with serving("live", tmp_path, stdin=terminal) as server:
        desk = server.viewer("/ws/desk")
        desk.until("desk", held=True)
        os.write(keyboard, b"t0:49\x7f0\r")
        assert 40_000 <= desk.until("desk", held=False)["game_ms"] < 49_000
        for key, state in ((b" ", "paused"), (b"\x1b[Hl", "at_head"), (b"s", "spectating")):
            os.write(keyboard, key)
            desk.until("desk", **{state: True})
        assert desk.last("scene")["visible"]
        desk.command("set", text_files=True)
        percent = Path(desk.last("desk")["links"]["text_folder"], "left_percent.txt")
        assert percent.read_text().endswith("%")
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(PATIENCE) == 0 and percent.read_text() == ""
    os.close(keyboard)
    os.close(terminal)


def test_the_client_in_the_docs_runs(game):
    text = (ROOT / "docs/messages.md").read_text("utf-8")
    (code,) = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert len(code.splitlines()) <= 10
    with serving("replay", game, "--speed", "max") as server:
        command = [sys.executable, "-c", code.replace("7341", str(server.port))]
        printed = subprocess.check_output(command, text=True, timeout=PATIENCE)
    assert "%" in printed


def test_the_published_schema_is_current():
    path = ROOT / "docs/schema.json"
    assert path.read_text("utf-8") == schema().decode(), "save the server's /schema.json there"
