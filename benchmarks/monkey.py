"""A seeded random sequence of clicks and keys on the real window, while the analysis runs.

It fails on an exception, on a hang, and if the labels on disk ever differ from those shown, or
cannot be undone to what they were and redone.
"""

import argparse
import faulthandler
import os
import random
import shutil
import sys
import tempfile
import threading
import traceback
from collections import Counter
from pathlib import Path
from unittest import mock

from hand import LEFT, PLAIN, RIGHT, SHIFT, Hand, wait_until
from PySide6.QtCore import QEventLoop, QPoint, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QFileDialog, QWidget
from timing import print_table, shared

from facesieve.core.errors import FacesieveError
from facesieve.datasets.labels.dataset_labels import DatasetLabels
from facesieve.gui.labelling.edits import eyes_of
from facesieve.gui.shell.app import make_application
from facesieve.gui.shell.main_window import MainWindow
from facesieve.gui.shell.opening import Request

RECORDINGS = "classroom", "sofa", "empty_tum"
CHECK_EVERY = 250  # events
HANG_S = 120
STAYS_IN_A_DIALOG = 0.9
PLAIN_KEYS = "Return", "Esc", "Tab", "Space", "Up", "Down", "7", "Q", "<", "&", "Backspace"
DISRUPTIVE = "Ctrl+Q", "Ctrl+W", "F5"


