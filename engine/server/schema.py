"""The JSON Schema of the messages and commands, which ``docs/schema.json`` is a copy of."""

import msgspec

from ..broadcast.scene import AiredGames, Caption, Clock, Scene, Spotlight
from ..messages import (
    Activity,
    Facts,
    History,
    Marker,
    MatchCard,
    Moment,
    Prediction,
    Result,
    Standing,
    Status,
)
from ..picture.protocol import PictureState
from .protocol import AnyCommand, Desk, Reply

_MATCH_MESSAGES = Status | MatchCard | History | Prediction | Result | Marker | Activity
_STORY_MESSAGES = Moment | Standing | Facts | Caption | Spotlight | AiredGames
_DESK_MESSAGES = Desk | Reply | PictureState


def schema() -> bytes:
    """A JSON Schema that any message from the server fits, with ``$defs/Command`` for commands."""
    from ..players.preview import Preview

    told = _MATCH_MESSAGES | _STORY_MESSAGES | Preview | Clock | Scene | _DESK_MESSAGES
    kinds = (told, AnyCommand)
    (messages, commands), parts = msgspec.json.schema_components(kinds)
    whole = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Initiative messages",
        **messages,
        "$defs": parts | {"Command": commands},
    }
    return msgspec.json.format(msgspec.json.encode(whole))
