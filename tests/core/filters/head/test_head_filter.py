from dataclasses import replace

import numpy as np
import pytest
from made_heads import head_scene

import facesieve
from facesieve import Abstain, Candidate, Frame, Reason
from facesieve.core.filters import coverage
from facesieve.core.filters.head.filter import FILTER
from facesieve.core.model_files import load_model
from facesieve.core.pipeline.measure import filter_values

HEAD_ONLY = facesieve.Preset().with_only_filters(["head"])


def verdict(depth, frame, box):
    (face,) = facesieve.Pipeline(HEAD_ONLY).check(Frame(None, depth, frame.camera), [box])
    return face.verdicts["head"]


def with_holes_in_the_hair(depth, box):
    depth[: int(box.y + 0.3 * box.height)] = np.nan
    return depth


def behind_a_monitor(depth, box):
    depth[int(box.y + 0.6 * box.height) :] = np.nanmin(depth) - 0.4
    return depth


@pytest.mark.parametrize("distance", [0.8, 1.5, 2.5, 4])
@pytest.mark.parametrize(
    "spoil",
    [
        lambda depth, _: depth,
        lambda depth, box: np.roll(depth, round(0.25 * box.width), axis=1),
        with_holes_in_the_hair,
        behind_a_monitor,
    ],
)
def test_a_head_passes_at_its_true_size_however_its_depth_is_spoilt(distance, spoil):
    frame, face, _ = head_scene(1, distance=distance, wall=0.8)
    result = verdict(spoil(frame.depth.copy(), face.box), frame, face.box)
    assert result.verdict == facesieve.Verdict.PASS
    assert result.values["size"] == pytest.approx(0.166, abs=0.012)


@pytest.mark.parametrize(("distance", "tilt"), [(1, 0), (2, 0.4), (4, 0)])
def test_a_life_size_print_on_a_wall_is_rejected(distance, tilt):
    frame, face, _ = head_scene(1, distance=distance)
    across = (np.arange(320) - frame.camera.cx) / frame.camera.fx
    noise = np.random.default_rng(0).normal(0, 0.001 * distance**2, (240, 320))
    wall = (distance / (1 - tilt * across) + noise).astype(np.float32)
    result = verdict(wall, frame, face.box)
    assert result.verdict == facesieve.Verdict.REJECT and 0.15 < result.values["size"] < 0.2


@pytest.mark.parametrize("factor", [0.3, 3])
def test_a_head_of_an_impossible_size_is_rejected(factor):
    frame, face, _ = head_scene(1, distance=1.2)
    assert verdict(frame.depth * factor, frame, face.box).verdict == facesieve.Verdict.REJECT


def test_without_depth_on_the_face_it_abstains_and_says_why():
    frame, face, _ = head_scene(1, distance=1.2)
    holed = np.where(frame.depth < 1.4, np.nan, frame.depth)
    assert verdict(holed, frame, face.box).reason == Reason.TOO_LITTLE_DEPTH
    photograph = Candidate(Frame(np.zeros((240, 320, 3), np.uint8)), face.box, (0, 0), (0, 0))
    for filter_ in (FILTER, coverage.FILTER):
        with pytest.raises(Abstain, match="no depth"):
            filter_.measure(photograph)


def test_a_frames_candidates_get_the_same_values_together_as_alone():
    frame, face, _ = head_scene(1, distance=1.2)
    depth = frame.depth.copy()
    depth[:60, :60] = np.nan
    boxes = facesieve.Box(5, 5, 40, 40), face.box, facesieve.Box(250, 20, 50, 60)
    holed = replace(frame, depth=depth)
    hole, *others = (Candidate(holed, box, (0, 0), (0, 0)) for box in boxes)
    values = filter_values(FILTER, [hole, *others])
    assert values[0, 0] == Reason.TOO_LITTLE_DEPTH and values[1, 1] > 0.02 > values[2, 1]
    for row, candidate in zip(values[1:], others, strict=True):
        assert row[1:] == pytest.approx(list(FILTER.measure(candidate).values()), rel=1e-4)


def test_coverage_is_the_share_of_the_box_with_depth():
    frame, _, _ = head_scene(1, distance=1.2)
    depth = np.ones_like(frame.depth)
    depth[:, :15] = np.nan
    candidate = Candidate(
        replace(frame, depth=depth), facesieve.Box(-0.5, 9.5, 20, 20), (0, 0), (0, 0)
    )
    assert coverage.measure(candidate) == {"share": 0.25}


def test_a_refit_learns_to_reject_what_the_user_calls_clutter():
    scenes = [head_scene(seed, distance=1.5) for seed in range(12)]
    heads = [Candidate(frame, face.box, (0, 0), (0, 0)) for frame, face, _ in scenes]
    rods = []
    for head in heads:
        rod = np.tile(head.frame.depth[int(head.box.centre[1] + 5)], (240, 1))
        rods.append(replace(head, frame=replace(head.frame, depth=np.ascontiguousarray(rod))))
    refitting, start = FILTER.refitting, load_model("head")
    features = np.array([refitting.features(one) for one in heads + rods])
    is_face = np.arange(24) < 12
    before = refitting.predict(start, features)
    after = refitting.predict(refitting.fit(start, features[::2], is_face[::2]), features)
    assert before[0] == pytest.approx(FILTER.measure(heads[0])["shape"], abs=1e-5)
    assert after[13::2].mean() < before[13::2].mean() and after[1:12:2].min() > 0.5
