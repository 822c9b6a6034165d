from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest

from facesieve.core.detectors.net import train as net
from facesieve.core.imaging.networks import UPRIGHT_EYES
from facesieve.core.imaging.runtime import Network
from facesieve.core.imaging.sampling import as_points
from facesieve.core.pipeline.eyes import train as eyes
from facesieve.core.pipeline.eyes.irises import iris_centres
from facesieve.core.pipeline.eyes.refiner import FACE_VIEW
from facesieve.core.training import chips
from facesieve.core.training.data import TrainingData
from facesieve.core.training.folder import read_data_folder
from facesieve.core.training.job import Job
from facesieve.core.training.learner import Learner, pull
from support import shared


@pytest.fixture(scope="module")
def data():
    everything = read_data_folder(shared("faces").parent)
    return TrainingData(everything.faces[::100], everything.backgrounds[::100])


@pytest.mark.parametrize("bits", [32, 8])
def test_onnx_runs_what_torch_learnt(bits):
    rng = np.random.default_rng(0)
    learner = Learner(((8, 4, 2), (16, 3, 1)), 1, rng)

    def examples():
        patches = rng.standard_normal((64, 8, 8), np.float32)
        return patches, patches[:, :4].mean(axis=(1, 2))[:, None] * 4

    for step in range(300):
        patches, wanted = examples()
        learner.learn(patches, partial(pull, wanted=wanted, slack=0.1), step / 300)
    patches, wanted = examples()
    onnx = learner.onnx(np.array([[-2.0]]), samples=examples()[0] if bits == 8 else None)
    assert (b"QLinearConv" in onnx.tobytes()) == (bits == 8)
    found = Network(onnx)(patches[:, None])[:, :, 0, 0]
    assert np.abs(found + 2 * wanted).mean() < 0.25 * np.abs(2 * wanted).mean()


def test_the_wanted_eyes_follow_a_chip_through_every_warp():
    y, x = np.mgrid[: chips.SIDE, : chips.SIDE]
    spots = sum(np.exp(-((x - ex) ** 2 + (y - ey) ** 2) / 4) for ex, ey in chips.CHIP.eyes)
    batch = np.tile((30 + 220 * spots).astype(np.uint8), (100, 1, 1))
    plain, rng = np.full_like(batch, 30), np.random.default_rng(0)
    patches, shifts = chips.face_patches(batch, plain, FACE_VIEW, chips.Stray(0.3, 0.2, 30), rng)
    wanted = (as_points(shifts) + UPRIGHT_EYES) * FACE_VIEW.eye_distance + 19.5 + 19.5j
    brightest = [complex(*cv2.minMaxLoc(cv2.blur(patch, (3, 3)))[3]) for patch in patches]
    assert np.median(np.abs(wanted - np.c_[brightest]).min(axis=1)) < 1


def test_an_averted_iris_is_found_between_the_lids():
    grey, points = np.full((200, 300), 150, np.uint8), np.zeros((68, 2))
    outline = np.array([(-24, 0), (-8, -9), (8, -9), (24, 0), (8, 9), (-8, 9)])
    for first, x in ((36, 100), (42, 200)):
        points[first : first + 6] = outline + np.array([x, 100])
        cv2.fillPoly(grey, [points[first : first + 6].astype(np.int32)], 230)
        cv2.circle(grey, (x + 8, 100), 9, 40, cv2.FILLED)
    np.testing.assert_allclose(iris_centres(grey, points), [108 + 100j, 208 + 100j], atol=1)


def test_a_short_training_on_eyes_alone_already_mends_starts(data):
    faces = [replace(face, points5=None, points68=None) for face in data.faces]
    model = eyes.train(replace(data, faces=faces), Job(effort=0.008))
    errors = eyes.held_out_errors(model, data.split()[1].faces, np.random.default_rng(1))
    assert np.median(errors) < 0.17  # the starts' is 0.28


@pytest.mark.parametrize("trainer", [eyes, net])
def test_the_seed_decides_the_model(data, trainer):
    notes = []
    first, again, other = (
        trainer.train(data, Job(seed, effort=0.0001, note=notes.append)) for seed in (0, 0, 1)
    )
    for name in first:
        assert first[name].tobytes() == again[name].tobytes() != other[name].tobytes()
    assert "held" in notes[0].lower()
