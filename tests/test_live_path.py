"""A smoke test of what differs between systems. ``tests/on-wine`` runs it in a Windows Python."""

import socket
import struct
import sys

from builder import build
from obs_rig import PASSWORD, StandIn
from pictures import scenery, write
from serving import append, serving
from support import run

from initiative.adapters.games import SIMULATED


def reset(port):
    """Connect, and close with a reset in place of a goodbye."""
    with socket.create_connection(("127.0.0.1", port)) as client:
        linger = struct.pack("hh" if sys.platform == "win32" else "ii", 1, 0)
        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)


def test_a_live_match_outlasts_clients_that_reset_and_its_own_renaming(tmp_path):
    match, path = build(seconds=30, names=("Åsa", "风林")), tmp_path / "rec.aoe2record"
    with serving("live", tmp_path, "--clock", "head") as server:
        viewer = server.viewer()
        viewer.until("status", state="waiting")
        for _ in range(20):
            reset(server.port)
        path.write_bytes(match[:-600])
        viewer.until("match")
        append(path, match[-600:-300])
        late = server.viewer()
        assert late.until("match")["sides"][1]["players"][0]["name"] == "风林"
        append(path.rename(tmp_path / "MP Replay.aoe2record"), match[-300:])
        assert late.until("result")["winner"] is not None


def test_the_clock_is_read_from_the_picture():
    picture = write(scenery(320, 96), "12:34", 0.4, 0.5, 20)
    with StandIn(lambda: picture) as obs, serving("replay", SIMULATED) as server:
        desk = server.desk()
        desk.command("connectobs", address=obs.address, password=PASSWORD)
        desk.command("readclock", source="Game")
        desk.command("findclock", box=[0.3, 0.2, 0.7, 0.8])
        server.viewer().until("clock", game_ms=754_500, rate=0)


def test_piped_output_keeps_its_curve():
    done = run("predict", SIMULATED)
    assert done.returncode == 0 and "?" not in done.stdout and "█" in done.stdout
