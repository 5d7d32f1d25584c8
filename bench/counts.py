"""How often the estimates of Age of Empires II break the bounds that hindsight gives."""

from common import Row, limit_row, print_rows
from hindsight import GROUPS, KEPT_APART, readings

_TARGETS = {"duels": 0.2, "team games": 1.0}  # percent of the readings of workers


def measure() -> list[Row]:
    rows = []
    for group, names in GROUPS.items():
        for part, chosen in (("", names), (" kept apart", KEPT_APART[group])):
            found = readings(chosen)
            title = f"Workers too low, {len(found.workers):,} readings of {group}{part}"
            rows.append(limit_row(title, 100 * found.workers_too_low(), _TARGETS[group], "%"))
            rows.append(_share_row("  Army too low", found.army_too_low()))
            rows.append(limit_row("  More units than objects", 100 * found.too_high(), 0, "%"))
            rows.append(_share_row("  Shown as numbers", found.shown.mean()))
    return rows


def _share_row(work: str, share: float) -> Row:
    return {"work": work, "ours": f"{100 * share:.3g} %", "met": True}


if __name__ == "__main__":
    print_rows(measure())
