"""The experiment of Mattheij et al. (2012): is a depth crop a face? Literal and improved."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from depth_crop_classifier import (
    fit_forest,
    improved_features,
    literal_pixel_features,
    literal_region_features,
)
from fold_models import FOLDS, effort_option, fold_model, fold_of
from sklearn.model_selection import GroupKFold
from timing import print_table, shared

from facesieve.analysis.training import training_data
from facesieve.core.detectors.depth.scanning import EYE_SPAN, vote
from facesieve.core.geometry import FACE_HEIGHT, Box
from facesieve.core.imaging.depth_windows import CELL, draw_comparisons
from facesieve.core.model_files import load_model
from facesieve.core.training.data import DepthHead, LabelledFrame, TrainingData
from facesieve.core.training.depth_scenes import Scenes
from facesieve.core.training.depth_tiles import (
    ANCHOR,
    PITCH,
    Spot,
    anchor_distance,
    clear_of_heads,
    close_up_spot,
    head_spot,
)
from facesieve.core.training.job import Job

COUNTS = (1, 5, 15, 25, 2000)
# Accuracy, recall, precision and seconds, as printed. Recall and precision put 90.3 at 89.3.
PUBLISHED = {
    "pixel": (
        (64.0, 55.8, 66.7, 0.81), (69.2, 71.6, 68.3, 1.23), (72.9, 82.8, 69.1, 1.76),
        (75.6, 86.7, 70.9, 2.17), (77.0, 87.7, 72.3, 105.3),
    ),
    "region": (
        (72.4, 72.2, 72.4, 0.84), (86.0, 87.5, 84.9, 0.90), (87.5, 89.0, 86.4, 0.92),
        (90.3, 88.1, 90.3, 0.88), (88.5, 90.4, 87.1, 5.98),
    ),
}  # fmt: skip


class Crop(NamedTuple):
    depth: np.ndarray
    spot: Spot
    is_face: bool
    group: str


def square(depth: np.ndarray, eyes_at: complex, side: float) -> np.ndarray:
    box = Box.around((eyes_at.real, eyes_at.imag + 0.1 * side), side, side)
    return depth[box.slices(depth.shape)].copy()


def elsewhere(labelled: LabelledFrame, distance: float, rng: np.random.Generator) -> Spot | None:
    """A place off the heads, within 10% of `distance`."""
    frame = labelled.frame()
    points = np.argwhere(abs(frame.depth / distance - 1) < 0.1)[:, ::-1]
    points = points[clear_of_heads(points, labelled.labels)]
    if len(points) < 500:
        return None
    x, y = rng.choice(points)
    return Spot(frame.depth, complex(x, y), float(frame.depth[y, x]), frame.camera.fx)


def recorded_pairs(frames: list[LabelledFrame], rng: np.random.Generator) -> Iterator[Crop]:
    """Each face, and a crop of its size and distance from its own frame."""
    for labelled in frames:
        for face in (face for face in labelled.labels.faces if not face.ignore):
            spot = head_spot(labelled.frame(), face)
            if spot and (other := elsewhere(labelled, spot.distance, rng)):
                side = Box.from_eyes(face.right_eye, face.left_eye).height
                for one in (spot, other):
                    yield Crop(
                        square(one.depth, one.point, side), one, one is spot, labelled.recording
                    )


def close_up_pairs(
    heads: list[DepthHead], rooms: list[LabelledFrame], rng: np.random.Generator
) -> Iterator[Crop]:
    """Close-ups have no surroundings, so their partners come from empty rooms, resampled."""
    for head in heads:
        spot, side = close_up_spot(head), Box.from_eyes(*head.eyes).height
        face = square(head.depth(), spot.point, side)
        tries = (elsewhere(room, spot.distance, rng) for room in rng.permutation(rooms))
        other = next(filter(None, tries))
        crop = square(other.depth, other.point, side * other.focal / spot.focal)
        crop = cv2.resize(crop, face.shape[::-1], interpolation=cv2.INTER_NEAREST)
        yield from (Crop(face, spot, True, head.group), Crop(crop, spot, False, head.group))


def features(crops: list[Crop], method: str, count: int, literal: bool) -> np.ndarray:
    rng = np.random.default_rng(0)
    if not literal:
        comparisons = draw_comparisons(method, count, rng)
        return np.array([improved_features(crop.depth, comparisons) for crop in crops])
    if method == "region":
        return np.array([literal_region_features(crop.depth, count, rng) for crop in crops])
    return np.array(
        [literal_pixel_features(c.depth, count, rng, focal=c.spot.focal) for c in crops]
    )


def cross_validated(
    crops: list[Crop], splits: list, method: str, count: int, literal: bool
) -> tuple[np.ndarray, float]:
    """Each crop's verdict by a forest of the other folds, and the milliseconds that one takes."""
    features(crops[:1], method, 1, literal)  # compiles
    is_face, verdicts = np.array([crop.is_face for crop in crops]), np.zeros(len(crops), bool)
    start = time.process_time()
    table = features(crops, method, count, literal)
    seconds = time.process_time() - start
    for taught, tested in splits:
        forest = fit_forest(table[taught], is_face[taught], seed=0)
        start = time.process_time()
        verdicts[tested] = forest.predict(table[tested])
        seconds += time.process_time() - start
    return verdicts, 1000 * seconds / len(crops)


