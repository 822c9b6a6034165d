"""Why the selected candidate was kept or rejected, or the selected face missed."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QScrollArea,
    QSplitter,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from facesieve.core.detectors.base import BOX
from facesieve.core.evaluation.case import Case, candidate_case, face_case
from facesieve.core.evaluation.diagnosis import Remedy
from facesieve.core.evaluation.examples import OVERALL
from facesieve.core.evaluation.inspection import Opinion
from facesieve.core.evaluation.judge import Judgement
from facesieve.core.filters.base import Evidence
from facesieve.core.geometry import Box
from facesieve.core.pipeline.plan import Plan
from facesieve.core.pipeline.verdicts import Verdict
from facesieve.gui.document import Document
from facesieve.gui.widgets import theme
from facesieve.gui.widgets.basic import (
    STRETCH,
    button,
    check_box,
    chip,
    colour_of,
    column,
    frameless,
    heading,
    row,
    tint,
)
from facesieve.gui.widgets.saving import offer_picture
from facesieve.gui.widgets.text import plain_label, plain_tip
from facesieve.gui.workbench.evidence import EvidenceView
from facesieve.gui.workbench.live import LiveView

NOTHING = Case("Nothing is selected", ["Click a candidate or a labelled face, or start from:"])
MARKS = {Verdict.PASS: "passes", Verdict.REJECT: "rejects", Verdict.ABSTAIN: "abstains"}


class Inspector(LiveView):
    """The evidence is that of one filter: the one last clicked, or else the first that rejects."""

    limits_wanted = Signal(str)

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.case, self._chosen = NOTHING, ""
        self._explained: tuple[object, ...] = ()
        self._seen: Sequence[tuple[Evidence, str]] = ()
        self._account = frameless(QScrollArea(widgetResizable=True))
        self._account.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.tree = frameless(QTreeWidget(columnCount=3))
        self.tree.setHeaderHidden(True)
        self.tree.setIndentation(12)
        self.tree.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.tree.setRootIsDecorated(False)
        self.tree.setExpandsOnDoubleClick(False)
        self.tree.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.tree.setToolTip(
            plain_tip("Click for a filter's evidence; double-click for its limits")
        )
        self.tree.currentItemChanged.connect(self._choose)
        self.tree.itemClicked.connect(self._choose)
        self.tree.itemDoubleClicked.connect(lambda: self.limits_wanted.emit(self._filter))
        self.evidence = EvidenceView()
        offer_picture(self.evidence, "evidence", document.messages)
        self.in_panes = check_box("Evidence in the panes", "Also draw it over the frame")
        self.in_panes.setChecked(True)
        self.in_panes.toggled.connect(self._overlay)
        left = QWidget()
        left.setLayout(column(self._account, row(self.in_panes, margin=4), spacing=0))
        splitter = QSplitter(childrenCollapsible=False)
        for part in (left, self.tree, self.evidence):
            splitter.addWidget(part)
        splitter.setSizes([2600, 3700, 2900])
        self.setLayout(row(splitter))
        document.selection.changed.connect(self._follow_selection)
        document.frames.loaded.connect(self._explain)
        self._show_account()

    def work(self) -> Callable[[Judgement], Case]:
        selection = self._document.selection
        if selection.face is not None:
            return partial(face_case, frame=self._document.frames.index, face=selection.face)
        if (candidate := selection.candidate) is not None:
            return partial(candidate_case, candidate=candidate)
        return lambda _: NOTHING

    def present(self, case: Case) -> None:
        before, self.case = self.case, case
        if (before.title, before.lines, before.remedies) != (case.title, case.lines, case.remedies):
            self._show_account()
        self.tree.blockSignals(True)
        scrolled = self.tree.verticalScrollBar().value()
        self.tree.clear()
        for opinion in case.opinions:
            self.tree.addTopLevelItem(item := _item(opinion))
            if opinion.filter == self._filter:
                self.tree.setCurrentItem(item)
        self.tree.verticalScrollBar().setValue(scrolled)
        self.tree.blockSignals(False)
        self._explain()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._explain()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._overlay()

    @property
    def _rejecting(self) -> list[str]:
        return [o.filter for o in self.case.opinions if o.enabled and o.verdict == Verdict.REJECT]

    @property
    def _filter(self) -> str:
        return self._chosen or [*self._rejecting, *(o.filter for o in self.case.opinions), ""][0]

    def _follow_selection(self) -> None:
        self._chosen = ""
        self._forget_evidence()
        selection = self._document.selection
        if (
            self.case is not NOTHING
            or selection.face is not None
            or selection.candidate is not None
        ):
            self.refresh()

    def _choose(self, item: QTreeWidgetItem | None) -> None:
        if item is not None:
            self._chosen = (item.parent() or item).data(0, Qt.ItemDataRole.UserRole)
            self._explain()
            self.tree.scrollToItem(item.child(item.childCount() - 1) or item)

    def _show_account(self) -> None:
        case, document = self.case, self._document
        self.title = heading(case.title)
        self.apply_buttons = [
            button("Apply", partial(document.settings.set, remedy.preset, "remedy"))
            for remedy in case.remedies
        ]
        first, *rest = [
            plain_label(line, wrap=True, faint=place > 0)
            for place, line in enumerate(case.lines or [""])
        ]
        layout = column(self.title, first, margin=6, spacing=3)
        for remedy, apply in zip(case.remedies, self.apply_buttons, strict=True):
            text = column(
                plain_label("\n".join(remedy.changes).replace(": ", ":\n"), wrap=True),
                plain_label(_cost(remedy), faint=True, wrap=True),
                spacing=0,
            )
            layout.addLayout(line := row(apply, text, spacing=6))
            line.setStretch(1, 1)
        for label in rest:
            layout.addWidget(label)
        for kind in ("missed", "false", "rejected") if case is NOTHING else ():
            opener = partial(document.selection.show_examples, OVERALL[kind])
            layout.addLayout(row(button(OVERALL[kind].title, opener), STRETCH))
        layout.addStretch()
        account = QWidget()
        account.setLayout(layout)
        if old := self._account.takeWidget():
            old.deleteLater()
        self._account.setWidget(account)
        for part in (self.in_panes, self.tree, self.evidence):
            part.setVisible(case.values is not None)

    def _explain(self) -> None:
        """Ask a worker for the evidence, unless it is what is shown."""
        from facesieve.analysis.jobs import explain

        document, values, name = self._document, self.case.values, self._filter
        for place in range(self.tree.topLevelItemCount()):
            if item := self.tree.topLevelItem(place):
                item.setExpanded(item.data(0, Qt.ItemDataRole.UserRole) == name)
        if values is None or not name or document.frames.frame is None:
            self._forget_evidence()
        elif self.isVisible() and self.current:
            plan = Plan.of(document.settings.preset.with_only_filters([name]))
            wanted = document.frames.index, values[BOX].tobytes(), plan.filter_passes
            if wanted != self._explained:
                self._forget_evidence()
                self._explained = wanted
                self.evidence.show_remark("…")
                answer = document.analysis.ask(document.frames.index, explain, values, plan)
                done = partial(self._show_evidence, values, name)
                failed = lambda error: self.evidence.show_remark(str(error))  # noqa: E731
                document.tasks.watch(answer, done, failed=failed, key=self.evidence)
            self._overlay()

    def _show_evidence(
        self, values: np.ndarray, name: str, answer: Mapping[str, Sequence[Evidence] | str]
    ) -> None:
        seen, frame = answer[name], self._document.frames.frame
        if isinstance(seen, str):
            self.evidence.show_remark(seen)
        elif frame is not None:
            self.evidence.show_evidence(frame, Box(*values[BOX].tolist()), seen, colour_of(name))
            self._seen = [(evidence, colour_of(name)) for evidence in _apart(seen)]
            self._overlay()

    def _forget_evidence(self) -> None:
        self._document.tasks.cancel(self.evidence)
        self._explained, self._seen = (), ()
        self.evidence.show_remark("")
        self._overlay()

    def _overlay(self) -> None:
        """Unasked, only a rejected candidate is drawn over: evidence would hide a label's eyes."""
        asked = self._chosen or (self._rejecting and self._document.selection.face is None)
        shown = self._seen if asked and self.in_panes.isChecked() and self.isVisible() else ()
        if shown is not self._document.overlays.evidence and (
            shown or self._document.overlays.evidence
        ):
            self._document.overlays.show_evidence(shown)


