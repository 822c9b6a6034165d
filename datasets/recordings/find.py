"""Recognising the recordings in a folder or a file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from facesieve.core.errors import FacesieveError
from facesieve.datasets.files.reading import reading
from facesieve.datasets.recordings.choices import Choices
from facesieve.datasets.recordings.formats import (
    azure_kinect,
    biwi,
    bop,
    hdf5,
    herrera,
    loose,
    nyu,
    padua,
    paired,
    patterns,
    pcd,
    realsense_export,
    scannet,
    seven_scenes,
    sunrgbd,
    tum,
)
from facesieve.datasets.recordings.formats.bags import bag
from facesieve.datasets.recordings.listing import Listing
from facesieve.datasets.recordings.names import Folder, role_of

Reader = Callable[[Folder, Choices], Listing | None]

# The first reader that recognises a folder has it. These take its subfolders too.
_OF_SUBFOLDERS: tuple[Reader, ...] = (
    patterns.read,
    tum.read,
    scannet.read_python_export,
    bop.read,
    sunrgbd.read,
    paired.read,
)
_OF_FILES: tuple[Reader, ...] = (
    bag.read_folder,
    scannet.read_cpp_export,
    seven_scenes.read,
    biwi.read,
    padua.read,
    realsense_export.read,
    herrera.read,
    loose.read,
    pcd.read,
    loose.read_plain,
)
_CONTAINERS = {
    **dict.fromkeys((".bag", ".active", ".mcap", ".db3"), bag.read),
    **dict.fromkeys((".h5", ".hdf5"), hdf5.read),
    ".mkv": azure_kinect.read,
    ".mat": nyu.read,
}


class Finder:
    """`unreadable` collects a message for each recording that had to be left out."""

    def __init__(self, choices_for: Callable[[Path], Choices]) -> None:
        self._choices_for = choices_for
        self._seen: set[Path] = set()
        self.unreadable: list[str] = []

    def in_tree(self, path: Path) -> Iterator[Listing]:
        if (real := path.resolve()) in self._seen:
            return
        self._seen.add(real)
        folder, whole = None, True
        with self._noting_failure():
            folder = Folder(path)
            listing, whole = next(self._readings(folder), (None, False))
            if listing:
                yield listing
        if folder is None:
            return
        for name in _container_names(folder):
            with self._noting_failure():
                yield from self.in_container(path / name)
        for name in () if whole else folder.folders:
            yield from self.in_tree(path / name)

    def in_container(self, path: Path) -> list[Listing]:
        """Empty if the file is not a container."""
        suffix = path.suffix.lower()
        if suffix not in _CONTAINERS:
            return []
        if suffix in (".mcap", ".db3") and bag.is_bag_folder(Folder(path.parent)):
            path = path.parent
        with reading(path):
            return _CONTAINERS[suffix](path, self._choices_for(path))

    def around(self, file: Path) -> list[Listing]:
        """The recording that has this file as one of its pictures."""
        for path in [file.parent.parent] * bool(role_of(file.parent.name)) + [file.parent]:
            name = file.relative_to(path).as_posix()
            for listing, _ in self._readings(Folder(path)):
                if any(name in one.ids for one in (listing.colour, listing.depth) if one):
                    return [listing]
        return []

    def _readings(self, folder: Folder) -> Iterator[tuple[Listing, bool]]:
        """Each way to read a folder, best first, and whether it takes the subfolders too."""
        choices = self._choices_for(folder.path)
        for reader in (*_OF_SUBFOLDERS, *_OF_FILES):
            with reading(folder.path):
                listing = reader(folder, choices)
            if listing and (listing.colour or listing.depth):
                yield listing, reader in _OF_SUBFOLDERS

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except FacesieveError as error:
            self.unreadable.append(str(error))


def _container_names(folder: Folder) -> list[str]:
    """Exports are left out: one that is saved in its own dataset must not double the frames."""
    names = folder.ending(".bag", ".bag.active", ".mkv")
    if not bag.is_bag_folder(folder):
        names += folder.ending(".mcap", ".db3")
    return names + nyu.names_in(folder)
