"""Training FL: its cascade, then its pupil localiser."""

from facesieve.core.detectors.fl import GRID, classify
from facesieve.core.detectors.trees import COMPARISON
from facesieve.core.models import Model
from facesieve.core.training.boosting import Recipe, boost_cascade
from facesieve.core.training.calibration import calibrated
from facesieve.core.training.data import TrainingData
from facesieve.core.training.job import Job
from facesieve.core.training.pupils import fit_pupils, note_precision

TREES = 512
STAGE_ENDS = (1, 2, 3, 4, 6, 8, 12, 16, 24, *range(32, TREES, 16))
RECIPE = Recipe(GRID, COMPARISON, TREES, depth=6, tries=384, gates=STAGE_ENDS)


def train(data: TrainingData, job: Job) -> Model:
    data.require("faces", "backgrounds")
    learning, held_out = data.split()
    rng = job.rng()
    cascade = boost_cascade(RECIPE, learning, held_out, rng, job.part(0, 0.8))
    cascade = calibrated(GRID, classify, cascade, held_out, rng, job.part(0.8, 0.86))
    pupils = fit_pupils(learning.faces, rng, job.part(0.86, 0.99))
    note_precision(pupils, held_out.faces, rng, job.part(0.99, 1))
    return {**cascade, **pupils}
