"""No command opens a connection by itself, or writes outside our own folders and ``--out``."""

import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pandas
import pytest
from builder import build
from pictures import scenery, write
from service import service  # noqa: F401
from support import DATA, ROOT, needs_data
from tracing import needs_strace, traced
from typer.main import get_command

from initiative.adapters.games import SIMULATED
from initiative.engine.cli.app import app
from initiative.storage import cache_folder

# How each command is run, in a folder beside ``inputs``. A new command needs a line here.
RUNS = {
    "demo": "--port 0",
    "live": "../inputs/games --port 0",
    "replay": "../inputs/game.aoe2record --speed max --port 0",
    "doctor": "../inputs/game.aoe2record --port 0",
    "doctor --picture": "../inputs/clock.png",
    "predict": "../inputs/game.aoe2record ../inputs/ladder/0.SC2Replay",
    "inspect": "../inputs/game.aoe2record",
    "report": "../inputs/game.aoe2record --format png --out out",
    "review": "../inputs/games/0.aoe2record --player Blue --out out",
    "export": "../inputs/game.aoe2record --out out/table.parquet",
    "download": "--match 5 --out out",
    "render": "../inputs/game.aoe2record --clock ../inputs/times.csv --fps 5 --out out/overlay.mov",
    "skill": "../inputs/game.aoe2record",
    "bench": "../inputs/games/0.aoe2record",
    "train": "../inputs/games --jobs 1 --out out/own.model",
    "evaluate": "../inputs/games --jobs 1 --out out",
    "learn": "../inputs/games --jobs 1",
    "study initiative": "../inputs/games --trees 20 --repeats 1 --jobs 1 --out out",
    "study skill": "../inputs/table.csv --runs 1 --trees 5 --out out",
    "study ladder": "../inputs/table.csv ../inputs/ladder --out out",
    "study league-model": "../inputs/table.csv --out out/league.json",
}
SERVERS = ("demo", "live", "replay")


def initiative(name):
    return [sys.executable, "-m", "initiative", *name.split(), *RUNS[name].split()]


def commands(group, prefix=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name


def test_every_command_is_watched():
    assert set(commands(get_command(app))) == {name.partition(" --")[0] for name in RUNS}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    for name in ("games", "ladder"):
        (folder / name).mkdir()
    replays = sorted((DATA / "sc2/ladder").iterdir())
    for seed in range(24):
        game = build(seed=seed, seconds=700 + seed, winner=seed % 2)
        (folder / f"games/{seed}.aoe2record").write_bytes(game)
        shutil.copy(replays[seed], folder / f"ladder/{seed}.SC2Replay")
    players = pandas.read_csv(DATA / "published/SkillCraft1_Dataset.csv")
    players.groupby("LeagueIndex").head(12).to_csv(folder / "table.csv")
    shutil.copy(SIMULATED, folder / "game.aoe2record")
    (folder / "times.csv").write_text("video_ms,game_ms\n0,600000\n1000,601700\n")
    write(scenery(384, 64), "12:07", 0.4, 0.5, 18).save(folder / "clock.png")
    for file in folder.rglob("*"):
        os.utime(file, (0, 0))  # long ago, so that nothing waits for it to grow
    return folder


def leaks(command, tmp_path, *, variables=None, **options):
    """Where a command calls and what it writes that it should not, on a user's new account."""
    home, work, temporary = (tmp_path / name for name in ("home", "work", "tmp"))
    for folder in (home, work / "out", temporary):
        folder.mkdir(parents=True)
    # Nothing is inherited that could tell a library to behave, such as ORT_DISABLE_TELEMETRY or CI.
    env = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    env |= {"HOME": home, "TMPDIR": temporary, "INITIATIVE_CACHE": cache_folder()}
    trace = traced(command, work, env | (variables or {}), **options)
    ours = (home / ".local/share/initiative", cache_folder(), work / "out", temporary)
    ours += (Path("/dev"), Path("/proc"))  # which hold no files
    strays = {
        path
        for path in trace.written
        if not any(path.is_relative_to(own) or own.is_relative_to(path) for own in ours)
        and "__pycache__" not in path.parts
    }
    return trace.called, strays | set(temporary.iterdir())


@needs_strace
@needs_data
@pytest.mark.parametrize("name", [name for name in RUNS if name != "download"])
def test_a_command_calls_nobody_and_keeps_to_its_folders(name, inputs, tmp_path):
    (tmp_path / "inputs").symlink_to(inputs)
    stop_at = "/overlay" if name in SERVERS else None
    called, strays = leaks(initiative(name), tmp_path, stop_at=stop_at)
    assert not called and not strays, (sorted(called), sorted(map(str, strays)))


@needs_strace
def test_download_calls_the_games_service_alone(service, tmp_path):  # noqa: F811
    service.add_player(11, "Ada")
    service.add_player(22, "Bo")
    service.add_match(5, [11, 22])
    aimed = {"INITIATIVE_SERVICE": service.url}
    found = leaks(initiative("download"), tmp_path, variables=aimed, may_connect=True)
    assert found == ({service.url.removeprefix("http://")}, set())


@needs_strace
def test_a_leak_is_seen_even_in_a_child_and_its_connection_is_stopped(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        host, port = server.getsockname()
        call = f"import socket; socket.socket().connect_ex(('{host}', {port}))"
        script = f'touch ~/.device-id out/fine here $TMPDIR/left; {sys.executable} -c "{call}"'
        called, strays = leaks(["sh", "-c", script], tmp_path)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert called == {f"{host}:{port}"}
    assert strays == {tmp_path / name for name in ("home/.device-id", "work/here", "tmp/left")}


def test_telemetry_is_off_before_the_ocr_imports_onnx_runtime(tmp_path):
    for library in ("onnxruntime", "rapidocr"):  # stand-ins, which tell what they find and stop
        code = "import os, sys; sys.exit(os.environ.get('ORT_DISABLE_TELEMETRY', 'unset'))"
        (tmp_path / f"{library}.py").write_text(code)
    env = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    command = [sys.executable, "-c", "import initiative.engine.picture.ocr"]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.stderr.strip() == "1"


def test_onnx_runtime_is_imported_in_one_place_only():
    folders = ("adapters", "bench", "docs", "engine", "kernel", "models", "tests")
    files = [
        *ROOT.glob("*.py"),
        *(file for name in folders for file in ROOT.glob(f"{name}/**/*.py")),
    ]
    importing = re.compile(r"^ *(?:import|from) (onnxruntime|rapidocr)\b", re.MULTILINE)
    found = {
        (file.name, name) for file in files for name in importing.findall(file.read_text("utf-8"))
    }
    assert found == {("runtime.py", "onnxruntime"), ("ocr.py", "rapidocr")}
