"""The status bar: what is under the pointer, progress, and the score."""

import math

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QStatusBar

from facesieve.gui.panes.scene import Scene
from facesieve.gui.shell.progress import Progress
from facesieve.gui.widgets.host import Host
from facesieve.gui.widgets.text import plain_label
from facesieve.gui.workbench.score import ScoreBar

WIDEST_READOUT = "x 1888.75  y 888.75   8.888 m"


class Status(QObject):
    def __init__(self, scene: Scene, host: Host, bar: QStatusBar) -> None:
        super().__init__(scene.document)
        self._host = host
        self._scene, self._document, self._bar = scene, scene.document, bar
        self.readout = plain_label()
        self.score = ScoreBar(self._document)
        self.progress = Progress(self._document, host.actions)
        self.readout.setFixedSize(self.readout.fontMetrics().size(0, WIDEST_READOUT))
        self._standing = self.readout, self.progress, self.score
        for widget in self._standing:
            bar.addPermanentWidget(widget)
        scene.viewport.pointer_moved.connect(self._show_readout)
        self._document.frames.loaded.connect(self._show_readout)
        self._document.frames.moved.connect(bar.clearMessage)
        self._show_readout()

    def close(self) -> None:
        for widget in self._standing:
            self._bar.removeWidget(widget)
            widget.setParent(self._host.window)  # to be deleted with the rest

    def _show_readout(self) -> None:
        frames, pointer = self._document.frames, self._scene.viewport.pointer
        if pointer is None or frames.frame is None:
            gap = self._document.dataset.gaps[frames.index]
            self.readout.setText(f"depth taken {1000 * gap:+.0f} ms" if math.isfinite(gap) else "")
            return
        text, depth = f"x {pointer[0]:g}  y {pointer[1]:g}", frames.frame.depth
        if depth is not None:
            row, column = (
                min(math.floor(at + 0.5), side - 1)
                for at, side in zip(pointer[::-1], depth.shape, strict=True)
            )
            metres = depth[row, column]
            text += f"   {metres:.3f} m" if math.isfinite(metres) else "   no depth"
        self.readout.setText(text)
