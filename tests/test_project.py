"""The layout, the packages that are built from it, and the examples in the docs."""

import ast
import os
import re
import shutil
import subprocess
import sys
import zipfile
from graphlib import TopologicalSorter

import pytest
from support import ROOT

import initiative
from initiative.adapters.games import SIMULATED

FOLDERS = ("adapters", "engine", "kernel", "models")


def imported(path):
    """The project's modules that a file imports, as tuples of names below the package."""
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = (
                *package[: len(package) - node.level + 1],
                *filter(None, (node.module or "").split(".")),
            )
            yield from ((*base, alias.name) for alias in node.names)


@pytest.mark.parametrize("folder", ["adapters", "models"])
def test_imports_run_one_way(folder):
    reached = {name[0] for path in (ROOT / folder).rglob("*.py") for name in imported(path)}
    assert reached & set(FOLDERS) == {folder, "kernel"}


# Each room of the engine, with the rooms that it may import. Anything may import the first two.
ROOMS = {
    "text": "",
    "messages": "",
    "features": "",
    "match": "features",
    "players": "features match",
    "recordings": "features match players",
    "skill": "features match recordings",
    "broadcast": "match players recordings",
    "picture": "broadcast",
    "server": "match players recordings broadcast picture",
    "reports": "features match players recordings skill",
    "review": "features match players recordings skill reports",
    "video": "match players recordings broadcast picture server reports",
    "training": "features match players recordings reports",
    "studies": "features match recordings skill reports training",
    "cli": "features match players recordings skill broadcast picture server reports review video"
    " training studies",
}


def modules(folder):
    return {path.relative_to(ROOT).with_suffix("").parts: path for path in folder.rglob("*.py")}


def test_imports_run_one_way_inside_the_engine():
    crossings = {
        (module[1], name[1])
        for module, path in modules(ROOT / "engine").items()
        for name in imported(path)
        if name[0] == "engine" and name[1] not in (module[1], "text", "messages")
    }
    assert ("server", "broadcast") in crossings
    assert {(room, other) for room, other in crossings if other not in ROOMS[room].split()} == set()


def test_no_modules_import_each_other_in_a_circle():
    found = {name: path for folder in FOLDERS for name, path in modules(ROOT / folder).items()}
    graph = {
        module: {whole for name in imported(path) for whole in (name, name[:-1]) if whole in found}
        for module, path in found.items()
    }
    assert ("models", "model") in graph["models", "file"]
    TopologicalSorter(graph).prepare()  # it raises CycleError, and names the circle


def test_only_adapters_know_a_game():
    names = {name[:2] for path in (ROOT / "engine").rglob("*.py") for name in imported(path)}
    assert ("adapters", "events") in names
    assert not names & {("adapters", "aoe2"), ("adapters", "sc2")}


def python(*args, **options):
    done = subprocess.run(
        [sys.executable, *map(str, args)], capture_output=True, encoding="utf-8", **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("code", "heavy"),
    [
        ("import initiative.engine.cli.app", {"numpy", "numba", "rich", "asyncio", "msgspec"}),
        (
            f"import initiative; initiative.read_match({str(SIMULATED)!r})",
            {"sklearn", "river", "matplotlib", "mgz"},
        ),
    ],
    ids=["help", "scoring"],
)
def test_nothing_heavy_is_imported_early(code, heavy):
    assert not heavy & set(python("-c", f"{code}; import sys; print(*sys.modules)").split())


def test_every_public_name_loads():
    assert [getattr(initiative, name).__name__ for name in initiative.__all__] == initiative.__all__


def test_the_wheel_from_the_sdist_holds_the_package_and_runs_elsewhere(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(
        ROOT,
        source,
        ignore=shutil.ignore_patterns(
            ".*", "__pycache__", "node_modules", "*.egg-info", "build", "dist"
        ),
    )
    expected = [
        *source.glob("*.py"),
        source / "py.typed",
        *(p for f in FOLDERS for p in (source / f).rglob("*") if p.is_file()),
    ]
    python("-m", "build", "--no-isolation", "--outdir", tmp_path, source)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        held = {name for name in wheel.namelist() if ".dist-info/" not in name}
        wheel.extractall(tmp_path / "site")
    assert held == {f"initiative/{path.relative_to(source).as_posix()}" for path in expected}

    elsewhere = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(tmp_path / "site")}}
    assert str(tmp_path) in python(
        "-c", "import initiative; print(initiative.__file__)", **elsewhere
    )
    assert "Winner" in python("-m", "initiative", "predict", SIMULATED, **elsewhere)


def test_the_python_examples_run(tmp_path):
    shutil.copy(SIMULATED, tmp_path / "game.aoe2record")
    examples = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text("utf-8"), re.DOTALL
    )
    assert len(examples) >= 2
    for example in examples:
        assert "%" in python("-c", example, cwd=tmp_path)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """The names that GitHub gives the headings of a page."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_links_in_the_docs_lead_to_a_file_and_its_heading():
    pages = [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]
    links = [
        (page, link)
        for page in pages
        for link in re.findall(r"\]\((?!https?:)([^)]+)", prose(page))
    ]
    assert sum("#" in link for _, link in links) > 10
    assert not leads_somewhere(ROOT / "README.md", "#no-such-heading")
    assert [(page.name, link) for page, link in links if not leads_somewhere(page, link)] == []
