"""Measures a dataset in the background. `run` and the window both use this.

Each worker has a thread that takes a job, waits for the worker to do it, and leaves the result in
`_arrived`. One more thread, the publisher, folds what has arrived into a new `measurements`. All
that they share is guarded by the condition `_changed`, which is notified at each change.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from facesieve.analysis import jobs
from facesieve.analysis.label_values import LabelValues
from facesieve.analysis.schedule import Schedule, Task
from facesieve.analysis.workers import Worker, local_workers, usable_cores
from facesieve.core.evaluation.judge import warm_up
from facesieve.core.pipeline.measurements import Fault, FrameResult, Measurements
from facesieve.core.pipeline.plan import Plan, with_everything
from facesieve.core.pipeline.preset import Preset
from facesieve.datasets.cache import Cache, default_cache_file
from facesieve.datasets.detection_files import DetectionFiles
from facesieve.datasets.recordings.dataset import Dataset

Value = TypeVar("Value")
WorkerJob = Callable[[Worker], None]

MOST_WINDOW_WORKERS = 3  # each takes about 250 MB
ALL_DETECTORS_UP_TO = 1000  # frames; in a larger dataset a detector waits until it is enabled
SHORTEST_PAUSE = 0.1  # seconds between two tables, unless the visible frame has a result
PAUSE_PER_REBUILD = 20  # so that rebuilding a growing table takes a fixed share of the time
BATCH_SECONDS = 0.4  # a run gives a worker about this much work at a time
LARGEST_BATCH = 32  # frames
GIVING_WAY = 0.1  # seconds


class Analyser:
    """Without a `foreground` worker it measures the preset, and publishes once, at the end.

    With one it serves a window. That worker stands by for the visible frame and for `ask`, results
    are published as they come, and after the preset the others measure what a toggle could need.

    The publisher calls `on_change` after `measurements` or `faults` changed. `label_values` are
    filled in on the way, so that no frame is decoded a second time for its labels.
    """

    def __init__(
        self,
        dataset: Dataset,
        workers: Sequence[Worker],
        *,
        foreground: Worker | None = None,
        cache: bool = True,
        on_change: Callable[[], None] = lambda: None,
        label_values: LabelValues | None = None,
    ) -> None:
        self.dataset = dataset
        self.measurements = Measurements.empty(len(dataset), dataset.times, dataset.recording_index)
        self.preset = Preset()  # the last one given, less the parts that have since failed
        self.faults: dict[str, Fault] = {}  # detectors and filters that raised, and are now off
        self.detection_files = DetectionFiles(dataset)
        self.paused = False
        self._workers, self._foreground = workers, foreground
        self._cache = Cache(default_cache_file()) if cache else None
        self._on_change, self._label_values = on_change, label_values

        self._changed = threading.Condition()
        self._schedule = Schedule(len(dataset))
        self._questions: deque[WorkerJob] = deque()
        self._running = 0  # jobs that a worker has taken and not finished
        self._arrived: dict[int, tuple[Plan, FrameResult]] = {}
        self._has_news = False  # a result or a fault awaits the publisher
        self._is_publishing = False
        self._crash: Exception | None = None
        self._closed = False
        self._giving_way_until = 0.0

        if foreground:
            self._drivers = [self._start(self._serve_window, worker, False) for worker in workers]
            self._drivers.append(self._start(self._serve_window, foreground, True))
        else:
            self._drivers = [
                self._start(self._serve_run, worker, len(dataset) * place // len(workers))
                for place, worker in enumerate(workers)
            ]
        self._start(self._publish)

    @classmethod
    def for_window(
        cls, dataset: Dataset, *, on_change: Callable[[], None], in_process: bool = False
    ) -> "Analyser":
        """`in_process` starts no processes, for tests."""
        count = 0 if in_process else min(max(usable_cores() - 1, 1), MOST_WINDOW_WORKERS)
        workers = local_workers(count, background=True)
        return cls(
            dataset, workers, foreground=local_workers(min(count, 1))[0], on_change=on_change
        )

    def set_preset(self, preset: Preset) -> None:
        """Cheap when nothing new has to be measured. Enabling a failed part tries it again."""
        with self._changing():
            enabled = set(preset.enabled_parts)
            self.faults = {name: f for name, f in self.faults.items() if name not in enabled}
            self._replan(preset)

    def focus(self, index: int) -> None:
        """This frame is on screen, so it comes first."""
        with self._changing():
            self._schedule.visible = index

    def set_paused(self, paused: bool) -> None:
        """While paused, only the visible frame is measured."""
        with self._changing():
            self.paused = paused

    def give_way(self) -> None:
        """The window needs the processor for a moment, so other frames and their results wait."""
        self._giving_way_until = time.monotonic() + GIVING_WAY

    def ask(
        self, index: int, function: Callable[..., Value], *args: Any, colour_only: bool = False
    ) -> Future[Value]:
        """Run `function(frame, *args)` in the foreground worker, ahead of any measuring.

        The function must be importable without Qt. Cancel the future when it is no longer wanted.
        """
        future: Future[Value] = Future()

        def answer(worker: Worker) -> None:
            if future.set_running_or_notify_cancel():
                try:
                    source = self.dataset.source(index)
                    if colour_only and source.colour:
                        source = replace(source, depth=None)
                    future.set_result(worker.call(jobs.on_frame, source, function, *args))
                except Exception as error:
                    future.set_exception(error)

        with self._changing():
            self._questions.append(answer)
        return future

    @property
    def plan(self) -> Plan:
        """What is measured for the preset."""
        return self._plans[0]

    @property
    def progress(self) -> tuple[int, int]:
        """Frames finished for the preset, failed ones included, and frames with everything."""
        measurements, plans = self.measurements, self._plans
        others = len(measurements.errors) + (0 if self._foreground else len(self._arrived))
        first, last = (int(measurements.covering(plans[i]).sum()) + others for i in (0, -1))
        return first, last

    def wait(self, timeout: float | None = None) -> bool:
        """Block until there is nothing left to do. False if the time ran out first.

        Raises what ended one of the threads, as the work would never finish.
        """
        with self._changed:
            has_ended = self._changed.wait_for(lambda: self._crash or self._is_idle(), timeout)
        if self._crash is not None:
            raise self._crash
        return bool(has_ended)

    def close(self) -> None:
        """Stop the workers at once. What they had finished is in the cache."""
        with self._changing():
            self._closed = True
        for worker in {*self._workers, self._foreground or self._workers[0]}:
            worker.close()
        for thread in self._drivers:  # the publisher may be compiling, and ends by itself
            thread.join()
        if self._cache:
            self._cache.close()
            jobs.close_parts_cache(self._cache.file)

    # What is to be done. All of these but `_plans` need the lock.

    @property
    def _plans(self) -> Sequence[Plan]:
        return self._schedule.plans or [Plan.of(self.preset)]

    def _replan(self, preset: Preset) -> None:
        def without_faults(wanted: Preset) -> Preset:
            for name in self.faults:
                wanted = wanted.with_part(name, enabled=False)
            return wanted

        presets = [preset]
        if self._foreground:
            # The other filters are quick, so they do not wait for the other detectors.
            presets.append(with_everything(preset, detectors=False))
            if len(self.dataset) <= ALL_DETECTORS_UP_TO:
                presets.append(with_everything(preset, detectors=True))
        self.preset = without_faults(preset)
        plans = [Plan.of(without_faults(wanted)) for wanted in presets]
        if plans != self._schedule.plans:  # equal keys are not enough: a copied model has the same
            self._schedule.set_plans(plans)

    def _next_task(self, in_foreground: bool) -> Task | None:
        if in_foreground:
            return self._schedule.for_visible()
        return None if self.paused else self._schedule.next_in_line()

    def _has_job(self, in_foreground: bool) -> bool:
        return bool((in_foreground and self._questions) or self._next_task(in_foreground))

    def _workers_are_done(self) -> bool:
        return not (
            self._running
            or (self._workers and self._has_job(False))
            or (self._foreground and self._has_job(True))
        )

    def _is_idle(self) -> bool:
        return not (self._has_news or self._is_publishing) and self._workers_are_done()

    # A worker's thread.

    def _serve_window(self, worker: Worker, in_foreground: bool) -> None:
        """One frame at a time, so that the user's next move is never kept waiting."""

        def take() -> WorkerJob:
            if in_foreground and self._questions:
                return self._questions.popleft()
            return partial(self._measure, self._claim(self._next_task(in_foreground), 1))

        while job := self._await_job(in_foreground, take):
            self._do(job, worker)
            if not in_foreground:
                self._wait_for_window()

    def _wait_for_window(self, unless: Callable[[], bool] = bool) -> None:
        while time.monotonic() < self._giving_way_until and not (self._closed or unless()):
            time.sleep(GIVING_WAY / 4)

    def _serve_run(self, worker: Worker, frame: int) -> None:
        """Batches of frames from `frame` on, as a video is far quicker to read in order."""
        size = 1

        def take() -> WorkerJob:
            nonlocal frame
            task = self._claim(self._schedule.at(frame) or self._next_task(False), size)
            frame = task.frames.stop
            return partial(self._measure, task)

        while job := self._await_job(False, take):
            began = time.monotonic()
            self._do(job, worker)
            is_quick = time.monotonic() - began < BATCH_SECONDS
            size = min(2 * size, LARGEST_BATCH) if is_quick else max(size // 2, 1)

    def _await_job(self, in_foreground: bool, take: Callable[[], WorkerJob]) -> WorkerJob | None:
        """Blocks until there is one. None once closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._has_job(in_foreground))
            if self._closed:
                return None
            self._running += 1
            return take()

    def _claim(self, task: Task | None, most: int) -> Task:
        assert task
        return self._schedule.claim(task, most)

    def _do(self, job: WorkerJob, worker: Worker) -> None:
        try:
            job(worker)
        except Exception:
            if not self._closed:  # closing a worker makes its call raise
                raise
        with self._changing():
            self._running -= 1

    def _measure(self, task: Task, worker: Worker) -> None:
        results = jobs.analyse(
            self.dataset, task, worker, self._cache, self.detection_files, self._label_values
        )
        plan, is_outdated = task.plan, task.plan.outdated
        with self._changed:
            for frame, result in results.items():
                if not self._schedule.is_current(frame, plan):
                    continue
                self._has_news = True
                if result.faults or is_outdated:
                    # An earlier plan's fault may be mended by now. If it is not, it comes again.
                    if plan in self._schedule.plans:
                        self.faults = {**result.faults, **self.faults}
                    self._schedule.release(frame)
                    self._replan(self.preset)
                else:
                    self._arrived[frame] = plan, result

    # The publisher's thread.

    def _publish(self) -> None:
        with self._changed:  # importing numba now would slow whoever is starting us
            self._changed.wait_for(lambda: self._closed or self._schedule.plans)
        if not self._closed:
            warm_up()  # here, so that whoever judges the first results does not wait for numba
        pause = 0.0 if self._foreground else None
        while (arrived := self._take_news(pause)) is not None:
            began, measurements = time.thread_time(), self.measurements
            for plan in {plan.key: plan for plan, _ in arrived.values()}.values():
                results = {i: result for i, (p, result) in arrived.items() if p.key == plan.key}
                measurements = measurements.updated(plan, results)
            self.measurements = measurements
            self._on_change()
            with self._changing():
                self._is_publishing = False
            if self._foreground:
                pause = max(SHORTEST_PAUSE, PAUSE_PER_REBUILD * (time.thread_time() - began))

    def _take_news(self, pause: float | None) -> dict[int, tuple[Plan, FrameResult]] | None:
        """Blocks until there is news, and for `pause` unless it is urgent. None once closed."""

        def is_urgent() -> bool:
            is_visible = self._schedule.visible in self._arrived
            return self._closed or (self._has_news and (is_visible or self._workers_are_done()))

        with self._changed:
            self._changed.wait_for(is_urgent, pause)
            self._changed.wait_for(lambda: self._closed or self._has_news)
        self._wait_for_window(unless=lambda: self._schedule.visible in self._arrived)
        with self._changed:
            if self._closed:
                return None
            arrived, self._arrived = self._arrived, {}
            self._has_news, self._is_publishing = False, True
            return arrived

    # Threads and their lock.

    def _start(self, duty: Callable[..., None], *args: Any) -> threading.Thread:
        def watched() -> None:
            try:
                duty(*args)
            except Exception as error:
                with self._changing():
                    self._crash = self._crash or error
                # A window never calls `wait`, and shows what is raised.
                if self._foreground and not self._closed:
                    raise

        thread = threading.Thread(target=watched, daemon=True)
        thread.start()
        return thread

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._changed:
            yield
            self._changed.notify_all()
