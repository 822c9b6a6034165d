"""The linking pass: from the measurements of a dataset to its tracks."""

from dataclasses import replace

import numpy as np

from facesieve.core.detectors.base import BOX, COLUMNS
from facesieve.core.pipeline.measurements import Measurements
from facesieve.core.pipeline.merging import UNUSED, merge
from facesieve.core.pipeline.plan import Plan
from facesieve.core.pipeline.preset import Merging, Preset
from facesieve.core.pipeline.registry import registry
from facesieve.core.tracking.linking import link
from facesieve.core.tracking.tracks import NO_TRACK, STILL, SURE, Tracks


def linking_preset(preset: Preset) -> Preset:
    """All of a preset that decides its tracks: its own detectors, down to their floors."""
    bare = Preset(eyes=preset.eyes, refiner_file=preset.refiner_file, guided=preset.guided)
    detectors = dict(bare.detectors)
    for name in preset.enabled_detectors:
        setting = preset.detectors[name]
        detectors[name] = replace(setting, threshold=min(setting.floor, setting.threshold))
    return replace(bare, detectors=detectors, merging=Merging())


def link_tracks(measurements: Measurements, preset: Preset) -> Tracks:
    """The tracks of the frames that the preset's detectors have measured."""
    preset = linking_preset(preset)
    measured = measurements.covering(Plan.of(preset))
    rows, head_of = merge(measurements, preset)
    frames = measurements.frame[rows]
    detections = measurements.values[: len(COLUMNS), rows].T
    confidence = np.zeros(len(rows), np.float32)
    for place, detector in enumerate(registry().detectors.values()):
        own = (measurements["detector"] == place) & (head_of != UNUSED)
        scale = detector.floor, detector.threshold, detector.ceiling
        scaled = np.interp(measurements["score"][own], scale, (0, SURE, 1))
        np.maximum.at(confidence, head_of[own], scaled)
    track = link(frames, np.ascontiguousarray(detections[:, BOX]))
    order = np.argsort(track, kind="stable")
    starts = np.concatenate([[0], np.cumsum(np.bincount(track))])
    return Tracks(
        starts,
        frames[order],
        rows[order],
        detections[order],
        confidence[order],
        doubtful=np.zeros(len(rows), bool),
        pending=np.full(len(starts) - 1, not measured.all()),
        track_of=np.append(track, NO_TRACK)[head_of],
        sequence=np.where(measured, 0, STILL),
        measured=measured,
    )
