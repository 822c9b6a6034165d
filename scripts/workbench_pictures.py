"""Makes the pictures of docs/debugging.md and docs/tuning.md, from the synthetic demo."""

from screenshots import in_a_fresh_home, save, settle, wait_until

from facesieve.analysis.demo import demo_folder
from facesieve.core.pipeline.preset import Preset
from facesieve.gui.models.memory import remember
from facesieve.gui.shell.app import make_application
from facesieve.gui.shell.main_window import MainWindow
from facesieve.gui.shell.opening import Request
from facesieve.gui.workbench.controls import Controls
from facesieve.gui.workbench.tuning_dialog import TuningDialog


def main() -> None:
    remember("theme", "light")
    make_application()
    filters = ["size", "std", "seg", "ell", "sec"]
    preset = Preset().with_only_detectors(["net", "sfd"]).with_only_filters(filters)
    window = MainWindow(preset.with_limits("std", "deviation", low=0.018))  # too strict
    window.resize(1366, 768)
    window.show()
    window.opener.open(Request(demo_folder()))
    wait_until(lambda: window.workspace and window.workspace.complete)
    document, controls = window.document, window.findChild(Controls)
    settle(window)

    controls.unfold("std")
    controls.filters["std"].faces.click()
    settle(window)
    gallery = document.tabs.open("Gallery")
    gallery.list.clicked.emit(gallery.model.index(0))
    settle(window)
    save(document.tabs, "gallery.png")
    document.tabs.open("Inspector")
    settle(window)
    save(window, "inspector.png")

    document.settings.set(preset)
    controls.unfold("size")
    document.tabs.open("Results")
    settle(window)
    save(controls.filters["size"], "histograms.png")
    save(document.tabs, "funnel.png")
    next(a for _, a in document.actions.menus.entries() if a.text() == "Auto-tune…").trigger()
    settle(window)
    save(dialog := window.findChild(TuningDialog), "tuning.png")
    dialog.reject()
    window.close()


if __name__ == "__main__":
    in_a_fresh_home(main)
