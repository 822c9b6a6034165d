"""How right the positions in metres are: on real recordings, and on generated heads."""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from timing import print_table, shared

import facesieve
from facesieve.core.pipeline.positions import label_positions

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from made_heads import head_scene


def real_rows() -> list[list[object]]:
    dataset, pipeline = facesieve.open_dataset(shared("rgbd")), facesieve.Pipeline()
    labels = facesieve.DatasetLabels(dataset).all()
    labelled: list[list[float]] = []
    kept: list[list[float]] = []
    for index in range(len(dataset)):
        frame = dataset.load(index)
        both = [face for face in labels[index].faces if face.right_eye and face.left_eye]
        for face, found in zip(both, label_positions(frame, both), strict=True):
            labelled.append(pair(frame, face.box, found[3:6], found[6:], yaw=0))
        for own in pipeline(frame):
            if own.right_eye and own.left_eye:
                eyes = own.right_eye_position, own.left_eye_position
                kept.append(pair(frame, own.box, *eyes, yaw=own.yaw))
    table = []
    for name, pairs in (("Labels", labelled), ("Faces that default keeps", kept)):
        counts, apart = np.transpose(pairs)
        placed = np.isfinite(apart)
        human, share = np.mean(abs(apart[placed] - 65) <= 20), placed[counts > 0].mean()
        table.append([name, len(pairs), placed.sum(), f"{human:.1%}", "97%", f"{share:.1%}", "95%"])
    return table


def pair(frame: facesieve.Frame, box: facesieve.Box, *eyes: ArrayLike, yaw: float) -> list[float]:
    """Whether the face is frontal with depth in a tenth of its box, and its eyes' millimetres."""
    has_depth = np.isfinite(frame.depth[box.slices(frame.shape)]).mean() >= 0.1
    return [has_depth and not abs(yaw) > 30, 1000 * np.linalg.norm(np.subtract(*eyes))]


def generated_row(eyes: str, near: float, far: float) -> list[object]:
    errors = []
    for seed, distance in enumerate(np.linspace(near, far, 100)):
        frame, face, true = head_scene(seed, distance=distance, eyes=eyes)
        found = label_positions(frame, [face])[0, 3:].reshape(2, 3)
        errors += [*np.linalg.norm(found - true, axis=1)]
    mm = 1000 * np.array(errors)
    return [eyes, f"{near} to {far}", np.nanmedian(mm), np.nanmax(mm), f"{np.mean(mm <= 10):.1%}"]


def main() -> None:
    kinds = "bare", "holes", "lenses", "mirrors"
    rows = [generated_row(eyes, *span) for span in ((0.7, 2), (2, 3)) for eyes in kinds]
    print_table("Generated heads", ("eyes", "m", "median mm", "worst mm", "within 10 mm"), rows)
    header = (
        "pairs of eyes",
        "placed",
        "45 to 85 mm",
        "target",
        "frontal with depth: placed",
        "target",
    )
    print_table("rgbd", ("", *header), real_rows())


if __name__ == "__main__":
    main()
