"""Which model scores a match, and its scorer."""

import logging
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from ...adapters.events import Capability, Gauge, MatchInfo
from ...errors import ModelError, UnsupportedMatch
from ...models.file import SHIPPED, SUFFIX, load_model
from ...models.model import Model
from ...models.scorer import Scorer
from ...storage import data_folder
from ..features.fold import FEATURE_VERSION, column_names, columns
from ..features.production import MILESTONE_COLUMNS
from ..features.tally import WINDOW_MS

# A game's models, best first, by the ending of their name and what they need of a recording.
VARIANTS = {
    "": frozenset({Capability.HISTORY, Capability.PRODUCTION, Capability.SNAPSHOTS}),
    "-commands": frozenset({Capability.HISTORY, Capability.PRODUCTION}),
    "-classic": frozenset({Capability.HISTORY}),
    "-restored": frozenset({Capability.SNAPSHOTS}),
}
GENERIC = "generic"  # for any game: it reads only where and how much each side acts


def choose_model(
    info: MatchInfo, capabilities: frozenset[Capability], *, learned: bool = True
) -> Model:
    """The best shipped model that the recording can feed, or the user's learned copy of it."""
    names = [info.game + ending for ending, needs in VARIANTS.items() if needs <= capabilities]
    for name in (*names, GENERIC):
        if name in _shipped_names() and not misfit(model := _shipped(name), info, capabilities):
            return (_learned(name) if learned else None) or model
    raise UnsupportedMatch("a restored game without usable snapshots offers nothing to go on")


def scorer_for(model: Model, info: MatchInfo) -> Scorer:
    """The model must fit the match. Its inputs go under today's causes, however old it is."""
    groups = _groups(model.card.features, info.gauges, info.milestone_group)
    side_size = sum(player.side is not None for player in info.players) / 2
    return Scorer(model, column_names(info.gauges), info.start_ms, groups, side_size)


@lru_cache(maxsize=16)
def _groups(
    features: tuple[str, ...], gauges: tuple[Gauge, ...], milestone_group: str
) -> tuple[str, ...]:
    group_of = {column.name: column.group for column in columns(gauges)}
    group_of |= dict.fromkeys(MILESTONE_COLUMNS, milestone_group)
    return tuple(group_of[name] for name in features)


def learned_path(name: str) -> Path:
    """Where ``initiative learn`` keeps the user's copy of a shipped model."""
    return data_folder() / "models" / (name + SUFFIX)


def load_copy(path: Path, shipped: Model) -> Model:
    """The user's learned copy, unless it is damaged or an upgrade has replaced its original."""
    copy = load_model(path)
    same = copy.card.features == shipped.card.features and np.array_equal(copy.prior, shipped.prior)
    if not (same and np.array_equal(copy.forests.value, shipped.forests.value)):
        raise ModelError(
            f"{path} was learned on top of an older model, and this release has a new one"
        )
    return copy


def misfit(model: Model, info: MatchInfo, capabilities: frozenset[Capability]) -> str | None:
    """Why the model cannot score this match, if it cannot."""
    card, again = model.card, "fit it again with `initiative train`"
    if card.game not in (None, info.game):
        return f"the model {card.name} is for {card.game}, and this match is {info.game}"
    if lacking := sorted(set(card.needs) - capabilities):
        return f"the model {card.name} needs {' and '.join(lacking)}, which this recording lacks"
    if unknown := sorted(set(card.features) - set(column_names(info.gauges))):
        return f"the model {card.name} reads unknown features ({', '.join(unknown[:4])}); {again}"
    if (card.feature_version, card.window_ms) != (FEATURE_VERSION, WINDOW_MS):
        return f"the model {card.name} was fitted on another version of the features; {again}"
    return None


@cache
def _shipped_names() -> frozenset[str]:
    return frozenset(path.stem for path in SHIPPED.glob("*" + SUFFIX))


@cache
def _shipped(name: str) -> Model:
    return load_model(SHIPPED / (name + SUFFIX))


def _learned(name: str) -> Model | None:
    path = learned_path(name)
    try:
        found = path.stat()
    except OSError:
        return None
    return _copy(name, path, (found.st_ino, found.st_mtime_ns, found.st_size))


@lru_cache(maxsize=8)
def _copy(name: str, path: Path, version: tuple[int, ...]) -> Model | None:
    """Each version of the file is read, or announced as unfit, once. The show always goes on."""
    try:
        return load_copy(path, _shipped(name))
    except ModelError as error:
        logging.getLogger(__name__).warning(
            "Using the shipped model. %s. The copy is kept, and the next `initiative learn` or "
            "`initiative learn --reset` sets it aside.",
            error,
        )
        return None
