from dataclasses import replace

import cv2
import numpy as np
import pytest

from facesieve.core.camera.calibration import Calibration, Lens
from facesieve.core.camera.orientation import Orientation
from facesieve.core.camera.pinhole import Camera
from facesieve.core.camera.registration import colour_pixels, register, shifted
from facesieve.core.camera.scale_check import check_scale
from facesieve.core.frame import Frame
from facesieve.core.geometry import Box
from facesieve.core.imaging.edge_alignment import fit_offset
from facesieve.core.labels.faces import Face

SIZE = (80, 60)
LENS = Lens(Camera(100, 100, 39.5, 29.5), SIZE)
SAME = Calibration(LENS, LENS, translation=(0, 0, 0))


def scene():
    depth = np.full(SIZE[::-1], 2, np.float32)
    depth[20:40, 30:50] = 1
    depth[5, 5] = np.nan
    return depth


@pytest.mark.parametrize("scale", [1, 2, 3])
def test_a_finer_colour_camera_gets_no_cracks_and_no_shift(scale):
    registered = register(scene(), SAME, (80 * scale, 60 * scale), offset=(2, -1))
    enlarged = scene().repeat(scale, 0).repeat(scale, 1)
    np.testing.assert_array_equal(registered, shifted(enlarged, (2, -1)))


@pytest.mark.parametrize("side", [1, -1])
def test_the_nearer_surface_hides_the_farther_and_leaves_a_shadow(side):
    row = register(scene(), replace(SAME, translation=(0.1 * side, 0, 0)), SIZE)[30, ::side]
    np.testing.assert_array_equal(row, np.repeat([np.nan, 2, np.nan, 1, 2], [5, 30, 5, 20, 20]))


def test_distortion_agrees_with_opencv():
    terms = np.array([0.2, -0.3, 0.004, -0.003, 0.1, 0.05, 0.02, 0.01])
    matrix, turn = (
        np.array([[100, 0, 39.5], [0, 100, 29.5], [0, 0, 1]]),
        np.array([0.05, 0.02, 0.0]),
    )
    lens, move = Lens.from_matrix(matrix, SIZE, terms), (0.03, 0.01, -0.02)
    calibration = Calibration(lens, lens, tuple(cv2.Rodrigues(turn)[0].ravel().tolist()), move)
    pixels = np.indices(SIZE, float).T.reshape(-1, 1, 2)
    points = 2 * cv2.convertPointsToHomogeneous(cv2.undistortPoints(pixels, matrix, terms))
    expected = cv2.projectPoints(points, turn, np.array(move), matrix, terms)[0]
    found = colour_pixels(np.full(SIZE[::-1], 2, np.float32), calibration, SIZE)
    np.testing.assert_allclose(found[:2].reshape(2, -1).T, expected[:, 0], atol=0.02)


def test_rays_outside_the_colour_camera_are_not_folded_into_it():
    wide = Lens(Camera(25, 25, 39.5, 29.5), SIZE)
    colour = replace(LENS, distortion=(-0.5, 0, 0, 0, 0, 0, 0, 0))
    depth = np.full(SIZE[::-1], 2, np.float32)
    depth[:, :10] = 1
    assert np.nanmin(register(depth, replace(SAME, colour=colour, depth=wide), SIZE)) == 2


def test_offset_is_found_and_not_made_up():
    depth = cv2.resize(scene(), None, fx=4, fy=4, interpolation=cv2.INTER_NEAREST)
    colour = np.dstack([np.where(depth == 1, 200, 60).astype(np.uint8)] * 3)
    assert fit_offset([Frame.unchecked(colour, shifted(depth, (-11, 4)))]) == (11, -4)
    assert fit_offset([Frame.unchecked(np.zeros_like(colour), depth)]) is None
    assert fit_offset([Frame.unchecked(colour, np.ones_like(depth))]) is None


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("mirrored", [False, True])
def test_no_orientation_moves_a_label_off_its_pixel(turns, mirrored):
    orientation, picture = Orientation(turns, mirrored), np.arange(4800.0).reshape(60, 80)
    face = Face(Box(9.5, 19.5, 30, 20), (15, 25), (33, 27))
    shown, turned = orientation.face_to_displayed(face, SIZE), orientation.picture(picture)
    eyes = [turned[y, x] for x, y in (shown.right_eye, shown.left_eye)]
    assert eyes[:: -1 if mirrored else 1] == [picture[25, 15], picture[27, 33]]
    inside = turned[shown.box.slices(turned.shape)], picture[face.box.slices(picture.shape)]
    assert set(inside[0].flat) == set(inside[1].flat)
    assert orientation.face_to_stored(shown, SIZE) == face
    camera = Camera(100, 120, 35, 31)
    point = orientation.camera(camera, SIZE).back_project(
        *orientation.to_displayed((15, 25), SIZE), 2
    )
    assert sorted(abs(point)) == pytest.approx(sorted(abs(camera.back_project(15, 25, 2))))


WIDTHS = np.array([0.13, 0.14, 0.15, 0.16, 0.145, 0.15, 0.135, 0.04, 0.4, 0.9])


@pytest.mark.parametrize(
    ("factor", "unit", "correction"),
    [(5, 0.001, "1/5000"), (0.2, 0.0002, "mm"), (1000, 1.0, "mm"), (0.001, 0.001, "m")],
)
def test_faces_show_a_wrong_unit(factor, unit, correction):
    advice = check_scale(WIDTHS * factor, unit=unit, fx=525)
    assert advice.settings == {"depth_unit": correction}
    assert f"--depth-unit {correction}" in advice.message


def test_faces_show_a_wrong_focal_length():
    assert float(check_scale(WIDTHS * 2, unit=0.001, fx=525).settings["camera"]) == pytest.approx(
        1050, rel=0.05
    )


@pytest.mark.parametrize("widths", [WIDTHS, WIDTHS * 0.8, [0.7, 0.7], [0.3, 0.5, 0.9, 2, 4], []])
def test_children_few_faces_and_false_positives_raise_no_alarm(widths):
    assert check_scale(widths, unit=0.001, fx=525) is None
