"""The clock from the picture, end to end: ``python bench/picture.py [HEIGHT...]``.

Real OBS plays a generated video under Xvfb, and a real ``initiative replay`` reads it. Each frame
carries its number as a row of blocks, which this script samples ten times a second through a
connection of its own. That gives the true clock with no OCR. It is compared with the clock that a
viewer of the overlay would draw at that moment. ``pictures.mark`` says how. Each size takes about
100 s.
"""

import contextlib
import json
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from common import Row, limit_row, print_rows  # this also puts the tests' helpers on the path
from obs_rig import PASSWORD, play, real_obs
from pictures import (
    CATCH_UP_SECONDS,
    Shot,
    Truth,
    make_video,
    mark,
    script,
    truth_at,
    video_seconds,
)
from serving_rig import Rig, started, until
from websockets.exceptions import ConnectionClosed

from initiative.adapters.games import SIMULATED
from initiative.engine.picture.obs import Obs
from initiative.engine.recordings.one import score
from initiative.errors import InitiativeError

HEIGHTS = (720, 1080)
QUIET_SECONDS = 4.0  # at the start, with the reader off, to compare the viewers' delay with


class Sample(NamedTuple):
    at: float
    truth: Truth
    delay: float  # seconds for a viewer's ping, which the server's event loop answers
    cpu: float  # seconds that the server and its processes have used so far


@contextlib.contextmanager
def watching(server: Rig) -> Iterator[list[tuple[float, dict[str, Any]]]]:
    """A viewer's messages, each with the time of its arrival."""
    heard, socket = [], server.client()

    def listen() -> None:
        with contextlib.suppress(ConnectionClosed):
            heard.extend((time.monotonic(), json.loads(text)) for text in socket)

    listener = threading.Thread(target=listen)
    listener.start()
    try:
        yield heard
    finally:
        socket.close()
        listener.join()


def sample(obs: Obs, server: Rig, shots: list[Shot]) -> Iterator[Sample]:
    """Ten samples a second, until the video ends."""
    length, process = sum(shot.seconds for shot in shots), server.process
    viewer, seconds, deadline = server.client(), 0.0, time.monotonic() + length + 30
    while seconds < length - 0.3:
        if (before := time.monotonic()) > deadline:
            raise TimeoutError("OBS did not play the video to its end")
        with contextlib.suppress(InitiativeError):  # until the first frame
            screenshot = obs.screenshot("Game", 96)
            at, seconds = time.monotonic(), video_seconds(screenshot)
            pinged = time.perf_counter()
            viewer.ping().wait()
            delay = time.perf_counter() - pinged
            cpu = sum(sum(one.cpu_times()[:2]) for one in (process, *process.children()))
            yield Sample(at, truth_at(shots, seconds), delay, cpu)
        time.sleep(max(before + 0.1 - time.monotonic(), 0))


def broadcast(video: Path, shots: list[Shot]) -> tuple[list[Sample], list[tuple[float, Any]]]:
    samples, reading = [], False
    with real_obs() as (address, obs), started("replay", SIMULATED) as server:
        until(server.client(), "match")
        desk = server.client("/ws/desk")
        desk.send(json.dumps({"type": "connectobs", "address": address, "password": PASSWORD}))
        until(desk, "picture", obs="connected")
        with watching(server) as heard:
            play(obs, "Game", video)
            for one in sample(obs, server, shots):
                samples.append(one)
                if not reading and (reading := one.truth.elapsed >= QUIET_SECONDS):
                    desk.send(json.dumps({"type": "readclock", "source": "Game"}))
    return samples, heard


def judge(
    name: str, shots: list[Shot], samples: list[Sample], heard: list[tuple[float, Any]]
) -> list[Row]:
    marks = mark(shots, [(one.at, one.truth) for one in samples], heard)
    first = next(one for one in samples if one.truth.index)
    cpu = 100 * (samples[-1].cpu - first.cpu) / (samples[-1].at - first.at)
    off = [
        one.delay for one in samples if not one.truth.index and one.truth.elapsed < QUIET_SECONDS
    ]
    on = [one.delay for one in samples[len(off) :]]
    (off_median, _), (median, worst) = (1000 * np.percentile(side, [50, 99]) for side in (off, on))
    return [
        {
            "work": f"{name}: time within 1 game second, at normal speed",
            "ours": f"{100 * marks.within:.1f} %",
            "target": "at least 95 %",
            "met": marks.within >= 0.95,
        },
        limit_row(
            f"{name}: back in step, slowest of the jumps",
            marks.catching_up,
            CATCH_UP_SECONDS,
            "s",
        ),
        {
            "work": f"{name}: the result airs, after the picture shows its second",
            "ours": f"{marks.result_after:+.1f} s",
            "target": "not before",
            "met": 0 <= marks.result_after < np.inf,
        },
        limit_row(f"{name}: server and reader together", cpu, 10, "% of a core"),
        {
            "work": f"{name}: a viewer's round trip, median",
            "ours": f"{median:.2f} ms (p99 {worst:.1f})",
            "peer": f"{off_median:.2f} ms with the reader off",
            "target": "at most 0.5 ms more",
            "met": bool(median <= off_median + 0.5),
        },
    ]


def measure(*heights: int) -> list[Row]:
    result = score(SIMULATED).result
    assert result
    shots, rows = script(result.game_ms / 1000), []
    for height in heights or HEIGHTS:
        with tempfile.TemporaryDirectory() as folder:
            make_video(video := Path(folder, "broadcast.mp4"), shots, height * 16 // 9, height)
            rows += judge(f"{height}p", shots, *broadcast(video, shots))
    return rows


if __name__ == "__main__":
    print_rows(measure(*map(int, sys.argv[1:])))
