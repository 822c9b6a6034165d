"""The frames that an export holds on request, in its group /pixels.

Each is stored as it was displayed: colour/N is H x W x 3 RGB, and depth/N is H x W float32 metres,
registered, with NaN in holes. N is the row of the table `index`, which has the id and the camera.
"""

import math
from collections.abc import Callable
from dataclasses import astuple
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from facesieve.core.calibration import Calibration, Lens
from facesieve.core.camera import Camera
from facesieve.core.errors import FacesieveError
from facesieve.datasets.choices import Choices
from facesieve.datasets.reading import MOST_FRAME_BYTES, MOST_PIXELS, check_bytes
from facesieve.datasets.recordings.listing import Listing, Stream
from facesieve.datasets.source import Item

if TYPE_CHECKING:
    import h5py

    from facesieve.datasets.dataset import Dataset

FORMAT_VERSION = 1
LAYOUT = "facesieve hdf5"
_CAMERA = ("fx", "fy", "cx", "cy")


def open_hdf5(path: str | Path) -> "h5py.File":
    """Only for the length of one read, so that the file can be replaced at any time."""
    import h5py

    return h5py.File(path, "r")


def picture_dataset(file: "h5py.File", name: str, *, skip: int = 0) -> Any:
    """Checked against the limits, without its first `skip` axes. It must lie in this file."""
    dataset = file[name]
    if dataset.file != file or dataset.external or dataset.is_virtual:
        raise ValueError(f"{name} refers to another file")
    shape = dataset.shape[skip:]
    if math.prod(sorted(shape)[-2:]) > MOST_PIXELS:
        raise ValueError(f"{name} is over the limit of {MOST_PIXELS // 10**6} megapixels")
    check_bytes(math.prod(shape) * dataset.dtype.itemsize, MOST_FRAME_BYTES)
    return dataset


def write_frames(
    file: "h5py.File", dataset: "Dataset", progress: Callable[[int, int], object] | None = None
) -> list[str]:
    """Returns a message for each frame that could not be read. Those keep their row."""
    import h5py

    group = file.create_group("pixels")
    group.attrs["format_version"] = FORMAT_VERSION
    rows, skipped = [], []
    for index, frame_id in enumerate(dataset.ids):
        camera, pictures = (math.nan,) * 4, {}
        try:
            frame = dataset.load(index)
            pictures = {"colour": frame.colour, "depth": frame.depth}
            camera = astuple(frame.camera) if frame.camera else camera
        except FacesieveError as error:
            skipped.append(str(error))
        for name, picture in pictures.items():
            if picture is not None:
                group.create_dataset(
                    f"{name}/{index}",
                    data=picture,
                    chunks=picture.shape,
                    compression="gzip",
                    compression_opts=1,
                )
        recording = dataset.recording_of(index)
        texts = (text.encode(errors="replace") for text in (frame_id, recording.name))
        rows.append((*texts, dataset.times[index], *camera, recording.has_colour))
        if progress:
            progress(index + 1, len(dataset))
    id_type, name_type = (
        h5py.string_dtype("utf-8", max(len(row[column]) for row in rows) or 1) for column in (0, 1)
    )
    numbers = [(name, "f8") for name in ("time", *_CAMERA)]
    columns = [("id", id_type), ("recording", name_type), *numbers, ("has_colour", "u1")]
    group["index"] = np.array(rows, columns)
    return skipped


def read(path: Path, _choices: Choices) -> list[Listing]:
    with open_hdf5(path) as file:
        if "pixels/index" not in file:
            raise ValueError(
                "it holds no frames. Open its dataset and import this file as labels, "
                "or export again with the frames"
            )
        if file["pixels"].attrs["format_version"] > FORMAT_VERSION:
            raise ValueError("a newer Facesieve wrote it")
        check_bytes(file["pixels/index"].nbytes)
        table = file["pixels/index"][()]
    recordings = groupby(range(len(table)), table["recording"].__getitem__)
    return [_listing(path, name.decode(), table, list(rows)) for name, rows in recordings]


def _listing(path: Path, name: str, table: np.ndarray, rows: list[int]) -> Listing:
    def stream(kind: str, rows: list[int]) -> Stream | None:
        ids = [text.decode() for text in table["id"][rows]]

        def item(index: int) -> Item:
            return Item(_read_picture, str(path), (f"pixels/{kind}/{rows[index]}",))

        return Stream(ids, item, table["time"][rows]) if rows else None

    def calibration(row: int) -> Calibration:
        return Calibration(Lens(Camera(*(float(table[key][row]) for key in _CAMERA))))

    deep = [row for row in rows if math.isfinite(table["fx"][row])]
    listing = Listing(LAYOUT, path, part=name, registered=True, unit=1.0, unit_origin=path.name)
    if table["has_colour"][rows[0]] or not deep:
        places = {row: index for index, row in enumerate(deep)}
        listing.colour, listing.partners = stream("colour", rows), [places.get(r, -1) for r in rows]
        listing.depth, known = stream("depth", deep), deep
    else:
        # A frame that could not be read has no camera, and no depth to use one on.
        listing.depth, known = stream("depth", rows), [r if r in deep else deep[0] for r in rows]
    if deep:
        listing.calibration, listing.camera_origin = calibration(deep[0]), path.name
        listing.per_frame = lambda index: (calibration(known[index]), 1.0)
    return listing


def _read_picture(path: str, name: str) -> np.ndarray:
    with open_hdf5(path) as file:
        if name not in file:
            raise ValueError(f"{name} is missing: the frame was unreadable when it was exported")
        return picture_dataset(file, name)[()]
