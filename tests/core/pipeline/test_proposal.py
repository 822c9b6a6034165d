import numpy as np
import pytest

from facesieve.core.detectors.base import detections
from facesieve.core.geometry import Box
from facesieve.core.pipeline.proposal import is_right_eye

HEAD = Box(100, 100, 40, 50)
NEAR_LEFT_EDGE, NEAR_RIGHT_EDGE = (108, 118), (132, 118)


def seen(*, yaw, visible=(True, True), box=HEAD, score=1):
    return detections([box], [score], [(110, 118, 130, 118)], yaw=yaw, visible=[visible])


def test_a_lone_eye_of_a_head_that_no_detector_posed_is_a_profiles():
    elsewhere = seen(yaw=-80, visible=(False, True), box=Box(300, 100, 40, 50))
    for found in (detections([], []), seen(yaw=np.nan), elsewhere):
        assert is_right_eye(NEAR_RIGHT_EDGE, HEAD, found)
        assert not is_right_eye(NEAR_LEFT_EDGE, HEAD, found)


@pytest.mark.parametrize("eye", [NEAR_LEFT_EDGE, NEAR_RIGHT_EDGE])
def test_the_surest_detection_says_which_eye_shows(eye):
    faint = seen(yaw=-80, visible=(False, True), score=0.1)
    assert is_right_eye(eye, HEAD, np.vstack([faint, seen(yaw=80, visible=(True, False))]))
    assert not is_right_eye(eye, HEAD, faint)
    assert is_right_eye(eye, HEAD, seen(yaw=60)) and not is_right_eye(eye, HEAD, seen(yaw=-60))


def test_the_free_eye_of_a_half_covered_frontal_face_is_the_one_at_its_place():
    assert is_right_eye(NEAR_LEFT_EDGE, HEAD, seen(yaw=5))
    assert not is_right_eye(NEAR_RIGHT_EDGE, HEAD, seen(yaw=5))
