"""The server as its users meet it: ``python bench/serving.py [RECORDING]``.

Each row comes from a real ``initiative live`` process, whose messages are checked against those of
a ``Match`` that was fed the same bytes here.
"""

import json
import os
import random
import selectors
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from threading import Thread

import numpy as np
from common import Row, limit_row, print_rows
from common import recording as read
from serving_desk import desk_actions
from serving_rig import PATIENCE, Rig, append, arrivals, live, until

from initiative import Match
from initiative.adapters.pace import paced
from initiative.engine.messages import encode
from initiative.engine.players.entry import entry_of
from initiative.engine.players.pregame import known_pregame

# isort: split
from builder import build  # common puts it on the path

RATINGS = ("--ratings", "2100,2000")
HEAD = ("--clock", "head", *RATINGS)
REAL_TICKS = 50  # per game second, which gives a built file the size of a real one
WATCH_SECONDS = 20


def steps(recording: bytes, every: float) -> Iterator[tuple[float, bytes, bytes]]:
    """Pieces of the recording, each with its real time and its last prediction, encoded."""
    match, pending, count = Match(), b"", 0
    for due, piece in paced(recording, every):
        match.feed(piece)
        pending += piece
        if match.info and not match.pregame:
            match.set_pregame(known_pregame(entry_of(match), RATINGS[1]))
        if match.info and not match.result and len(match.timeline) > count:
            count = len(match.timeline)
            yield due, pending, encode(match.timeline.prediction(count - 1))
            pending = b""


def _latencies(
    rig: Rig, path: Path, recording: bytes, readers: int, count: int, *, paced_by_game: bool = False
) -> list[float]:
    """Milliseconds from each append until each reader has its prediction.

    The default clock never runs faster than the game, so it is given the bytes at the game's pace.
    """
    (_, first, _), *rest = list(steps(recording, 0.02 if paced_by_game else 0.5))[: count + 1]
    append(path, first)
    until(client := rig.client(), "prediction")
    client.close()
    rng, delays, last_due = random.Random(0), [], 0.0
    with selectors.DefaultSelector() as viewers:
        for viewer in (rig.bare_viewer() for _ in range(readers)):
            viewers.register(viewer, selectors.EVENT_READ, viewer)
        arrivals(viewers, b'"type":"scene"')
        time.sleep(rest[0][0] if paced_by_game else 0)  # the clock catches up with the file
        for due, piece, prediction in rest:
            gap = due - last_due if paced_by_game and last_due else 0
            time.sleep(gap + rng.uniform(0.005, 0.015))  # out of step with the server's timers
            last_due, start = due, time.perf_counter()
            append(path, piece)
            delays += [(arrival - start) * 1000 for arrival in arrivals(viewers, prediction)]
    return delays


def one_viewer(folder: Path, recording: bytes) -> Iterator[Row]:
    for clock, count in (("head", 1000), ("air", 250)):
        (path := folder / clock / "rec.aoe2record").parent.mkdir()
        with live(path.parent, "--clock", clock, *RATINGS) as rig:
            until(rig.client(), "status", reason="Waiting for a match.")
            delays = _latencies(rig, path, recording, 1, count, paced_by_game=clock == "air")
        work, (p50, p99) = f"Append to client, {clock} clock", np.percentile(delays, [50, 99])
        yield limit_row(f"{work}: p50", p50, 2, "ms", timings={"ms": {f"{clock} clock": delays}})
        yield limit_row(f"{work}: p99", p99, 5, "ms")


def many_viewers(folder: Path, recording: bytes) -> Iterator[Row]:
    with live(folder, *HEAD) as rig:
        until(rig.client(), "status", reason="Waiting for a match.")
        for _ in range(50):
            rig.bare_viewer(reads=False)
        delays = _latencies(rig, folder / "rec.aoe2record", recording, 450, 700)
        work = "500 viewers, 50 never reading"
        p99 = float(np.percentile(delays, 99))
        yield limit_row(
            f"{work}: p99", p99, 50, "ms", timings={"ms": {"500 viewers": delays[::101]}}
        )
        yield limit_row(f"{work}: memory", rig.megabytes(), 200, "MB")


def _load(rig: Rig, work: Callable[[], object]) -> float:
    """The percentage of a core that the server takes meanwhile."""
    cpu, start = rig.cpu_seconds(), time.monotonic()
    work()
    return 100 * (rig.cpu_seconds() - cpu) / (time.monotonic() - start)


def following(folder: Path, recording: bytes) -> Iterator[Row]:
    pieces = [piece for due, piece in paced(recording, 1.0)]
    middle = len(pieces) // 2
    for clock in ("air", "head"):
        path = folder / clock / "rec.aoe2record"
        path.parent.mkdir()
        append(path, b"".join(pieces[:middle]))

        def play(path: Path = path) -> None:
            for piece in pieces[middle : middle + WATCH_SECONDS]:
                append(path, piece)
                time.sleep(1)

        with live(path.parent, "--clock", clock) as rig:
            viewer, desk = rig.client(), rig.client("/ws/desk")
            state = until(desk, "desk", loaded=True)
            head_ms = state["game_ms"] + state["lag_ms"]
            if clock == "air":
                desk.send(json.dumps({"type": "seek", "to": head_ms - 5000}))
            yield limit_row(
                f"Following at game speed, {clock} clock", _load(rig, play), 3, "% of a core"
            )
            assert until(rig.client(), "prediction")["game_ms"] > head_ms
            assert until(viewer, "prediction")
            if clock == "head":
                yield limit_row("Following at game speed: memory", rig.megabytes(), 200, "MB")


