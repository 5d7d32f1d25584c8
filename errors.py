"""What can go wrong through no fault of the program. Each message is one line for the user."""

from typing import Self


class InitiativeError(Exception):
    """Root of every error that a user can cause or mend."""

    def detached(self) -> Self:
        """A copy to keep. A traceback would hold every frame's data, and its keeper in a cycle."""
        return type(self)(*self.args)


class RecordingError(InitiativeError):
    """The input is missing, empty, too large or not a recording."""


class DamagedRecording(RecordingError):
    """The bytes stop making sense. Everything before them was read."""


class UnreadableBuild(RecordingError):
    """The essentials of the header cannot be found, most likely after a game patch."""


class UnsupportedMatch(InitiativeError):
    """The recording is sound, but no win probability exists for it, as in a free-for-all."""


class Withheld(InitiativeError):
    """The match may be the user's own and is still being played."""


class ModelError(InitiativeError):
    """The model file is unreadable or does not fit this match or this release."""


class MissingExtra(InitiativeError):
    """An optional dependency is not installed."""

    def __init__(self, job: str, extra: str) -> None:
        super().__init__(job, extra)

    def __str__(self) -> str:
        job, extra = self.args
        return f'{job} needs an extra: run pip install ".[{extra}]" in the project\'s folder'
