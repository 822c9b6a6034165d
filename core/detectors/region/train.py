"""Trains the `region` detector."""

from facesieve.core.detectors.depth.training import train_detector
from facesieve.core.model_files import Model
from facesieve.core.training.data import TrainingData
from facesieve.core.training.job import Job


def train(data: TrainingData, job: Job) -> Model:
    return train_detector("region", data, job)
