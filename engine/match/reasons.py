"""One sentence on what went a side's way over a stretch of the match.

Each cause has a function that looks for its facts, and rates them: a strength of 1 is about as
telling as winning a fair-sized fight. The sentence opens with the strongest fact of the cause that
moved most. A second comes from any cause that moved. It never says that a fact made the curve move,
only that it happened.

Figures run up to the time at which the sentence is said, so they are those of the standing then.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from typing import NamedTuple

from ...adapters.events import Records
from ..features.log import ARMY, IDLE_SECONDS, LOSSES, WORKERS
from ..text import clock, listed
from .facts import CLOSE_MS, RECENT_MS, Play, View, main_fact, play_between, race
from .standing import Measure, Totals, totals_at
from .story import Deed, DeedKind, Story, nth

_LEAD_IN_MS = 30_000  # a building or an upgrade counts bit by bit, so it may come a little earlier
_SETTLING_IN_MS = 180_000  # for how long a new age is still news
_MOVED = 0.02  # the least gain for which a cause is looked into
_SLIGHT = 0.25  # a weaker fact is told only if there is no other
_CLEAR = 0.6  # and one as strong as this needs no stand-in
_LEAST_SAY = 0.3  # what a cause that did not move counts for in the choice of the second fact
_STRONGEST = {"initiative": 1.0, "technology": 1.2}  # beyond this, or 2, strength adds nothing
_IDLE_S = 25
_LONGEST_LIST = 40  # characters


class Fact(NamedTuple):
    strength: float
    subject: str
    deed: str  # what the sentence says after the subject


class Stretch:
    """A part of the match, seen from the side that gained. In each pair, that side comes first."""

    def __init__(
        self, story: Story, records: Records, side: int, since_ms: int, peak_ms: int, now_ms: int
    ) -> None:
        self.story, self.records, self.side = story, records, side
        self.gainer, self.loser = f"{{s{side}}}", f"{{s{1 - side}}}"
        self.since_ms, self.peak_ms, self.now_ms = since_ms, peak_ms, now_ms
        self.now = totals_at(story.log, now_ms, side)
        self.before = totals_at(story.log, since_ms, side)

    def rise(self, measure: Measure) -> tuple[float, float]:
        return self.now.since(self.before, measure)

    def deeds(self, kind: DeedKind) -> tuple[list[Deed], list[Deed]]:
        since_ms, deeds = self.since_ms - _LEAD_IN_MS, self.story.deeds
        return deeds(self.side, kind, since_ms, self.peak_ms), deeds(
            1 - self.side, kind, since_ms, self.peak_ms
        )

    def play(self, since_ms: int, until_ms: int) -> tuple[Play, Play]:
        return play_between(self.records, since_ms, until_ms, self.side)

    @cached_property
    def latest_play(self) -> tuple[Play, Play]:
        return self.play(max(self.since_ms, self.peak_ms - RECENT_MS), self.peak_ms)


def explain(stretch: Stretch, gains: Mapping[str, float]) -> tuple[str, str]:
    """The main cause, and the sentence as a template. ``gains`` are the side's, by cause."""
    causes = sorted(gains, key=lambda cause: -gains[cause])
    moved = [cause for cause in causes if gains[cause] >= _MOVED] or causes
    facts = cache(lambda cause: sorted(_FINDERS[cause](stretch), reverse=True))
    backed = (cause for cause in moved if facts(cause) and facts(cause)[0].strength >= _SLIGHT)
    main = next(backed, None) or next(filter(facts, moved), None)
    if main is None:
        return _held_lead(stretch, causes)
    first, whole = facts(main)[0], sum(abs(gains[cause]) for cause in moved) or 1
    shares = {cause: max(gains[cause], 0) / whole for cause in causes}
    shares["fights"] += shares["army"] + shares["economy"] / 2  # losses often lie behind those
    shares[main] /= 2
    second, best = None, 0.0
    for cause in sorted(shares, key=lambda cause: -shares[cause]):
        if gains[cause] <= -_MOVED and cause != "fights":
            continue
        say = _LEAST_SAY + shares[cause]
        if say * _STRONGEST.get(cause, 2) <= best:
            continue
        for fact in facts(cause):
            rating = say * min(fact.strength, _STRONGEST.get(cause, 2))
            if rating > best and fact.strength >= _SLIGHT and fact.deed != first.deed:
                second, best = fact, rating
    sentence = f"{first.subject} {first.deed}"
    if second:
        joint = ", and" if second.subject == first.subject else f"; {second.subject}"
        sentence += f"{joint} {second.deed}"
    return main, sentence


