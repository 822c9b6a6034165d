"""Which frame to measure next, and by which plan."""

from collections.abc import Sequence
from typing import NamedTuple

from facesieve.core.pipeline.plan import Plan

LOOK_AHEAD = 3  # frames after the visible one, which are next in line


class Task(NamedTuple):
    frames: range
    plan: Plan


class Schedule:
    """Every frame is wanted under the first plan, then every frame under the second, and so on.

    A task stays on offer until it is claimed. Not thread-safe.
    """

    def __init__(self, frames: int) -> None:
        self.plans: Sequence[Plan] = ()
        self.visible: int | None = None
        self._claimed: list[Plan | None] = [None] * frames  # finished, or under way
        self._first = 0  # the frame at which each sweep starts
        self._swept = 0  # the steps of all sweeps that need nothing more
        self._covers: dict[tuple[str, str], bool] = {}

    def set_plans(self, plans: Sequence[Plan]) -> None:
        self.plans, self._first, self._swept = plans, self.visible or 0, 0
        self._covers.clear()

    def for_visible(self) -> Task | None:
        return None if self.visible is None else self.at(self.visible)

    def next_in_line(self) -> Task | None:
        """A frame just after the visible one, or else the next of the sweeps."""
        frames = len(self._claimed)
        if self.visible is not None:
            ahead = range(self.visible + 1, min(self.visible + 1 + LOOK_AHEAD, frames))
            if task := self._first_wanted(ahead):
                return task
        while self._swept < frames * len(self.plans):
            sweep, step = divmod(self._swept, frames)
            if self._is_wanted(frame := (self._first + step) % frames, self.plans[sweep]):
                return Task(range(frame, frame + 1), self.plans[sweep])
            self._swept += 1
        return None

    def at(self, frame: int) -> Task | None:
        """That frame, if the first plan still wants it."""
        return self._first_wanted(range(frame, min(frame + 1, len(self._claimed))))

    def claim(self, task: Task, most: int = 1) -> Task:
        """With the wanted frames that follow it, up to `most` in all."""
        first, end = task.frames.start, task.frames.stop
        while end < min(first + most, len(self._claimed)) and self._is_wanted(end, task.plan):
            end += 1
        self._claimed[first:end] = [task.plan] * (end - first)
        return Task(range(first, end), task.plan)

    def is_current(self, frame: int, plan: Plan) -> bool:
        """False once the frame has been claimed again, for a later plan."""
        return self._claimed[frame] is plan

    def release(self, frame: int) -> None:
        """The frame has no result after all."""
        self._claimed[frame] = None
        self.set_plans(self.plans)

    def _first_wanted(self, frames: range) -> Task | None:
        for frame in frames if self.plans else ():
            if self._is_wanted(frame, self.plans[0]):
                return Task(range(frame, frame + 1), self.plans[0])
        return None

    def _is_wanted(self, frame: int, plan: Plan) -> bool:
        if (held := self._claimed[frame]) is None:
            return True
        if (pair := (held.key, plan.key)) not in self._covers:
            self._covers[pair] = held.covers(plan)
        return not self._covers[pair]
