"""``initiative learn``."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import msgspec
import numpy as np
import pytest
from builder import build
from corpora import feature_cache, folder_of, invoke  # noqa: F401
from support import ROOT

from initiative import InitiativeError, load_model, read_match
from initiative.engine.features.table import read_table
from initiative.engine.match.choice import learned_path
from initiative.engine.recordings.pool import Workers
from initiative.engine.training.corpus import read_corpus
from initiative.engine.training.learning import learn_into_files, lessons_of
from initiative.engine.training.validation import traces_of
from initiative.models import online
from initiative.models.file import SHIPPED, model_bytes, save_model

MODEL = SHIPPED / "aoe2.model"


def matches_of(folder, seeds):
    return read_corpus([folder_of(folder, seeds)], Workers()).matches


def test_a_match_is_scored_as_on_air_before_it_is_learned_and_an_ignorant_model_improves(tmp_path):
    *matches, last = matches_of(tmp_path / "games", range(25))
    model = replace(load_model(MODEL), prior_weight=0.0, forest_weight=0.0)
    model = online.learn(model, lessons_of(model, matches, Workers()))
    rows = read_table(last.recording.read())[0].rows
    aired = traces_of(model, last.summary, rows)[1]
    score = online.scores(online.learn(model, lessons_of(model, [last], Workers())))[-1]
    assert score[:2] == pytest.approx((aired.brier, 0.25), abs=0.002) and aired.brier < 0.24
    mirrored = np.column_stack([rows[:, 0], -rows[:, 1:]])
    assert traces_of(model, last.summary, mirrored)[1].win == pytest.approx(1 - aired.win)


@pytest.mark.parametrize("name", ["1", "2", "2-learned", "3"])
def test_a_stored_model_goes_on_learning_and_keeps_what_it_had(tmp_path, name):
    stored = ROOT / "tests" / "stored" / f"format-{name}.model"
    path = shutil.copy(stored, tmp_path)
    invoke("learn", folder_of(tmp_path / "games", [77]), "--model", path)
    before, after = load_model(stored), load_model(path)
    assert after.card.learned[:-1] == before.card.learned
    assert online.scores(after)[:-1] == online.scores(before)
    if not before.memory:  # one match earns no trust
        assert np.array_equal(after.correction, before.correction)


def test_the_user_s_copy_goes_on_air_learns_once_and_resets(tmp_path):
    folder, shipped = folder_of(tmp_path / "games", range(12)), MODEL.read_bytes()
    before = read_match(folder / "0.aoe2record").timeline.win
    assert "Learned from 12 matches" in invoke("learn", folder, "--model", MODEL).stdout
    learned = learned_path("aoe2").read_bytes()
    assert not np.array_equal(read_match(folder / "0.aoe2record").timeline.win, before)
    again = invoke("learn", folder_of(tmp_path / "other view", [1], cameras=True))
    assert "already learned" in again.stderr
    assert (learned_path("aoe2").read_bytes(), MODEL.read_bytes()) == (learned, shipped)
    invoke("learn", "--reset")
    assert np.array_equal(read_match(folder / "0.aoe2record").timeline.win, before)


def test_a_given_model_skips_its_training_set_and_resets_to_the_same_bytes(tmp_path):
    old, model = folder_of(tmp_path / "old", range(10)), tmp_path / "m.model"
    invoke("train", old, "--out", model)
    model.chmod(0o600)
    fitted, mode = model.read_bytes(), model.stat().st_mode
    result = invoke("learn", old, folder_of(tmp_path / "new", [10]), "--model", model)
    assert "in the training set: 10" in result.stderr
    assert (len(load_model(model).card.learned), model.stat().st_mode) == (1, mode)
    assert not learned_path("aoe2").exists()
    invoke("learn", "--reset", "--model", model)
    assert model.read_bytes() == fitted


def test_runs_at_the_same_time_lose_nothing_and_repeat_nothing(tmp_path):
    work = matches_of(tmp_path / "games", range(6))
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda each: learn_into_files([each], None, Workers()), work * 2))
    learned = load_model(learned_path("aoe2")).card.learned
    assert sorted(learned) == sorted(match.summary.digest for match in work)


def test_bad_input_changes_nothing(tmp_path):
    (tmp_path / "notes").write_text("not a recording")
    (tmp_path / "live").write_bytes(build(seconds=900, winner=None, postgame=False, cameras=True))
    assert "no winner" in invoke("learn", tmp_path / "live").stderr
    for arguments in ([tmp_path / "notes"], ["--reset", "--model", tmp_path / "notes"], []):
        with pytest.raises(InitiativeError):
            invoke("learn", *arguments)
    assert (tmp_path / "notes").read_text() == "not a recording"
    assert not learned_path("aoe2").exists()


def older_release_s_copy():
    model = load_model(MODEL)
    card = msgspec.structs.replace(model.card, learned=("a match",))
    return model_bytes(replace(model, card=card, prior=2 * model.prior))


@pytest.mark.parametrize(
    ("stale", "reason"),
    [(lambda: b"damaged", "damaged"), (older_release_s_copy, "on top of an older model")],
)
def test_a_copy_of_another_model_is_announced_kept_and_never_aired(tmp_path, caplog, stale, reason):
    game, copy = folder_of(tmp_path / "games", [0]), learned_path("aoe2")
    shipped = read_match(game).timeline.win
    copy.parent.mkdir(parents=True)
    copy.write_bytes(stale())
    for _ in range(2):
        assert np.array_equal(read_match(game).timeline.win, shipped)
    assert caplog.text.count("Using the shipped model") == 1 and reason in caplog.text
    invoke("learn", game)
    assert len(load_model(copy).card.learned) == 1
    copy.write_bytes(stale())
    invoke("learn", "--reset")
    kept = {path.name: path.read_bytes() for path in copy.parent.glob("aoe2*")}
    assert kept == {"aoe2.old": stale(), "aoe2.2.old": stale()}


def test_the_outcome_as_json(tmp_path):
    folder = folder_of(tmp_path / "games", range(2))
    invoke("learn", folder / "0.aoe2record")
    outcome = json.loads(invoke("learn", folder, "--json").stdout)
    (model,), (skip,) = outcome["models"], outcome["skipped"]
    assert (outcome["learned"], skip["reason"]) == (1, "already learned")
    assert (model["path"], model["learned"]) == (str(learned_path("aoe2")), 2)
    briers = [score.brier for score in online.scores(load_model(model["path"]))]
    assert model["records"][0]["brier"] == pytest.approx(np.mean(briers))


def history(*stretches):
    """Favourites at 60% who win at each stretch's rate."""
    random = np.random.default_rng(0)
    won = np.concatenate([random.random(count) < rate for count, rate in stretches])
    return [online.Score(0, 0, 0, 0.16 - 0.24 if each else 0.36 - 0.24) for each in won]


def test_drift_is_noticed_when_favourites_stop_winning_and_the_warning_passes():
    assert not online.has_drifted(history((200, 0.6)))
    assert online.has_drifted(history((200, 0.6), (30, 0.1)))
    assert online.has_drifted(history((30, 0.1)))
    assert not online.has_drifted(history((30, 0.1), (100, 0.6)))


def test_a_stale_model_gets_a_warning(tmp_path):
    folder, path = folder_of(tmp_path / "games", range(10)), tmp_path / "m.model"
    invoke("train", folder, "--out", path)
    model, new = load_model(path), folder_of(tmp_path / "new", range(10, 16))
    assert "Drift" not in invoke("learn", new, "--model", path).stderr
    wrong = {"prior_weight": -50 * model.prior_weight, "forest_weight": -50 * model.forest_weight}
    save_model(replace(model, **wrong), path)
    assert "Drift" in invoke("learn", new, "--model", path).stderr
