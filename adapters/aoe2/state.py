"""What the body decoder remembers between chunks, and how it writes an event."""

import numpy as np

from ...kernel import inner
from ..events import MAX_PLAYERS, UNKNOWN, Category, Record, Records
from .catalogue import AGES, ENTRY, IDS
from .layouts import LAYOUT, Operation

MAX_SUBJECTS = 255  # the count is one byte; the game selects at most 60
OBJECT_SLOTS = 1 << 18  # ids wrap around here; a long team game stays below
MAX_JOBS = MAX_SOLDIERS = MAX_UNNAMED = 255  # per player; more are left out
CORPSE_SECONDS = 300
SHEEP_FOOD = 100  # and that of most other herd animals
# A player's excess is the sum of states, less 2 for each object: that is the state of a living one.
CORPSE_EXCESS, FOUNDATION_EXCESS = 3, -2
CELL_TILES, CELLS = 8, 128  # a coarse grid over the map
NEVER = (1 << 31) - 1
SKIPPED, UNKNOWN_UNIT = range(2)  # the decoder's notes

# One of the game's objects, by id.
OBJECT = np.dtype(
    [
        ("owner", "u1"),  # plus 1, so that 0 is UNKNOWN
        ("role", "i1"),  # see roster.py
        ("place", "u1"),  # of a soldier in its owner's roster, plus 1
        ("named", "?"),  # a worker who has been matched with a birth; see census.py
        ("load", "u1"),  # the jobs in a building's queue
    ]
)

# Something that was ordered and is not finished. See production.py.
JOB = np.dtype(
    [
        ("building", "i4"),  # whose queue it is in; UNKNOWN for construction, which has no queue
        ("ordered_ms", "i4"),
        ("work_ms", "i4"),
        ("due_ms", "i4"),  # NEVER while it waits for its turn
        ("item", "i2"),
        ("table", "u1"),
        ("hasty", "?"),  # ordered before the player's screen could show the cost of the last one
    ],
    align=True,
)

# A soldier who was given an order, and may still be alive. See roster.py.
SOLDIER = np.dtype([("id", "i4"), ("seen_ms", "i4"), ("alive", "f4"), ("risk", "f4")], align=True)

_BY_AGE = (len(AGES) + 1,)
PLAYER = np.dtype(
    [
        ("side", "i8"),
        ("is_ai", "?"),
        ("senders", "i8"),  # the co-op partners who have not resigned
        # The civilisation's bonuses, by category.
        ("haste", "f8", (*_BY_AGE, len(Category))),
        ("gifts", "i8", (len(Category),)),  # villagers who come with a finished technology
        ("extra_room", "f8", (len(Category),)),
        # Ages.
        ("age", "i8"),  # how many have been reached
        ("age_ms", "i8"),  # when the next will be announced
        ("earliest_ms", "i8", _BY_AGE),  # the soonest that each can come, after its first click
        # Production.
        ("job_count", "i8"),
        ("ordered_ms", "i8"),  # of the last job
        ("centre", "i8"),  # the first town centre that was given work
        ("idle_since_ms", "i8"),
        ("idle_ms", "i8"),
        ("housed_ms", "i8"),  # the part of that for which a villager waited for a house
        ("nursery", "i8"),  # the building that made the latest worker
        ("room", "f8"),  # in all that has been ordered
        ("unfinished_room", "f8"),  # the part of that which is still being built
        ("population_limit", "f8"),
        ("houseless", "?"),  # needs no houses, as Huns do not
        ("buildings", "f8"),
        ("castles", "f8"),
        ("warships", "f8"),  # all match
        ("has_pastures", "?"),
        # Accounts: the last snapshot's sums, and what has happened since. See accounts.py.
        ("bank", "i8"),
        ("types", "i8"),
        ("excess", "i8"),
        ("timers", "i8"),
        ("objects", "i8"),
        ("ids", "i8"),
        ("spent", "f8"),
        ("placed", "i8"),
        ("razed", "f8"),  # by the player, and not yet seen as rubble
        ("traded", "?"),  # or was given a refund of unknown size
        ("surplus", "f8"),  # how far the timers stand above their usual level
        ("grazing", "f8"),  # the food a second that is taken from the animals of pastures
        ("income", "f8"),  # resources a second
        ("steady_income", "f8"),
        ("gathered", "f8"),
        ("corpses", "i8"),
        ("died", "i2", (CORPSE_SECONDS,)),  # by second, as a ring
        ("died_second", "i8"),  # of the latest
        ("overcounted", "i8"),  # deaths that were reported and then taken back
        ("noise", "f8"),  # the mean error of the expected rise in what is held
        ("recent_deaths", "f8"),
        # The census. See census.py.
        ("lasting", "i8"),  # the last snapshot's objects, less corpses and flares
        ("first_workers", "i8"),  # as the header states them
        ("most_units", "i8"),  # that its count of objects allows
        ("new_workers", "i8"),  # since then
        ("new_soldiers", "i8"),
        ("walled", "?"),  # since then; how many tiles a wall order places is not known
        ("doubtful", "f8"),  # recent orders for workers that may not have been paid for
        ("overdue", "i8"),  # births that the last snapshot should have shown, and did not
        ("unnamed_count", "i8"),
        # Standing. See roster.py.
        ("workers", "f8"),
        ("army", "f8"),
        ("first_army", "f8"),  # at the start
        ("recruits", "f8"),  # soldiers ordered; before the first, no new unit can be one
        ("unseen", "f8"),  # the part of the army that has had no order yet
        ("soldier_cost", "f8"),  # a running mean
        ("dead", "f8"),
        ("dead_workers", "f8"),
        ("missing", "f8"),  # soldiers who have left the army, for any reason
        ("sunk", "f8"),
        ("doubt", "f8"),  # the variance of the workers' share in recent deaths
        ("raided", "f8"),  # recent signs that workers are under attack
        ("engaged", "f8"),  # and that soldiers are
        ("soldier_count", "i8"),
        ("jobs", JOB, (MAX_JOBS,)),
        ("soldiers", SOLDIER, (MAX_SOLDIERS,)),
        # For each worker whose id is not known yet: the highest id that was seen before the birth.
        ("unnamed", "i4", (MAX_UNNAMED,)),
        ("researched", "u1", (IDS,)),
    ],
    align=True,
)