def _held_lead(stretch: Stretch, causes: list[str]) -> tuple[str, str]:
    """Nothing changed, but a lead that lasts counts for more as the match goes on."""
    view = View(stretch.story, stretch.side, stretch.now_ms, stretch.now, stretch.latest_play)
    for cause in causes:
        if fact := main_fact(view, cause):
            return cause, f"{stretch.gainer} kept an edge: {fact}"
    return causes[0], f"{stretch.gainer} gained with no event that stands out"


def _fights(stretch: Stretch) -> Iterator[Fact]:
    measures, now = stretch.story.measures, stretch.now
    losses, workers = measures.losses, measures.workers_lost
    (paid, lost), (raided, killed) = stretch.rise(losses), stretch.rise(workers)
    heads = now.theirs[LOSSES] - stretch.before.theirs[LOSSES]
    fair = _fair_fight(stretch)
    raid = _raid_strength(stretch)
    if raid and (2 * killed > heads or not lost - paid >= losses.floor):
        yield Fact(raid, stretch.loser, _lost(stretch, workers, killed, raided))
        return
    if lost - paid >= losses.floor and lost >= 1.1 * paid:
        deed = _lost(stretch, losses, lost, paid)
        if raid and killed >= 4 and not now.is_rough(workers):
            deed += f", including {killed:.0f} {workers.noun}"
        yield Fact((lost - paid) / fair + raid, stretch.loser, deed)
        return
    earlier = totals_at(stretch.story.log, stretch.since_ms - _SETTLING_IN_MS, stretch.side)
    was_paid, was_lost = stretch.before.since(earlier, losses)
    if was_paid - was_lost >= fair / 2 and paid - lost <= (was_paid - was_lost) / 3:
        yield Fact(
            0.3,
            stretch.gainer,
            f"stemmed the losses after having {_lost(stretch, losses, was_paid, was_lost)}",
        )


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
    return f"lost {measure.amount(lost)} against {f'{paid:,.0f}' if paid else 'none'}"


def _lead(stretch: Stretch, measure: Measure, share: float) -> Iterator[Fact]:
    """A change in who has more. Gaining that ``share`` of what both have is a strong one."""
    (ours, theirs), (we_had, they_had) = stretch.now.of(measure), stretch.before.of(measure)
    verb, gain = _change_of_lead(stretch.before, stretch.now, measure)
    if not verb:
        return
    deed = f"{verb} in {measure.noun}"
    if not stretch.now.is_rough(measure):
        deed += f", {measure.number(ours)} to {theirs:,.0f}"
        if theirs - ours >= measure.floor:
            deed += f" after {we_had:,.0f} to {they_had:,.0f}"
        elif they_had - we_had >= measure.floor:
            deed += f", from {they_had - we_had:,.0f} behind"
    yield Fact(gain / share, stretch.gainer, deed)


def _faded_lead(stretch: Stretch, measure: Measure, share: float) -> Iterator[Fact]:
    """For a figure that shows little change by now: what it showed at the peak, or a lead kept."""
    at_peak = totals_at(stretch.story.log, stretch.peak_ms, stretch.side)
    verb, gain = _change_of_lead(stretch.before, at_peak, measure)
    if verb:
        when = clock(stretch.peak_ms, stretch.story.info.clock_scale)
        yield Fact(
            min(gain / share / 2, 0.4), stretch.gainer, f"{verb} in {measure.noun} by {when}"
        )
    ours, theirs = stretch.now.of(measure)
    we_had, they_had = stretch.before.of(measure)
    if min(ours - theirs, we_had - they_had) >= max(measure.floor, share * theirs):
        deed = f"stayed ahead in {measure.noun}"
        if not stretch.now.is_rough(measure):
            deed += f", {measure.number(ours)} to {theirs:,.0f}"
        yield Fact(_SLIGHT, stretch.gainer, deed)


def _change_of_lead(before: Totals, after: Totals, measure: Measure) -> tuple[str, float]:
    """The words for a side's gain, if it made one, and the gain as a share of what both have."""
    (ours, theirs), (we_had, they_had) = after.of(measure), before.of(measure)
    lead, was, floor = ours - theirs, we_had - they_had, measure.floor
    steady = 8 * floor  # so that 2 to 0 is not a rout
    gain = lead / (ours + theirs + steady) - was / (we_had + they_had + steady)
    if not (gain > 0 and (lead - was >= floor or (lead < 0 and ours - we_had >= 2 * floor))):
        return "", 0
    if lead <= -floor:
        return "narrowed the gap", gain
    if was <= -floor:
        return "took the lead" if lead >= floor else "drew level", gain
    if was >= floor:
        return "pulled further ahead", gain
    return "pulled ahead" if lead >= floor else "edged ahead", gain


