"""Recognising the recordings in a folder or a file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from facesieve.core.errors import FacesieveError
from facesieve.core.paths import MOST_LEVELS
from facesieve.datasets.files.reading import reading
from facesieve.datasets.recordings.choices import Choices
from facesieve.datasets.recordings.formats import (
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
    record3d,
    scannet,
    seven_scenes,
    stray_scanner,
    sunrgbd,
    tum,
)
from facesieve.datasets.recordings.formats.bags import bag
from facesieve.datasets.recordings.formats.video import azure_kinect
from facesieve.datasets.recordings.formats.video import files as video
from facesieve.datasets.recordings.listing import Listing
from facesieve.datasets.recordings.names import (
    UNREAD_SUFFIXES,
    VIDEO_SUFFIXES,
    Folder,
    role_of,
)

Reader = Callable[[Folder, Choices], Listing | None]

# The first reader that recognises a folder has it. These take its subfolders too.
_OF_SUBFOLDERS: tuple[Reader, ...] = (
    patterns.read,
    stray_scanner.read,
    record3d.read_folder,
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
_HOME_MADE = (paired.read, loose.read, loose.read_plain)  # in which a video can be a stream
_CONTAINERS = {
    **dict.fromkeys((".bag", ".active", ".mcap", ".db3"), bag.read),
    **dict.fromkeys((".h5", ".hdf5"), hdf5.read),
    **dict.fromkeys(VIDEO_SUFFIXES, video.read),
    ".r3d": record3d.read,
    ".mat": nyu.read,
}


class Finder:
    """`unreadable` collects a message for each recording that had to be left out, and
    `unread` the files of types for which there is no reader.
    """

    def __init__(self, choices_for: Callable[[Path], Choices]) -> None:
        self._choices_for = choices_for
        self._seen: set[Path] = set()
        self._top: Path | None = None
        self.unreadable: list[str] = []
        self.unread: list[Path] = []

    def in_tree(self, path: Path, levels: int = MOST_LEVELS) -> Iterator[Listing]:
        real = path.resolve()
        self._top = self._top or real
        if real in self._seen or real in self._top.parents:
            return  # a link back, which would lead to the same frames or to the whole disk
        self._seen.add(real)
        folder, listing, whole = None, None, True
        with self._noting_failure():
            if not levels:
                raise FacesieveError(f"{path} lies over the limit of {MOST_LEVELS} folders deep.")
            folder = Folder(path)
            listing, whole = next(self._readings(folder), (None, False))
            if listing:
                yield listing
        if folder is None:
            return
        self.unread += [path / name for name in folder.ending(*UNREAD_SUFFIXES)]
        for name in _container_names(folder):
            with self._noting_failure():
                if not _belongs_to(listing, path / name):
                    yield from self.in_container(path / name)
        for name in () if whole else folder.folders:
            yield from self.in_tree(path / name, levels - 1)

    def in_container(self, path: Path) -> list[Listing]:
        """Empty if the file is not a container."""
        suffix = path.suffix.lower()
        if suffix not in _CONTAINERS:
            return []
        if suffix in (".mcap", ".db3") and path.with_name("metadata.yaml").exists():
            path = path.parent
        with reading(path):
            return _CONTAINERS[suffix](path, self._choices_for(path))

    def with_video(self, file: Path) -> list[Listing]:
        """The recording that has this video as one of its streams, and so its depth and labels."""
        if file.suffix.lower() in VIDEO_SUFFIXES:
            with suppress(FacesieveError):  # the video may open all the same
                listing, _ = next(self._readings(Folder(file.parent)), (None, False))
                streams = (listing.colour, listing.depth) if listing else ()
                if listing and any(one and one.item(0).path == str(file) for one in streams):
                    return [listing]
        return []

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
                if reader in _HOME_MADE and (listing or reader is loose.read_plain):
                    listing = video.with_videos(listing, folder, choices)
            if listing and (listing.colour or listing.depth):
                yield listing, reader in _OF_SUBFOLDERS

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except FacesieveError as error:
            self.unreadable.append(str(error))


def _belongs_to(listing: Listing | None, file: Path) -> bool:
    """A video beside depth is one of the streams, or a preview that would double the frames."""
    if listing is None or not (listing.depth or listing.layout == "stray scanner"):
        return False
    return file.suffix.lower() in VIDEO_SUFFIXES and not azure_kinect.recorded(file)


def _container_names(folder: Folder) -> list[str]:
    """Exports are left out: one that is saved in its own dataset must not double the frames."""
    names = folder.ending(".bag", ".bag.active", ".r3d", *VIDEO_SUFFIXES)
    if not bag.is_bag_folder(folder):
        names += folder.ending(".mcap", ".db3")
    return names + nyu.names_in(folder)
