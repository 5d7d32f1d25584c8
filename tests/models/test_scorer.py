from dataclasses import replace
from itertools import permutations

import msgspec
import numpy as np
import pytest
from builder import build
from pytest import approx
from scipy.special import expit
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from support import ROOT

from initiative import Match, load_model
from initiative.models.file import SHIPPED
from initiative.models.forest import export
from initiative.models.model import CAUSES, GROUPS, HEAD_START, REMAINING, Card, Forests, Model
from initiative.models.scorer import LEAD, SPREAD, WHY, Scorer

MODEL = load_model(SHIPPED / "aoe2.model")
NAMES = ["game_ms", *"abcdef"]
CARD = Card(
    name="test", game=None, needs=(), features=tuple("abcdef"), groups=GROUPS + GROUPS[:1],
    feature_version=1, window_ms=10**6, blend_ms=1, smoothing_ms=0,
)  # fmt: skip
ARMY = WHY + GROUPS.index("army")

# One tree: 70% where feature c, of the army, is above 0.5 or b is above 0, and 50% elsewhere.
TREE = Forests(
    np.array([[[0, 1, 2, 0]]], np.int32),
    np.array([[[np.inf, 0, 0.5, np.inf]]]),
    np.array([[[0, 0.65, 0.6, 0.7, 0.5, 0.7, 0.7, 0.7]]], np.float32),
)
LINEAR = Model(CARD, np.ones((2, 6)), TREE, 1, 0, np.zeros((2, 7)), np.full((1, 6), 0.5))


def timed(rows):
    return np.column_stack([np.arange(len(rows)) + 1, rows])


@pytest.mark.parametrize(
    "forest",
    [
        RandomForestRegressor(150, max_depth=5, max_features=2, random_state=0),
        ExtraTreesRegressor(32, max_depth=4, random_state=0),
        RandomForestRegressor(3, max_depth=7, min_samples_leaf=60, random_state=0),
    ],
)
def test_the_vote_is_scikit_learn_s_whichever_rows_came_before(forest):
    random = np.random.default_rng(0)
    rows, reads = random.normal(size=(600, 6)).round(1).astype(np.float32), [5, 0, 2, 3]
    forest.fit(rows[:, reads], rows[:, 5] - rows[:, 0] * rows[:, 2] + random.normal(size=600) > 0)
    forests = export([forest], [reads])
    # Rows on and next to the thresholds show any rounding the wrong way.
    on = forests.threshold[np.isfinite(forests.threshold)][:400].astype(np.float32)
    edges = np.concatenate([on, np.nextafter(on, np.float32(9)), np.nextafter(on, np.float32(-9))])
    rows = np.concatenate([rows, np.repeat(np.append(edges, -edges)[:, None], 6, axis=1)])
    model = Model(CARD, np.zeros((2, 6)), forests, 0, 1, np.zeros((2, 7)), np.ones((1, 6)))
    scores = Scorer(model, NAMES).score(timed(rows))
    votes = np.array(
        [
            0.5 + side * (tree.predict(side * rows[:, reads]) - 0.5)
            for tree in forest.estimators_
            for side in (1, -1)
        ]
    )
    assert scores[:, LEAD] == approx(np.clip(votes.mean(0) - 0.5, -0.49, 0.49), abs=1e-6)
    assert scores[:, SPREAD] == approx(votes.std(0), abs=1e-4)
    assert scores[:, WHY:SPREAD].sum(1) == approx(scores[:, LEAD])
    mirrored = Scorer(model, NAMES).score(timed(-rows))
    assert np.array_equal(mirrored[:, :SPREAD], -scores[:, :SPREAD])
    assert Scorer(model, NAMES).score(timed(rows[::-1]))[::-1] == approx(scores, abs=1e-14)


def test_no_step_at_a_window_boundary_even_without_smoothing():
    row = np.random.default_rng(2).uniform(-0.1, 0.1, len(MODEL.card.features))
    times = (np.arange(1, 14)[:, None] * 200_000 + [-1, 0]).ravel()
    model = replace(MODEL, card=msgspec.structs.replace(MODEL.card, smoothing_ms=0))
    model = replace(model, forest_weight=8.0, bounds=np.ones_like(model.prior[1:]))
    scorer = Scorer(model, ["game_ms", *MODEL.card.features])
    lead = scorer.score(np.column_stack([times, np.tile(row, (len(times), 1))]))[:, LEAD]
    assert np.abs(lead[::2] - lead[1::2]).max() < 1e-4 < np.ptp(lead)


