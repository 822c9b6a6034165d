"""Where each labelled head and its eyes are in space, for a whole dataset."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext, suppress

import numpy as np

from facesieve.core.errors import FacesieveError
from facesieve.core.labels.faces import Face, FrameLabels
from facesieve.core.pipeline.plan import digest
from facesieve.core.pipeline.positions import POSITIONS, label_positions
from facesieve.datasets.cache import Cache, default_cache_file
from facesieve.datasets.recordings.dataset import Dataset, FrameSource


class LabelPositions:
    def __init__(self, dataset: Dataset, labels: Mapping[int, FrameLabels], *, cache: bool) -> None:
        self.labels = labels
        self._dataset, self._uses_cache = dataset, cache
        self._faces = {
            index: labels[index].faces for index in sorted(labels) if labels[index].faces
        }
        self._known: dict[int, np.ndarray | None] = {}
        self._keys: dict[int, str] = {}

    def unknown(self, index: int, source: FrameSource, cache: Cache | None) -> Sequence[Face]:
        """The frame's faces, if it has to be loaded for their positions. Then call `adopt`."""
        if not (faces := self._faces.get(index)) or index in self._known:
            return ()
        if not source.depth:
            self._known[index] = None
            return ()
        geometry = [(face.box, face.right_eye, face.left_eye) for face in faces]
        key = self._keys[index] = digest("label positions", source.stamp(), geometry)
        if cache and (stored := cache.get(key)):
            self._known[index] = np.frombuffer(stored, np.float32).reshape(len(faces), -1)
            return ()
        return faces

    def adopt(self, index: int, found: np.ndarray | None) -> dict[str, bytes]:
        """`found` is None for a frame that could not be read. Returns what there is to cache."""
        self._known[index] = found
        return {} if found is None else {self._keys[index]: found.tobytes()}

    def table(self) -> np.ndarray:
        """N x 9 `POSITIONS` for the faces of all frames. It loads those that are not yet known."""
        cache = Cache(default_cache_file()) if self._uses_cache else None

        def measure(index: int) -> None:
            with suppress(FacesieveError):  # the analysis has reported this frame as skipped
                if faces := self.unknown(index, source := self._dataset.source(index), cache):
                    new = self.adopt(index, label_positions(source.load(), faces))
                    if cache:
                        cache.update(new)

        with closing(cache) if cache else nullcontext(), ThreadPoolExecutor(4) as threads:
            list(threads.map(measure, [i for i in self._faces if i not in self._known]))
        blocks = [np.empty((0, len(POSITIONS)))]
        for index, faces in self._faces.items():
            found = self._known.get(index)
            blocks.append(np.full((len(faces), len(POSITIONS)), np.nan) if found is None else found)
        return np.concatenate(blocks)