def _economy(stretch: Stretch) -> Iterator[Fact]:
    story, measures = stretch.story, stretch.story.measures
    workers = list(_lead(stretch, measures.workers, 0.07))
    if not workers or workers[0].strength < _CLEAR:
        workers += _faded_lead(stretch, measures.workers, 0.07)
        if raid := _raid_strength(stretch):
            workers += [fact._replace(strength=raid) for fact in _fights(stretch)]
    yield from _best(workers)
    income = [
        f._replace(strength=min(f.strength, 0.6)) for f in _lead(stretch, measures.income, 0.14)
    ]
    ours, theirs = stretch.rise(measures.gathered)
    if ours - theirs >= measures.gathered.floor and ours >= 1.08 * theirs > 0:
        percent = 5 * round(20 * (ours / theirs - 1))
        deed = f"gathered about {percent}% more resources"
        income.append(Fact(min(3 * (ours / theirs - 1), 0.8), stretch.gainer, deed))
    yield from _best(income)
    yield from _best([*_bases(stretch), *(() if story.words.ages else _races(stretch))])
    yield from _upgrades(stretch, "economy")
    yield from _idling(stretch)
    (ours, theirs), (_, piled) = stretch.now.of(measures.bank), stretch.rise(measures.bank)
    if min(theirs - ours, piled) >= 2 * measures.bank.floor and not measures.bank_is_good:
        strength = min(0.2 + piled / 5000, 0.6)
        yield Fact(strength, stretch.loser, f"let {theirs:,.0f} resources pile up unspent")


def _bases(stretch: Stretch) -> Iterator[Fact]:
    story, (ours, theirs) = stretch.story, stretch.deeds("base")
    if len(ours) > len(theirs):
        built = len(story.deeds(stretch.side, "base", 0, stretch.peak_ms))
        name, alone = ours[-1].name, story.whole and len(story.info.players) == 2
        which = nth(built + 1, name) if alone else "another"
        what = f"{which} {name}" if len(ours) == 1 else f"{len(ours)} more {_plural(name)}"
        strength = 0.15 + 0.35 * (len(ours) - len(theirs))
        yield Fact(strength, stretch.gainer, f"{story.placed} {what}")


def _idling(stretch: Stretch) -> Iterator[Fact]:
    """The figure is that of the first base, so it is told only while nobody has another."""
    story, now, before = stretch.story, stretch.now, stretch.before
    idle = now.theirs[IDLE_SECONDS] - before.theirs[IDLE_SECONDS]
    idle -= now.ours[IDLE_SECONDS] - before.ours[IDLE_SECONDS]
    expanded = any(story.deeds(side, "base", 0, stretch.now_ms) for side in range(2))
    if idle >= _IDLE_S and not expanded:
        longer = clock(10_000 * round(idle / 10), story.info.clock_scale)
        deed = f"went about {longer} longer without making {story.words.workers}"
        yield Fact(min(idle / 120, 0.5), stretch.loser, deed)


def _best(facts: list[Fact]) -> list[Fact]:
    """At most one, of facts that would say the same thing."""
    return sorted(facts)[-1:]


def _army(stretch: Stretch) -> Iterator[Fact]:
    """The size that viewers see comes first, if it tells enough."""
    story, size, value = (
        stretch.story,
        stretch.story.measures.army,
        stretch.story.measures.army_value,
    )
    facts = list(_lead(stretch, size, 0.17))
    if not facts or facts[0].strength < _CLEAR:
        facts += [*_lead(stretch, value, 0.24), *_faded_lead(stretch, size, 0.17)]
        ours, theirs = story.recruits(stretch.side, stretch.since_ms, stretch.peak_ms)
        if ours - theirs >= 3 and ours >= 1.25 * theirs and size.figure == ARMY:
            verb = "made" if story.outcomes else "queued"
            deed = f"{verb} {ours} army units against {theirs or 'none'}"
            facts.append(Fact(min((ours - theirs) / (6 + 0.5 * ours), 0.7), stretch.gainer, deed))
    yield from _best(facts)


def _technology(stretch: Stretch) -> Iterator[Fact]:
    if stretch.story.words.ages:
        yield from _races(stretch)
    yield from _upgrades(stretch, "upgrade")
    yield from _buildings(stretch, "building", 0.3)


