"""The player book's pre-game Brier score on StarCraft II tournament games, in date order.

    python bench/book.py FOLDER

FOLDER holds the replays that ``sc2/more-replays.csv`` lists. All are entered in an empty book, with
any ratings of their own removed, and the book answers for each from the earlier ones alone. A match
for which it has no answer is scored at 50%. The constants in ``strengths.py`` were chosen on the
earlier half.
"""

import sys
import tempfile
from pathlib import Path

from msgspec.structs import replace

from initiative.adapters.sources import Recording, find_recordings
from initiative.engine.cli.terminal import print_table, progress
from initiative.engine.players.book import Book
from initiative.engine.players.entry import Entry, entry_of
from initiative.engine.recordings.one import decode
from initiative.engine.recordings.pool import each_recording
from initiative.models.intervals import mean


def unrated(recording: Recording) -> Entry:
    return replace(entry_of(decode(recording)), ratings={})


def main(folder: str) -> None:
    calls = [(recording,) for recording in find_recordings([folder])]
    read = [e for e in each_recording(unrated, calls, progress=progress) if isinstance(e, Entry)]
    distinct = {entry.info.id: entry for entry in read if entry.counts}
    entries = sorted(distinct.values(), key=lambda entry: entry.info.played_at or 0)
    with tempfile.TemporaryDirectory() as home:
        answers = Book(Path(home) / "book").answers(entries, entering=entries)
    chances = [a.win[e.winner or 0] if a else 0.5 for e, a in zip(entries, answers, strict=True)]
    half = len(chances) // 2
    parts = {"All": chances, "Earlier half": chances[:half], "Later half": chances[half:]}
    rows = [
        (
            name,
            len(part),
            f"{mean([(1 - chance) ** 2 for chance in part]):.4f}",
            f"{sum((chance > 0.5) + (chance == 0.5) / 2 for chance in part) / len(part):.1%}",
        )
        for name, part in parts.items()
    ]
    print_table(("Games", "Count", "Brier score (95% interval)", "Favourite won"), rows)
    print(f"{len(calls) - len(entries)} files were repeats, undecided or unreadable.")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 2 else sys.exit(__doc__)
