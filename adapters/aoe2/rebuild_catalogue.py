"""Rewrites the catalogues in assets/ from a checkout of SiegeEngineers/aoe2techtree (MIT).

python -m initiative.adapters.aoe2.rebuild_catalogue PATH_OF_THE_CHECKOUT

A row that the checkout lacks stays, since older recordings hold what the game has dropped.
"""

import csv
import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ..events import Category
from .catalogue import BUILDINGS, FILE, ROME_FILE, TABLES, TECHNOLOGIES, UNITS, Item, items

_DATA_SETS = ("chronicles/data", "data")  # where both list an id, the later one counts
_SECTIONS = {"Unit": UNITS, "Building": BUILDINGS, "Tech": TECHNOLOGIES}

# The tech tree does not say what a thing is for. Any other unit is army, any other technology is
# military, and any other building has no category.
_PURPOSES = {
    UNITS: {Category.WORKER: (83,), Category.ECONOMY: (13, 17, 128, 545, 2148, 2149)},
    BUILDINGS: {
        Category.ARMY: (12, 49, 87, 101, 104, 1806, 2119),
        Category.ECONOMY: (
            *(45, 50, 68, 70, 84, 199, 562, 584, 1021, 1189),
            *(1734, 1754, 1808, 1889, 2172, 2556),
        ),
        Category.TECHNOLOGY: (103, 209),
        Category.BASE: (71, 109, 621),
        Category.DEFENCE: (79, 82, 234, 235, 236, 1251, 1665),
        Category.WALL: (72, 117, 155, 487, 792),
    },
    TECHNOLOGIES: {Category.AGE: (101, 102, 103), Category.ECONOMY: (22, 65, 213, 249, 906, 1161)},
}
_ECONOMIC_BUILDINGS = (68, 84, 562, 584, 1734, 1808, 2556)  # all their research is economy

_ONLY_DRAWN_BELOW = (1263,)  # the Flaming Camel is linked to the Scorpion, but is no upgrade

# Ids that commands use for a listed thing, such as a gate's directions and a unit's other form.
_ALIASES = {
    BUILDINGS: {71: 109, 490: 487, 665: 487, 673: 487, 796: 792, 800: 792, 804: 792},
    UNITS: {35: 1258, 42: 331, 293: 83, 1259: 1231, 1738: 1759, 1740: 1761, 1980: 1962, 2356: 13},
}

# Return of Rome's tech tree has no boxes, so it does not tell the lines of units either.
_ROME_PURPOSES = {
    UNITS: {Category.WORKER: (83,), Category.ECONOMY: (11, 13, 15, 17, 37, 128, 545)},
    BUILDINGS: {
        Category.ARMY: (12, 49, 87, 101, 103, 104),
        Category.ECONOMY: (45, 50, 68, 70, 84, 562),
        Category.TECHNOLOGY: (209,),
        Category.BASE: (109, 621),
        Category.DEFENCE: (79, 234, 235, 236),
        Category.WALL: (63, 64, 72, 117, 155, 789),
    },
    TECHNOLOGIES: {
        Category.AGE: (101, 102, 103),
        Category.ECONOMY: (4, 6, 8, 28, 30, 31, 32, 80, 81, 107, 108, 109, 110, 111, 150),
    },
}
_ROME_LINES = (
    (13, 15), (17, 11), (24, 492), (38, 283, 569), (39, 474), (74, 75, 77, 473), (93, 358, 359),
    (279, 542), (280, 550, 588), (281, 531), (420, 691), (539, 21, 442), (545, 37), (1132, 1134),
    (1370, 1372),
)  # fmt: skip
_OTHERWISE = {UNITS: Category.ARMY, BUILDINGS: Category.NONE, TECHNOLOGIES: Category.TECHNOLOGY}

Node = dict[str, Any]  # a box in one civilisation's tree


def read_tech_tree(checkout: Path, known: Iterable[Item] = ()) -> list[Item]:
    """What the checkout lists, and what it lacks of ``known``, in the order of the file."""
    found = [item for name in _DATA_SETS for item in _read_data_set(checkout / name)]
    by_id = {(item.table, item.id): item for item in (*known, *found)}
    for table, aliases in _ALIASES.items():
        for alias, listed in aliases.items():
            if (table, listed) in by_id:
                by_id[table, alias] = by_id[table, listed]._replace(id=alias)
    return sorted(by_id.values())


def read_rome_tree(checkout: Path) -> list[Item]:
    """The same for Return of Rome, without buildings and ages."""
    folder = checkout / "ror" / "data"
    figures, words = json.loads((folder / "data.json").read_bytes())["data"], _words(folder)
    firsts = {unit: line[0] for line in _ROME_LINES for unit in line}

    def item(table: int, listed: Node, named: Node, unit: int) -> Item:
        name, number = words[named["LanguageNameId"]], listed["ID"]
        category = _purpose(_ROME_PURPOSES, table, number)
        return Item(table, number, name, category, *_price(listed), 0, 0, unit)

    found = [item(BUILDINGS, listed, listed, 0) for listed in figures["buildings"].values()]
    found += [item(TECHNOLOGIES, listed, listed, 0) for listed in figures["techs"].values()]
    for key, unit in figures["units"].items():
        found.append(item(UNITS, unit, unit, firsts.get(int(key), int(key))))
        if upgrade := figures["unit_upgrades"].get(key):
            found.append(item(TECHNOLOGIES, upgrade, unit, unit["ID"]))
    return sorted(found)


