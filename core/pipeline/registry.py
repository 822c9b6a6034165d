"""The detectors and filters at hand: ours, and other packages' through entry points."""

import importlib
import importlib.util
import pkgutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import entry_points
from typing import TypeVar

from facesieve.core.detectors.base import Detector
from facesieve.core.filters.base import Filter

Part = TypeVar("Part", Detector, Filter)


@dataclass(frozen=True)
class Registry:
    detectors: dict[str, Detector]  # by falling priority
    filters: dict[str, Filter]  # in the funnel's order
    problems: tuple[str, ...]  # one message for each plug-in that did not load


@cache
def registry() -> Registry:
    problems: list[str] = []
    detectors = _load(Detector, "detectors", problems)
    filters = _load(Filter, "filters", problems)
    return Registry(
        {d.name: d for d in sorted(detectors, key=lambda d: (-d.priority, d.name))},
        {f.name: f for f in sorted(filters, key=lambda f: (f.order, f.name))},
        tuple(problems),
    )


def _load(kind: type[Part], group: str, problems: list[str]) -> list[Part]:
    parts: dict[str, Part] = {}
    for origin, load in _sources(group, kind.__name__.upper()):
        try:
            part = load()
            if part is None:
                continue
            if not isinstance(part, kind):
                raise TypeError(f"it is not a {kind.__name__}")
            if not part.name.isidentifier() or part.name in parts:
                raise ValueError(f"the name '{part.name}' is taken, or is not one plain word")
            parts[part.name] = part
        except Exception as error:
            problems.append(f"The plug-in {origin} did not load: {type(error).__name__}: {error}")
    return list(parts.values())


def _sources(group: str, attribute: str) -> Iterator[tuple[str, Callable[[], object]]]:
    def declared_in(module: str) -> object:
        return getattr(importlib.import_module(module), attribute, None)

    package = importlib.import_module(f"facesieve.core.{group}")
    for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        inner = f"{module.name}.{attribute.lower()}"
        is_folder = module.ispkg and importlib.util.find_spec(inner)
        yield module.name, partial(declared_in, inner if is_folder else module.name)
    for entry in entry_points(group=f"facesieve.{group}"):
        yield entry.value, entry.load
