"""The presets `default` and `live`, and YuNet with our filters: accuracy and time.

On the RGB-D recordings, each fold is tested with the learned filter and the threshold that the
other fold gives. BioID is tested with the presets as they ship.
"""

from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np
from fold_models import (
    FOLDS,
    effort_option,
    fitted_threshold,
    fold_model,
    frames_in,
    measured,
    recordings,
)
from stock_stack import stock_stack
from timing import cpu_ms, print_table, shared

import facesieve
from facesieve import Frame, Preset, Totals
from facesieve.core.evaluation.judge import Judgement, judge
from facesieve.core.evaluation.label_table import LabelTable
from facesieve.core.pipeline.eyes.refiner import refine_eyes
from facesieve.core.pipeline.measure import measure_frame
from facesieve.core.pipeline.plan import Plan

ALLOWED_A_FRAME = {"default": 0.025, "live": 0.1}  # false positives


def judged(fold: str, preset: Preset) -> Judgement:
    dataset, labels = recordings()
    table = LabelTable.of(len(dataset), labels.all())
    return judge(measured(fold, preset, lambda frame: frame), table, preset)


def without_fold(preset: Preset, fold: str, effort: float) -> Preset:
    return preset.with_filter("learned", file=fold_model("learned", fold, effort))


def at_threshold(judgement: Judgement, threshold: float) -> Totals:
    return judgement.under(judgement.preset.with_detector("net", threshold=threshold)).totals


def row(name: str, *parts: Totals) -> tuple[object, ...]:
    frames, faces, hits, false, extras = (
        sum(getattr(totals, field) for totals in parts)
        for field in ("checked", "faces", "hits", "false_positives", "extras")
    )
    return name, f"{hits}/{faces}", f"{hits / faces:.1%}", false, false / frames, extras / faces


def fold_rows(name: str, effort: float) -> Iterator[tuple[object, ...]]:
    preset = facesieve.load_preset(name)
    folds = {fold: judged(fold, without_fold(preset, fold, effort)) for fold in FOLDS}
    tested = []
    for fold, other in zip(FOLDS, FOLDS[::-1], strict=True):
        threshold = fitted_threshold(folds[other], "net", ALLOWED_A_FRAME[name])
        tested.append(at_threshold(folds[fold], threshold))
        yield row(f"{name}, fold {fold}, threshold {threshold:g}", tested[-1])
    yield row(f"{name}, pooled", *tested)
    yield row(f"{name}, pooled, shipped threshold", *(one.totals for one in folds.values()))


def yunet_rows(effort: float) -> Iterator[tuple[object, ...]]:
    preset = facesieve.load_preset().with_detector("yunet", file=shared("models/yunet_n.onnx"))
    preset = preset.with_only_detectors(["yunet"])
    folds = [judged(fold, without_fold(preset, fold, effort)) for fold in FOLDS]
    yield row("yunet, no filter", *(one.unfiltered.totals for one in folds))
    for fold, one in zip(FOLDS, folds, strict=True):
        yield row(f"yunet, default's filters, fold {fold}", one.totals)
    yield row("yunet, default's filters, pooled", *(one.totals for one in folds))
    prints = np.array([name.startswith("empty_photos/") for name in recordings()[0].ids])
    before, after = (m.totals_in(prints) for m in (folds[0].unfiltered, folds[0].matching))
    print(f"YuNet finds {before.false_positives} prints; {after.false_positives} pass the filters.")


def bioid() -> None:
    judgement = facesieve.run(shared("bioid"), workers=0, cache=False).judgement
    eds, totals = (0.05, 0.1, 0.15, 0.35), judgement.totals
    print_table(
        f"BioID, default, {totals.faces} faces, missed ones counted",
        (*(f"ED < {ed}" for ed in eds), "False positives"),
        [(*(f"{judgement.matching.dr_at(ed):.1%}" for ed in eds), totals.false_positives)],
    )


def speed() -> None:
    dataset, _ = recordings()
    frames = [dataset.load(index) for fold in FOLDS for index in list(frames_in(fold))[::4]]
    frames = [frame for frame in frames if frame.shape == (480, 640)]
    yunet = cv2.FaceDetectorYN.create(str(shared("models/yunet_n.onnx")), "", (640, 480), 0.6)
    peers = {
        "default": ("stock stack", cpu_ms(stock_stack, [frame.grey for frame in frames]), 0.25),
        "live": ("YuNet", cpu_ms(yunet.detect, [f.colour[..., ::-1].copy() for f in frames]), 0.5),
    }
    rows: list[tuple[object, ...]] = []
    for name, (peer, peer_ms, target) in peers.items():
        measure = partial(measure_frame, plan=Plan.of(facesieve.load_preset(name)))
        for frame in frames[::4]:  # until a face has shown, some models are not loaded
            measure(frame)
        ms = cpu_ms(measure, [Frame(frame.colour, frame.depth, frame.camera) for frame in frames])
        rows.append((name, ms, peer, peer_ms, ms / peer_ms, target))
    print_table(
        f"{len(frames)} frames of 640x480, one thread: detectors, eyes and filters",
        ("Preset", "ms", "Peer", "Peer's ms", "Ratio", "Target"),
        rows,
    )
    guesses = [(f, measure(f).rows[:, 4:8]) for f in frames]
    ms = cpu_ms(lambda guess: refine_eyes(*guess), guesses) * len(guesses)
    print(f"The eye refiner takes {ms / sum(len(eyes) for _, eyes in guesses):.2f} ms a face.")


def main() -> None:
    effort = effort_option(__doc__)
    speed()
    print_table(
        "RGB-D recordings, ED < 0.35",
        ("", "Faces", "DR", "False positives", "A frame", "Extras a face"),
        [*fold_rows("default", effort), *fold_rows("live", effort), *yunet_rows(effort)],
    )
    bioid()


if __name__ == "__main__":
    main()
