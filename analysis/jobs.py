"""What a worker is asked to do with one frame."""

import marshal
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from facesieve.analysis.workers import ClusterLost, Worker, WorkerDied
from facesieve.core.candidate import Abstain
from facesieve.core.errors import FacesieveError
from facesieve.core.filters.base import Evidence
from facesieve.core.frame import Frame
from facesieve.core.pipeline.measure import ONE_AT_A_TIME, as_candidate, measure_frame
from facesieve.core.pipeline.measurements import FrameResult, column_names
from facesieve.core.pipeline.plan import Plan, digest
from facesieve.core.pipeline.registry import registry
from facesieve.datasets.cache import Cache
from facesieve.datasets.recordings.dataset import FrameSource

Value = TypeVar("Value")

MOST_PARTS = 600  # cached for one frame, over all the settings that were tried on it


def analyse(source: FrameSource, plan: Plan, worker: Worker, results: Cache | None) -> FrameResult:
    """A frame's result: from the cache if its files are unchanged, else from the worker.

    The worker in turn reuses the parts that are cached under the frame's content.
    """
    try:
        key = digest(source.stamp(), source.id, plan.key, _layout())
        if results and (stored := results.get(key)):
            return FrameResult.from_bytes(stored)
        job = _measure, source, plan, results.file if results and worker.shares_cache else None
        try:
            result, fits_key = worker.call(*job)
        except WorkerDied:  # perhaps killed from outside, through no fault of this frame
            result, fits_key = worker.call(*job)
    except ClusterLost:
        raise
    except WorkerDied as error:
        return FrameResult.failed(f"{source.id}: {error}")
    except FacesieveError as error:
        return FrameResult.failed(str(error))
    if results and fits_key and not result.faults:
        results.put(key, result.to_bytes())
    return result


def on_frame(source: FrameSource, function: Callable[..., Value], *args: Any) -> Value:
    """`function(frame, *args)`, with the frame loaded where this runs."""
    with ONE_AT_A_TIME:
        return function(_load(source), *args)


def explain(frame: Frame, row: np.ndarray, plan: Plan) -> dict[str, Sequence[Evidence] | str]:
    """What each of the plan's filters saw in a detection, or the reason why it saw nothing."""
    candidate = as_candidate(frame, row, plan)
    seen: dict[str, Sequence[Evidence] | str] = {}
    for filter_pass in plan.filter_passes:
        try:
            seen[filter_pass.filter] = registry().filters[filter_pass.filter].explain(candidate)
        except Abstain as abstention:
            seen[filter_pass.filter] = f"Abstains: {abstention.reason}"
        except Exception as error:
            seen[filter_pass.filter] = f"Failed: {error}"
    return seen


def _measure(source: FrameSource, plan: Plan, cache_file: Path | None) -> tuple[FrameResult, bool]:
    """The result, and whether the models and the code were those of the plan's keys."""
    return on_frame(source, _measure_with_parts, plan, cache_file), _fits_keys(plan)


def _measure_with_parts(frame: Frame, plan: Plan, cache_file: Path | None) -> FrameResult:
    if cache_file is None:
        return measure_frame(frame, plan)
    stored = _cache_at(cache_file).get(key := digest(frame.content_hash))
    parts = marshal.loads(stored) if stored else {}
    known = len(parts)
    result = measure_frame(frame, plan, parts)
    if len(parts) > known and _fits_keys(plan):
        newest = dict(list(parts.items())[-MOST_PARTS:])
        _cache_at(cache_file).put(key, marshal.dumps(newest))
    return result


def _fits_keys(plan: Plan) -> bool:
    return plan.is_for_this_code and not plan.outdated


_last_loaded: tuple[tuple[str, str], Frame] | None = None


def _load(source: FrameSource) -> Frame:
    """The window asks several things about the visible frame in a row."""
    global _last_loaded
    stamp = source.id, source.stamp()
    if _last_loaded is None or _last_loaded[0] != stamp:
        _last_loaded = stamp, source.load()
    return _last_loaded[1]


@lru_cache(maxsize=1)
def _cache_at(file: Path) -> Cache:
    return Cache(file)


@cache
def _layout() -> str:
    """Installing a plug-in shifts the columns and the detectors' numbers."""
    return digest(column_names(), list(registry().detectors))
