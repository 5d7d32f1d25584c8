"""The facts of each cause over a stretch of the match, from which a swing's sentence is built.

Each cause has a function that looks for what went the side's way, and rates it: a strength of 1 is
about as telling as winning a fair-sized fight. Figures run up to the time at which the sentence is
said, so they are those of the standing then. An unknown figure is NaN, and fails every comparison.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from ...adapters.events import Records
from ..features.log import ARMY, IDLE_SECONDS, LOSSES, WORKERS
from ..text import clock, listed
from .facts import CLOSE_MS, RECENT_MS, Play, play_between, race
from .recruits import bare, count_recruits, new_units, plural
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
_SLIGHT_COST = 100  # a cheaper upgrade is routine
_RUSH_MS = 900_000  # a later forward building is no rush
_FEWEST_ATTACKERS = 3  # fewer are scouts or raiders
_FEWEST_ATTACKS = 8  # orders, from which a side is really fighting
_HEAVY_RAID = 2  # the strength from which lost workers are the news of a fight


class Fact(NamedTuple):
    strength: float
    subject: str
    deed: str  # what the sentence says after the subject
    figures: str = ""  # and then in brackets, if there is room
    aside: str = ""  # and after those, if there is more
    armed: bool = False  # whether it may go on "with Knights"
    units: str = ""  # those words, once they are chosen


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
        if not story.log.readings_until(since_ms) and story.log.readings_until(now_ms):
            self.before = self.totals(story.log.totals(0)[0])  # the first reading stands in

    def totals(self, game_ms: int) -> Totals:
        return totals_at(self.story.log, game_ms, self.side)

    def rise(self, measure: Measure) -> tuple[float, float]:
        return self.now.since(self.before, measure)

    def deeds(self, kind: DeedKind) -> tuple[list[Deed], list[Deed]]:
        span = self.since_ms - _LEAD_IN_MS, self.peak_ms
        return self.story.deeds(self.side, kind, *span), self.story.deeds(
            1 - self.side, kind, *span
        )

    @cached_property
    def latest_play(self) -> tuple[Play, Play]:
        since_ms = max(self.since_ms, self.peak_ms - RECENT_MS)
        return play_between(self.records, since_ms, self.peak_ms, self.side)

    @cached_property
    def new_units(self) -> list[str]:
        """A unit that is recorded when it appears was ordered a while before."""
        until_ms = self.now_ms if self.story.outcomes else self.peak_ms
        return new_units(self.story, self.side, self.since_ms - _LEAD_IN_MS, until_ms)

    def clock(self, game_ms: int) -> str:
        return clock(game_ms, self.story.info.clock_scale)

    def figures(self, measure: Measure) -> str:
        """The standing's, unless they are too rough."""
        ours, theirs = self.now.of(measure)
        return "" if self.now.is_rough(measure) else f"{measure.number(ours)} to {theirs:,.0f}"


def _fights(stretch: Stretch) -> Iterator[Fact]:
    yield from _losses(stretch)
    yield from _failed_rush(stretch)


def _losses(stretch: Stretch) -> Iterator[Fact]:
    losses, workers = stretch.story.measures.losses, stretch.story.measures.workers_lost
    (paid, lost), (raided, killed) = stretch.rise(losses), stretch.rise(workers)
    heads = stretch.now.theirs[LOSSES] - stretch.before.theirs[LOSSES]
    raid, fair = _raid_strength(stretch), _fair_fight(stretch)
    decisive = stretch.gains["fights"] == max(stretch.gains.values())  # then little is enough
    won = lost - paid >= losses.floor * (0.5 if decisive else 1.5) and lost >= 1.1 * paid
    heavy = raid >= _HEAVY_RAID and 3 * killed >= heads
    if raid and (2 * killed > heads or heavy or not won):
        yield Fact(raid, stretch.loser, _lost(stretch, workers, killed, raided))
    elif won:
        among = raid and killed >= 4 and not stretch.now.is_rough(workers)
        aside = f"including {killed:.0f} {workers.noun}" if among else ""
        deed = _lost(stretch, losses, lost, paid)
        clear = min(3 * (lost - paid) / lost, 1)  # a near-even trade says little
        strength = max(clear * (lost - paid) / fair + raid, SLIGHT * decisive)
        yield Fact(strength, stretch.loser, deed, aside=aside)
    elif stretch.gains["fights"] >= MOVED:  # which it does as earlier losses fade
        earlier = stretch.totals(stretch.since_ms - _EARLIER_MS)
        was_paid, was_lost = stretch.before.since(earlier, losses)
        if was_paid - was_lost >= max(fair / 2, was_lost / 2, 3 * (paid - lost)):
            army = stretch.story.measures.army
            rebuilt = stretch.rise(army)[0] >= 2 * army.floor
            deed = "rebuilt a beaten army" if rebuilt else "steadied after a lost fight"
            yield Fact(0.3, stretch.gainer, deed, armed=rebuilt)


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
        return f"lost {'far more' if lost >= 3 * paid else 'more'} {measure.noun}"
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
        strength = min(max((ours - theirs) / (ours + theirs) / share / 2, SLIGHT), 0.7)
        yield Fact(strength, stretch.gainer, deed, stretch.figures(measure))


