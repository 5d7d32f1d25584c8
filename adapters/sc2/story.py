"""What players of StarCraft II find worth saying, and what they call an opening."""

from collections.abc import Sequence

from ..events import Opening, Step, Vocabulary

_HALLS = frozenset({"Command Center", "Nexus", "Hatchery"})
_FIRST_ARMIES = {"Barracks": "barracks", "Gateway": "gate"}
_TECHNOLOGY = frozenset({"Factory", "Stargate", "Robotics Facility", "Twilight Council"})
_PROXIES = frozenset({*_FIRST_ARMIES, *_TECHNOLOGY, "Starport", "Dark Shrine"})
_EARLY_POOL_MS = 45_000
_NUMBERS = ("one", "two", "three")

_LATE_GAME = {"Battlecruiser", "Carrier", "Tempest", "Mothership", "Ultralisk", "Brood Lord"}
_SURPRISES = {"Dark Shrine", "Spire", "Nydus Worm", "Hive"}
_KEY_UPGRADES = {
    "Stimpack", "Cloaking Field", "Infernal Pre-Igniter", "Personal Cloaking",
    "Blink", "Charge", "Resonating Glaives", "Psionic Storm", "Extended Thermal Lance",
    "Centrifugal Hooks", "Glial Reconstitution", "Burrow", "Grooved Spines",
    "Adrenal Glands", "Chitinous Plating", "Seismic Spines",
}  # fmt: skip
_WEAPONS = (
    "Terran Infantry", "Terran Vehicle", "Protoss Ground", "Protoss Air",
    "Zerg Melee", "Zerg Missile",
)  # fmt: skip


def opening(steps: Sequence[Step]) -> Opening | None:
    """What a player builds before expanding, or in place of it."""
    last, name = steps[-1], steps[-1].name
    if last.kind != "building":
        return None
    if last.forward:
        if name == "Photon Cannon":
            return Opening("cannon rush", "a")
        return Opening(f"proxy {name.lower()}", "a") if name in _PROXIES | _HALLS else None
    if name == "Spawning Pool":
        early = last.game_ms < _EARLY_POOL_MS
        return Opening("early pool", "an") if early else Opening("pool first")
    if name in _TECHNOLOGY:
        return Opening(f"one-base {name.lower()}", "a")
    armies = [_FIRST_ARMIES[step.name] for step in steps if step.name in _FIRST_ARMIES]
    if len(armies) == len(_NUMBERS):
        return Opening(f"one-base three-{armies[0]}", "a")
    if name not in _HALLS:
        return None
    if armies:
        return Opening(f"{_NUMBERS[len(armies) - 1]}-{armies[0]} expansion", "a")
    forge = any(step.name == "Forge" for step in steps)
    return Opening("forge expansion", "a") if forge else Opening(f"{name.lower()} first")


VOCABULARY = Vocabulary(
    milestone="finished a {}",
    bases=_HALLS,
    landmarks=frozenset({"Nydus Worm"}),
    first_buildings=frozenset(
        {"Starport", "Ghost Academy", "Fusion Core", "Stargate", "Robotics Bay", "Twilight Council"}
        | {"Templar Archives", "Fleet Beacon", "Lair", "Roach Warren", "Baneling Nest"}
        | {"Lurker Den", "Greater Spire", *_SURPRISES}
    ),
    forward_buildings=_PROXIES | {"Photon Cannon", "Bunker", "Spine Crawler", "Shield Battery"},
    upgrades=frozenset(
        _KEY_UPGRADES | {f"{kind} Weapons Level {level}" for kind in _WEAPONS for level in "23"}
    ),
    plain_units=frozenset(
        {"Overlord", "Overseer", "Queen", "Observer", "Marine", "Reaper", "Marauder", "Medivac"}
        | {"Zealot", "Stalker", "Adept", "Sentry", "Warp Prism", "Zergling", "Roach", "Hellion"}
    ),
    small_units={"Zergling": 0.4, "Marine": 0.7},
    plurals={"Colossus": "Colossi", "Templar": "Templar", "ves": "ves"},
    major=frozenset({"Third base", *_LATE_GAME, *_SURPRISES}),
    opening=opening,
)
