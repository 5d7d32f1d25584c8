"""Folders and zips -> distinct, usable matches, and a reason for each recording left out.

Only a match with a winner is ever used or described, so nothing here can show a player anything
of a match that they are still playing.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from ...adapters.sources import Recording, find_recordings
from ...adapters.tail import path_text
from ...errors import InitiativeError, RecordingError, UnsupportedMatch
from ..recordings.pool import Workers
from ..recordings.views import View, most_complete
from .extracts import Arrays, Extractor, Summary, extract, training_rows

MIN_ACTIONS, MIN_LENGTH_MS = 500, 60_000  # as in the initiative paper
MAX_ROWS = 1_000_000  # kept for fitting; a larger corpus keeps fewer rows of each match

UNREADABLE, DUPLICATE, NOT_A_DUEL = "unreadable", "duplicate or decoy", "not a duel"
Value = TypeVar("Value")

# Each reason to leave a match out, with a test for it. The first that applies is given.
Rules = Mapping[str, Callable[[Summary], object]]
RULES: Rules = {
    "no winner": lambda match: match.winner is None,
    NOT_A_DUEL: lambda match: len(match.info.players) != 2,
    "an AI plays": lambda match: not all(player.human for player in match.info.players),
    "irregular settings": lambda match: ", ".join(match.info.irregular),
    "shorter than 60 s": lambda match: match.end_ms - match.info.start_ms < MIN_LENGTH_MS,
    "fewer than 500 actions": lambda match: match.actions < MIN_ACTIONS,
}
WITH_TEAMS: Rules = {reason: test for reason, test in RULES.items() if reason != NOT_A_DUEL}


class Entry(NamedTuple):
    recording: Recording
    summary: Summary
    arrays: Arrays


class Skip(msgspec.Struct, frozen=True):
    recording: str
    reason: str  # one of a few, for counting
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.recording}: {self.reason}" + (f" ({self.detail})" if self.detail else "")


@dataclass(frozen=True)
class Corpus:
    matches: list[Entry]  # in the order in which they were found
    skipped: list[Skip]

    def without(self, rules: Rules) -> "Corpus":
        """Leave out more. A test that answers with text gives the detail."""
        matches, skipped = [], list(self.skipped)
        for match in self.matches:
            for reason, test in rules.items():
                if found := test(match.summary):
                    detail = found if isinstance(found, str) else ""
                    skipped.append(Skip(label(match.recording), reason, detail))
                    break
            else:
                matches.append(match)
        return Corpus(matches, skipped)

    def require(self, least: int, job: str) -> None:
        """Refuse a corpus that is too small, or that mixes games."""
        games = Counter(match.summary.info.game for match in self.matches)
        if len(games) > 1:
            counts = ", ".join(f"{count} of {game}" for game, count in sorted(games.items()))
            raise RecordingError(f"the matches are of several games ({counts}); give one at a time")
        if len(self.matches) >= least:
            return
        needed = f"at least {least} usable matches" if least > 1 else "a usable match"
        problem = f"{job} needs {needed}, and found {len(self.matches)}"
        if self.skipped:
            usual = Counter(skip.reason for skip in self.skipped).most_common(1)[0][0]
            example = next(skip for skip in self.skipped if skip.reason == usual)
            problem += f"; {len(self.skipped)} skipped, such as {example}"
        raise RecordingError(problem)


def label(recording: Recording) -> str:
    """Its path as text that JSON can hold, whatever bytes the file's name has."""
    return path_text(str(recording))


def read_corpus(
    paths: Iterable[Path | str],
    workers: Workers,
    rules: Rules = RULES,
    extractor: Extractor = training_rows,
) -> Corpus:
    """Read every recording under ``paths``. An interrupted run resumes from the cache."""
    recordings = find_recordings(paths)
    calls = [(_portable(recording), extractor, len(recordings)) for recording in recordings]
    read = workers.read(_read, calls, "Reading recordings")
    matches, skipped = [], []
    for found, recording, (portable, *_) in zip(read, recordings, calls, strict=True):
        if isinstance(found, InitiativeError):
            reason = NOT_A_DUEL if isinstance(found, UnsupportedMatch) else UNREADABLE
            skipped.append(Skip(label(recording), reason, str(found).removeprefix(f"{portable}: ")))
        elif found:
            matches.append(Entry(recording, *found))
        else:
            skipped.append(Skip(label(recording), "nothing to score"))
    return _distinct(Corpus(matches, skipped).without(rules))


def read_again(
    task: Callable[..., Value], calls: Sequence[tuple[Any, ...]], workers: Workers, title: str
) -> Iterator[Value]:
    """For work on every action's row, since those are too large to keep.

    Each call begins with an ``Entry``, and the task gets its recording and summary instead.
    """
    calls = [(_portable(match.recording), match.summary, *more) for match, *more in calls]
    return map(_unless_failed, workers.read(task, calls, title))


def _unless_failed(result: Value | InitiativeError) -> Value:
    if isinstance(result, InitiativeError):
        raise result
    return result


def thinned(rows: NDArray[np.float32], corpus_size: int, phase: int) -> NDArray[np.float32]:
    """A match's share of MAX_ROWS, evenly spaced. A random ``phase`` favours no part of it."""
    step = -(-len(rows) // max(MAX_ROWS // corpus_size, 4))
    return rows[phase % step :: step].copy()


def _portable(recording: Recording) -> Recording:
    """A worker may have another working folder."""
    return replace(recording, path=recording.path.absolute())


def _read(
    recording: Recording, extractor: Extractor, corpus_size: int
) -> tuple[Summary, Arrays] | None:
    summary, arrays = extract(recording, extractor)
    if (rows := arrays.get("rows")) is not None:
        if not len(rows):
            return None
        arrays["rows"] = thinned(rows, corpus_size, int(summary.digest, 16))
    return summary, arrays


def _distinct(corpus: Corpus) -> Corpus:
    """The most complete recording of each match, whatever the files are called."""
    by_content = sorted(corpus.matches, key=lambda match: match.summary.content)
    best = most_complete([_view(match.summary) for match in by_content])
    kept = {by_content[at].summary.digest: by_content[at] for at in best}
    matches, skipped = [], list(corpus.skipped)
    for match in corpus.matches:
        better = kept[match.summary.digest]
        if better is match:
            matches.append(match)
        else:
            detail = f"the same match as {label(better.recording)}"
            skipped.append(Skip(label(match.recording), DUPLICATE, detail))
    return Corpus(matches, skipped)


def _view(summary: Summary) -> View:
    """For fitting, only the kinds of data that held to the end count."""
    info = msgspec.structs.replace(summary.info, capabilities=summary.capabilities)
    return View.until(info, summary.end_ms, summary.winner, len(summary.ratings))
