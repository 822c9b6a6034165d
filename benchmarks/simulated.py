"""Simulated measurements of any size, for timing and testing what follows the measuring."""

from dataclasses import replace

import numpy as np

from facesieve.core.evaluation.bounds import Quantity, quantities
from facesieve.core.geometry import Box
from facesieve.core.labels.faces import Face, FrameLabels
from facesieve.core.pipeline.measurements import MEASURED, Measurements, column_names
from facesieve.core.pipeline.plan import Plan
from facesieve.core.pipeline.preset import Preset
from facesieve.core.pipeline.registry import registry

PLACES = 10  # candidates in a frame, of which the first is on a face
FACE = Face(Box.from_eyes((32, 224), (48, 224)), (32, 224), (48, 224))
LABELS = FrameLabels((FACE,), checked=True)


def simulated(frames: int, preset: Preset, *, seed: int = 0) -> Measurements:
    """Each frame has `LABELS`, and `PLACES` candidates at the preset's thresholds.

    A candidate has a detection above the threshold, and perhaps others that may be below it.
    Faces' values cluster between the default limits, and those of the rest scatter.
    """
    random, names = np.random.default_rng(seed), list(registry().detectors)
    enabled = [name for name in names if preset.detectors[name].enabled]
    on_face = np.arange(PLACES) == 0
    fires = random.random((frames, len(enabled), PLACES)) < np.where(on_face, 0.8, 0.1)
    certain = random.integers(len(enabled), size=(frames, 1, PLACES))
    certain = certain == np.arange(len(enabled))[:, None]
    frame, detector, place = np.nonzero(fires | certain)
    is_face, count = place == 0, len(frame)

    values = np.full((len(column_names()), count), np.nan, np.float32)
    table = dict(zip(column_names(), values, strict=True))
    values[:8] = np.array([*FACE.box, *FACE.right_eye, *FACE.left_eye])[:, None]
    values[[0, 4, 6]] += 60 * place + random.normal(0, 1, count)
    table["detector"][:] = np.array([names.index(name) for name in enabled])[detector]
    table["pose"][:] = 0
    for number, name in enumerate(enabled):
        own, quantity = detector == number, quantities(name)[0]
        least = np.where(
            certain[frame, detector, place], quantity.position(quantity.limits(preset).low), 0
        )
        above = np.where(is_face, random.normal(0.5, 0.12, count), random.exponential(0.12, count))
        table["score"][own] = _values(quantity, least + 1e-3 + abs(above) * (1 - least))[own]
    for name in preset.enabled_filters:
        abstains = random.random(count) < 0.03
        table[f"{name}_status"][:] = np.where(abstains, 2, MEASURED)
        for quantity in quantities(name):
            low, high = quantity.position(quantity.limits(Preset())).clip(0, 1)
            spread = (high - low) * np.where(is_face, 0.08, 0.22)
            at = (low + high) / 2 + spread * random.standard_normal(count)
            table[quantity.column][:] = np.where(abstains, np.nan, _values(quantity, at))

    order = np.lexsort((-table["score"], detector, frame))
    starts = np.searchsorted(frame, np.arange(frames + 1))
    facts = np.tile([640.0, 480, 525, 525, 319.5, 239.5], (frames, 1))
    planned = np.zeros(frames, np.int32)
    return replace(
        Measurements.empty(frames),
        values=values.take(order, axis=1),
        starts=starts,
        facts=facts,
        plans=(Plan.of(preset),),
        plan_of=planned,
    )


def _values(quantity: Quantity, positions: np.ndarray) -> np.ndarray:
    low, high = quantity.measurement.span
    if quantity.measurement.logarithmic:
        return low * (high / low) ** positions
    return low + (high - low) * positions
