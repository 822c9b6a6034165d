"""The frames that an export holds on request, in its group /pixels.

Each is stored as it was displayed: colour/N is H x W x 3 RGB, and depth/N is H x W float32 metres,
registered, with NaN in holes. N is the row of the table `index`, which has the id and the camera.
It also has what keeps figures honest: each original picture's mark, and whether it is test-only.
"""

import math
from dataclasses import astuple
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from facesieve.core.camera.calibration import Calibration, Lens
from facesieve.core.camera.pinhole import Camera
from facesieve.core.errors import FacesieveError
from facesieve.core.hdf5_limits import attribute, member
from facesieve.core.progress import Progress, unreported
from facesieve.datasets.files.hdf5_files import open_hdf5, picture_dataset
from facesieve.datasets.files.hdf5_tables import read_table, write_table
from facesieve.datasets.files.reading import check_count
from facesieve.datasets.recordings.choices import Choices
from facesieve.datasets.recordings.listing import Listing, Stream
from facesieve.datasets.recordings.source import Item

if TYPE_CHECKING:
    import h5py

    from facesieve.datasets.recordings.dataset import Dataset

FORMAT_VERSION = 1
EXPORT_LAYOUT = "facesieve hdf5"
_CAMERA = ("fx", "fy", "cx", "cy")


def write_frames(
    file: "h5py.File", dataset: "Dataset", progress: Progress = unreported
) -> list[str]:
    """Returns a message for each frame that could not be read. Those keep their row."""
    group = file.create_group("pixels")
    group.attrs["format_version"] = FORMAT_VERSION
    cameras, skipped = np.full((len(dataset), 4), np.nan), []
    marks = np.full(len(dataset), "", object)
    for index in range(len(dataset)):
        pictures = {}
        try:
            frame = dataset.load(index)
            pictures = {"colour": frame.colour, "depth": frame.depth}
            cameras[index] = astuple(frame.camera) if frame.camera else np.nan
            marks[index] = dataset.source(index).picture.mark()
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
        progress(index + 1, len(dataset))
    names = np.array([recording.name for recording in dataset.recordings], object)
    coloured = np.array([recording.has_colour for recording in dataset.recordings])
    test_only = np.array([recording.test_only for recording in dataset.recordings])
    columns = {
        "id": np.array(dataset.ids, object),
        "recording": names[dataset.recording_index],
        "time": dataset.times,
        "has_colour": coloured[dataset.recording_index],
        "test_only": test_only[dataset.recording_index],
        "mark": marks,
    }
    write_table(group, "index", columns | dict(zip(_CAMERA, cameras.T, strict=True)))
    return skipped


def read(path: Path, _choices: Choices) -> list[Listing]:
    with open_hdf5(path, for_text=True) as file:
        if (index := member(file, "pixels/index")) is None:
            raise ValueError(
                "it holds no frames. Open its dataset and import this file as labels, "
                "or export again with the frames"
            )
        version = attribute(file["pixels"], "format_version")
        if not isinstance(version, int | np.integer):
            raise ValueError("its frames have no format_version")
        if version > FORMAT_VERSION:
            raise ValueError("a newer Facesieve wrote it")
        check_count(getattr(index, "size", None) or 0)
        table = read_table(file["pixels"], "index")
    if absent := {"id", "recording", "time", "has_colour", *_CAMERA} - table.keys():
        raise ValueError(f"its table of frames lacks the column {min(absent)}")
    count = len(table["id"])
    table = {"mark": np.full(count, ""), "test_only": np.zeros(count)} | table  # in older exports
    recordings = groupby(range(count), table["recording"].__getitem__)
    return [_listing(path, name, table, list(rows)) for name, rows in recordings]


def _listing(path: Path, name: str, table: dict[str, np.ndarray], rows: list[int]) -> Listing:
    def stream(kind: str, rows: list[int]) -> Stream | None:
        ids = table["id"][rows].tolist()

        def item(index: int) -> Item:
            where, mark = (f"pixels/{kind}/{rows[index]}",), str(table["mark"][rows[index]])
            return Item(_read_picture, str(path), where, original_mark=mark)

        return Stream(ids, item, table["time"][rows]) if rows else None

    def calibration(row: int) -> Calibration:
        return Calibration(Lens(Camera(*(float(table[key][row]) for key in _CAMERA))))

    deep = [row for row in rows if math.isfinite(table["fx"][row])]
    places = {row: index for index, row in enumerate(deep)}
    listing = Listing(
        EXPORT_LAYOUT, path, part=name, registered=True, unit=1.0, unit_origin=path.name
    )
    listing.test_only = bool(table["test_only"][rows[0]])
    if table["has_colour"][rows[0]] or not deep:
        listing.colour, listing.partners = stream("colour", rows), [places.get(r, -1) for r in rows]
        listing.depth, known = stream("depth", deep), deep
    else:
        # A frame that could not be read has no camera, and no depth to use one on.
        listing.depth, known = stream("depth", rows), [r if r in places else deep[0] for r in rows]
    if deep:
        listing.calibration, listing.camera_origin = calibration(deep[0]), path.name
        listing.per_frame = lambda index: (calibration(known[index]), 1.0)
    return listing


def _read_picture(path: str, name: str) -> np.ndarray:
    with open_hdf5(path) as file:
        if member(file, name) is None:
            raise ValueError(f"{name} is missing: the frame was unreadable when it was exported")
        return picture_dataset(file, name)[()]
