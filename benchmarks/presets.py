"""The shipped presets beside YuNet: heads in RGB-D recordings, AP, BioID, and time.

Each fold of the recordings is tested with the depth networks and the thresholds of the other.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
from fold_models import FOLDS, effort_option, fold_model, frames_in, measured, recordings
from scipy.optimize import linear_sum_assignment
from timing import cpu_ms, print_table, shared

import facesieve
from facesieve import Box, Face, Frame, FrameLabels, Preset, Totals
from facesieve.core.evaluation.judge import Judgement, judge
from facesieve.core.evaluation.label_table import LabelTable
from facesieve.core.geometry import on_head
from facesieve.core.pipeline.measure import measure_frame
from facesieve.core.pipeline.measurements import Measurements
from facesieve.core.pipeline.plan import Plan

ALLOWED_A_FRAME = 5 / 182  # false positives
THRESHOLDS = np.arange(0, 6, 0.25).tolist()


def preset_of(name: str) -> Preset:
    files = {"yunet": shared("models/yunet_n.onnx")}
    if name == "yunet":
        alone = facesieve.load_preset(files=files).with_only_detectors(["yunet"])
        # It suppresses its own doubles, and merging would cost it faces in crowds.
        return replace(alone, merging=replace(alone.merging, radius=0))
    return facesieve.load_preset(name, files=files if name == "thorough" else None)


def by_folds(
    preset: Preset, effort: float, alter: Callable = lambda frame: frame, seed: int = 0
) -> list[Judgement]:
    dataset, labels = recordings()
    table, judgements = LabelTable.of(len(dataset), labels.all()), []
    for fold in FOLDS:
        unseen = preset.with_files(
            {kind: fold_model(kind, fold, effort, seed) for kind in ("anypose", "head")}
        )
        judgements.append(judge(measured(fold, unseen, alter), table, unseen))
    return judgements


def at(judgement: Judgement, threshold: float) -> Totals:
    (name,) = set(judgement.preset.enabled_detectors) - {"region"}
    return judgement.under(judgement.preset.with_detector(name, threshold=threshold)).totals


def fitted(judgement: Judgement) -> float:
    """The threshold that finds the most heads within the allowed false positives."""

    def worth(threshold: float) -> tuple[float, int, float]:
        totals = at(judgement, threshold)
        excess = max(totals.false_positives - ALLOWED_A_FRAME * totals.checked, 0)
        return -excess, totals.heads_found, threshold

    return max(THRESHOLDS, key=worth)


def row(name: str, *parts: Totals) -> tuple[object, ...]:
    heads, found, faces, hits, false = (
        sum(getattr(totals, field) for totals in parts)
        for field in ("heads", "heads_found", "faces", "hits", "false_positives")
    )
    return name, f"{found}/{heads}", false, f"{hits}/{faces} ({hits / faces:.1%})"


def fold_rows(title: str, folds: list[Judgement]) -> Iterator[tuple[object, ...]]:
    tested = []
    for fold, own, other in zip(FOLDS, folds, folds[::-1], strict=True):
        tested.append(at(own, threshold := fitted(other)))
        yield row(f"{title}, fold {fold} at {threshold:g}", tested[-1])
    yield row(f"{title}, pooled", *tested)
    yield row(f"{title}, shipped thresholds", *(one.totals for one in folds))


def matched_once(judgement: Judgement) -> int:
    """The heads found if a candidate counts for one label only. Some heads have several."""
    labels, found = judgement.labels, 0
    for frame in np.unique(judgement.frame[judgement.kept]):
        boxes = [judgement.box_of(i) for i in judgement.candidates_in(frame) if judgement.kept[i]]
        pairs = on_head(np.array(boxes).T[..., None], labels.geometry[labels.frame == frame].T)
        found += pairs[linear_sum_assignment(pairs, maximize=True)].sum()
    return int(found)


def recordings_table(effort: float) -> None:
    rows, once = [], {}
    for name in ("default", "live", "thorough"):
        rows += fold_rows(name, folds := by_folds(preset_of(name), effort))
        once[name] = sum(map(matched_once, folds))
    alone = facesieve.load_preset("thorough")
    rows += fold_rows("thorough without YuNet", by_folds(alone, effort))
    without_depth = by_folds(preset_of("default"), effort, lambda frame: Frame(frame.colour))
    rows += fold_rows("default without depth", without_depth)
    folds = by_folds(preset_of("yunet"), effort)
    rows.append(row("YuNet at 0.6", *(one.unfiltered.totals for one in folds)))
    rows.append(row("YuNet at 0.6, with default's filters", *(one.totals for one in folds)))
    once["yunet"] = sum(matched_once(one.under(one.preset.with_only_filters([]))) for one in folds)
    title = "rgbd. Targets at 5 false positives: default 330 heads and DR 98%, thorough 370"
    print_table(title, ("", "Heads", "False positives", "Frontal faces"), rows)
    print("Heads at the shipped thresholds, matched one to one:", once)
    prints = np.array([name.startswith("empty_photos/") for name in recordings()[0].ids])
    before, after = (m.totals_in(prints) for m in (folds[0].unfiltered, folds[0].matching))
    print(f"YuNet finds {before.false_positives} prints; {after.false_positives} pass the filters.")


def scenes_table() -> None:
    rows = []
    for name in ("default", "live", "thorough", "yunet"):
        preset = preset_of(name)
        for detector in preset.enabled_detectors:
            preset = preset.with_detector(detector, threshold=preset.detectors[detector].floor)
        totals = facesieve.run(shared("scenes/test"), preset, workers=0, cache=False).totals
        rows.append((name, 100 * totals.ap50, 100 * totals.recall))
    print_table("scenes/test, down to the floors. Target: 92.5", ("", "AP", "Recall"), rows)


def darkened(colour: np.ndarray, face: Face) -> tuple[np.ndarray, Face]:
    noise = np.random.default_rng(0).normal(0, 2, (*colour.shape[:2], 1))
    return (0.08 * colour + noise).round().clip(0).astype(np.uint8), face


def rolled(colour: np.ndarray, face: Face) -> tuple[np.ndarray, Face]:
    turn = cv2.getRotationMatrix2D(face.box.centre, 45 if face.box.x % 2 < 1 else -45, 1)
    right, left = (tuple(turn @ (*eye, 1)) for eye in (face.right_eye, face.left_eye))
    turned = cv2.warpAffine(colour, turn, colour.shape[1::-1])
    return turned, replace(face, right_eye=right, left_eye=left)


def masked(colour: np.ndarray, face: Face) -> tuple[np.ndarray, Face]:
    (x, y), apart = np.mean([face.right_eye, face.left_eye], axis=0), face.box.width / 2.3
    covered = colour.copy()
    covered[Box(x - apart, y + 0.35 * apart, 2 * apart, 1.5 * apart).slices(colour.shape)] = 200
    return covered, face


def bioid_table() -> None:
    dataset, preset, rows = facesieve.open_dataset(shared("bioid")), preset_of("default"), []
    faces = [one.faces[0] for one in facesieve.DatasetLabels(dataset).all().values()]
    plan, pictures = Plan.of(preset), [dataset.load(i).colour for i in range(len(dataset))]
    changes = {"As it is": lambda *same: same, "Dark": darkened, "Rolled": rolled, "Masked": masked}
    for title, change in changes.items():
        changed = dict(enumerate(map(change, pictures, faces)))
        results = {i: measure_frame(Frame(colour), plan) for i, (colour, _) in changed.items()}
        labels = {i: FrameLabels((face,), checked=True) for i, (_, face) in changed.items()}
        measurements = Measurements.empty(len(faces)).updated(plan, results)
        judgement = judge(measurements, LabelTable.of(len(faces), labels), preset)
        totals = judgement.totals
        shares = totals.heads_found / totals.heads, totals.dr, judgement.matching.dr_at(0.05)
        rows.append(
            (title, *(f"{share:.1%}" for share in shares), totals.false_positives_per_frame)
        )
    header = "", "Heads", "ED < 0.35", "ED < 0.05", "False positives a picture"
    print_table("BioID, default. Targets: 98% found; as it is, 94.5% and 0.02", header, rows)


def speed_table() -> None:
    dataset, _ = recordings()
    frames = [dataset.load(index) for fold in FOLDS for index in list(frames_in(fold))[::3]]
    frames = [frame for frame in frames if frame.shape == (480, 640)]
    yunet = cv2.FaceDetectorYN.create(str(shared("models/yunet_n.onnx")), "", (640, 480), 0.6)
    rows = []
    for name, target in (("default", 0.7), ("live", 0.35)):
        measure = partial(measure_frame, plan=Plan.of(preset_of(name)))
        for frame in frames[::4]:  # until a face has shown, some models are not loaded
            measure(frame)
        peer_ms = cpu_ms(yunet.detect, [frame.colour[..., ::-1].copy() for frame in frames])
        ms = cpu_ms(measure, [Frame(frame.colour, frame.depth, frame.camera) for frame in frames])
        rows.append((name, ms, peer_ms, ms / peer_ms, target))
    title = (
        f"{len(frames)} frames of 640x480, one thread: detector, eyes and filters, to the floors"
    )
    print_table(title, ("Preset", "ms", "YuNet's ms", "Ratio", "Target"), rows)


def main() -> None:
    effort = effort_option(__doc__)
    speed_table()
    recordings_table(effort)
    scenes_table()
    bioid_table()


if __name__ == "__main__":
    main()
