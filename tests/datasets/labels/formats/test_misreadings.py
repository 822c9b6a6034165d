"""Files that look like their format and mean something else: read right, or refused by name."""

import json

import pytest
from label_support import labelled, make_pictures, with_faces
from made_videos import moving_picture, write_video

from facesieve.core.errors import FacesieveError
from facesieve.core.labels.faces import FrameLabels
from facesieve.datasets.labels.convert import placed_on
from facesieve.datasets.labels.formats import hdf5
from facesieve.datasets.labels.formats.base import Entry
from facesieve.datasets.recordings.dataset import open_dataset

BOX = (9.5, 19.5, 30, 40)


@pytest.fixture
def place(tmp_path):
    """Writes files into a folder of labels, and puts that on these pictures of 160x120."""

    def run(files, pictures="a.png b.png"):
        for name, content in files.items():
            (file := tmp_path / "labels" / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(content if isinstance(content, str) else json.dumps(content))
        if pictures.endswith(".mp4"):
            data = write_video(tmp_path / pictures, map(moving_picture, range(4)))
        else:
            data = make_pictures(tmp_path / "data", pictures.split())
        dataset = open_dataset(data)
        placed = placed_on(dataset, tmp_path / "labels")
        placed.faces = [face for own in placed.labels.values() for face in own.faces]
        placed.names = [dataset.ids[index] for index, own in placed.labels.items() if own.faces]
        return placed

    return run


def coco(*annotations, classes=("face",)):
    return {
        "images": [{"id": 1, "file_name": "a.png"}],
        "categories": [{"id": number, "name": name} for number, name in enumerate(classes)],
        "annotations": [{"image_id": 1, "category_id": 0, **own} for own in annotations],
    }


def yolo_frames(numbers, with_face):
    return {
        f"obj_train_data/frame_{number:06}.txt": "0 .5 .5 .2 .2" * (number == with_face)
        for number in numbers
    }


def named(*numbers):
    return " ".join(f"frame_{number:06}.png" for number in numbers)


@pytest.mark.parametrize(
    ("numbers", "pictures", "wanted"),
    [
        (range(4), "clip.mp4", ["clip.mp4#frame_000002"]),
        ((0, 2), "clip.mp4", ["clip.mp4#frame_000002"]),
        (range(1, 5), "clip.mp4", ["clip.mp4#frame_000001"]),  # drawn on FFmpeg's pictures
        ((1, 2), "clip.mp4", []),  # which could be either
        (range(4), named(1, 2, 3, 4), [named(3)]),
        (range(4), named(1, 3, 4), [named(3)]),
        (range(4), named(1, 2, 3), [named(2)]),  # the first picture was deleted
        (range(1, 5), named(1, 2, 3, 4), [named(2)]),
        (range(4), "u.png v.png w.png x.png", ["w.png"]),
    ],
)
def test_cvats_names_of_frames_count_from_zero(place, numbers, pictures, wanted):
    assert place(yolo_frames(numbers, 2), pictures).names == wanted


def test_names_of_frames_that_could_be_one_off_are_refused(place):
    with pytest.raises(FacesieveError, match="one frame off"):
        place(yolo_frames(range(3), 2), named(1, 2, 3, 4, 5))


def cvat_track(size, mode):
    task = f"<meta><task><size>{size}</size><mode>{mode}</mode></task></meta>"
    box = '<box frame="1" xtl="9" ytl="9" xbr="50" ybr="60"/>'
    return {"v.xml": f'<annotations>{task}<track id="0" label="face">{box}</track></annotations>'}


def test_cvat_may_have_sorted_pictures_by_their_letters(place):
    with pytest.raises(FacesieveError, match="10 before 2"):
        place(cvat_track(3, "annotation"), "1.png 2.png 10.png")


def test_frames_that_may_have_been_counted_otherwise_are_questioned(place, tmp_path):
    assert "made on 2 frames" in place(cvat_track(2, "interpolation"), "clip.mp4").remarks[-1]
    (tmp_path / "labels/v.xml").unlink()
    placed = place({"gt.txt": "3,1,10,10,30,30,1,1,1"}, "1.png 2.png 4.png 5.png")
    assert "skip a number after 2.png" in placed.remarks[-1]


def test_the_store_of_a_video_can_be_imported(tmp_path):
    video = write_video(tmp_path / "clip.mp4", map(moving_picture, range(4)))
    labelled(video, {2: with_faces(20)})
    placed = placed_on(open_dataset(video), tmp_path / "clip.mp4.facesieve-labels/labels.sqlite")
    assert placed.labels == {2: with_faces(20)}


POSE = "0 .5 .5 .2 .3 .45 .45 .55 .45"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.json": coco({"bbox": [0.1, 0.2, 0.3, 0.4]})}, "a pixel or two wide"),
        ({"a.json": coco({"bbox": [70, 60, 99, 99]}, {"bbox": [99, 9, 140, 50]})}, "two corners"),
        ({"a.json": coco({"bbox": [90, 60, 20, 20], "keypoints": [0.6, 0.5, 2] * 2})}, "far from"),
        ({"w.txt": "a.png\n2\n70 60 99 99\n99 9 140 50"}, "two corners"),
        ({"list_bbox.txt": "image_id x_1 y_1 width height\na.png 622 257 564 781"}, "outside"),
        ({"a.txt": POSE, "b.txt": f"{POSE} .5 .5"}, "some have 9 numbers and others 11"),
        ({"a.txt": "0 .93 .5 .5 .2 .3\n0 .88 .2 .4 .1 .15"}, "only then a confidence"),
        ({"a.txt": "2 .5 .5 .2 .2", "classes.txt": "cat\n\nface\ndog"}, "line 2: it is blank"),
        ({"t.csv": "ImageID,LabelName,XMin,XMax,YMin,YMax\na,/m/0k,.1,.3,.1,.4"}, "Say which"),
        ({"a.json": coco({"bbox": [9, 9, 30, 30]}, classes=["cat face"])}, "Say which"),
    ],
)
def test_numbers_that_cannot_mean_what_the_format_says_are_refused(place, files, cause):
    with pytest.raises(FacesieveError, match=cause):
        place(files)


