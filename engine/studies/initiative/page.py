"""Runs the initiative study on any recordings, and writes it as one page."""

from collections import Counter
from pathlib import Path

import numpy as np

from ....models.intervals import mean, means
from ....models.measures import SEGMENTS
from ...features.table import read_table
from ...recordings.pool import Workers
from ...reports.document import Cell, Document, Shown
from ...reports.folder import Folder
from ...training.corpus import DUPLICATE, UNREADABLE, Corpus, read_corpus
from ...training.validation import course_of
from . import figures, plots
from .claims import claims, trends
from .forests import (
    DEPTH,
    FILLED,
    LEFT_OUT,
    PADDED,
    WINDOW_S,
    Effort,
    Results,
    run_experiments,
)
from .games import MIN_GAMES, PUBLISHED, RATING_ONLY, STUDY_RULES, Games, tallies

VERDICT_HEADER = ("The paper's claim", "Figure, and its claimed range", "Ours", "Verdict")
_SEGMENTS = [f"T{at + 1}" for at in range(SEGMENTS)]


def read_games(paths: list[Path], workers: Workers) -> Corpus:
    corpus = read_corpus(paths, workers, STUDY_RULES, tallies)
    corpus.require(MIN_GAMES, "the study")
    return Corpus(sorted(corpus.matches, key=lambda match: match.summary.digest), corpus.skipped)


def run_study(
    corpus: Corpus, folder: Folder, workers: Workers, effort: Effort
) -> tuple[Path, list[list[Cell]]]:
    """Write the report. Returns its page and the verdicts."""
    games = Games.of(corpus.matches)
    results = run_experiments(games, workers, effort)
    verdicts: list[list[Cell]] = [
        [claim.text, f"{claim.figure}: {claim.expected}", claim.found, claim.verdict]
        for claim in claims(games, results)
    ]
    page = Document("Attention-based initiative: a reproduction")
    page.paragraph(
        "This repeats the analysis of Oxenstierna, Murali and Björkman, “Attention-based "
        "Initiative in Real Time Strategy” (DiGRA 2024), which used 73,770 Age of Empires II "
        f"duels, on {len(games):,} duels of {corpus.matches[0].summary.info.game}. Figure and "
        "table numbers are the paper's. Brackets and bands are 95% intervals over matches, by the "
        "bootstrap unless a table says otherwise."
    )
    page.section("Verdicts")
    caption = (
        "A claim holds if our whole interval lies in the claimed range, and fails if all of it "
        f"lies outside. Otherwise it cannot be told from {len(games)} games. Where the paper says "
        "“about” or gives no number, the range is our reading. No correction is made for the "
        "number of claims."
    )
    page.table("verdicts", VERDICT_HEADER, verdicts, caption)
    parts = (
        lambda: _data(page, corpus, games),
        lambda: _initiative(page, games),
        lambda: _accuracy(page, results, effort),
        lambda: _importances(page, results),
        lambda: _windows(page, results),
    )
    for write in workers.progress(parts, "Figures", len(parts)):
        write()
    return page.save(folder, (match.summary.digest for match in corpus.matches)), verdicts


