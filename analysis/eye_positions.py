"""Where each labelled eye is in space."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np

from facesieve.core.errors import FacesieveError
from facesieve.core.frame import Frame
from facesieve.core.geometry import Box, Point
from facesieve.core.labels.faces import FrameLabels
from facesieve.core.pipeline.plan import digest
from facesieve.datasets.cache import Cache, default_cache_file
from facesieve.datasets.recordings.dataset import Dataset

PATCH = 3  # pixels; an eye itself is often a hole in the depth


def eye_positions(dataset: Dataset, labels: Sequence[FrameLabels], *, cache: bool) -> np.ndarray:
    """N x 6 metres for the faces of all frames, right eye first. NaN if hidden or without depth."""

    def in_frame(index: int) -> np.ndarray:
        eyes = [eye for face in labels[index].faces for eye in (face.right_eye, face.left_eye)]
        try:
            source = dataset.source(index)
            if not any(eyes) or source.depth is None:
                return np.full(3 * len(eyes), np.nan)
            key = digest("eye positions", source.stamp(), eyes)
            if cache and (stored := known.get(key)):
                return np.frombuffer(stored)
            frame = source.load()
        except FacesieveError:  # the analysis has reported this frame as skipped
            return np.full(3 * len(eyes), np.nan)
        positions = np.concatenate([_position(frame, eye) for eye in eyes])
        if cache:
            known.put(key, positions.tobytes())
        return positions

    labelled = [index for index, frame in enumerate(labels) if frame.faces]
    with closing(Cache(default_cache_file())) as known, ThreadPoolExecutor(4) as threads:
        return np.concatenate([np.empty(0), *threads.map(in_frame, labelled)]).reshape(-1, 6)


def _position(frame: Frame, eye: Point | None) -> np.ndarray:
    if eye and frame.depth is not None and frame.camera is not None:
        patch = frame.depth[Box.around(eye, PATCH, PATCH).slices(frame.shape)]
        if np.isfinite(patch).any():
            return frame.camera.back_project(*eye, float(np.nanmedian(patch)))
    return np.full(3, np.nan)
