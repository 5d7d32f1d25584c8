"""Reading a corpus, and ``initiative train``."""

import json
import shutil
import signal
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from builder import build
from corpora import duel, feature_cache, folder_of, invoke  # noqa: F401
from support import DATA, needs_data, table

from initiative import InitiativeError, load_model, read_match, storage
from initiative.engine.cli.corpora import Variant
from initiative.engine.recordings.pool import Workers
from initiative.engine.training import corpus, extracts
from initiative.engine.training.corpus import read_corpus, thinned
from initiative.engine.training.extracts import training_rows
from initiative.engine.training.recipes import ENDINGS, prepare
from initiative.models.file import SHIPPED
from initiative.models.model import HALF_LIFE_MS


def read(*paths):
    return read_corpus(paths, Workers())


def skirmish(seed):
    """A match of another game, as JSON Lines, in which the winner attacks."""
    players = [{"number": n, "name": f"P{n}", "origin": [80 * n - 70] * 2} for n in (1, 2)]
    head = {"type": "match", "format": 1, "game": "skirmish", "id": str(seed), "players": players}
    winner, lines = 1 + seed % 2, [head | {"map_size": [100, 100]}]
    for second in range(600):
        place = {"x": 100 - players[winner - 1]["origin"][0], "y": 50}
        lines.append({"type": "move", "game_ms": 1000 * second, "player": 1 + second % 2, **place})
    lines.append({"type": "resign", "game_ms": 600_000, "player": 3 - winner})
    return "\n".join(map(json.dumps, lines)) + "\n"


def test_each_recording_is_used_or_gets_its_reason(tmp_path):
    cases = {
        "good": (duel(1), None),
        "nomad": (duel(2, town_centres=False), None),
        "empty": (b"", "unreadable"),
        "text": (b"hello there", "unreadable"),
        "broken.zip": (b"PK\x03\x04 no more", "unreadable"),
        "cut": (duel(3)[:-5000], "no winner"),
        "playing": (build(seconds=90, winner=None, postgame=False, cameras=True), "no winner"),
        "teams": (duel(4, teams=(1, 2, 1, 2)), "not a duel"),
        "three": (duel(5, teams=(0, 0, 0)), "not a duel"),
        "ai": (duel(6, ai=(2,)), "an AI plays"),
        "cheats": (duel(7, cheats=True), "irregular settings"),
        "short": (build(seconds=59), "shorter than 60 s"),
        "quiet": (build(seconds=100), "fewer than 500 actions"),
    }
    for name, (content, _) in cases.items():
        (tmp_path / name).write_bytes(content)
    found = read(*(tmp_path / name for name in cases))
    assert [match.recording.name for match in found.matches] == ["good", "nomad"]
    reasons = {
        skip.recording.replace("\\", "/").split("/")[-1]: skip.reason for skip in found.skipped
    }
    assert reasons == {name: reason for name, (_, reason) in cases.items() if reason}


def test_decoys_and_the_other_player_s_view_are_one_match(tmp_path):
    with zipfile.ZipFile(tmp_path / "pack.zip", "w") as pack:
        pack.writestr("0.aoe2record", duel(1)[:-5000])  # a copy that is of no use hides no other
        pack.writestr("1.aoe2record", duel(1))
        pack.writestr("2.aoe2record", duel(1, cameras=True))
        pack.writestr("3.aoe2record", duel(1) + bytes(999) + b"DUMMYREC")
    found = read(tmp_path / "pack.zip")
    assert len(found.matches) == 1
    assert [skip.reason for skip in found.skipped] == ["no winner", *[corpus.DUPLICATE] * 2]


