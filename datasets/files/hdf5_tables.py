"""Flat compound tables, the one shape that h5py, pandas and MATLAB all read."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from facesieve.core.errors import FacesieveError
from facesieve.datasets.files.reading import reading

if TYPE_CHECKING:
    import h5py

FORMAT_VERSION = 1
LARGEST_TABLE_BYTES = 4 * 2**30


def write_table(group: "h5py.Group", name: str, columns: Mapping[str, np.ndarray]) -> None:
    """Columns of equal length. Text becomes fixed-length UTF-8, and booleans become uint8."""
    stored = {title: _storable(np.asarray(values)) for title, values in columns.items()}
    (length,) = {len(values) for values in stored.values()}
    table = np.empty(length, [(title, values.dtype) for title, values in stored.items()])
    for title, values in stored.items():
        table[title] = values
    # One long note widens every row, and compression takes that back.
    is_wide = len(table) > 1 and any(values.itemsize > 64 for values in stored.values())
    group.create_dataset(name, data=table, compression="gzip" if is_wide else None)


def read_table(group: "h5py.Group", name: str) -> dict[str, np.ndarray]:
    """Text columns come back as arrays of `str` objects."""
    table = group.get(name)
    if getattr(table, "ndim", 0) != 1 or not table.dtype.names:
        raise FacesieveError(f"{group.file.filename} has no table '{name}'.")
    if table.nbytes > LARGEST_TABLE_BYTES:
        raise FacesieveError(f"The table '{name}' in {group.file.filename} is larger than 4 GiB.")
    rows = table[()]
    return {title: _readable(rows[title]) for title in rows.dtype.names}


@contextmanager
def open_export(path: Path) -> Iterator["h5py.File"]:
    """Open one of our HDF5 files for reading, unless it is damaged or of a later version."""
    import h5py

    # Exports are renamed into place and never changed, so a reader needs no lock, and works on
    # drives that have none.
    with reading(path), h5py.File(path, "r", locking=False) as file:
        version = file.attrs.get("format_version")
        if not isinstance(version, int | np.integer):
            raise ValueError("it has no format_version, so it is not a Facesieve export")
        if version > FORMAT_VERSION:
            raise ValueError(
                f"it has format version {version}, and this Facesieve reads up to "
                f"{FORMAT_VERSION}. Update Facesieve to open it"
            )
        yield file


def _storable(values: np.ndarray) -> np.ndarray:
    import h5py

    if values.dtype.kind == "b":
        return values.astype(np.uint8)
    if values.dtype.kind == "S":
        return values.view(h5py.string_dtype("utf-8", values.itemsize))
    if values.dtype.kind not in "UOT":
        return values
    encoded = [str(text).encode(errors="backslashreplace") for text in values.tolist()]
    return np.array(encoded, h5py.string_dtype("utf-8", max([1, *map(len, encoded)])))


def _readable(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind != "S":
        return values
    return np.array([text.decode(errors="replace") for text in values.tolist()], object)
