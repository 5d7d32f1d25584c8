"""What ends a recording: a block in the Definitive Edition, and an action in UserPatch."""

import struct

END_MARKER = bytes.fromhex("cea459b105db7b43")

_ACHIEVEMENTS_BYTES, _PLAYER_BYTES = 2096, 252
_PLAYER_COUNT, _COMPLETE, _FIRST_VICTORY_FLAG = 36, 45, 110

_LEADERBOARDS = 2
_LADDER = struct.Struct("<IHI")  # its id, and last the number of players


def read_victors(action: bytes) -> list[int]:
    """The lobby slots, from 0, that UserPatch's achievements mark as winners of a complete game."""
    if len(action) != _ACHIEVEMENTS_BYTES or not action[_COMPLETE]:
        return []
    flags = action[_FIRST_VICTORY_FLAG::_PLAYER_BYTES][: action[_PLAYER_COUNT]]
    return [slot for slot, won in enumerate(flags) if won]


def read_ratings(block: bytes, ladder: int) -> dict[int, int]:
    """Ratings on one ladder by lobby slot, from 1. They are from before the match.

    ``block`` stops before the marker. Its sections are followed by their length and type, so it
    is read from the back.
    """
    try:
        end = len(block) - 8
        for _ in range(struct.unpack_from("<I", block, end)[0]):
            length, section = struct.unpack_from("<II", block, end - 8)
            end -= 8 + length
            if end < 0:
                break
            if section == _LEADERBOARDS:
                return _ladders(block[end : end + length]).get(ladder, {})
    except struct.error:
        pass  # nothing depends on ratings
    return {}


def _ladders(section: bytes) -> dict[int, dict[int, int]]:
    ladders, at = {}, 4
    for _ in range(struct.unpack_from("<I", section)[0]):
        ladder, _, players = _LADDER.unpack_from(section, at)
        at += _LADDER.size + 12 * players
        rows = struct.iter_unpack("<iii", section[at - 12 * players : at])
        ladders[ladder] = {slot + 1: rating for slot, _, rating in rows if rating > 0}
    return ladders
