"""Putting the labels of a file on the frames of a dataset."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from weakref import WeakKeyDictionary

from facesieve.core.camera.orientation import Size
from facesieve.core.errors import FacesieveError
from facesieve.core.labels.faces import FrameLabels
from facesieve.datasets.files.frame_names import FrameFinder
from facesieve.datasets.labels.formats.base import Entry, LabelFile, LabelFormat
from facesieve.datasets.labels.formats.columns import displayed, to_displayed
from facesieve.datasets.labels.formats.sides import swap_remark, swapped
from facesieve.datasets.recordings.dataset import Dataset, Recording
from facesieve.datasets.recordings.formats.hdf5 import EXPORT_LAYOUT

NO_LABELS = FrameLabels()
# A container's stream has one size, and telling it takes decoding a frame.
_STREAM_SIZES: WeakKeyDictionary[Recording, Size] = WeakKeyDictionary()


@dataclass
class PlacedLabels:
    """`labels` are as displayed, by frame. `unmatched` has a line for each name that found none."""

    labels: dict[int, FrameLabels] = field(default_factory=dict)
    unmatched: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


class Placer:
    """Places labels on `recordings`, whose ids it takes as paths from the folder `root`."""

    def __init__(
        self,
        dataset: Dataset,
        recordings: Sequence[Recording] | None = None,
        root: Path | None = None,
    ) -> None:
        self._dataset = dataset
        root = root or dataset.root
        skipped = 0 if root == dataset.root else len(root.relative_to(dataset.root).as_posix()) + 1
        # Frames that a range or a stride leaves out are matched too, so that they are not missed.
        self._ids = [r.prefix + own for r in recordings or dataset.recordings for own in r.own_ids]
        self._finder = FrameFinder([name[skipped:] for name in self._ids], root)

    def read(self, path: Path, format_: LabelFormat | None = None) -> PlacedLabels:
        from facesieve.datasets.labels.formats.catalogue import read_labels

        folder = path if path.is_dir() else path.parent
        file = read_labels(path, lambda names: self._sizes(names, folder), format_)
        if path.is_file() and any(map(path.samefile, {r.path for r in self._dataset.recordings})):
            # An export's own frames are stored already turned.
            file.entries = [Entry(entry.name, displayed(entry)) for entry in file.entries]
        return self.place(file, folder)

    def place(self, file: LabelFile, folder: Path) -> PlacedLabels:
        """`folder` is where the file lies, from which its names may start."""
        frames, remarks = self.frames([entry.name for entry in file.entries], folder)
        placed = PlacedLabels(remarks=[*file.remarks, *remarks], errors=list(file.errors))
        lost = list(file.unmatched)
        for entry in file.entries:
            if entry.labels == NO_LABELS:
                continue
            if entry.name not in frames:
                lost.append(entry.name)
            elif (index := frames[entry.name]) is not None:
                self.add(entry, index, placed)
        if not file.sides_are_sure and (remark := swap_remark(placed.labels.values())):
            placed.labels = {index: swapped(labels) for index, labels in placed.labels.items()}
            placed.remarks.append(remark)
        placed.unmatched += [f"{name}: no frame has this name, or several do" for name in lost]
        return placed

    def frames(self, names: Sequence[str], folder: Path) -> tuple[dict[str, int | None], list[str]]:
        """The frame of each name that fits one, or None for one out of range, and remarks."""
        places, foreign = self._finder.match(names, folder)
        index_of = self._dataset.index_of
        remarks = [f"The names were matched without their start, {foreign}/."] if foreign else []
        return {name: index_of(self._ids[place]) for name, place in places.items()}, remarks

    def add(self, entry: Entry, index: int, placed: PlacedLabels) -> None:
        labels, drawn_on = entry.labels, entry.size if entry.labels.faces else None
        try:
            if drawn_on and (size := stored_size(self._dataset, index)) and size != drawn_on:
                raise FacesieveError(
                    "it was labelled at {}x{}, and the picture is {}x{}".format(*drawn_on, *size)
                )
            labels = as_displayed(self._dataset, index, labels)
        except FacesieveError as error:
            placed.unmatched.append(f"{entry.name}: {error}")
            return
        earlier = placed.labels.get(index)
        placed.labels[index] = labels if earlier is None else _joined(earlier, labels)

    def _sizes(self, names: Sequence[str], folder: Path) -> Mapping[str, Size]:
        frames, _ = self.frames(names, folder)
        sizes = {name: stored_size(self._dataset, i) for name, i in frames.items() if i is not None}
        return {name: size for name, size in sizes.items() if size}


def as_displayed(dataset: Dataset, index: int, labels: FrameLabels) -> FrameLabels:
    orientation = dataset.recording_of(index).orientation
    if orientation.is_identity or not labels.faces:
        return labels
    return to_displayed(labels, orientation, dataset.source(index).stored_size())


def stored_size(dataset: Dataset, index: int) -> Size | None:
    """None for a picture that cannot be read, which loading it reports."""
    recording = dataset.recording_of(index)
    if size := _STREAM_SIZES.get(recording):
        return size
    try:
        source = dataset.source(index)
        size = source.stored_size()
    except FacesieveError:
        return None
    if source.picture.where and recording.layout != EXPORT_LAYOUT:
        _STREAM_SIZES[recording] = size
    return size


def _joined(one: FrameLabels, other: FrameLabels) -> FrameLabels:
    added = tuple(face for face in other.faces if face not in one.faces)
    return replace(one, faces=one.faces + added, checked=one.checked and other.checked)
