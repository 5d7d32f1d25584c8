"""``skill`` and ``predict`` on StarCraft II replays, against sc2reader's own default load."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from timeit import repeat

import sc2reader
from common import DATA, Row, print_rows, ratio_row

from initiative import read_match
from initiative.adapters.sources import Recording
from initiative.engine.features.skill_profile import read_profile

TARGET = round(1 / 1.3, 2)  # we may take 1.3 times as long

_LOAD = "import sys, sc2reader; sc2reader.load_replay(sys.argv[1])"


def measure() -> list[Row]:
    """On the replays at each tenth of the range of sizes, from the smallest to the largest."""
    replays = sorted(DATA.glob("sc2/*/*.SC2Replay"), key=lambda path: path.stat().st_size)
    paths = [replays[(len(replays) - 1) * tenth // 10] for tenth in range(11)]
    calls = {"predict": read_match, "skill": lambda path: read_profile(Recording(path))}
    loaded = _seconds(lambda path: sc2reader.load_replay(str(path)), paths)
    started = _seconds(partial(_python, "-c", _LOAD), paths)
    rows = []
    for name, call in calls.items():
        work = f"{name} on a replay against sc2reader's load"
        process = _seconds(partial(_python, "-m", "initiative", name), paths)
        rows.append(ratio_row(f"{work}, in a process", _seconds(call, paths), loaded, "s", TARGET))
        rows.append(ratio_row(f"{work}, whole processes", process, started, "s", TARGET))
    return rows


def _seconds(work: Callable[[Path], object], paths: list[Path]) -> list[float]:
    timings = (repeat(partial(work, path), "gc.enable()", number=1, repeat=3) for path in paths)
    return [min(timing) for timing in timings]


def _python(*args: str | Path) -> None:
    subprocess.run([sys.executable, *args], check=True, capture_output=True)


if __name__ == "__main__":
    print_rows(measure())
