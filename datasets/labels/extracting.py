"""A dataset as plain files: colour, registered depth, the camera and the labels."""

import json
import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field
from pathlib import Path

import numpy as np

from facesieve.core.camera.pinhole import Camera
from facesieve.core.errors import FacesieveError
from facesieve.core.files import Input
from facesieve.core.frame import Frame
from facesieve.core.labels.faces import FrameLabels, with_ids
from facesieve.core.paths import real_path
from facesieve.core.progress import Progress, unreported
from facesieve.core.text import counted
from facesieve.datasets.files.frame_names import stem
from facesieve.datasets.files.spreadsheet import write_sheet
from facesieve.datasets.files.writing import FolderWriter, writing_into
from facesieve.datasets.labels.exporting import without_names
from facesieve.datasets.labels.formats import csv_table
from facesieve.datasets.labels.formats.base import Entry
from facesieve.datasets.labels.frame_files import (
    FramePicture,
    made_name,
    picture_file,
    png_bytes,
    positions_of,
)
from facesieve.datasets.recordings.choices import FILE_NAME
from facesieve.datasets.recordings.dataset import Dataset, Recording

_FARTHEST_MM = 65_534  # many readers take 65,535 for a hole
_SAME_CAMERA_PIXELS = 0.5


@dataclass
class Extracted:
    frames: int = 0
    faces: int = 0
    remarks: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # why, for each frame that could not be read

    @property
    def summary(self) -> str:
        return f"{counted(self.frames, 'frame')} with {counted(self.faces, 'label')}"


def extract_frames(
    dataset: Dataset,
    labels: Mapping[int, FrameLabels],
    folder: Path,
    *,
    inputs: Sequence[Input] = (),
    anonymous: bool = False,
    overwrite: bool = False,
    progress: Progress = unreported,
) -> Extracted:
    """Frames are written as displayed, in a layout that opens as a dataset with these labels."""
    dataset.require_complete_setup()
    if folder.is_file():
        raise FacesieveError(f"{folder} is a file, and the frames need a folder.")
    result, places = Extracted(), _places(dataset)
    for recording, place in places.items():
        if real_path(folder / place) == real_path(recording.path):
            raise FacesieveError(
                f"{folder / place} is the recording itself. Choose another folder."
            )
    with writing_into(folder, inputs, overwrite=overwrite) as writer:
        for recording, place in places.items():
            part = _Part(dataset, recording, place, writer, result)
            for index in recording.frames:
                progress(index, len(dataset))
                part.add_frame(index, labels.get(index))
            part.finish(anonymous=anonymous)
    for place in places.values():
        kinds = (folder / place / kind for kind in ("color", "depth"))
        if older := [f for kind in kinds for f in kind.glob("[!.]*") if f not in writer.targets]:
            result.remarks.append(
                f"{folder / place} also has {counted(len(older), 'picture')} from before."
            )
    return result


def _places(dataset: Dataset) -> dict[Recording, str]:
    """Each recording's folder, with a slash after it. A single one needs none."""
    if len(dataset.recordings) == 1:
        return {dataset.recordings[0]: ""}
    places, taken = {}, set()
    for recording in dataset.recordings:
        words = [word for word in recording.name.replace("\\", "/").split("/") if word.strip(".")]
        # Flat, so that no recording lies in another.
        name = "-".join(words) if recording.path.is_dir() else stem("-".join(words))
        while name.casefold() in taken or not name:
            name += "_"
        taken.add(name.casefold())
        places[recording] = f"{name.replace(':', '_')}/"
    return places


class _Part:
    """Writes one recording."""

    def __init__(
        self,
        dataset: Dataset,
        recording: Recording,
        place: str,
        writer: FolderWriter,
        result: Extracted,
    ) -> None:
        self._dataset, self._recording, self._place = dataset, recording, place
        self._writer, self._result = writer, result
        self._positions = positions_of(dataset, recording)
        stems = {stem(posixpath.basename(own)).casefold() for own in recording.own_ids}
        self._keeps_names = recording.orientation.is_identity and len(stems) == len(
            recording.own_ids
        )
        self._entries: list[Entry] = []
        self._cameras: list[tuple[Camera, tuple[int, ...]]] = []
        self._times: list[tuple[str, float]] = []  # that the new names do not state
        self._too_far = 0

    def add_frame(self, index: int, labels: FrameLabels | None) -> None:
        source = self._dataset.source(index)
        file = picture_file(source) if self._keeps_names else None
        try:
            frame = source.load()
            original = FramePicture(file).content() if file else None
        except FacesieveError as error:
            self._result.skipped.append(str(error))
            return
        position = self._positions[index - self._recording.frames.start]
        is_turned = not self._recording.orientation.is_identity
        base = file.name if file else made_name(self._recording, position, is_turned=is_turned)
        name = f"depth/{stem(base)}.png"
        if frame.depth is not None:
            self._add_depth(name, frame)
        if frame.colour is not None:
            name = f"color/{base}"
            colour = frame.colour
            self._writer.add_later(self._place + name, lambda: original or png_bytes(colour))
        self._result.frames += 1
        if not file and np.isfinite(time := float(self._dataset.times[index])):
            self._times.append((name, round(time, 6)))
        if labels:
            self._entries.append(Entry(name, with_ids(source.id, labels)))
            self._result.faces += len(labels.faces)

    def _add_depth(self, name: str, frame: Frame) -> None:
        assert frame.depth is not None and frame.camera
        millimetres = np.nan_to_num(frame.depth * 1000, posinf=0).round()
        is_too_far = millimetres > _FARTHEST_MM
        self._too_far += bool(is_too_far.any())
        millimetres[is_too_far] = 0
        stored = millimetres.clip(0).astype(np.uint16)
        self._writer.add_later(self._place + name, lambda: png_bytes(stored))
        self._cameras.append((frame.camera, frame.depth.shape))

    def finish(self, *, anonymous: bool) -> None:
        add, name, remarks = self._writer.add, self._recording.name, self._result.remarks
        if self._entries:
            entries = without_names(self._entries) if anonymous else self._entries
            add(f"{self._place}labels.csv", csv_table.write(entries))
        if self._times:
            add(f"{self._place}times.csv", write_sheet(["file", "time"], self._times))
        if self._cameras:
            add(f"{self._place}intrinsic.json", _camera_json(*self._cameras[0]))
            values = np.array([(*astuple(camera), *shape) for camera, shape in self._cameras])
            if (spread := np.ptp(values, axis=0).max()) > _SAME_CAMERA_PIXELS:
                remarks.append(
                    f"The camera of {name} varies by up to {spread:.1f} pixels between frames. "
                    "intrinsic.json has that of the first."
                )
        if self._recording.test_only:
            add(self._place + FILE_NAME, b"test_only = true\n")
        if self._too_far:
            remarks.append(
                f"Depth beyond 65 m became a hole in {counted(self._too_far, 'frame')} of {name}."
            )


def _camera_json(camera: Camera, shape: tuple[int, ...]) -> bytes:
    """As Open3D has it: the matrix by columns, and the depth's steps in a metre."""
    fx, fy, cx, cy = map(float, astuple(camera))
    matrix = [fx, 0, 0, 0, fy, 0, cx, cy, 1]
    table = {"width": shape[1], "height": shape[0], "intrinsic_matrix": matrix, "depth_scale": 1000}
    return json.dumps(table, indent=2).encode()
