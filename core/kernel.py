"""numba kernels that import numba at their first call, so that the window starts without it."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial, update_wrapper
from typing import Any, Generic, ParamSpec, TypeVar

from facesieve.core.folders import user_folder

P = ParamSpec("P")
R = TypeVar("R")


class Kernel(Generic[P, R]):
    def __init__(self, function: Callable[P, R], *, fastmath: bool) -> None:
        update_wrapper(self, function)
        self._function = function
        self._fastmath = fastmath

    @cached_property
    def _compiled(self) -> Any:
        import numba

        jit = partial(numba.njit, nogil=True, error_model="numpy", fastmath=self._fastmath)
        with suppress(RuntimeError):  # it finds no folder for its cache in a read-only install
            return jit(cache=True)(self._function)
        numba.config.CACHE_DIR = str(user_folder("cache") / "kernels")
        with suppress(RuntimeError):
            return jit(cache=True)(self._function)
        return jit()(self._function)

    @property
    def _numba_type_(self) -> Any:
        """What numba asks of a global, so that one kernel can call another."""
        return self._compiled._numba_type_

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self._compiled(*args, **kwargs)


def kernel(function: Callable[P, R]) -> Kernel[P, R]:
    """Compile `function`, keep the result on disk, and release the GIL while it runs."""
    return Kernel(function, fastmath=False)


def fast_kernel(function: Callable[P, R]) -> Kernel[P, R]:
    """A `kernel` whose float sums may be reordered into SIMD. It must never meet a NaN."""
    return Kernel(function, fastmath=True)
