"""The online learner, on made-up matches whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit

from initiative.errors import ModelError
from initiative.models import online
from initiative.models.file import load_model, model_bytes, save_model
from initiative.models.model import Card, Forests, Memory, Model

CARD = Card(
    name="test", game=None, needs=(), features=("a", "b", "window_1"), groups=("army",) * 3,
    feature_version=1, window_ms=200_000, blend_ms=1, smoothing_ms=0,
)  # fmt: skip
STUMPS = Forests(np.zeros((3, 1, 2), np.int32), np.full((3, 1, 2), np.inf), np.zeros((3, 1, 4)))
MODEL = Model(CARD, np.zeros((4, 3)), STUMPS, 0, 0, np.zeros((4, 4)), np.full((3, 3), 3.0))
TIMES = np.arange(1, 13) * 50_000


def lessons(count, fitted_weight, seed=0):
    """The true log-odds are twice feature a, a sum of evidence. The others are noise."""
    random = np.random.default_rng(seed)
    for number in range(count):
        won = bool(random.random() < 0.5)
        evidence = random.normal(0.09 if won else -0.09, 0.3, len(TIMES)).cumsum()
        rows = np.column_stack([TIMES, evidence, random.normal(size=(len(TIMES), 2))])
        yield online.Lesson(str(number), rows, fitted_weight * evidence), won


@pytest.mark.parametrize("fitted_weight", [0, 1, 4])
def test_it_finds_the_truth_from_a_model_that_is_ignorant_timid_or_too_sure(fitted_weight):
    model = online.learn(MODEL, lessons(800, fitted_weight))
    assert not model.correction[:, 2].any()
    unseen = [lesson for lesson, _ in lessons(50, fitted_weight, seed=1)]
    forecasts = np.array([*map(online.Learner(model).predict_one, unseen)])
    truth = expit([[2 * lesson.rows[:, 1]] for lesson in unseen])
    corrected, fitted = ((forecasts - truth) ** 2).mean((0, 2))
    assert corrected < min(0.004, fitted / 3)


@pytest.mark.parametrize("seed", range(3))
def test_a_true_model_is_left_as_good_as_it_was(seed):
    model, stream = MODEL, lessons(200, 2, seed)
    unseen = [lesson for lesson, _ in lessons(100, 2, seed=9)]
    for count in (1, 2, 7, 10, 30, 50, 100):
        model = online.learn(model, [next(stream) for _ in range(count)])
        forecasts = np.array([*map(online.Learner(model).predict_one, unseen)])
        assert np.mean(np.diff(forecasts, axis=1) ** 2) < 0.001  # what the Brier score would lose


def test_one_run_or_two_give_the_same_and_forgetting_undoes_it(tmp_path):
    every = list(lessons(60, 0))
    save_model(online.learn(MODEL, every[:40]), tmp_path / "m")
    resumed, whole = (
        online.learn(load_model(tmp_path / "m"), every[40:]),
        online.learn(MODEL, every),
    )
    assert resumed.correction == approx(whole.correction) and whole.correction.any()
    assert np.array(online.scores(resumed)) == approx(np.array(online.scores(whole)))
    assert resumed.card.learned == whole.card.learned == tuple(map(str, range(60)))
    assert model_bytes(online.forget(whole)) == model_bytes(MODEL)


@pytest.mark.parametrize("curvature", [np.eye(5), -1e9 * np.eye(12)])
def test_a_damaged_memory_is_named(curvature):
    damaged = replace(MODEL, memory=Memory(curvature, np.zeros(len(curvature)), np.zeros(4)))
    with pytest.raises(ModelError, match="use --reset"):
        online.learn(damaged, [])
