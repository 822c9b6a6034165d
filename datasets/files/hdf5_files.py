"""Opening an HDF5 file for the length of one read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from facesieve.datasets.files.reading import reading

if TYPE_CHECKING:
    import h5py


@contextmanager
def open_hdf5(path: str | Path) -> Iterator["h5py.File"]:
    """Unlocked, so that it can be replaced at any time, and opens on drives that have no locks."""
    import h5py

    # These are what h5py makes of HDF5's errors.
    with reading(path, KeyError, RuntimeError, TypeError):
        try:
            file = h5py.File(path, "r", locking=False)
        except OSError:  # HDF5 wants the same flags where this process has it open already
            file = h5py.File(path, "r")
        with file:
            yield file
