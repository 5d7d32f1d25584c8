"""What a side added to its army over some time, in a sentence's words."""

from bisect import bisect_left
from collections import defaultdict

from ...adapters.events import Vocabulary
from .story import SOLDIERS, UNITS, Story

_ORDER = "player", "kind", "category", "item", "amount", "value"
_RARE_UNIT = 2.5  # how many staple units another one counts for, where costs are unknown
_FEWEST_NEW = 3  # staple units that are worth naming
# By the ending of a name; the first that fits holds.
_PLURALS = {"man": "men", "cks": "cks", "ry": "ries", "s": "ses", "ch": "ches", "x": "xes"}

# By the kind of event and the unit: how many, and what they cost.
Recruits = dict[tuple[int, int], tuple[int, float]]


def count_recruits(story: Story, side: int, since_ms: int, until_ms: int) -> tuple[int, int]:
    """How many army units the side, and its opponent, ordered or got in that time."""
    recruits = _recruits(story, since_ms, until_ms)
    counts = [sum(count for count, _ in own.values()) for own in recruits]
    return counts[side], counts[1 - side]


def new_units(story: Story, side: int, since_ms: int, until_ms: int) -> list[str]:
    """The one or two kinds that a duellist put most into, such as "Knights"."""
    if len(story.info.players) != 2:
        return []
    player, words = next(one for one in story.info.players if one.side == side), story.words
    kinds: list[tuple[float, str]] = []
    for key, (count, cost) in _recruits(story, since_ms, until_ms)[side].items():
        if count > 1 and (name := story.name_of(*key)):
            each = words.small_units.get(name, 1) if name in words.plain_units else _RARE_UNIT
            kinds.append((cost or each * count, name))
    kinds.sort(reverse=True)
    names = [name for worth, name in kinds[:2] if worth >= max(0.45 * kinds[0][0], _FEWEST_NEW)]
    upgraded = dict(player.upgraded)
    steps = [bare(deed.name) for deed in story.deeds(side, "upgrade", 0, until_ms)]
    steps += [age for at, who, age in story.reached if who == player.number and at < until_ms]
    upgraded.update(words.lines[step] for step in steps if step in words.lines)
    return [plural(upgraded.get(name, name), words) for name in names]


def _recruits(story: Story, since_ms: int, until_ms: int) -> list[Recruits]:
    """Each side's. There are none where the recording does not say who ordered a unit."""
    entries = story.log.entries
    times = entries["game_ms"].data
    some = entries[bisect_left(times, since_ms) : bisect_left(times, until_ms)]
    sides = {player.number: player.side for player in story.info.players if story.all_units}
    recruits: list[Recruits] = [defaultdict(lambda: (0, 0.0)) for _ in range(2)]
    columns = (some[name].tolist() for name in _ORDER)
    for number, kind, category, item, amount, cost in zip(*columns, strict=True):
        if category in SOLDIERS and kind in UNITS and (side := sides.get(number)) is not None:
            count, spent = recruits[side][kind, item]
            recruits[side][kind, item] = count + amount, spent + cost
    return recruits


def bare(upgrade: str) -> str:
    """An upgrade's own name, from the words of its deed."""
    return upgrade.removeprefix("the ").removesuffix(" upgrade")


def plural(name: str, words: Vocabulary) -> str:
    for ending, replacement in (*words.plurals.items(), *_PLURALS.items()):
        if name.endswith(ending):
            return name.removesuffix(ending) + replacement
    return name + "s"
