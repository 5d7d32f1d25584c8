"""``initiative inspect``, and what it says of files that it cannot read."""

import json
import os
import sys
import zipfile
import zlib
from struct import pack

import pytest
from builder import action, build, split, with_header
from support import DATA, needs_data, run

from initiative.adapters.aoe2.header import MAX_HEADER_BYTES
from initiative.adapters.aoe2.records import MAX_RECORD_BYTES
from initiative.adapters.aoe2.streams import MAX_STREAMS
from initiative.adapters.sources import one_recording
from initiative.adapters.zips import MAX_RECORDING_BYTES, MAX_ZIP_ENTRIES
from initiative.engine.recordings.contents import describe

GAME = build(seconds=60)
RUNNING = build(seconds=60, winner=None, postgame=False)
NOISE = b"\x77" * 5000  # too long for a record that a patch has added


def complaints(folder, **options):
    """What the command says of each file in a folder of bad ones."""
    done = run("inspect", folder, **options)
    assert (done.returncode, done.stdout) == (1, "")
    lines = [line for line in done.stderr.splitlines() if not line.startswith("Compiling")]
    assert len(lines) == len(list(folder.iterdir())), done.stderr
    return dict(line.removeprefix(f"initiative: {folder}{os.sep}").split(": ", 1) for line in lines)


def test_a_zip_of_several_gives_a_json_line_each(tmp_path):
    with zipfile.ZipFile(tmp_path / "series.zip", "w") as archive:
        archive.writestr("g1.aoe2record", GAME)
        archive.writestr(
            "g2.aoe2record",
            build(seconds=30, restored_seconds=50, teams=(0, 0, 0), town_centres=False),
        )
    done = run("inspect", tmp_path / "series.zip", "--json")
    duel, brawl = map(json.loads, done.stdout.splitlines())
    assert (duel["clock_ms"], duel["snapshots"], duel["resigned"], duel["winner"]) == (
        60_000,
        7,
        [2],
        0,
    )
    assert [(p["number"], p["side"], p["origin"]) for p in duel["players"]] == [
        (1, 0, [80, 30]),
        (2, 1, [40, 90]),
    ]
    assert (brawl["start_ms"], brawl["clock_ms"], brawl["winner"]) == (50_000, 30_000, None)
    assert "free-for-all" in brawl["unsupported"]


def test_the_table_shows_names_as_text(tmp_path):
    (tmp_path / "game").write_bytes(build(seconds=60, names=("[bold]A[/]\u202e",), ai=(2,)))
    shown = run("inspect", tmp_path / "game").stdout
    for text in (
        "[bold]A[/]?",
        "Red (simulated) (AI)",
        "Arabia",
        "0:00 to 1:00",
        "side 0",
        "80, 30",
    ):
        assert text in shown


def test_the_winner_and_who_resigned_are_named(tmp_path):
    (tmp_path / "game").write_bytes(build(seconds=10, names=("Ada", "Bo"), winner=1))
    rows = [line.split() for line in run("inspect", tmp_path / "game").stdout.splitlines()]
    assert ["Winner", "Bo", "(side", "1)"] in rows and ["Resigned", "Ada"] in rows


@needs_data
def test_a_team_game_that_ends_with_its_recorder_says_so():
    facts = describe(one_recording(DATA / "aoe2/teams/f8f5811d9e5ed786.zip"))
    first, second = (facts["players"][number - 1]["name"] for number in (3, 6))
    assert (facts["winner"], facts["resigned_names"]) == (None, [first, second])
    assert facts["ending"].startswith(f"The recording stops after {first} and {second} resigned")


def test_a_missing_file_gets_one_line(tmp_path):
    done = run("inspect", tmp_path / "gone.aoe2record")
    assert done.returncode == 1
    assert done.stderr == f"initiative: {tmp_path / 'gone.aoe2record'}: no such file or folder\n"


