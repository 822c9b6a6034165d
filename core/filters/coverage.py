"""COVERAGE: the box has depth. The other depth filters abstain where it has too little."""

import numpy as np

from facesieve.core.candidate import Abstain, Candidate, Reason
from facesieve.core.filters.base import Evidence, Filter, Measurement
from facesieve.core.geometry import Box


def measure(candidate: Candidate) -> dict[str, float]:
    has_depth, _ = _has_depth(candidate)
    return {"share": np.count_nonzero(has_depth) / has_depth.size}


def explain(candidate: Candidate) -> list[Evidence]:
    has_depth, box = _has_depth(candidate)
    return [Evidence(f"{has_depth.mean():.0%} of the box has depth", box, has_depth)]


def _has_depth(candidate: Candidate) -> tuple[np.ndarray, Box]:
    inside = candidate.box.slices(candidate.frame.shape)
    has_depth = np.isfinite(candidate.frame_depth[inside])
    if not has_depth.size:
        raise Abstain(Reason.OUTSIDE_THE_FRAME)
    return has_depth, Box.from_slices(*inside)


FILTER = Filter(
    name="coverage",
    title="Has depth",
    measurements=(Measurement("share", "Share of the box with depth", "", (0, 1), low=0.1),),
    measure=measure,
    explain=explain,
    colour="#C4A484",
    order=8,
    uses_segmentation=False,
)
