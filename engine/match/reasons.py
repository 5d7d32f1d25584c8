"""One sentence on what went a side's way over a stretch of the match.

It opens with the strongest fact of the cause that moved most. More facts follow while there is
room, by their strength and by how far their cause moved. The sentence never says that a fact made
the curve move, only that it happened.
"""

from .changes import FINDERS, MOVED, SLIGHT, Fact, Stretch, visible
from .facts import View, main_fact

_LEAST_SAY = 0.3  # what a cause counts for, besides its share of the move
_STRONGEST = 2.0  # beyond this, strength adds nothing
_MOST_FACTS, _THIRD_RATING = 3, 0.17
_BRIEF_RATING = 0.45  # a third fact that is rated so high is worth the second one's figures
_BARE, _FIGURES, _ASIDES = range(3)  # what facts have in brackets; the first always has its figures
_LISTING_VERBS = {"placed", "started", "ordered", "completed"}
_ROOM = 108  # characters of a template; with names of ten letters, a caption has room for that


def explain(stretch: Stretch) -> tuple[str, str]:
    """The main cause, and the sentence as a template."""
    gains = stretch.gains
    causes = sorted(gains, key=lambda cause: -gains[cause])
    moved = [cause for cause in causes if gains[cause] >= MOVED] or causes
    facts = {
        cause: sorted(FINDERS[cause](stretch), reverse=True)
        if cause in moved
        else visible(stretch, cause)
        for cause in causes
    }
    found = [cause for cause in facts if facts[cause]]
    backed = [cause for cause in found if facts[cause][0].strength >= SLIGHT]
    if not found:
        return _held_lead(stretch, causes)
    main = causes[0]
    rated = _rated(facts, gains, main)
    if main not in backed:
        main = rated[0][1] if rated else found[0]
    told = [facts[main][0]]
    for rating, _, fact in rated:
        if len(told) == _MOST_FACTS or (len(told) > 1 and rating < _THIRD_RATING):
            break
        detail = _BARE if len(told) == 1 or rating >= _BRIEF_RATING else _FIGURES
        new = not any(_repeats(fact, other) for other in told)
        if new and len(_sentence([*told, fact], detail)) <= _ROOM:
            told.append(fact)
    sentences = (_sentence(told, detail) for detail in (_ASIDES, _FIGURES))
    return main, next((one for one in sentences if len(one) <= _ROOM), None) or _sentence(
        told, _BARE
    )


def _rated(
    facts: dict[str, list[Fact]], gains: dict[str, float], main: str
) -> list[tuple[float, str, Fact]]:
    """The facts that are worth telling, each with its rating and cause, the best first."""
    whole = sum(gain for gain in gains.values() if gain > 0) or 1
    shares = {cause: max(gain, 0) / whole for cause, gain in gains.items()}
    shares["fights"] += shares["army"] + shares["economy"] / 2  # losses often lie behind those
    shares[main] /= 2  # it has had its say
    rated = [
        ((_LEAST_SAY + shares[cause]) * min(fact.strength, _STRONGEST), cause, fact)
        for cause, found in facts.items()
        for fact in found
        if fact.strength >= SLIGHT
    ]
    return sorted(rated, reverse=True)


def _repeats(fact: Fact, other: Fact) -> bool:
    return fact.deed == other.deed or fact.deed[:5] == other.deed[:5] == "lost "


def _sentence(facts: list[Fact], detail: int) -> str:
    deeds: dict[str, list[str]] = {}
    for fact in facts:
        own = deeds.setdefault(fact.subject, [])
        shown = (fact.figures, fact.aside)[: max(detail, _FIGURES) if fact is facts[0] else detail]
        figures = f" ({', '.join(filter(None, shown))})" if any(shown) else ""
        for at, earlier in enumerate(own):
            if rest := _after_same_verb(fact.deed, earlier):
                own[at] += f" and {rest}{figures}"
                break
        else:
            own.append(fact.deed + figures)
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
    """Nothing changed, but a lead that lasts counts for more as the match goes on."""
    view = View(stretch.story, stretch.side, stretch.now_ms, stretch.now, stretch.latest_play())
    for cause in causes:
        if fact := main_fact(view, cause):
            return cause, f"{stretch.gainer} kept an edge ({fact})"
    return causes[0], f"{stretch.gainer} gained with no event that stands out"
