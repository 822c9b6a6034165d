"""Reading and writing label files: the cost of ten times the labels, people or note length, and
the longest stall of the window while it imports 10,000 labelled frames. All on generated data."""

import gc
import os
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from timing import print_table

from facesieve.core.geometry import Box
from facesieve.core.labels.faces import Face, FrameLabels
from facesieve.core.pipeline.preset import Preset
from facesieve.datasets.labels.exporting import Gathered, prepare_export
from facesieve.datasets.labels.formats.base import Entry, Position
from facesieve.datasets.labels.formats.catalogue import FORMATS, read_labels

FRAMES, SIZE = 10_000, (64, 48)
MOST_GROWTH, LONGEST_STALL_MS = 11, 50


def entries(frames: int, people: int = 2, note: int = 0) -> list[Entry]:
    """Two faces a frame. The first frame has the note."""

    def face(index: int, place: int) -> Face:
        x, person = 5 + 30 * place + index % 7 / 7, f"p{index * people // frames // 2 * 2 + place}"
        eyes = (x + 6, 15.5), (x + 14, 15.5)
        return Face(Box(x, 6.5, 20, 26), *eyes, person=person, attributes={"glasses": "no"})

    return [
        Entry(
            f"{index:06}.png",
            FrameLabels((face(index, 0), face(index, 1)), True, note="" if index else "x" * note),
            SIZE,
            position=Position("", index, frames),
        )
        for index in range(frames)
    ]


def round_trip(name: str, own: list[Entry]) -> Callable[[], None]:
    def work() -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "out" + FORMATS[name].suffixes[0])
            prepare_export(Gathered(own), FORMATS[name]).write(path)
            file = read_labels(path, lambda names, _: dict.fromkeys(names, SIZE))
            assert sum(len(entry.labels.faces) for entry in file.entries) == 2 * len(own)

    return work


def seconds(work: Callable[[], None]) -> float:
    gc.collect()
    gc.freeze()  # or a collection would walk the libraries, in some runs and not in others
    began = time.process_time()
    work()
    return time.process_time() - began


def peak_bytes(work: Callable[[], None]) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def growth() -> None:
    rows = []
    names = "csv", "hdf5", "coco", "cvat", "labelme", "yolo", "mot"
    for what, name, few, many in (
        *(("labels", name, (300,), (3000,)) for name in names),
        ("people", "cvat", (500, 50), (500, 500)),
        ("note length", "hdf5", (2000, 2, 2000), (2000, 2, 20_000)),
    ):
        small, large = round_trip(name, entries(*few)), round_trip(name, entries(*many))
        least, spent = min(seconds(small) for _ in range(3)), min(seconds(large) for _ in range(2))
        memory = peak_bytes(large) / peak_bytes(small)
        rows.append((what, name, 1e6 * spent / (2 * many[0]), spent / least, memory, MOST_GROWTH))
    header = "Ten times the", "Format", "CPU µs a face", "Time ratio", "Memory ratio", "Target"
    print_table("Writing and reading back", header, rows)


def stalls(folder: Path) -> None:
    from PySide6.QtCore import QEventLoop, Qt, QTimer

    from facesieve.gui.review.menus import ReviewMenus
    from facesieve.gui.shell.app import COLLECT_AFTER, SWITCH_S, make_application
    from facesieve.gui.shell.main_window import MainWindow
    from facesieve.gui.shell.opening import Request

    (pictures := folder / "take").mkdir()
    noise, own = np.random.default_rng(0), entries(FRAMES)
    for entry in own:
        cv2.imwrite(str(pictures / entry.name), noise.integers(0, 256, SIZE[::-1], np.uint8))
    application, rows = make_application(), []
    sys.setswitchinterval(SWITCH_S)
    gc.set_threshold(*COLLECT_AFTER)
    window = MainWindow(Preset().with_only_detectors([]).with_only_filters([]))
    window.show()
    window.opener.open(Request(pictures))

    def longest_gaps(is_over: Callable[[], object]) -> tuple[float, float]:
        """Between two turns of the event loop: by the clock, and in this process's CPU time."""
        loop, ticks = QEventLoop(), [(time.perf_counter(), time.process_time())]
        timer = QTimer(timerType=Qt.TimerType.PreciseTimer, interval=2)
        timer.timeout.connect(lambda: ticks.append((time.perf_counter(), time.process_time())))
        timer.timeout.connect(lambda: is_over() and loop.quit())
        timer.start()
        loop.exec()
        return tuple(1000 * np.diff(ticks, axis=0).max(axis=0))

    longest_gaps(lambda: window.workspace and window.document.analysis.judgement is not None)
    document = window.document
    document.analysis.set_paused(True)
    for name in ("csv", "coco", "cvat"):
        (path := folder / f"labels{FORMATS[name].suffixes[0]}").write_bytes(
            FORMATS[name].write(own)
        )
        longest_gaps(lambda: not document.tasks.busy)
        began = time.perf_counter()
        QTimer.singleShot(0, lambda path=path: window.findChild(ReviewMenus).import_labels(path))
        gaps = longest_gaps(lambda: document.labels.table.checked.all() and not document.tasks.busy)
        rows.append((name, time.perf_counter() - began, *gaps, LONGEST_STALL_MS))
        document.history.undo()
    window.close()
    application.quit()
    header = "Format", "Seconds", "Longest stall, ms", "In CPU ms", "Target"
    print_table(f"Importing {FRAMES:,} labelled frames in the window", header, rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["FACESIEVE_HOME"] = f"{scratch}/home"
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        if "window" not in sys.argv:
            growth()
        if "growth" not in sys.argv:
            stalls(Path(scratch))
