"""Recognising the recordings in a folder or a file."""

from collections.abc import Callable, Iterator
from pathlib import Path

from facesieve.core.errors import FacesieveError
from facesieve.datasets.choices import Choices
from facesieve.datasets.recordings import loose, paired
from facesieve.datasets.recordings.listing import Listing
from facesieve.datasets.recordings.names import Folder

Reader = Callable[[Folder, Choices], Listing | None]

# The first that recognises a folder has it. These own its subfolders too.
_OF_SUBFOLDERS: tuple[Reader, ...] = (paired.read,)
_OF_FILES: tuple[Reader, ...] = (loose.read,)


class Finder:
    def __init__(self, choices_for: Callable[[Path], Choices]) -> None:
        self._choices_for = choices_for
        self._seen: set[Path] = set()
        self.unreadable: list[str] = []

    def in_container(self, _path: Path) -> list[Listing] | None:
        """None if the file is not a container."""
        return None

    def in_folder(self, path: Path) -> tuple[Listing | None, Folder, bool]:
        """The folder's own recording, and whether its subfolders are parts of that."""
        folder, choices = Folder(path), self._choices_for(path)
        for reader in (*_OF_SUBFOLDERS, *_OF_FILES):
            if (listing := reader(folder, choices)) and (listing.colour or listing.depth):
                return listing, folder, reader in _OF_SUBFOLDERS
        return None, folder, False

    def in_tree(self, path: Path) -> Iterator[Listing]:
        """One recording that cannot be read does not keep the others shut."""
        if (real := path.resolve()) in self._seen:
            return
        self._seen.add(real)
        try:
            listing, folder, whole = self.in_folder(path)
        except FacesieveError as error:
            self.unreadable.append(str(error))
            return
        if listing:
            yield listing
        for name in () if whole else folder.folders:
            yield from self.in_tree(path / name)
