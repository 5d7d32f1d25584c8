"""The one writer: what it replaces, and what it never does."""

import errno
import os
import stat

import pytest

from initiative.engine.reports.folder import Folder
from initiative.engine.reports.marks import Mark, digest, marked
from initiative.engine.reports.output import Writer, write, writing
from initiative.errors import InitiativeError


def held(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def save(folder, files, matches="a", kind="study", force=False, named=True):
    return Folder(folder, kind, Writer(force=force), named).save(b"<p>Page\n", files, matches)


def test_a_page_replaces_its_files_anywhere_and_leaves_none_stale(tmp_path):
    save(tmp_path / "a", {"t.csv": b"1\r\n", "old.csv": b"1", "noted.csv": b"1"})
    moved = (tmp_path / "a").rename(tmp_path / "b")
    (moved / "noted.csv").write_bytes(b"mine")
    (moved / "t.csv").write_bytes(b"1\n")  # as git may leave them
    (moved / "index.html").write_bytes(held(moved)["index.html"].replace(b"\n", b"\r\n"))
    save(moved, {"t.csv": b"2"})
    assert held(moved).keys() == {"index.html", "t.csv", "noted.csv"}
    assert held(moved)["t.csv"] == b"2"


@pytest.mark.parametrize(
    ("name", "edit", "cause"),
    [
        ("index.html", lambda page: page + b"A note", "has been edited"),
        ("index.html", lambda page: page.replace(b"Page", b"Mine"), "has been edited"),
        ("index.html", lambda page: b"mine", "not marked"),
        ("index.html", lambda page: marked(b"", Mark("review")), "another command's"),
        ("index.html", lambda page: marked(b"", Mark("study", ("b",))), "other matches"),
        ("t.csv", lambda table: b"mine", "has been edited"),
        ("new.csv", lambda table: b"mine", "does not belong"),
    ],
)
def test_anything_else_stops_the_command_before_it_writes(tmp_path, name, edit, cause):
    save(tmp_path, {"first.csv": b"1", "t.csv": b"1"})
    (tmp_path / name).write_bytes(edit(held(tmp_path).get(name)))
    before, files = held(tmp_path), dict.fromkeys(("first.csv", "t.csv", "new.csv"), b"2")
    with pytest.raises(InitiativeError, match=f"{name} .*{cause}.*--force"):
        save(tmp_path, files)
    assert held(tmp_path) == before
    save(tmp_path, files, force=True)
    assert held(tmp_path).items() > files.items()


def test_a_folder_that_we_named_never_loses_a_match(tmp_path):
    save(tmp_path, {}, "ab")
    save(tmp_path, {}, "abc", named=False)
    with pytest.raises(InitiativeError, match="other matches"):
        save(tmp_path, {}, "bcd", named=False)
    save(tmp_path, {}, "bcd")


def test_a_mark_removes_nothing_outside_its_folder(tmp_path):
    (tmp_path / "mine").write_bytes(b"mine")
    mark = Mark("study", files={"../mine": digest(b"mine")})
    write(tmp_path / "site" / "index.html", marked(b"", mark))
    save(tmp_path / "site", {})
    assert (tmp_path / "mine").exists()


def test_an_empty_file_gives_way_and_an_input_never_does(tmp_path):
    (path := tmp_path / "t.csv").touch()
    Writer().check(path, lambda path: "is not ours")
    (tmp_path / "link.csv").hardlink_to(path)
    with pytest.raises(InitiativeError, match="an input"):
        Writer([path], force=True).check(tmp_path / "link.csv", lambda path: None)


def test_a_trailing_slash_means_a_folder(tmp_path):
    assert Writer().named(f"{tmp_path}/a.csv/", [".csv"]) is None
    (tmp_path / "a.csv").touch()
    with pytest.raises(InitiativeError, match="not a folder"):
        Writer().named(f"{tmp_path}/a.csv/", [".csv"])


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
@pytest.mark.parametrize("mode", [0o600, 0o666])
def test_a_file_keeps_its_mode_and_its_links(tmp_path, mode):
    (path := tmp_path / "t.csv").touch()
    path.chmod(mode)
    (tmp_path / "link.csv").symlink_to(path)
    write(tmp_path / "link.csv", b"new")
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"new", mode)


def test_a_full_disk_names_the_path_and_keeps_the_old_file(tmp_path):
    write(path := tmp_path / "t.csv", b"old")
    with pytest.raises(OSError, match=r"No space left.*t\.csv"), writing(path) as file:
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert held(tmp_path) == {"t.csv": b"old"}
