"""Life-size prints, simulated, against the `learned` filter.

Nothing here is shared with training. The photographs are BioID's, the rooms are the other fold's,
and the sheets are rendered in perspective. Waves and folds are shapes that training never makes.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import cycle

import cv2
import numpy as np
from fold_models import FOLDS, effort_option, fold_model, frames_in, recordings
from timing import print_table, shared

from facesieve.core.candidate import Abstain, Candidate
from facesieve.core.frame import Frame
from facesieve.core.geometry import Box
from facesieve.core.labels.faces import FrameLabels
from facesieve.core.pipeline.preset import Preset
from facesieve.core.pipeline.registry import registry
from facesieve.datasets.labels.dataset_labels import DatasetLabels
from facesieve.datasets.recordings.dataset import open_dataset

EYE_SPAN = 0.063
Photograph = tuple[np.ndarray, np.ndarray]  # RGB, and 2 x 2 eyes
# A sheet's heading, in radians, along its width in metres, for a strength from 0 to 1.
Profile = Callable[[np.ndarray, float], np.ndarray]

# Each surface's profile, and how far it is turned at most, in degrees.
SURFACES: dict[str, tuple[Profile, float]] = {
    "flat": (lambda u, _: 0 * u, 5),
    "tilted up to 45°": (lambda u, _: 0 * u, 45),
    "bent, radius 0.1 to 0.4 m": (lambda u, strength: u / (0.1 * 4**strength), 20),
    "wavy": (lambda u, strength: 0.4 * np.sin(u / (0.02 + 0.03 * strength) + 6 * strength), 20),
    "folded down the nose": (lambda u, strength: np.sign(u) * (0.15 + 0.45 * strength), 20),
}
ON_A_WALL, HELD = "on recorded furniture, walls and chests", "any of these, before a recorded face"

FILTERS = "head", "learned"


def pasted(
    frame: Frame,
    photograph: Photograph,
    centre: np.ndarray,
    surface: str,
    rng: np.random.Generator,
) -> Candidate:
    """A sheet of A4 to A3 with its eyes at the 3-D point `centre`, as a Kinect 1 would see it."""
    camera, (picture, eyes) = frame.camera, photograph
    pitch, half = 0.5 * centre[2] / camera.fx, rng.uniform(0.105, 0.15)
    u, v = np.arange(-half, half, pitch), np.arange(-1.2 * half, 1.6 * half, pitch)
    profile, most_turn = SURFACES.get(surface, SURFACES["flat"])
    path = np.cumsum(np.exp(1j * profile(u, rng.random()))) * pitch
    path -= path[len(u) // 2]
    points = np.stack(np.broadcast_arrays(path.real, v[:, None], path.imag), axis=-1)
    turn = np.radians(rng.uniform(-1, 1, 3) * (0.7 * most_turn, most_turn, 8))
    points = points @ cv2.Rodrigues(turn)[0].T + centre
    seen = points[..., :2] / points[..., 2:] * (camera.fx, camera.fy) + (camera.cx, camera.cy)

    right, left = eyes @ (1, 1j)
    source = (right + left) / 2 + (u + 1j * v[:, None]) * (left - right) / EYE_SPAN
    maps = source.real.astype(np.float32), source.imag.astype(np.float32)
    ink = cv2.remap(picture, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    inside = ((seen > 0) & (seen < np.subtract(frame.shape[::-1], 1))).all(axis=-1)
    far_first = np.argsort(-points[inside][:, 2])
    x, y = np.rint(seen[inside][far_first]).astype(int).T
    colour, depth = frame.colour.copy(), frame.depth.copy()
    colour[y, x] = ink[inside][far_first]
    if surface != ON_A_WALL:
        inverse = 1 / points[inside][far_first, 2] + rng.normal(0, 0.001, len(x))
        depth[y, x] = 1 / (np.rint(inverse / 0.00285) * 0.00285)

    columns = np.searchsorted(u, (-EYE_SPAN / 2, EYE_SPAN / 2))
    found = seen[np.searchsorted(v, 0), columns]
    found += rng.normal(0, 0.05 * np.linalg.norm(found[1] - found[0]), (2, 2))
    right_eye, left_eye = map(tuple, found.tolist())
    shown = replace(frame, colour=colour, depth=depth)
    return Candidate(shown, Box.from_eyes(right_eye, left_eye), right_eye, left_eye)


def place(
    frame: Frame, labels: FrameLabels, surface: str, rng: np.random.Generator
) -> np.ndarray | None:
    """Where the print's eyes go, if this frame has room for it."""
    if surface == HELD:
        for face in labels.faces:
            behind = frame.depth[face.box.scaled(0.6).slices(frame.shape)]
            if not face.ignore and np.isfinite(behind).any():
                x, y = np.mean([face.right_eye, face.left_eye], axis=0)
                return frame.camera.back_project(x, y, 0.9 * np.nanmedian(behind) - 0.08)
        return None
    for _ in range(50):
        y, x = rng.uniform(0.2, 0.8, 2) * frame.shape
        z = frame.depth[int(y), int(x)] if surface == ON_A_WALL else rng.uniform(0.6, 3)
        if not 0.6 <= z <= 3.5:
            continue
        side = 0.25 * frame.camera.fx / z
        there = frame.depth[Box.around((x, y), side, side).slices(frame.shape)]
        fits = (
            np.mean(abs(there - z) < 0.06) > 0.9 if surface == ON_A_WALL else not (there < z).any()
        )
        if fits:
            return frame.camera.back_project(x, y, z)
    return None


