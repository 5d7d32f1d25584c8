"""Updates model files from finished matches."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count, islice
from pathlib import Path

import msgspec
import numpy as np
from filelock import FileLock
from scipy.special import logit

from ...adapters.sources import Recording
from ...adapters.tail import path_text
from ...errors import ModelError
from ...models import online
from ...models.file import SHIPPED, SUFFIX, load_model, save_model
from ...models.model import Model
from ...models.online import RECENT, Lesson, forget, has_drifted, running_mean, scores
from ..features.fold import column_names
from ..features.table import read_table
from ..match.choice import choose_model, learned_path, load_copy
from ..recordings.pool import Workers
from .corpus import Entry, Skip, label, read_again
from .extracts import Summary
from .validation import packed, traces_of, unpacked

_SAVE_EVERY = 1000  # matches, so that an interrupted run keeps most of its work


class Record(msgspec.Struct):
    """How the latest matches were predicted, each before it was learned from."""

    matches: int
    brier: float
    brier_without_learning: float
    accuracy: float


class Progress(msgspec.Struct):
    path: str
    name: str
    learned: int  # matches, in all runs
    records: list[Record]
    drift: bool


class Outcome(msgspec.Struct, kw_only=True):
    """What ``learn --json`` prints."""

    format: int = 1
    reset: list[str] = []
    learned: int = 0  # matches, in this run
    models: list[Progress] = []
    skipped: list[Skip] = []


def learn_into_files(matches: Sequence[Entry], given: Path | None, workers: Workers) -> Outcome:
    """Update the ``given`` model, or else the user's copy of the shipped one for each match."""
    outcome = Outcome()
    for shipped, own in _by_shipped_model(matches, given).items():
        path = learned_path(shipped.card.name) if shipped else given
        assert path
        with _locked(path):
            model = _copy_of(shipped, path) if shipped else load_model(path)
            new, refused = _unseen(own, model)
            lessons = lessons_of(model, new, workers)
            while some := list(islice(lessons, _SAVE_EVERY)):
                model = online.learn(model, some)
                save_model(model, path.resolve())  # a link stays a link
        outcome.learned += len(new)
        outcome.skipped += refused
        if new:
            outcome.models.append(_progress(path, model))
    return outcome


def lessons_of(
    model: Model, matches: Sequence[Entry], workers: Workers
) -> Iterator[tuple[Lesson, bool]]:
    """Each match as the learner takes it, with whether side 0 won."""
    fitted = packed(forget(model))
    return read_again(_lesson, [(match, fitted) for match in matches], workers, "Learning")


def _lesson(recording: Recording, match: Summary, fitted: bytes) -> tuple[Lesson, bool]:
    """On air, the correction is smoothed. Inputs that are as old as its delay stand for that."""
    model, rows = unpacked(fitted), read_table(recording.read())[0].rows
    trace, names = traces_of(model, match, rows)[1], column_names(match.info.gauges)
    latest = np.searchsorted(rows[:, 0], trace.grid_ms - model.card.smoothing_ms, "right") - 1
    inputs = rows[latest][:, [0, *map(names.index, model.card.features)]]
    inputs[latest < 0], inputs[:, 0] = 0, trace.grid_ms
    won = match.winner == 0
    return Lesson(match.digest, inputs, logit(trace.win if won else 1 - trace.win)), won


def _by_shipped_model(
    matches: Sequence[Entry], given: Path | None
) -> dict[Model | None, list[Entry]]:
    """None stands for a file of the user's own."""
    if given:
        return {load_model(given) if _is_shipped(given) else None: list(matches)}
    groups: dict[Model | None, list[Entry]] = defaultdict(list)
    for match in matches:
        summary = match.summary
        groups[choose_model(summary.info, summary.capabilities, learned=False)].append(match)
    return groups


def _unseen(matches: Sequence[Entry], model: Model) -> tuple[list[Entry], list[Skip]]:
    reasons = dict.fromkeys(model.card.learned, "already learned")
    reasons |= dict.fromkeys(model.card.matches, "in the training set")
    new, refused = [], []
    for match in matches:
        if reason := reasons.get(match.summary.digest):
            refused.append(Skip(label(match.recording), reason))
        else:
            new.append(match)
    return new, refused


def _progress(path: Path, model: Model) -> Progress:
    history, records = scores(model), []
    for latest in sorted({len(history), min(len(history), RECENT)}):
        mean = running_mean(history[-latest:])
        records.append(Record(latest, mean.brier, mean.base_brier, mean.accuracy))
    card = model.card
    return Progress(
        path_text(str(path)), card.name, len(card.learned), records, has_drifted(history)
    )


def reset(given: Path | None) -> list[Path]:
    """Undo all learning of the ``given`` model, or of every shipped one. Returns what changed."""
    if given and not _is_shipped(given):
        load_model(given)  # before a lock file is put beside something that is no model
        with _locked(given):
            model = load_model(given)
            if model.card.learned:
                save_model(forget(model), given.resolve())
        return [given] if model.card.learned else []
    shipped = [given] if given else sorted(SHIPPED.glob("*" + SUFFIX))
    copies = {path: each for each in shipped if (path := learned_path(each.stem)).exists()}
    for path, original in copies.items():
        with _locked(path):
            _copy_of(load_model(original), path)  # an older release's copy is kept
            path.unlink(missing_ok=True)
    return list(copies)


def _is_shipped(path: Path) -> bool:
    return path.resolve().parent == SHIPPED.resolve()


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Runs at the same time take turns. The system frees the lock of one that is killed."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        yield


def _copy_of(shipped: Model, path: Path) -> Model:
    """The user's copy. One that is not this release's is set aside, and learning starts over."""
    try:
        return load_copy(path, shipped) if path.exists() else shipped
    except ModelError as error:
        names = (
            path.with_suffix(f".{number}.old" if number > 1 else ".old") for number in count(1)
        )
        aside = path.replace(next(name for name in names if not name.exists()))
        logging.getLogger(__name__).warning("Starting over, and keeping %s. %s", aside, error)
        return shipped
