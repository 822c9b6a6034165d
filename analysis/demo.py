"""The demo's recording, written to disk so that it takes the same path as a real one."""

import json
from pathlib import Path

import numpy as np
from PIL import Image

from facesieve.core.errors import FacesieveError
from facesieve.core.files import replacing
from facesieve.core.folders import user_folder
from facesieve.core.pipeline.preset_file import load_preset, save_preset
from facesieve.core.synthetic import CAMERA, HEIGHT, WIDTH, synthetic_frame
from facesieve.datasets.labels.formats.columns import GEOMETRY_COLUMNS, geometry_cells

FRAMES = 8
LABELLED_FRAMES = 5  # the rest are left for the user to try
EYE_LIMIT = 5.0  # the default is lenient, for small dim faces, and lets the eyeless dummy pass
PRESET_NAME = "all_filters.toml"


def demo_folder() -> Path:
    """Generated at the first call. Labels made in it stay, like any others."""
    folder = user_folder("data") / "synthetic demo"
    if not (folder / "labels.csv").exists():
        try:
            write_synthetic_recording(folder)
        except OSError as error:
            raise FacesieveError(f"Cannot write {folder}: {error.strerror or error}") from error
    preset = load_preset().with_limits("eye", "structure", low=EYE_LIMIT)
    save_preset(preset.with_only_filters(preset.filters), folder / PRESET_NAME)
    return folder


def write_synthetic_recording(folder: Path, *, frames: int = FRAMES) -> None:
    for stream in ("color", "depth"):
        (folder / stream).mkdir(parents=True, exist_ok=True)
    matrix = [CAMERA.fx, 0, 0, 0, CAMERA.fy, 0, CAMERA.cx, CAMERA.cy, 1]
    camera = {"width": WIDTH, "height": HEIGHT, "intrinsic_matrix": matrix, "depth_scale": 1000}
    (folder / "intrinsic.json").write_text(json.dumps(camera), "utf-8")
    rows = [["file", *GEOMETRY_COLUMNS, "ignore"]]
    for step in range(frames):
        frame, faces = synthetic_frame(step)
        assert frame.colour is not None and frame.depth is not None
        name = f"synthetic_{step}"
        Image.fromarray(frame.colour).save(folder / "color" / f"{name}.jpg", quality=95)
        millimetres = np.nan_to_num(1000 * frame.depth).round().astype(np.uint16)
        Image.fromarray(millimetres).save(folder / "depth" / f"{name}.png", compress_level=1)
        for face in faces if step < LABELLED_FRAMES else ():
            rows.append([f"color/{name}.jpg", *(f"{c:.2f}" for c in geometry_cells(face)), "0"])
    # Last, and all at once, as it marks the recording complete.
    with replacing(folder / "labels.csv") as temporary:
        temporary.write_text("".join(",".join(row) + "\n" for row in rows), "utf-8")
