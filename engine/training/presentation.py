"""An evaluation as notes and tables, for the terminal and the page alike."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ...models.measures import JUMPS, LARGE_JUMP, SEGMENTS, SPAN_MS, SPANS, Measures
from .evaluation import Evaluation

COIN = "Coin"


class Table(NamedTuple):
    name: str
    title: str
    header: list[str]
    rows: list[list[str]]


def contenders(evaluation: Evaluation) -> dict[str, Measures]:
    found = {
        "Model, unseen matches": evaluation.unseen,
        "Model, seen matches too" if evaluation.seen else "Model": evaluation.model,
        "The paper's method": evaluation.paper,
        COIN: evaluation.coin,
    }
    return {name: measures for name, measures in found.items() if measures}


def notes(evaluation: Evaluation) -> Iterator[str]:
    matches, seen, names = (
        evaluation.model.matches,
        len(evaluation.seen),
        ", ".join(evaluation.models),
    )
    if evaluation.folds:
        yield (
            f"Cross-validation of {names} on {matches} matches, in {evaluation.repeats} × "
            f"{evaluation.folds} folds. These are development estimates."
        )
    elif seen:
        yield (
            f"{seen} of the {matches} matches were in the training set of {names}, so figures "
            "that include them flatter it. --json lists them, and --folds cross-validates."
        )
    else:
        yield f"None of the {matches} matches was in the training set of {names}."
    if not evaluation.paper:
        yield "The paper's method is left out: there are too few matches to fit it on."
    elif gain := evaluation.model_less_paper:
        yield (
            f"Model less the paper's method, match by match: Brier score {gain.brier:+.3f}, "
            f"mean segment accuracy {gain.mean_segment_accuracy:+.3f}."
        )
    yield "Brackets hold 95% intervals, by bootstrap over matches."


_HEADLINE: dict[str, Callable[[Measures], object]] = {
    "Matches": lambda m: m.matches,
    "Brier score": lambda m: m.brier,
    "Mean segment accuracy": lambda m: m.mean_segment_accuracy,
    "Last segment": lambda m: m.last_segment_accuracy,
    "Calibration error": lambda m: m.calibration.error,
    "Its noise floor: mean, 95th percentile": lambda m: (
        f"{m.calibration.floor:.3f}, {m.calibration.floor_95:.3f}"
    ),
    "Calibration slope": lambda m: f"{m.calibration.slope:z.2f}",
    "Excess error, high less low spread": lambda m: f"{m.spread_effect:+z.3f}",
}


def tables(scored: dict[str, Measures]) -> Iterator[Table]:
    """The first of ``scored`` also gets its reliability and jumps."""
    names, everyone = list(scored), list(scored.values())
    rows = [[label, *(f"{read(m)}" for m in everyone)] for label, read in _HEADLINE.items()]
    yield Table("measures", "Measures", ["", *names], rows)
    rows = [
        [f"T{at + 1}", *(f"{m.segment_accuracy[at]}" for m in everyone)] for at in range(SEGMENTS)
    ]
    yield Table("segments", "Accuracy by segment", ["Segment", *names], rows)
    for name, title in (("brier", "Brier score"), ("accuracy", "Accuracy")):
        rows = _by_time(everyone, name)
        yield Table(
            f"{name}-by-time", f"{title} by game time", ["Minutes", "Matches", *names], rows
        )
    rows = [
        [f"{each.stated:.3f}", f"{each.observed}", f"{each.share:.1%}"]
        for each in everyone[0].calibration.bins
    ]
    header = ["Stated", "Observed", "Share of the time"]
    yield Table("reliability", f"The favourite's win rate: {names[0]}", header, rows)
    rows = [
        [kind, f"{100 * jump.mean:.2f}", f"{jump.large_share:.2%}", f"{100 * jump.largest:.1f}"]
        for kind, jump in zip(JUMPS, everyone[0].jumps.values(), strict=True)
    ]
    header = ["Step", "Mean", f"Above {100 * LARGE_JUMP:.0f}", "Largest"]
    yield Table("jumps", f"Jumps in percentage points: {names[0]}", header, rows)


def _by_time(everyone: list[Measures], figure: str) -> list[list[str]]:
    spans = [{span.from_ms: span for span in measures.by_time} for measures in everyone]
    rows = []
    for from_ms, span in spans[-1].items():
        end = f"-{(from_ms + SPAN_MS) // 60_000}" if from_ms < SPAN_MS * (SPANS - 1) else "+"
        cells = [f"{getattr(own[from_ms], figure)}" if from_ms in own else "-" for own in spans]
        rows.append([f"{from_ms // 60_000}{end}", str(span.matches), *cells])
    return rows