def test_close_ups_that_the_picture_cuts_off_are_no_corners(place):
    boxes = [10, 30, 100, 150], [20, 40, 100, 120], [120, 9, 30, 30]
    assert len(place({"a.json": coco(*({"bbox": box} for box in boxes))}).faces) == 3


def test_an_animals_face_and_a_face_shield_are_no_faces(place):
    classes = "Human face", "face with shield", "cat face", "face shield"
    boxes = ({"bbox": [30 * number, 9, 20, 20], "category_id": number} for number in range(4))
    placed = place({"a.json": coco(*boxes, classes=classes)})
    assert [face.attributes["class"] for face in placed.faces] == [*classes[:2]]
    assert "as faces: 'Human face'" in placed.remarks[0]


def test_an_ellipse_without_its_last_number_is_no_box_with_a_score(place):
    (face,) = place({"fold.txt": "a.png\n1\n20 15 1.5707963 24.5 39.5"}).faces
    assert face.box == pytest.approx(BOX)


@pytest.mark.parametrize(
    "table",
    [
        "filename,width,height,x_min,y_min,w,h\na.png,160,120,10,20,30,40",
        "filename,width,height,left,top,bbox_width,bbox_height\na.png,160,120,10,20,30,40",
        "image,x_center,y_center,width,height\na.png,25,40,30,40",
        f"image,cx,cy,w,h\na.png,{25 / 160},{40 / 120},{30 / 160},{40 / 120}",
        "name,x1,x2,y1,y2,classname\na.png,10,40,20,60,face\na.png,1,50,1,50,dog",
        "image,xmin,ymin,xmax,ymax,class,name\na.png,10,20,40,60,0,face\na.png,1,1,9,9,1,dog",
    ],
)
def test_other_tools_tables(place, table):
    assert [face.box for face in place({"t.csv": table}).faces] == [pytest.approx(BOX)]


def test_another_tools_table_may_name_the_eyes_by_the_pictures_sides(place):
    eyes = ",".join(f"{side}_eye_center_{axis}" for side in ("left", "right") for axis in "xy")
    (face,) = place({"t.csv": f"image,x1,y1,x2,y2,{eyes}\na.png,10,20,40,60,18,35,32,35"}).faces
    assert (face.right_eye, face.left_eye) == ((18, 35), (32, 35))


