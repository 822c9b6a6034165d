"""Where each labelled head and its eyes are in space, for a whole dataset."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import numpy as np

from facesieve.analysis.jobs import on_frame
from facesieve.analysis.workers import Worker
from facesieve.core.errors import FacesieveError
from facesieve.core.labels.faces import FrameLabels
from facesieve.core.pipeline.plan import digest
from facesieve.core.pipeline.positions import POSITIONS, label_positions
from facesieve.datasets.cache import Cache, default_cache_file
from facesieve.datasets.recordings.dataset import Dataset


class LabelPositions:
    def __init__(self, dataset: Dataset, labels: Mapping[int, FrameLabels], *, cache: bool) -> None:
        self.labels = labels
        self._dataset, self._uses_cache = dataset, cache
        self._faces = {
            index: labels[index].faces for index in sorted(labels) if labels[index].faces
        }
        self._known: dict[int, np.ndarray] = {}

    def measure(self, index: int, worker: Worker, cache: Cache | None) -> None:
        """For a worker that has just analysed this frame, and so need not decode it again."""
        self._measure(index, cache, lambda *job: worker.call(on_frame, *job))

    def table(self) -> np.ndarray:
        """N x 9 `POSITIONS` for the faces of all frames. It loads those not yet measured."""

        def measure_here(index: int) -> None:
            shared = cache if self._uses_cache else None
            self._measure(index, shared, lambda source, locate, faces: locate(source.load(), faces))

        with closing(Cache(default_cache_file())) as cache, ThreadPoolExecutor(4) as threads:
            list(threads.map(measure_here, [i for i in self._faces if i not in self._known]))
        found = np.concatenate([np.empty(0), *(self._known[index] for index in self._faces)])
        return found.reshape(-1, len(POSITIONS))

    def _measure(self, index: int, cache: Cache | None, call: Callable[..., np.ndarray]) -> None:
        if not (faces := self._faces.get(index)) or index in self._known:
            return
        found = np.full(len(faces) * len(POSITIONS), np.nan, np.float32)
        with suppress(FacesieveError):  # the analysis reports this frame as skipped
            if (source := self._dataset.source(index)).depth:
                geometry = [(face.box, face.right_eye, face.left_eye) for face in faces]
                key = digest("label positions", source.stamp(), geometry)
                if cache and (stored := cache.get(key)):
                    found = np.frombuffer(stored, np.float32)
                else:
                    found = call(source, label_positions, faces).ravel()
                    if cache:
                        cache.put(key, found.tobytes())
        self._known[index] = found