class Monkey:
    """Each event comes from a timer, so that it goes on inside a modal dialog too."""

    def __init__(self, window: MainWindow, request: Request, seed: int) -> None:
        self._window, self._request, self._random = window, request, random.Random(seed)
        self._hand = Hand(window)
        self.counts = Counter[str]()
        self.failures: list[str] = []
        self._left, self._depth, self._since_check = 0, 0, 0
        self._loop = QEventLoop()
        self._opened_with: dict = {}
        self._note_opening()
        window.opener.opened.connect(self._note_opening)

    def play(self, events: int) -> None:
        self._left = events
        refusal = FacesieveError("The monkey downloads nothing.")
        with (
            mock.patch("sys.excepthook", lambda _kind, error, _trace: self._fail(error)),
            mock.patch.object(threading, "excepthook", lambda hook: self._fail(hook.exc_value)),
            mock.patch("facesieve.gui.workbench.downloads.fetch_model", side_effect=refusal),
            mock.patch("PySide6.QtGui.QDesktopServices.openUrl"),
            mock.patch.object(self._window, "closeEvent", lambda event: event.ignore()),
        ):
            QTimer.singleShot(0, self._step)
            self._loop.exec()
            faulthandler.cancel_dump_traceback_later()
            self._check_labels()

    def _step(self) -> None:
        faulthandler.dump_traceback_later(HANG_S, exit=True, file=sys.__stderr__)
        front = self._front()
        if not self._left and front is self._window and not self._depth:
            self._loop.quit()
            return
        QTimer.singleShot(1, self._step)
        if self._depth and front is self._window:
            return  # the last event is still being handled
        self._depth += 1
        try:
            self._act(front)
        finally:
            self._depth -= 1

    def _front(self) -> QWidget:
        dialogs = [w for w in QApplication.topLevelWidgets() if isinstance(w, QDialog)]
        others = [dialog for dialog in dialogs if dialog.isVisible()]
        modal = QApplication.activePopupWidget() or QApplication.activeModalWidget()
        return modal or (others[0] if others else self._window)

    def _act(self, front: QWidget) -> None:
        window, chance = self._window, self._random.random()
        if front is not window:
            # A file dialog would lead out of the temporary folder.
            if isinstance(front, QFileDialog) or not self._left or chance > STAYS_IN_A_DIALOG:
                front.close()
                return
        elif window.workspace is None or not window.workspace.complete:
            if window.workspace is None and not window.opener.busy:
                window.opener.open(self._request)
            return
        elif self._since_check >= CHECK_EVERY:
            self._check_labels()
        if not self._left:
            return
        self._left -= 1
        self._since_check += 1
        if window.workspace and not window.document.analysis.analyser.wait(0):
            self.counts["events while the analysis had work"] += 1
        if QGuiApplication.focusWindow() is None or QApplication.activeWindow() is None:
            front.activateWindow()
        if front is not window:
            self._press(PLAIN_KEYS) if chance < 0.3 else self._poke(front)
        elif chance < 0.35:
            self._press(self._shortcuts())
        elif chance < 0.45 and self._hand.strip.isVisible() and self._hand.strip.tiles:
            self._edit_a_tile()
        elif chance < 0.75:
            self._label()
        else:
            self._poke(window)

    def _shortcuts(self) -> list[str]:
        actions = [action for _, action in self._window.menus.entries()]
        keys = [action.shortcut().toString() for action in actions if action.shortcuts()]
        rare = DISRUPTIVE if self._random.random() < 0.1 else ()
        return [*(key for key in keys if key not in DISRUPTIVE), *rare, *PLAIN_KEYS]

    def _press(self, keys: list[str] | tuple[str, ...]) -> None:
        self.counts["keys"] += 1
        self._hand.key(self._random.choice(keys))

    def _label(self) -> None:
        """In a pane, and mostly on the eyes and corners of what is drawn there."""
        assert self._window.workspace
        panes = self._window.workspace.stage.panes
        self._hand.layer = self._random.choice([key for key in panes if panes[key].isVisible()])
        pane, places = self._hand.pane, []
        for mark in self._window.workspace.scene.marks.current():
            box = mark.face.box
            places += map(pane.place_of, (box[:2], box.centre, *eyes_of(mark.face).values()))
        places = [place for place in places if pane.rect().contains(place)]
        aims = places and self._random.random() < 0.6
        self._use_mouse(pane, self._random.choice(places) if aims else self._somewhere(pane))

    def _edit_a_tile(self) -> None:
        tile = self._random.choice(self._hand.strip.tiles)
        points = tile.face.box[:2], tile.face.box.centre, *eyes_of(tile.face).values()
        places = [*map(tile.place_of, points), *(each.center() for each in tile.buttons.values())]
        self._use_mouse(self._hand.strip.viewport(), self._random.choice(places))

    def _poke(self, top: QWidget) -> None:
        widgets = [top, *top.findChildren(QWidget)]
        shown = [w for w in widgets if w.window() is top and not w.visibleRegion().isEmpty()]
        widget = self._random.choice(shown or [top])
        if isinstance(widget, QAbstractButton):
            self.counts["clicks"] += 1
            self._hand.click_on(widget)
        else:
            self._use_mouse(widget, self._somewhere(widget))

    def _use_mouse(self, widget: QWidget, place: QPoint) -> None:
        kind = self._random.choices(("clicks", "drags", "turns of the wheel"), (6, 3, 1))[0]
        button = self._random.choices((LEFT, RIGHT), (6, 1))[0]
        self.counts[kind] += 1
        if kind == "clicks":
            held = self._random.choices((PLAIN, SHIFT), (9, 1))[0]
            self._hand.click_on(widget, place, button=button, held=held)
        elif kind == "drags":
            reach = self._random.choice((6, 40, 400))
            step = QPoint(*(self._random.randint(-reach, reach) for _ in "xy"))
            self._hand.drag_on(widget, place, place + step, button=button)
        else:
            self._hand.wheel_on(widget, place, self._random.choice((-4, -1, 1, 4)))

    def _somewhere(self, widget: QWidget) -> QPoint:
        return QPoint(*(self._random.randint(0, side) for side in widget.size().toTuple()))

    def _note_opening(self) -> None:
        self._opened_with = DatasetLabels(self._window.document.dataset).all()
        self.counts["openings"] += 1

    def _check_labels(self) -> None:
        self._since_check = 0
        if self._window.workspace is None:
            return
        document = self._window.document
        self._window.workspace.frame_panel.save_note()
        document.labels._finish_queue()  # a background edit is in memory before it is on disk
        history, shown, steps = document.history, document.labels.source.all(), 0
        if DatasetLabels(document.dataset).all() != shown:
            self.failures.append("The labels on disk differ from those that are shown.")
        self.counts["checks of the labels"] += 1
        if self._left:
            return
        with mock.patch.object(document.frames, "go_to"):
            while history.done:
                history.undo()
                steps += 1
            if document.labels.source.all() != self._opened_with:
                self.failures.append("Undoing everything did not bring the first labels back.")
            for _ in range(steps):
                history.redo()
        if DatasetLabels(document.dataset).all() != shown:
            self.failures.append("Redoing everything did not bring the last labels back.")
        self.counts["steps undone and redone"] += steps

    def _fail(self, error: BaseException | None) -> None:
        self.failures.append("".join(traceback.format_exception(error)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        os.environ["FACESIEVE_HOME"] = temporary
        request = Request(Path(temporary, "rgbd"))
        for name in RECORDINGS:
            shutil.copytree(shared(f"rgbd/{name}"), request.path / name)
        make_application()
        window = MainWindow()
        window.resize(1366, 768)
        window.show()
        window.opener.open(request)
        wait_until(lambda: window.workspace and window.workspace.complete)
        monkey = Monkey(window, request, arguments.seed)
        monkey.play(arguments.events)
        window.close()
    for failure, count in Counter(monkey.failures).items():
        print(f"{count} times: {failure}")
    rows = [*monkey.counts.most_common(), ("failures", len(monkey.failures))]
    print_table(f"{arguments.events:,} random events, seed {arguments.seed}", ("", "Count"), rows)
    sys.exit(bool(monkey.failures))


if __name__ == "__main__":
    main()