def _change_of_lead(before: Totals, after: Totals, measure: Measure) -> tuple[str, float]:
    """The words for a side's gain, if it made one, and the gain as a share of what both have."""
    (ours, theirs), (we_had, they_had) = after.of(measure), before.of(measure)
    lead, was, floor = ours - theirs, we_had - they_had, measure.floor
    steady = 8 * floor  # so that 2 to 0 is not a rout
    gain = lead / (ours + theirs + steady) - was / (we_had + they_had + steady)
    if was > 0:  # a lead that grows is a gain, even if both sides grow as fast
        gain = max(gain, 0.7 * (lead - was) / (ours + theirs + steady))
    rebuilt = lead < 0 and ours - we_had >= 2 * floor
    if not (gain > 0 and (lead - was >= floor or rebuilt)):
        return "", 0
    if lead <= -floor:
        return "narrowed the gap", 0.8 * gain
    if was <= -floor:
        return "took the lead" if lead >= floor else "drew level", gain
    if was >= floor:
        return "pulled further ahead", gain
    return "pulled ahead" if lead >= floor else "edged ahead", gain


def _best(facts: list[Fact]) -> list[Fact]:
    """At most one, of facts that would say the same thing."""
    return sorted(facts)[-1:]


def visible(stretch: Stretch, cause: str) -> Iterable[Fact]:
    """What the standing shows of a cause that hardly moved, since viewers see it all the same."""
    measures = stretch.story.measures
    if cause == "fights":
        return _fights(stretch)
    if cause == "army" and stretch.gains[cause] > -MOVED:
        return _armed(_lead(stretch, measures.army, _ARMY_SHARE))
    if cause == "economy" and stretch.gains[cause] > -MOVED:
        workers = _lead(stretch, measures.workers, _WORKERS_SHARE)
        return [*workers, *_gathering(stretch), *_earlier_base(stretch)]
    if cause == "economy":
        return _earlier_base(stretch)
    if cause == "technology" and stretch.story.words.ages and stretch.gains[cause] > -MOVED:
        return _races(stretch)
    if cause == "initiative":
        return _siege(stretch)
    return []


def _economy(stretch: Stretch) -> Iterator[Fact]:
    measures = stretch.story.measures
    if start := _unequal_start(stretch):
        yield start
        return
    workers = _lead(stretch, measures.workers, _WORKERS_SHARE)
    if not (workers and workers[0].strength >= _CLEAR):
        workers += _faded_lead(stretch, measures.workers, _WORKERS_SHARE)
        workers += _growth(stretch)
        yield from _raid(stretch)
    yield from _best(workers)
    finished = [] if stretch.story.words.ages else _races(stretch)
    yield from _best([*_bases(stretch), *_earlier_base(stretch), *finished])
    yield from _openings(stretch)
    yield from _gathering(stretch)
    yield from _upgrades(stretch, "economy", 0.45)
    yield from _idleness(stretch)
    yield from _bank(stretch)


def _unequal_start(stretch: Stretch) -> Fact | None:
    """The first standing may show a lead that no play can have made."""
    workers, readings = stretch.story.measures.workers, stretch.story.log.readings
    ours, theirs = stretch.before.of(workers)
    if ours >= 1.5 * theirs + 5 and stretch.since_ms <= readings["game_ms"][0] <= RECENT_MS:
        deed = f"began an unequal game with more {workers.noun}"
        return Fact(10, stretch.gainer, deed, stretch.figures(workers))
    return None


