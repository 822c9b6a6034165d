"""Quarter turns and a mirror, between a picture as stored and as displayed."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from facesieve.core.camera.pinhole import Camera
from facesieve.core.geometry import Box, Point
from facesieve.core.labels.faces import Face

Size = tuple[int, int]  # width, height

_ROTATIONS = (cv2.ROTATE_90_CLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_COUNTERCLOCKWISE)


@dataclass(frozen=True)
class Orientation:
    """Turn clockwise by 0 to 3 quarters, then flip left and right if `mirrored`.

    Every `size` below is the width and height of the picture as stored.
    """

    turns: int = 0
    mirrored: bool = False

    @property
    def is_identity(self) -> bool:
        return not self.turns and not self.mirrored

    @property
    def inverse(self) -> "Orientation":
        return self if self.mirrored else Orientation(-self.turns % 4)

    def displayed_size(self, size: Size) -> Size:
        return (size[1], size[0]) if self.turns % 2 else size

    def picture(self, stored: np.ndarray) -> np.ndarray:
        turned = cv2.rotate(stored, _ROTATIONS[self.turns - 1]) if self.turns else stored
        return cv2.flip(turned, 1) if self.mirrored else turned

    def camera(self, stored: Camera, size: Size) -> Camera:
        fx, fy = (stored.fy, stored.fx) if self.turns % 2 else (stored.fx, stored.fy)
        return Camera(fx, fy, *self.to_displayed((stored.cx, stored.cy), size))

    def to_displayed(self, point: Point, size: Size) -> Point:
        (x, y), (width, height) = point, size
        for _ in range(self.turns):
            x, y, width, height = height - 1 - y, x, height, width
        return (width - 1 - x if self.mirrored else x), y

    def to_stored(self, point: Point, size: Size) -> Point:
        return self.inverse.to_displayed(point, self.displayed_size(size))

    def face_to_displayed(self, face: Face, size: Size) -> Face:
        """A mirror swaps the eyes' names, so that the right eye stays on the picture's left."""
        if self.is_identity:
            return face
        x, y, width, height = face.box
        corners = [self.to_displayed(corner, size) for corner in ((x, y), (x + width, y + height))]
        eyes = [eye and self.to_displayed(eye, size) for eye in (face.right_eye, face.left_eye)]
        right, left = reversed(eyes) if self.mirrored else eyes
        return replace(face, box=Box.from_corners(*corners), right_eye=right, left_eye=left)

    def face_to_stored(self, face: Face, size: Size) -> Face:
        return self.inverse.face_to_displayed(face, self.displayed_size(size))
