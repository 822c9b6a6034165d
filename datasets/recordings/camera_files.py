"""The calibration file that lies in a home-made recording."""

import re
from pathlib import Path

from facesieve.core.errors import FacesieveError
from facesieve.datasets.calibrations import SUFFIXES, read_calibration
from facesieve.datasets.calibrations.json_files import read_json_camera
from facesieve.datasets.recordings.listing import Listing
from facesieve.datasets.recordings.names import Folder

_NAMED_AS_CALIBRATION = re.compile("intrinsic|calib|camera|cam_?(param|info)", re.IGNORECASE)


def camera_files(folder: Folder) -> list[str]:
    names = [name for name in folder.ending(*SUFFIXES) if _NAMED_AS_CALIBRATION.search(name)]
    names = [name for name in names if not re.search("pose|traj|extrinsic|[0-9]{4}\\.mat", name)]
    return [name for name in names if "intrinsic" in name.lower()] or names


def add_camera_file(listing: Listing, folder: Folder) -> None:
    names = camera_files(folder)
    if listing.depth is None or not names:
        return
    listing.other_files += [folder.path / name for name in names]
    if len(names) > 1:
        listing.unsettled["--camera"] = f"it has several camera files: {', '.join(names)}"
    else:
        use_camera_file(listing, folder.path / names[0])


def use_camera_file(listing: Listing, file: Path) -> None:
    """A damaged file leaves the camera to be asked for, and the pictures still open."""
    listing.other_files.append(file)
    try:
        if file.suffix.lower() == ".json":
            _use_json(listing, file)
        else:
            listing.calibration = read_calibration(file)
    except FacesieveError as error:
        listing.unsettled["--camera"] = str(error)
    listing.camera_origin = file.name


def _use_json(listing: Listing, file: Path) -> None:
    """Open3D's and BOP's camera files also say that the depth is registered, and in what unit."""
    stated = read_json_camera(file)
    listing.calibration = stated.calibration
    if stated.convention:
        listing.layout = stated.convention
        listing.unit = stated.unit
        listing.unit_origin = f"depth_scale in {file.name}"
        listing.follows_convention = True
