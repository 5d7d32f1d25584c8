"""``render`` on a real 30-minute duel: ``python bench/video.py [mov webm cast mp4 LAYOUT]``.

The cast is 1080p60, made from the real frames. To spare making it, half a minute around the game's
first swing is repeated, so it has more cuts and more movement of the overlay than a real one.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import av
import psutil
from common import DATA, Row, limit_row, print_rows

from initiative import read_match
from initiative.engine.video.footage import probe

# isort: split
from casts import make_cast
from pictures import Shot

GAME = DATA / "aoe2" / "duels" / "6ca128ce69e480ec.zip"
CLIP_SECONDS, FINISHED_SECONDS = 30, 30
CAST_SECONDS = 1080  # as long as the game takes at its own speed
MOST_MEGABYTES = 1000
LAYOUT_SECONDS = 240
USUAL = ("mov", "webm", "cast", "bar", "curve", "panel")


def _cast(folder: Path, seconds: int) -> Path:
    clip, path = folder / "clip.mp4", folder / f"cast-{seconds}.mp4"
    if not clip.exists():
        swing = next(one for one in read_match(GAME).timeline.markers() if one.kind == "swing")
        shot = Shot(CLIP_SECONDS, 1.7, swing.game_ms / 1000 - 20)
        make_cast(clip, [shot], fps=60, small=False)
    with av.open(path, "w") as output, av.open(clip) as first:
        stream = output.add_stream_from_template(first.streams.video[0])
        for start in range(0, seconds, CLIP_SECONDS):
            with av.open(clip) as again:
                for packet in (one for one in again.demux() if one.dts is not None):
                    shift = round(start / packet.time_base)
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    packet.stream = stream
                    output.mux(packet)
    return path


def _render(work: str, target: float | None, out: Path, *options: object) -> list[Row]:
    """Memory is that of the command and its browser together, with shared pages counted once."""
    command = [sys.executable, "-m", "initiative", "render", GAME, "--out", out, *options]
    started, megabytes = time.perf_counter(), [0.0]
    process = psutil.Popen(list(map(str, command)), stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [one.memory_full_info() for one in (process, *process.children(True))]
            megabytes.append(sum(getattr(one, "pss", one.rss) for one in family) / 1e6)
        with suppress(psutil.TimeoutExpired):
            assert not process.wait(1), "the command failed"
    speed = probe(out).duration_ms / 1000 / (time.perf_counter() - started)
    out.unlink()
    halves = (megabytes[: len(megabytes) // 2], megabytes[len(megabytes) // 2 :])
    memory = f"{work}: memory ({max(halves[0]):.0f} MB, then {max(halves[1]):.0f} MB)"
    row = {"work": work, "ours": f"{speed:.1f} times real time"}
    row |= {"target": f"{target} times", "met": speed >= target} if target else {}
    return [row, limit_row(memory, max(megabytes), MOST_MEGABYTES, "MB")]


def measure(*names: str) -> list[Row]:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in names or USUAL:
            if name in ("mov", "webm"):
                rows += _render(f"The overlay alone, as .{name}", 10, folder / f"alone.{name}")
            elif name == "cast":
                cast = ("--video", _cast(folder, CAST_SECONDS))
                rows += _render("In step with a 1080p60 cast", 4, folder / "in-step.mov", *cast)
            elif name == "mp4":
                cast = ("--video", _cast(folder, FINISHED_SECONDS), "--start", "0:00")
                rows += _render("A finished 1080p60 video", None, folder / "finished.mp4", *cast)
            else:
                times, end_ms = folder / "times.csv", 1000 * LAYOUT_SECONDS
                times.write_text(f"video_ms,game_ms\n0,9e5\n{end_ms},{9e5 + 1.7 * end_ms}")
                options = ("--layout", name, "--clock", times, "--crop")
                rows += _render(f"`{name}`, from 15:00 on", 10, folder / "layout.mov", *options)
    return rows


if __name__ == "__main__":
    print_rows(measure(*sys.argv[1:]))
