"""Makes the pictures of the README and of docs/labelling.md, from the synthetic demo."""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from unittest import mock

from PIL import Image
from PySide6.QtCore import Qt, QThread
from PySide6.QtWidgets import QWidget

from facesieve.analysis.demo import FRAMES, LABELLED_FRAMES, PRESET_NAME, demo_folder
from facesieve.datasets.recordings.dataset import OpenOptions
from facesieve.gui.models.memory import remember
from facesieve.gui.shell.app import make_application
from facesieve.gui.shell.main_window import MainWindow
from facesieve.gui.shell.opening import Request
from facesieve.gui.workbench.controls import Controls
from facesieve.gui.workbench.opinions import OpinionList

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "benchmarks"))

from hand import Hand, wait_until  # noqa: E402

IMAGES = ROOT / "docs" / "images"


def settle(window: MainWindow) -> None:
    assert window.workspace
    document, segments = window.document, window.workspace.scene.pictures.segments

    def is_quiet() -> bool:
        is_segmented = segments.of_frame is not None or window.workspace.layouts.is_labelling
        is_analysed = document.analysis.analyser.wait(0) and is_segmented
        return (
            is_analysed and not document.tasks.busy and window.workspace.status.progress.isHidden()
        )

    for _ in range(30):  # some views follow after a moment
        wait_until(is_quiet, 900)
        QThread.msleep(10)


def save(widget: QWidget, name: str) -> None:
    """With a palette, which makes it a third of the size."""
    picture = Image.fromqpixmap(widget.grab()).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1).save(IMAGES / name, optimize=True)


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    remember("theme", "dark")
    make_application()
    window, folder = MainWindow(), demo_folder()
    window.resize(1366, 768)
    window.show()
    window.opener.open(Request(folder, OpenOptions(stop=FRAMES), preset=folder / PRESET_NAME))
    wait_until(lambda: window.workspace and window.workspace.complete)
    assert window.workspace
    hand, workspace = Hand(window), window.workspace
    window.document.frames.go_to(LABELLED_FRAMES)
    settle(window)

    hand.key("F7", "1")
    workspace.layouts.adjust(tabs_height=0.3)
    window.findChild(Controls).unfold("size")
    rejected = [each for each in workspace.scene.suggestions.candidates if not each.kept]
    workspace.scene.suggestions.select(max(rejected, key=lambda each: each.face.box.width))
    settle(window)
    opinions = window.findChild(OpinionList)  # this filter's evidence leaves the face in view
    opinions.setCurrentItem(opinions.findItems("Real size", Qt.MatchFlag.MatchExactly)[0])
    settle(window)
    save(window, "window.png")

    hand.key("Esc", "F6")
    window.resize(1100, 620)
    settle(window)
    save(window, "suggestions.png")
    hand.key("N", "Return", "E")
    settle(window)
    save(window, "loupes.png")
    window.close()


def in_a_fresh_home(take_pictures: Callable[[], None]) -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    # The detectors that are switched off are in no picture.
    only_the_preset = mock.patch("facesieve.analysis.analyser.with_everything", lambda p, **_: p)
    with tempfile.TemporaryDirectory() as home, only_the_preset:
        os.environ["FACESIEVE_HOME"] = home
        take_pictures()


if __name__ == "__main__":
    in_a_fresh_home(main)
