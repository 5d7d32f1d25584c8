"""``review``, ``export`` and ``report`` on 1,000 duels, as processes, and mgz on the same cores.

The 1,000 are the shared duels, six times over, as plain files like those in the game's folder. Each
copy gets a match id and a date of its own, so none is dropped as a repeat, and one of its players
gets the reviewed player's profile id, so all 1,000 are on the page. Nothing is cached by content.
A cold run starts with no review cache and no player book, but with compiled kernels.

The memory of ``export --every 0`` is measured on one made-up match in JSON Lines, at three sizes.

mgz would need minutes, so it parses a sample of the files on all cores, and its time is scaled up.
All of this is done three times, and the medians count.
"""

import io
import json
import os
import struct
import subprocess
import sys
import tempfile
import zlib
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from time import perf_counter

import mgz.model
import psutil
from common import DATA, Row, limit_row, overhead_row, print_rows, ratio_row, recording

from initiative.adapters.games import decode_whole
from initiative.storage import cache_folder

DUELS, MGZ_SAMPLE, ROUNDS = 1000, 40, 3
EVENTS = (10_000, 100_000, 1_000_000)
PROFILE = 99_999_999
_LOBBY_BYTES = 1 << 15  # the ids and the date are within this much of the header's start


def write_copies(source: Path, paths: list[Path]) -> None:
    content = recording(source)
    info, end = decode_whole(content)[0].info, int.from_bytes(content[:4], "little")
    assert info
    header = zlib.decompress(content[8:end], -15)
    guid = bytes.fromhex(info.id)
    rest = zlib.compress(header[_LOBBY_BYTES:], wbits=-15)
    for copy, path in enumerate(paths):
        changes = {guid: struct.pack("<I", int(path.stem)) + guid[4:]}
        changes[struct.pack("<I", int(info.players[copy % 2].profile))] = struct.pack("<I", PROFILE)
        if date := info.played_at:
            changes[struct.pack("<I", date)] = struct.pack("<I", date - copy * 86_400)
        lobby = header[:_LOBBY_BYTES]
        for old, new in changes.items():
            lobby = lobby.replace(old, new)
        packer = zlib.compressobj(wbits=-15)
        packed = packer.compress(lobby) + packer.flush(zlib.Z_FULL_FLUSH) + rest
        path.write_bytes(struct.pack("<I4x", 8 + len(packed)) + packed + content[end:])


def make_duels(folder: Path) -> list[Path]:
    sources = sorted((DATA / "aoe2").glob("*duels/*.zip"))
    paths = [folder / f"{number:04}.aoe2record" for number in range(DUELS)]
    with ProcessPoolExecutor() as pool:
        shares = [paths[at :: len(sources)] for at in range(len(sources))]
        list(pool.map(write_copies, sources, shares))
    return paths


