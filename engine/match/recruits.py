"""What a side added to its army over some time, in a sentence's words."""

from bisect import bisect_left
from collections import defaultdict

from ...adapters.events import Category, Kind
from .story import Story

_UNITS, _SOLDIERS = {Kind.TRAIN, Kind.TRAINED}, {Category.ARMY, Category.COMPLEX}
_ORDER = "player", "kind", "category", "item", "amount", "value"
_RARE_UNIT = 2.5  # how many staple units another one counts for, where costs are unknown
_SMALL_UNITS = {"Zergling": 0.4, "Marine": 0.7}  # and the cheapest staples count for less
_FEWEST_NEW = 3  # staple units that are worth naming
# By the ending of a name; the first that fits holds.
_PLURALS = {
    "man": "men", "Man-at-Arms": "Men-at-Arms", "Colossus": "Colossi", "Cavalry": "Cavalry",
    "Militia": "Militia", "Templar": "Templar", "Samurai": "Samurai", "cks": "cks", "ves": "ves",
    "ry": "ries", "s": "ses", "ch": "ches", "x": "xes",
}  # fmt: skip


def new_units(story: Story, side: int, since_ms: int, until_ms: int) -> list[str]:
    """The one or two kinds that a duellist put most into, such as "Knights"."""
    entries = story.log.entries
    if not story.all_units or len(story.info.players) != 2:
        return []
    player = next(one for one in story.info.players if one.side == side)
    times = entries["game_ms"].data
    some = entries[bisect_left(times, since_ms) : bisect_left(times, until_ms)]
    columns = (some[name].tolist() for name in _ORDER)
    orders: defaultdict[tuple[int, int], list[tuple[int, float]]] = defaultdict(list)
    for number, kind, category, item, amount, cost in zip(*columns, strict=True):
        if number == player.number and category in _SOLDIERS and kind in _UNITS:
            orders[kind, item].append((amount, cost))
    kinds: list[tuple[float, str]] = []
    for key, own in orders.items():
        count, cost = map(sum, zip(*own, strict=True))
        if count > 1 and (name := story.name_of(*key)):
            each = _SMALL_UNITS.get(name, 1) if name in story.words.plain_units else _RARE_UNIT
            kinds.append((cost or each * count, name))
    kinds.sort(reverse=True)
    names = [name for worth, name in kinds[:2] if worth >= max(0.45 * kinds[0][0], _FEWEST_NEW)]
    upgraded = dict(player.upgraded)
    steps = [bare(deed.name) for deed in story.deeds(side, "upgrade", 0, until_ms)]
    steps += [age for at, who, age in story.reached if who == player.number and at < until_ms]
    upgraded.update(story.words.lines[step] for step in steps if step in story.words.lines)
    return [plural(upgraded.get(name, name)) for name in names]


def bare(upgrade: str) -> str:
    """An upgrade's own name, from the words of its deed."""
    return upgrade.removeprefix("the ").removesuffix(" upgrade")


def plural(name: str) -> str:
    ending = next((ending for ending in _PLURALS if name.endswith(ending)), "")
    return name.removesuffix(ending) + _PLURALS.get(ending, "s")
