"""Seeds mistakes into the labels of real recordings, and finds them in the review queue."""

import argparse
import cmath
import math
import random
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from timing import FOLD_A, print_table, shared

from facesieve.analysis.review import Reviewer, ReviewItem
from facesieve.analysis.run import load_preset, run
from facesieve.core.geometry import Box
from facesieve.core.labels.faces import Face, FrameLabels
from facesieve.datasets.labels.dataset_labels import DatasetLabels
from facesieve.datasets.recordings.dataset import Dataset, open_dataset

KINDS = ("shifted eye", "missing face", "stray label")
SEQUENCE_KINDS = "swapped people", "box on a body", "ignored box on a body", "face ignored"
SEEDED_SHARE, QUEUE_SHARE = 0.05, 0.15
SHIFT_ED = 0.25, 0.6

Mistake = tuple[str, int, Face]  # its kind, its frame, and the face that is wrong or gone


def seed_mistakes(
    dataset: Dataset, labels: dict[int, FrameLabels], chance: random.Random
) -> list[Mistake]:
    """Changes `labels`. A stray label is a real face's shape, anywhere in a frame with faces."""
    faces = [
        (frame, face) for frame, own in labels.items() for face in own.faces if not face.ignore
    ]
    mistakes = []
    for frame, face in chance.sample(faces, round(SEEDED_SHARE * len(faces))):
        assert face.right_eye and face.left_eye
        kind, own = chance.choice(KINDS), list(labels[frame].faces)
        if kind == "shifted eye":
            side = chance.choice(["right_eye", "left_eye"])
            length = chance.uniform(*SHIFT_ED) * math.dist(face.right_eye, face.left_eye)
            eye = complex(*getattr(face, side)) + cmath.rect(length, chance.uniform(0, math.tau))
            own[own.index(face)] = face = replace(face, **{side: (eye.real, eye.imag)})
        elif kind == "missing face":
            own.remove(face)
        else:
            width, height = dataset.source(frame).stored_size()
            across = face.left_eye[0] - face.right_eye[0]
            x, y = chance.uniform(0, width - across), chance.uniform(0, height)
            eyes = (x, y), (x + across, y + face.left_eye[1] - face.right_eye[1])
            own.append(face := Face(Box.from_eyes(*eyes), *eyes))
        labels[frame] = replace(labels[frame], faces=tuple(own))
        mistakes.append((kind, frame, face))
    return mistakes


def seed_sequence_mistakes(
    _dataset: Dataset, labels: dict[int, FrameLabels], chance: random.Random
) -> list[Mistake]:
    """One of each kind. A swap lasts to the end, and counts as found at any label of its frame."""
    frames = [frame for frame in labels if frame and len(labels[frame].faces) > 1]
    swap, *others = chance.sample(frames, len(SEQUENCE_KINDS))
    names = {face.person for face in labels[swap].faces}
    if len(both := sorted(names & {face.person for face in labels[swap - 1].faces})) < 2:
        return seed_sequence_mistakes(_dataset, labels, chance)
    one, other = chance.sample(both, 2)
    for frame in (frame for frame in labels if frame >= swap):
        swapped = {one: other, other: one}
        faces = (replace(f, person=swapped.get(f.person, f.person)) for f in labels[frame].faces)
        labels[frame] = replace(labels[frame], faces=tuple(faces))
    mistakes = [(SEQUENCE_KINDS[0], swap, labels[swap].faces[0])]
    for kind, frame in zip(SEQUENCE_KINDS[1:], others, strict=True):
        own = list(labels[frame].faces)
        place = chance.choice([i for i, face in enumerate(own) if not face.ignore] or [0])
        face = own[place]
        if kind == "face ignored":
            own[place] = replace(face, ignore=True)
        else:
            box = face.box._replace(y=face.box.y + chance.uniform(1.5, 3) * face.box.height)
            own[place] = Face(box, ignore=kind == "ignored box on a body", person=face.person)
        labels[frame] = replace(labels[frame], faces=tuple(own))
        mistakes += [(kind, frame, own[place])] * (own[place] != face)
    return mistakes


def points_at(item: ReviewItem, mistake: Mistake) -> bool:
    kind, frame, face = mistake
    if item.frame != frame or item.face is None:
        return False
    if kind == "missing face":
        return not item.is_label and face.box.contains(item.face.box.centre)
    return item.face == face or (kind == "swapped people" and "person" in item.reason.lower())


def trials(
    folder: str, seed: Callable[..., list[Mistake]], preset_name: str, count: int
) -> tuple[Counter[str], Counter[str]]:
    dataset, preset = open_dataset(shared(folder)), load_preset(preset_name)
    source, reviewer = DatasetLabels(dataset), Reviewer(dataset)
    measurements = run(dataset, preset, labels=source, workers=1).judgement.measurements
    seeded: Counter[str] = Counter()
    found: Counter[str] = Counter()
    for trial in range(count):
        labels = dict(source.all())
        mistakes = seed(dataset, labels, random.Random(trial))
        queue = reviewer.rank(labels, measurements, preset)
        # Of the faces alone, so that candidates and ignored heads do not widen the start.
        faces = sum(item.is_label and not item.face.ignore for item in queue)
        start = queue[: int(QUEUE_SHARE * faces)]
        for mistake in mistakes:
            fold = "fold A" if dataset.recording_of(mistake[1]).name in FOLD_A else "fold B"
            seeded.update(groups := (mistake[0], fold, "all"))
            found.update(groups if any(points_at(item, mistake) for item in start) else ())
    return seeded, found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", default="default")
    parser.add_argument("--trials", type=int, default=30)
    arguments = parser.parse_args()
    for folder, seed, groups in (
        ("rgbd", seed_mistakes, (*KINDS, "fold A", "fold B", "all")),
        ("sequences/crowd", seed_sequence_mistakes, (*SEQUENCE_KINDS, "all")),
    ):
        seeded, found = trials(folder, seed, arguments.preset, arguments.trials)
        rows = [(g, seeded[g], found[g], f"{found[g] / max(seeded[g], 1):.1%}") for g in groups]
        title = f"{folder}: mistakes in as many first rows as {QUEUE_SHARE:.0%} of the faces"
        print_table(title, ("Mistakes", "Seeded", "Found", "Share"), rows)


if __name__ == "__main__":
    main()
