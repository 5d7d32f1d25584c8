"""The cache of compiled kernels, which may only ever cost time."""

import os
import re
import shutil
import subprocess
import sys
import time

import pytest
from support import ROOT, run

from initiative import storage
from initiative.adapters.games import SIMULATED
from initiative.kernel.keys import sources

_PROGRAM = """
import sys
from initiative.adapters.aoe2.landmarks import find_landmarks
tables, _ = find_landmarks(bytes(100) + bytes([0x16, 1, 0, 0, 0, 0x21]) + bytes(9000))
print(tables, "numba" in sys.modules)
"""
# A package with one kernel, whose answer has a digit from each thing that it bakes in.
_SAMPLE = {
    "__init__.py": "",
    "top.py": """
from .kernel import kernel
from .parts import (
    callee,
)

@kernel
def answer(records):
    return callee.digits() * 10 + records.itemsize
""",
    "layout.py": "import numpy as np\nSTATE = np.dtype([('a', 'i4')])",
    "page.py": "TITLE = 'Report'",
    "parts/__init__.py": "",
    "parts/callee.py": """
from ..kernel import inner
from .figures import CONSTANT, TABLE

@inner
def digits():
    return 100 + CONSTANT * 10 + TABLE[0]
""",
    "parts/figures.py": """
from pathlib import Path
import numpy as np
CONSTANT = 2
TABLE = np.array([int((Path(__file__).parent / "assets" / "table.csv").read_text())])
""",
    "parts/assets/table.csv": "3",
}
COMPILED, LINKED = "[100] True", "[100] False"


def scan(cache, program=_PROGRAM):
    """Call one small kernel in a new process."""
    environment = os.environ | {"INITIATIVE_CACHE": str(cache)}
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    assert scan(cache) == COMPILED
    return cache


def test_a_stored_kernel_runs_without_numba(filled):
    assert scan(filled) == LINKED


def answer(folder, meanwhile=""):
    """The sample's answer, and whether it was compiled."""
    program = f"""
import sys, pathlib, numpy
sys.dont_write_bytecode = True
sys.path.insert(0, {str(folder)!r})
from sample import layout, top
{meanwhile}
print(top.answer(numpy.zeros(1, layout.STATE)), "numba" in sys.modules)
"""
    return scan(folder / "cache", program)


@pytest.fixture(scope="module")
def compiled_sample(tmp_path_factory):
    package = tmp_path_factory.mktemp("sample") / "sample"
    shutil.copytree(ROOT / "kernel", package / "kernel")
    shutil.copy(ROOT / "storage.py", package)
    for name, text in _SAMPLE.items():
        (package / name).parent.mkdir(exist_ok=True)
        (package / name).write_text(text)
    assert answer(package.parent) == "1234 True"
    return package.parent


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        ("parts/callee.py", "100", "900", "9234 True"),
        ("parts/figures.py", "= 2", "= 9", "1934 True"),
        ("parts/assets/table.csv", "3", "9", "1294 True"),
        ("layout.py", "i4", "i8", "1238 True"),
        ("page.py", "Report", "Review", "1234 False"),
    ],
    ids=["callee", "constant", "table", "dtype", "page"],
)
def test_an_edit_compiles_again_if_it_reaches_the_kernel(
    compiled_sample, tmp_path, name, old, new, expected
):
    folder = shutil.copytree(compiled_sample, tmp_path / "copy")
    (folder / "sample" / name).write_text(_SAMPLE[name].replace(old, new))
    assert answer(folder) == expected


def test_an_edit_under_a_running_process_leaves_no_stale_code(compiled_sample, tmp_path):
    folder = shutil.copytree(compiled_sample, tmp_path / "copy")
    edit = f"pathlib.Path({str(folder / 'sample/parts/assets/table.csv')!r}).write_text('9')"
    assert [answer(folder, edit), answer(folder)] == ["1234 True", "1294 True"]


def test_our_kernels_depend_on_their_tables_and_on_no_page():
    packages = (ROOT / name for name in ("adapters", "engine", "models"))
    modules = [path for package in packages for path in package.rglob("*.py")]
    compiled = [path for path in modules if re.search(rb"@\w*kernel\b", path.read_bytes())]
    files = {file for path in compiled for file in sources(path)}
    assert {ROOT / "adapters/aoe2/assets/catalogue.csv", ROOT / "adapters/events.py"} < files
    rooms = {part for file in files for part in file.relative_to(ROOT).parts}
    assert not rooms & {"pages", "reports", "review", "server", "cli"}
    # The key would not follow such an import.
    absolute = re.compile(rb"^\s*(from|import) initiative\b", re.MULTILINE)
    assert not [file for file in files if absolute.search(file.read_bytes())]


def test_a_second_command_compiles_nothing():
    assert run("predict", SIMULATED).returncode == 0
    again = run("predict", SIMULATED)
    assert "Winner" in again.stdout and again.stderr == ""


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda code: bytes(len(code))], ids=["empty", "zeroed"]
)
def test_a_damaged_entry_is_made_again(filled, tmp_path, damage):
    cache = shutil.copytree(filled, tmp_path / "cache")
    (entry,) = cache.glob("kernels/*.kernel")
    entry.write_bytes(damage(entry.read_bytes()))
    assert [scan(cache), scan(cache)] == [COMPILED, LINKED]


def test_a_cache_that_cannot_be_written_only_costs_time(tmp_path):
    (tmp_path / "cache").write_text("a file where the folder should be")
    assert scan(tmp_path / "cache") == COMPILED


def test_a_full_disk_leaves_no_entry_and_no_draft(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(storage, "_checksum", full)
    storage.write_cached(tmp_path / "entry", b"code")
    assert list(tmp_path.iterdir()) == []


def test_old_entries_and_stray_drafts_are_cleared_and_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setenv("INITIATIVE_CACHE", str(tmp_path))
    old = [f"kernels/{'a' * 32}.kernel", f"kernels/.{'b' * 32}.tmp", f"features/{'c' * 16}/1.rows"]
    own, recent = "kernels/notes.txt", f"kernels/{'d' * 32}.kernel"
    for name in (*old, own, recent):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        if name != recent:
            os.utime(path, (0, time.time() - 40 * 24 * 3600))
    storage.write_cached(tmp_path / "kernels" / "new", b"code")
    left = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*") if path.is_file()}
    assert left == {own, recent, "kernels/new"}