BRUSH = {"id": "b", "type": "brushlabels", "value": {"rle": [1], "brushlabels": ["Face"]}}
LINE = {"label": "face", "shape_type": "line", "points": [[1, 1], [50, 50]]}


@pytest.mark.parametrize(
    "content",
    [
        [{"data": {"image": "a.png"}, "annotations": [{"result": [BRUSH]}]}],
        {"shapes": [LINE], "imagePath": "a.png"},
    ],
)
def test_a_face_without_a_box_does_not_make_its_frame_empty(place, content):
    placed = place({"a.json": content})
    assert placed.labels == {} and "unchecked for 1 face" in placed.remarks[0]


def studio_track(rate, *keyframes):
    """On a video of four frames at 30 a second."""
    box = {"y": 25, "width": 25, "height": 50}
    sequence = [box | key | {"time": key["frame"] / rate} for key in keyframes]
    counts = {"framesCount": round(4 / 30 * rate), "duration": 4 / 30}
    return {"sequence": sequence, "labels": ["Face"], **counts}


@pytest.mark.parametrize("is_short", [False, True])
@pytest.mark.parametrize(
    ("rate", "keyframes", "lefts"),
    [
        (30, [{"frame": 1, "x": 0}, {"frame": 3, "x": 50, "enabled": False}], {0: 0, 1: 16, 2: 32}),
        (30, [{"frame": 1, "x": 0, "enabled": False}, {"frame": 3, "x": 50}], {0: 0, 2: 32, 3: 32}),
        (15, [{"frame": 2, "x": 25, "enabled": False}], {2: 16}),
    ],
)
def test_label_studios_tracks_in_a_video(place, is_short, rate, keyframes, lefts):
    video, track = {"video": "/data/upload/1/0a1b2c3d-clip.mp4"}, studio_track(rate, *keyframes)
    result = {"id": "a", "type": "videorectangle", "value": track}
    task = {"data": video, "annotations": [{"result": [result]}]}
    short = video | {"id": 1, "annotation_id": 1, "box": [track]}
    labels = place({"a.json": [short if is_short else task]}, "clip.mp4").labels
    found = {index: (face.box, face.person) for index, own in labels.items() for face in own.faces}
    assert found == {index: ((left - 0.5, 11.5, 16, 24), "1") for index, left in lefts.items()}
    assert [own.checked for own in labels.values()] == [True] * 4


def test_label_studios_tracks_are_counted_before_they_are_filled_in(place, monkeypatch):
    monkeypatch.setattr("facesieve.datasets.labels.formats.base.MOST_FRAMES", 7)
    monkeypatch.delattr("facesieve.datasets.labels.formats.label_studio_video.Stretch.boxes")
    tracks = [studio_track(30, {"frame": 1, "x": 0})] * 2
    with pytest.raises(FacesieveError, match=r"a\.json.*8 frames are over the limit"):
        place({"a.json": [{"video": "clip.mp4", "annotation_id": 1, "box": tracks}]}, "clip.mp4")


def test_the_faces_in_hdf5_are_counted_before_they_are_made(tmp_path, monkeypatch):
    crowd = FrameLabels(with_faces(10).faces * 10_001)
    (file := tmp_path / "a.h5").write_bytes(hdf5.write([Entry("a.png", crowd, size=(160, 120))]))
    monkeypatch.delattr(hdf5, "face_from_cells")
    with pytest.raises(FacesieveError, match=r"a\.h5.*10,001 faces are over the limit"):
        hdf5.read(file, None)


def test_label_studios_track_of_another_video_is_refused(place):
    track = studio_track(30, {"frame": 1, "x": 0}) | {"duration": 60}
    with pytest.raises(FacesieveError, match=r"lasts 60\.0 s"):
        place({"a.json": [{"video": "clip.mp4", "annotation_id": 1, "box": [track]}]}, "clip.mp4")


def test_pascal_voc_under_the_root_of_cvat_is_not_read_as_empty(place):
    edges = "<xmin>11</xmin><ymin>21</ymin><xmax>40</xmax><ymax>60</ymax>"
    face = f"<object><name>face_mask</name><bndbox>{edges}</bndbox></object>"
    placed = place({"a.xml": f"<annotations>\n<filename>a.png</filename>{face}</annotations>"})
    assert [face.box for face in placed.faces] == [BOX]
