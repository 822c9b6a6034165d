"""The shipped detector, on a photograph that it was not trained on."""

import cv2
import numpy as np
import pytest
from made_heads import head_scene
from skimage.data import astronaut, coffee

from facesieve import Box, Frame, Search
from facesieve.core.detectors.anypose import detector
from facesieve.core.detectors.anypose.detector import DETECTOR, as_detections, detect, distinct
from facesieve.core.detectors.base import BOX, EYES, SCORE, VISIBLE, YAW
from facesieve.core.detectors.five_points import eyes_shown, yaw_from_points
from facesieve.core.geometry import eye_error, iou, on_head
from facesieve.core.synthetic.studio import EYES as TRUE_EYES

FACE = Box(179, 63, 91, 113)
USUAL, GUIDED = Search(DETECTOR.threshold), Search(DETECTOR.threshold, guided=True)


def scene(zoom=0.5, roll=0, at=(320, 200), picture=None, size=(640, 480)):
    """A picture, and the true box and eyes in it."""
    move = cv2.getRotationMatrix2D(FACE.centre, roll, zoom)
    move[:, 2] += np.subtract(at, FACE.centre)
    picture = cv2.GaussianBlur(astronaut() if picture is None else picture, None, 0.35 / zoom)
    box = Box.around(at, FACE.width * zoom, FACE.height * zoom)
    eyes = TRUE_EYES @ move[:, :2].T + move[:, 2]
    return cv2.warpAffine(picture, move, size, borderValue=(120, 120, 120)), box, eyes.ravel()


@pytest.mark.parametrize("search", [USUAL, GUIDED])
@pytest.mark.parametrize("zoom", [0.13, 0.25, 0.6, 1.5, 3.8])
def test_one_tight_box_from_tiny_to_frame_filling(zoom, search):
    colour, box, eyes = scene(zoom, at=(320, 240))
    (found,) = detect(Frame(colour), search)
    assert iou(found[BOX], box) > 0.6
    assert eye_error(eyes, found[EYES]) < 0.3
    assert abs(found[YAW]) < 25 and found[VISIBLE].all()


@pytest.mark.parametrize("roll", [-45, 45])
def test_a_rolled_face_has_rolled_eyes(roll):
    colour, _, eyes = scene(roll=roll)
    assert eye_error(eyes, detect(Frame(colour), USUAL)[0, EYES]) < 0.35


def test_dark_grey_and_masked_faces_are_found():
    colour, box, _ = scene()
    dark = 0.08 * colour + np.random.default_rng(0).normal(0, 2, (480, 640, 1))
    masked = cv2.rectangle(astronaut(), (182, 118), (266, 180), (200, 200, 200), -1)
    for picture in (dark.clip(0), colour[..., [1, 1, 1]], scene(picture=masked)[0]):
        found = detect(Frame(np.ascontiguousarray(picture, np.uint8)), USUAL)
        assert on_head(found[0, BOX], box)


def test_an_eye_beyond_the_picture_is_hidden():
    colour, _, _ = scene(1, at=(8, 200))
    found = detect(Frame(colour), Search(DETECTOR.floor))
    assert found[0, VISIBLE].tolist() == [0, 1]


@pytest.mark.parametrize("shape", [(1, 1), (3, 500), (17, 23), (480, 640)])
def test_a_flat_picture_of_any_shape_has_no_face(shape):
    frame = Frame(np.full((*shape, 3), 90, np.uint8))
    assert detect(frame, USUAL).shape == detect(frame, GUIDED).shape == (0, 12)


def test_the_floor_only_drops_detections():
    frame = Frame(np.hstack([scene()[0][:400], coffee()]))
    low, high = detect(frame, Search(DETECTOR.floor)), detect(frame, USUAL)
    assert len(high)
    np.testing.assert_allclose(low[low[:, SCORE] >= USUAL.floor], high, atol=1e-4)


