"""7-Scenes and 3DMatch: frame-000000.color.png beside frame-000000.depth.png."""

from dataclasses import replace

from facesieve.core.camera.calibration import Calibration, Lens
from facesieve.core.camera.pinhole import Camera
from facesieve.datasets.recordings.camera_files import use_camera_file
from facesieve.datasets.recordings.choices import Choices
from facesieve.datasets.recordings.formats.loose import read_files
from facesieve.datasets.recordings.listing import Listing
from facesieve.datasets.recordings.names import Folder


def read(folder: Folder, choices: Choices) -> Listing | None:
    """Whether the depth is registered stays open: 7-Scenes' is not, and other sets' is."""
    if not (folder.mentions("\0frame-") and folder.mentions(".depth.png\0")):
        return None
    listing = read_files(folder, choices, "7scenes")
    if listing is None:
        return None
    files = [place / "camera-intrinsics.txt" for place in (folder.path, folder.path.parent)]
    if file := next((file for file in files if file.is_file()), None):
        use_camera_file(listing, file)
        if own := listing.calibration:
            listing.calibration = replace(own, colour=None, depth=own.colour)
    elif folder.mentions(".pose.txt\0"):
        listing.calibration = Calibration(depth=Lens(Camera(585, 585, 320, 240), (640, 480)))
        listing.camera_origin = "7-Scenes' published values"
    else:
        return None
    listing.unit, listing.unit_origin = 0.001, "as in 7-Scenes"
    return listing
