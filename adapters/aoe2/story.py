"""What players of Age of Empires II find worth saying, and what they call an opening."""

from collections.abc import Sequence
from functools import cache

from ..events import Opening, Step, Vocabulary
from .catalogue import AGES, TECHNOLOGIES, UNITS, Item
from .rules import Rules, named_items

_CASTLE = 82  # the building, where each civilisation has its own upgrades
_FEUDAL_AGE, _CASTLE_AGE, _ = AGES
_TOWERS = frozenset({"Watch Tower", "Guard Tower", "Keep", "Bombard Tower", "Donjon"})
_FAST_CASTLE_MS = 180_000  # the most from reaching Feudal Age to clicking up again

# The opening that each unit makes, and how many of it are more than a stray defender or scout.
_ARMIES = {
    "Militia": (Opening("militia rush", "a"), 2),
    "Scout Cavalry": (Opening("scouts"), 2),
    "Camel Scout": (Opening("camel scouts"), 2),
    "Eagle Scout": (Opening("eagles"), 3),
    "Champi Scout": (Opening("champis"), 3),
    "Archer": (Opening("archers"), 2),
    "Skirmisher": (Opening("skirmishers"), 3),
    "Spearman": (Opening("spearmen"), 6),
    "Serjeant": (Opening("serjeants"), 2),
    "Galley": (Opening("galleys"), 2),
    "Fire Galley": (Opening("fire galleys"), 2),
    "Hulk": (Opening("hulks"), 2),
}
_KEY_UPGRADES = {
    "Fletching", "Bodkin Arrow", "Bracer", "Ballistics", "Thumb Ring", "Chemistry", "Bloodlines",
    "Plate Barding Armor", "Blast Furnace", "Siege Engineers", "Redemption",
}  # fmt: skip
_FORWARD_BUILDINGS = frozenset(
    {"Barracks", "Archery Range", "Stable", "Siege Workshop", "Monastery", "Castle", "Krepost"}
)
_PLAIN_UPGRADES = {"Conscription", "Hoardings", "Sappers"}  # a castle has these for everyone
_PLAIN_UNITS = frozenset(
    {"Fishing Ship", "Transport Ship", "Monk", "Militia", "Spearman", "Skirmisher", "Scout Cavalry"}
    | {"Archer", "Battering Ram", "Galley", "Fire Galley"}
)
_UNCHANGED = ("Arambai", "Cavalry", "Chu Ko Nu", "Leitis", "Mangudai", "Militia", "Samurai")
_PLURALS = {name: name for name in _UNCHANGED} | {
    "Man-at-Arms": "Men-at-Arms", "Condottiero": "Condottieri", "Obuch": "Obuchs",
    "Polemarch": "Polemarchs", "Hippeus": "Hippeis", "Lembos": "Lemboi", "Strategos": "Strategoi",
}  # fmt: skip


def opening(steps: Sequence[Step]) -> Opening | None:
    """The first army or attack that a player commits to before clicking up to Castle Age."""
    last = steps[-1]
    if last.kind == "building":
        return Opening("tower rush", "a") if last.forward and last.name in _TOWERS else None
    if last.name == "Man-at-Arms":
        return Opening("men-at-arms")
    if last.name == _CASTLE_AGE:
        feudal_ms = max((s.game_ms for s in steps if s.name == _FEUDAL_AGE), default=0)
        fast = last.game_ms - feudal_ms <= _FAST_CASTLE_MS
        return Opening("fast castle", "a") if fast else Opening("no Feudal army")
    if last.name not in _ARMIES:
        return None
    if last.name == "Militia" and any(step.name == _FEUDAL_AGE for step in steps):
        return None  # on the way up to Feudal Age, they are meant to be men-at-arms
    called, enough = _ARMIES[last.name]
    return called if sum(s.amount for s in steps if s.name == last.name) >= enough else None


def _line_upgrades(listed: dict[tuple[int, int], Item]) -> dict[str, tuple[str, str]]:
    found = {}
    for upgrade in listed.values():
        if upgrade.table == TECHNOLOGIES and (unit := listed.get((UNITS, upgrade.unit))):
            found.setdefault(upgrade.name, (listed.get((UNITS, unit.unit), unit).name, unit.name))
    return found


@cache
def vocabulary(rules: Rules) -> Vocabulary:
    listed = named_items(rules)
    lines = _line_upgrades(listed) | {_CASTLE_AGE: ("Camel Scout", "Camel Rider")}
    unique = {i.name for i in listed.values() if (i.table, i.building) == (TECHNOLOGIES, _CASTLE)}
    return Vocabulary(
        workers="villagers",
        ages=True,
        bases=frozenset({"Town Center"}),
        landmarks=frozenset({"Castle", "Krepost", "Wonder", *_TOWERS}),
        first_buildings=frozenset({"Siege Workshop", "Monastery"}),
        forward_buildings=_FORWARD_BUILDINGS | _TOWERS,
        upgrades=frozenset({*_KEY_UPGRADES, *lines, *unique} - _PLAIN_UPGRADES),
        lines=lines,
        plain_units=_PLAIN_UNITS,
        plurals=_PLURALS,
        major=frozenset({*rules.ages[2:], "Castle", "Wonder", "Paladin", "Siege Onager"}),
        opening=None if rules.rome else opening,
    )


VOCABULARY = vocabulary(Rules())  # of today's game