def test_a_head_in_the_depth_raises_the_score_and_a_wall_does_not():
    head, face, _ = head_scene(0, distance=1.5)
    colour, _, _ = scene(face.box.height / FACE.height, at=face.box.centre, size=(320, 240))
    wall = np.full_like(head.depth, 1.5)
    frames = Frame(colour), Frame(colour, wall, head.camera), Frame(colour, head.depth, head.camera)
    plain, printed, real = (detect(frame, USUAL)[0, SCORE] for frame in frames)
    assert real > plain + 1.5
    assert printed == pytest.approx(plain, abs=0.5)


def looks(*rows):
    """Frontal ones, from boxes and scores."""
    return np.array([(x, y, w, h, score, x, y, x + w, y, 0) for x, y, w, h, score in rows], float)


def test_a_box_on_a_surer_faces_hair_loses_score_and_a_neighbour_does_not():
    faces = looks((100, 100, 40, 50, 8), (105, 80, 30, 35, 3), (138, 100, 40, 50, 2.5))
    found = distinct(faces, np.zeros(3), Frame(scene()[0]), USUAL)
    assert found[:, SCORE].tolist() == [8, 2.5]


def test_a_head_that_only_depth_vouches_for_shows_no_eye():
    faces = looks((100, 100, 40, 50, 5), (300, 100, 40, 50, -1), (400, 100, 40, 50, -1))
    found = distinct(faces, np.array([4, 4, 0]), Frame(scene()[0]), Search(DETECTOR.floor))
    assert found[:, VISIBLE].tolist() == [[1, 1], [0, 0], [1, 1]]


def test_a_profile_seen_from_behind_the_cheek_shows_no_eye():
    faces = np.array([(100, 100, 30, 50, 5, x, 120, x, 120, 88) for x in (118, 127)], float)
    assert as_detections(faces, Frame(scene()[0]))[:, VISIBLE].tolist() == [[1, 0], [0, 0]]


def test_guided_scanning_verifies_a_weak_proposal_only_where_depth_may_vouch_for_it():
    head, label, _ = head_scene(0, distance=1)
    colour, proposals = scene(size=(320, 240), at=(160, 120))[0], np.array([(*label.box, -0.9)])
    looked_at = []

    def network(patches):
        looked_at.append(frame.depth is not None)
        return np.zeros((len(patches), 16), np.float32)

    for frame in (Frame(colour), Frame(colour, head.depth, head.camera)):
        detector.verified(network, frame, detector.levels_of(frame), proposals, detector.GUIDED)
    assert looked_at == [True]


def test_guided_scanning_finds_a_tiny_face_where_the_depth_is_far():
    head, _, _ = head_scene(0, distance=1)
    colour, box, _ = scene(0.13, at=(250, 60), size=(320, 240))
    depth = np.full_like(head.depth, 1.5)
    depth[30:90, 220:280] = head.camera.fx * 0.19 / box.height
    (found,) = detect(Frame(colour, depth, head.camera), GUIDED)
    assert iou(found[BOX], box) > 0.6


@pytest.mark.parametrize(("yaw", "shown"), [(0, [1, 1]), (40, [1, 1]), (80, [1, 0]), (-80, [0, 1])])
def test_five_points_give_the_yaw_and_the_eye_that_it_hides(yaw, shown):
    across, down = np.array([-0.475, 0.475, 0, -0.4, 0.4]), np.array([0, 0, 0.55, 1, 1])
    turned = across * np.cos(np.radians(yaw)) + np.array([0, 0, 0.42, 0, 0]) * np.sin(
        np.radians(yaw)
    )
    rolled = 50 + 50j + 20 * np.exp(0.4j) * (turned + 1j * down)
    points = np.stack([rolled.real, rolled.imag], axis=1)[None]
    assert yaw_from_points(points) == pytest.approx([yaw], abs=0.5)
    assert eyes_shown(points[:, :2], yaw_from_points(points), (99, 99)).tolist() == [shown]
