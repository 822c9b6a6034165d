"""The whole picture: the funnel, what each part adds, curves, breakdowns and the comparison."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QListWidget, QStackedWidget

from facesieve.core.evaluation import breakdowns, curves
from facesieve.core.evaluation.bounds import Bound
from facesieve.core.evaluation.breakdowns import Table
from facesieve.core.evaluation.curves import Chart
from facesieve.core.evaluation.judge import Judgement
from facesieve.gui.document import Document
from facesieve.gui.widgets.basic import button, column, frameless, row
from facesieve.gui.widgets.saving import offer_picture, save_picture
from facesieve.gui.widgets.text import plain_label
from facesieve.gui.workbench.live import LiveView
from facesieve.gui.workbench.pin import Pin
from facesieve.gui.workbench.tables import FigureTable

if TYPE_CHECKING:
    from facesieve.gui.workbench.plot import Plot

Page = Callable[[Judgement], Table | Chart]


class Results(LiveView):
    def __init__(self, document: Document, pin: Pin) -> None:
        super().__init__(document)
        self._pin, dataset = pin, document.dataset
        names = [recording.name for recording in dataset.recordings]
        self._pages: dict[str, Page] = {
            "Funnel": breakdowns.funnel_table,
            "Filters": breakdowns.filters_table,
            "Detectors": breakdowns.detectors_table,
            "DR against FP": partial(_chart, curves.trade_off),
            "DR against ED": partial(_chart, curves.eye_accuracy),
            "Recordings": partial(
                breakdowns.recordings_table, recordings=dataset.recording_index, names=names
            ),
            "Distance": breakdowns.distance_table,
            "Comparison": lambda _: _remark("Pin the settings, then change them or load a preset."),
            "Totals": breakdowns.totals_table,
            "Time": breakdowns.time_table,
        }
        self.pages = frameless(QListWidget())
        self.pages.addItems(list(self._pages))
        self.pages.setFixedWidth(self.pages.sizeHintForColumn(0) + 26)
        self.pages.setCurrentRow(0)
        self.pages.currentRowChanged.connect(self.refresh)
        self.table = FigureTable()
        self.table.asked.connect(document.selection.show_examples)
        offer_picture(self.table, "table", document.messages)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.table)
        self.note = plain_label(faint=True, wrap=True)
        tip = "Select a filter's name in the funnel, and move it"
        self.earlier = button("Earlier", partial(self._move, -1), tip=tip)
        self.later = button("Later", partial(self._move, 1), tip=tip)
        save = button("Save picture…", self._save)
        bottom = row(self.note, self.earlier, self.later, save, margin=2)
        bottom.setStretch(0, 1)
        self.setLayout(row(self.pages, column(self._stack, bottom, spacing=0), spacing=2))
        pin.changed.connect(self.refresh)

    @cached_property
    def plot(self) -> "Plot":
        from facesieve.gui.workbench.plot import Plot

        plot = Plot()
        plot.chosen.connect(self._take_threshold)
        offer_picture(plot, "plot", self._document.messages)
        self._stack.addWidget(plot)
        return plot

    def open_page(self, title: str) -> None:
        self.pages.setCurrentRow(list(self._pages).index(title))

    def work(self) -> Page:
        title = self.pages.currentItem().text()
        if title == "Comparison" and (pinned := self._pin.judging):
            return partial(breakdowns.comparison_table, pinned=pinned)
        return self._pages[title]

    def present(self, page: Table | Chart) -> None:
        note = page.note
        if isinstance(page, Table):
            self.table.show_table(page)
            self._stack.setCurrentWidget(self.table)
        else:
            self.plot.show_chart(page)
            self._stack.setCurrentWidget(self.plot)
            note += " Click a point to take it." * any(series.bound for series in page.series)
        self.note.setText(note)
        for mover in (self.earlier, self.later):
            mover.setVisible(page.title == "Funnel")

    def _move(self, step: int) -> None:
        preset, chosen = self._document.settings.preset, self.table.currentIndex().row()
        enabled, order = preset.enabled_filters, list(preset.filters)
        if chosen < 1:
            self._document.messages.say("Select a filter's name in the funnel first.")
        elif 1 <= chosen + step <= len(enabled) and chosen <= len(enabled):
            one, other = (order.index(enabled[place - 1]) for place in (chosen, chosen + step))
            order[one], order[other] = order[other], order[one]
            filters = {name: preset.filters[name] for name in order}
            self._document.settings.set(replace(preset, filters=filters), "funnel order")
            self.table.setCurrentIndex(self.table.model().index(chosen + step, 0))
            self.refresh()

    def _take_threshold(self, bound: Bound, value: float) -> None:
        self._document.settings.set(bound.set(self._document.settings.preset, value), bound.title)

    def _save(self) -> None:
        name = self.pages.currentItem().text().lower().replace(" ", "_")
        save_picture(self._stack, name, self._document.messages)


def _chart(make: Callable[[Judgement], Chart], judgement: Judgement) -> Table | Chart:
    if not judgement.totals.faces:
        return _remark("This needs checked frames with faces.")
    return make(judgement)


def _remark(text: str) -> Table:
    return Table("", (), (), text)
