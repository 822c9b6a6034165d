"""Pictures in one folder: plain ones, or pairs such as rgb_12.jpg and depth_12.png."""

from collections.abc import Sequence
from itertools import compress

from facesieve.datasets.choices import Choices
from facesieve.datasets.pictures import ARRAY_SUFFIXES, PICTURE_SUFFIXES, read_colour, read_depth
from facesieve.datasets.recordings.camera_files import add_camera_file, camera_files
from facesieve.datasets.recordings.listing import Listing, file_stream
from facesieve.datasets.recordings.names import (
    Folder,
    is_role,
    pair_by_name,
    role_of,
    shapes,
    stems,
)


def read(folder: Folder, choices: Choices) -> Listing | None:
    listing = read_files(folder, choices, "paired files")
    if listing:
        add_camera_file(listing, folder)
    return listing


def read_files(folder: Folder, choices: Choices, layout: str) -> Listing | None:
    names = folder.ending(*PICTURE_SUFFIXES, *ARRAY_SUFFIXES)
    if folder.ending(".mat"):
        calibrations = camera_files(folder)
        names = [name for name in names if name not in calibrations]
    if not names:
        return None
    own_shapes = shapes(names)
    roles = {shape: _role(shape) for shape in set(own_shapes)}
    colour, infrared, depth = (
        list(compress(names, [roles[shape] == role for shape in own_shapes]))
        if role in roles.values()
        else []
        for role in ("colour", "infrared", "depth")
    )
    if not depth and role_of(folder.path.name) == "depth" and is_role(folder.path.name):
        colour, depth = [], colour
    listing = Listing(layout, folder.path)
    listing.colour_streams = ["colour"] * bool(colour) + ["infrared"] * bool(infrared)
    listing.infrared = (
        listing.pick("colour", choices.colour_stream if depth else None, listing.colour_streams[:1])
        == "infrared"
    )
    shown = infrared if listing.infrared else colour
    listing.partners = pair_by_name(stems(shown), stems(depth)) if depth else []
    if shown and not _mostly_paired(listing.partners, len(depth)):
        # One holiday picture called D_1.jpg does not make a depth stream.
        plain = [name for name in names if not name.lower().endswith(ARRAY_SUFFIXES)]
        return Listing("pictures", folder.path, file_stream(folder.path, plain, read_colour))
    if not shown and not _is_depth_alone(folder, depth):
        return None
    listing.colour = file_stream(folder.path, shown, read_colour)
    listing.depth = file_stream(folder.path, depth, read_depth)
    return listing


def _role(name: str) -> str:
    stem = name.rpartition(".")[0].lower()
    role = role_of(name.rpartition(".")[0])
    if not name.lower().endswith(ARRAY_SUFFIXES):
        return role or "colour"
    # An array beside image_1.jpg is its depth, though it may be called image_1.mat.
    return role if role and (role != "colour" or "rgb" in stem or "colo" in stem) else "depth"


def _mostly_paired(partners: Sequence[int], depth_count: int) -> bool:
    return 2 * sum(partner >= 0 for partner in partners) >= max(min(depth_count, len(partners)), 1)


def _is_depth_alone(folder: Folder, names: list[str]) -> bool:
    """A stray array in a folder of recordings is not a recording."""
    return not folder.folders or role_of(names[0]) == "depth"