def repeat_the_paper(crops: list[Crop]) -> None:
    is_face = np.array([crop.is_face for crop in crops])
    splits = list(GroupKFold(10).split(is_face, groups=[crop.group for crop in crops]))
    rows = []
    for method, published in PUBLISHED.items():
        for count, theirs in zip(COUNTS, published, strict=True):
            row = [method, count, "{:.1f} / {:.1f} / {:.1f}".format(*theirs), theirs[3]]
            for literal in (True, False):
                said, ms = cross_validated(crops, splits, method, count, literal)
                rates = np.mean(said == is_face), said[is_face].mean(), is_face[said].mean()
                row += [" / ".join(f"{100 * rate:.1f}" for rate in rates), f"{ms:.3f}"]
            rows.append(row)
    header = (
        "Method",
        "Features",
        "Published",
        "s",
        "Literal",
        "ms a crop",
        "Improved",
        "ms a crop",
    )
    print_table(f"Accuracy / recall / precision on {len(crops)} crops, in 10 folds", header, rows)


def scanned(crop: Crop, method: str, effort: float) -> float:
    """The log odds of the detector's trees, whose window takes in the shoulders too."""
    spot, model = crop.spot, load_model(method, fold_model(method, fold_of(crop.group), effort))
    cell = CELL * spot.focal / spot.distance
    place = np.array([[spot.point.real, spot.point.imag, spot.distance, cell, cell]])
    return vote(spot.depth, place, model)[0, 0]


def best_cut(scores: np.ndarray, is_face: np.ndarray) -> float:
    return max(np.unique(scores), key=lambda cut: np.mean((scores > cut) == is_face))


def made_crops(data: TrainingData, tested: str, effort: float) -> list[Crop]:
    """Crops of the scenes that the detectors are trained on, made without the fold `tested`."""
    job, crops = Job(effort=effort), []
    frames = [labelled for labelled in data.frames if fold_of(labelled.recording) != tested]
    scenes = Scenes.of(replace(data, frames=frames), job.rng(), job)
    for is_face in (True, False) * job.scaled(2500):
        frame = scenes.head(turned_away=0)[0] if is_face else scenes.clutter()
        spot = Spot(frame.depth, ANCHOR, anchor_distance(frame), frame.camera.fx)
        aside = complex(*scenes.rng.normal(0, 0.015 / PITCH, 2))
        side = FACE_HEIGHT * EYE_SPAN / PITCH
        crops.append(Crop(square(spot.depth, ANCHOR + aside, side), spot, is_face, ""))
    return crops


def by_two_folds(recorded: list[Crop], data: TrainingData, effort: float) -> None:
    """Tested on recordings only, where a face and its partner share sensor, room and distance."""
    is_face = np.array([crop.is_face for crop in recorded])
    in_fold = [np.array([fold_of(crop.group) == fold for crop in recorded]) for fold in FOLDS]
    made = [made_crops(data, fold, effort) for fold in FOLDS]
    plain = [(np.flatnonzero(~tested), np.flatnonzero(tested)) for tested in in_fold]
    more = len(recorded) + np.arange(2 * len(made[0])).reshape(2, -1)
    augmented = [
        (np.r_[taught, own], tested) for (taught, tested), own in zip(plain, more, strict=True)
    ]
    everything, rows = recorded + made[0] + made[1], []
    for method in PUBLISHED:
        scores = np.array([scanned(crop, method, effort) for crop in recorded])
        cuts = np.select(in_fold, [best_cut(scores[~own], is_face[~own]) for own in in_fold])
        verdicts = {
            "literal": cross_validated(recorded, plain, method, 2000, True)[0],
            "improved": cross_validated(recorded, plain, method, 2000, False)[0],
            "improved, with made scenes": cross_validated(
                everything, augmented, method, 2000, False
            )[0],
            "the detector's trees, cut at 0": scores > 0,
            "the detector's trees, cut from the other fold": scores > cuts,
        }
        for title, said in verdicts.items():
            right = said[: len(recorded)] == is_face
            shares = [*(right[own].mean() for own in in_fold), right.mean()]
            rows.append((method, title, *(f"{share:.1%}" for share in shares)))
    header = ("Method", "Classifier", "Fold A", "Fold B", "Pooled")
    print_table(f"Accuracy on {len(recorded)} crops from the recordings", header, rows)


def main() -> None:
    effort, rng = effort_option(__doc__), np.random.default_rng(0)
    data = training_data(shared(""))
    frames = [replace(labelled, frame=cache(labelled.frame)) for labelled in data.frames]
    rooms = [labelled for labelled in frames if labelled.recording.startswith("empty")]
    recorded = list(recorded_pairs(frames, rng))
    close_ups = list(close_up_pairs(data.heads, rooms, rng))
    repeat_the_paper(recorded + close_ups)
    by_two_folds(recorded, replace(data, frames=frames), effort)


if __name__ == "__main__":
    main()
