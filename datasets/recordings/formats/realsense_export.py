"""Snapshots of the RealSense Viewer, and what rs-convert writes. Their _Depth.png is no data."""

import csv
import re
from pathlib import Path

import numpy as np

from facesieve.core.camera.calibration import Calibration, Lens, numbers
from facesieve.datasets.files.pictures import read_colour
from facesieve.datasets.files.reading import MOST_TEXT_BYTES, read_text, reading
from facesieve.datasets.recordings.choices import Choices
from facesieve.datasets.recordings.formats.headerless import read_headerless
from facesieve.datasets.recordings.listing import Listing, file_stream
from facesieve.datasets.recordings.names import Folder, pair_by_name, stems

_NAME = re.compile(r".*_(depth|color)(?:_([0-9]+\.[0-9]+))?\.(?:raw|png)", re.IGNORECASE)


def read(folder: Folder, _choices: Choices) -> Listing | None:
    depth, depth_times = _named(folder.ending(".raw"), "depth")
    if not depth:
        return None
    colour, colour_times = _named(folder.ending(".png"), "color")
    listing = Listing(
        "realsense export",
        folder.path,
        file_stream(folder.path, colour, read_colour, colour_times),
        file_stream(folder.path, depth, _read_raw, depth_times),
        usual_unit=0.001,  # but 0.1 mm on a D405, and 0.25 mm on an L515
        registered=False,
        other_files=[folder.path / name for name in folder.ending("_metadata.csv")],
    )
    if colour_times is None or depth_times is None:
        # The user names each stream's snapshot, so a lone pair may have two names.
        lone = len(colour) == len(depth) == 1
        listing.partners = [0] if lone else pair_by_name(stems(colour), stems(depth))
    depth_file, colour_file = (
        folder.file(f"{stems(names)[0].lower()}_metadata.csv") if names else None
        for names in (depth, colour)
    )
    if depth_file:
        with listing.camera_from(depth_file.name):
            colour_lens = _lens(colour_file) if colour_file else None
            listing.calibration = Calibration(colour_lens, _lens(depth_file))
    return listing


def _named(names: list[str], stream: str) -> tuple[list[str], np.ndarray | None]:
    found = [match for match in map(_NAME.fullmatch, names) if match and match[1].lower() == stream]
    timed = all(match[2] for match in found)
    times = np.array([float(match[2]) / 1000 for match in found]) if timed else None
    return [match[0] for match in found], times


def _metadata(file: Path) -> dict[str, str]:
    """A spreadsheet may have saved it again, with semicolons and decimal commas."""
    text = read_text(file, MOST_TEXT_BYTES)
    separator = next((one for one in ";\t" if f"Type{one}" in text.replace('"', "")), ",")
    rows = csv.reader(text.splitlines(), delimiter=separator)
    return {row[0].strip().lower(): row[1].replace(",", ".") for row in rows if len(row) > 1}


def _values(file: Path, *keys: str) -> tuple[float, ...]:
    with reading(file):
        table = _metadata(file)
        if absent := [key for key in keys if not table.get(key)]:
            raise ValueError(f"it has no line with the name {absent[0]} and then its value")
        return numbers([table[key] for key in keys], len(keys))


def _size(file: Path) -> tuple[int, int]:
    width, height = _values(file, "resolution x", "resolution y")
    return int(width), int(height)


def _lens(file: Path) -> Lens:
    fx, fy, cx, cy = _values(file, "fx", "fy", "ppx", "ppy")
    with reading(file):
        return Lens.from_matrix([fx, 0, cx, 0, fy, cy, 0, 0, 1], _size(file))


def _read_raw(path: str) -> np.ndarray:
    file = Path(f"{path[:-4]}_metadata.csv")
    return read_headerless(path, _size(file) if file.exists() else None)
