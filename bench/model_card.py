"""The figures of the model card: ``python bench/model_card.py [PART...] [--repeats R]``.

All are cross-validated on the same splits, so the differences are paired match by match.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from common import DATA

from initiative.adapters.events import Capability
from initiative.engine.cli.corpora import Jobs, Variant, working
from initiative.engine.cli.terminal import print_table
from initiative.engine.training.corpus import WITH_TEAMS, Corpus, Entry, read_corpus
from initiative.engine.training.presentation import tables
from initiative.engine.training.recipes import Recipe
from initiative.engine.training.validation import Split, cross_validate, random_splits, score
from initiative.engine.training.variants import PAPER, fit, prepare
from initiative.engine.training.workers import Workers
from initiative.models.measures import Traces, difference, measure
from initiative.models.model import GROUPS

FREQUENT = 10  # matches


class Part(StrEnum):
    HEADLINE = "headline"  # every measure, beside the paper's method
    PARTS = "parts"  # the prior alone, and the forests alone
    GROUPS = "groups"  # each feature group left out, and alone
    VARIANTS = "variants"
    PLAYERS = "players"  # the most frequent players kept out of training
    THIRD = "third"  # every third match in the order of file names, on which no choice was based
    TEAMS = "teams"


class Card:
    """Holds the full model's cross-validation, with which every part compares."""

    def __init__(self, corpus: Corpus, folds: int, repeats: int, workers: Workers) -> None:
        self.recipe, self.corpus = prepare(corpus, "full")
        self.matches, self.workers = self.corpus.matches, workers
        self.splits = random_splits(self.matches, folds, repeats)
        self.full = self.validate({"full": self.recipe})["full"]

    def validate(
        self, recipes: Mapping[str, Recipe], splits: Sequence[Split] = ()
    ) -> Mapping[str, Traces]:
        return cross_validate(self.matches, recipes, splits or self.splits, self.workers)

    def compare(self, title: str, others: Mapping[str, Traces]) -> None:
        """On the matches that all of ``others`` have scored."""
        kept = [at for at in range(len(self.matches)) if all(t[at] for t in others.values())]
        full, rows = [self.full[at] for at in kept], []
        for name, every in {"The full model": self.full, **others}.items():
            traces = [every[at] for at in kept]
            found, gap = measure(traces), difference(traces, full)
            figures = found.brier, found.mean_segment_accuracy, found.last_segment_accuracy
            error = f"{found.calibration.error.value:.3f} ({found.calibration.floor_95:.3f})"
            gaps = f"{gap.brier:+z.4f}", f"{gap.mean_segment_accuracy:+z.3f}"
            rows.append(
                [name, *map(format, figures), error, f"{found.calibration.slope:.2f}", *gaps]
            )
        header = ["", "Brier", "Mean segment", "Last segment", "Error (floor 95)", "Slope"]
        header += ["Brier less full", "Mean segment less full"]
        print_table(header, rows, f"{title}: {len(kept)} matches")

    def headline(self) -> None:
        paper = self.validate({"paper": PAPER})["paper"]
        for table in tables({"Model": measure(self.full), "The paper's method": measure(paper)}):
            print_table(table.header, table.rows, table.title)
        self.compare("The paper's method", {"The paper's method": paper})

    def parts(self) -> None:
        settings = self.recipe.settings
        changes = {
            "Prior alone": replace(settings, forest_share=0, trees=1),
            "Forests alone": replace(settings, use_prior=False),
        }
        recipes = {name: replace(self.recipe, settings=each) for name, each in changes.items()}
        self.compare("Prior and forests", self.validate(recipes))

    def groups(self) -> None:
        def reading(groups: set[str]) -> Recipe:
            return replace(self.recipe, keeps=lambda column: column.group in groups)

        recipes = {f"Without {group}": reading(set(GROUPS) - {group}) for group in GROUPS}
        recipes |= {f"Only {group}": reading({group}) for group in GROUPS}
        self.compare("Feature groups", self.validate(recipes))

    def variants(self) -> None:
        recipes = [prepare(self.corpus, name)[0] for name in Variant if name != Variant.FULL]
        self.compare("Variants", self.validate({recipe.name: recipe for recipe in recipes}))

    def players(self) -> None:
        names = [{player.name for player in m.summary.info.players} for m in self.matches]
        counts = Counter(name for pair in names for name in sorted(pair))
        frequent = {name for name, count in counts.items() if count >= FREQUENT}
        if not frequent:
            print(f"No player has {FREQUENT} matches.")
            return
        in_turn = [self._holding_out([name in pair for pair in names]) for name in sorted(frequent)]
        at_once = self._holding_out([bool(frequent & pair) for pair in names])
        recipe = {"": self.recipe}
        traces = self.validate(recipe, in_turn)[""]
        found = {
            "Each kept out in turn": [repeats[:1] for repeats in traces],
            f"All kept out, leaving {len(at_once.train)}": self.validate(recipe, [at_once])[""],
        }
        self.compare(f"The {len(frequent)} players with {FREQUENT} matches or more", found)

    def third(self) -> None:
        names = sorted(match.recording.path.name for match in self.matches)
        third = set(names[2::3])
        split = self._holding_out([match.recording.path.name in third for match in self.matches])
        name = "Fitted on the other two thirds"
        self.compare("The third kept apart", self.validate({name: self.recipe}, [split]))

    def teams(self) -> None:
        corpus = read_corpus([DATA / "aoe2" / "formats"], self.workers, WITH_TEAMS)
        games = corpus.without(
            {
                "a duel": lambda match: len(match.info.players) == 2,
                "no snapshots": lambda match: Capability.SNAPSHOTS not in match.capabilities,
            }
        ).matches
        model = fit(self.recipe, self.matches, jobs=self.workers.jobs)
        traces = score(games, {"": [[model]] * len(games)}, self.workers)[""]
        rows = [
            [_lineup(game), f"{each.brier:.3f}", *(f"{win:.2f}" for win in each.segments)]
            for game, (each,) in zip(games, traces, strict=True)
        ]
        header = ["Teams", "Brier", *(f"T{at}" for at in range(1, 11))]
        print_table(header, rows, "Team games: the winner's probability at each segment's end")

    def _holding_out(self, held: Sequence[bool]) -> Split:
        return Split(np.flatnonzero(~np.array(held)).tolist(), np.flatnonzero(held).tolist())


def _lineup(game: Entry) -> str:
    sides = Counter(player.side for player in game.summary.info.players)
    return f"{sides[0]}v{sides[1]}, {game.summary.end_ms // 60_000} min"


def main(
    parts: Annotated[list[Part] | None, typer.Argument()] = None,
    data: Path = DATA / "aoe2" / "duels",
    folds: int = 10,
    repeats: int = 1,
    jobs: Jobs = None,
) -> None:
    with working(jobs) as workers:
        card = Card(read_corpus([data], workers), folds, repeats, workers)
        for part in parts or Part:
            run: Callable[[], None] = getattr(card, part)
            run()


if __name__ == "__main__":
    typer.run(main)
