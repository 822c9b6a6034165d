"""Models fitted on one fold of the RGB-D recordings, for testing on the other."""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from timing import FOLD_A, shared

from facesieve.analysis.training import training_data
from facesieve.core.detectors.anypose.train import train_depth
from facesieve.core.evaluation.judge import Judgement
from facesieve.core.folders import user_folder
from facesieve.core.frame import Frame
from facesieve.core.model_files import file_hash, load_model, save_model, shipped_model
from facesieve.core.pipeline.measure import measure_frame
from facesieve.core.pipeline.measurements import Measurements
from facesieve.core.pipeline.plan import Plan
from facesieve.core.pipeline.preset import Preset
from facesieve.core.pipeline.trainers import trainer
from facesieve.core.training.job import Job
from facesieve.datasets.labels.dataset_labels import DatasetLabels
from facesieve.datasets.recordings.dataset import Dataset, open_dataset

FOLDS = ("A", "B")


def fold_of(recording: str) -> str:
    return "A" if recording in FOLD_A else "B"


def effort_option(description: str | None) -> float:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--effort", type=float, default=0.1, help="of the training; 1 gives the published figures"
    )
    return parser.parse_args().effort


def fold_model(kind: str, tested: str, effort: float, seed: int = 0) -> Path:
    """A model that never saw the fold `tested`. It is kept until the shipped model changes."""
    name = f"{kind}-without-{tested}-{effort:g}-{seed}-{file_hash(shipped_model(kind))[:8]}.npz"
    path = user_folder("cache") / "fold-models" / name
    if not path.exists():
        print(f"Training {kind} without fold {tested}, at effort {effort:g}")
        data = training_data(shared(""))
        frames = [frame for frame in data.frames if fold_of(frame.recording) != tested]
        path.parent.mkdir(parents=True, exist_ok=True)
        data, job = replace(data, frames=frames), Job(seed, effort)
        if kind == "anypose":  # its colour networks have seen no recording
            save_model(path, kind, {**load_model(kind), **train_depth(data, job)})
        else:
            save_model(path, kind, trainer(kind)(data, job))
    return path


@cache
def recordings() -> tuple[Dataset, DatasetLabels]:
    dataset = open_dataset(shared("rgbd"))
    return dataset, DatasetLabels(dataset)


def frames_in(fold: str) -> Iterator[int]:
    dataset, _ = recordings()
    return (i for i in range(len(dataset)) if fold_of(dataset.recording_of(i).name) == fold)


def measured(fold: str, preset: Preset, alter: Callable[[Frame], Frame]) -> Measurements:
    """What `preset` measures in one fold, once each frame is altered."""
    (dataset, _), plan = recordings(), Plan.of(preset)
    results = {i: measure_frame(alter(dataset.load(i)), plan) for i in frames_in(fold)}
    for result in results.values():
        assert not result.faults, result.faults
    return Measurements.empty(len(dataset)).updated(plan, results)


def blacked_out(frame: Frame) -> Frame:
    return replace(frame, colour=np.zeros_like(frame.colour))


def fitted_threshold(judgement: Judgement, detector: str, allowed: float) -> float:
    """The lowest that uses up no more than half of the false positives `allowed` in a frame."""
    for threshold in np.arange(judgement.preset.detectors[detector].floor, 10, 0.5).tolist():
        preset = judgement.preset.with_detector(detector, threshold=threshold)
        totals = judgement.under(preset).totals
        if totals.false_positives <= allowed / 2 * totals.checked:
            break
    return threshold
