"""How closely and how cheaply a video's clock is read, on casts made from the real frames.

    python bench/video_clock.py [FOLDER]

Making the casts takes longer than reading them. With a folder, they are kept for the next run.
"""

import sys
import tempfile
import time
from pathlib import Path

from common import Row, print_rows

from initiative.engine.video.clock_map import Game
from initiative.engine.video.following import follow
from initiative.engine.video.footage import frames, opened, probe

# isort: split
from casts import frame_times, make_cast, mark
from pictures import Shot

CASTS = {
    "CaptureAge, 1080p60": ("captureage", 1.7, 1.0, {"fps": 60}),
    "Age of Empires II, 720p, variable rate": ("aoe2", 1.7, 1.0, {"height": 720, "variable": True}),
    "StarCraft II, 720p": ("sc2", 1.0, 1 / 1.4, {"height": 720}),
}


def script(normal: float) -> list[Shot]:
    """A minute of two games, of which the first ends at 25:00.4."""
    return [
        Shot(3, 0, cutaway=True),
        Shot(2, 0, 0),
        Shot(9, normal),
        Shot(3, 8 * normal),
        Shot(6, normal, 595.3),
        Shot(3, 0),
        Shot(4, normal),
        Shot(2, normal, cutaway=True),
        Shot(4, normal),
        Shot(5, normal, 420.7),
        Shot(5, normal, 1500.4 - 5 * normal),
        Shot(3, 0),
        Shot(2, 0, cutaway=True),
        Shot(9, normal, 0, game=2),
    ]


def measure(name: str, folder: Path) -> Row:
    look, normal, scale, options = CASTS[name]
    options = {"fps": 30, "variable": False} | options
    path, shots = folder / f"{look}.mp4", script(normal)
    if not path.exists():
        make_cast(draft := folder / "draft.mp4", shots, look, small=False, **options)
        draft.replace(path)
    games = [Game(0, round(end_ms / scale), scale, normal / scale) for end_ms in (1_500_400, 2e6)]
    started = time.process_time()
    with opened(path) as (container, stream):
        for _ in frames(container, stream):
            pass
    decoding = time.process_time() - started

    marks_at = []  # the first comes once the clock is found

    def note(_: int) -> None:
        marks_at.append((time.perf_counter(), time.process_time()))

    footage, started = probe(path), time.perf_counter()
    mapped = follow(footage, games, progress=note)
    (found, found_cpu), done, done_cpu = marks_at[0], time.perf_counter(), time.process_time()
    times = frame_times(shots, options["fps"], variable=options["variable"])
    marks = mark(mapped, shots, games, times)
    print(
        f"{name}: found in {found - started:.1f} s, then read at "
        f"{footage.duration_ms / 1000 / (done - found):.1f} times real time, with "
        f"{done_cpu - found_cpu:.1f} s of CPU where decoding alone takes {decoding:.1f} s; "
        f"at most {marks.ahead:.2f} s ahead, {marks.misplaced} frames misplaced",
        file=sys.stderr,
    )
    return {
        "work": f"Frames within one game second: {name}",
        "ours": f"{marks.within:.1%}, {marks.early} early",
        "target": "98%, none early",
        "met": marks.within >= 0.98 and not marks.early,
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch)
        folder.mkdir(exist_ok=True)
        print_rows([measure(name, folder) for name in CASTS])
