"""Saving the report from the window."""

from PySide6.QtWidgets import QWidget

from facesieve.gui.document import Document
from facesieve.gui.widgets.saving import ask_save_path
from facesieve.gui.workbench.pin import Pin


def save_report(document: Document, pin: Pin, parent: QWidget, pictures: bool) -> None:
    """It has a comparison if something is pinned."""
    if document.analysis.judgement is None:
        document.messages.say("Nothing has been analysed yet.")
        return
    if not (path := ask_save_path(parent, "Save the report", "report.html", "Pages (*.html)")):
        return
    judgement, earlier, labels = document.analysis.detached(), pin.judging, document.labels.source

    def write() -> None:
        from facesieve.analysis.report.page import report
        from facesieve.analysis.result import Result
        from facesieve.core.evaluation.comparison import Comparison

        assert judgement is not None
        result, comparison = Result(document.dataset, labels, judgement), None
        if earlier:
            now = result.judgement
            comparison = Comparison.of(earlier(now), now, document.dataset.ids)
        report(result, path, pictures=pictures, against=comparison)

    document.messages.say("Writing the report…")
    document.tasks.run(write, lambda _: document.messages.say(f"Saved {path}"))
