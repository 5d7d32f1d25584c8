"""Tells the game from a recording's first bytes. To add a game, add a line here."""

import re
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import MissingExtra, RecordingError
from .events import Batch, Decoder, MatchInfo

SNIFF_BYTES = 8
SUFFIXES = (".aoe2record", ".mgz", ".mgx", ".mgl", ".sc2replay", ".jsonl")
READERS = ("mgz", "aocref", "sc2reader")  # distributions whose version can change what is decoded
UNPACK = "a {} archive cannot be read; unpack it, or pack it as a zip"
SIMULATED = Path(__file__).parent / "aoe2" / "assets" / "simulated.aoe2record"


class _Format(NamedTuple):
    signature: bytes  # a pattern for the first SNIFF_BYTES
    module: str = ""
    grows: bool = False
    refusal: str = ""  # for what users bring in place of a recording


# Age of Empires II files start with a little-endian header length and no magic number, so they are
# the default. Read as a length, four bytes of text are at least 150 MB, far above any real header.
_FORMATS = (
    _Format(rb"MPQ\x1b", ".sc2.decoder", grows=False),
    _Format(rb"7z\xbc\xaf", refusal=UNPACK.format("7z")),
    _Format(rb"Rar!", refusal=UNPACK.format("rar")),
    _Format(
        rb"(\xff\xfe|[\s{]\0)([\s -~]\0){3}|(\xfe\xff|\0[\s{])(\0[\s -~]){3}",
        refusal="the text is in UTF-16, and JSON Lines must be saved as UTF-8",
    ),
    _Format(rb"(\xef\xbb\xbf|(?=\s*(\{|\Z))[\s -~]{3})[\s -~]", ".jsonl", grows=True),
    _Format(rb"", ".aoe2.decoder", grows=True),
)


def decoder_for(start: bytes, *, cameras: bool = False) -> Decoder:
    """A new decoder for the recording whose first ``SNIFF_BYTES`` or more are ``start``.

    ``cameras`` asks for CAMERA events, which only the perception-action cycles need.
    """
    _, module, _, refusal = _format_of(start)
    if refusal:
        raise RecordingError(refusal)
    if module.startswith(".sc2") and not find_spec("sc2reader"):
        raise MissingExtra("Reading a StarCraft II replay", "sc2")
    return import_module(module, __package__).new_decoder(cameras=cameras)


def decode_whole(content: bytes, *, cameras: bool = False) -> tuple[Decoder, Batch]:
    """All events of a recording. Raises if it has no header; later damage is left in ``error``."""
    decoder = decoder_for(content, cameras=cameras)
    batch = decoder.feed(content)
    events, subjects = batch.events[: batch.size].copy(), batch.subjects.copy()
    batch = decoder.finish()
    if decoder.error and not decoder.info:
        raise decoder.error.detached()
    rest = batch.events[: batch.size].copy()
    if len(rest):
        rest["first"] += len(subjects)
        events = np.concatenate([events, rest])
        subjects = np.concatenate([subjects, batch.subjects])
    return decoder, Batch(events, subjects, len(events))


def grows(start: bytes) -> bool:
    """Whether the game writes this kind of recording during play, and not only at the end."""
    return _format_of(start).grows


def game_folders() -> list[Path]:
    """Where the games that are installed write their growing recordings."""
    return import_module(".aoe2.folders", __package__).game_folders()


def ladder_of(game: str) -> Callable[[MatchInfo], dict[int, int]] | None:
    """The look-up of a match's current ratings by player number, if the game has one."""
    return import_module(".aoe2.ladder", __package__).look_up if game == "aoe2" else None


def _format_of(start: bytes) -> _Format:
    return next(known for known in _FORMATS if re.match(known.signature, start[:SNIFF_BYTES]))