def test_an_input_is_held_at_its_bound_and_named_once_it_is_far_out():
    scorer, rows = Scorer(LINEAR, NAMES), np.zeros((5, 6))
    rows[:, 2] = 0.4, 0.7, -0.8, 40, 0
    lead = scorer.score(timed(rows))[:, LEAD]
    assert lead + 0.5 == approx(expit([0.4, 0.5, -0.5, 0.5, 0]))
    assert scorer.far_out() == [(3, "army")]


def test_a_correction_varies_with_time_and_scales_the_fitted_log_odds_cause_by_cause():
    correction = np.zeros((2, 7))
    correction[:, 1], correction[:, 6] = (1, 5), (0, 2)
    scorer = Scorer(replace(LINEAR, correction=correction), NAMES)
    scores = scorer.score(np.array([[250_000, 0, 9, 0, 0, 0, 0], [2_000_000, 0, 0, 0.2, 0, 0, 0]]))
    assert scores[:, LEAD] + 0.5 == approx(expit([0.5 * 1.5 + 0.5 * 2, 0.2 * 3]))
    assert scores[1, ARMY] == approx(scores[1, LEAD])


def test_a_head_start_is_the_economy_s():
    scores = Scorer(LINEAR, [*NAMES, HEAD_START]).score(timed([[0] * 6 + [1.5]]))
    assert scores[0, WHY + GROUPS.index("economy")] == approx(expit(1.5) - 0.5)


def test_a_model_of_format_1_has_bounds_too():
    model = load_model(ROOT / "tests" / "stored" / "format-1.model")

    def scored(size):
        scorer = Scorer(model, ["game_ms", *model.card.features])
        rows = np.array([[ms, 0, 0, size, 0] for ms in range(900_000, 999_000, 3000)])
        return scorer.score(rows)[-1, LEAD], len(scorer.far_out())

    assert scored(0.1)[1] == 0 < scored(50)[1]
    assert scored(0.1)[0] < scored(50)[0] == scored(500)[0] < 0.45


def test_a_group_in_which_nothing_has_happened_gets_none_of_the_lead():
    scores = Scorer(replace(LINEAR, forest_weight=1), NAMES).score(timed([[0, 0.3, 0, 0, 0, 0]]))
    assert scores[0, LEAD] + 0.5 == approx(expit(0.3 + np.log(0.6 / 0.4)))
    assert scores[0, ARMY] == 0 and scores[0, WHY + 1] == approx(scores[0, LEAD])


def test_a_resignation_in_a_team_counts_for_every_model():
    scores = Scorer(LINEAR, [*NAMES, REMAINING]).score(timed([[0] * 6 + [-0.25]]))
    assert scores[0, LEAD] == approx(expit(-2) - 0.5)
    assert scores[0, WHY + CAUSES.index("players")] == approx(scores[0, LEAD])


def test_each_share_is_what_its_cause_adds_on_average_over_all_orders():
    model, random = replace(LINEAR, bounds=np.full((1, 6), np.inf)), np.random.default_rng(0)
    rows = (random.normal(size=(6, 7)) * [[0.1], [1], [1], [3], [3], [30]]).astype(np.float32)
    rows[:, 5], rows[::2, 6] = 0, 0
    scores = Scorer(model, [*NAMES, REMAINING]).score(timed(rows))
    log_odds, expected = np.column_stack([rows[:, :5], 8 * rows[:, 6]]), np.zeros((6, 6))
    for order in map(list, permutations(range(6))):
        chances = expit(log_odds[:, order].cumsum(1, dtype=float)).clip(0.01, 0.99)
        expected[:, order] += np.diff(chances, prepend=0.5) / 720
    assert scores[:, WHY:SPREAD] == approx(expected, abs=1e-9)


def test_a_team_s_log_odds_grow_with_the_root_of_its_size_but_for_a_resignation():
    scorer = Scorer(LINEAR, [*NAMES, REMAINING], side_size=4)
    assert scorer.score(timed([[0.3, 0, 0, 0, 0, 0, -0.25]]))[0, LEAD] + 0.5 == approx(expit(-1.4))


def test_the_caveat_reaches_the_match_s_card_when_it_applies():
    match = Match(replace(MODEL, bounds=np.full_like(MODEL.prior[1:], 0.02)))
    match.feed(build(seconds=300))
    assert any("far beyond" in caveat for caveat in match.card().caveats)
    assert not any("far beyond" in caveat for caveat in match.card(0).caveats)
