"""Exports that other tools can use: with people, with pictures, and over nobody's work."""

import json
import sys
from dataclasses import replace
from xml.etree import ElementTree

import cv2
import made_recordings as made
import numpy as np
import pytest
from label_support import face, make_pictures, open_labels

from facesieve.cli.main import main
from facesieve.core.errors import FacesieveError
from facesieve.core.files import WouldOverwrite
from facesieve.core.labels.faces import FrameLabels
from facesieve.datasets.labels.combining import combined, import_changes
from facesieve.datasets.labels.exporting import Gathered, dataset_entries, prepare_export
from facesieve.datasets.labels.extracting import extract_frames
from facesieve.datasets.labels.formats.catalogue import FORMATS
from facesieve.datasets.labels.importing import Placer
from facesieve.datasets.recordings.dataset import OpenOptions, open_dataset
from facesieve.datasets.recordings.formats.hdf5 import write_frames

ATTRIBUTES = {"badge": "007", "glasses": True, "age": 31.5, "person": "<b>", "occluded": True}
ANN = face(20, 20.0, person="Ann & Co", attributes=ATTRIBUTES, labeller="zoe")
WALK = {
    0: FrameLabels((ANN, face(40, 20.0)), checked=True, note="private"),
    1: FrameLabels((replace(ANN, left_eye=None, attributes={}),), checked=True),
    2: FrameLabels((ANN,)),
    3: FrameLabels((ANN, face(40, 20.0, person="2", ignore=True)), checked=True),
}


@pytest.fixture
def folder(tmp_path):
    return made.open3d(tmp_path / "take", ("8", "9", "10", "11", "12"))


@pytest.fixture
def container(tmp_path, folder):
    """A recording whose frames are no files."""
    import h5py

    (path := tmp_path / "in" / "walk.h5").parent.mkdir()
    with h5py.File(path, "w") as file:
        write_frames(file, open_dataset(folder))
    return path


def export(dataset, name, target, labels=WALK, **options):
    gathered = Gathered(dataset_entries(dataset, labels), dataset=dataset, root=dataset.root)
    prepared = prepare_export(gathered, FORMATS[name], **options)
    return prepared.losses + prepared.write(target)


def named(labels):
    return sorted((f.box.x, f.person, f.ignore, sorted(f.attributes.items())) for f in labels.faces)


@pytest.mark.parametrize(
    ("name", "target"),
    [("cvat", "a.xml"), ("cvat-images", "a.xml"), ("coco", "a.json"), ("labelme", "a")],
)
def test_people_and_attributes_survive(tmp_path, folder, name, target):
    export(dataset := open_dataset(folder), name, tmp_path / target)
    placed = Placer(dataset).read(tmp_path / target)
    assert {i: named(own) for i, own in placed.labels.items()} == {
        index: named(WALK[index]) for index in (0, 1, 3)
    }
    assert placed.labels[1].faces[0].left_eye is None


def test_a_track_for_cvat_ends_wherever_its_person_is_not(tmp_path, folder):
    export(open_dataset(folder), "cvat", tmp_path / "a.xml")
    ann, _, left_eye, *_ = ElementTree.parse(tmp_path / "a.xml").findall("track")
    for track, outside in ((ann, "00101"), (left_eye, "0101")):
        assert "".join(shape.get("outside") for shape in track) == outside
    assert [shape.get("frame") for shape in left_eye] == ["0", "1", "3", "4"]


def test_motchallenge_numbers_the_whole_recording_from_one(tmp_path, folder):
    dataset = open_dataset(folder, OpenOptions(start=1))
    said = export(dataset, "mot", tmp_path / "gt.txt", {2: WALK[3]})
    rows = [line.split(",") for line in (tmp_path / "gt.txt").read_text().splitlines()]
    assert [row[:3] + row[6:7] for row in rows] == [["4", "3", "15", "1"], ["4", "2", "35", "0"]]
    assert "People go by numbers: 'Ann & Co is 3'." in said
    back = Placer(dataset).read(tmp_path / "gt.txt").labels
    assert [(f.box, f.ignore) for f in back[2].faces] == [(f.box, f.ignore) for f in WALK[3].faces]


def test_voc_keeps_whole_boxes_and_people(tmp_path, folder):
    export(dataset := open_dataset(folder), "voc", tmp_path / "a")
    back = Placer(dataset).read(tmp_path / "a").labels[3].faces
    assert [(f.person, f.ignore) for f in back] == [("Ann & Co", False), ("2", True)]
    assert back[0].box == pytest.approx(ANN.box, abs=0.5)


@pytest.mark.parametrize("name", ["csv", "hdf5", "coco", "cvat"])
def test_names_and_notes_can_be_left_out(tmp_path, folder, name):
    export(open_dataset(folder), name, tmp_path / "a", anonymous=True)
    content = (tmp_path / "a").read_bytes()
    assert b"person 1" in content
    assert not [word for word in (b"Ann &", b"zoe", b"private") if word in content]


@pytest.mark.parametrize(
    ("name", "target", "picture"),
    [
        ("labelme", "out", "take-frames/take-f000003.png"),
        ("yolo", "out", "images/take-frames/take-f000003.png"),
        ("coco", "out/a.json", "take-frames/take-f000003.png"),
        ("cvat", "out/a.xml", "take-frames/take-f000004.png"),
    ],
)
def test_a_containers_pictures_come_along_and_their_labels_come_back(
    tmp_path, container, name, target, picture
):
    export(dataset := open_dataset(container), name, tmp_path / target)
    written = cv2.imread(str(tmp_path / "out" / picture), cv2.IMREAD_COLOR_RGB)
    np.testing.assert_array_equal(written, made.colour(int(picture[-5])))
    back = Placer(dataset).read(tmp_path / target).labels
    assert sorted(back) == [0, 1, 3]
    assert back[3].faces[0].right_eye == pytest.approx(ANN.right_eye, abs=1e-4)


