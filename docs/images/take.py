"""Takes the pictures in this folder, of the simulated match: ``python docs/images/take.py``."""

import io
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter

from initiative import read_match
from initiative.adapters.games import SIMULATED

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parents[1] / "tests" / "helpers"))
from browsing import chromium  # noqa: E402
from builder import build  # noqa: E402
from serving import serving  # noqa: E402
from support import run  # noqa: E402

WATER, SAND, GRASS = (48, 98, 138), (170, 150, 104), (92, 120, 58)
RATINGS = "1950,2000"
LOOK = ("--names", "Blue,Red", "--title", "Grand final", "--best-of", 5, "--ratings", RATINGS)
# Each layout's file, and the part of a 1080p picture that it shows.
STILLS = {
    "curve": ("overlay", (360, 110, 1560, 720)),
    "bar": ("bar", (360, 120, 1560, 350)),
    "panel": ("panel", (200, 110, 1720, 860)),
    "series": ("series", (200, 110, 1720, 720)),
}
MOVING, MOVING_FPS = (260, 120, 1660, 380), 20

Box = tuple[int, int, int, int]


def backdrop() -> Image.Image:
    """A busy 4K landscape with two towns and a battle, in place of a game's picture."""
    rng = np.random.default_rng(4)
    land, woods = (gaussian_filter(rng.normal(size=(64, 130)), s) for s in ((3, 9), (1.5, 4)))
    land, woods = land / land.std(), woods / woods.std()
    image = Image.new("RGB", (3840, 2160))
    pen = ImageDraw.Draw(image)

    def shape(x: int, y: int, colour: tuple[int, ...], *corners: tuple[int, int]) -> None:
        shade = rng.uniform(0.9, 1.1)
        pen.polygon([(x + a, y + b) for a, b in corners], tuple(int(c * shade) for c in colour))

    tiles = [
        (column * 64 + row % 2 * 32 - 64, row * 18 - 36, land[column, row], woods[column, row])
        for row, column in np.ndindex(130, 64)
    ]
    for x, y, height, _ in tiles:
        ground = WATER if height < -1.4 else SAND if height < -0.7 else GRASS
        shape(x, y, ground, (0, -19), (33, 0), (0, 19), (-33, 0))
    for x, y, _, trees in (tile for tile in tiles if tile[2] > -1.2):
        team = (52, 84, 170) if x + rng.normal(0, 120) < 1920 else (168, 60, 48)
        if trees > 0.75:
            shape(x, y, (44, 84, 44), (0, -84), (0, 8), (-28, -2))
            shape(x, y, (26, 58, 36), (0, -84), (0, 8), (28, -2))
        elif abs(x - 1920) > 800 and rng.random() < 0.03:
            for side, wall in ((-1, (205, 192, 164)), (1, (150, 136, 114))):
                shape(x, y, wall, (60 * side, -30), (0, 0), (0, -50), (60 * side, -80))
                shape(x, y, team, (68 * side, -78), (0, -44), (0, -135))
        elif abs(x - 1920) < 520 and rng.random() < 0.2:
            shape(x, y, team, (-9, 0), (9, 0), (6, -30), (-6, -30))
            shape(x, y, (215, 215, 215), (-6, -30), (6, -30), (0, -44))
    return image


def rendered(games: Path, seconds: range, *options: object) -> Iterator[Image.Image]:
    """The frames of ``initiative render`` for these seconds around a swing of the last game."""
    match = read_match(SIMULATED)
    swing_ms = [one.game_ms for one in match.timeline.markers() if one.kind == "swing"][2]
    times, video = games.with_name("times.csv"), games.with_name("overlay.mov")
    ends = (seconds.start, seconds.stop)
    rows = [f"{1000 * (at - seconds.start)},{swing_ms + 1700 * at},4" for at in ends]
    times.write_text("\n".join(["video_ms,game_ms,game", *rows]))
    run("render", games, "--clock", times, "--out", video, *LOOK, *options, check=True)
    with av.open(video) as container:
        for frame in container.decode(video=0):
            yield Image.fromarray(frame.to_ndarray(format="rgba", src_colorspace="ITU709"))


def still(games: Path, scenery: Image.Image, layout: str, box: Box) -> Image.Image:
    options = ("--layout", layout, "--size", "3840x2160", "--fps", 1)
    *_, overlay = rendered(games, range(-1, 3), *options)
    picture = Image.alpha_composite(scenery, overlay).crop(tuple(2 * at for at in box))
    picture.thumbnail((1600, 1600), Image.Resampling.LANCZOS)
    return picture


def save_moving(games: Path, scenery: Image.Image) -> None:
    """One palette serves all frames, so that each stores only what has changed."""
    ground = scenery.resize((1920, 1080), Image.Resampling.LANCZOS).crop(MOVING)
    overlays = rendered(games, range(-2, 12), "--fps", MOVING_FPS)
    frames = [Image.alpha_composite(ground, one.crop(MOVING)).convert("RGB") for one in overlays]
    palette = frames[len(frames) // 2].quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (one.quantize(palette=palette, dither=Image.Dither.NONE) for one in frames)
    first.save(HERE / "auto.gif", append_images=rest, duration=1000 // MOVING_FPS, loop=0)


def desk(games: Path) -> Image.Image:
    with serving("replay", games, "--paused") as server, chromium() as browser:
        server.viewer().until("match")
        caster = server.desk()
        for colour in ("Blue", "Red"):
            caster.command("rename", name=f"{colour} (simulated)", to=colour)
        caster.command("set", title="Grand final", best_of=5)
        caster.command("ratings", text=RATINGS)
        for game in range(1, 4):
            caster.command("seek", to="59:00", confirm=True)
            caster.command("pick", index=game)
        caster.command("seek", to="24:40")
        caster.command("play")
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.goto(f"{server.url}/desk")
        page.wait_for_timeout(3000)
        return Image.open(io.BytesIO(page.screenshot(full_page=True)))


def save(picture: Image.Image, name: str) -> None:
    flat = picture.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2)
    flat.save(HERE / f"{name}.png", optimize=True)


def pack(folder: Path) -> Path:
    """A series of simulated games, of which the last is the one that ``initiative demo`` plays."""
    folder.mkdir()
    for game, (seconds, winner) in enumerate(((1500, 0), (2100, 1), (1320, 0)), 1):
        recording = build(seed=game, seconds=seconds, winner=winner)
        (folder / f"Game {game}.aoe2record").write_bytes(recording)
    shutil.copy(SIMULATED, folder / "Game 4.aoe2record")
    return folder


def main(home: str) -> None:
    os.environ["INITIATIVE_HOME"] = home
    games, scenery = pack(Path(home, "pack")), backdrop().convert("RGBA")
    save_moving(games, scenery)
    for layout, (name, box) in STILLS.items():
        save(still(games, scenery, layout, box), name)
    save(desk(games), "desk")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