_BY_PLAYER = (MAX_PLAYERS + 1,)
STATE = np.dtype(
    [
        # Output of the current feed.
        ("size", "i8"),
        ("subjects_size", "i8"),
        # Framing.
        ("clock_ms", "i8"),
        ("operation", "i8"),  # of the last record
        ("lengths", "i8", (len(Operation),)),
        ("trigger_measured", "?"),  # its length has changed between saves, and is found by trial
        ("gap_at", "i8"),  # the offset of skipped bytes, until it is known that no time was lost
        ("gap_steps", "i8"),  # the work of all searches so far
        ("lag_ms", "i8"),  # how far the time that actions state is ahead of the clock
        ("floor_ms", "i8"),  # the clock before it was last put back
        ("chapter_due", "?"),
        ("definitive", "?"),
        ("wants_cameras", "?"),
        ("saw_camera", "?"),
        ("recorder", "u1"),
        ("camera", "f4", (2,)),
        # Counts for `inspect`.
        ("snapshots", "i8"),
        ("malformed", "i8"),
        ("actions", "i8", (256,)),
        ("seat_at", "i8"),  # where a resignation has the lobby slot
        ("dropped_at", "i8"),  # and where it says that the connection was lost
        ("resignations", "i8"),
        ("resigned", "u1", _BY_PLAYER),  # as the records name them, in order
        # Senders. Co-op partners are separate senders who share a player number.
        ("numbers", "u1", (256,)),  # by the player byte of a record; 0 for nobody
        ("selected", "i8", _BY_PLAYER),
        ("selection", "i4", (*_BY_PLAYER, MAX_SUBJECTS)),
        # The game.
        ("due_ms", "i8"),  # no job or age is due before this
        ("patience_ms", "i8"),  # how long an age that is due waits for its notice
        ("has_gauges", "?"),
        ("snapshot_ms", "i8"),  # the time of the last
        ("first_new_id", "i8"),  # lower ids were on the map at the start
        ("highest_id", "i8"),  # in any command so far
        ("players", PLAYER, _BY_PLAYER),
        ("layouts", LAYOUT, (256,)),
        ("catalogue", ENTRY, (3, IDS)),
        ("average_units", ENTRY, (IDS,)),  # by the building that makes them
        ("guessed_unit", "?"),  # whether one of those has stood in for an unknown unit
        ("worked", "u1", (CELLS, CELLS)),  # the last player to send workers there
        ("objects", OBJECT, (OBJECT_SLOTS,)),
    ],
    align=True,
)


@inner
def emit(state: Record, events: Records, kind: int, player: int) -> Record:
    """Append an event with nothing but its time, kind and player, and return it."""
    event = events[state["size"]]
    state["size"] += 1
    event["game_ms"] = max(state["clock_ms"], state["floor_ms"])
    event["kind"] = kind
    event["player"] = player
    event["x"] = event["y"] = np.nan
    event["target"] = event["target_owner"] = event["item"] = UNKNOWN
    event["category"] = event["amount"] = event["value"] = event["work_ms"] = event["count"] = 0
    event["first"] = state["subjects_size"]
    return event
