"""What each unit, building and technology is called, is for, costs and takes.

The figures are the game's base values of April 2026, without civilisation bonuses, as listed by
SiegeEngineers/aoe2techtree; ``rebuild_catalogue`` writes the files. Return of Rome uses the same
ids for other things, and has a file of its own. ``rules.py`` has the names of older games.
"""

import csv
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..events import Category, Records

FILE = Path(__file__).parent / "assets" / "catalogue.csv"
ROME_FILE = FILE.with_name("catalogue-rome.csv")
TABLES = ("unit", "building", "technology")
UNITS, BUILDINGS, TECHNOLOGIES = range(3)
IDS = 4096  # the game's highest is near 2,700; higher ones share the last entry
ENTRY = np.dtype(
    [
        ("work_ms", "i4"),
        ("cost", "i2"),
        ("category", "u1"),
        ("room", "u1"),  # the population that a building houses
        ("roomy", "?"),  # whether a civilisation's bonus to its category adds to that
        ("castle", "?"),
        ("ship", "?"),
    ],
    align=True,
)

FEUDAL_AGE = 101  # the technology; Castle and Imperial follow it
AGES = ("Feudal Age", "Castle Age", "Imperial Age")
ROME_AGES = ("Tool Age", "Bronze Age", "Iron Age")
DONJON, PASTURE = 1665, 1889

_CASTLES, _CENTRES, _HOMES, _DOCKS = (82, 1251), (71, 109, 621), (70, 1734, 2556), (45, 2119, 2172)
_ROOM = dict.fromkeys(_CASTLES, 20) | dict.fromkeys((*_CENTRES, *_HOMES), 5)


class Item(NamedTuple):
    table: int  # UNITS, BUILDINGS or TECHNOLOGIES
    id: int
    name: str  # in English, as the game spells it
    category: Category
    cost: int  # all resources together
    seconds: int
    building: int  # where it is trained or researched; 0 for a building
    age: int  # when most civilisations get it, from 1 (Dark) to 4 (Imperial)
    unit: int = 0  # for a unit, the first of its upgrade line; for an upgrade, the unit it gives


@cache
def items(rome: bool = False) -> dict[tuple[int, int], Item]:
    """Everything that is listed, by table and id."""
    with (ROME_FILE if rome else FILE).open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file)
    listed = (
        Item(TABLES.index(table), int(number), name, Category[category.upper()], *map(int, figures))
        for table, number, name, category, *figures in rows
    )
    return {(item.table, item.id): item for item in listed}


@cache
def catalogue(rome: bool = False) -> Records:
    """What the kernels need of the items, by table and id."""
    entries = np.zeros((len(TABLES), IDS), ENTRY)
    entries[BUILDINGS]["room"] = 5  # too much housing does less harm to an estimate than too little
    for (table, number), item in items(rome).items():
        built = number if table == BUILDINGS else 0
        entries[table, number] = (
            1000 * item.seconds,
            item.cost,
            item.category,
            _ROOM.get(built, 0),
            item.category != Category.ECONOMY or built in (*_HOMES, *_DOCKS),
            built in _CASTLES,
            item.building in _DOCKS,
        )
    return entries
