"""The figures of the model card: ``python bench/model_card.py [PART...] [--repeats R]``.

Every model here is scored on matches that it was not fitted on. The parts on the duels share their
splits, so that the differences are paired match by match. Each fit takes a few seconds.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from functools import cached_property, partial
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from common import DATA

from initiative.adapters.events import Category, Kind
from initiative.engine.cli.corpora import Jobs, Variant, working
from initiative.engine.cli.terminal import print_table
from initiative.engine.features.columns import Column
from initiative.engine.features.table import read_table
from initiative.engine.recordings.pool import Workers
from initiative.engine.reports.document import spell
from initiative.engine.training.corpus import WITH_TEAMS, read_corpus
from initiative.engine.training.evaluation import evaluate_model
from initiative.engine.training.presentation import tables
from initiative.engine.training.recipes import PAPER, Recipe, prepare
from initiative.engine.training.validation import Scored, Split, cross_validate, random_splits
from initiative.models.intervals import mean
from initiative.models.measures import Measures, Traces, difference, measure
from initiative.models.model import GROUPS

AOE2 = DATA / "aoe2"
FREQUENT = 10  # matches


class Part(StrEnum):
    HEADLINE = "headline"  # every measure, beside the paper's method
    PARTS = "parts"  # the prior alone, and the forests alone
    GROUPS = "groups"  # each feature group left out
    VARIANTS = "variants"
    PLAYERS = "players"  # the most frequent players kept out of training
    THIRD = "third"  # every third match in the order of file names, on which no choice was based
    CLICKS = "clicks"  # what the first click to the next age does to the position
    TEAMS = "teams"
    STARCRAFT = "starcraft"


def print_measures(scored: Mapping[str, Measures]) -> None:
    for table in tables(scored):
        print_table(table.header, [[*map(spell, row)] for row in table.rows], table.title)


def compare(title: str, full: Traces, others: Mapping[str, Traces]) -> None:
    """On the matches that all of ``others`` have scored."""
    kept = [at for at in range(len(full)) if all(traces[at] for traces in others.values())]
    rows = []
    for name, every in {"The full model": full, **others}.items():
        traces = [every[at] for at in kept]
        found, gap = measure(traces), difference(traces, [full[at] for at in kept])
        figures = found.mean_segment_accuracy, found.calibration.slope
        rows.append([name, f"{found.brier:.4f}", *map(format, figures), f"{gap.brier:+z.4f}"])
    header = ["", "Brier", "Mean segment", "Slope", "Brier less the full model's"]
    print_table(header, rows, f"{title}: {len(kept)} matches")


def outside(group: str, column: Column) -> bool:
    return column.group != group


def without_forests(recipe: Recipe) -> Recipe:
    return replace(recipe, settings=replace(recipe.settings, use_forests=False, trees=1, stages=1))


class Card:
    """Has one method for each part."""

    def __init__(self, folds: int, repeats: int, more: Path | None, workers: Workers) -> None:
        duels = read_corpus([AOE2 / "duels", AOE2 / "more-duels"], workers)
        self.recipe, self.corpus = prepare(duels, "full")
        self.matches, self.workers, self.more = self.corpus.matches, workers, more
        self.folds, self.splits = folds, random_splits(self.matches, folds, repeats)

    @cached_property
    def full(self) -> Scored:
        return cross_validate(self.matches, {"": self.recipe}, self.splits, self.workers)[""]

    def positions(
        self, recipes: Mapping[str, Recipe], splits: Sequence[Split] = ()
    ) -> dict[str, Traces]:
        scored = cross_validate(self.matches, recipes, splits or self.splits, self.workers)
        return {name: each.position for name, each in scored.items()}

    def headline(self) -> None:
        ours = {"On air": self.full.on_air, "Position alone": self.full.position}
        everyone = ours | self.positions({"The paper's method": PAPER})
        print_measures({name: measure(traces) for name, traces in everyone.items()})

    def parts(self) -> None:
        no_prior = replace(self.recipe, settings=replace(self.recipe.settings, use_prior=False))
        recipes = {"Prior alone": without_forests(self.recipe), "Forests alone": no_prior}
        compare("Prior and forests", self.full.position, self.positions(recipes))

    def groups(self) -> None:
        recipes = {
            f"Without {group}": replace(self.recipe, keeps=partial(outside, group))
            for group in GROUPS
        }
        compare("Feature groups", self.full.position, self.positions(recipes))

    def variants(self) -> None:
        recipes = [prepare(self.corpus, name)[0] for name in Variant if name != Variant.FULL]
        compare("Variants", self.full.position, self.positions({r.name: r for r in recipes}))

    def players(self) -> None:
        people = [{p.profile or p.name for p in m.summary.info.players} for m in self.matches]
        counts = Counter(person for pair in people for person in pair)
        frequent = {person for person, count in counts.items() if count >= FREQUENT}
        split = self._holding_out([bool(frequent & pair) for pair in people])
        found = self.positions({f"Fitted on the other {len(split.train)}": self.recipe}, [split])
        compare(f"The {len(frequent)} players of {FREQUENT} or more", self.full.position, found)

    def third(self) -> None:
        third = sorted(match.recording.path.name for match in self.matches)[2::3]
        split = self._holding_out([match.recording.path.name in third for match in self.matches])
        scored = cross_validate(self.matches, {"": self.recipe}, [split], self.workers)[""]
        found = {"Fitted on the other two thirds": scored.position, "And on air": scored.on_air}
        compare("The third kept apart", self.full.position, found)

    def clicks(self) -> None:
        """From the first click to 130 s later, when Feudal Age has about arrived."""
        changes, won = [], []
        for match, traces in zip(self.matches, self.full.position, strict=True):
            table, batch, _ = read_table(match.recording.read())
            events = batch.events[: batch.size]
            ages = events[(events["kind"] == Kind.RESEARCH) & (events["category"] == Category.AGE)]
            for click in ages[:1]:
                side = next(p.side for p in table.info.players if p.number == click["player"])
                won.append(side == match.summary.winner)
                times = click["game_ms"] + np.array([-10_000, 130_000])
                change = np.mean([np.diff(np.interp(times, t.grid_ms, t.win)) for t in traces])
                changes.append(100 * (change if won[-1] else -change))
        low, high = np.quantile(changes, (0.05, 0.95))
        print(
            f"The first to click up wins {mean(won):.2f} of {len(won)} duels. Their position "
            f"changes by {mean(changes):+.1f} points, and by {low:+.0f} to {high:+.0f} in 90%."
        )

    def teams(self) -> None:
        """With the shipped models, which were fitted on duels alone."""
        corpus = read_corpus([AOE2 / "teams", AOE2 / "formats"], self.workers, WITH_TEAMS)
        games = corpus.without({"a duel": lambda match: len(match.info.players) == 2})
        found = evaluate_model(games, None, 0, self.workers, "auto")
        print(f"Team games: {found.rated} of {found.model.matches} have ratings.")
        print_measures({"On air": found.model, "Position alone": found.position})

    def starcraft(self) -> None:
        """Each fold is fitted on the other folds, and on the further replays that are no copy."""
        recipe, shared = prepare(read_corpus([DATA / "sc2"], self.workers), "full")
        known = {match.summary.digest for match in shared.matches}
        more = (
            prepare(read_corpus([self.more], self.workers), "full")[1].matches if self.more else []
        )
        matches = shared.matches + [match for match in more if match.summary.digest not in known]
        splits = [
            Split([*split.train, *range(len(known), len(matches))], split.test)
            for split in random_splits(shared.matches, self.folds)
        ]
        scored = cross_validate(matches, {"": recipe}, splits, self.workers)[""]
        on_air, position = (traces[: len(known)] for traces in scored)
        print(f"StarCraft II: {len(known)} replays scored, of {len(matches)} to fit on.")
        print_measures({"On air": measure(on_air), "Position alone": measure(position)})

    def _holding_out(self, held: Sequence[bool]) -> Split:
        return Split(np.flatnonzero(~np.array(held)).tolist(), np.flatnonzero(held).tolist())


def main(
    parts: Annotated[list[Part] | None, typer.Argument()] = None,
    folds: int = 5,
    repeats: int = 1,
    more: Annotated[Path | None, typer.Option(help="Further StarCraft II replays.")] = None,
    jobs: Jobs = None,
) -> None:
    with working(jobs) as workers:
        card = Card(folds, repeats, more, workers)
        for part in parts or [Part.HEADLINE]:
            getattr(card, part)()


if __name__ == "__main__":
    typer.run(main)
