"""Holds measurements against a filter's limits."""

from collections.abc import Mapping
from enum import IntEnum

import numpy as np

from facesieve.core.pipeline.measurements import MEASURED, Measurements
from facesieve.core.pipeline.preset import Limits
from facesieve.core.pipeline.registry import registry


class Verdict(IntEnum):
    PASS = 0
    REJECT = 1
    ABSTAIN = 2
    NOT_MEASURED = 3


def outside(values: np.ndarray, limits: Limits) -> np.ndarray:
    """NaN, which is no measurement, is never outside."""
    return (values < np.float32(limits.low)) | (values > np.float32(limits.high))


def rejections(
    measurements: Measurements,
    name: str,
    limits: Mapping[str, Limits],
    rows: np.ndarray | slice = slice(None),
) -> np.ndarray:
    """Whether the filter `name` rejects each of these detections."""
    combine = np.logical_or if registry().filters[name].rejects_when == "any" else np.logical_and
    return combine.reduce(
        [outside(measurements[f"{name}_{key}"][rows], pair) for key, pair in limits.items()]
    )


def verdicts(status: np.ndarray, rejected: np.ndarray) -> np.ndarray:
    conditions = [rejected, status == MEASURED, status > MEASURED]
    choices = [Verdict.REJECT, Verdict.PASS, Verdict.ABSTAIN]
    return np.select(conditions, choices, Verdict.NOT_MEASURED).astype(np.uint8)
