"""Pairing the files of two streams."""

import re
from collections.abc import Sequence

import numpy as np

from facesieve.datasets.files.pictures import ARRAY_SUFFIXES
from facesieve.datasets.recordings.listing import Listing
from facesieve.datasets.recordings.names import pair_by_name, stems

_CLOCK = re.compile(r"(?<![0-9.])(1[0-9]{9})\.?([0-9]{3,})(?![0-9])")


def pair_files(listing: Listing, colour_keys: Sequence[str], depth_keys: Sequence[str]) -> bool:
    """By name or, where names are Unix times that differ, by time. Says whether most do pair."""
    assert listing.colour and listing.depth
    listing.partners = partners = pair_by_name(colour_keys, depth_keys)
    paired = np.count_nonzero(np.asarray(partners) >= 0)
    if 2 * paired >= min(len(colour_keys), len(depth_keys)):
        return True
    colour_times, depth_times = _times(colour_keys), _times(depth_keys)
    if colour_times is None or depth_times is None:
        return False
    listing.colour = listing.colour._replace(times=colour_times)
    listing.depth = listing.depth._replace(times=depth_times)
    listing.partners = None
    return True


def _times(keys: Sequence[str]) -> np.ndarray | None:
    found = _CLOCK.findall("\0".join(keys))
    return (
        np.array([float(".".join(parts)) for parts in found]) if len(found) == len(keys) else None
    )


def without_previews(depth_names: list[str]) -> list[str]:
    """Where depth is saved both as an array and as a picture, the array holds the data."""
    arrays = set(stems([name for name in depth_names if name.lower().endswith(ARRAY_SUFFIXES)]))
    if not arrays:
        return depth_names
    return [
        name
        for name, stem in zip(depth_names, stems(depth_names), strict=True)
        if stem not in arrays or name.lower().endswith(ARRAY_SUFFIXES)
    ]
