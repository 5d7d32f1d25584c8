"""What a game must tell for its players to get lessons. Nothing on the live path imports this."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Literal, NamedTuple

import msgspec

LessonKind = Literal[
    "idle", "worker_gap", "supply_block", "unspent", "late_age", "late_base",
    "late_economy_upgrade", "late_army_upgrade", "raid", "bad_trade",
]  # fmt: skip
COACHED = ("aoe2", "sc2")


class Wording(NamedTuple):
    title: str  # as the game's players call the mistake
    advice: str


class Upgrade(NamedTuple):
    """One that nearly every player wants, once there is enough for it to improve."""

    name: str
    gain: float  # roughly what it adds, as a share of the income or of those units' worth
    after: str = ""  # the milestone that it needs
    units: tuple[str, ...] = ()  # that it improves, by their first names; none for the economy
    noun: str = ""  # for those
    due_from: int = 0  # from how many of them, or of workers, it is due
    spared: tuple[str, ...] = ()  # the factions that get it free, or cannot get it


class Saving(NamedTuple):
    """Resources that are kept back on purpose, around a line of the build order."""

    amount: int
    before_ms: int
    after_ms: int = 0


class Coaching(msgspec.Struct, frozen=True, kw_only=True):
    kinds: Mapping[LessonKind, Wording]  # of lesson that the game has
    # By how much a habit must exceed the winners' to be a lesson: in workers for idle time, gaps
    # and raids, in resources for what lay unspent and for trades, and otherwise in game seconds.
    margins: Mapping[LessonKind, int]
    first_workers: range  # with any other start, timings cannot be compared
    worker_ms: int  # to make one
    worker_cost: int
    soldier_cost: int  # of a usual one
    gathering: float  # what a worker brings in a game second
    growth_ms: int  # until then, a player should be making workers without a break
    enough_workers: int  # or until there are so many
    grown_at: str = ""  # or until this milestone
    slow_starters: tuple[str, ...] = ()  # factions that cannot make a worker at once
    full_supply: int  # from here on, resources pile up because there is nothing to buy
    spell_ms: int  # for how long resources must lie before they count as unspent
    usual_bank: int  # for each worker, in any well-run economy
    fewest_workers: int  # fewer count as so many, which steadies the bank per worker early on
    savings: Mapping[str, Saving]
    milestone_gain: float  # roughly what the next milestone adds, as a share of the income
    upgrades: tuple[Upgrade, ...]
    # The group of players, such as "as Zerg", with whom one of this faction and opening is
    # compared on a subject: a milestone or "workers". None if the plan is to be behind in it.
    peers: Callable[[str, str, str | None], str | None]
    # For "idle".
    base: str = "base"  # what makes the workers
    house: str = "building"  # what makes room for more
    housed_sure_losses: int = 0  # after more losses, a wait for a house cannot be told
    # For "supply_block".
    blocks_ms: int = 0  # until when they count
    spendable: int = 0  # with less in the bank, a block holds little up


def coaching_of(game: str) -> Coaching | None:
    return import_module(f".{game}.coaching", __package__).COACHING if game in COACHED else None
