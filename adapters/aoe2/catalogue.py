"""What each unit, building and technology is for, costs and takes.

The figures are the game's base values of 2022, without civilisation bonuses, as listed by
SiegeEngineers/aoe2techtree. They only weigh one side's orders against the other's, so later
balance changes matter little, and an id from a later patch gets a typical value.
"""

import csv
from functools import cache
from pathlib import Path

import numpy as np

from ..events import Category, Records

UNITS, BUILDINGS, TECHNOLOGIES = range(3)
IDS = 4096  # the game's highest is near 2,600; higher ones share the last entry
ENTRY = np.dtype([("category", "u1"), ("cost", "u2"), ("work_ms", "i4")], align=True)

FEUDAL_AGE = 101  # the technology; Castle and Imperial follow it
AGES = ("Feudal Age", "Castle Age", "Imperial Age")

_TABLES = {"unit": UNITS, "building": BUILDINGS, "technology": TECHNOLOGIES}


@cache
def catalogue() -> Records:
    """Entries by table and id."""
    entries = np.zeros((len(_TABLES), IDS), ENTRY)
    entries[UNITS] = (Category.ARMY, 110, 20_000)
    entries[BUILDINGS] = (Category.NONE, 100, 40_000)
    entries[TECHNOLOGIES] = (Category.TECHNOLOGY, 800, 50_000)
    with (Path(__file__).parent / "assets" / "catalogue.csv").open(encoding="ascii") as file:
        for row in csv.DictReader(file):
            entry = (
                Category[row["category"].upper()],
                int(row["cost"]),
                1000 * int(row["seconds"]),
            )
            entries[_TABLES[row["table"]], int(row["id"])] = entry
    return entries
