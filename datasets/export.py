"""The HDF5 export: tables, and the settings that repeat the run."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from facesieve.core.files import replacing
from facesieve.datasets.files.hdf5_tables import FORMAT_VERSION, write_table

if TYPE_CHECKING:
    import h5py


def write_export(
    path: Path,
    tables: Mapping[str, Mapping[str, np.ndarray]],
    attributes: Mapping[str, str],
    add_pixels: Callable[["h5py.File"], object] | None = None,
) -> None:
    """`path` keeps its old content until the new file is complete."""
    import h5py

    # Nobody else knows the temporary name, so it needs no lock, which some drives do not have.
    with replacing(path) as temporary, h5py.File(temporary, "w", locking=False) as file:
        file.attrs.update({"format_version": FORMAT_VERSION, **attributes})
        for name, columns in tables.items():
            write_table(file, name, columns)
        if add_pixels:
            add_pixels(file)
