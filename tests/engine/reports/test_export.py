"""``initiative export``, and the same tables from Python."""

import csv
import re
import shlex
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from builder import build
from reporting import command, skirmish
from support import DATA, ROOT, needs_data

from initiative import InitiativeError, export_table, read_match
from initiative.adapters.games import SIMULATED
from initiative.adapters.sources import find_recordings
from initiative.engine.features.fold import column_names
from initiative.engine.features.table import read_table
from initiative.engine.recordings import one
from initiative.engine.recordings.pool import Workers
from initiative.engine.reports import rows as export_rows
from initiative.engine.reports.export import exporting
from initiative.engine.reports.rows import SCHEMAS

MANUAL = ROOT / "docs" / "export.md"


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def folder(tmp_path):
    """Two games, a match twice, the user's own running match and a bad file."""
    whole = skirmish("one", names=("=1+1", 'a,"b"\nc'), winner=1)
    files = {
        "1 cut.jsonl": whole[: whole.index(b"\n", len(whole) // 2) + 1],
        "2 whole.jsonl": whole,
        "3 bad.aoe2record": b"no recording",
        "4 mine.jsonl": skirmish("mine", winner=None, first_person=True),
        "5.aoe2record": build(seconds=700, teams=(1, 2, 1, 2), names=tuple("ABCD")),
    }
    (tmp_path / "games").mkdir()
    for name, content in files.items():
        (tmp_path / "games" / name).write_bytes(content)
    return tmp_path / "games"


def test_a_row_holds_what_the_engine_knew_at_its_time():
    match = read_match(SIMULATED, ratings="1800,1600")
    table, timeline = export_table(SIMULATED, every=60, ratings="1800,1600"), match.timeline
    assert [ms // 60_000 for ms in table["game_ms"]][:30] == list(range(30))
    row = {name: values[20] for name, values in table.items()}
    prediction = timeline[timeline.count_until(21 * 60_000 - 1) - 1]
    assert (row["game_ms"], row["win"]) == (prediction.game_ms, pytest.approx(prediction.win[0]))
    assert row["position"] == prediction.position[0] < row["win"]
    assert sum(row[name] for name in row if "why_" in name) == pytest.approx(row["win"] - 0.5)
    assert (row["rating_0"], row["rating_1"], row["winner"]) == (1800, 1600, 0)
    assert (row["factions_0"], row["map"], row["length_ms"]) == ("Britons", "Arabia", 1_800_000)
    blue, red = timeline.standing(row["game_ms"]).players
    assert (row["workers_0"], row["workers_1"]) == (blue.workers, red.workers)
    assert (row["age_0"], row["age_1"]) == (blue.age, red.age) != (None, None)
    trained_on = read_table(SIMULATED.read_bytes())[0]
    features = dict(
        zip(column_names(match.info.gauges), trained_on.rows[prediction.seq], strict=False)
    )
    for name in ("depth", "research", "gauge_bank"):
        assert row[f"feature_{name}"] == features[name] != 0
    assert len(export_table(SIMULATED.read_bytes(), every=0)["win"]) == len(timeline)


def test_events_and_moments():
    timeline, events = read_match(SIMULATED).timeline, export_table(SIMULATED, "events")
    last = {name: values[-1] for name, values in events.items()}
    assert (last["kind"], last["player_name"], last["side"]) == ("resign", "Red (simulated)", 1)
    assert last["target"] is None and np.isnan(last["x"])
    assert events["item_name"][events["kind"].index("train")] == "Villager"
    assert events["kind"].count("move") == np.sum(timeline.records["kind"] == 0) > 0
    moments = export_table(SIMULATED, "moments")
    told = list(zip(moments["kind"], moments["side"], moments["text"], strict=True))
    swings = [(m.kind, m.side, m.text) for m in timeline.markers() if m.kind == "swing"]
    assert [each for each in told if each[0] == "swing"] == swings != []
    assert [each for each in told if each[0] != "swing"] == [
        (moment.kind, moment.player - 1, moment.text) for moment in timeline.moments()
    ]


def test_a_folder_gives_each_match_once_and_withholds_the_users_own(folder, tmp_path):
    done = command("export", folder, "--out", tmp_path / "t.csv")
    skipped = re.findall(r"^Skipped .*?games.(\d)", done.stderr, re.MULTILINE)
    assert sorted(skipped) == ["1", "3", "4"] and "of 2 matches" in done.stdout
    first, *_, last = rows = rows_of(tmp_path / "t.csv")
    assert [row["game_ms"] for row in rows if row["match"] == "one"] == [
        str(second * 1000) for second in range(9, 300, 10)
    ]
    assert (first["players_0"], first["players_1"], first["winner"]) == ("'=1+1", 'a,"b" c', "1")
    assert (first["feature_gauge_bank"], first["workers_0"], first["rating_0"]) == ("", "", "")
    assert (last["players_0"], last["players_1"]) == ("A + C", "B + D")
    own = read_match(folder / "5.aoe2record").timeline.standing(int(last["game_ms"])).players
    assert int(last["workers_0"]) == own[0].workers + own[2].workers


@pytest.mark.parametrize("table", SCHEMAS)
def test_csv_parquet_pandas_and_polars_hold_the_same(folder, tmp_path, table):
    pandas, polars, _ = map(pytest.importorskip, ("pandas", "polars", "pyarrow"))
    for name in ("t.csv", "t.parquet"):
        command("export", folder, "--table", table, "--out", tmp_path / name)
    columns = export_table(folder, table)
    frame, stored = polars.DataFrame(columns), polars.read_parquet(tmp_path / "t.parquet")
    assert frame.fill_nan(None).to_dicts() == stored.to_dicts()
    assert stored.schema["winner"] == stored.schema["game_ms"] == polars.Int64
    numbers = pandas.DataFrame(columns).select_dtypes("number")
    read = pandas.read_csv(tmp_path / "t.csv")
    assert list(read) == list(columns) and len(numbers.columns) > 8
    np.testing.assert_allclose(read[list(numbers)], numbers.astype(float), atol=1e-6)


def test_nothing_of_the_users_is_replaced(folder, tmp_path):
    out = tmp_path / "t.csv"
    for every in (10, 60):
        command("export", folder, "--out", out, "--every", every)
    kept = out.read_bytes()
    for options, cause in (
        ((folder / "3 bad.aoe2record", "--out", out), "3 bad"),
        ((folder, "--out", out, "--table", "events"), "other columns"),
        ((folder, "--out", out, "--every", "nan"), "--every"),
        ((folder, "--out", tmp_path / "t.xlsx"), ".csv or .parquet"),
    ):
        with pytest.raises(InitiativeError, match=cause):
            command("export", *options)
    assert out.read_bytes() == kept and sorted(tmp_path.iterdir()) == [folder, out]


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_a_table_is_known_by_its_columns(folder, tmp_path, name):
    pandas, _ = map(pytest.importorskip, ("pandas", "pyarrow"))
    (out := tmp_path / name).write_text("mine")
    with pytest.raises(InitiativeError, match="not a table"):
        command("export", folder, "--out", out)
    command("export", folder, "--out", out, "--force")
    command("export", SIMULATED, "--out", out)
    annotated = pandas.DataFrame(export_table(SIMULATED)).assign(note="mine")
    (annotated.to_csv if name == "t.csv" else annotated.to_parquet)(out, index=False)
    with pytest.raises(InitiativeError, match="other columns"):
        command("export", SIMULATED, "--out", out)


def test_a_chosen_name_never_loses_a_match(folder, tmp_path):
    out = f"{tmp_path}/tables/"
    command("export", folder / "2 whole.jsonl", "--out", out)
    with pytest.raises(InitiativeError, match="other matches"):
        command("export", folder / "5.aoe2record", "--out", out)
    command("export", folder, "--out", out)
    assert len({row["match"] for row in rows_of(tmp_path / "tables" / "predictions.csv")}) == 2


@needs_data
def test_every_column_is_documented():
    pytest.importorskip("sc2reader")
    columns = {*export_table([SIMULATED, next((DATA / "sc2").rglob("*.SC2Replay"))])}
    columns.update(*SCHEMAS.values())
    plain = {
        re.sub(r"^feature_(gauge_|margin_|trend_)?|_\d+$|_ahead$", "", name) for name in columns
    }
    documented = set(re.findall(r"`(\w+?)(?:_0)?`", MANUAL.read_text("utf-8")))
    assert not plain - documented


@needs_data
def test_the_worked_example_beats_a_coin(tmp_path):
    pytest.importorskip("pandas")
    example = MANUAL.read_text("utf-8").partition("## Fit a model of your own")[2]
    line, script = re.findall(r"```(?:sh|python)\n(.*?)```", example, re.DOTALL)[:2]
    places = {"duels": DATA / "aoe2/duels", "duels.csv": tmp_path / "duels.csv"}
    command(*(places.get(word, word) for word in shlex.split(line)[1:]))
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert 0.15 < float(re.search(r"0\.\d+", printed)[0]) < 0.235


@pytest.mark.parametrize(
    ("table", "every"), [("predictions", 0), ("predictions", 7), ("events", 0)]
)
def test_the_size_of_the_blocks_changes_nothing(table, every, monkeypatch):
    monkeypatch.setattr(export_rows, "_BLOCK_ROWS", 10**9)
    whole = export_table(SIMULATED, table, every)
    monkeypatch.setattr(export_rows, "_BLOCK_ROWS", 50)
    monkeypatch.setattr(export_rows, "_ROWS_IN_MEMORY", 1000)
    monkeypatch.setattr(one, "_CHUNK_BYTES", 3000)
    np.testing.assert_equal(export_table(SIMULATED, table, every), whole)


def test_a_long_match_takes_no_more_memory_than_a_short_one(tmp_path, monkeypatch):
    monkeypatch.setattr(export_rows, "_BLOCK_ROWS", 100)
    monkeypatch.setattr(export_rows, "_ROWS_IN_MEMORY", 1000)
    monkeypatch.setattr(one, "_CHUNK_BYTES", 10_000)
    header = skirmish("one").splitlines(keepends=True)[0]
    move = b'{"type": "move", "game_ms": %d, "player": 1, "x": 1, "y": 1}\n'

    def peak(events):
        (path := tmp_path / "moves.jsonl").write_bytes(
            header + b"".join(move % at for at in range(events))
        )
        tracemalloc.start()
        with exporting(
            find_recordings([path]), "predictions", 0, None, True, "off", Workers()
        ) as found:
            assert found.rows == events
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(10)  # what is loaded once
    assert peak(20_000) < peak(2000) + 200_000
