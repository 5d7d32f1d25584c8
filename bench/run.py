"""Runs every benchmark: ``python bench/run.py [NAME...]``. Leave the machine alone meanwhile."""

import os
import platform
import sys
import tempfile
from importlib import import_module
from importlib.metadata import version

import matplotlib
import numpy as np
from common import DATA, ROOT, Row, print_rows
from matplotlib.figure import Figure

from initiative.engine.reports.document import PLOT_STYLE

# Each with its arguments. The serving benchmark follows a duel of the newest save.
BENCHMARKS = {
    "ratios": (),
    "processes": (),
    "serving": (DATA / "aoe2" / "duels" / "a7da36a1427de328.zip",),
    "overlay": (),
    "picture": (),
    "video": (),
    "review": (),
    "story": (),
    "counts": (),
    "causes": (),
    "lessons": (),
    "starcraft": (),
    "training": (),
    "study": (),
    "cforest": (),
}
PLOT = ROOT / "docs" / "images" / "latency.png"


def plot(rows: list[Row]) -> None:
    """A panel for each benchmark that kept its single timings."""
    panels = {"One action: bytes to message": "µs", "File append to websocket client": "ms"}
    with matplotlib.rc_context(PLOT_STYLE):
        figure = Figure((9, 3.2), layout="constrained")
        for axes, (title, unit) in zip(figure.subplots(1, 2), panels.items(), strict=True):
            for row in rows:
                for label, timings in row.get("timings", {}).get(unit, {}).items():
                    axes.plot(np.sort(timings), np.linspace(0, 100, len(timings)), label=label)
            axes.set(title=title, xlabel=unit, ylabel="percentile", ylim=(0, 101))
            axes.set_xlim(0, 120 if unit == "µs" else None)
            axes.legend(loc="lower right")
        figure.savefig(PLOT, dpi=130)


def main(names: list[str]) -> None:
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"no benchmark {', '.join(unknown)}; there are {', '.join(BENCHMARKS)}")
    if not DATA.is_dir():
        sys.exit(f"the benchmarks need the real recordings in {DATA}")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # users' processes start from bytecode
    libraries = (f"{name} {version(name)}" for name in ("numba", "mgz", "onnxruntime", "sc2reader"))
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}", *libraries, sep=", ")
    rows = []
    for name in names:
        with tempfile.TemporaryDirectory() as home:  # the user's player book stays as it is
            os.environ["INITIATIVE_HOME"] = home
            found = import_module(name).measure(*BENCHMARKS[name])
        print_rows(found)
        rows += found
    if {"ratios", "serving"} <= set(names):
        plot(rows)


if __name__ == "__main__":
    main(sys.argv[1:] or list(BENCHMARKS))
