"""Live win probability for real-time strategy games.

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .engine.match.match import Match
    from .engine.recordings.many import read_match
    from .engine.reports.export import export_table
    from .engine.training.api import evaluate, train
    from .errors import InitiativeError
    from .models.file import load_model, save_model

__version__ = "0.3.0"
__all__ = [
    "InitiativeError",
    "Match",
    "evaluate",
    "export_table",
    "load_model",
    "read_match",
    "save_model",
    "train",
]

_HOMES = {
    "InitiativeError": ".errors",
    "Match": ".engine.match.match",
    "evaluate": ".engine.training.api",
    "export_table": ".engine.reports.export",
    "load_model": ".models.file",
    "read_match": ".engine.recordings.many",
    "save_model": ".models.file",
    "train": ".engine.training.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
