"""An error that nobody expected is shown and logged, and the window goes on."""

import logging
import sys
import threading
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QObject, Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices

from facesieve.core.errors import FacesieveError
from facesieve.core.folders import user_folder
from facesieve.gui.models.messages import Messages

_log = logging.getLogger("facesieve")


def log_file() -> Path:
    return user_folder("log") / "facesieve.log"


class Unexpected(QObject):
    """Takes over the exceptions that reach the top of a slot or of a thread."""

    _caught = Signal(object)

    def __init__(self, messages: Messages) -> None:
        super().__init__(messages)
        self._messages = messages
        self._caught.connect(self._show, Qt.ConnectionType.QueuedConnection)
        self._last: tuple[type, str] | None = None
        sys.excepthook = self._catch
        threading.excepthook = lambda hook: self._catch(*hook[:3])

    def _catch(self, kind: type, error: BaseException | None, _trace: TracebackType | None) -> None:
        if not isinstance(error, FacesieveError):
            _write_to_log(error)
        # An error in painting would otherwise come again with each showing of its own message.
        is_repeat, self._last = self._last == (kind, str(error)), (kind, str(error))
        if not (is_repeat and "unexpected" in self._messages.standing):
            self._caught.emit(error)

    def _show(self, error: BaseException) -> None:
        if isinstance(error, FacesieveError):
            self._messages.error(str(error))
            return
        self._messages.error(
            f"Something went wrong in Facesieve ({type(error).__name__}: {error}). "
            f"Saved labels are not affected. The details are in {log_file()}.",
            key="unexpected",
            buttons={"Open log": lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(log_file()))},
        )


def _write_to_log(error: BaseException | None) -> None:
    handlers: list[logging.Handler] = [logging.StreamHandler()]
    with suppress(OSError):
        log_file().parent.mkdir(parents=True, exist_ok=True)
        handlers.append(RotatingFileHandler(log_file(), "a", 1_000_000, 1, "utf-8"))
    for handler in handlers:
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        _log.addHandler(handler)
    _log.error("Unexpected error", exc_info=error)
    for handler in handlers:
        _log.removeHandler(handler)
        handler.close()
