"""The Padua gesture sets: 1_rgb.png with 1_depth.bin, or 1-color.png with 1-depth.bin."""

from contextlib import suppress

import numpy as np

from facesieve.core.errors import FacesieveError
from facesieve.datasets.files.pictures import read_colour
from facesieve.datasets.recordings.camera_files import add_camera_file
from facesieve.datasets.recordings.choices import Choices
from facesieve.datasets.recordings.formats.headerless import read_headerless
from facesieve.datasets.recordings.listing import Listing, file_stream
from facesieve.datasets.recordings.names import Folder, pair_by_name, stems

_SENZ3D_INVALID = 32001


def read(folder: Folder, _choices: Choices) -> Listing | None:
    depth = folder.ending("_depth.bin", "-depth.bin")
    colour = folder.ending("_rgb.png", "-color.png")
    if not depth:
        return None
    listing = Listing(
        "padua",
        folder.path,
        file_stream(folder.path, colour, read_colour),
        file_stream(folder.path, depth, _read_depth),
        pair_by_name(stems(colour), stems(depth)),
        registered=False,
    )
    add_camera_file(listing, folder)
    with suppress(FacesieveError):
        assert listing.depth
        values = listing.depth.item(0).read()
        if values.max() == 2047 and values.min() > 0:
            listing.unit, listing.unit_origin = "disparity", "its holes are 2047"
        else:
            listing.unit, listing.unit_origin = 0.001, "as in the Padua sets"
    return listing


def _read_depth(path: str) -> np.ndarray:
    values = read_headerless(path)
    return values * (values < _SENZ3D_INVALID)
