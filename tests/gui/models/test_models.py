from dataclasses import replace

import numpy as np
import pytest
from label_support import make_pictures

from facesieve.core.errors import FacesieveError
from facesieve.core.labels.faces import FrameLabels


@pytest.fixture
def document(open_window, portraits):
    return open_window(portraits(2)).document


def test_a_drag_is_judged_at_once_and_is_one_step_of_undo(document):
    start = document.settings.preset
    assert document.analysis.judgement.kept.any()
    for high in (0.2, 0.1, 0.08):
        document.settings.drag(start.with_limits("size", "width", high=high))
    assert not document.analysis.judgement.kept.any()
    document.settings.set(document.settings.preset)
    assert len(document.history.done) == 1
    document.history.undo()
    assert document.settings.preset == start
    assert document.analysis.judgement.kept.any()


def test_undo_takes_back_labels_and_settings_in_one_order(document):
    before = document.labels.get(1)
    document.labels.edit({1: FrameLabels(checked=True)}, "clear")
    document.settings.set(document.settings.preset.with_filter("size", enabled=False))
    assert document.analysis.judgement.totals.false_positives > 0
    document.history.undo()
    assert document.settings.preset.filters["size"].enabled
    assert document.labels.get(1) != before
    document.history.undo()
    assert document.labels.get(1) == before
    assert document.analysis.judgement.totals.false_positives == 0


def test_a_candidate_stays_selected_when_its_number_changes(document, settle):
    last = len(document.analysis.judgement) - 1
    x = document.analysis.judgement["x"][last]
    document.selection.select_candidate(last)
    assert document.frames.index == 1
    preset = document.settings.preset.with_detector("vj", enabled=True)
    document.settings.set(replace(preset, merging=replace(preset.merging, across_detectors=False)))
    settle(document)
    assert document.selection.candidate != last
    assert document.analysis.judgement["x"][document.selection.candidate] == x


@pytest.mark.parametrize("cores", [2, 8])
def test_steps_and_jumps_show_each_frames_own_pixels(
    open_window, settle, tmp_path, monkeypatch, cores
):
    monkeypatch.setattr("os.cpu_count", lambda: cores)
    document = open_window(
        make_pictures(tmp_path / "walk", [f"{n}.png" for n in range(12)])
    ).document
    for index in (1, 2, 3, 4, 5, 4, 3, 11, 0, 7):
        document.frames.go_to(index)
        settle(document)
        assert np.array_equal(document.frames.frame.colour, document.dataset.load(index).colour)
    assert document.frames.loader(7)() is document.frames.frame
    assert document.frames.loader(6)().id == "6.png"


def test_a_newer_task_replaces_an_older_and_failures_become_messages(document, settle):
    def fail():
        raise FacesieveError("no such file")

    results = []
    document.tasks.run(lambda: "old", results.append, key="k")
    document.tasks.run(lambda: "new", results.append, key="k")
    document.tasks.run(fail, results.append)
    settle(document)
    assert results == ["new"]
    assert "no such file" in document.messages.standing
