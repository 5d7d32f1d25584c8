"""One sentence on what went a side's way over a stretch of the match.

Each fact is rated by its strength and by how far its cause moved. The best one among the causes
that really moved opens the sentence and names the swing, and the next ones follow while there is
room. The sentence never says that a fact made the curve move, only that it happened.
"""

from typing import NamedTuple

from ..text import listed
from .changes import FINDERS, MOVED, SLIGHT, Fact, Stretch, visible
from .facts import View, main_fact

_LEAST_SAY = 0.45  # what a cause counts for, besides its share of the move
_REAL_SHARE = 0.3  # of the largest gain, from which a cause may open the sentence
_STRONGEST = 2.0  # beyond this, strength adds nothing
_MOST_FACTS, _THIRD_RATING = 3, 0.19
_BARE, _FIGURES, _ASIDES = range(3)  # what facts have in brackets; the first always has its figures
_LISTING_VERBS = {"placed", "started", "ordered", "completed"}
# The detail and the number of kinds of unit that a sentence may have, the fullest first.
_FORMS = (_ASIDES, 2), (_FIGURES, 2), (_FIGURES, 1), (_FIGURES, 0)
_ROOM, _NAME = 130, 10  # characters of a sentence, and of a side's name in it


class _Rated(NamedTuple):
    rating: float
    cause: str
    fact: Fact


def explain(stretch: Stretch) -> tuple[str, str]:
    """The main cause, and the sentence as a template."""
    gains = stretch.gains
    causes = sorted(gains, key=lambda cause: -gains[cause])
    if not (rated := _rated(stretch, MOVED) or _rated(stretch, -1)):
        return _held_lead(stretch, causes)
    telling = [one for one in rated if one.fact.strength >= SLIGHT]
    least = max(_REAL_SHARE * gains[causes[0]], MOVED)
    moved = [one for one in telling if gains[one.cause] >= least]
    _, main, first = (moved or telling or rated)[0]
    told = [first]
    for rating, _, fact in telling:
        if len(told) == _MOST_FACTS or (len(told) > 1 and rating < _THIRD_RATING):
            break
        if any(_repeats(fact, other) for other in told):
            continue
        if len(told) == 1:
            fits = _fits(_sentence([first, fact], _BARE))
        else:  # a third fact must leave room for the figures and the others' kind of unit
            fits = _fits(_sentence([*_with_units(told, stretch, 1), fact], _FIGURES))
        if fits:
            told.append(fact)
    sentences = (_sentence(_with_units(told, stretch, kinds), detail) for detail, kinds in _FORMS)
    return main, next(filter(_fits, sentences), None) or _sentence(told, _BARE)


def _rated(stretch: Stretch, least_gain: float) -> list[_Rated]:
    """The best first. A cause that gained less offers only what is plain to see."""
    gains = stretch.gains
    whole = sum(gain for gain in gains.values() if gain > 0) or 1
    shares = {cause: max(gain, 0) / whole for cause, gain in gains.items()}
    shares["fights"] += (shares["army"] + shares["economy"]) / 2  # losses often lie behind those
    rated = [
        _Rated((_LEAST_SAY + shares[cause]) * min(fact.strength, _STRONGEST), cause, fact)
        for cause, gain in gains.items()
        for fact in (FINDERS[cause](stretch) if gain >= least_gain else visible(stretch, cause))
    ]
    return sorted(rated, reverse=True)


def _with_units(facts: list[Fact], stretch: Stretch, kinds: int) -> list[Fact]:
    """The first fact of an army says what was added to it, unless another is about just that."""
    armed = next((fact for fact in facts if fact.armed), None)
    units = stretch.new_units[:kinds] if armed else []
    if not units or any(units[0] in fact.deed for fact in facts):
        return facts
    words = f" with {listed(units)}"
    return [fact._replace(units=words) if fact is armed else fact for fact in facts]


def _fits(template: str) -> bool:
    return len(template) + (_NAME - len("{s0}")) * template.count("{") <= _ROOM


def _repeats(fact: Fact, other: Fact) -> bool:
    verb, other_verb = (one.deed.partition(" ")[0] for one in (fact, other))
    return fact.deed == other.deed or (verb == other_verb and verb in ("lost", "held"))


def _sentence(facts: list[Fact], detail: int) -> str:
    deeds: dict[str, list[str]] = {}
    for fact in facts:
        own = deeds.setdefault(fact.subject, [])
        shown = (fact.figures, fact.aside)[: max(detail, _FIGURES) if fact is facts[0] else detail]
        figures = f" ({', '.join(filter(None, shown))})" if any(shown) else ""
        for at, earlier in enumerate(own):
            if " with " not in earlier and (rest := _after_same_verb(fact.deed, earlier)):
                own[at] += f" and {rest}{figures}{fact.units}"
                break
        else:
            own.append(fact.deed + figures + fact.units)
    clauses = []
    for subject, (*first, last) in deeds.items():
        joint = ", and " if any(" and " in deed for deed in (*first, last)) else " and "
        clauses.append(f"{subject} {', '.join(first)}{joint if first else ''}{last}")
    return "; ".join(clauses)


def _after_same_verb(deed: str, earlier: str) -> str:
    """What is left to say of "pulled ahead in workers" or "placed a Castle" after their like."""
    verb, _, rest = deed.partition(" in ")
    if rest and earlier.startswith(f"{verb} in "):
        return f"in {rest}"
    verb, _, rest = deed.partition(" ")
    same = verb in _LISTING_VERBS and earlier.startswith(verb) and " and " not in earlier + deed
    return rest if same else ""


def _held_lead(stretch: Stretch, causes: list[str]) -> tuple[str, str]:
    """Nothing stands out, but even a slight lead counts for more as the match goes on."""
    view = View(stretch.story, stretch.side, stretch.now_ms, stretch.now, stretch.latest_play)
    for cause in sorted(causes, key=lambda cause: cause == "initiative"):  # orders say least
        if fact := main_fact(view, cause):
            return cause, f"{stretch.gainer} came out ahead ({fact})"
    return causes[0], f"{stretch.gainer} gained with no event that stands out"
