"""Whole commands as a user starts them: ``python bench/processes.py [PART...]``.

The parts are ``predict``, ``commands``, ``render``, ``first-run`` and ``long-match``. serving.py
times the commands that serve, and study.py and cforest.py the studies.
"""

import csv
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median, mode
from time import perf_counter

import numpy as np
from common import DATA, ROOT, Row, limit_row, overhead_row, print_rows, recording

from initiative import Match
from initiative.adapters.games import SIMULATED
from initiative.engine.match.latency import action_chunks, time_whole
from initiative.engine.recordings.one import decode
from initiative.storage import cache_folder

from builder import build  # isort: skip  # `common` puts these two on the path
from service import StandIn  # isort: skip

_PARSE = "import sys, mgz.model; print(mgz.model.parse_match(open(sys.argv[1], 'rb')).duration)"
_RELEASE = "c3ba16e"
_COMMAND = str(Path(sys.executable).with_name("initiative"))
_FEW, _MANY = 15, 60  # duels; `train` needs ten, and review.py times a thousand


def seconds(*command: object, expect: str, within: str | None = None, **environment: str) -> float:
    start = perf_counter()
    done = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        text=True,
        env=os.environ | environment,
        cwd=within,
    )
    elapsed = perf_counter() - start
    assert not done.returncode and expect in done.stdout + done.stderr, done
    return elapsed


def _duels() -> list[dict[str, str]]:
    with (DATA / "aoe2" / "duels.csv").open() as file:
        return list(csv.DictReader(file))


