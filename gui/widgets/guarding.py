"""Keeps a bug in one cell of a view from ending the process."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


def guarded(method: Callable[P, R | None]) -> Callable[P, R | None]:
    """For what Qt calls cell by cell: PySide crashes on the next cell if one has raised."""

    @wraps(method)
    def call(*args: P.args, **kwargs: P.kwargs) -> R | None:
        try:
            return method(*args, **kwargs)
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)
            return None

    return call
