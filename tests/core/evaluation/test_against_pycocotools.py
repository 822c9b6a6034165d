import numpy as np
import pytest
from average_precision import coco_figures
from simulated import FACE, simulated

from facesieve import Box, Face, FrameLabels, Preset
from facesieve.core.evaluation.judge import judge
from facesieve.core.evaluation.label_table import LabelTable

PRESET = Preset().with_only_detectors(["sfd"]).with_only_filters(["seg"])


@pytest.mark.parametrize("seed", range(3))
def test_ap_and_recall_are_those_of_pycocotools(seed):
    random = np.random.default_rng(seed)

    def head(place):
        x, *rest = np.add(FACE.box, random.normal(0, 6, 4))
        return Face(Box(x + 60 * place, *rest), ignore=bool(random.random() < 0.2))

    labels = {i: FrameLabels(tuple(map(head, range(i % 5))), True) for i in range(60)}
    judgement = judge(simulated(60, PRESET, seed=seed), LabelTable.of(60, labels), PRESET)
    totals = judgement.totals
    assert 0.2 < totals.recall < 0.95 and not judgement.kept.all()
    assert coco_figures(judgement) == pytest.approx((totals.ap50, totals.recall), abs=2e-4)