def _short_and_large() -> list[list[Path]]:
    """A duel that nine in ten outlast, and the largest file."""
    by_length = sorted(_duels(), key=lambda row: int(row["clock_ms"]))
    short = DATA / "aoe2" / "duels" / by_length[len(by_length) // 10]["file"]
    zips = (DATA / "aoe2").glob("[dmt]*/*.zip")
    return [[short], [max(zips, key=lambda path: path.stat().st_size)]]


def predict_alone(folder: Path) -> list[Row]:
    (folder / "long").write_bytes(build(seconds=18_000, ticks_per_second=50))
    extremes = DATA / "aoe2" / "formats" / "duel-six-seconds.zip", folder / "long"
    times = [_afresh(folder, ["predict", path], runs=2) for path in extremes]
    work = "`predict` on a six-second duel, and on a built five-hour match"
    return [against_mgz(folder), _row(work, times)]


def against_mgz(folder: Path) -> Row:
    """The three duels nearest to 30 minutes, of those that mgz reads."""
    duels = [row for row in _duels() if 20 < float(row["save"]) < 66]
    ours, peer = [], []
    for row in sorted(duels, key=lambda row: abs(int(row["clock_ms"]) - 1_800_000))[:3]:
        path = folder / "duel.aoe2record"
        path.write_bytes(recording(DATA / "aoe2" / "duels" / row["file"]))
        runs = [
            (
                seconds(_COMMAND, "predict", path, expect="Winner"),
                seconds(sys.executable, "-c", _PARSE, path, expect=":"),
            )
            for _ in range(3)
        ]
        ours.append(median(run[0] for run in runs))
        peer.append(median(run[1] for run in runs))
    return overhead_row("`predict` on a 30-minute duel, as a process", ours, peer, 0.5)


def every_command(folder: Path) -> list[Row]:
    """Each command on a small and a large input, and its times over ``predict``'s on the same."""
    one = _short_and_large()
    duels = sorted((DATA / "aoe2" / "duels").iterdir())
    many = [duels[:_FEW], duels[:_MANY]]
    headers = [info for path in many[0] if (info := decode(path).info)]
    regular = mode(player.profile for info in headers for player in info.players)
    on_one = ["inspect", "skill", "report --out page/", "report --format png --out page/"]
    on_one += ["export --every 0 --out table.csv", "bench"]
    on_many = ["skill", "export --out table.csv", "report --out pages/"]
    on_many += [f"review --player {regular} --out review/", "evaluate", "learn"]
    on_many += ["train --out fitted.model"]
    rows = [
        *_beside_predict(folder, on_one, one, "a short duel, and the largest recording"),
        *_beside_predict(folder, on_many, many, f"{_FEW} duels, and {_MANY}"),
        _download(folder, [paths[0] for paths in one]),
    ]
    doctor = _afresh(folder, ["doctor", "--port", 0], runs=2)
    helped = _afresh(folder, ["--help"], runs=5)
    return [*rows, _row("`doctor`", [doctor]), limit_row("`--help`", helped, 0.2, "s")]


def rendering(folder: Path) -> list[Row]:
    """The whole overlay of each, at 1080p30 and the game's own speed."""
    command = ["render", "--out", "overlay.mov"]
    times = [_afresh(folder, [*command, *paths], runs=1) for paths in _short_and_large()]
    return [_row("`render` of that short duel, and of the largest recording", times)]


def _beside_predict(
    folder: Path, commands: list[str], inputs: list[list[Path]], what: str
) -> list[Row]:
    """The small input is run twice, since a command's first run may compile a kernel."""
    times = {
        command: [
            _afresh(folder, [*command.split(), *paths], runs=runs)
            for paths, runs in zip(inputs, (2, 1), strict=True)
        ]
        for command in ("predict", *commands)
    }
    predict = times.pop("predict")
    rows = [_row(f"`predict` on {what}", predict)]
    for command, own in times.items():
        name = command.partition(" --out")[0].partition(" --player")[0]
        ratios = ", ".join(f"{ratio:.1f}x" for ratio in np.divide(own, predict))
        rows.append(_row(f"  `{name}`", own) | {"ratio": ratios})
    return rows


def _download(folder: Path, paths: list[Path]) -> Row:
    """One match, from the tests' stand-in. More would add only the wait between downloads."""
    times = []
    with StandIn() as service:
        threading.Thread(target=service.serve_forever, daemon=True).start()
        for profile in (1, 2):
            service.add_player(profile, f"Player {profile}")
        for number, path in enumerate(paths, 400_000_000):
            service.add_match(number, (1, 2), content=recording(path))
            command = ["download", "--match", number, "--out", "matches"]
            times.append(_afresh(folder, command, 2, INITIATIVE_SERVICE=service.url, no_proxy="*"))
        service.shutdown()
    return _row("`download` of that short duel, and of the largest recording", times)


def _afresh(folder: Path, arguments: Sequence[object], runs: int, **environment: str) -> float:
    """The quickest run. Each starts with an empty data folder, and no recording in the cache."""
    times = []
    for _ in range(runs):
        with tempfile.TemporaryDirectory(dir=folder) as name:
            for kept in ("kernels", "matplotlib"):
                (cache_folder() / kept).mkdir(parents=True, exist_ok=True)
                Path(name, kept).symlink_to(cache_folder() / kept)
            own = {"INITIATIVE_HOME": f"{name}/home", "INITIATIVE_CACHE": name, **environment}
            times.append(seconds(_COMMAND, *arguments, expect="", within=name, **own))
    return min(times)


def _row(work: str, times: list[float]) -> Row:
    return {"work": work, "ours": ", ".join(f"{time:.2f} s" for time in times)}


def first_run(folder: Path) -> Row:
    """Against release 0.2.0, from Git. Both run from copies, to show that neither is written to."""
    released = folder / "released" / "initiative"
    subprocess.run(["git", "clone", "-q", "--no-checkout", ROOT, released], check=True)
    subprocess.run(["git", "-C", released, "checkout", "-q", _RELEASE], check=True)
    ours = shutil.copytree(
        ROOT,
        folder / "ours" / "initiative",
        ignore=shutil.ignore_patterns(".*", "__pycache__", "node_modules"),
    )
    now, then = _cold(ours), _cold(released)
    figures = {"ours": f"{now:.1f} s", "peer": f"{then:.1f} s", "target": "3 s more"}
    return {"work": "First run, with compilation, against 0.2.0", **figures, "met": now <= then + 3}


def _cold(package: Path) -> float:
    before = set(package.rglob("*"))
    with tempfile.TemporaryDirectory() as cache:
        cold = {"PYTHONPATH": str(package.parent), "PYTHONDONTWRITEBYTECODE": "1"}
        command = _COMMAND, "predict", SIMULATED
        elapsed = seconds(
            *command, expect="Compiling", within=cache, INITIATIVE_CACHE=cache, **cold
        )
    assert set(package.rglob("*")) == before
    return elapsed


def long_match() -> list[Row]:
    """Alternating runs, so that a drift of the machine's speed hits both alike."""
    chunks = [action_chunks(build(seconds=length)) for length in (1800, 18_000)]
    runs = [[time_whole(each) for each in chunks] for _ in range(5)]
    usual, long = (min(median(run[which][1]) for run in runs) for which in range(2))
    sizes = [_state_bytes(match) for match, _ in runs[0]]
    return [
        limit_row(
            "Cost per action in a five-hour match, over a 30-minute one", long / usual, 1.1, "x"
        ),
        limit_row(
            f"State size in that match, over the usual {sizes[0] / 1e6:.1f} MB",
            sizes[1] / sizes[0],
            1.1,
            "x",
        ),
    ]


def _state_bytes(match: Match) -> int:
    """Decoder, features and scorer. The stored curve, 80 bytes a prediction, is not state."""
    scoring = vars(match)["_scoring"]
    holders = (match.decoder, scoring, vars(scoring)["_scorer"])
    return sum(
        value.nbytes
        for holder in holders
        for value in vars(holder).values()
        if isinstance(value, np.ndarray)
    )


def measure(*names: str) -> list[Row]:
    parts: dict[str, Callable[[Path], list[Row]]] = {
        "predict": predict_alone,
        "commands": every_command,
        "render": rendering,
        "first-run": lambda folder: [first_run(folder)],
        "long-match": lambda folder: long_match(),
    }
    with tempfile.TemporaryDirectory() as scratch:
        return [row for name in names or parts for row in parts[name](Path(scratch))]


if __name__ == "__main__":
    print_rows(measure(*sys.argv[1:]))
