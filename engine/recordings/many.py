"""Scores recordings on disk together with what is known of their players."""

import pickle
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ...adapters.sources import Recording, Source
from ...errors import InitiativeError
from ...models.model import Model
from ..match.match import Match
from ..match.transcript import Listener
from ..messages import Pregame
from ..players.book import Book, BookError
from ..players.entry import Entry, entry_of
from ..players.pregame import book_pregames, enter_match, known_pregame
from ..players.ratings import Ratings, parse_ratings
from .one import score
from .pool import Progress, each_recording

Value = TypeVar("Value")
Work = Callable[[Recording, Match], Any]

_SPOOL_IN_MEMORY = 32 << 20


def read_match(
    path: Source | Recording,
    model: Model | Path | str | None = None,
    spectating: bool = False,
    ratings: Ratings | str = "auto",
) -> Match:
    """Score all of a recording: a file, a zip that holds one, or the bytes of either.

    If the game may still be writing it, its ``result`` is None. If it then also looks like the
    user's own match against a human, this raises Withheld unless ``spectating``.

    ``ratings`` is "auto", "off", the two sides' ratings, or side 0's chance from 0 to 1. Unless it
    is "off", a finished match is entered in the player book.
    """
    ratings = parse_ratings(ratings)
    match = score(path, model, spectating)
    if ratings != "off":
        entry = entry_of(match)
        if pregame := known_pregame(entry, ratings):
            enter_match(entry)
        match.set_pregame(pregame or book_pregames([entry], entering=[entry])[0])
    return match


class _Done(NamedTuple):
    value: Any
    entry: Entry
    settled: bool  # False while the book's answer for it is still to come


def read_many(
    recordings: Sequence[Recording],
    work: Callable[[Recording, Match], Value],
    model: Model | None = None,
    spectating: bool = False,
    ratings: Ratings | str = "auto",
    *,
    keep_rows: bool = False,
    listen: Callable[[], Listener] | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Iterator[tuple[Recording, Value | InitiativeError]]:
    """Each recording, in order, with what ``work`` made of its scored match or with its error.

    ``work`` runs in another process, and maybe twice, so it must be picklable and do no writing.
    ``listen`` makes a new listener for each match, and ``keep_rows`` keeps its features.

    A match that the book has not answered for yet may depend on recordings later in the list. From
    the first such match on, results wait in a temporary file until all have been entered. Those
    for which the book then has a chance are read again.
    """
    ratings = parse_ratings(ratings)
    scorer = partial(score, model=model, spectating=spectating, keep_rows=keep_rows)
    task = partial(_read_one, work, scorer, listen, ratings)
    each = partial(each_recording, task, jobs=jobs, progress=progress)
    entries: list[Entry] = []
    unsettled: dict[int, _Done] = {}
    with tempfile.SpooledTemporaryFile(_SPOOL_IN_MEMORY) as spool:
        try:
            for at, done in enumerate(each([(recording,) for recording in recordings])):
                if isinstance(done, _Done):
                    entries.append(done.entry)
                    if not done.settled:
                        unsettled[at] = done._replace(value=None)
                    done = done.value
                if unsettled:
                    pickle.dump(done, spool)
                else:
                    yield recordings[at], done
        finally:
            if ratings != "off":
                enter_match(*entries)
        if not unsettled:
            return
        answers = book_pregames([done.entry for done in unsettled.values()])
        changed = {at: new for at, new in zip(unsettled, answers, strict=True) if new}
        again = each([(recordings[at], new) for at, new in changed.items()], label="Rating")
        spool.seek(0)
        for at in range(min(unsettled), len(recordings)):
            value = pickle.load(spool)
            if at in changed:
                value = done.value if isinstance(done := next(again), _Done) else done
            yield recordings[at], value
        next(again, None)  # ends the progress bar


def _read_one(
    work: Work,
    scorer: Callable[..., Match],
    listen: Callable[[], Listener] | None,
    ratings: Ratings,
    recording: Recording,
    pregame: Pregame | None = None,
) -> _Done:
    match = scorer(recording, listener=listen() if listen else None)
    entry, settled = entry_of(match), True
    pregame = pregame or known_pregame(entry, ratings)
    if pregame is None and ratings == "auto":
        settled = False
        with suppress(BookError):  # the parent asks again, and warns
            settled, pregame = Book().kept_answer(entry)
    match.set_pregame(pregame)
    return _Done(work(recording, match), entry, settled)