def test_a_fault_on_one_file_stops_nothing_and_a_second_run_resumes(tmp_path, monkeypatch):
    folder, real, decoded = folder_of(tmp_path / "games", range(3)), extracts.read_table, []

    def faulty(content):
        decoded.append(content)
        if len(decoded) == 2:
            raise IndexError("a fault")
        return real(content)

    monkeypatch.setattr(extracts, "read_table", faulty)
    first = read(folder)
    assert (len(first.matches), first.skipped[0].reason) == (2, "unreadable")
    second = read(folder.rename(tmp_path / "moved"))
    assert (len(second.matches), decoded[3:]) == (3, [duel(1)])
    assert second.matches[0].summary == first.matches[0].summary
    assert np.array_equal(second.matches[0].arrays["rows"], first.matches[0].arrays["rows"])


@pytest.mark.parametrize("damage", [lambda x: x[:-40], lambda x: x[:5000] + b"?!?!" + x[5004:]])
def test_a_damaged_cache_entry_is_made_again(tmp_path, feature_cache, damage):  # noqa: F811
    folder = folder_of(tmp_path / "games", [0])
    rows = read(folder).matches[0].arrays["rows"]
    (entry,) = feature_cache.rglob("*.rows")
    entry.write_bytes(damage(entry.read_bytes()))
    assert np.array_equal(read(folder).matches[0].arrays["rows"], rows)


@pytest.mark.parametrize(
    "source",
    ["adapters/aoe2/decoder.py", "adapters/aoe2/assets/catalogue.csv", "engine/features/fold.py"],
)
def test_the_cache_key_follows_the_code(tmp_path, monkeypatch, source):
    for part in ("adapters", "engine/features"):
        shutil.copytree(storage._ROOT / part, tmp_path / part)
    monkeypatch.setattr(storage, "_ROOT", tmp_path)
    before = extracts.code_key.__wrapped__(training_rows)
    assert extracts.code_key.__wrapped__(training_rows) == before
    (tmp_path / source).write_bytes((tmp_path / source).read_bytes() + b"\n")
    assert extracts.code_key.__wrapped__(training_rows) != before


def test_a_large_corpus_keeps_a_bounded_number_of_rows():
    rows = np.arange(60)[:, None]
    assert len(thinned(rows, 155, 7)) == 60
    kept = [thinned(rows, 73_770, phase) for phase in range(5)]
    assert max(map(len, kept)) * 73_770 <= corpus.MAX_ROWS
    assert sorted(np.concatenate(kept)) == list(rows)


def test_the_model_depends_on_the_matches_and_the_seed_alone(tmp_path):
    folder, models = folder_of(tmp_path / "games", range(12)), [tmp_path / n for n in "abc"]
    invoke("train", folder, "--out", models[0])
    invoke("train", *sorted(folder.iterdir(), reverse=True), "--out", models[1], jobs=2)
    invoke("train", folder, "--out", models[2], "--seed", 1)
    assert models[0].read_bytes() == models[1].read_bytes() != models[2].read_bytes()
    model = load_model(models[0])
    assert (model.card.name, len(model.card.matches)) == ("custom-aoe2", 12)
    for seed in (20, 21):
        match = read_match(folder_of(tmp_path / f"new{seed}", [seed]), model)
        assert (match.timeline.win[-1] > 0.5) == (match.result.winner == 0)


def test_variants_read_only_what_their_recordings_offer(tmp_path):
    found = read(folder_of(tmp_path / "games", range(10)))
    assert {*ENDINGS, "generic"} == set(Variant)
    names = [prepare(found, variant)[0].name for variant in Variant]
    assert all((SHIPPED / f"{name}.model").exists() for name in names)
    invoke("train", tmp_path / "games", "--out", tmp_path / "m", "--variant", "generic")
    card = load_model(tmp_path / "m").card
    assert (card.game, set(card.groups), card.needs) == (None, {"initiative"}, ("history",))


