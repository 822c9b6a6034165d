"""What the window shows while no dataset is open."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QFont
from PySide6.QtWidgets import QApplication, QHBoxLayout, QLabel, QPushButton, QVBoxLayout, QWidget

from facesieve.gui.shell.opening import Opener, recent_visits
from facesieve.gui.widgets.text import plain_entry, plain_label, plain_tip

WIDTH = 520
MOST_SHOWN = 4
INVITATION = (
    "Drop a recording here: a folder of colour and depth frames, a folder of such recordings, "
    "plain pictures, a video or a bag."
)
FIRST_STEPS = (
    "Faces are suggested, and Space accepts them. To add one, click it, click both its eyes, "
    "or drag a box."
)


class Welcome(QWidget):
    def __init__(self, opener: Opener, ways_in: list[QAction], manual: QAction) -> None:
        super().__init__()
        card = QWidget()
        card.setFixedWidth(WIDTH)
        QHBoxLayout(self).addWidget(card)
        column = QVBoxLayout(card)
        column.setSpacing(6)
        column.addStretch(2)
        title = plain_label("Facesieve")
        title.setFont(QFont(self.font().family(), 24, QFont.Weight.DemiBold))
        for label in (
            QLabel(pixmap=QApplication.windowIcon().pixmap(64)),
            title,
            plain_label("Label faces, run detectors, and see what each depth filter rejects."),
            plain_label(INVITATION, faint=True, wrap=True),
        ):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
            column.addWidget(label)
        column.addSpacing(10)
        row = QHBoxLayout()
        for action in ways_in:
            button = QPushButton(action.text())
            button.setStatusTip(action.statusTip())
            button.setMinimumHeight(36)
            button.clicked.connect(action.trigger)
            row.addWidget(button)
        column.addLayout(row)
        steps = plain_label(FIRST_STEPS, faint=True, wrap=True)
        steps.setAlignment(Qt.AlignmentFlag.AlignCenter)
        column.addWidget(steps)
        column.addWidget(_link(manual.text(), manual.trigger), alignment=steps.alignment())
        if visits := recent_visits()[:MOST_SHOWN]:
            column.addWidget(plain_label("Recent", faint=True))
        for visit in visits:
            path = Path(visit.path)
            text = self.fontMetrics().elidedText(
                f"{path.name}   –   {path.parent}", Qt.TextElideMode.ElideRight, WIDTH - 50
            )
            button = _link(plain_entry(text), partial(opener.open_path, path))
            button.setToolTip(plain_tip(visit.path))
            column.addWidget(button, alignment=Qt.AlignmentFlag.AlignLeft)
        column.addStretch(3)
        opener.busy_changed.connect(self._follow_opener)
        self._opener = opener

    def _follow_opener(self) -> None:
        self.setCursor(Qt.CursorShape.BusyCursor) if self._opener.busy else self.unsetCursor()


def _link(text: str, slot: Callable[[], object]) -> QPushButton:
    link = QPushButton(text, flat=True)
    link.setStyleSheet("QPushButton { color: palette(link); border: none; padding: 2px }")
    link.setCursor(Qt.CursorShape.PointingHandCursor)
    link.clicked.connect(lambda: slot())
    return link
