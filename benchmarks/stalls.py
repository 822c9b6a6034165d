"""How long the window goes without turning its event loop."""

import time
from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer


def longest_stall(work: Callable[[], object]) -> dict[str, float]:
    """The longest that the event loop stood still meanwhile, and this thread's longest work."""
    gaps, last = [], [time.perf_counter(), time.thread_time()]

    def beat() -> None:
        now = time.perf_counter(), time.thread_time()
        gaps.append((now[0] - last[0], now[1] - last[1]))
        last[:] = now

    heart = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    heart.timeout.connect(beat)
    heart.start()
    work()
    heart.stop()
    beat()
    wall, cpu = (1000 * max(each) for each in zip(*gaps, strict=True))
    return {"ms": wall, "cpu_ms": cpu}
