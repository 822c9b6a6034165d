"""The process that window.py times: `facesieve DATASET`, with a watch on its panes.

Arguments: the dataset, the time at which this was started, steps to time, steps to browse.
"""

import json
import os
import sys
import time
import traceback

from PySide6.QtCore import QEventLoop, Qt, QTimer

from facesieve.cli.main import main
from facesieve.gui.models.memory import remember
from facesieve.gui.panes.pane import Pane
from facesieve.gui.panes.pictures import Layer

REPEAT_S = 1 / 30
WATCH_S = 5
SLOW_IMPORTS = "numba", "dlib", "sklearn", "scipy", "h5py", "pyqtgraph"

dataset, began, steps, browse = sys.argv[1], float(sys.argv[2]), *map(int, sys.argv[3:])
painted: dict[Layer, int] = {}
result: dict[str, object] = {}
paint = Pane.paintEvent
waiting: list[QEventLoop] = []


def watched(pane: Pane, event: object) -> None:
    paint(pane, event)
    frames = pane.window().document.frames
    if frames.frame is not None:
        painted[pane.layer] = frames.index
    if painted.get(Layer.COLOUR) == painted.get(Layer.DEPTH) == frames.index:
        for loop in waiting:
            loop.quit()
        if not result:
            result.update(first_frame_s=time.time() - began, cpu_s=time.process_time())
            result["imported"] = [name for name in SLOW_IMPORTS if name in sys.modules]
            QTimer.singleShot(0, lambda: drive(pane.window()))


def idle(seconds: float) -> None:
    loop = QEventLoop()
    timer = QTimer(timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(loop.quit)
    timer.start(max(round(1000 * seconds), 0))
    loop.exec()


def step(window, period: float) -> tuple[float, float]:
    """Milliseconds from the key until colour and depth are painted, and this thread's share."""
    from PySide6.QtTest import QTest

    start, cpu, wanted = time.perf_counter(), time.thread_time(), window.document.frames.index + 1
    QTest.keyClick(window.windowHandle(), Qt.Key.Key_D)
    assert window.document.frames.index == wanted
    while not painted[Layer.COLOUR] == painted[Layer.DEPTH] == wanted:
        waiting.append(QEventLoop())
        waiting[0].exec()
        waiting.clear()
    spent = time.perf_counter() - start, time.thread_time() - cpu
    idle(period - spent[0])
    return 1000 * spent[0], 1000 * spent[1]


def longest_stall(window) -> None:
    """From the first frame, while the rest is built, until some seconds after the first results."""
    gaps, last = [], [time.perf_counter(), time.thread_time()]

    def beat() -> None:
        now = time.perf_counter(), time.thread_time()
        gaps.append((now[0] - last[0], now[1] - last[1]))
        last[:] = now

    heart = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    heart.timeout.connect(beat)
    heart.start()
    while not window.document.analysis.is_analysed(0):
        idle(0.02)
    result["first_results_s"] = time.time() - began
    idle(WATCH_S)
    heart.stop()
    result["stall_ms"], result["stall_cpu_ms"] = (1000 * max(g) for g in zip(*gaps, strict=True))


def memory() -> tuple[float, float]:
    import psutil

    own = psutil.Process()
    sizes = [process.memory_info().rss / 2**20 for process in (own, *own.children(recursive=True))]
    return sizes[0], sum(sizes)


def fail(_kind: type, error: BaseException, _trace: object) -> None:
    """The window would show the error and go on, for ever."""
    traceback.print_exception(error)
    os._exit(1)


def drive(window) -> None:
    sys.excepthook = fail
    if steps:
        longest_stall(window)
        window.resize(1600, 900)
        window.activateWindow()
        idle(0.3)
        for name, period in (("repeating", REPEAT_S), ("held", 0)):
            wall, cpu = map(sorted, zip(*(step(window, period) for _ in range(steps)), strict=True))
            place = round(0.95 * steps) - 1
            result[name] = {"p95_ms": wall[place], "cpu_p95_ms": cpu[place]}
        result["memory_mb"] = course = [memory()]
        for number in range(1, browse + 1):
            step(window, 0)
            if number % (browse // 5) == 0:
                course.append(memory())
    print(json.dumps(result), flush=True)
    window.close()


if __name__ == "__main__":
    Pane.paintEvent = watched
    remember("layout", "Debug")  # which has all three panes
    sys.argv[1:] = [dataset]
    main()
