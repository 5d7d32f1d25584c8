"""The game's units, buildings and upgrades, by the names that the tracker events give them."""

import re
from functools import cache

from sc2reader.data import unit_lookup

from ..events import Category

TOWN_HALLS = {"CommandCenter": "Terran", "Nexus": "Protoss", "Hatchery": "Zerg"}


def _table(names: dict[Category, str]) -> dict[str, Category]:
    return {name: category for category, line in names.items() for name in line.split()}


# Whatever is not listed is not counted: larvae, MULEs, broodlings and other things that cost
# nothing or expire. Neither are the modes of a unit, such as a sieged tank or a lifted barracks.
UNITS = _table(
    {
        Category.WORKER: "SCV Probe Drone",
        Category.NONE: "Overlord",
        Category.ARMY: """
            Marine Marauder Reaper Ghost GhostAlternate GhostNova Hellion HellionTank WidowMine
            SiegeTank Cyclone Thor WarHound VikingFighter Medivac Liberator Raven Banshee
            Battlecruiser Zealot Stalker Sentry Adept HighTemplar DarkTemplar Archon Observer
            WarpPrism Immortal Colossus Disruptor Phoenix VoidRay Oracle Tempest Carrier Mothership
            MothershipCore Queen Zergling Baneling Roach Ravager Hydralisk LurkerMP Infestor
            SwarmHostMP Ultralisk Mutalisk Corruptor BroodLord Viper Overseer""",
    }
)
BUILDINGS = _table(
    {
        Category.BASE: " ".join(TOWN_HALLS),
        Category.ECONOMY: """
            SupplyDepot Pylon Refinery RefineryRich Assimilator AssimilatorRich Extractor
            ExtractorRich OrbitalCommand""",
        Category.DEFENCE: """
            Bunker MissileTurret SensorTower PlanetaryFortress PhotonCannon ShieldBattery
            SpineCrawler SporeCrawler""",
        Category.ARMY: "Barracks Factory Starport Gateway WarpGate Stargate RoboticsFacility",
        Category.TECHNOLOGY: """
            EngineeringBay Armory GhostAcademy FusionCore BarracksTechLab BarracksReactor
            FactoryTechLab FactoryReactor StarportTechLab StarportReactor Forge CyberneticsCore
            TwilightCouncil TemplarArchive DarkShrine RoboticsBay FleetBeacon SpawningPool
            EvolutionChamber RoachWarren BanelingNest HydraliskDen LurkerDenMP InfestationPit Spire
            GreaterSpire UltraliskCavern NydusNetwork NydusCanal Lair Hive""",
    }
)
# The tracker events tell when these are finished, and not when they were begun. In game seconds.
WORKER_SECONDS = 17
BUILDING_MORPH_SECONDS = {
    "OrbitalCommand": 35, "PlanetaryFortress": 50, "Lair": 80, "Hive": 100, "GreaterSpire": 100,
    "LurkerDenMP": 120,
}  # fmt: skip
# What something else turns into for good, at a price.
MORPHS = frozenset(
    {"Baneling", "Ravager", "LurkerMP", "BroodLord", "Overseer", "Mothership"}
    | BUILDING_MORPH_SECONDS.keys()
)
COSMETIC = ("Spray", "Reward", "GameHeart")  # how the names of some "upgrades" start

# sc2reader's facts of each unit and building, by its name in lower case.
FACTS = {name: facts for race in unit_lookup.values() for name, facts in race.items()}
FACTS["shieldbattery"] = {"minerals": 100, "is_building": True}  # it lacks these
FACTS["liberator"] = {"minerals": 150, "vespene": 150, "supply": 3}
FACTS["lurkerdenmp"] = FACTS["lurkerden"]
FACTS["helliontank"] = FACTS["battlehellion"]

_TITLES = {
    "GhostAlternate": "Ghost",
    "GhostNova": "Ghost",
    "HellionTank": "Hellbat",
    "BattleHellion": "Hellbat",
    "VikingFighter": "Viking",
    "NydusCanal": "Nydus Worm",
    "TemplarArchive": "Templar Archives",
    "AdeptPiercingAttack": "Resonating Glaives",
    "BansheeCloak": "Cloaking Field",
    "BansheeSpeed": "Hyperflight Rotors",
    "BattlecruiserEnableSpecializations": "Weapon Refit",
    "BlinkTech": "Blink",
    "CarrierLaunchSpeedUpgrade": "Graviton Catapult",
    "CentrificalHooks": "Centrifugal Hooks",
    "CycloneLockOnDamageUpgrade": "Mag-Field Accelerator",
    "DarkTemplarBlinkUpgrade": "Shadow Stride",
    "DiggingClaws": "Adaptive Talons",
    "DrillClaws": "Drilling Claws",
    "EvolveGroovedSpines": "Grooved Spines",
    "EvolveMuscularAugments": "Muscular Augments",
    "HiSecAutoTracking": "Hi-Sec Auto Tracking",
    "HighCapacityBarrels": "Infernal Pre-Igniter",
    "HydraliskSpeedUpgrade": "Muscular Augments",
    "InfestorEnergyUpgrade": "Pathogen Glands",
    "LiberatorAGRangeUpgrade": "Advanced Ballistics",
    "LurkerRange": "Seismic Spines",
    "ObserverGraviticBooster": "Gravitic Boosters",
    "PhoenixRangeUpgrade": "Anion Pulse-Crystals",
    "PsiStormTech": "Psionic Storm",
    "PunisherGrenades": "Concussive Shells",
    "ShieldWall": "Combat Shield",
    "TempestGroundAttackUpgrade": "Tectonic Destabilizers",
    "TerranBuildingArmor": "Neosteel Armor",
    "VoidRaySpeedUpgrade": "Flux Vanes",
    "WarpGateResearch": "Warp Gate",
    "hydraliskspeed": "Grooved Spines",
    "overlordspeed": "Pneumatized Carapace",
    "overlordtransport": "Ventral Sacs",
    "zerglingattackspeed": "Adrenal Glands",
    "zerglingmovementspeed": "Metabolic Boost",
}


@cache
def worth(name: str) -> tuple[int, float]:
    """What a unit cost in minerals plus gas, and the supply that it takes."""
    facts = FACTS.get(name.lower()) or FACTS[title(name).replace(" ", "").lower()]
    return facts["minerals"] + facts["vespene"], facts["supply"]


@cache
def title(name: str) -> str:
    """The name that players see: "Siege Tank" for SiegeTank, and "Blink" for BlinkTech."""
    plain = re.sub("(MP|Rich)$", "", name).replace("Armors", "Armor")
    return _TITLES.get(name) or re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", plain)
