"""The facts of each cause over a stretch of the match, from which a swing's sentence is built.

Each cause has a function that looks for what went the side's way, and rates it: a strength of 1 is
about as telling as winning a fair-sized fight. Figures run up to the time at which the sentence is
said, so they are those of the standing then. An unknown figure is NaN, and fails every comparison.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ...adapters.events import Records
from ..features.log import ARMY, IDLE_SECONDS, LOSSES, WORKERS
from ..text import clock, listed
from .facts import CLOSE_MS, RECENT_MS, Play, play_between, race
from .standing import Measure, Totals, totals_at
from .story import Deed, DeedKind, Story, nth

MOVED = 0.02  # the least gain that counts as a move of a cause
SLIGHT = 0.25  # a weaker fact is told only if there is no other
_CLEAR = 0.6  # and one as strong as this needs no stand-in
_LEAD_IN_MS = 30_000  # a building or an upgrade counts bit by bit, so it may come a little earlier
_EARLIER_MS = 180_000  # how far back a stretch is compared, and for how long a new age is news
# The gain, as a share of what both sides have, that has a strength of 1.
_WORKERS_SHARE, _ARMY_SHARE, _VALUE_SHARE = 0.07, 0.17, 0.24
_SURE_GATHERING = 0.45  # an estimated lead that is larger still is not given as a number
_IDLE_S = 25
_LONGEST_LIST = 36  # characters


class Fact(NamedTuple):
    strength: float
    subject: str
    deed: str  # what the sentence says after the subject
    figures: str = ""  # and then in brackets, if there is room
    aside: str = ""  # and after those, if there is more


class Stretch:
    """A part of the match, seen from the side that gained. In each pair, that side comes first."""

    def __init__(
        self, story: Story, records: Records, side: int, gains: dict[str, float],
        since_ms: int, peak_ms: int, now_ms: int,
    ) -> None:  # fmt: skip
        """``gains`` are the side's by cause, up to the peak."""
        self.story, self.records, self.side, self.gains = story, records, side, gains
        self.gainer, self.loser = f"{{s{side}}}", f"{{s{1 - side}}}"
        self.since_ms, self.peak_ms, self.now_ms = since_ms, peak_ms, now_ms
        self.before, self.now = self.totals(since_ms), self.totals(now_ms)
        if len(readings := story.log.readings) and since_ms < readings["game_ms"][0] <= now_ms:
            self.before = self.totals(int(readings["game_ms"][0]))

    def totals(self, game_ms: int) -> Totals:
        return totals_at(self.story.log, game_ms, self.side)

    def rise(self, measure: Measure) -> tuple[float, float]:
        return self.now.since(self.before, measure)

    def deeds(self, kind: DeedKind) -> tuple[list[Deed], list[Deed]]:
        span = self.since_ms - _LEAD_IN_MS, self.peak_ms
        return self.story.deeds(self.side, kind, *span), self.story.deeds(
            1 - self.side, kind, *span
        )

    def latest_play(self) -> tuple[Play, Play]:
        since_ms = max(self.since_ms, self.peak_ms - RECENT_MS)
        return play_between(self.records, since_ms, self.peak_ms, self.side)

    def clock(self, game_ms: int) -> str:
        return clock(game_ms, self.story.info.clock_scale)

    def figures(self, measure: Measure) -> str:
        """The standing's, unless they are too rough."""
        ours, theirs = self.now.of(measure)
        return "" if self.now.is_rough(measure) else f"{measure.number(ours)} to {theirs:,.0f}"


