"""Scores recordings on disk together with what is known of their players."""

import pickle
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ...adapters.sources import Recording, Source
from ...errors import InitiativeError
from ...models.model import Model
from ..match.match import Match
from ..match.scoring import KeepRows
from ..match.transcript import Listener
from ..messages import Pregame
from ..players.entry import Entry, entry_of
from ..players.pregame import known_pregame, pregames
from ..players.ratings import Ratings, parse_ratings
from .one import score
from .pool import Workers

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

    ``ratings`` is "auto" for the recording's own, "book" to use and fill the player book too,
    "off", the two sides' ratings, or side 0's chance from 0 to 1.
    """
    ratings = parse_ratings(ratings)
    match = score(path, model, spectating)
    match.set_pregame(pregames([entry_of(match)], ratings)[0])
    return match


class _Done(NamedTuple):
    value: Any
    entry: Entry
    pregame: Pregame | None  # with which the value was made


def read_many(
    recordings: Sequence[Recording],
    work: Callable[[Recording, Match], Value],
    model: Model | None = None,
    spectating: bool = False,
    ratings: Ratings | str = "auto",
    *,
    workers: Workers = Workers(),  # noqa: B008
    keep_rows: Callable[[], KeepRows] | None = None,
    listen: Callable[[], Listener] | None = None,
) -> Iterator[tuple[Recording, Value | InitiativeError]]:
    """Each recording, in order, with what ``work`` made of its scored match or with its error.

    ``work`` runs in another process, and maybe twice, so it must be picklable and harmless.
    ``listen`` and ``keep_rows`` make a new listener, and a new keeper of features, for each match.

    A match's pre-game chance may depend on recordings later in the list. From the first such match
    on, results wait in a temporary file until all have been read. Those whose chance then turns
    out to be another are read again.
    """
    ratings = parse_ratings(ratings)
    scorer = partial(score, model=model, spectating=spectating)
    task = partial(_read_one, work, scorer, listen, keep_rows)
    calls = [(recording, ratings) for recording in recordings]
    read: dict[int, _Done] = {}  # by place in the list, without their values
    given = 0  # results that did not have to wait
    with tempfile.SpooledTemporaryFile(_SPOOL_IN_MEMORY) as spool:
        for at, done in enumerate(workers.read(task, calls)):
            if isinstance(done, _Done):
                read[at] = done._replace(value=None)
            if at == given and _is_final(done, ratings):
                given += 1
                yield recordings[at], _value(done)
            else:
                pickle.dump(_value(done), spool)

        right = dict(zip(read, pregames([d.entry for d in read.values()], ratings), strict=True))
        changed = {at: chance for at, chance in right.items() if chance != read[at].pregame}
        repeats = [(recordings[at], "off", chance) for at, chance in changed.items()]
        again = workers.read(task, repeats, "Rating")
        spool.seek(0)
        for at in range(given, len(recordings)):
            value = pickle.load(spool)
            yield recordings[at], _value(next(again)) if at in changed else value
        next(again, None)  # ends the progress bar


def _read_one(
    work: Work,
    scorer: Callable[..., Match],
    listen: Callable[[], Listener] | None,
    keep_rows: Callable[[], KeepRows] | None,
    recording: Recording,
    ratings: Ratings,
    pregame: Pregame | None = None,
) -> _Done:
    """Without a ``pregame``, the match gets the one that it would have by itself."""
    match = scorer(recording, listener=listen and listen(), keep_rows=keep_rows and keep_rows())
    entry = entry_of(match)
    match.set_pregame(pregame or known_pregame(entry, ratings))
    return _Done(work(recording, match), entry, match.pregame)


def _is_final(done: _Done | InitiativeError, ratings: Ratings) -> bool:
    """Whether no other recording can change this result."""
    if isinstance(done, InitiativeError) or ratings == "off":
        return True
    return done.pregame is not None and done.pregame.source == "recording"


def _value(done: _Done | InitiativeError) -> Any:
    return done.value if isinstance(done, _Done) else done
