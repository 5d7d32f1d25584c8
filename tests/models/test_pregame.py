import numpy as np
import pytest
from support import ROOT

from initiative import load_model
from initiative.models.model import HALF_LIFE_MS
from initiative.models.pregame import Blend

CARD = load_model(ROOT / "tests" / "stored" / "format-1.model").card


def test_it_opens_at_the_pregame_chance_and_halves_its_log_odds():
    assert Blend(CARD, 0.9)(0.0, 0) == pytest.approx(0.4)
    assert Blend(CARD, 0.9, start_ms=400_000)(0.0, 400_000) == pytest.approx(0.4)
    assert Blend(CARD, 0.9)(0.0, HALF_LIFE_MS) == pytest.approx(0.25)  # 9 to 1 becomes 3 to 1
    assert Blend(CARD, 0.9)(0.25, HALF_LIFE_MS) == pytest.approx(0.4)
    assert Blend(CARD, 0.9)(-0.25, HALF_LIFE_MS) == pytest.approx(0)


def test_it_is_symmetric_and_the_same_for_one_prediction_as_for_many():
    leads, times = np.linspace(-0.49, 0.49, 50), np.arange(50, dtype=np.int32) * 277_777
    on_air = Blend(CARD, 0.8125)(leads, times)
    assert np.array_equal(Blend(CARD, 0.1875)(-leads, times), -on_air)
    singly = map(Blend(CARD, 0.8125).one, leads.tolist(), times.tolist())
    assert list(singly) == on_air.tolist()
    assert np.array_equal(Blend(CARD, 0.5)(leads, times), leads)


def test_no_match_is_over_before_it_is_over():
    assert Blend(CARD, 1.0).one(0.49, 0) == 0.49
    assert Blend(CARD, 0.0)(np.array([-0.49, 0]), np.zeros(2, int)) == pytest.approx([-0.49, -0.49])
