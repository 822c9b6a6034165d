import math

import cv2
import numpy as np
import pytest
from skimage import data

from facesieve.core.camera.pinhole import Camera
from facesieve.core.frame import Frame
from facesieve.core.geometry import Box, same_head
from facesieve.core.labels.faces import Face
from facesieve.core.synthetic import walking_frame
from facesieve.core.tracking.following import Follower

EYES = (204.0, 101.0), (247.0, 104.0)
FACE = Face(Box.from_eyes(*EYES), *EYES)
CAMERA = Camera(500, 500, 80, 60)


def followed(frames, face):
    """The face in each frame after the first, until it is lost."""
    follower, found = Follower(frames[0], face), []
    for frame in frames[1:]:
        if (face := follower.find(frame)) is None:
            break
        follower.move(frame, face, is_seen=False)
        found.append(face)
    return found


@pytest.mark.parametrize(("roll", "scale"), [(0, 1), (8, 1), (-5, 1.15)])
def test_eyes_follow_a_shift_a_roll_and_a_step_closer(roll, scale):
    picture = data.astronaut()
    motion = cv2.getRotationMatrix2D(FACE.box.centre, roll, scale) + np.array(
        [[0, 0, 41.3], [0, 0, 17.6]]
    )
    (face,) = followed([Frame(picture), Frame(cv2.warpAffine(picture, motion, (512, 512)))], FACE)
    for found, eye in zip((face.right_eye, face.left_eye), EYES, strict=True):
        assert math.dist(found, motion @ (*eye, 1)) < 1.5


def test_a_face_that_has_gone_is_lost():
    picture = data.astronaut()
    other = cv2.resize(data.coffee(), (512, 512))
    for following in (other, np.zeros_like(picture), picture[:300]):
        assert followed([Frame(picture), Frame(following)], FACE) == []


def test_a_face_that_slowly_becomes_something_else_is_lost():
    picture, other = data.astronaut(), cv2.resize(data.coffee(), (512, 512))
    shares = np.linspace(0, 1, 30)
    frames = [Frame(cv2.addWeighted(picture, 1 - share, other, share, 0)) for share in shares]
    assert 5 < len(followed(frames, FACE)) < 24


def test_a_look_alike_a_metre_behind_is_not_the_same_head():
    picture = data.astronaut()
    near, same, far = (Frame(picture, np.full((512, 512), z, "f4"), CAMERA) for z in (1, 1.1, 2))
    assert len(followed([near, same, far], FACE)) == 1


def test_a_head_that_is_passed_is_never_found_elsewhere():
    frames, truth = zip(*(walking_frame(1 + step / 10) for step in range(10)), strict=True)
    for face in truth[0]:
        found = followed(frames, face)
        assert (len(found) == 9) == (face.person == "1")  # who walks in front
        for faces, each in zip(truth[1:], found, strict=False):
            (true,) = (other for other in faces if other.person == face.person)
            assert same_head(true.box, each.box)


def test_a_head_is_followed_in_depth_alone():
    def scene(x):
        rows, columns = np.ogrid[:120, :160]
        radius = np.hypot(columns - x, rows - 60)
        depth = np.where(radius < 15, 1 + radius**2 / 2000, np.nan).astype(np.float32)
        return Frame(None, depth, CAMERA)

    (face,) = followed([scene(60), scene(80)], Face(Box.around((60, 60), 36, 40), ignore=True))
    assert face.box.centre == pytest.approx((80, 60), abs=1)
    assert face.ignore