def waiting(folder: Path, recording: bytes) -> Iterator[Row]:
    for number in range(5000):
        (old := folder / f"MP Replay ({number}).aoe2record").write_bytes(recording[:100])
        os.utime(old, (0, time.time() - 3600 - number))
    with live(folder) as rig:
        until(viewer := rig.client(), "status", reason="Waiting for a match.")
        time.sleep(3)
        load = _load(rig, lambda: time.sleep(WATCH_SECONDS))
        append(folder / "rec.aoe2record", recording[:-5000])
        until(viewer, "match")
        yield limit_row("Waiting on 5,000 recordings", load, 1, "% of a core")


def in_a_row(folder: Path, _: bytes) -> Iterator[Row]:
    path, samples = folder / "rec.aoe2record", []
    with live(path, *HEAD) as rig:
        viewer = rig.client()
        for number in range(200):
            recording = build(seed=number, seconds=240, winner=number % 2)
            append(path, recording[:-5000])
            until(viewer, "match")
            append(path, recording[-5000:])
            assert until(viewer, "result")["winner"] == number % 2
            path.rename(folder / f"{number}.aoe2record")
            samples.append((rig.megabytes(), rig.handles()))
    growth = np.median(samples[-20:], axis=0) - np.median(samples[40:60], axis=0)
    work = "200 matches in a row, growth after the 50th"
    yield limit_row(f"{work}: memory", growth[0], 2, "MB")
    yield limit_row(f"{work}: handles", growth[1], 0, "")


def starting(folder: Path, recording: bytes) -> Iterator[Row]:
    append(folder / "rec.aoe2record", recording[:-5000])
    firsts, curves, histories = [], [], []
    for _ in range(5):
        start = time.perf_counter()
        with live(folder, *HEAD) as rig:
            until(viewer := rig.client(), "status")
            firsts.append(time.perf_counter() - start)
            histories.append(until(viewer, "history"))
            curves.append(time.perf_counter() - start)
    assert histories[0]["win"] and all(history == histories[0] for history in histories)
    yield limit_row("Start to first message", float(np.median(firsts)), 1.5, "s")
    yield limit_row("Restart mid-match to the same curve", float(np.median(curves)), 3, "s")


def _longest_wait(rig: Rig, work: Callable[[], object]) -> float:
    """The slowest of a viewer's pings meanwhile, in milliseconds."""
    viewer, worker, waits = rig.client(), Thread(target=work), []
    worker.start()
    while not waits or worker.is_alive():
        start = time.perf_counter()
        assert viewer.ping().wait(PATIENCE)
        waits.append(time.perf_counter() - start)
        time.sleep(0.002)
    return 1000 * max(waits)


def never_stalling(folder: Path, _: bytes) -> Iterator[Row]:
    path, recording = folder / "rec.aoe2record", build(seconds=18_000, ticks_per_second=20)
    append(path, recording[:100_000])
    with live(folder, *HEAD, "--learn") as rig:
        until(desk := rig.client("/ws/desk"), "prediction")
        answers = []

        def catch_up() -> None:
            append(path, recording[100_000:])
            answers.append(until(desk, "result")["game_ms"] == 18_000_000)

        def seek() -> None:
            for to in random.Random(0).sample(range(18_000_000), 50):
                desk.send(json.dumps({"type": "seek", "to": to, "confirm": True}))
                answers.append(0 <= to - until(desk, "history")["game_ms"][-1] < 60_000)
                until(desk, "reply")

        def learn() -> None:
            deadline = time.monotonic() + PATIENCE
            while not rig.process.children() and time.monotonic() < deadline:
                time.sleep(0.05)
            answers.append(bool(rig.process.children()))
            while rig.process.children():
                time.sleep(0.05)

        for work, name in ((catch_up, "a catch-up"), (learn, "--learn"), (seek, "seeks")):
            wait = _longest_wait(rig, work)
            yield limit_row(
                f"Longest wait of a viewer during {name}, five-hour match", wait, 50, "ms"
            )
        assert len(answers) == 52 and all(answers)


PARTS = (
    one_viewer, many_viewers, following, waiting, in_a_row, starting, never_stalling, desk_actions,
)  # fmt: skip


def measure(path: Path | None = None) -> list[Row]:
    """Rows with ``work``, ``ours``, ``target`` and ``met``; two also have ``timings``."""
    recording = read(path) if path else build(seed=7, ticks_per_second=REAL_TICKS)
    rows = []
    for part in PARTS:
        with tempfile.TemporaryDirectory() as folder:
            rows += part(Path(folder), recording)
    return rows


if __name__ == "__main__":
    print_rows(measure(*map(Path, sys.argv[1:2])))
