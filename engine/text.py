"""Small spellings that the commands, feeds and reports share."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..adapters.events import Player

# What people read for each field of ``Why``. The word "initiative" is kept for the measure of that
# name, which says who is attacking and need not agree with the cause.
CAUSES = {
    "initiative": "Map control",
    "economy": "Economy",
    "army": "Army",
    "technology": "Technology",
    "fights": "Fights",
    "players": "Players",
}

_NAME = re.compile(r"\{([sp]\d)\}")


def clock(game_ms: int, scale: float = 1.0) -> str:
    """Game time as ``m:ss``, or ``h:mm:ss`` from one hour on.

    With a match's ``clock_scale``, it is the time that its players see.
    """
    minutes, seconds = divmod(round(game_ms * scale) // 1000, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def names_of(players: Sequence["Player"]) -> dict[str, str]:
    """The recording's names for ``fill``. A team is called after its first player."""
    names = {f"p{player.number}": player.name for player in players}
    for side in range(2):
        if team := [player.name for player in players if player.side == side]:
            names[f"s{side}"] = team[0] if len(team) == 1 else f"{team[0]}'s team"
    return names


def subjects_of(players: Sequence["Player"]) -> dict[int, str]:
    """What stands for each player in a template. One who is alone on a side stands for it."""
    sides = [player.side for player in players]
    return {
        p.number: f"{{s{p.side}}}"
        if p.side is not None and sides.count(p.side) == 1
        else f"{{p{p.number}}}"
        for p in players
    }


def fill(template: str, names: Mapping[str, str]) -> str:
    """A message's sentence, with ``names`` such as ``{"s0": "Ada", "p3": "Bo"}`` put in."""
    return _NAME.sub(lambda found: names.get(found[1], found[0]), template)


def percentages(win: float) -> tuple[int, int]:
    """Both sides' chances from side 0's. They add up to 100, and only a result reads as certain.

    A half is rounded up for the favourite, whichever side that is.
    """
    chance = max(win, 1 - win)
    favourite = 100 if chance == 1 else min(int(100 * chance + 0.5), 99)
    return (favourite, 100 - favourite) if win > 0.5 else (100 - favourite, favourite)


def counted(count: int, noun: str) -> str:
    """Such as "1 game" or "1,200 games"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(words: Sequence[str]) -> str:
    """Words as in a sentence: "Ada, Bo and Cy"."""
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def spreadsheet_text(text: str) -> str:
    """A CSV cell that a spreadsheet shows as text and never runs as a formula."""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text
