"""Places to run a function: a process of its own, a cluster, or right here."""

import gc
import logging
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import suppress
from typing import Any, Protocol, TypeVar

from facesieve.core.errors import FacesieveError, import_extra

Value = TypeVar("Value")

# Frames are spread over processes, so threads inside the libraries would only compete.
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)

CLUSTER_PATIENCE = 20  # seconds for which a cluster may have no worker, as while one restarts


class WorkerDied(FacesieveError):
    pass


class ClusterLost(FacesieveError):
    """It ends the whole run, where a `WorkerDied` costs one frame."""


class Worker(Protocol):
    shares_cache: bool  # SQLite is not safe between machines

    def call(self, function: Callable[..., Value], *args: Any) -> Value:
        """Blocks until the function has returned. It and its arguments must be picklable."""

    def close(self) -> None:
        """Stop at once. A `call` under way in another thread raises."""


def local_workers(count: int | None, *, background: bool = False) -> list[Worker]:
    """`count` processes, by default one a core. With 0 the work is done in this process."""
    if count is not None and count < 0:
        raise FacesieveError(f"The number of workers must be 0 or more, not {count}.")
    if count == 0:
        return [InProcess()]
    return [Process(background=background) for _ in range(count or usable_cores())]


def usable_cores() -> int:
    import loky

    return loky.cpu_count()


def cluster_workers(address: str) -> list[Worker]:
    """Two callers for each thread of a dask cluster, so that it never waits for the network."""
    distributed = import_extra("distributed", extra="cluster")
    # It logs a traceback for a lost scheduler, which `ClusterLost` says in one line.
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FacesieveError(f"Cannot reach the scheduler at {address}: {error}") from error
    threads = sum(client.nthreads().values())
    if not threads:
        client.close()
        raise FacesieveError(f"The scheduler at {address} has no workers.")
    return [Cluster(client, address)] * (2 * threads)


class InProcess:
    shares_cache = True

    def call(self, function: Callable[..., Value], *args: Any) -> Value:
        return function(*args)

    def close(self) -> None:
        pass


class Process:
    """Started by its first call, and again after it has died. So a crash costs one call only.

    loky does not import the user's script again, so scripts need no `__main__` guard.
    """

    shares_cache = True

    def __init__(self, *, background: bool) -> None:
        self._background = background
        self._executor: Any = None
        self._closed = False
        self._lock = threading.Lock()

    def call(self, function: Callable[..., Value], *args: Any) -> Value:
        import loky

        try:
            with self._lock:
                if self._closed:
                    raise CancelledError
                self._executor = self._executor or loky.ProcessPoolExecutor(
                    1,
                    initializer=_start_worker,
                    initargs=(os.getpid(), self._background),
                    env=_ONE_THREAD,
                )
                future = self._executor.submit(function, *args)
            return future.result()
        except BrokenExecutor as error:
            self._executor = None
            raise WorkerDied("the worker process died") from error

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if executor := self._executor:
                executor.shutdown(kill_workers=True)


class Cluster:
    shares_cache = False

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address

    def call(self, function: Callable[..., Value], *args: Any) -> Value:
        from distributed import KilledWorker

        try:
            # Wrapped, or dask would search the arguments for tasks of its own.
            future = self._client.submit(lambda: function(*args), pure=False)
            self._await(future)
            return future.result()
        except KilledWorker as error:
            raise WorkerDied("each cluster worker that tried it died") from error
        except ClusterLost:
            raise
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise self._lost("the connection to its scheduler broke") from error

    def close(self) -> None:
        with suppress(OSError):
            self._client.close(timeout=2)

    def _await(self, future: Any) -> None:
        """dask itself would wait for ever for a worker to come back."""
        manned = time.monotonic()
        while not future.done():
            with suppress(TimeoutError):
                future.exception(timeout=2)
                return
            if self._client.status != "running":
                raise self._lost("the connection to its scheduler broke")
            with suppress(OSError):
                if self._client.sync(self._client.scheduler.ncores, callback_timeout=5):
                    manned = time.monotonic()
            if time.monotonic() - manned > CLUSTER_PATIENCE:
                raise self._lost(f"no worker has answered for {CLUSTER_PATIENCE} s")

    def _lost(self, cause: str) -> ClusterLost:
        return ClusterLost(
            f"The cluster at {self._address} was lost: {cause}. The frames that were finished "
            "are in the cache, if it is on, so the same run resumes from there."
        )


def _start_worker(parent: int, background: bool) -> None:
    import psutil

    def leave_with_parent() -> None:
        psutil.wait_procs([psutil.Process(parent)])
        os._exit(0)

    gc.set_threshold(50_000)  # importing makes many objects and no garbage
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to handle
    threading.Thread(target=leave_with_parent, daemon=True).start()
    if background:
        process = psutil.Process()
        process.nice(getattr(psutil, "IDLE_PRIORITY_CLASS", None) or max(process.nice(), 15))
