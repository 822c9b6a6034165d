"""The shipped presets, on pictures that no model was trained on."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

import facesieve
from facesieve.core.detectors.base import EYES, VISIBLE, YAW
from facesieve.core.detectors.downloads import HUB_MODELS
from facesieve.core.geometry import on_head
from facesieve.core.pipeline.plan import model_files
from facesieve.core.pipeline.preset_file import missing_downloads
from facesieve.core.synthetic.decoys import synthetic_frame
from support import shared


def run(folder, preset, stride):
    dataset = facesieve.open_dataset(shared(folder), facesieve.OpenOptions(stride=stride))
    return facesieve.run(dataset, preset, workers=0, cache=False)


@pytest.mark.parametrize(("preset", "least"), [("default", 0.8), ("live", 0.75)])
def test_a_preset_finds_the_faces_of_photographs(preset, least):
    totals = run("scenes/test", preset, 4).totals
    assert totals.recall >= least and totals.precision >= 0.93


def test_default_finds_bioids_pupils():
    result = run("bioid", "default", 6)
    assert result.totals.dr == 1 and result.totals.false_positives <= 2
    assert result.judgement.matching.dr_at(0.05) >= 0.88


def test_profiles_show_one_eye_and_the_refiner_leaves_it_alone():
    preset = facesieve.load_preset()
    refined, own = (
        run("scenes/test", p, 4).judgement for p in (preset, replace(preset, eyes="detector"))
    )
    refined, own = (one.measurements.values.T[one.rows] for one in (refined, own))
    profiles = np.abs(own[:, YAW]) > 70
    assert profiles.sum() >= 5
    np.testing.assert_array_equal(refined[profiles, EYES], own[profiles, EYES])
    assert (refined[~profiles, EYES] != own[~profiles, EYES]).any()
    turns_right, (right, left) = own[profiles, YAW] > 0, own[profiles, VISIBLE].T
    assert not np.where(turns_right, left, right).any()
    assert np.where(turns_right, right, left).mean() > 0.7  # the others are seen from behind


@pytest.mark.parametrize("preset", ["default", "live", "thorough"])
@pytest.mark.parametrize("missing", [{}, {"colour": None}, {"depth": None}])
def test_a_preset_finds_each_person_with_either_stream_alone(preset, missing):
    frame, people = synthetic_frame(0)
    kept = facesieve.Pipeline(preset)(replace(frame, **missing))
    assert [sum(on_head(face.box, person.box) for face in kept) for person in people] == [1, 1]


def test_default_keeps_neither_a_poster_nor_a_life_size_print():
    frame, _ = synthetic_frame(0)
    pipeline, prints = facesieve.Pipeline(), [(85, 100), (572, 75)]

    def found(frame):
        return [any(face.box.contains(place) for face in pipeline(frame)) for place in prints]

    assert found(facesieve.Frame(frame.colour)) == [True, True]
    assert found(frame) == [False, False]


def test_thorough_takes_yunet_once_it_is_given_or_fetched():
    assert missing_downloads("thorough") == ["yunet"] and missing_downloads("default") == []
    assert "yunet" not in model_files(facesieve.load_preset("thorough"))
    weights, fetched = shared("models/yunet_n.onnx"), HUB_MODELS["yunet"].path
    given = facesieve.load_preset("thorough", files={"yunet": weights})
    assert model_files(given)["yunet"] == weights
    fetched.parent.mkdir(parents=True)
    shutil.copyfile(weights, fetched)
    assert model_files(facesieve.load_preset("thorough"))["yunet"] == fetched
    assert missing_downloads("thorough") == []


def test_thorough_finds_more_than_default_even_without_yunet():
    usual, thorough = (run("scenes/test", one, 8).totals for one in ("default", "thorough"))
    assert thorough.recall > usual.recall and thorough.precision >= 0.9


def test_yunets_opinion_adds_faces_and_takes_none_in_the_dark():
    preset = facesieve.load_preset("thorough", files={"yunet": shared("models/yunet_n.onnx")})
    alone, fused = (run("scenes/test", one, 8).totals for one in ("thorough", preset))
    assert fused.recall > alone.recall and fused.precision >= 0.85
    frame, people = synthetic_frame(0)
    kept = facesieve.Pipeline(preset)(facesieve.Frame(frame.colour // 12))
    assert [sum(on_head(face.box, person.box) for face in kept) for person in people] == [1, 1]
