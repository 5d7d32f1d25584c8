import io
import zipfile
from dataclasses import replace

import msgspec
import numpy as np
import pytest
from builder import build
from support import ROOT

from initiative import Match, load_model
from initiative.adapters.games import SIMULATED
from initiative.errors import ModelError
from initiative.models.file import FORMAT, SHIPPED, save_model
from initiative.models.scorer import LEAD, Scorer

MODEL = load_model(SHIPPED / "aoe2.model")
CONTENT = build(seconds=60)
# The lead that the release which wrote each file gave for one row.
STORED = {"1": 0.208271, "2": 0.266853, "2-learned": 0.266922, "3": 0.268004}


def with_card(model, **fields):
    return replace(model, card=msgspec.structs.replace(model.card, **fields))


def test_a_model_survives_its_file_and_the_file_has_no_pickle(tmp_path):
    save_model(MODEL, tmp_path / "a.model")
    save_model(load_model(tmp_path / "a.model"), tmp_path / "b.model")
    assert (tmp_path / "a.model").read_bytes() == (tmp_path / "b.model").read_bytes()
    with np.load(tmp_path / "b.model", allow_pickle=False) as arrays:
        assert arrays["format"] == FORMAT
        assert np.array_equal(arrays["threshold"], MODEL.forests.threshold)
        assert not any(arrays[name].dtype.hasobject for name in arrays)


@pytest.mark.parametrize("name", STORED)
def test_a_stored_model_still_scores_the_same_and_can_be_written_in_today_s_format(name, tmp_path):
    """The files stand for those that users have. Never write them again."""
    stored = load_model(ROOT / "tests" / "stored" / f"format-{name}.model")
    save_model(stored, tmp_path / "again.model")
    for model in (stored, load_model(tmp_path / "again.model")):
        Match(model).feed(CONTENT)
        row = np.resize([0.1, 0.2, 0.1, -0.3], len(model.card.features))
        rows = np.array([[ms, *row] for ms in range(900_000, 999_000, 3000)])
        lead = Scorer(model, ["game_ms", *model.card.features]).score(rows)[-1, LEAD]
        assert lead == pytest.approx(STORED[name], abs=1e-5)
        assert model.card == stored.card


def test_an_older_model_s_inputs_go_under_today_s_causes():
    regrouped = with_card(MODEL, groups=("army",) * len(MODEL.card.features))
    old, new = Match(regrouped), Match(MODEL)
    for match in (old, new):
        match.feed(SIMULATED.read_bytes())
    assert list(old.timeline) == list(new.timeline) and old.timeline.why["fights"].any()


def rewritten(path, **changes):
    with np.load(SHIPPED / "aoe2.model") as arrays, path.open("wb") as file:
        np.savez(file, **{**arrays, **changes})
    return path


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": np.array(4)}, "format 4 needs a newer release"),
        ({"prior": np.array([object()])}, "not a model file"),
        ({"card": np.frombuffer(b"{}", np.uint8)}, "not a model file"),
        ({"feature": MODEL.forests.feature + 500}, "do not fit together"),
        ({"prior": MODEL.prior[:-1]}, "do not fit together"),
        ({"prior": MODEL.prior * np.nan}, "do not fit together"),
        ({"correction": MODEL.prior}, "do not fit together"),
        (
            {"curvature": np.eye(2), "pull": np.zeros(3), "trial": np.zeros(4)},
            "do not fit together",
        ),
        ({"bounds": MODEL.prior}, "do not fit together"),
        ({"bounds": MODEL.prior[1:] * 0}, "do not fit together"),
        ({"threshold": MODEL.forests.threshold * np.nan}, "do not fit together"),
        ({"value": MODEL.forests.value[..., :-1]}, "do not fit together"),
    ],
)
def test_an_unsound_file_is_refused(tmp_path, changes, message):
    with pytest.raises(ModelError, match=message):
        load_model(rewritten(tmp_path / "bad.model", **changes))


@pytest.mark.parametrize(
    "content", [b"", b"text", (SHIPPED / "aoe2.model").read_bytes()[:-500]], ids=len
)
def test_another_kind_of_file_is_refused(tmp_path, content):
    (tmp_path / "bad.model").write_bytes(content)
    with pytest.raises(ModelError, match="not a model file"):
        load_model(tmp_path / "bad.model")


def test_a_file_that_unpacks_past_the_limit_is_refused(tmp_path):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("format.npy", bytes(65 << 20))
    (tmp_path / "big.model").write_bytes(packed.getvalue())
    with pytest.raises(ModelError, match="limit of 64 MB"):
        load_model(tmp_path / "big.model")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"features": ("gone", *MODEL.card.features[1:])}, r"unknown features \(gone\)"),
        ({"feature_version": 0}, "another version of the features"),
        ({"game": "sc2"}, "is for sc2"),
        ({"needs": ("selections",)}, "needs selections"),
    ],
)
def test_a_model_that_does_not_fit_the_match_is_refused(fields, message):
    with pytest.raises(ModelError, match=message):
        Match(with_card(MODEL, **fields)).feed(CONTENT)
