"""Trains `anypose`: first its proposer, then its verifier on the proposer's mistakes."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facesieve.core.detectors.anypose import proposer_training, verifier_training
from facesieve.core.detectors.anypose.detector import DETECTOR, find_faces
from facesieve.core.detectors.anypose.layout import CLOSE, PatchView
from facesieve.core.detectors.anypose.pictures import TrainingPictures
from facesieve.core.detectors.base import BOX, Search
from facesieve.core.errors import FacesieveError
from facesieve.core.frame import Frame
from facesieve.core.geometry import on_head
from facesieve.core.imaging.runtime import Network, networks_of
from facesieve.core.model_files import Model
from facesieve.core.training.colour_network import ColourNetwork
from facesieve.core.training.conv_net import ConvLayer
from facesieve.core.training.data import LabelledScene, TrainingData, split
from facesieve.core.training.head_shape import HEAD, learn_head_shape
from facesieve.core.training.job import Job
from facesieve.core.training.last_layers import fit_layer
from facesieve.core.training.muon import pace
from facesieve.core.training.rounds import rounds

FINE_TUNES = True

PROPOSER_STEPS = 60_000
RATE = 0.014
MINED_AT_FIRST, MINED_A_ROUND = 5000, 500  # pictures
# Fine-tuning takes these shares of the steps and of the rate. More would forget the public data.
FINE_TUNING_STEPS, FINE_TUNING_RATE = 0.015, 0.06
# The events of the public scenes that are held out. The detector's constants were chosen on them.
VALIDATION_GROUPS = ("wider_1", "wider_17")


class VerifierDesign(NamedTuple):
    view: PatchView
    layers: Sequence[ConvLayer]
    steps: int


VERIFIER = VerifierDesign(CLOSE, verifier_training.LAYERS, 60_000)


def train(data: TrainingData, job: Job) -> Model:
    if job.start:
        job = replace(job, effort=job.effort * FINE_TUNING_STEPS)
    pictures, held_out = pictures_of(data, job.part(0, 0.02))
    if job.start:
        job.note(f"Held out, before: {_summary(job.start, held_out)}")
    model = train_proposer(pictures, job.part(0.02, 0.3))
    proposer = Network(model["proposer"])
    model = {**model, **train_verifier(pictures, proposer, VERIFIER, job.part(0.3, 1))}
    model |= train_depth(data, job.part(1, 1))
    job.note(f"Held out: {_summary(model, held_out)}")
    return model


def pictures_of(data: TrainingData, job: Job) -> tuple[TrainingPictures, list[LabelledScene]]:
    """Those to learn from, and the scenes that are held out."""
    data.require("scenes")
    taught, held_out = _split(data.scenes)
    pictures = TrainingPictures(replace(data, scenes=taught), job)
    if not len(pictures.faces) or not pictures.complete:
        raise FacesieveError(
            "This model needs checked frames with faces that are not ignored, apart from the "
            "frames that are held out."
        )
    return pictures, held_out


def train_proposer(pictures: TrainingPictures, job: Job) -> Model:
    design = proposer_training
    network = _network("proposer", design.STEM, design.LAYERS, design.BIAS, job)
    steps = job.scaled(PROPOSER_STEPS)
    for some, chance in rounds("proposer", network, steps, job, {}):
        for _ in _stepping(network, some, steps, job, "Training the proposer"):
            design.loss(network, *design.batch(pictures, chance)).backward()
    chance = random.Random(job.seed)
    samples = np.concatenate([design.batch(pictures, chance)[0] for _ in range(4)])
    return {"proposer": network.onnx(samples), **network.weights("proposer.")}


def train_verifier(
    pictures: TrainingPictures, proposer: Network, own: VerifierDesign, job: Job
) -> Model:
    design, steps = verifier_training, job.scaled(own.steps)
    network = _network("verifier", design.STEM, own.layers, design.BIAS, job)
    mistakes, saved = design.Mistakes(pictures.complete, own.view), dict[str, np.ndarray]()
    for some, chance in rounds("verifier", network, steps, job, saved):
        mistakes.rows = saved.get("mistakes", mistakes.rows)
        mined = MINED_A_ROUND if some.start else job.scaled(MINED_AT_FIRST, min(steps, 500) + 8)
        mistakes.mine(proposer, mined, chance)
        saved["mistakes"] = mistakes.rows
        for _ in _stepping(network, some, steps, job, "Training the verifier"):
            faces, targets = design.face_patches(pictures, own.view, chance)
            rows = mistakes.draw(design.MISTAKES, chance)
            output = network(np.concatenate([faces, [mistakes.patch(row, chance) for row in rows]]))
            design.loss(network, output.flatten(1), targets).backward()
            mistakes.learn(rows, output[len(faces) :, 0, 0, 0].detach().cpu().numpy())
    chance = random.Random(job.seed)
    samples = np.concatenate([design.face_patches(pictures, own.view, chance)[0] for _ in range(6)])
    return {"verifier": network.onnx(samples), **network.weights("verifier.")}


def train_depth(data: TrainingData, job: Job) -> Model:
    """Fine-tuning leaves this network alone. Without frames that have depth, there is none."""
    if job.start or not data.frames:
        return {name: values for name, values in (job.start or {}).items() if "depth" in name}
    network, seen, kinds = learn_head_shape(data, job)
    return {"depth": network, "depth_weights": fit_layer(seen, kinds == HEAD).astype(np.float32)}


def _network(
    name: str, stem: int, layers: Sequence[ConvLayer], bias: Sequence[float], job: Job
) -> ColourNetwork:
    rate = RATE * (FINE_TUNING_RATE if job.start else 1)
    network = ColourNetwork(stem, layers, bias, rate, job.seed)
    if job.start:
        network.start_from(job.start, f"{name}.")
    return network


def _stepping(
    network: ColourNetwork, some: range, steps: int, job: Job, title: str
) -> Iterator[int]:
    """Follows the gradients that each turn of the caller's loop leaves."""
    for step in some:
        job.progress(step / steps, title)
        yield step
        network.optimiser.step(pace(step / steps))


def _split(scenes: Sequence[LabelledScene]) -> tuple[list[LabelledScene], list[LabelledScene]]:
    public = [scene for scene in scenes if scene.group in VALIDATION_GROUPS]
    others = [scene for scene in scenes if scene.group not in VALIDATION_GROUPS]
    return (others, public) if public and others else split(scenes)


def _summary(model: Model, scenes: Sequence[LabelledScene]) -> str:
    networks, search = networks_of(model), Search(DETECTOR.threshold)
    faces = found = false = 0
    for scene in scenes:
        boxes = find_faces(model, networks, Frame(scene.picture()), search)[:, BOX]
        on = on_head(boxes.T[..., None], scene.boxes.T[:, None])
        faces += int(np.count_nonzero(~scene.ignore))
        found += int(np.count_nonzero(on.any(axis=0) & ~scene.ignore))
        false += int(np.count_nonzero(~on.any(axis=1)))
    return f"{found} of {faces} faces and {false} false positives in {len(scenes)} pictures."
