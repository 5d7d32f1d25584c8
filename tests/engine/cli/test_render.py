"""``initiative render``, with a real browser."""

import os
import re
import signal
import subprocess
import sys

import av
import numpy as np
import pytest
from browsing import CHROMIUM
from builder import build
from PIL import Image
from support import NO_SKIPS, run
from typer.testing import CliRunner

from initiative.engine.cli.app import app
from initiative.errors import InitiativeError

pytestmark = pytest.mark.skipif(not CHROMIUM and not NO_SKIPS, reason="chromium is not on PATH")
on_posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs signals and limits")

# An intro, play, a cutaway, and then the end of the game and its result.
CLOCK = """video_ms,game_ms,game
0,,
500,5000,1
1500,6700,1
1500,,
2000,59000,1
2500,61000,1
4000,,
"""
SMALL = ("--size", "640x360", "--fps", "10")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "game.aoe2record").write_bytes(build(seconds=60, winner=1))
    (tmp_path / "times.csv").write_text(CLOCK)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def render(*options):
    """In this process. Returns what it printed."""
    done = CliRunner().invoke(app, ["render", "game.aoe2record", *options], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def alphas(path):
    with av.open(path) as container:
        return np.array([f.to_ndarray(format="rgba")[..., 3] for f in container.decode(video=0)])


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_render_follows_the_clock_and_a_second_one_replaces_only_what_is_ours(folder):
    said = render("--clock", "times.csv", "--out", "o.mov", *SMALL)
    promised, written = map(float, re.findall(r"([\d.]+) kB", said))
    assert 0.7 < promised / written < 1.4 and "Drawing: 100%" in said
    whole = alphas("o.mov")
    covered = (whole > 127).mean(axis=(1, 2))
    assert whole.shape == (40, 360, 640)
    assert list(np.flatnonzero(covered == 0)) == [*range(5), *range(15, 20)]
    assert covered[5:24].max() < 0.02 and covered[-1] > 0.06  # the strip, and then the result
    assert len(set(covered[24:])) > 3  # it opens, and does not jump
    assert "resigned" in (folder / "o.srt").read_text()

    clock = folder / "o.clock.csv"
    clock.write_text(corrected := clock.read_text().replace("4000", "4001"))
    said = render("--clock", "o.clock.csv", "--out", "o.mov", "--crop", *SMALL)
    with pytest.raises(InitiativeError, match=r"may hold your corrections.*--force"):
        render("--out", "o.mov")
    assert clock.read_text() == corrected
    left, top = map(int, re.search(r"corner at (\d+), (\d+)", said).groups())
    cropped = alphas("o.mov")
    assert cropped.size < whole.size / 5 and cropped.sum() == whole.sum()
    assert (whole[:, top:, left:][:, : cropped.shape[1], : cropped.shape[2]] == cropped).all()

    (folder / "o.srt").write_text("my own subtitles")
    with pytest.raises(InitiativeError, match=r"o\.srt is not as Initiative wrote it"):
        render("--clock", "o.clock.csv", "--out", "o.webm")


def test_a_finished_video_from_a_start_time_has_the_casts_shape(folder):
    with av.open("cast.mkv", "w") as container:
        stream = container.add_stream("libx264", 25, width=640, height=360)
        for _ in range(50):
            container.mux(stream.encode(av.VideoFrame.from_image(Image.new("L", (640, 360), 200))))
        container.mux(stream.encode())
    render("--video", "cast.mkv", "--start", "0:01", "--out", "done.mp4")
    with av.open("done.mp4") as container:
        frames = [frame.to_ndarray(format="gray") for frame in container.decode(video=0)]
    assert frames[0].shape == (360, 640)
    assert [bool(frame.min() < 100) for frame in frames] == [False] * 25 + [True] * 25
    assert (folder / "done.clock.csv").read_text().splitlines()[1:3] == ["0,,", "1000,0,1"]


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ("--out o.gif", "must end in .mov, .webm or .mp4"),
        ("--out o.mp4", "needs the cast, as --video"),
        ("--out o.mov --video times.csv", "not a video"),
        ("--out o.mov --browser nowhere", "no such program"),
        ("--out o.mov --layout wide", "--layout must be one of auto, strip"),
        ("--out o.mov --scale 9", "--scale: expected float <= 3"),
        ("--out o.mov --score two", "such as 2-1"),
        ("--out o.mov --best-of 4", "odd number"),
        ("--out o.mov --names Ada", "two names"),
        ("--out o.mov --size 10x10", "from 320x180"),
        ("--out o.mov --fps 0", "from 1 to 240"),
        ("--out o.mov --start 0:10 --clock times.csv", "only one of"),
        (f"--out o.mov --browser {sys.executable}", "has stopped; try another with --browser"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(folder, options, error):
    with pytest.raises(InitiativeError, match=re.escape(error)):
        render(*options.split())
    assert names(folder) == ["game.aoe2record", "times.csv"]


def test_without_the_extra_it_says_how_to_get_it(folder):
    (folder / "av.py").write_text("raise ModuleNotFoundError")
    done = run("render", "game.aoe2record", "--out", "o.mov")
    assert done.stderr.count("\n") == 1 and '".[video]"' in done.stderr


@on_posix
def test_an_interrupted_run_keeps_the_old_video_and_leaves_nothing_behind(folder):
    (folder / "o.mov").write_text("old")
    (temporary := folder / "tmp").mkdir()
    command = [sys.executable, "-m", "initiative", "render", "game.aoe2record", "--out", "o.mov"]
    with subprocess.Popen(
        [*command, "--force", "--layout", "panel", *SMALL],
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"TMPDIR": str(temporary)},
    ) as process:
        assert process.stderr.readline() == "Drawing: 10%\n"
        process.send_signal(signal.SIGTERM)
        assert "Traceback" not in process.stderr.read() and process.wait() == 130
    assert names(folder) == ["game.aoe2record", "o.mov", "times.csv", "tmp"]
    assert (folder / "o.mov").read_text() == "old" and not names(temporary)


@on_posix
def test_a_disk_that_fills_up_gets_one_line(folder):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000_000, 20_000_000))

    (folder / "times.csv").write_text("video_ms,game_ms\n0,5000\n600000,5000")
    options = ("--clock", "times.csv", "--out", "o.mov", *SMALL)
    done = run("render", "game.aoe2record", *options, preexec_fn=limit)
    assert done.stderr.endswith("initiative: o.mov: File too large\n") and done.returncode == 1
    assert "Traceback" not in done.stderr and names(folder) == ["game.aoe2record", "times.csv"]
