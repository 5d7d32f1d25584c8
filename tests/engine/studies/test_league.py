import csv
import zipfile

import msgspec
import numpy as np
import pytest
from scipy.stats import spearmanr
from support import DATA, needs_data, run, table

from initiative.engine.skill.variables import VARIABLES
from initiative.engine.studies.league import forests
from initiative.engine.studies.league.table import read_table
from initiative.errors import InitiativeError
from initiative.models import league

SKILLCRAFT = DATA / "published/SkillCraft1_Dataset.csv"
NAMES = [variable.name for variable in VARIABLES]


def invented(per_league=12):
    """A table in which only APM rises with the league."""
    random = np.random.default_rng(0)
    lines = [",".join(["GameID", "LeagueIndex", *NAMES])]
    for index in range(8 * per_league):
        rank = index % 8 + 1
        values = [30 * rank + random.normal(), *random.random(14)]
        lines.append(",".join([str(index), str(rank), *(f"{value:.4f}" for value in values)]))
    return "\n".join(lines) + "\n"


def read(tmp_path, text):
    (tmp_path / "table.csv").write_bytes(text.encode())
    return read_table(tmp_path / "table.csv")


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "sep=;\n" + text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t").upper(),
        lambda text: 'SkillCraft, "2013\n,,,\n' + text.replace("\n", ",,\n,,,\n\n"),
        lambda text: text.replace(",", ", ").replace("LeagueIndex", '"League Index"'),
    ],
)
def test_a_resaved_table_reads_the_same(tmp_path, resave):
    clean, resaved = read(tmp_path, invented()), read(tmp_path, resave(invented()))
    assert np.array_equal(clean.values, resaved.values)
    assert np.array_equal(clean.leagues, resaved.leagues)
    assert resaved.incomplete == 0


def test_a_zipped_table_is_read_and_a_workbook_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("table.csv", invented())
    assert len(read_table(tmp_path / "a.zip").leagues) == 96
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as archive:
        archive.writestr("xl/workbook.xml", "")
        archive.writestr("xl/styles.xml", "")
    with pytest.raises(InitiativeError, match="not a CSV file"):
        read_table(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        (invented(0) + "1,1,?" + ",1" * 14, "APM has no values"),
        (invented().replace("WorkersMade", "Peons"), "no column WorkersMade"),
        (invented().replace("GameID", "apm"), "more than one column APM"),
        (invented().replace(",8,", ",7,"), r"Professional \(LeagueIndex 8\) has 0"),
        ("Title\n" + invented().replace("\n1,2,", "\n1,9,"), "line 4: LeagueIndex is '9'"),
        (invented().replace("\n1,2,", "\n1,2,x"), "line 3: APM is 'x"),
        (invented().replace(".", ","), "line 2 has more cells"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_is_named(tmp_path, text, message):
    with pytest.raises(InitiativeError, match=message):
        read(tmp_path, text)


def test_incomplete_rows_are_counted(tmp_path):
    loaded = read(tmp_path, invented() + "99,1,?" + ",1" * 14 + "\n99,1,50\n")
    assert (len(loaded.leagues), loaded.incomplete) == (96, 2)


def test_a_variable_matters_when_its_median_beats_the_controls_95th_percentile():
    importances = np.column_stack([np.full(101, 95.5), np.full(101, 94.5), np.arange(101)])
    importances[:40, 1] = 1000
    assert forests.Finding((1, 3), np.ones(101), importances).matters.tolist() == [True, False]


def test_the_command_writes_the_page_and_finds_the_planted_variable(tmp_path):
    (tmp_path / "table.csv").write_text(invented(40))
    out = tmp_path / "site"
    done = run("study", "skill", tmp_path / "table.csv", "--out", out, "--runs", 3, "--trees", 50)
    assert done.returncode == 0, done.stderr
    with (out / "accuracy.csv").open(encoding="utf-8") as file:
        assert [row["Most important"] for row in csv.DictReader(file)] == ["APM"] * 5
    assert len((out / "runs.csv").read_text().splitlines()) == 16
    assert 'src="ranks.png"' in (out / "index.html").read_text(encoding="utf-8")
    assert (out / "ranks.png").read_bytes().startswith(b"\x89PNG")


def test_the_league_model_never_replaces_its_table(tmp_path):
    (source := tmp_path / "t.csv").write_text(invented())
    refused = run("study", "league-model", source, "--out", source)
    assert refused.returncode == 1 and "is an input" in refused.stderr
    assert source.read_text() == invented()


@needs_data
def test_the_study_agrees_with_party():
    runs = list(forests.run_all(read_table(SKILLCRAFT), forests.Settings(runs=8, trees=300)))
    for finding in forests.findings(runs):
        pair = "{}-{}".format(*finding.pair)
        theirs = [row for row in table("published/party-cforest.csv") if row["pair"] == pair]
        accuracy = np.mean([float(row["oob_accuracy"]) for row in theirs])
        medians = np.median([[float(row[name]) for name in NAMES] for row in theirs], axis=0)
        assert {run.rows for run in runs if run.pair == finding.pair} == {int(theirs[0]["rows"])}
        assert finding.accuracies.mean() == pytest.approx(accuracy, abs=0.02)
        assert spearmanr(finding.medians[:-1], medians)[0] > 0.8


@needs_data
def test_the_shipped_league_model_is_what_its_command_builds(tmp_path):
    (tmp_path / "m.json").write_bytes(msgspec.json.encode(league.shipped()))
    assert run("study", "league-model", SKILLCRAFT, "--out", tmp_path / "m.json").returncode == 0
    built = msgspec.json.decode((tmp_path / "m.json").read_bytes(), type=league.LeagueModel)
    assert built.quantiles == league.shipped().quantiles
    assert np.allclose(built.weights, league.shipped().weights, atol=0.02)
    assert built.accuracy.in_range >= league.COVERAGE


@needs_data
def test_percentiles_and_leagues_follow_the_table():
    players, model = read_table(SKILLCRAFT), league.shipped()
    assert players.values[:, NAMES.index("ActionLatency")].mean() == pytest.approx(720, abs=1)
    for name, column in zip(NAMES, players.values.T, strict=True):
        for value in column[:20]:
            expected = 50 * ((column < value).mean() + (column <= value).mean())
            assert model.percentile(name, value) == pytest.approx(expected, abs=1.1)
    typical = [np.median(players.values[players.leagues == rank], axis=0) for rank in (2, 4, 6)]
    named = [model.resemblance(dict(zip(NAMES, row, strict=True))).league for row in typical]
    assert named == ["Silver", "Platinum", "Masters"]
    assert model.resemblance({"APM": 100}) is None
