"""Puts the workbench into a window: its controls, tabs and actions."""

from functools import partial
from typing import cast

from PySide6.QtWidgets import QWidget

from facesieve.core.evaluation.examples import Query
from facesieve.gui.document import Document
from facesieve.gui.widgets.basic import STRETCH, button, row
from facesieve.gui.widgets.host import Host
from facesieve.gui.widgets.saving import ask_save_path
from facesieve.gui.workbench.candidates import Candidates
from facesieve.gui.workbench.cloud import CloudView
from facesieve.gui.workbench.controls import Controls
from facesieve.gui.workbench.gallery import Gallery
from facesieve.gui.workbench.inspector import Inspector
from facesieve.gui.workbench.pin import Pin
from facesieve.gui.workbench.presets import Presets
from facesieve.gui.workbench.results import Results


def install(document: Document, host: Host) -> QWidget:
    """Returns the controls, for the right of the window."""
    pin = Pin(document)
    presets = Presets(document, host, pin)
    hint = "Find the thresholds with the fewest false positives"
    tune = partial(_tune, document, host, pin)
    host.actions.add("Analysis", "Auto-tune…", tune, keys="Ctrl+T", hint=hint)
    top = row(
        presets.chooser, STRETCH, presets.pin_button, button("Auto-tune…", tune, tip=hint), margin=6
    )
    controls = Controls(document, top)

    def inspector() -> Inspector:
        made = Inspector(document)
        made.limits_wanted.connect(controls.unfold)
        return made

    for title, build, hint in (
        ("Inspector", inspector, "Why a candidate was rejected, or a face missed"),
        ("Candidates", partial(Candidates, document), "Every candidate with its measurements"),
        ("Gallery", partial(Gallery, document), "The examples behind a count"),
        ("Results", partial(Results, document, pin), "The funnel, curves and breakdowns"),
        ("3-D", partial(CloudView, document), "The selection as a point cloud"),
    ):
        host.tabs.add(title, build, hint=hint, analysis=True)
    document.selection.inspection_wanted.connect(partial(host.tabs.open, "Inspector"))
    document.selection.examples_wanted.connect(partial(_show_examples, host))
    pin.changed.connect(partial(_compare, host, pin))
    for text, pictures in (("Report…", False), ("Report with face pictures…", True)):
        report = partial(_report, document, host, pin, pictures)
        host.actions.add("File/export", text, report, hint="Tables, plots and settings as HTML")
    return controls


def _tune(document: Document, host: Host, pin: Pin) -> None:
    from facesieve.gui.workbench.tuning_dialog import TuningDialog

    TuningDialog(document, pin, host.window).open()


def _show_examples(host: Host, query: Query) -> None:
    cast(Gallery, host.tabs.open("Gallery")).show_query(query)


def _compare(host: Host, pin: Pin) -> None:
    if pin.preset and isinstance(results := host.tabs.open("Results"), Results):
        results.open_page("Comparison")


def _report(document: Document, host: Host, pin: Pin, pictures: bool) -> None:
    if document.analysis.judgement is None:
        document.messages.say("Nothing has been analysed yet.")
    elif path := ask_save_path(host.window, "Save the report", "report.html", "Pages (*.html)"):
        judgement, pinned, labels = (
            document.analysis.detached(),
            pin.judging,
            document.labels.source,
        )

        def write() -> None:
            from facesieve.analysis.report.page import write_report
            from facesieve.analysis.result import Result

            assert judgement is not None
            result = Result(document.dataset, labels, judgement)
            write_report(result, path, pictures=pictures, pinned=pinned)

        document.messages.say("Writing the report…")
        document.tasks.run(write, lambda _: document.messages.say(f"Saved {path}"))
