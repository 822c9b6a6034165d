"""Deciding a recording's depth unit, camera and registration, and naming what is missing."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np

from facesieve.core.camera.calibration import Calibration
from facesieve.core.camera.orientation import Size
from facesieve.core.errors import FacesieveError
from facesieve.datasets.calibrations import parse_camera
from facesieve.datasets.recordings.choices import Choices, folder_of
from facesieve.datasets.recordings.listing import Listing, Stream
from facesieve.datasets.recordings.missing import Setting
from facesieve.datasets.recordings.source import Item, Setup
from facesieve.datasets.recordings.units import Unit, parse_unit, unit_name

Value = TypeVar("Value")

_ATTEMPTS = 5  # the first file of a stream may be the damaged one


@dataclass
class ResolvedSetup:
    setup: Setup
    unit_origin: str = ""
    camera_origin: str = ""
    usual_unit: Unit | None = None
    missing: dict[Setting, str] = field(default_factory=dict)  # with the cause
    camera_file: Path | None = None


def resolve_setup(listing: Listing, choices: Choices) -> ResolvedSetup:
    resolved = ResolvedSetup(
        Setup(
            orientation=choices.orientation, bgr=listing.bgr if choices.bgr is None else choices.bgr
        ),
        missing=dict(listing.missing),
    )
    if listing.depth is None:
        resolved.missing.pop("camera", None)
        return resolved
    sample = _Sample(listing)
    calibration = _calibration(listing, choices, resolved)
    unit = _unit(listing, choices, resolved, sample)
    if unit == "disparity" and not (calibration and calibration.disparity):
        resolved.missing["camera"] = "raw disparity needs a calibration by Herrera's toolbox"
        unit = None
    registered = _registered(listing, choices, resolved, sample, calibration)
    own_grid = listing.colour is None or listing.infrared
    moved = listing.registered or (choices.registered and not listing.infrared)
    if calibration and calibration.depth and own_grid and registered and not moved:
        calibration = replace(calibration, colour=None)
    # A container's own calibration is trusted, as checking it would mean a seek at every opening.
    suspect = registered is not None and (choices.camera or listing.path.is_dir())
    if calibration and suspect and (cause := _misfit(calibration, sample, bool(registered))):
        resolved.missing["camera"], registered = f"{cause} ({resolved.camera_origin})", None
    resolved.setup = replace(
        resolved.setup,
        calibration=calibration,
        unit=unit,
        registered=registered,
        offset=choices.offset,
    )
    return resolved


class _Sample:
    """The first readable pictures. They are read only if a decision hangs on them."""

    def __init__(self, listing: Listing) -> None:
        self._listing = listing

    @cached_property
    def depth(self) -> np.ndarray | None:
        return _first(self._listing.depth, Item.read)

    @cached_property
    def sizes(self) -> tuple[Size, Size] | None:
        """Of the frame, and of the depth."""
        if self.depth is None:
            return None
        size = self.depth.shape[1], self.depth.shape[0]
        return _first(self._listing.colour, Item.size) or size, size

    @property
    def sizes_differ(self) -> bool:
        return self.sizes is not None and self.sizes[0] != self.sizes[1]


def _first(stream: Stream | None, read: Callable[[Item], Value]) -> Value | None:
    for item in map(stream.item, range(min(len(stream.ids), _ATTEMPTS))) if stream else ():
        with suppress(FacesieveError):
            return read(item)
    return None


def _misfit(calibration: Calibration, sample: _Sample, registered: bool) -> str | None:
    """Why the calibration cannot be that of these pictures."""
    lenses = (calibration.colour, calibration.depth)
    if not any(lens and lens.size for lens in lenses) or sample.sizes is None:
        return None
    try:
        if registered:
            calibration.shared_lens(sample.sizes[0])
        else:
            for lens, size in zip(filter(None, lenses), sample.sizes, strict=True):
                lens.at(size)
    except ValueError as error:
        return str(error)
    return None


def _calibration(listing: Listing, choices: Choices, resolved: ResolvedSetup) -> Calibration | None:
    own = listing.calibration
    if choices.camera is None:
        if own is None:
            resolved.missing.setdefault("camera", "it does not say which camera took it")
        else:
            resolved.camera_origin = listing.camera_origin
        return own
    try:
        given, resolved.camera_file = parse_camera(choices.camera, folder_of(listing.path))
    except FacesieveError as error:
        resolved.missing["camera"] = str(error)
        return None
    resolved.missing.pop("camera", None)
    name = resolved.camera_file.name if resolved.camera_file else choices.camera
    resolved.camera_origin = f"given: {name}"
    if own and own.depth and given.nominal and not own.can_register:
        # A sensor's name fills the gaps in what the recording knows.
        return replace(given, colour=own.colour or given.colour, depth=own.depth)
    if own is None or given.depth is not None:
        return given
    # One camera replaces that of the frame's pixels, and leaves the rest of the calibration.
    if own.depth and (listing.colour is None or listing.infrared) and not listing.registered:
        return replace(own, depth=given.colour)
    return replace(own, colour=given.colour)


def _unit(
    listing: Listing, choices: Choices, resolved: ResolvedSetup, sample: _Sample
) -> Unit | None:
    unit, origin = listing.unit, listing.unit_origin
    if choices.depth_unit is not None:
        unit, origin = parse_unit(choices.depth_unit), "given"
    elif unit is None:
        unit, origin = _unit_from_values(listing, sample.depth)
    if unit is None:
        resolved.missing["depth_unit"], resolved.usual_unit = origin, listing.usual_unit
    else:
        resolved.unit_origin = f"{unit_name(unit)} ({origin})"
    return unit


def _unit_from_values(listing: Listing, values: np.ndarray | None) -> tuple[Unit | None, str]:
    """The unit and the reason, or None and why it cannot be known."""
    if values is not None and values.dtype == np.uint8:
        return None, (
            "its depth is only an 8-bit picture, which usually holds no distances. Say how far one "
            "grey level is, or choose none as the depth stream"
        )
    if values is None or values.dtype.kind != "f":
        if listing.follows_convention:
            return 0.001, f"as in every {listing.layout} recording"
        if values is None:
            return None, "its first depth files cannot be read, and it does not state their unit"
    valid = values[np.isfinite(values) & (values > 0)]
    median = float(np.median(valid)) if valid.size else 0.0
    # Depth that was scaled to end at 1 is not metres.
    if values.dtype.kind == "f" and 0.2 <= median <= 15 and not median < valid.max() == 1:
        return 1.0, f"fractions with a median of {median:.3g} fit no other unit"
    if listing.follows_convention and median >= 200:
        return 0.001, f"as in every {listing.layout} recording"
    return None, (
        f"it does not state the unit of its depth. The median value, {median:g}, "
        f"is {median / 1000:.3g} m in mm and {median / 5000:.3g} m in 1/5000"
    )


def _registered(
    listing: Listing,
    choices: Choices,
    resolved: ResolvedSetup,
    sample: _Sample,
    calibration: Calibration | None,
) -> bool | None:
    """True also where the frame lies on the depth's own pixels."""
    if listing.colour is None or (listing.infrared and not sample.sizes_differ):
        return True
    registered = listing.registered if choices.registered is None else choices.registered
    can_register = calibration is not None and calibration.can_register
    if registered is None:
        if calibration and can_register and not calibration.nominal:
            registered = False
        elif listing.follows_convention and not sample.sizes_differ:
            registered = True
    if registered is None:
        cause = "it does not say whether its depth is registered to its colour"
        if not can_register:
            cause += ". If it is not, the camera must be a sensor or a calibration of both lenses"
        resolved.missing["registered"] = cause
    elif not registered and not can_register:
        resolved.missing.setdefault(
            "camera",
            "its depth is not registered to its colour, and it has no calibration between the two "
            "cameras. If they do share their pixels, say that it is registered",
        )
        return None
    return registered
