"""The inspector's list of filters: each one's verdict, and its values against its limits."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from facesieve.core.evaluation.inspection import Opinion
from facesieve.core.evaluation.wording import method_text, method_title
from facesieve.core.pipeline.verdicts import Verdict
from facesieve.gui.widgets import theme
from facesieve.gui.widgets.basic import chip, colour_of, frameless, tint
from facesieve.gui.widgets.text import plain_tip

VERDICTS = {Verdict.PASS: "passes", Verdict.REJECT: "rejects", Verdict.ABSTAIN: "abstains"}
FILTER = Qt.ItemDataRole.UserRole


class OpinionList(QTreeWidget):
    """Nothing folds, as a row that moved under the pointer would take the click of another."""

    chosen = Signal(str)
    opened = Signal(str)

    def __init__(self) -> None:
        super().__init__(columnCount=3)
        frameless(self)
        self.setHeaderHidden(True)
        self.setIndentation(20)
        self.setRootIsDecorated(False)
        self.setItemsExpandable(False)
        self.setHorizontalScrollMode(QTreeWidget.ScrollMode.ScrollPerPixel)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        for signal in (self.currentItemChanged, self.itemClicked):
            signal.connect(lambda item, _: item and self.chosen.emit(item.data(0, FILTER)))
        self.itemDoubleClicked.connect(lambda item, _: self.opened.emit(item.data(0, FILTER)))

    def show_opinions(self, opinions: Sequence[Opinion], highlighted: str) -> None:
        scrolled = self.verticalScrollBar().value()
        with QSignalBlocker(self):
            self.clear()
            for opinion in opinions:
                self.addTopLevelItem(item := _item(opinion))
                if opinion.filter == highlighted:
                    self.setCurrentItem(item)
            self.expandAll()
        self.verticalScrollBar().setValue(scrolled)


def _item(opinion: Opinion) -> QTreeWidgetItem:
    """An enabled filter with several values has a row for each, and any other shows one value."""
    name, rejects = opinion.filter, opinion.verdict == Verdict.REJECT
    if_off = "would reject" if rejects else "is off"
    title = (
        f"{method_title(name)} {VERDICTS.get(opinion.verdict, '') if opinion.enabled else if_off}"
    )
    several = opinion.enabled and len(opinion.readings) > 1 and opinion.verdict != Verdict.ABSTAIN
    deciding = opinion.deciding
    item = QTreeWidgetItem([title] if several else [title, deciding.value, deciding.limits])
    item.setData(0, FILTER, name)
    item.setIcon(0, chip(colour_of(name)))
    tip = f"{method_text(name)}. Click for its evidence; double-click for its limits."
    item.setToolTip(0, plain_tip(tip))
    for place in range(3):
        if not opinion.enabled:
            item.setForeground(place, tint(theme.colours().faint, 255))
        elif rejects:
            item.setBackground(place, tint(colour_of(name), 70))
    for reading in opinion.readings if several else ():
        value = f"× {reading.value}" if reading.outside else reading.value
        QTreeWidgetItem(item, [reading.title, value, reading.limits]).setData(0, FILTER, name)
    return item
