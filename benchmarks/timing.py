"""What the benchmarks share: the real data, one-thread timing, and tables."""

import statistics
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import cv2
from rich import box
from rich.console import Console
from rich.table import Table
from threadpoolctl import threadpool_limits

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
FOLD_A = ("classroom", "empty_rooms", "empty_photos")


def shared(relative: str) -> Path:
    """A path in the real data. The benchmark is skipped where that is absent."""
    path = DATA / relative
    if not path.exists():
        print(f"Skipped: real data is absent: shared/data/{relative}")
        sys.exit(0)
    return path


def cpu_ms(work: Callable[..., object], inputs: Sequence[object]) -> float:
    """Mean CPU milliseconds of `work` on each input, on one thread, after one call to warm up."""
    cv2.setNumThreads(1)
    work(inputs[0])
    times = []
    with threadpool_limits(1):
        for item in inputs:
            start = time.process_time()
            work(item)
            times.append(time.process_time() - start)
    return 1000 * statistics.fmean(times)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*header, title=title, box=box.MARKDOWN)
    for row in rows:
        table.add_row(*(f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row))
    Console(width=160, markup=False).print(table)
