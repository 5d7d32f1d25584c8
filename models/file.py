"""The model file: a NumPy ``.npz`` archive of arrays and one JSON card, with no pickle in it.

Format 2 added the inputs' bounds and the card's pre-game half-life. In format 3, the correction
varies with game time and the learner's memory is kept. Older files are converted as they are read.
"""

import io
import zipfile
import zlib
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np

from ..errors import ModelError
from ..storage import write_atomically
from .model import (
    GROUPS,
    MAX_FEATURES,
    MAX_FORESTS,
    MAX_TREES,
    Card,
    Floats,
    Forests,
    Memory,
    Model,
)

FORMAT = 3
SUFFIX = ".model"
SHIPPED = Path(__file__).parent / "shipped"
MAX_MODEL_BYTES = 64 << 20  # unpacked; a shipped model has under 1 MB

# What NumPy, zipfile and msgspec raise for a file that is something else, or damaged.
_NOT_A_MODEL = (
    ValueError, TypeError, LookupError, EOFError, MemoryError, RuntimeError, NotImplementedError,
    zipfile.BadZipFile, zlib.error, msgspec.MsgspecError,
)  # fmt: skip


def save_model(model: Model, path: Path | str) -> None:
    """Write a file that ``load_model`` and ``--model`` read. It replaces whatever is there."""
    write_atomically(Path(path), model_bytes(model))


def model_bytes(model: Model) -> bytes:
    """The same model always gives the same bytes."""
    content = io.BytesIO()
    memory: dict[str, Any] = model.memory._asdict() if model.memory else {}
    np.savez_compressed(
        content,
        format=np.array(FORMAT),
        card=np.frombuffer(msgspec.json.encode(model.card), np.uint8),
        prior=model.prior,
        feature=model.forests.feature,
        threshold=model.forests.threshold,
        value=model.forests.value,
        weights=np.array([model.prior_weight, model.forest_weight]),
        correction=model.correction,
        bounds=model.bounds,
        **memory,
    )
    return content.getvalue()


def load_model(path: Path | str) -> Model:
    """Read a model that ``initiative train`` or ``initiative learn`` wrote."""
    try:
        with Path(path).open("rb") as file:
            return read_model(file, path)
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror or 'not a model file'}") from None


def read_model(file: BinaryIO, name: object) -> Model:
    try:
        with np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            if sum(entry.file_size for entry in arrays.zip.infolist()) > MAX_MODEL_BYTES:  # pyright: ignore[reportOptionalMemberAccess]
                raise ModelError(f"{name}: larger than the limit of {MAX_MODEL_BYTES >> 20} MB")
            if not 1 <= (version := int(arrays["format"])) <= FORMAT:
                raise ModelError(f"{name}: model format {version} needs a newer release")
            model = _assemble(arrays, version)
    except _NOT_A_MODEL:
        raise ModelError(f"{name}: not a model file, or a damaged one") from None
    if not _is_sound(model):
        raise ModelError(f"{name}: the model's arrays do not fit together")
    return model


def _assemble(arrays: Any, version: int) -> Model:
    prior_weight, forest_weight = map(float, arrays["weights"])
    forests = Forests(
        arrays["feature"].astype(np.int32),
        arrays["threshold"].astype(np.float64),
        arrays["value"].astype(np.float32),
    )
    card = msgspec.json.decode(arrays["card"].tobytes(), type=Card)
    prior, correction = arrays["prior"].astype(np.float64), arrays["correction"].astype(np.float64)
    bounds = arrays["bounds"].astype(np.float64) if version > 1 else _guess_bounds(prior, forests)
    if version < 3:
        correction = np.tile(np.append(correction, 0), (len(prior), 1))
    memory = None
    if "curvature" in arrays:
        memory = Memory(*(arrays[name].astype(np.float64) for name in Memory._fields))
    return Model(card, prior, forests, prior_weight, forest_weight, correction, bounds, memory)


def _guess_bounds(prior: Floats, forests: Forests) -> Floats:
    """Format 1 stored no bounds, so they are estimated, and generously.

    A forest's outermost split lies at about two standard deviations of a feature. An input is held
    at four times that, unless it is still worth less than 1 in log-odds there.
    """
    splits, outermost = np.isfinite(forests.threshold), np.zeros(prior.shape[1] + 1)
    np.maximum.at(outermost, forests.feature[splits], np.abs(forests.threshold[splits]))
    harmless = 1 / np.maximum(np.abs(prior).max(0), 1e-9)
    return np.tile(np.maximum(4 * outermost[:-1], harmless), (len(prior) - 1, 1))


def _is_sound(model: Model) -> bool:
    """Everything that the kernels, which check no bounds, rely on."""
    features = len(model.card.features)
    if not (_card_is_sound(model.card) and _forests_are_sound(model.forests, features)):
        return False
    windows = len(model.forests.feature)
    numbers = (model.prior, model.correction, model.prior_weight, model.forest_weight)
    return bool(
        model.prior.shape == (windows + 1, features)
        and model.correction.shape == (windows + 1, features + 1)
        and model.bounds.shape == (windows, features)
        and (model.bounds > 0).all()
        and all((np.abs(number) < 1e9).all() for number in numbers)
        and (model.memory is None or _memory_is_sound(model.memory))
    )


def _card_is_sound(card: Card) -> bool:
    spans_ms = card.window_ms, card.blend_ms, card.pregame_half_life_ms
    return (
        0 < len(card.features) <= MAX_FEATURES
        and len(card.groups) == len(card.features)
        and set(card.groups) <= set(GROUPS)
        and all(span_ms > 0 for span_ms in spans_ms)
        and card.smoothing_ms >= 0
    )


def _forests_are_sound(forests: Forests, features: int) -> bool:
    if forests.feature.ndim != 3 or not forests.feature.size:
        return False
    count, trees, leaves = forests.feature.shape
    is_power_of_two = leaves.bit_count() == 1
    return bool(
        count <= MAX_FORESTS
        and trees <= MAX_TREES
        and leaves > 1
        and is_power_of_two
        and forests.threshold.shape == forests.feature.shape
        and forests.value.shape == (count, trees, 2 * leaves)
        and not np.isnan(forests.threshold).any()
        and ((forests.feature >= 0) & (forests.feature <= features)).all()
        and ((forests.value >= 0) & (forests.value <= 1)).all()
    )


def _memory_is_sound(memory: Memory) -> bool:
    size = memory.pull.size
    return (
        [sums.shape for sums in memory] == [(size, size), (size,), (4,)]
        and all(np.isfinite(sums).all() for sums in memory)
        and bool((memory.trial[2:] >= 0).all())
    )
