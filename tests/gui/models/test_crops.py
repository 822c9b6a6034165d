from functools import partial

import pytest
from hand import wait_until
from PySide6.QtCore import QObject

import facesieve
from facesieve.core.geometry import Box
from facesieve.gui.models.crops import MOST_ASKERS, Crops
from facesieve.gui.models.messages import Messages
from facesieve.gui.models.tasks import Tasks

A, B = Box(1, 1, 9, 9), Box(2, 2, 9, 9)


@pytest.fixture
def start(qapp, portraits):
    """`start(cut)`: crops of three frames, of which the last is damaged, and a wait for them."""
    parent, folder = QObject(), portraits(3)
    tasks, dataset = Tasks(Messages(parent), parent), facesieve.open_dataset(folder)
    (folder / dataset.ids[2]).write_bytes(b"damaged")

    def start_(cut, most=400):
        crops = Crops(
            lambda i: partial(dataset.load, i), tasks, cut, blank="blank", most=most, parent=parent
        )
        return crops, lambda: wait_until(lambda: not tasks.busy)

    yield start_
    tasks.close()


def test_each_box_is_cut_once_from_its_own_frame(start):
    cut = []
    crops, finish = start(lambda frame, box: cut.append(box) or (frame.id, box), most=1)
    boxes = [(0, A), (1, A), (2, A), (0, B)]
    assert crops.get("strip", boxes) == [None] * 4
    crops.get("sheet", boxes[:2])
    finish()
    wanted = [("color/000.jpg", A), ("color/001.jpg", A), "blank", ("color/000.jpg", B)]
    assert crops.get("strip", boxes) == wanted
    finish()
    assert len(cut) == 3


def test_a_picture_serves_until_it_is_cut_in_the_new_way(start):
    crops, finish = start(lambda *_: "small")
    crops.get("tile", [(0, A)])
    finish()
    crops.get("other tile", [(1, A)])
    crops.cut_with(lambda *_: "large", most=9)
    assert crops.get("tile", [(0, A)]) == ["small"]
    finish()
    assert crops.get("tile", [(0, A), (1, A)]) == ["large", "large"]


def test_what_was_scrolled_past_is_not_cut(start):
    cut = []
    crops, finish = start(lambda _, box: cut.append(box.x))
    for place in range(3 * MOST_ASKERS):
        crops.get(place, [(0, A._replace(x=place))])
    finish()
    assert cut == [0, *range(2 * MOST_ASKERS, 3 * MOST_ASKERS)]
