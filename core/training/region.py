"""Trains the `region` detector."""

from facesieve.core.models import Model
from facesieve.core.training.data import TrainingData
from facesieve.core.training.depth_detector import train_detector
from facesieve.core.training.job import Job


def train(data: TrainingData, job: Job) -> Model:
    return train_detector("region", data, job)
