"""The preset that the present one is compared with."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal

from facesieve.core.evaluation.judge import Judgement, judge
from facesieve.core.pipeline.measurements import Measurements
from facesieve.core.pipeline.plan import Plan
from facesieve.core.pipeline.preset import Preset
from facesieve.gui.document import Document


class Pin(QObject):
    """It keeps its own measurements once the settings ask for others, such as another lambda's."""

    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self.preset: Preset | None = None
        self._measurements: Measurements | None = None
        document.analysis.measured.connect(self._follow_measurements)

    @property
    def judging(self) -> Callable[[Judgement], Judgement] | None:
        """Gives the pinned preset's judgement of another's labels, in any thread."""
        if self.preset is None or self._measurements is None:
            return None
        return partial(_judged, self._measurements, self.preset)

    def set(self, preset: Preset | None) -> None:
        self.preset, self._measurements = preset, None
        self._follow_measurements()
        self.changed.emit()

    def _follow_measurements(self) -> None:
        judgement, own = self._document.analysis.judgement, self._measurements
        if self.preset is not None and judgement is not None:
            plan, newer = Plan.of(self.preset), judgement.measurements
            if own is None or newer.covering(plan).sum() >= own.covering(plan).sum():
                self._measurements = newer


def _judged(measurements: Measurements, preset: Preset, other: Judgement) -> Judgement:
    return other.memo.get(
        "pinned",
        (measurements, other.labels, preset),
        lambda: judge(measurements, other.labels, preset),
    )
