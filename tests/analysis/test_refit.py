from dataclasses import replace

import pytest

import facesieve
from facesieve import FacesieveError, Preset
from facesieve.analysis.demo import write_synthetic_recording
from facesieve.analysis.refit import Cancelled, refit

PRESET = Preset().with_only_detectors(["net"]).with_only_filters(["learned"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Its dummies have the shape of a head, so only a refit can learn to reject them."""
    folder = tmp_path_factory.mktemp("dummies")
    write_synthetic_recording(folder, frames=6)
    return folder


def analysed(folder, preset=PRESET):
    return facesieve.run(folder, preset, workers=0, cache=False)


def test_a_refit_learns_the_decoys_and_its_model_is_used(folder):
    result, steps = analysed(folder), []
    refitted = refit(result.dataset, result.judgement, progress=lambda *step: steps.append(step))
    assert refitted.before == result.totals
    assert refitted.after.hits == refitted.before.hits == 10
    assert refitted.after.false_positives < refitted.before.false_positives
    assert (refitted.folds, refitted.by_recording, refitted.after.checked) == (5, False, 5)
    assert [done for done, _ in steps] == list(range(steps[0][1]))

    again = analysed(folder, PRESET.with_filter("learned", file=refitted.save("a/b: c")))
    assert again.totals.hits == 10
    assert again.totals.false_positives <= refitted.after.false_positives
    # What the first refit saw must not leak into the second one's held-out figures.
    assert refit(again.dataset, again.judgement).after == refitted.after


def test_a_refit_can_be_cancelled(folder):
    result = analysed(folder)
    with pytest.raises(Cancelled):
        refit(result.dataset, result.judgement, cancelled=lambda: True)


@pytest.mark.parametrize("checked", [0, 1])
def test_too_few_checked_frames_are_refused(folder, checked):
    result = analysed(folder)
    labels = result.judgement.labels
    labels = replace(labels, checked=labels.checked & (labels.checked.cumsum() <= checked))
    with pytest.raises(FacesieveError, match=f"checked and analysed: {checked}"):
        refit(result.dataset, replace(result.judgement, labels=labels))
