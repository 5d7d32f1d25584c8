"""One player's finished games, each counted once and seen from their side."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import pairwise
from statistics import median
from typing import Literal, NamedTuple

import numpy as np
from msgspec.structs import replace

from ...adapters.events import MatchInfo
from ...adapters.sources import Recording
from ...errors import InitiativeError
from ...models.model import GROUPS, Floats, Model
from ...models.yardstick import Winners
from ..match.lessons import lessons_of, winners_among
from ..players.pregame import pregames
from ..players.ratings import Ratings
from ..recordings.cache import Cache
from ..recordings.views import most_complete
from ..text import clock
from . import digest as digests
from .digest import STEP_S, Digest, Play, Reading
from .game import Game
from .people import Cast, Person, labels
from .selection import Selection

PHASES = 4
ALL_GAMES = Selection()
_PHASE_MINUTES = (1, 2, 3, 4, 5, 8, 10, 15, 20)
_PERIODS = {"%Y-%m-%d": 10, "%Y-%m": 24}  # and how many of each a table may have


class LeftOut(NamedTuple):
    file: str
    kind: Literal["unread", "no result", "duplicate", "other players", "not chosen"]
    detail: str = ""


class Season:
    """Its arrays have a row for each game, oldest first, and NaN for what a game does not tell."""

    def __init__(
        self,
        people: Sequence[Person],
        games: list[Game],
        left_out: list[LeftOut],
        selection: Selection = ALL_GAMES,
        scouted: bool = False,
    ) -> None:
        """``games`` are all the player's. ``scouted`` says that the reader is an opponent."""
        self.people, self.all_games = people, games
        self.selection, self.scouted = selection, scouted
        games = self.games = selection.among(games)
        chosen = {game.info.id for game in games}
        others = (game.recording for game in self.all_games if game.info.id not in chosen)
        self.left_out = left_out + [LeftOut(str(recording), "not chosen") for recording in others]
        self.name, self.info = people[0].name, games[-1].info
        self.won = np.array([game.won for game in games], float)
        self.expected = np.array([game.expected for game in games])
        third = median(game.seconds for game in games) / 60 / (PHASES - 1)
        self.phase_s = 60 * min(_PHASE_MINUTES, key=lambda minutes: abs(minutes - third))

        names = dict.fromkeys(name for game in games for name in game.info.milestones)
        times = {name: self._against(lambda p, n=name: p.milestones.get(n)) for name in names}
        # By milestone, the player's time and the opponents'.
        self.milestones = {name: pair for name, pair in times.items() if np.isfinite(pair).any()}
        self.idle = self._against(lambda play: play.idle)

        steps = self.phase_s // STEP_S  # in a phase
        width = (PHASES + 1) * steps + 1
        self.chance = np.full((len(games), width), np.nan)  # at every step
        self.gains = np.full((len(games), PHASES, 1 + len(GROUPS)), np.nan)  # in all, by cause
        for at, game in enumerate(games):
            course = -game.digest.course if game.side else game.digest.course
            if not len(course):
                continue
            end = len(course) - 1
            playing = min(end, width)
            self.chance[at, :playing] = 0.5 + course[:playing, 0]
            self.chance[at, playing:] = game.won
            starts = range(0, min(end, PHASES * steps), steps)
            self.gains[at, : len(starts)] = np.diff(course[[*starts, end]], axis=0)

    def _against(self, figure: Callable[[Play], float | None]) -> Floats:
        return np.array([game.against(figure) for game in self.games])

    @property
    def phases(self) -> list[str]:
        starts = [clock(1000 * self.phase_s * at) for at in range(PHASES)]
        return [f"{start} to {end}" for start, end in pairwise([*starts, "the end"])]

    @property
    def periods(self) -> list[str | None]:
        """Each game's day, month or year: the finest that makes a short table."""
        for spelling, most in _PERIODS.items():
            periods = [game.day and f"{game.day:{spelling}}" for game in self.games]
            if len(set(periods) - {None}) <= most:
                return periods
        return [game.day and f"{game.day:%Y}" for game in self.games]


