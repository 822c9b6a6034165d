"""Labels from a file or a dataset, ready to be written in another format."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from facesieve.core.camera.orientation import Size
from facesieve.core.errors import FacesieveError
from facesieve.core.folders import user_folder
from facesieve.core.paths import files_below, real_path
from facesieve.core.text import counted, listed, shortened
from facesieve.datasets.files.frame_names import plain
from facesieve.datasets.files.pictures import picture_size
from facesieve.datasets.files.reading import reading
from facesieve.datasets.labels.dataset_labels import DatasetLabels
from facesieve.datasets.labels.exporting import Gathered, dataset_entries, prepare_export
from facesieve.datasets.labels.formats.base import Entry, LabelFile, LabelFormat, Position
from facesieve.datasets.labels.formats.catalogue import (
    account_of,
    format_named,
    read_labels,
    recognise,
)
from facesieve.datasets.labels.formats.sides import swap_remark, swapped
from facesieve.datasets.labels.importing import PlacedLabels, Placer
from facesieve.datasets.labels.plausibility import check_labels
from facesieve.datasets.recordings.dataset import Dataset, OpenOptions, open_dataset

_PICTURE_FOLDERS = (".", "images", "JPEGImages", "../images")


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


def placed_on(
    dataset: Dataset, path: Path, format_: LabelFormat | None = None, classes: Collection[str] = ()
) -> PlacedLabels:
    """The labels of a file, of a folder of files, or of another copy of the dataset."""
    is_other = real_path(path) != real_path(dataset.path)
    if is_other and not format_ and not classes and (other := labelled_dataset(path)):
        gathered = from_dataset(other)
        file = LabelFile([*gathered.entries], [*gathered.remarks], title="a labelled dataset")
        return Placer(dataset).place(file, other.dataset.root)
    return Placer(dataset).read(path, format_, classes=classes)


def from_dataset(labels: DatasetLabels, *, even_if_unreadable: bool = False) -> Gathered:
    """The labels that the window shows."""
    if not even_if_unreadable:
        labels.require_readable()
    dataset = labels.dataset
    return Gathered(
        dataset_entries(dataset, labels.all()),
        labels.problems,
        inputs=[labels.files],
        dataset=dataset,
        frames=len(dataset),
        root=dataset.root,
    )


def export_for_rescue(labels: DatasetLabels) -> Path:
    """Write them as CSV in the user's data folder, for edits that no store has taken."""
    name = f"{labels.dataset.path.name[:40]}-{datetime.now():%Y%m%d-%H%M%S}.csv"
    file = user_folder("data") / "rescued" / name
    prepare_export(from_dataset(labels, even_if_unreadable=True), format_named("csv")).write(file)
    return file


def from_file_on(
    dataset: Dataset, path: Path, format_: LabelFormat | None, classes: Collection[str] = ()
) -> Gathered:
    """Named by the dataset's frame ids, with its pictures' sizes."""
    placed = placed_on(dataset, path, format_, classes)
    _refuse(placed.errors)
    if placed.unmatched and not placed.labels:
        _refuse([f"No labels of {path} fit a frame of {dataset.path}.", *placed.unmatched])
    return Gathered(
        dataset_entries(dataset, placed.labels),
        placed.account,
        placed.unmatched,
        [DatasetLabels(dataset).files, lambda: placed.file.files or files_below(path)],
        dataset,
        root=dataset.root,
    )


def from_file(
    path: Path, format_: LabelFormat | None, target: LabelFormat, classes: Collection[str] = ()
) -> Gathered:
    """Sizes that the file lacks come from the pictures that it names, where these are found."""
    file = read_labels(path, _sizes_nearby, format_, classes=classes)
    _refuse(file.errors)
    if file.has_bare_ids and file.entries:
        raise FacesieveError(
            f"{path} gives only an image_id for each picture. Put the COCO annotations with those "
            "ids beside it, or give the pictures with --dataset."
        )
    folder = file.folder or path
    pictures = _pictures_nearby([entry.name for entry in file.entries], folder)
    sizes = _sizes(
        {e.name: pictures[e.name] for e in file.entries if e.name in pictures and not e.size}
    )
    entries = [replace(e, size=sizes[e.name]) if e.name in sizes else e for e in file.entries]
    sizeless = [e.name for e in entries if target.needs_sizes and e.labels.checked and not e.size]
    if missing := [*file.unmatched, *sizeless]:
        raise FacesieveError(
            f"This needs the size of each picture, and {counted(len(missing), 'picture')} could "
            f"not be read from beside {path}: {listed(missing)}. Give them with --dataset."
        )
    file.remarks += check_labels(file, lambda entry: entry.size or sizes.get(entry.name), path)
    if not file.sides_are_sure and (remark := swap_remark(entry.labels for entry in entries)):
        entries = [replace(entry, labels=swapped(entry.labels)) for entry in entries]
        file.remarks.append(remark)
    if target.numbers_frames and not file.numbering:
        entries = _numbered(entries, pictures)
    return Gathered(
        entries,
        [account_of(file), *file.remarks],
        inputs=[lambda: [*file.files, *pictures.values()]],
        picture_files=pictures,
        root=folder,
    )


def _numbered(entries: list[Entry], pictures: Mapping[str, Path]) -> list[Entry]:
    """By their pictures' places, if those all lie in one folder."""
    folders = {picture.parent for picture in pictures.values()}
    if len(folders) == 1 and len(pictures) == len(entries):
        with suppress(FacesieveError):
            ids = open_dataset(folders.pop()).ids
            places = {
                own.rpartition("/")[2]: Position("", n, len(ids)) for n, own in enumerate(ids)
            }
            return [replace(e, position=places.get(pictures[e.name].name)) for e in entries]
    return entries


def _pictures_nearby(names: Sequence[str], folder: Path) -> dict[str, Path]:
    found = {}
    places = [folder / inner for inner in _PICTURE_FOLDERS if (folder / inner).is_dir()]
    for name in names:
        with suppress(OSError, StopIteration):  # a name may be too long for a file
            found[name] = next(
                filter(
                    Path.is_file, (place / own for place in places for own in (plain(name), name))
                )
            )
    return found


def _sizes_nearby(names: Sequence[str], folder: Path) -> Mapping[str, Size]:
    return _sizes(_pictures_nearby(names, folder))


def _sizes(pictures: Mapping[str, Path]) -> dict[str, Size]:
    sizes = {}
    for name, picture in pictures.items():
        with suppress(FacesieveError), reading(picture):
            sizes[name] = picture_size(str(picture))
    return sizes


def _refuse(errors: Sequence[str]) -> None:
    if errors:
        raise FacesieveError("\n".join(shortened(errors)))