def _growth(stretch: Stretch) -> Iterator[Fact]:
    """Many new workers, and no fewer than the opponent's."""
    workers = stretch.story.measures.workers
    (ours, _), (grown, their_growth) = stretch.now.of(workers), stretch.rise(workers)
    if grown >= max(15, ours / 3, their_growth) and not stretch.now.is_rough(workers):
        deed = f"grew from {workers.number(ours - grown)} to {ours:.0f} {workers.noun}"
        yield Fact(0.45, stretch.gainer, deed)


def _raid(stretch: Stretch) -> Iterator[Fact]:
    """Lost workers back the economy too. If many fell among an army, the words are the fight's."""
    if strength := _raid_strength(stretch):
        measure = stretch.story.measures.workers_lost
        raided, killed = stretch.rise(measure)
        alone = Fact(strength, stretch.loser, _lost(stretch, measure, killed, raided))
        fight = next((fact for fact in _losses(stretch) if fact.aside), alone)
        yield Fact(0.8 * strength, fight.subject, fight.deed, figures=fight.aside)


def _bases(stretch: Stretch) -> Iterator[Fact]:
    story, (ours, theirs) = stretch.story, stretch.deeds("base")
    if len(ours) > len(theirs):
        built = len(story.deeds(stretch.side, "base", 0, stretch.peak_ms))
        name, alone = ours[-1].name, story.whole and len(story.info.players) == 2
        which = nth(built + 1, name) if alone else "another"
        what = (
            f"{which} {name}" if len(ours) == 1 else f"{len(ours)} more {plural(name, story.words)}"
        )
        strength = 0.15 + 0.35 * (len(ours) - len(theirs))
        yield Fact(strength, stretch.gainer, f"{story.placed} {what}")


def _earlier_base(stretch: Stretch) -> Iterator[Fact]:
    """A duellist's first expansion pays for some minutes, if it came first."""
    story, side = stretch.story, stretch.side
    ours, theirs = (story.deeds(s, "base", 0, stretch.now_ms) for s in (side, 1 - side))
    if not (ours and story.whole and len(story.info.players) == 2):
        return
    started_ms, answered_ms = ours[0].game_ms, theirs[0].game_ms if theirs else stretch.now_ms
    ahead_ms = answered_ms - started_ms
    if ahead_ms >= CLOSE_MS and stretch.since_ms - _EARLIER_MS <= started_ms < stretch.peak_ms:
        when = f"{stretch.clock(ahead_ms)} earlier" if theirs else "first"
        strength = min(0.4 + ahead_ms / 120_000, 1) * (1 if answered_ms > stretch.since_ms else 0.6)
        yield Fact(strength, stretch.gainer, f"{story.placed} a second {ours[0].name} {when}")


def _openings(stretch: Stretch) -> Iterator[Fact]:
    """What the opponent's opening was, if it was settled in this stretch and is not the side's."""
    story = stretch.story
    if len(story.info.players) != 2 or stretch.peak_ms > _RUSH_MS:
        return
    if stretch.gains["economy"] < stretch.gains["army"]:  # the units say more than their plan
        return
    number = {player.side: player.number for player in story.info.players}
    ours, theirs = (
        story.opening(number[side], stretch.peak_ms) for side in (stretch.side, 1 - stretch.side)
    )
    known = story.opening(number[1 - stretch.side], stretch.since_ms)
    if ours and theirs and ours != theirs and not known:
        yield Fact(0.4, f"{stretch.gainer}'s {ours}", f"met {stretch.loser}'s {theirs}")


def _gathering(stretch: Stretch) -> Iterator[Fact]:
    gathered = stretch.story.measures.gathered
    ours, theirs = stretch.rise(gathered)
    if not theirs > 0:
        return
    if ours - theirs >= gathered.floor and ours >= 1.075 * theirs:
        more = ours / theirs - 1
        sure = more < _SURE_GATHERING or not gathered.hedge
        deed = f"gathered {f'about {5 * round(20 * more)}%' if sure else 'far'} more resources"
        yield Fact(min(0.1 + 2.5 * more, 1), stretch.gainer, deed)
        return
    (total, their_total), (had, they_had) = stretch.now.of(gathered), stretch.before.of(gathered)
    if had < they_had and total > their_total and ours - theirs >= gathered.floor:
        yield Fact(0.4, stretch.gainer, "moved ahead in resources gathered")
        return
    we_had, they_had = stretch.before.since(stretch.totals(stretch.since_ms - RECENT_MS), gathered)
    if 0 < we_had < they_had and ours / theirs >= we_had / they_had + 0.08:
        verb = "drew level" if ours >= 0.97 * theirs else "narrowed the gap"
        yield Fact(0.3, stretch.gainer, f"{verb} in income")


