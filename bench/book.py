"""The player book's pre-game Brier score on StarCraft II tournament games, in date order.

    python bench/book.py FOLDER

FOLDER holds the replays that ``sc2/more-replays.csv`` lists. Any ratings of their own are removed,
and each is given the chance that the earlier ones alone suggest. A match
for which they suggest none is scored at 50%. The constants in ``strengths.py`` were chosen on the
earlier half.
"""

import sys

from msgspec.structs import replace

from initiative.adapters.sources import Recording, find_recordings
from initiative.engine.cli.terminal import print_table, progress
from initiative.engine.players.entry import Entry, entry_of
from initiative.engine.players.pregame import pregames
from initiative.engine.recordings.one import score
from initiative.engine.recordings.pool import Workers, every_core
from initiative.models.intervals import mean


def unrated(recording: Recording) -> Entry:
    return replace(entry_of(score(recording)), ratings={})


def main(folder: str) -> None:
    calls = [(recording,) for recording in find_recordings([folder])]
    results = Workers(every_core(), progress).read(unrated, calls)
    read = [entry for entry in results if isinstance(entry, Entry)]
    distinct = {entry.info.id: entry for entry in read if entry.counts}
    entries = sorted(distinct.values(), key=lambda entry: entry.info.played_at or 0)
    answers = pregames(entries, "auto")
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
