"""Joint colour and geometry segmentation (Dal Mutto et al. 2012), clustered by mean shift."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from facesieve.core.camera.pinhole import Camera
from facesieve.core.frame import Frame
from facesieve.core.geometry import Box
from facesieve.core.imaging.mean_shift import mean_shift
from facesieve.core.kernel import kernel

NO_DEPTH, TOO_SMALL = -1, -2  # the labels of samples in no segment
AUTOMATIC_WEIGHTS = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0)

BOXES_IN_A_FRAME = 20  # the smallest region is a share of a box, and a frame is far larger


class Resolution(NamedTuple):
    """How finely an area is sampled and clustered."""

    samples: int
    cell: float  # in bandwidths
    colour_floor_share: float  # of the setting


BOX_RESOLUTION = Resolution(36 * 36, 0.25, 1)
FRAME_RESOLUTION = Resolution(160 * 120, 0.4, 1 / 3)

# Scaled by its own spread, a face that fills its box would be magnified until its relief, or light
# and shade, break it into pieces. So each spread has a floor.
GEOMETRY_FLOOR = 0.15  # metres


@dataclass(frozen=True)
class SegmentationSettings:
    weight: float | None = 2.0  # lambda, of geometry against colour; None picks it for each box
    bandwidth: float = 1.0
    smallest_region: float = 0.02  # as a share of a box's samples with depth
    colour_floor: float = 60.0  # CIELAB units. A lower one lets colour count for more


SETTING_RANGES = {
    "weight": (0.0, 16.0),
    "bandwidth": (0.3, 4.0),
    "smallest_region": (0.0, 0.3),
    "colour_floor": (5.0, 120.0),
}


@dataclass(frozen=True, eq=False)
class Segmentation:
    """A grid of samples stretched over `box`. Segments count from 0, the largest."""

    box: Box
    labels: np.ndarray
    depth: np.ndarray
    weight: float  # the lambda that was used

    @cached_property
    def largest(self) -> np.ndarray:
        return self.labels == 0

    @cached_property
    def contour(self) -> np.ndarray:
        """N x 2 columns and rows around the biggest connected part of the largest segment."""
        mask = self.largest.view(np.uint8)
        contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        return max(contours, key=cv2.contourArea)[:, 0].astype(float)

    def to_frame(self, points: np.ndarray) -> np.ndarray:
        """N x 2 columns and rows of the grid, as pixels of the frame."""
        rows, columns = self.labels.shape
        pitch = self.box.width / columns, self.box.height / rows
        return (points + 0.5) * pitch + (self.box.x, self.box.y)


@dataclass(frozen=True, eq=False)
class Samples:
    """An even grid of a frame's pixels. `colour` and `position` hold only those with depth."""

    box: Box
    resolution: Resolution
    depth: np.ndarray  # the whole grid
    colour: np.ndarray  # N x 3 RGB, 0 to 1
    position: np.ndarray  # N x 3 metres

    @classmethod
    def take(cls, frame: Frame, box: Box, resolution: Resolution) -> "Samples":
        rows, columns = box.slices(frame.shape)
        box = Box.from_slices(rows, columns)
        pitch = max(1.0, math.sqrt(box.width * box.height / resolution.samples))
        x, y = _spread(columns, pitch), _spread(rows, pitch)[:, None]
        if frame.depth is not None and frame.camera is not None:
            depth, camera = frame.depth[y, x], frame.camera
        else:  # a plain picture is segmented as if it hung on a wall
            depth = np.ones((len(y), len(x)), np.float32)
            camera = Camera(box.width, box.width, *box.centre)
        valid = np.isfinite(depth)
        at_y, at_x = valid.nonzero()
        x, y = x[at_x], y[at_y, 0]
        position = camera.back_project(x, y, depth[valid]).astype(np.float32)
        colour = np.zeros_like(position) if frame.colour is None else frame.colour[y, x]
        return cls(box, resolution, depth, colour.astype(np.float32) / 255, position)

    def features(self, weight: float, colour_floor: float) -> np.ndarray:
        """N x 6: CIELAB over its spread, then `weight` times the position over its spread."""
        colour = _over_spread(self._lab, colour_floor * self.resolution.colour_floor_share)
        return np.hstack([colour, weight * _over_spread(self.position, GEOMETRY_FLOOR)])

    @cached_property
    def _lab(self) -> np.ndarray:
        return cv2.cvtColor(self.colour[None], cv2.COLOR_RGB2Lab)[0]


def segment_box(frame: Frame, box: Box, settings: SegmentationSettings) -> Segmentation:
    """Segment a candidate's box, which must overlap the frame, on a grid of about 36 x 36."""
    return _segment(Samples.take(frame, box, BOX_RESOLUTION), settings)