def _idleness(stretch: Stretch) -> Iterator[Fact]:
    """Only the first base's idle time is known."""
    story, now, before = stretch.story, stretch.now, stretch.before
    idle = now.theirs[IDLE_SECONDS] - before.theirs[IDLE_SECONDS]
    idle -= now.ours[IDLE_SECONDS] - before.ours[IDLE_SECONDS]
    if idle >= _IDLE_S and not any(story.deeds(n, "base", 0, stretch.now_ms) for n in range(2)):
        longer = stretch.clock(10_000 * round(idle / 10))
        deed = f"went about {longer} longer without making {story.words.workers}"
        yield Fact(min(idle / 120, 0.5), stretch.loser, deed)


def _bank(stretch: Stretch) -> Iterator[Fact]:
    """Resources that the opponent failed to spend, now or at the peak, or that the side saved."""
    bank, peak_ms = stretch.story.measures.bank, stretch.peak_ms
    if stretch.story.measures.bank_is_good:
        (ours, theirs), (saved, _) = stretch.now.of(bank), stretch.rise(bank)
        if min(ours - theirs, saved) >= 2 * bank.floor and not stretch.now.is_rough(bank):
            yield Fact(0.3, stretch.gainer, f"saved up {bank.amount(ours)}")
        return
    peak = stretch.totals(peak_ms)
    if not peak.since(stretch.before, bank)[1] >= 2 * bank.floor:  # it piled up too late to count
        return
    for totals, when in ((stretch.now, ""), (peak, f" at {stretch.clock(peak_ms)}")):
        (ours, theirs), (_, piled) = totals.of(bank), totals.since(stretch.before, bank)
        if min(theirs - ours, piled) >= 2 * bank.floor:
            _, income = totals.since(stretch.before, stretch.story.measures.gathered)
            share = min(theirs - ours, piled) / income if income > 0 else 0
            deed = f"left {theirs:,.0f} resources unspent{when}"
            yield Fact(min(0.25 + 3 * share, 1.2), stretch.loser, deed)
            return


def _army(stretch: Stretch) -> list[Fact]:
    """The size that viewers see comes first, if it tells enough."""
    story, size = stretch.story, stretch.story.measures.army
    facts = _lead(stretch, size, _ARMY_SHARE)
    if not (facts and facts[0].strength >= _CLEAR):
        facts += _lead(stretch, story.measures.army_value, _VALUE_SHARE)
    if not any(fact.strength >= _CLEAR for fact in facts):
        facts += _faded_lead(stretch, size, _ARMY_SHARE)
        facts += _new_army(stretch)
    return _armed(_best(facts))


def _armed(facts: list[Fact]) -> list[Fact]:
    """A lead in the army may go on to say what the army gained."""
    return [fact._replace(armed=" in army" in fact.deed) for fact in facts]


def _new_army(stretch: Stretch) -> Iterator[Fact]:
    story, size = stretch.story, stretch.story.measures.army
    if size.figure == ARMY:
        ours, theirs = count_recruits(story, stretch.side, stretch.since_ms, stretch.peak_ms)
        if ours >= max(theirs + 3, 1.25 * theirs):
            verb = "made" if story.outcomes else "queued"
            deed = f"{verb} {ours} {size.noun} against {theirs or 'none'}"
            yield Fact(min((ours - theirs) / (6 + ours / 2), _CLEAR), stretch.gainer, deed)
    (ours, _), (grown, _) = stretch.now.of(size), stretch.rise(size)
    if grown >= max(2 * size.floor, ours / 4) and stretch.new_units:
        yield Fact(0.35, stretch.gainer, f"built up {listed(stretch.new_units)}")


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
    words = stretch.story.words
    deed, since_ms = stretch.story.reaching(name), stretch.since_ms - _LEAD_IN_MS
    if theirs is None:
        strength = 1.2 if ours >= since_ms else 0.7 if ours >= since_ms - _EARLIER_MS else 0
        deed += " first"
    elif ours + CLOSE_MS <= theirs:
        strength = min((theirs - ours) / 60_000, 1.2) * (theirs >= since_ms)
        strength *= 1 if ours >= since_ms else 0.4
        deed += f" {stretch.clock(theirs - ours)} earlier"
    elif since_ms <= ours < theirs and words.ages and name in words.major:
        strength = _CLEAR
        deed += " just ahead"
    else:  # it is a gain only if the side was behind when the stretch began
        behind = min(their_click or theirs, theirs) < stretch.since_ms and theirs + CLOSE_MS <= ours
        strength = min((ours - theirs) / 100_000, 0.9) if behind and ours >= since_ms else 0
        strength *= 0.8 if name in words.major else 0.3
        deed += " to catch up"
    if not words.ages:  # a base pays less at once than an age
        strength *= 0.7
    return [Fact(strength, stretch.gainer, deed)] if strength else []


