"""The row under the panes, and the Go menu: stepping, playing and jumping."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtGui import QColor, QIcon, QKeySequence, QPainter, QPixmap, QShortcut
from PySide6.QtWidgets import QInputDialog, QWidget

from facesieve.gui.browsing.frame_states import FrameStates
from facesieve.gui.browsing.route import Route
from facesieve.gui.browsing.timeline import Timeline
from facesieve.gui.document import Document
from facesieve.gui.widgets.actions import Actions, HeldKey
from facesieve.gui.widgets.basic import button, row
from facesieve.gui.widgets.host import Host
from facesieve.gui.widgets.text import plain_label

UNTIMED_MS = 66  # for each frame, where the recording has no time stamps
SLOWEST_MS = 500
LEAP = 10


class Transport(QWidget):
    def __init__(
        self, document: Document, host: Host, states: FrameStates, route: Route, keys_in: QWidget
    ) -> None:
        super().__init__()
        self._document, self._route = document, route
        self._held = HeldKey(host.window)
        self._player = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._player.timeout.connect(self._play_on)
        self._add_actions(host.actions, keys_in)
        self._button = button("", self.play_action.trigger, tip="Play or stop (P)", flat=True)
        self.timeline = Timeline(document, states)
        self.position = plain_label()
        self.position.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        widest = f"{len(document.dataset):,} / {len(document.dataset):,}  "
        self.position.setFixedSize(self.fontMetrics().size(0, widest))
        self.setLayout(line := row(self._button, self.timeline, self.position, spacing=6))
        line.setContentsMargins(2, 2, 8, 2)
        line.setStretch(1, 1)
        document.frames.moved.connect(self._show_position)
        document.theme.changed.connect(self._draw_button)
        document.history.changed.connect(self._stop)
        self._show_position()
        self._draw_button()

    def step(self, steps: int) -> None:
        """A held key waits for each frame, or on a slow disk none would ever show."""
        if not (self._held.repeats and self._document.frames.loading):
            self._stop()
            self._document.frames.go_to(self._route.after(steps))

    def _add_actions(self, actions: Actions, keys_in: QWidget) -> None:
        add, everything = actions.add, len(self._document.dataset)
        hint = "Follows the frame list's filter and order"
        for title, steps, key, arrows in (
            ("Next frame", 1, "D", ["Right", "Down"]),
            ("Previous frame", -1, "A", ["Left", "Up"]),
        ):
            step, also = partial(self.step, steps), f"Also {' and '.join(arrows)}. {hint}"
            add("Go/step", title, step, keys=key, hint=also, repeats=True)
            shortcut = QShortcut(keys_in)
            shortcut.setKeys([QKeySequence(arrow) for arrow in arrows])
            shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
            shortcut.activated.connect(step)
        for title, steps, key in (
            ("Ten frames on", LEAP, "PgDown"),
            ("Ten frames back", -LEAP, "PgUp"),
            ("First frame", -everything, "Home"),
            ("Last frame", everything, "End"),
        ):
            step = partial(self.step, steps)
            add("Go/step", title, step, keys=key, hint=hint, repeats=True, within=keys_in)
        add("Go/search", "Next frame that is not checked", self._go_to_unchecked, keys="U")
        add("Go/search", "Go to a frame number…", self._ask_number, keys="Ctrl+G")
        self.play_action = add("Go/play", "Play", self._play, keys="P", checked=False)

    def _go_to_unchecked(self) -> None:
        frames = self._document.frames
        unchecked = np.flatnonzero(~self._document.labels.table.checked)
        if len(unchecked):
            frames.go_to(unchecked[np.searchsorted(unchecked, frames.index + 1) % len(unchecked)])
        else:
            self._document.messages.say("Every frame is checked.")

    def _ask_number(self) -> None:
        frames, total = self._document.frames, len(self._document.dataset)
        number, given = QInputDialog.getInt(self, "Go to", "Frame:", frames.index + 1, 1, total)
        if given:
            frames.go_to(number - 1)

    def _play(self, playing: bool) -> None:
        self.play_action.setChecked(playing)
        self._draw_button()
        if playing and self._route.after(1) == self._document.frames.index:
            self._document.frames.go_to(self._route.frames[0])
        self._player.start(UNTIMED_MS) if playing else self._player.stop()

    def _stop(self) -> None:
        if self.play_action.isChecked():
            self._play(False)

    def _play_on(self) -> None:
        frames, following = self._document.frames, self._route.after(1)
        if following == frames.index:
            self._stop()
        elif frames.loading:
            self._player.start(5)
        else:
            times = self._document.dataset.times
            pause = 1000 * (times[following] - times[frames.index])
            self._player.start(int(min(pause, SLOWEST_MS)) if pause > 0 else UNTIMED_MS)
            frames.go_to(following)

    def _show_position(self) -> None:
        self.position.setText(
            f"{self._document.frames.index + 1:,} / {len(self._document.dataset):,}"
        )

    def _draw_button(self) -> None:
        icon = QPixmap(48, 48)
        icon.fill(Qt.GlobalColor.transparent)
        with QPainter(icon) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(self._document.theme.colours.text))
            if self.play_action.isChecked():
                painter.drawRect(10, 10, 28, 28)
            else:
                painter.drawPolygon([QPointF(11, 7), QPointF(41, 24), QPointF(11, 41)])
        self._button.setIcon(QIcon(icon))
