"""Holds measurements against a filter's limits."""

from collections.abc import Iterable, Mapping
from enum import IntEnum
from functools import reduce

import numpy as np

from facesieve.core.pipeline.measurements import MEASURED, Measurements
from facesieve.core.pipeline.preset import Limits
from facesieve.core.pipeline.registry import registry


class Verdict(IntEnum):
    """What a filter says of a candidate: `PASS`, `REJECT`, `ABSTAIN` or `NOT_MEASURED`."""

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
    return rejects(name, limits, (measurements[f"{name}_{key}"][rows] for key in limits))


def rejects(name: str, limits: Mapping[str, Limits], columns: Iterable[np.ndarray]) -> np.ndarray:
    """The same for a column of values for each of the filter's measurements."""
    combine = np.logical_or if registry().filters[name].rejects_when == "any" else np.logical_and
    return reduce(combine, map(outside, columns, limits.values()))


def verdicts(status: np.ndarray, rejected: np.ndarray) -> np.ndarray:
    conditions = [rejected, status == MEASURED, status > MEASURED]
    choices = [Verdict.REJECT, Verdict.PASS, Verdict.ABSTAIN]
    return np.select(conditions, choices, Verdict.NOT_MEASURED).astype(np.uint8)