def segment_frame(frame: Frame, settings: SegmentationSettings) -> np.ndarray:
    """The segment of each pixel of the frame, H x W int16."""
    height, width = frame.shape
    samples = Samples.take(frame, Box(-0.5, -0.5, width, height), FRAME_RESOLUTION)
    finer = replace(settings, smallest_region=settings.smallest_region / BOXES_IN_A_FRAME)
    labels = _segment(samples, finer).labels
    colour = np.zeros((height, width, 3), np.uint8) if frame.colour is None else frame.colour
    depth = np.ones(frame.shape, np.float32) if frame.depth is None else frame.depth
    y, x = (
        _spread(slice(0, size), size / count)
        for size, count in zip(frame.shape, labels.shape, strict=True)
    )
    # Copies, so that the kernel meets one kind of array however the frame was decoded.
    return _follow_edges(labels, x, y, colour.copy(), depth.copy())


def quality(samples: Samples, clusters: np.ndarray) -> float:
    """Segments should be even inside and unlike each other, in R, G, B and (three times) depth."""
    distance = samples.position[:, 2]
    channels = (*samples.colour.T, (distance - distance.min()) / max(np.ptp(distance), 1e-6))
    sizes = np.bincount(clusters)
    total = 0.0
    for values, importance in zip(channels, (1, 1, 1, 3), strict=True):
        means = np.bincount(clusters, values) / sizes
        variances = np.bincount(clusters, (values - means[clusters]) ** 2) / sizes
        within = np.sqrt(variances) / 0.5
        between = np.abs(means - means[:, None]).sum(axis=1) / max(len(sizes) - 1, 1)
        total += importance * np.average(between - within, weights=sizes) / 2
    return total


def _segment(samples: Samples, settings: SegmentationSettings) -> Segmentation:
    labels = np.full(samples.depth.shape, NO_DEPTH, np.int16)
    weights = AUTOMATIC_WEIGHTS if settings.weight is None else (settings.weight,)
    weight = weights[0]
    if len(samples.position):
        tried = {
            w: mean_shift(
                samples.features(w, settings.colour_floor),
                bandwidth=settings.bandwidth,
                cell=samples.resolution.cell,
            )
            for w in weights
        }
        if len(tried) > 1:
            weight = max(tried, key=lambda w: quality(samples, tried[w]))
        clusters = tried[weight]
        large = np.bincount(clusters) >= settings.smallest_region * len(clusters)
        large[0] = True
        labels[np.isfinite(samples.depth)] = np.where(large[clusters], clusters, TOO_SMALL)
    return Segmentation(samples.box, labels, samples.depth, weight)


def _spread(pixels: slice, pitch: float) -> np.ndarray:
    length = pixels.stop - pixels.start
    count = max(1, round(length / pitch))
    return pixels.start + ((np.arange(count) + 0.5) * length / count).astype(np.int64)


def _over_spread(values: np.ndarray, least: float) -> np.ndarray:
    means, deviations = cv2.meanStdDev(values[None])
    return (values - means.T.astype(np.float32)) / max(float(deviations.mean()), least)


@kernel
def _follow_edges(
    labels: np.ndarray, x: np.ndarray, y: np.ndarray, colour: np.ndarray, depth: np.ndarray
) -> np.ndarray:
    """Give each pixel the segment of the most alike of the four samples around it."""
    full = np.full(depth.shape, NO_DEPTH, np.int16)
    above = 0
    for row in range(depth.shape[0]):
        if above + 1 < len(y) and row >= y[above + 1]:
            above += 1
        below, before = min(above + 1, len(y) - 1), 0
        for column in range(depth.shape[1]):
            if before + 1 < len(x) and column >= x[before + 1]:
                before += 1
            if np.isnan(depth[row, column]):
                continue
            after, first = min(before + 1, len(x) - 1), labels[above, before]
            full[row, column] = TOO_SMALL if first == NO_DEPTH else first
            if first == labels[above, after] == labels[below, before] == labels[below, after]:
                continue
            least = np.inf
            for i in (above, below):
                for j in (before, after):
                    # A centimetre counts as five grey levels. A sample in a hole gives NaN.
                    unlike = 500 * abs(depth[y[i], x[j]] - depth[row, column])
                    for channel in range(3):
                        sampled = np.float32(colour[y[i], x[j], channel])
                        unlike += abs(sampled - colour[row, column, channel])
                    if unlike < least:
                        least, full[row, column] = unlike, labels[i, j]
    return full
