"""The slow half of the analysis: detect in one frame, and measure each detection."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping, MutableMapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from facesieve.core.candidate import Abstain, Candidate, Reason
from facesieve.core.detectors.base import (
    BOX,
    COLUMNS,
    EYES,
    SCORE,
    VISIBLE,
    YAW,
    Detections,
    visible_eyes,
)
from facesieve.core.detectors.poses import fixed_eyes
from facesieve.core.errors import FacesieveError
from facesieve.core.filters.base import Batched, Filter
from facesieve.core.frame import Frame
from facesieve.core.geometry import Box
from facesieve.core.pipeline.appearance import APPEARANCE, appearance
from facesieve.core.pipeline.eyes.placing import with_our_eyes
from facesieve.core.pipeline.frame_copy import copy_of
from facesieve.core.pipeline.measurements import (
    MEASURED,
    Fault,
    FrameResult,
    column_names,
    frame_facts,
)
from facesieve.core.pipeline.plan import DetectorPass, Plan, cache_key
from facesieve.core.pipeline.positions import POSITIONS, positions
from facesieve.core.pipeline.registry import registry
from facesieve.core.tracking.looks import LOOK, looks
from facesieve.core.tracking.sequences import thumbnail

CachedParts = MutableMapping[str, bytes]
Value = TypeVar("Value")

# Held while a frame is measured, as OpenCV's networks and cascades are not thread-safe.
ONE_AT_A_TIME = threading.RLock()


def measure_frame(frame: Frame, plan: Plan, parts: CachedParts | None = None) -> FrameResult:
    """Run the plan's detectors, and its filters on every detection, whatever the others say.

    `parts` holds what earlier plans measured in this frame, and receives what is new.
    """
    work = _Work({} if parts is None else parts)
    rows = in_merging_order([_measure_scan(frame, plan, scan, work) for scan in plan.scans])
    describe(frame, rows)
    first = column_names().index(APPEARANCE[0])
    rows[:, first : first + len(APPEARANCE)] = appearance(frame, rows[:, BOX])
    facts = frame_facts(frame)
    return FrameResult(facts, rows, work.seconds, work.faults, thumbnail=thumbnail(frame))


def detect(frame: Frame, scan: DetectorPass) -> Detections:
    """One detector's sound detections down to the floor, with the eyes that it gave, if any."""
    if not _applies(frame, scan):
        return np.empty((0, len(COLUMNS)), np.float32)
    is_ours = scan.detector in registry().built_in
    found = (
        registry()
        .detectors[scan.detector]
        .detect(frame if is_ours else copy_of(frame), scan.search)
    )
    found = np.asarray(found, np.float32).reshape(-1, len(COLUMNS))
    has_area = np.isfinite(found[:, BOX]).all(axis=1) & (found[:, 2:4] > 0).all(axis=1)
    if not is_ours and has_area.any() and (found[has_area, BOX] <= 1).all():
        raise FacesieveError("its boxes seem to be shares of the picture, and not pixels")
    return found[has_area & (found[:, SCORE] >= scan.search.floor)]


def place_eyes(frame: Frame, found: Detections, scan: DetectorPass, plan: Plan) -> None:
    """Give each detection the eyes that the plan asks for, in place."""
    detector = registry().detectors[scan.detector]
    given = np.isfinite(found[:, EYES]).reshape(-1, 2, 2).all(axis=2) & (plan.eyes != "fixed")
    if not given.all():
        fixed = fixed_eyes(found[:, BOX], detector.fixed_eyes, scan.search.pose)
        found[:, EYES] = np.where(np.repeat(given, 2, axis=1), found[:, EYES], fixed)
        found[:, VISIBLE] *= given | ~given[:, ::-1]  # where only one is given, the other is hidden
    if plan.refiner and detector.needs == "colour" and frame.colour is not None:
        keeps_own = plan.eyes == "auto" and detector.name not in registry().built_in
        ours = ~given.any(axis=1) if keeps_own else np.ones(len(found), bool)
        sure = detector.threshold if plan.eyes == "auto" else None
        if ours.any():
            found[ours] = with_our_eyes(
                frame, found[ours], plan.refiner, sure, anew=keeps_own, quick=scan.search.guided
            )


def as_rows(found: Detections, scan: DetectorPass) -> np.ndarray:
    """Detections widened to `column_names`, with nothing measured yet."""
    names = column_names()
    rows = np.full((len(found), len(names)), np.nan, np.float32)
    rows[:, : len(COLUMNS)] = found
    rows[:, names.index("detector")] = list(registry().detectors).index(scan.detector)
    rows[:, names.index("pose")] = scan.search.pose
    rows[:, names.index("track_status")] = Reason.NO_SEQUENCE  # until it is linked
    return rows