def _fights(stretch: Stretch) -> Iterator[Fact]:
    losses, workers = stretch.story.measures.losses, stretch.story.measures.workers_lost
    (paid, lost), (raided, killed) = stretch.rise(losses), stretch.rise(workers)
    heads = stretch.now.theirs[LOSSES] - stretch.before.theirs[LOSSES]
    raid, fair = _raid_strength(stretch), _fair_fight(stretch)
    decisive = stretch.gains["fights"] == max(stretch.gains.values())  # then little is enough
    won = lost - paid >= losses.floor * (0.5 if decisive else 1.5) and lost >= 1.1 * paid
    if raid and (2 * killed > heads or not won):
        yield Fact(raid, stretch.loser, _lost(stretch, workers, killed, raided))
    elif won:
        among = raid and killed >= 4 and not stretch.now.is_rough(workers)
        aside = f"including {killed:.0f} {workers.noun}" if among else ""
        deed = _lost(stretch, losses, lost, paid)
        strength = max((lost - paid) / fair + raid, SLIGHT * decisive)
        yield Fact(strength, stretch.loser, deed, aside=aside)
    elif stretch.gains["fights"] >= MOVED:  # which it does as earlier losses fade
        earlier = stretch.totals(stretch.since_ms - _EARLIER_MS)
        was_paid, was_lost = stretch.before.since(earlier, losses)
        if was_paid - was_lost >= max(fair / 2, was_lost / 2, 3 * (paid - lost)):
            deed = f"steadied after having {_lost(stretch, losses, was_paid, was_lost)}"
            yield Fact(0.3, stretch.gainer, deed)


def _raid_strength(stretch: Stretch) -> float:
    measure = stretch.story.measures.workers_lost
    raided, killed = stretch.rise(measure)
    fair = 2 + 0.04 * max(0, stretch.before.theirs[WORKERS])
    return (killed - raided) / fair if killed - raided >= measure.floor else 0


def _fair_fight(stretch: Stretch) -> float:
    """By how much a side must win a fight for it to count, in the measure of losses."""
    measures, theirs = stretch.story.measures, stretch.before.theirs
    if measures.losses.figure == LOSSES:
        return 3 + 0.05 * max(0, theirs[WORKERS] + theirs[ARMY])
    return 250 + 0.12 * max(0, theirs[measures.army_value.figure])


def _lost(stretch: Stretch, measure: Measure, lost: float, paid: float) -> str:
    if stretch.now.is_rough(measure):
        return f"lost more {measure.noun}"
    return f"lost {measure.amount(lost)} against " + (f"{paid:,.0f}" if paid else "none")


def _lead(stretch: Stretch, measure: Measure, share: float) -> list[Fact]:
    """A change in who has more."""
    verb, gain = _change_of_lead(stretch.before, stretch.now, measure)
    if not verb:
        return []
    (ours, theirs), (we_had, they_had) = stretch.now.of(measure), stretch.before.of(measure)
    figures, aside = stretch.figures(measure), ""
    if figures and theirs - ours >= measure.floor:
        aside = f"after {we_had:,.0f} to {they_had:,.0f}"
    elif figures and they_had - we_had >= measure.floor:
        aside = f"from {they_had - we_had:,.0f} behind"
    return [Fact(gain / share, stretch.gainer, f"{verb} in {measure.noun}", figures, aside)]


def _faded_lead(stretch: Stretch, measure: Measure, share: float) -> Iterator[Fact]:
    """For a figure that shows little change by now: what it showed at the peak, or a lead kept."""
    verb, gain = _change_of_lead(stretch.before, stretch.totals(stretch.peak_ms), measure)
    if verb:
        deed = f"{verb} in {measure.noun} by {stretch.clock(stretch.peak_ms)}"
        yield Fact(min(gain / share / 2, 0.4), stretch.gainer, deed)
    (ours, theirs), (we_had, they_had) = stretch.now.of(measure), stretch.before.of(measure)
    if min(ours - theirs, we_had - they_had) >= max(measure.floor, share * theirs):
        deed = f"stayed ahead in {measure.noun}"
        yield Fact(SLIGHT, stretch.gainer, deed, stretch.figures(measure))


def _change_of_lead(before: Totals, after: Totals, measure: Measure) -> tuple[str, float]:
    """The words for a side's gain, if it made one, and the gain as a share of what both have."""
    (ours, theirs), (we_had, they_had) = after.of(measure), before.of(measure)
    lead, was, floor = ours - theirs, we_had - they_had, measure.floor
    steady = 8 * floor  # so that 2 to 0 is not a rout
    gain = lead / (ours + theirs + steady) - was / (we_had + they_had + steady)
    rebuilt = lead < 0 and ours - we_had >= 2 * floor
    if not (gain > 0 and (lead - was >= floor or rebuilt)):
        return "", 0
    if lead <= -floor:
        return "narrowed the gap", gain
    if was <= -floor:
        return "took the lead" if lead >= floor else "drew level", gain
    if was >= floor:
        return "pulled further ahead", gain
    return "pulled ahead" if lead >= floor else "edged ahead", gain


