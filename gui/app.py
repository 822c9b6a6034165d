"""Starts the application."""

import signal
from pathlib import Path
from typing import Literal

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from facesieve.core.preset_file import load_preset
from facesieve.datasets.dataset import OpenOptions
from facesieve.gui.main_window import MainWindow
from facesieve.gui.opening import Request, take_left_open
from facesieve.gui.theme import apply_theme
from facesieve.gui.unexpected import Unexpected
from facesieve.resources import ICONS


def run_window(
    path: Path | None,
    *,
    options: OpenOptions,
    preset: str | Path | None,
    labels: Path | Literal["none"] | None,
    store: Path | None,
) -> int:
    """Show the window until it is closed. Without a path it opens what was left open."""
    chosen = None if preset is None else load_preset(preset)
    application = make_application()
    window = MainWindow(chosen)
    Unexpected(window.messages)
    window.opener.store = store
    if path is not None:
        window.opener.open(Request(path, options, labels, store))
    elif store is None and (request := take_left_open()):
        window.opener.open(request)
    window.show()
    # Every edit is on disk already, and the workers leave with us.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return application.exec()


def make_application() -> QApplication:
    running = QApplication.instance()
    application = running if isinstance(running, QApplication) else QApplication(["facesieve"])
    application.setStyle("Fusion")
    application.setApplicationName("Facesieve")
    application.setWindowIcon(QIcon(str(ICONS / "facesieve.svg")))
    apply_theme()
    return application