def read_season(
    recordings: Sequence[Recording],
    names: Sequence[str],
    cache: Cache,
    model: Model | None = None,
    spectating: bool = False,
    ratings: Ratings = "auto",
    selection: Selection = ALL_GAMES,
    scouted: bool | None = None,
) -> Season:
    """The games of the player with these ``names``, which may be several accounts, or none.

    By default, a player is ``scouted`` who was named and did not record most of the matches.
    """

    def lasts(reading: Reading) -> bool:
        """A match with no winner may go on, or may be shown only because of ``spectating``."""
        entry = reading.digest and reading.digest.entry
        return not entry or entry.winner is not None or (entry.finished and not spectating)

    task, calls = partial(digests.read, model, spectating), [(one,) for one in recordings]
    readings = cache.each(task, calls, Reading, lasts=lasts, label="Reading")
    read: list[tuple[Recording, Digest]] = []
    left_out: list[LeftOut] = []
    for recording, reading in zip(recordings, readings, strict=True):
        if isinstance(reading, Reading) and reading.digest:
            read.append((recording, reading.digest))
        else:
            problem = reading.problem if isinstance(reading, Reading) else str(reading)
            left_out.append(LeftOut(str(recording), "unread", problem))
    if not read:
        others = f" (and {len(left_out) - 1:,} more files)" if len(left_out) > 1 else ""
        raise InitiativeError(f"there is no game to review: {left_out[0].detail}{others}")
    found = pregames([digest.entry for _, digest in read], ratings)
    chances = {recording: chance for (recording, _), chance in zip(read, found, strict=True)}

    people = Cast(digest for _, digest in read)
    chosen = list(dict.fromkeys(map(people.named, names))) or [people.recorder()]
    if len({person.game for person in chosen}) > 1:
        raise InitiativeError("those players are from different games; review each on its own")
    games = _games_of(chosen, people, read, left_out)
    if not games:
        raise InitiativeError(f"none of the games of {chosen[0].name} has a winner")
    winners = _other_winners(chosen, people, [digest for _, digest in read], games[0].info)
    for game in games:
        game.pregame = chances[game.recording]
        game.lessons = lessons_of(game.digest.pupil(game.player.number), winners)
    if scouted is None:
        recorded = sum(len(person.recorded) for person in chosen)
        scouted = bool(names) and 2 * recorded <= len({digest.entry.info.id for _, digest in read})
    return Season(chosen, games, left_out, selection, scouted)


def _other_winners(
    chosen: Sequence[Person], people: Cast, read: Sequence[Digest], info: MatchInfo
) -> Winners:
    """Nobody is their own yardstick, and each match counts once."""
    kept = dict.fromkeys(most_complete([digest.view for digest in read]))
    pupils = {
        digest.entry.info.id: digest.pupil(player.number)
        for digest in (read[at] for at in kept)
        for player in digest.entry.players
        if digest.plays[player.number].exemplary
        and people.of(digest.entry.info, player) not in chosen
    }
    return winners_among(pupils.values(), info)


def _games_of(
    chosen: Sequence[Person],
    people: Cast,
    read: Sequence[tuple[Recording, Digest]],
    left_out: list[LeftOut],
) -> list[Game]:
    """Of several views of a match, the most complete counts.

    A player who resigns from a team game has lost it, unless a recording shows otherwise. Games
    with no day of play come first, since only old recordings lack one.
    """
    games: dict[str, Game] = {}
    best = most_complete([digest.view for _, digest in read])
    for at, (recording, digest) in enumerate(read):
        info, players = digest.entry.info, digest.entry.players
        own = next((player for player in players if people.of(info, player) in chosen), None)
        if not own:
            left_out.append(LeftOut(str(recording), "other players"))
        elif best[at] != at:
            better, _ = read[best[at]]
            left_out.append(LeftOut(str(recording), "duplicate", str(better)))
        elif digest.entry.winner is None and own.number not in digest.resigned:
            left_out.append(LeftOut(str(recording), "no result"))
        else:
            games[info.id] = Game(recording, digest, own)
    _name_maps_alike(games.values())
    rivals = {id_: [people.of(g.info, p) for p in g.opponents] for id_, g in games.items()}
    label = labels({person for team in rivals.values() for person in team})
    for id_, game in games.items():
        game.opponent_label = ", ".join(sorted(label[person] for person in rivals[id_]))
    return sorted(games.values(), key=lambda g: (bool(g.day), g.digest.date, g.info.id))


def _name_maps_alike(games: Collection[Game]) -> None:
    """A map whose title was translated in some recordings goes by its commonest title."""
    counts = Counter((game.info.map_id, game.info.map) for game in games if game.info.map_id)
    titles = dict(sorted(counts, key=lambda pair: (counts[pair], pair)))  # the last one stays
    for game in games:
        game.info = replace(game.info, map=titles.get(game.info.map_id, game.info.map))
