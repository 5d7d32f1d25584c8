"""What a player of Age of Empires II is expected to do. Bonuses are those of April 2026."""

from ..coaching import Coaching, Saving, Upgrade, Wording
from .catalogue import AGES

_FEUDAL, _CASTLE, _IMPERIAL = AGES
_ARCHERS = ("Archer", "Cavalry Archer")
_SHOOTERS = (*_ARCHERS, "Skirmisher")
_RIDERS = ("Knight", "Camel Scout", "Camel Rider", "Steppe Lancer")
_NO_FEUDAL_WAR = ("fast castle", "no Feudal army")

# Only upgrades up to Castle Age, since civilisations differ too much in what they have later.
_UPGRADES = (
    Upgrade("Double-Bit Axe", 0.07, _FEUDAL, spared=("Burmese",)),
    Upgrade("Bow Saw", 0.07, _CASTLE, spared=("Burmese",)),
    Upgrade("Wheelbarrow", 0.05, _CASTLE, due_from=40, spared=("Vikings",)),
    Upgrade("Fletching", 0.2, _FEUDAL, _SHOOTERS, "archers and skirmishers", 6),
    Upgrade("Bodkin Arrow", 0.2, _CASTLE, _SHOOTERS, "archers and skirmishers", 15),
    Upgrade("Ballistics", 0.15, _CASTLE, _ARCHERS, "archers", 30),
    Upgrade("Scale Barding Armor", 0.15, _CASTLE, _RIDERS, "heavy cavalry", 6),
    Upgrade("Chain Barding Armor", 0.15, _CASTLE, _RIDERS, "heavy cavalry", 12),
)


def peers(subject: str, faction: str, opening: str | None) -> str | None:
    if subject == _FEUDAL:
        # These click up later on purpose, with the food for Castle Age or an army in Dark Age.
        return "with a slow Dark Age" if opening in (*_NO_FEUDAL_WAR, "militia rush") else ""
    if subject == _CASTLE:
        if faction == "Cumans":  # who boom on a second town centre in Feudal Age
            return None
        return "with no Feudal army" if opening in (*_NO_FEUDAL_WAR, None) else "with a Feudal army"
    return ""


COACHING = Coaching(
    kinds={
        "idle": Wording(
            "Idle town centre", "Keep two villagers queued, and build each house early."
        ),
        "unspent": Wording(
            "Unspent resources",
            "Add production buildings or town centres, and move villagers off what piles up.",
        ),
        "late_age": Wording(
            "Late age", "Add farms sooner, and pause the army in time to click up."
        ),
        "late_economy_upgrade": Wording(
            "Late economy upgrade",
            "Visit the lumber camp and the town centre on reaching each age.",
        ),
        "late_army_upgrade": Wording(
            "Late army upgrade",
            "Upgrade an army before it fights, even at the price of a few units.",
        ),
        "raid": Wording(
            "Villagers lost to a raid",
            "Wall the woodlines and the gold, and garrison at the first alarm.",
        ),
    },
    margins={
        "idle": 2,
        "unspent": 600,
        "late_age": 60,
        "late_economy_upgrade": 180,
        "late_army_upgrade": 180,
        "raid": 4,
    },
    first_workers=range(3, 8),
    worker_ms=25_000,
    worker_cost=50,
    soldier_cost=90,
    gathering=0.35,
    growth_ms=1_500_000,
    enough_workers=60,
    grown_at=_CASTLE,
    slow_starters=("Chinese", "Maya", "Mayans"),
    full_supply=180,
    spell_ms=90_000,
    usual_bank=15,
    fewest_workers=20,
    savings={
        _FEUDAL: Saving(500, 180_000),
        _CASTLE: Saving(1000, 300_000),
        _IMPERIAL: Saving(1800, 300_000),
        "Castle": Saving(650, 300_000),
    },
    milestone_gain=0.4,
    upgrades=_UPGRADES,
    peers=peers,
    base="town centre",
    house="house",
    housed_sure_losses=2,
)
