"""What each ability id of a replay means in the neutral vocabulary."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from sc2reader.data import datapacks, train_commands
from sc2reader.resources import Replay

from ..events import UNKNOWN, Category, Kind, Records
from .archive import Archive
from .units import BUILDINGS, FACTS, UNITS, title


class Meaning(NamedTuple):
    kind: Kind
    category: Category = Category.NONE
    item: int = UNKNOWN
    cost: float = 0.0
    work_ms: int = 0
    name: str = ""  # of what it makes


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

_CATEGORIES = UNITS | BUILDINGS | {"Overlord": Category.ECONOMY}
_CATEGORIES |= dict.fromkeys(("Ghost", "Infestor", "HighTemplar"), Category.COMPLEX)
_UNIT_IDS = {name: number for number, name in enumerate(sorted(FACTS))}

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


def explain(events: Records, archive: Archive) -> dict[tuple[int, int], str]:
    """Give each ABILITY event its meaning. Returns the names of the items, by kind and item."""
    rows = np.flatnonzero(events["kind"] == Kind.ABILITY)
    used, which = np.unique(events["item"][rows], return_inverse=True)
    known = _abilities(archive)
    meanings = [
        meaning_of(known[key].name, key) if key in known else UNNAMED for key in used.tolist()
    ]
    for place, field in enumerate(("kind", "category", "item", "value", "work_ms")):
        events[field][rows] = np.array([meaning[place] for meaning in meanings])[which]
    events["amount"] = (events["kind"] >= Kind.BUILD) & (events["kind"] <= Kind.CANCEL)
    return {(meaning.kind, meaning.item): meaning.name for meaning in meanings if meaning.name}


def _abilities(archive: Archive) -> dict[int, Any]:
    known = next((pack.abilities for fits, pack in _own_choices() if fits(archive)), {})
    if archive.expansion == "LotV":
        tables = datapacks["LotV"]
        for builds, better in _BETTER_TABLES:
            if archive.build in builds:
                known = tables[better].abilities
        if archive.build in _GAPPED_BUILDS:
            known = {key - _LINK: named for key, named in tables["53644"].abilities.items()} | known
    return known


@cache
def _own_choices() -> list[tuple[Callable[[Archive], bool], Any]]:
    """sc2reader's ability tables, each with its test of a replay's expansion and build."""
    replay: Any = Replay.__new__(Replay)
    replay.registered_datapacks = []
    replay.register_default_datapacks()
    return replay.registered_datapacks


@cache
def meaning_of(name: str, ability_id: int) -> Meaning:
    for pattern, meaning in _BY_NAME:
        if re.fullmatch(pattern, name):
            upgrade = re.sub("^(Research|Evolve|Upgrade)", "", name)
            named = title(upgrade) if meaning.kind is Kind.RESEARCH else ""
            return meaning._replace(item=ability_id, name=named)
    product, seconds = train_commands.get(name) or (re.sub("^(Train|Build|MorphTo)", "", name), 0)
    unit = FACTS.get(product.lower(), {})
    cost = unit.get("minerals", 0) + unit.get("vespene", 0)
    if product == name or not cost:  # free things, such as MULEs and creep tumours, are cast
        return UNNAMED._replace(item=ability_id)
    kind, usual = (
        (Kind.BUILD, Category.TECHNOLOGY)
        if unit.get("is_building")
        else (Kind.TRAIN, Category.ARMY)
    )
    category = _CATEGORIES.get(product, usual)
    item = _UNIT_IDS[product.lower()]
    return Meaning(kind, category, item, cost, int(seconds * 1000), title(product))
