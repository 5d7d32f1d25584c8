"""What each ability id of a replay means in the neutral vocabulary."""

import re
from typing import Any, NamedTuple

from sc2reader.data import datapacks, train_commands, unit_lookup

from ..events import UNKNOWN, Category, Kind

TOWN_HALLS = {"CommandCenter": "Terran", "Nexus": "Protoss", "Hatchery": "Zerg"}


class Meaning(NamedTuple):
    kind: Kind
    category: Category = Category.NONE
    item: int = UNKNOWN
    cost: float = 0.0
    work_ms: int = 0


UNNAMED = Meaning(Kind.ABILITY)

# The abilities that the SkillCraft supplement codes as complex, by sc2reader's names. Steady
# Targeting (ChannelSnipe) and the Nexus's recall took the places of Sniper Round and Mass Recall.
_COMPLEX_ABILITIES = (
    "250mmStrikeCannons|Blink|(Cancel)?GravitonBeam|Contaminate|Corruption|EMPRound|Feedback"
    "|ForceField|FungalGrowth|SpawnInfestedTerran|.*MassRecall.*|InfestorNeuralParasite"
    "|PsionicStorm|SeekerMissile|SniperRound|ChannelSnipe|SpawnChangeling|TacticalNukeStrike"
    "|QueenTransfusion|Vortex|YamatoGun"
)
_BY_NAME = (
    (_COMPLEX_ABILITIES, Meaning(Kind.ABILITY, Category.COMPLEX)),
    ("(Battlecruiser)?Attack|AttackWidowMine|ScanMove|Patrol", Meaning(Kind.ATTACK)),
    ("Move", Meaning(Kind.MOVE)),
    (".*Gather|.*Repair", Meaning(Kind.ORDER)),
    ("Set.*Rally.*", Meaning(Kind.RALLY)),
    ("Cancel(Last|Slot)", Meaning(Kind.CANCEL)),
    ("Cancel.*|Stop|HoldPos.*|ReturnCargo", Meaning(Kind.OTHER)),
    (r"(Research|Evolve).*|Upgrade(?!To).*", Meaning(Kind.RESEARCH, Category.TECHNOLOGY)),
)

_PRODUCTS = {
    Category.WORKER: "SCV Probe Drone",
    Category.COMPLEX: "Ghost Infestor HighTemplar",
    Category.BASE: " ".join(TOWN_HALLS),
    Category.ECONOMY: "SupplyDepot Pylon Overlord Refinery Assimilator Extractor OrbitalCommand",
    Category.DEFENCE: "Bunker MissileTurret SensorTower PlanetaryFortress PhotonCannon"
    " ShieldBattery SpineCrawler SporeCrawler",
    Category.ARMY: "Barracks Factory Starport Gateway WarpGate Stargate RoboticsFacility",
}
_CATEGORIES = {name: category for category, names in _PRODUCTS.items() for name in names.split()}
_UNITS = {name: facts for race in unit_lookup.values() for name, facts in race.items()}
_UNITS["shieldbattery"] = {"minerals": 100, "is_building": True}  # sc2reader lacks these
_UNITS["lurkerdenmp"] = _UNITS["lurkerden"]
_UNIT_IDS = {name: number for number, name in enumerate(sorted(_UNITS))}

# sc2reader names abilities from tables that it files under the build at which they were exported,
# which is often later than the build that introduced them. For these builds, a later table names
# every command that real replays hold and sc2reader's own choice does not.
_BETTER_TABLES = (
    (range(51702, 53644), "53644"),
    (range(64128, 70154), "70154"),
    (range(72282, 76114), "76114"),
    (range(93333, 95122), "96883"),
)
# The table of these builds lacks all production. That of 53644 has it, one ability link higher.
_GAPPED_BUILDS = range(47185, 48258)
_LINK = 1 << 5


def meanings(replay: Any, used: set[int]) -> dict[int, Meaning]:
    """The meaning of each ability id in ``used``."""
    known = replay.datapack.abilities if replay.datapack else {}
    if replay.expansion == "LotV":
        tables = datapacks["LotV"]
        for builds, better in _BETTER_TABLES:
            if replay.build in builds:
                known = tables[better].abilities
        if replay.build in _GAPPED_BUILDS:
            known = {key - _LINK: named for key, named in tables["53644"].abilities.items()} | known
    return {key: meaning_of(known[key].name, key) if key in known else UNNAMED for key in used}


def meaning_of(name: str, ability_id: int) -> Meaning:
    for pattern, meaning in _BY_NAME:
        if re.fullmatch(pattern, name):
            return meaning._replace(item=ability_id)
    product, seconds = train_commands.get(name) or (re.sub("^(Train|Build|MorphTo)", "", name), 0)
    unit = _UNITS.get(product.lower(), {})
    cost = unit.get("minerals", 0) + unit.get("vespene", 0)
    if product == name or not cost:  # free things, such as MULEs and creep tumours, are cast
        return UNNAMED._replace(item=ability_id)
    kind, usual = (
        (Kind.BUILD, Category.TECHNOLOGY)
        if unit.get("is_building")
        else (Kind.TRAIN, Category.ARMY)
    )
    category = _CATEGORIES.get(product, usual)
    return Meaning(kind, category, _UNIT_IDS[product.lower()], cost, int(seconds * 1000))
