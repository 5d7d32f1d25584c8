"""What a player of StarCraft II is expected to do. Times are game time, not the players' clock."""

from ..coaching import Coaching, Saving, Upgrade, Wording
from .units import WORKER_SECONDS

_BIO = ("Marine", "Marauder")
_GATEWAY = ("Zealot", "Stalker", "Adept", "Sentry")
_ALL_INS = ("one-base", "proxy", "cannon rush", "early pool")

_UPGRADES = (
    Upgrade("Stimpack", 0.3, "", _BIO, "marines and marauders", 16),
    Upgrade("Combat Shield", 0.15, "", ("Marine",), "marines", 24),
    Upgrade("Terran Infantry Weapons Level 1", 0.12, "", _BIO, "marines and marauders", 30),
    Upgrade("Protoss Ground Weapons Level 1", 0.1, "", _GATEWAY, "gateway units", 20),
    Upgrade("Charge", 0.25, "", ("Zealot",), "zealots", 12),
    Upgrade("Metabolic Boost", 0.25, "", ("Zergling",), "zerglings", 24),
    Upgrade("Glial Reconstitution", 0.15, "", ("Roach",), "roaches", 16),
    Upgrade(
        "Zerg Missile Weapons Level 1",
        0.1,
        "",
        ("Roach", "Hydralisk"),
        "roaches and hydralisks",
        24,
    ),
)


def peers(subject: str, faction: str, opening: str | None) -> str | None:
    """An all-in cuts workers and bases on purpose."""
    return None if opening and opening.startswith(_ALL_INS) else f"as {faction}"


COACHING = Coaching(
    kinds={
        "supply_block": Wording(
            "Supply blocks", "Check the supply with every round of production."
        ),
        "worker_gap": Wording(
            "Gaps in worker production", "Cycle through your bases by hotkey, even during a fight."
        ),
        "unspent": Wording(
            "Unspent resources",
            "Spend before you look at your army, and add production if money is left.",
        ),
        "late_base": Wording("Late base", "Expand as soon as your bases are saturated."),
        "late_army_upgrade": Wording(
            "Late upgrade", "Start the upgrade with the first units that need it."
        ),
        "raid": Wording(
            "Workers lost to a raid", "Watch the minimap, and leave a defence in each mineral line."
        ),
        "bad_trade": Wording("Bad trade", "Scout their army before you engage, and retreat early."),
    },
    margins={
        "supply_block": 45,
        "worker_gap": 2,
        "unspent": 600,
        "late_base": 60,
        "late_army_upgrade": 180,
        "raid": 4,
        "bad_trade": 600,
    },
    first_workers=range(12, 14),
    worker_ms=1000 * WORKER_SECONDS,
    worker_cost=50,
    soldier_cost=80,
    gathering=0.68,
    growth_ms=672_000,
    enough_workers=44,
    full_supply=180,
    spell_ms=60_000,
    usual_bank=15,
    fewest_workers=20,
    savings={"Spire": Saving(1600, 0, 130_000)},  # for the first mutalisks
    milestone_gain=0.25,
    upgrades=_UPGRADES,
    peers=peers,
    blocks_ms=1_008_000,
    spendable=400,
)
