"""The panel beside the panes: every detector, filter and setting."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QBoxLayout, QScrollArea, QWidget

from facesieve.core.pipeline.registry import registry
from facesieve.gui.document import Document
from facesieve.gui.models.memory import recall, remember
from facesieve.gui.widgets.basic import STRETCH, Count, button, column, frameless, heading, row
from facesieve.gui.widgets.text import plain_label
from facesieve.gui.workbench.methods import Form, MergingForm, SearchForm, SegmentationForm
from facesieve.gui.workbench.parts import DetectorRow, FilterRow, PartRow


class Section(QWidget):
    """Remembers whether it is folded."""

    def __init__(
        self, title: str, body: QWidget, *, unfolded: bool, beside: QWidget | None = None
    ) -> None:
        super().__init__()
        self._title, self._body = title, body
        self.fold = button("", flat=True)
        self.fold.setFont(heading().font())
        self.fold.clicked.connect(lambda: self.set_unfolded(body.isHidden()))
        self._beside = beside or QWidget()
        self.setLayout(column(row(self.fold, STRETCH, self._beside), body, spacing=0))
        self._show(recall(f"section {title}", unfolded))

    def set_unfolded(self, unfolded: bool) -> None:
        remember(f"section {self._title}", unfolded)
        self._show(unfolded)

    def _show(self, unfolded: bool) -> None:
        self.fold.setText(self._title if unfolded else f"{self._title}…")
        self._body.setVisible(unfolded)
        self._beside.setVisible(unfolded)


class Controls(QWidget):
    """One detector or filter is unfolded at a time."""

    def __init__(self, document: Document, top: QBoxLayout) -> None:
        super().__init__()
        self._document, known = document, registry()
        widths = (self.fontMetrics().horizontalAdvance(name.upper()) for name in known.detectors)
        name_width = max(widths) + 26
        self.detectors = {name: DetectorRow(document, name, name_width) for name in known.detectors}
        self.filters = {name: FilterRow(document, name) for name in known.filters}
        self.rows: dict[str, PartRow] = {**self.detectors, **self.filters}
        self.forms: dict[str, Form] = {
            "Merging": MergingForm(document),
            "Segmentation": SegmentationForm(document),
            "Eyes and scanning": SearchForm(document),
        }
        self._titles = [plain_label(title, faint=True) for title in ("FP", "Faces", "Abstains")]
        for title in self._titles:
            title.setFixedSize(Count.width_in(self), title.sizeHint().height())
            title.setAlignment(Qt.AlignmentFlag.AlignRight)
        self._filter_list = column(*self.filters.values(), spacing=0)
        self._order = list(self.filters)
        detectors = _holding(column(*self.detectors.values(), spacing=0))
        titles = _holding(row(*self._titles, spacing=0))
        self._filters = Section(
            "Filters", _holding(self._filter_list), unfolded=True, beside=titles
        )
        sections = [
            Section("Detectors", detectors, unfolded=True),
            self._filters,
            *(Section(title, form, unfolded=False) for title, form in self.forms.items()),
        ]
        self._scroll = frameless(QScrollArea(widgetResizable=True))
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroll.setWidget(_holding(column(*sections, STRETCH, spacing=4, margin=4)))
        self.setLayout(column(top, self._scroll, spacing=0))
        widest = max(part.minimumSizeHint().width() for part in self.filters.values())
        self.setMinimumWidth(widest + 8 + self._scroll.verticalScrollBar().sizeHint().width())

        for part in self.rows.values():
            part.unfolded.connect(partial(self._fold_others, part))
        document.settings.changed.connect(self._follow_settings)
        document.analysis.changed.connect(self.refresh)
        document.selection.changed.connect(self._refresh_unfolded)
        document.theme.changed.connect(self._refresh_unfolded)
        document.overlays.changed.connect(self._follow_solo)
        self._follow_settings()

    def unfold(self, name: str) -> None:
        """Show a filter's histograms."""
        self._filters.set_unfolded(True)
        self.filters[name].fold.setChecked(True)

    def refresh(self) -> None:
        judgement = self._document.analysis.judgement
        scored = judgement is None or judgement.unfiltered.totals.checked > 0
        self._titles[0].setText("FP" if scored else "Rejects")
        for part in self.rows.values():
            part.refresh()

    def _follow_settings(self) -> None:
        if self._document.analysis.judgement is None:  # or else a new one follows
            self.refresh()
        for form in self.forms.values():
            form.refresh()
        if (order := list(self._document.settings.preset.filters)) != self._order:
            self._order = order
            for name in order:
                self._filter_list.removeWidget(self.filters[name])
                self._filter_list.addWidget(self.filters[name])

    def _refresh_unfolded(self) -> None:
        for part in self.rows.values():
            if part.fold.isChecked():
                part.refresh()

    def _follow_solo(self) -> None:
        for name, part in self.filters.items():
            part.solo.setChecked(name == self._document.overlays.solo)

    def _fold_others(self, unfolded: PartRow) -> None:
        for part in self.rows.values():
            if part is not unfolded:
                part.fold.setChecked(False)
        # Twice removed, so that the layouts have made room by then.
        QTimer.singleShot(
            0, self, lambda: QTimer.singleShot(0, self, partial(self._reveal, unfolded))
        )

    def _reveal(self, part: PartRow) -> None:
        self._scroll.ensureWidgetVisible(part, 0, 0)
        self._scroll.ensureWidgetVisible(part.fold, 0, 0)


def _holding(layout: QBoxLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget
