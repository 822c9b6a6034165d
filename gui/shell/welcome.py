"""What the window shows while no dataset is open."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QFont
from PySide6.QtWidgets import QApplication, QHBoxLayout, QLabel, QPushButton, QVBoxLayout, QWidget

from facesieve.gui.shell.opening import Opener, recent_visits
from facesieve.gui.widgets.text import plain_entry, plain_label, plain_tip

WIDTH = 520
MOST_SHOWN = 5
INVITATION = (
    "Drop a recording here: a folder of colour and depth frames, a folder of such recordings, "
    "plain pictures, a bag or an .mkv file."
)


class Welcome(QWidget):
    def __init__(self, opener: Opener, ways_in: list[QAction]) -> None:
        super().__init__()
        card = QWidget()
        card.setFixedWidth(WIDTH)
        QHBoxLayout(self).addWidget(card)
        column = QVBoxLayout(card)
        column.setSpacing(10)
        column.addStretch(2)
        title = plain_label("Facesieve")
        title.setFont(QFont(self.font().family(), 24, QFont.Weight.DemiBold))
        for label in (
            QLabel(pixmap=QApplication.windowIcon().pixmap(80)),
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
        column.addSpacing(14)
        if visits := recent_visits()[:MOST_SHOWN]:
            column.addWidget(plain_label("Recent", faint=True))
        for visit in visits:
            path = Path(visit.path)
            text = self.fontMetrics().elidedText(
                f"{path.name}   –   {path.parent}", Qt.TextElideMode.ElideRight, WIDTH - 50
            )
            button = QPushButton(plain_entry(text), flat=True)
            button.setToolTip(plain_tip(visit.path))
            button.setCursor(Qt.CursorShape.PointingHandCursor)
            button.clicked.connect(partial(opener.open_path, path))
            column.addWidget(button, alignment=Qt.AlignmentFlag.AlignLeft)
        column.addStretch(3)
        opener.busy_changed.connect(self._follow_opener)
        self._opener = opener

    def _follow_opener(self) -> None:
        self.setCursor(Qt.CursorShape.BusyCursor) if self._opener.busy else self.unsetCursor()
