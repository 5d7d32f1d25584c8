"""Real OBS under Xvfb, read by a real server. ``bench/picture.py`` measures how closely."""

import pytest
from obs_rig import HAS_OBS, PASSWORD, play, real_obs
from pictures import NORMAL, Shot, make_video
from serving import serving
from support import NO_SKIPS

from initiative.adapters.games import SIMULATED

pytestmark = pytest.mark.skipif(not HAS_OBS and not NO_SKIPS, reason="needs obs, Xvfb and ffmpeg")


def test_the_overlay_follows_a_video_in_obs(tmp_path):
    """The first video loops and the others end on a still, so a slow machine misses nothing."""
    scripts = {"runs": [Shot(8, NORMAL, 600)], "rewound": [Shot(1, 0, 125)]}
    scripts["break"] = [Shot(1, 0, cutaway=True)]
    for name, script in scripts.items():
        make_video(tmp_path / f"{name}.mp4", script, 640, 360)

    with serving("replay", SIMULATED) as server:
        # A command's effect can come before its reply, so another desk watches for it.
        desk, watcher, viewer = server.desk(), server.desk(), server.viewer()
        with real_obs() as (address, obs):

            def cut_to(name):
                settings = {"local_file": str(tmp_path / f"{name}.mp4"), "looping": name == "runs"}
                obs.request("SetInputSettings", inputName="Game", inputSettings=settings)

            play(obs, "Game", tmp_path / "runs.mp4")
            cut_to("runs")
            desk.command("connectobs", address=address, password="wrong")
            watcher.until("picture", obs="refused")
            desk.command("connectobs", address=address, password=PASSWORD)
            watcher.until("picture", lambda picture: "Game" in picture["sources"])
            desk.command("readclock", source="Game")
            viewer.until(
                "clock", lambda clock: clock["rate"] and 600 <= clock["game_ms"] / 1e3 < 617
            )
            cut_to("rewound")
            viewer.until("clock", game_ms=125_500, rate=0)
            cut_to("break")
            watcher.until("picture", status="lost", obs="connected")
        watcher.until("picture", status="lost", obs="connecting")
        assert server.viewer().until("clock")["game_ms"] == 125_500
    assert "secret" not in str(desk.messages + watcher.messages) and not viewer.all("picture")
