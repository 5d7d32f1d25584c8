"""How much ``learn`` gains: ``python bench/learning.py MORE [--plot FILE]``.

MORE is the folder of further StarCraft II replays. A model is fitted on 150 of them and then learns
from the others, in a random order. The shared replays are kept apart. They score it on the way, and
also a model that is fitted on all of MORE at once.
"""

from itertools import islice
from pathlib import Path

import numpy as np
import typer
from common import DATA, limit_row, print_rows
from matplotlib.figure import Figure

from initiative.engine.cli.corpora import Jobs, working
from initiative.engine.cli.terminal import print_table
from initiative.engine.training.corpus import read_corpus
from initiative.engine.training.learning import lessons_of
from initiative.engine.training.plots import band
from initiative.engine.training.recipes import prepare
from initiative.engine.training.validation import score
from initiative.models import online
from initiative.models.intervals import Estimate, mean

FIRST = 150
STOPS = (0, 1, 3, 10, 20, 30, 50, 75, 100, 150, 200, 300, 400, 500, 750, 1000, 1500, 2000, 2500)


def main(more: Path, plot: Path | None = None, seed: int = 0, jobs: Jobs = None) -> None:
    with working(jobs) as workers:
        recipe, apart = prepare(read_corpus([DATA / "sc2"], workers), "full")
        known = {match.summary.digest for match in apart.matches}
        further = prepare(read_corpus([more], workers), "full")[1].matches
        matches = [match for match in further if match.summary.digest not in known]
        matches.sort(key=lambda match: match.summary.digest)
        matches = [matches[at] for at in np.random.default_rng(seed).permutation(len(matches))]

        models = {"0": recipe.fit(matches[:FIRST], jobs=workers.jobs)}
        model, stops = models["0"], [*STOPS, len(matches) - FIRST]
        lessons = lessons_of(model, matches[FIRST:], workers)
        for count in np.diff(stops).tolist():
            model = online.learn(model, islice(lessons, count))
            models[str(len(model.card.learned))] = model
        models["Refit"] = recipe.fit(matches, jobs=workers.jobs)

        panel = {name: [[model]] * len(known) for name, model in models.items()}
        scored = score(apart.matches, panel, workers, [None] * len(known))
    briers = np.array([[traces[0].brier for traces in each.position] for each in scored.values()])
    *curve, refit = changes = [mean(each - briers[0]) for each in briers]
    rows = [[name, f"{change:+z.4f}"] for name, change in zip(scored, changes, strict=True)]
    print_table(("Learned from", "Change"), rows, f"Brier score {briers[0].mean():.4f} at first")
    share = 100 * curve[-1].value / refit.value
    gain = {"work": "Share of the refit's gain", "ours": f"{share:.0f} %", "target": "80 %"}
    worst = limit_row("Worst change on the way", max(each.value for each in curve), 0.001, "")
    print_rows([gain | {"met": share >= 80}, worst])
    if plot:
        draw(stops, curve, refit, plot)


def draw(stops: list[int], curve: list[Estimate], refit: Estimate, path: Path) -> None:
    figure = Figure((7, 3), layout="constrained")
    axes = figure.subplots()
    band(axes, stops, curve, label="learn, with its 95% interval")
    axes.axhline(refit.value, color="black", linestyle="--", linewidth=1, label="train on all")
    axes.set(xlabel="Matches learned from", ylabel="Change in Brier score")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    typer.run(main)
