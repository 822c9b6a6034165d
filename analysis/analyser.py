"""Measures a dataset in the background. `run` and the window both use this."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any, TypeVar

from facesieve.analysis import jobs
from facesieve.analysis.schedule import Schedule
from facesieve.analysis.workers import Worker, local_workers, usable_cores
from facesieve.core.evaluation.judge import warm_up
from facesieve.core.pipeline.measurements import Fault, FrameResult, Measurements
from facesieve.core.pipeline.plan import Plan, with_everything
from facesieve.core.pipeline.preset import Preset
from facesieve.datasets.cache import Cache, default_cache_file
from facesieve.datasets.recordings.dataset import Dataset

Value = TypeVar("Value")
Job = Callable[[Worker], None]

MOST_WINDOW_WORKERS = 3  # each takes about 250 MB
ALL_DETECTORS_UP_TO = 1000  # frames; in a larger dataset a detector waits until it is enabled
SHORTEST_PAUSE = 0.1  # seconds between two tables, unless the visible frame has a result
PAUSE_PER_REBUILD = 20  # so that rebuilding a growing table takes a fixed share of the time


class Analyser:
    """One thread drives each worker, and another gathers their results into `measurements`.

    Given a `foreground` worker it serves a window. That worker stands by for the visible frame
    and for `ask`, and once the preset is measured the others go on to what a toggle could need.
    `on_change` is called from the gathering thread, after `measurements` or `faults` changed.
    """

    def __init__(
        self,
        dataset: Dataset,
        workers: Sequence[Worker],
        *,
        foreground: Worker | None = None,
        cache: bool = True,
        on_change: Callable[[], None] = lambda: None,
    ) -> None:
        self.dataset = dataset
        self.measurements = Measurements.empty(len(dataset))
        self.preset = Preset()  # the last one given, less the parts that have since failed
        self.faults: dict[str, Fault] = {}  # detectors and filters that raised, and are now off
        self.paused = False
        self._workers, self._foreground = workers, foreground
        self._cache = Cache(default_cache_file()) if cache else None
        self._on_change = on_change
        self._schedule = Schedule(len(dataset))
        self._plans: list[Plan] = []
        self._questions: deque[Job] = deque()
        self._arrived: dict[int, tuple[Plan, FrameResult]] = {}
        self._changed = threading.Condition()
        self._has_news = self._closed = False
        self._crash: Exception | None = None
        self._urgent, self._idle = threading.Event(), threading.Event()
        self._resting: set[threading.Thread] = set()  # found nothing to do since the last change
        duties: list[Callable[[], None]]
        duties = [partial(self._serve, worker, self._next_in_background) for worker in workers]
        if foreground:
            duties.append(partial(self._serve, foreground, self._next_in_foreground))
        duties.append(self._gather)
        self._threads = [
            threading.Thread(target=self._watched, args=(duty,), daemon=True) for duty in duties
        ]
        for thread in self._threads:
            thread.start()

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
        with self._changed:
            enabled = {*preset.enabled_detectors, *preset.enabled_filters}
            self.faults = {name: f for name, f in self.faults.items() if name not in enabled}
            self._replan(preset)

    def focus(self, index: int) -> None:
        """This frame is on screen, so it comes first."""
        with self._changed:
            self._schedule.focus = index
            self._wake()

    def set_paused(self, paused: bool) -> None:
        """While paused, only the visible frame is measured."""
        with self._changed:
            self.paused = paused
            self._wake()

    def ask(self, index: int, function: Callable[..., Value], *args: Any) -> Future[Value]:
        """Run `function(frame, *args)` in the foreground worker, ahead of any measuring.

        The function must be importable without Qt. Cancel the future when it is no longer wanted.
        """
        future: Future[Value] = Future()

        def answer(worker: Worker) -> None:
            if future.set_running_or_notify_cancel():
                try:
                    source = self.dataset.source(index)
                    future.set_result(worker.call(jobs.on_frame, source, function, *args))
                except Exception as error:
                    future.set_exception(error)

        with self._changed:
            self._questions.append(answer)
            self._wake()
        return future

    @property
    def progress(self) -> tuple[int, int]:
        """Frames finished for the preset, failed ones included, and frames with everything."""
        measurements, plans = self.measurements, self._plans or [Plan.of(self.preset)]
        first, last = (int(measurements.covering(plans[i]).sum()) for i in (0, -1))
        return first + len(measurements.errors), last + len(measurements.errors)

    def wait(self, timeout: float | None = None) -> bool:
        """Block until there is nothing left to do. False if the time ran out first.

        Raises what ended one of the threads, as the work would never finish.
        """
        is_idle = self._crash is None and self._idle.wait(timeout)
        if self._crash is not None:
            raise self._crash
        return is_idle

    def close(self) -> None:
        """Stop the workers at once. What they had finished is in the cache."""
        with self._changed:
            self._closed = True
            self._urgent.set()
            self._wake()
        for worker in {*self._workers, self._foreground or self._workers[0]}:
            worker.close()
        for thread in self._threads[:-1]:  # the gatherer may be compiling, and ends by itself
            thread.join()
        if self._cache:
            self._cache.close()

    def _watched(self, duty: Callable[[], None]) -> None:
        try:
            duty()
        except Exception as error:
            self._crash = error
            self._idle.set()
            raise

    def _replan(self, preset: Preset) -> None:
        def sound(wanted: Preset) -> Preset:
            for name in self.faults:
                wanted = wanted.with_part(name, enabled=False)
            return wanted

        self.preset = sound(preset)
        plans = [Plan.of(self.preset)]
        if self._foreground:
            # The other filters are quick, so they do not wait for the other detectors.
            plans.append(Plan.of(sound(with_everything(preset, detectors=False))))
            if len(self.dataset) <= ALL_DETECTORS_UP_TO:
                plans.append(Plan.of(sound(with_everything(preset, detectors=True))))
        if plans != self._plans:  # equal keys are not enough: a copied model has the same key
            self._plans = plans
            self._schedule.set_plans(plans)
            self._wake()

    def _next_in_foreground(self) -> Job | None:
        if self._questions:
            return self._questions.popleft()
        claim = self._schedule.claim_visible()
        return partial(self._measure, *claim) if claim else None

    def _next_in_background(self) -> Job | None:
        claim = None if self.paused else self._schedule.claim_next()
        return partial(self._measure, *claim) if claim else None

    def _serve(self, worker: Worker, next_job: Callable[[], Job | None]) -> None:
        while job := self._await(next_job):
            job(worker)

    def _measure(self, index: int, plan: Plan, worker: Worker) -> None:
        try:
            result = jobs.analyse(self.dataset.source(index), plan, worker, self._cache)
        except Exception as error:
            if self._closed:
                return
            name = self.dataset.ids[index]
            logging.getLogger(__name__).debug("Analysing %s", name, exc_info=True)
            result = FrameResult.failed(f"{name}: {type(error).__name__}: {error}")
        outdated = plan.outdated
        with self._changed:
            if not self._schedule.is_current(index, plan):
                return
            if result.faults or outdated:
                # An earlier plan's fault may be mended by now. If it is not, it comes again.
                if plan in self._plans:
                    self.faults = {**result.faults, **self.faults}
                self._schedule.release(index)
                self._replan(self.preset)
            else:
                self._arrived[index] = plan, result
            if index == self._schedule.focus:
                self._urgent.set()
            self._has_news = True
            self._wake()

    def _gather(self) -> None:
        self._await(lambda: self._plans)  # importing numba would slow whoever is starting us
        warm_up()  # here, so that whoever judges the first results does not wait for numba
        while self._await(lambda: self._has_news):
            began = time.thread_time()
            with self._changed:
                arrived, self._arrived = self._arrived, {}
                self._has_news = False
                self._urgent.clear()
            measurements = self.measurements
            for plan in {plan.key: plan for plan, _ in arrived.values()}.values():
                results = {i: result for i, (p, result) in arrived.items() if p.key == plan.key}
                measurements = measurements.updated(plan, results)
            self.measurements = measurements
            self._on_change()
            if len(self._resting) < len(self._threads) - 1 and not self._closed:
                spent = time.thread_time() - began
                self._urgent.wait(max(SHORTEST_PAUSE, PAUSE_PER_REBUILD * spent))

    def _await(self, take: Callable[[], Value]) -> Value | None:
        """Block until `take` has something, and rest meanwhile. None once closed."""
        with self._changed:
            while not self._closed:
                if taken := take():
                    return taken
                self._resting.add(threading.current_thread())
                if len(self._resting) >= len(self._threads) - 1:
                    self._urgent.set()
                if len(self._resting) == len(self._threads):
                    self._idle.set()
                self._changed.wait()
        return None

    def _wake(self) -> None:
        self._resting.clear()
        self._idle.clear()
        self._changed.notify_all()