def _click(stretch: Stretch, name: str, ours: int, theirs: int | None) -> list[Fact]:
    if theirs is None:
        return [Fact(1.1, stretch.gainer, f"clicked up to {name} first")]
    if ours + CLOSE_MS <= theirs:
        deed = f"clicked up to {name} {stretch.clock(theirs - ours)} earlier"
        return [Fact(min((theirs - ours) / 60_000, 1.1), stretch.gainer, deed)]
    if ours < theirs and name in stretch.story.words.major:
        return [Fact(0.45, stretch.gainer, f"clicked up to {name} just ahead")]
    if theirs + CLOSE_MS <= ours and stretch.since_ms - _LEAD_IN_MS <= ours <= stretch.peak_ms:
        strength = 0.7 if name in stretch.story.words.major else SLIGHT
        return [Fact(strength, stretch.gainer, f"answered with the click to {name}")]
    return []


def _upgrades(stretch: Stretch, kind: DeedKind, strongest: float) -> Iterator[Fact]:
    ours, theirs = stretch.deeds(kind)
    answers = stretch.story.deeds(1 - stretch.side, kind, stretch.peak_ms, stretch.now_ms)
    shared = {deed.name for deed in theirs + answers}
    ranked = sorted((one for one in ours if one.rank >= _SLIGHT_COST), key=lambda one: -one.rank)
    own = list(dict.fromkeys(deed.name for deed in ranked if deed.name not in shared))
    if not own:
        return
    named = listed(own)
    if len(own) > 1 and len(named) > _LONGEST_LIST:
        named = f"{bare(own[0])} among {len(ours)} upgrades"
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
        what = (
            f"{nth(1, name)} {name}"
            if count == 1
            else f"{count} {plural(name, stretch.story.words)}"
        )
        strength = strength * (1 + best.rank) + 0.1 * (len(ours) - 1)
        yield Fact(strength, stretch.gainer, f"{stretch.story.placed} {what}")


def _map_control(stretch: Stretch) -> Iterator[Fact]:
    yield from _buildings(stretch, "forward", 0.85)
    yield from _buildings(stretch, "landmark", 0.4)
    rush = list(_failed_rush(stretch))
    yield from rush
    (ours, theirs), since_ms = stretch.latest_play, stretch.since_ms
    we_had, they_had = play_between(stretch.records, since_ms - RECENT_MS, since_ms, stretch.side)
    yield from _attack(stretch, we_had, ours, theirs)
    if not rush:
        yield from _defence(stretch, they_had, ours, theirs)


def _siege(stretch: Stretch) -> Iterator[Fact]:
    """Fighting that stays in one half is the setting of a swing, even if it is not new."""
    ours, theirs = stretch.latest_play
    if min(ours.attacks, theirs.attacks) < _FEWEST_ATTACKS:
        return
    before = stretch.before
    if ours.forward >= 0.75 and theirs.forward < 0.35 and before.ours[ARMY] >= _FEWEST_ATTACKERS:
        yield Fact(0.45, stretch.gainer, "kept up the pressure", armed=True)
    elif theirs.forward >= 0.75 and ours.forward < 0.25 and _held(stretch):
        paid, lost = stretch.rise(stretch.story.measures.losses)
        if before.theirs[ARMY] >= _FEWEST_ATTACKERS and lost - paid >= _fair_fight(stretch) / 2:
            yield Fact(1.1, stretch.gainer, f"held at home against {stretch.loser}'s attack")


def _held(stretch: Stretch) -> bool:
    """Whether the side kept its workers, near enough."""
    raided, killed = stretch.rise(stretch.story.measures.workers_lost)
    return not raided > killed + max(3, 0.15 * stretch.before.ours[WORKERS])


