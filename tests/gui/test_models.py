from dataclasses import replace

import pytest

from facesieve.core.errors import FacesieveError
from facesieve.core.labels import FrameLabels


@pytest.fixture
def models(open_window, small_copy):
    return open_window(small_copy("sofa", 2)).models


def test_a_drag_is_judged_at_once_and_is_one_step_of_undo(models):
    start = models.settings.preset
    assert models.analysis.judgement.kept.any()
    for high in (0.2, 0.1, 0.08):
        models.settings.drag(start.with_limits("size", "width", high=high))
    assert not models.analysis.judgement.kept.any()
    models.settings.set(models.settings.preset)
    assert len(models.history.done) == 1
    models.history.undo()
    assert models.settings.preset == start
    assert models.analysis.judgement.kept.any()


def test_undo_takes_back_labels_and_settings_in_one_order(models):
    before = models.labels.get(1)
    models.labels.edit({1: FrameLabels(checked=True)}, "clear")
    models.settings.set(models.settings.preset.with_filter("size", enabled=False))
    assert models.analysis.judgement.totals.false_positives > 0
    models.history.undo()
    assert models.settings.preset.filters["size"].enabled
    assert models.labels.get(1) != before
    models.history.undo()
    assert models.labels.get(1) == before
    assert models.analysis.judgement.totals.false_positives == 0


def test_a_candidate_stays_selected_when_its_number_changes(models, settle):
    last = len(models.analysis.judgement) - 1
    x = models.analysis.judgement["x"][last]
    models.selection.select_candidate(last)
    assert models.frames.index == 1
    preset = models.settings.preset.with_detector("vj", enabled=True)
    models.settings.set(replace(preset, merging=replace(preset.merging, across_detectors=False)))
    settle(models)
    assert models.selection.candidate != last
    assert models.analysis.judgement["x"][models.selection.candidate] == x


def test_a_newer_task_replaces_an_older_and_failures_become_messages(models, settle):
    def fail():
        raise FacesieveError("no such file")

    results = []
    models.tasks.run(lambda: "old", results.append, key="k")
    models.tasks.run(lambda: "new", results.append, key="k")
    models.tasks.run(fail, results.append)
    settle(models)
    assert results == ["new"]
    assert "no such file" in models.messages.standing
