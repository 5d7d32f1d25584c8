"""Who appears in a set of matches, and which of them a name means."""

import difflib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from ...adapters.events import MatchInfo, Player
from ...errors import InitiativeError
from ..players.people import People, bare_name, folded
from .digest import Digest

_LISTED = 8


@dataclass(eq=False)
class Person:
    game: str
    profile: str = ""  # empty if no recording has one
    names: dict[str, None] = field(default_factory=dict)  # in the order of their last use
    matches: set[str] = field(default_factory=set)
    recorded: set[str] = field(default_factory=set)
    human: bool = True

    @property
    def name(self) -> str:
        return next(reversed(self.names))

    def __str__(self) -> str:
        count = len(self.matches)
        profile = f", id {self.profile}" if self.profile else ""
        return f"{self.name} ({count} game{'s' * (count != 1)}{profile})"


class Cast:
    """Everyone who appears in these matches."""

    def __init__(self, digests: Iterable[Digest]) -> None:
        # The date of a file may be only that of a download, and makes no name the latest.
        in_order = sorted(digests, key=lambda digest: (digest.dated_by != "file", digest.date))
        seats = [(digest, player) for digest in in_order for player in digest.entry.players]
        self._people = {
            game: People(player for digest, player in seats if digest.entry.info.game == game)
            for game in {digest.entry.info.game for digest in in_order}
        }
        self._all: dict[tuple[str, str], Person] = {}
        for digest, player in seats:
            info, person = digest.entry.info, self.of(digest.entry.info, player)
            person.names.pop(player.name, None)
            person.names[player.name] = None
            person.matches.add(info.id)
            if digest.recorder == player.number:
                person.recorded.add(info.id)

    def of(self, info: MatchInfo, player: Player) -> Person:
        who = self._people[info.game].identity(player) if player.human else f"ai:{player.name}"
        person = self._all.setdefault((info.game, who), Person(info.game, human=player.human))
        person.profile = person.profile or player.profile
        return person

    def recorder(self) -> Person:
        """Whoever recorded the most matches, or failing that played in the most."""

        def standing(person: Person) -> tuple[bool, int, int]:
            return person.human, len(person.recorded), len(person.matches)

        best = max(map(standing, self._all.values()))
        found = [person for person in self._all.values() if standing(person) == best]
        if len(found) > 1:
            raise InitiativeError(f"name the player with --player; it could be {_listing(found)}")
        return found[0]

    def named(self, wanted: str) -> Person:
        """The closest kind of likeness that anyone has decides."""
        wanted = wanted.strip()
        plain, bare = folded(wanted), _words(bare_name(wanted))
        likenesses: tuple[Callable[[str], bool], ...] = (
            lambda name: name == wanted,
            lambda name: folded(name) == plain,
            lambda name: bool(bare.strip()) and bare in _words(bare_name(name)),
        )
        everyone = list(self._all.values())
        found = [person for person in everyone if wanted and person.profile == wanted]
        for alike in likenesses:
            found = found or [person for person in everyone if any(map(alike, person.names))]
        if len(found) == 1:
            return found[0]
        if found:
            raise InitiativeError(
                f"{wanted!r} could be {_listing(found)}; give --player one id or several"
            )
        by_name = {folded(name): person for person in everyone for name in person.names}
        close = [by_name[name] for name in by_name if plain and plain in name]
        close += map(by_name.__getitem__, difflib.get_close_matches(plain, by_name, cutoff=0.7))
        if close:
            raise InitiativeError(f"nobody is called {wanted!r}; did you mean {_listing(close)}?")
        raise InitiativeError(f"nobody is called {wanted!r}; the players are {_listing(everyone)}")


def labels(people: set[Person]) -> dict[Person, str]:
    """Each person's latest name, with the id where two of them share it."""
    uses = Counter(person.name for person in people)
    return {
        one: f"{one.name} ({one.profile})" if uses[one.name] > 1 and one.profile else one.name
        for one in people
    }


def _words(name: str) -> str:
    """Clan tags are set off in every way (GL.Ada, DS_Ada, NOC | Ada), so names match by words."""
    words = re.findall(r"[^\W_]+", folded(name))
    return f" {' '.join(words)} "


def _listing(people: Sequence[Person]) -> str:
    ranked = sorted(dict.fromkeys(people), key=lambda person: -len(person.matches))
    more = f", and {len(ranked) - _LISTED:,} more" if len(ranked) > _LISTED else ""
    return ", ".join(map(str, ranked[:_LISTED])) + more
