"""How `fused` puts its evidence together."""

import numpy as np
import pytest

from facesieve import Frame, Search
from facesieve.core.detectors.anypose.detector import MODEL
from facesieve.core.detectors.base import SCORE
from facesieve.core.detectors.fused import detector as fused

FRAME, SEARCH = Frame(np.zeros((240, 320, 3), np.uint8)), Search(-9, borrowed=(MODEL, None))


@pytest.fixture
def scores(monkeypatch):
    """Of these boxes with log odds in colour, about each of which the depth has `said` this."""

    def run(rows, said=np.nan):
        faces = np.array([(x, y, w, h, s, x, y, x + w, y, 0) for x, y, w, h, s in rows], float)
        shapes = np.full(len(rows), said), np.zeros(len(rows))
        monkeypatch.setattr(fused, "_faces_in_colour", lambda *_: faces)
        monkeypatch.setattr(fused.depth_evidence, "shapes", lambda *_: shapes)
        return (fused.detect(FRAME, SEARCH)[:, SCORE] - fused.WITHOUT_YUNET).tolist()

    return run


@pytest.mark.parametrize(("said", "score"), [(np.nan, 3), (-20, 1), (-4, 3), (20, 7)])
def test_the_depth_counts_for_a_face_and_against_it(scores, said, score):
    assert scores([(100, 100, 40, 50, 3)], said) == [score]


def test_a_forehead_is_no_second_face_but_a_neighbour_is(scores):
    face, forehead, neighbour = (100, 100, 40, 50, 12), (104, 88, 32, 32, 8), (136, 100, 40, 50, 5)
    assert scores([face, forehead, neighbour]) == [12, 1, 5]


@pytest.mark.parametrize("size", [(240, 320), (1080, 1920)])
def test_a_box_in_the_mirror_image_comes_back_to_its_place(size):
    picture = np.zeros((*size, 3), np.uint8)
    picture[40:100, 20:60] = 255
    rows, columns = np.nonzero(fused._mirror_image(picture)[..., 0] > 127)
    box = columns.min() - 0.5, rows.min() - 0.5, np.ptp(columns) + 1, np.ptp(rows) + 1
    assert fused._unmirrored(np.array([(*box, 7)]), picture).tolist() == [[19.5, 39.5, 40, 60, 7]]
