"""How bright, how far and how well covered by depth each label and detection is, for slices."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import cv2
import numpy as np

from facesieve.core.detectors.base import BOX
from facesieve.core.errors import FacesieveError
from facesieve.core.evaluation.examples import NONE, Examples
from facesieve.core.evaluation.judge import Judgement
from facesieve.core.evaluation.slices import APPEARANCE, Slicing, slicings
from facesieve.core.frame import Frame
from facesieve.core.geometry import Box
from facesieve.core.pipeline.plan import digest
from facesieve.core.pipeline.positions import POSITIONS, positions
from facesieve.core.pipeline.registry import registry
from facesieve.datasets.cache import Cache, default_cache_file
from facesieve.datasets.recordings.dataset import Dataset


class Slicer:
    """Reads the scored frames when a slice first needs their pixels. Safe from any thread."""

    def __init__(self, dataset: Dataset, *, cache: bool = True) -> None:
        self._dataset, self._cache = dataset, cache
        self._known: dict[int, tuple[bytes, np.ndarray]] = {}  # a frame's boxes, and their values
        self._stopped = threading.Event()

    def slicings(self, judgement: Judgement) -> dict[str, Slicing]:
        names = [one.name + " (test-only)" * one.test_only for one in self._dataset.recordings]
        return slicings(judgement, self._dataset.recording_index, names, self._of_examples)

    def stop(self) -> None:
        """Read no more frames, as nobody waits for the answer."""
        self._stopped.set()

    def _of_examples(self, found: Examples) -> np.ndarray:
        judgement = found.judgement
        inputs = judgement.pairing, judgement.preset.enabled_detectors
        of_labels, of_rows = judgement.memo.get("appearance", inputs, lambda: self._all(judgement))
        values, is_face = np.empty((len(found), len(APPEARANCE))), found.labels != NONE
        values[is_face] = of_labels[found.labels[is_face]]
        values[~is_face] = of_rows[found.rows[~is_face]]
        return values

    def _all(self, judgement: Judgement) -> tuple[np.ndarray, np.ndarray]:
        """For each label, and for each detection of the enabled detectors."""
        labels, measurements = judgement.labels, judgement.measurements
        of_labels, of_rows = (
            np.full((len(t), len(APPEARANCE)), np.nan) for t in (labels, measurements)
        )
        enabled = np.array([judgement.preset.detectors[n].enabled for n in registry().detectors])
        wanted = enabled[measurements["detector"].astype(int)]

        def fill(index: int) -> None:
            first, end = measurements.starts[index : index + 2]
            heads, rows = labels.rows_in(index), first + np.flatnonzero(wanted[first:end])
            boxes = np.concatenate([labels.geometry[heads, BOX], measurements.values[BOX, rows].T])
            if len(boxes) and not self._stopped.is_set():
                values = self._in_frame(index, boxes, stored)
                of_labels[heads], of_rows[rows] = values[: len(heads)], values[len(heads) :]

        with closing(Cache(default_cache_file())) as stored, ThreadPoolExecutor(2) as threads:
            list(threads.map(fill, np.flatnonzero(judgement.pairing.scored).tolist()))
        return of_labels, of_rows

    def _in_frame(self, index: int, boxes: np.ndarray, stored: Cache) -> np.ndarray:
        known_boxes, values = self._known.get(index, (b"", boxes))
        if known_boxes == boxes.tobytes():
            return values
        try:
            source = self._dataset.source(index)
            key = digest("appearance", source.stamp(), boxes.tobytes())
            if self._cache and (earlier := stored.get(key)):
                values = np.frombuffer(earlier).reshape(len(boxes), -1)
            else:
                values = _appearance(source.load(), boxes)
                if self._cache:
                    stored.update({key: values.tobytes()})
        except FacesieveError:  # it was read when it was analysed, and has gone since
            return np.full((len(boxes), len(APPEARANCE)), np.nan)
        self._known[index] = boxes.tobytes(), values
        return values


def _appearance(frame: Frame, boxes: np.ndarray) -> np.ndarray:
    """N x `APPEARANCE`: two shares from 0 to 1, and metres."""
    values = np.full((len(boxes), len(APPEARANCE)), np.nan)
    grey = None if frame.colour is None else cv2.cvtColor(frame.colour, cv2.COLOR_RGB2GRAY)
    for own, box in zip(values, boxes.tolist(), strict=True):
        rows, columns = Box(*box).slices(frame.shape)
        if rows.stop > rows.start and columns.stop > columns.start:
            own[0] = np.nan if grey is None else grey[rows, columns].mean() / 255
            own[1] = (
                np.nan if frame.depth is None else np.isfinite(frame.depth[rows, columns]).mean()
            )
    values[:, 2] = positions(frame, boxes, np.full_like(boxes, np.nan))[:, POSITIONS.index("z_m")]
    return values
