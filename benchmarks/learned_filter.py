"""The `learned` filter on real faces under hardships, on a detector's mistakes, and its time."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
from fold_models import FOLDS, effort_option, fold_model, frames_in, measured, recordings
from prints import rejects
from timing import cpu_ms, print_table

from facesieve.core.candidate import Abstain, Candidate
from facesieve.core.evaluation.judge import judge
from facesieve.core.evaluation.label_table import LabelTable
from facesieve.core.frame import Frame
from facesieve.core.pipeline.preset import Preset
from facesieve.core.pipeline.registry import registry

PAPER_FILTERS = ["size", "std", "seg", "ell", "sec", "wav"]


def hardships(frame: Frame, distance: float, rng: np.random.Generator) -> dict[str, Frame]:
    depth = frame.depth
    blotches = cv2.resize(rng.random((60, 80), np.float32), depth.shape[::-1])
    depths = {
        "as recorded": depth,
        "background removed": np.where(depth < distance + 0.4, depth, np.nan),
        "a wall 0.15 m behind the face": np.fmin(depth, distance + 0.15),
        "10 mm more noise": depth + 0.01 * rng.standard_normal(depth.shape, np.float32),
        "half of the pixels missing": np.where(rng.random(depth.shape) < 0.5, np.nan, depth),
        "blotches of holes": np.where(blotches < 0.3, np.nan, depth),
        "depth 4 px to the left": np.roll(depth, -4, axis=1),
        "depth 4 px to the right": np.roll(depth, 4, axis=1),
        "no depth": None,
    }
    frames = {title: replace(frame, depth=altered) for title, altered in depths.items()}
    return frames | {"no colour": replace(frame, colour=None)}


def real_faces(effort: float) -> list[Candidate]:
    (dataset, labels), rng = recordings(), np.random.default_rng(0)
    lost, faces, plain = Counter(), Counter(), []
    for fold in FOLDS:
        files = {"learned": fold_model("learned", fold, effort)}
        for index in frames_in(fold):
            for face in (face for face in labels.get(index).faces if not face.ignore):
                one = Candidate(dataset.load(index), face.box, face.right_eye, face.left_eye)
                faces[fold] += 1
                plain += [one] * (index % 4 == 0)
                for title, frame in hardships(one.frame, one.distance, rng).items():
                    lost[title, fold] += rejects("learned", replace(one, frame=frame, files=files))
    titles = dict.fromkeys(title for title, _ in lost)
    rows = [(title, *(lost[title, fold] for fold in FOLDS)) for title in titles]
    header = ("Condition", *(f"Fold {fold}, of {faces[fold]}" for fold in FOLDS))
    print_table("Labelled faces that are rejected at the default limit", header, rows)
    return plain


def mistakes(effort: float) -> None:
    dataset, labels = recordings()
    table, rows = LabelTable.of(len(dataset), labels.all()), []
    choices = {"none": [], "the paper's six": PAPER_FILTERS, "learned": ["learned"]}
    choices |= {f"learned and {name}": ["learned", name] for name in PAPER_FILTERS}
    preset = Preset().with_only_detectors(["vj"]).with_only_filters([*PAPER_FILTERS, "learned"])
    for fold in FOLDS:
        own = preset.with_filter("learned", file=fold_model("learned", fold, effort))
        judgement = judge(measured(fold, own, lambda frame: frame), table, own)
        totals = (judgement.under(own.with_only_filters(n)).totals for n in choices.values())
        rows.append([f"{one.hits} / {one.false_positives}" for one in totals])
    header = ("Filters", *(f"Fold {fold}" for fold in FOLDS))
    print_table("`vj`: faces found / false positives", header, zip(choices, *rows, strict=True))


def afresh(measure: Callable[[Candidate], object], candidate: Candidate) -> None:
    """Without what an earlier filter left in the candidate, and whether or not it abstains."""
    with suppress(Abstain):
        measure(replace(candidate))


def main() -> None:
    effort = effort_option(__doc__)
    candidates = real_faces(effort)
    mistakes(effort)
    filters = registry().filters
    times = {
        name: cpu_ms(partial(afresh, filters[name].measure), candidates * 5)
        for name in ("learned", *PAPER_FILTERS)
    }
    rows = [(name, ms, ms / times["learned"]) for name, ms in times.items()]
    print_table("One candidate, one filter alone", ("Filter", "ms", "Against learned"), rows)


if __name__ == "__main__":
    main()