def _best(facts: list[Fact]) -> list[Fact]:
    """At most one, of facts that would say the same thing."""
    return sorted(facts)[-1:]


def visible(stretch: Stretch, cause: str) -> list[Fact]:
    """What the standing shows of a cause that hardly moved, since viewers see it all the same."""
    measures = stretch.story.measures
    if cause == "fights":
        return list(_fights(stretch))
    if cause == "army" and stretch.gains[cause] > -MOVED:
        return _lead(stretch, measures.army, _ARMY_SHARE)
    if cause == "economy" and stretch.gains[cause] > -MOVED:
        return _lead(stretch, measures.workers, _WORKERS_SHARE)
    return []


def _economy(stretch: Stretch) -> Iterator[Fact]:
    measures = stretch.story.measures
    workers = _lead(stretch, measures.workers, _WORKERS_SHARE)
    if not (workers and workers[0].strength >= _CLEAR):
        workers += _faded_lead(stretch, measures.workers, _WORKERS_SHARE)
        yield from _raid(stretch)
    yield from _best(workers)
    yield from _best([*_bases(stretch), *(() if stretch.story.words.ages else _races(stretch))])
    yield from _gathering(stretch)
    yield from _upgrades(stretch, "economy", 0.45)
    yield from _waste(stretch)


def _raid(stretch: Stretch) -> Iterator[Fact]:
    """Lost workers back the economy too. If many fell among an army, the words are the fight's."""
    if strength := _raid_strength(stretch):
        measure = stretch.story.measures.workers_lost
        raided, killed = stretch.rise(measure)
        alone = Fact(strength, stretch.loser, _lost(stretch, measure, killed, raided))
        fight = next((fact for fact in _fights(stretch) if fact.aside), alone)
        yield Fact(0.8 * strength, fight.subject, fight.deed, figures=fight.aside)


def _bases(stretch: Stretch) -> Iterator[Fact]:
    story, (ours, theirs) = stretch.story, stretch.deeds("base")
    if len(ours) > len(theirs):
        built = len(story.deeds(stretch.side, "base", 0, stretch.peak_ms))
        name, alone = ours[-1].name, story.whole and len(story.info.players) == 2
        which = nth(built + 1, name) if alone else "another"
        what = f"{which} {name}" if len(ours) == 1 else f"{len(ours)} more {_plural(name)}"
        strength = 0.15 + 0.35 * (len(ours) - len(theirs))
        yield Fact(strength, stretch.gainer, f"{story.placed} {what}")


def _gathering(stretch: Stretch) -> Iterator[Fact]:
    gathered = stretch.story.measures.gathered
    ours, theirs = stretch.rise(gathered)
    if not theirs > 0:
        return
    if ours - theirs >= gathered.floor and ours >= 1.08 * theirs:
        more = ours / theirs - 1
        sure = more < _SURE_GATHERING or not gathered.hedge
        deed = f"gathered {f'about {5 * round(20 * more)}%' if sure else 'far'} more resources"
        yield Fact(min(2.5 * more, _CLEAR - 0.05), stretch.gainer, deed)
        return
    we_had, they_had = stretch.before.since(stretch.totals(stretch.since_ms - RECENT_MS), gathered)
    if 0 < we_had < they_had and ours / theirs >= we_had / they_had + 0.08:
        verb = "drew level" if ours >= 0.97 * theirs else "narrowed the gap"
        yield Fact(0.3, stretch.gainer, f"{verb} in income")