def _item(opinion: Opinion) -> QTreeWidgetItem:
    name, deciding = opinion.filter, opinion.deciding
    verdict = MARKS.get(opinion.verdict, "")
    if not opinion.enabled:
        verdict = "would reject" if opinion.verdict == Verdict.REJECT else "is off"
    item = QTreeWidgetItem([f"{name.upper()} {verdict}", deciding.value, deciding.limits])
    item.setData(0, Qt.ItemDataRole.UserRole, name)
    item.setIcon(0, chip(colour_of(name)))
    for place in range(item.columnCount()):
        if not opinion.enabled:
            item.setForeground(place, tint(theme.colours().faint, 255))
        elif opinion.verdict == Verdict.REJECT:
            item.setBackground(place, tint(colour_of(name), 70))
    for reading in opinion.readings if len(opinion.readings) > 1 else ():
        value = f"× {reading.value}" if reading.outside else reading.value
        item.addChild(QTreeWidgetItem([reading.title, value, reading.limits]))
    return item


def _cost(remedy: Remedy) -> str:
    cost = f"{remedy.false_positives:+,} FP, {remedy.faces:+,} face{'s' * (abs(remedy.faces) != 1)}"
    if remedy.extras:
        cost += f", {remedy.extras:+,} extra on faces"
    cost = cost.replace("-", "−")
    return cost if remedy.complete else f"{cost} in the frames measured so far"


def _apart(seen: Sequence[Evidence]) -> list[Evidence]:
    """Of several pictures of one place, the panes can show only the first."""
    places: dict[object, Evidence] = {}
    for evidence in seen:
        places.setdefault(evidence.box if evidence.image is not None else id(evidence), evidence)
    return list(places.values())
