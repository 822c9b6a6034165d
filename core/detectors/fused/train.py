"""Trains the wide verifier of `fused`, on the mistakes of the shipped proposer."""

from dataclasses import replace

from facesieve.core.detectors.anypose import verifier_training
from facesieve.core.detectors.anypose.detector import MODEL
from facesieve.core.detectors.anypose.train import VerifierDesign, pictures_of, train_verifier
from facesieve.core.detectors.fused.detector import WIDE
from facesieve.core.imaging.runtime import load_networks
from facesieve.core.model_files import Model
from facesieve.core.training.data import TrainingData
from facesieve.core.training.job import Job

DESIGN = VerifierDesign(WIDE, (*verifier_training.LAYERS[:-2], (160, 2, 1), (160, 4, 1)), 28_000)


def train(data: TrainingData, job: Job) -> Model:
    job = replace(job, seed=job.seed + 1)  # so that it starts unlike the other verifier
    pictures, _ = pictures_of(data, job.part(0, 0.02))
    proposer = load_networks("anypose", MODEL)["proposer"]
    return {"verifier": train_verifier(pictures, proposer, DESIGN, job.part(0.02, 1))["verifier"]}
