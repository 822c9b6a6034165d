"""Times the window as a user meets it: start to first frame, a held key, stalls and memory.

Each figure comes from a fresh offscreen process with an empty cache, started through the real
entry point, with the analysis running. The frames are real ones, with depth. labelme gets the
same colour pictures, and shows no depth.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from timing import DATA, print_table, shared

DISTINCT = 101
OFFSCREEN = {"QT_QPA_PLATFORM": "offscreen", "QT_LOGGING_RULES": "default.warning=false"}
LABELME = "import sys, json, bench_labelme as b; print(json.dumps(b.run('step', *sys.argv[1:])))"


def write_frames(folder: Path, size: tuple[int, int]) -> Path:
    source, rng = shared("rgbd/classroom"), np.random.default_rng(0)
    pairs = list(zip(*(sorted((source / s).iterdir()) for s in ("color", "depth")), strict=True))
    for stream in ("color", "depth"):
        (folder / stream).mkdir(parents=True)
    noise = rng.integers(0, 8, (size[1], size[0], 3), np.uint8)  # enlarged pictures are too smooth
    for number in range(DISTINCT):
        colour, depth = (
            cv2.imread(file, cv2.IMREAD_UNCHANGED) for file in pairs[number % len(pairs)]
        )
        colour = cv2.add(cv2.resize(colour, size), np.roll(noise, number, 1))
        cv2.imwrite(folder / f"color/f{number}.jpg", colour, [cv2.IMWRITE_JPEG_QUALITY, 90])
        depth = cv2.resize(depth, size, interpolation=cv2.INTER_NEAREST)
        cv2.imwrite(folder / f"depth/f{number}.png", depth)
    focal, (width, height) = 525 * size[0] / 640, size
    matrix = [focal, 0, 0, 0, focal, 0, width / 2, height / 2, 1]
    camera = {"width": width, "height": height, "intrinsic_matrix": matrix}
    (folder / "intrinsic.json").write_text(json.dumps(camera))
    return folder


def link_frames(folder: Path, source: Path, count: int) -> Path:
    for stream, suffix in (("color", "jpg"), ("depth", "png")):
        (folder / stream).mkdir(parents=True)
        for number in range(count):
            original = f"{source}/{stream}/f{number % DISTINCT}.{suffix}"
            os.link(original, f"{folder}/{stream}/f{number}.{suffix}")
    shutil.copy(source / "intrinsic.json", folder)
    return folder


def ours(folder: Path, steps: int = 0, browse: int = 0, *, compiles: bool = False) -> dict:
    with tempfile.TemporaryDirectory() as home:
        environment = {**os.environ, "FACESIEVE_HOME": home, **OFFSCREEN}
        if compiles:
            environment["NUMBA_CACHE_DIR"] = home
        driver = Path(__file__).with_name("window_driver.py")
        command = [sys.executable, driver, folder, repr(time.time()), str(steps), str(browse)]
        done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def labelme(python: Path, folder: Path, steps: int = 0) -> dict:
    command = [python, "-c", LABELME, folder / "color", str(steps)]
    done = subprocess.run(command, cwd=DATA.parent / "tools", stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def compare(name: str, folder: Path, arguments: argparse.Namespace, browse: int) -> list[list]:
    peer, steps = arguments.labelme, arguments.steps
    starts = [
        (ours(folder), labelme(peer, folder) if peer else {}) for _ in range(arguments.starts)
    ]
    own, theirs = ours(folder, steps, browse), labelme(peer, folder, 2 * steps) if peer else {}

    def row(what: str, mine: float, other: float | None = None) -> list:
        return [name, what, mine, other or "", mine / other if other else ""]

    def start(key: str) -> list[float]:
        sides = zip(*starts, strict=True)
        return [statistics.median(run.get(key, 0) for run in runs) for runs in sides]

    rows = [
        row("start to first frame, s", *start("first_frame_s")),
        row("  CPU until then, s", start("cpu_s")[0]),
        row("start to first results, s", own["first_results_s"]),
        row("key held at 30 Hz, p95 ms", own["repeating"]["p95_ms"]),
        row("  CPU of the GUI thread, p95 ms", own["repeating"]["cpu_p95_ms"]),
        row(
            "key with no pause, p95 ms", own["held"]["p95_ms"], theirs.get("held", {}).get("p95_ms")
        ),
        row("longest stall while analysing, ms", own["stall_ms"]),
        row("  CPU of the GUI thread, ms", own["stall_cpu_ms"]),
        row("memory of the window, MB", own["memory_mb"][-1][0], theirs.get("peak_rss_mb")),
        row("  with its workers, MB", own["memory_mb"][-1][1]),
    ]
    if browse:
        course = ", ".join(f"{window:.0f}" for window, _ in own["memory_mb"])
        rows.append([name, f"  over {browse:,} steps, MB", course, "", ""])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labelme", type=Path, metavar="PYTHON", help="an interpreter that has it")
    parser.add_argument("--starts", type=int, default=3, help="to take the median of")
    parser.add_argument("--steps", type=int, default=50, help="with the key held, up to 50")
    parser.add_argument("--browse", type=int, default=1000, help="steps through 100,000 frames")
    parser.add_argument("--only", choices=("vga", "hd", "many"))
    arguments, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as temporary:
        vga = write_frames(Path(temporary, "vga"), (640, 480))
        # One start of each fills the file and byte-code caches, as an installation has them.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.setdefault("PYTHONPYCACHEPREFIX", str(Path(temporary, "byte-code")))
        ours(vga, 1)
        if arguments.labelme:
            labelme(arguments.labelme, vga)
        if arguments.only in (None, "vga"):
            rows += compare("101, 640x480", vga, arguments, 0)
            fresh = ours(vga, 1, compiles=True)
            for what, key in (("first results, s", "first_results_s"), ("stall, ms", "stall_ms")):
                rows.append(["101, 640x480", f"while kernels compile: {what}", fresh[key], "", ""])
        if arguments.only in (None, "hd"):
            hd = write_frames(Path(temporary, "hd"), (1920, 1080))
            rows += compare("101, 1920x1080", hd, arguments, 0)
        if arguments.only in (None, "many"):
            many = link_frames(Path(temporary, "many"), vga, 100_000)
            rows += compare("100,000, 640x480", many, arguments, arguments.browse)
    print_table("The window", ("Frames", "What", "Facesieve", "labelme", "Ratio"), rows)


if __name__ == "__main__":
    main()
