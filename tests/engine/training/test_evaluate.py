"""``initiative evaluate``."""

import csv
import json
import pickle
from dataclasses import replace

import msgspec
import numpy as np
import pytest
from corpora import feature_cache, folder_of, invoke  # noqa: F401

from initiative import InitiativeError, load_model, read_match
from initiative.engine.recordings.pool import Workers
from initiative.engine.training import api, evaluation
from initiative.engine.training.corpus import read_corpus
from initiative.engine.training.recipes import ANY_GAME, PAPER
from initiative.engine.training.validation import fit_panel, random_splits
from initiative.models.file import model_bytes

SMALL_PAPER = replace(PAPER, settings=replace(PAPER.settings, trees=5))


@pytest.fixture(autouse=True)
def small_forests(monkeypatch):
    monkeypatch.setattr(evaluation, "PAPER", SMALL_PAPER)


def evaluated(*args):
    return json.loads(invoke("evaluate", *args, "--json").stdout)


@pytest.mark.parametrize("ratings", ["auto", "off", "1900,1500"])
def test_both_brier_scores_are_those_of_the_predictions(tmp_path, ratings):
    folder, briers = folder_of(tmp_path / "games", range(3)), []
    for path in folder.iterdir():
        match = read_match(path, ratings=ratings)
        grid, winner = range(10_000, match.result.game_ms, 10_000), match.result.winner
        latest = [match.timeline.prediction(match.timeline.count_until(at) - 1) for at in grid]
        chances = np.array([(each.win[winner], each.position[winner]) for each in latest])
        briers.append(((1 - chances) ** 2).mean(0))
    found = evaluated(folder, "--ratings", ratings)
    on_air, position = (found[name]["brier"]["value"] for name in ("model", "position"))
    assert (on_air, position) == pytest.approx(np.mean(briers, axis=0))
    assert (found["rated"], on_air == position) == ((0, True) if ratings == "off" else (3, False))
    assert (found["coin"]["brier"]["value"], found["seen"], found["paper"]) == (0.25, [], None)


def test_training_matches_are_named_and_figures_come_without_them_too(tmp_path):
    old, new = folder_of(tmp_path / "old", range(10)), folder_of(tmp_path / "new", range(10, 13))
    model, out = tmp_path / "m.model", tmp_path / "out"
    invoke("train", old, "--out", model)
    printed = invoke("evaluate", old, new, "--model", model, "--out", out).stdout
    assert "10 of the 13 matches were in the training set" in printed
    found = json.loads((out / "evaluation.json").read_text())
    assert sorted(found["seen"]) == sorted(map(str, old.iterdir()))
    assert found["unseen"] == evaluated(new, "--model", model)["model"]
    assert (found["paper"]["matches"], found["without_seen"]["paper"]["matches"]) == (13, 3)
    assert {"index.html", "accuracy.png", "reliability.png"} <= {p.name for p in out.iterdir()}

    tables = {p.stem: list(csv.DictReader(p.read_text().splitlines())) for p in out.glob("*.csv")}
    matches, brier = tables["measures"][:2]
    assert {matches[who] for who in ("On air", "The paper's method", "Coin")} == {"3"}
    assert tables["brier-by-time"][0]["Matches"] == "3"
    unseen = found["unseen"]["brier"]
    assert [float(brier[f"On air{end}"]) for end in ("", " low", " high")] == [*unseen.values()]
    assert f"on air {unseen['value']:.3f}" in printed
    for row in (row for rows in tables.values() for row in rows):
        assert all(np.isfinite(float(cell or 0)) for cell in list(row.values())[1:])
    assert load_model(model).card.name in found["models"]


def test_each_match_is_scored_once_a_repeat_by_a_model_that_never_saw_it(tmp_path):
    matches = read_corpus([folder_of(tmp_path / "games", range(12))], Workers()).matches
    splits = random_splits(matches, 3, 2)
    assert {*splits[0].test} != {*splits[3].test}
    panel = fit_panel(matches, {"paper": SMALL_PAPER}, splits, Workers())["paper"]
    for match, models in zip(matches, panel, strict=True):
        assert [len(model.card.matches) for model in models] == [8, 8]
        assert not any(match.summary.digest in model.card.matches for model in models)
        assert len(models[0].card.features) == 3


def test_cross_validation_finds_the_script_of_the_simulation(tmp_path):
    found = evaluated(
        folder_of(tmp_path / "games", range(20)), "--folds", 2, "--variant", "classic"
    )
    assert (found["models"], found["folds"], found["seen"]) == (["aoe2-classic"], 2, [])
    assert found["model"]["last_segment_accuracy"]["low"] > 0.5
    assert len(found["model"]["segment_accuracy"]) == len(found["paper"]["segment_accuracy"]) == 10


def test_python_gets_what_the_commands_give(tmp_path, caplog):
    old, new = folder_of(tmp_path / "old", range(10)), folder_of(tmp_path / "new", [10, 11])
    (notes := tmp_path / "notes").write_text("not a recording")
    invoke("train", old, "--out", tmp_path / "m.model", "--variant", "classic")
    model = api.train([old, notes], variant="classic")
    assert model_bytes(model) == (tmp_path / "m.model").read_bytes()
    assert "notes: unreadable" in caplog.text
    found = json.loads(msgspec.json.encode(api.evaluate(str(new), model, ratings=(1900, 1500))))
    assert found == evaluated(new, "--model", tmp_path / "m.model", "--ratings", "1900,1500")
    for mistake in ({"folds": 1}, {"repeats": 2}, {"folds": 2, "variant": "best"}):
        with pytest.raises(InitiativeError):
            api.evaluate(old, **mistake)


def test_two_processes_give_the_same_figures(tmp_path):
    folder = folder_of(tmp_path / "games", range(14))
    assert json.loads(invoke("evaluate", folder, "--json", jobs=2).stdout) == evaluated(folder)
    assert "Learned from 14" in invoke("learn", folder, jobs=2).stdout
    assert pickle.loads(pickle.dumps(ANY_GAME)) == ANY_GAME


def test_team_games_are_scored_on_request(tmp_path):
    folder = folder_of(tmp_path / "games", [0], teams=(1, 2, 1, 2))
    with pytest.raises(InitiativeError, match="not a duel"):
        invoke("evaluate", folder)
    assert evaluated(folder, "--teams")["model"]["matches"] == 1
    invoke("evaluate", folder, "--teams", "--out", tmp_path / "out")


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        (("--folds", 2), "2 folds needs at least 20"),
        (("--folds", 2, "--model", "m"), "takes no --model"),
        (("--repeats", 2), "add --folds"),
    ],
)
def test_mistakes(tmp_path, options, problem):
    with pytest.raises(InitiativeError, match=problem):
        invoke("evaluate", folder_of(tmp_path / "games", range(10)), *options)
