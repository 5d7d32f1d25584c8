"""Time and memory of ``study initiative`` at the paper's scale: ``python bench/study.py``.

The command is timed on 5,000 copies of our duels as files, with an empty cache. The paper's 73,770
games would be some 65 GB, so for those the duels' extracts are repeated, and the time to read them
is scaled from that of the 5,000. With ``--effort``, it shows what the smaller effort costs instead.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import DATA, Row, limit_row, print_rows
from training import PAPER_GAMES, watch, write_copies

from initiative.engine.studies.initiative.forests import Effort, Experiment, run
from initiative.models.intervals import mean

FILES, TARGET_MINUTES, TARGET_MB = 5000, 30, 4000

_READ = """
import sys
from initiative.engine.recordings.pool import Workers
from initiative.engine.studies.initiative.page import read_games
read_games(sys.argv[1:], Workers(2))
"""

# Each copy owns its summary and arrays, as it would if it had been read.
_STUDY = f"""
import pickle, sys
from initiative.engine.recordings.pool import Workers
from initiative.engine.reports.folder import Folder
from initiative.engine.reports.output import Writer
from initiative.engine.studies.initiative.forests import Effort
from initiative.engine.studies.initiative.page import read_games, run_study
from initiative.engine.training.corpus import Corpus
ours = [pickle.dumps(match) for match in read_games(sys.argv[2:], Workers(2)).matches]
corpus = Corpus([pickle.loads(ours[at % len(ours)]) for at in range({PAPER_GAMES})], [])
folder = Folder(sys.argv[1], "initiative study", Writer())
run_study(corpus, folder, Workers(2), Effort.suited_to({PAPER_GAMES}, 150, 0))
"""


def measure() -> list[Row]:
    duels = DATA / "aoe2" / "duels"
    with TemporaryDirectory() as scratch:
        (files := Path(scratch, "files")).mkdir()
        count = write_copies(files, -(-FILES // len(list(duels.iterdir()))))
        cache = Path(scratch, "cache")
        watch(cache, "-c", _READ, duels)  # compiles the kernels
        (cache / "features").rename(cache / "spent")
        reading_s, reading_mb = watch(cache, "-c", _READ, files)
        command = ("-m", "initiative", "study", "initiative", files, "--out", f"{scratch}/small")
        small_s, small_mb = watch(cache, *command)
        large_s, large_mb = watch(cache, "-c", _STUDY, f"{scratch}/large", duels)
    scaled_s = reading_s * PAPER_GAMES / count
    return [
        {"work": f"Reading {count:,} files", "ours": f"{reading_s:.0f} s, {reading_mb:.0f} MB"},
        {"work": "The study on them, once read", "ours": f"{small_s:.0f} s, {small_mb:.0f} MB"},
        {"work": f"The study on {PAPER_GAMES:,} extracts", "ours": f"{large_s:.0f} s"},
        limit_row("The same with their reading", (large_s + scaled_s) / 60, TARGET_MINUTES, "min"),
        limit_row("Its peak memory", large_mb, TARGET_MB, "MB"),
    ]


def effort() -> list[Row]:
    """Made-up games, since copies would reward a forest for learning them by heart."""
    random, rows = np.random.default_rng(0), []
    for games in (5000, 15_000):
        shares = random.beta([[2.6], [2]], 3, (games, 2, 3))  # the winner is a little more forward
        both = np.concatenate([shares, shares[:, ::-1]], -1)
        experiment = Experiment.of("", 0, {str(at): both[..., at] for at in range(6)})
        right = []
        for each in (Effort.suited_to(games, 150, 0), Effort(150, 0, repeats=1, rows=2 * games)):
            folds = np.array([random.permutation(games) % each.folds])
            right.append(mean(run(experiment, folds, each).right))
        work = f"Accuracy on {games:,} games, and with 10 folds and all rows"
        rows.append({"work": work, "ours": f"{right[0]:.4f}", "peer": f"{right[1]:.4f}"})
    return rows


if __name__ == "__main__":
    print_rows(effort() if "--effort" in sys.argv else measure())
