"""Where each labelled head and its eyes are in space, for a whole dataset."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np

from facesieve.core.errors import FacesieveError
from facesieve.core.labels.faces import FrameLabels
from facesieve.core.pipeline.plan import digest
from facesieve.core.pipeline.positions import POSITIONS, label_positions
from facesieve.datasets.cache import Cache, default_cache_file
from facesieve.datasets.recordings.dataset import Dataset


def dataset_positions(
    dataset: Dataset, labels: Sequence[FrameLabels], *, cache: bool
) -> np.ndarray:
    """N x 9 `POSITIONS` for the faces of all frames."""

    def in_frame(index: int) -> np.ndarray:
        faces = labels[index].faces
        unknown = np.full(len(faces) * len(POSITIONS), np.nan, np.float32)
        try:
            source = dataset.source(index)
            if source.depth is None:
                return unknown
            geometry = [(face.box, face.right_eye, face.left_eye) for face in faces]
            key = digest("label positions", source.stamp(), geometry)
            if cache and (stored := known.get(key)):
                return np.frombuffer(stored, np.float32)
            found = label_positions(source.load(), faces).ravel()
        except FacesieveError:  # the analysis has reported this frame as skipped
            return unknown
        if cache:
            known.put(key, found.tobytes())
        return found

    labelled = [index for index, frame in enumerate(labels) if frame.faces]
    with closing(Cache(default_cache_file())) as known, ThreadPoolExecutor(4) as threads:
        found = np.concatenate([np.empty(0), *threads.map(in_frame, labelled)])
    return found.reshape(-1, len(POSITIONS))
