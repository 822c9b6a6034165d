from dataclasses import replace

import numpy as np
import pytest
from label_support import face

from facesieve.core.camera.pinhole import Camera
from facesieve.core.frame import Frame
from facesieve.core.labels.suspicions import (
    Observation,
    combined,
    drawing_suspicions,
    picture_suspicions,
    sequence_suspicions,
)
from facesieve.core.pipeline.label_evidence import observe


@pytest.mark.parametrize(("metres", "is_suspect"), [(1.0, True), (3.15, False), (6.0, True)])
def test_an_impossible_eye_distance(metres, is_suspect):
    frame = Frame(None, np.full((100, 100), metres, np.float32), Camera(500, 500, 50, 50))
    (seen,) = observe(frame, [face(40)])
    (apart,) = [own for own in picture_suspicions(face(40), seen) if "apart" in own.text]
    assert apart.text == f"the eyes are {20 * metres:.0f} mm apart"
    assert (combined([apart]) > 0.5) == is_suspect


def test_slips_of_the_hand():
    assert not list(drawing_suspicions(face(40), [face(55)]))
    assert "same head" in next(drawing_suspicions(face(40), [face(41)])).text
    assert "outside" in next(drawing_suspicions(face(40, left_eye=(90, 50)), [])).text
    assert "swapped" in next(drawing_suspicions(face(40, left_eye=(38, 50)), [])).text


def test_a_jump_a_gap_and_a_ghost_in_a_sequence():
    def suspect(*faces):
        found = sequence_suspicions([face(40)], faces, [face(42)])
        return {subject: suspicion.text for subject, suspicion in found if suspicion.weight}

    assert not suspect(face(41))
    assert "jump" in suspect(jumped := face(41, left_eye=(51, 56)))[jumped]
    assert "have a face here" in suspect()[face(40)]
    assert list(suspect(face(41), face(90))) == [face(90)]


def test_the_refiner_counts_less_where_the_detector_agrees_with_the_label():
    seen = Observation(refined=face(43))
    agreed, alone, seconded = (
        combined(picture_suspicions(face(40), seen, ed)) for ed in (0.05, np.nan, 0.3)
    )
    assert 0 < agreed < alone < seconded


def test_an_ignored_head_may_have_a_small_box():
    seen = Observation(0.08, face(40).box.height)
    part = face(40, right_eye=None, left_eye=None)
    assert combined(picture_suspicions(part, seen)) > 0.5
    assert combined(picture_suspicions(replace(part, ignore=True), seen)) == 0