def in_merging_order(blocks: Sequence[np.ndarray]) -> np.ndarray:
    """The rows of all blocks, by their detector's priority and then by falling score."""
    rows = np.concatenate([np.empty((0, len(column_names())), np.float32), *blocks])
    return rows[np.lexsort((-rows[:, SCORE], rows[:, column_names().index("detector")]))]


def locate(frame: Frame, rows: np.ndarray) -> None:
    """Fill in the rows' positions in metres."""
    first = column_names().index(POSITIONS[0])
    found = positions(frame, rows[:, BOX], visible_eyes(rows), rows[:, YAW])
    rows[:, first : first + len(POSITIONS)] = found


def describe(frame: Frame, rows: np.ndarray) -> None:
    """Fill in the look of each row, for linking. The rows have been located."""
    first, distances = column_names().index(LOOK[0]), rows[:, column_names().index("z_m")]
    rows[:, first : first + len(LOOK)] = looks(frame, rows[:, BOX], distances)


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


def filter_values(filter_: Filter, candidates: Sequence[Candidate]) -> np.ndarray:
    """One row for each candidate of a frame: the status, then the filter's measurements."""
    values = np.full((len(candidates), 1 + len(filter_.measurements)), np.nan, np.float32)
    if candidates and filter_.name not in registry().built_in:
        frame = copy_of(candidates[0].frame)
        candidates = [replace(candidate, frame=frame) for candidate in candidates]
    for row, measured in zip(values, _measured(filter_, candidates), strict=True):
        if isinstance(measured, Abstain):
            row[0] = measured.reason
        else:
            row[:] = MEASURED, *(measured[m.name] for m in filter_.measurements)
    return values


def _measured(
    filter_: Filter, candidates: Sequence[Candidate]
) -> Iterator[Mapping[str, float] | Abstain]:
    if candidates and isinstance(filter_.measure, Batched):
        try:
            yield from filter_.measure.together(candidates)
        except Abstain as abstention:
            yield from [abstention] * len(candidates)
        return
    for candidate in candidates:
        try:
            yield filter_.measure(candidate)
        except Abstain as abstention:
            yield abstention


class _Work:
    """Reuses the parts of one frame's measuring, times them, and contains their faults."""

    def __init__(self, parts: CachedParts) -> None:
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

    def timed(self, stage: str, function: Callable[..., Value], *args: Any) -> Value:
        start = time.thread_time()
        try:
            return function(*args)
        finally:
            self.seconds[stage] = self.seconds.get(stage, 0) + time.thread_time() - start


def _measure_scan(frame: Frame, plan: Plan, scan: DetectorPass, work: _Work) -> np.ndarray:
    known, names = registry(), column_names()

    def part_key(name: str, *keys: object) -> str:
        """Our own methods see only a frame's pixels and camera. A plug-in may read its id too."""
        return cache_key(*keys, "" if name in known.built_in else frame.id)

    key = part_key(scan.detector, scan.key, scan.search.floor)
    found = work.part(scan.detector, key, len(COLUMNS), partial(_detect, frame, scan, plan, work))
    rows = as_rows(found, scan)
    locate(frame, rows)
    candidates = [as_candidate(frame, row, plan) for row in found]
    for filter_pass in plan.filter_passes if candidates else ():
        filter_ = known.filters[filter_pass.filter]
        compute = partial(work.timed, filter_.name, filter_values, filter_, candidates)
        width = 1 + len(filter_.measurements)
        values = work.part(
            filter_.name, part_key(filter_.name, key, filter_pass.key), width, compute
        )
        first = names.index(f"{filter_.name}_status")
        rows[: len(values), first : first + width] = values
    return rows


def _detect(frame: Frame, scan: DetectorPass, plan: Plan, work: _Work) -> Detections:
    if not _applies(frame, scan):
        return np.empty((0, len(COLUMNS)), np.float32)
    found = work.timed(scan.detector, detect, frame, scan)
    if len(found):
        work.timed("eyes" if plan.refiner else scan.detector, place_eyes, frame, found, scan, plan)
    return found


def _applies(frame: Frame, scan: DetectorPass) -> bool:
    detector = registry().detectors[scan.detector]
    if detector.file_prompt and scan.search.file is None:
        raise FacesieveError(f"it needs a file: {detector.file_prompt}")
    is_spare = scan.fallback and frame.colour is not None
    return getattr(frame, detector.needs) is not None and not is_spare
