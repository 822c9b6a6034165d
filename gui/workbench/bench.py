"""Puts the workbench into a window: its controls, tabs and actions."""

from functools import partial

from PySide6.QtWidgets import QWidget

from facesieve.gui.models.models import Models
from facesieve.gui.saving import ask_save_path
from facesieve.gui.widgets import STRETCH, button, row
from facesieve.gui.workbench.candidates import Candidates
from facesieve.gui.workbench.cloud import CloudView
from facesieve.gui.workbench.controls import Controls
from facesieve.gui.workbench.gallery import Gallery
from facesieve.gui.workbench.inspector import Inspector
from facesieve.gui.workbench.pin import Pin
from facesieve.gui.workbench.presets import Presets
from facesieve.gui.workbench.results import Results


def install(models: Models) -> QWidget:
    """Returns the controls, for the right of the window."""
    pin = Pin(models)
    presets = Presets(models, pin)
    hint = "Find the thresholds with the fewest false positives"
    tune = partial(_tune, models, pin)
    models.actions.add("Analysis", "Auto-tune…", tune, keys="Ctrl+T", hint=hint)
    top = row(
        presets.chooser, STRETCH, presets.pin_button, button("Tune…", tune, tip=hint), margin=6
    )
    controls = Controls(models, top)

    def inspector() -> Inspector:
        made = Inspector(models)
        made.limits_wanted.connect(controls.unfold)
        return made

    for title, build, hint in (
        ("Inspector", inspector, "Why a candidate was rejected, or a face missed"),
        ("Candidates", partial(Candidates, models), "Every candidate with its measurements"),
        ("Gallery", partial(Gallery, models), "The examples behind a count"),
        ("Results", partial(Results, models, pin), "The funnel, curves and breakdowns"),
        ("3-D", partial(CloudView, models), "The selection as a point cloud"),
    ):
        models.tabs.add(title, build, hint=hint)
    pin.changed.connect(partial(_compare, models, pin))
    for text, pictures in (("Report…", False), ("Report with face pictures…", True)):
        report = partial(_report, models, pin, pictures)
        models.actions.add("File/export", text, report, hint="Tables, plots and settings as HTML")
    return controls


def _tune(models: Models, pin: Pin) -> None:
    from facesieve.gui.workbench.tuning_dialog import TuningDialog

    TuningDialog(models, pin).open()


def _compare(models: Models, pin: Pin) -> None:
    if pin.preset and isinstance(results := models.tabs.open("Results"), Results):
        results.open_page("Comparison")


def _report(models: Models, pin: Pin, pictures: bool) -> None:
    if models.analysis.judgement is None:
        models.messages.say("Nothing has been analysed yet.")
    elif path := ask_save_path(models.window, "Save the report", "report.html", "Pages (*.html)"):
        judgement, pinned, labels = models.analysis.detached(), pin.judging, models.labels.source

        def write() -> None:
            from facesieve.analysis.report import write_report
            from facesieve.analysis.result import Result

            assert judgement is not None
            result = Result(models.dataset, labels, judgement)
            write_report(result, path, pictures=pictures, pinned=pinned)

        models.messages.say("Writing the report…")
        models.tasks.run(write, lambda _: models.messages.say(f"Saved {path}"))
