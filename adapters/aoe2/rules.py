"""Which game a recording is of, and what that game called its units, upgrades and peoples."""

from collections.abc import Mapping
from functools import cache
from math import inf
from typing import NamedTuple

from .catalogue import AGES, ROME_AGES, TECHNOLOGIES, UNITS, Item, items
from .settings import DEFINITIVE, RETURN_OF_ROME, WOLOLO_KINGDOMS, names

_HD, _DE = 12.0, 12.97  # the first save of each edition
_LAST_HD = 12.5

# A patch renames a thing, or gives its id to another. Each row has the first save that no longer
# uses the name. They come from aocref, and from the history of aoe2techtree. Not every patch
# raises the save's version, so the games of a few weeks may get the name from before or after it.
_FORMER_NAMES = {
    (UNITS, 207): (_DE, "Imperial Camel"),
    (UNITS, 329): (_DE, "Camel"),
    (UNITS, 330): (_DE, "Heavy Camel"),
    (UNITS, 492): (_DE, "Arbalest"),
    (UNITS, 751): (_HD, "Eagle Warrior"),
    (TECHNOLOGIES, 4): (67, "El Dorado"),
    (TECHNOLOGIES, 7): (60, "Mahouts"),
    (TECHNOLOGIES, 34): (67, "War Galley"),
    (TECHNOLOGIES, 35): (67, "Galleon"),
    (TECHNOLOGIES, 49): (50.3, "Berserkergang"),
    (TECHNOLOGIES, 236): (_DE, "Heavy Camel"),
    (TECHNOLOGIES, 237): (_DE, "Arbalest"),
    (TECHNOLOGIES, 485): (20, "Obsidian Arrows"),
    (TECHNOLOGIES, 486): (13.34, "Panokseon"),
    (TECHNOLOGIES, 488): (_DE, "Boiling Oil"),
    (TECHNOLOGIES, 506): (26, "Sultans"),
    (TECHNOLOGIES, 514): (_DE, "Mercenaries"),
    (TECHNOLOGIES, 517): (_DE, "Couriers"),
    (TECHNOLOGIES, 521): (_DE, "Imperial Camel"),
    (TECHNOLOGIES, 526): (_DE, "Hunting Dogs"),
    (TECHNOLOGIES, 579): (13.13, "Maghrabi Camels"),
    (TECHNOLOGIES, 757): (25, "Scutage"),
}
_FORMER_FACTIONS = {"Hindustanis": (26, "Indians")}
_WOLOLO_NAMES = {(UNITS, 527): "Demolition Raft", (UNITS, 529): "Fire Galley"}  # it swaps ids


class Rules(NamedTuple):
    dataset: int = DEFINITIVE  # aocref's number of the edition or the mod
    save: float = inf

    @property
    def rome(self) -> bool:
        return self.dataset == RETURN_OF_ROME

    @property
    def ages(self) -> tuple[str, ...]:
        """All four, with the one in which a usual game starts."""
        return ("Stone Age", *ROME_AGES) if self.rome else ("Dark Age", *AGES)

    def faction(self, name: str) -> str:
        until, former = _FORMER_FACTIONS.get(name, (0, name))
        return former if self.save < until else name

    def upgraded(self, forms: Mapping[int, int]) -> tuple[tuple[str, str], ...]:
        """From the unit that an order for each id gives, the names that differ from the order's."""
        listed, pairs = named_items(self), {}
        for ordered, given in forms.items():
            first, last = listed.get((UNITS, ordered)), listed.get((UNITS, given))
            if first and last and first.unit == ordered and first.name != last.name:
                pairs.setdefault(first.name, last.name)
        return tuple(pairs.items())

    def name_of(self, table: int, number: int) -> str | None:
        """aocref often learns of an expansion before the catalogue does."""
        if item := named_items(self).get((table, number)):
            return item.name
        known = names(self.dataset)
        return (known.technologies if table == TECHNOLOGIES else known.objects).get(number) or None


@cache
def named_items(rules: Rules) -> dict[tuple[int, int], Item]:
    """The catalogue's items, under the names that they had by these rules."""
    if rules.rome:
        return items(rome=True)
    wololo = rules.dataset == WOLOLO_KINGDOMS  # it brings HD's expansions to The Conquerors
    save = _LAST_HD if wololo else rules.save
    former = {key: name for key, (until, name) in _FORMER_NAMES.items() if save < until}
    if wololo:
        former |= _WOLOLO_NAMES
    listed = items()
    return listed | {key: _renamed(listed[key], name) for key, name in former.items()}


def _renamed(item: Item, name: str) -> Item:
    """Hunting Dogs had the id of an upgrade that is newer, and changed no unit."""
    return item._replace(name=name, unit=0 if name == "Hunting Dogs" else item.unit)
