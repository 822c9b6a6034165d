import cv2
import numpy as np
import pytest
from exact_mean_shift import exact_mean_shift
from sklearn.metrics import adjusted_rand_score

import facesieve
from facesieve import Box, Camera, Frame
from facesieve.core.imaging.mean_shift import mean_shift
from facesieve.core.imaging.segmentation import (
    BOX_RESOLUTION,
    NO_DEPTH,
    TOO_SMALL,
    Samples,
    SegmentationSettings,
    segment_box,
    segment_frame,
)
from support import shared

CAMERA = Camera(500, 500, 50, 50)
WHOLE = Box(-0.5, -0.5, 36, 36)


def quarters():
    """Colour changes from left to right, and depth from top to bottom."""
    colour, depth = np.zeros((36, 36, 3), np.uint8), np.ones((36, 36), np.float32)
    colour[:, 12:], depth[24:] = 255, 2
    return Frame(colour, depth, CAMERA)


@pytest.mark.parametrize("seed", range(3))
def test_tiny_cells_give_exact_mean_shift(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(0, 0.35, (400, 6)) + rng.uniform(-1.5, 1.5, (5, 6)).repeat(80, axis=0)
    exact = exact_mean_shift(points, 1.1)
    assert len(set(exact)) > 2
    assert adjusted_rand_score(exact, mean_shift(points, bandwidth=1.1, cell=1e-3)) > 0.999


def test_shipped_settings_agree_with_exact_mean_shift_on_real_heads():
    dataset = facesieve.open_dataset(shared("rgbd"), facesieve.OpenOptions(stride=9))
    settings, scores = SegmentationSettings(), []
    for index, labels in facesieve.DatasetLabels(dataset).all().items():
        for face in labels.faces[:1]:
            samples = Samples.take(dataset.load(index), face.box.scaled(1.3), BOX_RESOLUTION)
            if len(samples.position) > 100:
                points = samples.features(settings.weight, settings.colour_floor)
                ours = mean_shift(points, bandwidth=settings.bandwidth, cell=BOX_RESOLUTION.cell)
                scores.append(adjusted_rand_score(exact_mean_shift(points, 1), ours))
    assert len(scores) > 8
    assert np.median(scores) >= 0.9


def test_lambda_weighs_geometry_against_colour():
    by_colour = segment_box(quarters(), WHOLE, SegmentationSettings(weight=0)).labels
    assert (by_colour[:, 12:] == 0).all() and (by_colour[:, :12] == 1).all()
    assert segment_box(quarters(), WHOLE, SegmentationSettings(weight=2)).labels.max() == 3


def test_automatic_lambda_finds_a_step_that_a_low_one_misses():
    depth = np.ones((36, 36), np.float32)
    depth[24:] = 1.2
    frame = Frame(np.zeros((36, 36, 3), np.uint8), depth, CAMERA)
    assert segment_box(frame, WHOLE, SegmentationSettings(weight=0.25)).labels.max() == 0
    chosen = segment_box(frame, WHOLE, SegmentationSettings(weight=None))
    assert chosen.weight > 0.25
    assert (chosen.largest == (depth == 1)).all()


def test_holes_and_small_regions_are_in_no_segment():
    frame = quarters()
    frame.depth[:2, :2], frame.depth[5:7, 5:7] = np.nan, 5
    labels = segment_box(frame, WHOLE, SegmentationSettings()).labels
    assert (labels[:2, :2] == NO_DEPTH).all() and (labels[5:7, 5:7] == TOO_SMALL).all()
    assert segment_box(frame, WHOLE, SegmentationSettings(smallest_region=0)).labels[5, 5] >= 0


def test_a_frames_segments_follow_edges_to_the_pixel():
    disc = cv2.circle(np.zeros((480, 640), np.uint8), (301, 233), 40, 1, -1).astype(bool)
    depth = np.where(disc, 1, 3).astype(np.float32)
    labels = segment_frame(Frame(None, depth, CAMERA), SegmentationSettings())
    assert ((labels == labels[233, 301]) == disc).all()


def test_a_frame_without_any_depth_has_no_segments():
    frame = Frame(None, np.full((30, 40), np.nan, np.float32), CAMERA)
    assert (segment_frame(frame, SegmentationSettings(weight=None)) == NO_DEPTH).all()


def test_a_plain_picture_is_segmented_by_colour():
    labels = segment_frame(Frame(quarters().colour), SegmentationSettings(weight=0))
    assert (labels[:, 12:] == 0).all() and (labels[:, :12] == 1).all()