def write_events(path: Path, count: int) -> None:
    """An hour of moves, with a snapshot as every hundredth event."""
    players = [{"number": n, "name": f"Player {n}", "origin": [30 * n, 30 * n]} for n in (1, 2)]
    gauge = {"name": "workers", "group": "economy", "sign": 1, "floor": 10, "shows": "workers"}
    match = {"type": "match", "format": 1, "game": "skirmish", "map_size": [100, 100]}
    with path.open("w") as file:
        print(json.dumps(match | {"players": players, "gauges": [gauge]}), file=file)
        for at in range(count):
            if at % 100:
                event = {"type": "move", "player": 1 + at % 2, "x": at % 97, "y": at % 89}
            else:
                event = {"type": "snapshot", "gauges": {n: {"workers": at % 71} for n in (1, 2)}}
            print(json.dumps(event | {"game_ms": at * 3_600_000 // count}), file=file)
        print(json.dumps({"type": "resign", "game_ms": 3_600_000, "player": 2}), file=file)


def export_memory(root: Path) -> list[Row]:
    """``predict`` holds the match's curve, which its story needs. ``export`` must not."""
    rows, path, first = [], root / "events.jsonl", 0.0
    for count in EVENTS:
        write_events(path, count)
        export, predict = (
            timed(root / "home", *command, path, poll_s=0.02)[1]
            for command in (("export", "--every", 0, "--out", root / "events.csv"), ("predict",))
        )
        (root / "events.csv").unlink()
        work = f"Memory of export --every 0 on {count:,} events, beside predict's"
        figures = {"ours": f"{export:.0f} MB", "peer": f"{predict:.0f} MB"}
        first = first or export
        rows.append({"work": work, **figures, "target": "flat", "met": export <= 1.1 * first})
    return rows


def timed(home: Path, *arguments: object, poll_s: float = 0.25) -> tuple[float, float, bytes]:
    """Seconds, the peak memory of all its processes in MB, and the output of one command."""
    command = [sys.executable, "-m", "initiative", *map(str, arguments)]
    environment = {**os.environ, "INITIATIVE_HOME": str(home)}
    with tempfile.TemporaryFile() as output:
        start, peak = perf_counter(), 0
        process = psutil.Popen(command, env=environment, stdout=output, stderr=subprocess.DEVNULL)
        while True:
            try:
                status = process.wait(poll_s)
                break
            except psutil.TimeoutExpired:
                peak = max(peak, _memory(process))
        seconds = perf_counter() - start
        assert status == 0, command
        output.seek(0)
        return seconds, peak / 1e6, output.read()


def _memory(process: psutil.Process) -> int:
    try:
        return sum(each.memory_info().rss for each in (process, *process.children(True)))
    except psutil.NoSuchProcess:
        return 0


def mgz_seconds(path: Path) -> float | None:
    start = perf_counter()
    try:
        mgz.model.parse_match(io.BytesIO(path.read_bytes()))
    except Exception:  # it cannot read the newest saves
        return None
    return perf_counter() - start


def one_round(root: Path, paths: list[Path]) -> dict[str, float]:
    """Seconds for each job. mgz takes its turn in the middle, since the machine's speed drifts."""
    duels = paths[0].parent
    (cache_folder() / "reviews.sqlite").unlink(missing_ok=True)
    review = ("review", duels, "--player", PROFILE, "--out", root / "review", "--json")
    cold, memory, first = timed(root / "home", *review)
    warm, _, second = timed(root / "home", *review)
    assert first == second and len(json.loads(first)["games"]) == DUELS
    with ProcessPoolExecutor() as pool:
        parsed = list(filter(None, pool.map(mgz_seconds, paths[:: DUELS // MGZ_SAMPLE])))
    return {
        "cold": cold,
        "memory": memory,
        "warm": warm,
        "mgz": sum(parsed) / len(parsed) * DUELS / (os.cpu_count() or 1),
        "export": timed(root / "home", "export", duels, "--out", root / "all.csv")[0],
        "predict": timed(root / "home", "predict", duels)[0],
        "report": timed(root / "home", "report", duels, "--out", f"{root}/reports/")[0],
    }


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        (duels := root / "duels").mkdir()
        paths = make_duels(duels)
        timed(root / "warm-up", "predict", paths[0])  # compiles the kernels
        rounds = []
        for _ in range(ROUNDS):
            with tempfile.TemporaryDirectory() as outputs:
                rounds.append(one_round(Path(outputs), paths))
        exported = export_memory(root)
    took = {job: [one[job] for one in rounds] for job in rounds[0]}
    memory = max(took["memory"])
    return [
        limit_row(f"review of {DUELS:,} duels, cold", median(took["cold"]), 15, "s"),
        limit_row("The same, the second time", median(took["warm"]), 2, "s"),
        limit_row("Its processes' memory, shared pages counted in each", memory, 1000, "MB"),
        ratio_row("review, cold, against mgz parsing", took["cold"], took["mgz"], "s", 40),
        ratio_row("export as CSV, against mgz parsing", took["export"], took["mgz"], "s", 40),
        overhead_row("report, against predict", took["report"], took["predict"], 2),
        *exported,
    ]


if __name__ == "__main__":
    print_rows(measure())
