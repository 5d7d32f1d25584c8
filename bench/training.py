"""Time and memory of ``initiative train`` on many times our duels: ``python bench/training.py``.

The corpus is made at run time: copies of each duel with a GUID of their own, zipped as the game's
site serves them. With ``--paper``, the fit is also run on rows for the paper's 73,770 games.
With ``--commands``, ``learn`` and ``evaluate`` are timed against ``predict``, on 4,960 copies.
"""

import os
import shutil
import subprocess
import sys
import time
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from common import DATA, Row, overhead_row, print_rows

from initiative.adapters.games import decode_whole
from initiative.adapters.sources import find_recordings
from initiative.models.file import load_model

DUELS = DATA / "aoe2" / "duels"
COPIES, JOBS, PAPER_GAMES = 10, 2, 73_770
MOST_MB = 8000
COMMAND_COPIES, MOST_TIMES_PREDICT = 32, {"learn": 2.5, "evaluate": 3}

_READ = f"""
import sys
from initiative.engine.training.corpus import read_corpus
from initiative.engine.recordings.pool import Workers
assert not read_corpus(sys.argv[1:], Workers({JOBS})).skipped
"""

# Each copy owns its summary and rows, thinned as they would be in a corpus of that size.
_FIT = f"""
import pickle, sys
from initiative.engine.training.corpus import read_corpus, thinned
from initiative.engine.training.recipes import prepare
from initiative.engine.recordings.pool import Workers
recipe, corpus = prepare(read_corpus(sys.argv[1:], Workers({JOBS})))
matches = []
for at in range({PAPER_GAMES}):
    match = pickle.loads(pickle.dumps(corpus.matches[at % len(corpus.matches)]))
    match.arrays["rows"] = thinned(match.arrays["rows"], {PAPER_GAMES}, at)
    matches.append(match)
assert len(recipe.fit(matches, jobs={JOBS}).card.matches) == {PAPER_GAMES}
"""


def write_copies(folder: Path, copies: int) -> int:
    from builder import split, with_header

    recordings = find_recordings([DUELS])
    for recording in recordings:
        content = recording.read()
        info = decode_whole(content)[0].info
        assert info
        (header, body), guid = split(content), bytes.fromhex(info.id)
        for copy in range(copies):
            other = bytes([guid[0] ^ copy]) + guid[1:]
            path = folder / f"{recording.path.stem}-{copy}.zip"
            with zipfile.ZipFile(
                path, "w", zipfile.ZIP_DEFLATED, True, zlib.Z_BEST_SPEED
            ) as archive:
                archive.writestr(recording.name, with_header(header.replace(guid, other), body))
    return copies * len(recordings)


def watch(cache: Path, *arguments: object) -> tuple[float, float]:
    """Seconds that Python takes, and the peak MB of it and its workers together."""
    command, start, peak = [sys.executable, *map(str, arguments)], time.perf_counter(), 0
    environment = os.environ | {"INITIATIVE_CACHE": str(cache), "INITIATIVE_HOME": str(cache)}
    process = psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_full_info().pss for member in family))
        with suppress(psutil.TimeoutExpired):
            process.wait(0.5)
    assert process.returncode == 0, command
    return time.perf_counter() - start, peak / 1e6


def measure(copies: int = COPIES, paper: bool = False) -> list[Row]:
    with TemporaryDirectory() as name:
        corpus, cache, model = (Path(name, part) for part in ("corpus", "cache", "model"))
        corpus.mkdir()
        count = write_copies(corpus, copies)
        watch(cache, "-c", _READ, min(DUELS.iterdir()))  # compiles the kernels
        rate = count / watch(cache, "-c", _READ, corpus)[0]
        (cache / "features").rename(cache / "spent")
        train = ("-m", "initiative", "train", corpus, "--out", model, "--jobs", JOBS)
        runs = {
            f"train, {count:,} duels, cold cache": watch(cache, *train),
            f"train, {count:,} duels, warm cache": watch(cache, *train),
        }
        assert len(load_model(model).card.matches) == count
        if paper:
            runs[f"Fit on rows for {PAPER_GAMES:,} duels"] = watch(cache, "-c", _FIT, DUELS)
    work = f"Read {count:,} zipped duels, cold cache, {JOBS} cores"
    rows: list[Row] = [
        {"work": work, "ours": f"{rate:.0f} a second", "target": "30 a second", "met": rate >= 30}
    ]
    for work, (seconds, peak) in runs.items():
        ours, target = f"{seconds:.0f} s, {peak:,.0f} MB", f"{MOST_MB:,} MB"
        rows.append({"work": work, "ours": ours, "target": target, "met": peak <= MOST_MB})
    return rows


def measure_commands(copies: int = COMMAND_COPIES) -> list[Row]:
    """Each command starts with no cached rows."""
    with TemporaryDirectory() as name:
        corpus, cache, rows = Path(name, "corpus"), Path(name, "cache"), []
        corpus.mkdir()
        count = write_copies(corpus, copies)
        for command in ("predict", *MOST_TIMES_PREDICT):  # compiles the kernels
            watch(cache, "-m", "initiative", command, min(DUELS.iterdir()))
        predict = watch(cache, "-m", "initiative", "predict", corpus)[0]
        for command, limit in MOST_TIMES_PREDICT.items():
            shutil.rmtree(cache / "features")
            seconds = watch(cache, "-m", "initiative", command, corpus)[0]
            work = f"{command}, {count:,} duels, cold, against predict"
            rows.append(overhead_row(work, seconds, predict, limit))
    return rows


if __name__ == "__main__":
    print_rows(
        measure_commands() if "--commands" in sys.argv else measure(paper="--paper" in sys.argv)
    )
