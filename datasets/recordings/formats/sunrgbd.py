"""SUN RGB-D: one folder for each capture."""

from dataclasses import replace

from facesieve.core.camera.calibration import Calibration, Lens
from facesieve.datasets.calibrations.text_files import read_matrix_lens
from facesieve.datasets.recordings.choices import Choices
from facesieve.datasets.recordings.formats.paired import read_folders
from facesieve.datasets.recordings.listing import Listing
from facesieve.datasets.recordings.names import Folder


def read(folder: Folder, choices: Choices) -> Listing | None:
    file = folder.file("intrinsics.txt")
    marked = folder.folder("depth_bfx", "fullres") or folder.file("scene.txt")
    listing = read_folders(folder, choices, "sunrgbd") if file and marked else None
    if file is None or listing is None:
        return None
    if listing.colour and listing.depth and len(listing.colour.ids) == len(listing.depth.ids) == 1:
        listing.partners = [0]  # their names may differ
    listing.unit, listing.unit_origin = "sunrgbd", "millimetres rotated by 3 bits"
    listing.registered = True
    listing.other_files.append(file)
    with listing.camera_from(file.name):
        camera = read_matrix_lens(file).camera  # which counts pixels from 1
        listing.calibration = Calibration(Lens(replace(camera, cx=camera.cx - 1, cy=camera.cy - 1)))
    return listing
