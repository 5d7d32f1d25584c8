"""One tidy table of many matches, for analysts.

Each worker turns one match into blocks of rows. The blocks wait in temporary files until all
recordings are read, because only then is it known which features the games have between them, and
which recording of a match is the most complete.
"""

import logging
import os
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...adapters.sources import Recording, Source, find_recordings
from ...errors import InitiativeError
from ...models.file import load_model
from ...models.model import Model
from ...storage import naming
from ..match.match import Match
from ..players.ratings import Ratings
from ..recordings.many import read_many
from ..recordings.pool import Workers
from ..recordings.views import View, most_complete
from ..text import spreadsheet_text
from .columns import Block, Schema, Values, gather, read_column, read_header
from .output import OTHER_MATCHES
from .rows import FEATURE, MATCH, SCHEMAS, EventKeeper, RowKeeper, blocks_of

MAX_EVERY_S = 86_400

_log = logging.getLogger("initiative")


class Export(NamedTuple):
    schema: Schema
    blocks: Iterator[Block]  # they can be read once
    matches: list[str]  # their ids
    rows: int


def export_table(
    paths: Source | Iterable[Source],
    table: str = "predictions",
    every: float = 10,
    *,
    model: Model | Path | str | None = None,
    spectating: bool = False,
    ratings: Ratings | str = "auto",
) -> dict[str, Values]:
    """What ``initiative export`` writes, as columns by name, for ``pandas.DataFrame`` or polars'.

    ``table`` is "predictions", "events" or "moments". Of the predictions, the last in each span of
    ``every`` game seconds is kept, or all with 0. A recording that fails is logged and left out.
    """
    sources = [paths] if isinstance(paths, str | bytes | os.PathLike) else paths
    chosen = load_model(Path(model)) if isinstance(model, str | os.PathLike) else model
    recordings = find_recordings(sources)
    # Other processes would import the caller's script again on Windows and macOS.
    with exporting(recordings, table, every, chosen, spectating, ratings, Workers()) as found:
        return gather(list(found.blocks), found.schema)


@contextmanager
def exporting(
    recordings: Sequence[Recording],
    table: str,
    every: float,
    model: Model | None,
    spectating: bool,
    ratings: Ratings | str,
    workers: Workers,
    *,
    as_csv: bool = False,
    skip: Callable[[str], None] = partial(_log.warning, "Skipped %s"),  # noqa: B008
) -> Iterator[Export]:
    """Read the recordings. ``skip`` is told of each that is left out, and why."""
    if table not in SCHEMAS:
        raise InitiativeError(f"there is no table {table!r}; choose from {', '.join(SCHEMAS)}")
    if not (every == 0 or 0.001 <= every <= MAX_EVERY_S):
        raise InitiativeError(f"--every must be 0, or from 0.001 to {MAX_EVERY_S} seconds")
    with naming(Path(tempfile.gettempdir())), tempfile.TemporaryDirectory() as folder:
        results = read_many(
            recordings,
            partial(_spool, table, as_csv, Path(folder)),
            model,
            spectating,
            ratings,
            listen=EventKeeper if table == "events" else None,
            keep_rows=partial(RowKeeper, round(every * 1000)) if table == "predictions" else None,
            workers=workers,
        )
        kept = _each_match_once(results, skip)
        schema = _widened(table, [name for each in kept for name in each.features])
        blocks = (block for each in kept for block in each.blocks())
        yield Export(schema, blocks, [each.id for each in kept], sum(each.rows for each in kept))


def objection(table: str, matches: list[str] | None, path: Path) -> str | None:
    """Why a file may not give way to that table. Given ``matches``, it may hold no others."""
    header = read_header(path)
    if header[: len(MATCH)] != list(MATCH):
        return "is not a table that Initiative exported"
    if any(name not in SCHEMAS[table] and not name.startswith(FEATURE) for name in header):
        return f"has other columns than a table of {table}"
    if matches is None:
        return None
    held = read_column(path)
    return OTHER_MATCHES if held is None or held - set(map(spreadsheet_text, matches)) else None


class _Spooled(NamedTuple):
    """One match's blocks, in a file."""

    path: Path
    id: str
    view: View
    rows: int
    features: tuple[str, ...]

    def blocks(self) -> Iterator[Block]:
        with self.path.open("rb") as file:
            while file.peek(1):
                yield pickle.load(file)


def _spool(table: str, as_csv: bool, folder: Path, recording: Recording, match: Match) -> _Spooled:
    assert match.info
    path, rows, features = folder / os.urandom(8).hex(), 0, ()
    with path.open("wb") as file:
        for block in blocks_of(table, recording, match):
            rows += block.size
            features = tuple(name for name in block.columns if name.startswith(FEATURE))
            spelled = block.as_csv(_widened(table, features)) if as_csv else block
            pickle.dump(spelled, file, pickle.HIGHEST_PROTOCOL)
    return _Spooled(path, match.info.id, View.of(match), rows, features)


def _widened(table: str, features: Iterable[str]) -> Schema:
    return {**SCHEMAS[table], **dict.fromkeys(features, float)}


def _each_match_once(
    results: Iterable[tuple[Recording, _Spooled | InitiativeError]], skip: Callable[[str], None]
) -> list[_Spooled]:
    """By its most complete recording."""
    read: list[tuple[Recording, _Spooled]] = []
    errors: list[InitiativeError] = []
    for recording, done in results:
        if isinstance(done, InitiativeError):
            errors.append(done)
        else:
            read.append((recording, done))
    if not read and len(errors) == 1:
        raise errors[0]
    for error in errors:
        skip(str(error))
    if not read:
        raise InitiativeError("no recording could be read, so there is nothing to export")
    best = most_complete([done.view for _, done in read])
    for at, (recording, _) in enumerate(read):
        if best[at] != at:
            skip(f"{recording}: the same match as {read[best[at]][0]}")
    return [read[at][1] for at in dict.fromkeys(best)]