def write_catalogue(listed: list[Item], file: Path) -> None:
    with file.open("w", encoding="utf-8", newline="") as out:
        rows = csv.writer(out, lineterminator="\n")
        rows.writerow(Item._fields)
        for item in listed:
            rows.writerow(
                (TABLES[item.table], *item[1:3], item.category.name.lower(), *item[4:]),
            )


def _read_data_set(folder: Path) -> Iterator[Item]:
    if not folder.is_dir():
        return
    figures = json.loads((folder / "data.json").read_bytes())["data"]
    nodes, words = _usual_nodes(folder / "trees"), _words(folder)
    for (table, number), node in nodes.items():
        if table == TECHNOLOGIES:  # the box may keep a name that the game has since replaced
            node["name"] = words.get(node["name_string_id"], node["name"])
        if listed := figures[node["use_type"]].get(str(number)):
            unit = _first_of_line(nodes, node) if table == UNITS else 0
            yield _item(table, number, node, listed, unit)
    # An upgrade may change several units. It goes by the oldest, which has the lowest id.
    for unit in sorted(map(int, figures["unit_upgrades"]), reverse=True):
        upgrade = figures["unit_upgrades"][str(unit)]
        if (UNITS, unit) in nodes:
            node = nodes.get((TECHNOLOGIES, upgrade["ID"]), nodes[UNITS, unit])
            yield _item(TECHNOLOGIES, upgrade["ID"], node, upgrade, unit)


def _words(folder: Path) -> dict[int, str]:
    """The game's English strings, without the breaks that fit a name into its box."""
    strings = json.loads((folder / "locales" / "en" / "strings.json").read_bytes())
    return {
        int(number): " ".join(
            re.sub(r"-(<br>)?\s+(?=[a-z])", "", text).replace("<br>", " ").split()
        )
        for number, text in strings.items()
    }


def _usual_nodes(trees: Path) -> dict[tuple[int, int], Node]:
    """Each thing as most civilisations have it, since some get it sooner or elsewhere."""
    seen: dict[tuple[int, int], list[Node]] = defaultdict(list)
    for file in sorted(trees.glob("*.json")):
        tree = json.loads(file.read_bytes())
        for node in (*tree["buildings"], *tree["units_techs"]):
            seen[_SECTIONS[node["use_type"]], node["node_id"]].append(node)
    return {
        key: {
            field: Counter(node[field] for node in nodes).most_common(1)[0][0]
            for field in (
                *("use_type", "node_id", "name", "name_string_id"),
                *("building_id", "age_id", "link_id", "link_node_type"),
            )
        }
        for key, nodes in seen.items()
    }


def _first_of_line(nodes: dict[tuple[int, int], Node], node: Node) -> int:
    while "Unit" in (node["link_node_type"] or "") and (UNITS, node["link_id"]) in nodes:
        if node["node_id"] in _ONLY_DRAWN_BELOW:
            break
        node = nodes[UNITS, node["link_id"]]
    return node["node_id"]


def _item(table: int, number: int, node: Node, listed: dict[str, Any], unit: int) -> Item:
    building = 0 if table == BUILDINGS else node["building_id"]
    economic = table == TECHNOLOGIES and building in _ECONOMIC_BUILDINGS
    cost, seconds = _price(listed)
    return Item(
        table=table,
        id=number,
        name=" ".join(node["name"].partition("(")[0].split()),  # not "Trebuchet (Packed)"
        category=Category.ECONOMY if economic else _purpose(_PURPOSES, table, number),
        cost=cost,
        seconds=seconds,
        building=building,
        age=node["age_id"],
        unit=unit,
    )


def _price(listed: dict[str, Any]) -> tuple[int, int]:
    seconds = listed.get("TrainTime", listed.get("ResearchTime", 0))
    return sum(listed["Cost"].values()), round(seconds)


def _purpose(purposes: dict[int, Any], table: int, number: int) -> Category:
    listed = (category for category, numbers in purposes[table].items() if number in numbers)
    return next(listed, _OTHERWISE[table])


if __name__ == "__main__":
    if len(sys.argv) != 2 or not (Path(sys.argv[1]) / "data" / "data.json").is_file():
        sys.exit("Give the path of a checkout of SiegeEngineers/aoe2techtree.")
    write_catalogue(read_tech_tree(Path(sys.argv[1]), items().values()), FILE)
    write_catalogue(read_rome_tree(Path(sys.argv[1])), ROME_FILE)
