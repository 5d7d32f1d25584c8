"""``initiative study``."""

from pathlib import Path
from typing import Annotated

import typer

from ...errors import RecordingError, Withheld
from .corpora import Jobs, Paths, Scheduler, Seed, list_skipped, working
from .options import Force
from .terminal import complain, print_table, printable, progress

app = typer.Typer(help="Repeat the experiments of a paper.", no_args_is_help=True)

TablePath = Annotated[Path, typer.Argument(metavar="CSV", help="The SkillCraft table.")]
Out = Annotated[str, typer.Option("--out", metavar="DIR", help="Write the results here.")]


@app.command("initiative")
def study_initiative(
    paths: Paths,
    out: Out,
    force: Force = False,
    trees: Annotated[int, typer.Option(min=20, max=1000, help="Trees per forest.")] = 150,
    repeats: Annotated[
        int | None,
        typer.Option(min=1, max=100, help="Repeat the folds. Default: 2, or 1 from 800 games on."),
    ] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Repeat the analysis of the attention-based initiative paper on finished duels."""
    from ...adapters.sources import find_recordings
    from ..reports.document import spell
    from ..reports.folder import Folder
    from ..reports.output import Writer
    from ..studies.initiative.forests import Effort
    from ..studies.initiative.page import VERDICT_HEADER, read_games, run_study

    writer = Writer((recording.path for recording in find_recordings(paths)), force)
    folder = Folder(out, "initiative study", writer)
    with working(jobs, scheduler) as workers:
        corpus = read_games(paths, workers)
        list_skipped(corpus.skipped)
        effort = Effort.suited_to(len(corpus.matches), trees, seed, repeats)
        page, verdicts = run_study(corpus, folder, workers, effort)
    print_table(VERDICT_HEADER, ([spell(cell) for cell in row] for row in verdicts))
    print(printable(f"Wrote {page}"))


@app.command("skill")
def study_skill(
    path: TablePath,
    out: Out,
    force: Force = False,
    runs: Annotated[int, typer.Option(min=1, max=1000, help="Forests per league pair.")] = 25,
    trees: Annotated[int, typer.Option(min=1, max=10_000, help="Trees per forest.")] = 1000,
    alpha: Annotated[
        float,
        typer.Option(
            min=1e-9, max=1, help="Stop splitting at this p-value: 0.05 in the paper, 1 as R does."
        ),
    ] = 1.0,
    seed: Annotated[int, typer.Option(min=0, help="Seed of the samples and forests.")] = 0,
) -> None:
    """Find which skill variables tell StarCraft II leagues apart."""
    from ..reports.folder import Folder
    from ..reports.output import Writer
    from ..studies.league import forests
    from ..studies.league.page import SUMMARY_HEADER, summary, write_page
    from ..studies.league.table import read_table

    table = read_table(path, sorted({league for pair in forests.PAIRS for league in pair}))
    folder = Folder(out, "league study", Writer([path], force))
    settings = forests.Settings(runs, trees, alpha, seed)
    done = list(progress(forests.run_all(table, settings), "Forests", runs * len(forests.PAIRS)))
    page = write_page(folder, table, settings, done)
    print_table(SUMMARY_HEADER, summary(table, forests.findings(done)))
    if table.incomplete:
        print(f"Rows left out for a missing value: {table.incomplete}")
    print(printable(f"Wrote {page}"))


@app.command("league-model")
def league_model(
    path: TablePath,
    out: Annotated[str, typer.Option("--out", metavar="FILE", help="Write the model here.")],
    force: Force = False,
) -> None:
    """Fit the percentiles and league model that `initiative skill` ships with."""
    import msgspec

    from ...models import league
    from ..reports.output import STDOUT, Writer, write
    from ..skill.variables import VARIABLES
    from ..studies.league.table import CREDIT, LEAGUES, read_table

    def objection(file: Path) -> str | None:
        try:
            msgspec.json.decode(file.read_bytes(), type=league.LeagueModel)
        except (msgspec.DecodeError, UnicodeError):
            return "is not a league model"
        return None

    writer = Writer([path], force)
    target = writer.named(out, [".json"]) or Path(out, "league.json")
    writer.check(target, objection)
    table = read_table(path)
    names = [variable.name for variable in VARIABLES]
    model = league.fit(table.values, table.leagues - 1, names, list(LEAGUES), CREDIT)
    write(target, msgspec.json.encode(model) + b"\n")
    assert model.accuracy
    done = (
        f"Wrote {target}. In cross-validation it names the league of {model.accuracy.exact:.0%} of "
        f"players, and is at most one off for {model.accuracy.within_one:.0%}."
    )
    typer.echo(printable(done), err=target == STDOUT)


@app.command()
def ladder(
    path: TablePath,
    replays: Annotated[Path, typer.Argument(metavar="DIR", help="StarCraft II ladder replays.")],
    out: Out,
    force: Force = False,
) -> None:
    """Compare the skill variables of replays with the table's, league by league."""
    from ...adapters.sources import find_recordings
    from ..reports.folder import Folder
    from ..reports.marks import digest
    from ..reports.output import Writer
    from ..skill.profile import read_profile
    from ..studies.league.ladder import HEADER, comparison, gather, write_page
    from ..studies.league.table import read_table

    table, recordings = read_table(path, needed=range(1, 7)), find_recordings([replays])
    writer = Writer([path, *(recording.path for recording in recordings)], force)
    folder = Folder(out, "ladder study", writer)
    profiles, matches = [], []
    for recording in progress(recordings, "Replays"):
        try:
            profiles.append(read_profile(recording))
            matches.append(digest(recording.read()))
        except (RecordingError, Withheld) as error:
            complain(f"skipped {error}")
    players = gather(profiles)
    page = write_page(folder, table, players, matches)
    print_table(HEADER, comparison(table, players.table))
    print(printable(f"Wrote {page}"))
