"""Telling the user about labels that cannot be read, or are kept but not shown."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QObject, Signal

from facesieve.datasets.labels.dataset_labels import DatasetLabels
from facesieve.datasets.labels.offers import Offer
from facesieve.gui.models.messages import Buttons, Messages


class LabelNotices(QObject):
    """Each message stands once, until what it says changes. The signals come from its buttons."""

    backup_wanted = Signal()
    offers_wanted = Signal()
    import_wanted = Signal(object)  # the path of a store

    def __init__(
        self,
        source: DatasetLabels,
        messages: Messages,
        accept: Callable[[Sequence[Offer]], object],
        parent: QObject,
    ) -> None:
        super().__init__(parent)
        self._source, self._messages, self._accept = source, messages, accept
        self._reported: dict[str, Sequence[str]] = {}

    def update(self) -> None:
        source, messages = self._source, self._messages
        restore = {"Restore a backup…": self.backup_wanted.emit}
        buttons: Buttons = restore if source.unreadable_stores else {}
        is_new = self._report("labels", [*source.errors, *source.notices], messages.error, buttons)
        if is_new and (unsaved := messages.standing.get("unsaved")):  # which must stay in front
            messages.error(unsaved.text, key=unsaved.key, buttons=unsaved.buttons)

        buttons = {}
        if source.has_acceptable_offers:
            accept_all = lambda: self._accept(source.offers())  # noqa: E731
            buttons = {"Look at them…": self.offers_wanted.emit, "Accept all": accept_all}
        self._report("offers", source.offer_notices(), messages.notice, buttons)

        if strays := source.strays:
            buttons = {"Import…": partial(self.import_wanted.emit, strays[0].store)}
            self._report("strays", [stray.notice for stray in strays], messages.notice, buttons)

    def _report(
        self, key: str, lines: Sequence[str], post: Callable[..., object], buttons: Buttons
    ) -> bool:
        earlier, self._reported[key] = self._reported.get(key, ()), lines
        is_new = not set(earlier).issuperset(lines)
        if is_new:
            post("\n".join(lines), key=key, buttons=buttons)
        elif not lines:
            self._messages.withdraw(key)
        return is_new