def _data(page: Document, corpus: Corpus, games: Games) -> None:
    page.section("Data")
    counts = Counter(skip.reason for skip in corpus.skipped)
    left, rows = len(games) + len(corpus.skipped), []
    for reason in dict.fromkeys((UNREADABLE, *STUDY_RULES, DUPLICATE, *counts)):
        left -= counts[reason]
        rows.append([reason, counts[reason], left])
    caption = "Each recording counts under the first rule that removes it."
    page.table("rules", ("Rule", "Removed", "Left"), rows, caption)
    page.paragraph(
        f"{games.rated.sum()} of the {len(games)} games have ratings for both players. "
        + (
            "Sets ii, iv and vi use only those."
            if games.has_ratings
            else f"That is fewer than {MIN_GAMES}, so everything about ratings is left out."
        )
    )
    typical = corpus.matches[int(np.argsort(games.end_s)[len(games) // 2])]
    caption = (
        "Figure 2. Actions in the match of median length. Stars are the origins, and shading is "
        "their Voronoi split: an action on the opponent's ground is forward."
    )
    with page.figure("figure-2-map", caption, 4.1) as figure:
        table = read_table(typical.recording.read())[0]
        figures.action_map(figure, table, course_of(typical.summary).edges.tolist())
    with page.figure("figure-3-lengths", "Figure 3. Times and initiative.", 3.8) as figure:
        figures.lengths(figure, games)


def _initiative(page: Document, games: Games) -> None:
    page.section("Initiative")
    page.paragraph(
        "The time from the first escalation to the end is cut into ten segments, T1 to T10. In "
        "each, a player's control ratios are the forward shares of their actions, subjects and "
        "objects. ΔA, ΔS and ΔO are the player's less the opponent's, and Δ' is their sum, scaled "
        "from -1 to 1. A loser's Δ' is therefore the negative of the winner's."
    )
    if games.has_ratings:
        with page.figure("figure-4-rating", "Figure 4. Initiative by rating.", 4) as figure:
            figures.initiative_by_rating(figure, games)
    caption = "Figure 5a. Mean Δ' through the match. Dotted lines are one standard deviation away."
    with page.figure("figure-5a-initiative", caption, 4) as figure:
        figures.initiative_through_time(figure, games)
    rows = [[name, slope, Shown(f"{p:.2g}", p)] for name, (slope, p) in trends(games).items()]
    caption = (
        "Linear trends in Δ', with the intervals of their t-tests, which the verdicts use too. The "
        "one through time is on each match's own slope."
    )
    page.table("trends", ("Trend", "Slope", "p"), rows, caption)
    caption = "Figure 6. The three differences, each as the mean of a match's segments."
    with page.figure("figure-6-correlations", caption, 3.4) as figure:
        figures.correlations(figure, games)
    escalation = "When matches escalate, and " if games.has_ratings else ""
    caption = f"Figure 9. {escalation}ΔS beside the same without its denominators."
    with page.figure("figure-9-appendix", caption, 3.8) as figure:
        figures.appendix(figure, games)


def _accuracy(page: Document, results: Results, effort: Effort) -> None:
    page.section("Accuracy")
    page.paragraph(
        f"Each segment and set has its own forest of {effort.trees} trees of depth {DEPTH}, "
        f"validated in {effort.repeats} × {effort.folds} folds. A tree draws at most "
        f"{effort.rows:,} rows. A match gives two rows, one from each "
        "player's view, and both stay in one fold. The intervals take the fitted forests as given, "
        "so with few games they are too narrow."
    )
    page.paragraph(
        "Set i is ΔA, ΔS and ΔO; iii is both players' ratios; v is one player's. Set ii adds the "
        "mean rating and the difference to i; iv and vi add both ratings to iii and v. A forest "
        "reads its own segment alone, unless it is “weighted”: then it reads the mean of all "
        "segments so far, with weights of 1, 2, 3 and so on."
    )
    caption = "Figure 5b, set by set, beside the accuracy that the authors publish."
    with page.figure("figure-5b-accuracy", caption, _height(results)) as figure:
        plots.accuracy(figure, results)
    caption = (
        "The Pareto front: the best accuracy to be had by each segment. Taking the best of "
        "several noisy curves flatters it."
    )
    with page.figure("figure-5b-front", caption) as figure:
        plots.pareto_front(figure, results)
    by_segment = [name for name in results.outcomes if name.split()[0] in PUBLISHED]
    rows, long = [], []
    for name in sorted(by_segment, key=lambda name: list(PUBLISHED).index(name.split()[0])):
        right, published = results.right(name), PUBLISHED.get(name)
        *found, overall = means(np.column_stack([right, right.mean(1)]))
        theirs = (None, None, None)
        if published:
            theirs = (published[0], published[-1], round(float(np.mean(published)), 3))
        pairs = zip((found[0], found[-1], overall), theirs, strict=True)
        rows.append([name, *(cell for pair in pairs for cell in pair)])
        long += [
            [name, at + 1, each.value, each.low, each.high, published[at] if published else None]
            for at, each in enumerate(found)
        ]
    if RATING_ONLY in results.outcomes:
        rows.append([RATING_ONLY, *[None] * 4, mean(results.right(RATING_ONLY)), 0.58])
    header = ("set", "segment", "accuracy", "low", "high", "published")
    every = page.data("accuracy-by-segment", header, long)
    header = ("Set", "T1", "T1 published", "T10", "T10 published", "Mean", "Mean published")
    page.table("accuracy", header, rows, ["Every segment is in ", every, "."])


def _importances(page: Document, results: Results) -> None:
    page.section("Importances")
    caption = "Figure 7. Impurity importances, which a forest also hands to inputs that are noise."
    with page.figure("figure-7-impurity", caption, _height(results)) as figure:
        plots.importances(figure, results, shuffled=False)
    caption = (
        "Permutation importances: the accuracy lost on held-out matches by shuffling an input."
    )
    with page.figure("figure-7-permutation", caption, _height(results)) as figure:
        plots.importances(figure, results, shuffled=True)
    page.paragraph(
        "Our importances sum to 1. Those in the paper's Table 1 do not, because the authors' runs "
        "had one more input per player, the raw count of forward subjects. Out-of-bag scores are "
        "by row, so unlike the folds they let a tree see the other view of the same match."
    )
    long = []
    for name in results.sets:
        rows, outcomes = [], results.outcomes[name]
        for segment, each in zip(_SEGMENTS, outcomes.values(), strict=True):
            assert each.impurity is not None and each.drops is not None
            impurity, drops = each.impurity.tolist(), np.nanmean(each.drops, 0).tolist()
            rows.append([segment, float(np.nanmean(each.right)), each.out_of_bag, *impurity])
            long += [
                [name, segment, *cells] for cells in zip(each.names, impurity, drops, strict=True)
            ]
        header = ["Segment", "Accuracy", "Out of bag", *outcomes[0].names]
        page.table(f"table-1-{name}", header, rows, f"Table 1, set {name}: impurity importances.")
    both = page.data("importances", ("set", "segment", "input", "impurity", "permutation"), long)
    page.paragraph("Both kinds of importance are in ", both, ".")
    with page.figure("figure-8-tree", "Figure 8. The top of one tree of set i in T10.") as figure:
        plots.example_tree(figure, results)


def _windows(page: Document, results: Results) -> None:
    page.section(f"Windows of {WINDOW_S} seconds")
    if PADDED not in results.outcomes:
        page.paragraph(f"Fewer than {MIN_GAMES} matches outlast the first window.")
        return
    page.paragraph(
        "Segments need the end time, which is unknown during a match. The paper proposes fixed "
        "windows, and three ways to treat a match that has ended: pad it with zeros, fill it with "
        "estimates (here, its last window), or leave it out. These forests read set iii, weighted. "
        "Padding after the end tells the model that the match has ended, and both padding and "
        "filling score matches whose outcome is already known. Only the figures for running "
        "matches say what a live prediction can do."
    )
    with page.figure("windows", "Accuracy at fixed times, in the three variants.") as figure:
        plots.windows(figure, results)
    padded, running = results.right(PADDED), results.right(LEFT_OUT)
    columns = (padded, results.right(FILLED), running, np.where(np.isnan(running), np.nan, padded))
    rows = [
        [(window + 1) * WINDOW_S, count, *found]
        for window, count, *found in zip(
            results.outcomes[PADDED],
            np.isfinite(running).sum(0).tolist(),
            *map(means, columns),
            strict=True,
        )
    ]
    header = (
        "Second",
        "Running",
        "Zero-padded",
        "Filled",
        "Ended left out",
        "Padded, running only",
    )
    page.table("windows", header, rows, "Accuracy at the end of each window.")


def _height(results: Results) -> float:
    return 0.5 + len(results.sets)
