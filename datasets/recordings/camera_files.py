"""The calibration file that lies in a home-made recording."""

import re
from pathlib import Path

from facesieve.datasets.calibrations import SUFFIXES, read_calibration
from facesieve.datasets.calibrations.json_files import read_json_camera
from facesieve.datasets.recordings.listing import Listing
from facesieve.datasets.recordings.names import Folder

_NAMED_AS_CALIBRATION = re.compile("intrinsic|calib|camera|cam_?(param|info)", re.IGNORECASE)
_NAMED_AS_OTHER = re.compile(r"pose|traj|extrinsic|[0-9]{3}\.mat", re.IGNORECASE)


def camera_files(folder: Folder) -> list[str]:
    if not any(map(folder.mentions, ("intrinsic", "calib", "cam"))):
        return []
    names = [name for name in folder.ending(*SUFFIXES) if _NAMED_AS_CALIBRATION.search(name)]
    names = [name for name in names if not _NAMED_AS_OTHER.search(name)]
    return [name for name in names if "intrinsic" in name.lower()] or names


def add_camera_file(listing: Listing, folder: Folder) -> None:
    if listing.depth:
        use_one_of(listing, folder, camera_files(folder))


def use_one_of(listing: Listing, folder: Folder, names: list[str]) -> None:
    listing.other_files += [folder.path / name for name in names]
    if len(names) == 1 or "calib_pose.yaml" in folder.files:
        use_camera_file(listing, folder.path / (names or ["calib_pose.yaml"])[0])
    elif names:
        listing.missing["camera"] = f"it has several camera files: {', '.join(names[:6])}"


def use_camera_file(listing: Listing, file: Path) -> None:
    listing.other_files.append(file)
    with listing.camera_from(file.name):
        if file.suffix.lower() == ".json":
            _use_json(listing, file)
            return
        listing.calibration = read_calibration(file)
        if file.suffix.lower() == ".mat" and not listing.calibration.disparity:
            listing.unit, listing.unit_origin = 0.001, f"as goes with cam_params in {file.name}"


def _use_json(listing: Listing, file: Path) -> None:
    """Open3D's and BOP's camera files also say that the depth is registered, and in what unit."""
    stated = read_json_camera(file)
    listing.calibration = stated.calibration
    if stated.convention:
        listing.layout = stated.convention
        listing.unit = stated.unit
        listing.unit_origin = f"depth_scale in {file.name}"
        listing.follows_convention = True
