"""Reads deaths, income and unpaid orders from how a player's sums change between snapshots.

One sum, the timers, adds up what villagers carry, the food on living herd animals, and the seconds
that each corpse has left. A corpse starts with 300 and loses 1 a second. So once the decay of the
known corpses is allowed for, each step of about 300 is a death. Loads and sheep are smaller steps.

The bank and the timers together are all that a player holds. Gathering raises that steadily, since
dropping off a load only moves it from one to the other. How far it falls short of that rise is what
was really spent. Orders beyond that were never paid for: the game records a hasty second click
before the player's screen shows that the food is gone.
"""

from math import floor

from ...kernel import inner, wide
from ..events import Category, Record
from .catalogue import BUILDINGS, UNITS
from .production import remove
from .state import CORPSE_EXCESS, CORPSE_SECONDS, FOUNDATION_EXCESS, SHEEP_FOOD

_RUBBLE_SECONDS = 60  # a building leaves a timer too, and players delete their starting walls
_SURE_STEP = 0.62  # the part of a step that counts as one, up or down; loads make smaller ones
_SURPLUS_KEPT = 0.6  # from one snapshot to the next, as the loads return to their usual level
_TAKE_BACK_S = 60
_MOST_DEATHS = 1000  # between two snapshots

# A finished pasture shows as a leap in the sum of type ids, and comes with animals to live off.
_PASTURE_TYPES, _PASTURE_FOOD = 55_000, 400
_GRAZING_MEMORY_S = 120

_HOUSE_COST = 25  # too little to tell whether it was paid
_UNPAID_SHARE, _UNIT_PROOF = 0.45, 10  # what must be unspent: of a unit's cost, and over the noise
_SURELY_PAID = -20  # so much more was spent than ordered that no order is in doubt
_INCOME_MEMORY_S, _STEADY_MEMORY_S = 45, 150
_NOISE_MEMORY = 0.05
_BEST_RATE = 0.7  # more than any worker gathers in a second


