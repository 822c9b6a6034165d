"""How long the window goes without turning its event loop."""

import time
from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer


def longest_stall(work: Callable[[], object]) -> str:
    """Milliseconds between two beats of a timer, and in brackets this thread's CPU time."""
    beats = [(time.perf_counter(), time.thread_time())]

    def beat() -> None:
        beats.append((time.perf_counter(), time.thread_time()))

    heart = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    heart.timeout.connect(beat)
    heart.start()
    work()
    heart.stop()
    beat()
    wall, cpu = (
        1000 * max(b - a for a, b in zip(times, times[1:], strict=False))
        for times in zip(*beats, strict=True)
    )
    return f"{wall:.0f} ({cpu:.0f})"
