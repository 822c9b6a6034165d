"""`facesieve train` on a user's own labelled pictures."""

import sys

import cv2
import numpy as np
import pytest
from skimage.data import astronaut

from facesieve import Pipeline, load_preset
from facesieve.analysis.fitted import frame_marks, marks_in
from facesieve.analysis.training import labelled_data, training_data
from facesieve.cli.main import main
from facesieve.core.geometry import Box
from facesieve.core.model_files import load_model, shipped_model
from facesieve.core.training.muon import Muon
from facesieve.datasets.labels.dataset_labels import DatasetLabels
from facesieve.datasets.recordings.dataset import OpenOptions, open_dataset
from support import shared

HEADER = "file,x,y,width,height,right_eye_x,right_eye_y,left_eye_x,left_eye_y,ignore,checked"
EYES = (102, 50), (123, 52)
FACE = ",".join(map(str, (*Box.from_eyes(*EYES), *EYES[0], *EYES[1])))


@pytest.fixture
def pictures(tmp_path):
    """Five portraits: the fourth is not checked, and the head in the fifth is ignored."""
    folder = tmp_path / "pictures"
    folder.mkdir()
    portrait = cv2.resize(astronaut()[:300, :, ::-1], (256, 150), interpolation=cv2.INTER_AREA)
    for number in range(5):
        cv2.imwrite(str(folder / f"{number}.png"), portrait)
    rows = [f"{number}.png,{FACE},{int(number == 4)},{int(number != 3)}" for number in range(5)]
    (folder / "labels.csv").write_text("\n".join([HEADER, *rows]))
    return folder


@pytest.fixture
def train(monkeypatch, capsys):
    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["facesieve", "train", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, "".join(capsys.readouterr())

    return call


def test_faces_come_from_labels_and_backgrounds_from_checked_frames_without_heads(pictures):
    dataset = open_dataset(pictures)
    data = labelled_data(DatasetLabels(dataset))
    assert (len(data.faces), len(data.backgrounds), len(data.frames)) == (4, 4, 0)

    frame, face = dataset.load(0), data.faces[0]
    x, y = face.eyes[0].astype(int)
    np.testing.assert_array_equal(face.picture()[y, x : x + 21], frame.colour[50, 102:123])
    for background in data.backgrounds:
        assert not background.picture()[Box.from_eyes(*EYES).slices(frame.shape)].any()
        np.testing.assert_array_equal(background.picture()[:, 160:], frame.grey[:, 160:])


def test_a_data_folders_recordings_give_frames_and_no_faces():
    data = training_data(shared("rgbd").parent)
    assert (len(data.faces), len(data.backgrounds), len(data.frames)) == (11151, 1891, 182)
    assert all(frame.group == frame.recording for frame in data.frames)
    assert data.frames[0].frame().depth is not None


def test_the_seed_decides_the_model(train, pictures, tmp_path):
    leaves = []
    for seed in (1, 1, 2):
        code, said = train("npd", pictures, "-o", tmp_path / "a.npz", "--effort", 0, "--seed", seed)
        assert code == 0 and "Held-out clear faces found" in said
        leaves.append(load_model("npd", tmp_path / "a.npz")["leaves"])
    assert np.array_equal(leaves[0], leaves[1]) and not np.array_equal(leaves[0], leaves[2])


@pytest.mark.parametrize(
    ("model", "output", "more", "message"),
    [
        ("crops", "a.npz", (), "There is no model 'crops' to train. The models are: "),
        ("fl", "a.npz", ("--fine-tune",), "cannot be fine-tuned"),
        ("fl", "absent/a.npz", (), "Cannot write"),
        ("fl", "pictures/labels.csv", (), "Choose another name"),
        ("fl", "a.npz", ("--labels", "none"), "faces with both eyes labelled"),
    ],
)
def test_refusals_come_before_training_and_change_nothing(
    train, pictures, tmp_path, model, output, more, message
):
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    code, said = train(model, pictures, "-o", tmp_path / output, *more)
    assert code == 2 and message in said
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_fine_tuning_learns_from_boxes_alone_and_spares_its_start(train, pictures, tmp_path):
    rows = [f"{number}.png,{FACE.rsplit(',', 4)[0]},,,,,0,1" for number in range(5)]
    (pictures / "labels.csv").write_text("\n".join([HEADER, *rows]))
    mine = tmp_path / "mine.npz"
    code, said = train("anypose", pictures, "-o", mine, "--fine-tune", "--effort", 0.003)
    assert code == 0 and "Held out, before: 1 of 1 faces" in said and "Held out: 1 of 1" in said
    tuned, shipped = load_model("anypose", mine), load_model("anypose")
    assert not np.array_equal(tuned["verifier.1.bias"], shipped["verifier.1.bias"])
    assert np.array_equal(tuned["depth"], shipped["depth"])
    own = set(frame_marks(open_dataset(pictures), range(5)))
    assert marks_in(mine) == own | marks_in(shipped_model("anypose")) > own
    code, said = train("anypose", pictures, "-o", mine, "--from", mine)
    assert code == 2 and "is one of the files being read" in said


def test_a_stopped_training_resumes_to_the_same_model(train, pictures, tmp_path, monkeypatch):
    monkeypatch.setattr("facesieve.core.training.rounds.STEPS_A_ROUND", 1)
    monkeypatch.setattr("facesieve.core.detectors.anypose.train.MINED_A_ROUND", 4)
    arguments = "anypose", pictures, "--effort", 0.000035, "-o"
    assert train(*arguments, tmp_path / "whole.npz")[0] == 0
    steps, step = [], Muon.step

    def stopping_at_the_fourth(*given):
        steps.append(step(*given))
        if len(steps) == 4:
            raise KeyboardInterrupt

    monkeypatch.setattr(Muon, "step", stopping_at_the_fourth)
    code, said = train(*arguments, tmp_path / "resumed.npz")
    assert code == 130 and "resumes" in said and not (tmp_path / "resumed.npz").exists()
    assert train(*arguments, tmp_path / "resumed.npz")[0] == 0 and len(steps) == 5
    whole, resumed = (load_model("anypose", tmp_path / f"{n}.npz") for n in ("whole", "resumed"))
    assert all(np.array_equal(whole[name], resumed[name]) for name in whole)


def test_a_verifier_that_is_trained_for_fused_is_used(train, pictures, tmp_path):
    mine = tmp_path / "mine.npz"
    assert train("fused", pictures, "--effort", 0.0001, "-o", mine)[0] == 0
    frame = open_dataset(pictures).load(0)
    shipped, own = (
        Pipeline(load_preset("thorough", files=files).with_detector("fused", threshold=-3))(frame)
        for files in ({}, {"fused": mine})
    )
    assert shipped[0].score > own[0].score + 1  # three steps have taught it nothing


def test_a_test_only_recording_teaches_nothing(pictures):
    dataset = open_dataset(pictures, OpenOptions(test_only=True))
    assert not any(vars(labelled_data(DatasetLabels(dataset))).values())
