"""Worker processes that start as copies of the command, before it has opened anything."""

import functools
from collections.abc import Callable
from contextlib import AbstractContextManager
from importlib import import_module
from pathlib import Path
from typing import Any

from facesieve.analysis.workers import forked_ahead, usable_cores

_KERNELS = "facesieve.core.kernel_cache"


def with_forked_workers(command: Callable[..., None]) -> Callable[..., None]:
    """For a command that has the flag --workers."""

    @functools.wraps(command)
    def wrapped(**flags: Any) -> None:
        count = 0 if flags.get("scheduler") else flags["workers"] or usable_cores()
        with forked_ahead(count, before=lambda: _prepare_to_measure(flags["dataset"])):
            command(**flags)

    return wrapped


def forked_for_window() -> AbstractContextManager[None]:
    """One for the visible frame, which gets ready while the window is built, and one more."""
    return forked_ahead(2, before=_import_jobs, after=("onnxruntime", _KERNELS))


def _import_jobs() -> None:
    import_module("facesieve.analysis.jobs")
    import_module("psutil")


def _prepare_to_measure(dataset: Path) -> None:
    from facesieve.core.pipeline.code_hashes import own_code_hash
    from facesieve.core.pipeline.registry import has_plug_ins, registry
    from facesieve.datasets.recordings.names import VIDEO_SUFFIXES

    _import_jobs()
    import_module(_KERNELS)
    import_module("numpy.ma")  # which the command and each worker would load for themselves
    if dataset.suffix.lower() in VIDEO_SUFFIXES:
        import_module("av")
    if not has_plug_ins():  # which may start threads or open a GPU
        registry()
    own_code_hash()
