"""Starts the application."""

import gc
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from facesieve.core.pipeline.preset_file import load_preset, missing_downloads
from facesieve.datasets.recordings.dataset import OpenOptions
from facesieve.gui.models.frames import DECODING
from facesieve.gui.shell.main_window import MainWindow
from facesieve.gui.shell.opening import Request, take_left_open
from facesieve.gui.shell.signals import leave_on_signals
from facesieve.gui.shell.unexpected import Unexpected
from facesieve.gui.widgets.theme import apply_theme
from facesieve.resources import ICONS

# Each call from Qt into Python may wait this long for a busy thread, and a repaint makes dozens.
SWITCH_S = 0.0001
# A collection in any thread holds up the window. So the young generations are kept small, and a
# full one, which walks all of numba and every label, is as good as never made.
COLLECT_AFTER = 2000, 1, 50_000


def run_window(
    path: Path | None,
    *,
    options: OpenOptions | None = None,
    preset: str | Path | None = None,
    labels: Path | Literal["none"] | None = None,
    store: Path | None = None,
) -> int:
    """Show the window until it is closed. Without a path it opens what was left open."""
    chosen = None if preset is None else load_preset(preset)
    own = Path(preset) if preset and Path(preset).parent == path else None
    threading.setprofile(give_way)
    application = make_application()
    window = MainWindow(None if own else chosen)
    Unexpected(window.messages)
    gc.freeze()  # all so far lasts as long as the window, so no collection need walk it
    window.opener.store = store
    if preset and missing_downloads(preset):
        from facesieve.gui.workbench.downloads import offer_missing

        once = Qt.ConnectionType.SingleShotConnection
        window.opener.opened.connect(lambda _: offer_missing(window.document, preset), once)
    if path is not None:
        window.opener.open(Request(path, options or OpenOptions(), labels, store, own))
    elif store is None and (request := take_left_open()):
        window.opener.open(request)
    window.show()
    leave_on_signals(lambda: window.workspace.save_unasked() if window.workspace else None, window)
    sys.warnoptions.append("ignore:resource_tracker")  # as it tidies up after Ctrl+C
    sys.setswitchinterval(SWITCH_S)
    gc.set_threshold(*COLLECT_AFTER)
    code = application.exec()
    if workspace := window.workspace:  # the display has gone, so Qt left without closing us
        workspace.save_unasked()
        workspace.shut_down()
    return code


def give_way(*_event: object) -> None:
    """Runs as a thread starts, which then keeps its share of the processor but never butts in.

    Otherwise each Qt call that releases the GIL would cost the window its core too.
    """
    sys.setprofile(None)
    is_awaited = threading.current_thread().name.startswith(DECODING)
    if sys.platform == "linux" and not is_awaited:
        with suppress(OSError):  # a sandbox may forbid it
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def make_application() -> QApplication:
    running = QApplication.instance()
    application = running if isinstance(running, QApplication) else QApplication(["facesieve"])
    application.setStyle("Fusion")
    application.setApplicationName("Facesieve")
    application.setWindowIcon(QIcon(str(ICONS / "facesieve.svg")))
    apply_theme()
    return application
