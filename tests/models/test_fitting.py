"""Fitting, on made-up matches whose truth is known."""

import numpy as np
from pytest import approx
from scipy.special import expit

from initiative.models.examples import Example, Input, Stack
from initiative.models.fitting import RESTRAINTS, Settings, fit_model
from initiative.models.model import HALF_LIFE_MS, Card
from initiative.models.prior import fit_prior
from initiative.models.scorer import LEAD, WHY, Scorer

WINDOW_MS, SMALL = 200_000, Settings(trees=8, stages=2, max_features=1.0)
TIMES = np.arange(1, 17) * WINDOW_MS // 4
CARD = Card(
    name="test", game=None, needs=(), features=("a", "b"), groups=("army", "economy"),
    feature_version=1, window_ms=WINDOW_MS, blend_ms=100, smoothing_ms=0,
)  # fmt: skip


def example(features, won, pregame=0.0):
    rows = np.column_stack([TIMES, np.broadcast_to(features, (len(TIMES), 2))])
    return Example(rows.astype(np.float32), bool(won), pregame)


def walks(count, skill=0.0):
    """The log-odds are twice feature a, a sum of evidence. Feature b is noise."""
    random, examples = np.random.default_rng(0), []
    for pregame in random.normal(0, skill, count):
        won = random.random() < expit(pregame)
        evidence = random.normal(0.04 if won else -0.04, 0.2, len(TIMES)).cumsum()
        examples.append(example(np.c_[evidence, random.normal(size=len(TIMES))], won, pregame))
    return examples


def test_targets_mix_later_chances_with_the_result_within_a_match():
    rows = np.array([[0], [WINDOW_MS], [2 * WINDOW_MS]], np.float32)
    stack = Stack.of([Example(rows, True), Example(rows[:2], False)], WINDOW_MS)
    targets = stack.targets(np.array([0.1, 0.4, 0.6, 0.9, 0.2]), 1 / np.log(2))
    assert targets == approx([(0.4 + 0.8) / 2, (0.6 + 1) / 2, 1, 0.2 / 2, 0])
    assert stack.weight.sum() == approx(2)


def test_the_prior_finds_the_true_weights_and_keeps_to_the_known_signs():
    stack = Stack.of(walks(3000), WINDOW_MS)
    prior = fit_prior(stack, [Input(1, True, 0), Input(0, True, 0)], 5, RESTRAINTS[-2])
    assert prior[2:, 0] == approx([2] * 3, abs=0.25)
    assert np.abs(prior[:, 1]).max() < 0.05 and not prior[0].any()
    assert not fit_prior(stack, [Input(-1, True, 0), Input(1, False, 0)], 5, RESTRAINTS[0]).any()


def test_the_loosest_restraint_reads_more_inputs_and_keeps_only_the_firm_signs():
    stack = Stack.of(walks(1000), WINDOW_MS)

    def weight(known):
        return fit_prior(stack, [known, Input(0, True, 0)], 5, RESTRAINTS[-1])[-2, 0]

    assert weight(Input(-1, False, 0)) == approx(2, abs=0.5)
    assert weight(Input(-1, True, 0, firm=True)) == weight(Input(1, False, 1)) == 0


def test_forests_find_what_the_prior_cannot_and_the_cause_is_named():
    leads = np.random.default_rng(1).uniform(-1, 1, size=(400, 2))
    examples = [example(lead, np.sin(2 * np.pi * lead[0]) > 0) for lead in leads]
    model = fit_model(CARD, [Input(0, True, 0)] * 2, examples, 2, Settings(max_features=1.0))
    scorer = Scorer(model, ["game_ms", "b", "a"])
    scores = scorer.score(np.array([[700_000, 0.5, 0.25], [701_000, 0.5, 0.75]]))
    assert scores[0, LEAD] > 0.3 and scores[1, LEAD] < -0.3
    assert abs(scores[0, WHY + 2]) > 3 * abs(scores[0, WHY + 1])
    assert model.bounds[-1] == approx(4 * np.sqrt(1 / 3), rel=0.1)


def test_forests_with_nothing_to_add_add_next_to_nothing():
    examples = walks(1000)
    model = fit_model(CARD, [Input(1, True, 0), Input(0, False, 0)], examples, 4, SMALL)
    rows = np.array([[790_000 + at, 0.5, noise] for at, noise in enumerate((-1, 0, 1))])
    chances = 0.5 + Scorer(model, ["game_ms", "a", "b"]).score(rows)[:, LEAD]
    assert chances == approx([expit(1)] * 3, abs=0.04)
    assert model.card.pregame_half_life_ms == HALF_LIFE_MS


def test_the_pregame_chance_fades_as_fast_as_the_matches_say():
    def half_life_ms(examples):
        model = fit_model(CARD, [Input(1, True, 0)] * 2, examples, 1, SMALL)
        return model.card.pregame_half_life_ms

    telling = walks(600, skill=1.5)
    useless = [each._replace(pregame=telling[at - 1].pregame) for at, each in enumerate(telling)]
    assert 5 * half_life_ms(useless) < HALF_LIFE_MS < half_life_ms(telling)