def test_picture_files_are_copied_only_where_the_tool_would_miss_them(tmp_path, folder):
    dataset, before = open_dataset(folder), set(folder.rglob("*.png"))
    export(dataset, "coco", tmp_path / "one/a.json")
    export(dataset, "yolo", tmp_path / "two", pictures=False)
    export(dataset, "labelme", folder)
    assert set(tmp_path.rglob("*.png")) == before
    export(dataset, "labelme", tmp_path / "three")
    content = json.loads((tmp_path / "three/color/8.json").read_text())
    copy = tmp_path / "three/color" / content["imagePath"]
    assert copy.read_bytes() == (folder / "color/8.png").read_bytes()


@pytest.mark.parametrize("theirs", ["color/11.json", "color/11.png"])
def test_an_export_that_would_replace_anothers_file_writes_nothing(tmp_path, folder, theirs):
    made.save(tmp_path / "out" / theirs, "theirs")
    with pytest.raises(WouldOverwrite, match="11"):
        export(open_dataset(folder), "labelme", tmp_path / "out")
    assert [path.name for path in (tmp_path / "out").rglob("*")] == theirs.split("/")


def test_an_export_replaces_its_own_earlier_files(tmp_path, folder):
    for labels in (WALK, {0: WALK[1]}):
        said = export(open_dataset(folder), "labelme", tmp_path / "out", labels)
    assert "files from before: color/11.json, color/9.json" in said[-1]


class TestExtracting:
    @pytest.mark.parametrize("turns", [0, 1])
    def test_the_folder_opens_as_the_same_frames_and_labels(self, tmp_path, folder, turns):
        made.save(folder / "facesieve.toml", f"turns = {turns}\ntest_only = true")
        dataset = open_dataset(folder, OpenOptions(stride=2))
        extract_frames(dataset, {1: WALK[0], 2: WALK[2]}, tmp_path / "out")
        labels = open_labels(tmp_path / "out")
        assert (len(labels.dataset), labels.dataset.recordings[0].test_only) == (3, True)
        for index in range(3):
            old, new = dataset.load(index), labels.dataset.load(index)
            np.testing.assert_array_equal(old.colour, new.colour)
            np.testing.assert_allclose(old.depth, new.depth, atol=1e-6)
            assert old.camera == new.camera
        back = Placer(dataset).read(tmp_path / "out/labels.csv").labels
        for found in (labels.all(), back):
            assert {i: (own.faces[0].box, own.checked) for i, own in found.items()} == {
                1: (ANN.box, True),
                2: (ANN.box, False),
            }

    def test_times_that_the_new_names_lack_are_listed(self, tmp_path, container):
        dataset = open_dataset(container, OpenOptions(stop=2))
        dataset.times[:] = 1700000000.25, 1700000000.5
        extract_frames(dataset, {}, tmp_path / "out")
        rows = (tmp_path / "out/times.csv").read_text("utf-8-sig").split()[1:]
        again = open_dataset(tmp_path / "out")
        assert rows == [f"{n},{t}" for n, t in zip(again.ids, dataset.times.tolist(), strict=True)]
        assert not again.problems

    def test_the_command_names_a_frame_that_it_cannot_read(self, tmp_path, monkeypatch, capsys):
        for name in ("one", "two/inner"):
            make_pictures(tmp_path / "all" / name)
        (tmp_path / "all/one/b.png").write_bytes(b"")
        monkeypatch.setattr(
            sys, "argv", ["", "extract", str(tmp_path / "all"), str(tmp_path / "o")]
        )
        with pytest.raises(SystemExit, match="1"):
            main()
        assert "b.png" in capsys.readouterr().err
        assert [len(own.frames) for own in open_dataset(tmp_path / "o").recordings] == [2, 3]

    def test_a_stopped_extraction_leaves_nothing(self, tmp_path, folder):
        def progress(done, _total):
            if done == 3:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            extract_frames(open_dataset(folder), {}, tmp_path / "new/out", progress=progress)
        assert not (tmp_path / "new").exists()

    def test_a_recording_is_never_extracted_over_itself(self, folder):
        with pytest.raises(FacesieveError, match="itself"):
            extract_frames(open_dataset(folder), {}, folder, overwrite=True)


def test_an_import_adds_people_to_the_same_faces_and_contests_other_people():
    mine = FrameLabels((face(40, id="a"), face(20, attributes={"hat": "1"})), checked=True)
    theirs = FrameLabels((face(20, person="Ann", attributes={"hat": True}), face(40.004)))
    both = combined(mine, theirs)
    assert [(f.id, f.person, f.box.x) for f in both.faces] == [("a", "", 33.5), ("", "Ann", 13.5)]
    for change in ({"person": "Bo"}, {"attributes": {"hat": "0"}}, {"ignore": True}):
        assert combined(both, FrameLabels((face(40), face(20, **change)))) is None


def test_a_file_without_eyes_names_my_faces_and_leaves_their_eyes():
    mine = FrameLabels((face(20),), checked=True)
    theirs = {0: FrameLabels((face(20, person="7", right_eye=None, left_eye=None),))}
    assert import_changes(lambda _: mine, theirs, ())[0].faces == (face(20, person="7"),)
