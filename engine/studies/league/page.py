"""Writes the league study's page, tables and plots."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ...reports.document import COLOURS, GREY, Cell, Document
from ...reports.folder import Folder
from ...skill.variables import VARIABLES
from .forests import MTRY, SAMPLE_SHARE, Finding, Run, Settings, findings, pair_name
from .table import CREDIT, LEAGUES, Table

SUMMARY_HEADER = ("Pair", "Players", "Accuracy %", "SD", "Majority class %", "Most important")

_LABELS = [*(variable.label for variable in VARIABLES), "Noise (control)"]


def summary(table: Table, found: list[Finding]) -> list[list[Cell]]:
    rows: list[list[Cell]] = []
    for finding in found:
        sizes = [int(np.sum(table.leagues == league)) for league in finding.pair]
        shares = finding.accuracies.mean(), finding.accuracies.std(), max(sizes) / sum(sizes)
        percents = [round(100 * float(share), 2) for share in shares]
        best = _LABELS[finding.medians.argmax()]
        rows.append([pair_name(finding.pair), sum(sizes), *percents, best])
    return rows


def write_page(folder: Folder, table: Table, settings: Settings, runs: list[Run]) -> Path:
    found = findings(runs)
    page = Document("Which skills tell the leagues apart")
    stop = "no significance stop" if settings.alpha == 1 else f"a stop at p = {settings.alpha:g}"
    page.paragraph(
        f"For each pair of leagues, {settings.runs} conditional inference forests of"
        f" {settings.trees:,} trees (mtry {MTRY}, {stop}, seed {settings.seed}) were fitted, each"
        f" on {SAMPLE_SHARE:.0%} of the pair's players and a column of noise. The method and"
        f" variables are those of {CREDIT}. This table has {len(table.leagues):,} players."
    )
    if table.incomplete:
        page.paragraph(f"Rows left out for a missing value: {table.incomplete}.")
    page.section("Accuracy")
    caption = "Out-of-bag accuracy, as the mean and standard deviation over the runs."
    page.table("accuracy", SUMMARY_HEADER, summary(table, found), caption, digits=1)
    _add_importance(page, found)
    header = ["pair", "run", "rows", "oob_accuracy", *(v.name for v in VARIABLES), "Noise"]
    lines = (["{}-{}".format(*run.pair), *run[1:4], *run.importances.tolist()] for run in runs)
    page.paragraph("Every run is in ", page.data("runs", header, lines), ".")
    return page.save(folder)


def _add_importance(page: Document, found: list[Finding]) -> None:
    order = np.argsort(-np.mean([finding.medians[:-1] for finding in found], axis=0)).tolist()
    page.section("How importance shifts with skill")
    page.paragraph(
        "A variable's importance is the out-of-bag accuracy that a tree loses when the variable is"
        " shuffled. It matters if its median beats the 95th percentile of the noise control."
    )
    caption = "Each variable's rank among those that matter. A blank cell does not beat the noise."
    with page.figure("ranks", caption, height=5.5) as figure:
        _plot_ranks(figure, found, order)
    caption = (
        "Importance in points of accuracy, over the runs. Blue variables matter, and the dashed"
        " line is the control's 95th percentile."
    )
    with page.figure("importance", caption, height=5.5) as figure:
        _plot_spreads(figure, found, [*order, len(VARIABLES)])
    names = [pair_name(finding.pair) for finding in found]
    rows: list[list[Cell]] = [
        [_LABELS[index], *(100 * float(finding.medians[index]) for finding in found)]
        for index in order
    ]
    rows.append(["Noise, 95th percentile", *(100 * finding.threshold for finding in found)])
    page.table("importance", ["Variable", *names], rows, "Median importance, in points.")
    verdicts = (
        [_LABELS[index], *("yes" if finding.matters[index] else "no" for finding in found)]
        for index in order
    )
    matters = page.data("matters", ["Variable", *names], verdicts)
    page.paragraph("Which variables beat the noise is in ", matters, ".")


def _plot_ranks(figure: Figure, found: list[Finding], order: list[int]) -> None:
    ranks = np.array([(-finding.medians[:-1]).argsort().argsort() + 1 for finding in found])
    shown = np.where([finding.matters for finding in found], ranks, np.nan).T[order]
    axes = figure.subplots()
    axes.imshow(shown, cmap="Blues_r", vmin=0, vmax=len(VARIABLES) + 2, aspect="auto")
    for row, column in np.argwhere(shown > 0):
        rank = shown[row, column]
        colour = "white" if rank < 7 else "black"
        axes.text(column, row, f"{rank:.0f}", ha="center", va="center", color=colour)
    axes.set_xticks(range(len(found)), [pair_name(finding.pair) for finding in found])
    axes.set_yticks(range(len(order)), [_LABELS[index] for index in order])
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.grid(False)
    axes.spines[:].set_visible(False)


def _plot_spreads(figure: Figure, found: list[Finding], order: list[int]) -> None:
    panels: Any = figure.subplots(1, len(found), sharey=True)
    for axes, finding in zip(panels, found, strict=True):
        matters = np.append(finding.matters, False)[order]
        colours = [COLOURS[0] if flag else GREY for flag in matters]
        points = 100 * finding.importances[:, order]
        low, first, median, third, high = np.percentile(points, [0, 25, 50, 75, 100], axis=0)
        places = np.arange(len(order))
        axes.hlines(places, low, high, colours, linewidth=1)
        axes.hlines(places, first, third, colours, linewidth=4)
        axes.scatter(median, places, 18, "white", edgecolors=colours, linewidths=1.4, zorder=3)
        axes.axvline(100 * finding.threshold, color=COLOURS[1], linestyle="--", linewidth=1)
        axes.set_title("–\n".join(LEAGUES[league - 1] for league in finding.pair))
    panels[0].set_yticks(range(len(order)), [_LABELS[index] for index in order])
    panels[0].invert_yaxis()
    figure.supxlabel("Importance: range, quartiles and median", fontsize="medium")
