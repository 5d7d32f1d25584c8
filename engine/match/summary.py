"""A scored match in brief, as plain values."""

import msgspec

from ..messages import Marker, Moment, Pregame, Standing
from ..text import CAUSES, names_of
from .lessons import Lesson
from .match import Match


class PlayerSummary(msgspec.Struct, kw_only=True):
    number: int
    side: int | None
    name: str
    faction: str
    colour: str
    profile: str
    rating: int | None  # as the recording has it
    opening: str | None
    milestones: dict[str, int]  # when each was reached
    unit_mix: dict[str, int]
    lessons: list[Lesson]


class Cause(msgspec.Struct):
    """One part of a lead."""

    name: str  # a field of ``Why``
    side: int  # whom it favours
    size: float  # the win probability that it gives them
    fact: str  # the main one in their favour; it may be empty


class Summary(msgspec.Struct, kw_only=True):
    """A scored match in brief. Lists of two are by side."""

    id: str
    game: str
    map: str
    played_at: int | None  # Unix time
    game_ms: int  # where the match, or the recording, ends
    clock_scale: float
    sides: list[str]  # their names
    players: list[PlayerSummary]
    finished: bool  # False while the game may still be writing the file
    winner: int | None
    resigned: list[int]
    ending: str
    pregame: Pregame | None
    win: tuple[float, float] | None  # in the last prediction
    position: tuple[float, float] | None
    causes: list[Cause]  # of ``win``
    lowest: tuple[float, float] | None  # each side's lowest chance
    swings: list[Marker]
    moments: list[Moment]  # the major ones
    standing: Standing | None
    model: str
    caveats: list[str]


def summarise(match: Match) -> Summary:
    info, card, timeline, result = match.info, match.card(), match.timeline, match.result
    assert info and card
    names, ratings, win = names_of(info.players), match.ratings, timeline.win
    last = timeline[-1] if timeline else None
    players = [
        PlayerSummary(
            number=p.number,
            side=p.side,
            name=p.name,
            faction=p.faction,
            colour=p.colour,
            profile=p.profile,
            rating=ratings.get(p.number),
            opening=timeline.opening(p.number),
            milestones=timeline.milestones(p.number),
            unit_mix=timeline.unit_mix(p.number),
            lessons=match.lessons(p.number),
        )
        for p in info.players
    ]
    return Summary(
        id=info.id,
        game=info.game,
        map=info.map,
        played_at=info.played_at,
        game_ms=match.clock_ms,
        clock_scale=info.clock_scale,
        sides=[names["s0"], names["s1"]],
        players=players,
        finished=result is not None,
        winner=result.winner if result else None,
        resigned=match.referee.resigned.copy() if match.referee else [],
        ending=ending(match),
        pregame=card.pregame,
        win=last.win if last else None,
        position=last.position if last else None,
        causes=last_causes(match),
        lowest=(float(win.min()), 1 - float(win.max())) if last else None,
        swings=[marker for marker in timeline.markers() if marker.kind == "swing"],
        moments=[moment for moment in timeline.moments() if moment.major],
        standing=timeline.standing(),
        model=card.model,
        caveats=card.caveats,
    )


def last_causes(match: Match) -> list[Cause]:
    """Those of the last prediction that come to a point or more, the largest first."""
    if not (timeline := match.timeline):
        return []
    why, facts = timeline[-1].why, timeline.facts()
    causes = []
    for name in CAUSES:
        if round(100 * (part := getattr(why, name))):
            side, both = int(part < 0), facts and facts.causes.get(name)
            causes.append(Cause(name, side, abs(part), both[side] if both else ""))
    return sorted(causes, key=lambda cause: -cause.size)


def ending(match: Match) -> str:
    """A sentence on how the match ends, or on why it has no end yet."""
    if match.result:
        return match.result.text
    return "The recording stops here; the match may still be running"
