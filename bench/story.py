"""How many swings and moments the real duels get, and whether the swings hold."""

from statistics import median

from common import DATA, Row, limit_row, print_rows

from initiative.engine.recordings.one import score

_SOON_MS = 180_000


def measure() -> list[Row]:
    counts, moments, captions, given_back, opposed = [], [], [], [], 0
    for path in sorted((DATA / "aoe2").glob("*duels/*.zip")):
        timeline = score(path).timeline
        swings = [marker for marker in timeline.markers() if marker.kind == "swing"]
        counts.append(len(swings))
        moments.append(len(timeline.moments()))
        captions.append(sum(moment.major for moment in timeline.moments()))
        for at, swing in enumerate(swings):
            peak, told = (
                timeline[timeline.count_until(time) - 1].position[swing.side]
                for time in (swing.peak_ms, swing.game_ms)
            )
            given_back.append((peak - told) / swing.size)
            soon = [one for one in swings[at + 1 :] if one.game_ms <= swing.game_ms + _SOON_MS]
            opposed += any(one.side != swing.side for one in soon)
    return [
        limit_row(f"Swings in a duel, median of {len(counts)}", median(counts), 3, ""),
        {"work": "  The most", "ours": max(counts), "met": True},
        limit_row("Followed by the opposite in 3 minutes", 100 * opposed / sum(counts), 20, "%"),
        limit_row("The most given back when announced", 100 * max(given_back), 33, "%"),
        {"work": "Moments in a duel, median", "ours": median(moments), "met": True},
        {"work": "  Major ones", "ours": median(captions), "met": True},
    ]


if __name__ == "__main__":
    print_rows(measure())
