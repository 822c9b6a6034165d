import math

import cv2
import numpy as np
import pytest
from skimage import data

from facesieve.core.camera.pinhole import Camera
from facesieve.core.frame import Frame
from facesieve.core.geometry import Box
from facesieve.core.labels.faces import Face, Origin
from facesieve.core.tracking.following import track_faces

EYES = (204.0, 101.0), (247.0, 104.0)
FACE = Face(Box.from_eyes(*EYES), *EYES)


@pytest.mark.parametrize(("roll", "scale"), [(0, 1), (8, 1), (-5, 1.15)])
def test_eyes_follow_a_shift_a_roll_and_a_step_closer(roll, scale):
    picture = data.astronaut()
    motion = cv2.getRotationMatrix2D(FACE.box.centre, roll, scale) + np.array(
        [[0, 0, 41.3], [0, 0, 17.6]]
    )
    following = Frame(cv2.warpAffine(picture, motion, (512, 512)))
    (tracked,) = track_faces(Frame(picture), [FACE], following)
    assert tracked.origin == Origin.ACCEPTED
    for found, eye in zip((tracked.right_eye, tracked.left_eye), EYES, strict=True):
        assert math.dist(found, motion @ (*eye, 1)) < 1.5


def test_a_face_that_has_gone_is_left_out():
    picture = data.astronaut()
    other = cv2.resize(data.coffee(), (512, 512))
    for following in (other, np.zeros_like(picture), picture[:300]):
        assert track_faces(Frame(picture), [FACE], Frame(following)) == []


def test_a_head_is_followed_in_depth_alone():
    def scene(x):
        rows, columns = np.ogrid[:120, :160]
        radius = np.hypot(columns - x, rows - 60)
        return Frame(
            None, np.where(radius < 15, 1 + radius**2 / 2000, np.nan), Camera(99, 99, 0, 0)
        )

    head = Face(Box.around((60, 60), 36, 40), ignore=True)
    (tracked,) = track_faces(scene(60), [head], scene(80))
    assert tracked.box.centre == pytest.approx((80, 60), abs=1)
    assert tracked.ignore
