"""Makes the pictures of the pages on debugging, scoring and tuning, from the synthetic demo."""

from unittest import mock

from screenshots import Hand, in_a_fresh_home, save, settle, wait_until

from facesieve.analysis.demo import demo_folder
from facesieve.core.pipeline.preset import Preset
from facesieve.gui.models.memory import remember
from facesieve.gui.shell.app import make_application
from facesieve.gui.shell.main_window import MainWindow
from facesieve.gui.shell.opening import Request
from facesieve.gui.workbench.controls import Controls
from facesieve.gui.workbench.tuning_dialog import TuningDialog


@mock.patch("facesieve.analysis.analyser.ALL_DETECTORS_UP_TO", 0)  # no picture shows the others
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
    Hand(window).key("F7")
    settle(window)

    controls.unfold("std")
    controls.filters["std"].faces.click()
    settle(window)
    gallery = window.host.tabs.open("Gallery")
    gallery.list.clicked.emit(gallery.model.index(0))
    settle(window)
    save(window.host.tabs, "gallery.png")
    window.host.tabs.open("Inspector")
    settle(window)
    save(window, "inspector.png")

    document.settings.set(preset)
    controls.unfold("size")
    window.host.tabs.open("Results").open_page("Precision, recall")
    settle(window)
    save(controls.filters["size"], "histograms.png")
    save(window.host.tabs, "curve.png")
    next(a for _, a in window.host.actions.menus.entries() if a.text() == "Auto-tune…").trigger()
    settle(window)
    save(dialog := window.findChild(TuningDialog), "tuning.png")
    dialog.reject()
    window.close()


if __name__ == "__main__":
    in_a_fresh_home(main)
