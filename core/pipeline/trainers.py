"""Finds a model's trainer: `train(data, job)` in the `train.py` of the folder with its name."""

import importlib
from pathlib import Path
from types import ModuleType

from facesieve.core.errors import FacesieveError
from facesieve.core.training.job import Trainer

_CORE = Path(__file__).parents[1]


def trainer(name: str) -> Trainer:
    return _module(name).train


def fine_tunes(name: str) -> bool:
    """Whether the trainer can start from a model, and resume from checkpoints."""
    return getattr(_module(name), "FINE_TUNES", False)


def _module(name: str) -> ModuleType:
    groups = {file.parent.name: file.parents[1].name for file in _CORE.glob("*/*/train.py")}
    if name not in groups:
        known = ", ".join(sorted(groups))
        raise FacesieveError(f"There is no model '{name}' to train. The models are: {known}.")
    return importlib.import_module(f"facesieve.core.{groups[name]}.{name}.train")
