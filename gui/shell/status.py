"""The status bar: what is under the pointer, progress, and the score."""

import math

from PySide6.QtCore import QObject
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QStatusBar, QToolButton

from facesieve.core.evaluation.scoring import HIT_ED, Totals
from facesieve.gui.panes.scene import Scene
from facesieve.gui.shell.progress import Progress
from facesieve.gui.widgets.basic import button
from facesieve.gui.widgets.host import Host
from facesieve.gui.widgets.text import counted, plain_label, plain_tip

WIDEST_READOUT = "x 1888.75  y 888.75   8.888 m"


class Status(QObject):
    def __init__(self, scene: Scene, host: Host, bar: QStatusBar) -> None:
        super().__init__(scene.document)
        self._host = host
        self._scene, self._document, self._bar = scene, scene.document, bar
        self.readout = plain_label()
        self.rate, self.false_positives = self._count("missed"), self._count("false")
        self.scored = plain_label(faint=True)
        self.progress = Progress(self._document, host.actions)
        self.readout.setFixedSize(self.readout.fontMetrics().size(0, WIDEST_READOUT))
        self._standing = self.readout, self.progress, self.rate, self.false_positives, self.scored
        for widget in self._standing:
            bar.addPermanentWidget(widget)
        scene.viewport.pointer_moved.connect(self._show_readout)
        self._document.frames.loaded.connect(self._show_readout)
        self._document.frames.moved.connect(bar.clearMessage)
        self._document.analysis.changed.connect(self._show_score)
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

    def _show_score(self) -> None:
        judgement = self._document.analysis.judgement
        assert judgement is not None
        totals = judgement.totals
        self.rate.setText("DR –" if totals.dr is None else f"DR {totals.dr:.1%}")
        self.false_positives.setText(f"FP {totals.false_positives:,}" if totals.checked else "FP –")
        accepted = totals.accepted_faces and totals.accepted_faces / totals.faces
        share = f", {accepted:.0%} of faces accepted" if accepted else ""
        self.scored.setText(f"{counted(totals.checked, 'frame')} scored{share}")
        for widget in (self.rate, self.false_positives, self.scored):
            widget.setToolTip(plain_tip(_in_full(totals)))

    def _count(self, examples: str) -> QToolButton:
        """A figure that opens its examples."""

        def show_examples() -> None:
            from facesieve.core.evaluation.examples import OVERALL

            self._document.selection.show_examples(OVERALL[examples])

        figure = button("", show_examples, flat=True)
        figure.setFont(QFont(figure.font().family(), weight=QFont.Weight.DemiBold))
        figure.hide()
        self._document.analysis.measured.connect(figure.show)
        return figure


def _in_full(totals: Totals) -> str:
    lines = [
        f"Scored: {counted(totals.checked, 'frame')}, each both checked and analysed.",
        f"Detection rate: {totals.hits:,} of {counted(totals.faces, 'face')} at ED < {HIT_ED}.",
        f"False positives: {totals.false_positives:,}. Extras on a face: {totals.extras:,}.",
    ]
    if totals.eyeless_faces:
        found = f"{totals.eyeless_hits:,} of {totals.eyeless_faces:,}"
        lines.append(f"Faces with fewer than two eyes, counted apart: {found} found.")
    if totals.accepted_faces:
        rate = totals.dr_without_accepted
        lines.append(
            f"Labels accepted unchanged from a model, which flatter it: {totals.accepted_faces:,}."
            + ("" if rate is None else f" Without them the detection rate is {rate:.1%}.")
        )
    return "\n".join(lines)
