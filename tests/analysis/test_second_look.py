import pytest
from portrait_recording import write_portraits

from facesieve import OpenOptions, open_dataset, run
from facesieve.analysis.notices import notices
from facesieve.analysis.second_look import second_look


def portraits(folder):
    return write_portraits(folder / "a", 3, labels=False, masked=False)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_the_advised_turn_sets_the_recording_upright(tmp_path, turns, mirrored):
    options = OpenOptions(turns=turns, mirrored=mirrored)
    advice = second_look(open_dataset(portraits(tmp_path), options), [0, 1])
    assert (advice and advice.settings) == ({"turns": 0} if turns else None)


def test_a_run_names_the_flag(tmp_path):
    dataset = open_dataset(portraits(tmp_path), OpenOptions(turns=1))
    assert "on its side" in " ".join(notices(run(dataset, "live", workers=1)))


def test_a_unit_by_which_no_face_is_found_is_named(tmp_path):
    dataset = open_dataset(portraits(tmp_path), OpenOptions(depth_unit="m"))
    assert second_look(dataset, [0, 1, 2]).settings == {"depth_unit": "mm"}
