"""How right the positions in metres are: on real recordings, and on generated heads."""

import sys
from pathlib import Path

import numpy as np
from timing import print_table, shared

import facesieve
from facesieve.core.pipeline.positions import label_positions

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from made_heads import head_scene


def real_rows() -> list[list[object]]:
    """A face has depth if a tenth of its box does, as for the filters."""
    dataset, pipeline = facesieve.open_dataset(shared("rgbd")), facesieve.Pipeline()
    labels = facesieve.DatasetLabels(dataset).all()
    rows: dict[str, list[list[float]]] = {"Labels": [], "Faces that default keeps": []}
    for index in range(len(dataset)):
        frame = dataset.load(index)
        for own, faces in zip(rows.values(), (labels[index].faces, pipeline(frame)), strict=True):
            both = [face for face in faces if face.right_eye and face.left_eye]
            for face, found in zip(both, label_positions(frame, both), strict=True):
                share = np.isfinite(frame.depth[face.box.slices(frame.shape)]).mean()
                own.append([share >= 0.1, 1000 * np.linalg.norm(found[3:6] - found[6:])])
    table = []
    for name, own in rows.items():
        has_depth, apart = np.transpose(own)
        placed = np.isfinite(apart)
        human, share = np.mean(abs(apart[placed] - 65) <= 20), placed[has_depth > 0].mean()
        table.append([name, len(own), placed.sum(), f"{human:.1%}", "97%", f"{share:.1%}", "95%"])
    return table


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
    header = "pairs of eyes", "placed", "45 to 85 mm", "target", "of those with depth", "target"
    print_table("rgbd", ("", *header), real_rows())


if __name__ == "__main__":
    main()
