import numpy as np
import pytest

from facesieve.core.detectors.base import Search
from facesieve.core.errors import FacesieveError
from facesieve.core.frame import Frame
from facesieve.datasets.csv_detector import DETECTOR


def detect(table, frame_id, floor=0.0):
    frame = Frame(np.zeros((4, 4, 3), np.uint8), id=frame_id)
    return DETECTOR.detect(frame, Search(floor, file=table))


def test_rows_above_the_floor_with_or_without_eyes(tmp_path):
    (table := tmp_path / "mine.csv").write_text(
        "file,score,x,y,width,height,right_eye_x,right_eye_y,left_eye_x,left_eye_y\n"
        "a.png,0.5,1,2,30,40,9,9,20,9\na.png,0.25,5,6,30,40,,,,\nb.png\n"
    )
    wanted = [[1, 2, 30, 40, 9, 9, 20, 9, 0.5], [5, 6, 30, 40, *[np.nan] * 4, 0.25]]
    wanted = [[*row, np.nan, 1, 1] for row in wanted]
    np.testing.assert_array_equal(detect(table, "a.png"), wanted)
    assert len(detect(table, "a.png", floor=0.3)) == 1
    assert detect(table, "b.png").shape == detect(table, "c.png").shape == (0, 12)


def test_names_may_be_absolute_bare_or_start_from_the_files_folder(tmp_path):
    (tmp_path / "sofa").mkdir()
    names = ("color/0.png", "D:\\data\\color\\1.png", "2.png")
    rows = "".join(f"{name},1,2,30,40,1\n" for name in names)
    (table := tmp_path / "sofa/mine.csv").write_text("file,x,y,width,height,score\n" + rows)
    ids = ("sofa/color/0.png", "color/1.png", "color/2.png", "desk/color/0.png")
    assert [len(detect(table, frame_id)) for frame_id in ids] == [1, 1, 1, 0]
    with pytest.raises(FacesieveError, match="any folder"):
        detect(table, "desk/color/2.png")


def test_a_parent_folders_table_is_not_taken_for_no_detections(tmp_path):
    rows = "sofa/0.png,1,2,30,40,1\ndesk/0.png,1,2,30,40,1\n"
    (table := tmp_path / "mine.csv").write_text("file,x,y,width,height,score\n" + rows)
    with pytest.raises(FacesieveError, match="several names"):
        detect(table, "0.png")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,x,y,width,height\na.png,1,2,3,4", "score"),
        ("file,x,y,width,height,score\na.png,1,2,3,4,high", "line 2: score is 'high'"),
    ],
)
def test_a_bad_table_is_named(tmp_path, text, cause):
    (table := tmp_path / "mine.csv").write_text(text)
    with pytest.raises(FacesieveError, match=rf"mine\.csv.*{cause}"):
        detect(table, "a.png")
