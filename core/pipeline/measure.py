"""The slow half of the analysis: detect in one frame, and measure each detection."""

import time
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import contextmanager
from functools import partial

import numpy as np

from facesieve.core.candidate import Abstain, Candidate
from facesieve.core.detectors.base import BOX, COLUMNS, EYES, SCORE, Detections
from facesieve.core.detectors.poses import fixed_eyes
from facesieve.core.errors import FacesieveError
from facesieve.core.filters.base import Filter
from facesieve.core.frame import Frame
from facesieve.core.geometry import Box
from facesieve.core.pipeline.eyes.refiner import refine_eyes
from facesieve.core.pipeline.measurements import (
    MEASURED,
    Fault,
    FrameResult,
    column_names,
    frame_facts,
)
from facesieve.core.pipeline.plan import DetectorPass, Plan, digest
from facesieve.core.pipeline.registry import registry

Parts = MutableMapping[str, bytes]


def measure_frame(frame: Frame, plan: Plan, parts: Parts | None = None) -> FrameResult:
    """Run the plan's detectors, and its filters on every detection, whatever the others say.

    `parts` holds what earlier plans measured in this frame, and receives what is new.
    """
    work = _Work({} if parts is None else parts)
    blocks = [np.empty((0, len(column_names())), np.float32)]
    blocks += [_measure_scan(frame, plan, scan, work) for scan in plan.scans]
    rows = np.concatenate(blocks)
    merging_order = np.lexsort((-rows[:, SCORE], rows[:, column_names().index("detector")]))
    return FrameResult(frame_facts(frame), rows[merging_order], work.seconds, work.faults)


def as_candidate(frame: Frame, row: np.ndarray, plan: Plan) -> Candidate:
    """A detection, ready for a filter's `measure` or `explain`."""
    right_x, right_y, left_x, left_y = row[EYES].tolist()
    files = {
        filter_pass.filter: filter_pass.file
        for filter_pass in plan.filter_passes
        if filter_pass.file
    }
    box = Box(*row[BOX].tolist())
    return Candidate(frame, box, (right_x, right_y), (left_x, left_y), plan.segmentation, files)


class _Work:
    """Reuses the parts of one frame's measuring, times them, and contains their faults."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self.seconds: dict[str, float] = {}
        self.faults: dict[str, Fault] = {}

    def part(
        self, name: str, key: str, width: int, compute: Callable[[], np.ndarray]
    ) -> np.ndarray:
        """N x `width` values. N is 0 if the detector or filter `name` has raised."""
        if key not in self._parts and name not in self.faults:
            try:
                self._parts[key] = np.asarray(compute(), np.float32).tobytes()
            except Exception as error:
                self.faults[name] = Fault.of(name, error)
        return np.frombuffer(self._parts.get(key, b""), np.float32).reshape(-1, width)

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = time.thread_time()
        try:
            yield
        finally:
            self.seconds[stage] = self.seconds.get(stage, 0) + time.thread_time() - start


def _measure_scan(frame: Frame, plan: Plan, scan: DetectorPass, work: _Work) -> np.ndarray:
    known, names = registry(), column_names()
    frame_id = frame.id if known.detectors[scan.detector].reads_frame_id else ""
    key = digest(scan.key, scan.search.floor, frame_id)
    detect = partial(_detect, frame, scan, plan, work)
    found = work.part(scan.detector, key, len(COLUMNS), detect)
    rows = np.full((len(found), len(names)), np.nan, np.float32)
    rows[:, : len(COLUMNS)] = found
    rows[:, names.index("detector")] = list(known.detectors).index(scan.detector)
    rows[:, names.index("pose")] = scan.search.pose

    candidates = [as_candidate(frame, row, plan) for row in found]
    for filter_pass in plan.filter_passes if candidates else ():
        filter_ = known.filters[filter_pass.filter]
        first, width = names.index(f"{filter_.name}_status"), 1 + len(filter_.measurements)
        compute = partial(_filter_pass, filter_, candidates, work)
        values = work.part(filter_.name, key + filter_pass.key, width, compute)
        rows[: len(values), first : first + width] = values
    return rows


def _detect(frame: Frame, scan: DetectorPass, plan: Plan, work: _Work) -> Detections:
    detector, search = registry().detectors[scan.detector], scan.search
    if detector.file_prompt and search.file is None:
        raise FacesieveError(f"it needs a file: {detector.file_prompt}")
    if getattr(frame, detector.needs) is None or (scan.fallback and frame.colour is not None):
        return np.empty((0, len(COLUMNS)))
    with work.timing(detector.name):
        found = np.asarray(detector.detect(frame, search), np.float32).reshape(-1, len(COLUMNS))
    has_area = np.isfinite(found[:, BOX]).all(axis=1) & (found[:, 2:4] > 0).all(axis=1)
    found = found[has_area & (found[:, SCORE] >= search.floor)]
    unplaced = ~np.isfinite(found[:, EYES]).all(axis=1) | (plan.eyes == "fixed")
    found[unplaced, EYES] = fixed_eyes(found[unplaced, BOX], detector.fixed_eyes, search.pose)
    if plan.refiner and len(found) and detector.needs == "colour":
        with work.timing("eyes"):
            found[:, EYES] = refine_eyes(frame, found[:, EYES], model=plan.refiner)
    return found


def _filter_pass(filter_: Filter, candidates: list[Candidate], work: _Work) -> np.ndarray:
    """One row a candidate: the status, then the filter's measurements."""
    values = np.full((len(candidates), 1 + len(filter_.measurements)), np.nan, np.float32)
    for row, candidate in zip(values, candidates, strict=True):
        try:
            with work.timing(filter_.name):
                measured = filter_.measure(candidate)
            row[:] = MEASURED, *(measured[m.name] for m in filter_.measurements)
        except Abstain as abstention:
            row[0] = abstention.reason
    return values
