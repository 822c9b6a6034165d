import warnings

import cv2
import numpy as np
import pytest

from facesieve import Abstain, Box, Camera, Candidate, Frame, Reason
from facesieve.core.filters import ell, sec, seg, size, std, wav
from facesieve.core.imaging.ellipse import fit_ellipse
from facesieve.core.imaging.phase import phase_congruency, phase_symmetry

FILTERS = [module.FILTER for module in (size, std, seg, ell, sec, wav)]
BOX = Box(81.5, 81.5, 36, 36)


def candidate(depth, box=BOX):
    depth = None if depth is None else depth.astype(np.float32)
    frame = Frame(np.zeros((200, 200, 3), np.uint8), depth, Camera(500, 400, 100, 100))
    return Candidate(frame, box, (92, 95), (108, 95))


def wall(metres=3.0):
    return np.full((200, 200), metres, float)


def test_size_is_metric_at_the_median_depth():
    depth = wall(2)
    depth[:, :90] = 9
    assert size.measure(candidate(depth)) == pytest.approx({"width": 0.144, "height": 0.18})


def test_deviation_is_of_the_largest_segment_alone():
    depth = wall(1)
    depth[::2], depth[:, :90] = 1.02, 4
    assert std.measure(candidate(depth))["deviation"] == pytest.approx(0.01, abs=1e-5)


def test_holes_do_not_lower_a_segments_share():
    depth = wall(1)
    depth[:, :91], depth[:100] = 3, np.nan
    assert seg.measure(candidate(depth))["share"] == 0.75


def test_an_ellipse_fits_better_than_a_square_and_a_square_than_a_u():
    oval = cv2.ellipse(wall(), (100, 100), (14, 17), 0, 0, 360, 1.0, -1)
    u_shape = wall(1)
    u_shape[:108, 93:107] = 3
    residuals = [ell.measure(candidate(depth))["residual"] for depth in (oval, wall(1), u_shape)]
    assert residuals[0] < 15 < 50 < residuals[1] < 65 < 100 < residuals[2]


def test_ellipse_fit_recovers_a_known_ellipse():
    points = cv2.ellipse2Poly((3000, 2000), (1000, 2500), 25, 0, 360, 5) / 100
    ellipse = fit_ellipse(points)
    assert (*ellipse.centre, *ellipse.radii) == pytest.approx((30, 20, 25, 10), abs=0.05)
    assert ellipse.tilt == pytest.approx(25, abs=0.1)
    assert fit_ellipse(np.c_[np.arange(9.0), np.arange(9.0)]) is None


def test_sectors_tell_a_body_below_from_one_above():
    person = wall()
    person[82:118, 82:118] = person[118:, 60:140] = 1
    assert sec.measure(candidate(person))["ratio"] > 5
    assert sec.measure(candidate(person[::-1]))["ratio"] == 0
    assert sec.measure(candidate(wall()))["ratio"] == 1


def test_sectors_abstain_when_the_body_is_out_of_the_frame():
    with pytest.raises(Abstain) as raised:
        sec.measure(candidate(wall(), Box(80, 164, 36, 36)))
    assert raised.value.reason == Reason.OUTSIDE_THE_FRAME


def test_haar_detail_of_known_stripes():
    depth = wall(1)
    depth[::2] = 1.03
    measured = wav.measure(candidate(depth, Box(83.5, 83.5, 32, 32)))
    assert measured["haar"] == pytest.approx(30 / 3, rel=1e-3)


def test_phase_measures_agree_with_phasepack():
    with warnings.catch_warnings(action="ignore"):
        import phasepack
    image = cv2.circle(np.zeros((48, 48)), (20, 26), 9, 100.0, -1)
    image += np.random.default_rng(0).normal(0, 2, image.shape)
    edges = phasepack.phasecong(image, nscale=4)[0]
    assert phase_congruency(image) == pytest.approx(edges, abs=0.01)
    assert phase_symmetry(image) == pytest.approx(phasepack.phasesym(image)[0], abs=0.01)
    assert edges.max() > 0.2


@pytest.mark.parametrize("filter_", FILTERS, ids=lambda f: f.name)
@pytest.mark.parametrize(
    ("depth", "box", "reason"),
    [
        (None, BOX, Reason.NO_DEPTH),
        (wall(np.nan), BOX, Reason.TOO_LITTLE_DEPTH),
        (wall(), Box(300, 0, 30, 30), Reason.OUTSIDE_THE_FRAME),
    ],
)
def test_a_filter_without_depth_abstains_and_says_why(filter_, depth, box, reason):
    with pytest.raises(Abstain) as raised:
        filter_.measure(candidate(depth, box))
    assert raised.value.reason == reason


@pytest.mark.parametrize("filter_", FILTERS, ids=lambda f: f.name)
def test_each_measures_what_it_declares_and_shows_evidence(filter_):
    at_border = candidate(cv2.circle(wall(), (5, 20), 16, 1.0, -1), Box(-10, 2, 36, 36))
    measured = filter_.measure(at_border)
    assert list(measured) == [measurement.name for measurement in filter_.measurements]
    assert np.isfinite(list(measured.values())).all()
    assert all(e.image is not None or e.lines for e in filter_.explain(at_border))
    assert filter_.explain(at_border)
