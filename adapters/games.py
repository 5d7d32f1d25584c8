"""Tells the game from a recording's first bytes. To add a game, add a line here."""

from importlib import import_module

from .events import Decoder

SNIFF_BYTES = 4
SUFFIXES = (".aoe2record", ".mgz", ".mgx", ".sc2replay", ".jsonl")

# Age of Empires II files start with a length and no magic number, so they are the default. As
# lengths, these signatures are all far above any real header's.
_SIGNATURES = {b"MPQ\x1b": ".sc2.decoder", b'{"': ".jsonl", b"\xef\xbb\xbf{": ".jsonl"}
_DEFAULT = ".aoe2.decoder"


def decoder_for(start: bytes) -> Decoder:
    """A new decoder for the recording whose first ``SNIFF_BYTES`` or more are ``start``."""
    home = next((home for magic, home in _SIGNATURES.items() if start.startswith(magic)), _DEFAULT)
    return import_module(home, __package__).new_decoder()
