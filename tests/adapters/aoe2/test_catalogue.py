"""The catalogue's values, and the script that writes it."""

import json

import pytest
from aoe2_files import Script

from initiative.adapters.aoe2.catalogue import BUILDINGS, TECHNOLOGIES, UNITS, items
from initiative.adapters.aoe2.rebuild_catalogue import read_tech_tree, write_catalogue
from initiative.adapters.events import Category, Kind


@pytest.mark.parametrize(
    ("table", "number", "name", "category"),
    [
        (TECHNOLOGIES, 906, "Fishing Lines", Category.ECONOMY),
        (TECHNOLOGIES, 1014, "Domestication", Category.ECONOMY),
        (TECHNOLOGIES, 100, "Crossbowman", Category.TECHNOLOGY),
        (TECHNOLOGIES, 716, "Supplies", Category.TECHNOLOGY),
        (BUILDINGS, 1889, "Pasture", Category.ECONOMY),
        (BUILDINGS, 665, "Gate", Category.WALL),
        (UNITS, 2566, "Kona", Category.ARMY),
        (UNITS, 2705, "Hearth Troop", Category.ARMY),
        (TECHNOLOGIES, 1482, "Elite Jomsviking", Category.TECHNOLOGY),
        (UNITS, 331, "Trebuchet", Category.ARMY),
    ],
)
def test_items(table, number, name, category):
    assert items()[table, number][2:4] == (name, category)


def test_an_unknown_id_has_no_name_and_only_a_unit_gets_an_average_price():
    decoded = Script().queue(4000).research(4000).build(60_000).queue(83).decoded()
    orders = decoded.events[decoded.events["kind"] != Kind.CAVEAT]
    unit, *others = orders[["category", "value"]].tolist()
    assert unit == (Category.ARMY, 136) and others == [(0, 0), (0, 0), (Category.WORKER, 50)]
    assert [decoded.decoder.name_of(Kind.TRAIN, item) for item in (4000, 83)] == [None, "Villager"]


def test_the_script_reads_a_tech_tree(tmp_path):
    def node(use, number, name, building, age, link=-1):
        place = {"building_id": building, "age_id": age, "link_id": link, "link_node_type": "Unit"}
        return {"use_type": use, "node_id": number, "name": name, "name_string_id": number, **place}

    nodes = [node("Unit", 4, "Archer", 87, 2), node("Unit", 24, "Crossbowman", 87, 3, link=4)]
    nodes += [node("Tech", 1014, "Livestock", 68, 2), node("Unit", 900, "Variant", 82, 3)]
    unit = {"Cost": {"Wood": 25, "Gold": 45}, "TrainTime": 27}
    upgrade = {"ID": 100, "Cost": {"Food": 175}, "ResearchTime": 35}
    figures = {
        "Unit": {"4": unit, "24": unit},
        "Tech": {"1014": {"Cost": {"Food": 50, "Wood": 100}, "ResearchTime": 25}},
        "unit_upgrades": {"24": upgrade, "900": upgrade},
    }
    (tmp_path / "data/trees").mkdir(parents=True)
    (tmp_path / "data/locales/en").mkdir(parents=True)
    (tmp_path / "data/locales/en/strings.json").write_text('{"1014": "Domesti-<br>\\ncation"}')
    (tmp_path / "data/data.json").write_text(json.dumps({"data": figures}))
    (tmp_path / "data/trees/A.json").write_text(json.dumps({"buildings": [], "units_techs": nodes}))
    write_catalogue(read_tech_tree(tmp_path, [items()[TECHNOLOGIES, 716]]), tmp_path / "out.csv")
    assert set((tmp_path / "out.csv").read_text().splitlines()) >= {
        "unit,24,Crossbowman,army,70,27,87,3,4",
        "technology,100,Crossbowman,technology,175,35,87,3,24",
        "technology,1014,Domestication,economy,150,25,68,2,0",
        "technology,716,Supplies,technology,150,35,12,2,0",
    }
