import numpy as np
import pytest

import facesieve
from facesieve.analysis.worth_labelling import worth_labelling
from facesieve.core.evaluation.judge import judge
from facesieve.core.evaluation.label_table import LabelTable
from facesieve.core.labels.faces import FrameLabels
from facesieve.core.pipeline.measurements import FrameResult, Measurements, column_names
from facesieve.core.pipeline.plan import Plan
from facesieve.core.pipeline.registry import registry

PRESET = facesieve.Preset().with_only_detectors(["net"])
SURE, UNSURE = registry().detectors["net"].ceiling, registry().detectors["net"].threshold


def chosen(heads, count, checked=()):
    """`heads` has the x and the score of each frame's one head, or None if it is not analysed."""

    def result(x, score):
        place = list(registry().detectors).index("net")
        own = {
            "x": x,
            "y": 90,
            "width": 40,
            "height": 50,
            "score": score,
            "detector": place,
            "pose": 0,
        }
        row = [own.get(name, np.nan) for name in column_names()]
        return FrameResult(np.array([640.0, 480, *[np.nan] * 4]), np.array([row], np.float32))

    results = {index: result(*head) for index, head in enumerate(heads) if head}
    measurements = Measurements.empty(len(heads)).updated(Plan.of(PRESET), results)
    labels = LabelTable.of(len(heads), dict.fromkeys(checked, FrameLabels(checked=True)))
    return worth_labelling(judge(measurements, labels, PRESET), count).tolist()


def test_rare_frames_are_chosen_before_another_of_a_common_kind():
    heads = [(100, SURE)] * 40 + [(300, SURE), (500, SURE)] + [(101, SURE)] * 40
    assert sorted(heads[index][0] // 100 for index in chosen(heads, 3)) == [1, 3, 5]


def test_of_like_frames_the_one_nearest_the_threshold_is_chosen():
    heads = [(100, SURE)] * 5 + [(100, UNSURE)] + [(400, SURE)] * 5 + [(400, UNSURE)]
    assert chosen(heads, 2) == [5, 11]


def test_what_is_checked_already_and_its_like_are_left_out():
    heads = [(100, UNSURE)] * 5 + [(400, SURE), None]
    assert chosen(heads, 1, checked=[0]) == [5]
    assert chosen(heads, 4, checked=[0]) == [1, 2, 3, 5]
    assert chosen(heads, 200, checked=[0]) == [1, 2, 3, 4, 5]


def test_python_gets_frame_ids(walk_result, tmp_path):
    (tmp_path / "none.csv").write_text("file,x,y,width,height\n")
    result = facesieve.run(walk_result.dataset, PRESET, labels=tmp_path / "none.csv", workers=0)
    ids = result.frames_worth_labelling(5)
    assert len(set(ids)) == 5 and set(ids) < set(result.dataset.ids)
    with pytest.raises(facesieve.FacesieveError, match="at least one"):
        result.frames_worth_labelling(0)
