"""What the commands that read many recordings share."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .terminal import printable, progress

if TYPE_CHECKING:
    from ..recordings.pool import Workers
    from ..training.corpus import Skip


class Variant(StrEnum):
    FULL = "full"
    COMMANDS = "commands"
    CLASSIC = "classic"
    RESTORED = "restored"
    GENERIC = "generic"


Paths = Annotated[
    list[Path], typer.Argument(metavar="PATH...", help="Recordings, or folders and zips of them.")
]
VariantName = Annotated[
    Variant | None,
    typer.Option(help="What the model reads. Default: the best that most recordings can feed."),
]
Seed = Annotated[int, typer.Option(min=0, max=2**31, help="The same seed gives the same result.")]
Jobs = Annotated[
    int | None, typer.Option(min=1, max=1024, help="Processes to work in. Default: one per core.")
]
Scheduler = Annotated[
    str | None, typer.Option("--dask", metavar="ADDRESS", help="Work on this Dask cluster.")
]


@contextmanager
def working(jobs: int | None, scheduler: str | None = None) -> Iterator["Workers"]:
    from ..recordings.pool import Workers, every_core, on_cluster

    if scheduler is None:
        yield Workers(jobs or every_core(), progress)
    else:
        with on_cluster(scheduler, progress) as workers:
            yield workers


def list_skipped(skipped: "list[Skip]") -> None:
    """Name each recording that was left out, then count them by reason."""
    lines = [f"Skipped {skip}" for skip in sorted(skipped, key=lambda skip: skip.reason)]
    if len(skipped) > 1:
        counts = Counter(skip.reason for skip in skipped).most_common()
        reasons = ", ".join(f"{reason}: {count}" for reason, count in counts)
        lines.append(f"{len(skipped)} recordings skipped ({reasons}).")
    for line in lines:
        print(printable(line), file=sys.stderr)
