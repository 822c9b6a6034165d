import cv2
import numpy as np
import pytest
from hand import Hand, wait_until

from facesieve.core.pipeline.preset import Preset
from facesieve.gui.panes import rendering

WALLS_MM = [1000] * 5 + [3000, 3010, 3000, 3020]


@pytest.fixture
def hand(open_window, drawn):
    """A wall that jumps back once, and then only trembles."""
    colour = np.zeros((48, 64, 3), np.uint8)
    folder = drawn(colour, np.ones((48, 64), np.uint16))
    for number, wall in enumerate(WALLS_MM):
        cv2.imwrite(folder / f"color/{number}.png", colour + number)
        cv2.imwrite(folder / f"depth/{number}.png", np.full((48, 64), wall, np.uint16))
    hand = Hand(open_window(folder, preset=Preset()))
    hand.key("2")
    hand.look()
    return hand


def step_to_a_decoded_frame(hand):
    frames = hand.window.document.frames
    wait_until(lambda: frames.index + 1 in frames._decoded)
    wait_until(lambda: all(future.done() for future in frames._decoded.values()))
    hand.key("D")
    hand.look()
    return hand.window.workspace.scene.pictures.depth_range


def test_the_depth_range_follows_a_jump_and_not_a_tremble(hand):
    ranges = [step_to_a_decoded_frame(hand) for _ in WALLS_MM[1:]]
    assert ranges == [pytest.approx((0.9, 1.1))] * 4 + [pytest.approx((2.9, 3.1))] * 4


def test_frames_after_a_jump_in_depth_are_rendered_only_once(hand, monkeypatch):
    for _ in range(4):
        step_to_a_decoded_frame(hand)
    frames = hand.window.document.frames
    wait_until(lambda: 8 in frames._decoded and frames._decoded[8].done())
    monkeypatch.setattr(rendering, "render", lambda *_: pytest.fail("It was rendered again."))
    for _ in range(4):
        step_to_a_decoded_frame(hand)
    assert frames.index == 8


def test_a_locked_range_holds_for_frames_that_were_prepared_before(hand):
    *_, locked = (step_to_a_decoded_frame(hand) for _ in range(4))
    hand.window.workspace.scene.pictures.lock_depth_range(True)
    assert step_to_a_decoded_frame(hand) == locked
    hand.window.workspace.scene.pictures.lock_depth_range(False)
    assert step_to_a_decoded_frame(hand) == pytest.approx((2.9, 3.1), abs=0.02)