def _waste(stretch: Stretch) -> Iterator[Fact]:
    """An idle base, and unspent resources. Only the first base's idle time is known."""
    story, now, before = stretch.story, stretch.now, stretch.before
    idle = now.theirs[IDLE_SECONDS] - before.theirs[IDLE_SECONDS]
    idle -= now.ours[IDLE_SECONDS] - before.ours[IDLE_SECONDS]
    if idle >= _IDLE_S and not any(story.deeds(n, "base", 0, stretch.now_ms) for n in range(2)):
        longer = stretch.clock(10_000 * round(idle / 10))
        deed = f"went about {longer} longer without making {story.words.workers}"
        yield Fact(min(idle / 120, 0.5), stretch.loser, deed)
    bank = story.measures.bank
    (ours, theirs), (_, piled) = now.of(bank), stretch.rise(bank)
    if min(theirs - ours, piled) >= 2 * bank.floor and not story.measures.bank_is_good:
        deed = f"left {theirs:,.0f} resources unspent"
        yield Fact(min(0.2 + piled / 5000, _CLEAR), stretch.loser, deed)


def _army(stretch: Stretch) -> list[Fact]:
    """The size that viewers see comes first, if it tells enough."""
    story, size = stretch.story, stretch.story.measures.army
    facts = _lead(stretch, size, _ARMY_SHARE)
    if facts and facts[0].strength >= _CLEAR:
        return facts
    facts += _lead(stretch, story.measures.army_value, _VALUE_SHARE)
    facts += _faded_lead(stretch, size, _ARMY_SHARE)
    if size.figure == ARMY:
        ours, theirs = story.recruits(stretch.side, stretch.since_ms, stretch.peak_ms)
        if ours >= max(theirs + 3, 1.25 * theirs):
            verb = "made" if story.outcomes else "queued"
            deed = f"{verb} {ours} {size.noun} against {theirs or 'none'}"
            facts.append(Fact(min((ours - theirs) / (6 + ours / 2), _CLEAR), stretch.gainer, deed))
    return _best(facts)


def _technology(stretch: Stretch) -> Iterator[Fact]:
    """A game that has no ages unlocks its units with buildings."""
    yield from _races(stretch) if stretch.story.words.ages else _buildings(stretch, "building", 0.3)
    yield from _upgrades(stretch, "upgrade", 0.75)


def _races(stretch: Stretch) -> list[Fact]:
    """The side's gain, if any, in the race for the last milestone that it has gone for."""
    story, side, now_ms = stretch.story, stretch.side, stretch.now_ms
    for name in reversed(story.info.milestones):
        reached = race(story.first_reached, name, side, now_ms)
        clicked = race(story.first_clicked, name, side, now_ms)
        if reached[0] is not None:
            return _arrival(stretch, name, reached[0], reached[1], clicked[1])
        if clicked[0] is not None:
            return _click(stretch, name, clicked[0], clicked[1] or reached[1])
    return []


def _arrival(
    stretch: Stretch, name: str, ours: int, theirs: int | None, their_click: int | None
) -> list[Fact]:
    deed, since_ms = stretch.story.reaching(name), stretch.since_ms - _LEAD_IN_MS
    if theirs is None:
        strength = 1.2 if ours >= since_ms else 0.7 if ours >= since_ms - _EARLIER_MS else 0
        deed += " first"
    elif ours + CLOSE_MS <= theirs:
        strength = min((theirs - ours) / 60_000, 1.2) * (theirs >= since_ms)
        strength *= 1 if ours >= since_ms else 0.4
        deed += f" {stretch.clock(theirs - ours)} earlier"
    else:  # it is a gain only if the side was behind when the stretch began
        behind = min(their_click or theirs, theirs) < stretch.since_ms and theirs + CLOSE_MS <= ours
        strength = min((ours - theirs) / 100_000, 0.9) if behind and ours >= since_ms else 0
        deed += " to catch up"
    return [Fact(strength, stretch.gainer, deed)] if strength else []


def _click(stretch: Stretch, name: str, ours: int, theirs: int | None) -> list[Fact]:
    if theirs is None:
        return [Fact(1.1, stretch.gainer, f"clicked up to {name} first")]
    if ours + CLOSE_MS <= theirs:
        deed = f"clicked up to {name} {stretch.clock(theirs - ours)} earlier"
        return [Fact(min((theirs - ours) / 60_000, 1.1), stretch.gainer, deed)]
    if theirs + CLOSE_MS <= ours and theirs < stretch.since_ms + _LEAD_IN_MS:
        return [Fact(0.8, stretch.gainer, f"answered with the click to {name}")]
    return []


