"""Counts the actions that label data/rgbd from nothing, with real mouse and key events.

The script plays a person who knows where the faces are: it sees what the window suggests, mends
what is wrong, and accepts. It is allowed 2 actions a face, and 1 for each frame without one.
"""

import argparse
import math
import os
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from hand import RIGHT, SHIFT, Hand, wait_until
from timing import print_table, shared

from facesieve.core.labels.agreement import eye_error, same_head
from facesieve.core.labels.faces import Face, FrameLabels
from facesieve.core.pipeline.preset_file import load_preset
from facesieve.datasets.labels.dataset_labels import DatasetLabels
from facesieve.datasets.recordings.dataset import open_dataset
from facesieve.gui.labelling.edits import eye_distance, eyes_of
from facesieve.gui.shell.app import make_application
from facesieve.gui.shell.main_window import MainWindow
from facesieve.gui.shell.opening import Request

GOOD_ED = 0.25


def true_faces(folder: Path) -> dict[int, list[Face]]:
    dataset = open_dataset(folder)
    labels = DatasetLabels(dataset)
    return {i: [f for f in labels.get(i).faces if not f.ignore] for i in range(len(dataset))}


def is_good(true: Face, found: Face) -> bool:
    error = eye_error(true, found)
    return not found.ignore and (
        same_head(true.box, found.box) if error is None else error < GOOD_ED
    )


def label_everything(window: MainWindow, truth: Mapping[int, Sequence[Face]]) -> Counter[str]:
    """Returns the actions by kind."""
    hand, actions = Hand(window), Counter[str]()
    for index, faces in truth.items():
        hand.look()
        assert window.document.frames.index == index
        for true in faces:
            before = hand.actions
            kind = _secure(hand, true)
            actions[kind] += hand.actions - before
        actions.update(_dismiss_the_rest(hand, faces))
        hand.look()
        hand.key("Space")
        actions["accepting a frame"] += 1
    return +actions


def _offered(hand: Hand) -> list[Face]:
    assert hand.window.workspace
    return [each.face for each in hand.window.workspace.scene.suggestions.offered]


def _secure(hand: Hand, true: Face) -> str:
    """See to it that a face is suggested or labelled, and say how."""
    if any(is_good(true, face) for face in _offered(hand)):
        return ""
    eyes, slack = eyes_of(true), GOOD_ED * eye_distance(true)
    for face in _offered(hand):
        wrong = [s for s, eye in eyes_of(face).items() if math.dist(eye, eyes[s]) >= slack]
        if len(wrong) == 1 and same_head(true.box, face.box):
            hand.drag(getattr(face, wrong[0]), eyes[wrong[0]])
            if any(is_good(true, label) for label in hand.window.document.labels.current.faces):
                return "dragging an eye"
    first, second = eyes.values()
    is_on_a_label = any(
        label.box.contains(eye)
        for label in hand.window.document.labels.current.faces
        for eye in (first, second)
    )
    held = {"held": SHIFT} if is_on_a_label else {}
    hand.click(first, **held)
    wait_until(lambda: not hand.window.document.tasks.busy)
    if any(is_good(true, face) for face in _offered(hand)):
        return "one click, proposed"
    assert hand.window.workspace
    if hand.window.workspace.scene.gestures.face_with(second) is None:  # no box follows the pointer
        held = {"held": SHIFT}
    hand.click(second, **held)
    return "clicking both eyes"


def _dismiss_the_rest(hand: Hand, faces: Sequence[Face]) -> Iterator[str]:
    assert hand.window.workspace
    suggestions = hand.window.workspace.scene.suggestions
    for _ in range(50):
        wrong = [s for s in suggestions.offered if not any(is_good(true, s.face) for true in faces)]
        if not wrong:
            return
        hand.click(wrong[0].face.box.centre, button=RIGHT)
        yield f"dismissing what was {wrong[0].source if wrong[0].candidate is None else 'detected'}"


def mistakes(
    labels: Mapping[int, FrameLabels], truth: Mapping[int, Sequence[Face]]
) -> Counter[str]:
    found = Counter[str]()
    for index, faces in truth.items():
        own = labels.get(index, FrameLabels())
        matched = sum(any(is_good(true, face) for face in own.faces) for true in faces)
        found.update(
            missing=len(faces) - matched, extra=len(own.faces) - matched, unchecked=not own.checked
        )
    return +found


def allowance(truth: Mapping[int, Sequence[Face]]) -> int:
    return sum(2 * len(faces) or 1 for faces in truth.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", default="default")
    # LEARNED was fitted to these very frames.
    preset = load_preset(parser.parse_args().preset).with_filter("learned", enabled=False)
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["FACESIEVE_HOME"] = temporary
        truth, folder = true_faces(shared("rgbd")), Path(temporary, "rgbd")
        shutil.copytree(shared("rgbd"), folder, ignore=shutil.ignore_patterns("labels.csv"))
        make_application()
        window = MainWindow(preset)
        window.resize(1366, 768)
        window.show()
        window.opener.open(Request(folder))
        wait_until(lambda: window.workspace and window.workspace.complete)
        window.document.analysis.set_paused(True)  # only the visible frame is needed
        actions = label_everything(window, truth)
        window.close()
        wrong = mistakes(DatasetLabels(open_dataset(folder)).all(), truth)
    faces, empty = sum(map(len, truth.values())), sum(not faces for faces in truth.values())
    rows = [
        *actions.most_common(),
        ("all", actions.total()),
        ("allowed", allowance(truth)),
        ("for each face, after 1 for each frame without", (actions.total() - empty) / faces),
        ("mistakes left", dict(wrong) or "none"),
    ]
    print_table(f"{faces} faces in {len(truth)} frames, {empty} without", ("Actions", ""), rows)
    sys.exit(bool(wrong) or actions.total() > allowance(truth))


if __name__ == "__main__":
    main()
