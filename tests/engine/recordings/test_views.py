"""Which of several recordings stands for its match."""

from itertools import pairwise

from msgspec.structs import replace
from seasons import entry

from initiative.adapters.events import Capability
from initiative.engine.recordings.views import View, most_complete

INFO = replace(entry(0, "Ada", "Bo").info, capabilities=frozenset(Capability))
PLAIN = replace(INFO, capabilities=frozenset())


def test_each_view_loses_to_the_next_in_either_order():
    views = [
        View.until(INFO, 60_000, None, 2),
        View.until(PLAIN, 900_000, None, 0),  # longer
        View.until(replace(INFO, start_ms=300_000), 800_000, 0, 2),  # restored, with the winner
        View.until(PLAIN, 800_000, 0, 2),  # from the start
        View.until(INFO, 805_000, 0, 0),  # with more kinds of data
        View.until(INFO, 800_000, 0, 2),  # with the ratings, though it stops sooner
    ]
    for lesser, better in pairwise(views):
        assert most_complete([lesser, better]) == [1, 1]
        assert most_complete([better, lesser]) == [0, 0]


def test_of_equals_the_first_counts_and_another_game_may_use_the_same_id():
    infos = (INFO, replace(INFO, game="other"), INFO)
    assert most_complete([View.until(info, 1, 0, 0) for info in infos]) == [0, 1, 0]
