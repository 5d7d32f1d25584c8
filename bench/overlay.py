"""The full panel on a three-hour match, at 1080p in headless Chromium: ``python bench/overlay.py``.

Frames are counted in the page. Work is the processor time of all of the browser's processes.
"""

import json
import shutil
import tempfile
from pathlib import Path

from common import Row, print_rows
from playwright.sync_api import Browser, Page, expect, sync_playwright
from serving_rig import PATIENCE, live, until

SECONDS = 10
SPEED = 8  # so that predictions keep the bar moving all the time
START_MS = 170 * 60_000
LEAST_FPS = 59  # a 60 Hz screen, with room for a frame lost at either end of a second
MOST_IDLE_PERCENT = 1

_COUNT_FRAMES = """async (seconds) => {
  const frame = () => new Promise(requestAnimationFrame);
  const fill = document.querySelector(".fill");
  const start = await frame();
  let [now, frames, moved, place] = [start, 0, 0, fill.style.transform];
  while (now - start < seconds * 1000) {
    now = await frame();
    frames += 1;
    moved += fill.style.transform !== place;
    place = fill.style.transform;
  }
  return [(1000 * frames) / (now - start), moved / frames];
}"""


def _moving(page: Page) -> Row:
    fps, moved = page.evaluate(_COUNT_FRAMES, SECONDS)
    assert moved > 0.3, f"the bar moved in only {moved:.0%} of the frames"
    work, ours = "Overlay on a three-hour match, moving", f"{fps:.1f} frames/s"
    return {"work": work, "ours": ours, "target": "60 frames/s", "met": fps >= LEAST_FPS}


def _standing(browser: Browser, page: Page) -> Row:
    session = browser.new_browser_cdp_session()

    def cpu_seconds() -> float:
        processes = session.send("SystemInfo.getProcessInfo")["processInfo"]
        return sum(process["cpuTime"] for process in processes)

    expect(page.locator(".tag")).to_contain_text("Paused")
    page.wait_for_timeout(3000)  # for the bar to come to rest
    before = cpu_seconds()
    page.wait_for_timeout(SECONDS * 1000)
    percent = 100 * (cpu_seconds() - before) / SECONDS
    return {
        "work": "Overlay on a three-hour match, paused",
        "ours": f"{percent:.1f}% of a core",
        "target": f"{MOST_IDLE_PERCENT}% of a core",
        "met": percent <= MOST_IDLE_PERCENT,
    }


def measure() -> list[Row]:
    from builder import build  # in tests/, which ``common`` puts on the path

    with tempfile.TemporaryDirectory() as folder, live(Path(folder, "none")) as rig:
        path = Path(folder, "long.aoe2record")
        path.write_bytes(build(seed=7, seconds=3 * 3600))
        desk = rig.client("/ws/desk")

        def command(kind: str, **fields: object) -> None:
            desk.send(json.dumps({"type": kind, **fields}))
            assert not until(desk, "reply")["error"]

        command("open", path=str(path))
        command("seek", to=START_MS)
        command("speed", times=SPEED)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1920, "height": 1080})
            page.goto(f"http://127.0.0.1:{rig.port}/overlay?layout=panel")
            expect(page.locator(".clock")).to_have_text("2:50:00", timeout=PATIENCE * 1000)
            command("play")
            page.wait_for_timeout(2000)
            moving = _moving(page)
            command("pause")
            return [moving, _standing(browser, page)]


if __name__ == "__main__":
    print_rows(measure())
