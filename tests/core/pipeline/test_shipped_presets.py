from dataclasses import replace

import pytest

import facesieve
from facesieve.core.pipeline.measure import measure_frame
from facesieve.core.pipeline.plan import Plan
from support import shared


@pytest.mark.parametrize(("preset", "least"), [("default", 0.94), ("live", 0.88)])
def test_a_preset_finds_the_faces_of_a_recording(preset, least):
    totals = facesieve.run(shared("rgbd/sofa"), preset, workers=0, cache=False).totals
    assert totals.dr >= least
    assert totals.false_positives == totals.extras == 0


def test_default_keeps_no_printed_face():
    judgement = facesieve.run(shared("rgbd/empty_photos"), workers=0, cache=False).judgement
    assert judgement.unfiltered.totals.false_positives > 0
    assert judgement.totals.false_positives == 0


@pytest.mark.parametrize("preset", ["default", "live"])
@pytest.mark.parametrize("missing", ["colour", "depth"])
def test_a_preset_finds_faces_with_either_stream_alone(preset, missing):
    frame = replace(facesieve.open_dataset(shared("rgbd/sofa")).load(0), **{missing: None})
    result = measure_frame(frame, Plan.of(facesieve.load_preset(preset)))
    assert len(result.rows) > 0 and not result.faults
