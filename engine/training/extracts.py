"""What is kept of one recording, cached by its content and by the code that reads it."""

import hashlib
import inspect
import io
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from ...adapters.events import Batch, Capability, MatchInfo
from ...adapters.games import READERS
from ...adapters.sources import Recording
from ...storage import cache_folder, read_cached, source_key, write_cached
from ..features.fold import column_names
from ..features.table import FeatureTable, read_table
from ..messages import Pregame
from ..players.ratings import rated_pregame

Arrays = dict[str, NDArray[Any]]
Extractor = Callable[[FeatureTable, Batch], Arrays]  # only called for a match with a winner

_SOURCES = (
    "adapters/**/*.py",
    "adapters/*/assets/*.csv",
    "engine/features/*.py",
    "engine/training/extracts.py",
)


class Summary(msgspec.Struct, frozen=True, kw_only=True):
    info: MatchInfo
    content: str  # a digest of the recording's bytes
    capabilities: frozenset[Capability]  # those that held to the end
    winner: int | None
    end_ms: int
    escalation_ms: int | None
    actions: int
    player_ratings: dict[int, int]  # the recording's own, by player number

    @property
    def pregame(self) -> Pregame | None:
        return rated_pregame(self.info, self.player_ratings)

    @property
    def ratings(self) -> tuple[float, ...]:
        """By side, or empty if they are not known."""
        return (self.pregame and self.pregame.ratings) or ()

    @property
    def digest(self) -> str:
        """Names the match in a model's card."""
        return hashlib.sha256(f"{self.info.game}:{self.info.id}".encode()).hexdigest()[:16]


def training_rows(table: FeatureTable, batch: Batch) -> Arrays:
    """The latest row at every 30 s before the end, or at 100 even steps of a longer match."""
    assert table.result
    rows, end_ms = table.rows, table.result.game_ms
    times = np.arange(end_ms - 1, 0, -max(30_000, end_ms // 100))[::-1]
    latest = np.searchsorted(rows[:, 0], times, "right") - 1
    return {"rows": rows[latest[latest >= 0], : len(column_names(table.info.gauges))]}


def extract(recording: Recording, extractor: Extractor) -> tuple[Summary, Arrays]:
    """With what is known of the recording beside its content: its tag, and a download's ratings."""
    summary, arrays = _of_content(recording.read(), extractor)
    info = replace(summary.info, id=summary.info.id + recording.tag)
    ratings = recording.receipt.completed(summary.info, summary.player_ratings)
    return replace(summary, info=info, player_ratings=ratings), arrays


def _of_content(content: bytes, extractor: Extractor) -> tuple[Summary, Arrays]:
    digest = hashlib.sha256(content).hexdigest()[:32]
    path = cache_folder() / "features" / code_key(extractor) / digest[:2] / f"{digest}.rows"
    if found := load_extract(path):
        return found
    table, batch, facts = read_table(content)
    summary = _summary(table, facts, digest)
    if summary.winner is None:  # it may still be growing
        return summary, {}
    arrays = extractor(table, batch)
    with suppress(UnicodeError):  # a name that is no valid text only costs time
        _save_extract(path, summary, arrays)
    return summary, arrays


@cache
def code_key(extractor: Extractor) -> str:
    """Changes with the adapters, the features, the extractor and the libraries that read games."""
    parts = [extractor.__qualname__.encode(), Path(inspect.getfile(extractor)).read_bytes()]
    for reader in READERS:
        with suppress(metadata.PackageNotFoundError):
            parts.append(metadata.version(reader).encode())
    return source_key(_SOURCES, *parts)


def load_extract(path: Path) -> tuple[Summary, Arrays] | None:
    """None if the entry is missing or damaged."""
    if not (content := read_cached(path)):
        return None
    with np.load(io.BytesIO(content), allow_pickle=False) as stored:
        arrays = dict(stored)
    return msgspec.msgpack.decode(arrays.pop("summary").tobytes(), type=Summary), arrays


def _save_extract(path: Path, summary: Summary, arrays: dict[str, Any]) -> None:
    content = io.BytesIO()
    np.savez(content, summary=np.frombuffer(msgspec.msgpack.encode(summary), np.uint8), **arrays)
    write_cached(path, content.getvalue())


def _summary(table: FeatureTable, facts: dict[str, Any], content: str) -> Summary:
    return Summary(
        info=table.info,
        content=content,
        capabilities=table.capabilities,
        winner=table.result.winner if table.result else None,
        end_ms=table.result.game_ms if table.result else 0,
        escalation_ms=table.escalation_ms,
        actions=facts["action_records"],
        player_ratings=facts.get("ratings") or {},
    )
