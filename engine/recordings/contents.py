"""What a recording holds, as plain values."""

from typing import Any

import msgspec

from ...adapters.events import Batch, Kind, MatchInfo
from ...adapters.sources import Recording
from .one import decode, naming

_SHOWN = ("game", "id", "version", "map", "map_size", "clock_rate", "clock_scale", "start_ms")


def describe(recording: Recording, spectating: bool = False) -> dict[str, Any]:
    """What is in any recording, even one that cannot be scored.

    ``clock_ms`` counts from ``start_ms``.
    """
    noted: list[int] = []

    def note_caveats(_: MatchInfo, batch: Batch) -> None:
        events = batch.events[: batch.size]
        noted.extend(events["item"][events["kind"] == Kind.CAVEAT].tolist())

    transcript = decode(recording, spectating, listener=note_caveats)
    decoder, info, referee = transcript.decoder, transcript.info, transcript.referee
    assert decoder and info and referee
    if decoder.error:
        with naming(recording):
            raise decoder.error.detached()
    known, names = msgspec.to_builtins(info), {p.number: p.name for p in info.players}
    result = transcript.result
    winner = result.winner if result else None
    return {
        "file": str(recording),
        **{name: known[name] for name in (*_SHOWN, "played_at", "players")},
        "clock_ms": decoder.clock_ms - info.start_ms,
        "winner": winner,
        "winner_names": [p.name for p in info.players if winner is not None and p.side == winner],
        "resigned_names": [names[number] for number in referee.resigned],
        "ending": result.text if result else None,
        **decoder.facts(),
        "ratings": transcript.ratings,
        "first_person": decoder.first_person,
        "capabilities": sorted(known["capabilities"]),
        "caveats": list(dict.fromkeys([*info.caveats, *(decoder.notes[at].text for at in noted)])),
        "irregular": known["irregular"],
        "unsupported": info.unsupported,
    }
