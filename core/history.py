"""One undo stack for labels and settings, so that Undo always takes back the last thing done."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import NamedTuple


class Step(NamedTuple):
    title: str  # completes "Undo ..."
    undo: Callable[[], object]
    redo: Callable[[], object]


class UndoStack:
    """A step counts as taken back even if it raises: an edit that cannot be saved stays made."""

    def __init__(self) -> None:
        self.done: list[Step] = []
        self.undone: list[Step] = []
        self._macros: list[list[Step]] = []

    def record(self, step: Step) -> None:
        """The step has already been made."""
        if self._macros:
            self._macros[-1].append(step)
            return
        self.done.append(step)
        self.undone.clear()
        self.announce()

    @contextmanager
    def macro(self, title: str) -> Iterator[None]:
        """All that the block records becomes one step."""
        self._macros.append([])
        try:
            yield
        finally:
            if steps := self._macros.pop():
                undo = partial(_call_all, [step.undo for step in reversed(steps)])
                self.record(Step(title, undo, partial(_call_all, [step.redo for step in steps])))

    def discard(self, step: Step) -> None:
        """For a step that was recorded ahead of its work, which then came to nothing."""
        for steps in (self.done, self.undone):
            steps[:] = [other for other in steps if other is not step]
        self.announce()

    def undo(self) -> None:
        if self.done:
            self.undone.append(step := self.done.pop())
            _call_all([step.undo, self.announce])

    def redo(self) -> None:
        if self.undone:
            self.done.append(step := self.undone.pop())
            _call_all([step.redo, self.announce])

    def announce(self) -> None:
        """Called after each change of the stack, for a subclass to pass on."""


def _call_all(functions: Sequence[Callable[[], object]]) -> None:
    """In order, and each even if an earlier one raises."""
    with ExitStack() as stack:
        for function in reversed(functions):
            stack.callback(function)