def test_another_game_trains_but_two_do_not_mix(tmp_path):
    for seed in range(10):
        (tmp_path / f"{seed}.jsonl").write_text(skirmish(seed))
    files, out = sorted(tmp_path.glob("*.jsonl")), tmp_path / "m.model"
    invoke("train", *files, "--out", out)
    assert read_match(files[0], load_model(out)).timeline.win[-1] > 0.5
    with pytest.raises(InitiativeError, match=r"full model needs at least 10.*\(.*snapshots\)"):
        invoke("train", *files, "--out", out, "--variant", "full")
    with pytest.raises(InitiativeError, match=r"several games \(1 of aoe2, 10 of skirmish\)"):
        invoke("train", *files, folder_of(tmp_path / "games", [0]), "--out", out)


def test_nothing_but_a_model_is_overwritten(tmp_path):
    folder = folder_of(tmp_path / "games", range(3))
    for out, problem in {
        folder / "0.aoe2record": "is an input",
        folder / "0.aoe2record" / "m": "not a folder",
        tmp_path / "m": "at least 10 usable matches, and found 3",
    }.items():
        with pytest.raises(InitiativeError, match=problem):
            invoke("train", folder, "--out", out)
    assert (folder / "0.aoe2record").read_bytes() == duel(0)


def test_a_dask_cluster_gives_the_same_model(tmp_path):
    distributed = pytest.importorskip("distributed")
    folder = folder_of(tmp_path / "games", range(26))
    invoke("train", folder, "--out", tmp_path / "local")
    options = {
        "processes": False,
        "protocol": "tcp",
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with distributed.LocalCluster(threads_per_worker=2, **options) as cluster:
        invoke(
            "train", folder, "--out", tmp_path / "dask", "--dask", cluster.scheduler_address, jobs=2
        )
        assert cluster.scheduler.task_prefixes
    assert (tmp_path / "dask").read_bytes() == (tmp_path / "local").read_bytes()


# Past the limit on a file's size, the system kills the process in the middle of its write.
_KILLED = """
import resource, signal, sys
from pathlib import Path
from initiative.adapters.sources import Recording
from initiative.engine.training import extracts
from initiative.models.file import SHIPPED, load_model, save_model
what, recording, cache, model = sys.argv[1], Recording(Path(sys.argv[2])), *map(Path, sys.argv[3:])
extracts.cache_folder = lambda: cache
extracts.read_table(recording.read())
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))
if what == "model":
    save_model(load_model(SHIPPED / "generic.model"), model)
else:
    extracts.extract(recording, extracts.training_rows)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
@pytest.mark.parametrize("what", ["model", "cache"])
def test_a_process_killed_while_writing_leaves_everything_whole(tmp_path, feature_cache, what):  # noqa: F811
    folder, model = folder_of(tmp_path / "games", range(2)), tmp_path / "m.model"
    shutil.copy(SHIPPED / "aoe2.model", model)
    read(folder / "0.aoe2record")
    arguments = [what, folder / "1.aoe2record", feature_cache.parent, model]
    killed = subprocess.run([sys.executable, "-c", _KILLED, *arguments], timeout=600)
    assert killed.returncode == -signal.SIGXFSZ
    assert [path.stat().st_size for path in tmp_path.rglob("*.tmp")] == [3000]
    assert model.read_bytes() == (SHIPPED / "aoe2.model").read_bytes()
    assert [len(extracts.load_extract(path)[1]) for path in feature_cache.rglob("*.rows")] == [1]
    assert len(read(folder).matches) == 2


@needs_data
def test_every_real_duel_is_used_with_its_winner():
    found = read(DATA / "aoe2" / "duels")
    winners = {match.recording.path.name: match.summary.winner + 1 for match in found.matches}
    assert winners == {row["file"]: int(row["winner"]) for row in table("aoe2/duels.csv")}


def test_the_pregame_chance_fades_as_those_from_earlier_games_deserve(tmp_path):
    """The two take turns to win, so their last result is a chance that should not last."""
    for seed in range(12):
        game = duel(seed, played_at=1_780_000_000 + 3600 * seed)
        (tmp_path / f"{seed}.aoe2record").write_bytes(game)
    recipe, found = prepare(read(tmp_path))
    assert recipe.fit(found.matches).card.pregame_half_life_ms < HALF_LIFE_MS