def _races(stretch: Stretch) -> Iterator[Fact]:
    """The latest race for a milestone in which the side gained."""
    story, side, since_ms = stretch.story, stretch.side, stretch.since_ms - _LEAD_IN_MS
    for name in reversed(story.info.milestones):
        ours, theirs = race(story.first_reached, name, side, stretch.now_ms)
        clicked, answered = race(story.first_clicked, name, side, stretch.now_ms)
        reached, scale = story.reaching(name), story.info.clock_scale
        if ours is not None and theirs is None and ours >= since_ms - _SETTLING_IN_MS:
            yield Fact(1.0, stretch.gainer, f"{reached} first")
        elif ours is not None and theirs is not None and max(since_ms, ours + CLOSE_MS) <= theirs:
            strength = min((theirs - ours) / 60_000, 1.2) * (1 if ours >= since_ms else 0.4)
            yield Fact(strength, stretch.gainer, f"{reached} {clock(theirs - ours, scale)} earlier")
        elif ours is not None and theirs is not None and max(since_ms, theirs + CLOSE_MS) <= ours:
            was_behind = theirs < stretch.since_ms + 60_000
            yield Fact(0.8 if was_behind else 0.1, stretch.gainer, f"{reached} to draw level")
        elif ours is None and clicked is not None:
            if theirs is None and clicked + CLOSE_MS <= (answered or stretch.now_ms):
                lead = (
                    "first" if answered is None else f"{clock(answered - clicked, scale)} earlier"
                )
                yield Fact(0.9, stretch.gainer, f"clicked up to {name} {lead}")
            elif (answered or theirs or clicked) < min(
                clicked - CLOSE_MS, stretch.since_ms + 60_000
            ):
                yield Fact(0.7, stretch.gainer, f"followed with the click to {name}")
        else:
            continue
        return


def _upgrades(stretch: Stretch, kind: DeedKind) -> Iterator[Fact]:
    ours, theirs = stretch.deeds(kind)
    shared = {deed.name for deed in theirs}
    if not (own := sorted((d for d in ours if d.name not in shared), key=lambda deed: -deed.rank)):
        return
    edge = sum(100 + deed.rank for deed in ours) - sum(100 + deed.rank for deed in theirs)
    named = listed([deed.name for deed in own])
    if len(own) > 1 and len(named) > _LONGEST_LIST:
        best = own[0].name.removeprefix("the ").removesuffix(" upgrade")
        named = f"{len(ours)} upgrades, including {best}"
    strength = min(max(0.2 + edge / 1500, 0.1), 0.9 if kind == "upgrade" else 0.5)
    yield Fact(strength, stretch.gainer, f"{stretch.story.ordered} {named}")


def _buildings(stretch: Stretch, kind: DeedKind, strength: float) -> Iterator[Fact]:
    """The side's best building of a kind. One that is worth a caption counts double."""
    ours, theirs = stretch.deeds(kind)
    if len(ours) > len(theirs) or (ours and kind == "forward"):
        best = max(ours, key=lambda deed: deed.rank)
        count = sum(deed.name == best.name for deed in ours)
        name = f"forward {best.name}" if kind == "forward" else best.name
        what = f"{nth(1, name)} {name}" if count == 1 else f"{count} {_plural(name)}"
        yield Fact(
            strength * (1 + best.rank) + 0.1 * (count - 1),
            stretch.gainer,
            f"{stretch.story.placed} {what}",
        )


def _map_control(stretch: Stretch) -> Iterator[Fact]:
    yield from _buildings(stretch, "forward", 0.6)
    yield from _buildings(stretch, "landmark", 0.3)
    (ours, theirs), since_ms = stretch.latest_play, stretch.since_ms
    we_had, they_had = stretch.play(since_ms - RECENT_MS, since_ms)
    forward, back = ours.forward - we_had.forward, they_had.forward - theirs.forward
    there = "of orders in the enemy's half"
    if forward >= max(0.1, back) and ours.forward >= 0.25:
        verb = "went on the attack" if ours.attacks >= 5 else "moved out"
        yield Fact(
            min(2 * forward, 0.9), stretch.gainer, f"{verb}, with {ours.forward:.0%} {there}"
        )
    elif back >= 0.13:
        deed = f"pulled back, from {they_had.forward:.0%} {there} to {theirs.forward:.0%}"
        yield Fact(min(2 * back, 0.7), stretch.loser, deed)
    elif ours.forward - theirs.forward >= 0.15:
        deed = f"kept up the pressure, with {ours.forward:.0%} {there}"
        yield Fact(0.35, stretch.gainer, deed)
    elif ours.attacks >= 1.5 * theirs.attacks + 5:
        deed = f"gave {ours.attacks} attack orders against {theirs.attacks or 'none'}"
        yield Fact(0.3, stretch.gainer, deed)


def _players(stretch: Stretch) -> Iterator[Fact]:
    since_ms = stretch.since_ms - _LEAD_IN_MS
    for verb in ("resigned", "dropped out"):
        gone = stretch.story.departures(1 - stretch.side, since_ms, stretch.now_ms)
        if names := [f"{{p{one.player}}}" for one in gone if one.verb == verb]:
            yield Fact(10, listed(names), verb)


def _plural(name: str) -> str:
    if name.endswith("ry"):
        return f"{name[:-1]}ies"
    return name if name.endswith("cks") else f"{name}es" if name.endswith("s") else f"{name}s"


_FINDERS: dict[str, Callable[[Stretch], Iterator[Fact]]] = {
    "initiative": _map_control,
    "economy": _economy,
    "army": _army,
    "technology": _technology,
    "fights": _fights,
    "players": _players,
}
