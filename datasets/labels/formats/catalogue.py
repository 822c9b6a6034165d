"""The label formats by name, and recognising a file's."""

from importlib import import_module
from itertools import islice
from pathlib import Path

from facesieve.core.errors import FacesieveError
from facesieve.datasets.files.reading import reading
from facesieve.datasets.labels.formats.base import LabelFile, LabelFormat, SizesOf
from facesieve.datasets.labels.formats.folders import files_in

_MODULES = "csv_table hdf5 coco labelme cvat dlib_xml yolo wider bioid pts"
_ALL = [import_module(f"{__package__}.{module}").FORMAT for module in _MODULES.split()]
FORMATS: dict[str, LabelFormat] = {format_.name: format_ for format_ in _ALL}


def format_named(name: str) -> LabelFormat:
    wanted = name.lower().lstrip(".")
    fitting = [f for f in FORMATS.values() if f.name == wanted or f".{wanted}" in f.suffixes]
    if len(fitting) != 1:
        raise FacesieveError(f"'{name}' is not a label format. Choose from: {', '.join(FORMATS)}.")
    return fitting[0]


def recognise(path: Path) -> LabelFormat | None:
    """By the extension and, where formats share one, by how the file starts."""
    if path.is_dir():
        for format_ in (f for f in FORMATS.values() if f.is_folder):
            files = islice(files_in(path, format_.suffixes[0]), 50)
            if any(_is_labels(file, format_) for file, _ in files):
                return format_
        return None
    suffix, start = path.suffix.lower(), _start(path)
    if suffix == ".json":
        is_labelme = any(key in start for key in (b'"shapes"', b'"imagePath"', b'"imageData"'))
        return FORMATS["labelme" if is_labelme else "coco"]
    if suffix == ".xml":
        return FORMATS["dlib" if b"<dataset" in start else "cvat"]
    if suffix == ".txt":
        first = start.removeprefix(b"\xef\xbb\xbf").split()[:1]
        if not first or first[0].isdigit():
            return FORMATS["yolo"]
        return FORMATS["csv" if b"width" in start or b"eye_x" in start else "wider"]
    return next((format_ for format_ in FORMATS.values() if suffix in format_.suffixes), None)


def read_labels(path: Path, sizes_of: SizesOf, format_: LabelFormat | None = None) -> LabelFile:
    if not path.exists():
        raise FacesieveError(f"Cannot read {path}: there is no such file or folder.")
    if not (format_ := format_ or recognise(path)):
        titles = ", ".join(format_.title for format_ in FORMATS.values())
        raise FacesieveError(f"{path} holds no labels of a known format: {titles}.")
    if path.is_dir() and not format_.is_folder:
        raise FacesieveError(f"{path} is a folder, and labels in {format_.title} are one file.")
    return format_.read(path, sizes_of)


def _is_labels(file: Path, format_: LabelFormat) -> bool:
    if format_.name != "yolo":
        return recognise(file) is format_
    words = _start(file).split(b"\n")[0].split()  # poses and calibrations are .txt files too
    return len(words) >= 5 and words[0].isdigit() and all(w[:1] in b"01." for w in words[1:5])


def _start(path: Path) -> bytes:
    with reading(path), path.open("rb") as file:
        return file.read(4096)
