"""Turns the fold's log into moments, build orders and openings.

Nothing here runs until somebody asks. The story then reads the log from where it stopped, one entry
at a time and in order, so a moment depends on earlier bytes alone and never on how they were cut.
The adapter's ``Vocabulary`` says what is worth telling, and in which words.

Most games record orders and not outcomes. The sentences keep to that: a unit is "queued" and a
building "placed", since either may yet be cancelled.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable
from math import dist
from operator import itemgetter
from typing import Any, Literal, NamedTuple

from ...adapters.events import Capability, Category, Decoder, Kind, MatchInfo, Player, Step
from ..features.log import CLASH, ENTRIES, PLAIN, Log
from ..messages import MAJOR, Marker, Moment
from ..text import names_of, subjects_of
from .fights import Fights, LeadBefore
from .standing import Arrival, measures_of

_WEIGHTS = {
    "unit": 0.1, "upgrade": 0.15, "building": 0.2, "age_click": 0.25, "base": 0.25,
    "milestone": 0.25, "age": 0.3, "opening": 0.3, "forward": 0.3, "resignation": 1.0,
}  # fmt: skip
_OPENING_MS = 900_000  # an opening that is settled later is no longer announced
_USUAL_COST = 150  # of an upgrade, where the game does not tell it
_KEY_RANK = 300  # in resources: what being a key upgrade adds to its cost

# Looking up a member of an enum takes as long as the rest of reading an entry.
_MOMENT, _MILESTONE, _ENDINGS = Kind.MOMENT, Kind.MILESTONE, {Kind.RESIGN, Kind.END}
_AGE, SOLDIERS = Category.AGE, {Category.ARMY, Category.COMPLEX}
_CIVILIANS = {Category.WORKER, Category.ECONOMY}
UNITS, _BUILDINGS = {Kind.TRAIN, Kind.TRAINED}, {Kind.BUILD, Kind.PLACED}
_UPGRADES = {Kind.RESEARCH, Kind.RESEARCHED}
_STEPS: dict[int, Any] = {
    **dict.fromkeys(UNITS, "unit"),
    **dict.fromkeys(_BUILDINGS, "building"),
    **dict.fromkeys(_UPGRADES, "upgrade"),
}
_LONGEST_OPENING, _SPOTS_COMPARED = 150, 20  # these keep the cost of an entry flat
_FORWARD = 0.6  # the depth beyond which a building is clearly on the opponent's side
_SAME_SPOT = 2.5  # map units; a building placed so near an earlier one of its kind replaces it
_BURST_MS = 3000  # and one placed so soon after it is part of the same burst of clicks
_ORDINALS = (
    "a second", "a third", "a fourth", "a fifth", "a sixth", "a seventh", "an eighth", "a ninth",
    "a tenth",
)  # fmt: skip
_when = itemgetter(0)

DeedKind = Literal["base", "forward", "landmark", "building", "economy", "upgrade"]


class Deed(NamedTuple):
    """A building or an upgrade that may back a cause, whether or not it is a moment."""

    game_ms: int
    name: str
    rank: float = 0  # the highest is the best one to name


class Departure(NamedTuple):
    game_ms: int
    player: int
    verb: str


class _Player:
    """What has been told of one player."""

    def __init__(self, player: Player, subject: str, bases: Iterable[str]) -> None:
        self.number, self.side, self.name = player.number, player.side or 0, player.name
        self.subject = subject
        self.first_forms = player.upgraded
        self.upgraded = dict(player.upgraded)  # units' names, by those that orders use
        self.forward = Counter[str]()  # buildings
        self.bases = 1
        self.steps: list[Step] = []  # until they settle the opening
        self.opening: tuple[int, str] | None = None
        self._placed_ms: dict[str, int] = {}
        self._known: set[str] = set()
        self._spots = {name: [player.origin] for name in bases} if player.origin else {}

    def is_new(self, name: str) -> bool:
        new = name not in self._known
        self._known.add(name)
        return new

    def repeats(self, name: str, game_ms: int) -> bool:
        """Whether this building comes in a burst of clicks, which is told as one."""
        before_ms, self._placed_ms[name] = self._placed_ms.get(name), game_ms
        return before_ms is not None and game_ms - before_ms < _BURST_MS

    def count_new(self, name: str, spot: tuple[float, float]) -> int:
        """How many such buildings there are with this one, or 0 if it only replaces another."""
        spots = self._spots.setdefault(name, [])
        for other in spots[-_SPOTS_COMPARED:]:
            if dist(spot, other) < _SAME_SPOT:
                return 0
        spots.append(spot)
        return len(spots)


class Story:
    """Its lists hold what the log held at the last ``catch_up``, in order of game time."""

    def __init__(self, decoder: Decoder, info: MatchInfo, log: Log) -> None:
        self.moments: list[Moment] = []
        self.milestones: list[Marker] = []  # each side's first to reach one
        self.reached: list[Arrival] = []  # everyone's
        self.first_clicked: dict[tuple[int, str], int] = {}  # by side and milestone
        self.first_reached: dict[tuple[int, str], int] = {}
        self.names = names_of(info.players)
        self.info, self.log, self.words = info, log, decoder.vocabulary
        self.measures = measures_of(info.gauges, self.words)
        self._decoder, self.name_of = decoder, decoder.name_of
        self.whole = Capability.HISTORY in info.capabilities  # else nothing is known to be a first
        self.outcomes = Capability.OUTCOMES in info.capabilities
        # Older recordings often do not say who ordered a unit, so nothing can be said of armies.
        self.all_units = self.outcomes or Capability.PRODUCTION in info.capabilities
        self.placed, self.ordered = (
            ("started", "completed") if self.outcomes else ("placed", "ordered")
        )
        from_the_start = self.whole and self.all_units and info.start_age not in info.milestones
        self._name_opening = self.words.opening if from_the_start else None
        subjects = subjects_of(info.players)
        self._players = {
            p.number: _Player(p, subjects[p.number], self.words.bases) for p in info.players
        }
        self._teams = [[p.number for p in info.players if p.side == side] for side in range(2)]
        self.fights = Fights(info, log, self.measures)
        self._deeds: defaultdict[tuple[int, DeedKind], list[Deed]] = defaultdict(list)
        self._upgrades: set[str] = set()  # a key one is news only from the first to get it
        self._departures: dict[int, Departure] = {}  # by player
        self._captioned: set[tuple[int, str]] = set()
        self._closed = {PLAIN}  # the topics of which nothing more can be news
        self._read = self._news = 0

    def catch_up(self, lead_before: LeadBefore) -> None:
        if self._news == self.log.news[ENTRIES]:
            return
        log, closed, first = self.log, self._closed, self._read
        topics = log.topics_from(first)
        self._read, self._news = first + len(topics), log.news[ENTRIES]
        for at, topic in enumerate(topics, first):
            if topic in closed:
                continue
            _, game_ms, kind, category, number, item, amount, value, x, y, depth = log.entry(at)
            if kind == CLASH:
                self.moments += self.fights.of_span(category, item, amount, game_ms, lead_before)
            elif kind in _ENDINGS:
                self._end(game_ms, kind, number, amount == 1, lead_before)
            elif not self._read_entry(
                game_ms, kind, category, number, item, amount, value, x, y, depth
            ):
                closed.add(topic)
                log.close(topic)

    def _read_entry(
        self, game_ms: int, kind: int, category: int, number: int, item: int, amount: int,
        value: float, x: float, y: float, depth: float,
    ) -> bool:  # fmt: skip
        """Tell what there is to tell, and say whether more of its topic can still be news."""
        if kind == _MOMENT:
            note = self._decoder.notes[item]
            weight = MAJOR if note.major else _WEIGHTS["building"]
            self.moments.append(
                Moment(game_ms, number, note.kind, note.text, note.major, "", weight)
            )
            return True
        if not (own := self._players.get(number)):
            return False
        if kind in UNITS:  # one that is unknown may be a soldier
            self.fights.armed.add(own.side)
        if kind == _MILESTONE:
            self._milestone(game_ms, own, self.info.milestones[item])
        elif not (name := self.name_of(kind, item)):
            pass
        elif kind in UNITS:
            return self._unit(game_ms, own, name, amount)
        elif kind in _BUILDINGS:
            return self._building(game_ms, own, name, (x, y), depth > _FORWARD)
        elif amount:
            self._upgrade(game_ms, own, name, category, value)
        return False

    def opening(self, player: int, game_ms: int) -> str | None:
        settled = self._players[player].opening
        return settled[1] if settled and settled[0] <= game_ms else None

    def build_order(self, player: int, game_ms: int) -> list[Step]:
        """A unit goes by the name that its upgrades had given it at the time."""
        steps, upgraded = [], dict(self._players[player].first_forms)
        for time, kind, _, item, amount, depth in self._entries_of(player, game_ms):
            if kind == Kind.MILESTONE:
                steps.append(Step(time, "milestone", self.info.milestones[item]))
            elif amount and (what := _STEPS.get(kind)):
                name = self.name_of(kind, item) or f"Unknown {what}"
                if what == "upgrade" and name in self.words.lines:
                    upgraded.update([self.words.lines[name]])
                name = upgraded.get(name, name) if what == "unit" else name
                steps.append(
                    Step(time, what, name, amount, what == "building" and depth > _FORWARD)
                )
        return steps

    def unit_mix(self, player: int, game_ms: int) -> dict[str, int]:
        """A whole line of units goes by the name of its latest upgrade."""
        if not self.all_units:
            return {}
        mix, upgraded = Counter[str](), dict(self._players[player].first_forms)
        for _, kind, category, item, amount, _ in self._entries_of(player, game_ms):
            if kind in UNITS and category in SOLDIERS:
                mix[self.name_of(kind, item) or "Unknown unit"] += amount
            elif kind in _UPGRADES and (
                line := self.words.lines.get(self.name_of(kind, item) or "")
            ):
                upgraded.update([line])
        return {upgraded.get(name, name): count for name, count in mix.most_common() if count}

    def deeds(self, side: int, kind: DeedKind, since_ms: int, until_ms: int) -> list[Deed]:
        """From ``since_ms`` on, and before ``until_ms``."""
        if not (deeds := self._deeds.get((side, kind))):
            return []
        first = bisect_left(deeds, since_ms, key=_when)
        return deeds[first : bisect_left(deeds, until_ms, first, key=_when)]

    def departures(self, side: int, since_ms: int, until_ms: int) -> list[Departure]:
        gone = (self._departures.get(number) for number in self._teams[side])
        return [one for one in gone if one and since_ms <= one.game_ms < until_ms]

    def reaching(self, milestone: str) -> str:
        return self.words.milestone.format(milestone if self.words.ages else milestone.lower())

    def _entries_of(self, player: int, game_ms: int) -> list[tuple[Any, ...]]:
        entries = self.log.entries
        own = entries[(entries["player"] == player) & (entries["game_ms"] <= game_ms)]
        return own[["game_ms", "kind", "category", "item", "amount", "depth"]].tolist()

    def _tell(self, game_ms: int, own: _Player, kind: str, deed: str, weight: float = 0) -> None:
        """``deed`` is what the sentence says after the player's name."""
        if weight >= MAJOR and (own.side, deed) not in self._captioned:
            self._captioned.add((own.side, deed))
        else:  # it is routine, or a team-mate was first
            weight = _WEIGHTS[kind]
        text, template = f"{own.name} {deed}", f"{own.subject} {deed}"
        major = weight >= MAJOR
        self.moments.append(Moment(game_ms, own.number, kind, text, major, template, weight))

    def _milestone(self, game_ms: int, own: _Player, name: str) -> None:
        if (own.side, name) not in self.first_reached:
            self.first_reached[own.side, name] = game_ms
            self.milestones.append(Marker("milestone", game_ms, own.side, name))
        self.reached.append((game_ms, own.number, name))
        weight = 0.0
        if name in self.words.major and (1 - own.side, name) not in self.first_reached:
            weight = MAJOR + 0.1
        elif name in self.words.major and self.words.ages:
            weight = MAJOR
        kind = "age" if self.words.ages else "milestone"
        self._tell(game_ms, own, kind, self.reaching(name), weight)
        self._consider_opening(own, Step(game_ms, "milestone", name))

    def _unit(self, game_ms: int, own: _Player, name: str, amount: int) -> bool:
        first = own.is_new(name) and self.whole and self.all_units
        if first and name not in self.words.plain_units:
            deed = f"{'has' if self.outcomes else 'queued'} a first {own.upgraded.get(name, name)}"
            self._tell(game_ms, own, "unit", deed, MAJOR * (name in self.words.major))
        return self._consider_opening(own, Step(game_ms, "unit", name, amount))

    def _building(
        self, game_ms: int, own: _Player, name: str, spot: tuple[float, float], forward: bool
    ) -> bool:
        words = self.words
        each = name in words.bases or name in words.landmarks
        forward = forward and name in words.forward_buildings
        first = own.is_new(name) and self.whole and name in words.first_buildings
        repeated = own.repeats(name, game_ms) and name not in words.bases
        if (each or first or forward) and not repeated and (count := own.count_new(name, spot)):
            self._tell_building(game_ms, own, name, count, forward)
        self._consider_opening(own, Step(game_ms, "building", name, 1, forward))
        return each or name in words.forward_buildings

    def _tell_building(
        self, game_ms: int, own: _Player, name: str, count: int, forward: bool
    ) -> None:
        """``count`` includes this one. Forward buildings are counted apart from the others."""
        verb, major = self.placed, name in self.words.major
        if name in self.words.bases:
            if count > 1 or not self.whole:
                self._tell_base(game_ms, own, name, count)
        elif forward:
            own.forward[name] += 1
            self.fights.armed.add(own.side)
            self._deeds[own.side, "forward"].append(Deed(game_ms, name, major))
            first, landmark = own.forward[name] == 1, name in self.words.landmarks
            if first or landmark:
                deed = f"{verb} {nth(own.forward[name], 'forward')} forward {name}"
                bold = first and (landmark or game_ms <= _OPENING_MS)
                self._tell(game_ms, own, "forward", deed, MAJOR + 0.1 if major else MAJOR * bold)
        else:
            kind = "landmark" if name in self.words.landmarks else "building"
            self._deeds[own.side, kind].append(Deed(game_ms, name, major))
            which = nth(count, name) if self.whole or count == 1 else "another"
            self._tell(
                game_ms, own, "building", f"{verb} {which} {name}", MAJOR * (major and count == 1)
            )

    def _tell_base(self, game_ms: int, own: _Player, name: str, count: int) -> None:
        """A base is routine, unless it is the first to put a player two ahead of every opponent."""
        own.bases += 1
        self._deeds[own.side, "base"].append(Deed(game_ms, name))
        rivals = max(self._players[number].bases for number in self._teams[1 - own.side])
        deed, weight = f"{self.placed} {nth(count, name) if self.whole else 'another'} {name}", 0.0
        if self.whole and own.bases == rivals + 2 and own.is_new("lead in bases"):
            weight = MAJOR
        self._tell(game_ms, own, "base", deed, weight)

    def _upgrade(self, game_ms: int, own: _Player, name: str, category: int, cost: float) -> None:
        if not own.is_new(f"upgrade {name}"):
            return
        if name in self.words.lines:
            own.upgraded.update([self.words.lines[name]])
        if category == _AGE:
            self.first_clicked.setdefault((own.side, name), game_ms)
            self._tell(game_ms, own, "age_click", f"clicked up to {name}")
        else:
            what = f"the {name} upgrade" if name in self.words.lines else name
            key, major = name in self.words.upgrades, name in self.words.major
            kind = "economy" if category in _CIVILIANS else "upgrade"
            rank = (cost or _USUAL_COST) + _KEY_RANK * key
            self._deeds[own.side, kind].append(Deed(game_ms, what, rank))
            if major or (key and name not in self._upgrades):
                self._tell(game_ms, own, "upgrade", f"{self.ordered} {what}", MAJOR * major)
            self._upgrades.add(name)
        self._consider_opening(own, Step(game_ms, "upgrade", name))

    def _consider_opening(self, own: _Player, step: Step) -> bool:
        """Tell whether the opening is still to be settled."""
        if own.opening or len(own.steps) > _LONGEST_OPENING or not self._name_opening:
            return False
        own.steps.append(step)
        if opening := self._name_opening(own.steps):
            own.opening = step.game_ms, opening.name
            deed = " ".join(filter(None, ("opened with", opening.article, opening.name)))
            if step.game_ms <= _OPENING_MS:
                self._tell(step.game_ms, own, "opening", deed, MAJOR * (len(self._players) == 2))
        return not opening

    def _end(
        self, game_ms: int, kind: int, number: int, dropped: bool, lead_before: LeadBefore
    ) -> None:
        """A player resigns, or the game says that it is over."""
        own = self._players.get(number)
        if kind == Kind.END:
            self.moments += self.fights.at_the_end(
                game_ms, 1 - own.side if own else None, lead_before
            )
        elif own and number not in self._departures:
            verb = "dropped out" if dropped else "resigned"
            self._departures[number] = Departure(game_ms, number, verb)
            last = all(mate in self._departures for mate in self._teams[own.side])
            if last:
                self.moments += self.fights.at_the_end(game_ms, own.side, lead_before)
            self._tell(game_ms, own, "resignation", verb)
            self.moments[-1].major = not last  # the result tells of the last


def nth(count: int, noun: str) -> str:
    """The words before ``noun`` for the first, second and so on."""
    if count == 1:
        return "an" if noun[0] in "AEIOU" else "a"
    return _ORDINALS[count - 2] if count - 2 < len(_ORDINALS) else "another"
