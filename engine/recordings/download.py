"""Fetches recordings from the game's service into a folder.

The folder is the only memory: a match is there or it is not. So a run can be stopped at any moment,
and the next takes up where it was.
"""

import math
import time
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from random import Random
from typing import NamedTuple

import msgspec

from ...adapters.downloads import Listing, Person, Receipt
from ...adapters.services import Service
from ...adapters.sources import looks_like_recording, one_recording
from ...adapters.web import Closed, NotFound, OnWait, ServiceError
from ...errors import InitiativeError, RecordingError
from ...storage import data_folder, drafting

_FEWEST_PLAYERS = 100  # that a sample is spread over, where it has as many matches
_MOST_FAULTS = 5  # matches or players in a row, after which the service counts as broken
_DAY_S = 24 * 3600


class Outcome(NamedTuple):
    match: Listing
    path: Path | None  # None if it is missing
    fetched: bool = False  # by this run
    why_missing: str = ""


class Ambiguous(InitiativeError):
    def __init__(self, name: str, candidates: list[Person]) -> None:
        super().__init__(f"{name!r} may be any of {len(candidates)} players; give --player an id")
        self.candidates = candidates


class Downloader:
    """Its methods block. They raise ``Closed`` if it is no use going on."""

    def __init__(self, folder: Path, on_wait: OnWait = lambda why, seconds: None) -> None:
        self.folder, self.service = folder, Service(on_wait)
        self._faults = 0

    def person(self, text: str) -> Person:
        """Someone with exactly this name comes before those whose names only contain it."""
        found = self.service.people(text)
        exact = [one for one in found if one.name.casefold() == text.strip().casefold()]
        if not found:
            raise InitiativeError(f"nobody on the ladders is called {text!r}; try their profile id")
        if len(exact or found) > 1:
            raise Ambiguous(text, exact or found)
        return (exact or found)[0]

    def named(self, text: str) -> Outcome:
        """The match of an id or a link. If it is here already, the service is not called."""
        number = self.service.match_id(text)
        return self.get(Listing(number) if number in self._held else self.service.match(text))

    def get(self, match: Listing, sample: str = "") -> Outcome:
        if match.id in self._held:
            return Outcome(match, self._held[match.id])
        try:
            name, content = self.service.recording(match)
        except NotFound:
            self._faults = 0
            return Outcome(match, None, why_missing=self._why_missing(match))
        except ServiceError as error:
            self._count_fault(error)
            return Outcome(match, None, why_missing=str(error))
        path = self.folder / self.service.file_name(match.id)
        _save(path, name, content, Receipt(ratings=match.ratings, sample=sample), match.started_at)
        self._held[match.id], self._faults = path, 0
        return Outcome(match, path, fetched=True)

    def sampled(self, low: int, high: int) -> int:
        """How many of the folder's matches were drawn for these ratings."""
        count = 0
        for path in self._held.values():
            with suppress(RecordingError):
                count += one_recording(path).receipt.sample == f"{low}-{high}"
        return count

    def sample(self, low: int, high: int, count: int) -> Iterator[Outcome]:
        """Recent ranked duels of players drawn from the ladder, until ``count`` more are here."""
        share, seen = math.ceil(count / _FEWEST_PLAYERS), set(self._held)
        # The same folder gives the same draws, and a run that takes up does not repeat the last.
        players = self.service.draw_players(low, high, Random(f"{low} {high} {len(seen)}"))
        found = (self._new_duels(player, seen, f"{low}-{high}") for player in players)
        for outcome in _in_turns(found, share):
            yield outcome
            count -= outcome.fetched
            if not count:
                return

    def _new_duels(self, player: int, seen: set[int], sample: str) -> Iterator[Outcome]:
        try:
            recent = self.service.recent_matches(player)
        except NotFound:
            return
        except ServiceError as error:
            self._count_fault(error)
            return
        for match in recent:
            if match.ranked_duel and match.id not in seen:
                seen.add(match.id)
                outcome = self.get(match, sample)
                yield outcome
                if not outcome.path and self._has_expired(match):
                    return  # and so have the earlier ones

    @cached_property
    def _held(self) -> dict[int, Path]:
        """The matches in the folder and below it, by id, whether zipped or not."""
        files = (path for path in sorted(self.folder.rglob("*")) if looks_like_recording(path))
        held = {}
        for path in files:
            number = self.service.match_in(path.name)
            if number and path.is_file() and path.stat().st_size:
                held[number] = path
        return held

    def _count_fault(self, error: ServiceError) -> None:
        self._faults += 1
        if isinstance(error, Closed):
            raise error
        if self._faults >= _MOST_FAULTS:
            raise Closed(f"failed {_MOST_FAULTS} times in a row; last, it {error.args[0]}")

    def _has_expired(self, match: Listing) -> bool:
        return time.time() - (match.started_at or math.inf) > self.service.kept_days * _DAY_S

    def _why_missing(self, match: Listing) -> str:
        if match.started_at is None:
            return "the game's service has no recording with that id"
        if self._has_expired(match):
            return "it is too old, and its recording is gone"
        if time.time() - match.started_at < _DAY_S:
            return "it has no recording yet; a new one can take hours to appear"
        return "the game's service has no recording of it"


def names_a_match(text: str) -> bool:
    """Whether the text is a match's id or a link to one. It calls nobody."""
    return Service.match_in(text) is not None


def download_match(text: str, on_wait: OnWait = lambda why, seconds: None) -> Path:
    """The recording of an id or a link, which is fetched into our own folder unless it is there."""
    downloader = Downloader(data_folder() / "downloads", on_wait)
    outcome = downloader.named(text)
    if not outcome.path:
        raise InitiativeError(f"match {outcome.match.id}: {outcome.why_missing}")
    return outcome.path


def _in_turns(sources: Iterable[Iterator[Outcome]], share: int) -> Iterator[Outcome]:
    """Up to ``share`` from each source, and when all have had their turn, as many again."""
    while True:
        unfinished = []
        for source in sources:
            taken = 0
            for outcome in islice(source, share):
                taken += 1
                yield outcome
            if taken == share:
                unfinished.append(source)
        if not unfinished:
            return
        sources = unfinished


def _save(path: Path, name: str, content: bytes, receipt: Receipt, started_at: int | None) -> None:
    member = zipfile.ZipInfo(name, time.localtime(started_at)[:6])
    member.comment, member.external_attr = msgspec.json.encode(receipt), 0o644 << 16
    with drafting(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(member, content, zipfile.ZIP_DEFLATED)