@inner
def count_deaths(
    player: Record, since_ms: int, now_ms: int, types: int, excess: int, timers: int, herd: bool
) -> tuple[int, float]:
    """The deaths since the last snapshot, and the rise of the timers that is not from corpses.

    ``herd`` says that animals were found, whose food may pass for a corpse's timer.
    """
    rise, died, second = float(timers - player["timers"]), player["died"], now_ms // 1000
    # The most that new corpses can have added to the excess, if all the flares have gone out.
    flares = max(player["excess"] - CORPSE_EXCESS * player["corpses"], 0)
    added = excess - player["excess"] + flares - FOUNDATION_EXCESS * player["placed"]
    for passed in range(max(since_ms // 1000, second - CORPSE_SECONDS) + 1, second + 1):
        rise += player["corpses"]
        added += CORPSE_EXCESS * died[passed % CORPSE_SECONDS]
        player["corpses"] -= died[passed % CORPSE_SECONDS]
        died[passed % CORPSE_SECONDS] = 0
    seconds = (now_ms - since_ms) / 1000
    pastures = floor((types - player["types"]) / _PASTURE_TYPES + 0.5) * player["has_pastures"]
    rise += player["grazing"] * seconds - _PASTURE_FOOD * max(pastures, 0)
    rubble = min(max(rise, 0.0), _RUBBLE_SECONDS * player["razed"])
    rise -= rubble
    player["razed"] = (player["razed"] - rubble / _RUBBLE_SECONDS) / 2  # they fall a little later

    age = min(int(seconds / 2), CORPSE_SECONDS // 2)  # of a new corpse, on average
    step = CORPSE_SECONDS - age
    height = (rise + player["surplus"]) / step
    steps = floor(abs(height) + 1 - _SURE_STEP)
    if height < 0:
        steps = -steps
    most = min(max(added, 0) // CORPSE_EXCESS + player["corpses"], _MOST_DEATHS)
    if herd:
        most = 0
    if steps > most:  # no such corpses are among the states: a flock of sheep was found
        steps, player["surplus"] = most, most * step - rise
    if steps > 0:
        player["died_second"] = second - age
    # A step down takes back a death that was only many loads at once.
    slot = player["died_second"] % CORPSE_SECONDS
    recent = second - player["died_second"] < _TAKE_BACK_S and pastures == 0
    steps = max(steps, -wide(died[slot]) * recent)
    died[slot] += steps
    player["corpses"] += steps
    rise -= steps * step
    if pastures:
        rise = 0.0  # how much food came or went with them is known only roughly
    elif player["has_pastures"]:
        player["grazing"] = max(player["grazing"] - rise / (seconds + _GRAZING_MEMORY_S), 0.0)
    player["surplus"] = min(max(_SURPLUS_KEPT * (player["surplus"] + rise), -step / 2), step / 2)
    deaths = max(steps - player["overcounted"], 0)
    player["overcounted"] += deaths - steps
    return deaths, rise


@inner
def settle(state: Record, player: Record, banked: int, rise: float, absent: int) -> None:
    """Take back the newest orders that went unpaid, given the rises of the bank and the timers."""
    seconds = (state["clock_ms"] - state["snapshot_ms"]) / 1000
    expected = player["income"] * seconds
    if not player["traded"]:
        # The margin widens fast with the noise, so that in a large economy few orders are doubted.
        margin = 10 + player["noise"] * (2 + player["noise"] / 12)
        sheep = max(
            int((rise - expected) / SHEEP_FOOD + 0.25), 0
        )  # found; loads cannot rise so fast
        unpaid = banked + rise - SHEEP_FOOD * sheep + player["spent"] - expected
        if unpaid < -margin - 15 and rise < -SHEEP_FOOD / 2:
            unpaid += SHEEP_FOOD  # one was slaughtered, and its carcass belongs to nobody
        unpaid = _take_back_buildings(state, player, unpaid, absent)
        unpaid = _take_back_units(state, player, unpaid, margin + _UNIT_PROOF)
        # Unpaid orders can only make the error positive, so the negative errors are all noise.
        error = min(max(unpaid, -3 * margin), 3 * margin)
        player["noise"] += _NOISE_MEMORY * (max(-error, 0.0) - player["noise"])
        gathered = min(max(expected + error, 0.0), _BEST_RATE * (player["workers"] + 5) * seconds)
        player["income"] += (gathered - expected) / (seconds + _INCOME_MEMORY_S)
    steadying = seconds / (seconds + _STEADY_MEMORY_S)
    player["steady_income"] += steadying * (player["income"] - player["steady_income"])
    player["gathered"] += player["income"] * seconds
    player["spent"], player["placed"], player["traded"] = 0, 0, False


@inner
def _take_back_buildings(state: Record, player: Record, unpaid: float, absent: int) -> float:
    """A foundation appears at once, so the newest go while both objects and payments are absent."""
    for index in range(player["job_count"] - 1, -1, -1):
        job = player["jobs"][index]
        if job["ordered_ms"] < state["snapshot_ms"] or absent <= 0 or unpaid <= 0:
            break
        cost = state["catalogue"][job["table"], job["item"]]["cost"]
        if job["table"] == BUILDINGS and cost > _HOUSE_COST:
            unpaid -= cost
            absent -= 1
            remove(state, player, index, state["clock_ms"])
    return unpaid


@inner
def _take_back_units(state: Record, player: Record, unpaid: float, proof: float) -> float:
    """Only a hasty order can go unpaid. Where the sums leave that open, census.py decides later."""
    for index in range(player["job_count"] - 1, -1, -1):
        job = player["jobs"][index]
        if job["ordered_ms"] < state["snapshot_ms"]:
            break
        entry = state["catalogue"][job["table"], job["item"]]
        if job["table"] != UNITS or not job["hasty"]:
            continue
        if unpaid > max(_UNPAID_SHARE * entry["cost"], proof):
            unpaid -= entry["cost"]
            remove(state, player, index, wide(job["due_ms"] - job["work_ms"]))
        elif unpaid > _SURELY_PAID and entry["category"] == Category.WORKER:
            player["doubtful"] += 1
    return unpaid