def photographs() -> list[Photograph]:
    bioid = open_dataset(shared("bioid"))
    labelled = list(DatasetLabels(bioid).all().items())[::3]
    return [
        (bioid.load(index).colour, np.array([labels.faces[0].right_eye, labels.faces[0].left_eye]))
        for index, labels in labelled
    ]


def rejects(name: str, candidate: Candidate) -> bool:
    try:
        values = registry().filters[name].measure(candidate)
    except Abstain:
        return False
    limits = Preset().filters[name].limits
    return any(not low <= values[key] <= high for key, (low, high) in limits.items())


def main() -> None:
    effort, rng = effort_option(__doc__), np.random.default_rng(0)
    (dataset, labels), pictures = recordings(), cycle(photographs())
    kinds = (*SURFACES, ON_A_WALL, HELD)
    verdicts = {(name, kind, fold): [] for name in FILTERS for kind in kinds for fold in FOLDS}
    for fold in FOLDS:
        files = {name: fold_model(name, fold, effort) for name in FILTERS}
        for index in frames_in(fold):
            frame = dataset.load(index)
            for kind in kinds:
                if (centre := place(frame, labels.get(index), kind, rng)) is not None:
                    surface = rng.choice(list(SURFACES)) if kind == HELD else kind
                    candidate = pasted(frame, next(pictures), centre, surface, rng)
                    for name in FILTERS:
                        rejected = rejects(name, replace(candidate, files=files))
                        verdicts[name, kind, fold].append(rejected)

    def share(name: str, of_kinds: tuple[str, ...], folds: tuple[str, ...]) -> str:
        rejected = [
            one for kind in of_kinds for fold in folds for one in verdicts[name, kind, fold]
        ]
        return f"{sum(rejected)} of {len(rejected)} ({np.mean(rejected):.1%})"

    groups = {**{kind: (kind,) for kind in kinds}, "all": kinds}
    rows = [
        (
            title,
            *(share(name, group, folds) for name in FILTERS for folds in (("A",), ("B",), FOLDS)),
        )
        for title, group in groups.items()
    ]
    header = "Surface", *(f"{name}: {part}" for name in FILTERS for part in ("A", "B", "pooled"))
    print_table("Simulated prints rejected at the default limit", header, rows)


if __name__ == "__main__":
    main()
