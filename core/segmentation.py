"""Joint colour and geometry segmentation (Dal Mutto et al. 2012), clustered by mean shift."""

from dataclasses import dataclass

import numpy as np

from facesieve.core.frame import Frame
from facesieve.core.geometry import Box


@dataclass(frozen=True)
class SegmentationSettings:
    weight: float | None = 2.0


@dataclass(frozen=True, eq=False)
class Segmentation:
    box: Box
    labels: np.ndarray
    depth: np.ndarray

    @property
    def largest(self) -> np.ndarray:
        return self.labels == 0


def segment_box(frame: Frame, box: Box, settings: SegmentationSettings) -> Segmentation:
    raise NotImplementedError
