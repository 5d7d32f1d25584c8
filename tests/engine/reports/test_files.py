"""Which files ``initiative report`` writes, and what ``skill`` makes of several recordings."""

import json
import os
import time
import zipfile
from xml.etree import ElementTree

import pytest
from builder import build
from PIL import Image
from reporting import command, skirmish

from initiative import InitiativeError
from initiative.adapters.games import SIMULATED


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(*args, **options):
    return command("report", *args, **options).stdout.replace(os.sep, "/").splitlines()


def pack(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def test_one_recording_gives_one_small_file(tmp_path):
    assert written(SIMULATED) == written(SIMULATED) == ["simulated.html"]
    (page,) = tmp_path.iterdir()
    assert page.stat().st_size < 100_000


@pytest.mark.parametrize("out", ["reports-2026.03/", "reports-2026.03", "v.webm/"])
def test_a_folder_may_have_a_dot_in_its_name(tmp_path, out):
    (tmp_path / "rec.jsonl").write_bytes(skirmish("one"))
    assert written("rec.jsonl", "--out", out) == [f"{out.rstrip('/')}/rec.html"]


@pytest.mark.parametrize("kind", ["html", "png", "svg", "json"])
def test_a_chosen_name_keeps_another_match_and_more_of_the_same(tmp_path, kind):
    source, whole = tmp_path / "rec.jsonl", skirmish("one")
    cut = whole[: whole.index(b"\n", len(whole) // 2) + 1]
    for content in (cut, whole):
        source.write_bytes(content)
        assert written(source, "--format", kind) == [f"rec.{kind}"]
    kept = (tmp_path / f"rec.{kind}").read_bytes()
    for content, cause in ((cut, "more complete"), (skirmish("two"), "other matches")):
        source.write_bytes(content)
        with pytest.raises(InitiativeError, match=f"rec.{kind} .*{cause}.*--force"):
            written(source, "--format", kind)
    assert (tmp_path / f"rec.{kind}").read_bytes() == kept
    written(source, "--format", kind, "--force")
    assert (tmp_path / f"rec.{kind}").read_bytes() != kept


def test_a_named_file_is_replaced_only_if_it_is_a_report(tmp_path):
    for id in ("one", "two"):
        (tmp_path / "rec.jsonl").write_bytes(skirmish(id, names=(id, "Bo")))
        assert written("rec.jsonl", "--out", "last.html") == ["last.html"]
    assert "<title>two v Bo" in (tmp_path / "last.html").read_text("utf-8")
    with pytest.raises(InitiativeError, match="an input"):
        written("rec.jsonl", "--out", "rec.jsonl", "--force")


def test_a_series_page_takes_in_a_new_game_and_an_edit_stops_everything(tmp_path):
    games = {f"{n}.jsonl": skirmish(f"game {n}") for n in (2, 3)}
    pack("p.zip", games)
    written("p.zip")
    pack("p.zip", games := games | {"1.jsonl": skirmish("game 1")})
    assert written("p.zip")[-1] == "p-report/index.html"
    index = tmp_path / "p-report" / "index.html"
    assert "3 – 0" in index.read_text("utf-8")
    pack("other.zip", {f"{n}.jsonl": skirmish(f"other {n}") for n in (8, 9)})
    with pytest.raises(InitiativeError, match="other matches"):
        written("other.zip", "--out", "p-report")
    index.write_bytes(index.read_bytes().replace(b"Ada", b"Eve"))
    pack("p.zip", games | {"0.jsonl": skirmish("game 0")})
    with pytest.raises(InitiativeError, match="has been edited"):
        written("p.zip")
    assert {path.stem for path in index.parent.iterdir()} == {"1", "2", "3", "index"}


def test_recordings_of_one_name_get_a_file_each():
    pack("p.zip", {name: skirmish(name) for name in ("A.jsonl", "a.jsonl", "index.jsonl")})
    for _ in range(2):
        names = {name.lower() for name in written("p.zip", "--out", "o")}
        assert names == {"o/a.html", "o/a-2.html", "o/index-2.html", "o/index.html"}


def test_a_dash_is_standard_output_and_an_unknown_ending_is_refused(tmp_path):
    page = command("report", SIMULATED, "--out", "-").stdout
    assert page.startswith("<!doctype html>") and page.endswith("-->\n")
    assert command("export", SIMULATED, "--out", "-").stdout.splitlines()[-1].count(",") > 20
    for name in ("report", "export", "review", "evaluate", "train"):
        with pytest.raises(InitiativeError, match=r"a\.webm: --out must"):
            command(name, SIMULATED, "--out", "a.webm")
    with pytest.raises(InitiativeError, match="must be a folder"):
        command("evaluate", SIMULATED, "--out", "-")
    assert not list(tmp_path.iterdir())


def test_a_pack_gives_a_report_each_and_a_summary(tmp_path):
    games = {f"Game {n}/rec.jsonl": skirmish(f"game {n}") for n in (1, 2)}
    pack("final.zip", games | {"bad.aoe2record": b"no recording"})
    names = ["Game 1 - rec.html", "Game 2 - rec.html", "index.html"]
    for _ in range(2):
        assert written("final.zip", code=1) == [f"final-report/{name}" for name in names]
    assert written("final.zip", "--out", "f.html", code=1)[1:] == [f"f-games/{names[1]}", "f.html"]
    assert written("final.zip/Game 2/rec.jsonl") == ["rec.html"]
    pack("single.zip", {"rec.jsonl": skirmish("single")})
    assert written("single.zip") == ["single.html"]


def test_a_members_name_cannot_leave_the_folder(tmp_path):
    pack("p.zip", {"/top/a.jsonl": skirmish("a"), "b\\..\\..\\c:/a.jsonl": skirmish("b")})
    written("p.zip", "--out", "out")
    assert {path.parent.name for path in tmp_path.rglob("*.html")} == {"out"}


def test_the_curve_as_a_picture_and_the_summary_as_json(tmp_path):
    (tmp_path / "rec.jsonl").write_bytes(skirmish("one", names=("<b>$x$\x07", "武田")))
    assert written("rec.jsonl", "--format", "png") == ["rec.png"]
    assert Image.open("rec.png").size == (1500, 750)
    written("rec.jsonl", "--out", "curve.svg")
    assert "<b>$x$ v 武田" in list(ElementTree.parse("curve.svg").getroot().itertext())
    written("rec.jsonl", "--out", "s.json", "--ratings", "65%")
    (printed,) = command("report", "rec.jsonl", "--json", "--ratings", "65%").stdout.splitlines()
    summary = json.loads(printed)
    assert summary == json.loads((tmp_path / "s.json").read_bytes())
    assert (summary["winner"], summary["pregame"]["win"][0]) == (0, 0.65)
    assert summary["file"] == "rec.jsonl"


def test_the_users_own_running_match_is_withheld(tmp_path):
    (tmp_path / "rec.jsonl").write_bytes(skirmish("mine", winner=None, first_person=True))
    os.utime("rec.jsonl", (time.time() - 660,) * 2)
    assert "--spectating" in command("report", "rec.jsonl", code=1).stderr
    assert list(tmp_path.iterdir()) == [tmp_path / "rec.jsonl"]
    assert written("rec.jsonl", "--spectating") == ["rec.html"]


def test_skill_reads_a_pack_and_one_member_of_it():
    games = {f"{seed}.aoe2record": build(seed=seed, seconds=120) for seed in (1, 2)}
    pack("p.zip", games | {"0.aoe2record": b"no recording"})
    done = command("skill", "p.zip", "--json", code=1)
    first, second = json.loads(done.stdout)
    assert "0.aoe2record" in done.stderr and first["players"] != second["players"]
    assert json.loads(command("skill", "p.zip/2.aoe2record", "--json").stdout) == second
    assert "== 2.aoe2record ==" in command("skill", "p.zip", code=1).stdout