def test_each_bad_file_gets_one_line(tmp_path):
    header, body = split(GAME)
    length = len(GAME) - len(body)
    files = {
        "empty": (b"", "is empty"),
        "text": (b"Dear diary, today I lost.", "not a recording"),
        "picture": (b"\x89PNG\r\n\x1a\n" + bytes(500), "not a recording"),
        "deflated-text": (with_header(b"some other format" * 9, b""), "not a recording"),
        "cut-in-header": (GAME[:200], "ends inside its header, after 200 bytes"),
        "scrambled-header": (GAME[:8] + b"\xff" * 50 + GAME[58:], "damaged header"),
        "short-header": (pack("<I", length - 40) + GAME[4:], f"breaks off at byte {length - 40}"),
        "damaged-body": (RUNNING + NOISE, f"damaged at byte {len(RUNNING)}"),
        "no-players": (with_header(header[:3000], body), "build 180059"),
    }
    for name, (content, _) in files.items():
        (tmp_path / name).write_bytes(content)
    said = complaints(tmp_path)
    for name, (_, problem) in files.items():
        assert problem in said[name], name


def bomb(start, gigabytes):
    """A deflate stream of ``start`` and that many zeros. A fully flushed block can be repeated."""
    deflater = zlib.compressobj(9, wbits=-15)
    opening, megabyte = (
        deflater.compress(part) + deflater.flush(zlib.Z_FULL_FLUSH)
        for part in (start, bytes(1 << 20))
    )
    return opening + megabyte * (gigabytes << 10) + deflater.flush()


def write_zip(path, names, content=b"", declared=None):
    """Members that hold a raw deflate stream, and may lie about its size."""
    with zipfile.ZipFile(path, "w") as archive:
        for name in names:
            archive.writestr(name, content)
        for entry in archive.infolist():
            entry.compress_type, entry.file_size = zipfile.ZIP_DEFLATED, declared or 0


def cap_memory():
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_input_past_each_limit_is_refused_within_a_gigabyte(tmp_path):
    huge, chapter = bomb(split(GAME)[0], 4), action(b"\x20\x01\0\0") + bytes(8)
    files = {
        "long-header": (pack("<II", MAX_HEADER_BYTES + 1, 0), "not a recording"),
        "header-bomb": (pack("<II", 8 + len(huge), 0) + huge, "limit of 128 MB"),
        "long-action": (RUNNING + pack("<II", 1, MAX_RECORD_BYTES + 1) + NOISE, "damaged at byte"),
        "long-chat": (
            RUNNING + pack("<IiI", 4, -1, MAX_RECORD_BYTES + 1) + NOISE,
            "damaged at byte",
        ),
        "long-ending": (RUNNING + pack("<I", 6) + bytes(MAX_RECORD_BYTES), "damaged at byte"),
        "long-game": (RUNNING + pack("<II", 2, 24 * 3_600_000) + NOISE, "damaged at byte"),
        "chapter-bomb": (RUNNING + chapter + huge, "damaged in a saved chapter"),
        "many-chapters": (RUNNING + (chapter + b"\x03\0") * (MAX_STREAMS + 1), "saved chapter"),
        "large-file": (GAME, "limit of 256 MB"),
    }
    for name, (content, _) in files.items():
        (tmp_path / name).write_bytes(content)
    os.truncate(tmp_path / "large-file", MAX_RECORDING_BYTES + 1)
    write_zip(tmp_path / "bomb.zip", ["g"], huge, (4 << 30) - 2)
    write_zip(tmp_path / "liar.zip", ["g"], huge, 1000)
    write_zip(tmp_path / "total.zip", map(str, range(200)), b"", MAX_RECORDING_BYTES)
    write_zip(tmp_path / "many.zip", map(str, range(MAX_ZIP_ENTRIES + 1)))
    write_zip(tmp_path / "index.zip", (str(number).ljust(60_000, "x") for number in range(100)))
    problems = {name: problem for name, (_, problem) in files.items()} | {
        "bomb.zip/g": "limit of 256 MB",
        "liar.zip/g": "zip cannot be read",
        "total.zip": "limit of 32 GB",
        "many.zip": "limit of 10,000 files",
        "index.zip": "limit of 10,000 files",
    }
    said = complaints(
        tmp_path, preexec_fn=cap_memory, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    )
    for name, problem in problems.items():
        assert problem in said[name], name
