"""Training NPD, whose cascade may reject after every tree."""

from facesieve.core.detectors.cascades.boosting import Recipe, boost_cascade
from facesieve.core.detectors.cascades.calibration import calibrated
from facesieve.core.detectors.npd.detector import GRID, classify, feature_table
from facesieve.core.model_files import Model
from facesieve.core.training.data import TrainingData
from facesieve.core.training.job import Job

TREES = 512


def train(data: TrainingData, job: Job) -> Model:
    data.require("faces", "backgrounds")
    learning, held_out = data.split()
    rng = job.rng()
    recipe = Recipe(GRID, feature_table(), TREES, depth=6, tries=192, gates=range(TREES))
    cascade = boost_cascade(recipe, learning, held_out, rng, job.part(0, 0.92))
    return calibrated(GRID, classify, cascade, held_out, rng, job.part(0.92, 1))
