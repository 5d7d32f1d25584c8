"""``initiative study initiative``."""

import csv
import re

import numpy as np
import pytest
from corpora import duel, feature_cache, folder_of, invoke  # noqa: F401
from matplotlib.figure import Figure
from sklearn.ensemble import RandomForestClassifier
from support import needs_data, table

from initiative import InitiativeError
from initiative.engine.features.table import read_table
from initiative.engine.studies.initiative import games as data
from initiative.engine.studies.initiative import plots
from initiative.engine.studies.initiative.claims import FAILS, HOLDS, UNTOLD, Claim, Trend
from initiative.engine.studies.initiative.forests import (
    Effort,
    Experiment,
    Outcome,
    Results,
    forest_votes,
    run,
)
from initiative.models.intervals import Estimate


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))[1:]


@pytest.mark.parametrize("seed", [0, 1])
def test_segments_count_the_winner_s_actions_from_the_escalation_on(seed):
    found, batch, _ = read_table(duel(seed))
    counts, moments = data.tallies(found, batch)["segments"], found.moments
    placed = moments[np.isfinite(moments["x"]) & (moments["side"] == found.result.winner)]
    expected, _ = np.histogram(placed["game_ms"], 10, (found.escalation_ms, found.result.game_ms))
    assert counts[:, 0, 0, 0].tolist() == expected.tolist()


def test_the_sets_show_a_match_from_both_views():
    ratios, ratings = np.array([[[0.5, 0.4, 1], [0.2, 0.4, 0]]]), np.array([[1500, 1600]])
    sets = data.feature_sets(ratios, 10 * ratios, ratings)
    assert [len(inputs) for inputs in sets.values()] == [3, 5, 6, 8, 3, 5, 6, 12, 2, 2, 2, 2]
    winner, loser = np.array(list(sets["ii"].values()))[:, 0].T
    assert winner == pytest.approx([0.3, 0, 1, 1550, -100])
    assert loser == pytest.approx([-0.3, 0, -1, 1550, 100])
    assert sets["iii + raw"]["raw opponent's actions"].tolist() == [[2, 5]]


def test_weighting_and_filling():
    by_time = np.array([[6, 3, 0, 0]])
    assert data.weighted(by_time, 2) == pytest.approx([(6 + 2 * 3) / 6])
    assert data.carried_on(by_time, np.array([1])).tolist() == [[6, 3, 3, 3]]


def test_the_forest_is_scikit_learn_s():
    random = np.random.default_rng(0)
    rows, won = random.random((200, 6), np.float32), random.integers(2, size=200)
    forest = RandomForestClassifier(40, max_depth=5, random_state=3).fit(rows, won)
    gaps = forest_votes(rows, won, rows, Effort(40, 3)) - forest.predict_proba(rows)[:, 1]
    assert np.abs(gaps).mean() < 0.005  # another seed is ten times as far


def test_no_view_of_a_match_is_trained_on_and_importance_finds_the_signal():
    random, folds = np.random.default_rng(0), [np.arange(40) % 10]

    def tried(inputs, explained=False):
        return run(Experiment.of("", 0, inputs, explained), folds, Effort(20, 0))

    tag = random.random((40, 1)).repeat(2, 1)  # the same in both views
    noise = {str(at): random.random((40, 2)) for at in range(6)}  # a forest learns it by heart
    assert tried(noise).right.mean() < 0.7
    assert (tried({"tag": tag}).right == 0.5).all()
    signal = random.normal([2, -2], 1, (40, 2))
    signal[0] = np.nan
    found = tried({"tag": tag, "signal": signal}, True)
    assert np.isnan(found.right[0]) and found.right[1:].mean() > 0.9
    assert found.drops[1:].mean(0) == pytest.approx([0, 0.45], abs=0.1)


def test_the_effort_falls_as_the_intervals_narrow():
    assert Effort.suited_to(155, 150, 0) == (150, 0, 10, 2, 5, 310)
    assert Effort.suited_to(800, 150, 0) == (150, 0, 6, 1, 3, 800)
    assert Effort.suited_to(80_000, 150, 0, repeats=3) == (150, 0, 2, 3, 1, 8000)


@pytest.mark.parametrize("t", [1.9, 2.1])
def test_a_trend_holds_exactly_when_its_p_value_is_small(t):
    trend = Trend.tested(-t, 1, 120)
    assert (Claim("", "", trend.slope, -np.inf, 0).verdict == HOLDS) == (trend.p < 0.05) == (t > 2)


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [(0.76, 0.84, HOLDS), (0.7, 0.8, UNTOLD), (0.6, 0.74, FAILS), (np.nan, np.nan, UNTOLD)],
)
def test_verdicts(low, high, verdict):
    assert Claim("", "", Estimate(low, low, high), 0.75, 0.85).verdict == verdict


@pytest.mark.parametrize("rated", [True, False])
def test_the_report(tmp_path, rated):
    folder, out = folder_of(tmp_path / "games", range(24), postgame=rated), tmp_path / "out"
    folder_of(folder, [40], town_centres=False)
    invoke("study", "initiative", folder, "--out", out, "--trees", 20, "--repeats", 1)
    assert ["no origin", "1", "24"] in rows_of(out / "rules.csv")
    verdicts = {row[0]: row[-1] for row in rows_of(out / "verdicts.csv")}
    assert verdicts["Winners have more initiative"] == HOLDS
    assert ("Ratings help in T1" in verdicts) == (out / "figure-4-rating.png").exists() == rated
    assert len(rows_of(out / "accuracy-by-segment.csv")) == (170 if rated else 110)
    page = (out / "index.html").read_text(encoding="utf-8")
    assert page.count("<img") == len(list(out.glob("*.png"))) == 11 + rated
    assert ("When matches escalate" in page) == rated
    links = re.findall(r'<a href="([^"]+)">([^<]+\.csv)<', page)
    assert all(target == text for target, text in links)
    assert {text for _, text in links} == {path.name for path in out.glob("*.csv")}
    for name, columns in {"accuracy": slice(1, None), "verdicts": slice(2, 5)}.items():
        cells = [cell for row in rows_of(out / f"{name}.csv") for cell in row[columns] if cell]
        assert np.isfinite([float(cell) for cell in cells]).all()


def test_no_two_inputs_share_a_style_in_figure_7():
    sets = data.feature_sets(*np.ones((2, 1, 2, 3)), np.ones((1, 2)))
    outcomes = {
        name: dict.fromkeys(range(10), Outcome(None, list(sets[name]), None, np.ones(len(inputs))))
        for name, inputs in sets.items()
    }
    plots.importances(figure := Figure(), Results(outcomes), shuffled=False)
    lines = figure.legends[0].get_lines()
    styles = {(line.get_color(), line.get_linestyle(), line.get_marker()) for line in lines}
    assert len(styles) == len(lines) == 13


def test_too_few_games(tmp_path):
    with pytest.raises(
        InitiativeError, match="the study needs at least 20 usable matches, and found 2"
    ):
        invoke("study", "initiative", folder_of(tmp_path / "games", range(2)), "--out", tmp_path)


@needs_data
def test_the_published_figures_are_copied_right():
    rows = table("published/initiative-accuracy.csv")
    assert {
        name: tuple(float(row[name]) for row in rows) for name in data.PUBLISHED
    } == data.PUBLISHED
