"""BOP: scene_camera.json gives each picture a camera and a depth unit of its own."""

from pathlib import PurePosixPath

import msgspec

from facesieve.datasets.calibrations.tables import table_calibration
from facesieve.datasets.files.reading import MOST_TEXT_BYTES, read_text, reading
from facesieve.datasets.recordings.choices import Choices
from facesieve.datasets.recordings.formats.paired import read_folders
from facesieve.datasets.recordings.listing import Listing
from facesieve.datasets.recordings.names import Folder


def read(folder: Folder, choices: Choices) -> Listing | None:
    listing = read_folders(folder, choices, "bop") if folder.mentions("\0scene_camera") else None
    if listing is None or listing.depth is None:
        return listing
    names = [PurePosixPath(name) for name in listing.depth.ids]
    sensor = names[0].parts[0].lower().removeprefix("depth")
    if listing.colour is None or listing.colour.ids[0].split("/")[0].lower().endswith(sensor):
        listing.registered = True
    file = folder.file(f"scene_camera{sensor}.json") or folder.path / f"scene_camera{sensor}.json"
    listing.other_files.append(file)
    with listing.camera_from(file.name), reading(file):
        entries = msgspec.json.decode(read_text(file, MOST_TEXT_BYTES), type=dict[str, dict])
        entries = {key.lstrip("0"): entry for key, entry in entries.items()}
        frames = []
        for name in names:
            if (entry := entries.get(name.stem.lstrip("0"))) is None:
                raise ValueError(f"it has no entry for {name}")
            calibration = table_calibration(entry)
            if (unit := calibration.depth_unit) is None:
                raise ValueError(f"it has no depth_scale for {name}")
            frames.append((calibration, unit))
        listing.calibration, listing.unit = frames[0]
        listing.per_frame, listing.unit_origin = frames.__getitem__, f"depth_scale in {file.name}"
    return listing
