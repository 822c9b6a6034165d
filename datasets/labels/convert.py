"""Labels from a file or a dataset, ready to be written in another format."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from facesieve.core.camera.orientation import Size
from facesieve.core.errors import FacesieveError
from facesieve.datasets.files.frame_names import plain
from facesieve.datasets.files.pictures import picture_size
from facesieve.datasets.files.reading import reading
from facesieve.datasets.labels.dataset_labels import DatasetLabels
from facesieve.datasets.labels.exporting import dataset_entries
from facesieve.datasets.labels.formats.base import Entry, LabelFile, LabelFormat, counted
from facesieve.datasets.labels.formats.catalogue import read_labels, recognise
from facesieve.datasets.labels.formats.sides import swap_remark, swapped
from facesieve.datasets.labels.importing import PlacedLabels, Placer
from facesieve.datasets.labels.problems import listed, shortened
from facesieve.datasets.recordings.dataset import Dataset, OpenOptions, open_dataset


@dataclass(frozen=True)
class Gathered:
    """`unmatched` labels found no frame, and `reads` tells the files that all this came from."""

    entries: list[Entry]
    remarks: Sequence[str]
    unmatched: Sequence[str]
    reads: Callable[[Path], bool]
    frames: int = 0  # of the dataset that they are the labels of


def labelled_dataset(
    path: Path, options: OpenOptions | None = None, store_folder: Path | None = None
) -> DatasetLabels | None:
    """None if `path` is rather a label file, or a folder of them."""
    if not path.exists() or (path.is_file() and recognise(path)):
        return None
    with suppress(FacesieveError):
        labels = DatasetLabels(
            open_dataset(path, options or OpenOptions()), store_folder=store_folder
        )
        if labels.all() or labels.problems:
            return labels
    return None


def placed_on(dataset: Dataset, path: Path, format_: LabelFormat | None = None) -> PlacedLabels:
    """The labels of a file, of a folder of files, or of another copy of the dataset."""
    is_other = path.resolve() != dataset.path.resolve()
    if is_other and not format_ and (other := labelled_dataset(path)):
        file = LabelFile(from_dataset(other).entries)
        return Placer(dataset).place(file, other.dataset.root)
    return Placer(dataset).read(path, format_)


def from_dataset(labels: DatasetLabels) -> Gathered:
    """The labels that the window shows."""
    labels.require_readable()
    entries = dataset_entries(labels.dataset, labels.all())
    return Gathered(entries, labels.problems, (), labels.input_files(), len(labels.dataset))


def from_file_on(dataset: Dataset, path: Path, format_: LabelFormat | None) -> Gathered:
    """Named by the dataset's frame ids, with its pictures' sizes."""
    placed = placed_on(dataset, path, format_)
    _refuse(placed.errors)
    if placed.unmatched and not placed.labels:
        _refuse([f"No labels of {path} fit a frame of {dataset.path}.", *placed.unmatched])
    in_dataset = DatasetLabels(dataset).input_files()
    entries = dataset_entries(dataset, placed.labels)
    return Gathered(
        entries, placed.remarks, placed.unmatched, lambda f: in_dataset(f) or _is_in(path, f)
    )


def from_file(path: Path, format_: LabelFormat | None, *, needs_sizes: bool) -> Gathered:
    """Sizes that the file lacks come from the pictures that it names, where these are found."""
    sizes_of = partial(_sizes_nearby, path if path.is_dir() else path.parent)
    file = read_labels(path, sizes_of, format_)
    _refuse(file.errors)
    sizes = sizes_of([entry.name for entry in file.entries if entry.size is None])
    entries = [replace(entry, size=entry.size or sizes.get(entry.name)) for entry in file.entries]
    sizeless = [e.name for e in entries if needs_sizes and e.labels.checked and e.size is None]
    if missing := [*file.unmatched, *sizeless]:
        raise FacesieveError(
            f"This needs the size of each picture, and {counted(len(missing), 'picture')} could "
            f"not be read from beside {path}: {listed(missing)}. Give them with --dataset."
        )
    if not file.sides_are_sure and (remark := swap_remark(entry.labels for entry in entries)):
        entries = [replace(entry, labels=swapped(entry.labels)) for entry in entries]
        file.remarks.append(remark)
    return Gathered(entries, file.remarks, (), partial(_is_in, path))


def _sizes_nearby(folder: Path, names: Sequence[str]) -> Mapping[str, Size]:
    sizes = {}
    for name in names:
        for picture in (folder / plain(name), folder / "images" / plain(name)):
            with suppress(FacesieveError), reading(picture):
                if picture.is_file():
                    sizes[name] = picture_size(str(picture))
                    break
    return sizes


def _is_in(source: Path, file: Path) -> bool:
    if source.is_dir():
        return file.resolve().is_relative_to(source.resolve())
    return source.samefile(file)


def _refuse(errors: Sequence[str]) -> None:
    if errors:
        raise FacesieveError("\n".join(shortened(errors)))
