"""Which frame to measure next, and by which plan."""

from collections.abc import Iterator, Sequence
from itertools import chain

from facesieve.core.pipeline.plan import Plan

LOOK_AHEAD = 3  # frames after the visible one, which are next in line


class Schedule:
    """Each frame is wanted under each of the plans in turn. Not thread-safe."""

    def __init__(self, frames: int) -> None:
        self._claimed: list[Plan | None] = [None] * frames  # finished, or under way
        self._plans: Sequence[Plan] = ()
        self._rest: Iterator[tuple[int, Plan]] = iter(())
        self.focus: int | None = None

    def set_plans(self, plans: Sequence[Plan]) -> None:
        self._plans = plans
        start, frames = self.focus or 0, len(self._claimed)
        self._rest = (
            (index, plan) for plan in plans for index in chain(range(start, frames), range(start))
        )

    def claim_visible(self) -> tuple[int, Plan] | None:
        return self._claim(self._near_focus(0))

    def claim_next(self) -> tuple[int, Plan] | None:
        return self._claim(chain(self._near_focus(LOOK_AHEAD, first=1), self._rest))

    def is_current(self, index: int, plan: Plan) -> bool:
        """False once the frame has been claimed again, for a later plan."""
        return self._claimed[index] is plan

    def release(self, index: int) -> None:
        """The frame has no result after all."""
        self._claimed[index] = None
        self.set_plans(self._plans)

    def _near_focus(self, last: int, *, first: int = 0) -> Iterator[tuple[int, Plan]]:
        if self.focus is not None and self._plans:
            for index in range(self.focus + first, min(self.focus + last + 1, len(self._claimed))):
                yield index, self._plans[0]

    def _claim(self, wanted: Iterator[tuple[int, Plan]]) -> tuple[int, Plan] | None:
        covered: dict[tuple[str, str], bool] = {}
        for index, plan in wanted:
            if held := self._claimed[index]:
                pair = held.key, plan.key
                if pair not in covered:
                    covered[pair] = held.covers(plan)
                if covered[pair]:
                    continue
            self._claimed[index] = plan
            return index, plan
        return None
