"""A box in a frame as the filters see it. What several of them need is computed once."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from pathlib import Path

import numpy as np

from facesieve.core.camera.pinhole import Camera
from facesieve.core.frame import Frame
from facesieve.core.geometry import Box, Point
from facesieve.core.imaging.segmentation import Segmentation, SegmentationSettings, segment_box

LEAST_VALID_SHARE = 0.1


class Reason(IntEnum):
    """Why a filter could not judge."""

    NO_DEPTH = 1
    TOO_LITTLE_DEPTH = 2
    NO_COLOUR = 3
    OUTSIDE_THE_FRAME = 4
    TOO_SMALL = 5
    NO_SEQUENCE = 6
    TRACK_PENDING = 7

    def __str__(self) -> str:
        return self.name.lower().replace("_", " ")


class Abstain(Exception):
    """Raised by a filter that lacks the data to judge. The candidate is not rejected."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason)
        self.reason = reason


@dataclass(frozen=True, eq=False)
class Candidate:
    """A property that needs data which the frame lacks raises `Abstain`."""

    frame: Frame
    box: Box  # in pixels
    right_eye: Point  # x and y in pixels; an estimate even where the eye is hidden
    left_eye: Point
    settings: SegmentationSettings = field(default_factory=SegmentationSettings)
    files: Mapping[str, Path] = field(default_factory=dict)  # users' own models, by filter name

    @property
    def frame_depth(self) -> np.ndarray:
        if self.frame.depth is None:
            raise Abstain(Reason.NO_DEPTH)
        return self.frame.depth

    @property
    def camera(self) -> Camera:
        """That of the frame."""
        if self.frame.camera is None:
            raise Abstain(Reason.NO_DEPTH)
        return self.frame.camera

    @cached_property
    def depth(self) -> np.ndarray:
        """The depth inside the box, in metres, NaN in holes."""
        depth = self.frame_depth[self.box.slices(self.frame.shape)]
        if depth.size == 0:
            raise Abstain(Reason.OUTSIDE_THE_FRAME)
        if np.count_nonzero(np.isfinite(depth)) < LEAST_VALID_SHARE * depth.size:
            raise Abstain(Reason.TOO_LITTLE_DEPTH)
        return depth

    @cached_property
    def distance(self) -> float:
        """Median depth in metres: a mean would be pulled away by the wall behind the head."""
        values = self.depth[np.isfinite(self.depth)]
        return float(np.partition(values, len(values) // 2)[len(values) // 2])

    @cached_property
    def segmentation(self) -> Segmentation:
        """The box in segments: `labels`, `largest`, `depth` and `contour`, on about 36 x 36."""
        if min(self.depth.shape) < 6:
            raise Abstain(Reason.TOO_SMALL)
        segmentation = segment_box(self.frame, self.box, self.settings)
        if not segmentation.largest.any():
            raise Abstain(Reason.TOO_LITTLE_DEPTH)
        return segmentation
