import cv2
import numpy as np
import pytest
from skimage.data import astronaut

from facesieve.core.detectors.base import EYES, detections
from facesieve.core.frame import Frame
from facesieve.core.imaging.runtime import load_networks
from facesieve.core.imaging.sampling import as_points, pyramid
from facesieve.core.model_files import load_model
from facesieve.core.pipeline.eyes import placing
from facesieve.core.pipeline.eyes.irises import iris_centres
from facesieve.core.pipeline.eyes.refiner import MODEL, believed, refine, refine_eyes
from facesieve.core.pipeline.eyes.train import held_out_errors
from facesieve.core.training.folder import read_data_folder
from support import shared

PUPILS = np.array([203.5, 101.0, 246.5, 103.5])
APART = 43


def error(found, wanted):
    return np.linalg.norm((found - wanted).reshape(-1, 2, 2), axis=2).max()


@pytest.fixture(scope="module")
def frame():
    return Frame(astronaut())


def test_rough_starts_all_end_on_the_pupils(frame):
    turns = np.random.default_rng(0).uniform(0, 2 * np.pi, (20, 2))
    strays = 0.45 * APART * np.stack([np.cos(turns), np.sin(turns)], axis=2).reshape(-1, 4)
    assert error(refine_eyes(frame, PUPILS + strays), PUPILS) < 0.05 * APART


@pytest.mark.parametrize("roll", [-25, 25])
@pytest.mark.parametrize(("apart", "limit"), [(10, 0.12), (43, 0.05), (200, 0.05)])
def test_an_upright_start_finds_a_rolled_face_of_any_size(frame, roll, apart, limit):
    zoom = apart / APART
    picture = cv2.resize(frame.colour, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    start = (PUPILS.reshape(2, 2) + 0.5) * zoom - 0.5
    turn = cv2.getRotationMatrix2D(start.mean(axis=0), roll, 1)
    turned = Frame(cv2.warpAffine(picture, turn, picture.shape[1::-1]))
    wanted = start @ turn[:, :2].T + turn[:, 2]
    assert error(refine_eyes(turned, start.ravel()), wanted.ravel()) < limit * apart


def test_a_shift_of_half_a_pixel_is_followed(frame):
    moved = cv2.warpAffine(frame.colour, np.array([(1, 0, 0.5), (0, 1, 0.5)]), (512, 512))
    shift = refine_eyes(Frame(moved), PUPILS) - refine_eyes(frame, PUPILS)
    assert shift.mean() == pytest.approx(0.5, abs=0.15)


def test_guesses_that_place_no_face_come_back_unchanged(frame):
    guesses = np.array([(np.nan, np.nan, 5, 5), (7, 7, 7, 7), PUPILS + 3])
    refined = refine_eyes(frame, guesses)
    np.testing.assert_array_equal(refined[:2], guesses[:2])
    assert error(refined[2], PUPILS) < 0.05 * APART
    assert refine_eyes(frame, np.empty((0, 4))).shape == (0, 4)


def test_guesses_far_outside_a_tiny_frame_give_numbers():
    guesses = np.array([(-900, -900, 4000, 30), (1, 1, 1.01, 1)])
    assert np.isfinite(refine_eyes(Frame(np.zeros((3, 2, 3), np.uint8)), guesses)).all()


def test_held_out_faces_are_placed_within_a_tenth_of_their_eye_distance():
    faces = read_data_folder(shared("faces").parent).split()[1].faces[::8]
    errors = held_out_errors(load_model("eyes"), faces, np.random.default_rng(0))
    assert np.mean(errors < 0.1) > 0.92


@pytest.mark.parametrize(("yaw", "move", "kept"), [(0, 0.3, 0.3), (0, 0.5, 0), (np.nan, 0.5, 0.5)])
def test_a_long_move_is_refused_only_from_a_good_start(frame, monkeypatch, yaw, move, kept):
    monkeypatch.setattr(placing, "refine_eyes", lambda _, eyes, **__: eyes + (0, move * APART) * 2)
    found = detections(np.array([(175, 65, 100, 115)]), np.array([9]), PUPILS[None], yaw=[yaw])
    placed = placing.with_our_eyes(frame, found, MODEL, 2, anew=False, quick=False)
    np.testing.assert_allclose(placed[0, EYES] - PUPILS, (0, kept * APART) * 2, atol=1e-3)


def test_a_doubtful_eye_stays_near_its_place_and_follows_the_other_a_little():
    asked = np.array([[4 + 0j, -20j]] * 2)
    sure, half_hidden = believed(asked, np.array([(-0.5, -0.5), (-0.5, 2)]))
    np.testing.assert_allclose(sure, asked[0], atol=0.2)
    np.testing.assert_allclose(half_hidden, [4, 2], atol=0.3)


def test_a_model_that_gives_no_doubt_is_believed(frame):
    networks = dict(load_networks("eyes", MODEL))
    levels, start = pyramid(frame.grey), as_points(PUPILS)[None]
    networks["pupil"] = lambda patches: np.zeros((len(patches), 2))
    aligned = refine(networks, levels, start)
    networks["pupil"] = lambda patches: np.tile([0, 0.1], (len(patches), 1))
    moved = refine(networks, levels, start) - aligned
    np.testing.assert_allclose(moved, np.full((1, 2), 0.1j * np.diff(aligned)), atol=1e-6)


@pytest.fixture(scope="module")
def outlined():
    """Held-out faces as pyramids, with the middles of their lids and their irises."""
    faces = read_data_folder(shared("faces").parent).split()[1].faces
    greys = [(face, face.grey()) for face in faces if face.points68 is not None]
    return [(pyramid(g), as_points(f.eyes).T, iris_centres(g, f.points68)) for f, g in greys]


def test_an_averted_pupil_is_followed_nearly_all_the_way(outlined):
    networks, shares = load_networks("eyes", MODEL), []
    for levels, lids, irises in outlined:
        found = refine(networks, levels, lids, twice=True)
        gone, wanted = (((to - lids) / np.diff(lids)).real for to in (found, irises))
        shares += list(gone[abs(wanted) > 0.04] / wanted[abs(wanted) > 0.04])
    assert len(shares) > 50 and 0.84 < np.median(shares) < 1.1


def test_eyes_behind_dark_lenses_stray_less_for_the_doubt(outlined):
    networks, rng, errors = load_networks("eyes", MODEL), np.random.default_rng(0), []
    credulous = networks | {"pupil": lambda patches: networks["pupil"](patches)[:, :2]}
    for levels, lids, _ in outlined[::3]:
        grey, apart = levels[0].copy(), abs(np.diff(lids).item())
        for lens in lids[0] + 0.1 * apart * (rng.random(2) + 1j * rng.random(2)):
            cv2.circle(grey, (round(lens.real), round(lens.imag)), round(0.38 * apart), 15, -1)
        found = [refine(own, pyramid(grey), lids, twice=True) for own in (networks, credulous)]
        errors.append(np.abs(np.array(found) - lids).mean(axis=(1, 2)) / apart)
    doubting, believing = np.mean(errors, axis=0)
    assert doubting < 0.9 * believing
