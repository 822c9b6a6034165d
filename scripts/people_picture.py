"""Makes the picture of the timeline in docs/labelling.md, from the synthetic demo."""

from screenshots import Hand, in_a_fresh_home, save, wait_until

from facesieve.analysis.demo import PRESET_NAME, demo_folder
from facesieve.gui.models.memory import remember
from facesieve.gui.shell.app import make_application
from facesieve.gui.shell.main_window import MainWindow
from facesieve.gui.shell.opening import Request


def main() -> None:
    remember("theme", "dark")
    make_application()
    window, folder = MainWindow(), demo_folder()
    window.resize(1366, 768)
    window.show()
    window.activateWindow()
    window.opener.open(Request(folder, preset=folder / PRESET_NAME))
    wait_until(lambda: window.workspace and window.workspace.complete)
    hand, document = Hand(window), window.document
    wait_until(lambda: document.analysis.is_analysed(len(document.dataset) - 1), 900)
    for key in ("End", "Shift+Return", "Shift+Return", "O"):
        wait_until(lambda: document.analysis.analyser.wait(0) and not document.people.is_busy, 900)
        hand.key(key)
    for _ in range(3):  # painting asks for crops
        wait_until(lambda: not (document.people.is_busy or document.tasks.busy))
        window.grab()
    save(window, "people.png")
    window.close()


if __name__ == "__main__":
    in_a_fresh_home(main)
