"""Takes report.png, of the simulated match: ``python docs/images/report.py``."""

import sys
from pathlib import Path

from initiative import read_match
from initiative.adapters.games import SIMULATED
from initiative.engine.reports.charts import Curve
from initiative.engine.reports.match import report_page

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parents[1] / "tests" / "helpers"))
from browsing import chromium  # noqa: E402

with chromium() as browser:
    page = browser.new_page(viewport={"width": 1100, "height": 800}, color_scheme="dark")
    match = read_match(SIMULATED)
    page.set_content(report_page(match, Curve.of(match)).decode())
    end = page.get_by_role("heading", name="Standing").bounding_box()
    assert end
    shown = {"x": 0, "y": 0, "width": 1100, "height": end["y"] - 10}
    page.screenshot(path=HERE / "report.png", full_page=True, clip=shown)
