import csv
import io
import json
import os

import pytest
from builder import build
from support import DATA, needs_data, run

from initiative import read_match


@pytest.fixture
def duel(tmp_path):
    path = tmp_path / "=duel.aoe2record"
    path.write_bytes(build(seconds=900, winner=1, names=("\x1b[2J[bold]Ä", "玩家")))
    return path


def test_jsonl_is_the_match_every_prediction_and_the_result(duel):
    messages = [
        json.loads(line) for line in run("predict", duel, "--format", "jsonl").stdout.splitlines()
    ]
    made = [message for message in messages if message["type"] == "prediction"]
    assert messages[0]["sides"][1]["players"][0]["name"] == "玩家"
    assert [message["win"][0] for message in made] == read_match(duel).timeline.win.tolist()
    assert [messages[-1][key] for key in ("type", "winner", "game_ms")] == ["result", 1, 900_000]
    assert {"moment", "standing", "facts", "marker"} <= {message["type"] for message in messages}
    times = [message["game_ms"] for message in messages if message["type"] != "match"]
    assert times == sorted(times)


def test_csv_is_thinned_has_one_header_and_no_formula(duel):
    rows = list(
        csv.DictReader(
            io.StringIO(run("predict", duel, duel, "--format", "CSV", "--every", 300).stdout)
        )
    )
    assert [int(row["game_ms"]) // 300_000 for row in rows] == [0, 1, 2] * 2
    assert {row["file"] for row in rows} == {"'=duel.aoe2record"}
    assert list(rows[0])[:5] == ["file", "seq", "game_ms", "window", "win_0"]
    standing = read_match(duel).timeline.standing(int(rows[1]["game_ms"])).players[1]
    assert (rows[1]["age_1"], rows[1]["workers_1"]) == (standing.age, str(standing.workers))
    assert rows[2]["story"].count(" resigned") == 1 and "workers" in rows[2]["estimated"]


def test_json_is_one_summary_with_the_typed_ratings(duel):
    summary = json.loads(run("predict", duel, "--format", "json", "--ratings", "1000,1365").stdout)
    assert (summary["winner"], summary["sides"][1], summary["resigned"]) == (1, "玩家", [1])
    assert summary["pregame"]["win"] == pytest.approx([1 / 11, 10 / 11])
    assert summary["position"] == list(read_match(duel, ratings="off").timeline[-1].win)
    assert "Feudal Age" in summary["players"][0]["milestones"]
    lead = sum(cause["size"] * (1 - 2 * cause["side"]) for cause in summary["causes"])
    assert lead == pytest.approx(summary["win"][0] - 0.5, abs=0.02)


@needs_data
def test_the_lessons_and_the_causes_facts_are_in_the_overview_and_the_summary():
    path = DATA / "aoe2/duels/0553260f05dc1584.zip"
    summary = json.loads(run("predict", path, "--format", "json").stdout)
    overview = " ".join(run("predict", path).stdout.split())
    lesson = summary["players"][0]["lessons"][0]
    assert lesson["kind"] == "unspent" and "4,037 at the end" in lesson["text"]
    assert lesson["since_ms"] < lesson["until_ms"] <= summary["game_ms"]
    assert lesson["text"] in overview and lesson["yardstick"] in overview
    (army,) = (cause for cause in summary["causes"] if cause["name"] == "army")
    assert army["side"] == 1 and f"Army for {summary['sides'][1]}: {army['fact']} " in overview
    assert "army units to" in army["fact"]


@needs_data
def test_starcraft_times_are_those_of_the_player_s_clock():
    (path,) = (DATA / "sc2").rglob("7a908f7050b36c8b.*")
    assert read_match(path).clock_ms // 1000 == 654
    assert "    7:47  Winner: " in run("predict", path).stdout
    assert "0:00 to 7:47" in run("inspect", path).stdout


def test_the_overview_draws_the_curve_and_keeps_names_harmless(duel):
    done = run("predict", duel, env={**os.environ, "PYTHONIOENCODING": "cp1252"})
    assert (done.returncode, "\x1b" in done.stdout) == (0, False)
    assert "[bold]" in done.stdout and "15:00  Winner" in done.stdout
    assert "█" in done.stdout and "玩家 reached Feudal Age" in done.stdout


def test_a_bad_file_gets_one_line_and_the_others_are_still_scored(duel, tmp_path):
    (tmp_path / "empty").touch()
    done = run("predict", tmp_path / "empty", duel)
    assert done.stderr.splitlines()[-1:] == [f"initiative: {tmp_path / 'empty'}: the file is empty"]
    assert done.returncode == 1 and "Winner" in done.stdout


@pytest.mark.parametrize("command", ["predict", "bench", "inspect"])
def test_fair_play_holds(tmp_path, command):
    path = tmp_path / "rec.aoe2record"
    path.write_bytes(build(seconds=60, cameras=True, winner=None, postgame=False, played_at=0))
    refused = run(command, path)
    assert (refused.returncode, refused.stdout) == (1, "") and "--spectating" in refused.stderr
    assert run(command, path, "--spectating").returncode == 0


@needs_data
@pytest.mark.parametrize("name", ["duel-six-seconds", "hd-4.6-duel"])
def test_short_and_old_recordings_have_an_overview(name):
    done = run("predict", DATA / "aoe2" / "formats" / f"{name}.zip")
    assert done.returncode == 0 and "Winner: " in done.stdout


def test_bench_reports_every_stage(duel):
    report = json.loads(run("bench", duel, "--json").stdout)
    assert list(report["stages"]) == ["decode", "features", "score", "encode", "total"]
    assert report["actions"] == pytest.approx(len(read_match(duel).timeline), rel=0.05)
    assert all(0 < s["p50_us"] <= s["p99_us"] <= s["max_us"] for s in report["stages"].values())
    assert "features" in run("bench").stdout
