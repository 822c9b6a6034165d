"""Clicks where the colour pane shows its two lit pixels. The scale factor needs a new process."""

import sys
from pathlib import Path

import cv2
import numpy as np
from hand import Hand, wait_until
from PySide6.QtCore import QPoint

from facesieve.core.pipeline.preset import Preset
from facesieve.gui.models.analysis import Analysis
from facesieve.gui.shell.app import make_application
from facesieve.gui.shell.main_window import MainWindow
from facesieve.gui.shell.opening import Request

Analysis.start = lambda _: None
Analysis.in_process = True
make_application()
window = MainWindow(Preset())
window.resize(1280, 720)
window.show()
window.opener.open(Request(Path(sys.argv[1])))
wait_until(lambda: window.workspace and window.workspace.complete and window.document.frames.frame)
hand, ratio = Hand(window), window.devicePixelRatioF()
assert ratio == float(sys.argv[2])
assert (window.width(), window.height()) == (1280, 720)
image = hand.pane.grab().toImage()
shown = np.array(image.constBits()).reshape(image.height(), image.width(), 4)
*_, centres = cv2.connectedComponentsWithStats((shown.min(axis=2) == 255).astype(np.uint8))
for x, y in centres[1:] / ratio:
    hand.click_on(hand.pane, QPoint(int(x), int(y)))
window.close()