def _failed_rush(stretch: Stretch) -> Iterator[Fact]:
    """The opponent built forward early in the match, and lost ground all the same."""
    story, since_ms = stretch.story, stretch.since_ms - _EARLIER_MS
    ours, theirs = (
        story.deeds(side, "forward", since_ms, min(stretch.peak_ms, _RUSH_MS))
        for side in (stretch.side, 1 - stretch.side)
    )
    if len(theirs) <= len(ours) or not _held(stretch):
        return
    name = theirs[-1].name
    several = sum(deed.name == name for deed in theirs) > 1
    what = plural(name, story.words) if several else name
    own, other = stretch.latest_play
    fought = stretch.now.theirs[LOSSES] - stretch.before.theirs[LOSSES] >= _FEWEST_ATTACKERS
    if ours and own.forward > other.forward:  # the side's own rush struck first
        yield Fact(0.7, stretch.gainer, f"attacked from a forward {ours[0].name}")
    elif name in story.words.landmarks or other.attacks >= _FEWEST_ATTACKS or fought:
        yield Fact(1.1, stretch.gainer, f"held against {stretch.loser}'s forward {what}")
    else:
        yield Fact(0.5, f"{stretch.loser}'s forward {what}", "had yet to pay off")


def _attack(stretch: Stretch, before: Play, ours: Play, theirs: Play) -> Iterator[Fact]:
    """Orders in the enemy's half are an attack only if there is an army to make it."""
    army = max(totals.ours[ARMY] for totals in (stretch.before, stretch.now))
    forward = ours.forward - before.forward
    if army < _FEWEST_ATTACKERS:
        if ours.forward >= 0.5 and ours.attacks >= _FEWEST_ATTACKS:
            yield Fact(0.3, stretch.gainer, f"harassed {stretch.loser}")
    elif forward >= 0.1 and ours.forward >= 0.35:
        verb = "went on the attack" if ours.attacks >= _FEWEST_ATTACKS else "moved out"
        strongest = 0.7 if ours.attacks >= _FEWEST_ATTACKS else 0.45
        yield Fact(min(1.5 * forward, strongest), stretch.gainer, verb, armed=True)
    elif ours.forward >= max(0.4, theirs.forward + 0.15):
        yield Fact(0.35, stretch.gainer, "kept up the pressure", armed=True)


def _defence(stretch: Stretch, before: Play, ours: Play, theirs: Play) -> Iterator[Fact]:
    """``before`` is the opponent's play, which must have been in the side's half."""
    if before.forward < 0.4:
        return
    earlier = stretch.totals(stretch.since_ms - _LEAD_IN_MS)
    army = max(totals.theirs[ARMY] for totals in (earlier, stretch.before))
    lost = stretch.now.theirs[LOSSES] - earlier.theirs[LOSSES]
    what = f"{stretch.loser}'s {'harassment' if army < _FEWEST_ATTACKERS else 'attack'}"
    back = before.forward - theirs.forward
    paid = stretch.now.ours[LOSSES] - earlier.ours[LOSSES]
    fought = before.attacks >= _FEWEST_ATTACKS or paid > 0 or lost >= army  # or they were strays
    if back >= 0.2 and fought and lost >= max(1, army / 4) and _held(stretch):
        yield Fact(
            min(0.5 + back, 0.6 if army < _FEWEST_ATTACKERS else 0.9),
            stretch.gainer,
            f"beat back {what}",
        )
    elif back >= 0.2 and not army < _FEWEST_ATTACKERS:
        yield Fact(0.3, stretch.loser, "pulled back")
    elif (
        theirs.forward >= 0.5
        and ours.attacks >= _FEWEST_ATTACKS
        and ours.forward < 0.35
        and _held(stretch)
    ):
        yield Fact(0.7, stretch.gainer, f"held at home against {what}")


def _players(stretch: Stretch) -> Iterator[Fact]:
    gone = stretch.story.departures(
        1 - stretch.side, stretch.since_ms - _LEAD_IN_MS, stretch.now_ms
    )
    for verb in dict.fromkeys(one.verb for one in gone):
        yield Fact(10, listed([f"{{p{one.player}}}" for one in gone if one.verb == verb]), verb)


FINDERS: dict[str, Callable[[Stretch], Iterable[Fact]]] = {
    "initiative": _map_control,
    "economy": _economy,
    "army": _army,
    "technology": _technology,
    "fights": _fights,
    "players": _players,
}
