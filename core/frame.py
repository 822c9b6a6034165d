"""One moment of a recording, as every method sees it."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
import xxhash

from facesieve.core.camera.pinhole import Camera


@dataclass(frozen=True, eq=False)
class Frame:
    """Colour, depth or both, on one pixel grid.

    `colour` is H x W x 3 RGB uint8. `depth` is H x W float32 metres, NaN in holes, registered to
    the colour. `camera` belongs to that grid, and is present whenever `depth` is.
    """

    colour: np.ndarray | None
    depth: np.ndarray | None = None
    camera: Camera | None = None
    id: str = ""

    @property
    def shape(self) -> tuple[int, int]:
        """Height and width."""
        picture = self.depth if self.colour is None else self.colour
        assert picture is not None
        return picture.shape[0], picture.shape[1]

    @cached_property
    def grey(self) -> np.ndarray:
        """H x W uint8 luminance. Only for a frame with colour."""
        return cv2.cvtColor(self.colour, cv2.COLOR_RGB2GRAY)

    @cached_property
    def content_hash(self) -> str:
        """Changes with any pixel, and with the camera."""
        digest = xxhash.xxh3_128(repr((self.shape, self.camera)).encode())
        for picture in (self.colour, self.depth):
            digest.update(b"-" if picture is None else np.ascontiguousarray(picture).data)
        return digest.hexdigest()
