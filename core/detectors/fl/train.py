"""Training FL: its cascade, then its pupil localiser."""

from facesieve.core.detectors.cascades.boosting import Recipe, boost_cascade
from facesieve.core.detectors.cascades.calibration import calibrated
from facesieve.core.detectors.cascades.trees import COMPARISON
from facesieve.core.detectors.fl.detector import GRID, classify
from facesieve.core.detectors.fl.pupil_training import fit_pupils, note_precision
from facesieve.core.model_files import Model
from facesieve.core.training.data import TrainingData
from facesieve.core.training.job import Job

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