def _upgrades(stretch: Stretch, kind: DeedKind, strongest: float) -> Iterator[Fact]:
    ours, theirs = stretch.deeds(kind)
    shared = {deed.name for deed in theirs}
    ranked = sorted(ours, key=lambda deed: -deed.rank)
    own = list(dict.fromkeys(deed.name for deed in ranked if deed.name not in shared))
    if not own:
        return
    named = listed(own)
    if len(own) > 1 and len(named) > _LONGEST_LIST:
        named = f"{own[0].removeprefix('the ').removesuffix(' upgrade')} among {len(ours)} upgrades"
    edge = sum(60 + deed.rank for deed in ours) - sum(60 + deed.rank for deed in theirs)
    strength = min(max(0.17 + edge / 1500, 0.1), strongest)
    yield Fact(strength, stretch.gainer, f"{stretch.story.ordered} {named}")


def _buildings(stretch: Stretch, kind: DeedKind, strength: float) -> Iterator[Fact]:
    """The side's best building of a kind. One that is worth a caption counts double."""
    ours, theirs = stretch.deeds(kind)
    if len(ours) > len(theirs):
        best = max(ours, key=lambda deed: deed.rank)
        count = sum(deed.name == best.name for deed in ours)
        name = f"forward {best.name}" if kind == "forward" else best.name
        what = f"{nth(1, name)} {name}" if count == 1 else f"{count} {_plural(name)}"
        strength = strength * (1 + best.rank) + 0.1 * (len(ours) - 1)
        yield Fact(strength, stretch.gainer, f"{stretch.story.placed} {what}")


def _map_control(stretch: Stretch) -> Iterator[Fact]:
    yield from _buildings(stretch, "forward", 0.65)
    yield from _buildings(stretch, "landmark", 0.3)
    yield from _pressure(stretch)


def _pressure(stretch: Stretch) -> Iterator[Fact]:
    (ours, theirs), since_ms = stretch.latest_play(), stretch.since_ms
    we_had, they_had = play_between(stretch.records, since_ms - RECENT_MS, since_ms, stretch.side)
    forward, back = ours.forward - we_had.forward, they_had.forward - theirs.forward
    there = "{:.0%} of orders in the enemy's half".format
    if forward >= max(0.1, back) and ours.forward >= 0.25:
        verb = "went on the attack" if ours.attacks >= 8 else "moved out"
        yield Fact(min(2 * forward, 0.8), stretch.gainer, verb, there(ours.forward))
    elif back >= 0.13:
        figures = there(theirs.forward), f"from {they_had.forward:.0%}"
        yield Fact(min(1.5 * back, _CLEAR), stretch.loser, "pulled back", *figures)
    elif ours.forward - theirs.forward >= 0.15:
        yield Fact(0.35, stretch.gainer, "kept up the pressure", there(ours.forward))
    elif ours.attacks >= 1.5 * theirs.attacks + 5:
        deed = f"gave {ours.attacks} attack orders against {theirs.attacks or 'none'}"
        yield Fact(SLIGHT, stretch.gainer, deed)


def _players(stretch: Stretch) -> Iterator[Fact]:
    gone = stretch.story.departures(
        1 - stretch.side, stretch.since_ms - _LEAD_IN_MS, stretch.now_ms
    )
    for verb in dict.fromkeys(one.verb for one in gone):
        yield Fact(10, listed([f"{{p{one.player}}}" for one in gone if one.verb == verb]), verb)


def _plural(name: str) -> str:
    if name.endswith("ry"):
        return f"{name[:-1]}ies"
    if name.endswith(("cks", "ves")):  # Barracks, Archives
        return name
    return f"{name}es" if name.endswith("s") else f"{name}s"


FINDERS: dict[str, Callable[[Stretch], Iterable[Fact]]] = {
    "initiative": _map_control,
    "economy": _economy,
    "army": _army,
    "technology": _technology,
    "fights": _fights,
    "players": _players,
}
