"""What a filter declares. Its controls, histograms, export columns and tuning follow from this."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from facesieve.core.candidate import Abstain, Candidate
from facesieve.core.geometry import Box, Point
from facesieve.core.model_files import Model


@dataclass(frozen=True)
class Measurement:
    """A value passes between `low` and `high`, both included. None is no limit on that side."""

    name: str  # the key in what `measure` returns
    title: str  # for the window
    unit: str  # such as "m"; empty for none
    span: tuple[float, float]  # what limits may be set to, and what histograms show
    low: float | None = None  # the default lower limit
    high: float | None = None  # the default upper limit
    logarithmic: bool = False  # for values over orders of magnitude; `span` must be positive


@dataclass(frozen=True, eq=False)
class Evidence:
    """One picture of what a filter saw. Coordinates are the frame's.

    `image` is stretched over `box`: a bool mask, a float map with NaN where there is nothing,
    or RGB uint8. The frame's `backdrop` shows through.
    """

    title: str  # one line above it
    box: Box  # the part of the frame that is shown
    image: np.ndarray | None = None  # h x w, or h x w x 3
    lines: Sequence[np.ndarray] = ()  # each an N x 2 path
    points: Sequence[Point] = ()  # each gets a mark
    notes: Sequence[tuple[Point, str]] = ()  # each text is written at its point
    backdrop: Literal["colour", "depth"] = "colour"


@dataclass(frozen=True)
class Batched:
    """A `measure` that is quicker on all of a frame's candidates at once, as a network is.

    `together` gives each one's values, or its `Abstain`. It may also raise one for them all.
    """

    together: Callable[[Sequence[Candidate]], Sequence[Mapping[str, float] | Abstain]]

    def __call__(self, candidate: Candidate) -> Mapping[str, float]:
        (measured,) = self.together([candidate])
        if isinstance(measured, Abstain):
            raise measured
        return measured


@dataclass(frozen=True)
class Refitting:
    """How a filter's model is refitted on a user's labels. The model's kind is the filter's name.

    Attributes
    ----------
    features : callable
        Gives an array for a `Candidate`, always of one shape, or raises `Abstain`. A refit must
        not change it.
    fit : callable
        Gives a new model from the one in use, N features, and N flags that are true for faces. It
        starts from the first training, as an earlier refit may have seen frames that are held out.
    predict : callable
        Gives the N values of the filter's first measurement, from a model and N features.
    """

    features: Callable[[Candidate], np.ndarray]
    fit: Callable[[Model, np.ndarray, np.ndarray], Model]
    predict: Callable[[Model, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Filter:
    """`measure` returns a value for each measurement's name, or raises `Abstain`."""

    name: str  # one plain word, for presets, flags and the names of columns
    title: str  # for the window
    measurements: tuple[Measurement, ...]
    measure: Callable[[Candidate], Mapping[str, float]]
    explain: Callable[[Candidate], Sequence[Evidence]] = lambda _candidate: ()
    rejects_when: Literal["any", "all"] = "any"  # of its measurements are outside their limits
    colour: str = "#999999"
    order: int = 100  # its place in lists and in the funnel
    uses_segmentation: bool = True  # False keeps its cached values when lambda and the like change
    model: Path | None = None  # the shipped model; `Candidate.files` may name the user's own
    version: int = 1  # a plug-in raises it to retire results that were cached before
    refitting: Refitting | None = None  # if its model can be refitted on labels
